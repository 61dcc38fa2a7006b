"""A holder's overrides, held to the objects that its prefab has now."""

import json
from collections.abc import Iterator
from typing import Any

from ... import holders, storage
from ...model import prefabs
from ...model.layers import Components
from ...model.place import Place
from ...model.prefabs import Prefab, ids_of
from ...model.references import exact_path
from ...model.schema import suggestion
from ..report import Problems


def follow_renames(owner: Any, root: Place, prefab: Prefab) -> tuple[Place, dict[str, list[str]]]:
    """The components with each override under its object's name, and the ids of those objects.

    The owner remembers the ids, which tell the next export what has been renamed in the prefab.
    """
    place = root.find((prefabs.KEY, prefabs.OVERRIDES))
    remembered = holders.target_ids(owner)
    tables: dict[str, Any] = {}
    targets = {}
    for name, table in place.value.items():
        routes = prefab.reached_by(name)
        is_outdated = len(routes) == 1 and prefab.named_by(name) != routes
        if is_outdated and (present := prefab.target(routes[0])) not in (*place.value, *tables):
            name = present
        tables[name] = table
        if len(routes) == 1 and all(ids_of(routes[0])):
            targets[name] = ids_of(routes[0])
    if not storage.is_editable(owner):
        return root if list(tables) == list(place.value) else place.replaced(tables), targets
    # An object that the prefab has lost may come back under another name.
    kept = {name: ids for name, ids in (remembered | targets).items() if name in tables}
    if kept != remembered:
        owner.gltf_components.target_ids = json.dumps(kept)
    if list(tables) != list(place.value):
        storage.write(owner, root := place.replaced(tables))
    return root, targets


def check_override(owner: Any, table: Place, prefab: Prefab, report: Problems) -> None:
    """`table` has the components that an override lays on one object of the prefab."""
    target, file = str(table.path[-1]), prefab.file.path.name
    routes = prefab.reached_by(target)
    if not routes:
        hint = suggestion(target, prefab.targets())
        report.warn(owner, f"{table.parent}: {file} has no object '{target}'{hint}")
    elif len(routes) > 1:
        example = exact_path(routes[0])
        message = f"{file} has {len(routes)} objects '{target}'; give a path, such as '{example}'"
        report.error(owner, f"{table.parent}: {message}")
    else:
        for place in _without_value(table, routes[0][-1].properties.components):
            report.error(owner, f"{place}: set it, as neither the prefab nor the game has a value")


def _without_value(table: Place, result: Components) -> Iterator[Place]:
    """The fields with no default that an override leaves to an object which does not have them."""
    for place in table.children():
        value = result.get(str(place.path[-1]), ())
        for field in place.children():
            name = str(field.path[-1])
            if field.is_inherited and place.type.members[name].required and name not in value:
                yield field
