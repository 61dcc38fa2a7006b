"""The Level panel, and the settings of a level.

In the sidebar the Level panel has only what is used all the time, so that the Components panel
under it can be seen on a small screen. The rest follows in panels of its own.
"""

from collections.abc import Callable
from typing import Any

import bpy

from .. import live, project
from ..export.report import Report
from ..export.scene.contents import is_left_out
from ..hooks import Hooks
from . import baking, connecting, play, problems, viewport
from .exporting import ExportAll, ExportLevel, KeepUnticked
from .text import paragraph

_PROPERTIES = {"bl_space_type": "PROPERTIES", "bl_region_type": "WINDOW", "bl_context": "scene"}
_SIDEBAR = {"bl_space_type": "VIEW_3D", "bl_region_type": "UI", "bl_category": "Level"}


def _draw_level(panel: Any, context: Any) -> None:
    connecting.draw_button(panel.layout, explains=True)
    _draw_paths(panel.layout, context.scene.gltf_components_level, "manifest", "path")
    _draw_commands(panel.layout, context)
    problems.draw(panel.layout, context.scene, starts_open=True)


def _draw_level_in_sidebar(panel: Any, context: Any) -> None:
    connecting.draw_button(panel.layout, explains=True)
    if project.error:
        _draw_paths(panel.layout, context.scene.gltf_components_level, "manifest")
    _draw_commands(panel.layout, context)
    problems.draw(panel.layout, context.scene, starts_open=False)


def _draw_commands(layout: Any, context: Any) -> None:
    if project.error:
        paragraph(layout, project.error, "ERROR", alert=True)
    row = layout.split(factor=0.6)
    row.operator(ExportLevel.bl_idname, icon="EXPORT")
    _draw_switch(row, context.scene)
    play.draw_buttons(layout)
    baking.draw_progress(layout)


def _draw_paths(layout: Any, level: Any, *names: str) -> None:
    """Each has a whole line, under its label."""
    for name in names:
        column = layout.column(align=True)
        column.label(text=level.bl_rna.properties[name].name)
        column.prop(level, name, text="")


def _draw_switch(layout: Any, scene: Any) -> None:
    row = layout.row()
    row.use_property_split, row.alert = False, live.is_paused(scene)
    icon = "PAUSE" if row.alert else "RADIOBUT_ON" if live.is_on(scene) else "RADIOBUT_OFF"
    row.prop(scene.gltf_components_level, "live", toggle=True, icon=icon)


def _draw_files(panel: Any, context: Any) -> None:
    _draw_paths(panel.layout, context.scene.gltf_components_level, "manifest", "path")


def _draw_options(panel: Any, context: Any) -> None:
    layout, level = panel.layout, context.scene.gltf_components_level
    column = layout.column(align=True)
    column.label(text="Include")
    for name in ("use_cameras", "use_lights", "use_animations"):
        column.prop(level, name)
    _draw_paths(layout, level, "also_export", "asset_root")
    layout.prop(level, "export_on_save")
    layout.operator(ExportAll.bl_idname, icon="SCENE_DATA")
    if unticked := _unticked(context.view_layer):
        paragraph(layout, "Keep these unticked collections", "OUTLINER_COLLECTION")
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
    Report.by_scene.clear()


def _panel(name: str, label: str, draw: Callable[[Any, Any], None], **options: Any) -> type:
    members = {"bl_label": label, "draw": draw, **options}
    return type(f"GLTF_COMPONENTS_PT_level{name}", (bpy.types.Panel,), members)


_CLOSED: dict[str, Any] = {"bl_options": {"DEFAULT_CLOSED"}}
_BELOW: dict[str, Any] = {**_PROPERTIES, "bl_parent_id": "GLTF_COMPONENTS_PT_level"}
_COUNTS = "Components in the Level"

CLASSES = (
    _panel("", "Level", _draw_level, **_PROPERTIES),
    _panel("_options", "Export Options", _draw_options, **_BELOW, **_CLOSED),
    _panel("_viewport", "Viewport", viewport.draw_viewport, **_BELOW),
    _panel("_counts", _COUNTS, viewport.draw_counts, **_BELOW),
    _panel("_sidebar", "Level", _draw_level_in_sidebar, **_SIDEBAR),
    _panel("_viewport_sidebar", "Viewport", viewport.draw_viewport, **_SIDEBAR, bl_order=30),
    _panel("_counts_sidebar", _COUNTS, viewport.draw_counts, **_SIDEBAR, bl_order=31),
    _panel("_files_sidebar", "Files", _draw_files, **_SIDEBAR, bl_order=32),
    _panel("_sidebar_options", "Export Options", _draw_options, **_SIDEBAR, **_CLOSED, bl_order=33),
)
HOOKS = Hooks(
    handlers={"load_pre": _forget_problems},
    menus={
        "TOPBAR_MT_file_export": _draw_in_export_menu,
        "VIEW3D_HT_header": _draw_in_header,
        "OBJECT_PT_visibility": _draw_in_object_panel,
        "COLLECTION_PT_collection_flags": _draw_in_collection_panel,
    },
)
