"""The objects of a collection instance as parts, so that overrides treat it as a prefab."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from . import holders, project, storage
from .export.extras.used import has_axes
from .export.scene import contents, transforms
from .export.scene.contents import instanced
from .model import gltf, prefabs
from .model.gltf import Array
from .model.prefabs import Parts, PrefabNode
from .model.references import steps

# The types of object that can give the game a mesh.
MESHED = ("MESH", "CURVE", "SURFACE", "FONT", "META")


class Collections:
    """Reads each collection once. Make another when Blender has changed any."""

    def __init__(self, ids: Mapping[Any, str] | None = None) -> None:
        """Without an export's `ids` of the objects, a linked one is known by its name alone."""
        self._ids, self._bare = ids or {}, dict[Any, Parts]()

    def parts_of(self, instance: Any) -> Parts | None:
        """What a collection instance shows, with its overrides. Raises StorageError."""
        if not (collection := instanced(instance)):
            return None
        if collection not in self._bare:
            members = list(_members(collection, None, (), self._ids))
            self._bare[collection] = Parts(collection.name, members, set(), [])
        layers, targets = holders.layers(instance), holders.target_ids(instance)
        return holders.library().shown(self._bare[collection], layers, targets)


def parts_of(instance: Any, ids: Mapping[Any, str] | None = None) -> Parts | None:
    return Collections(ids).parts_of(instance)


def objects_in(parts: Parts) -> list[Any]:
    return [part.owner for part in parts.parts if isinstance(part.owner, bpy.types.Object)]


def overridden(obj: Any) -> dict[tuple[str, ...], PrefabNode]:
    """The parts of an instance that has overrides, by their `steps`. Any other object has none."""
    with contextlib.suppress(storage.StorageError):
        if storage.mentions(obj, prefabs.COLLECTION) and (found := parts_of(obj)):
            return {steps(part): part for part in found.parts}
    return {}


def object_matrix(part: PrefabNode) -> Array:
    """From the space of a part's object to the instance's."""
    return part.matrix @ transforms.UPRIGHT_ARRAY.T if is_turned(part.owner) else part.matrix


def is_turned(obj: Any) -> bool:
    """Whether an object's node is turned, so that its light or its camera looks along -Z."""
    return getattr(obj, "type", None) in ("LIGHT", "CAMERA") and not has_axes(obj)


def _members(
    collection: Any, top: PrefabNode | None, around: tuple[str, ...], ids: Mapping[Any, str]
) -> Iterator[PrefabNode]:
    """The nodes that an export writes for an instance, each after its parent."""
    listed = contents.members(collection)
    children: dict[Any, list[Any]] = {}
    for obj in listed:
        children.setdefault(contents.nearest_parent(obj, listed), []).append(obj)
    pending: list[tuple[Any, PrefabNode | None, dict[str, PrefabNode]]]
    pending = [(obj, top, {}) for obj in reversed(children.get(None, []))]
    while pending:
        obj, above, bones = pending.pop()
        anchor = above.owner if above and above is not top else None
        local = transforms.as_entered(obj, anchor)
        if anchor is None:
            local = Matrix.Translation(-collection.instance_offset) @ local
        elif anchor == obj.parent and obj.parent_type == "BONE":
            above = bones.get(obj.parent_bone, above)
        is_sheared = transforms.is_sheared(local)
        local = transforms.UPRIGHT.transposed() @ local if is_turned(anchor) else local
        local = local @ transforms.UPRIGHT if is_turned(obj) else local
        if is_sheared:
            shear, local = transforms.split_shear(local)
            yield (above := _part(f"{obj.name}.Shear", above, shear, None, {"shear": True}))
        part = _part(obj.name, above, local, obj, {"targets": holders.target_ids(obj)})
        # The export has not numbered the meshes and the skins yet.
        part.node |= {"mesh": None} if obj.type in MESHED else {}
        part.node |= {"skin": None} if any(m.type == "ARMATURE" for m in obj.modifiers) else {}
        part.ids = (*around, ids.get(obj, "" if obj.library else obj.gltf_components.node_id))
        part.own_materials = tuple(
            slot.material.name for slot in obj.material_slots if slot.material
        )
        yield part
        bones = {}
        for posed in obj.pose.bones if obj.pose else ():
            parent = bones.get(posed.parent and posed.parent.name, part)
            local = transforms.bone_transform(posed)
            bones[posed.name] = _part(posed.name, parent, local, posed.bone, {})
        yield from bones.values()
        if inner := instanced(obj):
            yield from _members(inner, part, part.ids, ids)
        pending += ((child, part, bones) for child in reversed(children.get(obj, [])))


def _part(
    name: str, parent: PrefabNode | None, local: Any, owner: Any, meta: dict[str, Any]
) -> PrefabNode:
    rest, layers = np.array(local), []
    # The export says what is wrong with a member's components.
    with contextlib.suppress(storage.StorageError):
        layers = holders.layers(owner) if owner else []
    matrix = parent.matrix @ rest if parent else rest
    node = {"extras": {gltf.META: meta}}
    part = PrefabNode(-1, node, name, parent, matrix, ("",), layers, project.manifest.table, rest)
    part.owner = owner
    return part
