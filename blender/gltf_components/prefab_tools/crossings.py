"""The references that will lead into a new prefab or out of it, which no object picker can do."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from functools import cached_property
from typing import Any

import bpy

from .. import holders, project, storage
from ..model.place import Place
from ..model.references import exact_path, lineage
from ..model.values import Link
from ..placed import Level, Placed


def rewritten(objects: Container[Any], holder: str) -> list[tuple[Any, Place, Place]]:
    """Each owner whose references must change to keep their meaning, before and after."""
    return list(_Crossings(objects, holder).rewritten())


class _Crossings:
    def __init__(self, objects: Container[Any], holder: str) -> None:
        self._objects, self._holder = objects, holder
        self._level = Level(bpy.context.evaluated_depsgraph_get(), lambda _block: None)
        # The nodes that get each owner's components, or that have it as their material.
        self._users: dict[Any, list[Placed]] = defaultdict(list)
        for node in self._level.all_nodes():
            slots = node.obj.material_slots if node.obj else ()
            for owner in (*holders.sources(node.owner), *(slot.material for slot in slots)):
                self._users[owner].append(node)

    def rewritten(self) -> Iterator[tuple[Any, Place, Place]]:
        for owner in filter(storage.is_editable, storage.owners()):
            # The export reports components that cannot be read.
            with contextlib.suppress(storage.StorageError):
                before = after = project.components(owner)
                for place in before.walk():
                    if place.type.kind == "node" and (text := self._text(owner, place.value)):
                        after = after.find(place.path).replaced(text)
                if after.value != before.value:
                    yield owner, before, after

    def _text(self, owner: Any, reference: Any) -> str | None:
        """What to write in place of a reference, if anything."""
        users = self._users[owner]
        sides = set(map(self._is_inside, users)) or {owner in self._objects}
        start = () if isinstance(owner, bpy.types.Material) else tuple(users[:1])
        if isinstance(reference, Link) and reference.target:
            is_member = isinstance(owner, bpy.types.Collection)
            found: Any = self._level.linked(
                start[0] if start else None, reference.target, is_member
            )
            is_inside = self._is_inside(found[0][0]) if found else reference.target in self._objects
            if sides == {is_inside}:
                return None
            if len(found) != 1:
                return reference.name
        elif isinstance(reference, str) and reference:
            found = self._level.scope.resolve(reference, start)
            # One name may mean another object for each user, and no path can say that.
            if len(found) != 1 or (len(users) > 1 and not reference.startswith("/")):
                return None
            if not self._is_inside(found[0][0]) and True not in sides:
                return None
        else:
            return None
        (route,) = found
        return route[-1].name if self._names[route[-1].name] == 1 else self._path(route, sides)

    def _path(self, route: Any, sides: set[bool]) -> str:
        """The exact path that a node will have, from the prefab if that is where both ends are."""
        steps = [*lineage(route[0])][::-1]
        outside = "".join(f"/{step.name}" for step in steps if not self._is_inside(step))
        path = exact_path(route)
        if not self._is_inside(route[0]):
            return path
        inside = path.removeprefix(outside)
        return inside if sides == {True} else f"{outside}/{self._holder}{inside}"

    def _is_inside(self, node: Placed) -> bool:
        return any(each.obj in self._objects for each in lineage(node))

    @cached_property
    def _names(self) -> Counter[str]:
        return Counter([self._holder, *(route[-1].name for route in self._level.scope.routes())])
