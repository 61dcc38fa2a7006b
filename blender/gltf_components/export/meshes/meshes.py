"""Shapes as the meshes of a document."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..file.assets import INDICES, VERTICES, Accessor, Array, Json, Material, Mesh, Primitive
from ..file.document import Document
from ..looks.materials import Piece, Variants
from ..scene import transforms
from ..scene.objects import Fit
from .shapes import Shape


class Meshes:
    """Adds shapes to a document, with their materials."""

    def __init__(self, document: Document, extras: dict[Any, Json]) -> None:
        self._document, self._extras = document, extras
        self._materials: dict[tuple[Any, Material], int] = {}

    def _material(self, source: Any, material: Material | None) -> int | None:
        if material is None:
            return None
        if (source, material) not in self._materials:
            index = self._document.material(material, self._extras.get(source, {}))
            self._materials[source, material] = index
        return self._materials[source, material]

    def _parts(self, pieces: Sequence[Piece]) -> tuple[list[Primitive], list[int | None]]:
        materials = [self._material(piece.source, piece.material) for piece in pieces]
        return [piece.primitive for piece in pieces], materials

    def add(self, shape: Shape, pieces: Sequence[Piece]) -> int:
        extras = self._extras.get(shape.owner, {})
        if shape.weights:
            extras = extras | {"targetNames": [name for name, _ in shape.weights]}
        weights = tuple(value for _, value in shape.weights)
        return self._document.mesh(Mesh(shape.name, *self._parts(pieces), extras, weights))

    def merged(self, fit: Fit, variants: dict[Shape, Variants]) -> int:
        """One mesh of all that an instance shows. It is for colliders, so it has only positions."""
        by_material: dict[int | None, list[tuple[Array, Array]]] = defaultdict(list)
        upright = transforms.UPRIGHT_ARRAY
        for shape, rows in fit:
            matrix = upright @ np.array(rows) @ upright.T
            winding = -1 if np.linalg.det(matrix) < 0 else 1
            for primitive, material in zip(*self._parts(next(iter(variants[shape]))), strict=True):
                points = primitive.attributes["POSITION"].values()
                for (_, weight), target in zip(shape.weights, primitive.targets, strict=True):
                    points = points + weight * target["POSITION"].values()
                points = points @ matrix[:3, :3].T
                triangles = primitive.indices.values().reshape(-1, 3)[:, ::winding]
                by_material[material].append((points + matrix[:3, 3], triangles))
        primitives = list(map(_joined, by_material.values()))
        return self._document.mesh(Mesh("Instance", primitives, list(by_material)))


def _joined(pieces: list[tuple[Array, Array]]) -> Primitive:
    """One primitive from several arrays of points, each with its triangles."""
    indices, count = [], 0
    for points, triangles in pieces:
        indices.append(triangles.astype(np.uint32) + np.uint32(count))
        count += len(points)
    positions = np.concatenate([points for points, _ in pieces]).astype(np.float32)
    attributes = {"POSITION": Accessor.of(positions, VERTICES, bounded=True)}
    return Primitive(attributes, Accessor.of(np.concatenate(indices).reshape(-1, 1), INDICES))
