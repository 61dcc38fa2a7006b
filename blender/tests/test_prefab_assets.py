"""Prefabs in the Asset Browser."""

import bpy
import numpy as np
from harness import Project, add_on, new_cube, new_object, select
from test_prefab_files import hold

operators = bpy.ops.gltf_components


def listed():
    operators.browse_prefabs()
    return {obj.name: obj for obj in bpy.data.objects if obj.asset_data}


def thumbnail(entry):
    return np.reshape(entry.preview.image_pixels_float, (*entry.preview.image_size, 4))


def new_paint(color=(1, 1, 1, 1), image=None):
    material = bpy.data.materials.new("Paint")
    material.use_nodes = True
    tree = material.node_tree
    base = tree.nodes["Principled BSDF"].inputs["Base Color"]
    base.default_value = color
    if image:
        texture = tree.nodes.new("ShaderNodeTexImage")
        texture.image = image
        tree.links.new(texture.outputs["Color"], base)
    return material


def painted_cube(color, height=0):
    def author(collection):
        cube = new_cube("Cube", collection=collection)
        cube.location.z = height
        cube.data.materials.append(new_paint(color))

    return author


class Assets(Project):
    def setUp(self):
        super().setUp()
        self.bulb = self.export_prefab("props/bulb.glb", painted_cube((1, 0, 0, 1), 4))

        def lamp(collection):
            painted_cube((0, 0, 1, 1))(collection)
            hold("Socket", self.bulb, collection=collection)

        self.lamp = self.export_prefab("props/lamp.glb", lamp)

    def assert_colors(self, pixels, expected):
        """Each of these channels is the only one of the pixel at that share of the height."""
        for share, channel in expected.items():
            pixel = pixels[int(len(pixels) * share), len(pixels) // 2]
            self.assertEqual(np.flatnonzero(pixel > 0.1).tolist(), [channel, 3], share)

    def test_the_list_follows_the_files(self):
        self.level.export()
        self.export_prefab("levels/lamp.glb", lambda into: new_object("Spot", collection=into))
        (self.assets / "broken.glb").write_text("glTF")
        self.assertEqual(
            listed().keys(), {"bulb.glb", "props/lamp.glb", "levels/lamp.glb", "broken.glb"}
        )
        self.bulb.unlink()
        self.assertNotIn("bulb.glb", listed())

    def test_a_thumbnail_shows_nested_prefabs_and_follows_them(self):
        pixels = thumbnail(listed()["lamp.glb"])
        self.assert_colors(pixels, {0.2: 2, 0.8: 0})
        self.assertEqual((pixels[0, 0, 3], pixels[80, 80, 3]), (0, 0))
        self.export_prefab("props/bulb.glb", painted_cube((0, 1, 0, 1), 4))
        self.assert_colors(thumbnail(listed()["lamp.glb"]), {0.2: 2, 0.8: 1})

    def test_a_thumbnail_shows_textures(self):
        image = bpy.data.images.new("Flag", 1, 8)
        image.pixels = [1, 0, 0, 1] * 4 + [0, 1, 0, 1] * 4
        image.pack()

        def flag(collection):
            mesh = bpy.data.meshes.new("Flag")
            mesh.from_pydata([(0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1)], [], [range(4)])
            mesh.uv_layers.new()
            mesh.materials.append(new_paint(image=image))
            new_object("Flag", mesh, collection=collection)

        self.export_prefab("flag.glb", flag)
        self.assert_colors(thumbnail(listed()["flag.glb"]), {0.3: 0, 0.7: 1})

    def test_what_is_dragged_in_is_a_holder_and_the_list_is_not_saved(self):
        entries = listed()
        # These are what a drop on the viewport runs, and what one on the Outliner does.
        bpy.ops.object.add_named(name="lamp.glb")
        bpy.context.scene.collection.objects.link(entries["bulb.glb"])
        add_on("prefab_tools.assets")._poll()
        listed()
        self.reopen()
        self.assertEqual(bpy.data.objects.keys(), ["bulb", "lamp"])
        self.assertEqual([obj for obj in bpy.data.objects if obj.asset_data], [])
        self.assertEqual(
            self.exported(),
            {name: {"prefab": f"../props/{name}.glb"} for name in ("bulb", "lamp")},
        )
        self.assertIn("lamp/Socket/Cube", self.loaded_components())

    def test_the_artists_own_assets_are_left_alone(self):
        hold("Lantern", self.lamp).asset_mark()
        listed()
        add_on("prefab_tools.assets").clear()
        self.assertEqual([obj.name for obj in bpy.data.objects if obj.asset_data], ["Lantern"])

    def test_an_entry_does_not_count_as_a_holder_of_a_prefab_that_was_undone(self):
        file = str(self.assets / "crate.glb")
        select(new_cube("Crate"))
        bpy.ops.ed.undo_push()
        operators.make_prefab(filepath=file)
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()
        self.assertIn("crate.glb", listed())
        self.assertEqual(operators.make_prefab(filepath=file), {"FINISHED"})
