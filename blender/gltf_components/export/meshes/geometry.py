"""A Blender mesh as glTF vertices and triangles, the same as Blender's exporter would write."""

import copy
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..file.assets import INDICES, VERTICES, Accessor, Array, Primitive, digest

# Blender's exporter rounds normals to this many decimals, so that nearly equal corners merge.
_NORMAL_DECIMALS = 4
# Odd multipliers that mix a corner's numbers into one. The seed is fixed, so exports agree.
_MIXERS = np.random.RandomState(0).randint(0, 2**32, 4096, np.uint32) | 1


class Layout(NamedTuple):
    """What a material can ask of a mesh by name."""

    uv_maps: tuple[str, ...]
    # The index of the UV map that renders use.
    render_uv_map: int
    # Each has a name, a data type and a domain.
    colors: tuple[tuple[str, str, str], ...]
    render_color: int
    active_color: int


class ColorSet(NamedTuple):
    """How one `COLOR_n` is made from a mesh's colour attributes."""

    # For each channel, the index of its attribute, or None where it is always 1.
    sources: tuple[int | None, ...]
    number_type: str


class Morph(NamedTuple):
    """What a shape key adds to each vertex's position, and to each face corner's normal."""

    positions: Array
    normals: Array


@dataclass(eq=False)
class SlotMesh:
    """The triangles that have one material slot."""

    slot: int
    attributes: dict[str, Accessor]
    indices: Accessor
    # RGBA for each vertex, from each colour attribute. The material decides which are exported.
    colors: list[Array]
    targets: list[dict[str, Accessor]] = field(default_factory=list)
    _primitives: dict[tuple[ColorSet, ...], Primitive] = field(default_factory=dict)

    def primitive(self, color_sets: tuple[ColorSet, ...]) -> Primitive:
        if color_sets not in self._primitives:
            colors = {f"COLOR_{n}": self._color(each) for n, each in enumerate(color_sets)}
            attributes = self.attributes | colors
            self._primitives[color_sets] = Primitive(attributes, self.indices, self.targets)
        return self._primitives[color_sets]

    def _color(self, color_set: ColorSet) -> Accessor:
        values = np.ones((len(self.colors[0]), len(color_set.sources)), np.float32)
        for channel, source in enumerate(color_set.sources):
            if source is not None:
                values[:, channel] = self.colors[source][:, channel].clip(0, 1)
        if np.dtype(color_set.number_type).kind == "u":
            values = values * np.iinfo(color_set.number_type).max + 0.5
        return Accessor.of(values.astype(color_set.number_type), VERTICES)


@dataclass(eq=False)
class Geometry:
    # Of the arrays that it was made from.
    hash: str
    layout: Layout
    parts: list[SlotMesh]
    is_finite: bool


def numbers(items: Any, name: str, width: int, kind: str = "f4") -> Array:
    """One property of all the items of a Blender collection, with a row for each item."""
    values = np.empty(len(items) * width, kind)
    items.foreach_get(name, values)
    return values.reshape(-1, width)


