"""Lights and cameras, read from their data. "Device" is the word for either."""

import json
import math
from collections.abc import Collection, Hashable
from typing import Any, NamedTuple

import bpy

from ... import project
from ...model.values import short_float
from ..extras.properties import stamp
from ..file.assets import Json
from ..scene.contents import uid
from ..scene.stage import Stage
from . import emission, graph
from .baker import Baker, Job
from .emission import WHITE, Rgb

LIGHT_KEY = "render_light"

# Blender's lights are in watts of light, and glTF's in lumens. This is the eye's greatest efficacy.
_LUMENS_PER_WATT = 683
# Blender fades a spot's edge along a smoothstep, and glTF along a parabola. A parabola over this
# share of the same edge lets as much light through.
EDGE_SHARE = 0.75
# In radians. glTF wants the inner cone to be less than the outer.
_SHARPEST_EDGE = 1e-4
# The Blend of the spot that is most like an area light.
_AREA_BLEND = 1.0
# Before 4.0 an area light gave this share of its power.
AREA_EFFICIENCY = math.pi / 4 if bpy.app.version < (4, 0) else 1


class Device(NamedTuple):
    # Its JSON without extras, or None if glTF has no such kind.
    fields: Json | None
    # The components that the add-on writes for it. They go on its nodes, where gltfpack keeps them.
    extras: Json
    # What does not reach the game, if anything.
    warning: str
    # Changes with the artist's own components and custom properties.
    stamp: Hashable
    # The `uid` of each data-block that was read for it.
    sources: frozenset[int]
    # What measures a light's nodes, if it takes Cycles.
    job: Job | None = None


class Devices:
    """Keeps each device until Blender reports a change to it, so that a drag reads none."""

    def __init__(self) -> None:
        self._known: dict[int, Device] = {}
        self._baker = Baker()
        # What each light's nodes were last measured to give. Live uses it until the next is ready.
        self._tints: dict[int, Rgb] = {}

    def forget(self, changed: set[int] | None = None) -> bool:
        """Read again what these data-blocks go into, or else all. Returns whether there is any."""
        known, has_news = self._known, self._baker.has_news
        self._known = {
            key: each
            for key, each in known.items()
            if changed is not None and each.sources.isdisjoint(changed)
            if not (has_news and each.job)
        }
        return len(self._known) < len(known)

    def read(self, stage: Stage, blocks: Collection[Any]) -> dict[Any, Device]:
        """May raise as `Baker` does."""
        new = [data for data in blocks if uid(data) not in self._known]
        self._known = {uid(data): self._known[uid(data)] for data in set(blocks).difference(new)}
        if new:
            stage.rewind()
        jobs = {uid(data): job for data in new if (job := _job(data))}
        jobs |= {key: device.job for key, device in self._known.items() if device.job}
        done = self._baker.results(jobs.values())
        for key, job in jobs.items():
            if job.key in done:
                self._tints[key] = json.loads(done[job.key]["tint"])
        metres = project.metres(stage.scene)
        for data in new:
            key = uid(data)
            if isinstance(data, bpy.types.Light):
                # A light that has become another type is still of its old class in Python.
                light = _light(data.type_recast(), self._tints.get(key, WHITE), metres)
                self._known[key] = light._replace(job=jobs.get(key))
            else:
                self._known[key] = _camera(data, stage.scene, metres)
        return {data: self._known[uid(data)] for data in blocks}


def _job(data: Any) -> Job | None:
    tree = isinstance(data, bpy.types.Light) and emission.nodes_of(data)
    if not tree or emission.plain_emission(tree):
        return None
    return Job(f"{data.type} {graph.content(tree)}", data, emission.measure_light)


