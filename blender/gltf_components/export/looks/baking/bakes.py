"""The bakes of a level: each use of a material as a job, and each result as a glTF material."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from .... import project
from ...file.assets import Image, Json, Material, Primitive, digest
from ...meshes.geometry import SlotMesh
from ...meshes.shapes import Shape
from ...report import Problems
from ...scene.contents import uid
from ...scene.objects import SceneNode
from ...scene.stage import Stage
from .. import graph, primitives
from ..baker import Baker, Job
from ..factors import Factors
from ..study import Study
from ..worker import Files
from . import context, oven, plan
from .context import Context
from .plan import Planned, Wishes

# Copies of a mesh get their own bakes up to the first number. Beyond the second, they draw their
# random numbers from that many.
_MOST_PLACES, _RANDOMS = 256, 32
# As glTF numbers them.
_NEAREST, _LINEAR, _NEAREST_MIPMAPS, _LINEAR_MIPMAPS, _CLAMP = 9728, 9729, 9986, 9987, 33071

# The primitives of one part of a shape with their materials, by node, or by None for all nodes.
Fitted = dict[SceneNode | None, list[tuple[Primitive, Material | None]]]


class Use(NamedTuple):
    """One part of a shape, whose material is baked."""

    shape: Shape
    number: int
    study: Study
    nodes: list[SceneNode]

    @property
    def material(self) -> Any:
        return self.shape.materials[self.number]

    @property
    def part(self) -> SlotMesh:
        return self.shape.geometry.parts[self.number]


class _Order(NamedTuple):
    """One bake, and the nodes that share it."""

    use: Use
    nodes: list[SceneNode]
    planned: Planned
    job: Job

    @property
    def names(self) -> list[tuple[Any, ...]]:
        """What it stays through edits: the bake of this object, of this mesh, of this material."""
        name = uid(self.use.material), self.use.shape.name, self.use.number, self.nodes[0].id
        return [name, name[:3], name[:1]]


class _Bake(NamedTuple):
    key: str
    files: Files
    planned: Planned


class Bakes:
    def __init__(self) -> None:
        self._baker = Baker()
        # The hash of each material's nodes, by its `uid`.
        self._contents: dict[int, str] = {}
        self._plans: dict[tuple[Any, ...], tuple[Planned, str]] = {}
        self._fitted: dict[tuple[Any, ...], tuple[Primitive, Material]] = {}
        # By each of `_Order.names`. Live shows these until the next is done.
        self._latest: dict[tuple[Any, ...], _Bake] = {}
        self._may_have_moved = False

    def forget(self, materials: Collection[int], is_idle: bool) -> bool:
        """Returns whether to prepare again for the bakes' sake, which waits for edits to pause."""
        for key in materials:
            self._contents.pop(key, None)
        self._may_have_moved |= bool(self._plans) and not is_idle
        return is_idle and (self._may_have_moved or self._baker.has_news)

    def prepare(
        self, stage: Stage, uses: list[Use], problems: Problems
    ) -> dict[tuple[Shape, int], Fitted]:
        if any(use.study.is_animated or use.study.reads.depends_on_place for use in uses):
            stage.rewind()
        earlier_plans, self._plans, self._may_have_moved = self._plans, {}, False
        worlds, orders = context.Worlds(), []
        for use in uses:
            for where, nodes in _by_place(use, worlds, stage.scene, problems).items():
                size = max((worlds[node].to_scale() for node in nodes), key=lambda s: s.length)
                scale = tuple(max(side, 1e-4) for side in context.rounded(map(abs, size)))
                wishes = Wishes(where, scale, use.study.side, project.metres(stage.scene))
                orders.append(self._order(use, nodes, wishes, earlier_plans))
        results = self._baker.results(order.job for order in orders)
        found: dict[tuple[Shape, int], Fitted] = defaultdict(dict)
        latest, self._latest = self._latest, {}
        earlier, self._fitted = self._fitted, {}
        for order in orders:
            use, material = order.use, order.use.material
            _warn(order, problems)
            if files := results.get(order.job.key):
                bake: _Bake | None = _Bake(order.job.key, files, order.planned)
            else:
                bake = next(filter(None, map(latest.get, order.names)), None)
                problems.warn(material, "its bake is not done yet, so the game lags behind")
            self._latest |= dict.fromkeys(order.names, bake) if bake else {}
            fits = bake and _fits(bake, order)
            looks = material.name, material.use_backface_culling, material.diffuse_color[:]
            key = bake and (bake.key, bake.planned.uv_map), fits, use.part, looks
            if key not in self._fitted:
                self._fitted[key] = earlier.get(key) or _fit(bake, bool(fits), use)
            users = order.nodes if use.study.reads.depends_on_place else [None]
            found[use.shape, use.number] |= dict.fromkeys(users, [self._fitted[key]])
        return found

    def _order(
        self, use: Use, nodes: list[SceneNode], wishes: Wishes, earlier: dict[Any, Any]
    ) -> _Order:
        material, shape, study = use.material, use.shape, use.study
        if uid(material) not in self._contents:
            self._contents[uid(material)] = graph.content(material.node_tree)
        content, layout = self._contents[uid(material)], shape.geometry.layout
        surface = shape.surface if study.needs_surface(layout) else None
        key = content, use.part, surface, wishes
        if known := self._plans.get(key) or earlier.get(key):
            planned, job_key = known
        else:
            if surface:
                planned = plan.on_surface(study.reads, surface, use.part.slot, wishes)
            else:
                planned = plan.on_sheet(study.reads, use.part, layout, wishes)
            job_key = digest([repr((content, planned.plan, surface and surface.hash)).encode()])
        self._plans[key] = planned, job_key
        job = Job(job_key, material, oven.bake, (planned.plan, surface))
        return _Order(use, nodes, planned, job)


