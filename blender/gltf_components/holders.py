"""Blender's objects as the game will read them: their layers, and the prefabs that they hold."""

import contextlib
import json
from pathlib import Path
from typing import Any

import bpy

from . import project, storage
from .export.extras.properties import custom
from .model import prefabs
from .model.layers import Layer, Properties, laid_out
from .model.library import Library
from .model.place import Place
from .model.prefabs import Prefab

# The custom property of a preview's collection that has the artist's own, whose place it takes.
STANDS_FOR = "gltf_components_stands_for"

_library = Library(project.manifest.table)


def library() -> Library:
    """Call its `refresh` first if a file may just have changed."""
    global _library
    if _library.manifest is not project.manifest.table:
        _library = Library(project.manifest.table)
    return _library


def forget_files() -> None:
    global _library
    _library = Library(project.manifest.table)


def export_file(scene: Any) -> Path | None:
    path = scene.gltf_components_level.path
    return project.absolute(path, scene if scene.library else None) if path else None


def shown_collection(obj: Any) -> Any:
    """The collection that the artist has an object instance, or else its prefab's preview."""
    collection = obj.instance_collection if obj.instance_type == "COLLECTION" else None
    return collection and collection.get(STANDS_FOR, collection)


def sources(owner: Any) -> list[Any]:
    """Those whose properties an owner gets, strongest first: itself, its collection, its data."""
    if not isinstance(owner, bpy.types.Object):
        return [owner]
    listed = owner, shown_collection(owner), owner.data
    return [each for each in listed if hasattr(each, storage.PROPERTY)]


def may_hold(obj: Any) -> bool:
    """A quick test that is true of every holder, and of few other objects."""
    return any(storage.mentions(each, prefabs.KEY) or prefabs.KEY in each for each in sources(obj))


def layers(owner: Any) -> list[Layer]:
    """The tables that an export gives an owner, strongest first. Raises StorageError."""
    manifest, found = project.manifest.table, []
    roots = {e: project.components(e) for e in sources(owner) if storage.has_components(e)}
    on_data = roots.get(getattr(owner, "data", None))
    # A component in a panel stands in for the custom properties of that component, and for the
    # same component on the instanced collection.
    taken: set[str] = set()
    for source in sources(owner):
        if source == getattr(owner, "data", None):
            taken.clear()
        if root := roots.get(source):
            table = laid_out(root, on_data.value if on_data and source == owner else ())
            found.append(Layer.read(manifest, table, project.absolute("//", source)).without(taken))
            taken.update(root.value)
        if table := custom(source):
            # A custom property is exported as it was typed, so its path starts at the level.
            folder = (export_file(bpy.context.scene) or project.absolute("//level")).parent
            found.append(Layer.read(manifest, table, folder, renumbers=True).without(taken))
    return found


def prefab_of(owner: Any) -> Prefab | None:
    """Raises GltfError or StorageError."""
    if not may_hold(owner):
        return None
    giver = next((each for each in sources(owner) if storage.mentions(each, prefabs.KEY)), owner)
    return library().held(layers(owner), target_ids(giver))


def prefab_in(component: Place, owner: Any, folder: Path | None = None) -> Prefab | None:
    """The prefab of one Prefab component, which may be in an override. Raises GltfError."""
    if component.path[-1] != prefabs.KEY:
        return None
    manifest = project.manifest.table
    table = laid_out(Place(manifest, {prefabs.KEY: component.value}))
    layer = Layer.read(manifest, table, folder or project.absolute("//", owner))
    return library().held([layer], target_ids(owner) if len(component.path) == 1 else None)


def target_ids(owner: Any) -> dict[str, list[str]]:
    """The ids that the objects of an owner's overrides had at the last export."""
    return dict(json.loads(owner.gltf_components.target_ids or "{}"))


def file_of(owner: Any) -> Path | None:
    """The prefab that an owner names, whether or not it exists."""
    with contextlib.suppress(storage.StorageError):
        if may_hold(owner):
            return prefabs.file_of(Properties(project.manifest.table, layers(owner)))
    return None


def read(owner: Any) -> tuple[Properties, Prefab | None]:
    """An owner's components in the game, and its prefab, as far as they can be read."""
    found, prefab = [], None
    # The export and the panels say what is wrong.
    with contextlib.suppress(ValueError):
        found = layers(owner)
        prefab = prefab_of(owner)
    return Properties(project.manifest.table, found + ([prefab.scene] if prefab else [])), prefab
