"""Cycles' picture of a scene against the viewer's picture of its export.

`blender/test-looks` runs these. $PICTURES names a folder that keeps each pair side by side.
"""

import math
import os
import subprocess
from pathlib import Path

import bpy
import numpy as np
from harness import Project, add_on, new_cube, new_object
from ingredients import new_ball
from material_gallery import feed, new_plane, node, paint
from mathutils import Vector
from test_lights import new_light
from test_world import new_world, pixels

WIDTH, HEIGHT, BLOCK = 320, 200, 10
# From linear sRGB to XYZ, with white at 1.
TO_XYZ = np.array([(0.4339, 0.3762, 0.1899), (0.2126, 0.7152, 0.0722), (0.0177, 0.1095, 0.8728)])


def aim(obj, place, target=(0, 0, 0)):
    obj.location = place
    obj.rotation_euler = (Vector(target) - obj.location).to_track_quat("-Z", "Y").to_euler()
    return obj


def shine(kind, place, **settings):
    return aim(bpy.data.objects[new_light(kind, **settings).name], place)


def color(obj, rgb, **inputs):
    feed(paint(obj), Base_Color=(*rgb, 1), **{"Roughness": 0.8} | inputs)


def add_ball(name, place, rgb, **inputs):
    color(ball := new_ball(name, segments=32), rgb, **inputs)
    ball.location = place
    ball.data.polygons.foreach_set("use_smooth", [True] * len(ball.data.polygons))


def add_garden():
    color(new_plane("Lawn", half=9), (0.15, 0.4, 0.08))
    for index, x in enumerate((-3, 0.5)):
        color(pillar := new_cube(f"Pillar{index}"), (0.75, 0.6, 0.45))
        pillar.location, pillar.scale = (x, 1.5, 1.5), (0.4, 0.4, 1.5)
    add_ball("Ball", (2.5, -1, 1), (0.7, 0.1, 0.08), Roughness=0.4)


def in_lab(srgb):
    linear = np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)
    blocks = linear.reshape(HEIGHT // BLOCK, BLOCK, WIDTH // BLOCK, BLOCK, 3).mean(axis=(1, 3))
    xyz = blocks @ TO_XYZ.T
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


class Pictures(Project):
    # Differences in CIELAB between blocks of pixels, where 2 is just noticeable.
    MEAN, WORST_TWENTIETH = 3, 10

    def setUp(self):
        super().setUp()
        scene = self.scene = bpy.context.scene
        new_object("A camera that is not the scene's", bpy.data.cameras.new("Another"))
        scene.camera = new_object("Eye", bpy.data.cameras.new("Eye"))
        aim(scene.camera, (7, -9, 3.5), (0, 0, 1.2)).data.lens = 30
        self.background = new_world()
        scene.render.resolution_x, scene.render.resolution_y = WIDTH, HEIGHT
        scene.render.engine, scene.render.dither_intensity = "CYCLES", 0
        scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.max_bounces = 32, False, 0

    def assert_looks_alike(self, name, before_export=lambda: None):
        files = self.folder / "blender.png", self.folder / "game.png"
        self.scene.render.filepath = str(files[0])
        bpy.ops.render.render(write_still=True)
        before_export()
        self.assertEqual(self.level.export(), [])
        options = "--root", self.assets, "--screenshot", files[1], "--size", f"{WIDTH}x{HEIGHT}"
        subprocess.run([os.environ["VIEWER"], self.file, *options], check=True, timeout=600)
        blender, game = map(pixels, files)
        differences = np.linalg.norm(in_lab(blender) - in_lab(game), axis=-1)
        found = differences.mean(), np.percentile(differences, 95)
        if folder := os.environ.get("PICTURES"):
            both = np.rint(255 * np.hstack([blender, game])).astype("u1")
            Path(folder, f"{name}.png").write_bytes(add_on("export.looks.png").encode(both))
            Path(folder, f"{name}.txt").write_text("{:.1f}, {:.1f}\n".format(*found))
        self.assertTrue(found[0] <= self.MEAN and found[1] <= self.WORST_TWENTIETH, found)

    def test_a_sky_of_nodes_with_a_sun_through_agx(self):
        add_garden()
        sky = node(self.background, "TexSky")
        sky.sun_elevation, sky.sun_rotation = math.radians(20), math.radians(230)
        feed(self.background, Color=sky)
        self.scene.view_settings.view_transform, self.scene.view_settings.exposure = "AgX", -3
        self.assert_looks_alike("sky")

    def test_lamps_of_each_kind(self):
        add_garden()
        shine("AREA", (-3, -4, 4), energy=400, size=1, color=(1, 0.8, 0.6))
        shine("SPOT", (5, 3, 6), energy=1500, spot_blend=0.4, color=(0.3, 0.5, 1))
        bulb = shine("POINT", (-1, 4, 2.5), energy=200, use_nodes=True).data.node_tree
        emission = bulb.nodes["Emission"]
        feed(emission, Color=node(emission, "Blackbody", Temperature=2200))
        self.assert_looks_alike("lamps")

    def test_metal_reflects_a_sky_that_differs_in_every_direction(self):
        for index, roughness in enumerate((0.05, 0.35, 0.7)):
            place = (2.2 * index - 2.2, 1.7 * index - 1.7, 1.2)
            add_ball(f"Ball{index}", place, (0.9, 0.9, 0.9), Metallic=1, Roughness=roughness)
        direction = node(self.background, "TexCoord").outputs["Generated"]
        tint = node(
            direction.node, "Mapping", Vector=direction, Scale=[0.4] * 3, Location=[0.45] * 3
        )
        feed(self.background, Color=tint)
        self.assert_looks_alike("metal")

    def test_a_fill_light_and_a_pane_of_glass(self):
        add_garden()
        shine("SUN", (-4, -5, 6), energy=3, color=(1, 0.9, 0.7))
        shine("SUN", (5, -2, 2), energy=0.7, color=(0.5, 0.7, 1), use_shadow=False)
        pane = aim(new_plane("Pane", half=0.5), (5.6, -7.2, 3), self.scene.camera.location)
        color(pane, (1, 1, 1), Roughness=0, Transmission_Weight=1, IOR=1.01)
        pane.visible_shadow = False
        self.scene.cycles.max_bounces, self.scene.cycles.diffuse_bounces = 2, 0
        self.assert_looks_alike("glass")

    def test_an_orthographic_view_from_afar(self):
        add_garden()
        feed(self.background, Color=(0.02, 0.03, 0.06, 1))
        shine("SUN", (-4, -2, 3), energy=2)
        camera = aim(self.scene.camera, (150, -200, 180)).data
        camera.type, camera.ortho_scale = "ORTHO", 20
        self.scene.view_settings.exposure = 0.5
        self.assert_looks_alike("orthographic")
