"""Everyday Rust types and the manifest's rules, from Blender's widgets to the loaded component."""

import math
from datetime import timedelta

import bpy
from harness import Project, add_on, enter, new_cube, new_object, press, widget
from test_panels import panel, text


def drawn(owner):
    add_on("ui.widgets").prepare(owner)
    return panel(owner)


def seconds(whole, nanoseconds=0):
    return {"secs": whole, "nanos": nanoseconds}


class FieldTypes(Project):
    def test_each_type_is_entered_in_its_widget_and_reaches_the_game(self):
        gun = new_object("Gun")
        press("add_component", gun, key="turret")
        for field in ("pauses", "floors", "floors", "muzzles"):
            press("add_item", gun, "turret", field)
        press("name_entry", gun, "turret", "damage", variant="Ice")
        press("name_entry", gun, "turret", "drops", key="7")
        enter(gun, "turret", "rest", value=True, switch=True)
        half = math.sqrt(0.5)
        for path, value in {
            ("reload",): 0.1,
            ("reach", 1): 8.5,
            ("burst", 1): 3,
            ("pauses", 0): 2.25,
            ("hurts",): (True, False, True),
            ("sees",): (False, True, True),
            ("damage", "Ice"): 0.5,
            ("drops", "7"): "key",
            ("spin",): -2,
            ("barrels",): 4,
            ("shield",): 999,
            ("muzzles", 0): (1, 2, 3),
            ("rest",): (half, 0, 0, half),
        }.items():
            enter(gun, "turret", *path, value=value)
        self.reopen()

        forms = {"reload": 0.1, "reach": [1, 8.5], "sees": ["CARS", "BIRDS"], "drops": {"7": "key"}}
        exported = self.exported()["Gun"]["turret"]
        self.assertEqual({key: exported[key] for key in forms}, forms)
        expected = {
            "reload": seconds(0, 100_000_000),
            "reach": {"start": 1.0, "end": 8.5},
            "burst": {"start": 0, "end": 3},
            "pauses": [seconds(2, 250_000_000)],
            "floors": [0, 1],
            "hurts": ["Fire", "Acid"],
            "sees": "CARS | BIRDS",
            "damage": {"Ice": 0.5},
            "drops": {"7": "key"},
            "spin": -2,
            "barrels": 4,
            "shield": 200.0,
            "muzzles": [[1.0, 3.0, -2.0]],
            "rest": [0.0, half, 0.0, half],
        }
        self.assert_holds(self.loaded_components()["Gun"]["turret"], expected)

    def test_untouched_fields_load_as_the_panel_shows_them(self):
        gun = new_object("Gun")
        press("add_component", gun, key="turret")
        press("add_component", gun, key="armour")
        self.assertEqual(tuple(getattr(*widget(gun, "turret", "sees"))), (True, True, False))
        shown = text(drawn(gun))
        for label in ("Start", "End", "Fire", "Acid", "Players", "Birds", "Shield (hp)"):
            self.assertIn(label, shown)
        self.assertNotIn("Ground", shown)
        self.exported()
        turret = {"reload": seconds(1, 500_000_000), "sees": "PLAYERS | CARS", "spin": 1}
        expected = {"armour": 100.0, "turret": {**turret, "shield": 100.0}}
        self.assert_holds(self.loaded_components()["Gun"], expected)

    def test_a_script_may_use_any_spelling_and_is_told_of_a_mistake(self):
        store = new_object("Gun").gltf_components
        store.set("turret", reload=timedelta(seconds=2), hurts={"acid", 0}, sees="GROUND | birds")
        store.set("turret", damage={"ICE": 1, 2: 3}, drops={4: "a"}, reach={"start": 2, "end": 3})
        expected = {
            "reload": 2.0,
            "hurts": ["Fire", "Acid"],
            "sees": ["PLAYERS", "CARS", "BIRDS"],
            "damage": {"Ice": 1, "Acid": 3},
            "drops": {"4": "a"},
            "reach": [2, 3],
        }
        self.assert_holds(store.read()["turret"], expected)
        for fields, words in [
            ({"reload": -1}, "below the minimum"),
            ({"reach": [3, 2]}, "after its end"),
            ({"floors": [1, 1]}, "twice"),
            ({"hurts": ["Wind"]}, "Fire, Ice, Acid"),
            ({"sees": 4}, "PLAYERS"),
            ({"damage": {"Ica": 1}}, "did you mean 'Ice'"),
            ({"damage": {"ice": 1, "Ice": 2}}, "another spelling"),
            ({"drops": {300: "a"}}, "above the maximum"),
            ({"spin": 0}, "must not be 0"),
        ]:
            with self.subTest(fields), self.assertRaisesRegex(ValueError, words):
                store.set("turret", **fields)

    def test_tags_and_flattened_fields_are_written_as_serde_has_them(self):
        torch, wall = new_object("Torch"), new_object("Wall")
        press("add_component", torch, key="torch")
        self.assertEqual(self.exported()["Torch"], {"torch": {"kind": "Point"}})
        enter(torch, "torch", "*beam", value="Spot")
        enter(torch, "torch", "*beam", "Spot", "aim", value=wall)
        enter(torch, "torch", "flicker", value="Every")
        enter(torch, "torch", "flicker", "Every", value=0.5)
        torch.gltf_components.set("torch", watts=5, angle=30)
        self.assertNotIn("*", text(drawn(torch)))
        wall.name = "Cliff"
        flicker = {"t": "Every", "c": 0.5}
        expected = {"watts": 5, "kind": "Spot", "angle": 30, "aim": "Cliff", "flicker": flicker}
        self.assertEqual(self.exported()["Torch"], {"torch": expected})
        self.assert_holds(self.loaded_components()["Torch"]["torch"], expected)
        self.assertEqual(torch.gltf_components.read()["torch"], {**expected, "aim": wall})

        wall["torch"] = expected
        press("adopt", wall)
        self.assertEqual(wall.gltf_components.read(), torch.gltf_components.read())

    def test_an_override_replaces_a_flattened_variant_whole_as_its_panel_shows(self):
        def author(collection):
            bulb = new_object("Bulb", collection=collection)
            bulb.gltf_components.set("torch", watts=5, kind="Spot", angle=10)

        store = new_object("Holder").gltf_components
        store.set("prefab", self.export_prefab("props/torch.glb", author))
        store.override("Bulb", "torch", kind="Spot")
        self.exported()
        torch = self.loaded_components()["Holder/Bulb"]["torch"]
        self.assert_holds(torch, {"watts": 5, "angle": 45.0})


