"""Which objects a level has, and which other data-blocks they use."""

import os
from collections.abc import Callable, Container, Iterable, Iterator
from operator import attrgetter, methodcaller
from pathlib import Path
from typing import Any

import bpy

from ...holders import shown_collection
from ...previews import is_preview

# What Blender fills the unused part of a persistent id with.
_UNUSED = 2**31 - 1
HAS_SESSION_UID = "session_uid" in bpy.types.ID.bl_rna.properties

# A number for a data-block that lasts through renames. Before 4.1 it may not outlast an undo.
uid: Callable[[Any], int] = (
    attrgetter("session_uid") if HAS_SESSION_UID else methodcaller("as_pointer")
)


def scene_key(scene: Any) -> Any:
    """What a scene is known by, through an undo too."""
    return scene.session_uid if HAS_SESSION_UID else scene.name_full


def scenes_shown(scene: Any) -> Iterator[Any]:
    """A scene, its background scene, that one's, and so on."""
    while scene:
        yield scene
        scene = scene.background_set


def collections_in(collection: Any) -> Iterator[Any]:
    """A collection and those below it, apart from what is left out of the export."""
    pending = [collection]
    while pending:
        yield (each := pending.pop())
        pending += [child for child in each.children if not is_left_out(child)][::-1]


def is_left_out(block: Any) -> bool:
    return block.gltf_components.leave_out or is_preview(block)


def members(collection: Any) -> dict[Any, None]:
    """The objects that an instance of a collection exports, as an ordered set."""
    return _objects_in(collections_in(collection))


def _objects_in(collections: Iterable[Any]) -> dict[Any, None]:
    return {obj: None for each in collections for obj in each.objects if not is_left_out(obj)}


def objects_of(scene: Any) -> dict[Any, None]:
    """The objects of a level, as an ordered set."""
    return _objects_in(collections_of(scene))


def collections_of(scene: Any) -> Iterator[Any]:
    """The collections whose own objects are in a level."""
    for shown in scenes_shown(scene):
        yield from filter(ticked_or_kept(shown).__contains__, collections_in(shown.collection))


def ticked_or_kept(scene: Any) -> set[Any]:
    """The collections that are ticked in the Outliner, or that the scene keeps though unticked.

    Any view layer counts, so that a level does not depend on the one that is shown.
    """
    kept = {each.collection for each in scene.gltf_components_level.kept}
    found = set()
    # In Blender 5.3, a new scene has no tree of collections until the active one is asked for.
    layers = (layer for layer in scene.view_layers if layer.active_layer_collection)
    pending = [(layer.layer_collection, False) for layer in layers]
    for listed, is_in_kept in pending:
        # Unticking a collection unticks those in it, and so keeping it keeps them.
        is_kept = listed.exclude and (is_in_kept or listed.collection in kept)
        if is_kept or not listed.exclude:
            found.add(listed.collection)
        pending += ((child, is_kept) for child in listed.children)
    return found


def instanced(obj: Any) -> Any:
    """The collection that an object instances, or None."""
    collection = shown_collection(obj)
    return None if is_preview(collection) else collection


def instance_path(instance: Any) -> tuple[int, ...]:
    """The persistent id of one of the depsgraph's instances, with the outermost number first."""
    numbers: tuple[int, ...] = instance.persistent_id[:]
    return numbers[: numbers.index(_UNUSED) if _UNUSED in numbers else None][::-1]


def nearest_parent(obj: Any, among: Container[Any]) -> Any:
    parent = obj.parent
    while parent and parent not in among:
        parent = parent.parent
    return parent


def modifier_inputs(modifier: Any) -> Iterator[Any]:
    """The values that a Geometry Nodes modifier gives to its node group."""
    if properties := getattr(modifier, "properties", None):
        # A node group whose library is missing has none.
        inputs = getattr(properties, "inputs", None)
        for name in inputs.bl_rna.properties.keys() if inputs else ():
            yield getattr(getattr(inputs, name), "value", None)
    elif modifier.node_group:
        yield from modifier.values()


def named_by_nodes(obj: Any) -> list[Any]:
    """The objects and collections that an object's geometry nodes take as inputs."""
    values: list[Any] = []
    trees = []
    for modifier in obj.modifiers:
        if modifier.type == "NODES" and modifier.node_group:
            values += modifier_inputs(modifier)
            trees.append(modifier.node_group)
    for tree in trees:
        for node in tree.nodes:
            group = getattr(node, "node_tree", None)
            if group and group not in trees:
                trees.append(group)
            values += [getattr(node, "object", None), getattr(node, "collection", None)]
            values += (s.default_value for s in node.inputs if s.type in ("OBJECT", "COLLECTION"))
    kinds = (bpy.types.Object, bpy.types.Collection)
    return list(dict.fromkeys(value for value in values if isinstance(value, kinds)))


def image_paths(image: Any) -> list[Path]:
    """An image's file, or the file of each of its UDIM tiles."""
    path = bpy.path.abspath(image.filepath, library=image.library)
    paths = []
    for number in [tile.number for tile in image.tiles] or [1001]:
        row, column = divmod(number - 1001, 10)
        named = path.replace("<UDIM>", str(number)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")
        paths.append(Path(os.path.normpath(named)))
    return paths


def action_curves(action: Any) -> Iterator[Any]:
    """An action's F-curves, which Blender 4.4 and later keep in layers."""
    if layers := getattr(action, "layers", None):
        for strip in (strip for layer in layers for strip in layer.strips):
            yield from (curve for bag in strip.channelbags for curve in bag.fcurves)
    else:
        yield from getattr(action, "fcurves", ())
