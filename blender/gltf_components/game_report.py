"""What the game found in its last load of a level, which it writes to a file beside the level.

The file is only ever shown as text. Nothing in it is run, opened or followed.
"""

import json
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


class GameReport(NamedTuple):
    is_loaded: bool
    # Its errors and warnings, without the notes.
    problems: tuple[Problem, ...]
    # Whether the level has been exported since.
    is_outdated: bool = False


_shown: GameReport | None = None


def read(scene: Any) -> GameReport | None:
    path = scene.gltf_components_level.path
    if not path or project.is_unreachable(path):
        return None
    level = project.absolute(path)
    file = level.parent / f"{level.name}.report.json"
    try:
        status = file.stat()
        is_outdated = level.stat().st_mtime_ns > status.st_mtime_ns
    except (OSError, ValueError):
        return None
    if not file.is_file():
        return None
    return _parse(file, status.st_mtime_ns, status.st_size)._replace(is_outdated=is_outdated)


@lru_cache(maxsize=8)
def _parse(file: Path, _modified: int, size: int) -> GameReport:
    try:
        if size > _MAX_BYTES:
            raise ValueError("it is too large")
        report = json.loads(file.read_bytes())
        if report["version"] > VERSION:
            raise ValueError("it is from a newer game; update the add-on")
        found = (each for each in report["diagnostics"] if each["severity"] != "note")
        problems = sorted(map(_problem, found), key=lambda problem: not problem.is_error)
        return GameReport(bool(report["loaded"]), tuple(problems))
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
