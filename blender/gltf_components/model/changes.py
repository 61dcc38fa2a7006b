"""The difference between two sets of components, which is all that a library override stores.

A change is `[path, value]`, or `[path]` for a removal. Lists and enums change as a whole, because
their parts mean nothing once the library reorders the list or chooses another variant.
"""

from collections.abc import Iterator
from typing import Any

from . import values
from .place import Path
from .schema import UNKNOWN, Type

Change = list[Any]


def between(type_: Type, old: Any, new: Any, path: Path = ()) -> Iterator[Change]:
    """The changes that make `new` of `old`."""
    if old == new:
        return
    if not (_has_keys(type_, old) and _has_keys(type_, new)):
        yield [path, new]
        return
    yield from ([(*path, key)] for key in old if key not in new)
    for key, value in new.items():
        if key in old:
            yield from between(_entry(type_, key)[1], old[key], value, (*path, key))
        else:
            yield [(*path, key), value]


def applied(type_: Type, value: Any, change: Change) -> Any:
    """`value` after a change. One inside a component that is no longer there has no effect."""
    (step, *below), *new = change
    if not _has_keys(type_, value):
        return value
    key, entry_type = _entry(type_, step)
    if below:
        if key not in value:
            return value
        return {**value, key: applied(entry_type, value[key], [below, *new])}
    if new:
        return {**value, key: values.conform(entry_type, new[0])}
    return {name: item for name, item in value.items() if name != key}


def _has_keys(type_: Type, value: Any) -> bool:
    # Unknown data counts, so that changes hold while a manifest is missing.
    is_keyed = type_ is UNKNOWN or type_.kind in values.RECORDS + values.KEYED
    return is_keyed and isinstance(value, dict)


def _entry(type_: Type, key: str) -> tuple[str, Type]:
    """The name that a key has now, and the type of its value."""
    if type_.kind in values.KEYED:
        return key, type_.items[0]
    member = type_.member(key)
    return (member.name, member.type) if member else (key, UNKNOWN)
