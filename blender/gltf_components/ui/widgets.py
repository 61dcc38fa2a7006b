"""A Blender property for each place that a panel shows, which reads and writes the stored JSON.

Alt+Enter and Copy to Selected look for a widget's own RNA path on each selected object. So every
widget is a property of `gltf_components` itself, and stands for one path, such as `physics.mass`.
It then means the same field on every owner, and does nothing on an owner that lacks the field.

To give a new kind of type a widget, add it to `_value_widget`.
"""

import contextlib
import hashlib
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import bpy
from bpy import props

from .. import overrides, project, rules, storage
from ..api import PATH_OPTIONS, Components
from ..hooks import Hooks
from ..model import values
from ..model.place import Path, Place, path_text
from ..model.schema import MISSING, Type
from ..previews import is_preview
from . import choices

INT_MIN, INT_MAX = -(2**31), 2**31 - 1
_FLOAT_MAX = 3.4e38
_USUAL_STEP = 10
# The units that Blender can show and convert. Others go in the label.
_UNITS = {
    "m": "LENGTH",
    "kg": "MASS",
    "s": "TIME_ABSOLUTE",
    "rad": "ROTATION",
    "rad/s": "ROTATION",
    "m/s": "VELOCITY",
    "m/s^2": "ACCELERATION",
    "m/s²": "ACCELERATION",
}
# These kinds show "none" by being empty, and need no switch.
_EMPTY_IS_NONE = ("node", "asset", "opaque")
# The start of the name of a reference's widget.
_PICKER = "picker_"


class Names(NamedTuple):
    """The properties of one place. A name is empty if the place has no such widget."""

    value: str
    # Turns an optional value on.
    switch: str


# By manifest and path. An earlier manifest's stay, because a drag may be using one.
_names: dict[tuple[str, Path], Names] = {}
# By the address of each owner whose panel has found widgets missing, the paths of those.
_unprepared: dict[tuple[str, str, str], set[Path]] = {}


def find(owner: Any, place: Place) -> Names | None:
    """A place's widgets. If they are not ready, this returns None and prepares them soon."""
    names = _names.get((project.manifest.digest, place.path))
    if names and place.type.kind == "node":
        target = place.value.target if isinstance(place.value, values.Link) else None
        if getattr(owner.gltf_components, names.value) != target:
            names = None
    # A panel may neither change data nor register properties while it draws.
    if names is None and storage.is_editable(owner):
        _unprepared.setdefault(storage.address(owner), set()).add(place.path)
        if not bpy.app.timers.is_registered(_prepare_waiting):
            bpy.app.timers.register(_prepare_waiting)
    return names


def prepare(owner: Any, paths: Iterable[Path] = ()) -> None:
    """Make the widgets for an owner's components, and for these paths into its parts."""
    store = owner.gltf_components
    _clear_pickers_of(store)
    in_parts = (overrides.find(owner, path) for path in paths)
    for place in (*project.components(owner).walk(), *in_parts):
        key = (project.manifest.digest, place.path)
        if key not in _names:
            _names[key] = _add_widgets(_Field(place.path, place.type, place.default))
        if place.type.kind == "node" and getattr(place.value, "target", None):
            # Assigning by key does not count as the artist's choice.
            store[_names[key].value] = place.value.target


def _prepare_waiting() -> None:
    while _unprepared:
        with contextlib.suppress(KeyError, storage.StorageError):
            address, paths = _unprepared.popitem()
            prepare(storage.find(*address), paths)
    project.redraw()


