"""Collection instances whose overrides Blender would not show by itself.

Such an instance shows a preview in place of its collection: a copy of each member's evaluated mesh
or light, where the overrides put it. The artist's collection is put back for a save and an export.
`holders.shown_collection` sees through the preview.
"""

from collections import Counter
from typing import Any

import bpy
from mathutils import Matrix

from .. import holders, members, overrides, previews, storage
from ..export.looks import graph
from ..export.scene.contents import instanced, uid
from ..hooks import Hooks
from ..model import prefabs
from ..model.prefabs import Parts, PrefabNode, digest
from . import build
from .build import Builder

# How often each member's geometry has changed, by its `uid`.
_edits: Counter[int] = Counter()
# The `uid` of each object that an instance with overrides shows.
_watched: set[int] = set()


def _collections(builder: Builder, objects: list[Any]) -> dict[Any, Any]:
    """The preview for each of these objects that needs one."""
    found, collections = {}, members.Collections()
    _watched.clear()
    for obj in (obj for obj in objects if storage.mentions(obj, prefabs.COLLECTION)):
        try:
            if not (shown := collections.parts_of(obj)):
                continue
            overrides.follow_renames(obj, shown)
            _watched.update(map(uid, members.objects_in(shown)))
            if not any(map(prefabs.is_shown_differently, shown.routes())):
                continue
            if not storage.is_own(obj):
                raise ValueError("it is linked, so only the game shows its overrides")
            found[obj] = _collection(builder, instanced(obj), shown)
        except ValueError as error:
            builder.problems.add(f"{storage.describe(obj)}: {error}")
    return found


def _collection(builder: Builder, original: Any, shown: Parts) -> Any:
    """Raises GltfError."""
    visible = [part for part in shown.parts if part.is_visible]
    nested = {part: builder.collection(part.prefab) for part in visible if part.prefab}
    drawn = {part: _data(builder, part) for part in visible}
    looks = [(data and data.name, part.matrix.tobytes()) for part, data in drawn.items()]
    key = digest(uid(original), shown.looks, looks)
    collection = builder.find(key)
    if collection is None:
        collection = builder.add(build.new(bpy.data.collections, original.name, key))
        collection[holders.STANDS_FOR] = original
        # While something names the artist's collection, Blender evaluates it and reports its edits.
        collection.objects.link(keeper := build.new_object(original.name, key))
        keeper.instance_collection, keeper.instance_type = original, "NONE"
        for part in visible:
            added = [_object(builder, part, drawn[part], key)] if drawn[part] else []
            if part in nested:
                added.append(holder := build.new_object(part.name, key))
                build.show(holder, nested[part])
            for each in added:
                each.parent = keeper
                each.matrix_parent_inverse = Matrix(members.object_matrix(part).tolist())
                collection.objects.link(each)
    builder.used.add(collection)
    return collection


def _object(builder: Builder, part: PrefabNode, data: Any, key: str) -> Any:
    if _scatters(part.owner):
        obj = build.marked(part.owner.copy(), part.name, key)
        obj.data, obj.parent, obj.matrix_basis = data, None, Matrix()
        obj.constraints.clear()
        obj.animation_data_clear()
        obj.property_unset(storage.PROPERTY)
    else:
        obj = build.new_object(part.name, key, data)
    builder.repaint(obj, part, [slot.name or None for slot in obj.material_slots])
    # Blender renders the collection, so it must render what stands for that.
    obj.hide_render = part.owner.hide_render
    return obj


def _scatters(obj: Any) -> bool:
    """Whether its modifiers make instances, which a copy of its evaluated mesh would lack."""
    groups = (getattr(modifier, "node_group", None) for modifier in obj.modifiers)
    nodes = (node for group in groups for tree in graph.trees(group) for node in tree.nodes)
    makes_instances = obj.particle_systems or any("Instance" in node.bl_idname for node in nodes)
    return obj.type == "MESH" and bool(makes_instances)


def _data(builder: Builder, part: PrefabNode) -> Any:
    """A copy of what a member draws. Sharing its mesh would stop Apply Modifier."""
    obj = part.owner
    is_light = getattr(obj, "type", None) == "LIGHT"
    if not (part.has_mesh or is_light) or obj.hide_viewport:
        return None
    key = digest(uid(obj), uid(obj.data), _edits[uid(obj)], part.own_materials)
    if data := builder.find(key):
        return data
    if is_light or _scatters(obj):
        data = obj.data.copy()
    else:
        try:
            data = bpy.data.meshes.new_from_object(
                obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
            )
        except RuntimeError:
            # It has no geometry, as all but one of a family of metaballs.
            return None
        if not data.materials:
            data.materials.append(None)
    data.property_unset(storage.PROPERTY)
    return builder.add(build.marked(data, obj.name, key))


def _after_update(_scene: Any, depsgraph: Any) -> None:
    for update in depsgraph.updates if _watched else ():
        block = update.id.original
        if uid(block) in _watched:
            _edits[uid(block)] += update.is_updated_geometry
            previews.invalidate()


def _written(owner: Any) -> None:
    # An instance that has just lost its last override still shows a preview.
    is_swapped = isinstance(owner, bpy.types.Object) and owner.gltf_components.instanced
    if is_swapped or uid(owner.id_data) in _watched or storage.mentions(owner, prefabs.COLLECTION):
        previews.invalidate()


_HOOKS = Hooks(
    handlers={"depsgraph_update_post": _after_update},
    listeners=[
        (previews.instance_builders, _collections),
        (storage.listeners, _written),
    ],
)
register, unregister = _HOOKS.register, _HOOKS.unregister
