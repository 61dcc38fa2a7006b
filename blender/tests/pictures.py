"""The screenshots in the README and the manual. `blender/take-pictures` starts this."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from math import radians
from pathlib import Path

import bpy
from mathutils import Euler

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE), str(HERE / "tutorials"), str(HERE.parents[1] / "examples/racing")]

import author  # noqa: E402
import building  # noqa: E402
import screen  # noqa: E402
from harness import REPOSITORY, enter, install, select  # noqa: E402
from PIL import ImageGrab  # noqa: E402
from reader import Reader, level, run  # noqa: E402

# In pixels. The game has the rest of the screen.
BLENDER_WIDTH = 960
# How far below the top of the 3D view the sidebar's Level tab is.
LEVEL_TAB = 125


def game_colours(picture):
    """Each colour in the game's window, after the number of its pixels."""
    game = picture.crop((BLENDER_WIDTH, 0, *picture.size))
    return game.getcolors(game.width * game.height)


def drawn_pixels(picture):
    counts = [count for count, _ in game_colours(picture)]
    return sum(counts) - max(counts)


def rivals_pixels(picture):
    """How much is seen of the yellow car or the blue one, whichever is less."""
    colours = game_colours(picture)
    yellow = sum(count for count, (r, g, b) in colours if min(r, g) > 1.6 * b)
    return min(yellow, sum(count for count, (r, _, b) in colours if b > 2 * r))


def shoot(path, tries=1, best=drawn_pixels):
    screen.move(10, 10)
    yield 3
    # Bevy draws nothing until Mesa has compiled its shaders.
    while drawn_pixels(ImageGrab.grab()) < 20_000:
        yield 1
    pictures = []
    for _ in range(tries):
        yield 2
        pictures.append(ImageGrab.grab())
    file = REPOSITORY / "docs" / path
    max(pictures, key=best).save(file)
    run("pngquant", "--force", "--strip", "--speed=1", "--nofs", f"--output={file}", file)


def place_window(search, left, right):
    window = run("xdotool", "search", "--sync", "--onlyvisible", *search).split()[0]
    run("xdotool", "windowmove", window, str(left), "0")
    run("xdotool", "windowsize", window, str(right - left), str(ImageGrab.grab().height))


def place_game(process):
    place_window(["--pid", str(process.pid)], BLENDER_WIDTH, ImageGrab.grab().width)


def look(at, distance, tilt, turn):
    eye = screen.area("VIEW_3D").spaces[0].region_3d
    eye.view_location, eye.view_distance = at, distance
    eye.view_rotation = Euler((radians(tilt), 0, radians(turn))).to_quaternion()


def open_level_tab(wider_by=0):
    view = screen.area("VIEW_3D")
    view.spaces[0].show_region_ui, view.spaces[0].show_region_toolbar = True, False
    view.spaces[0].show_gizmo_navigate = False
    yield 1
    sidebar = next(region for region in view.regions if region.type == "UI")
    screen.key("LEFTMOUSE", view.x + view.width - 12, view.y + view.height - LEVEL_TAB)
    yield
    if wider_by:
        edge, y = sidebar.x + 8, view.y + view.height - 200
        screen.move(edge, y)
        yield
        screen.window().event_simulate("LEFTMOUSE", "PRESS", x=edge, y=y)
        yield
        screen.move(edge - wider_by, y)
        yield
        screen.window().event_simulate("LEFTMOUSE", "RELEASE", x=edge - wider_by, y=y)
        yield


def beside_the_game():
    """Leave Blender a 3D view with its sidebar, on the left of the screen."""
    place_window(["--name", "Blender"], 0, BLENDER_WIDTH)
    yield 1
    yield from screen.close_editors()
    screen.hide_blender_s_panels()
    yield from open_level_tab(wider_by=70)


def open_race(folder):
    options = ["--factory-startup", "--background", "--python-exit-code", "1"]
    run(bpy.app.binary_path, *options, "--python", __file__, "--", folder)
    bpy.ops.wm.open_mainfile(filepath=f"{folder}/race.blend", load_ui=False)
    select(bpy.data.objects["Red"])
    space = screen.area("VIEW_3D").spaces[0]
    overlay, space.lens = space.overlay, 35
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = overlay.show_cursor = False


def fold(*names):
    """Close these panels of the sidebar, before it is first drawn."""
    for name in names:
        panel = getattr(bpy.types, f"GLTF_COMPONENTS_PT_{name}_sidebar")
        bpy.utils.unregister_class(panel)
        panel.bl_options = {"DEFAULT_CLOSED"}
        bpy.utils.register_class(panel)


def viewport(_folder):
    fold("object")
    yield from screen.arrange(0.76)
    look((55, -38, 0), 42, 60, 36)
    yield from open_level_tab()
    yield from shoot("blender.png")


def race(folder):
    fold("level_viewport", "level_counts")
    yield from beside_the_game()
    look((56.5, -35, 0), 40, 62, 36)
    shutil.copy(REPOSITORY / "examples/racing/assets/sounds.json", folder)
    level().live = True
    program = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target")) / "debug/racing-bevy"
    game = subprocess.Popen([program, f"{folder}/race.glb"])
    try:
        place_game(game)
        # This live edit lets the others overtake the car that the camera follows.
        speed = ("prefab", "prefab_overrides", "Car", "driver", "top_speed")
        enter(bpy.data.objects["Red"], *speed, value=8)
        yield from shoot("images/blender-and-game.png", tries=15, best=rivals_pixels)
    finally:
        game.kill()


def tutorial(folder):
    reader = Reader("tutorial.md", folder, partial(building.with_our_bevy, has_window=True))
    yield from beside_the_game()
    look((1.6, 3, 0), 13, 72, 62)
    try:
        for until, name in (
            ("Switch on **Live**", "connect"),
            ("Set **Speed**", "spin"),
            ("pick an object", "error"),
            ("Set **Radius**", "orbit"),
        ):
            reader.follow(until)
            place_game(reader.game)
            yield 5
            yield from shoot(f"images/tutorial-{name}.png", tries=10 if name == "orbit" else 1)
    finally:
        reader.stop_game()


if bpy.app.background:
    author.ASSETS = Path(sys.argv[-1])
    author.MANIFEST = author.ASSETS / author.MANIFEST.name
    author.main()
else:
    subject = {"viewport": viewport, "race": race, "tutorial": tutorial}[sys.argv[-1]]
    scratch = tempfile.mkdtemp()
    install()
    if subject is not tutorial:
        open_race(scratch)
    screen.run(subject(scratch))
