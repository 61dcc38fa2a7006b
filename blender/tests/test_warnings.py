"""Many warnings of one kind are one line, with one button for all."""

import bpy
from harness import Project, add_on, new_cube


class Summaries(Project):
    def problems(self):
        return list(map(str, add_on("export.report").Report.latest.problems))

    def line(self, word):
        lines = add_on("export.report").Report.latest.problems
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
