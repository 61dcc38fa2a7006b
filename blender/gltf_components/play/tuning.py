"""Values from the game, as the .blend stores them. The script calls then check and set them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from .. import holders, project
from ..export.blender_exporter import whole_scene
from ..export.extras.properties import custom
from ..export.file.textures import root_for
from ..model import gltf, prefabs, units
from ..model.place import Place
from ..model.references import exact_path
from ..model.schema import Member
from ..model.values import Link, conform
from .exported import Exported, Subject


def component_of(key: str) -> Member:
    """Raises ValueError."""
    component = project.manifest.table.members.get(key)
    if component is None:
        raise ValueError(f"{key}: not in the manifest{project.advice()}")
    if key in (prefabs.KEY, *prefabs.ALTERATIONS):
        raise ValueError(f"{key}: a game cannot change what a prefab is made of")
    return component


def from_file(component: Member, value: Any, level: Exported, subject: Subject) -> Any:
    """With the scene's unit, paths from the .blend and references as links. Raises ValueError."""
    manifest, key = project.manifest.table, component.name
    if not whole_scene.reason(level.scene):
        is_flat = component.layout != "value" and isinstance(value, dict)
        table = units.from_metres(manifest, value if is_flat else {key: value})
        value = table if is_flat else table[key]

    def restored(place: Place) -> Any:
        is_path = place.type.kind == "asset"
        return _file(place, level) if is_path else _reference(place, level, subject)

    return _with_names(component, conform(component.type, value), restored)


def put(obj: Any, component: Member, value: Any) -> None:
    """Set what the game has changed of an object's component. Raises ValueError."""
    if component.name not in project.components(obj).value:
        inherited = _inherited(obj, component)
        value = inherited | value if _is_fields(component, value) else value
    apply(obj.gltf_components.set, component, value)


def apply(set_: Callable[..., None], component: Member, value: Any) -> None:
    """Call `set` or `override`. Of a struct, the game gives only the fields that have changed."""
    if _is_fields(component, value):
        set_(component.name, **value)
    else:
        set_(component.name, value)


def _is_fields(component: Member, value: Any) -> bool:
    return component.type.kind == "struct" and isinstance(value, dict)


def _inherited(obj: Any, component: Member) -> Any:
    """A component that the object has from its data, its collection or its prefab.

    Other objects may share that, so this one gets a copy of its own.
    """
    key, properties = component.name, holders.read(obj)[0]
    if any(project.manifest.table.member(name) is component for name in custom(obj)):
        raise ValueError(f"{key}: it is a custom property; adopt it as a component first")
    if key not in properties.components:
        raise ValueError(f"{key}: the object does not have this component in Blender")

    def rebased(place: Place) -> Any:
        folder = properties.origin(place.path).folder
        return str(gltf.located(place.value, folder)) if place.type.kind == "asset" else place.value

    return _with_names(component, properties.components[key], rebased)


def _with_names(component: Member, value: Any, change: Callable[[Place], Any]) -> Any:
    """A component's value, with each path and each typed reference in it changed."""
    root = Place(project.manifest.table, {component.name: value})
    for place in list(root.walk()):
        is_name = place.type.kind in ("asset", "node") and isinstance(place.value, str)
        if is_name and place.is_set and place.value:
            root = root.find(place.path).replaced(change(place))
    return root.value[component.name]


def _file(place: Place, level: Exported) -> str:
    file = gltf.located(place.value, level.file.parent)
    chosen = level.scene.gltf_components_level.asset_root
    root: Path = root_for(level.file, project.absolute(chosen) if chosen else None)
    if root not in file.parents or not place.value.isprintable():
        raise ValueError(f"{place}: {place.value} is outside the asset root, {root}")
    return str(file)


def _reference(place: Place, level: Exported, subject: Subject) -> Link | str:
    """The game has the names of the last export, which objects may since have lost or swapped."""
    name: str = place.value
    found = level.resolve(name, subject.route)
    if not found and place.type.other_level:
        return name
    if len(found) != 1:
        raise ValueError(f"{place}: the level has {len(found) or 'no'} objects '{name}'")
    target = level.subject(tuple(prefabs.ids_of(found[0])))
    if target and not target.inside:
        return Link(target.obj, target.obj.name)
    if not target and not level.is_bone(found[0]):
        raise ValueError(f"{place}: the object '{name}' was deleted")
    # A part cannot be picked. Its bare name has to mean the same where it is written.
    is_clear = name not in bpy.data.objects and level.resolve(name, subject.outer) == found
    return name if is_clear else exact_path(found[0])
