"""Turning custom properties, rigid body settings and other tools' data into components."""

import os
from typing import Any

import bpy

from . import intake, other_tools, project, rigid_bodies, storage
from .model.place import Place
from .model.reflected import component_of, respell
from .model.schema import MISSING, UNKNOWN, Member, Type, fold
from .model.splines import KEY as CURVE_KEY
from .model.table import gather
from .model.values import conform


class _Values(dict[str, Any]):
    """An owner's properties, for one component. Others may hold anything, and are not converted."""

    def __init__(
        self, owner: Any, stored: dict[str, Any], registered: list[str], component: Member
    ) -> None:
        super().__init__(stored)
        self._owner, self._registered, self._component = owner, registered, component
        # What a team's own add-on shows in a field that nobody has touched is its own default.
        if component.layout != "value" and any(map(self._member, stored)):
            self.update({name: None for name in registered if name not in stored})

    def _member(self, key: str) -> Member | None:
        is_own = fold(key) in self._component.spellings and self._component.layout != "siblings"
        return self._component if is_own else self._component.type.member(key)

    def __getitem__(self, key: str) -> Any:
        stored, member = super().__getitem__(key), self._member(key)
        type_ = member.type if member else UNKNOWN
        if key in self._registered and (stored is None or self._owner.is_property_set(key)):
            return _shown(self._owner, key, type_)
        if isinstance(stored, int) and key in self._owner:
            # From Blender 4.1 on, a custom property can be a dropdown too.
            items = self._owner.id_properties_ui(key).as_dict().get("items", ())
            return next((_choice(i[0], i[1], type_) for i in items if i[4] == stored), stored)
        return intake.plain(stored)


def _registered(struct: Any) -> list[str]:
    """The names of the properties that add-ons have given to a struct."""
    return [each.identifier for each in struct.bl_rna.properties if each.is_runtime]


def _is_touched(stored: Any) -> bool:
    if hasattr(stored, "to_dict"):
        return any(map(_is_touched, stored.values()))
    return stored is not None and stored != []


def _shown(struct: Any, name: str, type_: Type) -> Any:
    """A registered property as its panel shows it. What is stored of an enum is only a number."""
    value, kind = getattr(struct, name), struct.bl_rna.properties[name].type
    if isinstance(value, bpy.types.PropertyGroup):
        return _shown_fields(value, type_)
    if kind == "COLLECTION":
        return [_shown_fields(item, type_.items[0] if type_.items else UNKNOWN) for item in value]
    if kind == "ENUM" and isinstance(value, str):
        return _choice(value, bpy.types.UILayout.enum_item_name(struct, name, value), type_)
    return sorted(value) if kind == "ENUM" else intake.plain(value)


def _shown_fields(group: Any, type_: Type) -> dict[str, Any]:
    members = {name: type_.member(name) for name in _registered(group)}
    return {
        name: _shown(group, name, member.type if member else UNKNOWN)
        for name, member in members.items()
        if member or group.is_property_set(name)
    }


def _choice(identifier: str, label: str, type_: Type) -> str:
    """A dropdown's choice by name. The identifier "2" would pass for a number of the game's."""
    if type_.kind != "enum" or type_.member(identifier):
        return identifier
    return label if type_.member(label) or identifier.isdigit() else identifier


def adopt(owner: Any) -> tuple[list[str], list[str]]:
    """Move what the manifest claims. Returns the components made, and why others were not."""
    adopted, refused = _adopt_from_other_tools(owner)
    plain, plain_refused = _adopt_properties(owner)
    return adopted + plain, refused + plain_refused


def _adopt_from_other_tools(owner: Any) -> tuple[list[str], list[str]]:
    root = project.components(owner)
    refused: list[str] = []
    moved: dict[str, other_tools.Found] = {}
    for found in other_tools.find(owner, root.type, refused):
        try:
            component = component_of(root.type, found.path)
            if component is None:
                raise ValueError(f"no one component has a type of that name{project.advice()}")
            if component.name in root.value:
                raise ValueError("the component is already there")
            value = respell(component.type, found.read())
            root = intake.put(root, (component.name,), value, owner)
        except ValueError as error:
            refused.append(f"{found.path}: {error}")
        else:
            moved[component.name] = found
    if moved:
        storage.write(owner, root)
    for found in moved.values():
        found.remove()
    return list(moved), refused


def _adopt_properties(owner: Any) -> tuple[list[str], list[str]]:
    # Blender 5 keeps the values of other add-ons' registered properties apart, and they are newer.
    system = getattr(owner, "bl_system_properties_get", lambda: None)()
    groups = [owner] if system is None else [owner, system]
    stored = {key: value for group in groups for key, value in group.items()}
    root, registered = project.components(owner), _registered(owner)
    # Drawing a registered group is enough for Blender to store it.
    stored = {k: v for k, v in stored.items() if k not in registered or _is_touched(v)}
    adopted, refused, moved = [], [], []
    for key, component in root.type.members.items():
        try:
            table = _Values(owner, stored, registered, component)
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
    for key, what, convert in rigid_bodies.settings_of(owner):
        try:
            if key not in root.value:
                root = intake.put(root, (key,), intake.plain(convert(owner)), owner)
                adopted.append(key)
        except (ValueError, KeyError) as error:
            refused.append(f"its {what}: {error}")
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
