"""Stable ids, by which a running game knows an object again after a rename."""

import hashlib
from typing import Any

import bpy

from ... import storage
from ...previews import is_preview


def derive(seed: str, taken: set[str]) -> str:
    """A new id, added to `taken`.

    It is a hash and not random, so that exports of a file that is never saved agree.
    """
    while (node_id := hashlib.blake2b(seed.encode(), digest_size=6).hexdigest()) in taken:
        seed = node_id
    taken.add(node_id)
    return node_id


def assign() -> dict[Any, str]:
    """Give every object an id of its own, and store it where the object can be edited."""
    local = (obj for obj in bpy.data.objects if not obj.library and not is_preview(obj))
    objects = sorted(local, key=_claim)
    taken: set[str] = set()
    ids = {}
    for obj in objects:
        node_id = obj.gltf_components.node_id
        if node_id and node_id not in taken:
            taken.add(node_id)
            ids[obj] = node_id
    for obj in objects:
        if obj not in ids:
            ids[obj] = derive(obj.name, taken)
        store = obj.gltf_components
        is_new = (store.node_id, store.node_name) != (ids[obj], obj.name)
        if is_new and store.version <= storage.VERSION:
            store.node_id, store.node_name = ids[obj], obj.name
    # Files often share an id, and a linked object cannot store another.
    for obj in sorted((obj for obj in bpy.data.objects if obj.library), key=_claim):
        ids[obj] = derive(f"{obj.library.name}/{obj.gltf_components.node_id or obj.name}", taken)
    return ids


def _claim(obj: Any) -> tuple[bool, bool, int]:
    """Duplicating an object copies its id. The original is the one with its name, or the older."""
    renamed = obj.gltf_components.node_name != obj.name
    return renamed, obj.override_library is not None, getattr(obj, "session_uid", 0)


@bpy.app.handlers.persistent
def _before_save(*_: Any) -> None:
    # Files that are not levels are left alone.
    exported = any(obj.gltf_components.node_id for obj in bpy.data.objects)
    if exported or any(scene.gltf_components_level.path for scene in bpy.data.scenes):
        assign()


def register() -> None:
    bpy.app.handlers.save_pre.append(_before_save)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(_before_save)
