"""A Blender property for each type in the manifest, which reads and writes the stored JSON.

Blender draws a widget for a property of some piece of data. The property gives the range, unit
and tooltip, and the data is a cell, whose name says which place to edit.
"""

import contextlib
import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import bpy
from bpy import props

from .. import project, storage
from ..api import PATH_OPTIONS
from ..model import values
from ..model.place import Place, parse_path, path_text
from ..model.schema import Type

INT_MIN, INT_MAX = -(2**31), 2**31 - 1
_FLOAT_MAX = 3.4e38
# The units that Blender can show and convert. Others go in the label.
UNITS = {
    "m": "LENGTH",
    "kg": "MASS",
    "s": "TIME_ABSOLUTE",
    "rad": "ROTATION",
    "m/s": "VELOCITY",
    "m/s^2": "ACCELERATION",
    "m/s²": "ACCELERATION",
}

# The name, on a cell, of each type's widget, and of an optional type's switch.
names: dict[Type, str] = {}
switches: dict[Type, str] = {}

# The type and name of each owner that a panel has found to be short of cells.
_unprepared: set[tuple[str, str]] = set()


def prepare(owner: Any) -> None:
    """Give an owner exactly the cells that its panel needs."""
    root = project.components(owner)
    storage.write(owner, root)
    needed = [path_text(place.path) for place in root.walk()]
    cells, wanted = owner.gltf_components.cells, set(needed)
    for index in reversed(range(len(cells))):
        if cells[index].name not in wanted and not cells[index].linked:
            cells.remove(index)
    storage.add_cells(owner, needed)


def prepare_soon(owner: Any) -> None:
    """For a panel, which may not change data while it draws."""
    _unprepared.add((storage.OWNERS[owner.bl_rna.identifier], owner.name))
    if not bpy.app.timers.is_registered(_prepare_waiting):
        bpy.app.timers.register(_prepare_waiting)


def _prepare_waiting() -> None:
    while _unprepared:
        collection, name = _unprepared.pop()
        with contextlib.suppress(KeyError, storage.StorageError):
            prepare(getattr(bpy.data, collection)[name, None])
    project.redraw()


@lru_cache(maxsize=8)
def _places(data: str, table: Type) -> dict[str, Place]:
    """Blender asks each widget for its value several times in every redraw."""
    root = Place(table, values.conform(table, json.loads(data or "{}")))
    return {path_text(place.path): place for place in root.walk()}


def _put(cell: Any, value: Any) -> None:
    place = project.components(cell.id_data).find(parse_path(cell.name))
    if value != place.value or not place.is_set:
        storage.write(cell.id_data, place.replaced(value))


def _picked(cell: Any) -> None:
    _put(cell, cell.target and values.Link(cell.target, cell.target.name))


def _accessors(
    type_: Type,
    show: Callable[[Any], Any] = lambda value: value,
    store: Callable[[Any], Any] = lambda value: value,
) -> dict[str, Any]:
    """The arguments that every widget's property has. `show` and `store` convert its value."""

    def get(cell: Any) -> Any:
        place = _places(cell.id_data.gltf_components.data, project.manifest.table).get(cell.name)
        if place and place.value is not None and values.fits(type_, place.value):
            return show(place.value)
        return show(values.initial_present(type_))

    def set_(cell: Any, value: Any) -> None:
        _put(cell, store(value))

    return {
        "name": type_.label,
        # Blender adds the full stop.
        "description": type_.description.removesuffix("."),
        "options": PATH_OPTIONS if type_.kind == "asset" else set(),
        "get": get,
        "set": set_,
    }


