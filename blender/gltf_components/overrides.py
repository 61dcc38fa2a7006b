"""An owner's overrides together with its parts, for the panels and for scripts.

A panel shows every component of a part, overridden or not. `find` gives a place for any of them, so
the first edit of a row stores an override of that row alone.
"""

import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import bpy
import numpy as np

from . import holders, members, project, storage
from .export.extras import overrides as exported
from .export.scene import ids
from .export.scene.contents import instanced
from .hooks import Hooks
from .model import gltf, prefabs, values
from .model.layers import Components, as_table
from .model.parts import KEYS, Pose
from .model.place import Path, Place
from .model.prefabs import IN_COLLECTION, IN_PREFAB, Parts, Route
from .model.schema import MISSING, TRANSFORM, suggestion


@dataclass
class Section:
    """One table of overrides: a holder's, or a collection instance's."""

    path: tuple[str, ...]
    # None if the prefab cannot be read.
    parts: Parts | None
    _in_prefab: dict[Route, Components] = field(default_factory=dict)

    @cached_property
    def targets(self) -> dict[str, Route]:
        return self.parts.by_target() if self.parts else {}

    def route(self, target: str) -> Route | None:
        """The one part that a name means."""
        if self.parts is None:
            return None
        listed = [self.targets[target]] if target in self.targets else []
        found = self.parts.reached_by(target) or listed or self.parts.named_by(target)
        return found[0] if len(found) == 1 else None

    def in_prefab(self, route: Route) -> Components:
        """The components that a part has without these overrides, as the .blend stores values."""
        if route not in self._in_prefab:
            self._in_prefab[route] = _in_prefab(route)
        return self._in_prefab[route]

    def tables(self, root: Place) -> dict[str, Any]:
        """The stored overrides, by target."""
        found = reduce(lambda value, step: as_table(value).get(step), self.path, root.value)
        return as_table(found)

    def stored(self, root: Place, tables: dict[str, Any]) -> Place:
        """The owner's components with these overrides."""
        around = root.find(self.path[:-1])
        rest = {key: value for key, value in around.value.items() if key != self.path[-1]}
        return around.replaced(around.value | {self.path[-1]: tables} if tables else rest)


# By the owner's address. They hold Blender's data, so any change clears them.
_sections: dict[int, tuple[object, list[Section]]] = {}


def sections(owner: Any) -> list[Section]:
    """Raises StorageError."""
    library = holders.library()
    known, found = _sections.get(owner.as_pointer(), (None, []))
    state = library.version, isinstance(owner, bpy.types.Object) and instanced(owner)
    if known != state:
        found, stored = [], project.components(owner).value
        if state[1] and prefabs.COLLECTION in project.manifest.table.members:
            found.append(Section(IN_COLLECTION, members.parts_of(owner)))
        if isinstance(stored.get(prefabs.KEY), dict):
            found.append(section := Section(IN_PREFAB, None))
            with contextlib.suppress(gltf.GltfError):
                section.parts = holders.prefab_of(owner)
        _sections[owner.as_pointer()] = state, found
    return found


def section_for(owner: Any, target: str) -> Section:
    """The one that has this part, or else the likeliest. Raises ValueError."""
    forget()
    holders.library().refresh()
    if not (found := sections(owner)):
        raise ValueError(f"{storage.describe(owner)} has no prefab or collection to override")
    return next((section for section in found if section.route(target)), found[-1])


def is_in_override(path: Path) -> bool:
    """Whether a path leads to the overrides of one part, or into them."""
    return any(path[: len(start)] == start != path for start in (IN_PREFAB, IN_COLLECTION))


def _split(owner: Any, path: Path) -> tuple[Section, str, Path] | None:
    """For a path into an override: its section, its target, and the rest."""
    for section in sections(owner) if is_in_override(path) else ():
        if path[: len(section.path)] == section.path:
            target, *rest = path[len(section.path) :]
            return section, str(target), tuple(rest)
    return None


def with_paths(table: Components, change: Callable[[str, Place], Any]) -> Components:
    """Components in which each path is what `change` makes of it."""
    root = Place(project.manifest.table, table)
    for place in list(root.walk()):
        if place.type.kind == "asset" and place.is_set and isinstance(place.value, str):
            root = root.find(place.path).replaced(place.value and str(change(place.value, place)))
    return dict(root.value)


