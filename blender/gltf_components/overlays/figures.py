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

from ..model import prefabs
from ..model.gltf import Array, from_y_up
from ..model.place import Place
from ..model.schema import Color, Member, Type
from ..model.splines import KEY as CURVE_KEY
from ..model.splines import read as read_splines
from . import colliders, followers, joints, splines, wires

# Half the width of the cross that marks a point, in metres.
_POINT_SIZE = 0.2
_START_COLOR = (1.0, 1.0, 1.0)
# The opacity of lines that would otherwise hide the level: a mesh's, and a distance's upright ones.
_FAINT = 0.3
_NUMBERS = ("float", "integer")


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
        # Each value that is drawn, after its colour and its figure.
        self.fields: list[tuple[Color, str, Place]] = []
        self.physics: dict[str, Any] | None = None
        # The fields of its spline follower.
        self.follower: dict[str, Place] | None = None
        self.joint: Place | None = None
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
        if component.name == followers.KEY:
            parts = {str(field.path[-1]): field for field in place.children()}
            if not any(field.fault for field in parts.values()):
                self.follower = parts
            return
        if component.name == joints.KEY and not any(part.fault for part in place.walk()):
            self.joint = place
        self.fields += ((color_of(component), *field) for field in drawn_fields(place))

    @cached_property
    def splines(self) -> list[Figure]:
        """In the node's own space."""
        if CURVE_KEY not in self.keys or CURVE_KEY not in self._root.type.members:
            return []
        return _splines(self._root.type.members[CURVE_KEY], self._root.value[CURVE_KEY])

    def path(self, matrix: Array) -> followers.Path | None:
        """Its first curve, which is the one that is followed, on a node at `matrix`."""
        curves = read_splines(self._root.value[CURVE_KEY]) if CURVE_KEY in self.keys else []
        if not curves or len(curves[0].points) < 2:
            return None
        points = splines.road(curves[0]).points
        return followers.Path(
            wires.placed(matrix, points), bool(np.allclose(points[0], points[-1]))
        )

    def color(self, key: str) -> Color:
        return color_of(self._root.type.members[key])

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
    locate: Callable[[Place], Array | None]
    surface: Callable[[], wires.Surface | None] = lambda: None
    empty_size: float | None = None
    # The curve that a reference names.
    path: Callable[[Place], followers.Path | None] = lambda _: None


def color_of(component: Member) -> Color:
    """The colour that the type asks for, or else one that comes of its key."""
    hue = zlib.crc32(component.name.encode()) / 2**32
    return component.color or colorsys.hsv_to_rgb(hue, 0.6, 1.0)


def figures(node: Node) -> Iterator[Figure]:
    physics = node.components.physics
    if physics and not physics["physics_shapeless"]:
        arguments = node.body_type, node.matrix, node.surface(), node.empty_size
        outline = colliders.outline(physics, *arguments)
        color = colliders.color(physics, node.body_type)
        if physics["physics_sensor"]:
            yield Figure(colliders.KEY, color, wires.dashed(outline))
        else:
            is_dense = physics["shape_type"] == "MESH" and node.body_type != "DYNAMIC"
            yield Figure(colliders.KEY, color, outline, _FAINT if is_dense else 1.0)
    if (follower := node.components.follower) and (path := node.path(follower["curve"])):
        motion = follower["speed"].value, follower["start"].value
        segments = followers.outline(path, node.matrix[:3, 3], *motion)
        yield Figure(followers.KEY, node.components.color(followers.KEY), segments)
    if joint := node.components.joint:
        yield _joint(node, joint)
    for figure in node.components.splines:
        yield figure._replace(segments=wires.placed(node.matrix, figure.segments))
    for color, kind, place in node.components.fields:
        for segments, opacity in _field(node, kind, place):
            yield Figure(str(place), color, segments, opacity)


def _joint(node: Node, place: Place) -> Figure:
    assert place.parent is not None
    table, fields = place.parent.type, {str(each.path[-1]): each.value for each in place.children()}
    towards = _point(node, place.find(("body",)))
    outline = joints.outline(fields, node.matrix, towards, table.metres)
    return Figure(joints.KEY, color_of(table.members[joints.KEY]), outline)


def drawn_fields(place: Place, figure: str = "") -> Iterator[tuple[str, Place]]:
    """Each value below `place` that has a figure. A container passes its figure to its items."""
    type_ = place.type
    # The references of an override belong to the prefab's objects.
    if place.value is None or place.fault or place.is_hidden or type_.kind == "overrides":
        return
    figure = type_.draw or figure
    if _suits(figure, type_):
        if not any(part.fault for part in place.children() if figure != "path"):
            yield figure, place
    elif type_.kind == "node":
        yield "reference", place
    else:
        for child in place.children():
            yield from drawn_fields(child, figure)


def _suits(figure: str, type_: Type) -> bool:
    match figure:
        case "radius":
            return type_.kind in _NUMBERS
        case "box" | "point" | "direction":
            return _is_point(type_)
        case "path":
            return any(item.kind == "node" or _is_point(item) for item in type_.items)
    return False


def _is_point(type_: Type) -> bool:
    is_triple = len(type_.items) == 3 and all(item.kind in _NUMBERS for item in type_.items)
    return is_triple or (type_.kind, type_.size) == ("vector", 3)


def _field(node: Node, figure: str, place: Place) -> Iterator[tuple[Array, float]]:
    """The segments for one value, in parts that each have an opacity."""
    origin = node.matrix[:3, 3]
    match figure:
        case "radius" if place.value > 0:
            # A distance is in metres of the world, whatever the object's scale.
            yield wires.RING * place.value + origin, 1
            yield wires.UPRIGHT_RINGS * place.value + origin, _FAINT
        case "box":
            yield wires.placed(node.matrix, wires.BOX * vector_of(place) / 2), 1
        case "point":
            yield wires.CROSS * _POINT_SIZE + _point(node, place), 1
        case "direction" | "reference" if (end := _point(node, place)) is not None:
            yield wires.arrow(origin, end), 1
        case "path":
            stops = [p for item in place.children() if (p := _point(node, item)) is not None]
            yield from ((wires.arrow(*leg), 1) for leg in pairwise(stops))
            yield from ((wires.CROSS * _POINT_SIZE + stop, 1) for stop in stops)


def _point(node: Node, place: Place) -> Array | None:
    if place.value is None or any(part.fault for part in place.walk()):
        return None
    if place.type.kind == "node":
        return node.locate(place)
    return wires.placed(node.matrix, vector_of(place))


def vector_of(place: Place) -> Array:
    """With Z up."""
    return np.array(place.value, float) if place.type.blender_axes else from_y_up(place.value)[0]


def _splines(component: Member, arrays: dict[str, Any]) -> list[Figure]:
    roads = [splines.road(curve) for curve in read_splines(arrays) if len(curve.points) > 1]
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
