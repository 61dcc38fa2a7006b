"""Splines against the curves that Blender shows: NURBS, modifiers, shape keys and twist."""

import itertools
import math

import bpy
import ingredients as make
import numpy
from harness import Project, add_on, new_cube, new_object
from test_curves import add_spline, evaluated, new_curve

HILL = (1, 0, 9), (14, 9, 13), (20, 25, 6), (4, 34, 10)


def road(points=HILL, cyclic=False, depth=0, name="Road"):
    obj = make.new_road(name, points, depth=depth)
    spline = obj.data.splines[0]
    spline.use_cyclic_u = cyclic
    for index, knot in enumerate(spline.bezier_points):
        knot.tilt, knot.radius = 0.1 + 0.15 * index, 1 + index
    return obj


def add_nodes(obj, *kinds):
    """Geometry nodes in a row. A Curve to Mesh sweeps a line from -1 to 1."""
    link, start, end, *nodes = make.geometry_nodes(obj, *kinds)
    for before, node in itertools.pairwise([start, *nodes, end]):
        link(before.outputs[0], node.inputs[0])
        if node.type == "CURVE_TO_MESH":
            line = node.id_data.nodes.new("GeometryNodeCurvePrimitiveLine")
            line.inputs["Start"].default_value = -1, 0, 0
            line.inputs["End"].default_value = 1, 0, 0
            link(line.outputs[0], node.inputs[1])
    return nodes


def strays(points, line):
    """How far the points are from a polyline, at most."""
    starts, steps = line[:-1], numpy.diff(line, axis=0)
    offsets = numpy.array(points)[:, None] - starts
    shares = ((offsets * steps).sum(2) / (steps * steps).sum(1).clip(1e-30)).clip(0, 1)
    return numpy.linalg.norm(offsets - shares[..., None] * steps, axis=2).min(1).max()


