"""The actions that a data-block can play. Each becomes a clip."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import bpy

from ..scene.contents import action_curves

# The name of the clip that has what the scene plays, where that is no single action.
TIMELINE = "Timeline"

_HAS_SLOTS = bpy.app.version >= (4, 4)
_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]\.?(.*)')


class Timing(NamedTuple):
    """A scene's range and rate, in the frames of actions. Time Stretching sets those apart."""

    start: int
    end: int
    rate: float

    @staticmethod
    def of(scene: Any) -> "Timing":
        render = scene.render
        speed = render.frame_map_old / render.frame_map_new
        ends = math.floor(scene.frame_start * speed), math.ceil(scene.frame_end * speed)
        return Timing(*ends, speed * render.fps / render.fps_base)


@dataclass(frozen=True)
class Play:
    """One action, as one data-block plays it."""

    name: str
    block: Any
    action: Any
    # None before Blender 4.4.
    slot: Any
    # The action's frames that are played.
    start: float
    end: float
    # A strip's scale, which is negative if the strip is reversed.
    scale: float = 1

    @cached_property
    def curves(self) -> list[Any]:
        if not _HAS_SLOTS:
            return list(action_curves(self.action))
        strips = (strip for layer in self.action.layers for strip in layer.strips)
        bags = (strip.channelbag(self.slot) for strip in strips) if self.slot else ()
        return [curve for bag in bags if bag for curve in bag.fcurves]

    @cached_property
    def paths(self) -> set[str]:
        return {curve.data_path for curve in self.curves if not curve.mute}

    @cached_property
    def is_endless(self) -> bool:
        """Whether it goes on changing before its first keyframe or after its last."""
        return any(curve.modifiers or curve.extrapolation != "CONSTANT" for curve in self.curves)

    @property
    def is_all_that_plays(self) -> bool:
        """Whether the data-block now plays this, at the action's own frames, and nothing else."""
        animation = self.block.animation_data
        is_active = (animation.action, slot_of(animation)) == (self.action, self.slot)
        return is_active and animation.action_influence == 1 and not audible_strips(animation)


class Actions:
    """Reads the animation of data that does not change meanwhile."""

    def __init__(self, scene: Any) -> None:
        self.scene = scene
        self.timing = Timing.of(scene)
        self._plays: dict[Any, list[Play]] = {}

    def of(self, block: Any) -> list[Play]:
        """The active action first, then the strips', then the spare ones that fit an armature."""
        if block not in self._plays:
            found: dict[Any, Play] = {}
            for play in self._all(block) if getattr(block, "animation_data", None) else ():
                key = play.action, play.slot, play.start, play.end, play.scale
                if key not in found:
                    found[key] = _named_apart(play, {each.name for each in found.values()})
            self._plays[block] = list(found.values())
        return self._plays[block]

    def summary(self, block: Any) -> list[tuple[str, float, float, float]]:
        return [(play.name, play.start, play.end, play.scale) for play in self.of(block)]

    def _all(self, block: Any) -> Iterator[Play]:
        animation = block.animation_data
        if animation.action:
            yield self._whole(block, animation.action, slot_of(animation))
        strips = [s for track in animation.nla_tracks for s in _leaves(track.strips)]
        audible = set(_leaves(audible_strips(animation)))
        for strip in sorted(strips, key=lambda strip: strip not in audible):
            frames = strip.action_frame_start, strip.action_frame_end
            scale = -strip.scale if strip.use_reverse else strip.scale
            yield Play(strip.action.name, block, strip.action, slot_of(strip), *frames, scale)
        if getattr(block, "pose", None):
            used = {animation.action, *(strip.action for strip in strips)}
            spare = (each for each in self._spare if each not in used)
            yield from filter(None, (self._fitted(block, action) for action in spare))

    def _whole(self, block: Any, action: Any, slot: Any) -> Play:
        play = Play(action.name, block, action, slot, *action.frame_range)
        if action.use_frame_range or any(
            c.keyframe_points or c.sampled_points for c in play.curves
        ):
            return replace(play, start=math.floor(play.start), end=math.ceil(play.end))
        # Animate Path makes an action that has only a Generator modifier.
        return replace(play, start=self.timing.start, end=self.timing.end)

    @cached_property
    def _spare(self) -> list[Any]:
        return spare_actions()

    def _fitted(self, rig: Any, action: Any) -> Play | None:
        """An action is an armature's if most of the bones that it keys are."""
        slots = sorted(action.slots, key=lambda s: s.name_display != rig.name) if _HAS_SLOTS else ()
        for slot in slots or [None]:
            play = self._whole(rig, action, slot)
            keyed = {bone for bone, _ in map(bone_and_property, play.paths) if bone}
            if 2 * len(keyed.intersection(rig.pose.bones.keys())) > len(keyed):
                return play
        return None


def spare_actions() -> list[Any]:
    """The actions that the file keeps whether or not anything plays them."""
    return [action for action in bpy.data.actions if action.use_fake_user]


def _named_apart(play: Play, taken: set[str]) -> Play:
    """One action can be in several strips, each with its own range and scale."""
    name, count = play.name, 0
    while name in taken or name == TIMELINE:
        count += 1
        name = f"{play.name}.{count:03}"
    return replace(play, name=name) if count else play


def slot_of(animation_or_strip: Any) -> Any:
    return animation_or_strip.action_slot if _HAS_SLOTS else None


def audible_strips(animation: Any) -> list[Any]:
    """The strips that play in the scene, and are not only stashed."""
    tracks = list(animation.nla_tracks) if animation.use_nla else []
    tracks = [t for t in tracks if t.is_solo] or [t for t in tracks if not t.mute]
    return [strip for track in tracks for strip in track.strips if not strip.mute]


def _leaves(strips: Any) -> Iterator[Any]:
    """The strips that have an action, also inside meta strips."""
    for strip in strips:
        yield from [strip] if strip.action else _leaves(strip.strips)


def bone_and_property(path: str) -> tuple[str, str]:
    """An F-curve's path in two parts. The first is empty if the path leads to no bone."""
    found = _BONE_PATH.fullmatch(path)
    return (bpy.utils.unescape_identifier(found[1]), found[2]) if found else ("", path)
