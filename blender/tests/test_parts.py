"""Overrides of a part's transform, materials and visibility, in prefabs and collection instances.

What is expected comes from Blender: from ordinary objects that are given the same changes.
"""

import json
import math
import random
import shutil

import bpy
import numpy as np
from drawing import Z_UP, assert_same_picture, in_viewport, validation_errors
from harness import (
    Project,
    add_on,
    enter,
    figures,
    game,
    new_cube,
    new_instance,
    new_object,
    press,
    read_gltf,
    select,
    widget,
)
from ingredients import scatter
from mathutils import Matrix

IN_PREFAB, IN_COLLECTION = ("prefab", "prefab_overrides"), ("prefab_collection",)


def material(name, color=(0.5, 0.5, 0.5, 1)):
    made = bpy.data.materials.new(name)
    made.use_nodes = True
    made.node_tree.nodes["Principled BSDF"].inputs[0].default_value = color
    return made


def lamp(collection):
    """A pole with an arm, whose bulb is a light with a shade, and a mirrored sign."""
    pole = new_cube("Pole", collection=collection)
    pole.location.z, pole.rotation_euler.z = 3, 0.5
    pole.data.materials.append(material("Paint"))
    pole.data.materials.append(material("Steel"))
    pole.data.polygons[0].material_index = 1
    pole.gltf_components.set("physics", mass=20, friction=0.25)
    arm = new_cube("Arm", parent=pole, collection=collection)
    arm.location.x, arm.scale = 2, (0.5, 0.5, 0.5)
    arm.gltf_components.set("physics", shape_type="CONVEX")
    arm.gltf_components.set("health", 7)
    bulb = new_object("Bulb", bpy.data.lights.new("Bulb", "SPOT"), arm, collection)
    new_cube("Shade", parent=bulb, collection=collection).location = (0, 1, -3)
    sign = new_cube("Sign", collection=collection)
    sign.location.y, sign.scale = 5, (-1, 2, 3)
    sign.data.vertices[0].co.z = -2


def plain(picture):
    """A prefab's preview has copies of its materials, so their names say nothing."""
    return {"": np.concatenate(list(picture.values()))}


