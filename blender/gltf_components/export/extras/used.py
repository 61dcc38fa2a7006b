"""What an object's components ask of its node."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ... import project, storage
from ...model import prefabs
from ...model.place import Place
from ...model.schema import Member, Type
from ..scene.contents import instanced
from .properties import custom

_PHYSICS = "physics"


def has_collider(obj: Any) -> bool:
    owners = (obj, instanced(obj), obj.data)
    return any(each.name == _PHYSICS for owner in owners if owner for each in _used_by(owner))


def has_axes(obj: Any) -> bool:
    """Whether the game would read an object's components differently if its node were turned."""
    owners = (obj, obj.data)
    values = [value for owner in owners for value in custom(owner).values()]
    if any(isinstance(value, list) and len(value) in (3, 4) for value in values):
        return True
    used = (each for owner in owners for each in _used_by(owner))
    return any(each.name == prefabs.KEY or _has_direction(each.type) for each in used)


def _has_direction(type_: Type) -> bool:
    if type_.kind == "quaternion" or (type_.kind == "vector" and type_.size == 3):
        return True
    parts = [*type_.items, *(member.type for member in type_.members.values())]
    return type_.kind != "overrides" and any(map(_has_direction, parts))


def _used_by(owner: Any) -> Iterator[Member]:
    """The manifest's components that an owner has, in its panel or as custom properties."""
    root = readable_components(owner)
    keys = [*(root.value if root else ()), *custom(owner)]
    return filter(None, map(project.manifest.table.member, keys))


def readable_components(owner: Any) -> Place | None:
    # `Tables.of` reports components that cannot be read.
    with contextlib.suppress(storage.StorageError):
        if storage.has_components(owner):
            return project.components(owner)
    return None
