"""Live follows the edits that Blender does not report, and looks for them cheaply."""

import sys
import unittest.mock

import bpy
import ingredients as make
from drawing import Gltf
from harness import Project, add_on, new_cube, new_object
from random_scenes import assert_same_level, export_uncached


class Unreported(Project):
    def idle(self):
        self.level.live = True
        for _ in range(3):
            self.level.sync()
        return self.file.read_bytes()

    def assert_followed(self, edit):
        before = self.idle()
        edit()
        self.assertNotEqual(self.idle(), before)
        self.assertEqual(export_uncached(fresh := self.assets / "fresh/level.glb").errors, [])
        assert_same_level(self.file, fresh, "Live")

    def test_the_light_camera_and_material_of_disabled_objects(self):
        lamp = new_object("Lamp", bpy.data.lights.new("Lamp", "POINT"))
        eye = new_object("Eye", bpy.data.cameras.new("Eye"))
        (crate := new_cube("Crate")).data.materials.append(paint := make.new_material("Paint"))
        new_cube("Shade", parent=lamp)
        for obj in (lamp, eye, crate):
            obj.hide_viewport = True
        roughness = make.shader(paint).inputs["Roughness"]
        self.assert_followed(lambda: setattr(lamp.data, "energy", 500))
        self.assert_followed(lambda: setattr(eye.data, "lens", 20))
        self.assert_followed(lambda: setattr(roughness, "default_value", 0.1))
        self.assert_followed(lambda: setattr(paint, "name", "Varnish"))

    def test_a_texture_that_is_replaced_on_disk(self):
        new_cube("Crate").data.materials.append(paint := make.new_material("Paint"))
        bpy.data.meshes["Crate"].uv_layers.new()
        image = make.new_image(file := self.folder / "wood.png")
        image.colorspace_settings.name = "Non-Color"
        # This channel has to move to another, so the pixels are read and not the file.
        red = make.add_node(paint, "SeparateColor", "Roughness")
        make.add_node(paint, "TexImage", red.inputs[0], image=image)
        make.new_image(other := self.folder / "other.png", seed=1)
        self.assert_followed(lambda: other.replace(file))

    def test_a_control_point_of_an_f_modifier(self):
        make.animate(lift := new_cube("Lift"), "location", (1, (0, 0, 0)), (9, (0, 0, 1)))
        curves = add_on("export.scene.contents").action_curves(lift.animation_data.action)
        point = list(curves)[2].modifiers.new("ENVELOPE").control_points.add(5)
        self.level.export()
        before = self.file.read_bytes()
        point.max = 4
        self.level.export()
        self.assertNotEqual(self.file.read_bytes(), before)

    def test_a_hidden_object_follows_a_visible_mesh_that_an_idle_sync_does_not_read(self):
        terrain = new_cube("Terrain")
        new_object("Lamp", bpy.data.lights.new("Lamp", "POINT"), terrain).hide_set(True)
        (moss := new_cube("Moss")).modifiers.new("Cling", "SHRINKWRAP").target = terrain
        moss.hide_viewport = True
        self.assert_followed(
            lambda: terrain.data.transform(terrain.matrix_world * 0.5) or terrain.data.update()
        )
        module = add_on("export.scene.fingerprint")
        with unittest.mock.patch.object(module, "MeshArrays", wraps=module.MeshArrays) as reader:
            self.idle()
        self.assertEqual({call.args[0].name for call in reader.call_args_list}, {"Moss"})

    def test_a_hidden_object_with_more_ancestors_than_python_has_frames(self):
        last = None
        for index in range(sys.getrecursionlimit()):
            last = new_object(f"Link{index}", parent=last)
        (hook := new_cube("Hook", parent=last)).modifiers.new("Twice", "ARRAY")
        hook.hide_set(True)
        self.idle()
        self.assertEqual(len(Gltf(self.file).nodes), sys.getrecursionlimit() + 1)
