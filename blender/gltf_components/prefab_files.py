"""Finding prefabs and their sources, placing one, and making one of a level's objects."""

import contextlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from . import project, storage
from .holders import export_file
from .model import gltf, prefabs
from .model.place import Place
from .previews import is_preview

SUFFIXES = (".glb", ".gltf")

# The search for prefabs runs while a menu opens, so it has limits.
_MOST_FOLDERS = 500
_SKIPPED_FOLDERS = ("target", "node_modules")


def near(scene: Any) -> list[Path]:
    """The glTF files below the level's folder, and below the folders beside it.

    The add-on does not know the asset root, and `levels/` often stands beside `props/`.
    """
    level = export_file(scene)
    if not (level or bpy.data.filepath):
        return []
    folder = (level or Path(bpy.data.filepath)).parent
    roots = [folder] if folder.name.lower() == "assets" else [folder, folder.parent]
    entries = (entry for folder in islice(_folders(roots), _MOST_FOLDERS) for entry in folder)
    found = {Path(entry.path) for entry in entries if entry.name.lower().endswith(SUFFIXES)}
    return sorted(found - {level}, key=lambda file: (file.parent != folder, file.parent, file.name))


def _folders(roots: list[Path]) -> Iterator[list[os.DirEntry[str]]]:
    """Each folder's entries, the nearest folders first."""
    queue = list(roots)
    for folder in queue:
        with contextlib.suppress(OSError), os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
            below = (e for e in entries if e.is_dir() and e.name not in _SKIPPED_FOLDERS)
            queue += [path for entry in below if (path := Path(entry.path)) not in roots]
            yield entries


def place(file: Path, collections: list[Any], matrix: Any) -> Any:
    """A new holder."""
    holder = bpy.data.objects.new(file.stem, None)
    holder.gltf_components.set(prefabs.KEY, file)
    holder.matrix_world = matrix
    for collection in collections:
        collection.objects.link(holder)
    return holder


def source(file: Path) -> tuple[Path | None, str]:
    """The .blend that a prefab came from, or None for the open one, and the scene if it is known.

    Raises ValueError if there is no telling.
    """
    for scene in project.local_scenes():
        if export_file(scene) == file:
            return None, scene.name
    noted = gltf.meta(gltf.File(file).json["asset"]).get("source")
    candidates = [(file.with_suffix(".blend"), "")]
    if isinstance(noted, dict):
        blend = Path(os.path.abspath(file.parent / str(noted.get("blend"))))
        candidates.insert(0, (blend, str(noted.get("scene", ""))))
    for blend, scene in candidates:
        if blend == Path(bpy.data.filepath):
            if scene in bpy.data.scenes:
                return None, scene
        elif blend.suffix == ".blend" and blend.is_file():
            return blend, scene
    raise ValueError(f"the source of {file.name} is not known; open it and export it again")


def make(selection: list[Any], file: Path, level: Any) -> tuple[Any, list[str]]:
    """Move objects with their children to a new scene that exports to `file`.

    Returns the holder that takes their place, and the export's warnings. On errors, raises
    RuntimeError and changes nothing. The first object's place becomes the prefab's origin.
    """
    family = (obj for chosen in selection for obj in (chosen, *chosen.children_recursive))
    objects = dict.fromkeys(obj for obj in family if not is_preview(obj))
    if linked := [obj.name for obj in objects if not storage.is_own(obj)]:
        raise RuntimeError(f"'{linked[0]}' belongs to another file; make it local first")
    roots = [obj for obj in objects if obj.parent not in objects]
    origin, parents = _origin(roots), {obj.parent for obj in roots}
    homes = [(obj, collection) for obj in objects for collection in obj.users_collection]

    with contextlib.ExitStack() as undo:
        scene = bpy.data.scenes.new(file.stem)
        undo.callback(bpy.data.scenes.remove, scene)
        scene.gltf_components_level.path = project.portable(str(file))
        scene.unit_settings.scale_length = level.unit_settings.scale_length
        for obj in objects:
            scene.collection.objects.link(obj)
        for obj, matrix in [(obj, obj.matrix_world.copy()) for obj in roots]:
            undo.callback(_attach, obj, *_attachment(obj))
            if obj.parent or origin != Matrix():
                _attach(obj, None, "OBJECT", Matrix(), origin.inverted() @ matrix)
        for owner, before, after in _crossing_references(objects):
            undo.callback(storage.write, owner, before)
            storage.write(owner, after)
        warnings = scene.gltf_components_level.export()
        undo.pop_all()

    for obj, collection in homes:
        collection.objects.unlink(obj)
    collections = [collection for obj, collection in homes if obj == roots[0]]
    holder = place(file, collections, origin)
    if len(parents) == 1 and (parent := parents.pop()):
        _attach(holder, parent, "OBJECT", parent.matrix_world.inverted_safe(), origin)
    return holder, warnings


def _origin(roots: list[Any]) -> Any:
    # Keyframes and constraints place an object in the world, wherever it is put.
    if any(obj.animation_data or obj.constraints for obj in roots):
        return Matrix()
    position, rotation, _ = roots[0].matrix_world.decompose()
    return Matrix.LocRotScale(position, rotation if len(roots) == 1 else None, None)


def _attachment(obj: Any) -> tuple[Any, str, Any, Any]:
    return obj.parent, obj.parent_type, obj.matrix_parent_inverse.copy(), obj.matrix_basis.copy()


def _attach(obj: Any, parent: Any, kind: str, inverse: Any, basis: Any) -> None:
    obj.parent, obj.parent_type = parent, kind
    obj.matrix_parent_inverse, obj.matrix_basis = inverse, basis


def _crossing_references(inside: dict[Any, None]) -> list[tuple[Any, Place, Place]]:
    """A reference into a prefab or out of one can only be a name. Each owner, before and after."""
    blocks = {block for obj in inside for block in (obj, obj.data)}
    found = []
    for owner in filter(storage.is_editable, storage.owners()):
        with contextlib.suppress(storage.StorageError):
            before = after = project.components(owner)
            for path, link in storage.links(before.value):
                if link.target and (link.target in inside) != (owner.id_data in blocks):
                    # Data that the manifest lacks has no place, and is not exported.
                    with contextlib.suppress(KeyError):
                        after = after.find(path).replaced(link.name)
            if after is not before:
                found.append((owner, before, after))
    return found
