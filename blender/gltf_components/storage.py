"""Components as the .blend keeps them.

An owner, such as an object, a mesh or a bone, has one JSON text of its components. Text does not
depend on the manifest, so no change to the game's types can reinterpret or drop it. References
are also kept as real pointers, in cells, which Blender follows through renaming and duplication.

A library override leaves that text to its library, and has a second one of what it changes. So it
follows the library in every other field.
"""

import json
import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, PointerProperty, StringProperty

from .model import changes
from .model.place import Path, Place, parse_path, path_text
from .model.schema import Type
from .model.values import Link, as_json, conform

# The property of each owner that holds its `Store`.
PROPERTY = "gltf_components"
VERSION = 1

# The collection in `bpy.data` for each type of data-block that can be an owner.
OWNERS = {
    "Object": "objects",
    "Mesh": "meshes",
    "Light": "lights",
    "Camera": "cameras",
    "Material": "materials",
    "Collection": "collections",
    "Scene": "scenes",
}
# Bones are owners too. In Edit Mode, Blender works on copies that have a type of their own.
BONES = ("Bone", "EditBone")

# Without this a library override forgets, on loading, which of its own objects it refers to.
OVERRIDABLE = {"LIBRARY_OVERRIDABLE"}

# Called with the owner after each write, which Blender itself does not report as an update.
listeners: list[Callable[[Any], None]] = []
# Called with the object or collection whose `leave_out` has been set.
leave_out_listeners: list[Callable[[Any], None]] = []


class StorageError(ValueError):
    """An owner's components cannot be read or changed."""


class Cell(bpy.types.PropertyGroup):
    """The pointer to one object or material, named by the reference's path in the JSON."""

    target: PointerProperty(type=bpy.types.ID, override=OVERRIDABLE)
    # Release 0.1 also saved cells that are not references.
    linked: BoolProperty()


class Store:
    """The saved properties of an owner's `gltf_components`."""

    version: IntProperty()
    data: StringProperty()
    cells: CollectionProperty(type=Cell, override=OVERRIDABLE)
    # What a library override changes in `data`, and the references in that.
    changes: StringProperty(override=OVERRIDABLE)
    changed_cells: CollectionProperty(type=Cell, override=OVERRIDABLE | {"USE_INSERTION"})
    # An object's stable id, and the name that it had when the id was last checked.
    node_id: StringProperty(override=OVERRIDABLE)
    node_name: StringProperty(override=OVERRIDABLE)
    # As JSON, the ids that the objects of its overrides had in their prefab at the last export.
    target_ids: StringProperty(override=OVERRIDABLE)
    # As JSON, the prefabs that a scene has placed. See `export.extras.moved`.
    placed_files: StringProperty()
    # The library that the paths start at. Linked data gets this once it is loaded, so that it still
    # knows after Make Local. See `relocation`.
    origin: StringProperty()
    leave_out: BoolProperty(
        name="Leave Out of Level",
        description="Keep this out of the exported level. Copies that are scattered from it stay",
        override=OVERRIDABLE,
        options=set(),
        update=lambda store, _context: _notify(leave_out_listeners, store.id_data),
    )


def owners() -> Iterator[Any]:
    """Every owner in the file that has components."""
    for collection in (*OWNERS.values(), "armatures"):
        for block in getattr(bpy.data, collection):
            yield from filter(has_components, owners_in(block))


def owners_in(block: Any) -> Iterable[Any]:
    """What can have components in a data-block: its bones, itself or nothing."""
    if isinstance(block, bpy.types.Armature):
        return list(block.edit_bones if block.is_editmode else block.bones)
    return [block] if hasattr(block, PROPERTY) else []


def owner_of(store: Any) -> Any:
    block = store.id_data
    if not isinstance(block, bpy.types.Armature):
        return block
    return next(bone for bone in (*block.edit_bones, *block.bones) if bone.gltf_components == store)


def kind(owner: Any) -> str:
    """A key of `OWNERS`, or "Bone". Blender has a type for each sort of light."""
    return next((name for name in OWNERS if isinstance(owner, getattr(bpy.types, name))), "Bone")


def address(owner: Any) -> tuple[str, str, str]:
    """A local owner's kind, data-block and bone, by name. An undo kills Python's references."""
    return kind(owner), owner.id_data.name, "" if owner.id_data == owner else owner.name


def find(owner_kind: str, name: str, bone: str) -> Any:
    """The owner that has an `address`. Raises KeyError."""
    if owner_kind != "Bone":
        return getattr(bpy.data, OWNERS[owner_kind])[name, None]
    return {owner.name: owner for owner in owners_in(bpy.data.armatures[name, None])}[bone]


def describe(owner: Any) -> str:
    armature = "" if owner.id_data == owner else f" of '{owner.id_data.name}'"
    return f"{kind(owner)} '{owner.name}'{armature}"


