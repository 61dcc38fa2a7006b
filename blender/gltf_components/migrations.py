"""Bringing a .blend from an earlier release up to date, so that it keeps the level that it had.

Each scene stores how many of the steps it has been through. A step runs when the file is opened.
"""

from typing import Any

import bpy

from . import project, storage
from .export.scene import contents
from .hooks import Hooks


def _keep_unticked_collections(scene: Any) -> None:
    """Up to release 0.2, a collection that was unticked in the Outliner was exported."""
    for collection in contents.collections_in(scene.collection):
        if collection not in contents.ticked_or_kept(scene):
            scene.gltf_components_level.keep_unticked(collection)


_STEPS = (_keep_unticked_collections,)

# Whether the open file has been looked at. It has not if the add-on was enabled after it opened.
_is_current = False


def _migrate(scene: Any) -> None:
    level = scene.gltf_components_level
    for step in _STEPS[level.version :]:
        step(scene)
    level.version = max(level.version, len(_STEPS))


def _is_set_up(scene: Any) -> bool:
    return bool(scene.gltf_components_level.path or scene.gltf_components_level.manifest)


def _migrate_file(was_used: bool) -> None:
    """`was_used` says whether any release of the add-on has worked on it."""
    global _is_current
    _is_current = True
    # A scene that was added without the add-on is as new as the others of its file.
    versions = [scene.gltf_components_level.version for scene in project.local_scenes()]
    is_earlier = was_used and max(versions, default=0) < len(_STEPS)
    for scene in bpy.data.scenes:
        if is_earlier or (scene.library and _is_set_up(scene)):
            _migrate(scene)


def _has_ids() -> bool:
    return any(obj.gltf_components.node_id for obj in bpy.data.objects if not obj.library)


def catch_up() -> None:
    """Migrate a file that was open before the add-on was enabled."""
    if not _is_current:
        # A script may have set it up since, but only an export or a save gives ids.
        _migrate_file(_has_ids())


def _after_load(*_: Any) -> None:
    _migrate_file(any(map(_is_set_up, bpy.data.scenes)) or _has_ids() or any(storage.owners()))


def _after_import(context: Any, *_: Any) -> None:
    for item in context.import_items:
        if isinstance(item.id, bpy.types.Scene) and _is_set_up(item.id):
            _migrate(item.id)


def _before_save(*_: Any) -> None:
    catch_up()
    for scene in project.local_scenes():
        level = scene.gltf_components_level
        level.version = max(level.version, len(_STEPS))


_HOOKS = Hooks(handlers={"load_post": _after_load, "save_pre": _before_save}, timers=[catch_up])
if hasattr(bpy.app.handlers, "blend_import_post"):
    _HOOKS.handlers["blend_import_post"] = _after_import


def register() -> None:
    _HOOKS.register()
    # Blender withholds its data while an add-on registers.
    bpy.app.timers.register(catch_up)


def unregister() -> None:
    global _is_current
    _is_current = False
    _HOOKS.unregister()
