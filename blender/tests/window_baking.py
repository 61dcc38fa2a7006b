"""The part of the window test in which an export waits for a bake, and is cancelled."""

import bpy
import harness
import material_gallery as gallery
import screen
from harness import select
from screen import area


def baking(project):
    baker = harness.add_on("export.looks.baker")
    bsdf = gallery.paint(rock := gallery.new_block("Rock"))
    gallery.feed(bsdf, Base_Color=gallery.noise(bsdf))
    rock.active_material.gltf_components_bake = "4096"
    select(rock)
    project.file.unlink(missing_ok=True)
    yield
    area("PROPERTIES").spaces[0].context = "MATERIAL"

    middle = area("VIEW_3D").x + 200, area("VIEW_3D").y + 200

    def export():
        screen.key("E", *middle, ctrl=True, shift=True)
        yield 0

    yield from export()
    project.assertEqual(baker.progress(), "Baking 'Rock' (1 of 1)")
    screen.key("ESC", *middle)
    yield
    project.assertEqual((baker.progress(), project.file.exists()), ("", False))
    rock.active_material.gltf_components_bake = "16"
    yield from export()
    while baker.progress():
        yield
    yield 1
    project.assertEqual(len(harness.read_gltf(project.file)["images"]), 1)
    area("PROPERTIES").spaces[0].context = "OBJECT"
    bpy.data.objects.remove(rock)
