"""A material's Bake setting, and waiting for bakes with progress and a way to cancel."""

import json
from typing import Any

import bpy
from bpy.props import StringProperty

from .. import project
from ..export.level import export_scenes
from ..export.looks import baker, patterns
from ..export.looks.study import OFF
from .exporting import finish

_POLL_SECONDS = 0.25
# What the artist can still do while an export waits: look around, but not change the level.
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "MOUSEMOVE", "TIMER", "WINDOW")


class WaitForBakes(bpy.types.Operator):
    """Export these scenes once their bakes are done. Esc cancels"""

    bl_idname = "gltf_components.wait_for_bakes"
    bl_label = "Bake and Export"
    bl_options = {"INTERNAL"}

    # Their names, as JSON.
    scenes: StringProperty()

    def invoke(self, context: Any, _event: Any) -> set[str]:
        manager = context.window_manager
        self._timer = manager.event_timer_add(_POLL_SECONDS, window=context.window)
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"WARNING"}, "The export is cancelled. The bakes that are done are kept")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}
        project.redraw()
        if text := baker.progress():
            context.workspace.status_text_set(f"{text}. Press Esc to cancel")
            return {"PASS_THROUGH"}
        scenes = [s for s in project.local_scenes() if s.name in json.loads(self.scenes)]
        try:
            with baker.patience(baker.Patience.COME_BACK):
                report = export_scenes(scenes)
        except baker.Unfinished:
            return {"PASS_THROUGH"}
        self._stop(context)
        return finish(self, report, "Baked and exported")

    def cancel(self, context: Any) -> None:
        baker.cancel()
        self._stop(context)

    def _stop(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        project.redraw()


class CancelBakes(bpy.types.Operator):
    """Stop baking. Live goes on with the last bakes, and Export Level bakes the rest"""

    bl_idname = "gltf_components.cancel_bakes"
    bl_label = "Cancel Baking"

    def execute(self, _context: Any) -> set[str]:
        baker.cancel()
        project.redraw()
        return {"FINISHED"}


def draw_progress(layout: Any) -> None:
    if text := baker.progress():
        row = layout.row(align=True)
        row.label(text=text, icon="RENDER_STILL")
        row.operator(CancelBakes.bl_idname, text="", icon="X")


class BakePanel(bpy.types.Panel):
    bl_idname = "GLTF_COMPONENTS_PT_bake"
    bl_label = "In the Game"
    bl_space_type, bl_region_type, bl_context = "PROPERTIES", "WINDOW", "material"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.material is not None

    def draw(self, context: Any) -> None:
        layout, material = self.layout, context.material
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(material, "gltf_components_bake")
        if patterns.match(material):
            layout.label(text="glTF holds these nodes as they are", icon="CHECKMARK")
        elif material.gltf_components_bake == OFF:
            layout.label(text="glTF cannot hold all of these nodes", icon="ERROR")
        else:
            layout.label(text="These nodes are baked to textures", icon="RENDER_STILL")


CLASSES = (WaitForBakes, CancelBakes, BakePanel)
