"""`render_light` and `render_world` as Blender's own settings again."""

import contextlib
import math
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

from ..export.looks.devices import AREA_EFFICIENCY, EDGE_SHARE
from ..model import gltf

Json = dict[str, Any]


def restore_light(light: Any, fields: Json, metres: float) -> None:
    """Blender's importer has made it from the glTF light. May raise TypeError and ValueError."""
    light.color = fields.get("color", (1, 1, 1))[:3]
    light.energy = fields.get("power", 10) / (1 if light.type == "SUN" else metres**2)
    light.use_shadow = fields.get("shadows", True)
    light.shadow_soft_size = fields.get("radius", 0) / metres
    if reach := fields.get("range"):
        light.use_custom_distance, light.cutoff_distance = True, reach / metres
    if area := fields.get("area"):
        light.type = "AREA"
        panel = light.type_recast()
        panel.shape = "ELLIPSE" if area.get("round") else "RECTANGLE"
        panel.size, panel.size_y = (side / metres for side in area.get("size", (1, 1)))
        panel.energy /= AREA_EFFICIENCY
        panel.spread = area.get("spread", math.pi)
    elif light.type == "SPOT":
        outer = light.spot_size / 2
        edge = math.cos(outer * (1 - light.spot_blend)) - math.cos(outer)
        light.spot_blend = edge / (EDGE_SHARE * (1 - math.cos(outer)))


def restore_world(scene: Any, fields: Json, folder: Path) -> None:
    """May raise TypeError, ValueError, and RuntimeError for a picture that cannot be read."""
    scene.view_settings.exposure = fields.get("exposure", 0)
    # This version of Blender may lack the view.
    with contextlib.suppress(TypeError):
        scene.view_settings.view_transform = fields.get("view", "Standard")
    world = scene.world = bpy.data.worlds.new("World")
    world.use_nodes = True
    tree, color = world.node_tree, world.node_tree.nodes["Background"].inputs["Color"]
    color.default_value = (*fields.get("color", (0, 0, 0))[:3], 1)

    def picture(field: str) -> Any:
        node = tree.nodes.new("ShaderNodeTexEnvironment")
        node.image = bpy.data.images.load(str(gltf.located(fields[field], folder)))
        # A later export removes the file.
        node.image.pack()
        return node.outputs[0]

    if fields.get("backdrop"):
        mix, path = tree.nodes.new("ShaderNodeMixRGB"), tree.nodes.new("ShaderNodeLightPath")
        tree.links.new(mix.outputs[0], color)
        tree.links.new(path.outputs["Is Camera Ray"], mix.inputs[0])
        tree.links.new(picture("backdrop"), mix.inputs[2])
        mix.inputs[1].default_value, color = color.default_value, mix.inputs[1]
    if fields.get("sky"):
        tree.links.new(picture("sky"), color)
    if sun := fields.get("sun"):
        _add_sun(scene, sun.get("direction", (0, 1, 0)), sun.get("color", (1, 1, 1))[:3])


def _add_sun(scene: Any, direction: list[float], color: list[float]) -> None:
    light = bpy.data.lights.new("Sun", "SUN")
    light.energy = max(*color, 1e-9)
    light.color = [channel / light.energy for channel in color]
    scene.collection.objects.link(obj := bpy.data.objects.new("Sun", light))
    x, y, z = direction
    obj.rotation_euler = Vector((x, -z, y)).to_track_quat("Z", "Y").to_euler()
