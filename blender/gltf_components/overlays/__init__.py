"""Components drawn over the viewport.

`nodes` finds what the game will get for an object, `figures` turns each node's components into
lines, `cache` keeps those, and `view` draws them. `handles` says how a figure can be changed, and
`ui.dragging` lets the mouse do so. This module tells the caches what has changed.
"""

from typing import Any

import bpy

from .. import previews, project, storage
from ..hooks import Hooks
from . import view

_draw_handler: Any = None


def _after_update(_scene: Any, depsgraph: Any) -> None:
    if not view.views:
        return
    edited: list[int] = []
    reshaped: list[int] = []
    touched: list[int] = []
    for update in depsgraph.updates:
        block = update.id.original
        is_edited = update.is_updated_transform or update.is_updated_geometry
        (edited if is_edited else touched).append(block.as_pointer())
        if update.is_updated_geometry:
            data = getattr(block, "data", None)
            reshaped += [part.as_pointer() for part in (block, data) if part]
    for each in view.views.values():
        each.cache.changed(edited, reshaped, touched)


def _after_frame(*_: Any) -> None:
    for each in view.views.values():
        each.cache.frame_changed()


def _written(owner: Any) -> None:
    # Leaving a collection out of the export affects objects that never read it.
    if isinstance(owner, bpy.types.Collection) and view.views:
        _start_again()
    for each in view.views.values():
        each.cache.changed([owner.id_data.as_pointer()])
    if view.views:
        project.redraw()


def _start_again(*_: Any) -> None:
    view.views.clear()
    project.redraw()


_HOOKS = Hooks(
    handlers={
        "depsgraph_update_post": _after_update,
        "frame_change_post": _after_frame,
        **dict.fromkeys(("load_post", "undo_post", "redo_post"), _start_again),
    },
    listeners=[
        (storage.listeners, _written),
        (project.listeners, _start_again),
        (previews.listeners, _start_again),
    ],
    timers=[project.redraw],
)


def register() -> None:
    global _draw_handler
    _HOOKS.register()
    bpy.utils.register_class(view.Icons)
    _draw_handler = bpy.types.SpaceView3D.draw_handler_add(view.draw, (), "WINDOW", "POST_VIEW")


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_draw_handler, "WINDOW")
    bpy.utils.unregister_class(view.Icons)
    _HOOKS.unregister()
    view.views.clear()
