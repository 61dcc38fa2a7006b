"""The flat arrays of the spline component, as curves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .gltf import Array, from_y_up
from .values import short_float

PREFIX = "bezier_curve_"
KEY = f"{PREFIX}point"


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

    @staticmethod
    def through(points: Array, radii: Array, is_cyclic: bool, corner: float = 0) -> "Knots":
        """A level curve through points. It is smooth where it turns by less than `corner`."""
        before, after = points - np.roll(points, 1, 0), np.roll(points, -1, 0) - points
        if not is_cyclic:
            before[0] = after[-1] = 0
        # The longer chord has more say, so that a straight does not bulge beside a bend.
        forward = unit(before + after)
        is_smooth = corner > 0 and dot(unit(before), unit(after))[:, None] > np.cos(corner)
        # Handles a third of the way along make a straight line that has an even speed.
        left, right = (
            np.where(is_smooth, forward * lengths(chords)[:, None], chords) / 3
            for chords in (before, after)
        )
        return Knots(points, -left, right, np.zeros(len(points)), radii, is_cyclic, 1)


def dot(first: Array, second: Array) -> Array:
    return (first * second).sum(axis=-1)


def lengths(vectors: Array) -> Array:
    return np.linalg.norm(vectors, axis=-1)


def unit(vectors: Array) -> Array:
    """Each vector with a length of 1, unless it has none."""
    sizes = lengths(vectors)[..., None]
    return vectors / np.where(sizes, sizes, 1)


def write(curves: list[Knots], metres: float = 1) -> dict[str, Any]:
    """The arrays for some curves, or none. `metres` is the length of Blender's unit."""
    if not curves:
        return {}

    def column(name: str, factor: float = 1) -> list[float]:
        values = np.concatenate([getattr(curve, name) for curve in curves]) * factor
        if values.ndim == 2:
            values = values[:, (0, 2, 1)] * (1, 1, -1)
        return list(map(short_float, values.ravel().tolist()))

    arrays = {
        "point": column("points", metres),
        "handle_left": column("left", metres),
        "handle_right": column("right", metres),
        "knot_count": [len(curve.points) for curve in curves],
        "cyclic": [curve.is_cyclic for curve in curves],
        "resolution": [curve.resolution for curve in curves],
        "tilt": column("tilts"),
        "radius": column("radii", metres),
    }
    return {PREFIX + name: array for name, array in arrays.items()}


def read(arrays: dict[str, Any], metres: float = 1) -> list[Knots]:
    """The curves, or none if the arrays do not fit together."""

    def listed(name: str, count: int, default: Any) -> Array:
        return np.array(arrays.get(PREFIX + name) or [default] * count, type(default)).reshape(
            count
        )

    try:
        names = ("point", "handle_left", "handle_right")
        vectors = np.stack([from_y_up(arrays[PREFIX + name]) for name in names])
        total = vectors.shape[1]
        counts = np.array(arrays.get(f"{PREFIX}knot_count") or [total], int).ravel()
        columns = (
            *vectors / metres,
            listed("tilt", total, 0.0),
            listed("radius", total, 1.0) / metres,
        )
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
