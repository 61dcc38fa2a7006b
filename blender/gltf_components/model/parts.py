"""The overrides that change a part itself: its transform, its visibility and its materials."""

import math
from typing import Any, NamedTuple

import numpy as np

from . import gltf
from .gltf import Array
from .schema import MATERIAL, TRANSFORM, VISIBLE

KEYS = (TRANSFORM, VISIBLE, MATERIAL)
# In `MATERIAL`, stands for each of a part's materials that has no entry of its own.
ANY_MATERIAL = "*"
# The name of the meshes that an export adds to carry those materials.
SWATCH = "Override Swatch"
# Below this cosine of the turn about Y, the turns about X and Z are one and the same.
_GIMBAL_LOCK = 1e-6


class Material(NamedTuple):
    """One that an override names."""

    # The file that the override is in, or None for the .blend.
    file: gltf.File | None
    name: str


class Pose(NamedTuple):
    """A transform from the parent, in Blender's axes, as the fields of `TRANSFORM` have it."""

    location: list[float]
    # An XYZ Euler.
    rotation: list[float]
    scale: list[float]

    @staticmethod
    def of_node(node: dict[str, Any], metres: float) -> "Pose":
        """A glTF node's. Unlike its matrix, its members keep the rotation under a scale of 0."""
        matrix = gltf.local_matrix(node)
        matrix[:3, 3] /= metres
        x, z, y = map(float, node.get("scale", (1, 1, 1)))
        # Blender exports a mirror in X as a half turn and three negative scales.
        if "matrix" in node or max(x, y, z) < 0:
            return Pose.of_matrix(matrix)
        turn = gltf.local_matrix({"rotation": node.get("rotation", (0, 0, 0, 1))})
        return Pose(matrix[:3, 3].tolist(), _euler(turn), [x, y, z])

    @staticmethod
    def of_matrix(matrix: Array) -> "Pose":
        axes = matrix[:3, :3]
        scale = np.linalg.norm(axes, axis=0) * (-1 if np.linalg.det(axes) < 0 else 1, 1, 1)
        turn = axes / np.where(scale, scale, 1)
        return Pose(matrix[:3, 3].tolist(), _euler(turn), scale.tolist())

    def changed(self, fields: Any) -> "Pose":
        """With the fields that an override sets. The export reports those that are no vectors."""
        given = fields.items() if isinstance(fields, dict) else ()
        return self._replace(**{k: v for k, v in given if k in self._fields and _is_vector(v)})

    @property
    def matrix(self) -> Array:
        (cx, cy, cz), (sx, sy, sz) = np.cos(self.rotation), np.sin(self.rotation)
        about_x = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
        about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
        about_z = np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]])
        matrix = np.eye(4)
        matrix[:3, :3] = about_z @ about_y @ about_x * self.scale
        matrix[:3, 3] = self.location
        return matrix


def _euler(turn: Array) -> list[float]:
    cosine = math.hypot(turn[0, 0], turn[1, 0])
    y = math.atan2(-turn[2, 0], cosine)
    if cosine < _GIMBAL_LOCK:
        return [math.atan2(-turn[1, 2], turn[1, 1]), y, 0.0]
    return [math.atan2(turn[2, 1], turn[2, 2]), y, math.atan2(turn[1, 0], turn[0, 0])]


def _is_vector(value: Any) -> bool:
    is_list = isinstance(value, list) and len(value) == 3
    return is_list and all(isinstance(n, int | float) and math.isfinite(n) for n in value)
