"""The Level panel: the manifest, Export Level and Live, and what the export and the game found."""

from collections.abc import Sequence
from typing import Any

import bpy

from .. import game_report, live, project
from ..export.report import ADOPT, LEAVE_OUT, TAKE_OVER, Problem, Report
from ..export.scene.contents import is_left_out
from ..hooks import Hooks
from . import baking, connecting
from .exporting import ExportAll, ExportLevel, Fix, KeepUnticked, SelectObject, TakeOver
from .text import paragraph

_PROBLEMS_SHOWN = 50
_FIX_LABELS = {LEAVE_OUT: "Leave Out of Level", ADOPT: "Adopt as Physics"}
# The editor, region and place of the panel, by the end of its id.
_PLACES = {
    "": {"bl_space_type": "PROPERTIES", "bl_region_type": "WINDOW", "bl_context": "scene"},
    "_sidebar": {"bl_space_type": "VIEW_3D", "bl_region_type": "UI", "bl_category": "Level"},
}


def _draw_level(panel: Any, context: Any) -> None:
    layout, scene = panel.layout, context.scene
    level = scene.gltf_components_level
    layout.use_property_split, layout.use_property_decorate = True, False
    connecting.draw_button(layout, explains=True)
    layout.prop(level, "manifest")
    if project.error:
        paragraph(layout, project.error, "ERROR", alert=True)
    layout.prop(level, "path")
    row = layout.split(factor=0.6)
    row.operator(ExportLevel.bl_idname, icon="EXPORT")
    _draw_switch(row, scene)
    baking.draw_progress(layout)
    if live.is_paused(scene):
        paragraph(layout, "The game keeps the last good level until this is mended:", "PAUSE")
    _draw_problems(layout, Report.latest.problems if Report.latest else [])
    if report := game_report.read(scene):
        _draw_game_report(layout, report, scene)


def _draw_switch(layout: Any, scene: Any) -> None:
    row = layout.row()
    row.use_property_split, row.alert = False, live.is_paused(scene)
    icon = "PAUSE" if row.alert else "RADIOBUT_ON" if live.is_on(scene) else "RADIOBUT_OFF"
    row.prop(scene.gltf_components_level, "live", toggle=True, icon=icon)


def _draw_game_report(layout: Any, report: game_report.GameReport, scene: Any) -> None:
    # During a drag the report is always a moment behind, and the words would flicker.
    is_behind = live.is_paused(scene) if live.is_on(scene) else report.is_outdated
    which = "an earlier export" if is_behind else "the level"
    if report.is_loaded:
        paragraph(layout, f"The game loaded {which}", "CHECKMARK")
    else:
        paragraph(layout, f"The game refused {which}", "CANCEL", alert=True)
    _draw_problems(layout, report.problems)


def _draw_problems(layout: Any, problems: Sequence[Problem]) -> None:
    for problem in problems[:_PROBLEMS_SHOWN]:
        box = layout.box()
        row = box.row()
        paragraph(row, str(problem), "CANCEL" if problem.is_error else "ERROR", problem.is_error)
        if problem.object_name in bpy.data.objects:
            select = row.operator(SelectObject.bl_idname, text="", icon="RESTRICT_SELECT_OFF")
            select.name, select.kind, select.owner = (
                problem.object_name,
                problem.kind,
                problem.owner,
            )
        if problem.fix == TAKE_OVER:
            box.operator(TakeOver.bl_idname).owner = problem.owner
        elif problem.fix:
            count = f" ({len(problem.others) + 1})" if problem.others else ""
            button = box.operator(Fix.bl_idname, text=_FIX_LABELS[problem.fix] + count)
            button.kind, button.owner = problem.kind, problem.owner
    if len(problems) > _PROBLEMS_SHOWN:
        layout.label(text=f"And {len(problems) - _PROBLEMS_SHOWN} more")


def _draw_options(panel: Any, context: Any) -> None:
    layout, level = panel.layout, context.scene.gltf_components_level
    layout.use_property_split, layout.use_property_decorate = True, False
    column = layout.column(heading="Include")
    for name in ("use_cameras", "use_lights", "use_animations"):
        column.prop(level, name)
    layout.prop(level, "also_export")
    layout.prop(level, "asset_root")
    layout.prop(level, "export_on_save")
    layout.operator(ExportAll.bl_idname, icon="SCENE_DATA")
    if unticked := _unticked(context.view_layer):
        layout.label(text="Keep These Unticked Collections")
    for collection in unticked:
        _draw_keep(layout, level, collection, collection.name)


def _unticked(view_layer: Any) -> list[Any]:
    """The outermost unticked collections."""
    found, pending = [], list(view_layer.layer_collection.children)
    for listed in pending:
        if listed.exclude and not is_left_out(listed.collection):
            found.append(listed.collection)
        elif not listed.exclude:
            pending += listed.children
    return found


def _draw_keep(layout: Any, level: Any, collection: Any, text: str) -> None:
    is_kept = any(each.collection == collection for each in level.kept)
    row, icon = layout.row(), "CHECKBOX_HLT" if is_kept else "CHECKBOX_DEHLT"
    row.alignment = "LEFT"
    button = row.operator(KeepUnticked.bl_idname, text=text, icon=icon, emboss=False)
    button.name_full, button.keep = collection.name_full, not is_kept


def _draw_in_header(header: Any, context: Any) -> None:
    if context.scene.gltf_components_level.path or live.is_on(context.scene):
        _draw_switch(header.layout, context.scene)
        baking.draw_progress(header.layout)


def _draw_in_object_panel(panel: Any, context: Any) -> None:
    panel.layout.prop(context.object.gltf_components, "leave_out")


def _draw_in_collection_panel(panel: Any, context: Any) -> None:
    panel.layout.prop(context.collection.gltf_components, "leave_out")
    level = context.scene.gltf_components_level
    _draw_keep(panel.layout, level, context.collection, KeepUnticked.bl_label)


def _draw_in_export_menu(menu: Any, _context: Any) -> None:
    menu.layout.operator(ExportLevel.bl_idname, text="Level with Components (.glb/.gltf)")
    menu.layout.operator(ExportAll.bl_idname, text="All Levels with Components")


def _forget_problems(*_: Any) -> None:
    """They are those of the file that was open before."""
    Report.latest = None


def _panels(suffix: str, place: dict[str, str]) -> list[type]:
    name = f"GLTF_COMPONENTS_PT_level{suffix}"
    options = {"bl_label": "Export Options", "bl_options": {"DEFAULT_CLOSED"}, "bl_parent_id": name}
    return [
        type(name, (bpy.types.Panel,), {**place, "bl_label": "Level", "draw": _draw_level}),
        type(f"{name}_options", (bpy.types.Panel,), {**place, **options, "draw": _draw_options}),
    ]


CLASSES = tuple(panel for each in _PLACES.items() for panel in _panels(*each))
HOOKS = Hooks(
    handlers={"load_pre": _forget_problems},
    menus={
        "TOPBAR_MT_file_export": _draw_in_export_menu,
        "VIEW3D_HT_header": _draw_in_header,
        "OBJECT_PT_visibility": _draw_in_object_panel,
        "COLLECTION_PT_collection_flags": _draw_in_collection_panel,
    },
)
