"""What the game found in its last load of a level, which it writes to a file beside the level.

The file is only ever shown as text. Nothing in it is run, opened or followed.
"""

import json
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from . import project
from .export.report import Problem
from .hooks import Hooks

VERSION = 1
_POLL_SECONDS = 0.5
# Far above a real report, and small enough to parse while a panel is drawn.
_MAX_BYTES = 8 << 20
# The length of what stands before the JSON in a .glb.
_GLB_HEADERS = 20


class GameReport(NamedTuple):
    is_loaded: bool
    # Its errors and warnings, without the notes.
    problems: tuple[Problem, ...]
    # The checksum of the export that it is about, if it says.
    export: str | None = None
    # Whether the level's file is another export by now.
    is_outdated: bool = False


class _Stamp(NamedTuple):
    """What changes when a file is written or replaced."""

    inode: int
    modified: int
    size: int

    @classmethod
    def of(cls, file: Path) -> "_Stamp":
        status = file.stat()
        return cls(status.st_ino, status.st_mtime_ns, status.st_size)


_shown: GameReport | None = None


def read(scene: Any) -> GameReport | None:
    path = scene.gltf_components_level.path
    if not path or project.is_unreachable(path):
        return None
    level = project.absolute(path)
    file = level.parent / f"{level.name}.report.json"
    try:
        if not (file.is_file() and level.is_file()):
            return None
        report = _parse(file, _Stamp.of(file))
        export = _checksum(level, _Stamp.of(level))
        return report._replace(is_outdated=report.export not in (None, export))
    except (OSError, ValueError):
        return None


@lru_cache(maxsize=8)
def _checksum(level: Path, _stamp: _Stamp) -> str:
    """The CRC-32 of a file up to the end of its JSON, which the game works out in the same way."""
    with level.open("rb") as file:
        head = file.read(_GLB_HEADERS)
        is_glb = head.startswith(b"glTF")
        rest = file.read(int.from_bytes(head[-8:-4], "little") if is_glb else -1)
    return f"{zlib.crc32(rest, zlib.crc32(head)):08x}"


@lru_cache(maxsize=8)
def _parse(file: Path, stamp: _Stamp) -> GameReport:
    try:
        if stamp.size > _MAX_BYTES:
            raise ValueError("it is too large")
        report = json.loads(file.read_bytes())
        if report["version"] > VERSION:
            raise ValueError("it is from a newer game; update the add-on")
        found = (each for each in report["diagnostics"] if each["severity"] != "note")
        problems = sorted(map(_problem, found), key=lambda problem: not problem.is_error)
        return GameReport(bool(report["loaded"]), tuple(problems), report.get("export"))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        reason = str(error) if isinstance(error, ValueError) else repr(error)
        return GameReport(True, (Problem(False, "", f"cannot read {file.name}: {reason}"),))


def _problem(diagnostic: dict[str, Any]) -> Problem:
    node, chain = diagnostic.get("node"), diagnostic.get("prefab_chain") or ()
    # A fault inside a prefab leads to the object that holds the prefab.
    in_level = chain[0]["node"] if chain else node
    where = [f"'{in_level}'" if in_level else None]
    if chain:
        where.append(f"'{node}' in {diagnostic['file']}" if node else diagnostic["file"])
    message = ": ".join(filter(None, (diagnostic.get("key"), diagnostic["message"])))
    if advice := diagnostic.get("help"):
        message += f"; {advice}"
    if (count := diagnostic.get("count", 1)) > 1:
        message += f" ({count} times)"
    owner = ": ".join(filter(None, where))
    is_error = diagnostic["severity"] == "error"
    return Problem(is_error, _printable(owner), _printable(message), _printable(in_level or ""))


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text[:1000])


def _poll() -> float:
    global _shown
    windows = bpy.context.window_manager.windows
    if windows and (report := read(windows[0].scene)) != _shown:
        _shown = report
        project.redraw()
    return _POLL_SECONDS


def register() -> None:
    bpy.app.timers.register(_poll, persistent=True)


unregister = Hooks(timers=[_poll]).unregister
