"""Which prefab an object holds, and how it is made to show a collection.

An empty instances the collection itself. Any other holder gets a proxy: a child that does.
"""

from typing import Any

import bpy
from mathutils import Matrix

from .. import project, storage
from ..model import prefabs
from ..model.gltf import GltfError
from ..model.instances import Components, Instance, Library, anchored
from . import build
from .mark import MARK, is_preview

_PROXY = "proxy"

_library = Library(project.manifest.table)


def library() -> Library:
    global _library
    if _library.table is not project.manifest.table:
        _library = Library(project.manifest.table)
    return _library


def forget_files() -> None:
    global _library
    _library = Library(project.manifest.table)


def owners(obj: Any) -> list[Any]:
    """Those that may give an object a prefab: itself, the collection that it shows, its data."""
    collection = obj.instance_collection if obj.instance_type == "COLLECTION" else None
    return [each for each in (obj, collection, obj.data) if storage.mentions(each, prefabs.KEY)]


def held(obj: Any) -> Components:
    """The components that name an object's prefab, with absolute paths. Raises GltfError."""
    for owner in owners(obj):
        try:
            components = project.components(owner).value
        except storage.StorageError as error:
            raise GltfError(f"{storage.describe(owner)}: {error}") from error
        if prefabs.KEY in components:
            return dict(anchored(components, project.absolute("//", owner)))
    return {}


def instance_of(obj: Any) -> Instance | None:
    """Raises GltfError."""
    return library().held_by(held(obj))


def proxies() -> list[Any]:
    return [obj for obj in bpy.data.objects if obj.get(MARK) == _PROXY]


def can_instance(obj: Any) -> bool:
    """Whether a holder can show a collection without losing anything of the artist's."""
    is_free = obj.instance_collection is None or is_preview(obj.instance_collection)
    return obj.type == "EMPTY" and is_free and storage.is_own(obj)


def attach(collections: dict[Any, Any]) -> set[Any]:
    """Make these holders show these collections, and no others any. Returns the proxies in use."""
    for obj in bpy.data.objects:
        if obj in collections and can_instance(obj):
            build.show(obj, collections[obj])
        elif is_preview(obj.instance_collection) and not is_preview(obj):
            build.show(obj, None)
    others = [obj for obj in collections if not can_instance(obj)]
    if not others:
        return set()
    existing = {proxy.parent: proxy for proxy in proxies()}
    homes, used = _homes(), set()
    for holder in filter(homes.__contains__, others):
        proxy = existing.get(holder) or _new_proxy(holder)
        build.show(proxy, collections[holder])
        for collection in homes.get(proxy, set()) - homes[holder]:
            collection.objects.unlink(proxy)
        for collection in homes[holder] - homes.get(proxy, set()):
            collection.objects.link(proxy)
        used.add(proxy)
    return used


def _new_proxy(holder: Any) -> Any:
    proxy = build.new_object(holder.name, _PROXY)
    proxy.parent = holder
    proxy.lock_location = proxy.lock_rotation = proxy.lock_scale = (True,) * 3
    return proxy


def _homes() -> dict[Any, set[Any]]:
    """The collections that a proxy of each object belongs in. A library's cannot take one."""
    homes: dict[Any, set[Any]] = {}
    scenes = project.local_scenes()
    for collection in (*bpy.data.collections, *(scene.collection for scene in scenes)):
        if collection.library is None and collection.override_library is None:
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
