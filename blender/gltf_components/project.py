"""The manifest that the open file uses, kept in step with the disk."""

import contextlib
import os
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any

import bpy

from . import storage
from .model import paths
from .model.place import Place
from .model.schema import Manifest, ManifestError, Member
from .model.units import manifest_in_units
from .model.values import short_float

UNREACHABLE = "is a Windows network path, which this system cannot open"

_POLL_SECONDS = 1.0
_BUILT_IN = Path(__file__).with_name("builtins.json").read_bytes()
_ICONS = frozenset(
    bpy.types.UILayout.bl_rna.functions["label"].parameters["icon"].enum_items.keys()
)

# Its lengths are in the unit of the scene that was last shown or exported.
manifest = manifest_in_units(_BUILT_IN, 1)
# Why the file's manifest cannot be used. The last good one stays, so panels survive a rewrite.
error: str | None = None
# Called when `manifest` is another one.
listeners: list[Callable[[], None]] = []

_loaded: tuple[Path | None, tuple[int, int] | None] = (None, None)
_text = _BUILT_IN
# Set while `set_manifest_path` assigns, which Blender reports as if the artist had chosen.
_setting = False


def components(owner: Any) -> Place:
    return storage.read(owner, manifest.table)


def window() -> Any:
    """The one in the context. A timer or a handler has none, and gets the first."""
    return bpy.context.window or bpy.context.window_manager.windows[0]


def advice() -> str:
    """The end of a message about an unknown component, if the file has only the built-ins."""
    unset = _text is _BUILT_IN and not error
    return "; this .blend has no manifest, so choose the game's in the Level panel" if unset else ""


def is_unreachable(path: str) -> bool:
    return paths.is_unreachable(path)


def icon_of(component: Member) -> str:
    """The icon that a component's type names, if this version of Blender has it."""
    return component.icon if component.icon in _ICONS else "DOT"


def absolute(path: str, owner: Any = None) -> Path:
    """Where a path that `owner` stores leads. A relative one starts at the owner's .blend."""
    return Path(paths.absolute(path, _folder_of(owner)))


def portable(path: str, owner: Any = None) -> str:
    """How `owner` stores a path: relative to its .blend if it has one, so the project can move."""
    if not _folder_of(owner) or not path or (path.startswith("//") and not _library(owner)):
        return path
    return paths.rebased(paths.absolute(path, _folder_of(None)), "", _folder_of(owner))


def _library(owner: Any) -> str | None:
    return storage.library_of(owner) if owner else None


def _folder_of(owner: Any) -> str:
    """That of the .blend at which an owner's paths start. It is empty if that was never saved."""
    return os.path.dirname(_library(owner) or bpy.data.filepath)


def from_open_file(path: str, owner: Any) -> str:
    """A path that `owner` stores, as it is seen from the open file. The inverse of `portable`."""
    return portable(str(absolute(path, owner))) if path and storage.library_of(owner) else path


def local_scenes() -> list[Any]:
    return [scene for scene in bpy.data.scenes if scene.library is None]


def manifest_path(without: Container[Any] = ()) -> str:
    """The file's manifest. Blender has no place for a file's settings other than its scenes."""
    chosen = [s.gltf_components_level.manifest for s in local_scenes() if s not in without]
    # A scene from another file does not displace the manifest that is in use.
    return min(filter(None, chosen), key=lambda path: absolute(path) != _loaded[0], default="")


def set_manifest_path(path: str) -> None:
    """Give every scene this manifest, and leave the reading to `refresh`."""
    global _setting
    _setting = True
    try:
        for scene in local_scenes():
            if scene.gltf_components_level.manifest != path:
                scene.gltf_components_level.manifest = path
    finally:
        _setting = False


def manifest_chosen(level: Any, _context: Any) -> None:
    if not _setting:
        set_manifest_path(level.manifest)
        refresh()


def metres(scene: Any) -> float:
    """How long a scene's unit is."""
    units = scene.unit_settings
    return 1 if units.system == "NONE" else short_float(units.scale_length)


def refresh(scene: Any = None) -> None:
    """Read the manifest again if its path, its file or the scene's unit has changed."""
    global manifest, error, _loaded, _text
    path = manifest_path()
    # A new scene has none, and may outlive the scenes that do.
    set_manifest_path(path)
    file, unit = absolute(path) if path else None, metres(scene or bpy.context.scene)
    state = (file, _signature(file))
    if state == _loaded and unit == manifest.table.metres:
        return
    before, error = (_text, manifest.table.metres), None
    if file != _loaded[0]:
        _text = _BUILT_IN
    _loaded = state
    try:
        text = file.read_bytes() if file else _BUILT_IN
        Manifest(text)
        _text = text
    except OSError as cause:
        error = f"cannot read the manifest {file}: {cause.strerror}"
    except ManifestError as cause:
        error = f"cannot use the manifest {file}: {cause}"
    if (_text, unit) != before:
        manifest = manifest_in_units(_text, unit)
        _upgrade_all()
        for listener in listeners:
            listener()
    redraw()


def _signature(file: Path | None) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        if file:
            status = file.stat()
            return status.st_mtime_ns, status.st_size
    return None


def _upgrade_all() -> None:
    for owner in filter(storage.is_own, storage.owners()):
        # The owner's panel and the export both report this.
        with contextlib.suppress(storage.StorageError):
            storage.upgrade(owner, manifest.table)


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


def _poll() -> float:
    refresh()
    return _POLL_SECONDS


@bpy.app.handlers.persistent
def _after_load(*_: Any) -> None:
    refresh()
    _upgrade_all()


def register() -> None:
    bpy.app.handlers.load_post.append(_after_load)
    bpy.app.timers.register(_poll, persistent=True)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(_after_load)
    if bpy.app.timers.is_registered(_poll):
        bpy.app.timers.unregister(_poll)
