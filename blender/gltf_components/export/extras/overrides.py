"""The overrides of a holder or a collection instance, held to the objects that it has now."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ... import holders, storage
from ...model import gltf
from ...model.layers import Components
from ...model.parts import ANY_MATERIAL
from ...model.place import Place
from ...model.prefabs import Parts, Prefab, PrefabNode, ids_of
from ...model.references import composed, exact_path, lineage
from ...model.schema import MATERIAL, TRANSFORM, VISIBLE, suggestion
from ..report import Problems
from ..scene.contents import action_curves

# The field of `TRANSFORM` for each property that a glTF channel moves.
_CHANNELS = {"translation": "location", "rotation": "rotation", "scale": "scale"}


def follow_renames(
    owner: Any, root: Place, overridden: Mapping[tuple[str, ...], Parts]
) -> tuple[Place, dict[str, list[str]]]:
    """The components with each override under its object's name, and the ids of those objects.

    `overridden` has the parts that the table at each path is for. The owner remembers the ids,
    which tell the next export what has been renamed.
    """
    before, targets = root, {}
    for path, parts in overridden.items():
        place, tables = root.find(path), dict[str, Any]()
        for name, table in place.value.items():
            routes = parts.reached_by(name)
            is_outdated = len(routes) == 1 and parts.named_by(name) != routes
            if is_outdated and (present := parts.target(routes[0])) not in (*place.value, *tables):
                name = present
            tables[name] = table
            if len(routes) == 1 and all(ids_of(routes[0])):
                targets[name] = ids_of(routes[0])
        root = root if list(tables) == list(place.value) else place.replaced(tables)
    if storage.is_editable(owner):
        # An object that the prefab has lost may come back under another name.
        remembered = holders.target_ids(owner)
        names = {each.path[-1] for each in root.walk() if each.type.partial}
        kept = {name: ids for name, ids in (remembered | targets).items() if name in names}
        if kept != remembered:
            owner.gltf_components.target_ids = json.dumps(kept)
        if root is not before:
            storage.write(owner, root)
    return root, targets


def check_overrides(owner: Any, overrides: Place, parts: Parts, report: Problems) -> None:
    for table in overrides.children():
        target = str(table.path[-1])
        routes = parts.reached_by(target) or parts.named_by(target)
        if not routes:
            hint = suggestion(target, parts.targets())
            report.warn(owner, f"{overrides}: {parts.name} has no object '{target}'{hint}")
        elif len(routes) > 1:
            advice = f"give a path, such as '{exact_path(routes[0])}'"
            message = f"{parts.name} has {len(routes)} objects '{target}'; {advice}"
            report.error(owner, f"{overrides}: {message}")
        elif isinstance(table.value, dict):
            *around, part = routes[0]
            for place in _without_value(table, part.properties.components):
                reason = "set it, as neither the prefab nor the game has a value"
                report.error(owner, f"{place}: {reason}")
            home = around[-1].prefab if around else parts
            file = home.file if isinstance(home, Prefab) else None
            for reason in _without_effect(table.value, part, file):
                report.warn(owner, f"{table}: {reason}")


def _without_value(table: Place, result: Components) -> Iterator[Place]:
    """The fields with no default that an override leaves to an object which does not have them."""
    for place in table.children():
        value = result.get(str(place.path[-1]), ())
        for field in place.children():
            name = str(field.path[-1])
            if field.is_inherited and place.type.members[name].required and name not in value:
                yield field


def _without_effect(table: Components, part: PrefabNode, file: gltf.File | None) -> Iterator[str]:
    """Where the game will not do as an override says. A collection's member has no `file`."""
    own = set(map(composed, part.own_materials))
    for name in table[MATERIAL] if isinstance(table.get(MATERIAL), dict) else ():
        if not part.has_mesh:
            yield "it has no mesh to give a material to"
        elif name != ANY_MATERIAL and composed(name) not in own:
            yield f"it has no material '{name}'{suggestion(name, own)}"
    fields = table[TRANSFORM] if isinstance(table.get(TRANSFORM), dict) else {}
    if fields and part.is_skinned:
        yield "a skinned mesh stays with its armature, so move that"
    if keyed := sorted(fields.keys() & _animated_fields(part, file)) if fields else []:
        yield f"its animation replaces the {' and '.join(keyed)}; give it a parent, and move that"
    fitted = (above.name for above in lineage(part.parent) if "mesh" in gltf.meta(above.node))
    if (fields or table.get(VISIBLE) is False) and (name := next(fitted, "")):
        yield f"the collider of '{name}' is one mesh of all its objects, and stays as it is"


def _animated_fields(part: PrefabNode, file: gltf.File | None) -> set[str]:
    if file:
        return {_CHANNELS[path] for path in file.animated(part.index) if path in _CHANNELS}
    action = getattr(getattr(part.owner, "animation_data", None), "action", None)
    paths = [curve.data_path for curve in action_curves(action)] if action else []
    return {name for name in _CHANNELS.values() if any(path.startswith(name) for path in paths)}
