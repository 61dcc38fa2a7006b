"""Tries the add-on in a real window, with simulated keys. `blender/test 3.4 4.3` runs this.

Its arguments, if there are any, name the parts to run.
"""

import json
import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))

import harness  # noqa: E402
import screen  # noqa: E402
from harness import new_cube, new_object, select  # noqa: E402
from running_game import RunningGame  # noqa: E402
from screen import area, in_view, inside  # noqa: E402
from test_viewing import new_doorway  # noqa: E402
from window_baking import baking  # noqa: E402
from window_handles import handles  # noqa: E402
from window_parts import parts  # noqa: E402
from window_prefabs import asset_browser, prefab_in_another_file  # noqa: E402

# How far below the top of the Properties editor the first component's first field is, and the next.
FIRST_FIELD, FIELD = 168, 23


def key(name, **options):
    screen.key(name, area("PROPERTIES").x + 300, 100, **options)


def field(index):
    """Where a field of the active object's first component is."""
    editor = area("PROPERTIES")
    return editor.x + editor.width * 2 // 3, editor.y + editor.height - FIRST_FIELD - FIELD * index


def type_into(at, text, alt=False):
    screen.move(*at)
    yield
    screen.key("RET", *at)
    yield
    for digit in text:
        screen.key(f"NUMPAD_{digit}", *at, unicode=digit)
    yield
    # Blender asks whether Alt is down when it handles Enter, so Alt is released later.
    if alt:
        screen.window().event_simulate("LEFT_ALT", "PRESS", x=at[0], y=at[1], alt=True)
    screen.window().event_simulate("RET", "PRESS", x=at[0], y=at[1], alt=alt)
    yield
    for name in ("RET", "LEFT_ALT"):
        screen.window().event_simulate(name, "RELEASE", x=at[0], y=at[1])
    yield


def choose_in_menu(at, shortcut):
    """Use a field's context menu."""
    screen.move(*at)
    yield
    screen.key("RIGHTMOUSE", *at)
    yield
    screen.window().event_simulate(shortcut, "PRESS", x=at[0], y=at[1])
    screen.window().event_simulate(shortcut, "RELEASE", x=at[0], y=at[1])
    yield


def read(name):
    return bpy.data.objects[name].gltf_components.read()


def many_objects(project):
    crate, barrel, radio, bare = (new_cube(name) for name in ("Crate", "Barrel", "Radio", "Bare"))
    crate.gltf_components.set("physics", body_type="DYNAMIC")
    barrel.gltf_components.set("boost")
    barrel.gltf_components.set("physics", friction=0.25)
    radio.gltf_components.set("sound")
    untouched = radio.gltf_components.data
    # The radio's panel is drawn once, and the barrel's never.
    select(radio)
    yield
    select(crate, barrel, radio, bare)
    yield
    mass, friction = field(2), field(3)

    def assert_physics(**fields):
        for name in ("Crate", "Barrel"):
            project.assert_holds(read(name)["physics"], fields, name)
        project.assertEqual(read("Barrel")["boost"], {"boost_speed": 10})
        project.assertEqual((radio.gltf_components.data, read("Bare")), (untouched, {}))

    yield from type_into(mass, "7", alt=True)
    assert_physics(mass=7.0)
    project.assertEqual(read("Barrel")["physics"]["friction"], 0.25)
    yield from type_into(friction, "2")
    project.assertEqual(read("Barrel")["physics"]["friction"], 0.25, "Enter alone edits one")
    yield from choose_in_menu(friction, "C")
    assert_physics(mass=7.0, friction=2.0)
    screen.move(*mass)
    yield
    screen.key("BACK_SPACE", *mass)
    yield
    yield from choose_in_menu(friction, "R")
    project.assert_holds(read("Crate")["physics"], {"mass": 1.0, "friction": 0.5}, "defaults")

    for obj in (crate, barrel):
        obj.gltf_components.remove("physics")
    crate.gltf_components.set("checkpoint", order=1, next=bare)
    barrel.gltf_components.set("checkpoint", order=2)
    yield
    yield from choose_in_menu(field(1), "C")
    project.assertEqual(read("Barrel")["checkpoint"], {"order": 2, "next": bare})
    project.assertEqual((radio.gltf_components.data, read("Bare")), (untouched, {}))
    bpy.data.batch_remove([crate, barrel, radio, bare])


