"""Files that each release wrote, in Blender 4.2. Never write them again: they must keep opening."""

import json
import shutil
import unittest

import bpy
from harness import REPOSITORY, Project, enter, new_object, press

SAMPLES = REPOSITORY / "tests/data/released"
ENTERED = json.loads((SAMPLES / "entered.json").read_text())

needs_4_2 = unittest.skipIf(bpy.app.version < (4, 2), "the .blend is newer than this Blender")


class EveryRelease:
    """The tests that a `Project` runs on the samples of its `release`."""

    def setUp(self):
        super().setUp()
        shutil.copytree(SAMPLES / self.release / "blender", self.assets)
        self.blend, self.file = self.assets / "level.blend", self.assets / "level.glb"
        self.entered = ENTERED[self.release]

    def assert_loads_as_entered(self):
        self.assert_holds(self.loaded_components(), self.entered["objects"])
        loaded = self.load()
        on_materials = [it["components"] for it in loaded["materials"] if it["components"]]
        self.assertEqual(on_materials, [self.entered["material"]])
        self.assert_holds(loaded["scene"]["components"], self.entered["scene"])

    def test_the_levels_load(self):
        for name in self.entered["levels"]:
            self.file = self.assets / name
            self.assert_loads_as_entered()

    @needs_4_2
    def test_the_blend_exports_the_same_values_and_ids(self):
        # The last level is the one that the .blend has as its path.
        self.file = self.assets / self.entered["levels"][-1]
        frozen = self.extras()
        self.file.unlink()
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        self.assertEqual(self.level.export(), [])
        self.assert_loads_as_entered()
        self.assert_holds(self.extras(), frozen)


class Folders(unittest.TestCase):
    def test_each_release_has_its_tests(self):
        folders = {path.name for path in SAMPLES.iterdir() if path.is_dir()}
        self.assertEqual({tests.release for tests in EveryRelease.__subclasses__()}, folders)


class FirstRelease(EveryRelease, Project):
    release = "0.1"

    def assert_loads_as_entered(self):
        super().assert_loads_as_entered()
        self.assertNotIn("sound", self.loaded_components()["Lamp/Pole"])
        # A triangle with sides of 3, 4 and 5 m.
        self.assert_holds(self.load("curves")["curves"], [{"closed": True, "length": 12.0}])

    @needs_4_2
    def test_edits_after_an_upgrade_are_exported(self):
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        crate, gate = bpy.data.objects["Crate"], bpy.data.objects["Gate"]
        enter(crate, "physics", "mass", value=80)
        enter(crate, "physics", "body_type", value="KINEMATIC")
        enter(crate.data, "health", value=5)
        enter(gate, "checkpoint", "next", value=new_object("Finish"))
        gate.gltf_components.remove("spawner")
        self.reopen()
        self.assertEqual(
            self.exported()["Crate"],
            {"physics": True, "body_type": "KINEMATIC", "shape_type": "CONVEX", "mass": 80},
        )
        self.assertEqual(list(self.extras("scenes")["Scene"]), ["weather"])
        self.assertEqual(self.extras("meshes"), {"Crate": {"health": 5}})
        loaded = self.loaded_components()
        self.assertEqual(loaded["Gate"], {"checkpoint": {"order": 1, "next": "Finish"}})
        self.assert_holds(loaded["Crate"], {"physics": {"mass": 80}, "health": 5})


class SecondRelease(EveryRelease, Project):
    release = "0.2"

    @needs_4_2
    def test_the_settings_are_as_they_were_saved(self):
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        settings = {"path": "//level.gltf", "export_on_save": True, "live": False}
        settings |= {"show_prefabs": False, "overlays": "SELECTED"}
        settings |= {"use_cameras": False, "use_lights": True, "use_animations": False}
        self.assertEqual({name: getattr(self.level, name) for name in settings}, settings)
        owners = (*bpy.data.objects, *bpy.data.collections)
        left_out = [owner.name for owner in owners if owner.gltf_components.leave_out]
        self.assertEqual(left_out, ["Proxy", "Room"])

    @needs_4_2
    def test_both_kinds_of_override_follow_an_edit_of_the_kit(self):
        bpy.ops.wm.open_mainfile(filepath=str(self.assets / "kit.blend"))
        bpy.data.objects["Pole"].name = "Post"
        bpy.data.objects["Nest"].gltf_components.set("spawner", radius=1, level=5)
        self.assertEqual(self.level.export(), [])
        bpy.ops.wm.save_mainfile()
        post = {"Lamp/Post": {"physics": {"mass": 5}}}
        self.assert_holds(self.loaded_components(), post)

        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        self.assertEqual(self.level.export(self.file), [])
        self.assertEqual(list(self.extras()["Lamp"]["prefab_overrides"]), ["Post"])
        nest = {"Nest": {"spawner": {"radius": 9, "level": 5, "guard": "Lamp"}}}
        self.assert_holds(self.loaded_components(), post | nest)


class ThirdRelease(EveryRelease, Project):
    release = "0.3"

    @needs_4_2
    def test_the_settings_are_as_they_were_saved(self):
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        self.assertEqual(bpy.data.materials["Tiles"].gltf_components_bake, "256")
        self.assertEqual(bpy.data.objects["North"].instance_collection.name, "Room")

    @needs_4_2
    def test_the_preset_gives_what_it_was_saved_from(self):
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        press("apply_preset", new_object("Tower"), name="Armed")
        self.assertEqual(self.level.export(self.file), [])
        self.assert_holds(self.loaded_components()["Tower"], self.entered["objects"]["Gun"])
