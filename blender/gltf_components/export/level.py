"""Export Level: from a scene and a path to a file, or to the reasons why there is none."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from .. import holders, migrations, previews, project
from ..hooks import Hooks
from . import prefab_scenes
from .blender_exporter import whole_scene
from .blender_exporter.runner import ExporterError
from .builder import Builder
from .extras.moved import Placed, first_paths
from .file import ownership, textures
from .file.files import LevelFiles, destination, link_folder
from .file.store import GRACE_SECONDS
from .looks import baker, image_files
from .report import TAKE_OVER, Problems, Report
from .scene import fingerprint
from .scene.contents import scene_key, uid
from .scene.entries import Changes
from .scene.modes import UnfinishedError
from .scene.stage import Stage

FORMATS = (".glb", ".gltf")

# What was made for each scene that has been exported since the file was opened, by `scene_key`.
_builders: dict[Any, Builder] = {}
# The levels that have files to remove once a game has had time to read them.
_untidy: set[LevelFiles] = set()


def export_level(
    scene: Any,
    path: str,
    changes: Changes | None = None,
    keeps_mode: bool = False,
    takes_over: bool = False,
    exported: dict[Any, Report | None] | None = None,
) -> Report:
    """Write `scene` to `path`, unless the report has errors.

    `changes` and `keeps_mode` are for Live. `takes_over` replaces the level of another scene.
    `exported` has the scenes that one command has begun, so that it exports each once.
    """
    migrations.catch_up()
    report = Report.begin(scene)
    file = destination(project.absolute(path))
    project.refresh(scene)
    if project.error:
        report.error(None, project.error)
    if mistake := _mistake_in_path(scene, path, file):
        report.error(None, mistake)
    elif not takes_over and (refusal := ownership.refusal(file, scene)):
        report.error(scene, refusal, TAKE_OVER if path == scene.gltf_components_level.path else "")
    if not report.errors:
        previews.hand_over_copies()
        _export_prefabs(scene, changes, keeps_mode, {} if exported is None else exported, report)
    if report.errors:
        # The changes are not looked at, so the next export has to look at everything.
        forget()
        return report
    if changes is None:
        image_files.reload_changed()
    else:
        fingerprint.reports.update(changes.changed)
    try:
        with Stage(scene, shows_progress=changes is None, keeps_mode=keeps_mode) as stage:
            if whole_scene.reason(scene):
                forget()
                whole_scene.export(stage, file, report)
            else:
                report |= _build(stage, file, _texture_root(scene, path), changes)
        if not report.errors:
            ownership.note_export(scene, file)
            link_folder(project.absolute(path), file)
    except OSError as error:
        report.error(None, f"cannot write {file}: {error.strerror}")
    except (ExporterError, UnfinishedError, baker.BakeError) as error:
        report.error(None, str(error))
    return report


def export_scenes(scenes: list[Any]) -> Report:
    """Export each scene to its own path. An error in one does not stop the others."""
    reports: dict[Any, Report | None] = {}
    for scene in scenes:
        if scene not in reports:
            path = scene.gltf_components_level.path
            reports[scene] = export_level(scene, path, exported=reports)
    return Report.merged([(scene, report) for scene, report in reports.items() if report])


def _export_prefabs(
    scene: Any,
    changes: Changes | None,
    keeps_mode: bool,
    exported: dict[Any, Report | None],
    report: Report,
) -> None:
    """Export the scenes that a level places. Their errors are its errors."""
    exported[scene] = None
    failed: dict[Any, Report] = {}
    for maker in prefab_scenes.due(scene, changes, keeps_mode, exported):
        exported[maker], file = None, ownership.file_of(maker)
        if file and (refusal := ownership.refusal(file, maker)):
            # After Save As, the first .blend goes on making the prefab.
            report.warn(maker, f"it is not exported with the level, as {refusal}")
        else:
            made = export_level(maker, maker.gltf_components_level.path, exported=exported)
            exported[maker] = made
            failed |= {maker: made} if made.errors else {}
        prefab_scenes.note_export(maker, has_errors=maker in failed)
    report |= dict.fromkeys(Report.merged(list(failed.items())).errors)
    # Another scene may have had another Unit Scale.
    if any(exported.values()):
        project.refresh(scene)


def cancellably(scenes: list[Any], export: Callable[[], Report]) -> Report | None:
    """Export, unless bakes are missing and Blender has a window.

    Then this gives None, and an operator shows their progress and exports the scenes afterwards.
    """
    names = json.dumps([scene.name for scene in scenes])

    def wait() -> None:
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
            bpy.ops.gltf_components.wait_for_bakes("INVOKE_DEFAULT", scenes=names)

    patience = baker.Patience.WAIT if bpy.app.background else baker.Patience.COME_BACK
    try:
        with baker.patience(patience):
            return export()
    except baker.Unfinished:
        bpy.app.timers.register(wait)
        return None


def export_unasked(scenes: list[Any]) -> None:
    """Export as a part of another command, and speak only of errors."""
    report = cancellably(scenes, lambda: export_scenes(scenes))
    project.redraw()
    if report and report.errors:
        report.announce()


def _after_load(*_: Any) -> None:
    image_files.start_over()
    # Each level notes its prefabs' files before the artist can relink one.
    holders.library().refresh()
    for scene in project.local_scenes():
        if level := holders.export_file(scene):
            files = {each: holders.file_of(each) for each in prefab_scenes.holders_in(scene)}
            placed = (Placed(e.name, file, holders.read(e)[1]) for e, file in files.items() if file)
            first_paths(scene, level, placed)


def _after_save(target: str | None = None, *_: Any) -> None:
    # Save Copy and the startup file are not the level's source.
    if not bpy.data.filepath or (isinstance(target, str) and target != bpy.data.filepath):
        return
    if scenes := [s for s in project.local_scenes() if s.gltf_components_level.export_on_save]:
        export_unasked(scenes)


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


def _texture_root(scene: Any, path: str) -> Path | None:
    """A level that is read through a symbolic link could not find a shared folder."""
    file, chosen = project.absolute(path), scene.gltf_components_level.asset_root
    if file.is_symlink():
        return None
    return textures.root_for(file, project.absolute(chosen) if chosen else None)


def _build(stage: Stage, file: Path, root: Path | None, changes: Changes | None) -> Problems:
    for key in _builders.keys() - set(map(scene_key, bpy.data.scenes)):
        del _builders[key]
    if (key := scene_key(stage.scene)) not in _builders:
        _builders[key] = Builder(file)
    builder = _builders[key]
    builder.move_to(file, root)
    try:
        problems = builder.build(stage, changes)
    except ReferenceError:
        # Something was removed that Blender did not report, and the builder has now forgotten it.
        problems = builder.build(stage, None)
    if builder.files.has_unused:
        _untidy.add(builder.files)
        if not bpy.app.timers.is_registered(clean_up):
            bpy.app.timers.register(clean_up, first_interval=GRACE_SECONDS, persistent=True)
    return problems


def clean_up() -> float | None:
    """Remove the files that no level uses any more. Returns when to do so again, for a timer."""
    for files in list(_untidy):
        files.clean_up()
        if not files.has_unused:
            _untidy.remove(files)
    return GRACE_SECONDS if _untidy else None


def forget(*_: Any) -> None:
    for builder in _builders.values():
        builder.forget()


def close(*_: Any) -> None:
    """Free the caches."""
    clean_up()
    baker.cancel()
    _builders.clear()
    prefab_scenes.forget()
    fingerprint.reports.clear()


def _count_image_changes(_scene: Any, depsgraph: Any) -> None:
    if _builders and not Stage.is_open and depsgraph.id_type_updated("IMAGE"):
        changed = (update.id.original for update in depsgraph.updates)
        images = (block for block in changed if isinstance(block, bpy.types.Image))
        fingerprint.reports.update(map(uid, images))


_HOOKS = Hooks(
    handlers={
        "undo_pre": forget,
        "redo_pre": forget,
        "load_pre": close,
        "load_post": _after_load,
        "save_pre": ownership.before_save,
        "save_post": _after_save,
        "depsgraph_update_post": _count_image_changes,
    },
    timers=[clean_up],
)


register = _HOOKS.register


def unregister() -> None:
    _HOOKS.unregister()
    close()
