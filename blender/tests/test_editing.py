"""Widgets, buttons and the scripting API."""

import json
import shutil
import unittest

import addon_utils
import bpy
from harness import (
    MODULE,
    REPOSITORY,
    Project,
    enter,
    game,
    new_cube,
    new_object,
    press,
    select,
    widget,
)


class Widgets(Project):
    def setUp(self):
        super().setUp()
        self.obj = new_object("Nest")
        self.obj.gltf_components.set("spawner")

    def spawner(self):
        return bpy.data.objects["Nest"].gltf_components.read()["spawner"]

    def test_range_unit_tooltip_and_default_come_from_the_rust_type(self):
        store, name = widget(self.obj, "spawner", "radius")
        radius = store.bl_rna.properties[name]
        self.assertEqual((radius.hard_min, radius.hard_max, radius.unit), (0, 50, "LENGTH"))
        self.assertEqual(radius.description, "How far from the object enemies appear")
        self.assertEqual(getattr(store, name), 2)
        for field, subtype in {"tint": "COLOR", "jingle": "FILE_PATH"}.items():
            store, name = widget(self.obj, "spawner", field)
            self.assertEqual(store.bl_rna.properties[name].subtype, subtype)

    def test_references_move_with_their_list_items(self):
        a, b, c = (new_object(name) for name in "ABC")
        self.obj.gltf_components.set("spawner", waves=[{"at": a}, {"at": b}, {}, {"at": c}])
        press("move_item", self.obj, "spawner", "waves", index=3, to=2)
        press("remove", self.obj, "spawner", "waves", 0)
        self.assertEqual([wave["at"] for wave in self.spawner()["waves"]], [b, c, None])
        shown = [getattr(*widget(self.obj, "spawner", "waves", i, "at")) for i in range(3)]
        self.assertEqual(shown, [b, c, None])

    def test_clearing_and_resetting(self):
        self.obj.gltf_components.set("spawner", guard=new_object("Guard"), cooldown=2, radius=9)
        enter(self.obj, "spawner", "guard", value=None)
        enter(self.obj, "spawner", "cooldown", value=False, switch=True)
        press("reset", self.obj, "spawner", "radius")
        self.assertEqual(self.exported()["Nest"], {"spawner": {"guard": None, "cooldown": None}})

    def test_choosing_a_variant_again_keeps_its_data(self):
        self.obj.gltf_components.set("spawner", trigger={"After": 4})
        enter(self.obj, "spawner", "trigger", value="After")
        self.assertEqual(self.spawner()["trigger"], {"After": 4})

    def test_undo_and_redo(self):
        guard = new_object("Guard")
        bpy.ops.ed.undo_push()
        enter(self.obj, "spawner", "radius", value=9)
        enter(self.obj, "spawner", "guard", value=guard)
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()
        self.assert_holds(self.spawner(), {"radius": 2, "guard": None})
        bpy.ops.ed.redo()
        self.assert_holds(self.spawner(), {"radius": 9, "guard": bpy.data.objects["Guard"]})

    def test_copy_to_selected(self):
        chosen, other, guard = new_object("Chosen"), new_object("Other"), new_object("Guard")
        self.obj.gltf_components.set("spawner", radius=9, guard=guard)
        self.obj.gltf_components.set("secret")
        chosen.gltf_components.set("health", 5)
        select(self.obj, chosen)
        press("copy_to_selected", self.obj, "spawner")
        guard.name = "Captain"
        exported = self.exported()
        self.assertEqual(
            exported["Chosen"], {"health": 5, "spawner": {"radius": 9, "guard": "Captain"}}
        )
        self.assertEqual(exported[other.name], {})

    def test_objects_duplicated_together_refer_to_each_other(self):
        self.obj.gltf_components.set("spawner", guard=new_object("Guard"))
        select(self.obj, bpy.data.objects["Guard"])
        bpy.ops.object.duplicate()
        exported = self.exported()
        self.assertEqual(exported["Nest"]["spawner"]["guard"], "Guard")
        self.assertEqual(exported["Nest.001"]["spawner"]["guard"], "Guard.001")

    def test_disabling_the_add_on_loses_nothing(self):
        self.obj.gltf_components.set("spawner", radius=9)
        addon_utils.disable(MODULE, default_set=True)
        try:
            self.assertFalse(hasattr(self.obj, "gltf_components"))
            self.reopen()
        finally:
            addon_utils.enable(MODULE, default_set=True)
        self.assertEqual(getattr(*widget(bpy.data.objects["Nest"], "spawner", "radius")), 9)

    def test_a_linked_object_exports_with_paths_from_its_own_file(self):
        (self.folder / "art/horn.ogg").touch()
        self.obj.gltf_components.set("spawner", jingle="//horn.ogg")
        self.save()
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "main.blend"))
        self.level.manifest, self.level.path = "//components.json", "//assets/levels/level.glb"
        with bpy.data.libraries.load(str(self.blend), link=True) as (_, linked):
            linked.objects = ["Nest"]
        bpy.context.scene.collection.objects.link(linked.objects[0])
        self.assertEqual(self.exported()["Nest"], {"spawner": {"jingle": "../../art/horn.ogg"}})
        with self.assertRaisesRegex(ValueError, "another file"):
            linked.objects[0].gltf_components.set("boost")


