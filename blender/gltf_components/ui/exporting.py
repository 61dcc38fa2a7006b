"""The commands that export, the shortcut, and the buttons beside a problem."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from .. import adopt, project, storage
from ..export.level import cancellably, export_level, export_scenes
from ..export.report import ADOPT, TAKE_OVER, Problem, Report
from ..export.scene.contents import instanced

# The shortcut's keymap and item, while the add-on is enabled.
_shortcuts: list[tuple[Any, Any]] = []


def _export(
    operator: Any, scenes: list[Any], export: Callable[[], Report], success: str
) -> set[str]:
    # A script expects the file to be there when its call returns.
    report = cancellably(scenes, export) if operator.options.is_invoke else export()
    return {"FINISHED"} if report is None else finish(operator, report, success)


def finish(operator: Any, report: Report, success: str) -> set[str]:
    project.redraw()
    for problem in report.problems:
        operator.report({"ERROR" if problem.is_error else "WARNING"}, str(problem))
    if not report.problems:
        operator.report({"INFO"}, success)
    return {"CANCELLED" if report.errors else "FINISHED"}


# Neither command is a step to undo, so Ctrl-Z after an export undoes the artist's last edit.
class ExportLevel(bpy.types.Operator):
    """Export the scene with its components. With errors, the previous file stays as it is"""

    bl_idname = "gltf_components.export_level"
    bl_label = "Export Level"

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})
    filter_glob: StringProperty(default="*.glb;*.gltf", options={"HIDDEN"})

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if context.scene.gltf_components_level.path:
            return self.execute(context)
        self.filepath = str(Path(bpy.data.filepath or "level").with_suffix(".glb"))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> set[str]:
        level = context.scene.gltf_components_level
        if self.filepath:
            level.path = project.portable(
                self.filepath + ("" if Path(self.filepath).suffix else ".glb")
            )
            # Choosing the path is an edit, which undoing a later one must not take along.
            if bpy.ops.ed.undo_push.poll():
                bpy.ops.ed.undo_push(message="Export To")
        export = partial(export_level, context.scene, level.path)
        return _export(self, [context.scene], export, f"Exported {level.path}")


class TakeOver(bpy.types.Operator):
    """Replace the file with this scene's level. What it holds now is lost"""

    bl_idname = "gltf_components.take_over"
    bl_label = "Take Over File"
    bl_options = {"INTERNAL"}

    owner: StringProperty(description="The scene as a problem names it", options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> Any:
        return context.window_manager.invoke_confirm(self, event)

    def execute(self, context: Any) -> set[str]:
        named = (scene for scene in bpy.data.scenes if storage.describe(scene) == self.owner)
        path = (scene := next(named, context.scene)).gltf_components_level.path
        _strike_out(lambda problem: (problem.fix, problem.owner) == (TAKE_OVER, self.owner))
        return finish(self, export_level(scene, path, takes_over=True), f"Exported {path}")


class KeepUnticked(bpy.types.Operator):
    """Have this collection in the level, though it is unticked in the Outliner"""

    bl_idname = "gltf_components.keep_unticked"
    bl_label = "Keep in Level While Unticked"
    bl_options = {"UNDO", "INTERNAL"}

    name_full: StringProperty()
    keep: BoolProperty()

    def execute(self, context: Any) -> set[str]:
        for collection in bpy.data.collections:
            if collection.name_full == self.name_full:
                context.scene.gltf_components_level.keep_unticked(collection, self.keep)
        project.redraw()
        return {"FINISHED"}


class ExportAll(bpy.types.Operator):
    """Export every scene that has an Export To path"""

    bl_idname = "gltf_components.export_all"
    bl_label = "Export All Scenes"

    def execute(self, _context: Any) -> set[str]:
        scenes = [scene for scene in project.local_scenes() if scene.gltf_components_level.path]
        return _export(
            self, scenes, partial(export_scenes, scenes), f"Scenes exported: {len(scenes)}"
        )


class _OnProblems:
    """A button beside a line of a report, which acts on all that the line stands for."""

    kind: StringProperty()
    owner: StringProperty()

    def problems(self) -> list[Problem]:
        return Report.latest(bpy.context.scene).group(self.kind, self.owner)


class SelectObject(_OnProblems, bpy.types.Operator):
    """Select the objects that have this problem"""

    bl_idname = "gltf_components.select_object"
    bl_label = "Select Object"
    bl_options = {"UNDO", "INTERNAL"}

    # The game's problems are in no report of an export.
    name: StringProperty()

    def execute(self, context: Any) -> set[str]:
        objects = context.view_layer.objects
        names = {self.name, *(problem.object_name for problem in self.problems())}
        found = [obj for obj in objects if obj.name in names]
        if elsewhere := names - {obj.name for obj in found}:
            found += [obj for obj in objects if _instances_any(obj, elsewhere)]
        if not found:
            self.report({"WARNING"}, f"'{self.name}' is not in this view layer")
            return {"CANCELLED"}
        for obj in list(objects.selected):
            obj.select_set(False)
        objects.active = objects.get(self.name) or found[0]
        for obj in found:
            obj.select_set(True)
        return {"FINISHED"}


def _instances_any(obj: Any, names: set[str]) -> bool:
    members = collection.all_objects if (collection := instanced(obj)) else ()
    return any(each.name in names or _instances_any(each, names) for each in members)


class Fix(_OnProblems, bpy.types.Operator):
    """Mend this problem, for all that have it"""

    bl_idname = "gltf_components.fix"
    bl_label = "Mend Problem"
    bl_options = {"UNDO", "INTERNAL"}

    def execute(self, _context: Any) -> set[str]:
        mended = set(map(_remedy, filter(self._mend, self.problems())))
        _strike_out(lambda problem: _remedy(problem) in mended)
        return {"FINISHED" if mended else "CANCELLED"}

    def _mend(self, problem: Problem) -> bool:
        blocks = bpy.data.objects if problem.object_name else bpy.data.collections
        name = problem.object_name or problem.collection_name
        owner = blocks.get((name, None))
        if owner is None or not storage.is_editable(owner):
            self.report({"WARNING"}, f"'{name}' is not in this file; mend it in its own")
            return False
        if problem.fix == ADOPT:
            for reason in adopt.adopt(owner)[1]:
                self.report({"WARNING"}, f"{storage.describe(owner)}: not adopted: {reason}")
        else:
            owner.gltf_components.leave_out = True
        return True


def _strike_out(is_mended: Callable[[Problem], bool]) -> None:
    """Several scenes can have one problem, as they share objects and prefabs."""
    for report in Report.by_scene.values():
        for problem in list(filter(is_mended, report)):
            del report[problem]
    project.redraw()


def _remedy(problem: Problem) -> tuple[str, str, str]:
    """One remedy can end several problems."""
    return problem.fix, problem.object_name, problem.collection_name


CLASSES = (ExportLevel, TakeOver, KeepUnticked, ExportAll, SelectObject, Fix)


def add_shortcut() -> None:
    # Without a window there may be no keymaps.
    if configuration := bpy.context.window_manager.keyconfigs.addon:
        keymap = configuration.keymaps.new(name="Window")
        item = keymap.keymap_items.new(ExportLevel.bl_idname, "E", "PRESS", ctrl=True, shift=True)
        _shortcuts.append((keymap, item))


def remove_shortcut() -> None:
    while _shortcuts:
        keymap, item = _shortcuts.pop()
        keymap.keymap_items.remove(item)
