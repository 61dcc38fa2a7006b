"""The places at which an object's figures can be dragged, and the values that a drag gives them."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from .. import holders, project, storage
from ..model import values
from ..model.gltf import TO_BLENDER, Array
from ..model.place import Place
from ..model.schema import Color, Type
from . import colliders, wires
from .figures import Node, color_of, drawn_fields, vector_of
from .nodes import Walk

SIZE, _OFFSET = "physics_size", "physics_offset"
# For each simple shape, the axes along which it has one radius.
_ROUND_AXES = {"BOX": [], "SPHERE": [0, 1, 2], "CAPSULE": [0, 1], "CYLINDER": [0, 1]}
# In metres: what a drag is rounded to, what it snaps to if its field has no step, and the least
# size that it leaves. A figure of no size would have no handle to bring it back.
_FINEST, _USUAL_STEP, _SMALLEST = 0.001, 0.1, 0.01
_SIDES = tuple(product(range(3), (1, -1)))


@dataclass(frozen=True)
class Handle:
    """Positions and directions are in the world."""

    name: str
    color: Color
    position: Array
    # The direction in which it slides. Without one, it can go anywhere.
    axis: Array | None
    owner: Any
    place: Place
    # The value of `place` with the handle at another position, and snapped to steps or not.
    value_at: Callable[[Array, bool], Any]


def of(obj: Any, walk: Walk) -> list[Handle]:
    """Those of the components that an object has from a panel that can be edited."""
    node, found, seen = next(walk.nodes(obj), None), list[Handle](), set()
    for owner in filter(storage.has_components, holders.sources(obj)) if node else ():
        with contextlib.suppress(storage.StorageError):
            for component in project.components(owner).children():
                # Only the strongest source of a component reaches the game.
                if component.path not in seen and storage.is_editable(owner):
                    found += _of_component(owner, component, node)
                seen.add(component.path)
    return found


def _of_component(owner: Any, component: Place, node: Any) -> Iterator[Handle]:
    member = project.manifest.table.members.get(str(component.path[0]))
    if member is None:
        return
    # No point of the world stands for a place in an object that is scaled flat.
    has_space = np.linalg.matrix_rank(node.matrix[:3, :3]) == 3
    if member.name == colliders.KEY and has_space:
        yield from _collider(owner, component, node)
    for figure, place in drawn_fields(component):
        arguments = owner, color_of(member), node.matrix
        if figure == "radius":
            yield from _radius(place, *arguments)
        elif figure == "box" and has_space:
            yield from _box(place, *arguments)
        elif figure != "reference" and has_space:
            for point in place.children() if figure == "path" else [place]:
                is_sound = point.value is not None and not any(p.fault for p in point.walk())
                if is_sound and point.type.kind != "node":
                    yield of_point(point, *arguments)


def _radius(place: Place, owner: Any, color: Color, matrix: Array) -> Iterator[Handle]:
    """A radius is in the world's units, whatever the object's scale."""
    origin = matrix[:3, 3]
    for index, sign in _SIDES if place.value > 0 else ():
        axis = np.eye(3)[index] * sign

        def value_at(position: Array, snaps: bool, axis: Array = axis) -> float:
            return _size(place.type, (position - origin) @ axis, snaps)

        position = origin + axis * place.value
        yield Handle(place.type.label, color, position, axis, owner, place, value_at)


def _box(place: Place, owner: Any, color: Color, matrix: Array) -> Iterator[Handle]:
    """A box is centred on its object, so the opposite face moves too."""
    for index, sign in _SIDES:

        def value_at(position: Array, snaps: bool, index: int = index, sign: int = sign) -> Any:
            part = index if place.type.blender_axes else (0, 2, 1)[index]
            size = list(place.value)
            size[part] = _size(place.type, 2 * sign * _local(matrix, position)[index], snaps)
            return size

        face = _face(matrix, np.zeros(3), np.abs(vector_of(place)) / 2, index, sign)
        yield Handle(place.type.label, color, *face, owner, place, value_at)


def of_point(place: Place, owner: Any, color: Color, matrix: Array) -> Handle:
    def value_at(position: Array, snaps: bool) -> Any:
        local = _local(matrix, position)
        parts = local if place.type.blender_axes else local @ TO_BLENDER[:3, :3]
        return [
            old if np.isclose(new, old, 0, 1e-6) else _number(place.type, new, snaps)
            for old, new in zip(place.value, parts, strict=True)
        ]

    position = wires.placed(matrix, vector_of(place))
    return Handle(place.type.label, color, position, None, owner, place, value_at)


def _collider(owner: Any, place: Place, node: Node) -> Iterator[Handle]:
    """A flat face moves alone, which changes the offset too. A round side changes the radius."""
    physics = node.components.physics
    if not physics or physics["physics_shapeless"] or physics["shape_type"] not in _ROUND_AXES:
        return
    round_axes, length = _ROUND_AXES[physics["shape_type"]], place.type.members[SIZE].type
    centre, half = colliders.box(physics, node.surface(), node.empty_size)
    half[round_axes] = half[round_axes].max(initial=0)
    if physics["shape_type"] == "CAPSULE":
        scale = np.linalg.norm(node.matrix[:3, :3], axis=0)
        half[2] = max(half[2], half[0] * scale[0] / scale[2])
    for index, sign in _SIDES:

        def value_at(position: Array, snaps: bool, index: int = index, sign: int = sign) -> Any:
            reach = sign * (_local(node.matrix, position) - centre)[index]
            size, offset = 2 * half, np.array(physics[_OFFSET], float)
            if index in round_axes:
                size[round_axes] = _size(length, 2 * reach, snaps)
                return {**place.value, SIZE: _stored(size)}
            size[index] = _size(length, reach + half[index], snaps)
            offset[index] += sign * (size[index] / 2 - half[index])
            return {**place.value, SIZE: _stored(size), _OFFSET: _stored(offset)}

        color, face = (
            colliders.color(physics, node.body_type),
            _face(node.matrix, centre, half, index, sign),
        )
        yield Handle("Collider", color, *face, owner, place, value_at)


def _face(matrix: Array, centre: Array, half: Array, index: int, sign: int) -> tuple[Array, Array]:
    """The middle of one face of a box in an object's space, and the direction in which it moves."""
    outwards = np.eye(3)[index] * sign
    axis = matrix[:3, :3] @ outwards
    return wires.placed(matrix, centre + outwards * half), axis / np.linalg.norm(axis)


def _local(matrix: Array, position: Array) -> Array:
    return np.linalg.solve(matrix[:3, :3], position - matrix[:3, 3])


def _stored(vector: Array) -> list[float]:
    return [values.short_float(float(np.float32(part))) for part in vector]


def _size(type_: Type, size: float, snaps: bool) -> float:
    smallest = 1 if type_.innermost.kind == "integer" else _SMALLEST / project.manifest.table.metres
    return values.clamp(type_.innermost, max(_number(type_, size, snaps), smallest))


def _number(type_: Type, number: float, snaps: bool) -> float:
    """The nearest that is tidy, and that the field can hold."""
    type_, metres = type_.innermost, project.manifest.table.metres
    step = (type_.step or _USUAL_STEP / metres) if snaps else _FINEST / metres
    tidy = float(f"{round(number / step) * step:.9g}")
    return values.clamp(type_, round(tidy) if type_.kind == "integer" else tidy)
