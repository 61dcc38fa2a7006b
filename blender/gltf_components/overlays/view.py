"""Drawing the cached figures in a 3D view."""

from collections.abc import Iterator
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from .. import project
from ..model.gltf import Array
from ..model.schema import Member
from .cache import Cache, Ink
from .figures import color_of

# The longest that one frame works on figures. A large change is caught up with over several.
_SECONDS_PER_FRAME = 0.02
# In pixels, at a UI scale of 1.
_LINE_WIDTH, _ICON_RADIUS = 1.5, 12
# The opacity of a line that is behind something.
_HIDDEN_ALPHA = 0.2
# Lines come this share of the way to the eye, or they would flicker on the faces that they outline.
_NEARER = 1e-3
# Only the nearest icons are shown: more would hide the level, and each is a draw call.
_ICONS = 48


class View:
    """What the viewports that show the same objects share."""

    def __init__(self) -> None:
        self.cache = Cache()
        self.batches: dict[int, list[tuple[Ink, Any]]] = {}
        self.icons: list[Member] = []
        self.icon_places: Array = np.zeros((0, 4))

    def upload(self, shader: Any) -> None:
        if not self.cache.changed_groups:
            return
        for group in self.cache.changed_groups:
            self.batches[group] = [
                (ink, batch_for_shader(shader, "LINES", {"pos": ends}))
                for ink, ends in self.cache.lines(group).items()
                if len(ends)
            ]
        self.cache.changed_groups.clear()
        icons = [icon for drawing in self.cache.drawings.values() for icon in drawing.icons]
        self.icons = [component for _, component in icons]
        self.icon_places = np.ones((len(icons), 4))
        self.icon_places[:, :3] = np.reshape([place for place, _ in icons], (-1, 3))


views: dict[tuple[int, int, str], View] = {}


def view_of(context: Any) -> View | None:
    """That of the viewport in the context, if it draws components."""
    space, mode = context.space_data, context.scene.gltf_components_level.overlays
    if mode == "NONE" or not space.overlay.show_overlays:
        return None
    key = (context.view_layer.as_pointer(), space.as_pointer() if space.local_view else 0, mode)
    if key not in views:
        views[key] = View()
    return views[key]


def _objects(context: Any) -> Iterator[Any]:
    """A generator, so that Blender lists them only if the cache asks."""
    is_all = context.scene.gltf_components_level.overlays == "ALL"
    yield from context.visible_objects if is_all else context.selected_objects


def draw() -> None:
    context = bpy.context
    if (view := view_of(context)) is None:
        return
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    if not view.cache.is_current:
        view.cache.refresh(context.view_layer.depsgraph, _objects(context), _SECONDS_PER_FRAME)
        if not view.cache.is_current and not bpy.app.timers.is_registered(project.redraw):
            bpy.app.timers.register(project.redraw)
    view.upload(shader)

    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", _LINE_WIDTH * context.preferences.system.ui_scale)
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_mask_set(False)
    with gpu.matrix.push_pop():
        gpu.matrix.load_matrix(_nearer(context.region_data) @ gpu.matrix.get_model_view_matrix())
        for test, alpha in (("GREATER", _HIDDEN_ALPHA), ("LESS_EQUAL", 1.0)):
            gpu.state.depth_test_set(test)
            for batches in view.batches.values():
                for (color, opacity), batch in batches:
                    shader.uniform_float("color", (*color, opacity * alpha))
                    batch.draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def _nearer(region: Any) -> Any:
    """Moves what is in the eye's space towards the eye, and not across the screen."""
    if region.is_perspective:
        return Matrix.Scale(1 - _NEARER, 4)
    return Matrix.Translation((0, 0, region.view_distance * _NEARER))


class Icons(bpy.types.GizmoGroup):
    """Each component's icon at its object. Only a gizmo can draw one of Blender's icons here."""

    bl_idname = "GLTF_COMPONENTS_GGT_icons"
    bl_label = "Component Icons"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE"}

    def setup(self, _context: Any) -> None:
        # A gizmo keeps the icon that it first draws, so each icon has its own.
        self.pools: dict[str, list[Any]] = {}

    def draw_prepare(self, context: Any) -> None:
        for gizmo in self.gizmos:
            gizmo.hide = True
        unused = {icon: iter(list(pool)) for icon, pool in self.pools.items()}
        for component, x, y in _nearest_icons(context):
            icon = project.icon_of(component)
            gizmo = next(unused.get(icon, iter(())), None) or self._new_gizmo(icon)
            gizmo.matrix_basis = Matrix.Translation((x, y, 0))
            gizmo.color, gizmo.hide = [c * 0.6 for c in color_of(component)], False

    def _new_gizmo(self, icon: str) -> Any:
        gizmo = self.gizmos.new("GIZMO_GT_button_2d")
        gizmo.icon, gizmo.draw_options = icon, {"BACKDROP"}
        gizmo.scale_basis, gizmo.alpha = _ICON_RADIUS, 0.9
        # Clicks go through to the objects.
        gizmo.hide_select = gizmo.use_draw_modal = True
        self.pools.setdefault(icon, []).append(gizmo)
        return gizmo


def _nearest_icons(context: Any) -> Iterator[tuple[Member, float, float]]:
    """With their places in pixels: above their nodes, and side by side where a node has several."""
    if (view := view_of(context)) is None:
        return
    region, radius = context.region, _ICON_RADIUS * context.preferences.system.ui_scale
    clip = view.icon_places @ np.array(context.region_data.perspective_matrix).T
    seen = np.flatnonzero((np.abs(clip[:, :2]) < clip[:, 3:]).all(axis=1))
    nearest = seen[np.argsort(clip[seen, 2], kind="stable")[:_ICONS]]
    pixels = (clip[nearest, :2] / clip[nearest, 3:] + 1) / 2 * (region.width, region.height)
    counts: dict[tuple[float, float], int] = {}
    for index, (x, y) in zip(nearest.tolist(), pixels.tolist(), strict=True):
        rank = counts[x, y] = counts.get((x, y), -1) + 1
        yield view.icons[index], x + 2 * radius * rank, y + 2.2 * radius
