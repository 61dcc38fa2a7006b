"""Apply and Unpack. The game must get from the real objects what it got from the overrides."""

import json
import re

import bpy
import numpy as np
from harness import (
    Project,
    add_on,
    game,
    new_cube,
    new_instance,
    new_object,
    press,
    read_gltf,
    select,
)
from test_edit_prefab import new_scene
from test_parts import IN_COLLECTION, IN_PREFAB, lamp, material
from test_prefab_copies import key, new_rig
from test_prefab_files import hold

operators = bpy.ops.gltf_components


class Overridden:
    """The tests that hold wherever the lamp comes from. `add` places one."""

    PATH = IN_PREFAB

    def setUp(self):
        super().setUp()
        glass = self.export_prefab("glass.glb", lambda into: new_cube("Glass", collection=into))
        (self.assets / "horn.ogg").touch()

        def author(collection):
            lamp(collection)
            hold("Socket", glass, parent=collection.objects["Arm"], collection=collection)
            kit = bpy.data.collections.new("Kit")
            new_cube("Crate", collection=kit).gltf_components.set("physics", mass=3)
            store, rig = new_instance("Store", kit), new_rig("Rig")
            fan = new_cube("Fan", collection=collection)
            key(fan, "rotation_euler", (1, (0, 0, 0)), (20, (0, 0, 2)))
            for obj in (store, rig):
                bpy.context.scene.collection.objects.unlink(obj)
                collection.objects.link(obj)

        self.prepare(author)
        self.level.show_prefabs = True
        first, second = self.add("A"), self.add("B")
        first.location.x, first.rotation_euler.z, second.location.y = 10, 1, -20
        bpy.context.scene.frame_set(10)
        new_object("Bell")

    @property
    def store(self):
        return bpy.data.objects["A"].gltf_components

    def override_everything(self):
        override = self.store.override
        override("Pole", "physics", friction=0.75)
        override("Pole", "prefab_material", {"Steel": material("Rust")})
        override("Pole", "prefab_transform", location=(1, 2, 3))
        override("Arm", "health", None)
        override("Arm", "prefab_transform", rotation=(0.1, 0.2, 0.3), scale=(1, 1, 2))
        override("Bulb", "prefab_transform", rotation=(1, 0, 0.5))
        override("Shade", "spawner", jingle=self.assets / "horn.ogg")
        override("Sign", "prefab_transform", location=(0, 4, 0))
        override("Sign", "prefab_material", bpy.data.materials["Rust"])
        override("Fan", "prefab_transform", location=(0, 7, 0))
        override("Hand", "health", 2)
        override("Hand", "prefab_transform", location=(3, 0, 0))
        override("Socket/Glass", "health", 5)
        override("Socket/Glass", "prefab_transform", scale=(2, 2, 2))
        override("Crate", "physics", friction=0.125)

    def played(self, holder):
        """What the game has below a holder, from the holder's place."""
        self.level.export()
        entities = json.loads(game("inspect", self.file, "--root", self.assets, "--json"))
        entities = entities["entities"]
        drawn = json.loads(game("nodes", self.assets, "levels/level.glb"))
        names = {node["key"]: each["name"] for node, each in zip(drawn, entities, strict=True)}

        def top(entity):
            return entity if entity["parent"] is None else top(entities[entity["parent"]])

        found = {}
        for entity, node in zip(entities, drawn, strict=True):
            if top(entity)["name"] == holder != entity["name"]:
                world, origin = (np.reshape(e["world"], (4, 4)) for e in (entity, top(entity)))
                components = {k: v for k, v in entity["components"].items() if "prefab" not in k}
                components.get("checkpoint", {})["next"] = plain(names.get(node["next"]))
                found[plain(entity["name"])] = {
                    "place": (np.round(world @ np.linalg.inv(origin), 3) + 0).tolist(),
                    "components": components,
                    "materials": list(map(plain, node["materials"])),
                }
        return found

    def apply(self, *path):
        press("apply_override", bpy.data.objects["A"], *self.PATH, *path)

    def stored(self):
        found = self.store.read()
        for step in self.PATH:
            found = found.get(step, {})
        return found

    def unpack(self):
        select(bpy.data.objects["A"])
        operators.unpack_prefab()

    def test_after_apply_every_holder_has_what_one_had(self):
        self.override_everything()
        wanted = self.played("A")
        self.assertNotEqual(self.played("B"), wanted)
        self.apply()
        self.assertEqual(self.stored(), {})
        self.assertEqual(self.played("B"), wanted)
        self.assertEqual(self.played("A"), wanted)

    def test_one_field_is_applied_and_a_hidden_part_leaves(self):
        self.store.override("Pole", "physics", friction=0.75, mass=2)
        self.store.override("Sign", "prefab_visible", False)
        self.apply("Pole", "physics", "mass")
        self.apply("Sign")
        self.assertEqual(self.stored(), {"Pole": {"physics": {"friction": 0.75}}})
        played = self.played("B")
        self.assert_holds(played["Pole"]["components"]["physics"], {"mass": 2.0, "friction": 0.25})
        self.assertNotIn("Sign", played)

    def test_what_cannot_be_applied_changes_nothing(self):
        self.store.override("Pole", "prefab_transform", location=(1, 2, 3))
        self.store.override("Arm", "prefab_visible", False)
        before = self.played("B"), self.stored()
        with self.assertRaisesRegex(RuntimeError, "'Arm' out of the level takes its 'health'"):
            self.apply()
        self.assertEqual((self.played("B"), self.stored()), before)

    def test_unpack_gives_the_same_game_and_leaves_the_other_holder(self):
        self.override_everything()
        self.store.override("Sign", "checkpoint", order=1, next=bpy.data.objects["Bell"])
        bpy.data.objects["Bell"].gltf_components.set("checkpoint", order=2, next="/A/Pole/Arm")
        before = self.played("A"), self.played("B")
        self.unpack()
        self.assertEqual(self.store.read(), {})
        self.reopen()
        self.assertEqual((self.played("A"), self.played("B")), before)
        target = bpy.data.objects["Bell"].gltf_components.read()["checkpoint"]["next"]
        self.assertEqual((plain(target.name), target.parent.parent.name), ("Arm", "A"))

    def test_make_instances_real_does_the_same(self):
        self.override_everything()
        before = self.played("A")
        self.level.sync()
        select(bpy.data.objects["A"])
        bpy.ops.object.duplicates_make_real()
        self.reopen()
        self.assertEqual((self.played("A"), self.store.read()), (before, {}))
        self.assertEqual({obj.name for obj in self.roots()}, {"A", "B", "Bell"})

    def roots(self):
        return (obj for obj in bpy.context.scene.objects if not obj.parent)

    def test_a_hidden_part_is_unpacked_and_left_out(self):
        self.level.show_prefabs = False
        self.store.override("Bulb", "prefab_visible", False)
        before = self.played("A").keys()
        self.unpack()
        self.assertEqual(before - self.played("A").keys(), {"Bulb", "Shade"})
        hidden = {plain(obj.name) for obj in bpy.context.scene.objects if obj.hide_viewport}
        self.assertEqual(hidden, {"Bulb", "Shade"})


