"""Values from outside, such as a script's or a custom property's, on their way into storage."""

import os
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

import bpy

from . import project
from .model.place import Path, Place
from .model.values import Link, conform


def plain(value: Any) -> Any:
    """Turn Blender's and Python's many containers into JSON values, and objects into links."""
    if value is None or isinstance(value, bool | int | float | str | Link):
        return value
    if isinstance(value, bpy.types.Object | bpy.types.Material):
        return Link(value, value.name)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bpy.types.bpy_struct):
        raise ValueError(f"a component can refer to an object, but not to {value!r}")
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Mapping) or hasattr(value, "to_dict"):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) or hasattr(value, "__len__"):
        return [plain(item) for item in value]
    raise ValueError(f"a component cannot hold {value!r}")


def put(root: Place, path: Path, value: Any, owner: Any = None) -> Place:
    """The tree with `value` at `path`, respelled. Raises ValueError if the value does not fit.

    Paths in `value` start at the open file, and are stored as `owner` needs them.
    """
    parent = root.find(path[:-1])
    root = parent.replaced(conform(parent.type, {**parent.value, path[-1]: value}))
    entered = [place for place in root.find(path).walk() if place.is_set]
    if faults := [f"{place}: {place.fault}" for place in entered if place.fault]:
        raise ValueError("; ".join(faults))
    for place in entered:
        if isinstance(place.value, Link):
            is_material = isinstance(place.value.target, bpy.types.Material)
            if is_material != (place.type.kind == "material"):
                raise ValueError(f"{place}: it cannot refer to {place.value.target!r}")
        if not isinstance(place.value, str):
            continue
        if place.type.kind == "asset":
            root = root.find(place.path).replaced(project.portable(place.value, owner))
        elif place.type.kind == "node" and place.value in bpy.data.objects:
            root = root.find(place.path).replaced(plain(bpy.data.objects[place.value]))
        elif place.type.kind == "material" and place.value in bpy.data.materials:
            root = root.find(place.path).replaced(plain(bpy.data.materials[place.value]))
    return root
