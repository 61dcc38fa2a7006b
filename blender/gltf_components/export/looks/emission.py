"""What the nodes of a light or a world emit."""

import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..file.assets import Array, compact
from ..scene.contents import uid
from . import graph
from .worker import Files

Rgb = tuple[float, float, float]
WHITE, BLACK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)


def nodes_of(block: Any) -> Any:
    """The tree in use, or None. Blender 5 uses any that is there, and deprecates the switch."""
    switch = block.bl_rna.properties.get("use_nodes")
    is_always_on = switch is None or getattr(switch, "is_deprecated", False)
    return block.node_tree if is_always_on or block.use_nodes else None


def sources(block: Any) -> frozenset[int]:
    """The `uid` of a light or a world, and of each data-block that its nodes use."""
    tree = block.node_tree
    return frozenset(map(uid, (block, *graph.trees(tree), *graph.images(tree))))


def plain_emission(tree: Any) -> Rgb | None:
    """The colour times the strength, or None if it takes Cycles to work them out."""
    output = tree.get_output_node("CYCLES")
    shader = output and graph.source(output.inputs["Surface"])
    if not shader or not shader.kind:
        return BLACK
    if shader.kind not in ("EMISSION", "BACKGROUND"):
        return None
    match shader.input("Color").constant, shader.input("Strength"):
        case (red, green, blue, _), strength if "NUMBER" not in strength.detours:
            if isinstance(factor := strength.constant, float):
                return red * factor, green * factor, blue * factor
    return None


# The rest runs in the baker's Blender.


def measure_light(light: Any) -> Files:
    """How a light's nodes tint it: a card under it, against the same under a plain Emission."""
    light.energy, light.color = 1, WHITE
    add_object(light).location.z = 1
    card = bpy.data.meshes.new("Card")
    card.from_pydata([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [], [(0, 1, 2, 3)])
    add_object(card)
    camera = bpy.context.scene.camera = add_object(bpy.data.cameras.new("Camera"))
    camera.location.z, camera.data.type, camera.data.ortho_scale = 0.5, "ORTHO", 0.5
    # The key of the job has only the nodes and the type, so the shape must not count.
    shapes = {"spot_size": 2, "spread": np.pi, "size": 0.1, "size_y": 0.1, "shadow_soft_size": 0}
    for name, value in (shapes | {"use_temperature": False}).items():
        if hasattr(light, name):
            setattr(light, name, value)
    tinted = render(16, 16, samples=16).mean(axis=(0, 1))
    tree = light.node_tree
    plain = tree.nodes.new("ShaderNodeEmission")
    plain.inputs["Color"].default_value = (*WHITE, 1)
    tree.links.new(plain.outputs[0], tree.get_output_node("CYCLES").inputs["Surface"])
    tint = tinted / render(16, 16, samples=16).mean(axis=(0, 1))
    return {"tint": compact(tint.tolist()).encode()}


def add_object(data: Any) -> Any:
    obj = bpy.data.objects.new(data.name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def render(width: int, height: int, samples: int) -> Array:
    """Linear colours by row, column and channel, with the bottom row first."""
    scene = bpy.context.scene
    settings, cycles = scene.render, scene.cycles
    settings.resolution_x, settings.resolution_y = width, height
    cycles.samples, cycles.use_adaptive_sampling, cycles.pixel_filter_type = samples, False, "BOX"
    settings.image_settings.file_format, settings.image_settings.color_depth = "OPEN_EXR", "32"
    with tempfile.TemporaryDirectory() as folder:
        settings.filepath = str(Path(folder, "render.exr"))
        bpy.ops.render.render(write_still=True)
        colors = read_image(settings.filepath)
    return np.nan_to_num(colors, posinf=0).clip(0)


def read_image(file: str) -> Array:
    image = bpy.data.images.load(file)
    return graph.pixels(image).reshape(image.size[1], image.size[0], 4)[..., :3]
