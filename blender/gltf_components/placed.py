"""The level that the scene would be exported as, read only as far as it is asked about."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import bpy
import numpy as np

from . import holders
from .export.scene import contents
from .export.scene.contents import instanced
from .export.scene.tree import Node, Tree
from .members import object_matrix, overridden
from .model import gltf
from .model.gltf import Array
from .model.prefabs import PrefabNode
from .model.references import Route, Scope, lineage, steps
from .previews import is_preview

# A joint's Y, on which shapes stand in the game, runs along its bone.
_BONE_AXES = gltf.TO_BLENDER.T


class Placed(Node):
    """An object, a bone, a member of an instance or a scattered copy."""

    def __init__(self, owner: Any, parent: "Placed | None", matrix: Callable[[], Array]) -> None:
        super().__init__(owner.name, owner if isinstance(owner, bpy.types.Object) else None, parent)
        self.parent: Placed | None
        self.owner = owner
        # To the world.
        self.matrix = matrix
        self.bones: dict[str, Placed] = {}
        # In an instance that has overrides, what those make of it.
        self.part: PrefabNode | None = None


class Level:
    """Reads the scene in one state. Make another when Blender has changed it."""

    def __init__(self, depsgraph: Any, note: Callable[[Any], None]) -> None:
        """`note` is called with each data-block that an answer depends on."""
        self._depsgraph, self._note = depsgraph, note
        self._made: dict[Any, list[Placed]] = {}
        self.scope = Scope(self.all_nodes(), _scope_inside)

    def nodes(self, obj: Any) -> list[Placed]:
        """Those that an object of the scene makes, its own first, unless it is left out."""
        # From the top down, so that a long chain of parents needs no deep stack.
        unmade = [each for each in lineage(obj) if each not in self._made]
        for each in reversed(unmade):
            self._made[each] = [] if self._is_left_out(each) else list(self._make(each))
        return self._made[obj]

    def linked(self, source: Placed | None, target: Any, inside: bool) -> list[Route]:
        """The nodes of a picked object that a reference on `source` may mean."""
        # Most references are settled by the instances around their source, or by none.
        tops = [obj for node in lineage(source) if (obj := node.obj) and self._made.get(obj)]
        if self._depsgraph.scene.objects.get(target.name):
            tops += lineage(target)
        near = [node for obj in dict.fromkeys(tops) for node in self.nodes(obj)]
        found = _tree(near).copies_for(source, target, inside)
        return [(node,) for node in found or self._tree.copies_for(source, target, inside)]

    def members(self, collection: Any) -> dict[Any, None]:
        """The objects that an instance shows."""
        for block in (collection, *collection.children_recursive, *collection.all_objects):
            self._note(block)
        return contents.members(collection)

    def matrix(self, obj: Any, collection: Any = None) -> Array:
        """From an object's space to the world, or to that of an instance of its collection."""
        self._note(obj)
        matrix = np.array(obj.evaluated_get(self._depsgraph).matrix_world)
        if collection:
            matrix[:3, 3] -= np.array(collection.instance_offset)
        return matrix

    def all_nodes(self) -> Iterator[Placed]:
        for obj in contents.objects_of(self._depsgraph.scene.original):
            yield from self.nodes(obj)

    @cached_property
    def _tree(self) -> Tree:
        return _tree(list(self.all_nodes()))

    def _is_left_out(self, obj: Any) -> bool:
        return contents.is_left_out(obj) or obj in self._in_left_out_collections

    @cached_property
    def _in_left_out_collections(self) -> set[Any]:
        """Unticked ones count too. Listing the level's objects is slow, so this avoids it."""
        scene = self._depsgraph.scene.original
        marked = set(scene.collection.children_recursive) - set(contents.collections_of(scene))
        found = {obj for collection in marked for obj in collection.objects}
        return found and found - contents.objects_of(scene).keys()

    def _make(self, obj: Any) -> Iterator[Placed]:
        above = {each: self._made[each][0] for each in lineage(obj.parent) if self._made[each]}
        node = Placed(obj, _anchor(obj, above), partial(self.matrix, obj))
        yield from self._with_contents(node)
        for index, (source, matrix) in enumerate(
            self._copies.get(obj, ()) if scatters(obj) else ()
        ):
            copy = Placed(source, node, partial(np.array, matrix))
            copy.copy = str(index)
            yield from self._with_contents(copy)

    def _with_contents(self, node: Placed) -> Iterator[Placed]:
        """A node, its bones, and what it instances."""
        yield node
        obj = node.obj
        for posed in obj.evaluated_get(self._depsgraph).pose.bones if obj.pose else ():
            parent = node.bones.get(posed.parent and posed.parent.name, node)
            matrix = partial(_below, node, partial(np.matmul, np.array(posed.matrix), _BONE_AXES))
            node.bones[posed.name] = Placed(obj.data.bones[posed.name], parent, matrix)
        yield from node.bones.values()
        if collection := instanced(obj):
            members = {
                each: Placed(
                    each, node, partial(_below, node, partial(self.matrix, each, collection))
                )
                for each in self.members(collection)
            }
            below = [each for member in members.values() for each in self._with_contents(member)]
            for member in members.values():
                member.parent = _anchor(member.obj, members) or node
            parts = overridden(obj)
            for each in below if parts else ():
                if part := parts.get(steps(each)[len(steps(node)) :]):
                    each.part, each.matrix = (
                        part,
                        partial(_below, node, partial(object_matrix, part)),
                    )
            yield from below

    @cached_property
    def _copies(self) -> dict[Any, list[tuple[Any, Any]]]:
        """The objects with components that each modifier, particle system or mesh instances."""
        copies: dict[Any, list[tuple[Any, Any]]] = {}
        by_preview: dict[Any, list[tuple[Any, Any]]] = {}
        sources: dict[tuple[Any, ...], Any] = {}
        for copy in self._depsgraph.object_instances:
            if copy.is_instance:
                parent, shown = copy.parent.original, copy.object
                key = parent, shown.original, shown.data and shown.data.name
                if key not in sources:
                    source = _source(*key) if scatters(parent) else None
                    sources[key] = source if source and holders.read(source)[0].components else None
                if source := sources[key]:
                    found = by_preview if is_preview(key[1]) else copies
                    found.setdefault(parent, []).append((source, copy.matrix_world.copy()))
        # A holder that is instanced itself shows its preview too.
        for parent, shown in by_preview.items():
            listed = {source for source, _ in copies.setdefault(parent, [])}
            copies[parent] += (each for each in shown if each[0] not in listed)
        return copies


