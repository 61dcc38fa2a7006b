"""Which way is up along a spline, by the rules of `components/src/spline/geometry/banking.rs`.

The game always twists a road as little as it can, and adds the knots' tilt. Any other twist has to
be told to it as tilts.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from .gltf import Array
from .splines import Knots, dot, lengths, unit

# Blender takes a tangent with less horizontal part than this to be vertical.
_VERTICAL = 1e-4
# How near a third of the chord a vector handle comes, as a share.
_VECTOR_HANDLE = 1e-4
# How far a tilt, in radians, or a radius, as a share, may stray between two knots.
BLEND_TOLERANCE = 4e-3


@dataclass
class Ribs:
    """A curve at Blender's evaluated points. A closed one ends where it starts."""

    points: Array
    # By the Bézier parameter.
    velocities: Array
    forward: Array
    # Which way is right without any tilt.
    level: Array
    # The index of each knot's point.
    knots: list[int]

    def blended(self, values: Array) -> Array:
        """A value for each point, from one for each knot."""
        return np.interp(range(len(self.points)), self.knots, np.resize(values, len(self.knots)))

    def right(self, curve: Knots) -> Array:
        return _rolled(self.level, self.forward, self.blended(curve.tilts))

    def tilts(self, ups: Array) -> Array:
        """The tilt at each point that turns the road's top towards `ups`."""
        top = np.cross(self.level, self.forward)
        return np.unwrap(np.arctan2(dot(ups, self.level), dot(ups, top)))


def ribs(curve: Knots) -> Ribs:
    """`curve` has at least two knots."""
    at = [*range(len(curve.points)), *([0] if curve.is_cyclic else [])]
    knots, left, right = curve.points[at], curve.left[at], curve.right[at]
    # Blender does not subdivide a segment between vector handles.
    thirds = np.diff(knots, axis=0) / 3
    strays = np.maximum(lengths(right[:-1] - thirds), lengths(left[1:] + thirds))
    counts = np.where(strays <= _VECTOR_HANDLE * lengths(thirds), 1, curve.resolution)
    knot_points = [0, *counts.cumsum().tolist()]
    parameters = np.interp(range(knot_points[-1] + 1), knot_points, range(len(knots)))
    i = np.minimum(parameters.astype(int), len(knots) - 2)
    t = (parameters - i)[:, None]
    s = 1 - t
    a, b, c, d = knots[i], (knots + right)[i], (knots + left)[i + 1], knots[i + 1]
    points = s**3 * a + 3 * s * t * (s * b + t * c) + t**3 * d
    velocities = 3 * (s * s * (b - a) + 2 * s * t * (c - b) + t * t * (d - c))

    forward = _tangents(points, None if curve.is_cyclic else (right[0], -left[-1]))
    level = _carried(forward)
    if curve.is_cyclic:
        # What is left of the twist after a lap is spread round the loop.
        rest = np.arctan2(np.cross(level[-1], level[0]) @ forward[-1], level[-1] @ level[0])
        level = _rolled(level, forward, np.linspace(0, rest, len(level)))
    return Ribs(points, velocities, forward, level, knot_points)


def banked(curve: Knots, found: Ribs, ups: Array, radii: Array) -> Knots:
    """The same curve, with this up and this radius at each of its ribs.

    It gets more knots only if it needs them, since the game blends evenly from knot to knot.
    """
    tilts, own = found.tilts(ups), found.knots[: len(curve.points)]
    tilts += np.round((curve.tilts[0] - tilts[0]) / (2 * np.pi)) * 2 * np.pi

    def is_close(at_knots: Knots) -> bool:
        wanted = np.array([tilts, radii / (radii.max() or 1)])
        got = [found.blended(at_knots.tilts), found.blended(at_knots.radii) / (radii.max() or 1)]
        return bool(abs(wanted - got).max() <= BLEND_TOLERANCE)

    for candidate in (curve, replace(curve, tilts=tilts[own], radii=radii[own])):
        if is_close(candidate):
            return candidate
    steps = np.diff(found.knots)
    shares = np.repeat(1 / steps, steps)[:, None]
    before, after = np.concatenate([shares[-1:], shares]), np.concatenate([shares, shares[:1]])
    left, right = -found.velocities / 3, found.velocities / 3
    left[found.knots], right[found.knots] = (
        np.resize(handles, (len(found.knots), 3)) for handles in (curve.left, curve.right)
    )
    # If a lap twists the road by a whole turn, a last segment without length takes that back.
    has_turned = curve.is_cyclic and abs(tilts[-1] - tilts[0]) > np.pi
    if has_turned:
        left[0] = right[-1] = 0
    kept = slice(-1 if curve.is_cyclic and not has_turned else None)
    columns = (each[kept] for each in (found.points, left * before, right * after, tilts, radii))
    fine = Knots(*columns, is_cyclic=curve.is_cyclic, resolution=1)  # type: ignore[misc]
    if has_turned:
        fine.tilts = ribs(fine).tilts(np.resize(ups, (len(ups) + 1, 3)))[:-1]
    return fine


def _rolled(right: Array, forward: Array, angles: Array) -> Array:
    return right * np.cos(angles)[:, None] + np.cross(forward, right) * np.sin(angles)[:, None]


def _tangents(points: Array, ends: tuple[Array, Array] | None) -> Array:
    """The direction that halves the angle at each point. An open curve ends along its handles."""
    chords = unit(np.diff(points, axis=0))
    before, after = np.concatenate([chords[-1:], chords]), np.concatenate([chords, chords[:1]])
    tangents = unit(before + after)
    if ends:
        for index, handle in zip((0, -1), ends, strict=True):
            tangents[index] = unit(handle) if handle.any() else chords[index]
    # Repeated points borrow a neighbour's direction.
    known = np.flatnonzero(tangents.any(axis=1))
    if not len(known):
        return tangents + (0, 1, 0)
    return tangents[known[np.maximum(known.searchsorted(range(len(points)), "right") - 1, 0)]]


def _carried(tangents: Array) -> Array:
    """Which way is right: level at first, then turned as little as the tangents allow."""
    x, y, _ = tangents[0]
    found = [unit(np.array((1.0, 0, 0) if abs(x) + abs(y) < _VERTICAL else (y, -x, 0)))]
    for before, after in pairwise(tangents):
        # An about-turn has no smallest rotation, and leaves right as it is.
        alignment = 1 + before @ after
        share = found[-1] @ after / alignment if alignment > 1e-9 else 0
        found.append(found[-1] - (before + after) * share)
    return np.array(found)
