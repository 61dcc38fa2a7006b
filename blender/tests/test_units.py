"""A level is in metres, whatever the scene's Unit Scale."""

import bpy
import ingredients as make
import numpy as np
from drawing import Gltf, assert_same_picture, in_viewport, validation_errors
from harness import Project, add_on, enter, figures, new_cube, new_object, widget


def set_scale(metres):
    bpy.context.scene.unit_settings.scale_length = metres


def scaled(picture, factor):
    return {name: triangles * factor for name, triangles in picture.items()}


class Units(Project):
    def test_shapes_skins_and_motion_are_in_metres_after_a_change_under_live(self):
        rig, door = make.new_rig("Rig"), new_cube("Door")
        rig.location.x, door.scale.x = 4, 3
        make.add_shape_key(make.new_skinned("Body", rig))
        make.animate(rig.pose.bones["Arm"], "location", (1, (0, 0, 0)), (5, (1, 2, 0)))
        make.animate(door, "location", (1, (1, 0, 0)), (5, (1, 0, 3)))
        new_cube("Sign", parent=door).rotation_euler.z = 0.5
        new_cube("Rock").location.y = 7
        self.level.live = True
        for metres in (1, 0.25, 10):
            set_scale(metres)
            self.level.sync()
            for frame in (5, 1):
                bpy.context.scene.frame_set(frame)
                found = Gltf(self.file).triangles(frame / bpy.context.scene.render.fps)
                assert_same_picture(scaled(found, 1 / metres), in_viewport())
        self.assertEqual(validation_errors(self.file), [])

    def test_lengths_and_speeds_are_converted_and_the_rest_is_not(self):
        set_scale(0.01)
        crate, sensor = new_cube("Crate"), new_object("Sensor")
        crate.gltf_components.set(
            "physics", body_type="DYNAMIC", mass=10, physics_linear_velocity=(300, 0, 0)
        )
        crate.gltf_components.set("spawner", radius=4000, cooldown=3)
        sensor.empty_display_size = 200
        sensor["physics"], sensor["Physics Offset"] = True, (100, 0, 0)
        new_object("Plain").gltf_components.set("spawner")
        make.new_road("Road", ((0, 0, 0), (5000, 0, 0)), depth=0)
        self.assertEqual(self.level.export(), [])
        loaded = self.loaded_components()
        self.assert_holds(loaded["Crate"]["spawner"], {"radius": 40, "cooldown": 3})
        self.assert_holds(loaded["Crate"]["physics"], {"mass": 10})
        self.assertEqual(self.extras()["Crate"]["physics_linear_velocity"], [3, 0, 0])
        shape = loaded["Sensor"]["physics"]["shape"]
        self.assert_holds(shape, {"center": [1, 0, 0], "half_extents": [2, 2, 2]})
        self.assertEqual(loaded["Plain"]["spawner"]["radius"], 2)
        self.assertAlmostEqual(self.load("curves")["curves"][0]["length"], 50, places=3)

    def test_a_panel_has_the_games_default_and_range_in_blenders_unit(self):
        set_scale(0.01)
        (obj := new_object("Nest")).gltf_components.set("spawner")
        self.assertEqual(getattr(*widget(obj, "spawner", "radius")), 200)
        enter(obj, "spawner", "radius", value=9000)
        self.assertEqual(self.exported()["Nest"]["spawner"], {"radius": 50})
        mass = add_on("project").manifest.table.members["physics"].type.members["mass"]
        self.assertEqual(add_on("ui.widgets").unit_note(mass.type), "kg")

    def test_a_lamp_lights_the_same_picture(self):
        lamp = new_object("Lamp", bpy.data.lights.new("Lamp", "POINT")).data
        lamp.use_custom_distance, lamp.shadow_soft_size = True, 3
        new_object("Sun", bpy.data.lights.new("Sun", "SUN"))
        new_object("Eye", bpy.data.cameras.new("Eye")).data.type = "ORTHO"

        def numbers():
            self.level.export()
            document = Gltf(self.file).json
            lights = {e["name"]: e for e in document["extensions"]["KHR_lights_punctual"]["lights"]}
            point, eye = lights["Lamp"], document["cameras"][0]["orthographic"]
            lengths = point["range"], self.extras()["Lamp"]["render_light"]["radius"], *eye.values()
            return np.array([lights["Sun"]["intensity"], point["intensity"], *lengths])

        in_metres = numbers()
        set_scale(0.1)
        np.testing.assert_allclose(numbers() / in_metres, [1, 0.01, *[0.1] * 6], rtol=1e-5)

    def test_a_prefab_in_metres_has_its_true_size_in_a_level_in_centimetres(self):
        def author(collection):
            (pole := new_cube("Pole", collection=collection)).location.z = 3
            pole.gltf_components.set("sound", sound_event="hum", sound_max_distance=7)

        lamp, holder = self.export_prefab("lamp.glb", author), new_object("Holder")
        self.level.show_prefabs = True
        holder.gltf_components.set("prefab", str(lamp))
        self.level.sync()
        in_metres = in_viewport()
        set_scale(0.01)
        self.level.sync()
        assert_same_picture(scaled(in_viewport(), 0.01), in_metres)
        ring = figures(holder)["Pole", "sound.sound_max_distance"][0].segments.reshape(-1, 3)
        np.testing.assert_allclose(np.linalg.norm(ring - (0, 0, 300), axis=1), 700, rtol=1e-4)

        holder.gltf_components.override("Pole", "sound", sound_max_distance=900)
        self.level.export()
        self.assertEqual(self.loaded_components()["Holder/Pole"]["sound"]["sound_max_distance"], 9)

    def test_an_imported_level_is_exported_as_it_was(self):
        (nest := new_object("Nest")).location.x = 3
        nest.gltf_components.set("spawner", radius=7)
        make.new_road("Road", depth=0)
        before, places = self.exported(), Gltf(self.file).nodes
        bpy.data.batch_remove(list(bpy.data.objects))
        set_scale(0.5)
        bpy.ops.gltf_components.import_level(filepath=str(self.file))
        self.assertEqual(bpy.data.objects["Nest"].location.x, 6)
        self.assertEqual(self.exported(), before)
        for node, was in zip(Gltf(self.file).nodes, places, strict=True):
            self.assertEqual(node["extras"]["extras_meta"], was["extras"]["extras_meta"])

    def test_blenders_own_exporter_is_reported(self):
        set_scale(0.01)
        new_object("Nest").gltf_components.set("spawner", radius=40)
        self.assert_one(self.stock_export(), "Unit Scale of 0.01")
        self.assertEqual(self.extras()["Nest"]["spawner"], {"radius": 40})
