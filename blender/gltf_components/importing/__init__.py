"""Import Level: from an exported level back to a scene that exports the same level.

Blender's importer makes the meshes, materials, rigs and animations (`stock`). `objects` then gives
each node back the sort of object that it was, and `properties` its components.
"""

import contextlib
from pathlib import Path
from typing import Any

import bpy

from .. import previews, project
from ..export.extras.tables import FORMAT_VERSION
from ..export.file import ownership
from ..export.scene import ids
from ..model import gltf
from . import objects, stock
from .properties import Properties


def import_level(file: Path, scene: Any) -> list[str]:
    """Add a level to the scene in the window, and return the warnings. Raises ValueError."""
    project.refresh()
    if project.error:
        raise ValueError(project.error)
    level = gltf.File(file, project.metres(scene))
    with level.reading():
        version = gltf.meta(level.json["asset"]).get("version", FORMAT_VERSION)
        is_newer = version > FORMAT_VERSION
        nodes = objects.read(level)
    if is_newer:
        raise ValueError(f"{file.name} has format version {version}; update the add-on")

    warnings: list[str] = []
    if len(level.json.get("scenes", [])) > 1:
        warnings.append(f"{file.name} has several scenes, and only its default one was imported")
    was_empty = not scene.objects
    # A scene that gets its own level back gets the objects' ids back too.
    if ownership.file_of(scene) == file:
        ids.release(str(node.meta.get("id")) for node in nodes)
    made = stock.run(level)
    objects.rebuild(nodes, made, warnings)
    properties = Properties(level, nodes, warnings)
    properties.fill_all(made)
    properties.fill_scene(scene)

    if was_empty and not scene.gltf_components_level.path:
        scene.gltf_components_level.path = project.portable(str(file))
    bpy.context.view_layer.update()
    previews.sync()
    return warnings


def import_below(prefab: gltf.File, holder: Any, shared: dict[Any, Any]) -> dict[int, objects.Node]:
    """Add a prefab's objects as children of its holder. Raises ValueError.

    `shared` has the meshes and materials of earlier imports, which take the place of new ones.
    """
    scene, nodes = bpy.context.scene, objects.read(prefab)
    before = set(scene.objects)
    made = stock.run(prefab)
    objects.rebuild(nodes, made, [])
    Properties(prefab, nodes, []).fill_all(made)
    for (kind, index), (block, *others) in made.items():
        # One that nothing uses has been removed.
        with contextlib.suppress(ReferenceError):
            if kind in ("meshes", "materials") and block.users and not others:
                first = shared.setdefault((prefab.path, kind, index), block)
                if first != block:
                    block.user_remap(first)
    for obj in set(scene.objects) - before:
        obj.parent = obj.parent or holder
        for collection in obj.users_collection:
            collection.objects.unlink(obj)
        for collection in holder.users_collection:
            collection.objects.link(obj)
    return {node.index: node for node in nodes}
