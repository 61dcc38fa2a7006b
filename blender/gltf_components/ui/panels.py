"""The Components panel of objects, and of every other owner."""

import math
from typing import Any

import bpy

from .. import project, rules, storage
from ..model import values
from ..model.place import Place, path_text
from ..model.schema import MISSING, UNKNOWN
from . import connecting, editing, widgets
from .text import paragraph

# The share of a row that its label takes, as in Blender's own panels.
_LABEL_WIDTH = 0.4
# Past this span a slider is too coarse to drag.
_SLIDER_SPAN = 1000
_GROUPS = ("struct", "list", "tuple", *values.KEYED)


class _Painter:
    """Draws one owner's components."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner
        self.store = owner.gltf_components

    def fault(self, place: Place) -> str | None:
        return place.fault or rules.fault(self.owner, place)

    def button(self, layout: Any, name: str, place: Place, icon: str, **options: Any) -> Any:
        options.setdefault("text", "")
        operator = layout.operator(f"gltf_components.{name}", icon=icon, translate=False, **options)
        operator.owner_type, operator.owner_name, operator.bone = storage.address(self.owner)
        operator.path = path_text(place.path)
        return operator

    def component(self, layout: Any, place: Place) -> None:
        box = layout.box()
        header, collapsed = box.row(align=True), place.path in editing.collapsed
        arrow = "RIGHTARROW" if collapsed else "DOWNARROW_HLT"
        self.button(header, "collapse", place, arrow, emboss=False)
        title = header.row()
        title.alignment = "LEFT"
        title.alert = any(self.fault(below) for below in place.walk())
        component = project.manifest.table.members.get(str(place.path[-1]))
        icon = project.icon_of(component) if component and component.icon else "NONE"
        _label(title, place.type.label or f"{place.path[-1]} (unknown)", place, icon)
        buttons = header.row(align=True)
        buttons.alignment = "RIGHT"
        if place.is_override:
            self.button(buttons, "toggle_removal", place, "TRASH", depress=place.is_removal)
        elif storage.kind(self.owner) not in ("Scene", "Collection"):
            self.button(buttons, "copy_to_selected", place, "COPYDOWN", emboss=False)
        if len(place.path) == 1 and self.differs_from_library(place):
            self.button(buttons, "revert", place, "LIBRARY_DATA_OVERRIDE", emboss=False)
        self.button(buttons, "remove", place, "X", emboss=False)
        if collapsed:
            return
        if broken := rules.fault(self.owner, place):
            _alert(box, broken)
        if place.is_removal:
            box.label(text="Removed from the prefab's object")
        elif place.type is UNKNOWN:
            paragraph(box, f"Kept, but not exported: {values.as_json(place.value)}", "QUESTION")
        elif place.type.kind in values.RECORDS and not place.fault and not place.type.optional:
            self.children(box.column(), place)
        else:
            self.field(box.column(), place)

    def differs_from_library(self, component: Place) -> bool:
        if not self.store.changes or storage.is_own(self.owner):
            return False
        linked = storage.read_linked(self.owner, project.manifest.table).value
        return bool(linked.get(component.path[0], MISSING) != component.value)

    def children(self, layout: Any, place: Place) -> None:
        for child in place.children():
            if place.type.kind == "table":
                self.component(layout, child)
            # A fault stops the export, so the artist must be able to reach it.
            elif child.is_hidden and not any(self.fault(below) for below in child.walk()):
                continue
            elif place.type.kind == "enum" and child.type.kind == "struct" and not child.fault:
                self.children(layout, child)
            else:
                self.field(layout, child)

    def field(self, layout: Any, place: Place) -> None:
        split = layout.split(factor=_LABEL_WIDTH, align=True)
        self.name(split.row(), place)
        row = split.row(align=True)
        if place.is_inherited:
            row.active = False
            self.button(row, "override", place, "DECORATE_OVERRIDE", text="As in the prefab")
            row.label(icon="BLANK1")
            return
        self.widget(row, place)
        self.trailing_buttons(row, place)
        # A component's own rules stand at the top of its box.
        is_component = place.parent is not None and place.parent.type.kind == "table"
        if fault := place.fault if is_component else self.fault(place):
            _alert(layout, fault)
        if any(True for _ in place.children()):
            self.children(layout.box().column(), place)

    def name(self, layout: Any, place: Place) -> None:
        assert place.parent is not None
        step, container = place.path[-1], place.parent.type.kind
        if container in values.KEYED:
            self.button(layout, "name_entry", place.parent, "NONE", text=step).old = step
            return
        layout.alignment = "RIGHT"
        text = place.type.label or str(step)
        if isinstance(step, int) and not place.parent.type.is_range:
            text = str(step + 1)
        unit = place.type.unit
        if unit and widgets.blender_unit(place.type) == "NONE":
            text += f" ({unit})"
        if (
            place.type.size == 3 or place.type.kind == "quaternion"
        ) and not place.type.blender_axes:
            text += " (Y up)"
        _label(layout, "Value" if container == "table" else text, place)

    def widget(self, row: Any, place: Place) -> None:
        type_, value = place.type, place.value
        if not values.fits(type_, value):
            self.button(row, "edit_text", place, "GREASEPENCIL", text=values.to_text(value))
            return
        names = widgets.find(self.owner, place)
        if names is None:
            row.label(text="" if type_.kind in _GROUPS else values.to_text(value), translate=False)
            return
        if names.switch:
            row.prop(self.store, names.switch, text="")
            if value is None:
                row.label(text="None")
                return
        match type_.kind:
            case "node" if isinstance(value, str):
                self.button(row, "edit_text", place, "SMALL_CAPS", text=value)
            case "node":
                row.prop(self.store, names.value, text="")
                self.button(row, "edit_text", place, "SMALL_CAPS")
            case "integer" if not widgets.INT_MIN <= value <= widgets.INT_MAX:
                self.button(row, "edit_text", place, "SMALL_CAPS", text=str(value))
            case "integer" | "float":
                span = type_.maximum - type_.minimum
                slider = math.isfinite(span) and span <= _SLIDER_SPAN
                row.prop(self.store, names.value, text="", slider=slider)
                if (
                    type_.kind == "integer"
                    and span >= 2**32 - 1
                    and type_.maximum > widgets.INT_MAX
                ):
                    self.button(row, "edit_text", place, "SMALL_CAPS")
            case "flags":
                column = row.column(align=True)
                for index, flag in enumerate(type_.members.values()):
                    column.prop(self.store, names.value, index=index, text=flag.type.label)
            case "list":
                self.button(row, "add_item", place, "ADD", text="Add")
            case "map" | "overrides":
                self.button(row, "name_entry", place, "ADD", text="Add")
            case "table":
                self.button(row, "add_component", place, "ADD", text="Component")
            case _ if names.value:
                column = row.column(align=True) if type_.size == 4 else row
                column.prop(self.store, names.value, text="")
            case _:
                row.label(text="")

    def trailing_buttons(self, row: Any, place: Place) -> None:
        assert place.parent is not None
        container, index = place.parent.type.kind, place.path[-1]
        if container == "list" and isinstance(index, int) and not place.parent.type.unique:
            for icon, to in (("TRIA_UP", index - 1), ("TRIA_DOWN", index + 1)):
                move = self.button(row, "move_item", place.parent, icon, emboss=False)
                move.index, move.to = index, to
        if container in ("list", *values.KEYED) or place.type is UNKNOWN:
            self.button(row, "remove", place, "X", emboss=False)
        elif place.is_set and (container == "struct" or place.fault):
            self.button(row, "reset", place, "LOOP_BACK", emboss=False)
        else:
            row.label(icon="BLANK1")


def _alert(layout: Any, fault: str) -> None:
    paragraph(layout, fault[0].upper() + fault[1:], "ERROR", alert=True)


def _label(layout: Any, text: str, place: Place, icon: str = "NONE") -> None:
    label = layout.operator(
        "gltf_components.describe", text=text, icon=icon, emboss=False, translate=False
    )
    label.text = place.type.description


def draw_components(layout: Any, owner: Any) -> None:
    if project.error:
        paragraph(layout, project.error, "ERROR", alert=True)
    try:
        root = project.components(owner)
    except storage.StorageError as error:
        paragraph(layout, f"{storage.describe(owner)}: {error}", "ERROR", alert=True)
        return
    column = layout.column()
    column.enabled = storage.is_editable(owner)
    painter = _Painter(owner)
    row = column.row(align=True)
    painter.button(row, "add_component", root, "ADD", text="Add Component")
    painter.button(row, "adopt", root, "IMPORT")
    if getattr(owner, "type", None) == "CURVE":
        column.label(text="This curve is exported as a spline", icon="CURVE_BEZCURVE")
    painter.children(column, root)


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
    """The active object's components, beside the Level panel."""

    bl_idname = "GLTF_COMPONENTS_PT_object_sidebar"
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Level"
    sources = ("object",)

    def draw(self, context: Any) -> None:
        self.layout.label(text=context.object.name, icon="OBJECT_DATA", translate=False)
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
