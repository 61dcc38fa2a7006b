"""Materials, which Blender's exporter makes from a small sample of each.

A material's sample is one triangle that has the UV maps and colour attributes of the real mesh. So
the exporter also shows which of them the material uses, by the rules of its own version.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender_exporter import runner
from ..file.assets import Material
from ..meshes.geometry import ColorSet, Layout
from ..scene.contents import uid
from ..scene.fingerprint import Fingerprint, fingerprint
from ..scene.stage import SCRATCH, Stage


class Look(NamedTuple):
    """How a material is exported on meshes of one layout."""

    material: Material | None
    color_sets: tuple[ColorSet, ...]


_BARE = Look(None, ())


class Samples:
    def __init__(self) -> None:
        self._fingerprints: dict[int, Fingerprint] = {}
        self._names: dict[int, str] = {}
        # By the hash of a material and a layout.
        self._looks: dict[tuple[str, Layout], Look] = {}

    def forget(self, changed: set[int] | None = None) -> bool:
        """Check again what these data-blocks go into, or else all. Returns whether there is any."""
        known = self._fingerprints
        self._fingerprints = {
            key: each
            for key, each in known.items()
            if changed is not None and each.sources.isdisjoint(changed)
        }
        return len(self._fingerprints) < len(known)

    def renamed(self) -> set[int]:
        """Materials with a new name. Blender does not report those of excluded objects."""
        known = (each for each in bpy.data.materials if uid(each) in self._fingerprints)
        return {uid(each) for each in known if each.name != self._names[uid(each)]}

    def hash(self, block: Any) -> str:
        return self._fingerprints[uid(block)].hash if block else ""

    def look(self, material: Any, layout: Layout) -> Look:
        return self._looks.get((self.hash(material), layout), _BARE)

    def prepare(self, stage: Stage, uses: Collection[tuple[Any, Layout]]) -> None:
        """Have all of these ready, and drop the rest."""
        for block in {material for material, _ in uses if material}:
            if uid(block) not in self._fingerprints:
                stage.rewind()
                self._fingerprints[uid(block)] = fingerprint(block)
                self._names[uid(block)] = block.name
        looks = {(self.hash(m), layout): m for m, layout in uses if m or layout.colors}
        if new_looks := {key: each for key, each in looks.items() if key not in self._looks}:
            stage.rewind()
            self._export(stage, new_looks)
        self._looks = {key: self._looks[key] for key in looks}

    def _export(self, stage: Stage, looks: dict[Any, Any]) -> None:
        def stand_in(data: Any) -> Any:
            stage.scratch.append(obj := bpy.data.objects.new(SCRATCH, data))
            return obj

        triangles = {key: stand_in(_triangle(each, key[1], stage)) for key, each in looks.items()}
        output = runner.export_alone(stage, triangles.values(), export_extras=False)
        for key, obj in triangles.items():
            self._looks[key] = _look(output, obj, key[1])


def _shade(index: int, layout: Layout) -> float:
    """The grey by which a colour attribute is known again. White is what the exporter makes up."""
    return (index + 1) / (len(layout.colors) + 1)


def _triangle(material: Any, layout: Layout, stage: Stage) -> Any:
    stage.scratch.append(mesh := bpy.data.meshes.new(SCRATCH))
    mesh.from_pydata([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [], [(0, 1, 2)])
    if material:
        mesh.materials.append(material)
    for name in layout.uv_maps:
        mesh.uv_layers.new(name=name)
    if layout.uv_maps:
        mesh.uv_layers[layout.render_uv_map].active_render = True
    for index, (name, data_type, domain) in enumerate(layout.colors):
        colors = mesh.color_attributes.new(name, data_type, domain)
        colors.data.foreach_set("color", [_shade(index, layout)] * 12)
    if layout.render_color >= 0:
        mesh.color_attributes.render_color_index = layout.render_color
    if layout.active_color >= 0:
        mesh.color_attributes.active_color_index = layout.active_color
    return mesh


def _look(output: runner.Output, triangle: Any, layout: Layout) -> Look:
    primitives = output.mesh(triangle)["primitives"]
    # A material with UDIM tiles has no primitive where it has no tile.
    if not primitives:
        return _BARE
    attributes = primitives[0]["attributes"]
    color_sets: list[ColorSet] = []
    while (name := f"COLOR_{len(color_sets)}") in attributes:
        color = output.accessor(attributes[name]).values()[0]
        shades = color / np.iinfo(color.dtype).max if color.dtype.kind == "u" else color
        indices = (round(float(shade) * (len(layout.colors) + 1)) - 1 for shade in shades)
        sources = tuple(index if index < len(layout.colors) else None for index in indices)
        color_sets.append(ColorSet(sources, color.dtype.name))
    return Look(output.material(primitives[0]), tuple(color_sets))
