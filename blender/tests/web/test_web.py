"""The tutorial's game in Chromium, on WebGL 2, against Cycles. `.ci/web` runs these."""

import bpy
import numpy as np
from harness import new_cube, new_object
from looks import test_pictures
from looks.test_pictures import color, shine
from material_gallery import feed, new_plane, node, paint, picture
from test_world import pixels


class Web(test_pictures.Pictures):
    def setUp(self):
        super().setUp()
        self.file = self.assets / "level.gltf"
        self.level.path = str(self.file)

    @staticmethod
    def add_post(collection):
        color(post := new_cube("Post", collection=collection), (0.1, 0.2, 0.7))
        post.location, post.scale = (0, 0, 1.5), (0.3, 0.3, 1.5)

    def moved(self):
        """The pixels that differ between the first picture and any later one."""
        later = np.array([pixels(file) for file in self.folder.glob("game.png.*.png")])
        return np.abs(later - pixels(self.folder / "game.png")).max(axis=(0, -1)) > 0.1

    def test_lamps_of_each_kind(self):
        # WebGL 2 has no room for the area light's shadows.
        self.MEAN, self.WORST_TWENTIETH = 4, 14
        super().test_lamps_of_each_kind()
        self.assertEqual(self.moved().sum(), 0, "nothing flickers")

    def test_a_prefab_a_texture_a_body_and_the_games_own_component(self):
        floor = paint(ground := new_plane("Ground", repeats=3, half=9))
        checks = picture("checks", lambda u, v: (0.2 + 0.6 * ((u < 0.5) ^ (v < 0.5)), 0.5, 0.2, 1))
        feed(floor, Base_Color=node(floor, "TexImage", image=checks), Roughness=0.9)
        ground.gltf_components.set("physics", shape_type="MESH")
        self.export_prefab("props/post.glb", self.add_post)
        new_object("Holder").gltf_components.set("prefab", str(self.assets / "props/post.glb"))
        bpy.data.objects["Holder"].location = (-4, 0, 0)
        color(crate := new_cube("Crate"), (0.8, 0.2, 0.1))
        crate.location = (3, 0, 1)
        crate.gltf_components.set("physics", body_type="DYNAMIC")
        color(spinner := new_cube("Spinner"), (0.9, 0.8, 0.1))
        spinner.location, spinner.scale = (0, -3, 0.2), (0.5, 0.1, 0.2)
        spinner["spin"] = {"speed": 0.17}
        shine("SUN", (-4, -5, 6), energy=3)

        # Cycles gets a real post, since it draws no prefab, and the crate where it comes to rest.
        self.add_post(self.scene.collection)
        (post := bpy.data.objects["Post"]).location.x = -4

        def before_export():
            bpy.data.objects.remove(post)
            crate.location.z = 4

        self.assert_looks_alike("web", before_export)
        first, moved = pixels(self.folder / "game.png"), self.moved()
        self.assertGreater((first[..., 2] > first[..., 0] + 0.2).sum(), 300, "the post is blue")
        self.assertTrue(10 < moved.sum() < moved.size / 50, moved.sum())
