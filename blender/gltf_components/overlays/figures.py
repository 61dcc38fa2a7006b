"""What is drawn for one node's components."""

import colorsys
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..export.curves import KEY as CURVE_KEY
from ..model import prefabs
from ..model.gltf import Array, from_y_up
from ..model.place import Place
from ..model.schema import Color, Member, Type
from . import colliders, splines, wires

# Half the width of the cross that marks a point, in metres.
_POINT_SIZE = 0.2
_START_COLOR = (1.0, 1.0, 1.0)
# The opacity of lines that would otherwise hide the level: a mesh's, and a distance's upright ones.
_FAINT = 0.3


class Figure(NamedTuple):
    # The component or the field, such as "sound.sound_max_distance".
    name: str
    color: Color
    segments: Array
    opacity: float = 1.0


class Components:
    """A node's components, reduced to what is drawn. Nodes with the same ones share this."""

    def __init__(self, root: Place) -> None:
        # The components that have an icon in the viewport.
        self.marked: list[Member] = []
        self.fields: list[tuple[Member, Place]] = []
        self.physics: dict[str, Any] | None = None
        self.keys = frozenset(root.value)
        self._root = root
        for place in root.children():
            component = root.type.members.get(str(place.path[0]))
            # The panel shows what is wrong with the others.
            if component and component.name != CURVE_KEY and not place.fault:
                self._add(component, place)

    def _add(self, component: Member, place: Place) -> None:
        if component.name == colliders.KEY:
            fields = list(place.children())
            if not any(field.fault for field in fields if field.path[-1] in place.type.members):
                self.physics = {str(field.path[-1]): field.value for field in fields}
        elif component.name != prefabs.KEY:
            self.marked.append(component)
        # A sound that is heard everywhere alike has no distances.
        if component.name != "sound" or place.value.get("sound_spatial") is not False:
            self.fields += ((component, field) for field in _drawn_fields(place))

    @cached_property
    def splines(self) -> list[Figure]:
        """In the node's own space."""
        if CURVE_KEY not in self.keys or CURVE_KEY not in self._root.type.members:
            return []
        return _splines(self._root.type.members[CURVE_KEY], self._root.value[CURVE_KEY])

    def body_type(self, carrier: str) -> str:
        """That of the body which carries this node, given that of the body above it."""
        own = self.physics["body_type"] if self.physics else "STATIC"
        return carrier if own == "STATIC" else str(own)


@lru_cache(maxsize=4096)
def components(table: Type, text: str) -> Components:
    return Components(Place(table, json.loads(text)))


@dataclass
class Node:
    """What will be a node in the game: an object, a bone, or a part of an instance or a prefab."""

    name: str
    # To the world.
    matrix: Array
    components: Components
    body_type: str
    # Where in the world the object is that a reference names.
    locate: Callable[[str], Array | None]
    surface: Callable[[], wires.Surface | None] = lambda: None
    empty_size: float | None = None


def color_of(component: Member) -> Color:
    """The colour that the type asks for, or else one that comes of its key."""
    hue = zlib.crc32(component.name.encode()) / 2**32
    return component.color or colorsys.hsv_to_rgb(hue, 0.6, 1.0)


def figures(node: Node) -> Iterator[Figure]:
    physics, origin = node.components.physics, node.matrix[:3, 3]
    if physics and not physics["physics_shapeless"]:
        arguments = node.body_type, node.matrix, node.surface(), node.empty_size
        outline = colliders.outline(physics, *arguments)
        if physics["physics_sensor"]:
            yield Figure(colliders.KEY, colliders.SENSOR_COLOR, wires.dashed(outline))
        else:
            is_dense = physics["shape_type"] == "MESH" and node.body_type != "DYNAMIC"
            color = colliders.BODY_COLORS[node.body_type]
            yield Figure(colliders.KEY, color, outline, _FAINT if is_dense else 1.0)
    for figure in node.components.splines:
        yield figure._replace(segments=wires.placed(node.matrix, figure.segments))
    for component, place in node.components.fields:
        name, color = str(place), color_of(component)
        if place.type.draw == "radius":
            # A distance is in metres of the world, whatever the object's scale.
            if place.type.kind in ("float", "integer") and place.value > 0:
                yield Figure(name, color, wires.RING * place.value + origin)
                yield Figure(name, color, wires.UPRIGHT_RINGS * place.value + origin, _FAINT)
        elif len(segments := _field(node, place)):
            yield Figure(name, color, segments)


def _drawn_fields(place: Place) -> Iterator[Place]:
    # The references of an override belong to the prefab's objects.
    if place.value is None or place.type.kind == "overrides":
        return
    if place.type.draw or place.type.kind == "node":
        if not any(part.fault for part in place.walk()):
            yield place
    else:
        for child in place.children():
            yield from _drawn_fields(child)


def _field(node: Node, place: Place) -> Array:
    origin, type_ = node.matrix[:3, 3], place.type
    match type_.draw, type_.kind:
        case "box", "vector" if type_.size == 3:
            return wires.placed(node.matrix, wires.BOX * _vector(place) / 2)
        case "point", "vector" if type_.size == 3:
            return wires.CROSS * _POINT_SIZE + _point(node, place)
        case "path", "list" | "tuple":
            points = [p for item in place.children() if (p := _point(node, item)) is not None]
            crosses = [wires.CROSS * _POINT_SIZE + point for point in points]
            return np.concatenate(
                [wires.NONE, *(wires.arrow(*p) for p in pairwise(points)), *crosses]
            )
        case ("direction", "vector") | (_, "node"):
            end = _point(node, place)
            return wires.NONE if end is None else wires.arrow(origin, end)
    return wires.NONE


def _point(node: Node, place: Place) -> Array | None:
    if place.value is None:
        return None
    if place.type.kind == "node":
        return node.locate(place.value)
    is_point = place.type.kind == "vector" and place.type.size == 3
    return wires.placed(node.matrix, _vector(place)) if is_point else None


def _vector(place: Place) -> Array:
    return np.array(place.value, float) if place.type.blender_axes else from_y_up(place.value)[0]


def _splines(component: Member, arrays: dict[str, Any]) -> list[Figure]:
    try:
        roads = list(splines.roads(arrays))
    except (ValueError, LookupError, TypeError):
        return []
    color = color_of(component)
    return [
        figure
        for road in roads
        for figure in (
            Figure("spline.edges", color, road.edges()),
            Figure("spline.direction", color, road.direction()),
            Figure("spline.start", _START_COLOR, road.start()),
        )
    ]
