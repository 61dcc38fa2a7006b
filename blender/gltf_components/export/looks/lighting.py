"""A level's lights, cameras and world. Live writes an edit of one and leaves all else."""

import contextlib
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import bpy

from ..extras.references import References
from ..file.assets import LIGHTS, Json, compact
from ..report import LEAVE_OUT, Problems
from ..scene import checks
from ..scene.stage import Stage
from ..scene.tree import Node
from .devices import Device, Devices
from .world import WORLD_KEY, Picture, World, WorldReader


class Lighting(NamedTuple):
    """All of it as it was at one moment."""

    # By their data.
    devices: dict[Any, Device]
    world: World | None

    @property
    def lights(self) -> list[Any]:
        """Those of the file, in the order of their indices."""
        return [data for data in self.devices if isinstance(data, bpy.types.Light)]

    @property
    def cameras(self) -> list[Any]:
        """Those of the file, in the order of their indices."""
        held = (data for data, device in self.devices.items() if device.fields)
        return [data for data in held if isinstance(data, bpy.types.Camera)]

    @property
    def pictures(self) -> Collection[Picture]:
        return self.world.pictures.values() if self.world else ()

    @property
    def outline(self) -> Hashable:
        """All of it that the rest of the file, or the report, depends on."""
        devices = ((data, d.stamp, d.warning, not d.fields) for data, d in self.devices.items())
        world = self.world and tuple(self.world.problems)
        return *devices, world, *(picture.name for picture in self.pictures)

    def check(self, users: Mapping[Any, Sequence[Node]], problems: Problems) -> None:
        """`users` has the nodes of each device."""
        if self.world:
            problems |= self.world.problems
        for data, device in self.devices.items():
            for node in users[data] if device.warning or not device.fields else ():
                obj = node.obj or (node.parent and node.parent.obj)
                if device.fields:
                    problems.warn(obj, device.warning)
                else:
                    message = "glTF has no cameras of its type, so it is an empty"
                    problems.warn(obj, message, LEAVE_OUT)
                    checks.check_without_data(obj, problems)

    def node_members(self, data: Any) -> str:
        """The members of `extras` that a device gives each of its nodes, each before a comma."""
        extras = self.devices[data].extras
        return compact(extras)[1:-1] + "," if extras else ""

    def members(self, extras: Mapping[Any, Json]) -> Json:
        """The lights and cameras, as members of the file's top object."""

        def whole(data: Any) -> Json:
            fields = self.devices[data].fields or {}
            return fields | {"extras": extras[data]} if extras[data] else fields

        lights, cameras = list(map(whole, self.lights)), list(map(whole, self.cameras))
        members = {"cameras": cameras, "extensions": lights and {LIGHTS: {"lights": lights}}}
        return {name: value for name, value in members.items() if value}

    def scene_extras(self, own: Json, references: References, folder: str) -> Json:
        """`folder` is where the pictures are, from the level."""
        if not (world := self.world):
            return own
        paths = {name: f"{folder}/{each.name}" for name, each in world.pictures.items()}
        fields = world.fields | paths
        if world.camera and world.camera.data in self.cameras:
            # The camera may be left out while another object has its data.
            with contextlib.suppress(LookupError):
                fields["camera"] = references.name([None], world.camera, inside=False)
        return own | {WORLD_KEY: fields}


class LightingReader:
    """Keeps what it has read until Blender reports a change to it."""

    def __init__(self) -> None:
        self._devices, self._world = Devices(), WorldReader()

    def forget(self, scene: Any, changed: set[int] | None) -> bool:
        """Read again what these data-blocks go into, or else all. Returns whether there is any."""
        return self._devices.forget(changed) | self._world.forget(scene, changed)

    def read(self, stage: Stage, devices: Collection[Any]) -> Lighting:
        """May raise as `Baker` does."""
        return Lighting(self._devices.read(stage, devices), self._world.read(stage))
