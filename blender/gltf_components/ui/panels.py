"""The Components panel of objects, and of every other owner."""

from typing import Any

import bpy

from .. import project, storage
from . import connecting, overrides, prefabs, presets
from .fields import Painter
from .text import paragraph


def draw_components(layout: Any, owner: Any) -> None:
    if project.error:
        paragraph(layout, project.error, "ERROR", alert=True)
    try:
        root = project.components(owner)
    except storage.StorageError as error:
        paragraph(layout, f"{storage.describe(owner)}: {error}", "ERROR", alert=True)
        return
    # The groups of linked data can still be opened, so each row disables itself.
    top, column, bottom = layout.row(align=True), layout.column(), layout.column()
    top.enabled = bottom.enabled = storage.is_editable(owner)
    painter = Painter(owner)
    painter.button(top, "add_component", root, "ADD", text="Add Component")
    presets.draw_button(top, owner)
    if getattr(owner, "type", None) == "CURVE":
        paragraph(column, "Exported as a spline", "CURVE_BEZCURVE")
    for component in root.children():
        if component.type.kind != "overrides" or not getattr(owner, "instance_collection", None):
            painter.component(column, component)
    overrides.draw(bottom, owner, root)


class _ComponentsPanel:
    bl_label = "Components"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    # The members of the context that may be the owner.
    sources: tuple[str, ...] = ()

    @classmethod
    def owner(cls, context: Any) -> Any:
        return next(filter(None, (getattr(context, name, None) for name in cls.sources)), None)

    @classmethod
    def poll(cls, context: Any) -> bool:
        owner = cls.owner(context)
        # The scene's own collection is no data-block, and is never instanced.
        return owner is not None and not owner.id_data.is_embedded_data

    def draw(self: Any, context: Any) -> None:
        connecting.draw_button(self.layout)
        draw_components(self.layout, self.owner(context))


class SidebarPanel(_ComponentsPanel, bpy.types.Panel):
    """The active object's components, under the Level panel."""

    bl_idname = "GLTF_COMPONENTS_PT_object_sidebar"
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Level"
    bl_order = 10
    sources = ("object",)

    def draw(self, context: Any) -> None:
        self.layout.label(text=context.object.name, icon="OBJECT_DATA", translate=False)
        prefabs.draw_commands(self.layout, context)
        draw_components(self.layout, context.object)


# Each panel's tab in the Properties editor, and its sources.
_PANELS = (
    ("object", "object"),
    ("data", "mesh"),
    ("data", "light"),
    ("data", "camera"),
    ("bone", "bone", "edit_bone"),
    ("material", "material"),
    ("collection", "collection"),
    ("scene", "scene"),
)

CLASSES = tuple(
    type(
        f"GLTF_COMPONENTS_PT_{sources[0]}",
        (_ComponentsPanel, bpy.types.Panel),
        {"sources": tuple(sources), "bl_context": tab},
    )
    for tab, *sources in _PANELS
) + (SidebarPanel,)
