"""Turning an owner's flat custom properties into components."""

import os
from typing import Any

import bpy

from . import intake, project, storage
from .export.curves import KEY as CURVE_KEY
from .model.place import Place
from .model.schema import MISSING, Type
from .model.table import gather
from .model.values import conform


class _PlainValues(dict[str, Any]):
    """Converts only the properties that are read, since other tools' may hold anything."""

    def __getitem__(self, key: str) -> Any:
        return intake.plain(super().__getitem__(key))


def adopt(owner: Any) -> tuple[list[str], list[str]]:
    """Move what the manifest claims. Returns the components made, and why others were not."""
    # Blender 5 keeps the values of other add-ons' registered properties apart, and they are newer.
    system = getattr(owner, "bl_system_properties_get", lambda: None)()
    groups = [owner] if system is None else [owner, system]
    table = _PlainValues({key: value for group in groups for key, value in group.items()})
    root = project.components(owner)
    adopted, refused, moved = [], [], []
    for key, component in root.type.members.items():
        try:
            value, used = gather(component, table, partial=False)
            if value is MISSING or key == CURVE_KEY:
                continue
            if key in root.value:
                raise ValueError(f"{key}: the component is already there")
            root = intake.put(root, (key,), _from_export_folder(component.type, value), owner)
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
