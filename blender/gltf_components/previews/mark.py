"""How a preview's data is told from the artist's."""

from typing import Any

# The custom property that every object, collection, mesh, material and image of a preview has.
MARK = "gltf_components_preview"
# The custom property of a preview's object that has its node's index in the file, or `ORIGIN`.
PART, ORIGIN = "gltf_components_part", -1
# How the name of each starts. Blender's menus hide a name that starts with a full stop.
PREFIX = ".prefab"


def is_preview(data: Any) -> bool:
    """Whether a data-block, original or evaluated, exists only to show a prefab. It may be None."""
    return data is not None and MARK in data


def unmark(data: Any) -> Any:
    """Make a copy of a preview's data-block the artist's, and return it."""
    for key in (MARK, PART):
        data.pop(key, None)
    if hasattr(data, "is_runtime_data"):
        data.is_runtime_data = False
    if data.name.startswith(PREFIX):
        data.name = data.name.split(" ", 2)[-1]
    return data
