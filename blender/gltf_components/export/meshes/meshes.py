"""Shapes as the meshes of a document."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..file.assets import INDICES, VERTICES, Accessor, Array, Json, Material, Mesh, Primitive
from ..file.document import Document
from ..looks.materials import Piece, Variants
from ..motion.rigs import DeformedMesh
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

    def plain(self, shape: Shape, pieces: Sequence[Piece]) -> int:
        extras = self._extras.get(shape.owner, {})
        return self._document.mesh(Mesh(shape.name, *self._parts(pieces), extras))

    def deformed(self, shape: Shape, pieces: Sequence[Piece], made: DeformedMesh) -> int:
        assert shape.deformed is not None
        if len(made.primitives) != len(pieces):
            sources = {material.name_full: material for material in shape.materials if material}
            materials = [self._material(sources.get(name), each) for name, each in made.materials]
        else:
            # Under a modifier, the exporter overlooks a material that is linked to the object.
            materials = self._parts(pieces)[1]
        extras, values = self._extras.get(shape.owner, {}), dict(shape.deformed.weights)
        if made.target_names:
            extras = extras | {"targetNames": made.target_names}
        weights = tuple(values.get(name, 0.0) for name in made.target_names)
        return self._document.mesh(Mesh(shape.name, made.primitives, materials, extras, weights))

    def merged(self, fit: Fit, variants: dict[Shape, Variants]) -> int:
        """One mesh of all that an instance shows. It is for colliders, so it has only positions."""
        by_material: dict[int | None, list[tuple[Array, Array]]] = defaultdict(list)
        upright = np.array(transforms.UPRIGHT)
        for shape, rows in fit:
            matrix = upright @ np.array(rows) @ upright.T
            winding = -1 if np.linalg.det(matrix) < 0 else 1
            for primitive, material in zip(*self._parts(next(iter(variants[shape]))), strict=True):
                points = primitive.attributes["POSITION"].values() @ matrix[:3, :3].T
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
