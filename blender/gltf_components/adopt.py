"""Turning an owner's flat custom properties into components."""

import os
import re
from typing import Any

import bpy

from . import intake, project, storage
from .export.curves import KEY as CURVE_KEY
from .model.place import Place
from .model.schema import MISSING, Member, Type, fold
from .model.values import conform, from_text

_BOOL = Type("bool")
# Blender 5 keeps an upgraded file's old value in `mass`, and may put the new one in `mass.001`.
_COPY_SUFFIX = re.compile(r"\.\d{3}$")


def adopt(owner: Any) -> tuple[list[str], list[str]]:
    """Move what the manifest claims. Returns the components made, and why others were not."""
    # Blender 5 keeps the values of other add-ons' registered properties apart, and they are newer.
    system = getattr(owner, "bl_system_properties_get", lambda: None)()
    groups = [owner] if system is None else [owner, system]
    table = {key: group[key] for group in groups for key in group.keys()}  # noqa: SIM118
    root = project.components(owner)
    adopted, refused, moved = [], [], []
    for key, component in root.type.members.items():
        try:
            value, used = _gather(component, table, partial=False)
            if value is MISSING or key == CURVE_KEY:
                continue
            if key in root.value:
                raise ValueError(f"{key}: the component is already there")
            root = intake.put(root, (key,), _from_export_folder(component.type, value))
        except ValueError as error:
            refused.append(str(error))
        else:
            adopted.append(key)
            moved += used
    if adopted:
        storage.write(owner, root)
    for group in groups:
        for key in set(moved) & set(group.keys()):
            del group[key]
    return adopted, refused


def _gather(component: Member, table: dict[str, Any], partial: bool) -> tuple[Any, list[str]]:
    """A component's value in a property table, or MISSING, and the keys that it came from."""
    value, used = _look_up(component, table)
    if partial and value is None:
        return None, used
    if component.layout != "value":
        flag = True if component.layout == "siblings" else conform(_BOOL, value)
        if value is MISSING and not partial:
            return MISSING, []
        if flag is False:
            return (None, used) if partial else (MISSING, [])
        if flag is not True and flag is not MISSING:
            raise ValueError(f"{component.name}: found {value!r}, expected true or false")
        value = {}
        for name, member in component.type.members.items():
            item, keys = _look_up(member, table)
            if keys:
                value[name] = _tables_to_components(member.type, item)
                used += keys
    return value if used else MISSING, used


def _look_up(member: Member, table: dict[str, Any]) -> tuple[Any, list[str]]:
    keys = [key for key in sorted(table) if fold(_COPY_SUFFIX.sub("", key)) in member.spellings]
    newest = {_COPY_SUFFIX.sub("", key): intake.plain(table[key]) for key in keys}
    found = list(newest.values())
    if any(conform(member.type, value) != conform(member.type, found[0]) for value in found[1:]):
        raise ValueError(f"{' and '.join(newest)} disagree")
    return found[0] if found else MISSING, keys


def _tables_to_components(type_: Type, value: Any) -> Any:
    """In a file, each override is a flat property table too."""
    if type_.kind != "overrides":
        return value
    tables = from_text(value) if isinstance(value, str) else value
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        return value
    overrides = {}
    for target, table in tables.items():
        components, unclaimed = {}, dict(table)
        for key, component in type_.items[0].members.items():
            item, used = _gather(component, table, partial=True)
            if used:
                components[key] = item
                unclaimed = {k: v for k, v in unclaimed.items() if k not in used}
        overrides[target] = {**unclaimed, **components}
    return overrides


def _from_export_folder(type_: Type, value: Any) -> Any:
    """A typed path was relative to the exported file, and a stored one is to the .blend."""
    folder = os.path.dirname(bpy.context.scene.gltf_components_level.path)
    root = Place(type_, conform(type_, value))
    for place in list(root.walk()):
        path = place.value
        is_path = place.type.kind == "asset" and place.is_set and isinstance(path, str)
        if is_path and path and folder:
            beside_export = os.path.join(folder, path.removeprefix("//"))
            # To Blender `//` is the .blend's folder, and to the loader the export's.
            if not path.startswith("//") or project.absolute(beside_export).exists():
                root = root.find(place.path).replaced(beside_export)
    return root.value