def _camera(camera: Any, scene: Any, metres: float) -> Device:
    # The frame takes in the sensor's fit, and the shape of the scene's picture and of its pixels.
    top_right, _, bottom_left, _ = camera.view_frame(scene=scene)
    half_width, half_height, _ = (top_right - bottom_left) / 2
    if camera.type == "ORTHO":
        kind, numbers = "orthographic", {"xmag": half_width * metres, "ymag": half_height * metres}
    else:
        kind = "perspective"
        field_of_view = 2 * math.atan(half_height / -top_right.z)
        numbers = {"aspectRatio": half_width / half_height, "yfov": field_of_view}
    near, far = camera.clip_start * metres, camera.clip_end * metres
    numbers |= {"zfar": max(far, 1.001 * near), "znear": near}
    fields = {"name": camera.name, "type": kind, kind: _shortened(numbers)}
    warning = "glTF cannot hold its Shift" if camera.shift_x or camera.shift_y else ""
    is_held = camera.type in ("PERSP", "ORTHO")
    return Device(fields if is_held else None, {}, warning, stamp(camera), frozenset({uid(camera)}))


def _light(light: Any, measured_tint: Rgb, metres: float) -> Device:
    tree = emission.nodes_of(light)
    tints = [light.color, (emission.plain_emission(tree) or measured_tint) if tree else WHITE]
    if getattr(light, "use_temperature", False):
        tints.append(light.temperature_color)
    color = [max(math.prod(channel), 0) for channel in zip(*tints, strict=True)]
    # glTF allows no colour above 1, so the excess goes into the power.
    peak = max(1, *color)
    power = max(light.energy, 0) * peak * 2 ** getattr(light, "exposure", 0)
    if not getattr(light, "normalize", True):
        power *= light.area()
    if light.type != "SUN":
        # Blender's light fades with the distance in its own units, whatever their length.
        power *= metres**2

    component: Json = {"color": [short_float(channel / peak) for channel in color]}
    component["power"] = short_float(power * (AREA_EFFICIENCY if light.type == "AREA" else 1))
    # Until 4.2 Cycles had a switch of its own.
    has_shadows = bpy.app.version >= (4, 2) or getattr(light, "cycles", None) is None
    component["shadows"] = light.use_shadow and (has_shadows or light.cycles.cast_shadow)
    if light.type in ("POINT", "SPOT"):
        component["radius"] = short_float(light.shadow_soft_size * metres)
    if light.type != "SUN" and light.use_custom_distance and light.cutoff_distance > 0:
        component["range"] = short_float(light.cutoff_distance * metres)
    if light.type == "AREA":
        height = light.size if light.shape in ("SQUARE", "DISK") else light.size_y
        component["area"] = {
            "size": [short_float(light.size * metres), short_float(height * metres)],
            "round": light.shape in ("DISK", "ELLIPSE"),
            "spread": short_float(light.spread),
        }
    warning = "no engine has lights of negative power, so it is dark" if light.energy < 0 else ""
    fields = _punctual(light, component)
    return Device(fields, {LIGHT_KEY: component}, warning, stamp(light), emission.sources(light))


def _punctual(light: Any, component: Json) -> Json:
    """The nearest light that glTF has, for the engines that do not read `render_light`."""
    fields: Json = {"type": "spot"}
    solid_angle = 4 * math.pi
    match light.type:
        case "SUN":
            fields["type"], solid_angle = "directional", 1
        case "POINT":
            fields["type"] = "point"
        case "SPOT":
            fields["spot"] = _cone(light.spot_size / 2, light.spot_blend)
        case _:
            cone = fields["spot"] = _cone(max(light.spread / 2, 0.01), _AREA_BLEND)
            inner, outer = map(math.cos, cone.values())
            solid_angle = math.tau * (1 - inner + (inner - outer) / 3)
    fields["intensity"] = short_float(_LUMENS_PER_WATT * component["power"] / solid_angle)
    shared = {name: component[name] for name in ("color", "range") if name in component}
    return {"name": light.name} | fields | shared


def _cone(outer: float, blend: float) -> Json:
    # A right angle in 32 bits is a little more than glTF allows.
    outer = min(outer, math.pi / 2 - 1e-6)
    inner = math.acos(math.cos(outer) + EDGE_SHARE * blend * (1 - math.cos(outer)))
    inner = min(inner, outer - _SHARPEST_EDGE)
    return _shortened({"innerConeAngle": inner, "outerConeAngle": outer})


def _shortened(numbers: dict[str, float]) -> Json:
    return {name: short_float(number) for name, number in numbers.items()}
