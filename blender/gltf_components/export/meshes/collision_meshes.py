"""The meshes that `physics_mesh` names, which are exported although no object need draw them."""

import json
from collections.abc import Iterable

import bpy

from ..scene.modes import stored_mesh
from .shapes import Shape, Shapes

FIELD = "physics_mesh"


def named_in(members: Iterable[str]) -> set[str]:
    """`members` has the members of some extras as JSON, each before a comma."""
    names = (json.loads(f"{{{text[:-1]}}}").get(FIELD) for text in members if FIELD in text)
    return {name for name in names if name and isinstance(name, str)}


def read(names: Iterable[str]) -> dict[str, Shape | None]:
    """Each mesh as it is stored now, or None if there is none with faces."""
    shapes = Shapes()
    found: dict[str, Shape | None] = dict.fromkeys(sorted(names))
    for name in filter(bpy.data.meshes.get, found):
        with stored_mesh(bpy.data.meshes[name]) as mesh:
            found[name] = shapes.bare(mesh) if mesh.polygons else None
    return found


def hashes(shapes: dict[str, Shape | None]) -> dict[str, str | None]:
    return {name: shape.geometry.hash if shape else None for name, shape in shapes.items()}
