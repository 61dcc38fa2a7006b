"""Prefabs whose scenes are edited, and whose files are moved."""

import json
import shutil
import tempfile

import bpy
from harness import Project, game, new_cube, new_instance, new_object, read_gltf, select


def hold(name, file, **options):
    holder = new_object(name, **options)
    holder.gltf_components.set("prefab", file)
    return holder


class PrefabScenes(Project):
    def setUp(self):
        super().setUp()
        self.street, self.lamp = (self.new_scene(name) for name in ("street", "lamp"))
        self.pole = new_cube("Pole", collection=self.lamp.collection)
        self.pole.gltf_components.set("health", 1)
        hold("Lamp", self.assets / "lamp.glb", collection=self.street.collection)
        kit = bpy.data.collections.new("Kit")
        hold("Street", self.assets / "street.glb", collection=kit)
        new_instance("Town", kit)

    def new_scene(self, name):
        scene = bpy.data.scenes.new(name)
        scene.gltf_components_level.path = f"//../assets/{name}.glb"
        return scene

    def health(self):
        return self.loaded_components()["Town/Street/Lamp/Pole"]["health"]

    def test_a_level_exports_the_scenes_that_it_places_and_no_others(self):
        self.new_scene("menu")
        for health in (2, 3):
            self.pole.gltf_components.set("health", health)
            self.assertEqual(self.level.export(), [])
            self.assertEqual(self.health(), health)
        self.assertFalse((self.assets / "menu.glb").exists())
        self.assertEqual(bpy.context.scene.name, "Scene")

    def test_export_on_save_does_so_too(self):
        self.level.export_on_save = True
        self.save()
        self.assertEqual(self.health(), 1)

    def test_live_follows_a_prefabs_scene_and_otherwise_leaves_its_file_alone(self):
        level, window = bpy.context.scene, bpy.context.window_manager.windows[0]
        self.level.live = True
        self.level.sync()
        written = (self.assets / "lamp.glb").stat().st_mtime_ns
        new_object("Bench").gltf_components.set("health", 9)
        self.level.sync()
        self.assertEqual((self.assets / "lamp.glb").stat().st_mtime_ns, written)
        self.pole.gltf_components.set("health", 4)
        self.level.sync()
        self.assertEqual(self.health(), 4)
        for edit in (lambda: setattr(self.pole, "name", "Post"), lambda: new_object("Bulb")):
            window.scene = self.lamp
            edit()
            window.view_layer.update()
            window.scene = level
            self.level.sync()
            names = {node["name"] for node in read_gltf(self.assets / "lamp.glb")["nodes"]}
            self.assertEqual(names, set(self.lamp.objects.keys()))

    def test_live_waits_for_object_mode_with_a_mesh_that_a_prefab_shares(self):
        select(new_object("Post", self.pole.data))
        self.level.live = True
        self.level.sync()
        before = (self.assets / "lamp.glb").read_bytes()
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.primitive_cone_add()
        self.level.sync()
        self.assertEqual(bpy.context.mode, "EDIT_MESH")
        self.assertEqual((self.assets / "lamp.glb").read_bytes(), before)
        bpy.ops.object.mode_set(mode="OBJECT")
        self.level.sync()
        self.assertGreater((self.assets / "lamp.glb").stat().st_size, len(before) + 1000)

    def test_an_error_in_a_prefabs_scene_stops_the_level(self):
        self.pole["weight"] = float("nan")
        self.assert_refused("Scene 'lamp': Object 'Pole'", "not finite")
        self.assertFalse(self.file.exists())

    def test_scenes_that_place_each_other_are_refused(self):
        self.level.export()
        hold("Loop", self.assets / "street.glb", collection=self.lamp.collection)
        self.assert_refused("'Loop'", "cannot contain itself")

    def test_after_save_as_the_prefabs_stay_with_the_first_blend(self):
        self.level.export()
        self.save()
        self.blend = self.blend.with_name("desert.blend")
        self.save()
        self.level.path, self.file = "//../assets/desert.glb", self.assets / "desert.glb"
        self.pole.gltf_components.set("health", 5)
        warnings = self.level.export()
        self.assert_one(warnings[:1], "Scene 'lamp'", "not exported", "level.blend")
        self.assertEqual(self.health(), 1)


