"""The level as the game has it, matched by id to the objects that Blender has now."""

from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple, cast

from .. import holders, members
from ..export.scene import contents, ids
from ..model.prefabs import Prefab, PrefabNode, Route, ids_of
from ..model.references import lineage
from .files import Ids


class Subject(NamedTuple):
    """An object of the scene, or a part of its prefab or its collection."""

    obj: Any
    # The ids from the object to the part.
    inside: Ids
    # In the level, to the node and to that of the object.
    route: Route
    outer: Route

    @property
    def name(self) -> str:
        return f"{self.obj.name}/{self.route[-1].name}" if self.inside else str(self.obj.name)


class Exported:
    """It holds Blender's objects, so it must not outlast an edit or an undo."""

    def __init__(self, scene: Any, level: Prefab) -> None:
        self.scene, self.file, self._level = scene, level.file.path, level
        self._ids = ids.assign()
        self._objects = {node_id: obj for obj, node_id in self._ids.items()}
        self._in_scene = contents.objects_of(scene)

    def subject(self, chain: Ids) -> Subject | None:
        """What a node is in Blender, unless it has been deleted or is no object's."""
        if not (route := self._routes.get(chain)):
            return None
        for length in range(len(chain), 0, -1):
            if (outer := self._routes.get(chain[:length])) and (obj := self._object_of(outer)):
                return Subject(obj, chain[length:], route, outer)
        return None

    def part(self, subject: Subject) -> tuple[str, PrefabNode]:
        """A part as the .blend has it now, and its name in an override. Raises ValueError."""
        for parts in (members.parts_of(subject.obj, self._ids), holders.prefab_of(subject.obj)):
            found = [r for r in parts.routes() if (*ids_of(r),) == subject.inside] if parts else []
            if parts and len(found) == 1:
                return parts.target(found[0]), found[0][-1]
        raise ValueError("no override can reach this part")

    def is_animated(self, route: Route) -> bool:
        """Whether a clip in its own file moves a node."""
        prefab = route[-2].prefab if len(route) > 1 else self._level
        assert prefab is not None
        return bool(prefab.file.animated(route[-1].index) - {"weights"})

    def ids_of(self, obj: Any) -> Ids | None:
        """Those of the node that an object of the scene has by itself, if it has been exported."""
        found = self._by_last_id.get(self._ids.get(obj, ""), ())
        return next((route[0].ids for route in found if self._object_of(route) == obj), None)

    def _object_of(self, route: Route) -> Any:
        """The scene's object that a node is. None if that is deleted, or if the node is a part."""
        chain = route[0].ids
        obj = self._objects.get(chain[-1]) if len(route) == 1 else None
        # What is only parented to an instance has that one's id before its own, as a member does.
        around = self._objects.get(chain[-2]) if len(chain) > 1 else None
        collection = around and contents.instanced(around)
        is_member = collection and obj in contents.members(collection)
        return obj if obj in self._in_scene and not is_member else None

    def is_bone(self, route: Route) -> bool:
        above = (self._objects.get(part.ids[-1]) for part in lineage(route[0]))
        rig = next(filter(None, above), None)
        return bool(rig and rig.pose and route[0].name in rig.pose.bones)

    def resolve(self, name: str, source: Route) -> list[Route]:
        """What a reference on a node means."""
        return cast(list[Route], self._level.scope.resolve(name, source))

    @cached_property
    def _routes(self) -> dict[Ids, Route]:
        return {tuple(ids_of(route)): route for route in self._level.routes()}

    @cached_property
    def _by_last_id(self) -> dict[str, list[Route]]:
        found: dict[str, list[Route]] = defaultdict(list)
        for part in self._level.parts:
            found[part.ids[-1]].append((part,))
        return found
