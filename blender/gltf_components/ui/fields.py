"""The rows of a component, laid out for the width that there is.

A label stands beside its widget if both can be read whole there, and above it if not. A row with
a fault is always drawn, also in a closed group or component, since it stops the export.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import bpy

from .. import project, rules, storage
from ..model import values
from ..model.place import Path, Place, path_text
from ..model.prefabs import IN_PREFAB
from ..model.schema import MISSING, TRANSFORM, UNKNOWN, Type
from . import editing, widgets
from .text import BOX, ICON, panel_width, paragraph, width_of, wrap

_ADVANCED, _UNUSED = "Advanced", "Not Used"
_CONTAINERS = ("struct", "list", "tuple", "table", *values.KEYED)
# The share of a row that a label takes if it can, as in Blender's own panels.
_LABEL_SHARE = 0.4
# The space that Blender leaves round the text of a label.
_PADDING = 6
# The least width at which a widget can be read: a number, one with an axis, and one with a name.
_NUMBER, _PART, _NAME = 56, 84, 130


@dataclass(frozen=True)
class _Area:
    """A layout, and its width, which Blender does not tell."""

    layout: Any
    width: float

    def boxed(self) -> "_Area":
        return _Area(self.layout.box().column(), self.width - BOX)

    def column(self, active: bool = True) -> "_Area":
        column = self.layout.column()
        column.active = active
        return _Area(column, self.width)


class Painter:
    """Draws one owner's components."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner
        self.store = owner.gltf_components
        self._faults: dict[Path, str | None] = {}

    def component(self, layout: Any, place: Place, width: float = 0) -> None:
        """`width` is that of the layout, if it is less than the panel's."""
        area = _Area(layout, width or panel_width()).boxed()
        is_open = editing.is_open(place.path)
        self._title(area, place, is_open)
        if broken := rules.fault(self.owner, place):
            _alert(area, broken)
        is_record = place.type.kind in values.RECORDS and not place.type.optional
        if place.is_removal:
            paragraph(area.layout, "Removed from the prefab's object", "TRASH", width=area.width)
        elif place.type is UNKNOWN:
            if is_open:
                kept = f"Kept, but not exported: {values.as_json(place.value)}"
                paragraph(area.layout, kept, "QUESTION", width=area.width)
        elif is_record and not place.fault and is_open:
            self._children(area, place)
        else:
            self._rows(
                area, place.children() if is_record and not place.fault else [place], is_open
            )

    def button(self, layout: Any, name: str, place: Place, icon: str, **options: Any) -> Any:
        options.setdefault("text", "")
        operator = layout.operator(f"gltf_components.{name}", icon=icon, translate=False, **options)
        operator.owner_type, operator.owner_name, operator.bone = storage.address(self.owner)
        operator.path = path_text(place.path)
        return operator

    def actions(self, layout: Any, place: Place) -> None:
        """The menu of an item of a list."""
        index = place.path[-1]
        assert place.parent is not None and isinstance(index, int)
        if place.type.kind == "node":
            self.button(layout, "edit_text", place, "SMALL_CAPS", text="Type a Name...")
        moves = (("Move Up", "TRIA_UP", index - 1), ("Move Down", "TRIA_DOWN", index + 1))
        for text, icon, to in () if place.parent.type.unique else moves:
            move = self.button(layout, "move_item", place.parent, icon, text=text)
            move.index, move.to = index, to
        self.button(layout, "remove", place, "X", text="Remove")

    def _fault(self, place: Place) -> str | None:
        if place.path not in self._faults:
            self._faults[place.path] = place.fault or rules.fault(self.owner, place)
        return self._faults[place.path]

    def _has_fault(self, place: Place) -> bool:
        return any(map(self._fault, place.walk()))

    def _title(self, area: _Area, place: Place, is_open: bool) -> None:
        row = area.layout.row(align=True)
        title, buttons = _aligned(row, "LEFT"), _aligned(row, "RIGHT")
        is_changed = len(place.path) == 1 and self._differs_from_library(place)
        if is_changed:
            self.button(buttons, "revert", place, "LIBRARY_DATA_OVERRIDE", emboss=False)
        if place.is_override:
            icons = self._override_buttons(buttons, place)
        else:
            if storage.kind(self.owner) not in ("Scene", "Collection"):
                self.button(buttons, "copy_to_selected", place, "COPYDOWN", emboss=False)
            self.button(buttons, "remove", place, "X", emboss=False)
            icons = 2 + is_changed
        room = area.width - ICON * (1 + icons) - _PADDING
        text, *rest = wrap(place.type.label or f"{place.path[-1]} (unknown)", room)
        title.alert = self._has_fault(place)
        component = project.manifest.table.members.get(str(place.path[-1]))
        icon = editing.arrow(is_open)
        if component and component.icon and not rest and width_of(text) + ICON <= room:
            self.button(title, "collapse", place, icon, emboss=False)
            icon = project.icon_of(component)
        toggle = self.button(title, "collapse", place, icon, text=text, emboss=False)
        toggle.tooltip = place.type.description
        for line in rest:
            area.layout.label(text=line, icon="BLANK1", translate=False)

    def _override_buttons(self, row: Any, place: Place) -> int:
        """Returns how many there are."""
        can_remove = (
            bool(place.beneath and place.path in place.beneath) and place.path[-1] != TRANSFORM
        )
        if can_remove:
            self.button(
                row,
                "toggle_removal",
                place,
                "TRASH",
                depress=place.is_removal,
                emboss=place.is_removal,
            )
        if not place.follows_prefab:
            self.button(row, "revert_override", place, "LOOP_BACK", emboss=False)
        return can_remove + (not place.follows_prefab)

    def _differs_from_library(self, component: Place) -> bool:
        if not self.store.changes or storage.is_own(self.owner):
            return False
        linked = storage.read_linked(self.owner, project.manifest.table).value
        return bool(linked.get(component.path[0], MISSING) != component.value)

    def _children(self, area: _Area, place: Place) -> None:
        if place.type.kind == "table":
            for child in place.children():
                self.component(area.layout, child, area.width)
        elif place.type.kind == "struct":
            self._groups(area, place)
        else:
            for child in place.children():
                if place.type.kind == "enum" and child.type.kind == "struct" and not child.fault:
                    self._groups(area, child)
                else:
                    self._field(area, child)

    def _groups(self, area: _Area, record: Place) -> None:
        """The fields of a struct: first those that have no heading, and last the unused ones."""
        headings = _headings(record.type)
        groups: dict[str, list[Place]] = {}
        for child in record.children():
            if not child.is_hidden:
                groups.setdefault(headings.get(str(child.path[-1]), ""), []).append(child)
            # The game may warn of a value that it cannot use, so that must stay within reach.
            elif _is_changed(child) or self._has_fault(child):
                groups.setdefault(_UNUSED, []).append(child)
        self._rows(area, groups.pop("", ()), True)
        ordinary = {member.group for member in record.type.members.values() if not member.advanced}
        for heading in sorted(groups, key=lambda name: (name == _UNUSED, name == _ADVANCED)):
            fields, starts_open = groups[heading], heading in ordinary
            is_open = editing.is_open(record.path, heading, starts_open)
            changed = 0 if is_open else sum(map(_is_changed, fields))
            text = f"{heading} ({changed})" if changed else heading
            row = _aligned(area.layout, "LEFT")
            row.alert = any(map(self._has_fault, fields))
            toggle = self.button(
                row, "collapse", record, editing.arrow(is_open), text=text, emboss=False
            )
            toggle.group = heading
            self._rows(area.column(active=heading != _UNUSED or row.alert), fields, is_open)

    def _rows(self, area: _Area, fields: Iterable[Place], is_open: bool) -> None:
        for place in fields:
            # The list of parts shows an owner's overrides, and those inside them.
            is_listed = place.type.kind == "overrides" and (
                place.path == IN_PREFAB or place.is_inherited
            )
            if (is_open or self._has_fault(place)) and not (is_listed and not place.fault):
                self._field(area, place)

    def _field(self, area: _Area, place: Place) -> None:
        assert place.parent is not None
        area = area.column(active=not place.follows_prefab)
        names = widgets.find(self.owner, place) if values.fits(place.type, place.value) else None
        self._row(area, place, names)
        # A component's own rules stand at the top of its box.
        if fault := place.fault if place.parent.type.kind == "table" else self._fault(place):
            _alert(area, fault)
        if any(True for _ in place.children()):
            # The items of a list have their own boxes if they need them, and so have components.
            is_boxed = place.type.kind in ("struct", "tuple", "enum")
            self._children(area.boxed() if is_boxed else area, place)

    def _row(self, area: _Area, place: Place, names: widgets.Names | None) -> None:
        """A label, a widget and the buttons after them, on as many lines as they need."""
        assert place.parent is not None
        container, text = place.parent.type.kind, _label(place)
        checkbox = names and (names.switch or (names.value if place.type.kind == "bool" else ""))
        needed = _needed_width(place, names)
        room = area.width - ICON * (
            1 + _can_be_typed(place) + _can_add(place, names) + _needs_tooltip(place)
        )
        padding = _PADDING + (
            ICON if checkbox else 2 * _PADDING if container in values.KEYED else 0
        )
        label_width = width_of(text) + padding
        is_beside = label_width + needed <= room

        row = first = area.layout.row(align=True)
        if container == "list" and needed and not is_beside and not checkbox:
            # An item can do without its number.
            self._widget(_Area(row.column(align=True), room), place, names)
        else:
            if needed and is_beside:
                if container != "list":
                    label_width = max(label_width, min(_LABEL_SHARE * area.width, room - needed))
                first = row.split(factor=label_width / room, align=True)
            lines = [text] if container in values.KEYED else wrap(text, room - padding)
            self._name(first.column(align=True), place, lines, checkbox or "")
            if needed and is_beside:
                self._widget(_Area(first.column(align=True), room - label_width), place, names)
            elif needed:
                self._widget(_Area(area.layout.column(align=True), area.width), place, names)
        self._trailing_buttons(row, place, names)

    def _name(self, layout: Any, place: Place, lines: list[str], checkbox: str) -> None:
        assert place.parent is not None
        text, *rest = lines
        if place.parent.type.kind in values.KEYED:
            row = layout.row(align=True)
            if checkbox:
                row.prop(self.store, checkbox, text="")
            self.button(row, "name_entry", place.parent, "NONE", text=text).old = text
        elif checkbox:
            layout.prop(self.store, checkbox, text=text, translate=False)
        else:
            layout.label(text=text, translate=False)
        for line in rest:
            layout.label(text=line, icon="BLANK1" if checkbox else "NONE", translate=False)

    def _widget(self, area: _Area, place: Place, names: widgets.Names | None) -> None:
        layout, type_, value = area.layout, place.type, place.value
        if not values.fits(type_, value):
            self.button(layout, "edit_text", place, "GREASEPENCIL", text=values.to_text(value))
        elif names is None:
            layout.label(text=_as_text(value), translate=False)
        elif _is_typed(place):
            self.button(layout, "edit_text", place, "SMALL_CAPS", text=str(value))
        elif type_.kind == "flags":
            for index, flag in enumerate(type_.members.values()):
                layout.prop(self.store, names.value, index=index, text=flag.type.label)
        elif type_.kind in ("vector", "quaternion"):
            parts = layout.row(align=True) if area.width >= _PART * type_.size else layout
            axes = "WXYZ" if type_.kind == "quaternion" else "XYZW"[: type_.size]
            for index, axis in enumerate(axes):
                parts.prop(self.store, names.value, index=index, text=axis)
        else:
            icon = "VIEWZOOM" if type_.pick and not value else "NONE"
            layout.prop(self.store, names.value, text="", icon=icon, slider=_is_slider(type_))

    def _trailing_buttons(self, row: Any, place: Place, names: widgets.Names | None) -> None:
        assert place.parent is not None
        container = place.parent.type.kind
        if _needs_tooltip(place):
            describe = row.operator(editing.Describe.bl_idname, icon="QUESTION", emboss=False)
            describe.tooltip = place.type.description
        if _can_add(place, names):
            adder = {"list": "add_item", "table": "add_component"}.get(place.type.kind)
            self.button(row, adder or "name_entry", place, "ADD")
        if _can_be_typed(place):
            self.button(row, "edit_text", place, "SMALL_CAPS", emboss=False)
        if container == "list":
            self.button(row, "actions", place, "DOWNARROW_HLT", emboss=False)
        elif container in values.KEYED or place.type is UNKNOWN:
            self.button(row, "remove", place, "X", emboss=False)
        elif place.is_inherited:
            self.button(row, "override", place, "DECORATE", emboss=False)
        elif place.parent.is_override:
            self.button(row, "revert_override", place, "LOOP_BACK", emboss=False)
        elif place.is_set and (container == "struct" or place.fault):
            self.button(row, "reset", place, "LOOP_BACK", emboss=False)
        else:
            row.label(icon="BLANK1")


