"""Names and paths of objects, read as the loader will read them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from ...model.prefabs import Contents
from ...model.schema import suggestion
from ..report import Problems
from ..scene.tree import Node, Tree

# The nodes that have a name, under each of their ancestors and themselves, and under None.
_Index = dict[str, dict[Node | None, list[Node]]]


def _index(named: Iterable[tuple[str, Node]]) -> _Index:
    index: _Index = {}
    for name, node in named:
        for above in (node, *node.ancestors(), None):
            index.setdefault(name, {}).setdefault(above, []).append(node)
    return index


def _nearest(index: _Index, name: str, source: Node | None) -> list[Node]:
    below = index.get(name, {})
    around = (source, *source.ancestors(), None) if source else (None,)
    return next((below[node] for node in around if node in below), [])


class References:
    """Those within one exported scene."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        # Both fill up as the nodes are encoded. A typed name has its owner, users and field.
        self.typed: list[tuple[Any, Sequence[Node | None], str, str]] = []
        self._prefabs: dict[tuple[Node, str], Contents] = {}

    @cached_property
    def _named(self) -> _Index:
        return _index((node.name, node) for node in self._tree.nodes)

    @cached_property
    def _paths(self) -> Counter[str]:
        return Counter(node.path for node in self._tree.nodes)

    def add_prefab(self, holder: Node | None, field: str, contents: Contents) -> None:
        # An object is encoded before its mesh, and wins over it.
        if holder:
            self._prefabs.setdefault((holder, field), contents)

    def name(self, users: Sequence[Node | None], target: Any, inside: bool) -> str:
        """What to write for the loader to find `target` from each user; or raises LookupError.

        `inside` is for a collection's reference, which means a member of the same instance.
        """
        wanted = {user: self._tree.copies_for(user, target, inside) for user in users}
        if not all(wanted.values()):
            raise LookupError(f"the object '{target.name}' is not in the export")
        nodes = {node for copies in wanted.values() for node in copies}
        node = wanted[users[0]][0]
        if len(self._named[node.name][None]) == 1:
            return node.name
        if len(nodes) == 1 and self._paths[node.path] == 1:
            return node.path
        # A mesh is shared, and the name finds the copy nearest to each user.
        if all(
            len(copies) == 1 and _nearest(self._named, node.name, user) == copies
            for user, copies in wanted.items()
        ):
            return node.name
        if len(nodes) > 1:
            raise LookupError(f"'{target.name}' is instanced several times, so it is unclear which")
        raise LookupError(f"a bone or a linked object is called '{target.name}' too; rename one")

    def check_typed(self, report: Problems) -> None:
        if not self.typed:
            return
        held = [
            (holder, part) for (holder, _), inside in self._prefabs.items() for part in inside.parts
        ]
        in_prefabs = _index((part.names[-1], holder) for holder, part in held)
        paths = self._paths + Counter(holder.path + part.path for holder, part in held)
        for owner, users, field, typed in self.typed:
            index = self._named if typed in self._named else in_prefabs
            count = max(len(_nearest(index, typed, user)) for user in users) or paths[typed]
            if count > 1:
                example = next(path for path in paths if path.endswith(f"/{typed.lstrip('/')}"))
                message = f"{count} objects are called '{typed}'; give a path, such as '{example}'"
                report.error(owner, f"{field}: {message}")
            elif count == 0:
                # Only a warning, because a prefab may refer to the level that will hold it.
                hint = suggestion(typed, paths if "/" in typed else {*self._named, *in_prefabs})
                report.warn(owner, f"{field}: '{typed}' is not in this file or its prefabs{hint}")
