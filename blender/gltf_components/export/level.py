"""Export Level: the stock exporter with the right options, and a file that appears whole."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from .. import project
from .hook import Hook, Job
from .report import Report

FORMATS = {".glb": "GLB", ".gltf": "GLTF_SEPARATE"}

_OPTIONS = {
    "export_yup": True,
    "export_apply": True,
    "export_extras": True,
    # Without these two, cameras and lights get no node to carry their components.
    "export_cameras": True,
    "export_lights": True,
    "use_active_scene": True,
}


def export_level(scene: Any, path: str) -> Report:
    """Write `scene` to `path`, unless the report has errors."""
    report = Report()
    file = project.absolute(path)
    if not path:
        report.error(None, "the scene has no file to export to; set Export To in the Level panel")
    elif file.suffix.lower() not in FORMATS:
        report.error(None, f"choose a .glb or .gltf file to export to, not '{path}'")
    elif path.startswith("//") and not bpy.data.filepath:
        report.error(None, f"save the .blend first, because '{path}' is relative to it")
    else:
        try:
            _export(scene, Job(file, report))
        except OSError as error:
            report.error(None, f"cannot write {file}: {error.strerror}")
    return report


def _export(scene: Any, job: Job) -> None:
    folder = job.file.parent
    folder.mkdir(parents=True, exist_ok=True)
    # Beside the level, because a rename is only atomic within one file system.
    with tempfile.TemporaryDirectory(prefix=".export-", dir=folder) as temporary:
        level = Path(temporary, job.file.with_suffix(job.file.suffix.lower()).name)
        _run_exporter(scene, level, job)
        if job.report.errors:
            return
        # The level goes last: a game that sees it change finds its buffers and textures there.
        for part in Path(temporary).iterdir():
            if part != level:
                part.replace(folder / part.name)
        level.replace(job.file)


def _run_exporter(scene: Any, file: Path, job: Job) -> None:
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    shown, window.scene = window.scene, scene
    Hook.job = job
    try:
        with _revealed(scene):
            bpy.ops.export_scene.gltf(
                filepath=str(file), export_format=FORMATS[file.suffix], **_OPTIONS
            )
    except (RuntimeError, AttributeError) as error:
        if not job.report.errors:
            job.report.error(None, f"Blender's glTF exporter failed: {error}")
    finally:
        Hook.job = None
        window.scene = shown
    if not job.finished and not job.report.errors:
        job.report.error(
            None, "the glTF exporter did not call the add-on; enable it in Preferences"
        )


@contextlib.contextmanager
def _revealed(scene: Any) -> Iterator[None]:
    """Have Blender evaluate disabled objects, which it would export at the origin, unmodified."""
    objects = list(scene.objects)
    # The scene's own collection can be neither excluded nor disabled.
    top = scene.collection.objects
    buried = {obj for obj in objects if not obj.visible_get()} - set(top)
    for collection in {obj.instance_collection for obj in objects} - {None}:
        objects += collection.all_objects
    disabled = [obj for obj in objects if obj.hide_viewport]
    try:
        for obj in buried:
            top.link(obj)
        for obj in disabled:
            obj.hide_viewport = False
        yield
    finally:
        for obj in disabled:
            obj.hide_viewport = True
        for obj in buried & set(top):
            top.unlink(obj)
