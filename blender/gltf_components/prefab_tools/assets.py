"""The prefabs near the level, in the Asset Browser.

Each is listed as a holder that is marked as an asset, so what Blender copies when one is dragged in
is a holder too. These entries exist while an Asset Browser is open. They have no users, and so they
are never saved.
"""

import contextlib
import math
import os
import time
from collections import Counter
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from .. import holders, project
from ..hooks import Hooks
from ..model import gltf
from ..model.gltf import Array
from ..model.library import Library
from . import files, thumbnails, trail

# The property of an entry's asset data that tells it from the artist's own assets.
_MARK = "gltf_components_prefab"
_POLL_SECONDS, _LISTING_SECONDS = 0.25, 2.0


class _Thumbnail(NamedTuple):
    pixels: Array | None
    # When each file that it shows was modified.
    sources: dict[Path, int]


_thumbnails: dict[Path, _Thumbnail] = {}
# When the list was last complete, in seconds of `time.monotonic`. None if there is no list.
_listed: float | None = None


def update(scene: Any, seconds: float = math.inf) -> None:
    """List the prefabs that a scene can place. Those that take longer are left for later."""
    global _listed
    deadline = time.monotonic() + seconds
    names = _names([file for file in files.near(scene) if file != trail.level_file(scene)])
    entries = _keep_only(names)
    _listed = time.monotonic()
    for file, name in names.items():
        known, entry = _thumbnails.get(file), entries.get(file)
        if known is None or known.sources != _modified(known.sources):
            if time.monotonic() > deadline:
                _listed = -math.inf
                continue
            _thumbnails[file] = _draw(file)
        elif entry:
            continue
        entry = entry or files.place(file, [], Matrix())
        entry.name = name
        _mark(entry, file, _thumbnails[file].pixels)


def clear() -> None:
    global _listed
    _listed = None
    _keep_only(())


def browsers() -> list[Any]:
    areas = (area for window in bpy.context.window_manager.windows for area in window.screen.areas)
    return [area for area in areas if area.type == "FILE_BROWSER" and area.ui_type == "ASSETS"]


def _is_entry(obj: Any) -> bool:
    return bool(obj and obj.asset_data and _MARK in obj.asset_data and not obj.library)


def _keep_only(wanted: Container[Path]) -> dict[Path, Any]:
    """Remove the entries of other files, and return those that are left."""
    kept = {}
    for entry in list(filter(_is_entry, bpy.data.objects)):
        if entry.users:
            _adopt(entry)
        elif (file := holders.file_of(entry)) and file in wanted:
            kept[file] = entry
        else:
            bpy.data.objects.remove(entry)
    return kept


def _names(found: list[Path]) -> dict[Path, str]:
    """With their suffixes, they take no name that the artist may want."""
    counts = Counter(file.name for file in found)
    return {f: f.name if counts[f.name] == 1 else f"{f.parent.name}/{f.name}" for f in found}


def _mark(entry: Any, file: Path, pixels: Array | None) -> None:
    if pixels is not None:
        preview = entry.preview_ensure()
        preview.image_size = pixels.shape[:2]
        preview.image_pixels_float.foreach_set(pixels.astype(np.float32).ravel())
    # Marking it anew is what makes an Asset Browser look again.
    entry.asset_clear()
    entry.asset_mark()
    entry.use_fake_user = False
    entry.asset_data[_MARK] = True
    entry.asset_data.description = project.portable(str(file))
    for tag in ("prefab", file.parent.name):
        entry.asset_data.tags.new(tag, skip_if_exists=True)


def _draw(file: Path) -> _Thumbnail:
    sources = _modified([file])
    # A file that cannot be read is reported once it is placed.
    with contextlib.suppress(gltf.GltfError):
        # The add-on's own library would keep every file in memory.
        prefab = files.read(file, Library(project.manifest.table))
        sources = _modified(prefab.files) | sources
        return _Thumbnail(thumbnails.draw(prefab), sources)
    return _Thumbnail(None, sources)


def _modified(paths: Iterable[Path]) -> dict[Path, int]:
    return {path: os.stat(path).st_mtime_ns if os.path.isfile(path) else 0 for path in paths}


def _adopt(holder: Any) -> None:
    """Make an ordinary holder of a copy of an entry, or of one that the Outliner has linked."""
    holder.asset_clear()
    # Each later duplicate would be saved with the picture too.
    if holder.preview:
        holder.preview.image_size = (0, 0)
    if file := holders.file_of(holder):
        holder.name = _free_name(file.stem)


def _free_name(stem: str) -> str:
    """Some versions of Blender would rename the object that has the name."""
    names = (f"{stem}.{number:03}" if number else stem for number in range(len(bpy.data.objects)))
    return next((name for name in names if name not in bpy.data.objects), stem)


def _poll() -> float:
    window = bpy.context.window_manager.windows[0]
    if _listed is not None:
        dropped = window.view_layer.objects.active
        if dropped and _is_entry(bpy.data.objects.get(dropped.name.rpartition(".")[0])):
            _adopt(dropped)
    # A .blend that is no level has no use for them.
    if browsers() and trail.level_file(window.scene):
        if _listed is None or time.monotonic() - _listed > _LISTING_SECONDS:
            update(window.scene, _POLL_SECONDS / 2)
    elif _listed is not None:
        clear()
    return _POLL_SECONDS


def _look_again(*_: Any) -> None:
    """An undo step has the entries that there were when it was made."""
    global _listed
    _listed = -math.inf


_HOOKS = Hooks(
    handlers=dict.fromkeys(("undo_post", "redo_post", "load_post"), _look_again), timers=[_poll]
)


def register() -> None:
    _HOOKS.register()
    bpy.app.timers.register(_poll, persistent=True)


def unregister() -> None:
    _HOOKS.unregister()
    _thumbnails.clear()
    # Blender withholds its data while it starts and while it reloads scripts.
    if hasattr(bpy.data, "objects"):
        clear()
