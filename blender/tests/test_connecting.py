"""Connect to Game, in a project whose `.blend` is `art/level.blend`."""

import types

import bpy
from harness import Project, add_on
from test_panels import buttons, text


def level_panel():
    draw = bpy.types.GLTF_COMPONENTS_PT_level.draw
    return text(buttons(lambda layout: draw(types.SimpleNamespace(layout=layout), bpy.context)))


class Connecting(Project):
    def setUp(self):
        super().setUp()
        self.assets.mkdir()
        self.level.manifest = self.level.path = ""

    def connect(self):
        self.assertIn("Connect to Game", level_panel())
        bpy.ops.gltf_components.connect()
        self.assertNotIn("Connect to Game", level_panel())
        self.assertIn("checkpoint", add_on("project").manifest.table.members)
        return self.level.manifest, self.level.path

    def test_a_manifest_that_powershell_wrote(self):
        self.manifest.write_text(self.manifest.read_text(), "utf-16")
        self.assertEqual(self.connect()[0], "//../components.json")

    def test_a_manifest_among_the_assets(self):
        self.manifest.rename(self.assets / "components.json")
        self.assertEqual(self.connect(), ("//../assets/components.json", "//../assets/level.gltf"))

    def test_a_manifest_beside_the_assets_and_another_tool_s_file_nearer_by(self):
        self.blend.with_name("components.json").write_text('{"style": "default"}')
        self.assertEqual(self.connect(), ("//../components.json", "//../assets/level.gltf"))

    def test_a_chosen_path_stays(self):
        self.level.path = "//mine.glb"
        self.assertEqual(self.connect()[1], "//mine.glb")

    def test_a_level_that_is_there_already_is_not_taken_over(self):
        (self.assets / "level.gltf").write_text("{}")
        self.assertEqual(self.connect()[1], "")

    def test_without_a_manifest_the_panel_says_what_to_do(self):
        self.manifest.unlink()
        for _saved in (True, False):
            self.assertIn("run it once and save this file", level_panel())
            with self.assertRaisesRegex(RuntimeError, "no components.json"):
                bpy.ops.gltf_components.connect()
            bpy.ops.wm.read_homefile(use_empty=True)
