"""Random scenes under random edits: each export is what Blender shows, and none is stale."""

import json
import os
import unittest.mock
from itertools import islice

import bpy
from drawing import Gltf, assert_same_picture, in_viewport, validation_errors
from harness import Project, add_on
from random_scenes import Artist, assert_same_level, differences, export_uncached
from random_views import Viewer

# `SEEDS=50` searches further, and `SEEDS=7..8` tries one again.
SEEDS = range(*map(int, os.environ.get("SEEDS", "3").split("..")))


class RandomScenes(Project):
    def scenes(self, first_seed, hides):
        for seed in SEEDS:
            self.setUp()
            self.file = self.file.with_suffix(".gltf")
            self.level.path = str(self.file)
            artist = Artist(first_seed + seed, hides)
            artist.build(8)
            yield first_seed + seed, artist

    def test_each_export_draws_what_the_depsgraph_does(self):
        for seed, artist in self.scenes(0, hides=False):
            with self.subTest(seed=seed):
                edit = "building"
                for step in range(12):
                    self.level.export()
                    found = Gltf(self.file).triangles()
                    assert_same_picture(found, in_viewport(), f"step {step}, after {edit}")
                    edit = artist.edit()
                warnings = self.level.export()
                self.assertEqual(validation_errors(self.file)[:3], [])
                self.assertEqual([each for each in warnings if "with time" in each], [])
                # A skin that is scattered without its armature cannot play, and that is reported.
                can_play = not any("as it is posed" in each for each in warnings)
                for frame in (2, 3, 7, 12) if can_play else ():
                    bpy.context.scene.frame_set(frame)
                    found = Gltf(self.file).triangles(frame / 24)
                    assert_same_picture(found, in_viewport(), f"frame {frame}")

    def assert_never_stale(self, first_seed, export, hides=True, steps=25):
        for seed, artist in self.scenes(first_seed, hides):
            fresh = self.assets / "fresh/level.gltf"
            with self.subTest(seed=seed):
                for step in range(steps):
                    edits = [artist.edit() for _ in range(artist.random.choice((1, 1, 1, 3)))]
                    export()
                    self.assertEqual(export_uncached(fresh).errors, [])
                    assert_same_level(self.file, fresh, f"step {step}, after {edits}")

    def test_each_cached_export_equals_an_uncached_one(self):
        self.assert_never_stale(1000, lambda: self.level.export())

    def sync(self):
        self.level.live = True
        self.level.sync()

    def test_so_does_each_live_one_from_blenders_reports_alone(self):
        with unittest.mock.patch.object(add_on("export.scene.entries"), "_PATROL", 0):
            self.assert_never_stale(2000, self.sync, hides=False)

    def test_also_when_it_only_glances_at_objects_as_in_a_large_level(self):
        patrol = unittest.mock.patch.object(add_on("export.scene.entries"), "_PATROL", 0)
        with patrol, unittest.mock.patch.object(add_on("live"), "_FEW", 0):
            self.assert_never_stale(6000, lambda: (self.sync(), self.sync()), False, steps=12)

    def test_live_finds_what_is_not_reported_once_it_is_idle(self):
        self.assert_never_stale(3000, lambda: (self.sync(), self.sync()))

    def assert_no_view_changes_a_byte(self, first_seed, export):
        # Each scene goes through every mode, so a third as many are enough.
        for seed, artist in islice(self.scenes(first_seed, hides=False), 0, None, 3):
            with self.subTest(seed=seed):
                viewer = Viewer(artist)
                for views in viewer.rounds():
                    artist.edit()
                    export()
                    before = self.file.read_bytes()
                    for view in views:
                        view()
                        state = viewer.state()
                        export()
                        after = self.file.read_bytes()
                        found = differences(json.loads(after), json.loads(before))
                        self.assertTrue(after == before, f"{view}: {found[-3:]}")
                        self.assertEqual(differences(viewer.state(), state), [], view)
                    viewer.leave_mode()

    def test_no_mode_or_view_changes_a_byte_of_an_export(self):
        self.assert_no_view_changes_a_byte(4000, lambda: self.level.export())

    def test_nor_of_a_live_one(self):
        self.assert_no_view_changes_a_byte(5000, lambda: (self.sync(), self.sync()))
