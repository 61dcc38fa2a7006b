"""Keep: a game's poses and values come back into the .blend.

The loader is the judge: after Keep and an export, it must find what the game had.
"""

import json
import math
import random

import bpy
import numpy as np
from harness import add_on, new_cube, new_instance, new_object, select
from mathutils import Euler, Matrix
from playing import Playing

TOPPLE = np.array(Matrix.LocRotScale((3, -2, 1), Euler((0.4, 1.1, -2.3)), None))
ROTATION_MODES = ("XYZ", "ZXY", "YZX", "QUATERNION", "AXIS_ANGLE")


def ids(*objects):
    return [obj.gltf_components.node_id for obj in objects]


class Keeping(Playing):
    def worlds(self):
        """Each node's matrix in a new export, by its name."""
        self.level.export()
        return {e["name"]: np.reshape(e["world"], (4, 4)).T for e in self.load()["entities"]}

    def ask(self, *objects):
        if not self.session.current:
            self.play("sleep 600")
        self.level.sync()
        self.question = add_on("play.keep").Question(bpy.context.scene, objects)

    def answer(self, changes, takes_poses=False):
        self.tell("kept", request=self.request()["keep"]["request"], objects=changes)
        return self.question.keep(bpy.context.scene, self.question.answer(), takes_poses)

    def keep_poses(self, worlds):
        """`worlds` has a matrix for each object."""
        self.ask(*worlds)
        return self.answer([moved(ids(obj), world) for obj, world in worlds.items()], True)

    def keep_values(self, obj, **components):
        self.ask(obj)
        return self.answer([{"ids": ids(obj), "components": components}])

    def assert_at(self, worlds):
        found = self.worlds()
        for name, world in worlds.items():
            np.testing.assert_allclose(found[name], world, atol=2e-3, err_msg=name)


def moved(chain, world):
    numbers = world.T.flatten().tolist()
    return {"ids": chain, "world": numbers, "local": numbers}


