"""The holders through which Edit Prefab has come to a scene.

Those in the open .blend are stored on that scene, so that undo and saving treat them as they treat
any edit. Those in other .blend files are only remembered, since a prefab's own file must not lead
whoever opens it next to one artist's level.
"""

import json
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from .. import holders, project


@dataclass(frozen=True)
class Stop:
    """A holder that was opened. It is known by name, as a pointer would keep it from deletion."""

    scene_name: str
    layer_name: str
    holder_name: str
    holder_id: str
    # The holder's, in its scene's unit, which is `metres` long.
    matrix: Any
    metres: float
    # If the scene is in another .blend: that file, and the one that the scene exports.
    blend: Path | None = None
    exported: Path | None = None

    @property
    def holder(self) -> Any:
        renamed = (o for o in bpy.data.objects if o.gltf_components.node_id == self.holder_id)
        return bpy.data.objects.get(self.holder_name) or next(renamed, None)

    @property
    def scene(self) -> Any:
        if scene := bpy.data.scenes.get(self.scene_name):
            return scene
        return next(iter(holder.users_scene), None) if (holder := self.holder) else None

    def layer_of(self, scene: Any) -> Any:
        return scene.view_layers.get(self.layer_name) or scene.view_layers[0]

    def from_outside(self) -> "Stop":
        """As it is known once another .blend is open."""
        if self.blend:
            return self
        exported = holders.export_file(self.scene)
        return replace(self, blend=Path(bpy.data.filepath), exported=exported)


@dataclass
class _Arrival:
    """The stops in other .blend files, and the scene that they led to, by its name and its file."""

    stops: tuple[Stop, ...] = ()
    scene_name: str = ""
    file: Path | None = None

    def leads_to(self, scene: Any) -> bool:
        is_renamed = self.file is not None and holders.export_file(scene) == self.file
        return scene.name == self.scene_name or is_renamed


_arrival = _Arrival()


def stops(scene: Any) -> list[Stop]:
    """From the level inwards. There are none unless the scene is open as a prefab."""
    own = _stored(scene)
    return [*_arrival.stops, *own] if _arrival.leads_to(level(scene)) else own


def level(scene: Any) -> Any:
    """The outermost scene of this .blend around an open prefab, or else the scene itself."""
    return own[0].scene if (own := _stored(scene)) else scene


def level_file(scene: Any) -> Path | None:
    """The file of the level around an open prefab, in whichever .blend, or else the scene's."""
    around = stops(scene)
    return around[0].exported if around and around[0].blend else holders.export_file(level(scene))


def to_level(scene: Any, depth: int = 0) -> Any:
    """From a scene's space to that of the level around it, or of the scene at a later stop."""
    matrix, metres = Matrix(), project.metres(scene)
    for stop in reversed(stops(scene)[depth:]):
        matrix = stop.matrix @ Matrix.Scale(metres / stop.metres, 4) @ matrix
        metres = stop.metres
    return matrix


def set_stops(scene: Any, stops: list[Stop]) -> None:
    """The stops in this .blend. Those of other files come first, and are left to `arrive`."""
    rows = [
        [s.scene_name, s.layer_name, s.holder_name, s.holder_id, [*map(list, s.matrix)], s.metres]
        for s in stops
        if not s.blend
    ]
    if scene.gltf_components_level.trail != (text := json.dumps(rows) if rows else ""):
        scene.gltf_components_level.trail = text


def arrive(scene: Any, stops: list[Stop]) -> None:
    """Note the stops in other .blend files that have led to a scene of this one."""
    global _arrival
    _arrival = _Arrival(tuple(stops), scene.name, holders.export_file(scene))


def forget_arrival() -> None:
    global _arrival
    _arrival = _Arrival()


def _stored(scene: Any) -> list[Stop]:
    """None count if a scene on the way has been deleted, or if this one is from another file."""
    found = [] if scene.library else list(_parsed(scene.gltf_components_level.trail))
    return found if all(stop.scene not in (None, scene) for stop in found) else []


@lru_cache(maxsize=8)
def _parsed(text: str) -> tuple[Stop, ...]:
    try:
        return tuple(
            Stop(
                str(scene), str(layer), str(name), str(id_), Matrix(rows).to_4x4(), float(unit) or 1
            )
            for scene, layer, name, id_, rows, unit in json.loads(text or "[]")
        )
    except (ValueError, TypeError):
        return ()
