"""A part of `window.py`: dragging the handles of figures with the mouse, while Live is on."""

import bpy
import harness
import numpy as np
import screen
from harness import new_cube, select
from mathutils import Vector
from screen import area, in_view, inside


def press(name, at, value="PRESS", **options):
    screen.window().event_simulate(name, value, x=at[0], y=at[1], **options)


def hold(start, end, key=None, beside=0):
    """Press at one point of the world, or some pixels beside it, and move to another."""
    first, last = ((x + beside, y) for x, y in map(in_view, (start, end)))
    screen.move(first[0] + 30, first[1] + 30)
    yield
    screen.move(*first)
    yield
    press("LEFTMOUSE", first)
    yield
    if key:
        screen.key(key, *first)
    screen.move((first[0] + last[0]) // 2, (first[1] + last[1]) // 2)
    yield
    screen.move(*last)
    yield 0.5
    return last


def drag(start, end, **options):
    press("LEFTMOUSE", (yield from hold(start, end, **options)), "RELEASE")
    yield


def handles(project):
    bpy.data.batch_remove(list(bpy.data.objects))
    crate = new_cube("Crate")
    crate.rotation_euler.z, crate.scale = 0.4, (1.5, 0.75, 1)
    crate.gltf_components.set("physics")
    crate.gltf_components.set("sentry", posts=[[0, 0, 2.5]])
    select(crate)
    matrix, file = crate.matrix_world.copy(), project.assets / "handles.gltf"
    project.level.path, project.level.live = str(file), True
    with inside(area("VIEW_3D")):
        bpy.ops.ed.undo_push(message="Crate")
    untouched = crate.gltf_components.data
    yield 0.6

    def world(*point):
        return matrix @ Vector(point)

    def stored():
        return bpy.data.objects["Crate"].gltf_components.data

    def assert_exported(key, field, expected, why):
        found = harness.read_gltf(file)["nodes"][0]["extras"][key]
        found = found[field] if field else found
        # A pixel is a few centimetres.
        np.testing.assert_allclose(found, expected, atol=0.08, err_msg=why)

    yield from hold((0, 4, 0), (0, 3, 0))
    assert_exported("sentry", "sight", 3, "Live follows while the button is down")
    screen.key("ESC", *in_view((0, 3, 0)))
    press("LEFTMOUSE", in_view((0, 3, 0)), "RELEASE")
    yield 0.5
    project.assertEqual(stored(), untouched, "Esc leaves the default unset")
    yield from drag(world(1, 0, 0), world(1, 0, 0))
    project.assertEqual(stored(), untouched, "a click changes nothing")

    yield from drag(world(1, 0, 0), world(2, 0, 0))
    assert_exported("physics_size", None, [3, 2, 2], "a face of a turned and stretched collider")
    assert_exported("physics_offset", None, [0.5, 0, 0], "the opposite face stays")
    resized = stored()
    yield from drag(world(0, 0, 2.5), world(0, -3, 2.5), key="Y")
    assert_exported("sentry", "posts", [[0, -3, 2.5]], "a point, held to an axis")
    project.assertEqual(bpy.data.objects["Crate"].matrix_world, matrix)

    for expected, options in ((resized, {}), (untouched, {}), (resized, {"shift": True})):
        screen.key("Z", *in_view((0, 0, -3)), ctrl=True, **options)
        yield 0.6
        project.assertEqual(stored(), expected, "each drag is one step to undo")
    assert_exported("sentry", "posts", [[0, 0, 2.5]], "Live follows an undo")
    yield from drag((0, 4, 0), (0, 2, 0))
    assert_exported("sentry", "sight", 2, "a drag after an undo")

    # The dots of two equal distances are both within reach.
    bpy.data.objects["Crate"].gltf_components.set("aura", 2)
    yield
    yield from drag((0, 2, 0), (0, 4, 0), beside=10)
    yield from drag((0, 2, 0), (0, 3, 0))
    components = bpy.data.objects["Crate"].gltf_components.read()
    radii = sorted((components["aura"], components["sentry"]["sight"]))
    np.testing.assert_allclose(radii, [3, 4], atol=0.08)
    project.level.live, project.level.path = False, "//../assets/levels/level.glb"
    bpy.data.batch_remove(list(bpy.data.objects))
