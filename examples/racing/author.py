#!/usr/bin/env python3
"""Author the race in Blender, through the add-on, and export it to assets/.

    python author.py                                 with the bpy package
    blender --background --python author.py          with Blender itself

Beside each export it saves a .blend, to edit by hand while the race runs with --watch.
"""

import os
import random
import subprocess
import sys
import wave
from itertools import pairwise
from math import copysign, cos, pi, sin
from pathlib import Path
from typing import Any

import bpy  # isort: skip  (the package must be imported before Blender's other modules)
import addon_utils
from mathutils import Matrix, Quaternion, Vector

HERE = Path(__file__).resolve().parent
ASSETS = HERE / "assets"
MANIFEST = ASSETS / "components.json"

# A place on the track is counted in knots from the top of the bridge.
KNOTS = 16
HALF_WIDTH = 6.0
VERGE = 4.0
BRIDGE_HEIGHT = 7.0
BANK = 0.22
START = 7.0
PIT_ENTRY, PIT_EXIT = 6.0, 8.0
PIT_HALF_WIDTH = 3.5


def knot(index: int) -> tuple[Any, Any, float]:
    """The position, right handle and tilt of a knot of the figure of eight."""
    step = 2 * pi / KNOTS
    angle = index * step
    # The road is level from two knots past the bridge, so that its two bends are mirror images.
    from_bridge = (index + KNOTS // 2) % KNOTS - KNOTS // 2
    hill = max(-pi, min(pi, from_bridge * pi / 2))
    position = Vector((130 * sin(angle), 55 * sin(2 * angle), BRIDGE_HEIGHT * (1 + cos(hill)) / 2))
    climb = -BRIDGE_HEIGHT * pi / 4 * sin(hill)
    pace = Vector((130 * cos(angle) * step, 110 * cos(2 * angle) * step, climb))
    return position, pace / 3, copysign(BANK * min(1, 1.5 * sin(angle) ** 2), sin(angle))


def place(at: float, right: float = 0.0, up: float = 0.0) -> Any:
    """The banked road at a place, as a matrix with X to the right, Y forward and Z up."""
    index, t = int(at // 1), at % 1
    (start, out, tilt), (end, into, next_tilt) = knot(index), knot(index + 1)
    points = [start, start + out, end - into, end]
    while len(points) > 2:
        points = [a.lerp(b, t) for a, b in pairwise(points)]
    roll = Quaternion((0, 1, 0), tilt + (next_tilt - tilt) * t)
    rotation = (points[1] - points[0]).to_track_quat("Y", "Z") @ roll
    frame = Matrix.LocRotScale(points[0].lerp(points[1], t), rotation, None)
    return frame @ Matrix.Translation((right, 0, up))


def add(name: str, data: Any = None, matrix: Any = None, **components: Any) -> Any:
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    obj.matrix_world = matrix or Matrix()
    for key, fields in components.items():
        obj.gltf_components.set(key, **fields)
    return obj


def prefab(name: str, file: str, matrix: Any, **components: Any) -> Any:
    holder = add(name, None, matrix, **components)
    holder.gltf_components.set("prefab", f"//{file}.glb")
    return holder


def box(x: float, y: float, z: float) -> Any:
    """A mesh that stands on its origin."""
    corners = [(i * x / 2, j * y / 2, k * z) for i in (-1, 1) for j in (-1, 1) for k in (0, 1)]
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    mesh = bpy.data.meshes.new("Box")
    mesh.from_pydata(corners, [], faces)
    return mesh


def surface(tag: str, color: tuple[float, float, float]) -> Any:
    """A material with a speckled texture. Its colour is in sRGB."""
    if tag in bpy.data.materials:
        return bpy.data.materials[tag]
    noise, image = random.Random(tag), bpy.data.images.new(tag, 32, 32)
    shades = [noise.choice((0.85, 0.95, 1.05, 1.15)) for _ in range(32 * 32)]
    image.pixels = [part for shade in shades for part in (*(shade * each for each in color), 1)]
    image.pack()
    material = bpy.data.materials.new(tag)
    material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    texture, shader = nodes.new("ShaderNodeTexImage"), nodes["Principled BSDF"]
    texture.image, shader.inputs["Roughness"].default_value = image, 1
    links.new(texture.outputs["Color"], shader.inputs["Base Color"])
    material.gltf_components.set("physics_surface", tag)
    return material


def tile_from_above(mesh: Any) -> None:
    """Repeats a mesh's textures every eight metres."""
    uvs = mesh.uv_layers.new().data
    for corner in mesh.loops:
        uvs[corner.index].uv = mesh.vertices[corner.vertex_index].co.xy / 8


def daylight() -> None:
    sun = bpy.data.lights.new("Sun", "SUN")
    sun.energy, sun.color = 2.5, (1, 0.9, 0.75)
    add("Sun", sun, Vector((0.6, -0.4, 1)).to_track_quat("Z", "Y").to_matrix().to_4x4())
    scene = bpy.context.scene
    scene.view_settings.view_transform = "Standard"
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.25, 0.4, 0.65, 1)


def road(name: str, first_knot: int) -> Any:
    """A quarter of the road: tarmac between two verges."""
    edges = [-HALF_WIDTH - VERGE, -HALF_WIDTH, HALF_WIDTH, HALF_WIDTH + VERGE]
    rows = [first_knot + row / 16 for row in range(4 * 16 + 1)]
    vertices = [place(at, right).translation for at in rows for right in edges]
    faces = [(i, i + 1, i + 5, i + 4) for i in range(len(vertices) - 4) if i % 4 != 3]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices, [], faces)
    mesh.materials.append(surface("grass", (0.35, 0.55, 0.25)))
    mesh.materials.append(surface("tarmac", (0.3, 0.3, 0.3)))
    for face in mesh.polygons:
        face.material_index = face.index % 3 == 1
    tile_from_above(mesh)
    return mesh


