"""Turning what Blender's importer makes of each node into the object that it was exported from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import bpy
from mathutils import Vector

from .. import project
from ..model import gltf
from . import curves
from .stock import Made


@dataclass(eq=False)
class Node:
    index: int
    json: dict[str, Any]
    parent: "Node | None"
    children: list["Node"] = field(default_factory=list)
    # An object or a bone. Every copy that a collection instance has made shares the original's.
    owner: Any = None
    is_copy: bool = False
    # The node whose mesh, light or camera the object has.
    data_node: "Node | None" = None

    @property
    def name(self) -> str:
        return str(self.json.get("name", f"#{self.index}"))

    @property
    def meta(self) -> dict[str, Any]:
        return gltf.meta(self.json)

    @property
    def is_object(self) -> bool:
        return isinstance(self.owner, bpy.types.Object)

    def ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    @property
    def instance(self) -> "Node | None":
        """The nearest collection instance around it."""
        return next((node for node in self.ancestors() if node.meta.get("instance")), None)


def read(level: gltf.File) -> list[Node]:
    """The nodes of the default scene, each after its parent."""
    nodes: dict[int | None, Node] = {}
    for index, parent in level.walk():
        node = nodes[index] = Node(index, level.json["nodes"][index], nodes.get(parent))
        if node.parent:
            node.parent.children.append(node)
    return list(nodes.values())


def rebuild(nodes: list[Node], made: Made, warnings: list[str]) -> None:
    """Give each node its `owner`. The nodes that the export has added are taken from the list."""
    for node in nodes:
        node.owner = next(iter(made.pop(("nodes", node.index), ())), None)
    # What is left of the nodes belongs to other scenes.
    others = [part for key in list(made) if key[0] == "nodes" for part in made.pop(key)]
    unwanted = [part for part in others if isinstance(part, bpy.types.Object)]
    for node in [node for node in nodes if node.is_object]:
        if _is_device_of_parent(node):
            assert node.parent is not None
            node.parent.data_node = node
            node.parent.children.remove(node)
            nodes.remove(node)
            unwanted += [node.owner, _replace(node.parent, node.owner.data)]
        elif curve := curves.from_extras(node.name, gltf.extras(node.json)):
            old = _replace(node, curve)
            if old.type == "MESH":
                curves.give_surface(node.owner, old)
                warnings.append(f"the surface of the curve '{node.name}' no longer follows it")
            else:
                unwanted.append(old)
    _reparent(nodes)
    unwanted += [_fold_shear(node, nodes) for node in list(filter(_is_plain_shear, nodes))]
    unwanted += _make_instances([node for node in nodes if node.is_object])
    bpy.data.batch_remove(unwanted)
    _restore_names_and_sizes([n for n in nodes if not n.is_copy and n.is_object], warnings)


def _is_device_of_parent(node: Node) -> bool:
    """The export gives a light or a camera a node of its own if its object has to keep its axes."""
    kind, parent = node.owner.type, node.parent
    if kind not in ("LIGHT", "CAMERA") or parent is None or not parent.is_object:
        return False
    is_bare = parent.owner.type == "EMPTY" and "id" in parent.meta and "size" not in parent.meta
    return is_bare and node.name == f"{parent.name}.{kind.title()}"


def _is_plain_shear(node: Node) -> bool:
    """Whether it is the extra node of a shear, and a parent's inverse can stand for it."""
    if not (node.meta.get("shear") and node.is_object and len(node.children) == 1):
        return False
    has_parent = node.parent and not node.parent.meta.get("instance")
    return bool(has_parent and node.children[0].is_object and not node.owner.animation_data)


def _fold_shear(node: Node, nodes: list[Node]) -> Any:
    """Hang its child from its parent, and return its own object."""
    assert node.parent is not None
    (child,), extra = node.children, node.owner
    for name in ("parent", "parent_type", "parent_bone"):
        setattr(child.owner, name, getattr(extra, name))
    child.owner.matrix_parent_inverse = extra.matrix_parent_inverse @ extra.matrix_basis
    child.parent = node.parent
    node.parent.children[node.parent.children.index(node)] = child
    nodes.remove(node)
    return extra


def _replace(node: Node, data: Any) -> Any:
    """Give a node a new object, since an object cannot change its type. Returns the old one."""
    old, new = node.owner, bpy.data.objects.new(node.name, data)
    for name in ("parent", "parent_type", "parent_bone", "rotation_mode", "matrix_basis"):
        setattr(new, name, getattr(old, name))
    if old.animation_data:
        copy_animation(old.animation_data, new.animation_data_create())
    for collection in old.users_collection:
        collection.objects.link(new)
        collection.objects.unlink(old)
    node.owner = new
    return old


