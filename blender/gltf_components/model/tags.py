"""Values whose members share a table in a level: enums with a tag, and flattened fields.

They are stored as any others, so adding or removing a tag in Rust changes no .blend.
"""

from typing import Any

from .schema import UNIT, Type, fold


def written(type_: Type, value: Any) -> Any:
    """A value as a level has it, given that its parts are so already."""
    if type_.kind == "enum" and type_.tag and value is not None:
        name, data = (value, {}) if isinstance(value, str) else next(iter(value.items()))
        if type_.content and not isinstance(value, str):
            return {type_.tag: name, type_.content: data}
        if data is True:
            return {type_.tag: name}
        # Data that is no table is faulty, and stays in a form that the game refuses.
        return {type_.tag: name, **data} if isinstance(data, dict) else value
    if type_.kind != "struct" or not isinstance(value, dict):
        return value
    table = {}
    for key, item in value.items():
        member = type_.members.get(key)
        if member and member.flatten and isinstance(item, dict | None):
            table.update(item or {})
        elif member and member.flatten and isinstance(item, str) and item in member.type.members:
            table[item] = None
        else:
            table[key] = item
    return table


def untagged(type_: Type, value: Any) -> Any:
    """The inverse of `written` for an enum."""
    if not type_.tag or not isinstance(value, dict):
        return value
    rest = {key: item for key, item in value.items() if fold(key) != fold(type_.tag)}
    if len(rest) != len(value) - 1:
        return value
    name = next(item for key, item in value.items() if key not in rest)
    if not rest or not isinstance(name, str | int):
        return value if rest else name
    if not type_.content:
        return {str(name): rest}
    return {str(name): rest.popitem()[1]} if [*map(fold, rest)] == [fold(type_.content)] else value


def nested(type_: Type, value: dict[str, Any]) -> dict[str, Any]:
    """The inverse of `written` for a struct. Loose members join a field that is nested already."""
    flattened = [member for member in type_.members.values() if member.flatten]
    # A map takes only what no other field reads.
    for member in sorted(flattened, key=lambda member: member.type.kind == "map"):
        its = {k: v for k, v in value.items() if not type_.member(k) and _reads(member.type, k)}
        if not its:
            continue
        value = {key: item for key, item in value.items() if key not in its}
        earlier = written(member.type, value.get(member.name))
        if isinstance(earlier, dict) and not any(_chooses(member.type, key) for key in its):
            its = earlier | its
        value[member.name] = its
    return value


def _chooses(type_: Type, key: str) -> bool:
    return type_.kind == "enum" and (not type_.tag or fold(key) == fold(type_.tag))


def _reads(type_: Type, key: str) -> bool:
    members = type_.members.values()
    if type_.tag:
        beside = (m.type for m in members if m.type.kind != UNIT and not type_.content)
        is_own = fold(key) in (fold(type_.tag), fold(type_.content))
        return is_own or any(_reads(data, key) for data in beside)
    inside = (member.type for member in members if member.flatten)
    return type_.kind == "map" or bool(type_.member(key)) or any(_reads(t, key) for t in inside)
