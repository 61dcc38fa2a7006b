"""The nodes that the game gets for an object: itself, its bones, its instances and its prefab."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import bpy
import numpy as np

from .. import project, storage
from ..export.meshes import collision_meshes
from ..export.scene import contents, splines
from ..export.scene.contents import instanced
from ..model import gltf
from ..model.gltf import Array, GltfError
from ..model.instances import Instance, Piece, merged
from ..model.splines import KEY as CURVE_KEY
from ..model.values import as_json
from ..previews import holders, is_preview
from . import figures, wires
from .figures import Node

Locate = Callable[[str], Array | None]

# The types of object that can give the game a mesh.
_MESHED = ("MESH", "CURVE", "SURFACE", "FONT", "META")
# A joint's Y, on which shapes stand in the game, runs along its bone.
_BONE_AXES = gltf.TO_BLENDER.T

_prefab_surfaces: WeakKeyDictionary[gltf.File, dict[int, wires.Surface | None]]
_prefab_surfaces = WeakKeyDictionary()


@dataclass(frozen=True)
class _Around:
    """What a node takes from the instances around it."""

    body_type: str
    locate: Locate
    # Where each object of those collections is.
    members: dict[Any, Array]


class Walk:
    """Reads the scene in one state. Make another when Blender has changed it."""

    def __init__(self, depsgraph: Any, surfaces: dict[int, wires.Surface | None]) -> None:
        """`surfaces` is a cache by the address of a data-block, which the caller keeps fresh."""
        self._depsgraph, self._surfaces = depsgraph, surfaces
        # The address of each data-block that was read. The caller may clear it.
        self.read: set[int] = set()

    def nodes(self, obj: Any) -> Iterator[Node]:
        """Those of an object of the scene, its own first. A preview has none."""
        if contents.is_left_out(obj) or obj in self._in_left_out_collections:
            return
        around = _Around("STATIC", self._locate_by_name, {})
        yield from self._object(obj, self._matrix(obj), around)
        if _makes_copies(obj):
            carried = replace(around, body_type=self._body_type(obj, "STATIC"))
            self.read |= {block.as_pointer() for block in contents.named_by_nodes(obj)}
            for source, matrix in self._copies.get(obj, ()):
                yield from self._object(source, np.array(matrix), carried, is_copy=True)

    def _object(
        self, obj: Any, matrix: Array, around: _Around, is_copy: bool = False
    ) -> Iterator[Node]:
        values, instance = self._values(obj)
        collection = instanced(obj)
        if obj.type == "CURVE" and (arrays := splines.as_drawn(obj, self._depsgraph)):
            values[CURVE_KEY] = arrays
        if not (values or collection or obj.pose):
            return
        carrier = around.body_type if is_copy else self._body_type(obj.parent, around.body_type)
        node = self._node(obj.name, matrix, values, carrier, around)
        node.surface = partial(self._surface, obj)
        if name := (node.components.physics or {}).get(collision_meshes.FIELD):
            node.surface = partial(self._named_surface, name)
        node.empty_size = obj.empty_display_size if obj.type == "EMPTY" else None
        yield node
        around = replace(around, body_type=node.body_type)
        if obj.pose:
            yield from self._bones(obj, matrix, around)
        if instance:
            yield from _pieces(instance, matrix, node.body_type, node.locate)
        if collection:
            members = {m: matrix @ local for m, local in self._members(collection)}
            around = replace(around, members={**around.members, **members})
            for member, placed in members.items():
                yield from self._object(member, placed, around)

    def _node(
        self, name: str, matrix: Array, values: dict[str, Any], carrier: str, around: _Around
    ) -> Node:
        targets = {link.name: link.target for _, link in storage.links(values)}

        def locate(reference: str) -> Array | None:
            if reference not in targets:
                return around.locate(reference)
            if targets[reference] in around.members:
                return around.members[targets[reference]][:3, 3]
            return None if targets[reference] is None else self._matrix(targets[reference])[:3, 3]

        components = _components(values)
        return Node(name, matrix, components, components.body_type(carrier), locate)

    def _values(self, obj: Any) -> tuple[dict[str, Any], Instance | None]:
        """An object's components, with those that it takes from elsewhere, and its prefab."""
        values: dict[str, Any] = {}
        for owner in filter(None, (instanced(obj), obj.data, obj)):
            values |= self.own_values(owner)
        with contextlib.suppress(GltfError):
            if values and (instance := holders.instance_of(obj)):
                return merged(project.manifest.table, instance.components, values), instance
        return values, None

    def own_values(self, owner: Any) -> dict[str, Any]:
        """The components that an owner itself has, or none if they cannot be read."""
        self.read.add(owner.id_data.as_pointer())
        with contextlib.suppress(storage.StorageError):
            if storage.has_components(owner):
                return dict(project.components(owner).value)
        return {}

    def _body_type(self, obj: Any, outermost: str) -> str:
        """That of the nearest moving body at or above an object."""
        while obj:
            if found := _components(self._values(obj)[0]).body_type(""):
                return found
            obj = obj.parent
        return outermost

    def _bones(self, rig: Any, matrix: Array, around: _Around) -> Iterator[Node]:
        body_types: dict[str, str] = {}
        for posed in rig.evaluated_get(self._depsgraph).pose.bones:
            carrier = body_types.get(posed.parent and posed.parent.name, around.body_type)
            body_types[posed.name] = carrier
            if values := self.own_values(rig.data.bones[posed.name]):
                placed = matrix @ np.array(posed.matrix) @ _BONE_AXES
                node = self._node(posed.name, placed, values, carrier, around)
                body_types[posed.name] = node.body_type
                yield node

    def _matrix(self, obj: Any) -> Array:
        self.read.add(obj.as_pointer())
        return np.array(obj.evaluated_get(self._depsgraph).matrix_world)

    def _members(self, collection: Any) -> Iterator[tuple[Any, Array]]:
        """The objects that an instance shows, each with its matrix in the instance's space."""
        self.read |= {part.as_pointer() for part in (collection, *collection.children_recursive)}
        self.read |= {member.as_pointer() for member in collection.all_objects}
        for member in contents.members(collection):
            matrix = self._matrix(member)
            matrix[:3, 3] -= np.array(collection.instance_offset)
            yield member, matrix

    def _surface(self, obj: Any) -> wires.Surface | None:
        """What a collider is fitted to: an object's mesh, or else all that it instances."""
        is_instancer = obj.instance_type != "NONE" or obj.particle_systems
        if obj.type in _MESHED and (obj.show_instancer_for_viewport or not is_instancer):
            is_shared = obj.type == "MESH" and not obj.modifiers
            key = (obj.data if is_shared else obj).as_pointer()
            if key not in self._surfaces:
                self._surfaces[key] = _read_surface(obj.evaluated_get(self._depsgraph))
            if self._surfaces[key]:
                return self._surfaces[key]
        parts = [
            gltf.Primitive(wires.placed(matrix, surface.positions), surface.triangles, None)
            for surface, matrix in self._instanced_surfaces(obj)
            if surface
        ]
        return wires.Surface(*gltf.joined(parts)) if parts else None

    def _named_surface(self, name: str) -> wires.Surface | None:
        if not (mesh := bpy.data.meshes.get(name)):
            return None
        self.read.add(mesh.as_pointer())
        return _mesh_surface(mesh)

    def _instanced_surfaces(self, obj: Any) -> Iterator[tuple[wires.Surface | None, Array]]:
        if collection := instanced(obj):
            yield from ((self._surface(part), matrix) for part, matrix in self._members(collection))
        elif _makes_copies(obj):
            inverse, read = obj.evaluated_get(self._depsgraph).matrix_world.inverted_safe(), {}
            for copy in self._depsgraph.object_instances:
                if copy.is_instance and copy.parent.original == obj and copy.object.type == "MESH":
                    if (key := copy.object.data.as_pointer()) not in read:
                        read[key] = _read_surface(copy.object)
                    if not is_preview(copy.object.original):
                        yield read[key], np.array(inverse @ copy.matrix_world)

    @cached_property
    def _in_left_out_collections(self) -> set[Any]:
        marked = (each for each in bpy.data.collections if each.gltf_components.leave_out)
        found = {obj for collection in marked for obj in collection.all_objects}
        return found and found - contents.objects_of(self._depsgraph.scene.original).keys()

    @cached_property
    def _copies(self) -> dict[Any, list[tuple[Any, Any]]]:
        """The objects that each modifier, particle system or mesh instances, and where."""
        copies: dict[Any, list[tuple[Any, Any]]] = {}
        sources: dict[tuple[Any, ...], Any] = {}
        for copy in self._depsgraph.object_instances:
            if copy.is_instance:
                parent, shown = copy.parent.original, copy.object
                key = parent, shown.original, shown.data and shown.data.name
                if key not in sources:
                    source = _source(*key) if _makes_copies(parent) else None
                    sources[key] = source if source and self._values(source)[0] else None
                if sources[key]:
                    copies.setdefault(parent, []).append((sources[key], copy.matrix_world.copy()))
        return copies

    def _locate_by_name(self, reference: str) -> Array | None:
        name = reference.rpartition("/")[2]
        objects = self._depsgraph.scene.objects
        if obj := objects.get(reference) or objects.get(name):
            return self._matrix(obj.original)[:3, 3]
        for holder, instance in self._holders:
            # A path starts at the level's roots, and so names the holder.
            is_on_the_way = name == reference or f"/{holder.name}/" in reference
            if is_on_the_way and (found := _find(instance, name)) is not None:
                return (self._matrix(holder) @ found)[:3, 3]
        return None

    @cached_property
    def _holders(self) -> list[tuple[Any, Instance]]:
        found = []
        for obj in self._depsgraph.scene.objects:
            with contextlib.suppress(GltfError):
                if instance := holders.instance_of(obj):
                    found.append((obj, instance))
        return found


