"""Driving a real window, for the scripts that `blender/in-window` runs."""

import os
import sys
import traceback

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from PIL import ImageGrab


def window():
    return bpy.context.window_manager.windows[0]


def area(kind):
    return max((a for a in window().screen.areas if a.type == kind), key=lambda a: a.height)


def inside(area):
    region = next(region for region in area.regions if region.type == "WINDOW")
    return bpy.context.temp_override(window=window(), area=area, region=region)


def in_view(point):
    """Where a point of the world is in the window."""
    view = area("VIEW_3D")
    region = next(region for region in view.regions if region.type == "WINDOW")
    x, y = location_3d_to_region_2d(region, view.spaces[0].region_3d, point)
    return region.x + round(x), region.y + round(y)


def picture():
    """The window as the screen shows it. Blender's own screenshots can be blank without a GPU."""
    whole, shown = ImageGrab.grab(), window()
    bottom = whole.height - shown.y
    return whole.crop((shown.x, bottom - shown.height, shown.x + shown.width, bottom))


def move(x, y):
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)


def key(name, x, y, **options):
    move(x, y)
    window().event_simulate(name, "PRESS", x=x, y=y, **options)
    window().event_simulate(name, "RELEASE", x=x, y=y)


def close_editors():
    """Fill the window with the 3D view."""
    for kind in ("DOPESHEET_EDITOR", "OUTLINER", "PROPERTIES"):
        with inside(area(kind)):
            bpy.ops.screen.area_close()
        yield


def hide_blender_s_panels():
    """They would push ours out of sight."""
    for panel in bpy.types.Panel.__subclasses__():
        if not panel.is_registered or "gltf_components" in panel.__module__:
            continue
        if getattr(panel, "bl_context", "") == "object" or panel.bl_region_type == "UI":
            bpy.utils.unregister_class(panel)


def arrange(share):
    """Fill the window with a 3D view that has this share of it, and the Object properties."""
    yield from close_editors()
    with inside(area("VIEW_3D")):
        bpy.ops.screen.area_split(direction="VERTICAL", factor=share)
    yield
    max(window().screen.areas, key=lambda a: a.x).type = "PROPERTIES"
    hide_blender_s_panels()
    yield
    area("PROPERTIES").spaces[0].context = "OBJECT"
    # The splash screen.
    key("ESC", 100, 100)
    yield


def run(steps):
    """Run a generator that yields whenever Blender should handle events and redraw, then quit."""
    bpy.context.preferences.view.show_splash = False

    def paced():
        for seconds in steps:
            yield 0.2 if seconds is None else seconds
            # However slow the machine, Blender then goes round its main loop a few times.
            yield from [0.02] * 4

    pauses = paced()

    def step():
        try:
            seconds = next(pauses)
            # Blender prints an exception in a panel, a widget or a handler, and carries on.
            assert getattr(sys, "last_value", None) is None, sys.last_value
            return seconds
        except StopIteration:
            status = 0
        except Exception:
            traceback.print_exc()
            if file := os.environ.get("PICTURE_OF_FAILURE"):
                picture().save(file)
            status = 1
        sys.stdout.flush()
        os._exit(status)

    bpy.app.timers.register(step, first_interval=1.0, persistent=True)
