"""A curve object's splines as the arrays of the spline component."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import bpy
from mathutils import Vector

from ...model.values import is_finite, short_float
from ..report import Problems

PREFIX = "bezier_curve_"
KEY = f"{PREFIX}point"


@dataclass
class _Knot:
    point: Any
    # Offsets from the point.
    left: Any
    right: Any
    tilt: float
    radius: float


def properties(curve: Any) -> dict[str, Any]:
    """The properties for curve data; none if it has no points."""
    splines = [(spline, knots) for spline in curve.splines if (knots := _knots(spline))]
    knots = [knot for _, knots in splines for knot in knots]
    if not knots:
        return {}
    arrays = {
        "point": _y_up(knot.point for knot in knots),
        "handle_left": _y_up(knot.left for knot in knots),
        "handle_right": _y_up(knot.right for knot in knots),
        "knot_count": [len(knots) for _, knots in splines],
        "cyclic": [spline.use_cyclic_u for spline, _ in splines],
        "resolution": [s.resolution_u if s.type == "BEZIER" else 1 for s, _ in splines],
        "tilt": [short_float(knot.tilt) for knot in knots],
        "radius": [short_float(knot.radius) for knot in knots],
    }
    return {PREFIX + name: array for name, array in arrays.items()}


def checked_properties(obj: Any, problems: Problems) -> dict[str, Any]:
    """The properties for a curve object, whose mistakes and losses this reports."""
    curve, arrays = obj.data, properties(obj.data)
    for modifier in obj.modifiers:
        if modifier.show_viewport and modifier.type != "ARMATURE":
            problems.warn(obj, f"its spline is exported without the modifier '{modifier.name}'")
    if curve.shape_keys:
        problems.warn(obj, "its spline is exported without shape keys")
    if not is_finite(arrays):
        problems.error(obj, "a point of its curve is not finite")
        return {}
    if min(arrays.get(f"{PREFIX}radius", [0])) < 0:
        problems.error(obj, "a point of its curve has a negative radius")
    if arrays and curve.dimensions == "3D" and _twists_otherwise(curve, arrays):
        advice = "set Twist Method to Minimum and Smooth to 0"
        problems.warn(obj, f"its spline is banked with the least twist, unlike the curve; {advice}")
    return arrays


def _twists_otherwise(curve: Any, arrays: dict[str, Any]) -> bool:
    rises = [*arrays[f"{PREFIX}handle_left"][1::3], *arrays[f"{PREFIX}handle_right"][1::3]]
    is_level = len(set(arrays[KEY][1::3])) == 1 and not any(rises)
    same = ("MINIMUM", "Z_UP") if is_level else ("MINIMUM",)
    return curve.twist_mode not in same or curve.twist_smooth > 0


def _y_up(vectors: Iterable[Any]) -> list[float]:
    return [short_float(number) for v in vectors for number in (v.x, v.z, -v.y)]


def _knots(spline: Any) -> list[_Knot]:
    if spline.type == "BEZIER":
        return [
            _Knot(p.co, p.handle_left - p.co, p.handle_right - p.co, p.tilt, p.radius)
            for p in spline.bezier_points
        ]
    points = [p.co.xyz for p in spline.points]
    tilts_and_radii = [(p.tilt, p.radius, 0.0) for p in spline.points]
    if spline.type == "NURBS":
        # Blender blends tilt and radius as it blends positions, but only shows the positions.
        points, tilts_and_radii = _evaluate(spline, points), _evaluate(spline, tilts_and_radii)
    knots = [
        _Knot(point, Vector(), Vector(), tilt, radius)
        for point, (tilt, radius, _) in zip(points, tilts_and_radii, strict=True)
    ]
    # Handles a third of the way along make a cubic that is the straight line, at an even speed.
    following = knots[1:] + knots[:1] if spline.use_cyclic_u else knots[1:]
    for start, end in zip(knots, following, strict=False):
        start.right = (end.point - start.point) / 3
        end.left = -start.right
    return knots


def _evaluate(spline: Any, points: list[Any]) -> list[Any]:
    """Blender's own points for a NURBS spline like this one, with other control points."""
    # Data in the open file would make Blender rebuild the dependencies of every object.
    with bpy.data.temp_data() as data:
        curve = data.curves.new("gltf_components", "CURVE")
        curve.dimensions = "3D"
        copy = curve.splines.new("NURBS")
        copy.points.add(len(points) - 1)
        for control, original, point in zip(copy.points, spline.points, points, strict=True):
            control.co = (*point, original.co.w)
        for name in ("use_cyclic_u", "use_endpoint_u", "use_bezier_u", "order_u", "resolution_u"):
            setattr(copy, name, getattr(spline, name))
        mesh = data.objects.new("gltf_components", curve).to_mesh()
        return [vertex.co.copy() for vertex in mesh.vertices] if mesh else []
