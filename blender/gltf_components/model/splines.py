"""The flat arrays of the spline component, as curves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .gltf import Array, from_y_up

_PREFIX = "bezier_curve_"


@dataclass
class Knots:
    """Those of one curve, in Blender's axes. Handles are offsets from their points."""

    points: Array
    left: Array
    right: Array
    tilts: Array
    radii: Array
    is_cyclic: bool
    resolution: int


def read(arrays: dict[str, Any]) -> list[Knots]:
    """The curves, or none if the arrays do not fit together."""

    def listed(name: str, count: int, default: Any) -> Array:
        return np.array(arrays.get(_PREFIX + name) or [default] * count, type(default)).reshape(
            count
        )

    try:
        names = ("point", "handle_left", "handle_right")
        vectors = np.stack([from_y_up(arrays[_PREFIX + name]) for name in names])
        total = vectors.shape[1]
        counts = np.array(arrays.get(f"{_PREFIX}knot_count") or [total], int).ravel()
        columns = *vectors, listed("tilt", total, 0.0), listed("radius", total, 1.0)
        cyclic, steps = listed("cyclic", len(counts), False), listed("resolution", len(counts), 12)
    except (ValueError, LookupError, TypeError, OverflowError):
        return []
    if counts.sum() != total or counts.min() < 1 or not 1 <= steps.min() <= steps.max() <= 1024:
        return []
    parts = zip(*(np.split(column, counts.cumsum()[:-1]) for column in columns), strict=True)
    return [
        Knots(points, left, right, tilts, radii, bool(cyclic[index]), int(steps[index]))
        for index, (points, left, right, tilts, radii) in enumerate(parts)
    ]
