"""Takes the manual's picture of the racing level.

blender/in-window blender/tests/picture.py docs/blender.png
"""

import subprocess
import sys
import tempfile
from math import radians
from pathlib import Path

import bpy
from mathutils import Euler

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE), str(HERE.parents[1] / "examples/racing")]

import author  # noqa: E402
import screen  # noqa: E402
from harness import install, select  # noqa: E402


def steps(picture):
    select(bpy.data.objects["Red"])
    yield from screen.arrange(0.76)
    view = screen.area("VIEW_3D")
    space = view.spaces[0]
    space.show_region_ui, space.show_region_toolbar, space.show_gizmo_navigate = True, False, False
    overlay = space.overlay
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = overlay.show_cursor = False
    space.lens, eye = 35, space.region_3d
    eye.view_location, eye.view_distance = (55, -38, 0), 42
    eye.view_rotation = Euler((radians(60), 0, radians(36))).to_quaternion()
    yield
    # The sidebar's second tab.
    screen.key("LEFTMOUSE", view.x + view.width - 12, view.y + view.height - 125)
    yield
    screen.move(10, 10)
    yield 3
    with screen.inside(view):
        bpy.ops.screen.screenshot(filepath=picture)


if bpy.app.background:
    author.ASSETS = Path(sys.argv[-1])
    author.MANIFEST = author.ASSETS / author.MANIFEST.name
    author.main()
else:
    assets = tempfile.mkdtemp()
    options = ["--factory-startup", "--background", "--python-exit-code", "1"]
    subprocess.run([bpy.app.binary_path, *options, "--python", __file__, "--", assets], check=True)
    install()
    bpy.ops.wm.open_mainfile(filepath=f"{assets}/race.blend", load_ui=False)
    screen.run(steps(str(Path(sys.argv[-1]).resolve())))