@dataclass(frozen=True)
class _Field:
    """What a widget stands for."""

    path: Path
    type: Type
    default: Any

    def place(self, store: Any) -> Place | None:
        if not overrides.is_in_override(self.path):
            return storage.peek(store, project.manifest.table, self.path)
        with contextlib.suppress(KeyError, storage.StorageError):
            return overrides.find(storage.owner_of(store), self.path)
        return None

    def present(self, value: Any) -> Any:
        """A value that a widget can show: this one, or else the default, or else a blank."""
        usable = (v for v in (value, self.default) if v is not None and values.fits(self.type, v))
        return next(usable, values.initial_present(self.type))

    def put(self, store: Any, value: Any) -> None:
        owner = storage.owner_of(store)
        if self.place(store) is None or not _is_in_file(owner):
            return
        place = overrides.find(owner, self.path)
        # Blender assigns a library override's widgets their own values again when it resyncs.
        pins_default = not place.is_set and storage.is_own(owner)
        if value != place.value or pins_default:
            storage.write(owner, place.replaced(value))

    def options(self) -> dict[str, Any]:
        """The arguments that every widget's property has."""
        return {
            "name": self.type.label,
            # Blender adds the full stop.
            "description": self.type.description.removesuffix("."),
            "options": set(),
            "override": storage.OVERRIDABLE,
        }

    def accessors(
        self,
        show: Callable[[Any], Any] = lambda value: value,
        keep: Callable[[Any], Any] = lambda value: value,
    ) -> dict[str, Any]:
        """The options, and a way to the JSON. `show` and `keep` convert to and from the widget."""
        default = show(self.present(None))

        def get(store: Any) -> Any:
            place = self.place(store)
            return show(self.present(place.value)) if place else default

        def set_(store: Any, value: Any) -> None:
            # A widget's value has lost digits, or an enum's data, that the stored one keeps.
            place, kept = self.place(store), keep(value)
            for known in (place and place.value, self.default):
                if known is not None and self.present(known) is known and keep(show(known)) == kept:
                    return self.put(store, known)
            return self.put(store, kept)

        return {**self.options(), "default": default, "get": get, "set": set_}


def _is_in_file(owner: Any) -> bool:
    """Blender loads a library override by assigning its widgets on a temporary copy."""
    try:
        return bool(storage.find(*storage.address(owner)) == owner)
    except KeyError:
        return False


def _add_widgets(field: _Field) -> Names:
    # Library overrides save these names, so a name must never come to mean another field.
    seed = project.manifest.digest + path_text(field.path)
    suffix = hashlib.blake2b(seed.encode(), digest_size=8).hexdigest()
    value = switch = ""
    if field.type.kind == "node":
        value = _PICKER + suffix
        setattr(Components, value, _picker(field, value))
    elif widget := _value_widget(field):
        value = f"widget_{suffix}"
        setattr(Components, value, widget)
    if field.type.optional and field.type.kind not in _EMPTY_IS_NONE:
        switch = f"switch_{suffix}"
        setattr(Components, switch, _switch(field))
    return Names(value, switch)


def _blender_unit(type_: Type) -> str:
    """The unit that Blender shows a value in, or "NONE" if its label has to name it."""
    # Blender would scale a mass by the cube of the Unit Scale, and the game's is in kilograms.
    is_scaled_mass = type_.unit == "kg" and project.manifest.table.metres != 1
    return "NONE" if is_scaled_mass or type_.kind == "integer" else _UNITS.get(type_.unit, "NONE")


def unit_note(type_: Type) -> str:
    """What a label has to say of a value's unit, because its widget does not."""
    if _blender_unit(type_) == "NONE":
        return type_.unit
    return "per s" if type_.unit == "rad/s" else ""


def _value_widget(field: _Field) -> Any:
    type_ = field.type

    def number(value: float) -> float:
        return values.clamp(type_, values.short_float(value)) if value == value else value

    def numbers(vector: Any) -> list[float]:
        return [number(value) for value in vector]

    def integer(value: float) -> int:
        return int(max(INT_MIN, min(INT_MAX, value)))

    limits = (type_.minimum, type_.maximum, *values.soft_range(type_))
    bounds = dict(zip(("min", "max", "soft_min", "soft_max"), limits, strict=True))
    floats = {
        **{name: max(-_FLOAT_MAX, min(_FLOAT_MAX, bound)) for name, bound in bounds.items()},
        "unit": _blender_unit(type_),
        "step": _step(type_),
        "precision": 3,
    }
    match type_.kind:
        case "bool":
            return props.BoolProperty(**field.accessors())
        case "integer":
            whole = {name: integer(bound) for name, bound in bounds.items()}
            accessors = field.accessors(integer, lambda n: int(values.clamp(type_, n)))
            return props.IntProperty(**whole, step=max(1, integer(type_.step)), **accessors)
        case "float":
            subtype = "ANGLE" if floats["unit"] == "ROTATION" else "NONE"
            return props.FloatProperty(subtype=subtype, **floats, **field.accessors(keep=number))
        case "vector":
            accessors = field.accessors(keep=numbers)
            return props.FloatVectorProperty(size=type_.size, subtype="XYZ", **floats, **accessors)
        case "quaternion":
            # Blender shows w first.
            turn = 0 if type_.blender_axes else 1
            accessors = field.accessors(
                lambda q: q[-turn:] + q[:-turn], lambda q: numbers([*q[turn:], *q[:turn]])
            )
            return props.FloatVectorProperty(size=4, subtype="QUATERNION", precision=3, **accessors)
        case "color":
            accessors = field.accessors(lambda color: [*color, 1.0][:4], numbers)
            return props.FloatVectorProperty(
                size=4, subtype="COLOR", min=0, soft_max=1, **accessors
            )
        case "text" if type_.pick:
            return props.StringProperty(
                search=lambda store, _context, _typed: choices.of(type_.pick, store),
                **field.accessors(),
            )
        case "text":
            return props.StringProperty(**field.accessors())
        case "opaque":
            return props.StringProperty(**field.accessors(values.to_text, values.from_text))
        case "asset":
            return _file_path(field)
        case "enum":
            return _dropdown(field)
        case "flags" if type_.members:
            accessors = field.accessors(
                lambda ticked: [name in ticked for name in type_.members],
                lambda boxes: list(compress(type_.members, boxes)),
            )
            return props.BoolVectorProperty(size=len(type_.members), **accessors)
    return None


