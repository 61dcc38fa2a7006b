"""Holders that geometry nodes scatter.

Object Info gives the nodes what a holder instances, which is its preview or nothing, and Realize
Instances makes that part of a mesh. So during an export such a holder instances a stand-in: four
loose vertices that mark its origin and its axes. Wherever those end up, the level gets the holder.
"""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ... import holders
from ...previews import is_preview
from ...previews.mark import MARK
from .contents import instanced, named_by_nodes
from .stage import SCRATCH, Stage, with_instanced

_CORNERS = ((1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0))
# The attribute that numbers the vertices of all the stand-ins. Any other vertex has 0.
_NUMBER = "gltf_components_stand_in"


class StandIns:
    def __init__(self, stage: Stage, objects: Iterable[Any]) -> None:
        """Give stand-ins to the holders that these objects' nodes scatter, until the stage ends."""
        self._stage = stage
        # The holder of each stand-in.
        self.holders: dict[Any, Any] = {}
        makers = (block for block in with_instanced(objects) if getattr(block, "modifiers", None))
        for obj in with_instanced(each for maker in makers for each in named_by_nodes(maker)):
            if not isinstance(obj, bpy.types.Object) or obj.type != "EMPTY":
                continue
            if is_preview(obj):
                stage.set(obj, "instance_collection", None)
            elif not instanced(obj) and holders.file_of(obj):
                self._add(obj)

    def _add(self, holder: Any) -> None:
        data = bpy.data
        mesh, collection = data.meshes.new(SCRATCH), data.collections.new(SCRATCH)
        mesh.from_pydata(_CORNERS, [], [])
        numbers = len(_CORNERS) * (len(self.holders) + 1) + np.arange(len(_CORNERS), dtype=np.int32)
        mesh.attributes.new(_NUMBER, "INT", "POINT").data.foreach_set("value", numbers)
        collection.objects.link(obj := data.objects.new(SCRATCH, mesh))
        obj[MARK] = collection[MARK] = SCRATCH
        self._stage.scratch += [mesh, collection, obj]
        self._stage.set(holder, "instance_type", "COLLECTION")
        self._stage.set(holder, "instance_collection", collection)
        self.holders[obj] = holder

    def realized(self, mesh: Any) -> list[tuple[Any, Any]]:
        """The holders in an evaluated mesh, each with its matrix there.

        Raises ValueError if the nodes have taken some of a stand-in's vertices apart.
        """
        attribute = mesh.attributes.get(_NUMBER) if self.holders else None
        if attribute is None:
            return []
        numbers = np.empty(len(attribute.data), np.int32)
        attribute.data.foreach_get("value", numbers)
        points = np.empty((len(mesh.vertices), 3), np.float32)
        mesh.vertices.foreach_get("co", points.ravel())
        size, listed = len(_CORNERS), list(self.holders.values())
        which, corners = np.divmod(numbers[numbers > 0].reshape(-1, size), size)
        if (corners != np.arange(size)).any() or (which != which[:, :1]).any():
            raise ValueError("a stand-in is not whole")
        found = []
        for number, (*ends, origin) in zip(
            which[:, 0], points[numbers > 0].reshape(-1, size, 3), strict=True
        ):
            matrix = Matrix((ends - origin).T.tolist()).to_4x4()
            matrix.translation = origin.tolist()
            found.append((listed[number - 1], matrix))
        return found
