"""Tries the add-on in a real window, with simulated keys. `blender/test 3.4` runs this.

If $SCREENSHOT is set, the picture for the artists' guide is written there.
"""

import json
import os
import sys
import traceback
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))

import harness  # noqa: E402
from harness import new_cube, new_object, select  # noqa: E402


def key(name, x=1000, y=200, **options):
    window = bpy.context.window_manager.windows[0]
    window.event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    window.event_simulate(name, "PRESS", x=x, y=y, **options)
    window.event_simulate(name, "RELEASE", x=x, y=y)


def inside(area):
    window = bpy.context.window_manager.windows[0]
    region = next(region for region in area.regions if region.type == "WINDOW")
    return bpy.context.temp_override(window=window, area=area, region=region)


def author(project):
    """A small scene that shows most kinds of widget."""

    def lamp(collection):
        new_cube("Pole", collection=collection).gltf_components.set("physics")

    nest, guard = new_cube("Nest"), new_object("Guard")
    guard.location = (3, 1, 0)
    nest.gltf_components.set("prefab", project.export_prefab("props/lamp.glb", lamp))
    nest.gltf_components.override("Pole", "checkpoint", order=2)
    gate = new_object("Gate")
    gate.location = (-3, 1, 0)
    gate.gltf_components.set("prefab", "//../assets/props/lamb.glb")
    select(nest)


def session(project):
    """Yields whenever Blender should handle events and redraw."""
    screen = bpy.context.window_manager.windows[0].screen
    view = next(area for area in screen.areas if area.type == "VIEW_3D")
    with inside(view):
        bpy.ops.screen.area_split(direction="VERTICAL", factor=0.55)
    yield
    editor, view = sorted((a for a in screen.areas if a.type == "VIEW_3D"), key=lambda a: -a.x)
    editor.type = "PROPERTIES"
    view.spaces[0].show_region_ui = True
    author(project)
    yield
    # Blender's own panels would push ours out of sight.
    for panel in bpy.types.Panel.__subclasses__():
        if not panel.is_registered or "gltf_components" in panel.__module__:
            continue
        if getattr(panel, "bl_context", "") == "object" or panel.bl_region_type == "UI":
            bpy.utils.unregister_class(panel)
    editor.spaces[0].context = "OBJECT"
    with inside(editor):
        bpy.ops.ed.undo_push()
    key("ESC")
    yield

    def components():
        return bpy.data.objects["Nest"].gltf_components

    place = (
        harness.add_on("project").components(bpy.data.objects["Nest"]).find(("prefab", "prefab"))
    )
    found = harness.add_on("ui.widgets").find(bpy.data.objects["Nest"], place)
    project.assertIsNotNone(found, "the panel asks for its widgets")

    with inside(editor):
        bpy.ops.gltf_components.add_component("INVOKE_DEFAULT", owner_name="Nest")
    yield
    for letter in "spaw":
        key(letter.upper(), unicode=letter)
    yield
    key("RET")
    yield
    project.assertIn("spawner", components().read(), "the search adds a component")
    key("Z", ctrl=True)
    yield
    project.assertNotIn("spawner", components().read(), "undo")
    key("Z", ctrl=True, shift=True)
    yield
    project.assertIn("spawner", components().read(), "redo")

    document = json.loads(project.manifest.read_text())
    document["components"].append({"key": "gold", "layout": "value", "type": {"kind": "bool"}})
    project.manifest.write_text(json.dumps(document))
    yield
    yield
    project.assertIn(
        "gold", harness.add_on("project").manifest.table.members, "the file is watched"
    )

    components().set(
        "spawner",
        radius=12,
        tint=(0.9, 0.3, 0.05, 1),
        guard="Guard",
        cooldown=1.5,
        trigger={"Near": {"target": "Gate"}},
        waves=[{"count": 5, "at": "Gate", "loot": ["sword"]}],
    )
    with inside(view):
        project.assert_refused("lamb.glb")
    # The sidebar's second tab.
    key("LEFTMOUSE", x=view.x + view.width - 12, y=view.y + view.height - 125)
    yield
    yield
    if picture := os.environ.get("SCREENSHOT"):
        with inside(editor):
            bpy.ops.screen.screenshot(filepath=picture)

    (project.folder / "art/old").mkdir()
    with inside(view):
        bpy.ops.wm.save_as_mainfile(filepath=str(project.folder / "art/old/level.blend"))
    yield
    project.assertEqual(project.level.manifest, "//../../components.json")
    project.assertFalse(bpy.data.is_dirty, "Save As leaves nothing to save")


def main():
    harness.install()
    bpy.context.preferences.view.show_splash = False
    project = harness.Project()
    project.setUp()
    steps = session(project)

    def step():
        try:
            next(steps)
            # Blender prints an exception in a panel or a widget, and carries on.
            project.assertIsNone(getattr(sys, "last_value", None))
            return 1.0
        except StopIteration:
            print("The window test passed")
            status = 0
        except Exception:
            traceback.print_exc()
            status = 1
        project.doCleanups()
        sys.stdout.flush()
        os._exit(status)

    bpy.app.timers.register(step, first_interval=1.0)


if __name__ == "__main__":
    main()