class Scripts(Project):
    def test_mistakes_are_refused_by_name_and_change_nothing(self):
        components = new_cube("Crate").gltf_components
        for arguments, fields, message in [
            (["phisics"], {}, "phisics: not in the manifest; did you mean 'physics'"),
            (["physics"], {"mas": 1}, "physics.mas: not in the manifest; did you mean 'mass'"),
            (["physics"], {"mass": -1}, "physics.mass: -1 is below the minimum"),
            (["physics"], {"mass": float("nan")}, "not finite"),
            (["physics"], {"body_type": "DYNAMO"}, "did you mean 'DYNAMIC'"),
            (["spawner"], {"waves": [{"count": 1.5}]}, r"waves\[0\].count: found 1.5"),
            (["health"], {"points": 1}, "has no fields"),
            (["checkpoint"], {"next": bpy.context.scene}, "can refer to an object"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(ValueError, f"'Crate'.*{message}"):
                components.set(*arguments, **fields)
        with self.assertRaisesRegex(ValueError, "no prefab"):
            components.override("Pole", "boost")
        self.assertEqual(components.read(), {})

    def test_the_script_in_the_guide(self):
        def lamp(collection):
            pole = new_cube("Pole", collection=collection)
            pole.gltf_components.set("sound", sound_event="event:/hum")

        self.export_prefab("props/lamp.glb", lamp)
        self.manifest.rename(self.assets / "components.json")
        self.blend, self.file = self.assets / "level.blend", self.assets / "level.glb"
        self.save()
        for name in ("Crate", "Lamp", "Gate"):
            new_cube(name)
        guide = (REPOSITORY / "docs/blender.md").read_text()
        exec(guide.partition("```python")[2].partition("```")[0], {})
        loaded = self.loaded_components()
        self.assert_holds(loaded["Crate"], {"physics": {"mass": 25}})
        self.assertEqual(list(loaded["Lamp/Pole"]), ["physics"])

    def test_set_merges_and_remove_removes(self):
        obj, goal = new_object("Gate"), new_object("Goal")
        obj.gltf_components.set("checkpoint", order=2)
        obj.gltf_components.set("checkpoint", next="Goal")
        obj.gltf_components.set("boost")
        obj.gltf_components.remove("boost")
        self.assertEqual(obj.gltf_components.read(), {"checkpoint": {"order": 2, "next": goal}})


class Adoption(Project):
    def test_flat_properties_in_any_spelling_become_components(self):
        crate, gate = new_cube("Crate"), new_object("Gate")
        for key, value in {
            "Physics": 1,
            "body type": 1,
            "shape_type": "convex",
            "mass": "25",
        }.items():
            crate[key] = value
        crate["other_tool"] = 1
        gate["checkpoint"] = {"order": 2.0, "next": crate}
        gate["boost"], gate["boost_speed"], gate["boost_speed.001"] = "True", 1, 2
        select(crate, gate)
        bpy.ops.gltf_components.adopt()
        crate.name = "Box"
        physics = {"physics": True, "body_type": "DYNAMIC", "shape_type": "CONVEX", "mass": 25}
        self.assertEqual(
            self.exported(),
            {
                "Box": {**physics, "other_tool": 1},
                "Gate": {
                    "checkpoint": {"order": 2, "next": "Box"},
                    "boost": True,
                    "boost_speed": 2,
                },
            },
        )
        self.assertNotIn("mass", crate)

    @unittest.skipIf(bpy.app.version < (4, 0), "Debian's glTF importer fails with Debian's NumPy")
    def test_a_level_of_plain_properties_loads_the_same_after_adoption(self):
        shutil.copytree(REPOSITORY / "tests/data/levels/props", self.assets / "levels/props")
        shutil.copy(REPOSITORY / "tests/data/levels/track-5.0-plain.glb", self.file)

        def components():
            loaded = json.loads(game("inspect", self.file, "--root", self.assets, "--json"))
            return {entity["name"]: entity["components"] for entity in loaded["entities"]}

        before = components()
        self.assertGreater(sum("physics" in found for found in before.values()), 5)
        bpy.ops.import_scene.gltf(filepath=str(self.file))
        select(*bpy.context.scene.objects)
        bpy.ops.gltf_components.adopt()
        self.assertEqual([obj for obj in bpy.data.objects if obj.get("physics")], [])
        self.level.export(take_over=True)
        self.assert_holds(components(), before)

    def test_what_is_off_or_does_not_fit_stays_where_it_is(self):
        crate = new_cube("Crate")
        properties = {
            "physics": 1,
            "mass": "heavy",
            "boost": 0,
            "boost_speed": 3,
            "health": 1,
            "Health": 2,
        }
        for key, value in properties.items():
            crate[key] = value
        press("adopt", crate)
        self.assertEqual(crate.gltf_components.read(), {})
        self.assertEqual({key: crate[key] for key in properties}, properties)
