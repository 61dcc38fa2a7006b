"""Make Prefab leaves the game the same level, or changes nothing and says why."""

import json

import bpy
import numpy as np
from harness import Project, add_on, enter, game, new_cube, new_instance, new_object, select
from test_prefab_copies import key, new_path, new_rig, scatter


def collection(name, shown=True):
    made = bpy.data.collections.new(name)
    if shown:
        bpy.context.scene.collection.children.link(made)
    return made


def at(obj, *location, turn=0.0):
    obj.location, obj.rotation_euler.z = location, turn
    return obj


class MakePrefab(Project):
    def setUp(self):
        super().setUp()
        self.part = self.assets / "props/part.glb"

    def snapshot(self):
        """What the game gets: each node with its vertices, its target, and the animations."""
        self.level.export()
        entities, gltf = self.load()["entities"], add_on("model.gltf")
        nodes = json.loads(game("nodes", self.assets, "levels/level.glb"))
        places = {node["key"]: e["world"] for node, e in zip(nodes, entities, strict=True)}
        files = {e["file"]: gltf.File(self.assets / e["file"]) for e in entities}
        found = []
        for entity, node in zip(entities, nodes, strict=True):
            if entity["name"] == "part":
                self.assertEqual(list(entity["components"]), ["prefab"])
                continue
            file, parent = files[entity["file"]], entity["parent"]
            if parent is not None and entities[parent]["name"] == "part":
                parent = entities[parent]["parent"]
            written = next(n for n in file.json["nodes"] if n["name"] == entity["name"])
            numbers = [*entity["world"], *places.get(node["next"], ())]
            if "mesh" in written:
                numbers += [*np.sort(gltf.joined(file.mesh(written["mesh"]))[0], axis=0).ravel()]
            entity["components"].get("checkpoint", {}).pop("next", None)
            above = "" if parent is None else entities[parent]["name"]
            data = sorted(written.keys() & {"camera", "extensions", "skin"})
            found.append((entity["name"], above, data, str(entity["components"]), numbers))
        seconds = {
            file.json["accessors"][sampler["input"]]["max"][0]
            for file in files.values()
            for clip in file.json.get("animations", ())
            for sampler in clip["samplers"]
        }
        return sorted(found, key=lambda row: (row[:4], np.round(row[4], 2).tolist())), seconds

    def assert_same(self, before):
        (nodes, seconds), (old_nodes, old_seconds) = self.snapshot(), before
        self.assertEqual([row[:4] for row in nodes], [row[:4] for row in old_nodes])
        for new, old in zip(nodes, old_nodes, strict=True):
            np.testing.assert_allclose(new[4], old[4], atol=1e-3, err_msg=new[0])
        self.assertEqual(seconds, old_seconds)

    def make(self, *objects):
        """Returns the holder, once the game has been found to get the same level."""
        before = self.snapshot()
        select(*objects)
        bpy.ops.gltf_components.make_prefab(filepath=str(self.part))
        self.assert_same(before)
        # What was made is what the prefab's scene goes on exporting.
        self.reopen()
        bpy.data.scenes["part"].gltf_components_level.export()
        self.assert_same(before)
        return bpy.data.objects["part"]

    def assert_not_made(self, objects, *words):
        def state():
            self.level.export()
            stored = [(o.name, o.parent, o.matrix_basis.copy()) for o in bpy.data.objects]
            return self.file.read_bytes(), stored, len(bpy.data.scenes), self.part.exists()

        before = state()
        select(*objects)
        with self.assertRaises(RuntimeError) as caught:
            bpy.ops.gltf_components.make_prefab(filepath=str(self.part))
        self.assert_one([str(caught.exception)], *words)
        self.assertEqual(state(), before)

    def author_gate(self):
        ground, goal = at(new_object("Ground"), 5, 0, 0, turn=0.5), new_object("Goal")
        post, sign = new_cube("Post", parent=ground), new_cube("Sign", parent=ground)
        lamp = new_object("Lamp", parent=post)
        post.location, sign.location, lamp.location = (1, 2, 3), (4, 0, 0), (0, 0, 2)
        post.gltf_components.set("physics", mass=4)
        sign.gltf_components.set("spawner", guard=lamp, waves=[{"at": goal}])
        goal.gltf_components.set("checkpoint", order=1)
        enter(goal, "checkpoint", "next", value=post)
        return post, sign

    def test_the_holder_takes_the_place_and_the_parent_of_the_active_object(self):
        holder = self.make(*self.author_gate())
        self.assertEqual({o.name for o in bpy.context.scene.objects}, {"Ground", "Goal", "part"})
        self.assertEqual(holder.parent.name, "Ground")
        select(holder)
        bpy.ops.gltf_components.edit_prefab()
        self.assertEqual({o.name for o in bpy.context.selectable_objects}, {"Post", "Sign", "Lamp"})
        self.assertLess(bpy.data.objects["Post"].location.length, 1e-5)

    def test_a_failed_export_changes_nothing(self):
        objects = self.author_gate()
        self.part = self.part.with_suffix(".obj")
        self.assert_not_made(objects, "choose a .glb")

    def test_references_keep_their_objects_among_others_of_the_same_name(self):
        lamp = self.export_prefab("lamp.glb", lambda into: new_object("Post", collection=into))
        at(new_object("Lamp"), 9, 9, 9).gltf_components.set("prefab", lamp)
        yard = new_object("Yard")
        post = at(new_object("Post", parent=yard), 1, 2, 3)
        top = at(new_object("Top", parent=post), 0, 0, 4)
        targets = (post, "Post", "/Yard/Post/Top", "/Lamp/Post")
        for number, target in enumerate(targets):
            for parent in (None, top):
                gate = at(new_object(f"Gate {number}", parent=parent), number, 7, 0)
                gate.gltf_components.set("checkpoint", order=1, next=target)
        self.make(post)

    def test_a_cutter_goes_along_unless_it_is_shared(self):
        def wall(name, x, cutter):
            made = at(new_cube(name), x, 0.3, 0.2, turn=0.1)
            made.modifiers.new("Door", "BOOLEAN").object = cutter
            return made

        own, shared = at(new_cube("Own"), 21, 1, 1), at(new_cube("Shared"), 1, 1, 1)
        for cutter in (own, shared):
            cutter.gltf_components.leave_out = True
            cutter.hide_set(True)
        wall("Other", 1.7, shared)
        holder = self.make(wall("Wall", 20, own))
        self.assertAlmostEqual(holder.location.x, 20, places=4)
        self.assertEqual(sorted(bpy.data.scenes["part"].objects.keys()), ["Own", "Wall"])
        self.setUp()
        shared = at(new_cube("Shared"), 1, 1, 1)
        shared.gltf_components.leave_out = True
        wall("Other", 1.7, shared)
        self.make(wall("Wall", 0.5, shared))
        self.assertIn("Shared", bpy.context.scene.objects)

    def test_what_depends_on_the_level_or_on_its_place(self):
        def bent(obj):
            obj.modifiers.new("Bend", "CURVE").object = new_path("Path")

        def mirrored(obj):
            obj.modifiers.new("Mirror", "MIRROR").mirror_object = new_object("Middle")

        def displaced(obj):
            modifier = obj.modifiers.new("Rough", "DISPLACE")
            modifier.texture, modifier.texture_coords = bpy.data.textures.new("T", "WOOD"), "GLOBAL"

        def tracking(obj):
            obj.constraints.new("TRACK_TO").target = at(new_object("Target"), 0, 9, 4)

        def driven(obj):
            driver = obj.driver_add("scale", 2).driver
            driver.type, variable = "SUM", driver.variables.new()
            variable.type, variable.targets[0].id = "TRANSFORMS", obj
            variable.targets[0].transform_type = "LOC_X"

        def offset(obj):
            obj.delta_location, obj.delta_rotation_euler.x = (0, 0, 2), 0.4

        def sheared(obj):
            obj.parent = new_object("Squash")
            obj.parent.scale = (1, 3, 1)

        for author in (bent, mirrored, displaced, tracking, driven, offset, sheared):
            with self.subTest(author.__name__):
                self.setUp()
                author(fence := at(new_cube("Fence"), 3, 1, 0, turn=0.3))
                self.make(fence)

    def test_the_scenes_settings_and_keyframes_hold(self):
        scene = bpy.context.scene
        scene.render.fps, scene.frame_start, scene.unit_settings.scale_length = 60, 11, 0.5
        scene.world = bpy.data.worlds.new("Sky")
        self.level.use_lights = self.level.use_cameras = False
        lift = new_cube("Lift", parent=at(new_object("Shaft"), 4, 4, 0, turn=1))
        key(lift, "location", (11, (2, 0, 0)), (131, (2, 0, 4)))
        new_object("Lamp", bpy.data.lights.new("Lamp", "POINT"), parent=lift)
        new_object("Eye", bpy.data.cameras.new("Eye"), parent=lift)
        scene.frame_set(40)
        self.assertGreater(self.make(lift).location.length, 1)
        self.assertEqual(bpy.context.scene.frame_current, 40)

    def test_a_holder_hangs_from_the_same_bone(self):
        rig = at(new_rig("Rig"), 2, 0, 0)
        key(rig.pose.bones["Hand"], "location", (1, (0, 0, 1)), (20, (3, 0, 0)))
        sword = at(new_cube("Sword", parent=rig), 0, 1, 0, turn=0.7)
        sword.parent_type, sword.parent_bone = "BONE", "Hand"
        self.assertEqual(self.make(sword).parent_bone, "Hand")

    def test_a_character_keeps_its_skin_and_its_clip(self):
        rig = at(new_rig("Rig"), 2, 5, 0, turn=1)
        key(rig.pose.bones["Hand"], "location", (1, (0, 0, 1)), (25, (3, 0, 0)))
        body = new_cube("Body", parent=rig)
        body.vertex_groups.new(name="Hand").add(range(8), 1, "REPLACE")
        body.modifiers.new("Skin", "ARMATURE").object = rig
        self.assertEqual(self.make(rig).location.y, 5)

    def test_a_scatter_keeps_its_source(self):
        tuft, field = at(new_cube("Tuft"), 50, 0, 0), at(new_cube("Field"), 4, 0, 0, turn=1)
        tuft.gltf_components.set("health", 2)
        tuft.gltf_components.leave_out = True
        scatter(field, tuft, as_instance=True)
        self.assertEqual(self.make(field).location.x, 4)

    def test_what_was_out_of_the_level_stays_out(self):
        statue, drafts, backups = new_cube("Statue"), collection("Drafts"), collection("Backups")
        drafts.gltf_components.leave_out = True
        new_cube("Draft", parent=statue, collection=drafts)
        new_cube("Backup", parent=statue, collection=backups)
        new_cube("Guide", parent=statue).gltf_components.leave_out = True
        bpy.context.view_layer.layer_collection.children["Backups"].exclude = True
        self.make(statue)

    def test_a_holder_joins_the_collections_of_its_objects(self):
        kit, tagged = collection("Kit"), collection("Tagged")
        crate = at(new_cube("Crate", collection=kit), 1, 2, 0)
        tagged.objects.link(crate)
        new_cube("Shelf", collection=kit)
        at(new_instance("Store", kit), 30, 0, 0)
        homes = self.make(crate).users_collection
        self.assertEqual(sorted(each.name for each in homes), ["Kit", "Tagged"])

    def test_an_instance_keeps_its_collection(self):
        kit = collection("Kit")
        kit.gltf_components.leave_out = True
        at(new_cube("Crate", collection=kit), 1, 2, 0)
        self.assertEqual(self.make(at(new_instance("Store", kit), 30, 0, 0)).location.x, 30)

    def test_what_the_level_would_lose_is_refused(self):
        wall, door, other = new_cube("Wall"), at(new_cube("Door"), 1, 1, 1), new_cube("Other")
        wall.modifiers.new("Door", "SHRINKWRAP").target = door
        self.assert_not_made([door], "'Wall' uses 'Door'")
        (kit := collection("Kit", shown=False)).objects.link(other)
        new_instance("Store", kit)
        self.assert_not_made([wall, other], "'Other' is in the collection 'Kit'", "'Store'")
        bpy.data.scenes.new("Menu").collection.objects.link(wall)
        self.assert_not_made([wall, door], "'Wall' is also in the scene 'Menu'")
        self.assert_not_made([new_cube("Left", parent=door), other], "different parents")
        (guard := new_cube("Guard")).modifiers.new("Skin", "ARMATURE").object = new_rig("Rig")
        self.assert_not_made([guard], "'Rig' deforms 'Guard'")

    def test_what_a_holder_cannot_follow_is_refused(self):
        cart = new_object("Cart")
        key(cart, "location", (1, (0, 0, 0)), (100, (9, 0, 0)))
        gun = new_cube("Gun", parent=cart)
        gun.constraints.new("TRACK_TO").target = at(new_object("Target"), 0, 9, 4)
        self.assert_not_made([gun], "'Gun' would look or move differently")

    def test_no_other_file_is_overwritten(self):
        crate = new_cube("Crate")
        self.level.export(self.part)
        exported = self.part.read_bytes()
        self.assert_not_made([crate], "part.glb", "scene 'Scene'")
        self.assertEqual(self.part.read_bytes(), exported)

    def test_a_prefab_that_was_undone_can_be_made_again(self):
        new_cube("Crate")
        for step in (bpy.ops.ed.undo, lambda: None):
            select(bpy.data.objects["Crate"])
            bpy.ops.ed.undo_push()
            bpy.ops.gltf_components.make_prefab(filepath=str(self.part))
            bpy.ops.ed.undo_push()
            step()
        self.level.export()
        self.assertEqual(list(self.loaded_components()), ["part", "part/Crate"])
