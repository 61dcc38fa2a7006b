"""An exported scene's nodes, each with the object that it came from."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from . import ids


@dataclass(eq=False)
class Node:
    gltf: Any
    # None for a bone, a collection, or an instance of bare geometry.
    obj: Any
    parent: "Node | None"
    id: str = ""
    # The ids below this node, if it instances a collection.
    taken: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return str(self.gltf.name or "")

    @property
    def path(self) -> str:
        """The exact path from the file's roots."""
        return "".join(f"/{node.name}" for node in reversed([self, *self.ancestors()]))

    @property
    def is_instance(self) -> bool:
        obj = self.obj
        return bool(obj and obj.instance_type == "COLLECTION" and obj.instance_collection)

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
    def __init__(
        self, gltf: Any, scene: Any, objects: dict[int, Any], stored: dict[Any, str]
    ) -> None:
        """`objects` goes from the `id` of a glTF node to its object, and `stored` on to its id."""
        self.nodes: list[Node] = []
        # An object's nodes anywhere below an instance, or below None for the whole scene.
        self._below: dict[tuple[Node | None, Any], list[Node]] = defaultdict(list)
        # Those that are not in a further instance.
        self._within: dict[tuple[Node | None, Any], list[Node]] = defaultdict(list)
        self._repeats: Counter[str] = Counter()
        taken: set[str] = set()
        pending: list[tuple[int, Node | None]] = [(i, None) for i in reversed(scene.nodes or [])]
        while pending:
            index, parent = pending.pop()
            node = Node(gltf.nodes[index], objects.get(id(gltf.nodes[index])), parent)
            instances = [*node.instances(), None]
            scope = instances[0].taken if instances[0] else taken
            self._identify(node, stored.get(node.obj), scope)
            self.nodes.append(node)
            self._within[instances[0], node.obj].append(node)
            for instance in instances:
                self._below[instance, node.obj].append(node)
            pending += [(child, node) for child in reversed(node.gltf.children or [])]

    def _identify(self, node: Node, stored: str | None, taken: set[str]) -> None:
        if stored and stored not in taken:
            node.id = stored
            taken.add(stored)
        else:
            # A bone, or one of the many copies that vertex instancing makes of an object.
            around = "/".join(ancestor.id for ancestor in node.ancestors())
            seed = f"{around}/{stored or node.name}"
            self._repeats[seed] += 1
            node.id = ids.derive(f"{seed}/{self._repeats[seed]}", taken)

    def nodes_of(self, obj: Any) -> list[Node]:
        return self._below.get((None, obj), [])

    def repeated(self) -> Iterator[Any]:
        """The objects with several nodes in one instance, though nothing there makes copies."""
        for (_, obj), nodes in self._within.items():
            if obj and sum(not any(n.makes_copies for n in node.ancestors()) for node in nodes) > 1:
                yield obj

    def copies_for(self, source: Node | None, obj: Any) -> list[Node]:
        """An object's nodes in the nearest instance around `source` that has any."""
        for instance in [*(source.instances() if source else ()), None]:
            if found := self._within.get((instance, obj)) or self._below.get((instance, obj)):
                return found
        return []
