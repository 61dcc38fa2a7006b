"""Turning custom properties, rigid body settings and other tools' data into components."""

import math
import os
from typing import Any

import bpy

from . import intake, other_tools, project, storage
from .model.place import Place
from .model.reflected import component_of, respell
from .model.schema import MISSING, Type
from .model.splines import KEY as CURVE_KEY
from .model.table import gather
from .model.values import conform, short_float

# Blender's collision shapes that have another name, or no equal.
_SHAPES = {"CONVEX_HULL": "CONVEX", "CONE": "CONVEX"}
# Full damping would be an infinite rate.
_LEAST_KEPT = 1e-6


class _PlainValues(dict[str, Any]):
    """Converts only the properties that are read, since other tools' may hold anything."""

    def __getitem__(self, key: str) -> Any:
        return intake.plain(super().__getitem__(key))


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
    if getattr(owner, "rigid_body", None) and "physics" not in root.value:
        try:
            root = intake.put(root, ("physics",), _from_rigid_body(owner), owner)
            adopted.append("physics")
        except (ValueError, KeyError) as error:
            refused.append(f"its Rigid Body settings: {error}")
    if adopted:
        storage.write(owner, root)
    for group in groups:
        for key in set(moved) & set(group.keys()):
            del group[key]
    return adopted, refused


def _from_rigid_body(obj: Any) -> dict[str, Any]:
    """The fields of the physics component that behaves most like Blender's rigid body."""
    body, above = obj.rigid_body, obj.parent and obj.parent.rigid_body
    # Under a moving body, a static one is a part of it, as the child of a compound is in Blender.
    is_part = bool(above and above.collision_shape == "COMPOUND")
    is_dynamic = body.type == "ACTIVE" and body.enabled and not is_part
    body_type = (
        "KINEMATIC" if body.kinematic and not is_part else "DYNAMIC" if is_dynamic else "STATIC"
    )
    fields: dict[str, Any] = {"body_type": body_type, "friction": short_float(body.friction)}
    if body.collision_shape == "COMPOUND":
        fields["physics_shapeless"] = True
    else:
        fields["shape_type"] = _SHAPES.get(body.collision_shape, body.collision_shape)
    if body.restitution:
        fields["physics_restitution"] = short_float(min(body.restitution, 1))
    if body_type == "DYNAMIC":
        fields["mass"] = short_float(body.mass)
        for name in ("linear_damping", "angular_damping"):
            # Blender gives the share of speed that a second takes away, and we the rate of decay.
            kept = max(1 - getattr(body, name), _LEAST_KEPT)
            fields[f"physics_{name}"] = round(-math.log(kept), 6) + 0.0
    layers = [
        str(n + 1) if n else "default" for n, on in enumerate(body.collision_collections) if on
    ]
    if layers != ["default"]:
        fields["physics_layers"] = fields["physics_collides_with"] = layers
    return fields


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
