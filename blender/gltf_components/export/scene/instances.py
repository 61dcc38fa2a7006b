"""The instances that the viewport draws, as nodes below the objects that make them.

The depsgraph lists instances flat, each right after the instance that made it. Its persistent id
is a path of numbers, which starts like that instance's.
"""

from collections.abc import Container
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ... import storage
from ...members import object_matrix, overridden
from ...model.prefabs import PrefabNode
from ...model.references import lineage, steps
from ...previews import is_preview
from ..extras import used
from ..meshes.shapes import Shape
from . import checks, transforms
from .contents import collections_in, instance_path, instanced, members, named_by_nodes, uid
from .objects import Assets, Entry, Reader, SceneNode, drawn
from .stand_ins import StandIns

# The types of object whose surface the depsgraph lists as an instance.
_SURFACES = ("CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD", "VOLUME", "GREASEPENCIL")


def may_have_instances(obj: Any) -> bool:
    if obj.instance_type == "COLLECTION" and not obj.modifiers:
        return instanced(obj) is not None
    kinds = {modifier.type for modifier in obj.modifiers}
    return obj.is_instancer or obj.type in _SURFACES or bool(kinds & {"NODES", "PARTICLE_SYSTEM"})


@dataclass
class _Maker:
    """An object, or an instance of one, whose own instances may come next."""

    obj: Any
    # None if it is left out, and its instances with it.
    node: SceneNode | None
    path: tuple[int, ...]
    world: Any
    # The nodes of its collection's objects.
    members: dict[Any, SceneNode] = field(default_factory=dict)

    @cached_property
    def inverse(self) -> Any:
        return self.world.inverted_safe()

    def has_made(self, path: tuple[int, ...]) -> bool:
        depth = len(self.path)
        if depth == 0 or len(path) <= depth:
            return depth == 0
        # Geometry nodes give an object of a collection one number, and its instances the next.
        step = path[depth - 1] - self.path[-1]
        return path[: depth - 1] == self.path[:-1] and step in (0, 1)


class Instances:
    """Adds to entries the instances of their objects, in one pass over the depsgraph."""

    def __init__(self, reader: Reader, stand_ins: StandIns) -> None:
        self._reader, self._stand_ins = reader, stand_ins
        self._depsgraph = reader.depsgraph
        # For each collection, all its objects, the exported ones, and the `uid`s that decide which.
        self._collections: dict[Any, tuple[set[Any], Container[Any], set[int]]] = {}
        # For bare geometry, by its maker and its address: its shape and its source object.
        self._geometry: dict[tuple[Any, int], tuple[Shape, Any]] = {}
        self._can_make: dict[Any, bool] = {}

    def read(self, entries: dict[Any, Entry]) -> None:
        makers: list[tuple[Entry, _Maker]] = []
        holder, entry, stack = None, None, []
        for instance in self._depsgraph.object_instances if entries else ():
            if not instance.is_instance:
                continue
            parent = instance.parent
            if parent.original != holder:
                holder = parent.original
                if entry := entries.get(holder):
                    stack = [_Maker(holder, entry.nodes[0], (), parent.matrix_world.copy())]
                    makers.append((entry, stack[0]))
            if entry is None:
                continue
            path = instance_path(instance)
            while not stack[-1].has_made(path):
                stack.pop()
            if stack[-1].node and (made := self._add(entry, stack[-1], instance, path)):
                stack.append(made)
                makers.append((entry, made))
        for entry, maker in makers:
            self._place_members(entry, maker)
        for entry in entries.values():
            self._finish(entry)

    def _add(
        self, entry: Entry, maker: _Maker, instance: Any, path: tuple[int, ...]
    ) -> _Maker | None:
        shown = instance.object
        source = shown.original
        collection = instanced(maker.obj)
        if is_preview(source):
            # An instance of the holder itself has its node already.
            if (holder := self._stand_ins.holders.get(source)) and holder != maker.obj:
                copy = self._reader.add_node(entry, holder, ())
                self._scatter(entry, maker, copy, instance, path)
            return None
        if source == maker.obj or shown.type != source.type:
            if shown.type == "MESH":
                self._add_geometry(entry, maker, instance, path)
            return None
        node = None
        if collection and source in self._contents(collection)[0]:
            exported = self._contents(collection)[1]
            if source in exported and source not in maker.members:
                node = maker.members[source] = self._reader.add_node(entry, source, exported)
                node.random_id = instance.random_id
            elif source in exported:
                node = self._reader.add_node(entry, source, ())
                self._scatter(entry, maker, node, instance, path)
        else:
            node = self._reader.add_node(entry, source, ())
            self._scatter(entry, maker, node, instance, path)
        if source not in self._can_make:
            has_stand_in = source in self._stand_ins.holders.values()
            self._can_make[source] = has_stand_in or may_have_instances(source)
        if not self._can_make[source]:
            return None
        return _Maker(source, node, path, instance.matrix_world.copy())

    def _add_geometry(
        self, entry: Entry, maker: _Maker, instance: Any, path: tuple[int, ...]
    ) -> None:
        assert maker.node is not None
        shown = instance.object
        is_own_surface = maker.obj.type != "MESH" and len(path) == len(maker.path) + 1
        key = maker.obj, shown.data.as_pointer()
        if key not in self._geometry:
            source = maker.obj if is_own_surface else self._source_of(shown.data, maker.obj, entry)
            data = source and source.data
            name = data.name if data else shown.data.name
            self._geometry[key] = self._reader.shapes.evaluated(shown, name, data), source
        shape, source = self._geometry[key]
        assets = Assets(drawn(shape, maker.obj, entry.problems))
        realized = self._realized(shown.data, maker.obj, entry)
        if is_own_surface:
            maker.node.assets = assets
            self._add_realized(entry, maker.node, realized)
        elif assets.shape or realized:
            if source:
                node = self._reader.add_node(entry, source, ())
            else:
                entry.nodes.append(node := SceneNode(f"{maker.obj.name}.Instance", None, None))
            node.assets = assets
            self._scatter(entry, maker, node, instance, path)
            self._add_realized(entry, node, realized)

    def _realized(self, mesh: Any, maker: Any, entry: Entry) -> list[tuple[Any, Any]]:
        try:
            return self._stand_ins.realized(mesh)
        except ValueError:
            advice = "scatter them after the nodes that change the mesh"
            entry.problems.error(maker, f"its geometry nodes take prefabs apart; {advice}")
            return []

    def _add_realized(self, entry: Entry, parent: SceneNode, found: list[tuple[Any, Any]]) -> None:
        for number, (holder, matrix) in enumerate(found):
            node = self._reader.add_node(entry, holder, ())
            node.parent, node.local, node.copy = parent, matrix, f"realized {number}"

    def _source_of(self, mesh: Any, maker: Any, entry: Entry) -> Any:
        """The object that an Object Info node took a mesh from. Blender tells only its name."""
        objects = (each for each in named_by_nodes(maker) if isinstance(each, bpy.types.Object))
        found = [obj for obj in objects if obj.data and obj.data.name == mesh.name]
        if len(found) > 1 and any(map(checks.has_components, found)):
            entry.problems.warn(
                maker,
                f"its instances of '{found[0].name}' and '{found[1].name}' lose their components,"
                " as they share a mesh; tick As Instance on the Object Info nodes",
            )
        entry.sources |= set(map(uid, found))
        return found[0] if len(found) == 1 else None

    def _scatter(
        self, entry: Entry, maker: _Maker, node: SceneNode, instance: Any, path: tuple[int, ...]
    ) -> None:
        node.parent, node.local = maker.node, maker.inverse @ instance.matrix_world
        node.random_id = instance.random_id
        node.copy = ".".join(map(str, path[len(maker.path) :]))
        checks.check_transform(maker.obj, node.local, entry.problems, "an instance")

    def _contents(self, collection: Any) -> tuple[set[Any], Container[Any], set[int]]:
        if collection not in self._collections:
            objects = set(collection.all_objects)
            sources = set(map(uid, (*objects, collection, *collection.children_recursive)))
            self._collections[collection] = objects, members(collection), sources
        return self._collections[collection]

    def _place_members(self, entry: Entry, maker: _Maker) -> None:
        if not maker.members:
            return
        origin = Matrix.Translation(-instanced(maker.obj).instance_offset)
        for node in maker.members.values():
            anchor, bone = self._reader.place(entry, node, maker.members, origin)
            parent = maker.members.get(anchor)
            node.parent = parent.bones.get(bone, parent) if parent else maker.node

    def _finish(self, entry: Entry) -> None:
        entry.nodes.sort(key=_place_among_children)
        for node in list(entry.nodes) if self._stand_ins.holders else ():
            if node.obj and node.obj.type == "MESH" and node.obj.modifiers:
                mesh = node.obj.evaluated_get(self._depsgraph).data
                self._add_realized(entry, node, self._realized(mesh, node.obj, entry))
        for obj in {node.obj for node in entry.nodes if node.obj}:
            if collection := instanced(obj):
                entry.sources |= self._contents(collection)[2]
            for block in named_by_nodes(obj):
                entry.sources.add(uid(block))
                if isinstance(block, bpy.types.Collection):
                    _check_scattered(obj, block, entry)
        parents = {node.parent for node in entry.nodes[1:]}
        _fit([node for node in parents if node and node.obj and not node.assets.shape], entry)


