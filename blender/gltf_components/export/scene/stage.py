"""Putting Blender in the state that a level is read in, and back as the artist had it."""

import contextlib
import math
from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from .contents import action_curves, instanced, named_by_nodes, scenes_shown

# The lists in `bpy.data` whose animation can reach a level.
_ANIMATED = (
    *("objects", "shape_keys", "armatures", "meshes", "curves", "lattices", "metaballs"),
    *("materials", "node_groups", "lights", "cameras"),
)
# The name of data-blocks that exist only during an export.
SCRATCH = ".gltf_components"
_TRANSFORM = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")


class Stage:
    """Shows a scene. Each further change is made when it is asked for, and undone on exit."""

    # Whether an export is under way, whose own changes are not the artist's edits.
    is_open = False

    def __init__(self, scene: Any, shows_progress: bool = False) -> None:
        self.scene = scene
        self._shows_progress, self._has_begun = shows_progress, False
        self.window = bpy.context.window or bpy.context.window_manager.windows[0]
        self.view_layer: Any = None
        # Data-blocks that are made for Blender's exporter, and removed on exit.
        self.scratch: list[Any] = []
        self._scratch_scene: Any = None
        self._exit, self._changes = contextlib.ExitStack(), contextlib.ExitStack()
        self._is_rewound = self._has_left_frame = False
        self._frame = scene.frame_current, scene.frame_subframe
        # Each has a struct, the name of one of its properties, and the value to put back.
        self._kept: list[tuple[Any, str, Any]] = []

    def __enter__(self) -> "Stage":
        window = self.window
        # A timer has no window, and Blender's exporter needs one.
        if bpy.context.window is None:
            self._exit.enter_context(bpy.context.temp_override(window=window))
        # Blender reports the artist's last edits now, before they could pass for the export's.
        window.view_layer.update()
        Stage.is_open = True
        self._exit.callback(setattr, Stage, "is_open", False)
        if window.scene != self.scene:
            self._exit.callback(self._show, window.scene, window.view_layer)
            window.scene = self.scene
            # Blender 3.4 has just evaluated the scene, without telling the objects where they are.
            for block in _with_instanced(self.scene.objects):
                block.update_tag()
        self.view_layer = window.view_layer
        return self

    def __exit__(self, *_: object) -> None:
        # Any change of structure makes Blender work out the whole scene's dependencies again, which
        # takes most of a second for 10,000 objects. In this order it does so once. The last step
        # makes Blender report the export's own changes while they are known for what they are.
        steps = (self._changes.close, self._remove_scratch, self._put_back, self.depsgraph)
        with self._exit:
            for step in reversed(steps):
                self._exit.callback(step)

    def _remove_scratch(self) -> None:
        if self.scratch:
            bpy.data.batch_remove(self.scratch)
            self._show(self.scene, self.view_layer)

    def _show(self, scene: Any, view_layer: Any) -> None:
        self.window.scene = scene
        if self.window.view_layer != view_layer:
            self.window.view_layer = view_layer

    def show_alone(self, objects: Iterable[Any]) -> Any:
        """Show a scene that has only these objects, from now on, and return it."""
        self.rewind()
        if self._scratch_scene is None:
            self._scratch_scene = self.window.scene = bpy.data.scenes.new(SCRATCH)
            self.scratch.append(self._scratch_scene)
        linked = self._scratch_scene.collection.objects
        for obj in list(linked):
            linked.unlink(obj)
        for obj in objects:
            linked.link(obj)
        return self._scratch_scene

    def progress(self, share: float) -> None:
        """Show at the pointer how much of an export is done."""
        manager = bpy.context.window_manager
        if not self._shows_progress:
            return
        if not self._has_begun:
            self._has_begun = True
            manager.progress_begin(0, 1)
            self._exit.callback(manager.progress_end)
        manager.progress_update(share)

    def depsgraph(self) -> Any:
        self.view_layer.update()
        return self.view_layer.depsgraph

    def is_visible(self, obj: Any) -> bool:
        behind = (scene.view_layers[0] for scene in scenes_shown(self.scene.background_set))
        return any(obj.visible_get(view_layer=each) for each in (self.view_layer, *behind))

    def reveal(self, objects: Iterable[Any]) -> None:
        """Have Blender evaluate these objects and list their instances, though they are hidden."""
        objects, view_layer = list(objects), self.view_layer
        for block in _with_instanced(objects):
            if block.hide_viewport:
                self.set(block, "hide_viewport", False)
        # The scene's own collection can be neither excluded nor disabled.
        top = self.scene.collection.objects
        hidden = [obj for obj in objects if not self.is_visible(obj)]
        for obj in set(hidden) - set(top) if hidden else ():
            top.link(obj)
            self._changes.callback(top.unlink, obj)
        for obj in hidden:
            if obj.hide_get(view_layer=view_layer):
                obj.hide_set(False, view_layer=view_layer)
                self._changes.callback(obj.hide_set, True, view_layer=view_layer)

    def set(self, struct: Any, name: str, value: Any) -> None:
        self._changes.callback(setattr, struct, name, getattr(struct, name))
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
            self._has_left_frame = True
            scene.frame_set(start)

    def keep_poses(self, objects: Iterable[Any]) -> None:
        """Note what Blender's exporter changes while it plays these objects' actions."""
        self._has_left_frame = True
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
        if self._has_left_frame:
            self.scene.frame_set(self._frame[0], subframe=self._frame[1])
        for struct, name, value in reversed(self._kept):
            if _value(struct, name) == value:
                continue
            if name.startswith("["):
                struct[bpy.utils.unescape_identifier(name[2:-2])] = value
                struct.id_data.update_tag()
            else:
                setattr(struct, name, value)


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
    """These objects, and the collections and objects that they instance or scatter at any depth."""
    found, pending = set(), list(objects)
    while pending:
        block = pending.pop()
        if block is None or block in found:
            continue
        found.add(block)
        if isinstance(block, bpy.types.Collection):
            pending += [*block.objects, *block.children]
        else:
            pending += [instanced(block), *named_by_nodes(block)]
            for settings in (system.settings for system in block.particle_systems):
                pending += [settings.instance_object, settings.instance_collection]
    return found
