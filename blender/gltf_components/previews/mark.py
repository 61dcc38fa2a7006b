"""How a preview's data is told from the artist's."""

from typing import Any

# The custom property that every object, collection, mesh, material and image of a preview has.
MARK = "gltf_components_preview"


def is_preview(data: Any) -> bool:
    """Whether a data-block, original or evaluated, exists only to show a prefab. It may be None."""
    return data is not None and MARK in data
