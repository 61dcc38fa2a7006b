"""Sets of components that are saved in files, and added from the menus."""

import json

import bpy
from harness import Project, add_on, new_cube, new_object, press, select
from test_panels import buttons, text


class Presets(Project):
    def write(self, name, components, **header):
        file = self.folder / "component-presets" / f"{name}.json"
        file.parent.mkdir(exist_ok=True)
        document = {"format": "gltf-components-preset", "version": 1, "components": components}
        file.write_text(json.dumps(document | header))
        return file

    def test_another_file_in_another_folder_and_unit_gives_the_game_the_same(self):
        (self.assets / "horn.ogg").parent.mkdir(exist_ok=True)
        (self.assets / "horn.ogg").touch()
        nest = new_object("Nest")
        fields = {"radius": 12, "jingle": self.assets / "horn.ogg", "guard": new_object("Guard")}
        nest.gltf_components.set("spawner", **fields, waves=[{"count": 5}])
        nest.gltf_components.set("physics", physics_size=[1, 2, 3], physics_sensor=True)
        press("save_preset", nest, name="Wasp Nest")
        expected = self.exported()["Nest"]

        bpy.ops.wm.read_homefile(use_empty=True)
        (self.folder / "art/caves").mkdir()
        self.blend = self.folder / "art/caves/cave.blend"
        self.file = self.assets / "levels/cave.glb"
        self.save()
        self.level.manifest, self.level.path = str(self.manifest), str(self.file)
        bpy.context.scene.unit_settings.scale_length = 0.01
        bpy.context.scene.cursor.location = (1, 2, 3)
        guard = new_object("Guard")
        bpy.ops.gltf_components.add_preset(name="Wasp Nest")
        added = bpy.context.view_layer.objects.active
        self.assertEqual((added.name, added.location[:]), ("Wasp Nest", (1, 2, 3)))
        self.assertEqual(added.gltf_components.read()["spawner"]["guard"], guard)
        found = self.exported()["Wasp Nest"]
        for extras in (found, expected):
            # Each file has its own id for the guard.
            del extras["spawner"]["guard"]
        self.assertEqual(found, expected)

    def test_it_goes_on_the_selection_and_leaves_other_components_alone(self):
        self.write("Door", {"padlock": {}, "physics": {"friction": 2}})
        first, second, other = (new_cube(name) for name in "ABC")
        second.gltf_components.set("physics", mass=9)
        second.gltf_components.set("health", 3)
        select(first, second)
        press("apply_preset", first, name="Door")
        self.assertEqual(
            set(first.gltf_components.read()), {"padlock", "hatch", "armour", "physics"}
        )
        expected = {"health": 3, "physics": {"friction": 2, "mass": 1}}
        self.assert_holds(second.gltf_components.read(), expected)
        self.assertEqual(other.gltf_components.read(), {})

    def test_one_that_does_not_fit_the_manifest_changes_nothing_and_says_why(self):
        crate = new_cube("Crate")
        self.write("Old", {"health": 1, "physics": {"mas": 2}})
        self.write("Heavy", {"physics": {"mass": -2}})
        self.write("Gone", {"lava": {}})
        self.write("Newer", {}, version=2)
        self.write("Stranger", {}, format="other")
        self.write("Fog", {"health": 1, "fog": {}})
        self.write("Cut", {}).write_text('{"format": ')
        self.write("Deep", {}).write_text("[" * 100_000)
        self.write("Huge", {"title": "x" * 2**20})
        for name, words in {
            "Old": "Old.json: physics.mas: not in the manifest; did you mean 'mass'",
            "Heavy": "physics.mass: -2 is below the minimum",
            "Gone": "lava: not in the manifest",
            "Newer": "update the add-on",
            "Stranger": "not a preset",
            "Fog": "fog: it goes on a scene",
            "Cut": "Cut.json",
            "Deep": "Deep.json",
            "Huge": "at most",
            "Missing": "no preset called",
        }.items():
            with self.assertRaisesRegex(RuntimeError, words):
                press("apply_preset", crate, name=name)
            with self.assertRaisesRegex(RuntimeError, words):
                bpy.ops.gltf_components.add_preset(name=name)
        self.assertEqual((crate.gltf_components.data, list(bpy.data.objects)), ("", [crate]))

    def test_saving_replaces_only_when_asked_and_stays_in_its_folder(self):
        crate = new_cube("Crate")
        crate.gltf_components.set("health", 1)
        crate.gltf_components.set("physics")
        file = self.write("Crate", {"secret": {}})
        with self.assertRaisesRegex(RuntimeError, "tick Replace"):
            press("save_preset", crate, name="Crate")
        self.assertIn("secret", file.read_text())
        press("save_preset", crate, name="Crate", replace=True, saved=[True] + [False] * 31)
        self.assertEqual(json.loads(file.read_text())["components"], {"health": 1})
        for name in ("", "../Crate", "a:b", ".hidden", "nul"):
            with self.assertRaisesRegex(RuntimeError, "choose another name"):
                press("save_preset", crate, name=name)

    def test_both_menus_list_those_of_the_game_and_those_beside_the_blend(self):
        crate = new_cube("Crate")
        crate.gltf_components.set("physics")
        self.level.manifest = ""
        press("save_preset", crate, name="barrel")
        self.level.manifest = str(self.manifest)
        press("save_preset", crate, name="Crate")
        self.assertTrue((self.blend.parent / "component-presets/barrel.json").is_file())
        module = add_on("ui.presets")

        def draw_menu(layout):
            module.draw_button(layout, crate)
            layout.menu_contents(module.Menu.bl_idname)

        drawn = text(buttons(draw_menu))
        self.assertEqual(drawn, "barrel Crate Save as Preset... Adopt Custom Properties")
        drawn = buttons(lambda layout: layout.menu_contents(module.AddMenu.bl_idname))
        self.assertEqual(text(drawn), "barrel Crate")
