"""What to bake for one use of a material, and how large.

A material that reads nothing but one UV map is baked on a flat sheet. The mesh then keeps its
seams, other meshes share the bake, and a texture that repeats is baked once, with all its detail.
Any other material is baked on the mesh itself.
"""

import math
from typing import NamedTuple

import numpy as np

from ...file.assets import Array
from ...meshes.geometry import Layout, SlotMesh
from .context import Context, Rows, Value
from .reads import Pattern, Reads
from .surface import Surface

# In pixels for a metre. A surface gets the first, or up to the second if its textures are finer.
_DENSITY, _MOST_DENSITY = 100, 1024
# With as much as this, no one is told that the textures had more.
_AMPLE_DENSITY = 256
# The side of a texture, unless the artist chooses one or an image of the material is larger.
_SMALLEST, _LARGEST = 128, 2048
_LIMIT = 8192
# The share of a texture that islands of UVs usually fill.
_FILLED = 0.6
_SAMPLES, _SAMPLES_FOR_RAYS = 4, 32


class Sheet(NamedTuple):
    # The names by which the material reads the UV map.
    names: tuple[str, ...] = ()
    # From the unit square of the bake to that map, 2 by 3.
    to_uv: Rows = ((1, 0, 0), (0, 1, 0))
    repeats: bool = False
    # The length of one unit of u and of v in the world, which decides how steep a bump is.
    spans: Value = (1, 1)


class Plan(NamedTuple):
    size: tuple[int, int]
    samples: int
    context: Context
    scale: Value = (1, 1, 1)
    sheet: Sheet = Sheet()
    # If it is baked on the mesh, the material slot whose faces are.
    slot: int | None = None
    is_pixelated: bool = False


class Wishes(NamedTuple):
    """What the nodes that share a bake, and the artist, ask of it."""

    context: Context
    # That of the largest node.
    scale: Value
    # The size that the artist has chosen, if any.
    side: int | None
    # The length of Blender's unit, in metres.
    unit: float


class Planned(NamedTuple):
    plan: Plan
    # The index of the mesh's UV map that the sheet lies in.
    uv_map: int | None = None
    # If detail is lost: the pixels for a metre that the bake has, and that the textures have.
    loss: tuple[float, float] | None = None


def uv_index(name: str, layout: Layout) -> int | None:
    if name:
        return layout.uv_maps.index(name) if name in layout.uv_maps else None
    return layout.render_uv_map if layout.uv_maps else None


def needs_surface(reads: Reads, layout: Layout) -> bool:
    indices = {uv_index(name, layout) for name in reads.uv_maps} - {None}
    return "mesh" in reads.flags or bool(reads.attributes) or len(indices) > 1


def on_sheet(reads: Reads, part: SlotMesh, layout: Layout, wishes: Wishes) -> Planned:
    context, scale, side, unit = wishes
    names = tuple(sorted(name for name in reads.uv_maps if uv_index(name, layout) is not None))
    if not names:
        return Planned(Plan((1, 1), 1, context))
    index = uv_index(names[0], layout)
    uvs = part.attributes[f"TEXCOORD_{index}"].values() * (1, -1) + (0, 1)
    triangles = part.indices.values().reshape(-1, 3)
    points = part.attributes["POSITION"].values()[:, [0, 2, 1]] * scale
    spans = _spans(points[triangles], uvs[triangles])
    patterns = [each for each in reads.patterns if each.space == "UV"]
    tile = None if "uv" in reads.flags else _tile(patterns)
    to_uv = _bounds(uvs) if tile is None else tile
    lengths = np.linalg.norm(to_uv[:, :2] * spans[:, None], axis=0) * unit
    finest = np.ones(2)
    for each in patterns:
        across = each.pixels[:, None] * (each.matrix[:2, :2] @ to_uv[:, :2])
        finest = np.maximum(finest, np.linalg.norm(across, axis=0))
    nodes = [each.node for each in patterns if each.node]
    has_only_images = "uv" not in reads.flags
    is_pixelated = has_only_images and all(node.interpolation == "Closest" for node in nodes)
    wanted = finest if has_only_images else np.maximum(finest, lengths * _DENSITY)
    if side:
        size = _size(wanted / wanted.max() * side, 1, side)
    else:
        size = _size(wanted, 1 if is_pixelated else _SMALLEST, _largest(patterns))
    is_whole = has_only_images and (finest <= np.array(size) * 1.01).all()
    has_size = "size" in reads.flags
    sheet = Sheet(
        names,
        tuple(tuple(round(float(number), 6) + 0.0 for number in row) for row in to_uv),
        tile is not None,
        _coarse(spans) if has_size else (1, 1),
    )
    mean_scale = _coarse([math.prod(scale) ** (1 / 3)]) * 3 if has_size else (1, 1, 1)
    plan = Plan(size, 1 if is_whole else _SAMPLES, context, mean_scale, sheet, None, is_pixelated)
    worst = int(np.argmax(finest / size))
    densities = size[worst] / lengths[worst], finest[worst] / lengths[worst]
    return Planned(plan, index, None if side else _loss(*densities))


