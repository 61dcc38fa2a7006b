"""A NURBS curve as Bézier segments.

Each span starts as one cubic that has the span's ends and their velocities. Up to order 4 and with
equal weights, that is the span itself. Any other cubic is halved until it is near enough.
"""

from dataclasses import dataclass

import numpy as np

from .banking import BLEND_TOLERANCE
from .gltf import Array
from .splines import Knots, lengths

# How far a cubic may stray, as a share of the curve's size, so that scaling the object is safe.
_TOLERANCE = 4e-7
# Where along a cubic that is measured.
_PROBES = np.array([0.25, 0.5, 0.75])
# Weights near 0 make a span too sharp to follow. This keeps it to 256 cubics.
_MOST_HALVINGS = 8


@dataclass
class Nurbs:
    # A row for each control point: x, y, z, tilt and radius, which all blend alike.
    controls: Array
    weights: Array
    order: int
    is_cyclic: bool
    # Blender's Endpoint and Bézier options.
    reaches_ends: bool
    repeats_knots: bool

    def knots(self, resolution: int) -> Knots:
        """`resolution` is about how many points the result has for each control point."""
        vector = self._knot_vector()
        spans = np.arange(self.order - 1, len(vector) - self.order)
        spans = spans[vector[spans] < vector[spans + 1]]
        starts, ends = vector[spans], vector[spans + 1]
        size = lengths(np.ptp(self.controls[:, :3], axis=0))
        widest = abs(self.controls[:, 4]).max()
        allowed = np.array([_TOLERANCE * size, BLEND_TOLERANCE, BLEND_TOLERANCE * widest]) + 1e-12
        for _ in range(_MOST_HALVINGS):
            is_far = (self._errors(vector, spans, starts, ends) > allowed).any(axis=1)
            if not is_far.any():
                break
            spans, middles = np.repeat(spans, is_far + 1), ((starts + ends) / 2)[is_far]
            starts, ends = (np.sort(np.concatenate([each, middles])) for each in (starts, ends))

        first, right, left, last = self._cubics(vector, spans, starts, ends)
        if self.is_cyclic:
            rows, left = first, np.roll(left, 1, axis=0)
        else:
            rows = np.concatenate([first, last[-1:]])
            left, right = np.concatenate([-right[:1], left]), np.concatenate([right, -left[-1:]])
        steps = min(-(-resolution * len(self.controls) // len(spans)), resolution)
        tilts, radii = rows[:, 3], rows[:, 4]
        return Knots(rows[:, :3], left[:, :3], right[:, :3], tilts, radii, self.is_cyclic, steps)

    def _knot_vector(self) -> Array:
        count, order = len(self.controls), self.order
        repeats = order - 1 if self.repeats_knots else 1
        # How many knots come before the first whole run of equal ones.
        head = order if self.reaches_ends else min(2, repeats)
        index = np.arange(count + order + (order - 1) * self.is_cyclic)

        def value(index: Array) -> Array:
            if self.reaches_ends and self.is_cyclic:
                return np.maximum((index - head) // repeats + 1, 0) + (index > 0)
            return np.maximum((index - head) // repeats + 1, 0)

        if self.is_cyclic:
            return (value(index % count) + index // count * value(count)).astype(float)
        return value(np.minimum(index, count) if self.reaches_ends else index).astype(float)

    def _at(self, vector: Array, spans: Array, parameters: Array) -> tuple[Array, Array]:
        """The rows and their velocities at a parameter in each span, by de Boor's algorithm."""
        degree = self.order - 1
        used = (spans[:, None] + np.arange(-degree, 1)) % len(self.controls)
        weights = self.weights[:, None]
        rows = np.concatenate([self.controls * weights, weights], axis=1)[used]
        for step in range(degree):
            low = vector[spans[:, None] + np.arange(step + 1 - degree, 1)]
            width = (vector[spans[:, None] + np.arange(1, degree - step + 1)] - low)[..., None]
            slopes = np.diff(rows, axis=1) / width
            rows = rows[:, :-1] + slopes * (parameters[:, None] - low)[..., None]
        row, slope = rows[:, 0], slopes[:, 0] * degree
        value = row[:, :-1] / row[:, -1:]
        return value, (slope[:, :-1] - value * slope[:, -1:]) / row[:, -1:]

    def _cubics(self, vector: Array, spans: Array, starts: Array, ends: Array) -> tuple[Array, ...]:
        """Each piece's start, the offsets of its two handles, and its end."""
        first, leaving = self._at(vector, spans, starts)
        last, arriving = self._at(vector, spans, ends)
        third = (ends - starts)[:, None] / 3
        return first, leaving * third, -arriving * third, last

    def _errors(self, vector: Array, spans: Array, starts: Array, ends: Array) -> Array:
        """For each piece, how far its position, its tilt and its radius stray."""
        first, right, left, last = self._cubics(vector, spans, starts, ends)
        errors = []
        for t in _PROBES:
            s, (true, _) = 1 - t, self._at(vector, spans, starts + (ends - starts) * t)
            inner = 3 * s * t * (s * (first + right) + t * (last + left))
            curved, straight = (
                s**3 * first + inner + t**3 * last - true,
                s * first + t * last - true,
            )
            errors.append(np.column_stack([lengths(curved[:, :3]), abs(straight[:, 3:])]))
        return np.max(errors, axis=0)