class MeshArrays:
    """A mesh's data as Blender keeps it. Reading it is about ten times faster than encoding it."""

    def __init__(
        self, mesh: Any, uv_attributes: tuple[str, ...] = (), last_slot: int | None = None
    ) -> None:
        """`uv_attributes` are those that its materials use as UV maps, though they may not be."""
        self._mesh = mesh
        self.morphs: Sequence[Morph] = ()
        # The joints of each vertex and their weights, if it has a skin.
        self._skin: Sequence[Array] = ()
        attributes = mesh.attributes
        # Blender 3.4 splits a folded quad as the viewport does only once it has the normals.
        self.positions, self.vertices, self.normals = _corners(mesh)
        mesh.calc_loop_triangles()
        self.triangles = numbers(mesh.loop_triangles, "loops", 3, "u4")
        slots = attributes.get("material_index")
        # A face whose slot is missing has the last. Blender 3.4's Boolean leaves any number there.
        self._last_slot = last_slot
        self.slots = numbers(slots.data, "value", 1, "i4").clip(0, last_slot) if slots else None
        maps, colors = mesh.uv_layers[:], mesh.color_attributes[:]
        names = [layer.name for layer in maps]
        extra = [name for name in uv_attributes if name not in names]
        self.uvs = [*map(_uv_map, maps), *(self._as_uv_map(attributes.get(n)) for n in extra)]
        self.colors = [self._at_corners(c, numbers(c.data, "color", 4)) for c in colors]
        self.layout = Layout(
            (*names, *extra),
            next((index for index, layer in enumerate(maps) if layer.active_render), 0),
            tuple((color.name, color.data_type, color.domain) for color in colors),
            mesh.color_attributes.render_color_index if colors else -1,
            mesh.color_attributes.active_color_index if colors else -1,
        )

    def _at_corners(self, attribute: Any, values: Array) -> Array:
        return values[self.vertices] if attribute.domain == "POINT" else values

    def _as_uv_map(self, attribute: Any) -> Array:
        width = attribute and {"FLOAT2": 2, "FLOAT_VECTOR": 3}.get(attribute.data_type)
        if not width or attribute.domain not in ("POINT", "CORNER"):
            return np.zeros((len(self.vertices), 2), np.float32)
        return self._at_corners(attribute, numbers(attribute.data, "vector", width))[:, :2].copy()

    @cached_property
    def _triangle_slots(self) -> Array:
        return numbers(self._mesh.loop_triangles, "material_index", 1, "i4")[:, 0].clip(
            0, self._last_slot
        )

    def deformed(self, morphs: Sequence[Morph], skin: Sequence[Array]) -> "MeshArrays":
        return self._with(morphs=morphs, _skin=skin)

    def moved(self, offsets: Array) -> "MeshArrays":
        return self._with(positions=(self.positions + offsets).astype("f4"))

    def detached(self) -> "MeshArrays":
        """The same, which can be encoded after the mesh is gone."""
        return self._with(_triangle_slots=self._triangle_slots, _mesh=None)

    def _with(self, **fields: Any) -> "MeshArrays":
        changed = copy.copy(self)
        vars(changed).update(fields)
        for worked_out in ("hash", "key"):
            vars(changed).pop(worked_out, None)
        return changed

    def morph_to(self, mesh: Any) -> Morph | None:
        """What turns this into another state of the same mesh. None if that has other vertices."""
        positions, vertices, normals = _corners(mesh)
        if positions.shape != self.positions.shape:
            return None
        # A Triangulate modifier may split a quad the other way, and the corners then differ.
        turned = normals if np.array_equal(vertices, self.vertices) else self.normals
        return Morph(positions - self.positions, (turned - self.normals).round(_NORMAL_DECIMALS))

    @property
    def _arrays(self) -> list[Array]:
        arrays = [self.triangles, self.positions, self.vertices, self.normals, *self._skin]
        arrays += (array for morph in self.morphs for array in morph)
        return [*arrays, *self.uvs, *self.colors, *([] if self.slots is None else [self.slots])]

    @cached_property
    def hash(self) -> str:
        lengths = [len(array) for array in self._arrays]
        return digest([repr((self.layout, lengths)).encode(), *self._arrays])

    @cached_property
    def key(self) -> Hashable:
        """Tells meshes apart as well as `hash` and in half the time, but only in this process."""
        return self.layout, *(hash(array.tobytes()) for array in self._arrays)

    def encode(self) -> Geometry:
        places = self.positions, *(morph.positions for morph in self.morphs)
        is_finite = all(np.isfinite(each).all() for each in places)
        if not len(self.triangles) or not is_finite:
            return Geometry(self.hash, self.layout, [], is_finite)
        # Adding zero turns -0 into 0, which has other bits.
        columns = self.normals.round(_NORMAL_DECIMALS), *self.uvs, *self.colors
        corners = np.hstack([*columns, *(morph.normals for morph in self.morphs)]) + 0
        if not np.isfinite(corners.sum()):
            corners = np.nan_to_num(corners, posinf=0, neginf=0)
        if self.slots is None:
            parts = [self._part(0, self.triangles, corners)]
        else:
            slots = self._triangle_slots
            parts = [
                self._part(slot, self.triangles[slots == slot], corners)
                for slot in np.unique(slots).tolist()
            ]
        return Geometry(self.hash, self.layout, parts, True)

    def _part(self, slot: int, triangles: Array, corners: Array) -> SlotMesh:
        if len(triangles) == len(self.triangles):
            used = np.arange(len(corners))
            firsts, merged = _merge(self.vertices, corners)
        else:
            used = np.unique(triangles)
            firsts, merged = _merge(self.vertices[used], corners.take(used, axis=0))
        kept = used[firsts]
        # The largest 16-bit index means "restart the strip", so it cannot name a vertex.
        numbering = np.empty(len(corners), "u2" if len(kept) < 0xFFFF else "u4")
        numbering[used] = merged
        rows, vertices = corners.take(kept, axis=0), self.vertices[kept]
        positions = y_up(self.positions.take(vertices, axis=0))
        attributes = {
            "POSITION": Accessor.of(positions, VERTICES, bounded=True),
            "NORMAL": Accessor.of(y_up(_unit(rows[:, :3])), VERTICES),
        }
        for index in range(len(self.uvs)):
            uvs = rows[:, 3 + 2 * index : 5 + 2 * index].copy()
            uvs[:, 1] = 1 - uvs[:, 1]
            attributes[f"TEXCOORD_{index}"] = Accessor.of(uvs, VERTICES)
        for name, values in zip(("JOINTS_0", "WEIGHTS_0"), self._skin, strict=False):
            attributes[name] = Accessor.of(values[vertices], VERTICES, is_count=True)
        start = 3 + 2 * len(self.uvs)
        end = start + 4 * len(self.colors)
        colors = [rows[:, each : each + 4].copy() for each in range(start, end, 4)]
        targets = [
            {
                "POSITION": Accessor.of(y_up(morph.positions[vertices]), VERTICES, bounded=True),
                "NORMAL": Accessor.of(y_up(rows[:, first : first + 3]), VERTICES),
            }
            for morph, first in zip(self.morphs, range(end, rows.shape[1], 3), strict=True)
        ]
        indices = Accessor.of(numbering.take(triangles).reshape(-1, 1), INDICES)
        return SlotMesh(slot, attributes, indices, colors, targets)