def has_components(owner: Any) -> bool:
    store = getattr(owner, PROPERTY, None)
    return store is not None and bool(store.data or store.changes or store.version > VERSION)


def mentions(owner: Any, key: str) -> bool:
    """A quick test that is true of every owner that has this component, and of few others."""
    store = getattr(owner, PROPERTY, None)
    return store is not None and f'"{key}"' in store.data + store.changes


def is_editable(owner: Any) -> bool:
    return owner.id_data.library is None and owner.gltf_components.version <= VERSION


def is_own(owner: Any) -> bool:
    """Whether an owner can be edited, and is not a library override."""
    return is_editable(owner) and owner.id_data.override_library is None


def library_of(owner: Any) -> str:
    """The absolute path of the .blend at which an owner's paths start, or "" for the open one."""
    block = owner.id_data
    while block.override_library and block.override_library.reference:
        block = block.override_library.reference
    if block.library:
        return os.path.abspath(str(bpy.path.abspath(block.library.filepath)))
    return str(owner.gltf_components.origin) if hasattr(owner, PROPERTY) else ""


def fingerprint(owner: Any) -> Hashable:
    """A value that changes when an owner's components do, or the names that they refer to."""
    store = owner.gltf_components
    cells = store.cells[:] + store.changed_cells[:]
    targets = [cell.target and cell.target.name_full for cell in cells if cell.linked]
    return store.version, store.data, store.changes, *targets


def read(owner: Any, table: Type) -> Place:
    """An owner's components, under the names that `table` has for them now."""
    store = owner.gltf_components
    if store.version > VERSION:
        raise StorageError(
            f"its components were saved by a newer add-on (version {store.version} of the data,"
            f" and this one reads up to {VERSION}); update the add-on"
        )
    return _tree(table, store.data, store.cells, store.changes, store.changed_cells)


def read_linked(owner: Any, table: Type) -> Place:
    """The components of a library override as its library has them."""
    return _tree(table, owner.gltf_components.data, owner.gltf_components.cells)


def peek(store: Any, table: Type, path: Path) -> Place | None:
    """One place, if it is there, with references as names. This is for widgets, and is cached."""
    return _places(table, store.data, store.changes).get(path)


@lru_cache(maxsize=32)
def _places(table: Type, data: str, changed: str) -> dict[Path, Place]:
    try:
        return {place.path: place for place in _tree(table, data, (), changed, ()).walk()}
    except StorageError:
        return {}


def _tree(table: Type, data: str, cells: Any, changed: str = "", changed_cells: Any = ()) -> Place:
    try:
        value = conform(table, _decode(data or "{}", cells))
        for change in _decode(changed, changed_cells) if changed else ():
            value = changes.applied(table, value, change)
        return Place(table, value)
    except (ValueError, LookupError, TypeError) as error:
        raise StorageError(f"its saved components are damaged ({error!r})") from error


def _decode(text: str, cells: Any) -> Any:
    value = json.loads(text)
    for cell in cells:
        if cell.linked:
            *parents, last = parse_path(cell.name)
            container = value
            for step in parents:
                container = container[step]
            target = cell.target
            container[last] = Link(target, target.name if target else container[last])
    return value


def write(owner: Any, root: Place) -> None:
    """Replace an owner's components."""
    if not is_editable(owner):
        raise StorageError("it belongs to another file; make a library override to edit it here")
    store, override = owner.gltf_components, owner.id_data.override_library
    changed = []
    if override:
        linked = read_linked(owner, root.type)
        changed = list(changes.between(root.type, linked.value, root.value))
        # Blender discards the edits of an override that it made only to complete a hierarchy.
        override.is_system_override = False
    else:
        store.version = VERSION
        store.data = _encode(root.value, store.cells)
    if changed or store.changes:
        store.changes = _encode(changed, store.changed_cells)
    _notify(listeners, owner)


def _notify(interested: list[Callable[[Any], None]], owner: Any) -> None:
    for listener in interested:
        listener(owner)


def _encode(value: Any, cells: Any) -> str:
    """The text of a value, whose references this puts in `cells`."""
    targets = {path_text(path): link.target for path, link in links(value)}
    for index in reversed(range(len(cells))):
        if cells[index].name not in targets:
            cells.remove(index)
    for name, target in targets.items():
        cell = cells.get(name) or cells.add()
        cell.name, cell.linked, cell.target = name, True, target
    return as_json(value) if value else ""


def links(value: Any, path: Path = ()) -> Iterator[tuple[Path, Link]]:
    """Every reference in a value."""
    if isinstance(value, Link):
        yield path, value
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from links(item, (*path, step))


def upgrade(owner: Any, table: Type) -> None:
    """Save values under their current names, so that they outlive the aliases that led there."""
    root, store = read(owner, table), owner.gltf_components
    if root.value != _decode(store.data or "{}", store.cells):
        write(owner, root)


def register() -> None:
    bpy.utils.register_class(Cell)


def unregister() -> None:
    bpy.utils.unregister_class(Cell)
