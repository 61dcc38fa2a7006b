"""Components as the .blend keeps them.

An owner (an object, mesh, material or scene) has one JSON text of its components. Text does not
depend on the manifest, so no change to the game's types can reinterpret or drop it. References
are also kept as real pointers, in cells, which Blender follows through renaming and duplication.
"""

import json
from collections.abc import Iterator
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, PointerProperty, StringProperty

from .model.place import Path, Place, parse_path, path_text
from .model.schema import Type
from .model.values import Link, as_json, conform

# The property of each owner that holds its `Store`.
PROPERTY = "gltf_components"
VERSION = 1

# The collection in `bpy.data` for each type of owner.
OWNERS = {"Object": "objects", "Mesh": "meshes", "Material": "materials", "Scene": "scenes"}

# Without this a library override forgets, on loading, which of its own objects it refers to.
OVERRIDABLE = {"LIBRARY_OVERRIDABLE"}

# Set while `write` assigns pointers, which Blender reports as if the artist had picked them.
_writing = False


class StorageError(ValueError):
    """An owner's components cannot be read or changed."""


class Cell(bpy.types.PropertyGroup):
    """What Blender needs to have for one place, named by the place's path.

    `ui.widgets` adds the method `picked`, and for each widget a property that stores nothing.
    """

    target: PointerProperty(
        type=bpy.types.Object,
        name="Object",
        description="The object that this field refers to",
        override=OVERRIDABLE,
        update=lambda cell, _context: None if _writing else cell.picked(),
    )
    # Tells a deleted target from one that was never picked.
    linked: BoolProperty()
    collapsed: BoolProperty(name="Collapse", description="Hide the fields", options=set())


class Store:
    """The saved properties of an owner's `gltf_components`."""

    version: IntProperty()
    data: StringProperty()
    cells: CollectionProperty(type=Cell, override=OVERRIDABLE)
    # An object's stable id, and the name that it had when the id was last checked.
    node_id: StringProperty(override=OVERRIDABLE)
    node_name: StringProperty(override=OVERRIDABLE)


def owners() -> Iterator[Any]:
    """Every owner in the file that has components."""
    for collection in OWNERS.values():
        yield from filter(has_components, getattr(bpy.data, collection))


def has_components(owner: Any) -> bool:
    store = getattr(owner, PROPERTY, None)
    return store is not None and bool(store.data or store.version > VERSION)


def is_editable(owner: Any) -> bool:
    local = owner.library is None and owner.override_library is None
    return local and owner.gltf_components.version <= VERSION


def library_of(owner: Any) -> Any:
    """The linked file in which an owner's components were entered, or None for the open one."""
    while owner.override_library and owner.override_library.reference:
        owner = owner.override_library.reference
    return owner.library


def describe(owner: Any) -> str:
    return f"{owner.bl_rna.identifier} '{owner.name}'"


def read(owner: Any, table: Type) -> Place:
    """An owner's components, under the names that `table` has for them now."""
    return Place(table, conform(table, _stored(owner)))


def _stored(owner: Any) -> Any:
    store = owner.gltf_components
    if store.version > VERSION:
        raise StorageError(
            f"its components were saved by a newer add-on (version {store.version} of the data,"
            f" and this one reads up to {VERSION}); update the add-on"
        )
    try:
        components = json.loads(store.data or "{}")
        for cell in store.cells:
            if cell.linked:
                *parents, last = parse_path(cell.name)
                container = components
                for step in parents:
                    container = container[step]
                target = cell.target
                container[last] = Link(target, target.name if target else container[last])
    except (ValueError, LookupError, TypeError) as error:
        raise StorageError(f"its saved components are damaged ({error!r})") from error
    return components


def write(owner: Any, root: Place) -> None:
    """Replace an owner's components."""
    global _writing
    if not is_editable(owner):
        raise StorageError("it belongs to another file, and cannot be edited here")
    store = owner.gltf_components
    store.version = VERSION
    store.data = as_json(root.value) if root.value else ""
    links = dict(_links(root.value, ()))
    add_cells(owner, list(links))
    _writing = True
    try:
        for cell in store.cells:
            link = links.get(cell.name)
            if link or cell.linked or cell.target:
                cell.linked = link is not None
                cell.target = link.target if link else None
    finally:
        _writing = False


def add_cells(owner: Any, names: list[str]) -> None:
    cells = owner.gltf_components.cells
    present = set(cells.keys())
    for name in names:
        if name not in present:
            cells.add().name = name


def upgrade(owner: Any, table: Type) -> None:
    """Save values under their current names, so that they outlive the aliases that led there."""
    root = read(owner, table)
    if root.value != _stored(owner):
        write(owner, root)


def _links(value: Any, path: Path) -> Iterator[tuple[str, Link]]:
    if isinstance(value, Link):
        yield path_text(path), value
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _links(item, (*path, step))


def register() -> None:
    bpy.utils.register_class(Cell)


def unregister() -> None:
    bpy.utils.unregister_class(Cell)
