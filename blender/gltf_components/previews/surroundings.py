"""The level around a prefab that is being edited.

Neither the prefab nor the level is moved. The prefab's scene gets an instance of the level's
objects, placed by the inverse of the holder's matrix, which like any preview is never saved or
exported. A level in another .blend is shown from its exported file.
"""

from dataclasses import replace
from typing import Any

import bpy
from mathutils import Matrix

from .. import holders, project
from ..model import gltf
from ..prefab_tools import files, trail
from ..prefab_tools.trail import Stop
from . import attach, build
from .mark import MARK, is_preview

# The mark of a collection that has a scene's objects.
_AROUND = "around"


def show(builder: build.Builder, proxies: set[Any]) -> set[Any]:
    """Surround each prefab that a window shows. Returns the objects that this takes.

    `proxies` has those of the level's that are in use.
    """
    used: set[Any] = set()
    for scene in {window.scene for window in bpy.context.window_manager.windows}:
        for depth, stop in enumerate(trail.stops(scene)):
            key, matrix = f"{scene.name} {depth}", trail.to_level(scene, depth).inverted_safe()
            # Previews are made in one unit at a time, so the level's own would have the wrong size.
            if (unit := project.manifest.table.metres / stop.metres) != 1 or stop.blend:
                collection = _from_file(stop.from_outside(), builder)
                matrix @= Matrix.Scale(unit, 4)
            else:
                collection = _from_scene(stop, key, proxies)
                builder.used.add(collection)
            if collection is not None:
                used.update(_place(collection, matrix, scene, key))
    return used


def remove() -> None:
    """The collections count as users of the level's objects, so none may outlast an undo."""
    if found := [each for each in bpy.data.collections if _is_around(each)]:
        bpy.data.batch_remove(found)


def _is_around(collection: Any) -> bool:
    return is_preview(collection) and str(collection[MARK]).startswith(_AROUND)


def _from_scene(stop: Stop, key: str, proxies: set[Any]) -> Any:
    mark = f"{_AROUND} {key}"
    collection = next((each for each in bpy.data.collections if each.get(MARK) == mark), None)
    collection = collection or build.new(bpy.data.collections, stop.scene.name, mark)
    # What the holder itself shows is the prefab, whose own objects are here.
    holder = stop.holder
    own = {obj for obj in attach.proxies() if obj.parent == holder or obj not in proxies}
    own |= {holder} if holder and attach.shows_prefab(holder) else set()
    wanted, present = _visible(stop) - own, set(collection.objects)
    for obj in present - wanted:
        collection.objects.unlink(obj)
    for obj in wanted - present:
        collection.objects.link(obj)
    return collection


def _visible(stop: Stop) -> set[Any]:
    """A roof that the artist has hidden to work below it stays hidden."""
    found, scene = set(), stop.scene
    while scene:
        layer = stop.layer_of(scene)
        with bpy.context.temp_override(scene=scene, view_layer=layer, space_data=None):
            found |= {obj for obj in layer.objects if obj and obj.visible_get(view_layer=layer)}
        scene = scene.background_set
    return found


def _from_file(stop: Stop, builder: build.Builder) -> Any:
    if stop.exported is None:
        return None
    try:
        level = files.read(stop.exported, holders.library())
        parts = [replace(p, prefab=None) if p.ids == (stop.holder_id,) else p for p in level.parts]
        return builder.collection(replace(level, parts=parts))
    except gltf.GltfError as error:
        builder.problems.add(f"the level is not shown around the prefab: {error}")
        return None


def _place(collection: Any, matrix: Any, scene: Any, key: str) -> tuple[Any, Any]:
    """An instance that cannot be selected, and its parent, without which it could hold no shear."""
    existing = {proxy.get(attach.STANDS_FOR): proxy for proxy in attach.proxies()}
    origin, instance = (
        existing.get(name) or attach.new_proxy("", None, name)
        for name in (f"{_AROUND} {key} origin", f"{_AROUND} {key}")
    )
    if instance.parent != origin or instance.matrix_parent_inverse != matrix:
        instance.parent, instance.hide_select = origin, True
        instance.name, instance.matrix_parent_inverse = ".Level Around", matrix
    build.show(instance, collection)
    if scene.collection not in instance.users_collection:
        scene.collection.objects.link(instance)
    return origin, instance
