"""Long work with Cycles, done in a second Blender and kept on disk.

That Blender gets a copy of one data-block for each job. So the artist's Blender never freezes and
their data is never touched, and to cancel is to end a process.
"""

import contextlib
import enum
import functools
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ..file.assets import digest
from . import graph, worker
from .worker import Files

# When the cache has grown past this, the results that were used longest ago are removed.
_CACHE_BYTES = 4 << 30
_POLL_SECONDS = 0.1


class Job(NamedTuple):
    # A hash of all that the result depends on, apart from the add-on and Blender.
    key: str
    # A material, a world or a light, or None for the view's table.
    block: Any
    # The second Blender calls it in an empty scene, with its copy of `block` and the arguments.
    function: Callable[..., Files]
    arguments: tuple[Any, ...] = ()


class BakeError(Exception):
    """A job has failed."""


class Unfinished(Exception):
    """The export needs results that are now being made. Export again when they are."""


class Patience(enum.Enum):
    """What an export does about results that are not in the cache."""

    WAIT = enum.auto()
    # Raise `Unfinished`.
    COME_BACK = enum.auto()
    # Go on without them, as Live does.
    DO_WITHOUT = enum.auto()


_patience = Patience.WAIT
_bakers: "weakref.WeakSet[Baker]" = weakref.WeakSet()


@contextlib.contextmanager
def patience(chosen: Patience) -> Iterator[None]:
    global _patience
    before, _patience = _patience, chosen
    try:
        yield
    finally:
        _patience = before


def progress() -> str:
    """What is being baked, in words, or nothing."""
    batches = (each.batch for each in _bakers if each.batch)
    return next((batch.describe() for batch in batches if batch.is_running), "")


def behind() -> list["Baker"]:
    """Those whose results Live has done without, unless the artist has cancelled them."""
    return [
        each for each in _bakers if each.missing and not (each.batch and each.batch.is_cancelled)
    ]


def cancel() -> None:
    """Stop all work. Live does not start the same jobs again."""
    for batch in filter(None, (each.batch for each in _bakers)):
        batch.cancel()


class Baker:
    """Gets the results of one user's jobs, and holds on to the latest."""

    def __init__(self) -> None:
        self._results: dict[str, Files] = {}
        self.missing: set[str] = set()
        self.batch: _Batch | None = None
        # The batch's state when its results were last looked for.
        self._seen: tuple[int, bool] | None = None
        _bakers.add(self)

    @property
    def has_news(self) -> bool:
        """Whether asking for the same results again would start a job, or give more of them."""
        return bool(self.missing) and (self.batch is None or self.batch.state != self._seen)

    @property
    def is_working(self) -> bool:
        return bool(self.batch and self.batch.is_running)

    def results(self, jobs: Iterable[Job]) -> dict[str, Files]:
        """By key. Only Live is given fewer than it asks for. May raise BakeError and Unfinished."""
        wanted, asked_before = {job.key: job for job in jobs}, self.missing
        self._seen = self.batch.state if self.batch else None
        missing = self._load(wanted)
        batch = self.batch
        if batch and not (missing and batch.will_do(self.missing)):
            batch.cancel()
            batch = self.batch = None
        # During a drag each export asks for other jobs, and none is worth starting.
        is_settled = _patience != Patience.DO_WITHOUT or self.missing == asked_before
        if missing and not batch and is_settled:
            batch = self.batch = _Batch(missing)
            self._seen = 0, True
        if batch and _patience == Patience.WAIT:
            batch.wait()
            self._seen, missing = batch.state, self._load(wanted)
        if batch and missing and self._seen and not self._seen[1] and not batch.is_cancelled:
            # Live would only fail again and again, but the next Export Level tries anew.
            self.batch = batch if _patience == Patience.DO_WITHOUT else None
            raise BakeError(batch.failure())
        if missing and _patience == Patience.COME_BACK:
            raise Unfinished
        return self._results

    def _load(self, wanted: dict[str, Job]) -> list[Job]:
        """Take what the cache has, and return the other jobs."""
        found = {key: self._results.get(key) or _read(job) for key, job in wanted.items()}
        self._results = {key: files for key, files in found.items() if files}
        self.missing = wanted.keys() - self._results.keys()
        return [job for key, job in wanted.items() if key in self.missing]