class Parts:
    """The tests that hold for both. `add` makes a holder or an instance of the lamp."""

    def setUp(self):
        super().setUp()
        self.prepare()
        self.level.show_prefabs = True
        self.holder, self.other = self.add("A"), self.add("B")
        self.holder.location.x, self.holder.rotation_euler.z, self.other.location.y = 10, 1, -20
        self.store = self.holder.gltf_components

    def nodes(self):
        """What the loader makes of each node, by the names of its holder and itself."""
        self.assertEqual(self.level.export(), [])
        entities = self.load()["entities"]
        drawn = json.loads(game("nodes", self.assets, "levels/level.glb"))

        def top(entity):
            return entity["name"] if entity["parent"] is None else top(entities[entity["parent"]])

        pairs = zip(entities, drawn, strict=True)
        return {(top(e), e["name"]): e | more for e, more in pairs}

    def world(self, node):
        return Z_UP @ np.array(node["world"]).reshape(4, 4).T @ Z_UP.T

    def shown(self):
        self.level.sync()
        return in_viewport()

    def stored(self):
        found = self.store.read()
        for step in self.PATH:
            found = found.get(step, {})
        return found

    def real_lamps(self, change):
        """The picture, and the matrices of `A`, of real objects to which this has been done."""
        level, scene = bpy.context.scene, bpy.data.scenes.new("Real")
        bpy.context.window.scene, made = scene, {}
        for holder in (self.other, self.holder):
            before = set(scene.objects)
            lamp(scene.collection)
            made = {obj.name.split(".")[0]: obj for obj in set(scene.objects) - before}
            top = new_object("Top")
            top.matrix_basis = holder.matrix_basis
            made["Pole"].parent = made["Sign"].parent = top
        change(made)
        for obj in scene.objects:
            obj.update_tag()
        picture = in_viewport()
        worlds = {name: np.array(obj.matrix_world) for name, obj in made.items()}
        bpy.context.window.scene = level
        bpy.data.batch_remove([*scene.objects, scene])
        return plain(picture), worlds

    def test_moved_parts_stand_where_real_objects_would(self):
        rng = random.Random(1)
        attributes = {"location": "location", "rotation": "rotation_euler", "scale": "scale"}
        for _ in range(4):
            changes = {}
            for name in ("Pole", "Arm", "Sign"):
                fields = rng.sample(sorted(attributes), rng.randint(1, 3))
                changes[name] = {f: [rng.uniform(0.5, 2) for _ in range(3)] for f in fields}
                self.store.override(name, "prefab_transform", changes[name])

            def change(objects, changes=changes):
                for name, fields in changes.items():
                    for field, value in fields.items():
                        setattr(objects[name], attributes[field], value)

            picture, worlds = self.real_lamps(change)
            assert_same_picture(plain(self.shown()), picture)
            nodes = self.nodes()
            for name in ("Pole", "Arm", "Shade", "Sign"):
                np.testing.assert_allclose(self.world(nodes["A", name]), worlds[name], atol=1e-4)
            wires = np.concatenate([f.segments for f in figures(self.holder)["Arm", "physics"]])
            centre = (wires.reshape(-1, 3).min(axis=0) + wires.reshape(-1, 3).max(axis=0)) / 2
            np.testing.assert_allclose(centre, worlds["Arm"][:3, 3], atol=1e-3)

    def test_a_hidden_part_is_not_drawn_and_does_not_collide(self):
        press("toggle_part", self.holder, *self.PATH, "Arm")

        def hide(objects):
            objects["Arm"].hide_viewport = objects["Shade"].hide_viewport = True

        assert_same_picture(plain(self.shown()), self.real_lamps(hide)[0])
        nodes = self.nodes()
        hidden = [key for key, node in nodes.items() if not node["visible"]]
        self.assertEqual(hidden, [("A", "Arm"), ("A", "Bulb"), ("A", "Shade")])
        self.assertEqual(
            [nodes[lamp, "Arm"]["components"]["physics"].get("shape") is None for lamp in "AB"],
            [True, False],
        )
        self.assertEqual(
            [key for key in figures(self.holder) if "physics" in key], [("Pole", "physics")]
        )
        press("toggle_part", self.holder, *self.PATH, "Arm")
        self.assertEqual(self.stored(), {})

    def test_a_material_is_exported_kept_and_followed_through_a_rename(self):
        red = material("Red", (1, 0, 0, 1))
        red.gltf_components.set("physics_surface", "rust")
        press("pick_material", self.holder, *self.PATH, "Pole", own="Steel", material="Red")
        self.store.override("Arm", "prefab_material", red)
        self.assertEqual(len(self.shown()["Red"]), 2 + 12)
        red.name = "Rust"
        self.reopen()
        self.assertEqual(len(self.shown()["Rust"]), 2 + 12)
        nodes = self.nodes()
        self.assertEqual(nodes["A", "Pole"]["materials"], ["Paint", "Rust"])
        self.assertEqual(nodes["A", "Arm"]["materials"], ["Rust"])
        self.assertEqual(nodes["B", "Pole"]["materials"], ["Paint", "Steel"])
        self.assertEqual(self.extras("materials")["Rust"], {"physics_surface": "rust"})
        self.assertEqual(validation_errors(self.file), [])
        bpy.data.materials.remove(bpy.data.materials["Rust"])
        self.assert_refused("Object 'A'", "prefab_material.Steel", "the material", "was deleted")

    def test_rows_show_the_prefabs_values_until_one_is_edited(self):
        def row(*path):
            value = getattr(*widget(self.holder, *self.PATH, *path))
            place = add_on("overrides").find(self.holder, (*self.PATH, *path))
            return list(value) if hasattr(value, "__len__") else value, place.follows_prefab

        self.assertEqual(row("Pole", "physics", "mass"), (20, True))
        self.assertEqual(row("Arm", "health"), (7, True))
        self.assertEqual(row("Pole", "prefab_transform", "rotation"), ([0, 0, 0.5], True))
        self.assertEqual(row("Sign", "prefab_transform", "scale"), ([-1, 2, 3], True))
        self.assertEqual(self.stored(), {})
        enter(self.holder, *self.PATH, "Pole", "physics", "mass", value=5)
        enter(self.holder, *self.PATH, "Arm", "health", value=9)
        self.assertEqual(self.stored(), {"Pole": {"physics": {"mass": 5}}, "Arm": {"health": 9}})
        self.assertEqual(row("Pole", "physics", "mass"), (5, False))
        self.assertEqual(row("Pole", "physics", "friction"), (0.25, True))
        physics = self.nodes()["A", "Pole"]["components"]["physics"]
        self.assertEqual((physics["mass"], physics["friction"]), (5, 0.25))
        press("revert_override", self.holder, *self.PATH, "Pole", "physics", "mass")
        self.store.revert("Arm")
        self.assertEqual((self.stored(), row("Pole", "physics", "mass")), ({}, (20, True)))
        with self.assertRaisesRegex(ValueError, "does not override 'Arm'"):
            self.store.revert("Arm")

    def test_a_pose_in_the_world_is_stored_from_the_parts_parent(self):
        self.store.override("Pole", "prefab_transform", location=(1, 2, 3))
        pose = Matrix.Translation((4, 5, 6)) @ Matrix.Rotation(math.pi / 3, 4, (1, 2, 3))
        self.store.override_pose("Arm", pose)
        expected = np.array(pose @ Matrix.Scale(0.5, 4))
        np.testing.assert_allclose(self.world(self.nodes()["A", "Arm"]), expected, atol=1e-4)

    def test_import_level_brings_them_back(self):
        self.store.override("Pole", "prefab_transform", location=(1, 2, 3))
        self.store.override("Pole", "prefab_material", {"Paint": material("Red", (1, 0, 0, 1))})
        self.store.override("Pole", "physics", mass=4)
        self.store.override("Sign", "prefab_visible", False)
        before, picture = self.nodes(), plain(self.shown())
        bpy.ops.wm.read_homefile(use_empty=True)
        self.save()
        self.level.manifest, self.level.show_prefabs = "//../components.json", True
        bpy.ops.gltf_components.import_level(filepath=str(self.file))
        self.store = bpy.data.objects["A"].gltf_components
        red = self.stored()["Pole"]["prefab_material"]["Paint"]
        self.assertEqual(
            red.node_tree.nodes["Principled BSDF"].inputs[0].default_value[:], (1, 0, 0, 1)
        )
        assert_same_picture(plain(self.shown()), picture)
        after = self.nodes()
        self.assertEqual(after.keys(), before.keys())
        for key, node in before.items():
            self.assert_holds(
                after[key], {k: node[k] for k in ("world", "visible", "materials", "components")}
            )

    def test_live_follows_each_edit_and_keeps_the_keys(self):
        red = material("Red")
        keys = {name: node["key"] for name, node in self.nodes().items()}
        self.level.live = True
        edits = (
            lambda: self.store.override("Pole", "prefab_transform", location=(1, 2, 3)),
            lambda: self.store.override("Pole", "prefab_material", red),
            lambda: setattr(
                red.node_tree.nodes["Principled BSDF"].inputs[0], "default_value", (0, 1, 0, 1)
            ),
            lambda: setattr(red, "name", "Green"),
            lambda: setattr(self.holder.location, "z", 2),
            lambda: self.store.override("Arm", "prefab_visible", False),
            lambda: self.store.revert("Pole"),
        )
        whole = self.file.with_name("whole.glb")
        for number, edit in enumerate(edits):
            self.level.sync()
            before = read_gltf(self.file)
            edit()
            self.level.sync()
            live = read_gltf(self.file)
            self.assertNotEqual(live, before, number)
            add_on("export.level").forget()
            self.level.export(whole)
            for name in ("nodes", "materials"):
                self.assertEqual(live.get(name), read_gltf(whole).get(name), number)
        self.assertEqual({name: node["key"] for name, node in self.nodes().items()}, keys)

    def test_a_textured_or_procedural_material_arrives_with_its_picture(self):
        def feed(target, kind):
            tree = target.node_tree
            node = tree.nodes.new(kind)
            tree.links.new(node.outputs["Color"], tree.nodes["Principled BSDF"].inputs[0])
            return node

        feed(poster := material("Poster"), "ShaderNodeTexImage").image = bpy.data.images.new(
            "P", 4, 4
        )
        self.store.override("Sign", "prefab_material", poster)
        self.assertEqual(self.nodes()["A", "Sign"]["materials"], ["Poster"])
        self.assertEqual(len(read_gltf(self.file)["images"]), 1)
        feed(rock := material("Rock"), "ShaderNodeTexNoise")
        rock.gltf_components_bake = "16"
        self.store.override("Arm", "prefab_material", rock)
        self.assert_one(self.level.export(), "Material 'Rock'", "baked on a flat square")
        self.assertEqual(len(read_gltf(self.file)["images"]), 2)
        self.assertEqual(validation_errors(self.file), [])

    def test_a_location_is_in_the_scenes_unit(self):
        bpy.context.scene.unit_settings.scale_length = 0.01
        self.holder.matrix_basis = Matrix()
        self.store.override("Pole", "prefab_transform", location=(0, 0, 900))
        self.assertAlmostEqual(self.world(self.nodes()["A", "Pole"])[2, 3], 9, places=4)
        self.assertGreater(plain(self.shown())[""][..., 2].max(), 900)

    def test_a_duplicate_has_its_own_and_an_undo_takes_them_back(self):
        bpy.ops.ed.undo_push()
        bare = self.shown()
        bpy.ops.ed.undo_push()
        self.store.override("Pole", "prefab_transform", location=(0, 0, 9))
        self.store.override("Pole", "prefab_material", material("Red"))
        moved = self.shown()
        bpy.ops.ed.undo_push()
        select(self.holder)
        bpy.ops.object.duplicate()
        bpy.context.object.gltf_components.revert("Pole", "prefab_transform")
        nodes = self.nodes()
        heights = [self.world(nodes[name, "Pole"])[2, 3] for name in ("A", "A.001")]
        self.assertEqual((heights, nodes["A.001", "Pole"]["materials"]), ([9, 3], ["Red"] * 2))
        self.assertEqual(len(self.shown()["Red"]), 24)
        bpy.ops.ed.undo_push()
        for step, picture in (("undo", moved), ("undo", bare), ("redo", moved)):
            getattr(bpy.ops.ed, step)()
            assert_same_picture(plain(self.shown()), plain(picture))

    def test_file_export_keeps_them_and_says_that_it_drops_the_material(self):
        self.store.override("Pole", "prefab_transform", location=(0, 0, 9))
        self.store.override("Pole", "prefab_material", material("Red"))
        self.shown()
        self.assert_one(self.stock_export(), "Material 'Red'", "only the materials of objects")
        entities = json.loads(game("inspect", self.file, "--root", self.assets, "--json"))[
            "entities"
        ]
        self.assertEqual(sorted(e["world"][13] for e in entities if e["name"] == "Pole"), [3, 9])

    def test_what_the_game_would_not_do_is_said(self):
        self.store.override("Pole", "prefab_material", {"Pant": material("Red")})
        self.assert_one(self.level.export(), "Pole: it has no material 'Pant'", "'Paint'?")
        with self.assertRaisesRegex(ValueError, "goes in an override"):
            self.store.set("prefab_visible", False)
        with self.assertRaisesRegex(ValueError, "cannot refer to"):
            self.store.override("Pole", "prefab_material", {"Paint": self.other})


