"""One field: its label, its widget and the buttons after them, laid out for the width there is.

A label stands beside its widget if both can be read whole there, and above it if not.
"""

from dataclasses import dataclass
from typing import Any

from .. import storage
from ..model import values
from ..model.place import Place, path_text
from ..model.schema import UNKNOWN, Type
from . import editing, widgets
from .text import BOX, ICON, PADDING, width_of, wrap

_CONTAINERS = ("struct", "list", "tuple", "table", *values.KEYED)
# The operator that adds an item to each kind of container.
_ADDERS = {
    "list": "add_item",
    "table": "add_component",
    **dict.fromkeys(values.KEYED, "name_entry"),
}
# The share of a row that a label takes if it can, as in Blender's own panels.
_LABEL_SHARE = 0.4
# The least width at which a widget can be read: a number, one with an axis, and one with a name.
_NUMBER, _PART, _NAME = 56, 84, 130
# Past this span a slider is too coarse to drag.
_SLIDER_SPAN = 1000


@dataclass(frozen=True)
class Area:
    """A layout, and its width, which Blender does not tell."""

    layout: Any
    width: float

    def boxed(self) -> "Area":
        return Area(self.layout.box().column(), self.width - BOX)

    def column(self, active: bool = True) -> "Area":
        column = self.layout.column()
        column.active = active
        return Area(column, self.width)


def button(layout: Any, owner: Any, name: str, place: Place, icon: str, **options: Any) -> Any:
    """Draw one of the operators in `editing`, for a place in an owner's components."""
    options.setdefault("text", "")
    operator = layout.operator(f"gltf_components.{name}", icon=icon, translate=False, **options)
    operator.owner_type, operator.owner_name, operator.bone = storage.address(owner)
    operator.path = path_text(place.path)
    return operator


