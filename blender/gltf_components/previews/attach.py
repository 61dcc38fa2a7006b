"""How a holder is made to show a collection.

An empty instances the collection itself. Any other holder gets a proxy: a child that does.
A linked collection cannot take a proxy, so each of its instances does.
"""

import contextlib
from collections.abc import Container, Iterator
from typing import Any

import bpy
from mathutils import Matrix

from .. import holders, project, storage
from . import build
from .mark import MARK, is_preview

_PROXY = "proxy"
# The custom property that tells one object's proxies apart.
STANDS_FOR = "stands_for"


def proxies() -> list[Any]:
    return [obj for obj in bpy.data.objects if obj.get(MARK) == _PROXY]


def copies() -> list[Any]:
    """The objects that Make Instances Real has copied from previews."""
    originals = {obj for each in filter(is_preview, bpy.data.collections) for obj in each.objects}
    marked = (obj for obj in bpy.data.objects if obj.get(MARK, _PROXY) != _PROXY)
    return [obj for obj in marked if obj not in originals and obj.users_collection]


def can_instance(obj: Any) -> bool:
    """Whether a holder can show a collection without losing anything of the artist's."""
    is_free = obj.instance_collection is None or shows_prefab(obj)
    return obj.type == "EMPTY" and is_free and storage.is_own(obj)


def shows_prefab(obj: Any) -> bool:
    collection = obj.instance_collection
    return is_preview(collection) and holders.STANDS_FOR not in collection


def swap(previews: dict[Any, Any]) -> None:
    """Make these collection instances show these previews, and all others their own collections."""
    for obj in bpy.data.objects:
        if obj.type != "EMPTY" or obj.library:
            continue
        store, shown = obj.gltf_components, obj.instance_collection
        if preview := previews.get(obj):
            if shown != preview:
                store.instanced, obj.instance_collection = preview[holders.STANDS_FOR], preview
        elif store.instanced:
            if shown is None or is_preview(shown):
                obj.instance_collection = store.instanced
            store.property_unset("instanced")


@contextlib.contextmanager
def unswapped(instance: Any) -> Iterator[None]:
    """Inside this, an instance that shows a preview has the artist's collection."""
    preview, store = instance.instance_collection, instance.gltf_components
    original = instance.instance_collection = preview[holders.STANDS_FOR]
    try:
        yield
    finally:
        # Running Blender's exporter brings the previews up to date, which may remove this one.
        with contextlib.suppress(ReferenceError):
            if instance.instance_collection == original and preview[holders.STANDS_FOR]:
                store.instanced, instance.instance_collection = original, preview


def lost() -> list[Any]:
    """The instances that have neither their preview nor their collection.

    An automatic save or a pasted copy has no preview, and Make Instances Real takes it away.
    """
    bare = (obj for obj in bpy.data.objects if obj.type == "EMPTY" and not obj.instance_collection)
    return [obj for obj in bare if obj.gltf_components.instanced]


def recover() -> None:
    for obj in lost():
        build.show(obj, obj.gltf_components.instanced)


def attach(collections: dict[Any, Any]) -> set[Any]:
    """Make these holders show these collections, and no others any. Returns the proxies in use."""
    for obj in bpy.data.objects:
        if obj in collections and can_instance(obj):
            build.show(obj, collections[obj])
        elif shows_prefab(obj) and not is_preview(obj):
            build.show(obj, None)
    if all(map(can_instance, collections)):
        return set()
    existing = {(proxy.parent, proxy.get(STANDS_FOR)): proxy for proxy in proxies()}
    homes, used = _homes(), set()
    # All are found first: linking one frees Blender's lists of objects, and outdates its matrices.
    wanted = [(obj, *each) for obj in homes for each in _proxied(obj, collections)]
    for parent, path, holder, matrix in wanted:
        proxy = existing.get((parent, path)) or new_proxy(parent.name, parent, path)
        build.show(proxy, collections[holder])
        if proxy.matrix_parent_inverse != matrix:
            proxy.matrix_parent_inverse = matrix
        for collection in homes.get(proxy, set()) - homes[parent]:
            collection.objects.unlink(proxy)
        for collection in homes[parent] - homes.get(proxy, set()):
            collection.objects.link(proxy)
        used.add(proxy)
    return used


def _proxied(obj: Any, shown: Container[Any]) -> Iterator[tuple[str, Any, Any]]:
    """The holders for which an object needs a proxy, each with its path and its place from there.

    They are the object itself, and those in a linked collection that it instances.
    """
    if obj in shown and not can_instance(obj):
        yield "", obj, Matrix()
    collection = obj.instance_collection if obj.instance_type == "COLLECTION" else None
    if collection and collection.library:
        offset = Matrix.Translation(-collection.instance_offset)
        for member in list(collection.all_objects):
            for path, holder, matrix in _proxied(member, shown):
                yield f"/{member.name}{path}", holder, offset @ _world(member) @ matrix


def _world(obj: Any) -> Any:
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world


def new_proxy(name: str, parent: Any, path: str) -> Any:
    proxy = build.new_object(name, _PROXY)
    proxy.parent, proxy[STANDS_FOR] = parent, path
    proxy.lock_location = proxy.lock_rotation = proxy.lock_scale = (True,) * 3
    return proxy


def _homes() -> dict[Any, set[Any]]:
    """The collections that a proxy of each object belongs in. A library's cannot take one."""
    homes: dict[Any, set[Any]] = {}
    scenes = project.local_scenes()
    for collection in (*bpy.data.collections, *(scene.collection for scene in scenes)):
        if not (collection.library or collection.override_library or is_preview(collection)):
            for obj in collection.objects:
                homes.setdefault(obj, set()).add(collection)
    for scene in scenes:
        for obj in scene.objects:
            homes.setdefault(obj, {scene.collection})
    return homes


def follow_holders(proxies: list[Any], view_layer: Any) -> None:
    """Hide each proxy with its holder, and turn a click on it into one on the holder."""
    objects = view_layer.objects
    for proxy in proxies:
        holder = proxy.parent
        if holder is None or proxy.name not in objects:
            continue
        if proxy.hide_viewport == (is_visible := holder.visible_get(view_layer=view_layer)):
            proxy.hide_viewport = not is_visible
        if proxy.matrix_basis != Matrix():
            proxy.matrix_basis = Matrix()
        if proxy.select_get(view_layer=view_layer):
            proxy.select_set(False, view_layer=view_layer)
            holder.select_set(True, view_layer=view_layer)
        if objects.active == proxy:
            objects.active = holder
