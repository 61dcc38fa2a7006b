"""Finding prefabs and their sources, placing one, and pointing holders at a file that has moved."""

import contextlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import bpy

from .. import project, storage
from ..export.file import ownership
from ..holders import export_file
from ..model import gltf, prefabs
from ..model.layers import Layer
from ..model.library import Library
from ..model.place import Place
from ..model.prefabs import Prefab

SUFFIXES = (".glb", ".gltf")

# The search for prefabs runs while a menu opens, so it has limits.
_MOST_FOLDERS = 500
_SKIPPED_FOLDERS = ("target", "node_modules")
# The settings of a scene that bear on its export, by the path of their struct.
_SETTINGS = {
    "": ("frame_start", "frame_end", "frame_current", "gravity", "use_gravity"),
    "render": ("fps", "fps_base", "frame_map_old", "frame_map_new", "engine"),
    "unit_settings": ("system", "scale_length", "length_unit"),
}


class UnknownSourceError(ValueError):
    """No scene is known to have made a prefab."""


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


def read(file: Path, library: Library) -> Prefab:
    """A prefab as a holder without overrides has it. Raises GltfError."""
    prefab = library.held([Layer.read(library.manifest, {prefabs.KEY: file.name}, file.parent)])
    assert prefab is not None
    return prefab


def place(file: Path, collections: list[Any], matrix: Any) -> Any:
    """A new holder."""
    holder = bpy.data.objects.new(file.stem, None)
    holder.gltf_components.set(prefabs.KEY, file)
    holder.matrix_world = matrix
    for collection in collections:
        collection.objects.link(holder)
    return holder


def new_scene(file: Path, level: Any) -> Any:
    """An empty scene that exports to `file`, with the settings of the level."""
    scene = bpy.data.scenes.new(file.stem)
    options = level.gltf_components_level.bl_rna.properties.keys()
    # The Export Options, and what the viewport shows.
    chosen = (n for n in options if n.startswith(("use_", "also_", "asset_", "show_", "overlays")))
    settings = {
        **_SETTINGS,
        "gltf_components_level": filter(level.gltf_components_level.is_property_set, chosen),
    }
    for path, names in settings.items():
        old, new = (each.path_resolve(path) if path else each for each in (level, scene))
        for name in names:
            setattr(new, name, getattr(old, name))
    scene.gltf_components_level.path = project.portable(str(file))
    return scene


def choose_file(scene: Any, file: Path) -> None:
    """Have a prefab's scene export to it, if a script has done so without setting Export To."""
    if not export_file(scene) and not ownership.refusal(file, scene):
        scene.gltf_components_level.path = project.portable(str(file))


def scene_of(file: Path) -> Any:
    """The scene of this .blend that exports to a file, or None."""
    return next((scene for scene in project.local_scenes() if export_file(scene) == file), None)


def source(file: Path) -> tuple[Path | None, str]:
    """The .blend that a prefab came from, or None for the open one, and the scene if it is known.

    Raises UnknownSourceError if there is no telling, and GltfError.
    """
    if own := scene_of(file):
        return None, own.name
    noted = gltf.meta(gltf.File(file).json["asset"]).get("source")
    candidates = [(file.with_suffix(".blend"), "")]
    if isinstance(noted, dict):
        blend = Path(os.path.abspath(file.parent / str(noted.get("blend"))))
        candidates.insert(0, (blend, str(noted.get("scene", ""))))
    for blend, scene in candidates:
        if blend == Path(bpy.data.filepath):
            if (own := bpy.data.scenes.get((scene, None))) and not export_file(own):
                return None, scene
        elif blend.suffix == ".blend" and blend.is_file():
            return blend, scene
    raise UnknownSourceError(f"the source of {file.name} is not known; open it and export it again")


def used_owners() -> Iterator[Any]:
    """The owners of components, without the Asset Browser's entries, which nothing uses."""
    return (each for each in storage.owners() if each.id_data.users or not each.id_data.asset_data)


def relink(old: Path, new: Path) -> tuple[int, list[str]]:
    """Make all that holds one file hold another.

    Returns how many owners have changed, and those that cannot be changed in this .blend.
    """

    def moved(file: Path) -> Path | None:
        if file == old:
            return new
        # Other files that have gone from the same folder may have moved along.
        if old.parent in file.parents and not file.exists():
            beside = new.parent / file.relative_to(old.parent)
            return beside if beside.exists() else None
        return None

    count, linked = 0, []
    for owner in used_owners():
        # The owner's panel and the export both report this.
        with contextlib.suppress(storage.StorageError):
            before = after = project.components(owner)
            for place in filter(_names_prefab, before.walk()):
                if file := moved(project.absolute(place.value, owner)):
                    after = after.find(place.path).replaced(project.portable(str(file), owner))
            if after is not before and storage.is_editable(owner):
                storage.write(owner, after)
                count += 1
            elif after is not before:
                linked.append(storage.describe(owner))
    for scene in project.local_scenes():
        # Or else its next export would bring the old file back.
        if (gone := export_file(scene)) and not gone.exists() and (file := moved(gone)):
            scene.gltf_components_level.path = project.portable(str(file))
    return count, linked


def _names_prefab(place: Place) -> bool:
    is_path = place.path[-2:] == (prefabs.KEY, prefabs.KEY) and isinstance(place.value, str)
    return is_path and bool(place.value)
