"""The scenes of this .blend that a level places as prefabs, which are exported before it."""

from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

import bpy

from .. import holders, project
from .file import ownership
from .file.files import destination
from .looks import baker
from .scene.contents import collections_in, objects_of, scene_key, uid
from .scene.entries import Changes
from .scene.fingerprint import Fingerprints
from .scene.stage import with_instanced

# For Live, by `scene_key`: the data-blocks of each scene whose file is up to date, or None for one
# that must be exported whatever has changed.
_sources: dict[Any, frozenset[int] | None] = {}
# Likewise, the bakers that a scene's file has to wait for.
_bakers: dict[Any, list[baker.Baker]] = {}


def holders_in(scene: Any) -> Iterator[Any]:
    """The objects and bones that may hold a prefab in a level, instanced ones included."""
    for block in with_instanced(objects_of(scene)):
        if isinstance(block, bpy.types.Object):
            yield from filter(holders.may_hold, (block, *getattr(block.data, "bones", ())))


def due(
    scene: Any, changes: Changes | None, keeps_mode: bool, done: Container[Any]
) -> Iterator[Any]:
    """The scenes to export before a level. The caller exports each before it takes the next."""
    others = (each for each in project.local_scenes() if each != scene)
    makers = {file: each for each in others if (file := ownership.file_of(each))}
    if changes is not None:
        touched = changes.moved | changes.changed
        for key, sources in _sources.items():
            has_bakes = any(each.has_news and not each.is_working for each in _bakers.get(key, ()))
            is_current = sources and sources.isdisjoint(touched) and not has_bakes
            _sources[key] = sources if is_current else None
        makers = {file: each for file, each in makers.items() if not _sources.get(scene_key(each))}
        # A drag places no other prefab.
        is_owed = any(scene_key(each) in _sources for each in makers.values())
        if not (is_owed or changes.changed or changes.has_regrouped):
            return
    # Showing another scene would end the mode, so Live catches up afterwards.
    if keeps_mode and bpy.context.mode != "OBJECT":
        _sources.update(dict.fromkeys(_sources) if changes is None else {})
        return
    while makers := {file: each for file, each in makers.items() if each not in done}:
        # A prefab that has just been exported may hold others than it did.
        if not (placed := sorted(makers.keys() & _placed_files(scene))):
            break
        yield from (makers[file] for file in placed if makers[file] not in done)
    # Those that are no longer placed are owed nothing.
    for each in makers.values():
        _sources.pop(scene_key(each), None)


def _placed_files(scene: Any) -> set[Path]:
    holders.library().refresh()
    files: set[Path] = set()
    for holder in holders_in(scene):
        prefab = holders.read(holder)[1]
        files |= prefab.files if prefab else set(filter(None, [holders.file_of(holder)]))
    return set(map(destination, files))


def note_export(scene: Any, has_errors: bool) -> None:
    _sources[scene_key(scene)], _bakers[scene_key(scene)] = None, baker.behind()
    # Only Live has a use for this, and it takes a while.
    if not has_errors and any(each.gltf_components_level.live for each in bpy.data.scenes):
        blocks = {uid(each) for each in (scene, *collections_in(scene.collection))}
        _sources[scene_key(scene)] = Fingerprints().of(scene.objects).sources | blocks


def forget(*_: Any) -> None:
    _sources.clear()
    _bakers.clear()
