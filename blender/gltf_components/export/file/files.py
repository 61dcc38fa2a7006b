"""Writing a level so that a game finds it whole at every moment, even if Blender is killed.

Each file is written under another name and then renamed. A .gltf's buffers and images are named by
their content and come first, so the old level and the new one both have all that they need.
"""

import contextlib
import os
import struct
import time
from collections.abc import Sequence
from pathlib import Path

from . import textures
from .document import Body
from .store import Status, Store, names_in, remove_unfinished, replace, status, used_by

# Bevy's watcher passes over the renaming of a file that was created 0.3 s before or more. So a
# level that took nearly as long to write is touched afterwards.
_SLOW_WRITE_SECONDS = 0.25


class LevelFiles:
    """One level on disk. Another Blender, or a version control system, may be writing it too."""

    def __init__(self, file: Path, root: Path | None = None) -> None:
        """With a `root`, the level shares its textures with the others below that folder."""
        self.file, self.root = file, root
        self.is_binary = file.suffix.lower() == ".glb"
        self.folder = file.with_name(f"{file.stem}.files")
        self._status: Status = None
        # What was last written, and whether it has since been put back over another's version.
        self._written: tuple[Sequence[bytes], Body] | None = None
        self._was_restored = False
        self._own = Store(self.folder, self._neighbours)
        self._shared = Store((root or file.parent) / textures.FOLDER, self._sharers)

    @property
    def way_to_textures(self) -> str | None:
        """From the level to the shared folder."""
        if self.root is None:
            return None
        return "../" * len(self.file.parent.relative_to(self.root).parts) + textures.FOLDER

    def _neighbours(self) -> list[Path]:
        """A copy of the level, made beside it, still uses its folder."""
        names = names_in(self.file.parent) - {self.file.name}
        return [self.file.with_name(n) for n in names if n.lower().endswith((".glb", ".gltf"))]

    def _sharers(self) -> list[Path] | None:
        found = textures.levels_below(self._shared.folder.parent)
        return found and [level for level in found if level != self.file]

    @property
    def is_intact(self) -> bool:
        """Whether the level is still as it was last written."""
        return self._status is not None and self._status == status(self.file)

    @property
    def has_unused(self) -> bool:
        return bool(self._own.unused or self._shared.unused)

    def write(self, text: Sequence[bytes], body: Body) -> None:
        """Raises OSError. Earlier versions keep their files a while, for games that read them."""
        self.file.parent.mkdir(parents=True, exist_ok=True)
        last = self._written[1] if self._written and self.is_intact else None
        if last:
            replaced, before = None, {*last.files, *last.textures}
        else:
            replaced, before = status(self.file), used_by(self.file)
            self._own.unused, self._shared.unused = {}, {}
            remove_unfinished(self.file.parent, self.file.name)
            remove_unfinished(self.folder)
            remove_unfinished(self._shared.folder)
        self._write_parts(body)
        start = time.monotonic()
        replace(self.file, _glb(text, body.chunk) if self.is_binary else text)
        if time.monotonic() - start > _SLOW_WRITE_SECONDS:
            os.utime(self.file)
        self._status, self._written, self._was_restored = status(self.file), (text, body), False
        # Another Blender may have removed one just before this version came to use it.
        self._write_parts(body)
        self._own.note_unused(set(body.files), before, replaced, self._status)
        # Finding out who uses the shared files means reading every level, so a drag does not.
        if not self.is_binary and not (last and last.textures.keys() == body.textures.keys()):
            self._shared.note_unused(set(body.textures), before, replaced, self._status)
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
        self._own.write(body.files)
        self._shared.write(body.textures)

    def clean_up(self) -> None:
        """Remove the buffers and images that no level has used for a while."""
        for store in (self._own, self._shared):
            # Whoever has replaced the level now looks after its files.
            if not self.is_intact:
                store.unused = {}
            store.clean_up(is_shared=store is self._shared)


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


def _glb(text: Sequence[bytes], chunk: list[bytes]) -> list[bytes]:
    padding = b" " * (-sum(map(len, text)) % 4)
    pieces = [struct.pack("<I4s", sum(map(len, text)) + len(padding), b"JSON"), *text, padding]
    size = 12 + sum(map(len, pieces)) + (8 + sum(map(len, chunk)) if chunk else 0)
    if size >= 1 << 32:
        raise OSError(0, "a .glb holds at most 4 GB; export a .gltf")
    if chunk:
        pieces += [struct.pack("<I4s", sum(map(len, chunk)), b"BIN\0"), *chunk]
    return [struct.pack("<4sII", b"glTF", 2, size), *pieces]
