"""Export Level: from a scene and a path to a file, or to the reasons why there is none."""

import atexit
import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy

from .. import project
from . import fingerprint, whole
from .builder import Builder
from .contents import scene_key, uid
from .entries import Changes
from .files import GRACE_SECONDS
from .report import Problems, Report
from .stage import Stage
from .stock import ExporterError

FORMATS = (".glb", ".gltf")

# What was made for each scene that has been exported since the file was opened, by `scene_key`.
_builders: dict[Any, Builder] = {}


def export_level(scene: Any, path: str, changes: Changes | None = None) -> Report:
    """Write `scene` to `path`, unless the report has errors. Live gives its `changes`."""
    report = Report()
    file = project.absolute(path)
    project.refresh()
    if project.error:
        report.error(None, project.error)
    if mistake := _mistake_in_path(scene, path, file):
        report.error(None, mistake)
    if report.errors:
        # The changes are not looked at, so the next export has to look at everything.
        forget()
        return report
    try:
        with _progress(shown=changes is None) as progress, Stage(scene) as stage:
            if whole.reason(scene):
                forget()
                whole.export(stage, file, report)
            else:
                report |= _build(stage, file, changes, progress)
    except OSError as error:
        report.error(None, f"cannot write {file}: {error.strerror}")
    except ExporterError as error:
        report.error(None, str(error))
    return report


def export_all() -> Report:
    """Export every scene that has a path. An error in one does not stop the others."""
    reports = [
        (scene, export_level(scene, scene.gltf_components_level.path))
        for scene in project.local_scenes()
        if scene.gltf_components_level.path
    ]
    return Report.merged(reports)


def _mistake_in_path(scene: Any, path: str, file: Path) -> str:
    if not path:
        return "the scene has no file to export to; set Export To in the Level panel"
    if file.suffix.lower() not in FORMATS:
        return f"choose a .glb or .gltf file to export to, not '{path}'"
    if project.is_unreachable(path):
        return f"{path} {project.UNREACHABLE}"
    if path.startswith("//") and not bpy.data.filepath:
        return f"save the .blend first, because '{path}' is relative to it"
    paths = {each: each.gltf_components_level.path for each in project.local_scenes()}
    # Letter case does not count, as it does not on Windows or macOS.
    same = str(file.resolve()).lower()
    rivals = [
        s for s, p in paths.items() if p and str(project.absolute(p).resolve()).lower() == same
    ]
    if scene in rivals and len(rivals) > 1:
        other = next(each for each in rivals if each != scene)
        return f"the scenes '{scene.name}' and '{other.name}' both export to {path}; change one"
    return ""


def _build(
    stage: Stage, file: Path, changes: Changes | None, progress: Callable[[float], None]
) -> Problems:
    for key in _builders.keys() - set(map(scene_key, bpy.data.scenes)):
        _builders.pop(key).files.clean_up(grace=0)
    builder = _builders.setdefault(scene_key(stage.scene), Builder(file))
    builder.move_to(file)
    try:
        problems = builder.build(stage, changes, progress)
    except ReferenceError:
        # Something was removed that Blender did not report, and the builder has now forgotten it.
        problems = builder.build(stage, None, progress)
    if builder.files.has_retired and not bpy.app.timers.is_registered(_clean_up):
        bpy.app.timers.register(_clean_up, first_interval=GRACE_SECONDS)
    return problems


@contextlib.contextmanager
def _progress(shown: bool) -> Iterator[Callable[[float], None]]:
    """Yields the function that shows, at the pointer, the share of the work that is done."""
    manager = bpy.context.window_manager
    if not shown:
        yield lambda _: None
        return
    manager.progress_begin(0, 1)
    try:
        yield manager.progress_update
    finally:
        manager.progress_end()


def _clean_up(grace: float = GRACE_SECONDS) -> float | None:
    for builder in _builders.values():
        builder.files.clean_up(grace)
    return GRACE_SECONDS if any(each.files.has_retired for each in _builders.values()) else None


@bpy.app.handlers.persistent
def forget(*_: Any) -> None:
    for builder in _builders.values():
        builder.forget()


@bpy.app.handlers.persistent
def close(*_: Any) -> None:
    """Remove the files that no level uses any more, and free the caches."""
    _clean_up(grace=0)
    _builders.clear()
    fingerprint.image_changes.clear()


@bpy.app.handlers.persistent
def _count_image_changes(_scene: Any, depsgraph: Any) -> None:
    if _builders and not Stage.is_open and depsgraph.id_type_updated("IMAGE"):
        changed = (update.id.original for update in depsgraph.updates)
        images = (block for block in changed if isinstance(block, bpy.types.Image))
        fingerprint.image_changes.update(map(uid, images))


_HANDLERS = {
    "undo_pre": forget,
    "redo_pre": forget,
    "load_pre": close,
    "depsgraph_update_post": _count_image_changes,
}


def register() -> None:
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).append(handler)
    atexit.register(close)


def unregister() -> None:
    atexit.unregister(close)
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).remove(handler)
    if bpy.app.timers.is_registered(_clean_up):
        bpy.app.timers.unregister(_clean_up)
    close()
