"""Panels, and the widgets and operators in them."""

import bpy

from . import editing, importing, level, panels, prefabs, selection, viewport, widgets

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (*editing.CLASSES, *level.CLASSES, *panels.CLASSES)
    + (*prefabs.CLASSES, *selection.CLASSES, *viewport.CLASSES, *importing.CLASSES)
)
_HOOKS = (prefabs.HOOKS, selection.HOOKS, viewport.HOOKS, importing.HOOKS)


def register() -> None:
    widgets.register()
    _register_classes()
    for hooks in _HOOKS:
        hooks.register()
    bpy.types.TOPBAR_MT_file_export.append(level.draw_menu_entry)
    bpy.app.handlers.load_pre.append(level.forget_problems)


def unregister() -> None:
    bpy.app.handlers.load_pre.remove(level.forget_problems)
    bpy.types.TOPBAR_MT_file_export.remove(level.draw_menu_entry)
    for hooks in _HOOKS:
        hooks.unregister()
    _unregister_classes()
    widgets.unregister()