def is_green_near(point):
    """Whether the window has a pixel of a sensor's colour where this point of the world is."""
    pixels = np.array(screen.picture())[::-1] / 255
    x, y = in_view(point)
    near = pixels[y - 4 : y + 5, x - 4 : x + 5]
    return bool((near[..., 1] - near[..., 0] > 0.4).any())


def viewport(project):
    def lamp(collection):
        new_cube("Pole", collection=collection).location.z = height

    height = 2
    file = project.export_prefab("props/lamp.glb", lamp)
    post, plinth, trigger = new_object("Post"), new_cube("Plinth"), new_object("Trigger")
    post.location.y, plinth.location.y, plinth.scale = -3, 3, (0.7,) * 3
    for holder in (post, plinth):
        holder.gltf_components.set("prefab", file)
    trigger.gltf_components.set("physics", physics_sensor=True)
    yield
    yield
    for holder, point in ((post, (0, -3, 2.5)), (plinth, (0, 3, 1.8))):
        screen.key("LEFTMOUSE", *in_view(point))
        yield
        yield
        project.assertEqual(list(bpy.context.view_layer.objects.selected), [holder], "a click")

    height = 4
    project.export_prefab("props/lamp.glb", lamp)
    yield 1.5
    hit = bpy.context.scene.ray_cast(bpy.context.evaluated_depsgraph_get(), (0, -3, 9), (0, 0, -1))
    project.assertAlmostEqual(hit[1].z, 5, 3, "the preview follows its file")

    project.assertTrue(is_green_near((1, 1, 1)), "the sensor is drawn")
    trigger.location.z = 2
    yield
    project.assertTrue(is_green_near((1, 1, 3)), "the overlay follows its object")
    project.level.overlays = "SELECTED"
    yield
    project.assertFalse(is_green_near((1, 1, 3)), "only the selection is drawn")
    select(trigger)
    yield
    project.assertTrue(is_green_near((1, 1, 3)), "the selection is drawn")
    project.level.overlays = "NONE"
    yield
    project.assertFalse(is_green_near((1, 1, 3)), "nothing is drawn")
    project.level.overlays = "ALL"


def prefab_tools(project):
    """By Blender's menus, with undo between."""
    view = area("VIEW_3D")
    at = view.x + view.width // 2, view.y + view.height // 2

    def search(words):
        screen.key("F3", *at)
        yield
        for letter in words:
            screen.key("SPACE" if letter == " " else letter.upper(), *at, unicode=letter)
        yield
        screen.window().event_simulate("RET", "PRESS", x=at[0], y=at[1])
        screen.window().event_simulate("RET", "RELEASE", x=at[0], y=at[1])
        yield

    def is_shown():
        holder = bpy.data.objects.get("lamp")
        return bool(holder and holder.instance_collection)

    with inside(view):
        bpy.ops.ed.undo_push()
    yield from search("prefab lamp")
    project.assertTrue(is_shown(), "Add > Prefab")
    screen.key("Z", *at, ctrl=True)
    yield
    project.assertNotIn("lamp", bpy.data.objects)
    screen.key("Z", *at, ctrl=True, shift=True)
    yield
    project.assertTrue(is_shown(), "redo")

    # Overlays are made while the viewport draws, where Blender allows little.
    with inside(view):
        bpy.ops.curve.primitive_nurbs_path_add()
        bpy.ops.mesh.primitive_monkey_add(enter_editmode=True)
    bpy.data.objects["Suzanne"].gltf_components.set("physics", shape_type="CONVEX")
    yield
    screen.key("TAB", *at)
    yield
    with inside(view):
        bpy.ops.gltf_components.make_prefab(filepath="//../assets/props/monkey.glb")
    yield
    yield from search("edit prefab")
    project.assertEqual(screen.window().scene.name, "monkey", "Edit Prefab")
    yield from search("back from prefab")
    project.assertEqual(screen.window().scene.name, "Scene", "Back")

    select(bpy.data.objects["lamp"])
    with inside(view):
        bpy.ops.ed.undo_push()
    yield from search("make instances real")
    yield
    project.assertTrue(bpy.data.objects["lamp"].children and not is_shown(), "Make Instances Real")
    screen.key("Z", *at, ctrl=True)
    yield
    project.assertTrue(is_shown() and not bpy.data.objects["lamp"].children, "undoing that")