def _place_among_children(node: SceneNode) -> str:
    """Blender lists the children on vertices or faces in an order that hiding them changes."""
    maker = node.parent.obj if node.obj and node.copy and node.parent else None
    return node.name if maker and maker.instance_type in ("VERTS", "FACES") else ""


def _check_scattered(obj: Any, collection: Any, entry: Entry) -> None:
    for each in filter(storage.has_components, collections_in(collection)):
        entry.problems.warn(
            obj,
            f"its geometry nodes drop the components of the collection '{each.name}';"
            " scatter an object that instances the collection",
        )


def _fit(makers: list[SceneNode], entry: Entry) -> None:
    """Give each of these nodes that has a collider the shapes below it, for the loader to fit."""
    found: dict[SceneNode, list[Any]] = {n: [] for n in makers if used.has_collider(n.obj)}
    parts = _overridden_parts(entry) if found else {}

    def local(node: SceneNode) -> Any:
        if node not in parts:
            return node.local
        own, above = (
            object_matrix(parts[n]) if n in parts else np.eye(4) for n in (node, node.parent)
        )
        return Matrix((np.linalg.pinv(above) @ own).tolist())

    for node in entry.nodes if found else ():
        is_hidden = any(not parts[each].is_visible for each in lineage(node) if each in parts)
        if (shape := node.assets.shape) and not is_hidden:
            matrix, above = local(node), node.parent
            while above:
                if above in found:
                    found[above].append((shape, transforms.rows(matrix)))
                matrix, above = local(above) @ matrix, above.parent
    for node, shapes in found.items():
        node.assets = node.assets._replace(fit=tuple(shapes))


def _overridden_parts(entry: Entry) -> dict[Any, PrefabNode]:
    """The part for each member of the outermost instance around it that has overrides."""
    found, of_object = {}, cache(overridden)
    for node in entry.nodes:
        for top in (top for top in node.instances() if of_object(top.obj)):
            if part := of_object(top.obj).get(steps(node)[len(steps(top)) :]):
                found[node] = part
    return found
