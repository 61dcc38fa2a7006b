"""Files that release 0.1 wrote, in Blender 4.2. Never write them again: they must keep opening."""

import shutil
import unittest

import bpy
from harness import REPOSITORY, Project, enter, new_object

ENTERED = {
    "Crate": {
        "physics": {"body_type": "DYNAMIC", "shape_type": "CONVEX", "mass": 25},
        "health": 30,
    },
    "Gate": {
        "checkpoint": {"order": 1, "next": "Crate"},
        "spawner": {
            "tint": [1, 0.5, 0, 1],
            "trigger": {"Near": {"target": "Crate"}},
            "waves": [{"count": 5, "at": "Crate", "loot": ["sword"]}],
        },
    },
    "Lamp/Pole": {"physics": {"body_type": "DYNAMIC", "mass": 5}},
}

needs_4_2 = unittest.skipIf(bpy.app.version < (4, 2), "the .blend is newer than this Blender")


class Released(Project):
    def setUp(self):
        super().setUp()
        shutil.copytree(REPOSITORY / "tests/data/released/0.1/blender", self.assets)
        self.blend, self.file = self.assets / "level.blend", self.assets / "level.glb"

    def assert_loads_as_entered(self):
        loaded = self.loaded_components()
        self.assert_holds(loaded, ENTERED)
        self.assertNotIn("sound", loaded["Lamp/Pole"])
        self.assertEqual(self.extras("materials"), {"Paint": {"team": "Blue"}})
        self.assertEqual(self.extras("scenes"), {"Scene": {"weather": {"rain": 0.25}}})
        # A triangle with sides of 3, 4 and 5 m.
        self.assert_holds(self.load("curves")["curves"], [{"closed": True, "length": 12.0}])

    def test_the_level_loads(self):
        self.assert_loads_as_entered()

    @needs_4_2
    def test_the_blend_exports_the_same_values_and_ids(self):
        frozen = self.extras()
        self.file.unlink()
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        self.assertEqual(self.level.export(), [])
        self.assert_loads_as_entered()
        self.assert_holds(self.extras(), frozen)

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
