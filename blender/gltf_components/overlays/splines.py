"""A spline as the road that the game makes of it, by the rules of `components/src/spline`."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from mathutils import Quaternion, Vector

from ..model.gltf import Array
from ..model.splines import Knots
from . import wires

# Blender takes a tangent with less horizontal part than this to be vertical.
_VERTICAL = 1e-4
# How near a third of the chord a vector handle comes, as a share.
_VECTOR_HANDLE = 1e-4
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
    at = [*range(len(curve.points)), *([0] if curve.is_cyclic else [])]
    knots, left, right = curve.points[at], curve.left[at], curve.right[at]
    # Blender does not subdivide a segment between vector handles.
    thirds = np.diff(knots, axis=0) / 3
    strays = np.linalg.norm([right[:-1] - thirds, left[1:] + thirds], axis=2).max(axis=0)
    counts = np.where(
        strays <= _VECTOR_HANDLE * np.linalg.norm(thirds, axis=1), 1, curve.resolution
    )
    knot_points = [0, *counts.cumsum().tolist()]
    parameters = np.interp(range(knot_points[-1] + 1), knot_points, range(len(knots)))
    i = np.minimum(parameters.astype(int), len(knots) - 2)
    t = (parameters - i)[:, None]
    s = 1 - t
    inner = 3 * s * t * (s * (knots + right)[i] + t * (knots + left)[i + 1])
    points = s**3 * knots[i] + inner + t**3 * knots[i + 1]

    forward = _tangents(points, None if curve.is_cyclic else (right[0], -left[-1]))
    tilt, radius = (
        np.interp(parameters, range(len(knots)), values)
        for values in (curve.tilts[at], curve.radii[at])
    )
    level = _carried(forward)
    if curve.is_cyclic:
        # What is left of the twist after a lap is spread round the loop.
        rest = np.arctan2(np.cross(level[-1], level[0]) @ forward[-1], level[-1] @ level[0])
        tilt = tilt + np.linspace(0, rest, len(tilt))
    banked = level * np.cos(tilt)[:, None] + np.cross(forward, level) * np.sin(tilt)[:, None]
    return Road(points, forward, banked * radius[:, None], knot_points)


def _tangents(points: Array, ends: tuple[Array, Array] | None) -> Array:
    """The direction that halves the angle at each point. An open curve ends along its handles."""
    chords = _unit(np.diff(points, axis=0))
    before, after = np.concatenate([chords[-1:], chords]), np.concatenate([chords, chords[:1]])
    tangents = _unit(before + after)
    if ends:
        for index, handle in zip((0, -1), ends, strict=True):
            tangents[index] = _unit(handle) if handle.any() else chords[index]
    # Repeated points borrow a neighbour's direction.
    known = np.flatnonzero(tangents.any(axis=1))
    if not len(known):
        return tangents + (0, 1, 0)
    return tangents[known[np.maximum(known.searchsorted(range(len(points)), "right") - 1, 0)]]


def _carried(tangents: Array) -> Array:
    """Which way is right: level at first, then turned as little as the tangents allow."""
    x, y, _ = tangents[0]
    found = [Vector((1, 0, 0) if abs(x) + abs(y) < _VERTICAL else (y, -x, 0)).normalized()]
    for before, after in pairwise(map(Vector, tangents.tolist())):
        axis = before.cross(after)
        turn = Quaternion((1 + before.dot(after), *axis)).normalized()
        found.append(turn @ found[-1] if axis.length else found[-1])
    return np.array(found)


def _unit(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths, lengths, 1)