def copy_animation(old: Any, new: Any) -> None:
    def copy_slot(source: Any, destination: Any) -> None:
        if getattr(source, "action_slot", None):
            destination.action_slot = source.action_slot

    new.action = old.action
    copy_slot(old, new)
    for old_track in old.nla_tracks:
        track = new.nla_tracks.new()
        track.name, track.mute = old_track.name, old_track.mute
        for strip in old_track.strips:
            copy_slot(strip, track.strips.new(strip.name, int(strip.frame_start), strip.action))


def _reparent(nodes: list[Node]) -> None:
    """Hang the children of replaced objects on the new ones."""
    for node in nodes:
        if node.is_object and node.parent and node.parent.is_object and "skin" not in node.json:
            node.owner.parent = node.parent.owner


def _make_instances(nodes: list[Node]) -> list[Any]:
    """Turn the objects below each collection instance into a collection. Returns the copies."""
    around = {node: node.instance for node in nodes}
    # An object has the same name and id wherever it is instanced. It may be in the scene too.
    originals: dict[Any, Node] = {}
    for node in sorted(nodes, key=lambda node: around[node] is not None):
        originals.setdefault((node.name, node.meta.get("id", node.index)), node)
    original = {node: originals[node.name, node.meta.get("id", node.index)] for node in nodes}
    members: dict[Node, list[Node]] = {}
    for node, instance in around.items():
        if instance and original.get(instance) is instance and instance.owner.type == "EMPTY":
            members.setdefault(instance, []).append(node)

    bpy.context.view_layer.update()
    places = {
        node: node.owner.matrix_world.translation.copy() for node in nodes if not around[node]
    }
    collections: dict[Any, Any] = {}
    for instance, inside in members.items():
        roots = [node for node in inside if node.parent is instance]
        offsets = (places[original[n]] - n.owner.location for n in roots if original[n] in places)
        offset = next(offsets, Vector())
        for node in (node for node in inside if original[node] is node):
            for collection in node.owner.users_collection:
                collection.objects.unlink(node.owner)
            if node.parent is instance:
                node.owner.parent = None
                node.owner.location += offset
                places[node] = node.owner.location.copy()
        key = frozenset(original[node] for node in inside), offset.to_tuple(4)
        if key not in collections:
            collections[key] = bpy.data.collections.new(instance.name)
            collections[key].instance_offset = offset
            for node in dict.fromkeys(original[node] for node in inside):
                collections[key].objects.link(node.owner)
        instance.owner.instance_type = "COLLECTION"
        instance.owner.instance_collection = collections[key]

    copies = [node for node in nodes if original[node] is not node and around[node]]
    unwanted = [node.owner for node in copies]
    for node in copies:
        node.owner, node.is_copy = original[node].owner, True
    return unwanted


def _restore_names_and_sizes(nodes: list[Node], warnings: list[str]) -> None:
    named = [node for node in nodes if node.json.get("name")]
    # Two passes, since one object may have been given the name that another needs.
    misnamed = [node for node in named if node.owner.name != node.name]
    for node in misnamed:
        node.owner.name = f"Imported {node.index}"
    taken = {obj.name for obj in bpy.data.objects if obj.library is None}
    for node in sorted(misnamed, key=lambda node: node.name in taken):
        # Some versions of Blender would rename the object that has the name.
        node.owner.name = f"{node.name}.001" if node.name in taken else node.name
        taken.add(node.owner.name)
    if renamed := [node for node in misnamed if node.owner.name != node.name]:
        example = f"'{renamed[0].name}' is now '{renamed[0].owner.name}'"
        warnings.append(f"Blender's names are unique, so {len(renamed)} have changed: {example}")

    displays = bpy.types.Object.bl_rna.properties["empty_display_type"].enum_items.keys()
    for node in nodes:
        metres = project.manifest.table.metres
        obj, size, display = node.owner, node.meta.get("size"), node.meta.get("display")
        # Without a size, the game fits a shape of 1 m.
        obj.empty_display_size = (size if isinstance(size, int | float) else 0.5) / metres
        if display in displays:
            obj.empty_display_type = display
        if isinstance(node.meta.get("id"), str):
            obj.gltf_components.node_id, obj.gltf_components.node_name = node.meta["id"], obj.name
