"""An exported scene's nodes, each with the object that it came from and its id."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from . import ids
from .contents import instanced

_Index = dict[tuple["Node | None", Any], list["Node"]]


class Node:
    def __init__(self, name: str, obj: Any, parent: "Node | None" = None) -> None:
        self.name = name
        # None for a bone, a collection, or an instance of bare geometry.
        self.obj = obj
        self.parent = parent
        self.id = ""
        # Tells a scattered copy from the others of its object, the same way in every export.
        self.copy = ""

    @property
    def path(self) -> str:
        """The exact path from the file's roots."""
        return "".join(f"/{node.name}" for node in reversed([self, *self.ancestors()]))

    @cached_property
    def is_instance(self) -> bool:
        return self.obj is not None and instanced(self.obj) is not None

    @property
    def makes_copies(self) -> bool:
        """Whether its vertices, faces or particles, or perhaps its modifiers, instance objects."""
        obj = self.obj
        return bool(obj and not self.is_instance and (obj.is_instancer or obj.modifiers))

    def ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def instances(self) -> Iterator["Node"]:
        """The collection instances around this node, nearest first."""
        return (node for node in self.ancestors() if node.is_instance)


class Tree:
    def __init__(self, nodes: list[Any], stored: dict[Any, str]) -> None:
        """`nodes` has each parent before its children, and `stored` has each object's id."""
        self.nodes = nodes
        # For each node, the ids in use among its children: those of the instance around them.
        scopes: dict[Node | None, set[str]] = {None: set()}
        repeats: Counter[str] = Counter()
        for node in self.nodes:
            taken, own = scopes[node.parent], stored.get(node.obj)
            scopes[node] = set() if node.is_instance else taken
            if own and own not in taken and not node.copy:
                node.id = own
                taken.add(own)
                continue
            # A bone, or one of the many copies that an instancer makes of an object.
            around = "/".join(ancestor.id for ancestor in node.ancestors())
            seed = f"{around}/{own or ('' if node.copy else node.name)}"
            repeats[seed] += 1
            node.id = ids.derive(f"{seed}/{node.copy or repeats[seed]}", taken)

    @cached_property
    def root_indices(self) -> list[int]:
        return [index for index, node in enumerate(self.nodes) if node.parent is None]

    @cached_property
    def _below(self) -> _Index:
        """An object's nodes anywhere below an instance, or below None for the whole scene."""
        index: _Index = defaultdict(list)
        for node in self.nodes:
            for instance in (*node.instances(), None):
                index[instance, node.obj].append(node)
        return index

    @cached_property
    def _within(self) -> _Index:
        """Those of `_below` that are not in a further instance."""
        index: _Index = defaultdict(list)
        for node in self.nodes:
            index[node.parent and next(node.instances(), None), node.obj].append(node)
        return index

    def nodes_of(self, obj: Any) -> list[Node]:
        return self._below.get((None, obj), [])

    def repeated(self) -> Iterator[Any]:
        """The objects with several nodes in one instance, though nothing there makes copies."""
        for (_, obj), nodes in self._within.items():
            if obj and sum(not any(n.makes_copies for n in node.ancestors()) for node in nodes) > 1:
                yield obj

    def copies_for(self, source: Node | None, obj: Any, inside: bool = False) -> list[Node]:
        """An object's nodes in the nearest instance around `source` that has any.

        With `inside`, the search starts in `source` itself. An object that is also scattered
        means the one that stands by itself.
        """
        around = [*([source] if inside else ()), *(source.instances() if source else ()), None]
        for instance in around:
            if found := self._within.get((instance, obj)) or self._below.get((instance, obj)):
                return [node for node in found if not node.copy] or found
        return []
