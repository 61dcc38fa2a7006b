"""A folder of files that are named by their content, and removing those that no level uses."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from .assets import digest

# How long a game may take from reading a level to reading its buffers.
GRACE_SECONDS = 5.0
# No file takes this long from one of its bytes to the next.
_ABANDONED_SECONDS = 60
_NAMED_BY_CONTENT = re.compile(r"[0-9a-f]{16}\.(?:bin|png|jpg|webp|hdr)")
_PATH_BY_CONTENT = re.compile(rf'"([^"]*)/({_NAMED_BY_CONTENT.pattern})"')
_UNFINISHED = re.compile(r"\.(.+)\.\d+\.unfinished")

# What changes whenever a file is written or replaced. None stands for a file that is not there.
Status = tuple[int, int, int, int] | None


class Store:
    """One level's view of such a folder. Other levels may use it too."""

    def __init__(self, folder: Path, other_levels: Callable[[], list[Path] | None]) -> None:
        """`other_levels` lists those that may use it, or gives None if it cannot."""
        self.folder, self._other_levels = folder, other_levels
        # For each file that the level does not use, since when by `time.monotonic`.
        self.unused: dict[str, float] = {}
        # Whether a file had the content that its name says, when it had this status.
        self._checked: dict[str, tuple[Status, bool]] = {}

    def write(self, files: Mapping[str, Sequence[Any]]) -> None:
        """Write those that are missing or damaged. Raises OSError."""
        for name, pieces in files.items():
            if not self._is_whole(name):
                self.folder.mkdir(exist_ok=True)
                replace(self.folder / name, pieces)
                self._checked[name] = status(self.folder / name), True

    def _is_whole(self, name: str) -> bool:
        """Whether a file has the content that its name says, which also shows that it is ours."""
        if (now := status(file := self.folder / name)) is None:
            return False
        if name not in self._checked or self._checked[name][0] != now:
            try:
                self._checked[name] = now, name.startswith(digest([file.read_bytes()]))
            except OSError:
                return False
        return self._checked[name][1]

    def note_unused(self, used: set[str], before: set[str], replaced: Status, own: Status) -> None:
        """`before` has the last version's files, and `replaced` its status if it is not ours."""
        now, earlier, self.unused = time.monotonic(), self.unused, {}
        for name in filter(_NAMED_BY_CONTENT.fullmatch, names_in(self.folder) - used):
            self.unused[name] = earlier.get(name, now)
            # What even the replaced version did not use has been unused since that was written.
            if replaced and own and name not in before:
                written = max(replaced[0], (status(self.folder / name) or replaced)[0])
                self.unused[name] -= max(own[0] - written, 0) / 1e9

    def clean_up(self, is_shared: bool) -> None:
        """Remove the files that no level has used for `GRACE_SECONDS`."""
        now = time.monotonic()
        due = {name for name, since in self.unused.items() if now - since >= GRACE_SECONDS}
        self.unused = {name: since for name, since in self.unused.items() if name not in due}
        others = self._other_levels() if due else None
        if others is None:
            return
        for other in others:
            due -= used_by(other, self.folder.name)
        # A game may still be reading the version that another level had a moment ago.
        times = (found[0] / 1e9 for found in map(status, others) if found)
        if is_shared and any(abs(time.time() - each) < GRACE_SECONDS for each in times):
            self.unused |= dict.fromkeys(due, now)
            return
        for name in filter(self._is_whole, due):
            # On Windows a game may have it open. A later export removes it.
            with contextlib.suppress(OSError):
                (self.folder / name).unlink()
                del self._checked[name]
        # This fails unless the folder is empty.
        with contextlib.suppress(OSError):
            self.folder.rmdir()


def remove_unfinished(folder: Path, name: str | None = None) -> None:
    """Remove what a killed Blender left half written, and not what a running one writes."""
    for found in filter(None, map(_UNFINISHED.fullmatch, names_in(folder))):
        with contextlib.suppress(OSError):
            is_old = time.time() - (folder / found[0]).stat().st_mtime > _ABANDONED_SECONDS
            if is_old and name in (None, found[1]):
                (folder / found[0]).unlink()


def status(file: Path) -> Status:
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_ctime_ns, found.st_ino, found.st_size


def names_in(folder: Path) -> set[str]:
    return set(os.listdir(folder)) if folder.is_dir() else set()


# By a level's path: its status when it was read, and each file that it names with its folder.
_uses: dict[Path, tuple[Status, list[tuple[str, str]]]] = {}


def used_by(level: Path, folder: str | None = None) -> set[str]:
    """The files named by content that a level uses, in any folder or in the one given."""
    now = status(level)
    if _uses.get(level, (None,))[0] != now or level not in _uses:
        text = ""
        with contextlib.suppress(OSError), level.open("rb") as stream:
            header = stream.read(20)
            size = int.from_bytes(header[12:16], "little") if header.startswith(b"glTF") else -1
            text = stream.read(size).decode(errors="replace")
        paths = _PATH_BY_CONTENT.findall(text)
        # A buffer's or an image's path is percent-encoded, and a component's is not.
        _uses[level] = now, [*paths, *((unquote(above), name) for above, name in paths)]
    return {name for above, name in _uses[level][1] if folder is None or above.endswith(folder)}


def replace(file: Path, pieces: Iterable[Any]) -> None:
    # Beside the file, because a rename is only atomic within one file system.
    unfinished = file.with_name(f".{file.name}.{os.getpid()}.unfinished")
    try:
        with unfinished.open("wb", buffering=1 << 18) as stream:
            stream.writelines(pieces)
        move(unfinished, file)
    finally:
        unfinished.unlink(missing_ok=True)


def move(source: Path, file: Path) -> None:
    """Rename over a file. Windows refuses that while a game has it open, but lets it move aside."""
    try:
        os.replace(source, file)
    except PermissionError:
        if not file.is_file():
            raise
        os.replace(file, aside := file.with_name(f".{file.name}.{time.time_ns()}.unfinished"))
        try:
            os.replace(source, file)
        except OSError:
            os.replace(aside, file)
            raise
        with contextlib.suppress(OSError):
            aside.unlink()
