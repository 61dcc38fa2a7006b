"""Counting the level's components, and selecting by one."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from .. import previews, project, storage
from ..export.scene.contents import objects_of
from ..hooks import Hooks
from ..overlays.nodes import Walk
from .editing import component_items

# A count walks the whole level, so it waits until the artist pauses for this long.
_PAUSE_SECONDS = 0.4

# Those of the last count, and the address of the scene for which they still hold.
_counts: Counter[str] = Counter()
_counted: int | None = None


def collection_for_new(context: Any) -> Any:
    """The active collection, unless that is a library's, which cannot take an object."""
    active = context.collection
    return context.scene.collection if active.library or active.override_library else active


def select_only(view_layer: Any, objects: list[Any]) -> None:
    view_layer.update()
    for obj in list(view_layer.objects.selected):
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    if objects and view_layer.objects.active not in objects:
        view_layer.objects.active = objects[0]


def count(context: Any) -> Counter[str]:
    """How many of each component the game gets, with those of instances and prefabs."""
    walk, found = Walk(context.evaluated_depsgraph_get(), {}), Counter[str]()
    owners = {context.scene}
    for obj in objects_of(context.scene):
        found.update(key for node in walk.nodes(obj) for key in node.components.keys)
        owners.update(_materials(obj))
    found.update(key for owner in owners for key in walk.own_values(owner))
    return found


def _materials(obj: Any) -> Iterator[Any]:
    return filter(None, (slot.material for slot in obj.material_slots))


def counts(scene: Any) -> Counter[str]:
    """For a panel: the last count, which is renewed soon if it is out of date."""
    if _counted != scene.as_pointer() and not bpy.app.timers.is_registered(_recount):
        bpy.app.timers.register(_recount, first_interval=_PAUSE_SECONDS)
    return _counts


def _recount() -> None:
    global _counts, _counted
    _counts = count(bpy.context)
    _counted = bpy.context.scene.as_pointer()
    project.redraw()


def _invalidate(*_: Any) -> None:
    global _counted
    _counted = None
    if bpy.app.timers.is_registered(_recount):
        bpy.app.timers.unregister(_recount)


def _after_update(_scene: Any, depsgraph: Any) -> None:
    if depsgraph.id_type_updated("COLLECTION") or depsgraph.id_type_updated("NODETREE"):
        _invalidate()


class SelectByComponent(bpy.types.Operator):
    """Select the objects that have a component. Hold Shift to add them to the selection"""

    bl_idname = "gltf_components.select_by_component"
    bl_label = "Select by Component"
    bl_options = {"REGISTER", "UNDO"}

    key: EnumProperty(name="Component", items=lambda _self, _context: component_items(True))
    extend: BoolProperty(name="Extend", description="Keep the selection", options={"SKIP_SAVE"})
    inside: BoolProperty(
        name="Inside",
        description="Also select an object whose prefab, instances, bones or materials have it",
        default=True,
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.mode == "OBJECT")

    def invoke(self, context: Any, event: Any) -> set[str]:
        self.extend |= event.shift
        return self.execute(context)

    def execute(self, context: Any) -> set[str]:
        walk, objects = Walk(context.evaluated_depsgraph_get(), {}), context.view_layer.objects
        found = [obj for obj in objects if not previews.is_preview(obj) and self._has(obj, walk)]
        shown = [obj for obj in found if obj.visible_get() and not obj.hide_select]
        select_only(context.view_layer, [*shown, *(objects.selected if self.extend else ())])
        others = f"; {len(found) - len(shown)} more cannot be" if len(found) > len(shown) else ""
        self.report({"INFO"}, f"{len(shown)} selected{others}")
        return {"FINISHED"}

    def _has(self, obj: Any, walk: Walk) -> bool:
        nodes = islice(walk.nodes(obj), None if self.inside else 1)
        if any(self.key in node.components.keys for node in nodes):
            return True
        return self.inside and any(self.key in walk.own_values(m) for m in _materials(obj))


def _draw_in_select_menu(menu: Any, _context: Any) -> None:
    menu.layout.operator_menu_enum(SelectByComponent.bl_idname, "key")


CLASSES = (SelectByComponent,)
HOOKS = Hooks(
    handlers={
        "depsgraph_update_post": _after_update,
        "load_post": _invalidate,
        "undo_post": _invalidate,
        "redo_post": _invalidate,
    },
    listeners=[(source.listeners, _invalidate) for source in (storage, project, previews)],
    menus={"VIEW3D_MT_select_object": _draw_in_select_menu},
    timers=[_recount],
)
