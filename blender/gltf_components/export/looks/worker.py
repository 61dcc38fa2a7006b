"""The script that the baker's second Blender runs: `worker.py -- PACKAGE FOLDER`."""

import os
import pickle
import sys
import traceback
import types
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import bpy

# What a job makes, by name.
Files = dict[str, bytes]

# The file in the folder that says why a job failed.
FAILURE = "failure"


class Copy(NamedTuple):
    """Where to find a data-block."""

    file: Path
    # The name of its list in `bpy.data`.
    kind: str
    name: str
    # The size and pixels of each image that has unsaved changes, by its name.
    painted: dict[str, tuple[tuple[int, int], Any]]


class Task(NamedTuple):
    copy: Copy | None
    function: Callable[..., Files]
    arguments: tuple[Any, ...]
    result: Path


def _load(copy: Copy) -> Any:
    with bpy.data.libraries.load(str(copy.file)) as (_, wanted):
        setattr(wanted, copy.kind, [copy.name])
    block = getattr(wanted, copy.kind)[0]
    for group in [group for group in bpy.data.node_groups if group.library]:
        group.make_local()
    # The copy has the values of the frame that is exported, which keys and drivers would replace.
    for each in filter(None, (block, block.node_tree, *bpy.data.node_groups)):
        each.animation_data_clear()
    for name, (size, pixels) in copy.painted.items():
        old = bpy.data.images[name]
        new = bpy.data.images.new(name, *size, alpha=True, float_buffer=old.is_float)
        new.alpha_mode = old.alpha_mode
        if not old.is_float or old.colorspace_settings.is_data:
            new.colorspace_settings.name = old.colorspace_settings.name
        new.pixels.foreach_set(pixels)
        old.user_remap(new)
    return block


def _do(task: Task) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.use_denoising = "CYCLES", False
    files = task.function(task.copy and _load(task.copy), *task.arguments)
    unfinished = task.result.with_suffix(f".{os.getpid()}")
    with zipfile.ZipFile(unfinished, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    unfinished.replace(task.result)


def _main(package: str, folder: Path) -> None:
    # The tasks name the add-on's modules as the first Blender knows them.
    sys.modules[package] = module = types.ModuleType(package)
    module.__path__ = [str(Path(__file__).parents[2])]
    code = 0
    try:
        for file in sorted(folder.glob("*.task")):
            _do(pickle.loads(file.read_bytes()))
    except Exception as error:
        traceback.print_exc()
        (folder / FAILURE).write_text(str(error).strip() or repr(error), encoding="utf-8")
        code = 1
    # Some versions of the bpy package crash or hang as Python shuts down.
    os._exit(code)


if __name__ == "__main__":
    _main(sys.argv[-2], Path(sys.argv[-1]))
