"""Going to other frames, and putting back all that Blender overwrites on the way."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import bpy
from mathutils import Color, Euler, Matrix, Quaternion, Vector

from .contents import action_curves

# The lists in `bpy.data` whose animation a change of frame plays.
_ANIMATED = (
    *("objects", "shape_keys", "armatures", "meshes", "curves", "lattices", "metaballs"),
    *("materials", "node_groups", "lights", "cameras", "worlds", "scenes", "particles", "textures"),
)
_WITH_NODES = ("materials", "lights", "worlds")
_ARRAYS = (Vector, Quaternion, Euler, Color, bpy.types.bpy_prop_array)
_TRANSFORM = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")


class Timeline:
    """Made while the scene is still as the artist has it."""

    def __init__(self, scene: Any) -> None:
        self._scene = scene
        self._artists_frame = scene.frame_current, scene.frame_subframe
        self._has_left_frame = False
        # The value to put back, by a struct and the name of one of its properties.
        self._kept: dict[tuple[Any, str], Any] = {}
        # A marker can switch the camera.
        self._keep(scene, "camera")
        animations = list(_animations())
        # Tweak Mode makes a strip's action the active one, and mutes the tracks above it.
        self._tweaked = [each for each in animations if each.use_tweak_mode]
        for animation in self._tweaked:
            animation.use_tweak_mode = False
        for animation in animations:
            for action in _actions(animation):
                self.keep_keyed(animation.id_data, action)
        firsts = (math.floor(each.action.frame_range[0]) for each in animations if each.action)
        # Where the scene, or an earlier action, starts.
        self.first_frame: int = min([scene.frame_start, *firsts])
        is_there = self._artists_frame == (self.first_frame, 0)
        if not is_there or not all(map(self._is_as_keyed, animations)):
            self.go_to(self.first_frame)

    def _is_as_keyed(self, animation: Any) -> bool:
        """A change that has no key yet is gone after any scrubbing, so it is not exported."""
        if any(not track.mute for track in animation.nla_tracks):
            return False
        for curve in action_curves(animation.action) if animation.action else ():
            value = self._kept.get(_property(animation.id_data, curve.data_path))  # type: ignore[arg-type]
            if isinstance(value, tuple):
                value = value[min(curve.array_index, len(value) - 1)]
            if isinstance(value, int | float) and value != curve.evaluate(self.first_frame):
                return False
        return True

    def go_to(self, frame: float) -> None:
        self._has_left_frame = True
        self._scene.frame_set(math.floor(frame), subframe=frame % 1)

    def keep_keyed(self, block: Any, action: Any) -> None:
        """Note the values that an action overwrites when a data-block plays it."""
        for path in {curve.data_path for curve in action_curves(action)}:
            if found := _property(block, path):
                self._keep(*found)

    def keep_poses(self, objects: Iterable[Any]) -> None:
        """Note these objects' transforms, their bones' and their shape keys' values."""
        self._has_left_frame = True
        for obj in objects:
            for struct in (obj, *(obj.pose.bones if obj.pose else ())):
                for name in _TRANSFORM:
                    self._keep(struct, name)
            keys = getattr(obj.data, "shape_keys", None)
            for key in keys.key_blocks if keys else ():
                self._keep(key, "value")

    def _keep(self, struct: Any, name: str) -> None:
        self._kept.setdefault((struct, name), copied(struct, name))

    def put_back(self) -> None:
        for animation in self._tweaked:
            animation.use_tweak_mode = True
        if self._has_left_frame:
            self._scene.frame_set(self._artists_frame[0], subframe=self._artists_frame[1])
        for (struct, name), value in self._kept.items():
            if copied(struct, name) == value:
                continue
            if name.startswith("["):
                struct[bpy.utils.unescape_identifier(name[2:-2])] = value
                struct.id_data.update_tag()
            else:
                setattr(struct, name, value)


def _animations() -> Iterator[Any]:
    """The animation data of each data-block that has any."""
    for name in _ANIMATED if bpy.data.actions else ():
        blocks = list(getattr(bpy.data, name))
        if name in _WITH_NODES:
            blocks += [block.node_tree for block in blocks if block.node_tree]
        yield from filter(None, (block.animation_data for block in blocks))


def _actions(animation: Any) -> set[Any]:
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    for strip in strips:
        strips += strip.strips
    return {animation.action, *(strip.action for strip in strips)} - {None}


def _property(block: Any, path: str) -> tuple[Any, str] | None:
    """The struct and the name that an F-curve's path leads to, if it leads anywhere."""
    cut = max(path.rindex('["') if path.endswith('"]') else path.rfind("."), 0)
    above, name = path[:cut], path[cut:].removeprefix(".")
    try:
        block.path_resolve(path)
    except ValueError:
        return None
    return block.path_resolve(above) if above else block, name


def copied(struct: Any, name: str) -> Any:
    """A property's value. Blender gives an array as a view, which would follow later changes."""
    value = struct.path_resolve(name)
    if isinstance(value, Matrix):
        return value.copy()
    return tuple(value) if isinstance(value, _ARRAYS) or hasattr(value, "to_list") else value
