"""Prefabs, and overrides of what is inside them."""

import json

import bpy
from harness import REPOSITORY, Project, add_on, enter, new_cube, new_object, press

OVERRIDES = ("prefab", "prefab_overrides")


class Prefabs(Project):
    def setUp(self):
        super().setUp()

        def bulb(collection):
            new_object("Bulb", collection=collection).gltf_components.set("checkpoint", order=1)

        def lamp(collection):
            pole = new_cube("Pole", collection=collection)
            pole.gltf_components.set("physics", body_type="DYNAMIC", mass=40, friction=0.9)
            pole.gltf_components.set("boost")
            socket = new_object("Socket", parent=pole, collection=collection)
            socket.gltf_components.set("prefab", self.bulb)

        self.bulb = self.export_prefab("props/small/bulb.glb", bulb)
        self.lamp = self.export_prefab("props/street lamp.glb", lamp)
        self.holder = new_object("Holder")
        self.holder.gltf_components.set("prefab", "//../assets/props/street lamp.glb")

    def test_paths_are_rewritten_for_each_exported_file(self):
        self.assertEqual(self.exported()["Holder"], {"prefab": "../props/street lamp.glb"})
        self.assertEqual(
            self.loaded_components()["Holder/Pole/Socket/Bulb"]["checkpoint"]["order"], 1
        )
        self.file = self.assets / "other.gltf"
        self.level.export(self.file)
        self.assertEqual(self.extras()["Holder"]["prefab"], "props/street lamp.glb")
        self.assertIn("Holder/Pole/Socket/Bulb", self.loaded_components())

    def assert_overridden(self):
        self.assertEqual(
            self.exported()["Holder"]["prefab_overrides"],
            {
                "Pole": {"physics": True, "mass": 5, "boost": None, "secret": True},
                "Socket/Bulb": {"checkpoint": {"next": "Finish"}},
            },
        )
        loaded = self.loaded_components()
        self.assertEqual(set(loaded["Holder/Pole"]), {"physics", "secret"})
        physics = {"body_type": "DYNAMIC", "mass": 5.0, "friction": 0.9}
        self.assert_holds(loaded["Holder/Pole"]["physics"], physics)
        checkpoint = loaded["Holder/Pole/Socket/Bulb"]["checkpoint"]
        self.assertEqual(checkpoint, {"order": 1, "next": "Finish"})

    def test_overrides_from_the_panel(self):
        holder, goal = self.holder, new_object("Goal")
        press("name_entry", holder, *OVERRIDES, key="Pole")
        for key in ("physics", "boost", "secret"):
            press("add_component", holder, *OVERRIDES, "Pole", key=key)
        press("override", holder, *OVERRIDES, "Pole", "physics", "mass")
        enter(holder, *OVERRIDES, "Pole", "physics", "mass", value=5)
        press("toggle_removal", holder, *OVERRIDES, "Pole", "boost")
        press("name_entry", holder, *OVERRIDES, key="Bulb")
        press("add_component", holder, *OVERRIDES, "Bulb", key="checkpoint")
        enter(holder, *OVERRIDES, "Bulb", "checkpoint", "next", value=goal)
        press("name_entry", holder, *OVERRIDES, old="Bulb", key="Socket/Bulb")
        goal.name = "Finish"
        self.assert_overridden()

    def test_overrides_from_a_script(self):
        components = self.holder.gltf_components
        components.override("Pole", "physics", mass=5)
        components.override("Pole", "boost", None)
        components.override("Pole", "secret")
        components.override("Socket/Bulb", "checkpoint", next=new_object("Finish"))
        self.assert_overridden()

    def test_overrides_from_custom_properties(self):
        self.holder.gltf_components.remove("prefab")
        new_object("Finish")
        self.holder["prefab"] = "../props/street lamp.glb"
        self.holder["prefab_overrides"] = (
            '{"Pole": {"Mass": 5, "boost": false, "secret": true},'
            ' "Socket/Bulb": {"checkpoint": {"next": "Finish"}}}'
        )
        press("adopt", self.holder)
        self.assert_overridden()

    def test_overrides_reach_the_objects_that_they_do_in_the_loader(self):
        table = json.loads((REPOSITORY / "tests/data/override-rules.json").read_text())
        for name, document in table["files"].items():
            (self.assets / name).parent.mkdir(exist_ok=True)
            (self.assets / name).write_text(json.dumps(document))
        for case in table["cases"]:
            with self.subTest(case["what"]):
                components = new_object("Case").gltf_components
                components.set("prefab", self.assets / case["prefab"])
                for target, path in case.get("swaps", {}).items():
                    components.override(target, "prefab", path and self.assets / path)
                components.override(case["override"], "secret")
                routes = (
                    add_on("holders").prefab_of(components.id_data).reached_by(case["override"])
                )
                reached = sorted(map(add_on("model.references").exact_path, routes))
                self.assertEqual(reached, case["reaches"])

    def test_an_override_reaches_into_a_prefab_that_another_swaps_in(self):
        led = self.export_prefab("props/led.glb", lambda into: new_object("Led", collection=into))
        self.holder.gltf_components.override("Socket", "prefab", led)
        self.holder.gltf_components.override("Socket/Led", "boost")
        self.assertEqual(self.level.export(), [])
        self.assertIn("boost", self.loaded_components()["Holder/Pole/Socket/Led"])

    def test_an_override_follows_its_object_through_a_rename(self):
        scene = bpy.data.scenes.new("Sign")
        pole = new_object("Pole.1", collection=scene.collection)
        scene.gltf_components_level.export(file := self.assets / "props/sign.glb")
        components = self.holder.gltf_components
        components.set("prefab", file)
        components.override("Pole.1", "boost")
        self.level.export()
        pole.name = "Post"
        new_object("Pole.1", collection=scene.collection)
        scene.gltf_components_level.export(file)
        for _ in ("as it was exported", "and exported again"):
            boosted = [path for path, found in self.loaded_components().items() if "boost" in found]
            self.assertEqual(boosted, ["Holder/Post"])
            self.assertEqual(self.level.export(), [])
        self.assertEqual(list(components.read()["prefab"]["prefab_overrides"]), ["Post"])

    def test_the_names_offered_reach_into_nested_prefabs(self):
        names = add_on("holders").prefab_of(self.holder).targets()
        self.assertEqual(sorted(names), ["Pole", "Socket", "Socket/Bulb"])

    def test_an_override_that_matches_nothing_is_reported(self):
        self.holder.gltf_components.override("Pool", "boost")
        self.assert_one(self.level.export(), "'Holder'", "no object 'Pool'", "did you mean 'Pole'")

    def test_a_nested_object_needs_its_holder_and_may_have_other_ancestors(self):
        self.holder.gltf_components.override("Pole/Socket/Bulb", "boost")
        self.assertEqual(self.level.export(), [])
        self.assertIn("boost", self.loaded_components()["Holder/Pole/Socket/Bulb"])
        self.holder.gltf_components.override("Bulb", "boost")
        self.assert_one(self.level.export(), "no object 'Bulb'")

    def test_a_typed_name_is_looked_for_in_the_prefabs(self):
        gate = new_object("Gate").gltf_components
        for typed in ("Pole", "Bulb", "/Holder/Pole"):
            gate.set("checkpoint", next=typed)
            self.assertEqual(self.level.export(), [])
            self.assertEqual(self.loaded_components()["Gate"]["checkpoint"]["next"], typed)
        gate.set("checkpoint", next="Blub")
        self.assert_one(self.level.export(), "'Gate'", "'Blub' is not in", "did you mean 'Bulb'")

    def test_a_missing_prefab_is_refused(self):
        self.holder.gltf_components.set("prefab", "//../assets/props/street lamb.glb")
        self.assert_refused("'Holder'", "does not exist", "did you mean 'street lamp.glb'")

    def test_a_prefab_that_is_not_gltf_is_refused(self):
        self.holder.gltf_components.set("prefab", self.blend)
        self.assert_refused("'Holder'", "not valid glTF")

    def test_a_level_inside_itself_is_refused(self):
        self.level.path = str(self.bulb)
        self.assert_refused("'Holder'", "cannot contain itself")

    def test_a_prefab_on_a_scene_or_a_material_is_refused(self):
        paint = bpy.data.materials.new("Paint")
        new_cube("Crate").data.materials.append(paint)
        for owner in (paint, bpy.context.scene):
            owner.gltf_components.set("prefab", self.lamp)
        self.assert_refused("Material 'Paint': prefab: only an object", "Scene 'Scene': prefab")

    def test_a_level_inside_itself_through_a_mesh_is_refused(self):
        def loop(collection):
            new_cube("Loop", collection=collection).data.gltf_components.set("prefab", self.file)

        self.level.export()
        self.holder.gltf_components.set("prefab", self.export_prefab("props/loop.glb", loop))
        self.assert_refused("'Holder'", "cannot contain itself")

    def test_a_missing_nested_prefab_is_reported(self):
        self.bulb.unlink()
        self.assert_one(self.level.export(), "'Holder'", "street lamp.glb", "bulb.glb does not")

    def test_an_override_that_matches_several_objects_is_refused(self):
        def pair(collection):
            kit = bpy.data.collections.new("Kit")
            new_object("Wheel", collection=kit)
            for name in ("Left", "Right"):
                side = new_object(name, collection=collection)
                side.instance_type, side.instance_collection = "COLLECTION", kit

        components, file = self.holder.gltf_components, self.export_prefab("props/car.glb", pair)
        components.set("prefab", file)
        for target in [*add_on("holders").prefab_of(self.holder).targets(), "Left/Wheel"]:
            components.override(target, "boost")
        self.assertEqual(self.level.export(), [])
        self.assertIn("boost", self.loaded_components()["Holder/Right/Wheel"])
        components.override("Wheel", "boost")
        self.assert_refused("'Holder'", "2 objects 'Wheel'", "'/Left/Wheel'")

    def test_an_override_that_adds_a_component_needs_its_fields_without_a_default(self):
        self.holder.gltf_components.override("Pole", "checkpoint")
        self.assert_refused("'Holder'", "Pole.checkpoint.order: set it")
        self.holder.gltf_components.override("Pole", "checkpoint", order=2)
        # An outer override may rely on what an inner one added.
        self.level.export(self.assets / "props/street.glb")
        self.holder.gltf_components.remove("prefab")
        self.holder.gltf_components.set("prefab", self.assets / "props/street.glb")
        self.holder.gltf_components.override("Holder/Pole", "checkpoint", next=self.holder)
        self.assertEqual(self.level.export(), [])
        self.assertEqual(self.loaded_components()["Holder/Holder/Pole"]["checkpoint"]["order"], 2)

    def test_a_typed_name_must_mean_one_object(self):
        new_object("Other").gltf_components.set("prefab", self.lamp)
        self.holder.gltf_components.set("checkpoint", next="Pole")
        gate = new_object("Gate").gltf_components
        gate.set("checkpoint", next="/Other/Pole/Socket/Bulb")
        self.assertEqual(self.level.export(), [])
        self.load()
        gate.set("checkpoint", next="Other/Pole")
        self.assert_one(self.level.export(), "'Gate'", "did you mean '/Other/Pole'")
        gate.set("checkpoint", next="Pole")
        self.assert_refused("'Gate'", "2 objects are called 'Pole'", "'/Holder/Pole'")
