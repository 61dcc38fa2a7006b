"""The names that a text field offers, by what its `pick` says that they name.

They are only suggestions. A new layer, or a sound that only the game knows, is typed.
"""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import bpy

from .. import holders, project, storage
from ..export.file import textures
from ..export.motion.actions import Actions
from ..export.scene.contents import instanced
from ..previews import is_preview

# A name, and a few words that the list shows beside it.
Choice = tuple[str, str]

_BANK_FORMAT = "gltf-components-sound-bank"
_AUDIO = (".wav", ".ogg", ".flac", ".mp3")
# Blender asks again at each key that is typed, so the search for sounds has limits and is kept.
_MOST_FOLDERS, _KEPT_SECONDS = 2000, 3
_LARGEST_BANK = 16 << 20


def of(pick: str, store: Any) -> list[Choice]:
    found = dict(_SOURCES[pick](storage.owner_of(store))) if pick in _SOURCES else {}
    if pick not in ("mesh", "clip"):
        found = dict.fromkeys(_in_use(pick), "") | found
    return sorted(found.items(), key=lambda choice: choice[0].casefold())


def _in_use(pick: str) -> Iterator[str]:
    """What the fields with this `pick` hold anywhere in the file."""
    # Most owners have the same components as many others.
    for owner in {storage.fingerprint(owner): owner for owner in storage.owners()}.values():
        with contextlib.suppress(storage.StorageError):
            for place in project.components(owner).walk():
                if place.type.pick == pick and place.value and isinstance(place.value, str):
                    yield place.value


def _layers(_owner: Any) -> Iterator[Choice]:
    yield "default", ""


def _meshes(_owner: Any) -> Iterator[Choice]:
    """An artist knows a mesh by its object, so that is named too."""
    users = {obj.data: obj.name for obj in bpy.data.objects if obj.type == "MESH"}
    for mesh in bpy.data.meshes:
        user = users.get(mesh, "")
        if mesh.polygons and not is_preview(mesh) and (user or mesh.use_fake_user):
            yield mesh.name, "" if user == mesh.name else user


def _clips(owner: Any) -> Iterator[Choice]:
    """Those of an object and of all below it, in instances and prefabs too."""
    actions, pending = Actions(bpy.context.scene), [owner]
    for obj in pending if isinstance(owner, bpy.types.Object) else ():
        for block in (obj, getattr(obj.data, "shape_keys", None)):
            yield from ((play.name, "") for play in actions.of(block))
        collection = instanced(obj)
        below = (*obj.children, *(collection.all_objects if collection else ()))
        pending += [each for each in below if each not in pending and not is_preview(each)]
        with contextlib.suppress(ValueError):
            if prefab := holders.prefab_of(obj):
                with prefab.file.reading():
                    clips = prefab.file.json.get("animations", ())
                    yield from [(str(clip["name"]), "") for clip in clips if "name" in clip]


def _sounds(_owner: Any) -> list[Choice]:
    scene = bpy.context.scene
    chosen = scene.gltf_components_level.asset_root
    if chosen:
        root = project.absolute(chosen)
    elif level := holders.export_file(scene):
        root = textures.root_for(level, None)
    else:
        return []
    return _sounds_below(root, int(time.monotonic() / _KEPT_SECONDS))


@lru_cache(maxsize=1)
def _sounds_below(root: Path, _period: int) -> list[Choice]:
    """The events of each sound bank, and the audio files, which need no bank."""
    found = []
    for folder, _, names in islice(os.walk(root), _MOST_FOLDERS):
        for file in (Path(folder, name) for name in names):
            if file.suffix.lower() in _AUDIO:
                found.append((f"file:{file.relative_to(root).as_posix()}", ""))
            elif file.suffix.lower() == ".json":
                found += [(event, "") for event in _events(file)]
    return found


def _events(file: Path) -> list[str]:
    # Most JSON is no bank, and the game says what is wrong with one that is.
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        if file.is_file() and file.stat().st_size <= _LARGEST_BANK:
            text = file.read_bytes()
            if (
                _BANK_FORMAT.encode() in text
                and (bank := json.loads(text))["format"] == _BANK_FORMAT
            ):
                return list(map(str, bank["events"]))
    return []


_SOURCES: dict[str, Callable[[Any], Iterable[Choice]]] = {
    "layer": _layers,
    "mesh": _meshes,
    "clip": _clips,
    "sound": _sounds,
}
