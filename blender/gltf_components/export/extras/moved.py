"""The first path of each prefab whose file has moved since a level placed it.

The key of an object in a prefab is made from the prefab's path, and saved games hold such keys. So
a scene remembers the files that it has placed, and the level tells the loader their first paths.
"""

import contextlib
import heapq
import json
import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ... import project, storage
from ...model import gltf
from ...model.prefabs import Prefab

# How many of its objects a file is known again by.
_MARKS = 8


class _Known(NamedTuple):
    first: Path
    # The ids and names of some of its objects. Of a file that was never read, its holder's name.
    marks: list[str]


class Placed(NamedTuple):
    holder: str
    file: Path
    prefab: Prefab | None


def first_paths(scene: Any, level: Path, placed: Iterable[Placed]) -> dict[str, str]:
    """Remember these files, and return the `moved` of the level's `extras_meta`."""
    prefabs, held = dict[Path, Prefab | None](), dict[Path, set[str]]()
    for holder, file, prefab in placed:
        held.setdefault(file, set()).add(f"held by {holder}")
        prefabs |= {file: prefab} if prefab is None else _with_nested(prefab, prefabs)
    if not prefabs:
        return {}
    known = _recalled(scene, level.parent, prefabs)
    gone = {file: each for file, each in known.items() if file not in prefabs}
    # The loader also reads what a prefab says of those nested in it.
    inner = {now: first for each in prefabs.values() if each for now, first in _moved(each.file)}
    # Holders' own files come first, since those nested in them may have moved along.
    for file in sorted(prefabs, key=lambda file: (file not in held, file)):
        prefab = prefabs[file]
        marks = {f"{part.ids[-1]} {part.name}" for part in prefab.parts} if prefab else set()
        if file not in known:
            earlier = _best_match(file, marks | held.get(file, set()), gone)
            first = earlier or _moved_along(file, known, prefabs) or inner.get(file, file)
            first = first if _is_in_project(first, file, level) else file
            known[file] = _Known(first, sorted(held.get(file, ()))[:1])
        if marks:
            known[file] = known[file]._replace(marks=heapq.nsmallest(_MARKS, marks))
    # On Windows there is no way from one drive to another, and the export says so.
    with contextlib.suppress(ValueError):
        _remember(scene, level.parent, known)
        moved = (file for file in sorted(prefabs) if known[file].first != file or file in inner)
        return {_from(level.parent, f): _from(level.parent, known[f].first) for f in moved}
    return {}


def _is_in_project(first: Path, file: Path, level: Path) -> bool:
    """No game loaded a prefab from the artist's own folders, and their names must not ship."""
    inside = (level.parent.parent, file, project.absolute("//") if bpy.data.filepath else file)
    shared = (folder for folder in level.parents if all(p.is_relative_to(folder) for p in inside))
    return first.is_relative_to(next(shared, level.parent))


def _with_nested(prefab: Prefab, found: dict[Path, Prefab | None]) -> dict[Path, Prefab | None]:
    """The files of a prefab that are not among those found."""
    new: dict[Path, Prefab | None] = {}
    pending = [prefab]
    for each in pending:
        if each.files - found.keys() - new.keys():
            new[each.file.path] = each
            pending += (part.prefab for part in each.parts if part.prefab)
    return new


def _moved(file: gltf.File) -> list[tuple[Path, Path]]:
    table, folder = gltf.meta(file.json["asset"]).get("moved"), file.path.parent
    pairs = table.items() if isinstance(table, dict) else ()
    return [(gltf.located(now, folder), gltf.located(str(first), folder)) for now, first in pairs]


def _best_match(file: Path, marks: set[str], gone: dict[Path, _Known]) -> Path | None:
    """The first path of the file, no longer placed, that had most of its objects from this one."""

    def likeness(old: Path) -> tuple[float, bool]:
        had = gone[old].marks
        return len(marks.intersection(had)) / max(len(had), 1), old.name == file.name

    best = max(sorted(gone), key=likeness, default=None)
    return gone[best].first if best and likeness(best)[0] >= 0.5 else None


def _moved_along(
    file: Path, known: dict[Path, _Known], prefabs: dict[Path, Prefab | None]
) -> Path | None:
    """The first path of a nested file, if the folder of a prefab around it has moved whole."""
    for outer, (first, _) in known.items():
        prefab = prefabs.get(outer)
        is_inside = prefab and file in prefab.files and outer.parent in file.parents
        if is_inside and not first.parent.exists():
            return first.parent / file.relative_to(outer.parent)
    return None


def _recalled(scene: Any, folder: Path, placed: Collection[Path]) -> dict[Path, _Known]:
    """What the scene remembers, as paths from where its level was then, or from where it is now.

    The first is right if the level has moved, and the second if the .blend or the whole game has.
    """
    try:
        memory = json.loads(scene.gltf_components.placed_files)
        readings = [
            {
                gltf.located(path, start): _Known(gltf.located(first, start), marks)
                for path, (first, marks) in memory["files"].items()
            }
            for start in (folder, project.absolute(memory["folder"]))
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}
    return max(readings, key=lambda known: len(known.keys() & placed))


def _remember(scene: Any, folder: Path, known: dict[Path, _Known]) -> None:
    files = {
        _from(folder, file): (_from(folder, each.first), each.marks) for file, each in known.items()
    }
    text = json.dumps({"folder": project.portable(str(folder)), "files": files}, sort_keys=True)
    if storage.is_editable(scene) and scene.gltf_components.placed_files != text:
        scene.gltf_components.placed_files = text


def _from(folder: Path, file: Path) -> str:
    return Path(os.path.relpath(file, folder)).as_posix()
