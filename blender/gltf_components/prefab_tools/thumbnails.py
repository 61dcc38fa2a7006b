"""A small picture of a prefab.

Blender draws none of an empty, and a render would need a scene and stop the artist's work. So a ray
is cast through each pixel.
"""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from mathutils.bvhtree import BVHTree

from ..export.scene.temporary import temp_data
from ..model import gltf
from ..model.gltf import Array
from ..model.prefabs import Prefab

SIZE = 160
# A second's work. Of a larger prefab, the largest surfaces are drawn.
_MOST_TRIANGLES = 300_000
# The share of the picture's width that the prefab takes.
_FILL = 0.9
# Right, up, and towards the eye, which is above the front right corner.
_VIEW = np.array([[0.8, 0.6, 0.0], [-0.264, 0.352, 0.898], [0.539, -0.718, 0.44]])
# In the view's axes.
_LIGHT = np.array([-0.36, 0.48, 0.8])
_AMBIENT = 0.25
_TEXTURE_SIZE = 128
_GAMMA = 2.2


class _Surface(NamedTuple):
    file: gltf.File
    primitive: gltf.Primitive
    # From the primitive's space to the view's.
    matrix: Array

    def placed(self, points: Array) -> Array:
        return points @ self.matrix[:3, :3].T + self.matrix[:3, 3]

    @property
    def extent(self) -> float:
        return float(np.linalg.norm(self.matrix[:3, :3] @ np.ptp(self.primitive.positions, axis=0)))


def draw(prefab: Prefab) -> Array | None:
    """Rows of RGBA from the bottom up, or None if it has no mesh. Raises GltfError."""
    view = np.eye(4)
    view[:3, :3] = _VIEW
    with prefab.file.reading():
        surfaces = _largest(list(_surfaces(prefab, view)))
        return _picture(surfaces) if surfaces else None


def _surfaces(prefab: Prefab, matrix: Array) -> Iterator[_Surface]:
    for part in (part for part in prefab.parts if part.is_visible):
        for primitive in prefab.file.shape(part.index) if part.has_mesh else ():
            if len(primitive.triangles):
                yield _Surface(prefab.file, primitive, matrix @ part.matrix)
        if part.prefab:
            yield from _surfaces(part.prefab, matrix @ part.matrix)


def _largest(surfaces: list[_Surface]) -> list[_Surface]:
    surfaces = sorted(surfaces, key=lambda surface: -surface.extent)
    totals = np.cumsum([len(surface.primitive.triangles) for surface in surfaces])
    return surfaces[: max(1, np.searchsorted(totals, _MOST_TRIANGLES))]


def _picture(surfaces: list[_Surface]) -> Array:
    corners = [each.placed(each.primitive.positions)[each.primitive.triangles] for each in surfaces]
    starts = np.cumsum([0, *map(len, corners)])
    triangles = np.concatenate(corners)
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    width = max((high - low)[:2].max() / _FILL, 1e-9)
    # In pixels, with the nearest point just behind the picture.
    triangles = (triangles - (*(low + high)[:2] / 2, high[2])) * SIZE / width
    triangles += (SIZE / 2, SIZE / 2, -1)
    indices = np.arange(triangles.size // 3).reshape(-1, 3)
    tree = BVHTree.FromPolygons(triangles.reshape(-1, 3).tolist(), indices.tolist())
    centres = np.indices((SIZE, SIZE))[::-1].reshape(2, -1).T + 0.5
    hits = [tree.ray_cast((x, y, 0), (0, 0, -1))[2] for x, y in centres.tolist()]
    seen = np.array([-1 if hit is None else hit for hit in hits])
    owners = np.searchsorted(starts, seen, side="right") - 1

    pixels, textures = np.zeros((SIZE * SIZE, 4)), dict[tuple[gltf.File, int], Array]()
    for owner in np.unique(owners[owners >= 0]):
        covered = np.flatnonzero(owners == owner)
        surface, faces = surfaces[owner], triangles[seen[covered]]
        weights = _weights(faces, centres[covered])
        colors = _colors(surface, seen[covered] - starts[owner], weights, textures)
        pixels[covered, :3] = (colors * _brightness(faces)[:, None]) ** (1 / _GAMMA)
        pixels[covered, 3] = 1
    return pixels.clip(0, 1).reshape(SIZE, SIZE, 4)


def _weights(faces: Array, points: Array) -> Array:
    """The barycentric coordinates of a point of the picture in each face."""
    x, y = np.moveaxis(faces[..., :2] - points[:, None], 2, 0)
    areas = np.cross(x, y)
    return areas / (areas.sum(axis=1, keepdims=True) + 1e-12)


def _brightness(faces: Array) -> Array:
    normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    normals *= np.sign(normals[:, 2:]) / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12)
    return _AMBIENT + (1 - _AMBIENT) * np.maximum(normals @ _LIGHT, 0)


def _colors(
    surface: _Surface, faces: Array, weights: Array, textures: dict[tuple[gltf.File, int], Array]
) -> Array:
    """The linear base colour at a point of each of these faces."""
    file, primitive = surface.file, surface.primitive
    material = {} if primitive.material is None else file.json["materials"][primitive.material]
    pbr = material.get("pbrMetallicRoughness", {})
    color = np.array(pbr.get("baseColorFactor", (0.8,) * 4)[:3], float)
    texture = pbr.get("baseColorTexture")
    image = texture and file.json["textures"][texture["index"]].get("source")
    if not isinstance(image, int) or primitive.uvs is None:
        return color
    if (file, image) not in textures:
        textures[file, image] = _texels(file, image)
    uvs = (primitive.uvs[primitive.triangles[faces]] * weights[..., None]).sum(axis=1)
    columns, rows = np.floor(uvs * _TEXTURE_SIZE).astype(int).T % _TEXTURE_SIZE
    return color * textures[file, image][rows, columns, :3] ** _GAMMA


def _texels(file: gltf.File, index: int) -> Array:
    """An image that cannot be read is white, since the shape is still worth showing."""
    texels = np.ones((_TEXTURE_SIZE, _TEXTURE_SIZE, 4), np.float32)
    with contextlib.suppress(OSError, RuntimeError), temp_data() as data:
        encoded, image = file.image(index), data.images.new("Texture", 1, 1)
        image.pack(data=encoded, data_len=len(encoded))
        image.source = "FILE"
        image.scale(_TEXTURE_SIZE, _TEXTURE_SIZE)
        image.pixels.foreach_get(texels.ravel())
    return texels
