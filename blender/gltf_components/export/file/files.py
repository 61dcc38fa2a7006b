"""Writing a level so that a game finds it whole at every moment, even if Blender is killed.

Each file is written under another name and then renamed. A .gltf's buffers and images are named by
their content and come first, so the old level and the new one both have all that they need.
"""

import contextlib
import os
import re
import struct
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from .assets import digest
from .document import Body

# How long a game may take from reading a level to reading its buffers.
GRACE_SECONDS = 5.0
# Bevy's watcher passes over the renaming of a file that was created 0.3 s before or more. So a
# level that took nearly as long to write is touched afterwards.
_SLOW_WRITE_SECONDS = 0.25
# No file takes this long from one of its bytes to the next.
_ABANDONED_SECONDS = 60
_NAMED_BY_CONTENT = re.compile(r"[0-9a-f]{16}\.(?:bin|png|jpg|webp|hdr)")
_PATH_BY_CONTENT = re.compile(rf'"([^"]*)/({_NAMED_BY_CONTENT.pattern})"')
_UNFINISHED = re.compile(r"\.(.+)\.\d+\.unfinished")
# On Windows a file cannot be replaced while a game has it open, which is never for long.
_REPLACE_PAUSES = (0.005, 0.02, 0.1, 0.4) if os.name == "nt" else ()


# What changes whenever a file is written or replaced. None stands for a file that is not there.
Status = tuple[int, int, int, int] | None


class LevelFiles:
    """One level on disk. Another Blender, or a version control system, may be writing it too."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.is_binary = file.suffix.lower() == ".glb"
        self.folder = file.with_name(f"{file.stem}.files")
        self._status: Status = None
        # What was last written, and whether it has since been put back over another's version.
        self._written: tuple[Sequence[bytes], Body] | None = None
        self._was_restored = False
        # For each file in the folder that the level does not use, since when by `time.monotonic`.
        self._unused: dict[str, float] = {}
        # Whether a file had the content that its name says, when it had this status.
        self._checked: dict[str, tuple[Status, bool]] = {}

    @property
    def is_intact(self) -> bool:
        """Whether the level is still as it was last written."""
        return self._status is not None and self._status == status(self.file)

    @property
    def has_unused(self) -> bool:
        return bool(self._unused)

    def write(self, text: Sequence[bytes], body: Body) -> None:
        """Raises OSError. Earlier versions keep their files a while, for games that read them."""
        self.file.parent.mkdir(parents=True, exist_ok=True)
        if self._written and self.is_intact:
            replaced, before = None, set(self._written[1].files)
        else:
            replaced, before = status(self.file), _used_by(self.file)
            self._unused = {}
            self._remove_unfinished()
        self._write_parts(body)
        start = time.monotonic()
        _replace(self.file, _glb(text, body.chunk) if self.is_binary else text)
        if time.monotonic() - start > _SLOW_WRITE_SECONDS:
            os.utime(self.file)
        self._status, self._written, self._was_restored = status(self.file), (text, body), False
        # Another Blender may have removed one just before this version came to use it.
        self._write_parts(body)
        self._note_unused(body, before, replaced)
        self.clean_up()

    def mend(self) -> None:
        """Write again what has been lost or damaged since the last `write`. Raises OSError."""
        if self._written is None:
            return
        if self.is_intact:
            self._write_parts(self._written[1])
        # Two Live Blenders would otherwise replace each other's version for ever.
        elif not self._was_restored or not self.file.exists():
            self.write(*self._written)
            self._was_restored = True

    def _write_parts(self, body: Body) -> None:
        for name, pieces in body.files.items():
            if not self._is_whole(name):
                self.folder.mkdir(exist_ok=True)
                _replace(self.folder / name, pieces)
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

    def _note_unused(self, body: Body, before: set[str], replaced: Status) -> None:
        """`before` has the last version's files, and `replaced` its status if it is not ours."""
        now, earlier, self._unused = time.monotonic(), self._unused, {}
        for name in filter(_NAMED_BY_CONTENT.fullmatch, _names_in(self.folder) - set(body.files)):
            self._unused[name] = earlier.get(name, now)
            # What even the replaced version did not use has been unused since that was written.
            if replaced and self._status and name not in before:
                written = max(replaced[0], (status(self.folder / name) or replaced)[0])
                self._unused[name] -= max(self._status[0] - written, 0) / 1e9

    def _remove_unfinished(self) -> None:
        """Remove what a killed Blender left half written, and not what a running one writes."""
        for folder in (self.file.parent, self.folder):
            for found in filter(None, map(_UNFINISHED.fullmatch, _names_in(folder))):
                with contextlib.suppress(OSError):
                    is_old = time.time() - (folder / found[0]).stat().st_mtime > _ABANDONED_SECONDS
                    if is_old and (found[1] == self.file.name or folder == self.folder):
                        (folder / found[0]).unlink()

    def clean_up(self) -> None:
        """Remove the buffers and images that no level has used for `GRACE_SECONDS`."""
        # Whoever has replaced the level now looks after its folder.
        if not self.is_intact:
            self._unused = {}
        now = time.monotonic()
        due = {name for name, since in self._unused.items() if now - since >= GRACE_SECONDS}
        self._unused = {name: since for name, since in self._unused.items() if name not in due}
        due = set(filter(self._is_whole, due))
        # A copy of the level, made beside it, still uses this folder.
        for other in _levels_in(self.file.parent) if due else ():
            due -= _used_by(other, self.folder.name) if other != self.file else set()
        for name in due if self.is_intact else ():
            # On Windows a game may have it open. A later export removes it.
            with contextlib.suppress(OSError):
                (self.folder / name).unlink()
                del self._checked[name]
        if due:
            # This fails unless the folder is empty.
            with contextlib.suppress(OSError):
                self.folder.rmdir()


