"""The Level panel's sub-panels: what the viewport shows, and the components in the level."""

from typing import Any

import bpy

from .. import previews, project
from ..hooks import Hooks
from . import prefabs, selection
from .text import paragraph

_PROBLEMS_SHOWN = 5


def draw_viewport(panel: Any, context: Any) -> None:
    layout, level = panel.layout, context.scene.gltf_components_level
    layout.label(text="Overlays")
    layout.row().prop(level, "overlays", expand=True)
    layout.prop(level, "show_prefabs")
    for problem in previews.problems[:_PROBLEMS_SHOWN]:
        paragraph(layout, problem, "ERROR")
    row = layout.row(align=True)
    row.operator(prefabs.MakePrefab.bl_idname)
    row.operator(prefabs.EditPrefab.bl_idname)
    layout.operator(prefabs.RelinkPrefab.bl_idname)


def draw_counts(panel: Any, context: Any) -> None:
    column, counts = panel.layout.column(align=True), selection.counts(context.scene)
    for key, component in project.manifest.table.members.items():
        if counts[key]:
            split = column.split(factor=0.75)
            name, number = split.row(), split.row()
            name.alignment, number.alignment = "LEFT", "RIGHT"
            name.operator(
                selection.SelectByComponent.bl_idname,
                text=component.type.label,
                icon=project.icon_of(component),
                emboss=False,
                translate=False,
            ).key = key
            number.label(text=f"{counts[key]:,}")
    if not counts:
        column.label(text="None")


def _draw_in_overlays_popover(panel: Any, context: Any) -> None:
    panel.layout.label(text="Components")
    panel.layout.row().prop(context.scene.gltf_components_level, "overlays", expand=True)


# The suffix of each Level panel's name, and where it is.
_PARENTS = {"": ("PROPERTIES", "WINDOW"), "_sidebar": ("VIEW_3D", "UI")}

CLASSES = tuple(
    type(
        f"GLTF_COMPONENTS_PT_level_{name}{suffix}",
        (bpy.types.Panel,),
        {
            "bl_label": label,
            "bl_space_type": space,
            "bl_region_type": region,
            "bl_parent_id": f"GLTF_COMPONENTS_PT_level{suffix}",
            "draw": draw,
        },
    )
    for suffix, (space, region) in _PARENTS.items()
    for name, label, draw in (
        ("viewport", "Viewport", draw_viewport),
        ("counts", "Components in the Level", draw_counts),
    )
)
HOOKS = Hooks(menus={"VIEW3D_PT_overlay_object": _draw_in_overlays_popover})