def race_line() -> Any:
    curve = bpy.data.curves.new("RaceLine", "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("BEZIER")
    spline.use_cyclic_u = True
    spline.bezier_points.add(KNOTS - 1)
    for index, point in enumerate(spline.bezier_points):
        position, handle, point.tilt = knot(index)
        point.co, point.radius = position, HALF_WIDTH
        point.handle_left, point.handle_right = position - handle, position + handle
    return curve


def pit_place(at: float, right: float = 0.0, up: float = 0.0) -> Any:
    """The pit lane, which swings out to the left of the start line, just above the verge."""
    share = (at - PIT_ENTRY) / (PIT_EXIT - PIT_ENTRY)
    return place(at, right - 15 * sin(pi * share) ** 2, up + 0.03)


def line_through(name: str, frames: list[Any], radius: float = 1.0) -> Any:
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    points = curve.splines.new("BEZIER").bezier_points
    points.add(len(frames) - 1)
    for point, frame in zip(points, frames, strict=True):
        point.co, point.radius = frame.translation, radius
        point.handle_left_type = point.handle_right_type = "AUTO"
    return add(name, curve)


def pit_lane() -> Any:
    """Adds its tarmac and a gate that a spring shuts, and returns its curve."""
    rows = [PIT_ENTRY + (PIT_EXIT - PIT_ENTRY) * row / 32 for row in range(33)]
    edges = (-PIT_HALF_WIDTH, PIT_HALF_WIDTH)
    vertices = [pit_place(at, right).translation for at in rows[4:-4] for right in edges]
    mesh = bpy.data.meshes.new("PitRoad")
    mesh.from_pydata(
        vertices, [], [(i, i + 1, i + 3, i + 2) for i in range(0, len(vertices) - 2, 2)]
    )
    mesh.materials.append(bpy.data.materials["tarmac"])
    tile_from_above(mesh)
    add("PitRoad", mesh, physics={"shape_type": "MESH", "friction": 0.9})

    bar = box(2 * PIT_HALF_WIDTH, 0.3, 0.8)
    bar.transform(Matrix.Translation((PIT_HALF_WIDTH, 0, 0)))
    hinge = {"angle_limits": (0, pi / 2), "stiffness": 600, "damping": 300}
    body = {"body_type": "DYNAMIC", "mass": 15}
    add("PitGate", bar, pit_place(START + 0.1, edges[0], 0.4), physics=body, physics_joint=hinge)
    return line_through("PitLane", [pit_place(at) for at in rows[::4]], PIT_HALF_WIDTH)


def sweeper() -> None:
    """An obstacle for a car that cuts the corner: it goes up and down the inside verge."""
    verge = [place(12 + step / 8, -HALF_WIDTH - VERGE / 2, 0.1) for step in range(7)]
    route = {"curve": line_through("SweeperRoute", verge), "speed": 3, "repeat": "BACK_AND_FORTH"}
    body = {"body_type": "KINEMATIC"}
    add("Sweeper", box(1.6, 1.6, 1.6), verge[0], physics=body, spline_follower=route)


def crate() -> None:
    body = {"body_type": "DYNAMIC", "mass": 20, "friction": 0.8, "physics_linear_damping": 1.0}
    add("Crate", box(1.4, 1.4, 1.4), physics=body)


def stack() -> None:
    for name, x, z in (("Left", -0.8, 0), ("Right", 0.8, 0), ("Top", 0, 1.4)):
        prefab(name, "crate", Matrix.Translation((x, 0, z)))


def car() -> None:
    body = add("Car", box(1.9, 4.2, 0.6), physics={"body_type": "DYNAMIC", "mass": 900}, driver={})
    body.gltf_components.set("physics", friction=0.1, physics_layers=["cars"])
    body.gltf_components.set("sound", sound_event="event:/car/engine", sound_reference_distance=8)
    add("Cabin", box(1.5, 1.8, 0.5), Matrix.Translation((0, -0.3, 0.6)), physics={}).parent = body


def sensor(width: float, length: float) -> dict[str, Any]:
    size = (width, length, 5)
    return {"physics_sensor": True, "physics_size": size, "physics_collides_with": ["cars"]}


def race() -> None:
    ground = {"shape_type": "MESH", "friction": 0.9}
    bend = road("Bend", 2)
    add("EastBend", bend, physics=ground)
    add("WestBend", bend, Matrix.Scale(-1, 4, (1, 0, 0)), physics=ground)
    add("Underpass", road("Underpass", 6), physics=ground)
    add("Bridge", road("Bridge", 14), physics=ground)
    field = add("Field", box(400, 260, 1), Matrix.Translation((0, 0, -3.5)), physics={})
    field.data.materials.append(bpy.data.materials["grass"])
    tile_from_above(field.data)
    daylight()

    places = {"Start": START, "Gate.1": 10, "Gate.2": 13, "Gate.3": 1.2, "Gate.4": 4}
    across = sensor(2 * (HALF_WIDTH + VERGE), 0.1)
    gates = [add(name, None, place(at), physics=across) for name, at in places.items()]
    gates[0].gltf_components.set("physics", **sensor(44, 0.1))
    for gate, following in pairwise([*gates, gates[0]]):
        gate.gltf_components.set("checkpoint", next=following)
    add("RaceLine", race_line(), circuit={"start": gates[0], "laps": 3, "pit_lane": pit_lane()})
    sweeper()
    for name, at, until in (("Boost.1", 7.4, gates[1]), ("Boost.2", 14.7, gates[3])):
        add(name, None, place(at), physics=sensor(10, 6), boost={"speed": 10, "until": until})

    for at, right in ((2.8, 2.5), (5.2, -3), (9.2, 1), (11.6, -2), (13.8, 3)):
        crates = prefab("Stack", "stack", place(at, right, 0.02))
    crates.gltf_components.override("Top/Crate", "physics", mass=60)

    stand = add("Grandstand", box(34, 9, 6), Matrix.Translation((88, -12, -2.5)), physics={})
    crowd = {"sound_event": "event:/ambience/crowd", "sound_reference_distance": 20}
    stand.gltf_components.set("sound", **crowd)

    drivers = {
        "Red": {"color": (0.80, 0.05, 0.04), "grip": 13.0, "top_speed": 33},
        "Blue": {"color": (0.04, 0.25, 0.90), "grip": 15.5, "top_speed": 31},
        "Yellow": {"color": (0.95, 0.65, 0.02), "grip": 14.0, "top_speed": 36},
        "White": {"color": (0.90, 0.90, 0.90), "grip": 15.0, "top_speed": 34, "pits": True},
    }
    for slot, (name, driver) in enumerate(drivers.items()):
        lane = (-1.3, 3.9, -3.9, 1.3)[slot]
        holder = prefab(name, "car", place(START - 0.13 * (slot + 1), lane, 0.3))
        holder.gltf_components.override("Car", "driver", lane=lane, **driver)


def clip(name: str, samples: list[int]) -> None:
    """A stand-in for a recording: 8 bits at 8 kHz."""
    with wave.open(str(ASSETS / f"{name}.wav"), "wb") as file:
        file.setparams((1, 1, 8000, len(samples), "NONE", ""))
        file.writeframes(bytes(samples))


def main() -> None:
    noise = random.Random(0)
    clip("crowd", [sum(noise.randbytes(4)) // 4 for _ in range(8000)])
    clip("engine", [64 + sample % 128 for sample in range(1024)])
    tool = ["cargo", "run", "--quiet", "--package", "racing", "--bin", "racing-tool", "--"]
    MANIFEST.write_bytes(subprocess.check_output([*tool, "schema"], cwd=HERE))
    sys.path.insert(0, str(HERE.parents[1] / "blender"))
    addon_utils.enable("gltf_components", default_set=True)
    bpy.context.preferences.filepaths.save_version = 0
    for author in (crate, stack, car, race):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.wm.save_as_mainfile(filepath=str(ASSETS / f"{author.__name__}.blend"))
        level = bpy.context.scene.gltf_components_level
        level.manifest, level.path = f"//{MANIFEST.name}", f"//{author.__name__}.glb"
        author()
        for warning in level.export():
            print(warning)
        bpy.ops.wm.save_mainfile()


if __name__ == "__main__":
    main()
    # Some versions of the bpy package crash on their way out.
    sys.stdout.flush()
    os._exit(0)
