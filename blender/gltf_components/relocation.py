"""Keeping stored paths right when their data goes to a .blend in another folder.

Blender remaps only its own paths, and does not tell an add-on whether it was asked to. Nor does
it tell of Make Local, so linked data is marked with its library beforehand. Its paths go on
starting there until the file is saved.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bpy

from . import project, storage
from .hooks import Hooks
from .model import values
from .model.paths import rebased
from .model.place import Place

# Blender 3.4 tells its handlers neither where a file is going, nor that a save failed.
_KNOWS_TARGET = hasattr(bpy.app.handlers, "save_post_fail")

# Takes a change back.
_Revert = Callable[[], None]

# Of the save in progress: the open file's folder before it, and what was changed for it.
_origin = ""
_reverts: list[_Revert] = []


def _folder(blend: str) -> str:
    """Empty for a file that was never saved."""
    return blend and os.path.dirname(os.path.abspath(blend))


def _guessed(value: Any, old: str, new: str) -> Any:
    """Where the manifest does not say what is a path, text that leads to a file is one."""
    if isinstance(value, dict):
        return {key: _guessed(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_guessed(item, old, new) for item in value]
    if isinstance(value, str) and value.startswith("//") and old:
        return rebased(value, old, new) if os.path.isfile(rebased(value, old, "")) else value
    return value


def _moved(root: Place, old: str, new: str) -> Place:
    for place in list(root.walk()):
        if not place.is_set or place.value is None:
            continue
        if not values.fits(place.type, place.value):
            value = _guessed(place.value, old, new)
        elif place.type.kind == "asset":
            value = rebased(place.value, old, new)
        else:
            continue
        if value != place.value:
            root = root.find(place.path).replaced(value)
    return root


def _move_owner(owner: Any, old: str, new: str) -> list[_Revert]:
    # Every save comes here, and in its own folder only an absolute path can change.
    data = owner.gltf_components.data + owner.gltf_components.changes
    if not data or (old == new and "/" not in data and "\\" not in data):
        return []
    # The owner's panel and the export both report this.
    with contextlib.suppress(storage.StorageError):
        root = project.components(owner)
        if (moved := _moved(root, old, new)) is not root:
            storage.write(owner, moved)
            return [partial(storage.write, owner, root)]
    return []


def _settle(owner: Any, old: str) -> None:
    """Make the paths of data that has become local start at the open file, and not at `old`."""
    owner.gltf_components.origin = ""
    _move_owner(owner, old, _folder(bpy.data.filepath))


def _mark_linked(*_: Any) -> None:
    for owner in storage.owners() if bpy.data.libraries else ():
        if owner.gltf_components.origin != (library := storage.library_of(owner)):
            owner.gltf_components.origin = library


def _after_update(_scene: Any, depsgraph: Any) -> None:
    # Linking, overriding and reloading all end in a collection.
    if depsgraph.id_type_updated("COLLECTION"):
        _mark_linked()


def _move_export_path(scene: Any, old: str, new: str) -> list[_Revert]:
    level = scene.gltf_components_level
    before = level.path
    if (path := rebased(before, old, new)) == before:
        return []
    level.path = path
    return [partial(setattr, level, "path", before)]


def _move_file(old: str, new: str) -> list[_Revert]:
    reverts = []
    for owner in filter(storage.is_own, storage.owners()):
        reverts += _move_owner(owner, old, new)
    for scene in project.local_scenes():
        reverts += _move_export_path(scene, old, new)
    before = project.manifest_path()
    if (path := rebased(before, old, new)) != before:
        project.set_manifest_path(path)
        reverts.append(partial(project.set_manifest_path, before))
    return reverts


def _before_save(target: str | None = None, *_: Any) -> None:
    global _origin, _reverts
    _origin, _reverts = _folder(bpy.data.filepath), []
    project.refresh()
    for owner in filter(storage.is_own, storage.owners()):
        if library := owner.gltf_components.origin:
            _settle(owner, _folder(library))
    # The startup file has no target.
    if folder := _folder(target or "") if _KNOWS_TARGET else _origin:
        _reverts = _move_file(_origin, folder)


def _after_save(target: str | None = None, *_: Any) -> None:
    folder = _folder(bpy.data.filepath)
    if target and _folder(target) != folder:
        # That was a copy, and the open file is where it was.
        _revert()
    elif folder != _origin:
        if not _KNOWS_TARGET and _move_file(_origin, folder):
            _save_again()
        elif not _reverts:
            return
        # Or else undoing the next edit would bring the old paths back with it.
        if bpy.ops.ed.undo_push.poll():
            bpy.ops.ed.undo_push(message="Remap Component Paths")


def _revert(*_: Any) -> None:
    while _reverts:
        _reverts.pop()()


def _save_again() -> None:
    # A second backup would push out that of the file which the first save replaced.
    preferences = bpy.context.preferences.filepaths
    backups, preferences.save_version = preferences.save_version, 0
    try:
        bpy.ops.wm.save_mainfile()
    finally:
        preferences.save_version = backups


def _after_import(context: Any, *_: Any) -> None:
    new = _folder(bpy.data.filepath)
    appended = dict(_appended(context))
    scenes = [scene for scene in project.local_scenes() if scene in appended]
    for scene in scenes:
        _move_export_path(scene, appended[scene], new)
    if scenes:
        # A scene brings its manifest only to a file that has none.
        own = project.manifest_path(without=scenes)
        brought = rebased(scenes[0].gltf_components_level.manifest, appended[scenes[0]], new)
        project.set_manifest_path(own or brought)
    project.refresh()
    for owner, old in appended.items():
        _settle(owner, old)
    _mark_linked()


def _appended(context: Any) -> Iterator[tuple[Any, str]]:
    """Each owner that an append has made, and the folder that it came from."""
    for item in context.import_items:
        if item.append_action in ("MAKE_LOCAL", "COPY_LOCAL"):
            source = bpy.path.abspath(item.source_library.filepath)
            # Paste appends from a temporary file, whose paths are as they were when copied.
            if os.path.basename(source) not in ("copybuffer.blend", "copybuffer_material.blend"):
                for owner in filter(storage.is_own, storage.owners_in(item.id)):
                    yield owner, _folder(source)


_HANDLERS = {
    "save_pre": _before_save,
    "save_post": _after_save,
    "save_post_fail": _revert,
    "blend_import_post": _after_import,
    "depsgraph_update_post": _after_update,
    **dict.fromkeys(("load_post", "undo_post", "redo_post"), _mark_linked),
}
_HOOKS = Hooks({name: f for name, f in _HANDLERS.items() if hasattr(bpy.app.handlers, name)})
register, unregister = _HOOKS.register, _HOOKS.unregister
