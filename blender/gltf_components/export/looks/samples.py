"""Materials that glTF can hold, which Blender's exporter makes from a small sample of each.

A material's sample is one triangle that has the UV maps and colour attributes of the real mesh. So
the exporter also shows which of them the material uses, by the rules of its own version.
"""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender_exporter import runner
from ..file.assets import Image, Json, Material
from ..meshes.geometry import ColorSet, Layout
from ..scene.fingerprint import Fingerprints
from ..scene.stage import SCRATCH, Stage
from . import graph, png, primitives
from .factors import Factors, fraction
from .patterns import named_input, output_of
from .study import Study

# The extensions' numbers that glTF allows only from 0 to 1.
_FRACTIONS = (
    *("transmissionFactor", "clearcoatFactor", "clearcoatRoughnessFactor", "specularFactor"),
    *("sheenRoughnessFactor", "anisotropyStrength"),
)
_FLAT = Image.of("Flat", "image/png", png.encode(np.array([[(128, 128, 255)]], "u1")))


class Recipe(NamedTuple):
    """All that the export of a material depends on.

    A run of the exporter makes Blender evaluate the whole scene again. So the numbers that artists
    change most are kept out of `hash`, and put into what the exporter made earlier.
    """

    hash: str
    factors: Factors
    tiles: tuple[int, ...]
    # The `uid` of each data-block that went into it.
    sources: frozenset[int]

    @staticmethod
    def of(material: Any, study: Study, fingerprints: Fingerprints) -> "Recipe":
        tree, output = material.node_tree, output_of(material)
        shader = output and graph.source(output.inputs["Surface"])
        tiles = study.exact.tiles if study.exact else ()
        if not (study.exact and shader and shader.kind == "BSDF_PRINCIPLED" and not shader.groups):
            whole = fingerprints.of(material)
            return Recipe(whole.hash, Factors(), tiles, whole.sources)
        factors, sockets = _factors(shader.node)
        others = (each for each in shader.node.inputs if each not in sockets)
        values = (getattr(socket, "default_value", ()) for socket in others)
        numbers = [value[:] if hasattr(value, "__len__") else value for value in values]
        # The alpha mode follows from the last two.
        plain = numbers, graph.links(tree), factors.alpha == 0, factors.alpha == 1
        nodes = [node for node in tree.nodes if node != shader.node]
        rest = fingerprints.of(material, nodes, tree.animation_data, repr(plain), without=tree)
        return Recipe(rest.hash, factors, tiles, rest.sources)


def _factors(shader: Any) -> tuple[Factors, list[Any]]:
    """The numbers that are typed into a Principled BSDF, and the inputs that hold them."""
    sockets: list[Any] = []

    def typed(*inputs: Any) -> list[Any]:
        if any(socket.is_linked for socket in inputs):
            return [None] * len(inputs)
        sockets.extend(inputs)
        return [s.default_value[:3] if s.type == "RGBA" else s.default_value for s in inputs]

    names = "Base Color", "Alpha", "Metallic", "Roughness"
    color, alpha, metal, roughness = (typed(shader.inputs[name])[0] for name in names)
    tint = shader.inputs["Specular Tint"]
    # Before Blender 4, the highlight can take on the base colour.
    if tint.type == "VALUE" and (tint.is_linked or tint.default_value) and color:
        sockets.remove(shader.inputs["Base Color"])
    emission = named_input(shader, "Emission Color", "Emission")
    glow, strength = typed(emission, shader.inputs["Emission Strength"])
    glow = glow and tuple(each * strength for each in glow)
    return Factors(color, alpha, metal, roughness, glow), sockets


class Sample(NamedTuple):
    """How a material is exported on meshes of one layout."""

    # One, or one for each UDIM tile.
    materials: tuple[Material | None, ...]
    color_sets: tuple[ColorSet, ...]
    has_textures: bool = False


class Use(NamedTuple):
    # Both are None for a mesh that has colour attributes and no material.
    material: Any
    recipe: Recipe | None
    layout: Layout

    @property
    def key(self) -> tuple[str, Layout]:
        return self.recipe.hash if self.recipe else "", self.layout


class Samples:
    def __init__(self) -> None:
        self._exported: dict[tuple[str, Layout], Sample] = {}
        self._finished: dict[tuple[Any, ...], Sample] = {}

    def prepare(self, stage: Stage, uses: Collection[Use]) -> dict[Use, Sample]:
        """Those that are not asked for are dropped. May raise ExporterError."""
        wanted = {use.key: use for use in uses}
        if new := [use for key, use in wanted.items() if key not in self._exported]:
            stage.rewind()
            self._exported |= _export(stage, new)
        self._exported = {key: self._exported[key] for key in wanted}
        keys = {use: (use.key, use.recipe and use.recipe.factors) for use in uses}
        self._finished = {
            key: self._finished.get(key) or _finished(self._exported[use.key], use)
            for use, key in keys.items()
        }
        return {use: self._finished[key] for use, key in keys.items()}