class _Batch:
    """One run of the second Blender, which does some jobs in order."""

    def __init__(self, jobs: list[Job]) -> None:
        _prune_cache()
        self._keys = {job.key for job in jobs}
        self._names = [job.block.name if job.block else "View Transform" for job in jobs]
        self._files = list(map(_cache_file, jobs))
        self.is_cancelled = False
        self._folder = folder = Path(tempfile.mkdtemp(prefix="gltf-components-"))
        copies: dict[Any, worker.Copy | None] = {None: None}
        for index, (job, file) in enumerate(zip(jobs, self._files, strict=True)):
            if job.block not in copies:
                copies[job.block] = _copy(job.block, folder / f"{index}.blend")
            task = worker.Task(copies[job.block], job.function, job.arguments, file)
            (folder / f"{index:06}.task").write_bytes(pickle.dumps(task))
        # The bpy package has no program of its own.
        blender = [bpy.app.binary_path, "-b", "--factory-startup", "-noaudio", "--python"]
        program = blender if bpy.app.binary_path else [sys.executable]
        package = __name__.removesuffix(".export.looks.baker")
        with (folder / "log").open("wb") as log:
            self._process = subprocess.Popen(
                [*program, worker.__file__, "--", package, str(folder)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        self._end = weakref.finalize(self, _end, self._process, folder)

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    @property
    def state(self) -> tuple[int, bool]:
        """How many jobs are done, and whether more will be."""
        is_running = self.is_running
        return sum(file.exists() for file in self._files), is_running

    def will_do(self, keys: set[str]) -> bool:
        """Whether it has these jobs. Live alone abides by their being cancelled."""
        is_void = self.is_cancelled and _patience != Patience.DO_WITHOUT
        return keys <= self._keys and not is_void

    def _current(self) -> int:
        return min(self.state[0], len(self._names) - 1)

    def describe(self) -> str:
        index = self._current()
        return f"Baking '{self._names[index]}' ({index + 1} of {len(self._names)})"

    def wait(self) -> None:
        said = ""
        try:
            while self.is_running:
                if said != (now := self.describe()):
                    print(f"glTF Components: {(said := now)}", flush=True)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(_POLL_SECONDS)
        except KeyboardInterrupt:
            self.cancel()
            raise

    def failure(self) -> str:
        reason = f"the second Blender ended with code {self._process.returncode}"
        with contextlib.suppress(OSError):
            reason = (self._folder / worker.FAILURE).read_text(encoding="utf-8")
        return f"cannot bake '{self._names[self._current()]}': {reason}"

    def cancel(self) -> None:
        self.is_cancelled = True
        self._end()


def _end(process: "subprocess.Popen[bytes]", folder: Path) -> None:
    process.kill()
    process.wait()
    shutil.rmtree(folder, ignore_errors=True)


def _copy(block: Any, file: Path) -> worker.Copy:
    """Writing a library adds nothing to the open file, so Blender evaluates nothing again."""
    if block.library:
        file = Path(bpy.path.abspath(block.library.filepath))
    else:
        bpy.data.libraries.write(str(file), {block}, path_remap="ABSOLUTE", fake_user=True)
    kind = next(k for k in ("materials", "worlds", "lights") if block in getattr(bpy.data, k)[:])
    images = filter(graph.is_painted, graph.images(block.node_tree))
    painted = {image.name: (image.size[:], graph.pixels(image)) for image in images}
    return worker.Copy(file, kind, block.name, painted)


def _cache() -> Path:
    return Path(bpy.utils.user_resource("DATAFILES", path="gltf_components_bakes", create=True))


@functools.cache
def _edition() -> str:
    """Another Blender, or other code in this folder, may give other results."""
    sources = (file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
    return digest([bpy.app.version_string.encode(), *sources])


def _cache_file(job: Job) -> Path:
    return _cache() / f"{digest([f'{_edition()} {job.function.__name__} {job.key}'.encode()])}.zip"


def _read(job: Job) -> Files | None:
    file = _cache_file(job)
    try:
        with zipfile.ZipFile(file) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        os.utime(file)
    except FileNotFoundError:
        return None
    except zipfile.BadZipFile:
        file.unlink(missing_ok=True)
        return None
    return files


def _prune_cache() -> None:
    # Another Blender may be doing the same.
    with contextlib.suppress(OSError):
        statuses = {file: file.stat() for file in _cache().iterdir()}
        size = 0
        for file in sorted(statuses, key=lambda file: -statuses[file].st_mtime):
            size += statuses[file].st_size
            if size > _CACHE_BYTES:
                file.unlink()