def _components(values: dict[str, Any]) -> figures.Components:
    return figures.components(project.manifest.table, as_json(values))


def _makes_copies(obj: Any) -> bool:
    modifiers = (modifier.type in ("NODES", "PARTICLE_SYSTEM") for modifier in obj.modifiers)
    return obj.instance_type in ("VERTS", "FACES") or any(modifiers)


def _source(maker: Any, shown: Any, mesh_name: str | None) -> Any:
    """The object whose components a copy has. Of bare geometry, Blender tells only the name."""
    if shown != maker:
        return None if is_preview(shown) else shown
    inputs = (each for each in contents.named_by_nodes(maker) if getattr(each, "data", None))
    found = [obj for obj in inputs if obj.data.name == mesh_name]
    return found[0] if len(found) == 1 else None


def _read_surface(obj: Any) -> wires.Surface | None:
    try:
        return _mesh_surface(obj.to_mesh())
    finally:
        obj.to_mesh_clear()


def _mesh_surface(mesh: Any) -> wires.Surface | None:
    if mesh is None or not mesh.polygons:
        return None
    mesh.calc_loop_triangles()
    positions = np.empty(len(mesh.vertices) * 3, np.float32)
    mesh.vertices.foreach_get("co", positions)
    corners = np.empty(len(mesh.loop_triangles) * 3, np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners)
    # Vertices of no face are not exported.
    used, corners = np.unique(corners, return_inverse=True)
    return wires.Surface(positions.reshape(-1, 3)[used].astype(float), corners.reshape(-1, 3))


