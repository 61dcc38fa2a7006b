"""The scene's world, view and camera, as `render_world`."""

import math
import shutil
import time
import unittest.mock

import bpy
import numpy as np
from harness import Project, add_on, new_object, read_gltf
from test_lights import lights, new_light
from test_live import LiveProject


def new_world(color=(0, 0, 0), strength=1):
    """Returns its Background node."""
    world = bpy.context.scene.world = bpy.data.worlds.new("World")
    world.use_nodes = True
    bpy.context.scene.view_settings.view_transform = "Standard"
    background = world.node_tree.nodes["Background"]
    background.inputs[0].default_value, background.inputs[1].default_value = (*color, 1), strength
    return background


def feed(socket, kind, output=0):
    node = socket.id_data.nodes.new(f"ShaderNode{kind}")
    socket.id_data.links.new(node.outputs[output], socket)
    return node


def new_sky(colors):
    """A world with an image, whose bottom row is first."""
    image = bpy.data.images.new("Sky", colors.shape[1], colors.shape[0], float_buffer=True)
    image.pixels.foreach_set(np.insert(colors, 3, 1, axis=2).astype("f").ravel())
    texture = feed(new_world().inputs[0], "TexEnvironment")
    texture.image, texture.interpolation = image, "Closest"


def pixels(file):
    """With the top row first."""
    image = bpy.data.images.load(str(file))
    return np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)[::-1, :, :3]


def render_world(file):
    return read_gltf(file)["scenes"][0].get("extras", {}).get("render_world")


