"""The Level panel: the manifest, Export Level, and what the last export found."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from .. import project
from ..export.level import export_level
from ..export.report import Report
from .text import paragraph

_PROBLEMS_SHOWN = 50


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
        report = export_level(context.scene, level.path)
        project.redraw()
        for problem in report.problems:
            self.report({"ERROR" if problem.is_error else "WARNING"}, str(problem))
        if not report.problems:
            self.report({"INFO"}, f"Exported {level.path}")
        return {"CANCELLED" if report.errors else "FINISHED"}


class SelectObject(bpy.types.Operator):
    """Select the object that has this problem"""

    bl_idname = "gltf_components.select_object"
    bl_label = "Select Object"
    bl_options = {"UNDO", "INTERNAL"}

    name: StringProperty()

    def execute(self, context: Any) -> set[str]:
        objects = context.view_layer.objects
        if self.name not in objects:
            self.report({"WARNING"}, f"'{self.name}' is not in this view layer")
            return {"CANCELLED"}
        for obj in list(objects.selected):
            obj.select_set(False)
        objects.active = objects[self.name]
        objects.active.select_set(True)
        return {"FINISHED"}


class _LevelPanel:
    bl_label = "Level"

    def draw(self: Any, context: Any) -> None:
        layout, level = self.layout, context.scene.gltf_components_level
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(level, "manifest")
        if project.error:
            paragraph(layout, project.error, "ERROR", alert=True)
        layout.prop(level, "path")
        layout.operator(ExportLevel.bl_idname, icon="EXPORT")
        problems = Report.latest.problems if Report.latest else []
        for problem in problems[:_PROBLEMS_SHOWN]:
            row = layout.box().row()
            paragraph(
                row, str(problem), "CANCEL" if problem.is_error else "ERROR", problem.is_error
            )
            if problem.object_name:
                select = row.operator(SelectObject.bl_idname, text="", icon="RESTRICT_SELECT_OFF")
                select.name = problem.object_name
        if len(problems) > _PROBLEMS_SHOWN:
            layout.label(text=f"And {len(problems) - _PROBLEMS_SHOWN} more")


class ScenePanel(_LevelPanel, bpy.types.Panel):
    bl_idname = "GLTF_COMPONENTS_PT_level"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "scene"


class SidebarPanel(_LevelPanel, bpy.types.Panel):
    bl_idname = "GLTF_COMPONENTS_PT_level_sidebar"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Level"


@bpy.app.handlers.persistent
def forget_problems(*_: Any) -> None:
    """They are those of the file that was open before."""
    Report.latest = None


def draw_menu_entry(menu: Any, _context: Any) -> None:
    menu.layout.operator(ExportLevel.bl_idname, text="Level with Components (.glb/.gltf)")


CLASSES = (ExportLevel, SelectObject, ScenePanel, SidebarPanel)