class MovedFiles(Project):
    def setUp(self):
        super().setUp()
        bulb = self.export_prefab(
            "props/small/bulb.glb", lambda c: new_object("Bulb", collection=c)
        )

        def lamp(collection):
            hold(
                "Socket",
                bulb,
                parent=new_cube("Pole", collection=collection),
                collection=collection,
            )

        self.lamp = self.export_prefab("props/lamp.glb", lamp)
        self.bench = self.export_prefab("props/bench.glb", lambda c: new_cube("Seat", collection=c))
        hold("West", self.lamp)
        hold("East", self.lamp).gltf_components.override("Socket", "prefab", self.bench)
        new_cube("Plinth").data.gltf_components.set("prefab", self.lamp)
        self.before = self.keys()
        self.assertNotIn("moved", self.meta())

    def keys(self):
        self.assertEqual(self.level.export(), [])
        nodes = json.loads(game("nodes", self.assets, self.file.relative_to(self.assets)))
        return dict(zip(self.loaded_components(), (node["key"] for node in nodes), strict=True))

    def meta(self):
        return read_gltf(self.file)["asset"]["extras"]["extras_meta"]

    def relink(self, path):
        select(bpy.data.objects["West"])
        bpy.ops.gltf_components.relink_prefab(filepath=str(self.assets / path))

    def move_folder(self):
        (self.assets / "art").mkdir()
        (self.assets / "props").rename(self.assets / "art/decor")

    def test_one_button_relinks_all_and_keys_stay_through_every_move(self):
        self.move_folder()
        self.assert_refused("does not exist", "Relink Prefab")
        self.relink("art/decor/lamp.glb")
        self.assertEqual(self.keys(), self.before)
        self.reopen()
        (self.assets / "art/decor/lamp.glb").rename(self.assets / "art/decor/lantern.glb")
        self.relink("art/decor/lantern.glb")
        self.assertEqual(self.keys(), self.before)
        self.assertEqual(self.meta()["moved"]["../art/decor/lantern.glb"], "../props/lamp.glb")
        self.level.path, self.file = "//../assets/top.gltf", self.assets / "top.gltf"
        self.assertEqual(self.keys(), self.before)

    def test_a_path_that_is_changed_by_hand_counts_too(self):
        moved = self.lamp.rename(self.lamp.with_name("lantern.glb"))
        for owner in (
            *(bpy.data.objects[name] for name in ("West", "East")),
            bpy.data.meshes["Plinth"],
        ):
            owner.gltf_components.set("prefab", moved)
        self.assertEqual(self.keys(), self.before)

    def test_a_blend_of_an_earlier_release_whose_prefabs_have_moved(self):
        bpy.context.scene.gltf_components.placed_files = ""
        bpy.data.objects["East"].gltf_components.remove("prefab")
        self.move_folder()
        self.reopen()
        self.relink("art/decor/lamp.glb")
        self.assertEqual(self.keys().items() - self.before.items(), set())

    def test_a_level_that_is_placed_keeps_the_keys_of_its_own_prefabs(self):
        town = bpy.data.scenes.new("Town")
        hold("Street", self.file, collection=town.collection)
        town.gltf_components_level.export(self.assets / "town.glb")
        before = game("nodes", self.assets, "town.glb")
        self.move_folder()
        self.relink("art/decor/lamp.glb")
        self.level.export()
        self.assertEqual(game("nodes", self.assets, "town.glb"), before)
        town.gltf_components_level.export(self.assets / "town.glb")
        self.assertEqual(game("nodes", self.assets, "town.glb"), before)

    def test_another_prefab_is_no_move(self):
        self.lamp.unlink()
        bpy.data.objects["East"].gltf_components.remove("prefab")
        self.relink(self.export_prefab("tree.glb", lambda c: new_cube("Trunk", collection=c)))
        self.keys()
        self.assertNotIn("moved", self.meta())

    def test_a_path_outside_the_project_does_not_ship(self):
        with tempfile.TemporaryDirectory() as downloads:
            tree = self.export_prefab(
                f"{downloads}/tree.glb", lambda c: new_cube("Trunk", collection=c)
            )
            holder = hold("Tree", tree)
            self.level.export()
            holder.gltf_components.set("prefab", shutil.copy(tree, self.assets))
        self.keys()
        self.assertNotIn("moved", self.meta())

    def test_a_copy_of_the_project_exports_the_same_file(self):
        self.move_folder()
        self.relink("art/decor/lamp.glb")
        self.save()
        self.level.export()
        exported, clone = self.file.read_bytes(), self.folder / "clone"
        shutil.copytree(self.folder, clone, ignore=shutil.ignore_patterns("clone", "levels"))
        bpy.ops.wm.open_mainfile(filepath=str(clone / "art/level.blend"))
        self.level.export()
        self.assertEqual((clone / "assets/levels/level.glb").read_bytes(), exported)

    def test_relinking_takes_the_prefabs_scene_along(self):
        select(new_cube("Crate"))
        bpy.ops.gltf_components.make_prefab(filepath=str(self.assets / "props/crate.glb"))
        before = self.keys()
        self.move_folder()
        self.relink("art/decor/lamp.glb")
        self.assertEqual(self.keys(), before)
        self.assertFalse((self.assets / "props").exists())