def _pieces(instance: Instance, matrix: Array, carrier: str, outer: Locate) -> Iterator[Node]:
    def locate(reference: str) -> Array | None:
        found = _find(instance, reference.rpartition("/")[2])
        return outer(reference) if found is None else (matrix @ found)[:3, 3]

    body_types: dict[Piece | None, str] = {None: carrier}
    for piece in instance.pieces:
        body_types[piece] = body_types[piece.parent]
        if not piece.components:
            continue
        components, placed = _components(piece.components), matrix @ piece.matrix
        body_type = body_types[piece] = components.body_type(body_types[piece])
        surface = partial(_piece_surface, instance.file, piece)
        size = piece.meta.get("size")
        size = size if isinstance(size, int | float) else None
        yield Node(piece.names[-1], placed, components, body_type, locate, surface, size)
        if piece.nested:
            yield from _pieces(piece.nested, placed, body_type, locate)


def _piece_surface(file: gltf.File, piece: Piece) -> wires.Surface | None:
    surfaces = _prefab_surfaces.setdefault(file, {})
    if piece.index not in surfaces:
        surfaces[piece.index] = None
        with contextlib.suppress(GltfError), file.reading():
            if "mesh" in piece.node:
                primitives = file.shape(piece.index)
            else:
                # This mesh is all that a collection instance shows.
                primitives = file.mesh(piece.meta["mesh"]) if "mesh" in piece.meta else []
            if primitives := [part for part in primitives if len(part.positions)]:
                surfaces[piece.index] = wires.Surface(*gltf.joined(primitives))
    return surfaces[piece.index]


def _find(instance: Instance, name: str) -> Array | None:
    """The matrix of the first object of that name in a prefab, or else in those nested in it."""
    for piece in instance.pieces:
        if piece.names[-1] == name:
            return piece.matrix
    for piece in instance.pieces:
        if piece.nested and (found := _find(piece.nested, name)) is not None:
            return piece.matrix @ found
    return None
