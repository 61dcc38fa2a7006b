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
_NAMED_BY_CONTENT = re.compile(r"[0-9a-f]{16}\.(?:bin|png|jpg|webp)")
_UNFINISHED = re.compile(r"\.(.+)\.\d+\.unfinished")
# On Windows a file cannot be replaced while a game has it open, which is never for long.
_REPLACE_PAUSES = (0.005, 0.02, 0.1, 0.4) if os.name == "nt" else ()


class LevelFiles:
    """One level on disk."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.is_binary = file.suffix.lower() == ".glb"
        self.folder = file.with_name(f"{file.stem}.files")
        # The files that each recent version uses and when it was replaced, the oldest first.
        self._retired: list[tuple[set[str], float]] = []
        self._current: set[str] = set()
        # Files in the folder that are known to be from an export, or not to be.
        self._is_ours: dict[str, bool] = {}
        self._status: Any = None

    @property
    def is_intact(self) -> bool:
        """Whether the level is still as it was last written."""
        return self._status is not None and self._status == _status(self.file)

    @property
    def has_retired(self) -> bool:
        return bool(self._retired)

    def write(self, text: Sequence[bytes], body: Body, versions_kept: int) -> None:
        """Raises OSError. The files of some earlier versions stay, for games that are reading."""
        self.file.parent.mkdir(parents=True, exist_ok=True)
        if not self.is_intact:
            self._take_over()
        present = _names_in(self.folder)
        for name, pieces in body.files.items():
            if name not in present or not self._is_whole(name):
                self.folder.mkdir(exist_ok=True)
                _replace(self.folder / name, pieces)
                self._is_ours[name] = True
        start = time.monotonic()
        _replace(self.file, _glb(text, body.chunk) if self.is_binary else text)
        if time.monotonic() - start > _SLOW_WRITE_SECONDS:
            os.utime(self.file)
        self._status = _status(self.file)
        if self._current - body.files.keys():
            self._retired.append((self._current, time.monotonic()))
        self._current = set(body.files)
        del self._retired[: max(len(self._retired) - versions_kept, 0)]
        self.clean_up()

    def _take_over(self) -> None:
        """Note the level that is there, and remove what a killed Blender left half written."""
        self._current, self._is_ours = set() if self.is_binary else _used_by(self.file), {}
        for folder in (self.file.parent, self.folder):
            for found in filter(None, map(_UNFINISHED.fullmatch, _names_in(folder))):
                if found[1] == self.file.name or folder == self.folder:
                    (folder / found[0]).unlink(missing_ok=True)

    def _is_whole(self, name: str) -> bool:
        """Whether a file has the content that its name says, which shows that it is ours."""
        if name not in self._is_ours:
            try:
                self._is_ours[name] = name.startswith(digest([(self.folder / name).read_bytes()]))
            except OSError:
                return False
        return self._is_ours[name]

    def clean_up(self, grace: float = GRACE_SECONDS) -> None:
        """Remove the buffers and images that no level has used for `grace` seconds."""
        now = time.monotonic()
        self._retired = [each for each in self._retired if now - each[1] < grace]
        if self.is_binary or not self.is_intact:
            return
        unused = _names_in(self.folder).difference(self._current, *(n for n, _ in self._retired))
        unused = {n for n in unused if _NAMED_BY_CONTENT.fullmatch(n) and self._is_whole(n)}
        # A copy of the level, made beside it, still uses this folder.
        for other in self.file.parent.glob("*.[gG][lL][tT][fF]") if unused else ():
            if other != self.file:
                unused -= _used_by(other, self.folder.name)
        for name in unused:
            # On Windows a game may have it open. A later export removes it.
            with contextlib.suppress(OSError):
                (self.folder / name).unlink()
                del self._is_ours[name]
        if unused and not self._current:
            with contextlib.suppress(OSError):
                self.folder.rmdir()


def _status(file: Path) -> Any:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def _names_in(folder: Path) -> set[str]:
    return set(os.listdir(folder)) if folder.is_dir() else set()


# By a level's path: its status when it was read, and each file that it names with its folder.
_uses: dict[Path, tuple[Any, list[tuple[str, str]]]] = {}


def _used_by(level: Path, folder: str | None = None) -> set[str]:
    """The files named by content that a .gltf uses, in any folder or in the one given."""
    status = _status(level)
    if _uses.get(level, (None,))[0] != status or level not in _uses:
        text = ""
        with contextlib.suppress(OSError):
            text = level.read_text(encoding="utf-8", errors="replace")
        uris = (unquote(uri).rpartition("/") for uri in re.findall(r'"uri"\s*:\s*"([^"]*)"', text))
        _uses[level] = status, [(above, name) for above, _, name in uris if len(name) < 32]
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