class Poses(Keeping):
    def test_a_real_game_s_fallen_crate_and_doubled_boost_are_kept(self):
        ground, crate, other = new_cube("Ground"), new_cube("Crate"), new_cube("Other")
        ground.scale, ground.location.z = (9, 9, 1), -1
        ground.gltf_components.set("physics")
        for obj, x in ((crate, 0), (other, 4)):
            obj.location = x, 0, 1.5
            obj.gltf_components.set("physics", body_type="DYNAMIC")
            obj.gltf_components.set("boost", boost_speed=4)
        self.play()
        self.until(lambda: self.session.current.has_answered)
        select(crate, ground)
        self.assertEqual(bpy.ops.gltf_components.keep_values(), {"FINISHED"})
        self.assertEqual(crate.location.z, 1.5)
        self.until(lambda: bpy.ops.gltf_components.keep_poses() and crate.location.z < 1.02)
        self.assertAlmostEqual(crate.location.z, 1, delta=0.1)
        speeds = [obj.gltf_components.read()["boost"]["boost_speed"] for obj in (crate, other)]
        self.assertEqual((speeds, other.location.z, ground.location.z), ([8, 4], 1.5, -1))
        self.assertEqual(self.session.shown.unkept, [])

    def test_any_family_of_objects_comes_to_where_the_game_has_it(self):
        for seed in range(12):
            with self.subTest(seed=seed):
                self.try_family(random.Random(seed))

    def try_family(self, dice):
        def triple(low, high):
            return [dice.uniform(low, high) for _ in range(3)]

        bpy.data.batch_remove(list(bpy.data.objects))
        bpy.context.scene.unit_settings.scale_length = dice.choice((1, 0.1))
        family = []
        for name in "ABCDE":
            data = dice.choice((None, None, bpy.data.cameras.new(name)))
            obj = new_object(name, data, parent=dice.choice((None, *family)))
            obj.rotation_mode = dice.choice(ROTATION_MODES)
            obj.location, obj.rotation_euler = triple(-3, 3), triple(-3, 3)
            obj.rotation_quaternion = Euler(triple(-3, 3)).to_quaternion()
            obj.scale = [size * dice.choice((1, 1, -1)) for size in triple(0.6, 1.6)]
            if dice.random() < 0.5:
                obj.delta_location, obj.delta_scale = triple(-1, 1), triple(0.8, 1.2)
                obj.delta_rotation_euler = triple(-1, 1)
                obj.delta_rotation_quaternion = Euler(triple(-1, 1)).to_quaternion()
                obj.matrix_parent_inverse = Matrix.LocRotScale(
                    triple(-1, 1), Euler((1, 2, 3)), None
                )
            family.append(obj)
        settings = [(obj.rotation_mode, obj.scale[:], obj.delta_location[:]) for obj in family]
        before, wanted = self.worlds(), {}
        for obj in dice.sample(family, 3):
            move = Matrix.LocRotScale(triple(-3, 3), Euler(triple(-3, 3)), None)
            wanted[obj] = np.array(move) @ before[obj.name]
        self.assertEqual(self.keep_poses(wanted).left, [])
        self.assert_at({obj.name: world for obj, world in wanted.items()})
        after = [(obj.rotation_mode, obj.scale[:], obj.delta_location[:]) for obj in family]
        self.assertEqual(after, settings)

    def test_a_child_of_an_animated_bone_is_placed_for_the_level_s_first_frame(self):
        rig = new_object("Rig", bpy.data.armatures.new("Rig"))
        select(rig)
        bpy.ops.object.mode_set(mode="EDIT")
        rig.data.edit_bones.new("Arm").tail = 0, 1, 1
        bpy.ops.object.mode_set(mode="OBJECT")
        for frame in (1, 20):
            rig.pose.bones["Arm"].location.x = frame
            rig.pose.bones["Arm"].keyframe_insert("location", frame=frame)
        crate = new_cube("Crate", parent=rig)
        crate.parent_type, crate.parent_bone = "BONE", "Arm"
        bpy.context.scene.frame_set(15)
        wanted = TOPPLE @ self.worlds()["Crate"]
        self.keep_poses({crate: wanted})
        self.assert_at({"Crate": wanted})
        self.assertEqual(bpy.context.scene.frame_current, 15)

    def test_what_a_pose_would_not_last_on_is_left_with_the_reason(self):
        names = ("Tracking", "Keyed", "Driven", "Flat", "Mirrored", "Free")
        tracking, keyed, driven, flat, mirrored, free = objects = list(map(new_object, names))
        tracking.constraints.new("COPY_LOCATION").target = keyed
        free.constraints.new("COPY_LOCATION").enabled = False
        keyed.keyframe_insert("location")
        driven.driver_add("location", 0).driver.expression = "0"
        flat.scale.z, mirrored.scale.x = 0, -1
        outcome = self.keep_poses(dict.fromkeys(objects, TOPPLE))
        self.assertEqual(outcome.kept, {"Free"})
        for name, word in zip(names, ("constraint", "action", "driver", "0", "mirrored")):  # noqa: B905
            self.assert_one([line for line in outcome.left if f"'{name}'" in line], word)
            self.assertEqual(bpy.data.objects[name].location[:], (0, 0, 0))

    def test_edits_made_meanwhile_are_respected(self):
        first, second, gone, cart = map(new_object, ("First", "Second", "Gone", "Cart"))
        self.ask(first, second, gone)
        changes = [moved(ids(obj), TOPPLE) for obj in (first, gone, cart)]
        first.name, second.name, first.name = "Swap", "First", "Second"
        first.parent, cart.location, first.scale = cart, (5, 5, 5), (2, 2, 2)
        bpy.data.objects.remove(gone)
        new_object("Gone")
        outcome = self.answer(changes, True)
        self.assert_one(outcome.left, "'Gone'", "no longer")
        self.assert_at({"Second": TOPPLE @ np.diag([2, 2, 2, 1]), "First": np.eye(4)})
        self.assertEqual((cart.location[:], bpy.data.objects["Gone"].location.x), ((5, 5, 5), 0))

    def test_a_child_that_only_rode_along_is_left_to_its_parent(self):
        crate = new_object("Crate")
        label = new_object("Label", parent=crate)
        for chosen, count in (((label,), 1), ((label, crate), 0)):
            self.ask(*chosen)
            rode = {"ids": ids(label), "world": moved([], TOPPLE)["world"]}
            outcome = self.answer([moved(ids(crate), TOPPLE), rode], True)
            self.assertEqual((len(outcome.left), label.matrix_basis), (count, Matrix()))
        self.assert_at({"Crate": TOPPLE, "Label": TOPPLE})

    def test_a_child_of_an_instance_is_no_part_of_it(self):
        new_object("Member", collection=(kit := bpy.data.collections.new("Kit")))
        child = new_object("Child", parent=(instance := new_instance("Instance", kit)))
        for chosen, kept in ((instance, set()), (child, {"Child"})):
            self.ask(chosen)
            outcome = self.answer([moved(ids(instance, child), TOPPLE)], True)
            self.assertEqual((outcome.kept, outcome.left), (kept, []))
        self.assertEqual(self.request()["keep"]["objects"], [ids(instance, child)])

    def test_linked_objects_are_left_and_their_overrides_are_kept(self):
        kit = bpy.data.collections.new("Kit")
        new_object("Crate", collection=kit).gltf_components.set("boost")
        bpy.data.libraries.write(library := str(self.folder / "kit.blend"), {kit})
        bpy.data.batch_remove([kit, *kit.objects])
        with bpy.data.libraries.load(library, link=True) as (_, linked):
            linked.collections = ["Kit"]
        scene, (kit,) = bpy.context.scene, linked.collections
        scene.collection.children.link(kit)

        def keep(takes_poses):
            self.ask(*scene.objects)
            (chain,) = self.request()["keep"]["objects"]
            change = moved(chain, TOPPLE) | {"components": {"boost": {"boost_speed": 3}}}
            return self.answer([change], takes_poses).left

        for takes_poses in (True, False):
            self.assert_one(keep(takes_poses), "another file", "library override")
        kit.override_hierarchy_create(scene, bpy.context.view_layer)
        if kit in list(scene.collection.children):
            scene.collection.children.unlink(kit)
        self.assertEqual(keep(True) + keep(False), [])
        self.reopen()
        self.assert_at({"Crate": TOPPLE})
        self.assertEqual(self.loaded_components()["Crate"]["boost"], {"boost_speed": 3})


