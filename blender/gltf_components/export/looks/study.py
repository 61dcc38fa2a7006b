"""Whether a material is baked, and what that asks of the meshes that have it."""

from typing import Any, NamedTuple

import bpy

from ..meshes.geometry import Layout, MeshArrays
from ..scene.contents import uid
from . import graph, patterns
from .baking import plan, reads, surface
from .baking.reads import Reads
from .baking.surface import Origin, Surface
from .patterns import Exact

# The choices of a material's Bake setting, besides a size in pixels.
AUTOMATIC, OFF = "AUTO", "OFF"
# Bevy reads a texture on any later UV map with the first one.
_UV_MAPS_IN_BEVY = 2


class Study(NamedTuple):
    exact: Exact | None
    reads: Reads
    setting: str
    # Its meshes may be read at another frame, where the nodes have values that fit the patterns.
    is_animated: bool
    # The `uid` of each data-block that it is made from.
    sources: frozenset[int]

    @staticmethod
    def of(material: Any) -> "Study":
        exact, trees = patterns.match(material), graph.trees(material.node_tree)
        # Most materials ask nothing of their meshes, and a level can have hundreds.
        asks_nothing = exact and not exact.colors and not exact.uv_maps
        is_animated = any(each.animation_data for each in (material, *trees))
        found = Reads() if asks_nothing and not is_animated else reads.of(material)
        images = (n.image for tree in trees for n in tree.nodes if n.type == "TEX_IMAGE")
        sources = frozenset(map(uid, (material, *trees, *filter(None, images))))
        return Study(exact, found, material.gltf_components_bake, is_animated, sources)

    @property
    def side(self) -> int | None:
        """The size of its bakes, if the artist has chosen one."""
        return int(self.setting) if self.setting.isdigit() else None

    @property
    def needs(self) -> tuple[Any, ...]:
        """All that has a bearing on how meshes are read."""
        found = self.reads
        names = found.uv_attributes, found.uv_maps, found.attributes
        return self.exact and self.exact.colors, self.setting == OFF, *names, "mesh" in found.flags

    def is_baked_on(self, layout: Layout) -> bool:
        if self.setting == OFF or self.exact is None:
            return self.setting != OFF
        indices = (plan.uv_index(name, layout) or 0 for name in self.exact.uv_maps)
        if any(index >= _UV_MAPS_IN_BEVY for index in indices):
            return True
        if not self.exact.colors:
            return False
        names = [name for name, _, _ in layout.colors]
        # Blender 3.4's exporter takes the first colour attribute, whichever the material names.
        if bpy.app.version < (4, 2) and len(names) > 1:
            names = []
        return not all(name in names if name else names for name in self.exact.colors)

    def needs_surface(self, layout: Layout) -> bool:
        may_be_baked = self.is_animated or self.is_baked_on(layout)
        return may_be_baked and plan.needs_surface(self.reads, layout)


def surface_for(
    studies: list[Study], mesh: Any, arrays: MeshArrays, origin: Origin
) -> Surface | None:
    """The mesh as these materials are baked on it, if any is."""
    needy = [each for each in studies if each.needs_surface(arrays.layout)]
    names = {name for each in needy for name in each.reads.attributes}
    return surface.read(mesh, arrays, names, origin) if needy and len(arrays.triangles) else None
