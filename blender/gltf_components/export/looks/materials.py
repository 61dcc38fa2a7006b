"""The materials of a level, and its meshes' primitives as each material needs them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from ..extras.properties import stamp
from ..file.assets import Material, Primitive
from ..meshes.geometry import Layout, SlotMesh
from ..meshes.shapes import Shape
from ..report import Problems
from ..scene.contents import uid
from ..scene.fingerprint import Fingerprints
from ..scene.objects import SceneNode
from ..scene.stage import Stage
from . import primitives
from .baking import bakes
from .baking.bakes import Bakes
from .baking.plan import uv_index
from .samples import Recipe, Sample, Samples, Use
from .study import Study


class Piece(NamedTuple):
    primitive: Primitive
    # The material in Blender, and in the file.
    source: Any
    material: Material | None


# The meshes that a shape has in the file, each with its nodes. There are several only if a material
# depends on the place of its object.
Variants = dict[tuple[Piece, ...], list[SceneNode]]

# A material or None, on meshes of one layout.
_OnLayout = tuple[Any, Layout]
_BARE = Sample((None,), ())


class Materials:
    def __init__(self, study_of: Callable[[Any], Study]) -> None:
        """`study_of` gives the study by which a material's meshes were read."""
        self._study_of, self._fingerprints = study_of, Fingerprints()
        # By `uid`.
        self._known: dict[int, tuple[Study, Recipe]] = {}
        self._samples, self._bakes = Samples(), Bakes()
        # What the last `prepare` made without baking, and the `stamp` that each material had.
        self._sampled: dict[Use, Sample] = {}
        self._stamps: dict[int, Any] = {}
        # The materials that have changed since, or None if more has to be done than to retouch.
        self._stale: set[int] | None = None
        self._fitted: dict[tuple[Any, ...], list[tuple[Primitive, Material | None]]] = {}

    def forget(self, changed: set[int] | None = None) -> bool:
        """Check again what these data-blocks go into, or else all. Returns whether to prepare."""
        known, self._fingerprints = self._known, Fingerprints()
        self._known = {
            key: (study, recipe)
            for key, (study, recipe) in known.items()
            if changed is not None and recipe.sources.isdisjoint(changed)
        }
        stale = known.keys() - self._known.keys()
        are_bakes_due = self._bakes.forget(stale, is_idle=not changed)
        is_slight = not are_bakes_due and stale <= self._stamps.keys()
        self._stale = stale if is_slight else None
        return are_bakes_due or bool(stale)

    def retouch(self, stage: Stage) -> dict[Material, Material] | None:
        """What each changed material has become, if only typed numbers have changed in them."""
        if self._stale is None:
            return None
        uses = {use: use for use in self._sampled}
        for use in [use for use in uses if use.material and uid(use.material) in self._stale]:
            study, recipe = self._study(stage, use.material)
            is_same = use.recipe and recipe.hash == use.recipe.hash
            is_same = is_same and stamp(use.material) == self._stamps[uid(use.material)]
            if not is_same or study.is_baked_on(use.layout):
                return None
            uses[use] = use._replace(recipe=recipe)
        before, self._sampled = self._sampled, self._samples.prepare(stage, uses.values())
        swaps = {
            old: new
            for use, now in uses.items()
            for old, new in zip(before[use].materials, self._sampled[now].materials, strict=True)
            if old and new and old is not new
        }
        return swaps if all(_extensions(a) == _extensions(b) for a, b in swaps.items()) else None

    def _study(self, stage: Stage, material: Any) -> tuple[Study, Recipe]:
        if uid(material) not in self._known:
            if (study := self._study_of(material)).is_animated:
                stage.rewind()
                study = Study.of(material)
            self._known[uid(material)] = study, Recipe.of(material, study, self._fingerprints)
        return self._known[uid(material)]

    def prepare(
        self, stage: Stage, users: Mapping[Shape, list[SceneNode]], problems: Problems
    ) -> dict[Shape, Variants]:
        """May raise ExporterError, and what a `Baker` does."""
        sampled, baked = self._sort_out(stage, users)
        to_bake = [
            bakes.Use(shape, index, baked[material, shape.geometry.layout], nodes)
            for shape, nodes in (users.items() if baked else ())
            for index, material in enumerate(shape.materials)
            if (material, shape.geometry.layout) in baked
        ]
        done = self._bakes.prepare(stage, to_bake, problems)
        self._sampled = self._samples.prepare(stage, sampled.values())
        samples = {key: self._sampled[use] for key, use in sampled.items()}
        earlier, self._fitted = self._fitted, {}

        def fitted(shape: Shape, index: int) -> bakes.Fitted:
            material, layout = shape.materials[index], shape.geometry.layout
            if baked and (material, layout) in baked:
                return done[shape, index]
            key = shape.geometry.parts[index], samples.get((material, layout), _BARE)
            self._fitted[key] = earlier.get(key) or self._fit(*key, material, layout)
            return {None: self._fitted[key]}

        return {
            shape: _variants(shape, [fitted(shape, i) for i in range(len(shape.materials))], nodes)
            for shape, nodes in users.items()
        }

    def _sort_out(
        self, stage: Stage, shapes: Iterable[Shape]
    ) -> tuple[dict[_OnLayout, Use], dict[_OnLayout, Study]]:
        """What goes to Blender's exporter, and what is baked."""
        sampled, baked = {}, {}
        for key in {(m, s.geometry.layout): None for s in shapes for m in s.materials}:
            material, layout = key
            study, recipe = self._study(stage, material) if material else (None, None)
            if study and study.is_baked_on(layout):
                baked[key] = study
            elif material or layout.colors:
                sampled[key] = Use(material, recipe, layout)
        never_baked = {m for m, _ in sampled if m} - {m for m, _ in baked}
        # Materials of one name from two libraries may be one in the file.
        names = Counter(material.name for material in never_baked)
        self._stamps = {uid(each): stamp(each) for each in never_baked if names[each.name] == 1}
        return sampled, baked

    def _fit(
        self, part: SlotMesh, sample: Sample, material: Any, layout: Layout
    ) -> list[tuple[Primitive, Material | None]]:
        primitive = part.primitive(sample.color_sets)
        if sample.has_textures and not layout.uv_maps:
            primitive = primitives.with_uvs(primitive, 0, primitives.uvs_of(primitive, 0))
        exact = material and self._known[uid(material)][0].exact
        if not (exact and exact.tiles):
            return [(primitive, sample.materials[0])]
        split = primitives.by_tile(primitive, uv_index(exact.tile_map, layout) or 0, exact.tiles)
        return [(each, sample.materials[exact.tiles.index(tile)]) for tile, each in split.items()]


def _extensions(material: Material) -> list[str]:
    return list(material.json.get("extensions", ()))


def _variants(shape: Shape, slots: list[bakes.Fitted], nodes: list[SceneNode]) -> Variants:
    def pieces(node: SceneNode | None) -> tuple[Piece, ...]:
        return tuple(
            Piece(primitive, source, material)
            for source, fitted in zip(shape.materials, slots, strict=True)
            for primitive, material in fitted.get(node) or fitted[None]
        )

    if all(None in fitted for fitted in slots):
        return {pieces(None): nodes}
    variants = defaultdict(list)
    for node in nodes:
        variants[pieces(node)].append(node)
    return variants
