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
    Hook.job = job
    try:
        with _shown(scene) as view_layer, _revealed(scene):
            # Before 5.0 the exporter takes transforms as they were when the scene was last shown.
            view_layer.update()
            bpy.ops.export_scene.gltf(
                filepath=str(file), export_format=FORMATS[file.suffix], **_OPTIONS
            )
    except (RuntimeError, AttributeError) as error:
        if not job.report.errors:
            job.report.error(None, f"Blender's glTF exporter failed: {error}")
    finally:
        Hook.job = None
    if not job.finished and not job.report.errors:
        job.report.error(
            None, "the glTF exporter did not call the add-on; enable it in Preferences"
        )


@contextlib.contextmanager
def _shown(scene: Any) -> Iterator[Any]:
    """Put a scene in the window, where the exporter looks for it. Yields its view layer."""
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    before = window.scene, window.view_layer
    # The exporter leaves Edit Mode too, but only in its own scene, and a mesh can be in both.
    if bpy.context.mode.startswith("EDIT") and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode="OBJECT")
    window.scene = scene
    try:
        # Blender 3.4 has just evaluated the scene, without telling the objects where they are.
        for part in _contents(scene) if scene != before[0] else ():
            part.update_tag()
        yield window.view_layer
    finally:
        window.scene, window.view_layer = before


@contextlib.contextmanager
def _revealed(scene: Any) -> Iterator[None]:
    """Have Blender evaluate disabled objects, which it would export at the origin, unmodified."""
    # The scene's own collection can be neither excluded nor disabled.
    top = scene.collection.objects
    buried = {obj for obj in scene.objects if not obj.visible_get()} - set(top)
    disabled = [part for part in _contents(scene) if part.hide_viewport]
    try:
        for obj in buried:
            top.link(obj)
        for part in disabled:
            part.hide_viewport = False
        yield
    finally:
        for part in disabled:
            part.hide_viewport = True
        for obj in buried & set(top):
            top.unlink(obj)


def _contents(scene: Any) -> set[Any]:
    """A scene's objects, and the collections and objects that they instance at any depth."""
    found, pending = set(), list(scene.objects)
    while pending:
        part = pending.pop()
        if part is None or part in found:
            continue
        found.add(part)
        if isinstance(part, bpy.types.Collection):
            pending += [*part.objects, *part.children]
        else:
            pending.append(part.instance_collection)
    return found
