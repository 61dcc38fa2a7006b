"""Lights and cameras, read from their data. "Device" is the word for either."""

import math
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import bpy

from ...model.values import short_float
from ..extras.properties import stamp
from ..file.assets import Json
from ..scene.contents import uid
from ..scene.stage import Stage
from .emission import WHITE, has_nodes, plain_emission

# Blender's lights are in watts of light, and glTF's in lumens. This is the eye's greatest efficacy.
LUMENS_PER_WATT = 683
_LIGHT_TYPES = {"POINT": "point", "SPOT": "spot", "SUN": "directional"}
# Blender fades a spot's edge along a smoothstep, and glTF along a parabola. A parabola over this
# share of the same edge lets as much light through.
_EDGE_SHARE = 0.75
# In radians. glTF wants the inner cone to be less than the outer.
_SHARPEST_EDGE = 1e-4


class Device(NamedTuple):
    # Its JSON without extras, or None if glTF has no such kind.
    fields: Json | None
    # Changes with its components and custom properties.
    stamp: Hashable
    # The `uid` of each data-block that was read for it.
    sources: frozenset[int]


class Devices:
    """Keeps each device until Blender reports a change to it, so that a drag reads none."""

    def __init__(self) -> None:
        self._known: dict[int, Device] = {}

    def forget(self, changed: set[int] | None = None) -> bool:
        """Read again what these data-blocks go into, or else all. Returns whether there is any."""
        known = self._known
        self._known = {
            key: each
            for key, each in known.items()
            if changed is not None and each.sources.isdisjoint(changed)
        }
        return len(self._known) < len(known)

    def read(self, stage: Stage, blocks: Iterable[Any]) -> dict[Any, Device]:
        found = {}
        for data in blocks:
            if (key := uid(data)) not in self._known:
                stage.rewind()
                self._known[key] = _device(data, stage.scene)
            found[data] = self._known[key]
        return found


def _device(data: Any, scene: Any) -> Device:
    if not isinstance(data, bpy.types.Light):
        return Device(_camera(data, scene), stamp(data), frozenset({uid(data)}))
    sources = frozenset(uid(block) for block in (data, data.node_tree) if block)
    # A light that has become another type is still of its old class in Python.
    return Device(_light(data.type_recast()), stamp(data), sources)


def _camera(camera: Any, scene: Any) -> Json | None:
    # The frame takes in the sensor's fit, and the shape of the scene's picture and of its pixels.
    top_right, _, bottom_left, _ = camera.view_frame(scene=scene)
    half_width, half_height, _ = (top_right - bottom_left) / 2
    if camera.type == "PERSP":
        kind = "perspective"
        field_of_view = 2 * math.atan(half_height / -top_right.z)
        numbers = {"aspectRatio": half_width / half_height, "yfov": field_of_view}
    elif camera.type == "ORTHO":
        kind, numbers = "orthographic", {"xmag": half_width, "ymag": half_height}
    else:
        return None
    numbers |= {"zfar": max(camera.clip_end, 1.001 * camera.clip_start), "znear": camera.clip_start}
    return {"name": camera.name, "type": kind, kind: _shortened(numbers)}


def _light(light: Any) -> Json | None:
    if light.type not in _LIGHT_TYPES:
        return None
    tints = [light.color, has_nodes(light) and plain_emission(light.node_tree) or WHITE]
    if getattr(light, "use_temperature", False):
        tints.append(light.temperature_color)
    color = [max(math.prod(channel), 0) for channel in zip(*tints, strict=True)]
    # glTF allows no colour above 1, so the excess goes into the intensity.
    peak = max(1, *color)
    watts = max(light.energy, 0) * peak * 2 ** getattr(light, "exposure", 0)
    if not getattr(light, "normalize", True):
        watts *= light.area()
    numbers = {"intensity": LUMENS_PER_WATT * watts / (1 if light.type == "SUN" else 4 * math.pi)}
    if light.type != "SUN" and light.use_custom_distance and light.cutoff_distance > 0:
        numbers["range"] = light.cutoff_distance
    fields = {"name": light.name, "type": _LIGHT_TYPES[light.type], **_shortened(numbers)}
    fields["color"] = [short_float(channel / peak) for channel in color]
    if light.type == "SPOT":
        fields["spot"] = _cone(light.spot_size / 2, light.spot_blend)
    return fields


def _cone(outer: float, blend: float) -> Json:
    # A right angle in 32 bits is a little more than glTF allows.
    outer = min(outer, math.pi / 2 - 1e-6)
    inner = math.acos(math.cos(outer) + _EDGE_SHARE * blend * (1 - math.cos(outer)))
    inner = min(inner, outer - _SHARPEST_EDGE)
    return _shortened({"innerConeAngle": inner, "outerConeAngle": outer})


def _shortened(numbers: dict[str, float]) -> Json:
    return {name: short_float(number) for name, number in numbers.items()}
