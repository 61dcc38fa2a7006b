"""Plays a level in a real window, by its buttons. `blender/test 3.4 4.3` runs this.

With a folder in $PICTURES, it saves screenshots there.
"""

import os
import sys
import time
from pathlib import Path

import bpy
import numpy as np
from mathutils import Euler

sys.path.insert(0, str(Path(__file__).parent))

import harness  # noqa: E402
import playing  # noqa: E402
import screen  # noqa: E402
from harness import new_cube, select  # noqa: E402
from screen import area, in_view, inside  # noqa: E402

# Less than the height of a button.
STRIDE = 14


def sidebar():
    return next(region for region in area("VIEW_3D").regions if region.type == "UI")


def command_under_pointer():
    with bpy.context.temp_override(window=screen.window(), area=area("VIEW_3D"), region=sidebar()):
        if not bpy.ops.ui.copy_python_command_button.poll():
            return ""
        bpy.ops.ui.copy_python_command_button()
    return bpy.context.window_manager.clipboard


def find(command, from_right=180):
    """The sidebar's button that runs a command. It must be in sight, this far from the edge."""
    region = sidebar()
    x = region.x + region.width - from_right
    for y in range(region.y + region.height - STRIDE, region.y, -STRIDE):
        screen.move(x, y)
        yield 0
        if f"gltf_components.{command}" in command_under_pointer():
            return x, y
    raise AssertionError(f"the sidebar shows no button for {command}")


def click(command, from_right=180):
    screen.key("LEFTMOUSE", *(yield from find(command, from_right)))
    yield


def press(name, **options):
    x, y = in_view((0, 0, 0))
    screen.window().event_simulate(name, "PRESS", x=x, y=y, **options)
    screen.window().event_simulate(name, "RELEASE", x=x, y=y)
    yield


def until(condition, what):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"{what}: {project.session.shown}"
        yield


def snap(name):
    yield
    if folder := os.environ.get("PICTURES"):
        screen.picture().save(f"{folder}/{name}-{bpy.app.version_string[:3]}.png")


def last_printed(word):
    """The numbers that the game last printed after a word."""
    lines = [line.split() for line in project.printed()]
    return next(([*map(float, rest)] for first, *rest in lines[::-1] if first == word), [])


def is_near(found, expected, tolerance=1e-3):
    return len(found) == len(expected) and np.allclose(found, expected, atol=tolerance)


def has_color_near(point, color):
    pixels = np.array(screen.picture())[::-1, :, :3] / 255
    x, y = in_view(point)
    near = pixels[y - 3 : y + 4, x - 3 : x + 4]
    return bool((np.abs(near - color).max(axis=-1) < 0.2).any())


def build_level():
    # The splash screen.
    screen.key("ESC", 100, 100)
    ground, crate, player = map(new_cube, ("Ground", "Crate", "Player"))
    ground.scale, ground.location.z = (8, 8, 1), -1
    ground.gltf_components.set("physics")
    crate.scale, crate.location, crate.rotation_euler = (0.5,) * 3, (-2, 1, 3), (0.3, 0, 0.5)
    crate.gltf_components.set("physics", body_type="DYNAMIC")
    player.scale, player.location = (0.3,) * 3, (-5, 5, 0.3)
    pole = new_cube("Pole")
    pole.scale, pole.location = (0.1, 0.1, 1), (1, 4, 1)
    select(pole)
    with inside(area("VIEW_3D")):
        bpy.ops.gltf_components.make_prefab(filepath="//../assets/props/lamp.glb")
    bpy.context.scene.cursor.location = 1, -3, 0.2
    view = area("VIEW_3D").spaces[0].region_3d
    view.view_rotation, view.view_distance = Euler((1.1, 0, 0)).to_quaternion(), 16
    view.view_location = 1, 0, 0.5
    select(crate)
    with inside(area("VIEW_3D")):
        bpy.ops.ed.undo_push(message="Level")
        bpy.ops.wm.save_mainfile()
    yield


def first_play():
    yield from click("play()")
    yield from snap("question")
    yield from press("ESC")
    project.assertEqual((project.session.current, len(project.preferences.games)), (None, 0))

    # As if the artist had typed another command, and a wrong one.
    command = "sh -c 'echo \"error: there is no track in this level\"; exit 1'"
    with inside(area("VIEW_3D")):
        options = {"folder": str(project.folder), "command": command}
        bpy.ops.gltf_components.allow_game("INVOKE_DEFAULT", **options)
    yield
    yield from press("RET")
    yield from until(lambda: project.session.shown.errors, "the game fails")
    _, y = yield from find("play()")
    screen.move(x := sidebar().x + sidebar().width - 48, y)
    yield
    screen.key("LEFTMOUSE", x, y)
    yield from snap("failure")
    yield from press("ESC")
    project.preferences.games[0].command = playing.GAME


