"""Two panels of a level: what the viewport shows, and the components in it."""

from typing import Any

from .. import previews
from ..hooks import Hooks
from . import editing, prefabs, selection
from .text import paragraph

_PROBLEMS_SHOWN = 5


def draw_viewport(panel: Any, context: Any) -> None:
    layout, level = panel.layout, context.scene.gltf_components_level
    layout.label(text="Overlays")
    layout.row().prop(level, "overlays", expand=True)
    layout.prop(level, "show_prefabs")
    for problem in previews.problems(context.scene)[:_PROBLEMS_SHOWN]:
        paragraph(layout, problem, "ERROR")
    row = layout.row(align=True)
    row.operator(prefabs.MakePrefab.bl_idname)
    row.operator(prefabs.EditPrefab.bl_idname)
    layout.operator(prefabs.RelinkPrefab.bl_idname)


def draw_counts(panel: Any, context: Any) -> None:
    column, counts = panel.layout.column(align=True), selection.counts(context.scene)
    # A prefab's lights have a component too, which is none that an artist adds.
    for key, label, _, icon, _ in editing.component_items(with_splines=True):
        if counts[key]:
            split = column.split(factor=0.75)
            name, number = split.row(), split.row()
            name.alignment, number.alignment = "LEFT", "RIGHT"
            name.operator(
                selection.SelectByComponent.bl_idname,
                text=label,
                icon=icon,
                emboss=False,
                translate=False,
            ).key = key
            number.label(text=f"{counts[key]:,}")
    if not counts:
        column.label(text="None")


def _draw_in_overlays_popover(panel: Any, context: Any) -> None:
    panel.layout.label(text="Components")
    panel.layout.row().prop(context.scene.gltf_components_level, "overlays", expand=True)


HOOKS = Hooks(menus={"VIEW3D_PT_overlay_object": _draw_in_overlays_popover})
