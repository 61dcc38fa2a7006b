"""The entities that a game marks, and the ways that they have gone, drawn over the viewport.

None of it is Blender's data, so it is never saved, exported or undone.
"""

import colorsys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader
from mathutils import Quaternion, Vector

from ..model.gltf import Array
from ..model.schema import Color
from ..prefab_tools.trail import level_file
from . import viewpoint
from .files import Marked

# Past these the oldest go. Ten trails at ten points a second have that many after an hour.
_MOST_POINTS, _MOST_TRAILS = 360_000, 512
# In pixels, at a UI scale of 1.
_LINE_WIDTH, _TEXT_SIZE, _TEXT_OFFSET = 2.5, 12, 10
# The opacity of a line that is behind something.
_HIDDEN_ALPHA = 0.45
# This share of the colour wheel leaves each new hue far from all before it.
_GOLDEN_TURN = 0.382
# The ends of the lines of an arrowhead that points along -Z, in metres.
_TIP, _LEFT, _RIGHT, _TOP = (0, 0, -0.6), (-0.3, 0, 0.3), (0.3, 0, 0.3), (0, 0.3, 0.3)
_ARROW = (_TIP, _LEFT, _TIP, _RIGHT, _TIP, _TOP, _LEFT, _RIGHT, _RIGHT, _TOP, _TOP, _LEFT)


@dataclass
class Trail:
    """One entity's, in the space of the level's file."""

    color: Color
    latest: Marked
    points: Array = field(default_factory=lambda: np.zeros((0, 3), np.float32))
    # The game's number for the point that comes next.
    count: int = 0
    # Made when it is first drawn after a change.
    batch: Any = None

    def follow(self, marked: Marked, most_points: int) -> None:
        if new := marked.trail[max(self.count - marked.first, 0) :]:
            self.points = np.concatenate([self.points, np.float32(new)])[-most_points:]
            self.count = marked.first + len(marked.trail)
        if marked != self.latest:
            self.latest, self.batch = marked, None

    def lines(self) -> Array:
        """Both ends of each line: along the trail to where the entity is, and then its arrow."""
        (x, y, z, w), position = self.latest.rotation, Vector(self.latest.position)
        rotation = Quaternion((w, x, y, z)).normalized()
        arrow = [position + rotation @ Vector(corner) for corner in _ARROW]
        way = np.concatenate([self.points, [position]])
        return np.concatenate([way.repeat(2, axis=0)[1:-1], arrow], dtype=np.float32)


# By the game's id for each entity, and the level that they are in.
trails: dict[int, Trail] = {}
_level: Path | None = None
_draw_handlers: list[Any] = []


def start(level: Path | None) -> None:
    """Drop the trails of an earlier game."""
    global _level
    _level = level
    trails.clear()


def is_of(level: Path | None) -> bool:
    return level == _level


def clear() -> None:
    """Drop the ways so far. An entity that still moves starts a new one."""
    for trail in trails.values():
        trail.points, trail.batch = trail.points[:0], None


def follow(entities: list[Marked]) -> None:
    for marked in entities:
        # Putting it back last leaves the entities that have gone first.
        trail = trails.pop(marked.id, None) or Trail(_color(marked.id), marked)
        trails[marked.id] = trail
        trail.follow(marked, _MOST_POINTS // len(trails))
    for gone in list(trails)[:-_MOST_TRAILS]:
        del trails[gone]


def _color(number: int) -> Color:
    return colorsys.hsv_to_rgb((0.85 + number % 1000 * _GOLDEN_TURN) % 1, 0.8, 1)


def _from_file(context: Any) -> Any:
    """To the viewport's space, or None if it shows no trails."""
    if trails and context.space_data.overlay.show_overlays and is_of(level_file(context.scene)):
        return viewpoint.to_file(context.scene).inverted_safe()
    return None


def _draw_lines() -> None:
    if (from_file := _from_file(bpy.context)) is None:
        return
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", _LINE_WIDTH * bpy.context.preferences.system.ui_scale)
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_mask_set(False)
    with gpu.matrix.push_pop():
        gpu.matrix.multiply_matrix(from_file)
        for test, alpha in (("NONE", _HIDDEN_ALPHA), ("LESS_EQUAL", 1.0)):
            gpu.state.depth_test_set(test)
            for trail in trails.values():
                if trail.batch is None:
                    trail.batch = batch_for_shader(shader, "LINES", {"pos": trail.lines()})
                shader.uniform_float("color", (*trail.color, alpha))
                trail.batch.draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def _draw_names() -> None:
    context = bpy.context
    if (from_file := _from_file(context)) is None:
        return
    scale = context.preferences.system.ui_scale
    blf.size(0, _TEXT_SIZE * scale)
    for trail in trails.values():
        place = from_file @ Vector(trail.latest.position)
        if at := location_3d_to_region_2d(context.region, context.region_data, place):
            blf.position(0, at.x + _TEXT_OFFSET * scale, at.y + _TEXT_OFFSET * scale, 0)
            blf.color(0, *trail.color, 1)
            blf.draw(0, trail.latest.name[:60])


def register() -> None:
    for draw, when in ((_draw_lines, "POST_VIEW"), (_draw_names, "POST_PIXEL")):
        _draw_handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", when))


def unregister() -> None:
    while _draw_handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_draw_handlers.pop(), "WINDOW")
    start(None)