def plain(name):
    return name and name.partition(".0")[0]


class FromThisFile(Overridden):
    def test_the_copies_keep_their_modifiers_and_have_meshes_and_cutters_of_their_own(self):
        pole, cutter = bpy.data.objects["Pole"], new_cube("Cutter", collection=self.source)
        cutter.gltf_components.leave_out = True
        pole.modifiers.new("Hole", "BOOLEAN").object = cutter
        self.unpack()
        copy = bpy.data.objects["Pole.001"]
        self.assertEqual(copy.modifiers["Hole"].object.parent.name, "A")
        self.assertNotEqual(copy.data, pole.data)
        self.assertNotIn("Cutter", self.played("A"))

    def test_a_script_applies_and_undo_takes_it_back(self):
        self.store.override("Arm", "health", 9)
        bpy.ops.ed.undo_push()
        self.store.apply("Arm", "health")
        bpy.ops.ed.undo_push()
        self.assertEqual(bpy.data.objects["Arm"].gltf_components.read()["health"], 9)
        bpy.ops.ed.undo()
        healths = [self.played(name)["Arm"]["components"]["health"] for name in "AB"]
        self.assertEqual(healths, [9, 7])


class OfAScene(FromThisFile, Project):
    def prepare(self, author):
        scene = new_scene("lamp", self.assets / "lamp.glb")
        author(scene.collection)
        scene.gltf_components_level.export()
        self.source = scene.collection

    def add(self, name):
        return hold(name, self.assets / "lamp.glb")

    def test_an_applied_reference_into_the_holder_leads_into_each(self):
        self.store.override("Sign", "checkpoint", order=1, next="/A/Pole/Arm")
        self.apply()
        reference = bpy.data.objects["Sign"].gltf_components.read()["checkpoint"]["next"]
        self.assertEqual(reference, "Arm")

    def test_a_nested_prefab_is_copied_from_its_scene_too(self):
        shade = new_scene("shade", self.assets / "shade.glb")
        new_cube("Cloth", collection=shade.collection).modifiers.new("Soft", "BEVEL")
        hold("Cover", self.assets / "shade.glb", collection=self.source)
        self.level.export()
        self.unpack()
        self.assertEqual(bpy.data.objects["Cloth.001"].modifiers.keys(), ["Soft"])

    def test_the_menu_offers_each_change(self):
        self.store.override("Pole", "physics", friction=0.75)
        self.store.override("Pole", "checkpoint", order=1)
        part = add_on("overrides").find(bpy.data.objects["A"], (*self.PATH, "Pole"))
        offered = sorted(text for text, _ in add_on("ui.prefabs")._changes(part))
        self.assertEqual(offered, ["All Changes", "Checkpoint", "Physics: Friction"])