def trail():
    yield from click("play(start='CURSOR')", from_right=88)
    trails = project.trails.values()
    yield from until(lambda: any(t.latest.position[2] < 0.1 for t in trails), "the player walks")
    (walked,) = trails
    project.assertTrue(is_near(walked.points[0], (1, 0.2, 3), 0.1), "it starts at the cursor")
    yield from snap("trail")
    project.assertTrue(has_color_near((1, -1.5, 0.2), walked.color), "its trail is drawn")
    project.assertFalse(has_color_near((3, -1.5, 0.2), walked.color))


def camera():
    view = area("VIEW_3D").spaces[0].region_3d
    bpy.context.window_manager.gltf_components_play.follows_view = True
    for view.view_distance in (12, 16):
        yield
        x, y, z = view.view_matrix.inverted().translation
        yield from until(lambda eye=(x, z, -y): is_near(last_printed("view"), eye), "the camera")
    bpy.context.window_manager.gltf_components_play.follows_view = False
    project.assertFalse(bpy.data.is_dirty, "nothing so far is an edit")
    project.assertEqual(bpy.data.objects["Player"].location.x, -5)


def keep():
    def height():
        return bpy.data.objects["Crate"].location.z

    def height_in_level():
        return last_printed("/Crate")[1]

    yield from click("keep_poses()")
    yield from until(lambda: height() < 3, "the pose is kept")
    crate = bpy.data.objects["Crate"]
    lowest = min((crate.matrix_world @ vertex.co).z for vertex in crate.data.vertices)
    project.assertTrue(is_near([height(), lowest], [0.5, 0], 0.02), "it lies flat on the ground")
    yield from until(lambda: height_in_level() < 1, "Live sends the pose")
    yield from snap("kept")
    yield from press("Z", ctrl=True)
    crate = bpy.data.objects["Crate"]
    project.assertTrue(is_near([*crate.location, *crate.rotation_euler], (-2, 1, 3, 0.3, 0, 0.5)))
    yield from until(lambda: height_in_level() == 3, "Live sends the undoing")


def prefab():
    (walked,) = project.trails.values()
    select(bpy.data.objects["lamp"])
    with inside(area("VIEW_3D")):
        bpy.ops.gltf_components.edit_prefab("INVOKE_DEFAULT")
    yield
    select(bpy.data.objects["Pole"])
    screen.move(*in_view((0, 0, 0)))
    for name, options in (("G", {}), ("Z", {}), ("TWO", {"unicode": "2"}), ("RET", {})):
        yield from press(name, **options)
    yield from until(lambda: is_near(last_printed("/lamp/Pole"), (1, 3, -4)), "the game follows")
    yield from snap("prefab")
    # The holder stands at (1, 4, 1).
    project.assertTrue(has_color_near((0, -5.5, -0.8), walked.color), "the trail stays in place")
    yield from click("leave_prefab()")


def stop():
    (walked,) = project.trails.values()
    process = project.session.current.process
    yield from click("stop()")
    yield from until(lambda: process.status is not None, "the game ends")
    yield from snap("stopped")
    project.assertTrue(has_color_near((1, -1.5, 0.2), walked.color), "the trail stays")
    project.assertEqual(
        (project.level.live, list(project.assets.rglob("*.play.json"))), (False, [])
    )
    bpy.ops.gltf_components.clear_trails()
    yield
    project.assertFalse(has_color_near((1, -1.5, 0.2), walked.color), "until it is cleared")


def open_sidebar():
    screen.hide_blender_s_panels()
    area("VIEW_3D").spaces[0].show_region_ui = True
    yield 1
    # The Level tab is the second.
    screen.key("LEFTMOUSE", sidebar().x + sidebar().width - 12, sidebar().y + sidebar().height - 72)
    yield


def session():
    for part in (build_level, open_sidebar, first_play, trail, camera, keep, prefab, stop):
        yield from part()
    print("The window test of Play passed")


if __name__ == "__main__":
    harness.install()
    project = playing.Playing()
    project.setUp()
    screen.run(session())
