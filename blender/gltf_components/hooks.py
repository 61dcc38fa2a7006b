"""A module's functions that Blender or another module calls, added and removed together."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import bpy

Function = Callable[..., Any]


@dataclass
class Hooks:
    # By the name of a list in `bpy.app.handlers`. They stay when another file is opened.
    handlers: dict[str, Function] = field(default_factory=dict)
    # Each function with the list of listeners that it joins.
    listeners: Iterable[tuple[list[Any], Function]] = ()
    # By the name of one of Blender's menus or panels, to whose end they draw.
    menus: dict[str, Function] = field(default_factory=dict)
    # Those that the module may have started.
    timers: Iterable[Function] = ()

    def register(self) -> None:
        for handler in self.handlers.values():
            bpy.app.handlers.persistent(handler)
        for target, function in self._pairs():
            target.append(function)

    def unregister(self) -> None:
        for target, function in self._pairs():
            target.remove(function)
        for timer in filter(bpy.app.timers.is_registered, self.timers):
            bpy.app.timers.unregister(timer)

    def _pairs(self) -> list[tuple[Any, Function]]:
        return [
            *((getattr(bpy.app.handlers, name), f) for name, f in self.handlers.items()),
            *((getattr(bpy.types, name), f) for name, f in self.menus.items()),
            *self.listeners,
        ]