def panel(project):
    nest, editor = new_cube("Nest"), area("PROPERTIES")
    nest.gltf_components.set("prefab", project.assets / "props/lamp.glb")
    nest.gltf_components.override("Pole", "checkpoint", order=2)
    new_object("Guard")
    new_object("Gate").gltf_components.set("prefab", "//../assets/props/lamb.glb")
    select(nest)
    with inside(editor):
        bpy.ops.ed.undo_push()
    yield

    def components():
        return bpy.data.objects["Nest"].gltf_components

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
    yield 2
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
    with inside(area("VIEW_3D")):
        project.assert_refused("lamb.glb")
    # The Level panel is drawn with its problem, in the sidebar's second tab.
    view = area("VIEW_3D")
    view.spaces[0].show_region_ui = True
    yield
    screen.key("LEFTMOUSE", view.x + view.width - 12, view.y + view.height - 125)
    yield
    yield

    (project.folder / "art/old").mkdir()
    with inside(view):
        bpy.ops.wm.save_as_mainfile(filepath=str(project.folder / "art/old/level.blend"))
    yield
    project.assertEqual(project.level.manifest, "//../../components.json")
    project.assertFalse(bpy.data.is_dirty, "Save As leaves nothing to save")


def live(project):
    """Drags an object with the mouse, while a game with hecs and rapier follows the level."""
    bpy.data.batch_remove(list(bpy.data.objects))
    crate = new_cube("Crate")
    crate.gltf_components.set("physics")
    level, file = project.level, project.assets / "live.gltf"
    level.path, view = str(file), area("VIEW_3D")
    screen.key("E", view.x + 200, view.y + 200, ctrl=True, shift=True)
    yield
    project.assertTrue(file.exists(), "the shortcut exports")
    game = RunningGame(project.assets, file.name)
    level.live = True
    with inside(view):
        bpy.ops.wm.tool_set_by_id(name="builtin.select")
        bpy.ops.ed.undo_push(message="Crate")
    yield

    def assert_followed(when):
        x, y, z = bpy.data.objects["Crate"].matrix_world.translation
        found = game.ask("where Crate")
        project.assert_holds(found["entity"], [x, z, -y], when)
        np.testing.assert_allclose(found["collider"]["min"][0], x - 1, atol=1e-4, err_msg=when)
        return found

    x, y = in_view((0, 0, 0))
    screen.move(x, y)
    screen.window().event_simulate("LEFTMOUSE", "PRESS", x=x, y=y)
    places = set()
    for step in range(1, 6):
        screen.move(x + 30 * step, y + 10 * step)
        yield 0.4
        if step == 3:
            # A new material makes Live run Blender's exporter in the middle of the drag.
            crate.data.materials.append(bpy.data.materials.new("Paint"))
            yield 1.0
        places.add(tuple(assert_followed("with the button down")["entity"]))
    screen.window().event_simulate("LEFTMOUSE", "RELEASE", x=x + 150, y=y + 50)
    yield 0.4
    project.assertGreaterEqual(len(places), 4, "the game follows during the drag")
    project.assertIn("materials", harness.read_gltf(file))
    dropped = assert_followed("dropped")
    print("The game followed the drag through", sorted(places))

    screen.key("Z", x, y, ctrl=True)
    yield 0.6
    project.assertEqual(assert_followed("undone")["entity"], [0, 0, 0])
    screen.key("Z", x, y, ctrl=True, shift=True)
    yield 0.6
    project.assertEqual(assert_followed("redone"), dropped)

    for name, options in (("TAB", {}), ("A", {}), ("G", {}), ("Z", {}), ("TWO", {"unicode": "2"})):
        screen.key(name, x, y, **options)
        yield 0.4
    raised = assert_followed("in Edit Mode")["collider"]["max"][1] - dropped["collider"]["max"][1]
    project.assertAlmostEqual(raised, 2, delta=1e-4)
    project.assertEqual(bpy.data.objects["Crate"].mode, "EDIT")
    for name in ("RET", "TAB"):
        screen.key(name, x, y)
        yield
    level = project.level
    level.live, level.path = False, "//../assets/levels/level.glb"
    game.close()
    bpy.data.objects.remove(bpy.data.objects["Crate"])


def choose_brush():
    """From 4.3 on brushes are assets, which Debian's package lacks."""
    if bpy.app.version >= (4, 3):
        (brush := bpy.data.brushes.new("Draw", mode="SCULPT")).asset_mark()
        name = f"Brush/{brush.name}"
        bpy.ops.brush.asset_activate(asset_library_type="LOCAL", relative_asset_identifier=name)