def _in_prefab(route: Route) -> Components:
    properties = prefabs.beneath(route)
    pose = route[-1].rest_pose.changed(properties.components.get(TRANSFORM))
    found = {TRANSFORM: _rounded(pose)} if TRANSFORM in project.manifest.table.members else {}
    # What an alteration does shows in other ways than in rows of the prefab's values.
    found |= {k: v for k, v in properties.components.items() if k not in prefabs.ALTERATIONS}
    table = json.loads(values.as_json(found))
    if prefabs.KEY in table:
        # The parts of a nested prefab have rows of their own.
        table[prefabs.KEY].pop(prefabs.OVERRIDES, None)

    def stored(path: str, place: Place) -> str:
        return project.portable(str(gltf.located(path, properties.origin(place.path).folder)))

    return with_paths(table, stored)


def find(owner: Any, path: Path) -> Place:
    """A place among an owner's components. Raises KeyError and StorageError.

    In an override, what is not set has the prefab's value, and need not be stored yet.
    """
    root, found = project.components(owner), _split(owner, path)
    if found is None or not (route := found[0].route(found[1])):
        return root.find(path)
    section, target, rest = found
    tables, inherited = section.tables(root), section.in_prefab(route)
    table = as_table(tables.get(target))
    if rest and (key := str(rest[0])) not in table and key in inherited:
        is_record = root.type.members[key].type.kind in values.RECORDS
        table = table | {key: {} if is_record else inherited[key]}
    root = section.stored(root, tables | {target: table})
    beneath: dict[Path, Any] = {
        (*section.path, target, key): value for key, value in inherited.items()
    }
    return Place(root.type, root.value, beneath=beneath).find(path)


def reverted(owner: Any, path: Path) -> Place:
    """The owner's components without one change, and without the tables that this leaves empty."""
    root = find(owner, path).replaced(MISSING)
    if (found := _split(owner, path)) is None:
        return root
    section, target, rest = found
    tables, route = section.tables(root), section.route(target)
    table = as_table(tables.get(target))
    # For a part that lacks the component, an empty table adds it.
    own = {*KEYS, *(section.in_prefab(route) if route else ())}
    table = {k: v for k, v in table.items() if not (v == {} and k in own and (k,) == rest[:1])}
    tables = {k: table if k == target else v for k, v in tables.items() if table or k != target}
    return section.stored(root, tables)


def parent_space(holder: Any, route: Route) -> gltf.Array:
    """From the space that a part's `TRANSFORM` is in to the world."""
    *around, part = route
    above = (each.matrix for each in (*around, part.parent) if each)
    return reduce(np.matmul, above, np.array(holder.matrix_world))


def pose_fields(holder: Any, target: str, world: Any, with_scale: bool) -> dict[str, Any]:
    """The fields of `TRANSFORM` that put a part's node at a matrix. Raises ValueError."""
    section = section_for(holder, target)
    if not (route := section.route(target)):
        hint = suggestion(target, section.targets)
        raise ValueError(f"{storage.describe(holder)} has no one part '{target}'{hint}")
    bpy.context.view_layer.update()
    pose = Pose.of_matrix(np.linalg.pinv(parent_space(holder, route)) @ np.array(world))
    return {name: value for name, value in _rounded(pose).items() if with_scale or name != "scale"}


def follow_renames(owner: Any, parts: Parts | None = None) -> None:
    """Have a collection instance remember its members' ids, and follow those that are renamed."""
    root = project.components(owner)
    is_known = prefabs.COLLECTION in root.type.members
    if not (is_known and storage.is_own(owner) and as_table(root.value.get(prefabs.COLLECTION))):
        return
    parts = parts or members.parts_of(owner)
    objects = members.objects_in(parts) if parts else []
    if any(not obj.library and not obj.gltf_components.node_id for obj in objects):
        parts = members.parts_of(owner, ids.assign())
    if parts:
        exported.follow_renames(owner, root, {IN_COLLECTION: parts})


def _rounded(pose: Pose) -> dict[str, list[float]]:
    """Without what rounding has left of a 0, and beside a 1."""
    fields = pose._asdict().items()
    return {name: [values.short_float(round(n, 6)) for n in numbers] for name, numbers in fields}


def forget(*_: Any) -> None:
    _sections.clear()


def _after_update(_scene: Any, depsgraph: Any) -> None:
    """Dragging an instance changes none of its parts, which may be too many to read each time."""
    updates = (each for each in depsgraph.updates if not isinstance(each.id, bpy.types.Scene))
    is_drag = (u.is_updated_transform and u.id.original.as_pointer() in _sections for u in updates)
    # With several owners, one may be a part of another.
    if len(_sections) != 1 or not all(is_drag):
        forget()


_HOOKS = Hooks(
    handlers={
        "depsgraph_update_post": _after_update,
        "undo_post": forget,
        "redo_post": forget,
        "load_post": forget,
    },
    listeners=[(storage.listeners, forget)],
)
register, unregister = _HOOKS.register, _HOOKS.unregister
