"""A spline as the road that the game makes of it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..model import banking
from ..model.gltf import Array
from ..model.splines import Knots
from . import wires

_POINTS_PER_RIB = 4


@dataclass
class Road:
    """One curve at Blender's evaluated points. A closed one ends where it starts."""

    points: Array
    forward: Array
    # From the middle to the right edge, with the banking.
    across: Array
    # The index of each knot's point.
    knots: list[int]

    def edges(self) -> Array:
        """Both sides, and ribs between them that show the banking."""
        left, right = self.points - self.across, self.points + self.across
        ribs = np.stack([left, right], axis=1)[[*self.knots, *range(0, len(left), _POINTS_PER_RIB)]]
        return np.concatenate([wires.polyline(left), wires.polyline(right), ribs])

    def direction(self) -> Array:
        """The middle line, with a chevron in each segment."""
        parts = [wires.polyline(self.points)]
        for first, last in pairwise(self.knots):
            a, b = (first + last) // 2, (first + last + 1) // 2
            middle, across = (self.points[a] + self.points[b]) / 2, self.across[a] / 2
            ahead = self.points[a + 1] - self.points[a]
            ahead = ahead * np.linalg.norm(across) / (np.linalg.norm(ahead) or 1)
            parts.append(wires.polyline([middle - across - ahead, middle, middle + across - ahead]))
        return np.concatenate(parts)

    def start(self) -> Array:
        """A gate over the first knot, with an arrow out of its top."""
        point, across, forward = self.points[0], self.across[0], self.forward[0]
        top = point + np.cross(across, forward)
        gate = wires.polyline([point - across, top - across, top + across, point + across])
        return np.concatenate([gate, wires.arrow(top, top + forward * np.linalg.norm(across))])


def road(curve: Knots) -> Road:
    """`curve` has at least two knots."""
    found = banking.ribs(curve)
    across = found.right(curve) * found.blended(curve.radii)[:, None]
    return Road(found.points, found.forward, across, found.knots)
