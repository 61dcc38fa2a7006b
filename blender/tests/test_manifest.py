"""The game's types change, and artists' work stays."""

import contextlib
import json

import bpy
from harness import Project, add_on, enter, game_manifest, new_object, widget


def named(entries, name):
    return next(entry for entry in entries if name in (entry.get("key"), entry.get("name")))


class Manifests(Project):
    @contextlib.contextmanager
    def components(self):
        """Rewrite the manifest, as a programmer's `schema` would."""
        document = json.loads(self.manifest.read_text())
        yield document["components"]
        self.manifest.write_text(json.dumps(document))
        add_on("project").refresh()

    def test_a_new_component_appears(self):
        with self.components() as components:
            components.append({"key": "gold", "layout": "value", "type": {"kind": "bool"}})
        obj = new_object("Chest")
        bpy.ops.gltf_components.add_component(owner_name="Chest", key="gold")
        enter(obj, "gold", value=True)
        self.assertEqual(self.exported()["Chest"], {"gold": True})

    def test_a_file_without_a_manifest_is_told_to_choose_one(self):
        components = new_object("Gate").gltf_components
        components.set("checkpoint", order=4)
        self.level.manifest = ""
        self.assert_one(self.level.export(), "checkpoint is left out", "has no manifest")
        with self.assertRaisesRegex(ValueError, "has no manifest"):
            components.set("checkpoint", order=5)

    def test_inserting_a_variant_changes_no_choice(self):
        obj = new_object("Flag")
        obj.gltf_components.set("team")
        enter(obj, "team", value="Blue")
        with self.components() as components:
            variants = named(components, "team")["type"]["variants"]
            variants.insert(0, {"name": "Green"})
            for number, variant in enumerate(variants):
                variant["number"] = number
        self.assertEqual(getattr(*widget(obj, "team")), "Blue")
        self.assertEqual(self.exported()["Flag"], {"team": "Blue"})

    def test_aliases_carry_values_over_for_good(self):
        obj, guard = new_object("Nest"), new_object("Guard")
        obj.gltf_components.set("spawner", radius=9, trigger={"Near": {"target": guard}})
        self.save()
        with self.components() as components:
            spawner = named(components, "spawner")
            fields = spawner["type"]["fields"]
            renamed = [
                spawner,
                named(fields, "radius"),
                named(fields, "trigger")["type"]["variants"][1],
            ]
            spawner.update(key="nest", aliases=["spawner"])
            renamed[1].update(name="reach", aliases=["radius"])
            renamed[2].update(name="Close", aliases=["Near"])
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        with self.components() as current:
            for entry in renamed:
                del entry["aliases"]
            current[:] = components
        bpy.data.objects["Guard"].name = "Captain"
        self.assertEqual(
            self.exported()["Nest"],
            {"nest": {"reach": 9, "trigger": {"Close": {"target": "Captain"}}}},
        )

    def test_what_the_manifest_lacks_is_kept_and_reported(self):
        obj, goal = new_object("Gate"), new_object("Goal")
        obj.gltf_components.set("checkpoint", order=4, next=goal)
        obj.gltf_components.set("spawner", radius=9)
        with self.components() as components:
            components.remove(named(components, "checkpoint"))
            fields = named(components, "spawner")["type"]["fields"]
            fields.remove(named(fields, "radius"))
        enter(obj, "spawner", "level", value=2)
        goal.name = "Finish"
        self.reopen()
        first, second = self.level.export()
        self.assertIn("'Gate': checkpoint is left out: not in the manifest", first)
        self.assertIn("'Gate': spawner.radius is left out", second)

        self.manifest.write_text(game_manifest())
        self.assertEqual(
            self.exported()["Gate"],
            {"checkpoint": {"order": 4, "next": "Finish"}, "spawner": {"level": 2, "radius": 9}},
        )

    def test_values_that_no_longer_fit_are_kept_and_refused(self):
        obj = new_object("Nest")
        obj.gltf_components.set("spawner", radius=40, level=2)
        obj.gltf_components.set("team", "Blue")
        with self.components() as components:
            fields = named(components, "spawner")["type"]["fields"]
            named(fields, "radius")["type"]["max"] = 10
            named(fields, "level").update(type={"kind": "color"}, default=[1, 1, 1, 1])
            named(components, "team")["type"]["variants"].pop()
        self.assert_refused(
            "spawner.radius: 40 is above the maximum",
            "spawner.level: found 2, expected 3 or 4 numbers",
            'team: found "Blue", expected one of Red',
        )
        self.manifest.write_text(game_manifest())
        self.assertEqual(
            self.exported()["Nest"], {"spawner": {"level": 2, "radius": 40}, "team": "Blue"}
        )

    def test_a_manifest_that_cannot_be_used_is_refused(self):
        obj = new_object("Pad")
        obj.gltf_components.set("boost", boost_speed=3)
        good = json.loads(self.manifest.read_text())
        for text, message in [
            (json.dumps({**good, "version": 2}), "has version 2 and this add-on reads up to 1"),
            (json.dumps(good)[:100], "not JSON"),
            ("[]", "not a manifest"),
            (json.dumps({**good, "components": [{"key": "a"}]}), "damaged"),
        ]:
            self.manifest.write_text(text)
            self.assert_refused("components.json", message)
        self.manifest.unlink()
        self.assert_refused("cannot read the manifest")
        self.manifest.write_text(game_manifest())
        self.assertEqual(self.exported()["Pad"], {"boost": True, "boost_speed": 3})

    def test_data_from_a_newer_add_on_is_refused_and_left_alone(self):
        store = new_object("Pad").gltf_components
        store.version, store.data = 2, "something new"
        self.reopen()
        store = bpy.data.objects["Pad"].gltf_components
        self.assert_refused("'Pad'", "saved by a newer add-on", "update the add-on")
        with self.assertRaisesRegex(ValueError, "'Pad'.*newer add-on"):
            store.set("boost")
        self.assertEqual((store.version, store.data), (2, "something new"))

    def test_all_scenes_share_one_manifest(self):
        other = bpy.data.scenes.new("Other")
        other.gltf_components_level.manifest = "//other.json"
        self.assertEqual(self.level.manifest, "//other.json")

    def test_the_manifest_outlives_the_scene_in_which_it_was_chosen(self):
        first, second = bpy.context.scene, bpy.data.scenes.new("Second")
        new_object("Pad", collection=second.collection).gltf_components.set("boost")
        bpy.context.window_manager.windows[0].scene = second
        bpy.data.scenes.remove(first)
        self.assertEqual(self.level.export(self.file), [])
        self.assertIn("boost", self.loaded_components()["Pad"])

    def test_an_appended_scene_does_not_displace_the_manifest(self):
        bpy.context.scene.name, self.level.manifest = "Arena", "//other.json"
        bpy.ops.wm.save_as_mainfile(filepath=str(self.blend.with_name("other.blend")), copy=True)
        bpy.context.scene.name, self.level.manifest = "Scene", "//../components.json"
        with bpy.data.libraries.load(str(self.blend.with_name("other.blend"))) as (_, appended):
            appended.scenes = ["Arena"]
        self.reopen()
        paths = {scene.gltf_components_level.manifest for scene in bpy.data.scenes}
        self.assertEqual(paths, {"//../components.json"})
