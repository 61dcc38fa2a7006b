"""The 3D cursor and the viewport as places in the level's file."""

import math
from collections.abc import Iterator
from typing import Any

import bpy
from mathutils import Matrix, Quaternion, Vector

from .. import project
from ..export.blender_exporter import whole_scene
from ..export.scene.transforms import UPRIGHT
from ..prefab_tools import trail
from .files import Json


def metres(scene: Any) -> float:
    """What a length in a scene is multiplied by in its file."""
    # Blender's exporter does not apply the Unit Scale.
    return 1 if whole_scene.reason(scene) else project.metres(scene)


def to_file(scene: Any) -> Any:
    """From the space of a level's scene, or of a prefab that is open in it, to that of its file."""
    stops = trail.stops(scene)
    unit = stops[0].metres if stops and stops[0].blend else metres(trail.level(scene))
    return UPRIGHT @ Matrix.Scale(unit, 4) @ trail.to_level(scene)


def viewports() -> Iterator[tuple[Any, Any]]:
    """The scene and the `RegionView3D` of each viewport, the largest first."""
    found = [
        (area.width * area.height, window.scene, area.spaces.active.region_3d)
        for window in bpy.context.window_manager.windows
        for area in window.screen.areas
        if area.type == "VIEW_3D"
    ]
    return ((scene, view) for _, scene, view in sorted(found, key=lambda each: -each[0]))


def camera(scene: Any, view: Any) -> Json:
    """A viewport's place and lens."""
    space, (position, rotation) = to_file(scene), _eye(scene, view)
    height = 2 / (abs(view.window_matrix[1][1]) or 1)
    if view.is_perspective:
        return _pose(position, rotation) | {"yfov": 2 * math.atan(height / 2)}
    return _pose(position, rotation) | {"height": height * space.median_scale}


def start_at_view(scene: Any, view: Any) -> Json:
    return {"from": "view"} | _pose(*_eye(scene, view))


def start_at_cursor(scene: Any, view: Any) -> Json:
    """Upright, and facing as the view does, if there is one."""
    # The view's right gives a heading even where it looks straight down.
    right = _eye(scene, view)[1] @ Vector((1, 0, 0)) if view else Vector((1, 0, 0))
    heading = Quaternion((0, 1, 0), math.atan2(-right.z, right.x))
    return {"from": "cursor"} | _pose(to_file(scene) @ scene.cursor.location, heading)


def _eye(scene: Any, view: Any) -> tuple[Any, Any]:
    eye = view.view_matrix.inverted_safe()
    # An orthographic view stands at its pivot, and sees behind itself.
    if view.view_perspective == "ORTHO":
        eye @= Matrix.Translation((0, 0, view.view_distance))
    eye = to_file(scene) @ eye
    # A holder may be mirrored or stretched, and a camera cannot be.
    back = eye.col[2].xyz.normalized()
    right = eye.col[1].xyz.cross(back).normalized()
    return eye.translation, Matrix((right, back.cross(right), back)).transposed().to_quaternion()


def _pose(position: Any, rotation: Any) -> Json:
    w, x, y, z = rotation
    return {"position": list(position), "rotation": [x, y, z, w]}