class InPrefab(Parts, Project):
    PATH = IN_PREFAB

    def prepare(self):
        self.lamp = self.export_prefab("props/lamp.glb", lamp)

    def add(self, name, **options):
        holder = new_object(name, **options)
        holder.gltf_components.set("prefab", self.lamp)
        return holder

    def test_the_outermost_holder_wins_and_each_file_has_its_own_materials(self):
        def street(collection):
            store = self.add("West", collection=collection).gltf_components
            store.override("Pole", "prefab_transform", location=(0, 0, 9), scale=(2, 2, 2))
            store.override("Pole", "prefab_material", material("Red", (1, 0, 0, 1)))
            store.override("Sign", "prefab_visible", False)

        file = self.export_prefab("street.glb", street)
        bpy.data.materials["Red"].node_tree.nodes["Principled BSDF"].inputs[0].default_value[0] = 0
        bpy.data.objects.remove(self.other)
        self.holder.matrix_basis = Matrix()
        self.store.set("prefab", file)
        place = add_on("overrides").find(
            self.holder, (*IN_PREFAB, "West/Pole", "prefab_transform", "scale")
        )
        self.assertEqual((place.value, place.follows_prefab), ([2, 2, 2], True))
        self.store.override("West/Pole", "prefab_transform", location=(0, 0, 1))
        press("toggle_part", self.holder, *IN_PREFAB, "West/Sign")
        nodes = self.nodes()
        expected = Matrix.Translation((0, 0, 1)) @ Matrix.Rotation(0.5, 4, "Z") @ Matrix.Scale(2, 4)
        np.testing.assert_allclose(self.world(nodes["A", "Pole"]), expected, atol=1e-5)
        self.assertTrue(nodes["A", "Sign"]["visible"])
        shown = self.shown()
        (name,) = filter(None, shown)
        self.assertEqual(bpy.data.materials[name].diffuse_color[:], (1, 0, 0, 1))
        self.assertAlmostEqual(shown[name][..., 2].max(), 3, places=4)
        self.assertEqual(len(shown[""]), 3 * 12)

    def test_an_animation_that_undoes_a_move_is_a_warning(self):
        def fan(collection):
            blade = new_cube("Blade", collection=collection)
            for frame in (1, 9):
                blade.rotation_euler.z = frame / 9
                blade.keyframe_insert("rotation_euler", frame=frame)

        self.store.set("prefab", self.export_prefab("fan.glb", fan))
        self.store.override("Blade", "prefab_transform", location=(1, 0, 0))
        self.assertEqual(self.level.export(), [])
        self.store.override("Blade", "prefab_transform", rotation=(1, 0, 0))
        self.assert_one(self.level.export(), "Blade: its animation replaces the rotation")


