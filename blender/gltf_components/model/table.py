"""Reading components out of a flat property table, as the loader reads a node's extras."""

import re
from typing import Any

from .schema import MISSING, Member, Type, fold
from .values import conform, from_text

_BOOL = Type("bool")
# Blender 5 keeps an upgraded file's old value in `mass`, and may put the new one in `mass.001`.
_COPY_SUFFIX = re.compile(r"\.\d{3}$")


def split(type_: Type, table: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A table's components, and the properties that they leave. May raise ValueError."""
    components, rest = {}, dict(table)
    for key, component in type_.members.items():
        value, used = gather(component, table, type_.partial)
        if used:
            components[key] = value
            rest = {name: item for name, item in rest.items() if name not in used}
    return components, rest


def gather(component: Member, table: dict[str, Any], partial: bool) -> tuple[Any, list[str]]:
    """A component's value in a property table, or MISSING, and the keys that it came from."""
    value, used = _look_up(component, table)
    if partial and value is None:
        return None, used
    if component.layout == "value":
        value = _tables_to_components(component.type, value)
    else:
        flag = True if component.layout == "siblings" else conform(_BOOL, value)
        if value is MISSING and not partial:
            return MISSING, []
        if flag is False:
            return (None, used) if partial else (MISSING, [])
        if flag is not True and flag is not MISSING:
            raise ValueError(f"{component.name}: found {value!r}, expected true or false")
        value = {}
        for name, member in component.type.members.items():
            item, keys = _look_up(member, table)
            if keys:
                value[name] = _tables_to_components(member.type, item)
                used += keys
    return value if used else MISSING, used


def _look_up(member: Member, table: dict[str, Any]) -> tuple[Any, list[str]]:
    keys = [key for key in sorted(table) if fold(_COPY_SUFFIX.sub("", key)) in member.spellings]
    newest = {_COPY_SUFFIX.sub("", key): table[key] for key in keys}
    found = list(newest.values())
    if any(conform(member.type, value) != conform(member.type, found[0]) for value in found[1:]):
        raise ValueError(f"{' and '.join(newest)} disagree")
    return found[0] if found else MISSING, keys


def _tables_to_components(type_: Type, value: Any) -> Any:
    """In a file, each override is a flat property table too."""
    if type_.kind != "overrides":
        return value
    tables = from_text(value) if isinstance(value, str) else value
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        return value
    overrides = {}
    for target, table in tables.items():
        components, unclaimed = split(type_.items[0], table)
        overrides[target] = {**unclaimed, **components}
    return overrides