def _step(type_: Type) -> float:
    """Blender counts a step in hundredths, and that of an angle in hundredths of a degree."""
    if _blender_unit(type_) == "ROTATION":
        return 100 * (math.degrees(type_.step) or 1)
    return 100 * type_.step or _USUAL_STEP


def _file_path(field: _Field) -> Any:
    """Blender starts a path at the open file, and a library override's start at its library."""
    default = field.present(None)

    def get(store: Any) -> str:
        place = field.place(store)
        if place is None or not isinstance(place.value, str):
            return ""
        return project.from_open_file(place.value, store) if place.is_set else place.value

    def set_(store: Any, path: str) -> None:
        place = field.place(store)
        is_field = place and place.parent and place.parent.type.kind == "struct"
        if is_field and path and path == default:
            # The game's default does not start at the .blend, so it is left to the game.
            field.put(store, MISSING)
        else:
            field.put(store, project.portable(path, store) or (None if field.type.optional else ""))

    options = {**field.options(), "options": PATH_OPTIONS}
    return props.StringProperty(subtype="FILE_PATH", **options, default=default, get=get, set=set_)


def _dropdown(field: _Field) -> Any:
    variants = list(field.type.members.values())
    accessors = field.accessors(
        lambda value: list(field.type.members).index(values.variant_name(value)),
        lambda index: values.initial_variant(variants[index]),
    )
    items = [(v.name, v.type.label, v.type.description, i) for i, v in enumerate(variants)]
    return props.EnumProperty(items=items, **accessors)


def _switch(field: _Field) -> Any:
    def is_on(store: Any) -> bool:
        place = field.place(store)
        return place is not None and place.value is not None

    def turn(store: Any, on: bool) -> None:
        if on != is_on(store):
            field.put(store, field.present(None) if on else None)

    default = field.default is not None
    return props.BoolProperty(**field.options(), default=default, get=is_on, set=turn)


def _picker(field: _Field, name: str) -> Any:
    """Blender's pointers cannot have a getter, so this one is a copy, which `prepare` renews."""

    def picked(store: Any, _context: Any) -> None:
        target = getattr(store, name)
        field.put(store, target and values.Link(target, target.name))
        if field.place(store) is None:
            store.property_unset(name)

    def can_pick(_store: Any, obj: Any) -> bool:
        return not is_preview(obj) and (not field.type.target or rules.has(obj, field.type.target))

    return props.PointerProperty(
        type=bpy.types.Object, **field.options(), update=picked, poll=can_pick
    )


def _clear_pickers_of(store: Any) -> None:
    for key in [key for key in store.keys() if key.startswith(_PICKER)]:  # noqa: SIM118
        del store[key]


def clear_pickers(*_: Any) -> None:
    """A copy counts as a user of its object, and once saved it goes stale in a library override."""
    for owner in storage.owners():
        _clear_pickers_of(owner.gltf_components)


_HOOKS = Hooks(handlers={"save_pre": clear_pickers}, timers=[_prepare_waiting])


def register() -> None:
    _HOOKS.register()


def unregister() -> None:
    _HOOKS.unregister()
    for names in _names.values():
        for name in filter(None, names):
            delattr(Components, name)
    _names.clear()