class InCollection(Parts, Project):
    PATH = IN_COLLECTION

    def prepare(self):
        lamp(bpy.data.collections.new("Lamp"))

    def add(self, name):
        return new_instance(name, bpy.data.collections["Lamp"])

    def move_pole(self):
        self.store.override("Pole", "prefab_transform", location=(0, 0, 9))
        return self.shown()

    def test_the_artists_collection_is_saved_and_outlasts_the_overrides(self):
        picture = self.move_pole()
        self.save()
        with bpy.data.libraries.load(str(shutil.copy(self.blend, self.folder))) as (saved, _):
            self.assertEqual(saved.collections, ["Lamp"])
        self.reopen()
        assert_same_picture(self.shown(), picture)
        holder = bpy.data.objects["A"]
        # An automatic save has the instance without its preview.
        holder.instance_collection = None
        add_on("previews").sync()
        assert_same_picture(self.shown(), picture)
        holder.gltf_components.revert("Pole")
        self.level.sync()
        self.assertEqual(holder.instance_collection.name, "Lamp")
        self.assertEqual([c.name for c in bpy.data.collections], ["Lamp"])

    def test_the_preview_follows_edits_to_the_members(self):
        self.move_pole()
        bpy.data.objects["Sign"].location.z = 4
        bpy.data.objects["Arm"].modifiers.new("Array", "ARRAY")

        def change(objects):
            objects["Pole"].location = (0, 0, 9)
            for obj in bpy.context.scene.objects:
                if obj.name.startswith("Sign"):
                    obj.location.z = 4
                elif obj.name.startswith("Arm"):
                    obj.modifiers.new("Array", "ARRAY")

        assert_same_picture(plain(self.shown()), self.real_lamps(change)[0])
        self.assertEqual(bpy.data.objects["Arm"].data.users, 1)

    def test_the_preview_has_what_a_member_scatters(self):
        scatter(
            bpy.data.objects["Sign"], new_cube("Stone", collection=bpy.data.collections.new("Kit"))
        )
        before = len(plain(self.shown())[""])
        self.assertGreater(before, 2 * 8 * 12)
        self.assertEqual(len(plain(self.move_pole())[""]), before)
        self.assertEqual(self.level.export(), [])

    def test_live_and_the_preview_come_to_rest(self):
        bpy.data.objects["Arm"].modifiers.new("Array", "ARRAY")
        self.level.live = True
        self.move_pole()
        states = []
        for _ in range(5):
            self.level.sync()
            states.append((self.holder.instance_collection.name, self.file.stat().st_mtime_ns))
        self.assertEqual(len(set(states[2:])), 1, states)
        self.assertFalse(
            add_on("live")
            ._sessions[add_on("export.scene.contents").scene_key(bpy.context.scene)]
            .changes
        )

    def test_an_override_follows_a_renamed_member(self):
        self.level.show_prefabs = False
        self.store.override("Pole", "physics", mass=4)
        bpy.data.objects["Pole"].name = "Post"
        self.assertEqual(self.nodes()["A", "Post"]["components"]["physics"]["mass"], 4)
        self.assertEqual(list(self.stored()), ["Post"])

    def test_a_collider_round_the_whole_instance_follows(self):
        self.store.set("physics")
        self.store.override("Sign", "prefab_visible", False)
        self.holder.rotation_euler.z = 0
        top = self.move_pole()
        top = plain(top)[""][..., 2].max()
        self.level.export()
        document = read_gltf(self.file)
        (node,) = (node for node in document["nodes"] if node["name"] == "A")
        mesh = document["meshes"][node["extras"]["extras_meta"]["mesh"]]
        bounds = [document["accessors"][p["attributes"]["POSITION"]] for p in mesh["primitives"]]
        self.assertAlmostEqual(max(each["max"][1] for each in bounds), top, places=4)
        self.assertAlmostEqual(min(each["min"][1] for each in bounds), 7, places=4)
        wires = np.concatenate([f.segments for f in figures(self.holder)["A", "physics"]])
        np.testing.assert_allclose([wires[..., 2].min(), wires[..., 2].max()], [7, top], atol=1e-4)

    def test_in_a_prefab_its_overrides_lie_beneath_the_holders(self):
        def yard(collection):
            instance = new_object("Kit", collection=collection)
            instance.instance_type = "COLLECTION"
            instance.instance_collection = bpy.data.collections["Lamp"]
            instance.gltf_components.override(
                "Pole", "prefab_transform", location=(0, 0, 9), scale=(2, 2, 2)
            )

        file = self.export_prefab("yard.glb", yard)
        bpy.data.batch_remove([self.holder, self.other])
        new_object("Yard").gltf_components.set("prefab", file)
        bpy.data.objects["Yard"].gltf_components.override(
            "Pole", "prefab_transform", location=(0, 0, 30)
        )
        matrix = self.world(self.nodes()["Yard", "Pole"])
        np.testing.assert_allclose(matrix[2], (0, 0, 2, 30), atol=1e-5)
        self.assertAlmostEqual(plain(self.shown())[""][..., 2].max(), 32, places=4)

    def test_a_linked_collection_takes_overrides(self):
        self.save()
        library, self.blend = self.blend, self.folder / "art/main.blend"
        bpy.ops.wm.read_homefile(use_empty=True)
        self.save()
        self.level.manifest, self.level.path = (
            "//../components.json",
            "//../assets/levels/level.glb",
        )
        self.level.show_prefabs = True
        with bpy.data.libraries.load(str(library), link=True) as (_, linked):
            linked.collections = ["Lamp"]
        self.store = self.add("A").gltf_components
        self.move_pole()
        self.reopen()
        self.assertAlmostEqual(plain(self.shown())[""][..., 2].max(), 10, places=4)
        self.assertEqual(self.world(self.nodes()["A", "Pole"])[2, 3], 9)

    def test_an_instance_in_an_instance_shows_both_sets(self):
        self.move_pole()
        yard = bpy.data.collections.new("Yard")
        yard.objects.link(self.holder)
        bpy.context.scene.collection.objects.unlink(self.holder)
        bpy.data.objects.remove(self.other)
        outer = new_instance("Outer", yard)
        self.assertAlmostEqual(plain(self.shown())[""][..., 2].max(), 10, places=4)
        outer.gltf_components.override("Pole", "prefab_transform", scale=(2, 2, 2))
        self.assertAlmostEqual(plain(self.shown())[""][..., 2].max(), 11, places=4)
        np.testing.assert_allclose(
            self.world(self.nodes()["Outer", "Pole"])[2], (0, 0, 2, 9), atol=1e-5
        )

    def test_make_prefab_takes_them_along(self):
        picture = plain(self.move_pole())
        select(self.holder)
        bpy.ops.gltf_components.make_prefab(filepath=str(self.assets / "made.glb"))
        assert_same_picture(plain(self.shown()), picture)

    def test_make_instances_real_loses_nothing(self):
        picture = self.move_pole()
        select(self.holder)
        bpy.ops.object.duplicates_make_real()
        assert_same_picture(plain(self.shown()), plain(picture))
        self.assertIsNone(bpy.data.objects["A"].instance_collection)

    def test_overrides_without_a_collection_are_a_warning(self):
        self.store.override("Pole", "physics", mass=4)
        self.holder.instance_type = "NONE"
        self.assert_one(self.level.export(), "Object 'A'", "instances no collection")