def scatters(obj: Any) -> bool:
    modifiers = (modifier.type in ("NODES", "PARTICLE_SYSTEM") for modifier in obj.modifiers)
    return obj.instance_type in ("VERTS", "FACES") or any(modifiers)


def _source(maker: Any, shown: Any, mesh_name: str | None) -> Any:
    """The object whose components a copy has. Of bare geometry, Blender tells only the name."""
    if is_preview(shown):
        # Object Info gives what a holder shows, and each preview has one object without a parent.
        named = (e for e in contents.named_by_nodes(maker) if isinstance(e, bpy.types.Object))
        showing = (e for e in named if e.instance_collection in shown.users_collection)
        return None if shown.parent else next(showing, None)
    if shown != maker:
        return shown
    inputs = (each for each in contents.named_by_nodes(maker) if getattr(each, "data", None))
    found = [obj for obj in inputs if obj.data.name == mesh_name]
    return found[0] if len(found) == 1 else None


def _anchor(obj: Any, nodes: dict[Any, Placed]) -> Placed | None:
    """The node that an object hangs from: that of its nearest ancestor there, or of a bone."""
    anchor = nodes.get(contents.nearest_parent(obj, nodes))
    is_on_bone = anchor and anchor.obj == obj.parent and obj.parent_type == "BONE"
    return anchor.bones.get(obj.parent_bone, anchor) if anchor and is_on_bone else anchor


def _below(node: Placed, local: Callable[[], Array]) -> Array:
    return node.matrix() @ local()


def _tree(nodes: list[Placed]) -> Tree:
    return Tree(sorted(nodes, key=lambda node: len([*node.ancestors()])), {})


def _scope_inside(node: Any) -> Scope | None:
    if node.part:
        return node.part.prefab.scope if node.part.prefab else None
    prefab = holders.read(node.owner)[1] if holders.may_hold(node.owner) else None
    return prefab.scope if prefab else None
