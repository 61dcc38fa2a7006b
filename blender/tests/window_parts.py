"""The part of the window test in which parts are listed, dragged and hidden."""

import bpy
import numpy as np
import screen
from bpy_extras.view3d_utils import location_3d_to_region_2d
from drawing import in_viewport
from harness import new_instance, new_object, press, select
from screen import area, inside
from test_parts import IN_COLLECTION, IN_PREFAB, lamp, material, plain


def drag(place, pixels):
    """Drag upwards whatever is at a place in the world."""
    view = area("VIEW_3D")
    region = next(region for region in view.regions if region.type == "WINDOW")
    x, y = location_3d_to_region_2d(region, view.spaces[0].region_3d, place)
    x, y = round(region.x + x), round(region.y + y)
    for step in (-2, 0):
        screen.move(x + step, y)
        yield
    screen.window().event_simulate("LEFTMOUSE", "PRESS", x=x, y=y)
    yield
    for step in (1, 2, 3):
        screen.move(x, y + pixels * step // 3)
        yield
    screen.window().event_simulate("LEFTMOUSE", "RELEASE", x=x, y=y + pixels)
    yield


def parts(project):
    bpy.data.batch_remove(list(bpy.data.objects))
    file = project.export_prefab("props/post.glb", lamp)
    bpy.data.batch_remove(list(bpy.data.materials))
    lamp(kit := bpy.data.collections.new("Lamp"))
    new_object("Holder").gltf_components.set("prefab", file)
    new_instance("Instance", kit).location.x = 6
    material("Red", (1, 0, 0, 1)).diffuse_color = (1, 0, 0, 1)
    with inside(area("VIEW_3D")):
        bpy.ops.view3d.view_axis(type="FRONT")
    view = area("VIEW_3D").spaces[0].region_3d
    view.view_location, view.view_distance = (4, 0, 3), 25

    def top():
        return plain(in_viewport())[""][..., 2].max()

    for name, path, x in (("Holder", IN_PREFAB, 0), ("Instance", IN_COLLECTION, 6)):
        select(holder := bpy.data.objects[name])
        press("collapse", holder, *path, "Pole")
        press("pick_material", holder, *path, "Pole", own="Steel", material="Red")
        yield 1
        with inside(area("VIEW_3D")):
            bpy.ops.ed.undo_push(message="Painted")
        before = top()
        yield from drag((x, 0, 3), 60)
        stored = holder.gltf_components.read()
        for step in (*path, "Pole", "prefab_transform", "location"):
            stored = stored[step]
        project.assertGreater(stored[2], 4)
        np.testing.assert_allclose([*stored[:2], top()], [0, 0, stored[2] + 1], atol=0.05)
        screen.key("Z", area("VIEW_3D").x + 100, area("VIEW_3D").y + 100, ctrl=True)
        yield 1
        project.assertAlmostEqual(top(), before, places=4)
    bpy.data.batch_remove([*bpy.data.objects, bpy.data.collections["Lamp"]])
