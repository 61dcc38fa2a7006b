"""Edit Prefab and Back, and the artist's habits in between."""

import json
import shutil

import bpy
import numpy as np
from harness import Project, add_on, new_cube, new_object, read_gltf, select
from mathutils import Matrix
from test_prefab_files import hold

operators = bpy.ops.gltf_components


def window():
    return bpy.context.window_manager.windows[0]


def meshes():
    """The matrix of each mesh that the viewport draws."""
    drawn = bpy.context.evaluated_depsgraph_get().object_instances
    return [each.matrix_world.copy() for each in drawn if each.object.type == "MESH"]


def ordered(matrices):
    return sorted((np.round(matrix, 3) + 0.0).ravel().tolist() for matrix in matrices)


def edit(name):
    select(bpy.data.objects[name])
    operators.edit_prefab()


def new_scene(name, file):
    scene = bpy.data.scenes.new(name)
    scene.gltf_components_level.path = add_on("project").portable(str(file))
    scene.gltf_components_level.show_prefabs = True
    return scene


class Street(Project):
    """A level with a street, which has a lamp, and with a lamp of its own."""

    def setUp(self):
        super().setUp()
        self.lamp, self.street = self.assets / "lamp.glb", self.assets / "street.glb"
        self.author_lamp()
        street = new_scene("street", self.street).collection
        new_cube("Kerb", collection=street).location.y = 2
        corner = hold("Corner", self.lamp, collection=street)
        corner.location.x, corner.rotation_euler.x = 4, 0.3
        self.level.show_prefabs = True
        new_cube("Ground").location.z = -3
        town = hold("Town", self.street)
        town.location, town.rotation_euler.z, town.scale = (5, 6, 7), 1, (1, 2, 3)
        post = new_cube("Post")
        post.gltf_components.set("prefab", self.lamp)
        post.location.x, post.rotation_euler.y = -8, 0.5
        self.assertEqual(self.level.export(), [])
        self.level.sync()
        self.picture = ordered(meshes())

    def author_lamp(self):
        pole = new_cube("Pole", collection=new_scene("lamp", self.lamp).collection)
        pole.location.z = 2
        pole.gltf_components.set("health", 1)

    def world(self, *names):
        matrix = Matrix()
        for name in names:
            matrix @= bpy.data.objects[name].matrix_basis
        return matrix

    def assert_picture(self, scene, to_level):
        """This scene is shown, and from the level's space it looks as the level did."""
        self.assertEqual(window().scene.name, scene)
        self.level.sync()
        found = ordered(to_level @ matrix for matrix in meshes())
        np.testing.assert_allclose(found, self.picture, atol=2e-3)

    def assert_no_trace(self):
        self.assertFalse(operators.leave_prefab.poll())
        self.assertFalse([obj for obj in bpy.data.objects if "Around" in obj.name])
        self.assertEqual(len(bpy.data.objects["Ground"].users_collection), 1)


