"""A curve object's own splines as knots, after its shape keys and what bends its control points."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...model import banking
from ...model.gltf import Array
from ...model.nurbs import Nurbs
from ...model.splines import Knots, lengths, unit
from .temporary import temp_data

# The least weight that Blender's panel gives a control point.
_LEAST_WEIGHT = 1e-4
_SPLINE_SETTINGS = (
    *("use_cyclic_u", "use_endpoint_u", "use_bezier_u", "order_u", "resolution_u"),
    *("tilt_interpolation", "radius_interpolation"),
)


@contextmanager
def bent(obj: Any, depsgraph: Any) -> Iterator[list[Any]]:
    """The splines that have control points, with those where Blender has them."""
    is_bent = obj.modifiers or obj.data.shape_keys or obj.parent_type in ("ARMATURE", "LATTICE")
    try:
        curve = obj.to_curve(depsgraph, apply_modifiers=True) if is_bent else obj.data
        yield [spline for spline in curve.splines if spline.bezier_points or spline.points]
    finally:
        obj.to_curve_clear()


def _column(points: Any, name: str, width: int = 1) -> Array:
    values = np.empty(len(points) * width, np.float32)
    points.foreach_get(name, values)
    return values.astype(float).reshape(-1, width) if width > 1 else values.astype(float)


def knots(spline: Any) -> Knots:
    """A spline as the artist entered it, which the game would twist as little as it can."""
    points, is_cyclic = spline.bezier_points or spline.points, spline.use_cyclic_u
    tilts, radii = _column(points, "tilt"), _column(points, "radius")
    if spline.type == "BEZIER":
        co, left, right = (_column(points, n, 3) for n in ("co", "handle_left", "handle_right"))
        return Knots(co, left - co, right - co, tilts, radii, is_cyclic, spline.resolution_u)
    co, weights = np.hsplit(_column(points, "co", 4), [3])
    # Blender draws a NURBS that has too few points for its order as straight lines.
    if spline.type == "NURBS" and len(points) > 1 and not spline.valid_message(0):
        controls, weights = np.column_stack([co, tilts, radii]), weights[:, 0].clip(_LEAST_WEIGHT)
        options = spline.order_u, is_cyclic, spline.use_endpoint_u, spline.use_bezier_u
        return Nurbs(controls, weights, *options).knots(spline.resolution_u)
    straight = Knots.through(co, radii, is_cyclic)
    straight.tilts = tilts
    return straight


def twisted(obj: Any, spline: Any, curve: Knots) -> Knots:
    """The knots of a spline, banked as its object's twist method banks it."""
    data = obj.data
    if data.dimensions == "2D" or len(curve.points) < 2:
        return curve
    if any(each.type == "NODES" and each.show_viewport for each in obj.modifiers):
        # Geometry nodes know only these two methods, and blend evenly from knot to knot.
        if data.twist_mode == "MINIMUM":
            return curve
        found = banking.ribs(curve)
        found.level = unit(np.cross(found.forward, (0, 0, 1)))
        found.level[~found.level.any(axis=1)] = 1, 0, 0
        ups = np.cross(found.right(curve), found.forward)
        return banking.banked(curve, banking.ribs(curve), ups, found.blended(curve.radii))
    has_profile = data.extrude or (data.bevel_mode == "OBJECT" and data.bevel_object)
    blends_evenly = spline.tilt_interpolation == spline.radius_interpolation == "LINEAR"
    if data.twist_mode == "MINIMUM" and blends_evenly and not (has_profile or data.twist_smooth):
        return curve
    ribbon = drawn_points(spline, twist=data)
    if len(ribbon) < 4:
        return curve
    found = banking.ribs(curve)
    middles, halves = (ribbon[::2] + ribbon[1::2]) / 2, (ribbon[1::2] - ribbon[::2]) / 2
    rows = np.column_stack([middles, unit(halves), lengths(halves) - 1])
    if curve.is_cyclic:
        # Blender starts the ribbon of some closed curves at their last knot.
        rows = np.roll(rows, -lengths(middles - curve.points[0]).argmin(), axis=0)
        rows = np.concatenate([rows, rows[:1]])
    rows = resampled(rows[:, 3:], rows[:, :3], found.points)
    return banking.banked(curve, found, rows[:, :3], rows[:, 3].clip(0))


def resampled(rows: Array, points: Array, other_points: Array) -> Array:
    """Rows that belong to the points of a line, at other points along the same line."""

    def shares(line: Array) -> Array:
        distances = np.concatenate([[0], lengths(np.diff(line, axis=0)).cumsum()])
        return distances / (distances[-1] or 1)

    known, wanted = shares(points), shares(other_points)
    return np.column_stack([np.interp(wanted, known, column) for column in rows.T])


def drawn_points(spline: Any, twist: Any = None) -> Array:
    """Blender's own points for a spline by itself.

    With the curve data `twist` there are two for each, below and above it by its radius and 1.
    """
    # Data in the open file would make Blender rebuild the dependencies of every object.
    with temp_data() as data:
        curve = data.curves.new("gltf_components", "CURVE")
        curve.dimensions = "3D"
        copy = curve.splines.new(spline.type)
        points, copies = spline.bezier_points or spline.points, copy.bezier_points or copy.points
        copies.add(len(points) - 1)
        widths = {"co": 4, "tilt": 1, "radius": 1}
        if spline.type == "BEZIER":
            widths |= {"co": 3, "handle_left": 3, "handle_right": 3}
            for point, made in zip(points, copies, strict=True):
                made.handle_left_type = point.handle_left_type
                made.handle_right_type = point.handle_right_type
        for name, width in widths.items():
            # A radius of 0 would leave no direction to read.
            copies.foreach_set(name, _column(points, name, width).ravel() + (name == "radius"))
        for name in _SPLINE_SETTINGS:
            setattr(copy, name, getattr(spline, name))
        if twist:
            curve.extrude = 1
            curve.twist_mode, curve.twist_smooth = twist.twist_mode, twist.twist_smooth
        mesh = data.objects.new("gltf_components", curve).to_mesh()
        return _column(mesh.vertices, "co", 3) if mesh else np.empty((0, 3))
