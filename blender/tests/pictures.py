"""The screenshots in the README and the manual. `blender/take-pictures` starts this."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from math import radians
from pathlib import Path

import bpy
from mathutils import Euler

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE), str(HERE / "tutorials")]

import building  # noqa: E402
import screen  # noqa: E402
from harness import REPOSITORY, install, select  # noqa: E402
from PIL import ImageChops, ImageGrab  # noqa: E402
from reader import Reader, level, run  # noqa: E402

# In pixels. The game has the rest of the screen.
BLENDER_WIDTH = 1060
# How far below the top of the 3D view the sidebar's Level tab is.
LEVEL_TAB = 125
# Blender and Bevy both draw a little more each time that Mesa has compiled a shader.
# A busy machine needs longer.
STILL_SECONDS = int(os.environ.get("STILL_SECONDS", 30))


def settle():
    """Wait until the screen has hardly changed for a while."""
    before, since = ImageGrab.grab().reduce(100), time.monotonic()
    while time.monotonic() - since < STILL_SECONDS:
        yield 2
        now = ImageGrab.grab().reduce(100)
        if ImageChops.difference(now, before).convert("L").getextrema()[1] > 40:
            before, since = now, time.monotonic()


def shoot(path):
    screen.move(10, 10)
    yield from settle()
    file = REPOSITORY / "docs" / path
    if file.suffix == ".jpg":
        ImageGrab.grab().save(file, quality=90, subsampling=0)
    else:
        ImageGrab.grab().save(file)
        run("pngquant", "--force", "--strip", "--speed=1", "--nofs", f"--output={file}", file)


def place_window(search, left, right):
    window = run("xdotool", "search", "--sync", "--onlyvisible", *search).split()[0]
    run("xdotool", "windowmove", window, str(left), "0")
    run("xdotool", "windowsize", window, str(right - left), str(ImageGrab.grab().height))


def place_game(title):
    place_window(["--name", title], BLENDER_WIDTH, ImageGrab.grab().width)


def look(at, distance, tilt, turn):
    eye = screen.area("VIEW_3D").spaces[0].region_3d
    eye.view_location, eye.view_distance = at, distance
    eye.view_rotation = Euler((radians(tilt), 0, radians(turn))).to_quaternion()


def open_level_tab():
    view = screen.area("VIEW_3D")
    view.spaces[0].show_region_ui, view.spaces[0].show_region_toolbar = True, False
    view.spaces[0].show_gizmo_navigate = False
    yield 1
    screen.key("LEFTMOUSE", view.x + view.width - 12, view.y + view.height - LEVEL_TAB)
    yield


def beside_the_game():
    """Leave Blender a 3D view with its sidebar, on the left of the screen."""
    place_window(["--name", "Blender"], 0, BLENDER_WIDTH)
    yield 1
    yield from screen.close_editors()
    screen.hide_blender_s_panels()
    yield from open_level_tab()


def clear_view():
    space = screen.area("VIEW_3D").spaces[0]
    overlay, space.show_region_tool_header = space.overlay, False
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = overlay.show_cursor = False
    overlay.show_text = overlay.show_extras = overlay.show_relationship_lines = False
    return space


def look_through_the_camera(zoom):
    """The Rendered view, with the camera's picture in the middle of what the sidebar leaves."""
    space, scene = clear_view(), bpy.context.scene
    scene.camera.data.show_passepartout, scene.eevee.taa_samples = False, 8
    eye, space.shading.type = space.region_3d, "RENDERED"
    eye.view_perspective, eye.view_camera_zoom, eye.view_camera_offset = "CAMERA", zoom, (0.07, 0)


def open_example(name, level_name, folder):
    options = ["--factory-startup", "--background", "--python-exit-code", "1"]
    run(bpy.app.binary_path, *options, "--python", __file__, "--", name, folder)
    bpy.ops.wm.open_mainfile(filepath=f"{folder}/{level_name}.blend", load_ui=False)


def author_example(name, folder):
    sys.path.append(str(REPOSITORY / "examples" / name))
    import author

    if name == "island":
        author.main(folder)
    else:
        author.ASSETS, author.MANIFEST = folder, folder / author.MANIFEST.name
        author.main()


def viewport(_folder):
    select(bpy.data.objects["Red"])
    clear_view().lens = 35
    yield from screen.close_editors()
    screen.hide_blender_s_panels()
    look((55, -38, 0), 42, 60, 36)
    yield from open_level_tab()
    yield from shoot("blender.png")


def island(folder):
    select(bpy.data.objects["Sails"])
    level().manifest = str(REPOSITORY / "blender/gltf_components/builtins.json")
    level().overlays, level().live = "SELECTED", True
    yield from beside_the_game()
    look_through_the_camera(zoom=14)
    yield from settle()
    game = subprocess.Popen([os.environ["VIEWER"], f"{folder}/island.gltf"])
    try:
        place_game("island.gltf")
        yield from shoot("images/blender-and-game.jpg")
    finally:
        game.kill()


def tutorial(folder):
    reader = Reader("tutorial.md", folder, partial(building.with_our_bevy, has_window=True))
    yield from beside_the_game()
    look((0, 0.8, 0), 11, 65, 47)
    try:
        reader.follow("Set **Speed**")
        place_game("^spinner$")
        yield from shoot("images/tutorial-spin.png")
        reader.follow("Press **Play**")
        select(bpy.data.objects["Cube.001"])
        look_through_the_camera(zoom=30)
        place_game("^spinner$")
        yield from shoot("images/tutorial-play.jpg")
    finally:
        reader.stop_game()


if bpy.app.background:
    author_example(sys.argv[-2], Path(sys.argv[-1]))
else:
    subject = {"viewport": viewport, "island": island, "tutorial": tutorial}[sys.argv[-1]]
    scratch = tempfile.mkdtemp()
    install()
    if subject is viewport:
        open_example("racing", "race", scratch)
    elif subject is island:
        open_example("island", "island", scratch)
    screen.run(subject(scratch))