def _headings(record: Type) -> dict[str, str]:
    """Each field's. An advanced field stays out of a group that starts open."""
    fields = record.members.values()
    ordinary = {"", *(field.group for field in fields if not field.advanced)}
    return {f.name: _ADVANCED if f.advanced and f.group in ordinary else f.group for f in fields}


def _is_changed(place: Place) -> bool:
    return place.is_set and bool(place.value != place.default)


def _label(place: Place) -> str:
    assert place.parent is not None
    step, container = place.path[-1], place.parent.type
    if container.kind in values.KEYED:
        return str(step)
    if isinstance(step, int):
        text = place.type.label if container.is_range else str(step + 1)
        # Where all the items are alike, the notes are on their container.
        if container.innermost is not container:
            return text
    else:
        text = "Value" if container.kind == "table" else place.type.label or step
    leaf = place.type.innermost
    is_y_up = (leaf.size == 3 or leaf.kind == "quaternion") and not leaf.blender_axes
    notes = ", ".join(filter(None, (widgets.unit_note(leaf), "Y up" * is_y_up)))
    return f"{text} ({notes})" if notes else text


def _needed_width(place: Place, names: widgets.Names | None) -> float:
    """The least at which a place's widget can be read, or 0 if it has none."""
    type_, value = place.type, place.value
    if not values.fits(type_, value):
        return _NAME
    if names is None:
        return 0 if type_.kind in _CONTAINERS else width_of(_as_text(value)) + _PADDING
    if not names.value or (names.switch and value is None):
        return 0
    if _is_typed(place):
        return width_of(str(value)) + 2 * ICON
    match type_.kind:
        case "bool":
            return ICON if names.switch else 0
        case "integer" | "float" | "color":
            return _NUMBER
        case "enum" | "flags":
            return max(width_of(each.type.label) for each in type_.members.values()) + ICON + BOX
    return _NAME


