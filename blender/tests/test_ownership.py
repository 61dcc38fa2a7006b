"""No export overwrites the level of another scene, and a level names no private folder."""

import json
import os
import shutil
import unittest.mock

import bpy
from harness import REPOSITORY, Project, latest_report, new_cube, read_gltf


class Ownership(Project):
    def setUp(self):
        super().setUp()
        new_cube("Tree")
        self.level.export()
        self.save()
        self.first = self.file.read_bytes()

    def source(self):
        return read_gltf(self.file)["asset"]["extras"]["extras_meta"]["source"]

    def assert_kept(self, *words):
        self.assert_refused(*words, "take this one over")
        self.assertEqual(self.file.read_bytes(), self.first)

    def test_save_as_is_refused_until_the_file_is_taken_over(self):
        first, self.blend = self.blend, self.blend.with_name("desert.blend")
        self.level.export_on_save = True
        new_cube("Cactus")
        self.save()
        self.assert_kept("level.glb", "art/level.blend")
        self.level.live = True
        self.level.sync()
        (problem,) = latest_report()
        self.assertEqual((self.file.read_bytes(), problem.fix), (self.first, "take_over"))
        bpy.ops.gltf_components.take_over(owner=problem.owner)
        self.assertIn("Cactus", self.extras())
        self.level.export()
        bpy.ops.wm.open_mainfile(filepath=str(first))
        self.assert_refused("desert.blend")

    def test_a_copy_of_the_blend_is_refused(self):
        bpy.ops.wm.open_mainfile(filepath=str(shutil.copy(self.blend, f"{self.blend}.old.blend")))
        self.assert_kept("art/level.blend")

    def test_an_absent_blend_keeps_its_level(self):
        bpy.ops.wm.read_homefile(use_empty=True)
        self.blend.unlink()
        self.blend = self.blend.with_name("town.blend")
        self.save()
        self.level.path = str(self.file)
        self.assert_kept("art/level.blend")

    def test_another_scene_of_the_same_blend_is_refused(self):
        level = bpy.data.scenes.new("Other").gltf_components_level
        with self.assertRaisesRegex(RuntimeError, "the scene 'Scene'"):
            level.export(self.file)
        level.export(self.file, take_over=True)
        self.assertEqual(self.source()["scene"], "Other")

    def test_a_file_of_another_tool_is_refused_and_a_damaged_one_mended(self):
        self.first = json.dumps({"asset": {"version": "2.0"}}).encode()
        self.file.write_bytes(self.first)
        self.assert_kept("another tool")
        self.file.write_bytes(b"glTF")
        self.level.export()

    def test_renaming_the_scene_or_the_blend_keeps_the_level(self):
        bpy.context.scene.name = "Forest"
        self.level.export()
        self.save()
        bpy.ops.wm.open_mainfile(filepath=str(self.blend.rename(self.blend.with_name("a.blend"))))
        self.level.export()
        self.assertEqual(self.source(), {"blend": "../../art/a.blend", "scene": "Forest"})

    def test_a_clone_exports_the_same_bytes_to_its_own_file(self):
        for part in ("art", "assets"):
            shutil.copytree(self.folder / part, self.folder / "clone" / part)
        shutil.copy(self.manifest, self.folder / "clone")
        bpy.ops.wm.open_mainfile(filepath=str(self.folder / "clone/art/level.blend"))
        self.level.export()
        self.assertEqual((self.folder / "clone/assets/levels/level.glb").read_bytes(), self.first)

    def test_a_level_from_before_the_first_save_or_from_the_first_release(self):
        bpy.ops.wm.read_homefile(use_empty=True)
        self.level.export(self.file, take_over=True)
        self.save()
        self.level.export(self.file)
        shutil.copy(REPOSITORY / "tests/data/released/0.1/blender/lamp.glb", self.file)
        self.level.export(self.file)

    def test_the_way_to_a_blend_in_a_home_folder_is_not_recorded(self):
        with unittest.mock.patch.dict(os.environ, HOME=str(self.blend.parent)):
            self.reopen()
            self.level.export()
            self.assertEqual(self.source(), {"name": "level.blend", "scene": "Scene"})
            self.reopen()
            self.level.export()
            self.first, self.blend = self.file.read_bytes(), self.blend.with_name("desert.blend")
            self.save()
            self.assert_kept("level.blend")
