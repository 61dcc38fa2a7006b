"""Times Export Level and Live against Blender's own exporter. `blender/time-export` runs this."""

import math
import os
import random
import subprocess
import sys
import time
import traceback
from pathlib import Path
from statistics import median

import bpy

sys.path.insert(0, str(Path(__file__).parent))

import harness  # noqa: E402
import ingredients as make  # noqa: E402
import numpy as np  # noqa: E402
from harness import new_cube, new_object  # noqa: E402

COUNT = int(sys.argv[1]) if sys.argv[1:] else 10_000
ROUNDS = 5
FOLDER = Path(os.environ["TMPDIR"])
SCATTERED = 50_000


def show(*cells):
    print("|", " | ".join(cells), "|", file=sys.stderr)


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def with_peak(work):
    """Seconds, and by how many megabytes the process grew at most."""

    def megabytes(name):
        return int(Path("/proc/self/status").read_text().split(f"{name}:")[1].split()[0]) / 1024

    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    return seconds(work), megabytes("VmHWM") - before


def textured(name, file):
    material = make.new_material(name)
    make.add_node(material, "TexImage", "Base Color", image=bpy.data.images.load(str(file)))
    return material


def build(count):
    """Terrain, a road along a curve, and props: a tenth with a mesh of their own."""
    bpy.ops.wm.read_homefile(use_empty=True)
    materials = []
    for index in range(4):
        bpy.data.images.remove(make.new_image(file := FOLDER / f"{index}.png", index, size=512))
        materials.append(textured("Paint", file))
    make.new_ball("Terrain", segments=2 * int(math.sqrt(3.3 * count))).gltf_components.set(
        "physics"
    )
    ring = [(200 * math.cos(i / 10), 150 * math.sin(i / 10), math.sin(i / 3)) for i in range(60)]
    road = new_cube("Road")
    repeat, track = road.modifiers.new("Repeat", "ARRAY"), make.new_road("Track", ring, depth=0)
    repeat.fit_type, repeat.curve = "FIT_CURVE", track
    road.modifiers.new("Bend", "CURVE").object = track
    road.gltf_components.set("physics", shape_type="MESH")
    ball, generator = make.new_ball("Ball", segments=32).data, random.Random(1)
    meshes = [ball.copy() for _ in range(count // 10)]
    for index, mesh in enumerate(meshes):
        mesh.vertices[0].co.x += index / 1000
        mesh.materials.append(materials[index % 4])
    for index in range(count - 4):
        prop = new_object(f"Prop{index:05}", meshes[index % len(meshes)])
        prop.location = (generator.uniform(-400, 400), generator.uniform(-400, 400), 0)
        prop.rotation_euler.z = generator.uniform(0, math.tau)
        if index % 10 < 2:
            prop.gltf_components.set("physics", body_type="DYNAMIC", mass=5)
        elif index % 10 == 2:
            prop.gltf_components.set("sound", sound_event="event:/hum")
    bpy.context.view_layer.update()


def level():
    return bpy.context.scene.gltf_components_level


def blenders_exporter():
    """Without the add-on's hooks, and without animations, for which it samples every object."""
    add_ons = bpy.context.preferences.addons
    add_ons.remove(add_ons[harness.MODULE])
    file = str(FOLDER / "stock.glb")
    bpy.ops.export_scene.gltf(filepath=file, export_apply=True, export_animations=False)
    add_ons.new().module = harness.MODULE


def prop():
    return bpy.data.objects["Prop00005"]


def move():
    prop().location.x += 1


def time_exports(count):
    """The seconds and megabytes of a first export, and the seconds of one after a move."""
    build(count)
    make.animate(bpy.data.objects["Prop00003"], "location", (250, (0, 0, 9)), (1, (0, 0, 0)))
    bpy.context.scene.frame_set(1)
    first = with_peak(lambda: level().export(FOLDER / "level.glb"))
    again = (seconds(lambda: (move(), level().export(FOLDER / "level.glb"))) for _ in range(ROUNDS))
    return *first, median(again)


class Game:
    """`gltf-components check --watch`, which prints a line for each load."""

    def __init__(self):
        level().path, level().live = str(FOLDER / "live/level.gltf"), True
        level().sync()
        command = [os.environ["COMMAND"], "check", "--watch", "--json", level().path]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=FOLDER)
        self.process.stdout.readline()

    def time(self, what, edit, stock):
        rounds = []
        for _ in range(ROUNDS):
            time.sleep(0.3)
            own = seconds(lambda: (edit(), bpy.context.view_layer.update()))
            rounds.append((own, seconds(level().sync), seconds(self.process.stdout.readline)))
        own, ours, load = (median(each) for each in zip(*rounds, strict=True))
        cells = (f"{1000 * each:,.0f} ms" for each in (own, ours, load))
        show(what, *cells, f"{(ours + load) / stock:.3f}")


def add_textures(megabytes):
    """Files that are valid at the start, and padded, since Blender's exporter copies them whole."""
    for index in range(megabytes // 10):
        file = FOLDER / f"large{index}.png"
        file.write_bytes((FOLDER / "0.png").read_bytes() + np.random.bytes(10_000_000))
        make.new_ball("Poster").data.materials.append(textured("Poster", file))


def add_moving_things():
    """A lamp, a fan, and a character with two actions."""
    new_object("Lamp", bpy.data.lights.new("Lamp", "POINT"))
    make.animate(new_cube("Fan"), "rotation_euler", (250, (0, 0, 30)), (1, (0, 0, 0)))
    make.new_skinned("Body", rig := make.new_rig("Rig"))
    for is_spare in (True, False):
        keys = (40, (1, random.random(), 0, 0)), (1, (1, 0, 0, 0))
        make.animate(rig.pose.bones["Arm"], "rotation_quaternion", *keys)
        if is_spare:
            make.take_action(rig, "Walk")
    bpy.context.scene.frame_set(1)


def time_live(stock):
    def bend():
        bpy.data.curves["Track"].splines[0].bezier_points[5].co.z += 1

    def sculpt():
        prop().data.vertices[1].co.z += 1
        prop().data.update()

    def repaint():
        make.shader(prop().active_material).inputs["Roughness"].default_value = random.random()

    def brighten():
        bpy.data.lights["Lamp"].energy += 1

    def shift(name):
        bpy.data.objects[name].location.x += 1

    def pose():
        bpy.data.objects["Rig"].pose.bones["Root"].location.x += 0.1

    def rekey():
        make.animate(bpy.data.objects["Prop00003"], "location", (1, (random.random(), 0, 0)))

    add_moving_things()
    game = Game()
    show("Live", "Blender's update", "Export", "Load", "Ratio")
    edits = {
        "A move": move,
        "A component": lambda: prop().gltf_components.set("physics", mass=random.random()),
        "A curve, with a road along it": bend,
        "A mesh": sculpt,
        "A light": brighten,
        "A move of an animated object": lambda: shift("Fan"),
        "A keyframe": rekey,
        "A move of a rig": lambda: shift("Rig"),
        "A pose of a rig": pose,
        "A material": repaint,
        "A delete": lambda: bpy.data.objects.remove(bpy.data.objects[-10]),
    }
    try:
        for what, edit in edits.items():
            game.time(what, edit, stock)
        add_textures(200)
        level().sync()
        game.process.stdout.readline()
        game.time("A move, with 200 MB more of textures", move, stock)
    finally:
        game.process.terminate()


def time_scatter():
    bpy.ops.wm.read_homefile(use_empty=True)
    field = bpy.data.meshes.new("Field")
    field.from_pydata((np.random.rand(SCATTERED, 3) * 500).tolist(), [], [])
    points = make.scatter(new_object("Field", field), make.new_ball("Rock"), keep=False)
    points.inputs["Rotation"].default_value = (0.1, 0.2, 0.3)
    taken = seconds(lambda: level().export(FOLDER / "scatter.glb"))
    size = (FOLDER / "scatter.glb").stat().st_size / 1e6
    print(f"{SCATTERED:,} scattered instances: {taken:.1f} s, {size:.1f} MB", file=sys.stderr)


def main():
    harness.install()
    # The first run of each loads its modules.
    time_exports(100)
    small, (first, memory, again) = time_exports(COUNT // 10), time_exports(COUNT)
    stock = seconds(blenders_exporter)
    show(f"{COUNT:,} objects", "Ours", "Against", "Ratio")
    for what, ours, against in (
        ("A first export, against Blender's exporter", first, stock),
        ("An export after a move, against the same", again, stock),
        ("A first export, against a tenth of the objects", first, small[0]),
        ("An export after a move, against a tenth of the objects", again, small[2]),
    ):
        show(what, f"{ours:.3g} s", f"{against:.3g} s", f"{ours / against:.3g}")
    print(f"Blender grew by {memory:.0f} MB in a first export", file=sys.stderr)
    time_live(stock)
    time_scatter()


# Blender prints a dozen lines for each export. The results go to standard error.
os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
try:
    main()
except Exception:
    traceback.print_exc()
    os._exit(1)
# bpy may hang in an ordinary exit.
os._exit(0)
