"""A holder's overrides, held to the objects that its prefab has now."""

import json
from collections.abc import Iterator
from typing import Any

from ... import storage
from ...model import prefabs
from ...model.place import Place
from ...model.prefabs import Contents
from ...model.schema import suggestion
from ..report import Problems


def follow_renames(owner: Any, root: Place, inside: Contents) -> tuple[Place, dict[str, list[str]]]:
    """The components with each override under its object's name, and the ids of those objects.

    The owner remembers the ids, which tell the next export what has been renamed in the prefab.
    """
    place = root.find((prefabs.KEY, prefabs.OVERRIDES))
    store = owner.gltf_components
    remembered = json.loads(store.target_ids or "{}")
    tables: dict[str, Any] = {}
    targets = {}
    for name, table in place.value.items():
        parts = inside.matches(name)
        known = inside.with_ids(tuple(remembered.get(name, ())))
        if known and parts != [known] and inside.target(known) not in (*place.value, *tables):
            name, parts = inside.target(known), [known]
        tables[name] = table
        if len(parts) == 1 and all(parts[0].ids):
            targets[name] = list(parts[0].ids)
    is_renamed = list(tables) != list(place.value)
    if is_renamed:
        root = place.replaced(tables)
    if storage.is_editable(owner):
        # An object that the prefab has lost may come back under another name.
        kept = {name: ids for name, ids in (remembered | targets).items() if name in tables}
        if kept != remembered:
            store.target_ids = json.dumps(kept)
        if is_renamed:
            storage.write(owner, root)
    return root, targets


def check_override(owner: Any, table: Place, file: str, inside: Contents, report: Problems) -> None:
    """`table` has the components that an override lays on one object of the prefab `file`."""
    target = str(table.path[-1])
    parts = inside.matches(target)
    if not parts:
        hint = suggestion(target, inside.targets())
        report.warn(owner, f"{table.parent}: {file} has no object '{target}'{hint}")
    elif len(parts) > 1:
        example = parts[0].path
        message = f"{file} has {len(parts)} objects '{target}'; give a path, such as '{example}'"
        report.error(owner, f"{table.parent}: {message}")
    else:
        for place in _without_value(table, parts[0].keys):
            report.error(owner, f"{place}: set it, as neither the prefab nor the game has a value")


def _without_value(table: Place, keys: frozenset[str]) -> Iterator[Place]:
    """The fields with no default that an override leaves to an object which does not have them."""
    for place in table.children():
        component = table.type.members.get(str(place.path[-1]))
        if component is None or component.spellings & keys:
            continue
        for field in (field for field in place.children() if field.is_inherited):
            member = component.type.members[str(field.path[-1])]
            if member.required and (component.layout == "value" or not member.spellings & keys):
                yield field
