"""Each scene has its own warnings, and many of one kind are one line with one button."""

import types

import bpy
from harness import Project, latest_report, new_cube, new_object
from test_panels import buttons, text


class Summaries(Project):
    def problems(self):
        return list(map(str, latest_report().problems))

    def line(self, word):
        lines = latest_report().problems
        (found,) = (line for line in lines if word in line.message)
        return {"kind": found.kind, "owner": found.owner}

    def test_one_line_selects_and_mends_all_of_its_kind(self):
        for index in range(30):
            cutter = new_cube(f"Bob's cutter {index}")
            new_cube(f"Bob's wall {index}").modifiers.new("Door", "BOOLEAN").object = cutter
        new_cube("Guide").hide_render = True
        lines = sorted(self.level.export())
        self.assertEqual(len(lines), 2)
        self.assertRegex(lines[0], "cuts 'Bob's wall 0'.*And 29 more like it: Object 'Bob's cutter")

        bpy.ops.gltf_components.select_object(name="Bob's cutter 0", **self.line("cuts"))
        cutters = {obj for obj in bpy.data.objects if "cutter" in obj.name}
        self.assertEqual({obj for obj in bpy.data.objects if obj.select_get()}, cutters)
        bpy.ops.gltf_components.fix(**self.line("cuts"))
        self.assertEqual({o for o in bpy.data.objects if o.gltf_components.leave_out}, cutters)
        self.assert_one(self.problems(), "'Guide'")
        self.assert_one(self.level.export(), "'Guide'")

    def test_a_few_warnings_and_all_errors_keep_their_lines(self):
        for index in range(3):
            new_cube(f"Guide {index}").hide_render = True
        self.assertEqual(len(self.level.export()), 3)
        for index in range(5):
            new_cube(f"Lamp {index}").gltf_components.set("prefab", "//missing.glb")
        self.assertRaises(RuntimeError, self.level.export)
        self.assertEqual(sum("missing.glb" in line for line in self.problems()), 5)


class Scenes(Project):
    def setUp(self):
        super().setUp()
        self.town, self.cave = bpy.context.scene, bpy.data.scenes.new("Cave")
        self.cave.gltf_components_level.path = "//../assets/levels/cave.glb"
        new_cube("Signpost").hide_render = True
        new_cube("Stalactite", collection=self.cave.collection).hide_render = True

    def shown(self, scene, panel="level"):
        draw = getattr(bpy.types, f"GLTF_COMPONENTS_PT_{panel}").draw
        context = types.SimpleNamespace(scene=scene)
        return text(buttons(lambda layout: draw(types.SimpleNamespace(layout=layout), context)))

    def assert_apart(self):
        for scene, own, other in (
            (self.town, "Signpost", "Stalactite"),
            (self.cave, "Stalactite", "Signpost"),
        ):
            self.assertIn(own, self.shown(scene))
            self.assertNotIn(other, self.shown(scene))

    def test_an_export_of_one_scene_leaves_the_warnings_of_another(self):
        self.level.export()
        self.assertNotIn("warning", self.shown(self.cave))
        self.cave.gltf_components_level.export()
        self.assert_apart()

    def test_export_all_gives_each_its_own(self):
        bpy.ops.gltf_components.export_all()
        self.assert_apart()

    def test_a_missing_prefab_is_named_only_where_it_is_placed(self):
        holder = new_object("Torch", collection=self.cave.collection)
        holder.gltf_components.set("prefab", "//torch.glb")
        for scene in (self.town, self.cave):
            scene.gltf_components_level.show_prefabs = True
        self.assertIn("torch.glb", self.shown(self.cave, "level_viewport").replace(" ", ""))
        self.assertNotIn("torch", self.shown(self.town, "level_viewport").replace(" ", ""))
