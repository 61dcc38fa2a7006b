"""Blender's Unit Scale. A .blend has lengths in its own unit, and a level has them in metres.

At a scale of 0.01, a radius that is stored as 500 shows as 5 m, and the game gets 5.
"""

from functools import lru_cache
from typing import Any

from . import tags
from .layers import Table, claims
from .schema import Manifest, Type, fold
from .values import conform, from_text, short_float

# The units that Blender shows scaled. What the viewport draws is a length too, whatever its unit.
_LENGTHS = ("m", "m/s", "m/s^2", "m/s²")
_DRAWN_LENGTHS = ("radius", "box", "point", "path")


def manifest_in_units(text: bytes, metres: float) -> Manifest:
    """A manifest whose ranges and defaults are in a unit that is this many metres long."""
    manifest = Manifest(text)
    if metres != 1:
        manifest.digest += f" {metres}"
        manifest.table.metres = metres
        _rescale(manifest.table, metres)
    return manifest


def _rescale(type_: Type, metres: float, is_drawn: bool = False) -> None:
    is_drawn = type_.draw in _DRAWN_LENGTHS or (is_drawn and not type_.draw)
    is_length = type_.unit in _LENGTHS or (is_drawn and not type_.unit)
    if type_.kind in ("float", "vector") and is_length:
        type_.metres = metres
        for name in ("minimum", "maximum", "soft_minimum", "soft_maximum", "step"):
            setattr(type_, name, getattr(type_, name) / metres)
    # An array has one type for all its items, and overrides have the manifest's own.
    for item in dict.fromkeys(type_.items) if type_.kind != "overrides" else ():
        _rescale(item, metres, is_drawn)
    for member in type_.members.values():
        _rescale(member.type, metres, is_drawn)
        member.default = _converted(member.type, member.default, -1)


def to_metres(manifest: Type, table: Table) -> Table:
    """A table of properties as a level has it."""
    return _table(manifest, table, 1) if manifest.metres != 1 else table


def from_metres(manifest: Type, table: Table) -> Table:
    return _table(manifest, table, -1) if manifest.metres != 1 else table


def _table(manifest: Type, table: Table, power: int) -> Table:
    converted = dict(table)
    for key, value in table.items():
        if claim := claims(manifest).get(fold(key.removesuffix(".001"))):
            component = manifest.members[claim[0]]
            member = component if component.layout == "value" else component.type.member(claim[1])
            if member:
                converted[key] = _converted(member.type, value, power, manifest.partial)
    return converted


@lru_cache(maxsize=4096)
def _has_lengths(type_: Type) -> bool:
    parts = (*type_.items, *(member.type for member in type_.members.values()))
    return type_.kind == "overrides" or type_.metres != 1 or any(map(_has_lengths, parts))


def _converted(type_: Type, value: Any, power: int, is_override: bool = False) -> Any:
    """What does not fit its type stays as it is, for the checks to find."""
    if not _has_lengths(type_):
        return value
    if type_.kind == "overrides":
        tables = from_text(value) if isinstance(value, str) else value
        if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
            return value
        return {target: _table(type_.items[0], each, power) for target, each in tables.items()}
    match type_.kind, conform(type_, value):
        case "float", int() | float() as number if not isinstance(number, bool):
            return short_float(number * type_.metres**power)
        case "vector", list(numbers):
            return [_converted(Type("float", metres=type_.metres), n, power) for n in numbers]
        case "list", list(items):
            return [_converted(type_.items[0], item, power) for item in items]
        case "tuple", list(items) if len(items) == len(type_.items):
            return [_converted(*pair, power) for pair in zip(type_.items, items, strict=True)]
        case "map", dict(items):
            return {key: _converted(type_.items[0], item, power) for key, item in items.items()}
        case (("struct" | "enum"), dict(items)):
            for name in items.keys() & type_.members.keys():
                items[name] = _converted(type_.members[name].type, items[name], power)
            # An override's flattened field stays under its name, which replaces it whole.
            is_partial = is_override and type_.kind == "struct"
            return items if is_partial else tags.written(type_, items)
    return value
