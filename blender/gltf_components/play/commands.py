"""What Play runs.

A .blend names its manifest, and so chooses the project. To run a project is to run its code, so
Play runs only one that the user has put in the preferences, with the command that stands there.
"""

import os
import shlex
import shutil
from pathlib import Path
from typing import Any

from .. import preferences, project
from .process import Command


class CommandError(Exception):
    """There is nothing that Play may run."""


def project_folder() -> Path | None:
    """The nearest folder above the manifest that is a Rust project, or is in the preferences."""
    if not (manifest := project.manifest_path()) or project.is_unreachable(manifest):
        return None
    # The user has to see where links lead.
    folders = Path(os.path.realpath(project.absolute(manifest).parent), "manifest").parents
    return next((f for f in folders if allowed(f) or os.path.isfile(f / "Cargo.toml")), None)


def allowed(folder: Path) -> Any:
    """The `preferences.Game` of exactly this folder, or None."""
    games = (game for game in preferences.get().games if os.path.isabs(game.folder))
    return next((game for game in games if Path(os.path.realpath(game.folder)) == folder), None)


def command(level: Path, asset_root: Path | None) -> Command:
    """The game's, or the viewer's if there is no game. Raises CommandError."""
    if (folder := project_folder()) is None:
        return _viewer(level, asset_root)
    if not (game := allowed(folder)):
        raise CommandError(f"Play has not been allowed to run the project in {folder}")
    name, *arguments = _words(game.command)
    # A path may start at the project, which the user has agreed to run.
    program = _program(folder / name) if os.path.dirname(name) else _installed(name)
    if not program:
        raise CommandError(f"Cannot find the program '{name}'. Install it, or change Command")
    return Command([program, *arguments], folder)


def _viewer(level: Path, asset_root: Path | None) -> Command:
    name = preferences.get().viewer
    if not (program := _program(Path(name)) if os.path.isabs(name) else _installed(name)):
        raise CommandError(
            f"This level has no game, and the viewer '{name}' is not installed."
            " Choose the game's manifest, or give the viewer's path in the add-on's preferences"
        )
    root = ["--root", str(asset_root)] if asset_root else []
    # Nobody has vouched for the level's folder, and a program may load libraries from its own.
    return Command([program, str(level), *root], Path(program).parent)


def _words(text: str) -> list[str]:
    words = shlex.shlex(text, posix=True)
    # A backslash belongs to a Windows path.
    words.whitespace_split, words.escape, words.commenters = True, "", ""
    try:
        return list(words) or preferences.DEFAULT_COMMAND.split()
    except ValueError:
        raise CommandError(f"A quotation mark is not closed in the command: {text}") from None


def _installed(name: str) -> str | None:
    """Unlike Windows, this never looks in the current folder, which may be a stranger's."""
    # Blender that was started from the desktop may lack the folder that rustup adds for shells.
    cargo = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", "bin")
    folders = filter(os.path.isabs, [*os.get_exec_path(), str(cargo)])
    return next(filter(None, (_program(Path(folder, name)) for folder in folders)), None)


def _program(file: Path) -> str | None:
    endings = (".exe", ".cmd", ".bat", "") if os.name == "nt" else ("",)
    return next(filter(None, (shutil.which(f"{file}{ending}") for ending in endings)), None)