def _corners(mesh: Any) -> tuple[Array, Array, Array]:
    """The vertices' positions, and each face corner's vertex and normal."""
    if bpy.app.version < (4, 1):
        mesh.calc_normals_split()
        positions, normals = numbers(mesh.vertices, "co", 3), numbers(mesh.loops, "normal", 3)
        return positions, numbers(mesh.loops, "vertex_index", 1, "i4")[:, 0], normals
    if not mesh.loops:
        return np.empty((0, 3), "f4"), np.empty(0, "i4"), np.empty((0, 3), "f4")
    # Attributes are copied whole, and `mesh.loops` item by item.
    positions = numbers(mesh.attributes["position"].data, "vector", 3)
    vertices = numbers(mesh.attributes[".corner_vert"].data, "value", 1, "i4")[:, 0]
    return positions, vertices, numbers(mesh.corner_normals, "vector", 3)


def _uv_map(layer: Any) -> Array:
    return numbers(layer.uv, "vector", 2) if hasattr(layer, "uv") else numbers(layer.data, "uv", 2)


def _merge(vertices: Array, rows: Array) -> tuple[Array, Array]:
    """One corner for each distinct pair of a vertex and a row, and which of them each corner is."""
    bits = rows.view(np.uint32)
    # A sign is the top bit, which multiplying alone would let two signs cancel.
    mixed = (bits ^ (bits >> 15)) @ _MIXERS[: bits.shape[1]]
    keys = vertices.astype(np.uint64) << np.uint64(32) | mixed
    _, firsts, merged = np.unique(keys, return_index=True, return_inverse=True)
    if not np.array_equal(bits.take(firsts[merged], axis=0), bits):
        # Two rows mixed to one number. Comparing whole rows is exact, and much slower.
        whole = np.column_stack([vertices.astype(np.uint32), bits])
        _, firsts, merged = np.unique(whole, axis=0, return_index=True, return_inverse=True)
    return firsts, merged.ravel()


def _unit(normals: Array) -> Array:
    """Normals of length 1. That of a face without area points up."""
    lengths = np.sqrt(np.einsum("ij,ij->i", normals, normals))
    normals = normals.copy()
    normals[lengths == 0, 2] = 1
    lengths[lengths == 0] = 1
    return normals / lengths[:, None]


def y_up(vectors: Array) -> Array:
    turned = vectors[:, [0, 2, 1]]
    turned[:, 2] = 0 - turned[:, 2]
    return turned
