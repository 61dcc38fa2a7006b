"""Putting Blender in the state that a level is read in, and back as the artist had it."""

import contextlib
import math
from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from .contents import action_curves, instanced, scenes_shown

# The lists in `bpy.data` whose animation can reach a level.
_ANIMATED = (
    *("objects", "shape_keys", "armatures", "meshes", "curves", "lattices", "metaballs"),
    *("materials", "node_groups", "lights", "cameras"),
)
_TRANSFORM = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")


class Stage(contextlib.ExitStack):
    """Shows a scene. Each further change is made when it is asked for, and undone on exit."""

    # Whether an export is under way, whose own changes are not the artist's edits.
    is_open = False

    def __init__(self, scene: Any) -> None:
        super().__init__()
        self.scene = scene
        self.window = bpy.context.window or bpy.context.window_manager.windows[0]
        self._is_rewound = False
        # Each has a struct, the name of one of its properties, and the value to put back.
        self._kept: list[tuple[Any, str, Any]] = []

    def __enter__(self) -> "Stage":
        Stage.is_open = True
        self.callback(setattr, Stage, "is_open", False)
        # A timer has no window, and Blender's exporter needs one.
        if bpy.context.window is None:
            self.enter_context(bpy.context.temp_override(window=self.window))
        if self.window.scene != self.scene:
            self.enter_context(self.showing(self.scene))
            # Blender 3.4 has just evaluated the scene, without telling the objects where they are.
            for block in _with_instanced(self.scene.objects):
                block.update_tag()
        self.callback(self._put_back)
        return self

    @contextlib.contextmanager
    def showing(self, scene: Any) -> Iterator[None]:
        """Put a scene in the window, where Blender evaluates it and its exporter looks for it."""
        window = self.window
        before = window.scene, window.view_layer
        window.scene = scene
        try:
            yield
        finally:
            window.scene, window.view_layer = before

    def depsgraph(self) -> Any:
        self.window.view_layer.update()
        return self.window.view_layer.depsgraph

    def is_visible(self, obj: Any) -> bool:
        behind = (scene.view_layers[0] for scene in scenes_shown(self.scene.background_set))
        return any(obj.visible_get(view_layer=each) for each in (self.window.view_layer, *behind))

    def reveal(self, objects: Iterable[Any]) -> None:
        """Have Blender evaluate these objects and list their instances, though they are hidden."""
        objects, view_layer = list(objects), self.window.view_layer
        for block in _with_instanced(objects):
            if block.hide_viewport:
                self.set(block, "hide_viewport", False)
        # The scene's own collection can be neither excluded nor disabled.
        top = self.scene.collection.objects
        hidden = [obj for obj in objects if not self.is_visible(obj)]
        for obj in set(hidden) - set(top) if hidden else ():
            top.link(obj)
            self.callback(top.unlink, obj)
        for obj in hidden:
            if obj.hide_get(view_layer=view_layer):
                obj.hide_set(False, view_layer=view_layer)
                self.callback(obj.hide_set, True, view_layer=view_layer)

    def set(self, struct: Any, name: str, value: Any) -> None:
        self.callback(setattr, struct, name, getattr(struct, name))
        setattr(struct, name, value)

    def rewind(self) -> None:
        """Go to the frame where the scene, or an earlier action, starts."""
        if self._is_rewound:
            return
        self._is_rewound = True
        scene, playing = self.scene, list(_playing())
        firsts = (math.floor(action.frame_range[0]) for _, action in playing)
        start = min([scene.frame_start, *firsts])
        is_there = (scene.frame_current, scene.frame_subframe) == (start, 0)
        for block, action in playing:
            for curve in action_curves(action):
                value = self._keep_path(block, curve.data_path)
                if isinstance(value, tuple):
                    value = value[min(curve.array_index, len(value) - 1)]
                # A change that has no key yet is gone after any scrubbing, so it is not exported.
                if is_there and isinstance(value, float):
                    is_there = value == curve.evaluate(start)
        if not is_there:
            self.return_to_frame()
            scene.frame_set(start)

    def return_to_frame(self) -> None:
        """Evaluate the current frame again on exit."""
        scene = self.scene
        self.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)

    def keep_poses(self, objects: Iterable[Any]) -> None:
        """Note what Blender's exporter resets while it plays these objects' actions."""
        for obj in objects:
            for struct in (obj, *(obj.pose.bones if obj.pose else ())):
                self._kept += ((struct, name, _value(struct, name)) for name in _TRANSFORM)
            keys = getattr(obj.data, "shape_keys", None)
            self._kept += ((key, "value", key.value) for key in (keys.key_blocks if keys else ()))

    def _keep_path(self, block: Any, path: str) -> Any:
        """Note an animated property's value, which a change of frame overwrites, and return it."""
        cut = path.rindex('["') if path.endswith('"]') else path.rfind(".")
        above, name = path[: max(cut, 0)], path[max(cut, 0) :].removeprefix(".")
        try:
            struct = block.path_resolve(above) if above else block
            self._kept.append((struct, name, value := _value(struct, name)))
        except ValueError:
            return None
        return value

    def _put_back(self) -> None:
        for struct, name, value in reversed(self._kept):
            if _value(struct, name) == value:
                continue
            if name.startswith("["):
                struct[bpy.utils.unescape_identifier(name[2:-2])] = value
                struct.id_data.update_tag()
            else:
                setattr(struct, name, value)
        # Blender reports the export's own changes now, while they are known for what they are.
        self.depsgraph()


def _value(struct: Any, name: str) -> Any:
    value = struct.path_resolve(name)
    return tuple(value) if hasattr(value, "__len__") and not isinstance(value, str) else value


def _playing() -> Iterator[tuple[Any, Any]]:
    """Each data-block that has an active action, with the action."""
    for name in _ANIMATED if bpy.data.actions else ():
        blocks = list(getattr(bpy.data, name))
        if name in ("materials", "lights"):
            blocks += [block.node_tree for block in blocks if block.node_tree]
        for block in blocks:
            if (animation := block.animation_data) and animation.action:
                yield block, animation.action


def _with_instanced(objects: Iterable[Any]) -> set[Any]:
    """These objects, and the collections and objects that they instance at any depth."""
    found, pending = set(), list(objects)
    while pending:
        block = pending.pop()
        if block is None or block in found:
            continue
        found.add(block)
        if isinstance(block, bpy.types.Collection):
            pending += [*block.objects, *block.children]
        else:
            pending.append(instanced(block))
    return found
