#!/usr/bin/env python3
"""Author the island of the README's picture, and export it. The viewer can then show it.

    blender --background --python author.py -- FOLDER
    gltf-components-viewer FOLDER/island.gltf

It also saves island.blend beside the level.
"""

import os
import random
import sys
from math import atan2, cos, hypot, radians, sin, tau
from pathlib import Path
from typing import Any

import bpy  # isort: skip  (the package must be imported before Blender's other modules)
import addon_utils
from mathutils import Vector, noise

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE), str(HERE.parents[1] / "blender")]

import props  # noqa: E402
from kit import Nodes, disc, place, rgb  # noqa: E402

MILL, COTTAGE, PIER = (2.6, 1.6), (-3.7, 0.2), (0.2, -6.4)
# From the pier to each door.
PATHS = ((PIER, (-0.4, -3.2)), ((-0.4, -3.2), (1.9, -0.8)), ((-0.4, -3.2), (-2.6, -1.6)))


def ease(start: float, end: float, value: float) -> float:
    share = min(1, max(0, (value - start) / (end - start)))
    return share * share * (3 - 2 * share)


def shore(angle: float) -> float:
    """How far the island reaches in a direction."""
    return 8.6 + 0.9 * cos(2 * angle) + 0.4 * sin(5 * angle + 1)


def outward(x: float, y: float) -> float:
    """0 in the middle of the island, and 1 on its shore."""
    return hypot(x, y) / shore(atan2(y, x))


def ground(x: float, y: float) -> Vector:
    hill = 1.1 * ease(6, 2.4, hypot(x - MILL[0], y - MILL[1]))
    bumps = 0.15 * noise.noise((x / 2, y / 2, 0))
    return Vector((x, y, (2.4 + hill + bumps) * ease(1.15, 0.55, outward(x, y)) - 0.45))


def from_path(x: float, y: float) -> float:
    steps = (Vector(a).lerp(Vector(b), step / 12) for a, b in PATHS for step in range(13))
    return min(hypot(x - step.x, y - step.y) for step in steps)


def add_materials() -> None:
    def material(name: str, roughness: float = 0.85) -> tuple[Nodes, Any]:
        nodes = Nodes(bpy.data.materials.new(name))
        paint = nodes.add("VertexColor")
        paint.layer_name = "Color"
        nodes.feed(nodes.shader, Base_Color=paint, Roughness=roughness)
        return nodes, paint

    material("Paint")
    material("Water", roughness=0.22)
    nodes, _ = material("Glow")
    emission = "Emission_Color" if bpy.app.version >= (4, 0) else "Emission"
    nodes.feed(nodes.shader, **{emission: (*rgb("ffb347"), 1)}, Emission_Strength=1.7)

    # glTF cannot hold these three, so the export bakes them.
    for name, stretch, dark in (("Meadow", 0.9, "a9bfa8"), ("Plaster", 1.6, "d9cbbd")):
        nodes, paint = material(name)
        stains = nodes.ramp(nodes.noise([stretch] * 3, detail=6), {0.35: dark, 0.6: "ffffff"})
        nodes.feed(nodes.shader, Base_Color=nodes.mix("MULTIPLY", 1, paint, stains))
    nodes, paint = material("Masonry")
    where = nodes.add("SeparateXYZ", Vector=nodes.add("TexCoord").outputs["Object"])
    angle = nodes.add("Math")
    angle.operation = "ARCTAN2"
    for axis in (0, 1):
        nodes.tree.links.new(where.outputs[axis], angle.inputs[axis])
    unrolled = nodes.add("CombineXYZ", X=angle, Y=where.outputs["Z"])
    stones = nodes.add("TexBrick", Vector=unrolled, Scale=1, Brick_Width=0.42, Row_Height=0.38)
    colors = {"Color1": "fff0d8", "Color2": "cdb9a4", "Mortar": "9a8577"}
    nodes.feed(stones, Mortar_Size=0.014, **{key: (*rgb(it), 1) for key, it in colors.items()})
    nodes.feed(nodes.shader, Base_Color=nodes.mix("MULTIPLY", 1, paint, stones))
    for name, side in (("Meadow", "1024"), ("Masonry", "1024"), ("Plaster", "512")):
        bpy.data.materials[name].gltf_components_bake = side


def add_evening(scene: Any) -> None:
    scene.world = bpy.data.worlds.new("Evening")
    nodes = Nodes(scene.world)
    height = nodes.add("SeparateXYZ", Vector=nodes.add("TexCoord")).outputs["Z"]
    sky = nodes.ramp(
        height, {0: "ffd49a", 0.05: "fbb48c", 0.14: "c99aa8", 0.3: "6585bb", 0.8: "5878b8"}
    )
    cover = nodes.ramp(nodes.noise((3, 3, 20), 5, "Generated"), {0.52: "000000", 0.7: "e0e0e0"})
    clouds = nodes.ramp(height, {0: "ffe2b0", 0.2: "ffbf9e", 0.6: "b79ab8"})
    nodes.feed(nodes.shader, Color=nodes.mix("MIX", cover, sky, clouds))

    sun = place("Sun", bpy.data.lights.new("Sun", "SUN"), (-20, -10, 20))
    sun.data.color, sun.data.energy = rgb("ffcb94"), 4.2
    # EEVEE would spread its shadows over all the sea.
    sun.data.shadow_cascade_max_distance = 50
    sun.rotation_euler = (radians(70), 0, radians(-62))
    scene.view_settings.view_transform = "Standard"
    scene.camera = place("Camera", bpy.data.cameras.new("Camera"), (1.5, -29, 7.6))
    scene.camera.rotation_euler = (radians(83.5), 0, radians(2.5))
    scene.camera.data.lens, scene.camera.data.clip_end = 45, 1000
    scene.render.resolution_x = scene.render.resolution_y = 800


