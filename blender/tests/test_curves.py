"""Curves as the Rust loader evaluates them, against Blender's own evaluated points."""

import math
import random

import bpy
import numpy
from harness import Project, new_object, select


def add_spline(curve, kind, count, seed, cyclic=False, resolution=12):
    generator = random.Random(seed)

    def point():
        return [generator.uniform(-20, 20) for _ in range(3)]

    spline = curve.splines.new(kind)
    points = spline.bezier_points if kind == "BEZIER" else spline.points
    points.add(count - 1)
    for knot in points:
        knot.tilt, knot.radius = generator.uniform(-1, 1), generator.uniform(0.5, 3)
        if kind == "BEZIER":
            knot.co, knot.handle_left, knot.handle_right = point(), point(), point()
        else:
            knot.co = [*point(), generator.uniform(0.5, 2)]
    spline.use_cyclic_u, spline.resolution_u = cyclic, resolution
    if kind == "NURBS":
        spline.order_u = 4
    return spline


def new_curve(name="Track"):
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    return new_object(name, curve)


def evaluated(obj):
    """Blender's points, in world space and glTF's axes."""
    obj = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = [obj.matrix_world @ vertex.co for vertex in obj.to_mesh().vertices]
    return [(p.x, p.z, -p.y) for p in points]


class Curves(Project):
    def assert_same_points(self, found, expected, closed):
        self.assertEqual(len(found), len(expected))
        # Blender starts some closed curves at their last knot.
        start = (
            min(range(len(found)), key=lambda i: math.dist(found[0], expected[i])) if closed else 0
        )
        self.assertLess(max(map(math.dist, found, expected[start:] + expected[:start])), 2e-4)

    def test_each_kind_open_and_closed_under_a_mirrored_parent(self):
        parent = new_object("Parent")
        parent.location, parent.rotation_euler, parent.scale = (5, -3, 2), (0.3, 0.5, 1), (-1, 2, 1)
        for kind in ("BEZIER", "POLY"):
            for cyclic in (False, True):
                obj = new_curve(f"{kind} {cyclic}")
                obj.parent, obj.location = parent, (1, 2, 3)
                add_spline(obj.data, kind, 6, obj.name, cyclic, resolution=7)
        self.assertEqual(self.level.export(), [])
        curves = self.load("curves")["curves"]
        self.assertEqual(len(curves), 4)
        for curve in curves:
            with self.subTest(curve["node"]):
                closed = curve["node"].endswith("True")
                expected = evaluated(bpy.data.objects[curve["node"]])
                self.assertEqual(curve["closed"], closed)
                self.assert_same_points(curve["points"], expected, closed)
                if not curve["node"].startswith("BEZIER"):
                    chords = sum(map(math.dist, expected, expected[1:] + expected[:closed]))
                    self.assertAlmostEqual(curve["length"], chords, delta=1e-3)

    def test_several_splines_each_with_its_own_settings(self):
        obj = new_curve()
        add_spline(obj.data, "BEZIER", 3, 1, resolution=4)
        add_spline(obj.data, "POLY", 5, 2, cyclic=True)
        add_spline(obj.data, "POLY", 5, 3, resolution=3)
        add_spline(obj.data, "BEZIER", 4, 4, cyclic=True, resolution=20)
        expected = evaluated(obj)
        # A bevel gives the node a mesh, and leaves the spline as it was.
        obj.data.bevel_depth = 0.5
        self.assertEqual(self.level.export(), [])
        curves = self.load("curves")["curves"]
        self.assertEqual([curve["closed"] for curve in curves], [False, True, False, True])
        for curve in curves:
            count = len(curve["points"])
            self.assert_same_points(curve["points"], expected[:count], curve["closed"])
            expected = expected[count:]
        self.assertEqual(expected, [])
        self.assertEqual([curve.name for curve in bpy.data.curves], ["Track"])

    def test_tilt_and_radius_of_knots(self):
        obj = new_curve()
        knots = [*add_spline(obj.data, "BEZIER", 3, 1).bezier_points]
        knots += add_spline(obj.data, "POLY", 2, 2).points
        self.assert_holds(
            self.exported()["Track"],
            {
                "bezier_curve_tilt": [knot.tilt for knot in knots],
                "bezier_curve_radius": [knot.radius for knot in knots],
            },
        )
        self.load()

    def test_tilt_and_radius_of_a_nurbs_are_those_of_the_ribbon_that_blender_extrudes(self):
        obj = new_curve()
        for index, point in enumerate(add_spline(obj.data, "NURBS", 6, 1).points):
            point.co = (index * 10, 0, 0, point.co.w)
        extras = self.exported()["Track"]
        obj.data.extrude, obj.data.twist_mode = 1, "Z_UP"
        edges = numpy.array(evaluated(obj))
        along, across = edges[::2, 0], edges[1::2] - edges[::2]
        # Blender 5 does not put a ribbon's points where it puts a bare curve's.
        at = extras["bezier_curve_point"][::3]
        for name, ribbon in {
            "radius": numpy.linalg.norm(across, axis=1) / 2,
            "tilt": numpy.arctan(across[:, 2] / across[:, 1]),
        }.items():
            expected = numpy.interp(at, along, ribbon)
            numpy.testing.assert_allclose(extras[f"bezier_curve_{name}"], expected, atol=2e-3)

    def test_a_curve_without_points_is_a_plain_node(self):
        new_curve()
        self.assertEqual(self.exported(), {"Track": {}})

    def test_nan_is_refused(self):
        add_spline(new_curve().data, "BEZIER", 3, 1).bezier_points[1].co.x = math.nan
        self.assert_refused("'Track'", "not finite")

    def test_a_negative_radius_is_refused(self):
        add_spline(new_curve().data, "POLY", 2, 1).points.foreach_set("radius", [-1, 1])
        self.assert_refused("'Track'", "negative radius")

    def test_flat_curves_with_computed_handles_and_shared_data_in_edit_mode(self):
        obj = new_curve()
        obj.data.dimensions, obj.data.fill_mode = "2D", "NONE"
        for knot in add_spline(obj.data, "BEZIER", 4, 1).bezier_points:
            knot.handle_left_type, knot.handle_right_type = "AUTO", "AUTO"
        add_spline(obj.data, "POLY", 5, 2)
        twin = new_object("Twin", obj.data)
        twin.location.z = 4
        select(obj)
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.curve.select_all(action="SELECT")
        bpy.ops.curve.subdivide()
        self.assertEqual(self.level.export(), [])
        curves = self.load("curves")["curves"]
        for each in (obj, twin):
            found = [p for curve in curves if curve["node"] == each.name for p in curve["points"]]
            self.assert_same_points(found, evaluated(each), closed=False)