def _as_text(value: Any) -> str:
    return value.name if isinstance(value, values.Link) else values.to_text(value)


def _is_typed(place: Place) -> bool:
    """Whether this is a name or a number that no widget of Blender's can hold."""
    if place.type.kind == "integer":
        return not widgets.INT_MIN <= place.value <= widgets.INT_MAX
    return place.type.kind == "node" and isinstance(place.value, str)


def _can_be_typed(place: Place) -> bool:
    """Whether a row has a button for entering such a value."""
    type_ = place.type
    if not values.fits(type_, place.value):
        return False
    if type_.kind == "node":
        # An item of a list has it in its menu.
        is_item = place.parent is not None and place.parent.type.kind == "list"
        return not is_item and not _is_typed(place)
    is_wide = type_.kind == "integer" and type_.maximum - type_.minimum >= 2**32 - 1
    is_wide = is_wide and type_.maximum > widgets.INT_MAX
    return is_wide and place.value is not None and not _is_typed(place)


def _needs_tooltip(place: Place) -> bool:
    """Whether a field has a description, and no widget to show it."""
    is_field = place.parent is not None and place.parent.type.kind == "struct"
    is_bare = place.type.kind in ("struct", "list", *values.KEYED) and not place.type.optional
    return is_field and is_bare and bool(place.type.description)


def _can_add(place: Place, names: widgets.Names | None) -> bool:
    is_there = names is not None and place.value is not None
    return is_there and place.type.kind in ("list", "table", *values.KEYED)


def _is_slider(type_: Type) -> bool:
    """A slider has no arrows for a step, and past a span of 1,000 it is too coarse to drag."""
    low, high = values.soft_range(type_)
    return not type_.step and high - low <= 1000


def _aligned(layout: Any, alignment: str) -> Any:
    row = layout.row(align=True)
    row.alignment = alignment
    return row


def _alert(area: _Area, fault: str) -> None:
    paragraph(area.layout, fault[0].upper() + fault[1:], "ERROR", alert=True, width=area.width)


class Actions(editing.OwnerOperator, bpy.types.Operator):
    """Move or remove this item"""

    bl_idname = "gltf_components.actions"
    bl_label = "More"
    bl_options = {"INTERNAL"}

    def execute(self, context: Any) -> set[str]:
        def draw(menu: Any, _context: Any) -> None:
            menu.layout.operator_context = "INVOKE_DEFAULT"
            Painter(editing.owner_of(self)).actions(menu.layout, editing.place_of(self))

        context.window_manager.popup_menu(draw)
        return {"FINISHED"}


CLASSES = (Actions,)
