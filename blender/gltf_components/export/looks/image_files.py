"""Images whose files have gone, or have changed since Blender read them."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from ..file.store import Status, status
from ..report import Problems
from ..scene.contents import image_paths, modifier_inputs, uid
from ..scene.objects import SceneNode
from . import graph

# For each image by its `uid`, its files as they were last seen.
_seen: dict[int, list[Status]] = {}


def reload_changed() -> set[int]:
    """Have Blender read again each image whose file is another now, and return their `uid`s."""
    changed = set()
    for image in filter(_is_from_file, bpy.data.images):
        now = list(map(status, image_paths(image)))
        if _seen.setdefault(uid(image), now) != now:
            _seen[uid(image)] = now
            image.reload()
            changed.add(uid(image))
    return changed


def start_over(*_: Any) -> None:
    """For a .blend that has just been opened."""
    _seen.clear()
    reload_changed()


def check(scene: Any, nodes: Iterable[SceneNode], problems: Problems) -> None:
    """Refuse each missing image that the level uses. The game would show no sign of it."""
    images = filter(_is_from_file, bpy.data.images)
    lost = {i: path for i in images for path in image_paths(i) if not os.path.isfile(path)}
    for owner in _owners(scene, nodes) if lost else ():
        for image in filter(lost.__contains__, _images_of(owner)):
            what = f"the file {lost[image]} of the image '{image.name}' is missing"
            message = f"{what}; use File > External Data > Find Missing Files"
            if isinstance(owner, bpy.types.World):
                problems.error(scene, f"in its world, {message}")
            else:
                problems.error(owner, message)


def _is_from_file(image: Any) -> bool:
    """Pixels that have been painted and not saved are in Blender alone."""
    has_file = image.source in ("FILE", "TILED", "SEQUENCE", "MOVIE")
    return has_file and not image.packed_files and not image.is_dirty


def _owners(scene: Any, nodes: Iterable[SceneNode]) -> list[Any]:
    found = {scene.world: None}
    for node in nodes:
        shape, device = node.assets.shape, node.assets.device
        found |= dict.fromkeys((node.obj, device, *(shape.materials if shape else ())))
    return list(filter(None, found))


def _images_of(owner: Any) -> Iterator[Any]:
    if not isinstance(owner, bpy.types.Object):
        # From Blender 5 on, whatever has nodes uses them.
        if bpy.app.version >= (5, 0) or getattr(owner, "use_nodes", False):
            yield from graph.images(getattr(owner, "node_tree", None))
        return
    for modifier in (each for each in owner.modifiers if each.show_viewport):
        values = [getattr(getattr(modifier, "texture", None), "image", None)]
        if modifier.type == "NODES":
            nodes = [node for tree in graph.trees(modifier.node_group) for node in tree.nodes]
            values += modifier_inputs(modifier)
            values += (getattr(node, "image", None) for node in nodes)
            values += (s.default_value for n in nodes for s in n.inputs if s.type == "IMAGE")
        yield from (value for value in values if isinstance(value, bpy.types.Image))
