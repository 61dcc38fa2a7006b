"""Times the viewport with and without overlays.

blender/in-window blender/tests/benchmark.py [OBJECTS]
"""

import sys
import time
from math import isqrt
from pathlib import Path
from statistics import median

import bpy

sys.path.insert(0, str(Path(__file__).parent))

import harness  # noqa: E402
import screen  # noqa: E402
from harness import add_on, new_cube, new_object, select  # noqa: E402

COUNT = int(sys.argv[-1]) if sys.argv[-1].isdigit() else 1000
FRAMES = 7


def build():
    """Of every ten objects, seven have a collider, one a sensor, one a sound and one a prefab."""
    new_cube("Crate").gltf_components.set("physics", body_type="DYNAMIC")
    prefab = f"{bpy.app.tempdir}/crate.glb"
    bpy.context.scene.gltf_components_level.export(prefab)
    mesh, side = bpy.data.objects["Crate"].data, isqrt(COUNT)
    shapes = ("BOX", "BOX", "BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONVEX")
    for index in range(1, COUNT):
        kind = index % 10
        obj = new_object(f"Object {index}", mesh if kind < len(shapes) else None)
        obj.location = (4 * (index % side - side / 2), 4 * (index // side - side / 2), 0)
        if kind < len(shapes):
            obj.gltf_components.set("physics", shape_type=shapes[kind])
        elif kind == 7:
            obj.gltf_components.set("physics", physics_sensor=True)
        elif kind == 8:
            obj.gltf_components.set("sound", sound_reference_distance=2)
        else:
            obj.gltf_components.set("prefab", prefab)
    select(bpy.data.objects["Crate"])


def frame(edit):
    """Milliseconds for an edit and the redraw of the 3D view, and those spent in the add-on."""
    spent.clear()
    start = time.perf_counter()
    edit()
    bpy.context.view_layer.update()
    with screen.inside(screen.area("VIEW_3D")):
        bpy.ops.wm.redraw_timer(type="DRAW_SWAP", iterations=1)
    return 1000 * (time.perf_counter() - start), 1000 * sum(spent)


spent = []


def timed(owner, name):
    function = getattr(owner, name)

    def wrapper(*arguments):
        start = time.perf_counter()
        function(*arguments)
        spent.append(time.perf_counter() - start)

    setattr(owner, name, wrapper)


def steps():
    screen.key("ESC", 100, 100)
    # Drawn in software, smoothing would take most of a frame and flatter the ratios.
    bpy.context.preferences.system.viewport_aa = "OFF"
    bpy.data.batch_remove(list(bpy.data.objects))
    with screen.inside(screen.area("VIEW_3D")):
        build()
    eye = screen.area("VIEW_3D").spaces[0].region_3d
    eye.view_distance = 6 * isqrt(COUNT)
    level, crate = bpy.context.scene.gltf_components_level, bpy.data.objects["Crate"]
    view = add_on("overlays.view")
    timed(view.Cache, "refresh")
    timed(view.View, "upload")
    yield 2

    def orbit():
        eye.view_distance += 0.1

    def drag():
        crate.location.x += 0.1

    print("| While | Without | With | Ratio | Of that, making figures |\n|---|--:|--:|--:|--:|")
    for name, edit in (("Orbiting", orbit), ("Dragging one object", drag)):
        samples = {"NONE": [], "ALL": []}
        for mode in [*samples] * FRAMES:
            level.overlays = mode
            frame(orbit)
            while mode == "ALL" and not all(v.cache.is_current for v in view.views.values()):
                frame(orbit)
            samples[mode].append(frame(edit))
        without, with_ = (median(total for total, _ in times) for times in samples.values())
        own = median(own for _, own in samples["ALL"])
        print(
            f"| {name} | {without:.0f} ms | {with_:.0f} ms | {with_ / without:.2f} | {own:.1f} ms |"
        )
    start = time.perf_counter()
    view.Cache().refresh(bpy.context.view_layer.depsgraph, bpy.context.scene.objects, 600)
    print(f"Making every figure: {1000 * (time.perf_counter() - start):.0f} ms")
    start = time.perf_counter()
    add_on("previews").sync()
    print(f"Checking every preview: {1000 * (time.perf_counter() - start):.0f} ms")


harness.install()
screen.run(steps())
