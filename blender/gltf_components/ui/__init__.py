"""Panels, and the widgets and operators in them."""

import bpy

from . import (
    baking,
    connecting,
    dragging,
    editing,
    exporting,
    fields,
    importing,
    level,
    overrides,
    panels,
    play,
    prefabs,
    presets,
    selection,
    viewport,
    widgets,
)

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (*connecting.CLASSES, *editing.CLASSES, *exporting.CLASSES, *level.CLASSES, *panels.CLASSES)
    + (*prefabs.CLASSES, *selection.CLASSES, *fields.CLASSES, *importing.CLASSES)
    + (*baking.CLASSES, *overrides.CLASSES, *presets.CLASSES, *dragging.CLASSES)
)
_HOOKS = (
    level.HOOKS,
    prefabs.HOOKS,
    presets.HOOKS,
    selection.HOOKS,
    viewport.HOOKS,
    importing.HOOKS,
)


def register() -> None:
    widgets.register()
    overrides.register()
    _register_classes()
    play.register()
    for hooks in _HOOKS:
        hooks.register()
    exporting.add_shortcut()


def unregister() -> None:
    exporting.remove_shortcut()
    for hooks in _HOOKS:
        hooks.unregister()
    play.unregister()
    _unregister_classes()
    overrides.unregister()
    widgets.unregister()