def _by_place(
    use: Use, worlds: context.Worlds, scene: Any, problems: Problems
) -> dict[Context, list[SceneNode]]:
    reads = use.study.reads
    if not reads.depends_on_place:
        return {Context(): use.nodes}
    groups = defaultdict(list)
    for node in use.nodes:
        where = context.of(node, worlds[node], reads, use.material, scene)
        groups[where.with_fewer_randoms(_RANDOMS) if len(use.nodes) > _RANDOMS else where].append(
            node
        )
        if node.copy and any(k[0] == "INSTANCER" and not value for k, value in where.values):
            problems.warn(use.material, "a bake cannot read the attributes of scattered instances")
    if len(groups) <= _MOST_PLACES:
        return groups
    problems.warn(
        use.material,
        f"it depends on where its object is, and '{use.shape.name}' is in more than"
        f" {_MOST_PLACES} places, so they all look like the first",
    )
    return {next(iter(groups)): use.nodes}


def _warn(order: _Order, problems: Problems) -> None:
    material, flags = order.use.material, order.use.study.reads.flags
    if "view" in flags:
        problems.warn(material, "it changes with the view or the light, which its bake cannot do")
    if "volume" in flags:
        problems.warn(material, "glTF has no volumes, so its objects are invisible")
    if loss := order.planned.loss:
        problems.warn(
            material,
            f"its bake loses detail on '{order.use.shape.name}', which is too large for its tiled"
            f" textures: it has {loss[0]:.3g} pixels a metre, and they have {loss[1]:.0f};"
            " choose the material's Bake size, or split the mesh",
        )


def _fits(bake: _Bake, order: _Order) -> bool:
    """Whether a bake, which may be from before an edit, can be laid on the mesh."""
    if uvs := bake.files.get(oven.UVS):
        return len(uvs) == 8 * len(order.use.part.indices.values())
    return (bake.planned.uv_map or 0) < max(len(order.use.shape.geometry.layout.uv_maps), 1)


def _fit(bake: _Bake | None, fits: bool, use: Use) -> tuple[Primitive, Material]:
    """A bake that does not fit gives its mean colour, and none gives the viewport's."""
    primitive, source = use.part.primitive(()), use.material
    if bake is None:
        fields = Factors(source.diffuse_color[:3], 1, source.metallic, source.roughness).put_in({})
    else:
        text = bake.files[oven.MATERIAL if fits else oven.MEAN_MATERIAL]
        fields = json.loads(text, object_hook=lambda each: _with_image(each, bake, source.name))
        if b"Texture" in text:
            primitive = _with_baked_uvs(primitive, bake)
    sides = {} if source.use_backface_culling else {"doubleSided": True}
    return primitive, Material(fields | sides | {"name": source.name}, frozenset())


def _with_image(fields: Json, bake: _Bake, name: str) -> Json:
    if "index" not in fields:
        return fields
    file, chosen = fields["index"], bake.planned.plan
    filters = (_NEAREST, _NEAREST_MIPMAPS) if chosen.is_pixelated else (_LINEAR, _LINEAR_MIPMAPS)
    sampler = dict(zip(("magFilter", "minFilter"), filters, strict=True))
    if not chosen.sheet.repeats:
        sampler |= {"wrapS": _CLAMP, "wrapT": _CLAMP}
    image = Image.of(f"{name} {file.removesuffix('.png')}", "image/png", bake.files[file])
    return {"index": {"sampler": sampler, "source": image}}


def _with_baked_uvs(primitive: Primitive, bake: _Bake) -> Primitive:
    """They are the first UV map, since that is the one that engines make tangents from."""
    if uvs := bake.files.get(oven.UVS):
        return primitives.with_corner_uvs(primitive, np.frombuffer(uvs, "f4").reshape(-1, 2))
    to_uv = np.array(bake.planned.plan.sheet.to_uv)
    own = primitives.uvs_of(primitive, bake.planned.uv_map or 0)
    return primitives.with_uvs(primitive, 0, (own - to_uv[:, 2]) @ np.linalg.inv(to_uv[:, :2]).T)
