"""Every node has an id, which stays with its object."""

import hashlib
import shutil

import bpy
from harness import Project, new_cube, new_instance, new_object, read_gltf, select


class Ids(Project):
    def ids(self):
        self.level.export()
        nodes = read_gltf(self.file).get("nodes", ())
        return {node["name"]: node["extras"]["extras_meta"]["id"] for node in nodes}

    def test_an_id_survives_renaming_reparenting_and_saving(self):
        crate = new_object("Crate")
        before = self.ids()["Crate"]
        crate.name, crate.parent = "Box", new_object("Crate.new")
        crate.parent.name = "Crate"
        self.reopen()
        after = self.ids()
        self.assertEqual(after["Box"], before)
        self.assertNotEqual(after["Crate"], before)

    def test_the_original_keeps_its_id_and_each_duplicate_gets_one(self):
        crate = new_object("Crate")
        before = self.ids()["Crate"]
        for name in ("Aardvark", "Zebra"):
            select(crate)
            bpy.ops.object.duplicate()
            bpy.context.object.name = name
        after = self.ids()
        self.assertEqual(after["Crate"], before)
        self.assertEqual(len(set(after.values())), 3)
        self.assertEqual(self.ids(), after)

    def test_exports_agree_though_the_blend_is_not_saved_between_them(self):
        new_object("Crate")
        self.level.path, path = "", self.level.path
        exports = []
        self.save()
        for _ in range(2):
            bpy.ops.wm.open_mainfile(filepath=str(self.blend))
            self.assertEqual(bpy.data.objects["Crate"].gltf_components.node_id, "")
            self.level.path = path
            exports.append(self.ids())
        self.assertEqual(*exports)

    def test_empties_carry_their_size_and_instances_their_mark(self):
        kit = bpy.data.collections.new("Kit")
        new_cube("Part", collection=kit)
        new_instance("Left", kit).empty_display_size = 2.5
        new_instance("Right", kit)
        self.level.export()
        meta = {name: extras["extras_meta"] for name, extras in self.extras().items()}
        self.assert_holds(meta["Left"], {"size": 2.5, "instance": True})
        self.assertEqual(list(meta["Part"]), ["id"])
        self.assertEqual(len(self.load()["entities"]), 4)

    def test_bones_and_vertex_instances_have_unique_ids(self):
        select(new_object("Rig", bpy.data.armatures.new("Rig")))
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.context.object.data.edit_bones.new("Arm").tail = (0, 0, 1)
        bpy.ops.object.mode_set(mode="OBJECT")
        field = new_cube("Field")
        field.instance_type = "VERTS"
        new_cube("Coin", parent=field).gltf_components.set("health", 1)
        self.level.export()
        nodes = read_gltf(self.file)["nodes"]
        self.assertIn("Arm", [node["name"] for node in nodes])
        self.assertGreaterEqual([node["name"] for node in nodes].count("Coin"), 8)
        self.assertEqual(len({node["extras"]["extras_meta"]["id"] for node in nodes}), len(nodes))
        self.load()


class NeverReused(Project):
    ids = Ids.ids

    def test_a_new_object_with_the_first_name_of_a_deleted_one(self):
        seen = set()
        for between in (self.reopen, self.save, self.ids):
            new_object("Cube")
            seen.add(self.ids()["Cube"])
            bpy.data.objects.remove(bpy.data.objects["Cube"])
            between()
        new_object("Cube")
        self.assertEqual(len(seen | {self.ids()["Cube"]}), 4)

    def test_a_duplicate_that_takes_the_place_and_the_name_of_its_original(self):
        key = new_object("Key")
        before = self.ids()["Key"]
        bpy.context.scene.collection.objects.link(twin := key.copy())
        bpy.data.objects.remove(key)
        twin.name = "Key"
        self.reopen()
        self.assertNotEqual(self.ids()["Key"], before)

    def append(self, blend):
        with bpy.data.libraries.load(str(blend)) as (_, appended):
            appended.objects = ["Cube"]
        bpy.context.scene.collection.objects.link(appended.objects[0])

    def test_an_appended_object_keeps_its_id_only_if_this_blend_never_had_it(self):
        new_object("Cube")
        before = self.ids()
        self.save()
        other = shutil.copy(self.blend, self.folder / "other.blend")
        bpy.data.objects.remove(bpy.data.objects["Cube"])
        self.append(other)
        self.assertNotEqual(self.ids(), before)
        bpy.ops.wm.read_homefile(use_empty=True)
        self.save()
        self.level.path = str(self.file)
        self.append(other)
        self.assertEqual(self.ids(), before)

    def test_undo_brings_an_id_back_with_its_object_alone(self):
        new_object("Floor")
        bpy.ops.ed.undo_push(message="Start")
        new_object("Cube")
        bpy.ops.ed.undo_push(message="Add")
        before = self.ids()
        bpy.data.objects["Cube"].name = "Chest"
        bpy.ops.ed.undo_push(message="Rename")
        bpy.data.objects.remove(bpy.data.objects["Chest"])
        bpy.ops.ed.undo_push(message="Delete")
        self.ids()
        bpy.ops.ed.undo()
        self.assertEqual(self.ids()["Chest"], before["Cube"])
        bpy.ops.ed.undo()
        self.assertEqual(self.ids(), before)
        bpy.ops.ed.undo()
        new_object("Cube")
        self.assertNotEqual(self.ids()["Cube"], before["Cube"])

    def save_without_the_add_on(self):
        handlers = bpy.app.handlers.save_pre
        ours, handlers[:] = handlers[:], []
        self.save()
        handlers[:] = ours

    def test_clones_agree_on_an_object_that_was_saved_without_an_id(self):
        new_object("Cube")
        deleted = self.ids()
        self.save()
        bpy.data.objects.remove(bpy.data.objects["Cube"])
        new_object("Cube")
        self.save_without_the_add_on()
        exports = []
        for _ in range(2):
            bpy.ops.wm.open_mainfile(filepath=str(self.blend))
            exports.append(self.ids())
        self.assertEqual(*exports)
        self.assertNotEqual(exports[0], deleted)

    def test_what_an_earlier_release_has_deleted(self):
        def earlier_id(name):
            return hashlib.blake2b(name.encode(), digest_size=6).hexdigest()

        new_object("Floor").gltf_components.node_id = earlier_id("Plane")
        new_object("Unsaved")
        self.save_without_the_add_on()
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        self.reopen()
        new_object("Cube")
        ids = self.ids()
        self.assertNotEqual(ids.pop("Cube"), earlier_id("Cube"))
        self.assertEqual(ids, {"Floor": earlier_id("Plane"), "Unsaved": earlier_id("Unsaved")})

    def test_linked_objects_keep_their_ids_when_their_library_is_renamed(self):
        kit = bpy.data.collections.new("Kit")
        new_object("Lamp", collection=kit)
        bpy.data.libraries.write(str(old := self.folder / "kit.blend"), {kit})
        bpy.data.batch_remove([*kit.objects, kit])
        with bpy.data.libraries.load(str(old), link=True) as (_, linked):
            linked.collections = ["Kit"]
        bpy.context.scene.collection.children.link(linked.collections[0])
        before = self.ids()
        self.save()
        old.rename(self.folder / "street.blend")
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        self.save()
        library = bpy.data.libraries[0]
        library.name, library.filepath = "street.blend", str(self.folder / "street.blend")
        library.reload()
        self.assertEqual(self.ids(), before)
        self.reopen()
        self.assertEqual(self.ids(), before)