def modes(project):
    """Exports from Edit Mode and Sculpt Mode, between the artist's own steps and their undoing."""
    bpy.data.batch_remove(list(bpy.data.objects))
    new_doorway()
    new_cube("Pillar").modifiers.new("Twice", "ARRAY")
    file, at = project.assets / "modes.gltf", in_view((0, 0, 0))
    project.level.path, project.level.live = str(file), True
    select(bpy.data.objects["Wall"])
    with inside(area("VIEW_3D")):
        bpy.ops.ed.undo_push(message="Wall")
    yield 0.6
    finished = file.read_bytes()

    def press(*names, **options):
        for name in names:
            screen.key(name, *at, **options, **({"unicode": "2"} if name == "TWO" else {}))
            yield 0.4

    def export(mode):
        yield from press("E", ctrl=True, shift=True)
        project.assertEqual(bpy.context.object.mode, mode)
        return file.read_bytes()

    with inside(area("VIEW_3D")):
        bpy.ops.view3d.localview(frame_selected=False)
    yield
    project.assertTrue(area("VIEW_3D").spaces[0].local_view)
    project.assertEqual((yield from export("OBJECT")), finished, "local view")
    with inside(area("VIEW_3D")):
        bpy.ops.view3d.localview(frame_selected=False)
    yield from press("TAB", "A", "S", "Z", "TWO", "RET")
    project.assertEqual(file.read_bytes(), finished, "Live keeps the doorway")
    taller = yield from export("EDIT")
    project.assertNotEqual(taller, finished)
    yield from press("Z", ctrl=True)
    project.assertEqual((yield from export("EDIT")), finished, "undo after an export")
    yield from press("Z", ctrl=True, shift=True)
    yield from press("TAB")
    project.assertEqual(file.read_bytes(), taller, "redo, and Live in Object Mode")

    def stroke():
        screen.move(*at)
        screen.window().event_simulate("LEFTMOUSE", "PRESS", x=at[0], y=at[1])
        for step in range(6):
            screen.move(at[0] + 6 * step, at[1])
            yield 0.1
        screen.window().event_simulate("LEFTMOUSE", "RELEASE", x=at[0] + 30, y=at[1])
        yield 0.4

    for has_multires in (True, False):
        bpy.data.batch_remove(list(bpy.data.objects))
        with inside(area("VIEW_3D")):
            bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=4)
            if has_multires:
                bpy.context.object.modifiers.new("Detail", "MULTIRES")
                bpy.ops.object.multires_subdivide(modifier="Detail")
            bpy.ops.ed.undo_push(message="Hill")
            bpy.ops.object.mode_set("EXEC_DEFAULT", True, mode="SCULPT")
            choose_brush()
            if not has_multires:
                bpy.context.object.data.uv_layers.remove(bpy.context.object.data.uv_layers[0])
                bpy.ops.sculpt.dynamic_topology_toggle("EXEC_DEFAULT", True)
        yield 1.0
        exports = [(yield from export("SCULPT"))]
        for _ in range(2):
            yield from stroke()
            exports.append((yield from export("SCULPT")))
        project.assertEqual(len(set(exports)), 3, "each stroke is exported")
        yield from press("Z", ctrl=True)
        exports.append((yield from export("SCULPT")))
        project.assertNotEqual(exports[3], exports[2], "and so is its undoing")
        project.assertEqual(bpy.context.object.use_dynamic_topology_sculpting, not has_multires)
        with inside(area("VIEW_3D")):
            bpy.ops.object.mode_set(mode="OBJECT")
    project.level.live, project.level.path = False, "//../assets/levels/level.glb"
    bpy.data.batch_remove(list(bpy.data.objects))


def session(project):
    # Without an active object, the Properties editor has no Object tab.
    select(new_object("First"))
    yield from screen.arrange(0.6)
    named = sys.argv[sys.argv.index("--") + 1 :]
    in_one_file = (many_objects, viewport, handles, live, modes, baking, prefab_tools, parts, panel)
    for part in (*in_one_file, asset_browser, prefab_in_another_file):
        if part.__name__ in named or not named:
            yield from part(project)
    print("The window test passed")


if __name__ == "__main__":
    harness.install()
    project = harness.Project()
    project.setUp()
    screen.run(session(project))
