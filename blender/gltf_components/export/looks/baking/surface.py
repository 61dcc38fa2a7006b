"""A mesh with all that a material can read of it, as arrays that outlive the evaluated mesh."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...file.assets import Array, digest
from ...meshes.geometry import MeshArrays, numbers
from ...scene.modes import stored_mesh

# For each type of attribute that shaders read: the property, its width and its kind of number.
ATTRIBUTE_TYPES = {
    "FLOAT": ("value", 1, "f4"),
    "INT": ("value", 1, "i4"),
    "BOOLEAN": ("value", 1, "?"),
    "FLOAT2": ("vector", 2, "f4"),
    "FLOAT_VECTOR": ("vector", 3, "f4"),
    "FLOAT_COLOR": ("color", 4, "f4"),
    "BYTE_COLOR": ("color", 4, "f4"),
}


class Attribute(NamedTuple):
    data_type: str
    domain: str
    values: Array


class Origin(NamedTuple):
    """What an evaluated mesh is made from."""

    # The object's data, if it has any.
    data: Any
    # Whether geometry nodes have made it anew, so that its vertices are not the stored ones.
    is_remade: bool


@dataclass(frozen=True)
class Surface:
    hash: str
    positions: Array = field(compare=False)
    # The Generated coordinates of each vertex.
    generated: Array = field(compare=False)
    # For each corner of a face.
    vertices: Array = field(compare=False)
    normals: Array = field(compare=False)
    # For each face, its first corner and its material slot.
    starts: Array = field(compare=False)
    slots: Array = field(compare=False)
    # The corners of each triangle, in the order that the exported mesh has them.
    triangles: Array = field(compare=False)
    # By name. The one that renders use is there as "" too.
    uv_maps: dict[str, Array] = field(compare=False)
    attributes: dict[str, Attribute] = field(compare=False)

    def triangles_of(self, slot: int) -> Array:
        faces = np.searchsorted(self.starts, self.triangles[:, 0], side="right") - 1
        return self.triangles[self.slots[faces] == slot]


def read(mesh: Any, arrays: MeshArrays, names: Collection[str], origin: Origin) -> Surface:
    """`names` are the attributes to take."""
    layout = arrays.layout
    uv_maps = dict(zip(layout.uv_maps, arrays.uvs, strict=True))
    if mesh.uv_layers:
        uv_maps[""] = arrays.uvs[layout.render_uv_map]
    default_color = layout.colors[max(layout.render_color, 0)][0] if layout.colors else ""
    attributes = {}
    for name in sorted(set(names) - {"position", *mesh.uv_layers.keys()}):
        found = mesh.attributes.get(name or default_color)
        if found and found.data_type in ATTRIBUTE_TYPES and found.domain != "EDGE":
            values = numbers(found.data, *ATTRIBUTE_TYPES[found.data_type])
            attributes[name] = Attribute(found.data_type, found.domain, values)
    starts = numbers(mesh.polygons, "loop_start", 1, "i4")[:, 0]
    slots = np.zeros_like(starts) if arrays.slots is None else arrays.slots[:, 0]
    generated = _generated(mesh, arrays.positions, origin)
    kinds = [(name, each.data_type, each.domain) for name, each in attributes.items()]
    values = (each.values for each in attributes.values())
    content = digest([repr((arrays.hash, kinds)).encode(), generated, *values])
    corners = arrays.vertices, arrays.normals
    faces = starts, slots, arrays.triangles
    return Surface(content, arrays.positions, generated, *corners, *faces, uv_maps, attributes)


def _generated(mesh: Any, positions: Array, origin: Origin) -> Array:
    """Generated coordinates span the mesh as it is stored, and stick to it as it is deformed.

    Blender works them out only while some viewport shows materials, so it cannot be asked.
    """
    owner = origin.data
    space = owner if hasattr(owner, "texspace_size") else mesh
    centre, size = np.array(space.texspace_location), np.array(space.texspace_size)
    stored = positions[:0]
    if isinstance(owner, bpy.types.Mesh):
        with stored_mesh(owner) as current:
            stored = numbers(current.vertices, "co", 3)
    if len(stored):
        # Blender brings the texture space up to date only for meshes that it evaluates.
        if owner.use_auto_texspace:
            centre, size = (stored.min(axis=0) + stored.max(axis=0)) / 2, np.ptp(stored, axis=0) / 2
        if len(stored) == len(positions) and not origin.is_remade:
            positions = stored
    return ((positions - centre) / np.where(size, size, 1) / 2 + 0.5).astype("f4")
