"""A curve object as the arrays of the spline component."""

from typing import Any

import numpy as np

from ...model.splines import Knots, write
from ..report import Problems
from . import curves, wires


def properties(
    obj: Any, depsgraph: Any, wire: wires.Wire | None, problems: Problems, metres: float = 1
) -> dict[str, Any]:
    """The curve that Blender shows, or nothing if it has no points. See `wires.read`."""
    with curves.bent(obj, depsgraph) as splines, np.errstate(all="ignore"):
        entered = [(spline, curves.knots(spline)) for spline in splines]
        if not all(_is_finite(curve) for _, curve in entered):
            problems.error(obj, "a point of its curve is not finite")
            return {}
        if any(curve.radii.min() < 0 for _, curve in entered):
            problems.error(obj, "a point of its curve has a negative radius")
        own = [(spline, curves.twisted(obj, spline, curve)) for spline, curve in entered]
        lost = [m for m in obj.modifiers if m.show_viewport and wires.spaces_by_surface(m)]
        for modifier in lost:
            advice = "give it a constant offset in place of a relative one"
            problems.warn(obj, f"its spline is exported without '{modifier.name}'; {advice}")
        if wire and own and len(wire.edges) and np.isfinite(wire.points).all():
            return write(wires.knots(wire, own), metres)
        if wire and own:
            advice = "since that leaves no curve; build other geometry in a modifier of its own"
            name = wires.reshaping(obj)[0].name
            problems.warn(obj, f"its spline is exported without the modifier '{name}', {advice}")
        return write([curve for _, curve in own], metres)


def as_drawn(obj: Any, depsgraph: Any) -> dict[str, Any]:
    """For the viewport, which may change nothing, and so gets no wire from under a surface."""
    wire = wires.as_shown(obj, depsgraph) if wires.reshaping(obj) else None
    return properties(obj, depsgraph, wire, Problems())


def _is_finite(curve: Knots) -> bool:
    columns = curve.points, curve.left, curve.right, curve.tilts, curve.radii
    return all(np.isfinite(column).all() for column in columns)
