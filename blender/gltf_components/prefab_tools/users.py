"""What the objects of a new prefab use, and what uses them."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import Any

import bpy

from ..export.scene.contents import instanced
from ..previews import is_preview

_Graph = dict[Any, set[Any]]

# These refer to much, and none of it bears on how an object looks.
_BYSTANDERS = (bpy.types.Scene, bpy.types.WindowManager, bpy.types.Screen, bpy.types.WorkSpace)


class Users:
    def __init__(self, objects: dict[Any, None], level: Any) -> None:
        self._objects, self._level = objects, level
        self._users: _Graph = defaultdict(set)
        self._uses: _Graph = defaultdict(set)
        for block, users in bpy.data.user_map().items():
            for user in users:
                # The holder takes over a parent. Blender does not tell it from another use, so any
                # other use of a parent shows only when the objects are measured.
                is_parent = user in objects and block not in objects and block == user.parent
                if not (is_parent or any(map(_is_bystander, (block, user)))):
                    self._users[block].add(user)
                    self._uses[user].add(block)

    def refusal(self) -> str:
        """Why the objects cannot leave the level by themselves, if they cannot."""
        for obj in self._objects:
            for modifier in (each for each in obj.modifiers if each.type == "ARMATURE"):
                if modifier.object and modifier.object not in self._objects:
                    return f"'{modifier.object.name}' deforms '{obj.name}'; select it too"
            for scene in set(obj.users_scene) - {self._level}:
                if not self._is_all_in(scene.objects):
                    return f"'{obj.name}' is also in the scene '{scene.name}'; unlink it there"
            for user, through in self._reach(obj, self._users).items():
                if reason := self._broken_use(obj, user, through):
                    return reason
        return ""

    def _broken_use(self, obj: Any, user: Any, through: Any) -> str:
        if not isinstance(through, bpy.types.Collection):
            is_inside = user in self._objects
            return "" if is_inside else f"'{user.name}' uses '{obj.name}'; select it too"
        # The holder joins the objects' collections, so an instance of all of them stays the same.
        if instanced(user) == through and self._is_all_in(through.all_objects):
            return ""
        return (
            f"'{obj.name}' is in the collection '{through.name}', which '{user.name}' uses;"
            " take it out of there, or use a copy"
        )

    def _is_all_in(self, objects: Iterable[Any]) -> bool:
        return self._objects.keys() <= set(objects)

    def helpers(self, shipped: Container[Any]) -> dict[Any, None]:
        """The objects outside the level, such as cutters, that serve only these objects."""
        found: dict[Any, None] = {}
        pending = list(self._objects)
        for obj in pending:
            for used, through in self._reach(obj, self._uses).items():
                if used in pending or used in shipped or isinstance(through, bpy.types.Collection):
                    continue
                is_free = not (used.library or used.override_library or used.parent)
                is_here = set(used.users_scene) <= {self._level}
                if is_free and is_here and self._reach(used, self._users).keys() <= {*pending}:
                    found[used] = None
                    pending.append(used)
        return found

    def node_trees(self) -> Iterator[Any]:
        """Those of the objects' materials, with their groups."""
        blocks = list(self._objects)
        for block in blocks:
            blocks += self._uses[block].difference(blocks)
            if isinstance(block, bpy.types.Material) and block.node_tree:
                yield block.node_tree
            elif isinstance(block, bpy.types.ShaderNodeTree):
                yield block

    @staticmethod
    def _reach(start: Any, graph: _Graph) -> dict[Any, Any]:
        """The next objects in a graph, each with a collection on the way there, or None."""
        found: dict[Any, Any] = {}
        pending, seen = [(start, None)], {start}
        for block, through in pending:
            for other in sorted(graph[block], key=lambda each: each.name_full):
                if isinstance(other, bpy.types.Object):
                    found[other] = found.get(other) or through
                elif other not in seen:
                    seen.add(other)
                    is_collection = isinstance(other, bpy.types.Collection)
                    pending.append((other, other if is_collection else through))
        return found


def _is_bystander(block: Any) -> bool:
    return isinstance(block, _BYSTANDERS) or is_preview(block)