class Rules(Project):
    def test_a_reference_takes_only_a_target_that_has_its_component(self):
        lever, wall, hatch, shared = new_object("Lever"), new_object("Wall"), *map(new_cube, "AB")
        hatch.gltf_components.set("hatch")
        shared.data.gltf_components.set("hatch")
        lever.gltf_components.set("lever", opens=shared)
        store, name = widget(lever, "lever", "opens")
        can_pick = getattr(type(store), name).keywords["poll"]
        self.assertEqual({o for o in bpy.data.objects if can_pick(store, o)}, {hatch, shared})
        self.exported()
        self.assertEqual(self.loaded_components()["Lever"]["lever"]["opens"], "B")

        shared.data.gltf_components.remove("hatch")
        self.assert_refused("Lever", "lever.opens", "'B' has no 'hatch'")
        lever.gltf_components.set("lever", opens=wall)
        self.assertIn("'Wall' has no 'hatch'", text(drawn(lever)))

    def test_a_component_brings_what_it_requires(self):
        door, crate = new_object("Door"), new_cube("Crate")
        press("add_component", door, key="padlock")
        self.assertEqual(door.gltf_components.read(), {"padlock": {}, "hatch": {}, "armour": 100})
        crate.data.gltf_components.set("armour", 7)
        crate.gltf_components.set("hatch")
        self.exported()
        self.assertEqual(self.loaded_components()["Crate"]["armour"], 7)

        crate.data.gltf_components.remove("armour")
        self.assert_refused("Crate", "hatch: it needs 'armour'")
        self.assertIn("It needs 'armour'", text(drawn(crate)))

    def test_a_component_is_offered_only_where_it_can_be(self):
        scene, thing = bpy.context.scene, new_object("Thing")
        press("add_component", scene, key="fog")
        for owner, key in ((scene, "hatch"), (thing, "fog")):
            with self.assertRaisesRegex(TypeError, "not found"):
                press("add_component", owner, key=key)
            with self.assertRaisesRegex(ValueError, "it goes on"):
                owner.gltf_components.set(key)
        self.exported()
        self.load()
        thing.gltf_components.data = '{"fog": {}}'
        self.assert_refused("Thing", "fog: it goes on a scene, not on an object")

    def test_a_path_must_have_one_of_its_extensions(self):
        lever = new_object("Lever")
        self.assets.mkdir()
        (self.assets / "creak.OGG").touch()
        lever.gltf_components.set("lever", creak=self.assets / "creak.OGG")
        self.exported()
        self.assertEqual(self.loaded_components()["Lever"]["lever"]["creak"], "creak.OGG")
        enter(lever, "lever", "creak", value="//creak.png")
        self.assert_refused("lever.creak", "expected a .ogg or .wav file")

    def test_a_field_is_shown_only_when_its_sibling_says_so(self):
        lever = new_object("Lever")
        lever.gltf_components.set("lever")
        self.assertNotIn("Held For", text(drawn(lever)))
        enter(lever, "lever", "springs_back", value=True)
        self.assertIn("Held For", text(drawn(lever)))
        lever.gltf_components.data = '{"lever": {"held_for": -1}}'
        self.assertIn("Held For", text(drawn(lever)))
