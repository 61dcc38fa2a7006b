"""The materials that overrides name, which are exported although no object need have them.

Each is on a *swatch*: a square whose UVs span the texture, in a mesh that no node draws.
"""

from collections.abc import Iterable
from typing import Any

from ...model.parts import SWATCH
from ..report import Problems
from ..scene.temporary import temp_data
from .shapes import Shape, Shapes

_CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))


def read(materials: Iterable[Any], shapes: Shapes, problems: Problems) -> dict[Any, Shape]:
    if not (materials := list(materials)):
        return {}
    with temp_data() as data:
        mesh = data.meshes.new(SWATCH)
        mesh.from_pydata([(x, y, 0) for x, y in _CORNERS], [], [range(len(_CORNERS))])
        mesh.uv_layers.new().data.foreach_set("uv", [each for uv in _CORNERS for each in uv])
        found = {material: shapes.bare(mesh, (material,)) for material in materials}
    for material in (material for material, shape in found.items() if shape.surface):
        reason = "in an override it is baked on a flat square, and laid on the part by its UVs"
        problems.warn(material, f"{reason}; to keep its look, give its textures UV coordinates")
    return found
