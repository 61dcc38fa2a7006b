"""Lights and cameras, which are read from their data."""

import math
import unittest.mock

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from drawing import validation_errors
from harness import Project, add_on, new_object, read_gltf
from mathutils import Vector
from test_live import LiveProject


def new_light(kind, **settings):
    light = new_object(kind, bpy.data.lights.new(kind, kind)).data
    for name, value in settings.items():
        setattr(light, name, value)
    return light


def lights(file):
    return read_gltf(file)["extensions"]["KHR_lights_punctual"]["lights"]


class Lights(Project):
    def exported_light(self):
        self.assertEqual(self.level.export(), [])
        return lights(self.file)[0]

    def test_a_spot_lets_through_what_blenders_smoothstep_does(self):
        spot = new_light("SPOT", spot_size=1.2)
        cosines = np.linspace(math.cos(0.6), 1, 10_000)
        for spot.spot_blend in (0.15, 1):
            cone = self.exported_light()["spot"]
            inner, outer = (math.cos(cone[f"{each}ConeAngle"]) for each in ("inner", "outer"))
            ours = np.clip((cosines - outer) / (inner - outer), 0, 1) ** 2
            edge = np.clip((cosines - cosines[0]) / ((1 - cosines[0]) * spot.spot_blend), 0, 1)
            self.assertAlmostEqual(ours.mean(), (edge * edge * (3 - 2 * edge)).mean(), 3)

    def test_extreme_settings_make_a_valid_file(self):
        new_light("SPOT", spot_size=math.pi, spot_blend=0, color=(4, 2, 1))
        new_light("POINT", use_custom_distance=True, cutoff_distance=0)
        camera = new_object("Eye", bpy.data.cameras.new("Eye")).data
        camera.clip_start = camera.clip_end = 1
        self.assertEqual(self.level.export(), [])
        self.assertEqual(validation_errors(self.file), [])

    def test_an_emission_node_multiplies_the_lights_own_settings(self):
        lamp = new_light("SUN", energy=2, color=(1, 1, 0.5), use_nodes=True)
        inputs = lamp.node_tree.nodes["Emission"].inputs
        inputs["Color"].default_value, inputs["Strength"].default_value = (1, 0.5, 0.5, 1), 3
        self.assert_holds(self.exported_light(), {"color": [1.0, 0.5, 0.25], "intensity": 4098.0})

    def test_other_nodes_are_measured_with_cycles(self):
        tree = new_light("SPOT", energy=7, use_nodes=True).node_tree
        invert = tree.nodes.new("ShaderNodeInvert")
        invert.inputs["Color"].default_value = 0, 0.5, 0.75, 1
        tree.links.new(invert.outputs[0], tree.nodes["Emission"].inputs["Color"])
        light = self.exported()["SPOT"]["render_light"]
        np.testing.assert_allclose([*light["color"], light["power"]], (1, 0.5, 0.25, 7), rtol=0.01)

    def test_an_area_light_is_a_spot_with_a_panel(self):
        new_light("AREA", shape="ELLIPSE", size=2, size_y=0.5, use_shadow=False)
        self.assertEqual(self.exported_light()["type"], "spot")
        expected = {"shadows": False, "area": {"size": [2.0, 0.5], "round": True}}
        self.assert_holds(self.loaded_components()["AREA"]["render_light"], expected)

    def test_a_cameras_edges_are_those_of_blenders_picture(self):
        scene, eye = bpy.context.scene, new_object("Eye", bpy.data.cameras.new("Eye"))
        for eye.data.sensor_fit in ("AUTO", "HORIZONTAL", "VERTICAL"):
            for scene.render.resolution_x in (500, 2000):
                self.level.export()
                view = read_gltf(self.file)["cameras"][0]["perspective"]
                top = math.tan(view["yfov"] / 2)
                corner = Vector((top * view["aspectRatio"], top, -1))
                np.testing.assert_allclose(world_to_camera_view(scene, eye, corner), 1, atol=1e-5)


class LiveLights(LiveProject):
    def test_an_edit_composes_nothing_again_and_gives_the_file_that_an_export_does(self):
        lamp, eye = new_light("SUN"), new_object("Eye", bpy.data.cameras.new("Eye")).data
        self.level.sync()
        lamp.energy, eye.lens = 2, 20
        with unittest.mock.patch.object(add_on("export.builder"), "Composition", None):
            self.level.sync()
        self.assertEqual(lights(self.file)[0]["intensity"], 1366)
        lamp.use_shadow = False
        self.level.sync()
        self.assertFalse(self.extras()["SUN"]["render_light"]["shadows"])
        live = self.file.read_bytes()
        self.level.export()
        self.assertEqual(self.file.read_bytes(), live)

    def test_a_component_on_the_data_and_an_edit_of_its_nodes_arrive(self):
        lamp = new_light("SUN", energy=1, use_nodes=True)
        self.level.sync()
        lamp.node_tree.nodes["Emission"].inputs["Strength"].default_value = 2
        self.level.sync()
        self.assertEqual(lights(self.file)[0]["intensity"], 1366)
        lamp.gltf_components.set("health", 3)
        self.level.sync()
        self.assertEqual(lights(self.file)[0]["extras"]["health"], 3)
        lamp.type = "SPOT"
        self.level.sync()
        self.assertIn("spot", lights(self.file)[0])