def _widget(type_: Type) -> Any:
    def number(value: float) -> float:
        return values.clamp(type_, values.short_float(value)) if value == value else value

    def numbers(vector: Any) -> list[float]:
        return [number(value) for value in vector]

    def integer(value: float) -> int:
        return int(max(INT_MIN, min(INT_MAX, value)))

    floats = {
        "min": max(type_.minimum, -_FLOAT_MAX),
        "max": min(type_.maximum, _FLOAT_MAX),
        "unit": UNITS.get(type_.unit, "NONE"),
        "precision": 3,
    }
    match type_.kind:
        case "bool":
            return props.BoolProperty(**_accessors(type_))
        case "integer":
            bounds = {"min": integer(type_.minimum), "max": integer(type_.maximum)}
            return props.IntProperty(
                **bounds, **_accessors(type_, integer, lambda n: int(values.clamp(type_, n)))
            )
        case "float":
            subtype = "ANGLE" if type_.unit == "rad" else "NONE"
            return props.FloatProperty(subtype=subtype, **floats, **_accessors(type_, store=number))
        case "vector":
            accessors = _accessors(type_, store=numbers)
            return props.FloatVectorProperty(size=type_.size, subtype="XYZ", **floats, **accessors)
        case "quaternion":
            # Blender shows w first.
            turn = 0 if type_.blender_axes else 1
            accessors = _accessors(
                type_, lambda q: q[-turn:] + q[:-turn], lambda q: numbers([*q[turn:], *q[:turn]])
            )
            return props.FloatVectorProperty(size=4, subtype="QUATERNION", precision=3, **accessors)
        case "color":
            accessors = _accessors(type_, lambda color: [*color, 1.0][:4], numbers)
            return props.FloatVectorProperty(
                size=4, subtype="COLOR", min=0, soft_max=1, **accessors
            )
        case "text":
            return props.StringProperty(**_accessors(type_))
        case "asset":
            empty = None if type_.optional else ""
            accessors = _accessors(type_, store=lambda path: project.portable(path) or empty)
            return props.StringProperty(subtype="FILE_PATH", **accessors)
        case "opaque":
            return props.StringProperty(**_accessors(type_, values.to_text, values.from_text))
        case "enum":
            return _dropdown(type_)
    return None


def _dropdown(type_: Type) -> Any:
    variants = list(type_.members.values())
    accessors = _accessors(type_, lambda v: list(type_.members).index(values.variant_name(v)))

    def choose(cell: Any, index: int) -> None:
        # Choosing the same variant again keeps its data.
        place = project.components(cell.id_data).find(parse_path(cell.name))
        if not place.is_set or values.variant_name(place.value) != variants[index].name:
            _put(cell, values.initial_variant(variants[index]))

    items = [(v.name, v.type.label, v.type.description, i) for i, v in enumerate(variants)]
    return props.EnumProperty(items=items, **{**accessors, "set": choose})


def _switch(type_: Type) -> Any:
    def is_on(cell: Any) -> bool:
        place = _places(cell.id_data.gltf_components.data, project.manifest.table).get(cell.name)
        return place is not None and place.value is not None

    def turn(cell: Any, on: bool) -> None:
        if on != is_on(cell):
            _put(cell, values.initial_present(type_) if on else None)

    return props.BoolProperty(**{**_accessors(type_), "get": is_on, "set": turn, "options": set()})


def _add_widgets() -> None:
    """An earlier manifest's widgets stay, because a drag or a file browser may be using one."""
    for type_ in project.manifest.types:
        if type_ not in names and (widget := _widget(type_)):
            names[type_] = f"widget_{len(names)}"
            setattr(storage.Cell, names[type_], widget)
        # These kinds show "none" by being empty.
        if (
            type_ not in switches
            and type_.optional
            and type_.kind not in ("node", "asset", "opaque")
        ):
            switches[type_] = f"switch_{len(switches)}"
            setattr(storage.Cell, switches[type_], _switch(type_))


def register() -> None:
    storage.Cell.picked = _picked
    project.listeners.append(_add_widgets)
    _add_widgets()


def unregister() -> None:
    project.listeners.remove(_add_widgets)
    for name in [*names.values(), *switches.values()]:
        delattr(storage.Cell, name)
    names.clear()
    switches.clear()