class World(Project):
    def exported_world(self):
        self.assertEqual(self.level.export(), [])
        return render_world(self.file)

    def test_a_scene_without_a_world_or_a_camera_has_none(self):
        self.assertIsNone(self.exported_world())

    def test_a_colour_and_the_scenes_camera_need_no_file(self):
        new_world((0.5, 0.25, 1), 2)
        new_object("First", lens := bpy.data.cameras.new("Lens"))
        chosen = bpy.context.scene.camera = new_object("Second", lens)
        bpy.context.scene.view_settings.exposure = -1
        expected = {"color": [1, 0.5, 2], "exposure": -1, "view": "Standard"}
        self.assertEqual(self.exported_world(), expected | {"camera": "Second"})
        self.assertEqual(list(self.file.parent.iterdir()), [self.file])
        self.load()
        chosen.gltf_components.leave_out = True
        self.assertEqual(self.exported_world(), expected)

    def test_a_sky_keeps_its_directions_and_gives_up_its_sun(self):
        colors = np.full((64, 128, 3), 0.1)
        colors[:, 64:, 0] = 0.5
        colors[48, 96] = 4000, 2000, 1000
        new_sky(colors)
        world = self.exported_world()
        sky = pixels(self.file.parent / world["sky"])
        np.testing.assert_allclose(sky[400, [256, 768], 0], [0.1, 0.5], rtol=0.02)
        self.assertLess(sky.max(), 10)
        # Three quarters across is Blender's -Y, which is glTF's +Z.
        up, turn = 16.5 / 64 * math.pi, 32.5 / 128 * math.tau
        toward = math.cos(up) * math.cos(turn), math.sin(up), math.cos(up) * math.sin(turn)
        np.testing.assert_allclose(world["sun"]["direction"], toward, atol=0.005)
        solid_angle = math.cos(up) * (math.pi / 64) ** 2
        np.testing.assert_allclose(world["sun"]["color"], colors[48, 96] * solid_angle, rtol=0.02)
        self.load()
        # The picture goes with the last level that names it.
        new_world()
        with unittest.mock.patch.object(add_on("export.file.store"), "GRACE_SECONDS", 0):
            self.exported_world()
        self.assertEqual(list(self.file.parent.iterdir()), [self.file])

    def test_light_path_gives_the_camera_a_backdrop_of_its_own(self):
        mix = feed(new_world().inputs[0], "MixRGB")
        feed(mix.inputs[0], "LightPath", "Is Camera Ray")
        mix.inputs[1].default_value, mix.inputs[2].default_value = (1, 0, 0, 1), (0, 0, 0.5, 1)
        world = self.exported_world()
        self.assertNotIn("sky", world)
        np.testing.assert_allclose(world["color"], (1, 0, 0), atol=1e-3)
        backdrop = pixels(self.file.parent / world["backdrop"])
        np.testing.assert_allclose(backdrop[0, 0], (0, 0, 0.5), atol=0.005)

    def test_the_view_table_has_the_colours_that_blender_shows(self):
        new_world()
        scene = bpy.context.scene
        view, scene.render.dither_intensity = scene.view_settings, 0
        view.view_transform, view.gamma, view.exposure = "Filmic", 1.2, 1
        view.look, view.use_curve_mapping = "High Contrast", True
        view.curve_mapping.curves[3].points.new(0.3, 0.5)
        view.curve_mapping.update()
        table = pixels(self.file.parent / self.exported_world()["view_table"])
        red, green, blue = steps = np.array([33, 30, 24])
        image = bpy.data.images.new("Probe", 1, 1, float_buffer=True)
        image.pixels = (*(0.18 * 2 ** (23 * steps / 63 - 11) / 2), 1)
        image.save_render(str(probe := self.folder / "probe.png"))
        np.testing.assert_allclose(table[64 * blue + green, red], pixels(probe)[0, 0], atol=0.005)

    def test_import_level_brings_back_the_world_and_the_lights(self):
        new_world((0.5, 0.25, 1))
        scene = bpy.context.scene
        scene.view_settings.exposure = 1
        scene.camera = new_object("Eye", bpy.data.cameras.new("Eye"))
        new_light("AREA", size=3, energy=70, color=(1, 0.5, 0))
        new_light("SPOT", spot_blend=0.5, use_shadow=False)
        before = [self.exported_world(), lights(self.file), self.exported()]
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.gltf_components.import_level(filepath=str(self.file))
        self.file.unlink()
        self.assertAlmostEqual(bpy.data.lights["SPOT"].spot_blend, 0.5, 4)
        self.assertEqual(bpy.data.lights["AREA"].type, "AREA")
        self.assert_holds([self.exported_world(), lights(self.file), self.exported()], before)

    def test_a_level_from_blenders_exporter_has_the_same_look(self):
        new_world((0.5, 0.25, 1))
        bpy.context.scene.view_settings.view_transform = "Filmic"
        bpy.context.scene.camera = new_object("Eye", bpy.data.cameras.new("Eye"))
        panel = new_light("AREA", size=3, energy=70)
        ours = self.exported_world(), lights(self.file), self.extras()["AREA"]
        shutil.rmtree(self.file.parent)
        whole_scene = add_on("export.blender_exporter.whole_scene")
        with unittest.mock.patch.object(whole_scene, "reason", return_value="of a test"):
            self.assert_one(self.level.export(), "Blender's own exporter")
        self.assertEqual((render_world(self.file), lights(self.file), self.extras()["AREA"]), ours)
        self.assertEqual((panel.type, panel.size), ("AREA", 3))
        self.load()

    def test_a_prefab_keeps_its_world_and_camera_to_itself(self):
        def author(collection):
            (scene,) = (each for each in bpy.data.scenes if each.collection == collection)
            scene.world, scene.view_settings.view_transform = bpy.data.worlds.new("Red"), "Standard"
            scene.camera = new_object("Eye", bpy.data.cameras.new("Eye"), collection=collection)

        prefab = self.export_prefab("props/lamp.glb", author)
        self.assertEqual(render_world(prefab)["camera"], "Eye")
        for name in "AB":
            new_object(name).gltf_components.set("prefab", {"prefab": str(prefab)})
        self.assertIsNone(self.exported_world())
        loaded = self.load()
        self.assertNotIn("render_world", str([loaded["scene"], loaded["entities"]]))

    def test_fog_is_reported(self):
        output = new_world().id_data.nodes["World Output"]
        feed(output.inputs["Volume"], "VolumeScatter")
        self.assert_one(self.level.export(), "volume", "'World'")


class LiveWorld(LiveProject):
    def test_colour_exposure_and_camera_compose_nothing_again(self):
        background = new_world()
        eye = new_object("Eye", bpy.data.cameras.new("Eye"))
        bpy.context.scene.camera = new_object("Other", eye.data)
        self.level.sync()
        background.inputs[0].default_value = 1, 0, 0, 1
        bpy.context.scene.view_settings.exposure = 2
        with unittest.mock.patch.object(add_on("export.builder"), "Composition", None):
            self.level.sync()
        self.assert_holds(render_world(self.file), {"color": [1, 0, 0], "exposure": 2})
        bpy.context.scene.camera = eye
        self.level.sync()
        self.assertEqual(render_world(self.file)["camera"], "Eye")

    def test_nodes_that_take_cycles_arrive_when_they_are_ready(self):
        feed(new_world().inputs[0], "Invert").inputs["Color"].default_value = 1, 0.75, 0, 1
        deadline = time.monotonic() + 300
        while "color" not in (render_world(self.file) or ()) and time.monotonic() < deadline:
            self.level.sync()
            time.sleep(0.1)
        np.testing.assert_allclose(render_world(self.file)["color"], (0, 0.25, 1), atol=1e-3)
