"""The dots on the active object's figures, and the drag that a click on one starts."""

from collections import Counter
from typing import Any

import bpy
import numpy as np
from bpy.props import IntProperty, StringProperty
from bpy_extras import view3d_utils
from mathutils import Matrix, Vector, geometry

from .. import project, storage
from ..model import values
from ..model.gltf import Array
from ..overlays import handles
from ..overlays.cache import Drawing
from ..overlays.handles import Handle
from ..overlays.nodes import Walk
from ..overlays.view import view_of
from . import editing, overrides

# In pixels, at a UI scale of 1.
_DOT_RADIUS = 5
# Dots on a figure that is smaller than this would be in the way of moving its object.
_CLEARANCE = 14
# The cosine past which a handle slides so nearly towards the eye that a mouse cannot follow it.
_END_ON = 0.98
# With Shift held, a handle goes this share of the way that the mouse goes.
_SLOWLY = 0.1
# A long path would cover its object with dots, and each is a draw call.
_MOST_DOTS = 200
_AXES = ("X", "Y", "Z")


def _handles(context: Any) -> list[Handle]:
    view = view_of(context)
    walk = Walk(context.view_layer.depsgraph, view.cache.surfaces if view else {})
    return [*overrides.handles_of(context.object), *handles.of(context.object, walk)][:_MOST_DOTS]


class Dots(bpy.types.GizmoGroup):
    """They are flat, so that they are found by their pixels and lie over whatever is in front."""

    bl_idname = "GLTF_COMPONENTS_GGT_handles"
    bl_label = "Component Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.mode == "OBJECT" and context.object and context.object.select_get())

    def setup(self, _context: Any) -> None:
        # The handles are worked out again whenever the object's lines are.
        self.drawing: Drawing | None = None
        self.handles: list[Handle] = []
        self.toggled = editing.toggled()

    def draw_prepare(self, context: Any) -> None:
        view = view_of(context)
        drawing = view.cache.drawings.get(context.object.as_pointer()) if view else None
        if drawing is not self.drawing or self.toggled != editing.toggled():
            self.toggled = editing.toggled()
            self.drawing, self.handles = drawing, _handles(context) if drawing else []
            while len(self.gizmos) < len(self.handles):
                self._add_dot()
            for index, (dot, handle) in enumerate(zip(self.gizmos, self.handles, strict=False)):
                drag = dot.target_set_operator(DragHandle.bl_idname)
                drag.index, drag.name, dot.color = index, handle.name, handle.color
        taken = Counter[tuple[int, int]]()
        for index, dot in enumerate(self.gizmos):
            pixel = _pixel(context, self.handles[index]) if index < len(self.handles) else None
            dot.hide = pixel is None
            if pixel is not None:
                # Dots that would cover each other stand side by side.
                spot = round(pixel.x), round(pixel.y)
                pixel.x += taken[spot] * 2 * _DOT_RADIUS * context.preferences.system.ui_scale
                taken[spot] += 1
                dot.matrix_basis = Matrix.Translation(pixel.to_3d())

    def _add_dot(self) -> None:
        dot = self.gizmos.new("GIZMO_GT_button_2d")
        dot.draw_options, dot.scale_basis = {"BACKDROP", "OUTLINE"}, _DOT_RADIUS
        # Blender 3.4 crashes on a button that has neither an icon nor a shape.
        dot.icon = "BLANK1"
        dot.alpha = dot.alpha_highlight = 1
        dot.color_highlight, dot.use_draw_modal = (1, 1, 1), True


def _pixel(context: Any, handle: Handle) -> Any:
    """Where a handle is in the region, if it can be dragged from this side."""
    view = context.region, context.region_data
    pixel = view3d_utils.location_3d_to_region_2d(*view, handle.position)
    if pixel is None or handle.axis is None:
        return pixel
    origin = view3d_utils.location_3d_to_region_2d(*view, context.object.matrix_world.translation)
    if origin and (pixel - origin).length < _CLEARANCE * context.preferences.system.ui_scale:
        return None
    sight = view3d_utils.region_2d_to_vector_3d(*view, pixel)
    return pixel if abs(np.array(sight) @ handle.axis) < _END_ON else None


class DragHandle(bpy.types.Operator):
    bl_idname = "gltf_components.drag_handle"
    bl_label = "Drag Handle"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    index: IntProperty()
    name: StringProperty()

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return (
            f"{properties.name}. Ctrl snaps, and Shift is slow. X, Y or Z holds a point to an axis"
        )

    def invoke(self, context: Any, event: Any) -> set[str]:
        found = _handles(context)
        if self.index >= len(found):
            return {"CANCELLED"}
        self._handle = found[self.index]
        self._axis, self._before = self._handle.axis, project.components(self._handle.owner)
        # The handle's own pixel leads the drag, so that a click beside its centre moves nothing.
        view = context.region, context.region_data
        self._pixel = view3d_utils.location_3d_to_region_2d(*view, self._handle.position)
        self._mouse = self._start = Vector((event.mouse_x, event.mouse_y))
        self._value, self._has_moved = self._handle.place.value, False
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type in ("ESC", "RIGHTMOUSE", "WINDOW_DEACTIVATE"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            context.area.header_text_set(None)
            return {"CANCELLED" if self._value == self._handle.place.value else "FINISHED"}
        if event.type in _AXES and event.value == "PRESS" and self._handle.axis is None:
            axis = np.array(
                context.object.matrix_world.col[_AXES.index(event.type)].xyz.normalized()
            )
            self._axis = None if np.array_equal(axis, self._axis) else axis
        mouse = Vector((event.mouse_x, event.mouse_y))
        self._pixel += (mouse - self._mouse) * (_SLOWLY if event.shift else 1)
        self._mouse = mouse
        self._has_moved |= (
            mouse - self._start
        ).length > context.preferences.inputs.drag_threshold_mouse
        if self._has_moved and (position := self._position(context)) is not None:
            self._write(self._handle.value_at(position, event.ctrl))
            context.area.header_text_set(f"{self._handle.name}: {self._summary()}")
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        self._write(self._handle.place.value)
        if context.area:
            context.area.header_text_set(None)

    def _position(self, context: Any) -> Array | None:
        """The nearest to the mouse that the handle can go, unless that is behind the eye."""
        view, start = (context.region, context.region_data, self._pixel), self._handle.position
        if self._axis is None:
            return np.array(view3d_utils.region_2d_to_location_3d(*view, Vector(start)))
        sight = view3d_utils.region_2d_to_vector_3d(*view)
        seen = view3d_utils.region_2d_to_location_3d(*view, Vector(start))
        nearest = geometry.intersect_line_line(start, start + self._axis, seen, seen + sight)
        if nearest is None or view3d_utils.location_3d_to_region_2d(*view[:2], nearest[0]) is None:
            return None
        return start + self._axis * ((np.array(nearest[0]) - start) @ self._axis)

    def _write(self, value: Any) -> None:
        if value == self._value:
            return
        self._value, place = value, self._handle.place
        # A field that had the game's default goes on following it.
        root = place.replaced(value) if value != place.value else self._before
        storage.write(self._handle.owner, root)

    def _summary(self) -> str:
        value = self._value
        return values.to_text(value.get(handles.SIZE) if isinstance(value, dict) else value)


CLASSES = (DragHandle, Dots)