def _export(stage: Stage, uses: list[Use]) -> dict[tuple[str, Layout], Sample]:
    objects = [bpy.data.objects.new(SCRATCH, _triangles(use, stage)) for use in uses]
    stage.scratch += objects
    output = runner.export_samples(stage, objects)
    return {use.key: _sample(output, obj, use) for use, obj in zip(uses, objects, strict=True)}


def _shade(index: int, layout: Layout) -> float:
    """The grey by which a colour attribute is known again. White is what the exporter makes up."""
    return (index + 1) / (len(layout.colors) + 1)


def _tiles(use: Use) -> tuple[int, ...]:
    return use.recipe.tiles if use.recipe and use.recipe.tiles else (1001,)


def _triangles(use: Use, stage: Stage) -> Any:
    """One for each tile, whose index is its x."""
    layout, origins = use.layout, primitives.tile_origins(_tiles(use))
    stage.scratch.append(mesh := bpy.data.meshes.new(SCRATCH))
    corners = np.array([(0.25, 0.25), (0.75, 0.25), (0.25, 0.75)])
    points = [(x, y, z) for x in range(len(origins)) for y, z in corners]
    mesh.from_pydata(points, [], np.arange(len(points)).reshape(-1, 3).tolist())
    if use.material:
        mesh.materials.append(use.material)
    # Without a UV map, a texture would get no valid coordinates.
    for name in layout.uv_maps or ("UVMap",):
        mesh.uv_layers.new(name=name).data.foreach_set("uv", (origins[:, None] + corners).ravel())
    mesh.uv_layers[layout.render_uv_map].active_render = True
    for index, (name, data_type, domain) in enumerate(layout.colors):
        colors = mesh.color_attributes.new(name, data_type, domain)
        colors.data.foreach_set("color", [_shade(index, layout)] * 4 * len(points))
    if layout.render_color >= 0:
        mesh.color_attributes.render_color_index = layout.render_color
    if layout.active_color >= 0:
        mesh.color_attributes.active_color_index = layout.active_color
    return mesh


def _sample(output: runner.Output, obj: Any, use: Use) -> Sample:
    parts = output.primitives(obj)
    # A material whose images differ in their tiles has no primitive where one has no tile.
    if not parts:
        return Sample((None,) * len(_tiles(use)), ())
    attributes, count = parts[0]["attributes"], len(use.layout.colors)
    color_sets: list[ColorSet] = []
    while (name := f"COLOR_{len(color_sets)}") in attributes:
        color = output.first_row(attributes[name])
        shades = color / np.iinfo(color.dtype).max if color.dtype.kind == "u" else color
        indices = (round(float(shade) * (count + 1)) - 1 for shade in shades)
        sources = tuple(index if index < count else None for index in indices)
        color_sets.append(ColorSet(sources, color.dtype.name))
    by_x = {round(output.first_row(p["attributes"]["POSITION"])[0]): p for p in parts}
    materials = (output.material(by_x.get(x, parts[0])) for x in range(len(_tiles(use))))
    return Sample(tuple(materials), tuple(color_sets))


def _finished(sample: Sample, use: Use) -> Sample:
    """With its factors, and without what would make the file invalid."""
    if use.recipe is None or None in sample.materials:
        return sample
    materials, has_textures = [], False
    for material in filter(None, sample.materials):
        fields = use.recipe.factors.put_in(_valid(material.json, use.layout))
        extensions = fields.get("extensions", {})
        needs_tangents = "KHR_materials_anisotropy" in extensions or "clearcoatNormalTexture" in (
            extensions.get("KHR_materials_clearcoat", ())
        )
        # An engine makes tangents only for a material that has a normal map.
        if needs_tangents:
            fields.setdefault("normalTexture", {"index": {"source": _FLAT}})
        has_textures |= any(name.endswith("Texture") for name in _names(fields))
        materials.append(Material(fields, material.required))
    return Sample(tuple(materials), sample.color_sets, has_textures)


def _valid(fields: Json, layout: Layout) -> Json:
    valid = {}
    for name, value in fields.items():
        if isinstance(value, dict):
            value = _valid(value, layout)
        elif name in _FRACTIONS:
            value = fraction(value)
        elif name == "ior":
            value = max(value, 1)
        elif name == "texCoord" and not 0 <= value < max(len(layout.uv_maps), 1):
            value = layout.render_uv_map
        valid[name] = value
    return valid


def _names(fields: Json) -> Iterator[str]:
    for name, value in fields.items():
        yield name
        if isinstance(value, dict):
            yield from _names(value)
