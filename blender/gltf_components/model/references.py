"""Which node a name or a path means."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Protocol, TypeVar, cast


class Node(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def parent(self) -> "Node | None": ...


AnyNode = TypeVar("AnyNode", bound=Node)


class Unnamed(str):
    """Stands for the name of a node that has none, as `#3`. Only an exact path can use it."""


# The way to a node: the holders around it, the outermost first, and then the node itself.
Route = tuple[Node, ...]
# The routes to the nodes of one name. Each is under its first node, that one's ancestors, and None.
_Index = dict[Node | None, list[Route]]


def composed(name: str) -> str:
    """The form in which names are compared, since macOS writes accents apart."""
    return name if name.isascii() else unicodedata.normalize("NFC", name)


def lineage(node: AnyNode | None) -> Iterator[AnyNode]:
    """A node, and then its ancestors in its own file."""
    while node:
        yield node
        node = cast("AnyNode | None", node.parent)


def steps(node: Node) -> tuple[str, ...]:
    """The names in a node's exact path. An extra node that holds a child's shear is not one."""
    own, *above = lineage(node)
    named = (own, *(each for each in above if not getattr(each, "is_shear", False)))
    return tuple(each.name for each in reversed(named))


def exact_path(route: Route) -> str:
    return "".join(f"/{name}" for node in route for name in steps(node))


class Scope:
    """The nodes of one file, for finding them and those of its prefabs."""

    def __init__(self, nodes: Iterable[Node], inside: Callable[[Node], "Scope | None"]) -> None:
        """`inside` gives the scope of a node's prefab. Neither is read until a search needs it."""
        self._unread, self.inside = nodes, inside
        self._indices: dict[tuple[str, bool], _Index] = {}

    def routes(self) -> Iterator[Route]:
        for node in self._nodes:
            yield (node,)
            if inner := self._prefabs.get(node):
                yield from ((node, *route) for route in inner.routes())

    def resolve(self, name: str, route: Route = (), depth: int = 0) -> list[Route]:
        """What a reference on a node means. It is an error in the game unless that is one node.

        `depth` is that of the reference's layer. The file's own scene has no route.
        """
        # It is written on `source`, in the prefab that `holders` lead to.
        start = route[: len(route) - depth]
        holders, source = (start[:-1], start[-1]) if start and depth >= 0 else (start, None)
        name, scopes = composed(name), [self]
        for holder in holders:
            inner = scopes[-1].inside(holder)
            assert inner is not None
            scopes.append(inner)
        while True:
            scope = scopes.pop()
            around = [*lineage(source), None]
            if found := _nearest(scope._named(name, deep=False), around):
                return [(*holders, *each) for each in found]
            # At the top of a prefab stands its holder, with whatever else hangs from that.
            if found := _nearest(scope._named(name, deep=True), around[:-1] if holders else around):
                return [(*holders, *each) for each in found]
            if holders and (found := scopes[-1]._named(name, deep=True).get(holders[-1], [])):
                return [(*holders[:-1], *each) for each in found]
            if (found := scope._at(name)) or not holders:
                return [(*holders, *each) for each in found]
            holders, source = holders[:-1], holders[-1]

    def _named(self, name: str, deep: bool) -> _Index:
        """With `deep`, the nodes of prefabs count too."""
        if (name, deep) not in self._indices:
            routes: list[Route] = [(node,) for node in self._by_name.get(name, ())]
            for holder, inner in self._prefabs.items() if deep else ():
                routes += ((holder, *route) for route in inner._named(name, True).get(None, ()))
            index = self._indices[name, deep] = {}
            for route in routes:
                for above in (*lineage(route[0]), None):
                    index.setdefault(above, []).append(route)
        return self._indices[name, deep]

    def _at(self, path: str) -> list[Route]:
        if not path.startswith("/"):
            return []
        found: list[Route] = [(node,) for node in self._by_path.get(path, ())]
        for cut in (index for index, letter in enumerate(path) if letter == "/"):
            for holder in self._by_path.get(path[:cut], ()):
                if inner := self.inside(holder):
                    found += ((holder, *route) for route in inner._at(path[cut:]))
        return found

    @cached_property
    def _nodes(self) -> list[Node]:
        return list(self._unread)

    @cached_property
    def _prefabs(self) -> dict[Node, "Scope"]:
        return {node: inner for node in self._nodes if (inner := self.inside(node))}

    @cached_property
    def _by_name(self) -> dict[str, list[Node]]:
        found = defaultdict(list)
        for node in self._nodes:
            if not isinstance(node.name, Unnamed):
                found[composed(node.name)].append(node)
        return found

    @cached_property
    def _by_path(self) -> dict[str, list[Node]]:
        found = defaultdict(list)
        for node in self._nodes:
            found[composed(exact_path((node,)))].append(node)
        return found


def _nearest(index: _Index, around: Sequence[Node | None]) -> list[Route]:
    return next((index[node] for node in around if node in index), [])
