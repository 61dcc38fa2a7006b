"""A world as Cycles renders it. This runs in the baker's Blender."""

import math
from typing import Any

import bpy
import numpy as np

from ..file.assets import Array, Json, compact
from . import graph
from .emission import add_object, render
from .worker import Files

# A sky is as wide as its widest image, within these. The least still finds a sun of half a degree.
_WIDTHS = 1024, 2048
_SAMPLES, _SAMPLES_AT_SUN = 4, 256
# A sun is what is this many times as bright as the sky's average, this near to its brightest point.
_SUN_CONTRAST, _SUN_RADIUS = 16, math.radians(8)
# With less than this share of the sky's light, its shadows would hardly show.
_SUN_SHARE = 0.05
# What Light Path tells a world about a ray that lights a matt surface. All else is 0.
_LIGHTING_RAY = ("Is Diffuse Ray", "Is Reflection Ray", "Ray Depth", "Diffuse Depth")


def render_world(world: Any) -> Files:
    """The pictures "sky" and "backdrop", if it needs them, and other "fields" of `render_world`."""
    width = _set_up(world)
    files, fields = {}, Json()
    sky = render(width, width // 2, _SAMPLES)
    if _answer_light_paths(world.node_tree):
        backdrop, sky = sky, render(width, width // 2, _SAMPLES)
        if not np.allclose(backdrop, sky):
            files["backdrop"] = _as_hdr(backdrop[:1, :2] if _is_even(backdrop) else backdrop)
    if not _is_even(sky):
        if sun := _take_sun(sky):
            fields["sun"] = sun
        files["sky"] = _as_hdr(sky)
    fields["color"] = _rounded(_average(sky))
    return files | {"fields": compact(fields).encode()}


def _set_up(world: Any) -> int:
    """Look all round at the world alone. Returns the width to render it at."""
    scene = bpy.context.scene
    scene.world, scene.camera = world, add_object(camera := bpy.data.cameras.new("Camera"))
    scene.camera.rotation_euler, camera.type = (math.pi / 2, 0, -math.pi / 2), "PANO"
    (
        camera if hasattr(camera, "panorama_type") else camera.cycles
    ).panorama_type = "EQUIRECTANGULAR"
    world.cycles.sampling_method, world.cycles_visibility.camera = "NONE", True
    tree = world.node_tree
    # Fog without end would hide the sky.
    for link in tree.get_output_node("CYCLES").inputs["Volume"].links:
        tree.links.remove(link)
    widest = max((image.size[0] for image in graph.images(tree)), default=0)
    return _WIDTHS[widest > _WIDTHS[0]]


def _answer_light_paths(world_tree: Any) -> bool:
    """Make the world look to the camera as it does to a surface. Returns whether that is new."""
    links = [link for tree in graph.trees(world_tree) for link in tree.links]
    asking = [link for link in links if link.from_node.type == "LIGHT_PATH" and not link.is_muted]
    for link in asking:
        tree = link.id_data
        answer = tree.nodes.new("ShaderNodeValue").outputs[0]
        answer.default_value = link.from_socket.name in _LIGHTING_RAY
        tree.links.new(answer, link.to_socket)
    return bool(asking)


def _take_sun(sky: Array) -> Json | None:
    """Dim the sky's sun, if it has one, to a white disc. Returns the light that this takes out."""
    directions, solid_angles = _directions(sky), _solid_angles(sky)
    peak = np.unravel_index(sky.max(axis=2).argmax(), sky.shape[:2])
    is_near = directions @ directions[peak] > math.cos(_SUN_RADIUS)
    ceiling = _SUN_CONTRAST * _average(sky * ~is_near[..., None]).max()
    if sky[peak].max() <= ceiling:
        return None
    _render_again(sky, *map(int, peak))
    brightness = np.maximum(sky.max(axis=2), 1e-9)
    excess = sky * (is_near * (1 - ceiling / brightness).clip(0))[..., None]
    light = excess * solid_angles
    color = light.sum(axis=(0, 1), dtype="d")
    if color.sum() <= _SUN_SHARE * 4 * math.pi * _average(sky).sum():
        return None
    sky -= excess
    x, y, z = (directions * light.sum(axis=2, keepdims=True)).sum(axis=(0, 1))
    direction = np.array([x, z, -y]) / math.hypot(x, y, z)
    return {"direction": _rounded(direction), "color": _rounded(color)}


def _render_again(sky: Array, row: int, column: int) -> None:
    """A sun covers a pixel or two, so a few samples get its strength wrong by a fifth."""
    height, width, _ = sky.shape
    settings, margin = bpy.context.scene.render, 8
    bottom, top = max(row - margin, 0), min(row + margin, height)
    left, right = max(column - margin, 0), min(column + margin, width)
    settings.use_border = True
    settings.border_min_x, settings.border_max_x = (left - 1) / width, (right + 1) / width
    settings.border_min_y, settings.border_max_y = (bottom - 1) / height, (top + 1) / height
    sky[bottom:top, left:right] = render(width, height, _SAMPLES_AT_SUN)[bottom:top, left:right]


def _elevations(sky: Array) -> Array:
    return ((np.arange(len(sky)) + 0.5) / len(sky) - 0.5)[:, None] * math.pi


def _directions(sky: Array) -> Array:
    """Of each pixel, in Blender's axes."""
    up, width = _elevations(sky), sky.shape[1]
    turn = (0.5 - (np.arange(width) + 0.5) / width) * math.tau
    parts = np.cos(up) * np.cos(turn), np.cos(up) * np.sin(turn), np.sin(up)
    return np.stack(np.broadcast_arrays(*parts), axis=2)


def _solid_angles(sky: Array) -> Array:
    return np.cos(_elevations(sky))[..., None] * (math.pi / len(sky)) ** 2


def _average(sky: Array) -> Array:
    return (sky * _solid_angles(sky)).sum(axis=(0, 1)) / (4 * math.pi)


def _is_even(sky: Array) -> bool:
    return bool(np.allclose(sky, sky[0, 0], rtol=1e-3))


def _rounded(numbers: Array) -> list[float]:
    return [float(f"{number:.5g}") for number in numbers]


def _as_hdr(colors: Array) -> bytes:
    """A Radiance file. Blender's own writer would convert the colours to sRGB on the way."""
    colors = colors.clip(1e-30)
    _, exponents = np.frexp(colors.max(axis=2, keepdims=True))
    mantissas = np.rint(np.ldexp(colors, 8 - exponents)).clip(0, 255)
    pixels = np.concatenate([mantissas, exponents + 128], axis=2).astype("u1")
    header = "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {} +X {}\n".format(*colors.shape)
    return header.encode() + bytes(pixels[::-1].tobytes())