class OfACollection(FromThisFile, Project):
    PATH = IN_COLLECTION

    def prepare(self, author):
        author(source := bpy.data.collections.new("Lamp"))
        source.instance_offset, self.source = (1, 0, 0), source

    def add(self, name):
        return new_instance(name, self.source)


class OfAnotherFile(Overridden, Project):
    def prepare(self, author):
        level, self.blend = self.blend, self.folder / "art/props/lamp.blend"
        self.blend.parent.mkdir()
        self.save()
        self.level.path = "//../../assets/lamp.glb"
        author(own := bpy.data.collections.new("Lamp"))
        bpy.context.scene.collection.children.link(own)
        self.level.export()
        self.save()
        self.blend = level
        bpy.ops.wm.read_homefile(use_empty=True)
        self.save()
        self.level.manifest = "//../components.json"
        self.level.path = "//../assets/levels/level.glb"

    def add(self, name):
        return hold(name, self.assets / "lamp.glb")

    def test_an_applied_material_is_not_mistaken_for_one_of_its_name_in_the_source(self):
        self.store.override("Sign", "prefab_material", material("Paint", (1, 0, 0, 1)))
        self.apply("Sign")
        materials = read_gltf(self.assets / "lamp.glb")["materials"]
        colors = [each["pbrMetallicRoughness"]["baseColorFactor"][0] for each in materials]
        self.assertEqual(sorted(colors), [0.5, 0.5, 1])

    def test_a_source_without_the_games_manifest_is_left_as_it_is(self):
        self.store.override("Sign", "secret")
        self.save()
        source = self.folder / "art/props/lamp.blend"
        bpy.ops.wm.open_mainfile(filepath=str(source))
        self.level.manifest = ""
        bpy.ops.wm.save_mainfile()
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        before = source.read_bytes()
        with self.assertRaisesRegex(RuntimeError, "manifest of lamp.blend has no 'secret'"):
            self.apply()
        self.assertEqual((source.read_bytes(), list(self.stored())), (before, ["Sign"]))

    def test_a_source_from_a_newer_blender_is_left_as_it_is(self):
        self.store.override("Arm", "health", 9)
        self.save()
        bpy.ops.wm.open_mainfile(filepath=str(source := self.folder / "art/props/lamp.blend"))
        bpy.ops.wm.save_mainfile(compress=False)
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        newer = re.sub(rb"^(BLENDER.*?v0?\d)\d\d", rb"\g<1>09", source.read_bytes(), count=1)
        source.write_bytes(newer)
        with self.assertRaisesRegex(RuntimeError, "lamp.blend is from a newer Blender"):
            self.apply()
        self.assertEqual((source.read_bytes() == newer, list(self.stored())), (True, ["Arm"]))

    def test_the_change_is_saved_in_the_source_and_a_script_is_not_taken_there(self):
        self.store.override("Arm", "health", 9)
        with self.assertRaisesRegex(ValueError, "is made in .*lamp.blend"):
            self.store.apply("Arm")
        self.level.live = True
        self.apply("Arm")
        self.assertEqual((bpy.data.filepath, self.level.live), (str(self.blend), True))
        bpy.ops.wm.open_mainfile(filepath=str(self.folder / "art/props/lamp.blend"))
        self.assertEqual(bpy.data.objects["Arm"].gltf_components.read()["health"], 9)
