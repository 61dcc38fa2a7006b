"""Whose level a file is, so that no other scene's export replaces it."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

import bpy

from ... import project
from ...model import gltf
from .files import destination
from .source import Source, source
from .store import Status, status

# What `_meta` has found in each file, and the status that the file had.
_metas: dict[Path, tuple[Status, dict[str, Any] | None]] = {}


def refusal(file: Path, scene: Any) -> str:
    """Why a scene may not replace a file, or nothing if it may. With no scene, none may."""
    if not os.path.isfile(file):
        return ""
    meta = _meta(file)
    noted = meta and meta.get("source")
    if meta is not None and not meta:
        maker = "another tool"
    elif not isinstance(noted, dict):
        # A damaged file is nobody's, and release 0.1 recorded no source.
        return "" if scene else f"{file.name} exists already"
    elif scene and _is_from(scene, noted, file):
        return ""
    else:
        blend = noted.get("blend") or noted.get("name") or "a .blend that was not saved"
        maker = f"the scene '{noted.get('scene')}' of {blend}"
    return f"{file.name} was written by {maker}; choose another file, or take this one over"


def note_export(scene: Any, file: Path) -> None:
    """The scene remembers what its level records, which outlasts the renaming of its .blend."""
    noted, level = source(scene, file), scene.gltf_components_level
    _metas[file] = status(file), {"source": noted}
    if file_of(scene) in (file, None):
        level.source = json.dumps(noted)


def before_save(target: str | None = None, *_: Any) -> None:
    """Save As makes another source, and the first keeps its levels wherever it is moved."""
    if bpy.data.filepath and isinstance(target, str) and target != bpy.data.filepath:
        for scene in project.local_scenes():
            scene.gltf_components_level.source = ""


def _is_from(scene: Any, noted: Source, file: Path) -> bool:
    own = source(scene, file)
    if noted == own:
        return True
    blend = Path(os.path.normpath(file.parent / str(noted["blend"]))) if "blend" in noted else None
    if blend and os.path.isfile(blend):
        is_this_blend = bool(bpy.data.filepath) and _is_same_file(blend, Path(bpy.data.filepath))
    elif "name" in noted or ("name" in own and blend):
        # Where folders cannot be compared, the name has to do.
        is_this_blend = _name(noted) == _name(own)
    else:
        was_this = scene.gltf_components_level.source == json.dumps(noted)
        is_this_blend = was_this or noted.keys() == own.keys() == {"scene"}
    # The scene has been renamed, unless another has that name and no other file to export to.
    other = bpy.data.scenes.get((str(noted.get("scene")), None))
    return is_this_blend and (other in (None, scene) or file_of(other) not in (None, file))


def _name(noted: Source) -> str:
    return str(noted.get("name") or noted.get("blend", "")).rpartition("/")[2]


def _is_same_file(first: Path, second: Path) -> bool:
    with contextlib.suppress(OSError):
        return first.samefile(second)
    return False


def file_of(scene: Any) -> Path | None:
    path = scene.gltf_components_level.path
    return destination(project.absolute(path)) if path else None


def _meta(file: Path) -> dict[str, Any] | None:
    """The `extras_meta` of a file as a whole, or None if it is not glTF."""
    if file not in _metas or _metas[file][0] != status(file):
        _metas[file] = status(file), None
        with contextlib.suppress(gltf.GltfError, RecursionError):
            level = gltf.File(file)
            with level.reading():
                _metas[file] = _metas[file][0], gltf.meta(level.json["asset"])
    return _metas[file][1]
