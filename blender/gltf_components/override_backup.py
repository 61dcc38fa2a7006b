"""A copy of what library overrides have changed, where a Blender without the add-on keeps it.

Blender rebuilds an override from its library on loading, and can apply only the changes to
properties that it knows. So without the add-on it drops ours, and then saves the file without them.
Custom properties on local data survive, and so the saved file has the copy on a text of its own.
"""

from collections.abc import Iterator
from typing import Any

import bpy

from . import storage
from .hooks import Hooks

_TEXT = ".gltf_components library overrides"
_RECORDS = "overrides"
_NOTE = "The glTF Components add-on keeps the components of library overrides here.\n"


def _overrides() -> Iterator[tuple[Any, Any]]:
    """Each owner in one of this file's library overrides, with the one in the library."""
    for name in (*storage.OWNERS.values(), "armatures") if bpy.data.libraries else ():
        for block in getattr(bpy.data, name):
            reference = block.override_library and block.override_library.reference
            if reference and not block.library:
                linked = {_bone(owner): owner for owner in storage.owners_in(reference)}
                owners = storage.owners_in(block)
                yield from ((each, linked[_bone(each)]) for each in owners if _bone(each) in linked)


def _bone(owner: Any) -> str:
    return storage.address(owner)[2]


def _changed(store: Any, linked: Any) -> dict[str, Any]:
    """The plain values that an override has changed."""
    fields = (store.bl_rna.properties[name] for name in storage.Store.__annotations__)
    names = (f.identifier for f in fields if f.is_overridable and f.type != "COLLECTION")
    return {n: getattr(store, n) for n in names if getattr(store, n) != getattr(linked, n)}


def _targets(cells: Any) -> list[dict[str, Any]]:
    return [{"path": cell.name, "target": cell.target} for cell in cells if cell.linked]


def _write(*_: Any) -> None:
    _restore()
    records = []
    for owner, linked in _overrides():
        store = owner.gltf_components
        record = {
            "values": _changed(store, linked.gltf_components),
            "cells": _targets(store.cells),
            "changed_cells": _targets(store.changed_cells),
        }
        if any(record.values()):
            records.append({"block": owner.id_data, "bone": _bone(owner), **record})
    if records:
        text = bpy.data.texts.new(_TEXT)
        text.write(_NOTE)
        text.use_fake_user, text[_RECORDS] = True, records


def _restore(*_: Any) -> None:
    if not (text := bpy.data.texts.get((_TEXT, None))):
        return
    records = {(record.get("block"), record["bone"]): record for record in text.get(_RECORDS, ())}
    for owner, linked in _overrides():
        store, record = owner.gltf_components, records.get((owner.id_data, _bone(owner)))
        # Whatever is still there was saved by an add-on, and may be newer than the copy.
        if record is None or _changed(store, linked.gltf_components):
            continue
        for name, value in record["values"].items():
            setattr(store, name, value)
        for saved in record["changed_cells"]:
            cell = store.changed_cells.get(saved["path"]) or store.changed_cells.add()
            cell.name, cell.linked, cell.target = saved["path"], True, saved.get("target")
        # A reference of the library's led to the override of its object.
        for saved in record["cells"]:
            cell, target = store.cells.get(saved["path"]), saved.get("target")
            override = target and target.override_library
            if cell and override and override.reference == cell.target:
                cell.target = target
    _remove()


def _remove(*_: Any) -> None:
    """In an open file, the copy's pointers would keep deleted objects alive."""
    if text := bpy.data.texts.get((_TEXT, None)):
        bpy.data.texts.remove(text)


_HOOKS = Hooks(handlers={"save_pre": _write, "save_post": _remove}, timers=[_restore])


def register() -> None:
    _HOOKS.register()
    # The copy is written after the add-on's other handlers, and restored before them.
    bpy.app.handlers.load_post.insert(0, bpy.app.handlers.persistent(_restore))
    # The add-on may be enabled while such a file is open.
    bpy.app.timers.register(_restore)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(_restore)
    _HOOKS.unregister()
