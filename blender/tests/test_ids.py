"""Every node has an id, which stays with its object."""

import bpy
from harness import Project, new_cube, new_instance, new_object, read_gltf, select


class Ids(Project):
    def ids(self):
        self.level.export()
        return {name: extras["extras_meta"]["id"] for name, extras in self.extras().items()}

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
