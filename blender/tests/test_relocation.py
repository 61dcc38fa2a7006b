"""Paths lead to the same files wherever the .blend is saved."""

import json
import shutil
import unittest.mock

import bpy
from harness import Project, game_manifest, new_cube, new_object, select

needs_target = unittest.skipIf(bpy.app.version < (4, 2), "handlers are not told where a copy goes")
needs_import = unittest.skipIf(bpy.app.version < (4, 5), "there is no handler for appending")


class Relocation(Project):
    def setUp(self):
        super().setUp()
        lamp = self.export_prefab("props/lamp.glb", lambda c: new_object("Pole", collection=c))
        self.horn = self.assets / "horn é.ogg"
        self.horn.touch()
        holder = new_cube("Holder")
        holder.data.materials.append(bpy.data.materials.new("Paint"))
        holder.gltf_components.set("prefab", lamp)
        holder.gltf_components.override("Pole", "spawner", jingle=self.horn, guard=holder)
        holder.gltf_components.set("oddments", title="//../components.json")
        for owner in (holder.data, holder.active_material, bpy.context.scene):
            owner.gltf_components.set("spawner", jingle=self.horn)
        self.save()
        self.expected = self.export()
        self.elsewhere = self.folder / "art/old/drafts/level.blend"
        self.elsewhere.parent.mkdir(parents=True)

    def export(self):
        self.file.unlink(missing_ok=True)
        self.assertEqual(self.level.export(), [])
        self.load()
        return [
            [*self.extras(part).values()] for part in ("nodes", "meshes", "materials", "scenes")
        ]

    def assert_right(self, blend=None):
        """The open file, or this one, exports what the original did to where it did."""
        if blend:
            bpy.ops.wm.open_mainfile(filepath=str(blend))
        self.assertEqual(self.export(), self.expected)

    def save_as(self, blend, **options):
        bpy.ops.wm.save_as_mainfile(filepath=str(blend), **options)

    def stored(self):
        owners = [*bpy.data.objects, *bpy.data.meshes, *bpy.data.materials, *bpy.data.scenes]
        levels = [scene.gltf_components_level for scene in bpy.data.scenes]
        paths = [path for level in levels for path in (level.manifest, level.path)]
        return [owner.gltf_components.data for owner in owners] + paths

    def test_save_as_there_and_back(self):
        before = self.stored()
        self.save_as(self.elsewhere)
        self.assertEqual(self.level.path, "//../../../assets/levels/level.glb")
        self.assert_right()
        self.assert_right(self.elsewhere)
        self.save()
        self.assertEqual(self.stored(), before)

    def test_every_scene_follows(self):
        bpy.data.scenes.new("Other").gltf_components_level.path = "//other.glb"
        self.save_as(self.elsewhere)
        level = bpy.data.scenes["Other"].gltf_components_level
        self.assertEqual(level.path, "//../../other.glb")
        self.assertEqual(level.manifest, "//../../../components.json")

    def test_a_copy_leaves_the_open_file_as_it_was(self):
        before = self.stored()
        self.save_as(self.elsewhere, copy=True)
        self.assertEqual(self.stored(), before)
        self.assert_right()

    @needs_target
    def test_a_copy_is_right_for_its_folder(self):
        self.save_as(self.elsewhere, copy=True)
        self.assert_right(self.elsewhere)

    def test_a_failed_save_changes_nothing(self):
        before = self.stored()
        with self.assertRaises(RuntimeError):
            self.save_as(self.folder / "no/such/folder/level.blend")
        self.assertEqual(self.stored(), before)
        self.reopen()
        self.assert_right()

    def test_the_backup_is_of_the_file_that_was_replaced(self):
        preferences = bpy.context.preferences.filepaths
        self.addCleanup(setattr, preferences, "save_version", 0)
        preferences.save_version = 1
        shutil.copy(self.blend, self.elsewhere)
        self.save_as(self.elsewhere)
        backup = self.elsewhere.with_suffix(".blend1")
        self.assertTrue(backup.read_bytes() == self.blend.read_bytes())
        self.assertEqual(preferences.save_version, 1)

    def test_undoing_the_next_edit_keeps_the_new_paths(self):
        bpy.ops.ed.undo_push()
        self.save_as(self.elsewhere)
        bpy.data.objects["Holder"].gltf_components.set("boost")
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()
        self.assert_right()

    def test_a_moved_project_works_untouched(self):
        self.level.manifest, self.level.path = str(self.manifest), str(self.file)
        self.save_as(self.elsewhere)
        before = self.stored()
        self.assertNotIn(str(self.folder), str(before))
        moved = self.folder / "moved/deeper"
        moved.mkdir(parents=True)
        for name in ("art", "assets", "components.json"):
            (self.folder / name).rename(moved / name)
        self.assets, self.file = moved / "assets", moved / "assets/levels/level.glb"
        self.assert_right(moved / "art/old/drafts/level.blend")
        bpy.ops.wm.save_mainfile()
        self.assertEqual(self.stored(), before)

    def test_the_first_save_makes_paths_relative(self):
        bpy.ops.wm.read_homefile(use_empty=True)
        self.level.manifest, self.level.path = str(self.manifest), "//level.glb"
        new_object("Nest").gltf_components.set("spawner", jingle=self.horn)
        self.reopen()
        self.assertEqual(self.level.manifest, "//../components.json")
        self.assertEqual(self.level.path, "//level.glb")
        spawner = bpy.data.objects["Nest"].gltf_components.read()["spawner"]
        self.assertEqual(spawner["jingle"], "//../assets/horn é.ogg")

    def test_paths_in_lists_maps_and_variants(self):
        document = json.loads(game_manifest())
        paths = {"kind": "map", "item": {"kind": "list", "item": {"kind": "asset"}}}
        type_ = {"kind": "enum", "variants": [{"name": "Files", "data": paths}]}
        document["components"].append({"key": "music", "layout": "value", "type": type_})
        self.manifest.write_text(json.dumps(document))
        new_object("Radio").gltf_components.set("music", {"Files": {"//a": ["//b.ogg", ""]}})
        self.save_as(self.elsewhere)
        self.assertEqual(
            bpy.data.objects["Radio"].gltf_components.read()["music"],
            {"Files": {"//a": ["//../../b.ogg", ""]}},
        )

    def test_paths_follow_while_the_manifest_is_missing(self):
        bpy.data.objects["Holder"].gltf_components.set("oddments", title="// to do")
        self.expected = self.export()
        self.manifest.unlink()
        self.reopen()
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        self.save_as(self.elsewhere)
        self.manifest.write_text(game_manifest())
        self.assert_right(self.elsewhere)

    def start_elsewhere(self):
        bpy.ops.wm.read_homefile(use_empty=True)
        self.level.manifest, self.level.path = str(self.manifest), str(self.file)
        bpy.context.scene.gltf_components.set("spawner", jingle=self.horn)
        self.save_as(self.elsewhere)

    def append(self, **options):
        bpy.ops.wm.append(directory=f"{self.blend}/Object/", filename="Holder", **options)

    def assert_same_components(self):
        found = self.export()
        for extras in (found[0][0], self.expected[0][0]):
            del extras["extras_meta"]
        self.assertEqual(found, self.expected)

    def test_linked_data_is_left_to_its_own_file(self):
        self.start_elsewhere()
        self.append(link=True)
        self.save_as(self.folder / "main.blend")
        self.assert_same_components()

    @needs_import
    def test_appending_twice_with_shared_data(self):
        self.start_elsewhere()
        self.append(do_reuse_local_id=True)
        self.assert_right()
        self.append(do_reuse_local_id=True)
        self.assertEqual(self.export()[1:], self.expected[1:])

    @needs_import
    def test_appending_what_is_linked_as_well(self):
        self.start_elsewhere()
        self.append(link=True)
        self.append()
        self.assertEqual(self.level.export(take_over=True), [])

    @needs_import
    def test_appending_a_scene_to_a_file_that_was_never_saved(self):
        bpy.ops.wm.read_homefile(use_empty=True)
        with bpy.data.libraries.load(str(self.blend)) as (_, appended):
            appended.scenes = ["Scene"]
        bpy.context.window_manager.windows[0].scene = appended.scenes[0]
        self.save_as(self.elsewhere)
        self.assertNotIn(str(self.folder), str(self.stored()))
        self.assert_right(self.elsewhere)

    def test_copy_and_paste(self):
        holder = bpy.data.objects["Holder"]
        select(holder)
        bpy.ops.view3d.copybuffer()
        bpy.data.batch_remove([holder, holder.data, holder.active_material])
        bpy.ops.view3d.pastebuffer()
        # What is pasted is a new object, with a new id.
        self.expected[0][0]["extras_meta"]["id"] = unittest.mock.ANY
        self.assert_right()