class InThisFile(Street):
    def test_the_picture_stays_through_nested_prefabs_and_back(self):
        edit("Town")
        self.assert_picture("street", self.world("Town"))
        edit("Corner")
        self.assert_picture("lamp", self.world("Town", "Corner"))
        operators.leave_prefab()
        self.assert_picture("street", self.world("Town"))
        operators.leave_prefab()
        self.assert_picture("Scene", Matrix())
        self.assertEqual(bpy.context.object.name, "Town")
        self.assert_no_trace()
        edit("Post")
        self.assert_picture("lamp", self.world("Post"))

    def test_the_view_looks_at_the_same_place(self):
        view = next(a for a in window().screen.areas if a.type == "VIEW_3D").spaces[0].region_3d
        view.view_location, rotation = (1, 2, 3), view.view_rotation.copy()
        edit("Post")
        world = self.world("Post")
        np.testing.assert_allclose(world @ view.view_location, (1, 2, 3), atol=1e-4)
        np.testing.assert_allclose(world.to_quaternion() @ view.view_rotation, rotation, atol=1e-4)
        operators.leave_prefab()
        np.testing.assert_allclose(view.view_location, (1, 2, 3), atol=1e-4)

    def test_what_is_hidden_in_the_level_is_not_around_the_prefab(self):
        bpy.data.objects["Ground"].hide_set(True)
        self.picture = ordered(meshes())
        edit("Post")
        self.assert_picture("lamp", self.world("Post"))

    def test_a_prefab_in_another_unit_has_the_level_at_its_true_size(self):
        bpy.data.scenes["lamp"].unit_settings.scale_length = 0.5
        bpy.data.objects["Pole"].location.z = 4
        edit("Post")
        places = [self.world("Post") @ (each.translation / 2) for each in meshes()]
        expected = np.array(self.picture)[:, [3, 7, 11]].tolist()
        np.testing.assert_allclose(ordered(places), sorted(expected), atol=2e-3)

    def test_live_exports_the_prefab_and_leaves_the_level_alone(self):
        self.level.live = True
        self.level.sync()
        lamp, written = self.lamp.read_bytes(), self.file.stat().st_mtime_ns
        edit("Post")
        self.assertTrue(self.level.live)
        self.level.sync()
        self.assertEqual(self.lamp.read_bytes(), lamp)
        bpy.data.objects["Pole"].gltf_components.set("health", 2)
        bpy.ops.mesh.primitive_cone_add()
        self.level.sync()
        self.assertEqual(self.loaded_components()["Town/Corner/Pole"]["health"], 2)
        bpy.ops.object.select_all(action="SELECT")
        bpy.data.objects["Cone"].select_set(False)
        bpy.ops.object.delete()
        self.level.sync()
        self.assertEqual([node["name"] for node in read_gltf(self.lamp)["nodes"]], ["Cone"])
        self.assertEqual(self.file.stat().st_mtime_ns, written)
        operators.leave_prefab()
        bpy.data.objects["Ground"].gltf_components.set("health", 3)
        self.level.sync()
        self.assertEqual(self.loaded_components()["Ground"]["health"], 3)
        self.assertFalse(bpy.data.scenes["lamp"].gltf_components_level.live)

    def test_back_exports_the_prefab_even_from_edit_mode(self):
        level = self.file.read_bytes()
        edit("Post")
        select(bpy.data.objects["Pole"])
        bpy.context.object.gltf_components.set("health", 2)
        bpy.ops.object.mode_set(mode="EDIT")
        operators.leave_prefab()
        self.assertEqual(self.loaded_components()["Post/Pole"]["health"], 2)
        self.assertEqual((self.file.read_bytes(), bpy.data.objects["Pole"].mode), (level, "OBJECT"))

    def test_no_export_has_a_trace_of_it(self):
        files = [self.file, self.street, self.lamp]
        before = [file.read_bytes() for file in files]
        edit("Town")
        edit("Corner")
        operators.export_level()
        operators.export_all()
        self.assertEqual([file.read_bytes() for file in files], before)
        self.file = self.assets / "stock.glb"
        self.stock_export(use_active_scene=True)
        self.assertEqual([node["name"] for node in read_gltf(self.file)["nodes"]], ["Pole"])
        self.assert_picture("lamp", self.world("Town", "Corner"))

    def test_saving_and_opening_go_on_where_the_artist_was(self):
        edit("Town")
        edit("Corner")
        for name in ("art/level.blend", "copy.blend"):
            self.blend = self.folder / name
            self.reopen()
            self.assert_picture("lamp", self.world("Town", "Corner"))
        with bpy.data.libraries.load(str(self.folder / "art/level.blend")) as (saved, _):
            self.assertEqual([n for n in saved.objects + saved.collections if "prefab" in n], [])
        operators.leave_prefab()
        operators.leave_prefab()
        self.assert_picture("Scene", Matrix())
        self.assert_no_trace()

    def test_undo_and_redo_across_entering_and_leaving(self):
        select(bpy.data.objects["Post"])
        bpy.ops.ed.undo_push()
        operators.edit_prefab()
        bpy.data.objects["Pole"].gltf_components.set("health", 2)
        bpy.ops.ed.undo_push()
        operators.leave_prefab()
        undo, redo = bpy.ops.ed.undo, bpy.ops.ed.redo
        steps = [(undo, "lamp", 2), (undo, "lamp", 1), (undo, "Scene", 1)]
        steps += [(redo, "lamp", 1), (redo, "lamp", 2), (redo, "Scene", 2)]
        for step, scene, health in steps:
            step()
            self.assert_picture(scene, self.world("Post") if scene == "lamp" else Matrix())
            self.assertEqual(operators.leave_prefab.poll(), scene == "lamp")
            self.assertEqual(bpy.data.objects["Pole"].gltf_components.read()["health"], health)
        self.assert_no_trace()

    def test_the_other_prefab_commands_work_inside_one(self):
        level = self.file.read_bytes()
        edit("Town")
        corner = bpy.data.objects["Corner"]
        corner.gltf_components.override("Pole", "health", 6)
        corner.gltf_components.apply("Pole")
        select(corner)
        operators.unpack_prefab()
        select(bpy.data.objects["Kerb"])
        operators.make_prefab(filepath=str(self.assets / "kerb.glb"))
        self.assert_picture("street", self.world("Town"))
        operators.leave_prefab()
        self.assert_picture("Scene", Matrix())
        self.assertEqual(self.loaded_components()["Town/Corner/Pole.001"]["health"], 6)
        self.assertEqual(self.file.read_bytes(), level)

    def test_a_copy_of_the_scene_takes_nothing_of_the_level(self):
        edit("Post")
        bpy.ops.scene.new(type="FULL_COPY")
        window().scene = bpy.data.scenes["Scene"]
        add_on("prefab_tools.in_place")._poll()
        self.assertEqual(bpy.data.scenes["lamp.001"].objects.keys(), ["Pole.001"])
        self.assert_no_trace()

    def test_renaming_the_level_and_deleting_it(self):
        edit("Post")
        bpy.data.scenes["Scene"].name = "Harbour"
        add_on("previews").sync()
        self.assert_picture("lamp", self.world("Post"))
        bpy.data.scenes.remove(bpy.data.scenes["Harbour"])
        add_on("previews").sync()
        self.assertEqual((len(meshes()), operators.leave_prefab.poll()), (1, False))

    def test_choosing_another_scene_ends_it(self):
        edit("Post")
        window().scene = bpy.data.scenes["Scene"]
        add_on("prefab_tools.in_place")._poll()
        self.assert_no_trace()
        window().scene = bpy.data.scenes["lamp"]
        self.assertFalse(operators.leave_prefab.poll())

    def test_a_prefab_without_a_source_is_imported_and_its_file_is_not_taken_unasked(self):
        file = self.assets / "bought.gltf"
        tree = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"name": "Trunk"}],
        }
        file.write_text(json.dumps(tree))
        bought = file.read_bytes()
        select(hold("Tree", file))
        with self.assertRaisesRegex(RuntimeError, "source of bought.gltf is not known"):
            operators.edit_prefab()
        operators.edit_prefab(use_import=True)
        bpy.data.objects["Trunk"].gltf_components.set("health", 4)
        operators.leave_prefab()
        self.assertEqual(file.read_bytes(), bought)
        edit("Tree")
        operators.take_over()
        self.assertEqual(read_gltf(file)["nodes"][0]["extras"]["health"], 4)


