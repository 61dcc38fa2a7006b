"""Where a spline follower starts, and the way that it goes from there."""

from typing import NamedTuple

import numpy as np

from ..model.gltf import Array
from . import wires

KEY = "spline_follower"
# Half the width of the cross at the start, in metres.
_START_SIZE = 0.3


class Path(NamedTuple):
    """The points of a curve in the world. A closed one ends where it starts."""

    points: Array
    is_closed: bool

    def distances(self) -> Array:
        return np.append(0, np.cumsum(np.linalg.norm(np.diff(self.points, axis=0), axis=1)))

    def at(self, distances: Array) -> Array:
        known = self.distances()
        if self.is_closed and known[-1] > 0:
            distances = distances % known[-1]
        return np.stack([np.interp(distances, known, axis) for axis in self.points.T], axis=1)

    def nearest(self, point: Array) -> float:
        """How far along it the place is that is nearest to `point`."""
        starts, steps = self.points[:-1], np.diff(self.points, axis=0)
        squares = np.maximum((steps * steps).sum(axis=1), 1e-12)
        shares = np.clip(((point - starts) * steps).sum(axis=1) / squares, 0, 1)
        best = np.linalg.norm(starts + steps * shares[:, None] - point, axis=1).argmin()
        return float(self.distances()[best] + shares[best] * np.sqrt(squares[best]))


def outline(path: Path, origin: Array, speed: float, start: float | None) -> Array:
    """A line from the object to a cross at its start, and an arrow for its first second."""
    distance = path.nearest(origin) if start is None else start
    first, later = path.at(np.array([distance, distance + speed]))
    parts = [wires.polyline([origin, first]), wires.CROSS * _START_SIZE + first]
    if not np.allclose(first, later):
        parts.append(wires.arrow(first, later))
    return np.concatenate(parts)
