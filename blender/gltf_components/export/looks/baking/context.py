"""What a material reads of the object that has it. Nodes with equal contexts share a bake."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from mathutils import Matrix, Vector

from .reads import Reads

if TYPE_CHECKING:
    from ...scene.objects import SceneNode

Rows = tuple[tuple[float, ...], ...]
Value = tuple[float, ...]

_MASK = 2**32 - 1


class Context(NamedTuple):
    # As much of the world matrix as the material reads, without its scale.
    matrix: Rows = ()
    # By the name of an output of Object Info, or by an Attribute node's type and name.
    values: tuple[tuple[Any, Value], ...] = ()
    # The world matrix of each other object whose space the material uses, by its name.
    anchors: tuple[tuple[str, Rows], ...] = ()
    # Only if the material reads the position. Otherwise the largest user's counts.
    scale: Value = ()

    def with_fewer_randoms(self, count: int) -> "Context":
        """The same, with the nearest of `count` random numbers."""
        values = dict(self.values)
        if "Random" in values:
            values["Random"] = ((min(int(values["Random"][0] * count), count - 1) + 0.5) / count,)
        return self._replace(values=tuple(values.items()))


class Worlds(dict["SceneNode | None", Any]):
    """Each node's world matrix, in Blender's axes."""

    def __missing__(self, node: "SceneNode | None") -> Any:
        line = []
        while node is not None and node not in self:
            line.append(node)
            node = node.parent
        matrix = Matrix() if node is None else self[node]
        for each in reversed(line):
            matrix = self[each] = matrix @ each.local
        return matrix


def rounded(numbers: Any) -> Value:
    """Without the noise of arithmetic, which would make equal contexts differ."""
    return tuple(round(number, 4) + 0.0 for number in numbers)


def of(node: "SceneNode", world: Any, reads: Reads, material: Any, scene: Any) -> Context:
    objects = list(_objects(node))
    obj = objects[0]
    info: dict[str, Callable[[], Value]] = {
        "Location": lambda: rounded(world.translation),
        "Color": lambda: obj.color[:3],
        "Alpha": lambda: obj.color[3:],
        "Object Index": lambda: (obj.pass_index,),
        "Material Index": lambda: (material.pass_index,),
        "Random": lambda: ((node.random_id & _MASK or _random_id(obj.name)) / _MASK,),
    }
    values: list[tuple[Any, Value]] = [(name, info[name]()) for name in sorted(reads.object_info)]
    owners = {
        "OBJECT": [obj, obj.data],
        "INSTANCER": [*filter(lambda each: each.is_instancer, objects[1:]), obj, obj.data],
        "VIEW_LAYER": [scene, scene.world],
    }
    values += [(key, _property(owners[key[0]], key[1])) for key in sorted(reads.properties)]
    if "turn" not in reads.flags:
        return Context((), tuple(values))
    position, turn, scale = world.decompose()
    has_position = "position" in reads.flags
    mirror = Vector((1, 1, 1)) * (-1 if world.is_negative else 1)
    matrix = Matrix.LocRotScale(position if has_position else None, turn, mirror)
    anchors = sorted((each.name, _rows(each.matrix_world)) for each in reads.anchors)
    size = rounded(map(abs, scale)) if has_position else ()
    return Context(_rows(matrix), tuple(values), tuple(anchors), size)


def _rows(matrix: Any) -> Rows:
    return tuple(map(rounded, matrix))


def _objects(node: "SceneNode | None") -> Iterator[Any]:
    """A node's object, and those above it. Bare geometry has its instancer's."""
    while node:
        if node.obj:
            yield node.obj
        node = node.parent


def _property(owners: list[Any], name: str) -> Value:
    """A custom or built-in property as red, green, blue and alpha, or nothing if none has it."""
    for owner in filter(None, owners):
        with contextlib.suppress(ValueError, TypeError):
            value = owner[name] if name in owner else owner.path_resolve(name)
            numbers = tuple(map(float, value)) if hasattr(value, "__len__") else (float(value),) * 3
            return (*numbers, *(0, 0, 0, 1)[len(numbers) :])[:4]
    return ()


def _random_id(name: str) -> int:
    """Cycles' number for an object that is no instance: Jenkins' lookup3 of a hash of its name."""
    text = 0
    for byte in name.encode():
        text = (text * 37 + (byte - 256 if byte > 127 else byte)) & _MASK
    start = 0xDEADBEEF + 8 + 13
    state = [(start + text) & _MASK, start, start]
    for step, turn in enumerate((14, 11, 25, 16, 4, 14, 24)):
        other = state[(step + 1) % 3]
        turned = (other << turn | other >> (32 - turn)) & _MASK
        state[(step + 2) % 3] = ((state[(step + 2) % 3] ^ other) - turned) & _MASK
    return state[2]
