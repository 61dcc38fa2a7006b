"""The figures of a view's objects, worked out again only for the objects that have changed.

Objects are known by their addresses, because Python's references to them die without notice.
"""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ..model.gltf import Array
from ..model.schema import Color, Member
from . import wires
from .figures import figures
from .nodes import Walk

# The objects are drawn in this many groups, so that moving one uploads only its group again.
GROUPS = 32
# An object that scatters more nodes than this has only these drawn.
_NODES_PER_OBJECT = 5000
# A drawing rests for this many times as long as it took, so a huge mesh cannot stall its editing.
_REST = 4

# A colour and an opacity.
Ink = tuple[Color, float]


@dataclass
class Drawing:
    """One object's."""

    group: int
    matrix: Any
    # The ends of its segments, in the world.
    lines: dict[Ink, Array]
    # Each icon's place in the world, and its component.
    icons: list[tuple[Array, Member]]
    # The data-blocks that it was made from.
    sources: set[int]
    # The time before which it is not made again.
    rests_until: float


class Cache:
    def __init__(self) -> None:
        self.drawings: dict[int, Drawing] = {}
        # The groups whose drawings have changed. Whoever uploads them clears this.
        self.changed_groups: set[int] = set()
        self._dependents: dict[int, set[int]] = defaultdict(set)
        self.surfaces: dict[int, wires.Surface | None] = {}
        # The objects to work out again, longest waiting first. The urgent ones go before the rest.
        self._urgent: dict[int, None] = {}
        self._waiting: dict[int, None] = {}
        self._walk: Walk | None = None
        self._objects: dict[int, Any] = {}
        self._has_new_frame = False
        self._count = 0

    @property
    def is_current(self) -> bool:
        return self._walk is not None and not (self._urgent or self._waiting)

    def changed(
        self, edited: Iterable[int], reshaped: Iterable[int] = (), touched: Iterable[int] = ()
    ) -> None:
        """Take note of data-blocks that were edited, whose geometry was, and that may have been.

        When one object is added or deleted, Blender reports every other as touched.
        """
        for queue, blocks in ((self._urgent, edited), (self._waiting, touched)):
            for block in blocks:
                queue |= dict.fromkeys(self._dependents.get(block, ()))
        for block in reshaped:
            self.surfaces.pop(block, None)
        self._walk = None

    def frame_changed(self) -> None:
        """Blender does not say what an animation has moved."""
        self._has_new_frame, self._walk = True, None

    def refresh(self, depsgraph: Any, objects: Iterable[Any], seconds: float) -> None:
        """Work for about this long. `objects` is read only if something has changed."""
        if self._walk is None:
            self._walk = Walk(depsgraph, self.surfaces)
            self._list(objects)
        deadline = time.perf_counter() + seconds
        for address in list(self._urgent | self._waiting):
            if address in self.drawings and self.drawings[address].rests_until > deadline:
                continue
            self._urgent.pop(address, None)
            self._waiting.pop(address, None)
            self._forget(address)
            if address in self._objects:
                self._add(address, self._walk)
            if time.perf_counter() > deadline:
                break

    def lines(self, group: int) -> dict[Ink, Array]:
        parts = defaultdict(list)
        for drawing in self.drawings.values():
            if drawing.group == group:
                for ink, ends in drawing.lines.items():
                    parts[ink].append(ends)
        # Blender reads an array's memory in order, whatever its strides.
        return {ink: np.ascontiguousarray(np.concatenate(ends)) for ink, ends in parts.items()}

    def _list(self, objects: Iterable[Any]) -> None:
        self._objects = {obj.as_pointer(): obj for obj in objects}
        for address in self.drawings.keys() - self._objects.keys():
            self._forget(address)
        self._urgent |= dict.fromkeys(self._objects.keys() - self.drawings.keys())
        if self._has_new_frame:
            self._has_new_frame = False
            for address, drawing in self.drawings.items():
                obj = self._objects[address]
                if obj.pose or obj.matrix_world != drawing.matrix:
                    self._urgent |= dict.fromkeys(self._dependents[address])

    def _add(self, address: int, walk: Walk) -> None:
        obj, parts, icons = self._objects[address], defaultdict(list), []
        walk.read, start = {address}, time.perf_counter()
        for node in islice(walk.nodes(obj), _NODES_PER_OBJECT):
            icons += [(node.matrix[:3, 3], component) for component in node.components.marked]
            for figure in figures(node):
                parts[figure.color, figure.opacity].append(figure.segments)
        lines = {c: np.concatenate(p, dtype=np.float32).reshape(-1, 3) for c, p in parts.items()}
        self._count += 1
        rest = time.perf_counter() + _REST * (time.perf_counter() - start)
        matrix = obj.matrix_world.copy()
        drawing = Drawing(self._count % GROUPS, matrix, lines, icons, walk.read, rest)
        self.drawings[address] = drawing
        for source in drawing.sources:
            self._dependents[source].add(address)
        if lines or icons:
            self.changed_groups.add(drawing.group)

    def _forget(self, address: int) -> None:
        if drawing := self.drawings.pop(address, None):
            for source in drawing.sources:
                self._dependents[source].discard(address)
            if drawing.lines or drawing.icons:
                self.changed_groups.add(drawing.group)