class Parts(Keeping):
    """Each of two holders or instances has a crate, which falls in a real game."""

    def author(self, collection):
        crate = new_cube("Crate", collection=collection)
        crate.location.z, crate.rotation_euler.x, crate.scale = 1, 0.2, (0.5, -0.5, 0.5)
        crate.gltf_components.set("physics", body_type="DYNAMIC")
        crate.gltf_components.set("boost", boost_speed=4)
        fan = new_object("Fan", collection=collection)
        for frame in (1, 9):
            fan.rotation_euler.z = frame
            fan.keyframe_insert("rotation_euler", frame=frame)

    def new_holder(self, name):
        if not (file := self.assets / "crate.glb").exists():
            self.export_prefab(file.name, self.author)
        (holder := new_object(name)).gltf_components.set("prefab", file)
        return holder

    def new_instance(self, name):
        if not (kit := bpy.data.collections.get("Kit")):
            self.author(kit := bpy.data.collections.new("Kit"))
            kit.instance_offset = 0.3, 0, 0
        return new_instance(name, kit)

    def crates(self):
        """The height of each one's lowest corner, and its speed."""
        self.level.export()
        corners = np.array([(x, y, z, 1) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
        found = (each for each in self.load()["entities"] if each["name"] == "Crate")
        return sorted(
            [(corners @ np.reshape(e["world"], (4, 4)))[:, 1].min(), e["components"]["boost"]]
            for e in found
        )

    def try_keeping(self, new):
        ground, chosen, other = new_cube("Ground"), new("Chosen"), new("Other")
        ground.scale, ground.location.z = (9, 9, 1), -1
        ground.gltf_components.set("physics")
        chosen.location, chosen.rotation_euler.z, other.location.x = (-3, 1, 0), 1, 3
        untouched = self.crates()[1]
        self.play()
        self.until(lambda: self.session.current.has_answered)
        select(chosen)
        bpy.ops.gltf_components.keep_values()
        self.until(lambda: bpy.ops.gltf_components.keep_poses() and self.crates()[0][0] < 0.01)
        self.assertAlmostEqual(self.crates()[0][0], 0, delta=0.1)
        self.assertEqual(self.crates()[0][1], {"boost_speed": 8})
        self.assertEqual((self.crates()[1], self.session.shown.unkept), (untouched, []))

    def test_a_prefab_s_part_is_kept_as_an_override(self):
        self.try_keeping(self.new_holder)

    def test_an_instance_s_member_is_kept_as_an_override(self):
        self.try_keeping(self.new_instance)

    def test_parts_that_cannot_be_found_are_told_of(self):
        holder, foreign = self.new_holder("Stack"), new_object("Foreign")
        nodes = [{"name": "Box", "extras": {"boost": True}}]
        (file := self.assets / "foreign.gltf").write_text(
            json.dumps({"asset": {"version": "2.0"}, "nodes": nodes, "scenes": [{"nodes": [0]}]})
        )
        foreign.gltf_components.set("prefab", file)
        self.ask(holder, foreign)
        change = moved([*ids(holder), "removed"], TOPPLE) | {"name": "Lid"}
        nameless, removed = self.answer([change], True).left
        self.assert_one([nameless], "'Foreign'", "no ids")
        self.assert_one([removed], "'Lid'", "no longer")

    def test_a_part_is_placed_exactly_or_else_left_with_the_reason(self):
        bpy.context.scene.unit_settings.scale_length = 0.5
        instance = self.new_instance("Stack")
        crate, fan = bpy.data.objects["Crate"], bpy.data.objects["Fan"]
        wanted = TOPPLE @ self.worlds()["Crate"]
        for part, local, word in (
            (fan, TOPPLE, "animation"),
            (crate, np.diag([1, 2, 3, 1]) @ wanted, "stretched"),
        ):
            self.ask(instance)
            outcome = self.answer([moved(ids(instance, part), local)], True)
            self.assert_one(outcome.left, f"'Stack/{part.name}'", word)
        self.ask(instance)
        crate.name = "Box"
        self.answer([moved(ids(instance, crate), wanted)], True)
        self.assert_at({"Box": wanted})


class Values(Keeping):
    def loaded(self, name, key):
        self.assertEqual(self.level.export(), [])
        return self.loaded_components()[name][key]

    def test_only_the_changed_fields_are_set_in_the_scene_s_unit(self):
        bpy.context.scene.unit_settings.scale_length = 0.01
        nest = new_object("Nest")
        nest.gltf_components.set("spawner", level=3)
        for key, value in (("boost", {}), ("aura", 100), ("team", "Red")):
            nest.gltf_components.set(key, value)
        spawner = {"radius": 4.5, "trigger": {"After": 2.0}, "cooldown": None}
        components = {
            "spawner": spawner,
            "boost": {"boost_speed": 2.0},
            "aura": 3.0,
            "team": "Blue",
        }
        self.assertEqual(self.keep_values(nest, **components).left, [])
        stored = {"spawner": {"radius": 450.0, "level": 3}, "boost": {"boost_speed": 200.0}}
        self.assert_holds(nest.gltf_components.read(), stored)
        for key, value in components.items():
            self.assert_holds(self.loaded("Nest", key), value)

    def test_references_lead_to_the_same_objects_after_renames_and_paths_to_the_same_files(self):
        nest, north, south = map(new_object, ("Nest", "North", "South"))
        nest.gltf_components.set("spawner")
        self.ask(nest)
        (self.assets / "horn.ogg").touch()
        north.name, south.name, north.name = "Swap", "North", "South"
        fields = {"guard": "North", "waves": [{"at": "/South"}], "jingle": "../horn.ogg"}
        self.assertEqual(
            self.answer([{"ids": ids(nest), "components": {"spawner": fields}}]).left, []
        )
        found = {"guard": north, "waves": [{"at": south}], "jingle": "//../assets/horn.ogg"}
        self.assert_holds(nest.gltf_components.read()["spawner"], found)

        self.ask(nest)
        bpy.data.objects.remove(south)
        change = {"ids": ids(nest), "components": {"spawner": {"guard": "North"}}}
        self.assert_one(self.answer([change]).left, "spawner.guard", "deleted")

    def test_a_component_on_a_shared_mesh_changes_for_the_chosen_object_alone(self):
        crate = new_cube("Crate")
        new_object("Twin", crate.data)
        self.assets.mkdir()
        (self.assets / "horn.ogg").touch()
        crate.data.gltf_components.set("spawner", level=4, jingle=self.assets / "horn.ogg")
        self.keep_values(crate, spawner={"radius": 7})
        twin = self.loaded("Twin", "spawner")
        self.assertEqual((twin["radius"], twin["level"]), (2, 4))
        self.assertEqual(self.loaded("Crate", "spawner"), twin | {"radius": 7})

    def test_a_bad_value_is_named_and_changes_nothing(self):
        nest = new_object("Nest")
        nest.gltf_components.set("spawner")
        nest["health"] = 5
        for components, *words in (
            ({"spawner": {"level": 2, "radius": 51}}, "spawner.radius", "maximum"),
            ({"spawner": {"radius": math.nan}}, "not finite"),
            ({"spawner": {"radius": "wide"}}, "expected a number"),
            ({"spawner": {"radios": 1}}, "radius"),
            ({"spawner": 7}, "spawner"),
            ({"spawner": None}, "spawner"),
            ({"spawner": {"guard": "Nobody"}}, "Nobody"),
            ({"spawner": {"jingle": "../../art/level.blend"}}, "outside the asset root"),
            ({"gold": 1}, "not in the manifest"),
            ({"boost": {"boost_speed": 1}}, "does not have"),
            ({"health": 1}, "custom property"),
            ({"prefab": {"prefab": "level.glb"}}, "prefab"),
        ):
            with self.subTest(components):
                before = nest.gltf_components.data
                outcome = self.keep_values(nest, **components)
                self.assert_one(outcome.left, "'Nest'", *words)
                self.assertEqual((outcome.kept, nest.gltf_components.data), (set(), before))

    def test_an_answer_counts_only_for_its_question_and_for_the_chosen_objects(self):
        chosen, other, late = new_object("Chosen"), new_object("Other"), new_object("Late")
        other.gltf_components.set("health", 1)
        late.gltf_components.leave_out = True
        self.ask(chosen, late)
        self.tell("kept", request=99, objects=[])
        self.assertIsNone(self.question.answer())
        outcome = self.answer([{"ids": ids(other), "components": {"health": 2}}])
        self.assertEqual(other.gltf_components.read(), {"health": 1})
        self.assert_one(outcome.left, "'Late'", "not in the level")

        earlier = self.question
        self.ask(chosen)
        with self.assertRaisesRegex(self.session.PlayError, "pressed again"):
            earlier.answer()
        with self.assertRaisesRegex(self.session.PlayError, "kept.play.json: expected 16 numbers"):
            self.answer([moved(ids(chosen), TOPPLE * math.nan)])
        self.stop()
        with self.assertRaisesRegex(self.session.PlayError, "ended"):
            self.question.answer()
