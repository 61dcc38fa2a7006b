"""Names and paths of objects, read as the loader will read them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...model.place import Place
from ...model.prefabs import Prefab
from ...model.references import Route, Scope, exact_path
from ...model.schema import suggestion
from ..report import Problems
from ..scene.tree import Node, Tree
from .moved import Placed, first_paths


def _route(user: Node | None) -> Route:
    return (user,) if user else ()


class References:
    """Those within one exported scene."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        # Both fill up as the nodes are encoded. A typed name comes with its owner and its users.
        self.typed: list[tuple[Any, Sequence[Node | None], Place]] = []
        self._prefabs: dict[Any, Prefab] = {}
        # Those that overrides give to parts, by name, each with the nodes of its first holder.
        self.materials: dict[str, tuple[Any, Sequence[Node | None]]] = {}
        # A picked object is in the level's own file, where the prefabs have no say.
        self._own = Scope(tree.nodes, lambda _node: None)

    def add_prefab(self, holder: Node | None, prefab: Prefab) -> None:
        # An object is encoded before its mesh, and wins over it.
        self._prefabs.setdefault(holder, prefab)

    def moved(self, scene: Any, level: Path) -> dict[str, Any]:
        """What the level's `extras_meta` says of prefabs that have moved."""
        held = self._prefabs.items()
        placed = (Placed(node.name, prefab.file.path, prefab) for node, prefab in held if node)
        return {"moved": paths} if (paths := first_paths(scene, level, placed)) else {}

    def has(self, obj: Any) -> bool:
        return bool(self._tree.nodes_of(obj))

    def name(self, users: Sequence[Node | None], target: Any, inside: bool) -> str:
        """What to write for the loader to find `target` from each user; or raises LookupError.

        `inside` is for a collection's reference, which means a member of the same instance.
        """
        wanted = {user: self._tree.copies_for(user, target, inside) for user in users}
        if not all(wanted.values()):
            raise LookupError(f"the object '{target.name}' is not in the export")
        nodes = {node for copies in wanted.values() for node in copies}
        node = wanted[users[0]][0]
        # Where a name is not unique, a path says more. But on a shared mesh, only the name can find
        # the copy that is nearest to each user.
        is_unique = len(self._own.resolve(node.name)) == 1
        for text in [node.name] if is_unique else [node.path, node.name]:
            found = {user: self._own.resolve(text, _route(user)) for user in users}
            if all(len(to) == 1 and found[user] == [(to[0],)] for user, to in wanted.items()):
                return text
        if len(nodes) > 1:
            raise LookupError(f"'{target.name}' is instanced several times, so it is unclear which")
        raise LookupError(f"a bone or a linked object is called '{target.name}' too; rename one")

    def check_typed(self, report: Problems) -> None:
        scopes = {holder: prefab.scope for holder, prefab in self._prefabs.items()}
        scope = Scope(self._tree.nodes, scopes.get)
        for owner, users, place in self.typed:
            typed = place.value
            found = max((scope.resolve(typed, _route(user)) for user in users), key=len)
            if len(found) > 1:
                advice = f"give a path, such as '{exact_path(found[0])}'"
                report.error(owner, f"{place}: {len(found)} objects are called '{typed}'; {advice}")
            elif not found and not place.type.other_level:
                # Only a warning, because a prefab may refer to the level that will hold it.
                known = {exact_path(r) if "/" in typed else r[-1].name for r in scope.routes()}
                hint = suggestion(typed, known)
                report.warn(owner, f"{place}: '{typed}' is not in this file or its prefabs{hint}")