class Shapes(Project):
    def curves(self):
        self.assertEqual(self.level.export(), [])
        return self.load("curves")["curves"]

    def knots(self, name="Road"):
        return add_on("model.splines").read(self.exported()[name])

    def assert_drawn(self, expected, curves):
        found = numpy.array([point for curve in curves for point in curve["points"]])
        distances = numpy.linalg.norm(found[:, None] - numpy.array(expected), axis=2)
        self.assertLess(max(distances.min(0).max(), distances.min(1).max()), 1e-3)

    def assert_banked(self, pairs, use_up=False, has_radius=True):
        """Each pair of Blender's points lies across the game's road, or along its up."""
        pairs = numpy.array(pairs).reshape(-1, 2, 3)[..., (0, 2, 1)] * (1, -1, 1)
        middles, halves = pairs.mean(1), (pairs[:, 1] - pairs[:, 0]) / 2
        sizes = numpy.linalg.norm(halves, axis=1)
        for curve in self.knots():
            ribs = add_on("model.banking").ribs(curve)
            sides = numpy.cross(ribs.right(curve), ribs.forward) if use_up else ribs.right(curve)
            for point, side, radius in zip(ribs.points, sides, ribs.blended(curve.radii)):  # noqa: B905
                at = numpy.linalg.norm(middles - point, axis=1).argmin()
                self.assertLess(math.dist(middles[at], point), 1e-3)
                self.assertGreater(abs(side @ halves[at]) / sizes[at], math.cos(math.radians(0.7)))
                if has_radius:
                    self.assertAlmostEqual(radius, sizes[at], delta=0.02)

    def test_every_kind_of_nurbs_is_within_a_millimetre_of_blenders_points(self):
        for flags in itertools.product((False, True), repeat=4):
            for order in range(2, 7):
                obj = new_curve(f"{order} {flags}")
                spline = add_spline(obj.data, "NURBS", 11, obj.name, flags[0], resolution=3)
                spline.use_endpoint_u, spline.use_bezier_u = flags[1:3]
                spline.order_u = order
                for point in spline.points if flags[3] else ():
                    point.co.w = 1
        arrays = self.exported()
        for obj in bpy.data.objects:
            with self.subTest(obj.name):
                (curve,) = add_on("model.splines").read(arrays[obj.name])
                curve.resolution = 4000 // len(curve.points)
                line = add_on("model.banking").ribs(curve).points[:, (0, 2, 1)] * (1, 1, -1)
                expected = evaluated(obj)
                self.assertLess(strays(expected, line), 1e-3)
                self.assertLess(math.dist(expected[0], line[0]), 1e-3)
                if not curve.is_cyclic:
                    self.assertLess(math.dist(expected[-1], line[-1]), 1e-3)

    def test_a_cubic_nurbs_has_one_segment_for_each_span(self):
        spline = add_spline(new_curve("Road").data, "NURBS", 7, 1, cyclic=True)
        for point in spline.points:
            point.co.w, point.tilt, point.radius = 1, 0, 4
        self.assertEqual(len(self.knots()[0].points), 7)

    def test_a_nurbs_circle_is_round_at_any_resolution(self):
        spline = new_curve("Road").data.splines.new("NURBS")
        spline.points.add(7)
        for index, point in enumerate(spline.points):
            angle, weight = index * math.pi / 4, math.sqrt(0.5) if index % 2 else 1
            point.co = 200 * math.cos(angle) / weight, 200 * math.sin(angle) / weight, 0, weight
        spline.use_cyclic_u = spline.use_bezier_u = spline.use_endpoint_u = True
        spline.order_u, spline.resolution_u = 3, 2
        (curve,) = self.curves()
        self.assertAlmostEqual(curve["length"], 400 * math.pi, delta=5e-3)
        (knots,) = self.knots()
        bends = numpy.roll(knots.points + knots.left, -1, 0) - knots.points - 2 * knots.right
        speeds = numpy.linalg.norm(knots.right, axis=1)
        curvatures = numpy.cross(knots.right, bends)[:, 2] / speeds**3 * 2 / 3
        numpy.testing.assert_allclose(abs(curvatures), 1 / 200, rtol=0.01)

    def test_hooks_and_shape_keys_move_the_knots(self):
        obj, handle = road(depth=0), new_object("Handle")
        obj.shape_key_add()
        key = obj.shape_key_add()
        key.data[2].co.z, key.value = 30, 0.5
        hook = obj.modifiers.new("Pull", "HOOK")
        hook.object, handle.location = handle, (0, -7, 2)
        hook.vertex_indices_set([0, 1, 2])
        expected = evaluated(obj)
        self.assert_drawn(expected, self.curves())
        self.assertEqual(len(self.knots()[0].points), 4)

    def test_shrinkwrap_lays_a_path_or_a_road_on_the_ground(self):
        ground = new_cube("Ground")
        ground.scale, ground.rotation_euler.x = (99, 99, 1), 0.1
        for on_spline, depth, is_swept in itertools.product((False, True), (0, 0.5), (False, True)):
            with self.subTest(on_spline=on_spline, depth=depth, is_swept=is_swept):
                obj = road()
                wrap = obj.modifiers.new("Wrap", "SHRINKWRAP")
                wrap.target, wrap.use_apply_on_spline = ground, on_spline
                expected = evaluated(obj)
                obj.data.bevel_depth = depth
                if is_swept:
                    add_nodes(obj, *([] if on_spline else ["MeshToCurve"]), "CurveToMesh")
                surface = evaluated(obj)
                self.assert_drawn(expected, self.curves())
                self.assertEqual(evaluated(obj), surface)
                self.assertEqual(self.knots()[0].radii[[0, -1]].tolist(), [1, 4])
                bpy.data.objects.remove(obj)

    def test_a_mirrored_half_is_one_closed_track(self):
        obj = road(((0, 0, 0), (20, 10, 3), (0, 40, 0)))
        obj.modifiers.new("Mirror", "MIRROR")
        (curve,) = self.curves()
        self.assertTrue(curve["closed"])
        self.assert_drawn(evaluated(obj), [curve])
        self.assertEqual(curve["points"][0], [0, 0, 0])
        self.assertGreater(curve["points"][1][0], 0)

    def test_a_mirrored_copy_has_mirrored_banking(self):
        obj = road(cyclic=True)
        obj.modifiers.new("Mirror", "MIRROR")
        obj.data.extrude = 1
        self.assertEqual(len(self.knots()), 2)
        self.assert_banked(evaluated(obj), use_up=True)

    def test_an_array_that_is_spaced_by_a_surface_is_reported(self):
        obj = road()
        obj.modifiers.new("Repeat", "ARRAY")
        self.assert_drawn(evaluated(obj), self.curves())
        obj.data.bevel_depth = 1
        self.assert_one(self.level.export(), "'Road'", "without 'Repeat'")

    def test_each_twist_method_banks_as_blender_extrudes(self):
        methods = ("MINIMUM", 0), ("MINIMUM", 2), ("Z_UP", 0), ("TANGENT", 0)
        for (method, smooth), cyclic in itertools.product(methods, (False, True)):
            with self.subTest(method=method, smooth=smooth, cyclic=cyclic):
                obj = road(cyclic=cyclic)
                line = evaluated(obj)
                obj.data.twist_mode, obj.data.twist_smooth, obj.data.extrude = method, smooth, 1
                self.assert_banked(evaluated(obj), use_up=True)
                if method != "TANGENT":
                    self.assertAlmostEqual(self.knots()[0].tilts[0], 0.1, delta=0.4)
                self.assert_drawn(line, self.curves())
                bpy.data.objects.remove(obj)

    def test_each_twist_method_banks_as_nodes_sweep(self):
        for method, cyclic in itertools.product(("MINIMUM", "Z_UP", "TANGENT"), (False, True)):
            with self.subTest(method=method, cyclic=cyclic):
                obj = road(cyclic=cyclic)
                obj.data.twist_mode = method
                add_nodes(obj, "CurveToMesh", "SetMaterial")
                self.assertEqual(self.level.export(), [])
                self.assert_banked(evaluated(obj), has_radius=False)
                bpy.data.objects.remove(obj)

    def test_nodes_that_move_the_curve_move_the_spline(self):
        obj = road()
        expected = [(x, y - 8, z) for x, y, z in evaluated(obj)]
        move, sweep = add_nodes(obj, "SetPosition", "CurveToMesh")
        move.inputs["Offset"].default_value = 0, 0, -8
        self.assert_drawn(expected, self.curves())
        self.assertFalse(sweep.mute)

    def test_live_follows_the_ground_under_an_instanced_path(self):
        kit = bpy.data.collections.new("Kit")
        obj, ground = road(depth=0.2), new_cube("Ground")
        ground.scale = 99, 99, 1
        obj.modifiers.new("Wrap", "SHRINKWRAP").target = ground
        obj.users_collection[0].objects.unlink(obj)
        kit.objects.link(obj)
        holder = new_object("Holder")
        holder.instance_type, holder.instance_collection = "COLLECTION", kit
        self.level.live = True
        for height in (0, 2):
            ground.location.z = height
            self.level.sync()
            (curve,) = self.load("curves")["curves"]
            top = max(point[1] for point in evaluated(ground))
            self.assertEqual({round(point[1], 3) for point in curve["points"]}, {top})