def add_land_and_sea() -> None:
    def land(share: float, angle: float) -> tuple[Vector, Vector]:
        at = ground(share * shore(angle) * cos(angle), share * shore(angle) * sin(angle))
        sand = max(ease(0.85, 0.55, at.z), 0.8 * ease(0.9, 0.4, from_path(at.x, at.y)))
        return at, rgb("8db545").lerp(rgb("ecc98f"), sand)

    def sea(out: float, angle: float) -> tuple[Vector, Vector]:
        radius = 0.95 * shore(angle) + out
        at = Vector((radius * cos(angle), radius * sin(angle), random.uniform(-0.045, 0.045)))
        water = rgb("38b8b0").lerp(rgb("12587c"), ease(0, 5.5, out))
        return at, water.lerp(rgb("e8f6ee"), ease(0.9, 0.4, out))

    island = disc("Island", "Meadow", [ring / 36 for ring in range(1, 40)], 96, land)
    island.gltf_components.set("physics", shape_type="MESH")
    disc("Sea", "Water", [5 * (1.075**ring - 1) for ring in range(58)], 110, sea)
    far = props.lump("Far island", "7f86ad", (1, 1, 0.3))
    for x, y, size in ((-72, 170, 22), (-48, 185, 15), (52, 170, 17), (72, 160, 24)):
        place("Far island", far, (x, y, -1), x, size)


def add_buildings() -> None:
    tower, sails = props.windmill(ground(*MILL), radians(-22))
    tower.gltf_components.set("physics", shape_type="CONVEX")
    sails.gltf_components.set("physics", body_type="DYNAMIC", mass=120)
    sails.gltf_components.set("physics_joint", turn_speed=0.5)
    props.cottage(ground(*COTTAGE), radians(36)).gltf_components.set("physics")
    props.pier((*PIER, 0.75), radians(20)).gltf_components.set("physics", shape_type="MESH")
    props.boat((-1.2, -11, 0.05), radians(65))
    for at in (ground(-1.2, -2.0), ground(4.4, -1.9), (2.7, -11.1, 0.8)):
        props.lamp(at)
    for at, turn in (((1.7, -8.9, 1.13), 0.3), ((1.5, -8.15, 1.13), 0.5), ((1.6, -8.5, 1.79), 0.9)):
        props.crate(at, turn).gltf_components.set("physics", body_type="DYNAMIC", mass=15)


def scatter(mesh: Any, count: int, reach: tuple[float, float], sizes: tuple[float, float]) -> None:
    """Strew copies between two shares of the way to the shore, but not on a path or a building."""
    while count:
        angle, share = random.uniform(0, tau), random.uniform(*reach)
        x, y = (share * shore(angle) * part(angle) for part in (cos, sin))
        size = random.uniform(*sizes)
        is_free = all(hypot(x - at[0], y - at[1]) > 2.3 for at in (MILL, COTTAGE, (0.8, -8)))
        if is_free and from_path(x, y) > 0.7:
            place(mesh.name, mesh, ground(x, y), random.uniform(0, tau), size)
            count -= 1


def add_plants_and_rocks() -> None:
    pine, red, gold = props.pine(), props.maple("e8703a"), props.maple("f2b23c")
    for mesh, x, y, size in (
        *((pine, -5.2, 4, 1.5), (pine, -2.6, 4.6, 1.25), (pine, -7.3, 2.4, 1.1)),
        *((pine, 6.2, 3.6, 1.35), (pine, 7.8, 1.4, 1), (gold, -0.9, 3.4, 1.15)),
        *((red, 6.4, -1.2, 1), (gold, -7.3, -0.6, 0.75)),
    ):
        place(mesh.name, mesh, ground(x, y), x, size)
    scatter(props.lump("Rock", "9c949c", (1, 0.8, 0.75), detail=1), 46, (0.88, 1.08), (0.3, 1.15))
    scatter(props.lump("Bush", "5c9a45", (1, 1, 0.8)), 22, (0.4, 0.78), (0.3, 0.6))
    scatter(props.tuft(), 170, (0.2, 0.82), (0.7, 1.2))
    for bloom in ("ffffff", "ff7a90", "ffd84a"):
        scatter(props.tuft(bloom), 26, (0.3, 0.78), (0.8, 1.2))
    slab = props.lump("Step", "b8aca4", (0.42, 0.33, 0.08))
    for start, end in PATHS:
        for step in range(5):
            place("Step", slab, ground(*Vector(start).lerp(Vector(end), step / 5 + 0.1)), step)


def main(folder: Path) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    if not hasattr(bpy.types.Object, "gltf_components"):
        addon_utils.enable("gltf_components", default_set=True)
    random.seed(4)
    scene = bpy.context.scene
    add_materials()
    add_evening(scene)
    add_land_and_sea()
    add_buildings()
    add_plants_and_rocks()
    bpy.context.preferences.filepaths.save_version = 0
    folder.mkdir(parents=True, exist_ok=True)
    scene.gltf_components_level.path = str(folder / "island.gltf")
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "island.blend"))
    for warning in scene.gltf_components_level.export():
        print(warning)
    bpy.ops.wm.save_mainfile()


if __name__ == "__main__":
    main(Path(sys.argv[-1]).resolve())
    sys.stdout.flush()
    # At an ordinary exit, the bpy package may crash or hang.
    os._exit(0)
