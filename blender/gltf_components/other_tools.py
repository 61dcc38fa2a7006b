"""Finding the components that Skein and Blenvy keep on an owner, so that they can be adopted."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import bpy

from . import intake
from .model import ron
from .model.reflected import component_of, short_name
from .model.schema import Type

_BLENVY_TABLE = "bevy_components"
# Skein's own list, and the custom property that importing one of its exports leaves.
_SKEIN_LIST, _SKEIN_EXTRAS = "skein_two", "skein"
_SKEIN_VARIANT = "skein_enum_index"


class Found(NamedTuple):
    """One component. Both functions may raise ValueError."""

    path: str
    read: Callable[[], Any]
    remove: Callable[[], None]


def find(owner: Any, table: Type, refused: list[str]) -> Iterator[Found]:
    """What cannot even be listed is added to `refused`."""
    for source in (_skein_list, _skein_extras, _blenvy_table, partial(_blenvy_keys, table)):
        try:
            yield from list(source(owner))
        except ValueError as error:
            refused.append(str(error))


def _skein_list(owner: Any) -> Iterator[Found]:
    if not hasattr(owner, _SKEIN_LIST):
        system = getattr(owner, "bl_system_properties_get", lambda: None)()
        if owner.get(_SKEIN_LIST) or (system and system.get(_SKEIN_LIST)):
            raise ValueError("Skein's components can be read only while its add-on is enabled")
        return
    entries = getattr(owner, _SKEIN_LIST)

    def index(path: str) -> int:
        return [entry.selected_type_path for entry in entries].index(path)

    def read(path: str) -> Any:
        entry = entries[index(path)]
        # A path that is too long for the name of a property is stored under a hash.
        stored = [key for key in entry.keys() if key not in ("name", "selected_type_path")]  # noqa: SIM118
        name = next((key for key in (path, *stored) if hasattr(entry, key)), None)
        return _skein_value(getattr(entry, name)) if name else {}

    def remove(path: str) -> None:
        entries.remove(index(path))

    for path in [entry.selected_type_path for entry in entries]:
        yield Found(path, partial(read, path), partial(remove, path))


def _skein_value(value: Any) -> Any:
    """Skein makes a property group of each struct, and of each enum that has data."""
    if not isinstance(value, bpy.types.PropertyGroup):
        return intake.plain(value)
    fields = getattr(value, "__annotations__", {})
    if _SKEIN_VARIANT not in fields:
        return {name: _skein_value(getattr(value, name)) for name in fields}
    variant = getattr(value, _SKEIN_VARIANT)
    if getattr(value, "is_core_option", False):
        return _skein_value(value.Some) if variant == "Some" else None
    return {variant: _skein_value(getattr(value, variant))} if variant in fields else variant


def _skein_extras(owner: Any) -> Iterator[Found]:
    entries = intake.plain(owner.get(_SKEIN_EXTRAS, []))
    if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
        raise ValueError(f"{_SKEIN_EXTRAS}: it is not a list of components")
    left = {path: value for entry in entries for path, value in entry.items()}

    def remove(path: str) -> None:
        del left[path]
        _keep(owner, _SKEIN_EXTRAS, left and [{path: value} for path, value in left.items()])

    for path in list(left):
        yield Found(path, partial(left.get, path), partial(remove, path))


def _blenvy_table(owner: Any) -> Iterator[Found]:
    try:
        left = dict(json.loads(owner.get(_BLENVY_TABLE, "{}")))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{_BLENVY_TABLE}: it is not a JSON table ({error})") from error

    def remove(path: str) -> None:
        del left[path]
        _keep(owner, _BLENVY_TABLE, left and json.dumps(left))

    for path, value in list(left.items()):
        yield Found(path, partial(_from_ron, value), partial(remove, path))


def _blenvy_keys(table: Type, owner: Any) -> Iterator[Found]:
    """The older form has RON under each type's name, as `Player` or `component: player`."""
    for key, value in list(owner.items()):
        name = key.removeprefix("component:").strip()
        name = name[:1].upper() + name[1:]
        component = component_of(table, name) if isinstance(value, str) else None
        if component and name == short_name(component.type_name) and _is_ron(component.type, value):
            yield Found(name, partial(_from_ron, value), partial(_keep, owner, key, None))


def _is_ron(type_: Type, text: str) -> bool:
    """Whether text under a type's name is more than a value as we spell it ourselves."""
    return text.endswith((")", '"')) or (not text and type_.kind in ("marker", "struct"))


def _from_ron(value: Any) -> Any:
    return ron.parse(value) if isinstance(value, str) else value


def _keep(owner: Any, key: str, rest: Any) -> None:
    if rest:
        owner[key] = rest
    else:
        del owner[key]
