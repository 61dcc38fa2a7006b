"""Fitting a primitive to its material: other UVs, or only the triangles of one UDIM tile."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..file.assets import INDICES, VERTICES, Accessor, Array, Primitive


def uvs_of(primitive: Primitive, uv_map: int) -> Array:
    """As Blender has them, with v upwards. A mesh that lacks the map has zeros."""
    if accessor := primitive.attributes.get(f"TEXCOORD_{uv_map}"):
        return accessor.values() * (1, -1) + (0, 1)
    return np.zeros((len(primitive.attributes["POSITION"].values()), 2))


def with_uvs(primitive: Primitive, uv_map: int, uvs: Array) -> Primitive:
    """`uvs` has a row for each vertex."""
    accessor = Accessor.of((uvs * (1, -1) + (0, 1)).astype("f4"), VERTICES)
    attributes = primitive.attributes | {f"TEXCOORD_{uv_map}": accessor}
    return Primitive(attributes, primitive.indices, primitive.targets)


def with_corner_uvs(primitive: Primitive, uvs: Array) -> Primitive:
    """`uvs` has a row for each corner of a triangle. Vertices are split at its seams."""
    corners = primitive.indices.values()[:, 0]
    rows = np.column_stack([corners.astype("u4"), uvs.view("u4")])
    _, firsts, indices = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return with_uvs(_taken(primitive, corners[firsts], indices), 0, uvs[firsts])


def by_tile(primitive: Primitive, uv_map: int, tiles: Sequence[int]) -> dict[int, Primitive]:
    """Each triangle goes to the nearest of these UDIM tiles, whose UVs then span 0 to 1."""
    uvs, triangles = uvs_of(primitive, uv_map), primitive.indices.values().reshape(-1, 3)
    origins = tile_origins(tiles)
    centres = uvs[triangles].mean(axis=1)
    nearest = np.argmin([abs(centres - origin - 0.5).max(axis=1) for origin in origins], axis=0)
    found = {}
    for index in np.unique(nearest).tolist():
        kept, indices = np.unique(triangles[nearest == index], return_inverse=True)
        part = _taken(primitive, kept, indices)
        found[tiles[index]] = with_uvs(part, uv_map, uvs[kept] - origins[index])
    return found


def tile_origins(tiles: Iterable[int]) -> Array:
    return np.array([divmod(tile - 1001, 10)[::-1] for tile in tiles])


def _taken(primitive: Primitive, vertices: Array, indices: Array) -> Primitive:
    def taken(table: dict[str, Accessor]) -> dict[str, Accessor]:
        return {name: accessor.rows(vertices) for name, accessor in table.items()}

    # The largest 16-bit index means "restart the strip", so it cannot name a vertex.
    numbered = indices.reshape(-1, 1).astype("u2" if len(vertices) < 0xFFFF else "u4")
    targets = list(map(taken, primitive.targets))
    return Primitive(taken(primitive.attributes), Accessor.of(numbered, INDICES), targets)