def on_surface(reads: Reads, surface: Surface, slot: int, wishes: Wishes) -> Planned:
    context, scale, side, unit = wishes
    corners = surface.triangles_of(slot)
    points = surface.positions[surface.vertices[corners]] * scale
    length = math.sqrt(areas(points).sum() / _FILLED) * unit or 1
    # How many units of each space there are in one of the world's.
    units = {
        "Position": 1,
        "Object": 1 / max(scale),
        "Generated": np.ptp(surface.generated, axis=0).max()
        / (np.ptp(surface.positions * scale, axis=0).max() or 1),
    }
    finest = 0.0
    for each in reads.patterns:
        per_unit = units.get(each.space, 0)
        if each.space == "UV" and each.uv_map in surface.uv_maps:
            per_unit = 1 / _spans(points, surface.uv_maps[each.uv_map][corners]).max()
        finest = max(finest, per_unit / unit * each.pixels.max() * abs(each.matrix[:3, :3]).max())
    wanted = length * min(max(finest, _DENSITY), _MOST_DENSITY)
    size = (side, side) if side else _size((wanted, wanted), _SMALLEST, _LARGEST)
    if not context.scale and "size" in reads.flags:
        scale = _coarse(scale)
    elif not context.scale:
        # Only the proportions count, and roughly, so that most changes of scale need no bake.
        scale = tuple(2.0 ** round(math.log2(each / max(scale))) for each in scale)
    samples = _SAMPLES_FOR_RAYS if "rays" in reads.flags else _SAMPLES
    loss = None if side else _loss(size[0] / length, finest)
    return Planned(Plan(size, samples, context, scale, slot=slot), None, loss)


def areas(triangles: Array) -> Array:
    """Of triangles in space, or on a plane."""
    a, b = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    if triangles.shape[2] == 2:
        return abs(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2
    return np.linalg.norm(np.cross(a, b), axis=1) / 2


def _spans(points: Array, uvs: Array) -> Array:
    """How long one unit of u and one of v are on most of these triangles."""
    weights = areas(points)
    mapped = (areas(uvs) > 1e-14) & (weights > 0)
    if not mapped.any():
        return np.ones(2)
    edges, steps = (each[mapped, 1:] - each[mapped, :1] for each in (points, uvs))
    lengths = np.linalg.norm(np.linalg.solve(steps.astype(float), edges), axis=2)
    order = np.argsort(lengths, axis=0, kind="stable")
    middle = (np.cumsum(weights[mapped][order], axis=0) < weights[mapped].sum() / 2).sum(axis=0)
    return lengths[order[middle, (0, 1)], (0, 1)]


def _tile(patterns: list[Pattern]) -> Array | None:
    """From the unit square to a piece of the UV plane with which all the images repeat, if any."""
    if any(
        each.node.extension != "REPEAT" or each.node.image.source == "TILED" for each in patterns
    ):
        return None
    flat = [each.matrix[np.ix_((0, 1, 3), (0, 1, 3))] for each in patterns]
    for candidate in (*sorted(flat, key=lambda m: abs(np.linalg.det(m)))[:1], np.eye(3)):
        if abs(np.linalg.det(candidate)) > 1e-12:
            to_uv = np.linalg.inv(candidate)
            repeats = np.array([(matrix @ to_uv)[:2, :2] for matrix in flat])
            if np.allclose(repeats, repeats.round(), atol=1e-3):
                return to_uv[:2]
    return None


def _bounds(uvs: Array) -> Array:
    """From the unit square to a box round these UVs. Most meshes get the same one."""
    low, high = uvs.min(axis=0), uvs.max(axis=0)
    fills_square = (low > -0.001) & (high < 1.001) & (high - low > 0.5)
    # Whole eighths keep a small edit from changing the box.
    step = np.where(fills_square, 1, 0.125)
    low = np.floor(low / step + 0.001) * step
    high = np.maximum(np.ceil(high / step - 0.001) * step, low + step)
    return np.column_stack([np.diag(high - low), low])


def _largest(patterns: list[Pattern]) -> int:
    """A bake may be as large as the images that it is made from."""
    images = (each.node.image for each in patterns if each.node)
    sides = (max(image.size) * math.ceil(math.sqrt(len(image.tiles))) for image in images)
    return _size([max([_LARGEST, *sides])] * 2, _LARGEST, _LIMIT)[0]


def _size(wanted: Array, smallest: int, largest: int) -> tuple[int, int]:
    """The nearest powers of two."""
    width, height = (2 ** round(math.log2(min(max(side, smallest), largest))) for side in wanted)
    return width, height


def _coarse(numbers: Array) -> Value:
    """To two digits, so that meshes of about one size share a bake."""
    return tuple(float(f"{number:.2g}") for number in numbers)


def _loss(kept: float, finest: float) -> tuple[float, float] | None:
    return (kept, finest) if kept < min(finest / 2, _AMPLE_DENSITY) else None
