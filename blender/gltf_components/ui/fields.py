"""A component's box: its title, and its fields in their groups.

A field with a fault is always drawn, also in a closed group or component, as it stops the export.
"""

from collections.abc import Iterable
from typing import Any

import bpy

from .. import project, rules, storage
from ..model import values
from ..model.place import Path, Place
from ..model.prefabs import IN_PREFAB
from ..model.schema import MISSING, TRANSFORM, UNKNOWN, Type
from . import editing
from .rows import Area, Row, button
from .text import BOX, ICON, panel_width, paragraph, width_of, wrap

_ADVANCED, _UNUSED = "Advanced", "Not Used"


class Painter:
    """Draws one owner's components."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner
        self._faults: dict[Path, str | None] = {}

    def component(self, layout: Any, place: Place, width: float = 0) -> None:
        """`width` is that of the layout, if it is less than the panel's."""
        area = Area(layout, width or panel_width()).boxed()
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
        return button(layout, self.owner, name, place, icon, **options)

    def actions(self, layout: Any, place: Place) -> None:
        """The menu of an item of a list."""
        index = place.path[-1]
        assert place.parent is not None and isinstance(index, int)
        if text := {"node": "Type a Name...", "integer": "Type a Number..."}.get(place.type.kind):
            self.button(layout, "edit_text", place, "SMALL_CAPS", text=text)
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

    def _title(self, area: Area, place: Place, is_open: bool) -> None:
        row = area.layout.row(align=True)
        title, buttons = _aligned(row, "LEFT"), _aligned(row, "RIGHT")
        buttons.enabled = storage.is_editable(self.owner)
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
        room = area.width - ICON * (1 + icons) - BOX / 2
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
        if not self.owner.gltf_components.changes or storage.is_own(self.owner):
            return False
        linked = storage.read_linked(self.owner, project.manifest.table).value
        return bool(linked.get(component.path[0], MISSING) != component.value)

    def _children(self, area: Area, place: Place) -> None:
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

    def _groups(self, area: Area, record: Place) -> None:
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

    def _rows(self, area: Area, fields: Iterable[Place], is_open: bool) -> None:
        for place in fields:
            # The list of parts shows an owner's overrides, and those inside them.
            is_listed = place.type.kind == "overrides" and (
                place.path == IN_PREFAB or place.is_inherited
            )
            if (is_open or self._has_fault(place)) and not (is_listed and not place.fault):
                self._field(area, place)

    def _field(self, area: Area, place: Place) -> None:
        assert place.parent is not None
        area = area.column(active=not place.follows_prefab)
        Row(self.owner, place).draw(area)
        # A component's own rules stand at the top of its box.
        if fault := place.fault if place.parent.type.kind == "table" else self._fault(place):
            _alert(area, fault)
        if any(True for _ in place.children()):
            # The items of a list have their own boxes if they need them, and so have components.
            is_boxed = place.type.kind in ("struct", "tuple", "enum")
            self._children(area.boxed() if is_boxed else area, place)


def _headings(record: Type) -> dict[str, str]:
    """Each field's. An advanced field stays out of a group that starts open."""
    fields = record.members.values()
    ordinary = {"", *(field.group for field in fields if not field.advanced)}
    return {f.name: _ADVANCED if f.advanced and f.group in ordinary else f.group for f in fields}


def _is_changed(place: Place) -> bool:
    is_override = place.parent is not None and place.parent.is_override
    return place.is_set and (is_override or bool(place.value != place.default))


def _aligned(layout: Any, alignment: str) -> Any:
    row = layout.row(align=True)
    row.alignment = alignment
    return row


def _alert(area: Area, fault: str) -> None:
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
