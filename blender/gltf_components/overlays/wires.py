"""Shapes as line segments: arrays of N segments, 2 ends and 3 coordinates, with Z up."""

from functools import cached_property
from itertools import combinations, product
from typing import Any

import bmesh
import numpy as np

from ..model.gltf import Array

NONE = np.zeros((0, 2, 3))

_SEGMENTS = 32
# Faces of a hull that meet at less than this, in radians, are one face.
_FLAT = 1e-3
# An arrow's head, as a share of its length, and at most in metres.
_HEAD_SHARE, _LARGEST_HEAD = 0.2, 2.0


def polyline(points: Any) -> Array:
    points = np.asarray(points, float).reshape(-1, 3)
    return np.stack([points[:-1], points[1:]], axis=1)


def placed(matrix: Array, points: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


_ANGLES = np.linspace(0, 2 * np.pi, _SEGMENTS + 1)
RING = polyline(np.stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES], axis=1))
UPRIGHT_RINGS = np.concatenate([RING[..., [0, 2, 1]], RING[..., [2, 0, 1]]])
_DOME = np.concatenate([RING, UPRIGHT_RINGS[UPRIGHT_RINGS[..., 2].sum(axis=1) > 0]])
_POSTS = np.array([[(x, y, -1), (x, y, 1)] for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))], float)
_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))

# These reach 1 along each axis.
SPHERE = np.concatenate([RING, UPRIGHT_RINGS])
BOX = np.array([(a, b) for a, b in combinations(_CORNERS, 2) if (a != b).sum() == 1])
CYLINDER = np.concatenate([RING + (0, 0, 1), RING - (0, 0, 1), _POSTS])
CROSS = np.stack([-np.eye(3), np.eye(3)], axis=1)


def capsule(radius: float, half_height: float) -> Array:
    """`half_height` is without the round ends."""
    top = _DOME * radius + (0, 0, half_height)
    return np.concatenate([top, top * (1, 1, -1), _POSTS * (radius, radius, half_height)])


def arrow(start: Array, end: Array) -> Array:
    """The first segment is the shaft."""
    length = float(np.linalg.norm(end - start))
    if not length > 0:
        return NONE
    x, y, z = forward = (end - start) / length
    right = np.array((y, -x, 0) if abs(z) < 0.99 else (z, 0, -x))
    right /= np.linalg.norm(right)
    up, head = np.cross(right, forward), min(length * _HEAD_SHARE, _LARGEST_HEAD)
    barbs = [(end - head * (forward + side / 3), end) for side in (right, up, -right, -up)]
    return np.array([(start, end), *barbs])


def dashed(segments: Array) -> Array:
    """Dashes in proportion to the shape. They keep each segment's ends, and so its corners."""
    steps = segments[:, 1] - segments[:, 0]
    lengths = np.linalg.norm(steps, axis=1)
    size = np.ptp(segments.reshape(-1, 3), axis=0).max(initial=1e-9)
    counts = np.maximum(np.nan_to_num(lengths / size * 16).round().astype(int), 2)
    which = np.arange(len(segments)).repeat(counts)
    ranks = np.arange(len(which)) - (counts.cumsum() - counts)[which]
    shares = (2 * ranks[:, None] + (0, 1)) / (2 * counts[which, None] - 1)
    return segments[which, :1] + shares[..., None] * steps[which, None]


class Surface:
    """A mesh as the game gets it."""

    def __init__(self, positions: Array, triangles: Array) -> None:
        self.positions, self.triangles = positions, triangles

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        return self.positions.min(axis=0), self.positions.max(axis=0)

    @cached_property
    def edges(self) -> Array:
        pairs = np.sort(self.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)).astype(np.int64)
        count = len(self.positions)
        codes = np.unique(pairs[:, 0] * count + pairs[:, 1])
        return self.positions[np.stack(np.divmod(codes, count), axis=1)]

    @cached_property
    def hull(self) -> Array:
        """The edges of the convex hull."""
        mesh = bmesh.new()
        try:
            for point in np.unique(self.positions, axis=0).tolist():
                mesh.verts.new(point)
            bmesh.ops.convex_hull(mesh, input=mesh.verts[:])
            mesh.normal_update()
            creases = [edge for edge in mesh.edges if edge.calc_face_angle(np.pi) > _FLAT]
            found = [[vertex.co[:] for vertex in edge.verts] for edge in creases]
        finally:
            mesh.free()
        # Points on a line have no hull.
        return np.array(found) if found else self.edges
