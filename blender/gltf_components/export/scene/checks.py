"""What Blender shows and a level cannot hold, whichever way it is exported."""

import contextlib
import math
import os
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import bpy

from ... import project, rigid_bodies, storage
from ...previews import is_preview
from ..report import ADOPT, LEAVE_OUT, Problems
from .contents import scenes_shown
from .temporary import temp_data

# The types of object that the viewport draws and glTF has no form for.
_UNSUPPORTED = {
    "VOLUME": "a volume",
    "POINTCLOUD": "a point cloud",
    "GPENCIL": "Grease Pencil strokes",
    "GREASEPENCIL": "Grease Pencil strokes",
}
# The lists in `bpy.data` whose members can reach a level.
_LINKABLE = (
    *("scenes", "collections", "objects", "meshes", "curves", "metaballs", "lattices"),
    *("armatures", "lights", "cameras", "materials", "images", "node_groups", "actions"),
    "particles",
)


def has_components(obj: Any) -> bool:
    """Whether an object's node gets any component: its own, its data's or a spline."""
    return storage.has_components(obj) or storage.has_components(obj.data) or obj.type == "CURVE"


def check_transform(obj: Any, matrix: Any, problems: Problems, part: str = "") -> bool:
    """Whether a transform is finite. `part` names what has it, if that is not the object."""
    # A NaN or an infinity anywhere in a matrix spreads to its determinant.
    if math.isfinite(matrix.determinant() + matrix.translation.length_squared):
        return True
    if all(math.isfinite(number) for row in matrix for number in row):
        return True
    problems.error(obj, f"{f'the transform of {part}' if part else 'its transform'} is not finite")
    return False


def check_kind(obj: Any, problems: Problems) -> None:
    if obj.type == "CURVES":
        problems.warn(obj, "hair curves are not exported as splines; use a Curve object")
    elif obj.type in _UNSUPPORTED and not obj.modifiers:
        problems.warn(obj, f"glTF cannot hold {_UNSUPPORTED[obj.type]}", LEAVE_OUT)
    for key, what, _ in rigid_bodies.settings_of(obj):
        if _fields(obj, key) is None:
            problems.warn(obj, f"the game gets nothing of its {what} until that is adopted", ADOPT)


def check_without_data(obj: Any, problems: Problems) -> None:
    """For a light or a camera that is exported as an empty."""
    if storage.has_components(obj.data):
        message = f"the components of its {obj.type.lower()} data are not exported"
        problems.warn(obj, f"{message}; put them on the object")


def _fields(obj: Any, key: str) -> dict[str, Any] | None:
    """The fields of one of an object's components, from its panel or its custom properties."""
    for owner in filter(None, (obj, obj.data)):
        with contextlib.suppress(storage.StorageError):
            root = project.components(owner).value if storage.has_components(owner) else {}
            if isinstance(root.get(key), dict):
                return dict(root[key])
        if owner.get(key):
            return dict(owner.items())
    return None


def _is_meant_unseen(obj: Any) -> bool:
    fields = _fields(obj, "physics") or {}
    return bool(fields.get("physics_collision_only") or fields.get("physics_sensor"))


def check_units(scene: Any, problems: Problems) -> None:
    """For Blender's own exporter."""
    if (metres := project.metres(scene)) != 1:
        message = f"Blender's exporter does not apply its Unit Scale of {metres:g}"
        problems.warn(scene, f"{message}, so what Blender shows as {metres:g} m is 1 m in the game")


def check_libraries(problems: Problems) -> None:
    """Blender stands an empty data-block in for what it cannot find, and shows nothing."""
    for name in _LINKABLE if bpy.data.libraries else ():
        for block in getattr(bpy.data, name):
            library = block.library
            if not library or block.users <= block.use_fake_user or not _is_missing(block, name):
                continue
            if os.path.exists(bpy.path.abspath(library.filepath)):
                what = f"the {block.bl_rna.name} '{block.name}' was not found in {library.filepath}"
            else:
                what = f"the library {library.filepath} is missing"
            problems.error(None, f"{what}; relocate it in the Outliner's Blender File view")


def _is_missing(block: Any, kind: str) -> bool:
    if hasattr(block, "is_missing"):
        return bool(block.is_missing)
    # Blender 3.4 does not say, so the library's own list of names has to.
    path = bpy.path.abspath(block.library.filepath)
    try:
        return block.name not in _names_in(path, os.stat(path).st_mtime_ns).get(kind, ())
    except OSError:
        return True


@lru_cache(maxsize=256)
def _names_in(blend: str, _modified: int) -> dict[str, set[str]]:
    with temp_data() as data, data.libraries.load(blend) as (names, _):
        return {kind: set(getattr(names, kind)) for kind in _LINKABLE}


def check_helpers(
    scene: Any,
    drawn: Callable[[], set[Any]],
    unrendered: Iterable[Any],
    modified: Iterable[Any],
    into: Problems,
) -> None:
    """Report the `drawn` objects that look like tools of modelling, and not parts of the level."""
    reasons = dict.fromkeys(unrendered, "is disabled in renders")
    for obj in modified:
        for modifier in obj.modifiers:
            if modifier.type != "BOOLEAN":
                continue
            many = modifier.operand_type == "COLLECTION" and modifier.collection
            for cutter in many.all_objects if many else [modifier.object]:
                reasons[cutter] = f"cuts '{obj.name}' with a Boolean modifier"
    for obj, reason in reasons.items():
        if obj in drawn() and not _is_meant_unseen(obj):
            into.warn(obj, f"it {reason}, but the game will draw it", LEAVE_OUT)
    pending = [child for shown in scenes_shown(scene) for child in shown.collection.children]
    for collection in pending:
        if collection.gltf_components.leave_out or is_preview(collection):
            continue
        if not collection.hide_render:
            pending += collection.children
        elif any(obj in drawn() and not _is_meant_unseen(obj) for obj in collection.all_objects):
            into.warn(collection, "it is disabled in renders, but the game will draw it", LEAVE_OUT)