class InAnotherFile(Street):
    def author_lamp(self):
        level, self.blend = self.blend, self.folder / "art/lamp.blend"
        self.save()
        super().author_lamp()
        bpy.data.scenes["lamp"].gltf_components_level.export()
        self.save()
        self.source, self.blend = self.blend, level
        bpy.data.batch_remove([bpy.data.objects["Pole"], bpy.data.scenes["lamp"]])
        self.save()

    def test_the_level_is_around_it_and_back_saves_it_and_returns(self):
        self.level.live = True
        edit("Town")
        town, corner = self.world("Town"), self.world("Town", "Corner")
        self.save()
        level = self.file.read_bytes()
        edit("Corner")
        self.assertEqual(bpy.data.filepath, str(self.source))
        self.assert_picture("lamp", corner)
        self.assertEqual(add_on("prefab_tools.trail").level_file(window().scene), self.file)
        bpy.data.objects["Pole"].gltf_components.set("health", 2)
        self.level.sync()
        self.assertEqual(self.loaded_components()["Post/Pole"]["health"], 2)
        operators.leave_prefab()
        self.assertEqual((bpy.data.filepath, self.level.live), (str(self.blend), True))
        self.assert_picture("street", town)
        operators.leave_prefab()
        self.assert_picture("Scene", Matrix())
        self.assertEqual(self.file.read_bytes(), level)

        bpy.ops.wm.open_mainfile(filepath=str(self.source))
        self.assertEqual(bpy.data.objects["Pole"].gltf_components.read()["health"], 2)
        self.assertEqual((len(meshes()), operators.leave_prefab.poll()), (1, False))
        self.assertFalse(self.level.live)

    def test_a_level_that_has_gone(self):
        self.save()
        self.file.unlink()
        edit("Post")
        self.assert_one(
            add_on("previews").problems(bpy.context.scene), "level is not shown", "level.glb"
        )
        shutil.move(self.blend, self.folder)
        new_object("Bulb")
        with self.assertRaisesRegex(RuntimeError, "level.blend is no longer there"):
            operators.leave_prefab()
        self.assertIn("Bulb", bpy.context.scene.objects)