def status(file: Path) -> Status:
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_ctime_ns, found.st_ino, found.st_size


def destination(file: Path) -> Path:
    """The file that an export to this path writes. Replacing a symbolic link would break it."""
    return Path(os.path.realpath(file)) if os.path.islink(file) else file


def link_folder(link: Path, file: Path) -> None:
    """Let a .gltf that is read through a symbolic link find its other files there too."""
    folder = LevelFiles(file).folder
    if link != file and folder.is_dir():
        # This fails if something has the name already, such as the link from an earlier export.
        with contextlib.suppress(OSError):
            way = os.path.relpath(folder, os.path.realpath(link.parent))
            link.with_name(folder.name).symlink_to(way, target_is_directory=True)


def _levels_in(folder: Path) -> list[Path]:
    return [folder / name for name in _names_in(folder) if name.lower().endswith((".glb", ".gltf"))]


def _names_in(folder: Path) -> set[str]:
    return set(os.listdir(folder)) if folder.is_dir() else set()


# By a level's path: its status when it was read, and each file that it names with its folder.
_uses: dict[Path, tuple[Status, list[tuple[str, str]]]] = {}


def _used_by(level: Path, folder: str | None = None) -> set[str]:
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


def _glb(text: Sequence[bytes], chunk: list[bytes]) -> list[bytes]:
    padding = b" " * (-sum(map(len, text)) % 4)
    pieces = [struct.pack("<I4s", sum(map(len, text)) + len(padding), b"JSON"), *text, padding]
    size = 12 + sum(map(len, pieces)) + (8 + sum(map(len, chunk)) if chunk else 0)
    if size >= 1 << 32:
        raise OSError(0, "a .glb holds at most 4 GB; export a .gltf")
    if chunk:
        pieces += [struct.pack("<I4s", sum(map(len, chunk)), b"BIN\0"), *chunk]
    return [struct.pack("<4sII", b"glTF", 2, size), *pieces]


def _replace(file: Path, pieces: Iterable[Any]) -> None:
    # Beside the file, because a rename is only atomic within one file system.
    unfinished = file.with_name(f".{file.name}.{os.getpid()}.unfinished")
    try:
        with unfinished.open("wb", buffering=1 << 18) as stream:
            stream.writelines(pieces)
        for pause in _REPLACE_PAUSES:
            with contextlib.suppress(PermissionError):
                unfinished.replace(file)
                return
            time.sleep(pause)
        unfinished.replace(file)
    finally:
        unfinished.unlink(missing_ok=True)
