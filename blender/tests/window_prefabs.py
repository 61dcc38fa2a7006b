"""The parts of the window test in which a prefab is dragged in, and changed in its own .blend."""

import json
import time

import bpy
import numpy as np
import screen
from harness import new_cube, read_gltf, select
from screen import area, inside
from test_prefab_assets import painted_cube
from test_prefab_files import hold


def middle():
    view = area("VIEW_3D")
    return view.x + view.width // 2, view.y + view.height // 2


def until(condition):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        if found := condition():
            return found
        yield
    raise AssertionError("it never happened")


def find_in_browser(channel):
    """The middle of what the Asset Browser shows in pure red or green, if it does."""
    browser = area("FILE_BROWSER")
    pixels = np.array(screen.picture())[::-1][browser.y :, browser.x :, :3].astype(int)
    pixels = pixels[: browser.height, : browser.width]
    rows, columns = np.nonzero((pixels[..., channel] > 150) & (pixels.sum(axis=2) < 270))
    return len(rows) > 500 and (browser.x + int(columns.mean()), browser.y + int(rows.mean()))


def start_again(project):
    """With an empty project, and Blender's first layout."""
    project.setUp()
    yield


def asset_browser(project):
    yield from start_again(project)
    project.export_prefab("props/brick.glb", painted_cube((1, 0, 0, 1)))
    with inside(area("VIEW_3D")):
        bpy.ops.gltf_components.browse_prefabs("INVOKE_DEFAULT")
    yield from until(lambda: find_in_browser(0))
    project.export_prefab("props/brick.glb", painted_cube((0, 1, 0, 1)))
    start = yield from until(lambda: find_in_browser(1))

    screen.move(*start)
    yield
    screen.window().event_simulate("LEFTMOUSE", "PRESS", x=start[0], y=start[1])
    # A drag has to begin while the pointer is still over the thumbnail.
    for x, y in np.linspace(start, middle(), 30)[[1, 2, 3, 20, 28, 29]].astype(int).tolist():
        yield
        screen.move(x, y)
    yield
    screen.window().event_simulate("LEFTMOUSE", "RELEASE", x=x, y=y)
    brick = yield from until(lambda: bpy.data.objects.get("brick"))
    project.assertEqual(project.exported()["brick"], {"prefab": "../props/brick.glb"})
    # A simulated drag gives any asset a scale of 0 in Blender 3.4.
    if bpy.app.version >= (4, 0):
        project.assertEqual(brick.scale[:], (1, 1, 1))

    with inside(area("FILE_BROWSER")):
        bpy.ops.screen.area_close()
    yield from until(lambda: "brick.glb" not in bpy.data.objects)


def prefab_in_another_file(project):
    yield from start_again(project)
    level, file = project.blend, project.assets / "props/bench.glb"
    project.level.path, project.blend = str(file), level.with_name("bench.blend")
    new_cube("Seat")
    project.save()
    project.level.export()
    bpy.data.objects.remove(bpy.data.objects["Seat"])
    project.level.path, project.blend = "//../assets/levels/level.glb", level
    project.save()
    new_cube("Wall").location.x = 4
    select(hold("Bench", file))
    bpy.context.view_layer.objects.active.rotation_euler.z = 1
    project.level.live = True
    with inside(area("VIEW_3D")):
        bpy.ops.ed.undo_push()
        bpy.ops.gltf_components.edit_prefab("INVOKE_DEFAULT")
    yield 1.0
    project.assertEqual(bpy.data.filepath, str(level), "Blender asks whether to save")
    screen.key("RET", screen.window().width // 2, screen.window().height // 2)
    yield from until(lambda: "Seat" in bpy.data.objects)
    yield 1.0
    project.assertFalse(bpy.data.is_dirty)

    with inside(area("VIEW_3D")):
        bpy.ops.mesh.primitive_cone_add("EXEC_DEFAULT", True)
    yield from until(lambda: "Cone" in {node["name"] for node in read_gltf(file)["nodes"]})
    with inside(area("VIEW_3D")):
        bpy.ops.gltf_components.leave_prefab("INVOKE_DEFAULT")
    yield from until(lambda: "Wall" in bpy.data.objects)
    project.assertEqual(screen.window().view_layer.objects.active.name, "Bench")
    with bpy.data.libraries.load(str(level.with_name("bench.blend"))) as (saved, _):
        project.assertIn("Cone", saved.objects)

    bpy.data.objects["Bench"].gltf_components.override("Seat", "health", 4)
    path = json.dumps(("prefab", "prefab_overrides", "Seat"))
    screen.move(*middle())
    yield
    with inside(area("VIEW_3D")):
        bpy.ops.gltf_components.apply_override("INVOKE_DEFAULT", owner_name="Bench", path=path)
    yield
    screen.key("RET", *middle())
    yield from until(lambda: "Seat" not in bpy.data.objects["Bench"].gltf_components.data)
    project.assertEqual(project.loaded_components()["Bench/Seat"]["health"], 4)