class Row:
    def __init__(self, owner: Any, place: Place) -> None:
        assert place.parent is not None
        self._owner, self._store, self._place = owner, owner.gltf_components, place
        self._parent, self._container = place.parent, place.parent.type.kind
        self._fits = values.fits(place.type, place.value)
        self._names = names = widgets.find(owner, place) if self._fits else None
        # A boolean, or the switch of an optional value. It carries the label.
        self._checkbox = names and (names.switch or (place.type.kind == "bool" and names.value))

    def draw(self, area: Area) -> None:
        lines = area.layout.column()
        lines.enabled = storage.is_editable(self._owner)
        row, buttons = lines.row(align=True), self._buttons()
        room, needed = area.width - ICON * len(buttons), self._needed_width()
        text, is_key = _label(self._place), self._container in values.KEYED
        padding = PADDING + ICON * bool(self._checkbox) + 2 * PADDING * is_key
        label_width = width_of(text) + padding

        if needed and label_width + needed <= room:
            if self._container != "list":
                label_width = max(label_width, min(_LABEL_SHARE * area.width, room - needed))
            split = row.split(factor=label_width / room, align=True)
            self._name(split.column(align=True), [text])
            self._widget(split.column(align=True), room - label_width)
        elif needed and self._container == "list" and not self._checkbox:
            # An item can do without its number.
            self._widget(row.column(align=True), room)
        else:
            self._name(row.column(align=True), [text] if is_key else wrap(text, room - padding))
            if needed:
                self._widget(lines.column(align=True), area.width)
        for operator, icon in buttons:
            self._trailing_button(row, operator, icon)

    def _button(self, layout: Any, operator: str, icon: str, **options: Any) -> Any:
        return button(layout, self._owner, operator, self._place, icon, **options)

    def _name(self, layout: Any, lines: list[str]) -> None:
        text, *rest = lines
        if self._container in values.KEYED:
            row = layout.row(align=True)
            if self._checkbox:
                row.prop(self._store, self._checkbox, text="")
            button(row, self._owner, "name_entry", self._parent, "NONE", text=text).old = text
        elif self._checkbox:
            layout.prop(self._store, self._checkbox, text=text, translate=False)
        else:
            layout.label(text=text, translate=False)
        for line in rest:
            layout.label(text=line, icon="BLANK1" if self._checkbox else "NONE", translate=False)

    def _needed_width(self) -> float:
        """The least at which the widget can be read, or 0 if there is none."""
        type_, value, names = self._place.type, self._place.value, self._names
        if not self._fits:
            return _NAME
        if names is None:
            return 0 if type_.kind in _CONTAINERS else width_of(_as_text(value)) + PADDING
        if not names.value or (names.switch and value is None):
            return 0
        if _is_typed(self._place):
            return width_of(str(value)) + 2 * ICON
        match type_.kind:
            case "bool":
                return ICON if names.switch else 0
            case "integer" | "float" | "color":
                return _NUMBER
            case "enum" | "flags":
                return (
                    max(width_of(each.type.label) for each in type_.members.values()) + ICON + BOX
                )
            case "node" | "text" | "asset" if value:
                return max(_NAME, width_of(_as_text(value)) + 2 * ICON + BOX)
        return _NAME

    def _widget(self, layout: Any, width: float) -> None:
        type_, value, names = self._place.type, self._place.value, self._names
        if not self._fits:
            self._button(layout, "edit_text", "GREASEPENCIL", text=values.to_text(value))
        elif names is None:
            layout.label(text=_as_text(value), translate=False)
        elif _is_typed(self._place):
            self._button(layout, "edit_text", "SMALL_CAPS", text=str(value))
        elif type_.kind == "flags":
            for index, flag in enumerate(type_.members.values()):
                layout.prop(self._store, names.value, index=index, text=flag.type.label)
        elif type_.kind in ("vector", "quaternion"):
            parts = layout.row(align=True) if width >= _PART * type_.size else layout
            axes = "WXYZ" if type_.kind == "quaternion" else "XYZW"[: type_.size]
            for index, axis in enumerate(axes):
                parts.prop(self._store, names.value, index=index, text=axis)
        else:
            icon = "VIEWZOOM" if type_.pick and not value else "NONE"
            layout.prop(self._store, names.value, text="", icon=icon, slider=_is_slider(type_))

    def _buttons(self) -> list[tuple[str, str]]:
        """The operator and the icon of each button after the widget."""
        type_, found = self._place.type, []
        # These have no widget that could show their description.
        is_bare = type_.kind in ("struct", "list", *values.KEYED) and not type_.optional
        if is_bare and type_.description and self._container == "struct":
            found.append(("describe", "QUESTION"))
        if type_.kind in _ADDERS and self._names and self._place.value is not None:
            found.append((_ADDERS[type_.kind], "ADD"))
        # An item of a list has this in its menu.
        if self._fits and _may_need_typing(self._place) and self._container != "list":
            found.append(("edit_text", "SMALL_CAPS"))
        return [*found, self._last_button()]

    def _last_button(self) -> tuple[str, str]:
        """A row with none keeps the room for it, so that it stays still when its value is set."""
        place = self._place
        if self._container == "list":
            return "actions", "DOWNARROW_HLT"
        if self._container in values.KEYED or place.type is UNKNOWN:
            return "remove", "X"
        if place.is_inherited:
            return "override", "DECORATE"
        if self._parent.is_override:
            return "revert_override", "LOOP_BACK"
        if place.is_set and (self._container == "struct" or place.fault):
            return "reset", "LOOP_BACK"
        return "", "BLANK1"

    def _trailing_button(self, row: Any, operator: str, icon: str) -> None:
        if operator == "describe":
            describe = row.operator(editing.Describe.bl_idname, icon=icon, emboss=False)
            describe.tooltip = self._place.type.description
        elif operator:
            self._button(row, operator, icon, emboss=icon == "ADD")
        else:
            row.label(icon=icon)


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


def _as_text(value: Any) -> str:
    return value.name if isinstance(value, values.Link) else values.to_text(value)


def _is_typed(place: Place) -> bool:
    """Whether this is a name or a number that no widget of Blender's can hold."""
    if place.type.kind == "integer" and place.value is not None:
        return not widgets.INT_MIN <= place.value <= widgets.INT_MAX
    return place.type.kind == "node" and isinstance(place.value, str)


def _may_need_typing(place: Place) -> bool:
    """Whether a field could have such a value, and has not."""
    type_ = place.type
    is_wide = type_.maximum - type_.minimum >= 2**32 - 1 and type_.maximum > widgets.INT_MAX
    is_wide_number = type_.kind == "integer" and is_wide and place.value is not None
    return (type_.kind == "node" or is_wide_number) and not _is_typed(place)


def _is_slider(type_: Type) -> bool:
    """A slider has no arrows, so a number with a step is none."""
    low, high = values.soft_range(type_)
    return not type_.step and high - low <= _SLIDER_SPAN
