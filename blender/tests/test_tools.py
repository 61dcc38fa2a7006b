"""Add and Edit Prefab, Select by Component, and the counts."""

import types
from collections import Counter

import bpy
from harness import Project, add_on, new_cube, new_instance, new_object
from test_panels import buttons, text
from test_previews import cube_at, shown

operators = bpy.ops.gltf_components


def drawn_by(kind):
    return buttons(lambda layout: kind.draw(types.SimpleNamespace(layout=layout), bpy.context))


def lamp(collection):
    new_cube("Pole", collection=collection).gltf_components.set("physics")


class Prefabs(Project):
    def test_the_menu_lists_the_prefabs_near_the_level_and_places_one(self):
        for path in ("props/lamp.glb", "levels/room.gltf", ".cache/old.glb"):
            self.export_prefab(path, lamp)
        self.level.export()
        entries = [b for b in drawn_by(bpy.types.GLTF_COMPONENTS_MT_add_prefab) if "operator" in b]
        names = [entry["draw_string"] for entry in entries]
        self.assertEqual(names, ["levels/room", "props/lamp", "Browse...", "Asset Browser"])
        bpy.context.scene.cursor.location = (1, 2, 3)
        self.level.show_prefabs = True
        eval(entries[1]["operator"])
        self.assertEqual(shown(), {"lamp": [cube_at(1, 2, 3)]})
        self.assertEqual(bpy.context.selected_objects, [bpy.context.object])
        self.assertEqual(self.exported(), {"lamp": {"prefab": "../props/lamp.glb"}})
        for file, reason in ((self.file, "contain itself"), (self.manifest, "not valid glTF")):
            with self.assertRaisesRegex(RuntimeError, reason):
                operators.add_prefab(filepath=str(file))

    def test_edit_prefab_says_when_the_source_is_unknown_and_opens_one_beside_the_file(self):
        file = self.export_prefab("lamp.glb", lamp)
        operators.add_prefab(filepath=str(file))
        with self.assertRaisesRegex(RuntimeError, "source of lamp.glb is not known"):
            operators.edit_prefab()
        bpy.ops.wm.save_as_mainfile(filepath=str(self.assets / "lamp.blend"), copy=True)
        self.save()
        operators.edit_prefab()
        self.assertEqual(bpy.data.filepath, str(self.assets / "lamp.blend"))

    def test_edit_prefab_opens_the_blend_and_the_scene_that_the_export_names(self):
        scene = bpy.data.scenes.new("Lantern")
        lamp(scene.collection)
        scene.gltf_components_level.export(self.assets / "lamp.glb")
        self.save()
        bpy.ops.wm.read_homefile(use_empty=True)
        operators.add_prefab(filepath=str(self.assets / "lamp.glb"))
        operators.edit_prefab()
        self.assertEqual((bpy.data.filepath, bpy.context.scene.name), (str(self.blend), "Lantern"))


class Selecting(Project):
    def setUp(self):
        super().setUp()
        new_cube("Crate").gltf_components.set("physics")
        barrel = new_cube("Barrel")
        barrel.data.gltf_components.set("physics")
        barrel.data.materials.append(bpy.data.materials.new("Paint"))
        barrel.data.materials[0].gltf_components.set("team", "Red")
        new_object("Radio").gltf_components.set("sound", sound_event="event:/hum")
        file = self.export_prefab("lamp.glb", lamp)
        for name in ("Lamp", "Torch"):
            new_object(name).gltf_components.set("prefab", file)
        bpy.data.objects["Torch"].gltf_components.override("Pole", "physics", None)
        kit = bpy.data.collections.new("Kit")
        lamp(kit)
        new_instance("Kit", kit)
        bpy.context.scene.gltf_components.set("weather")
        self.level.show_prefabs = True

    def selected(self, **options):
        operators.select_by_component(**options)
        return {obj.name for obj in bpy.context.selected_objects}

    def test_select_by_component(self):
        self.assertEqual(self.selected(key="physics"), {"Crate", "Barrel", "Lamp", "Kit"})
        self.assertEqual(self.selected(key="physics", inside=False), {"Crate", "Barrel"})
        self.assertEqual(self.selected(key="team"), {"Barrel"})
        self.assertEqual(self.selected(key="sound", extend=True), {"Barrel", "Radio"})
        self.assertEqual(self.selected(key="boost"), set())

    def test_the_counts_are_the_games(self):
        self.level.export()
        loaded, selection = self.load(), add_on("ui.selection")
        owners = [*loaded["entities"], *loaded["materials"], loaded["scene"]]
        expected = Counter(key for owner in owners for key in owner["components"])
        self.assertEqual(selection.count(bpy.context), expected)
        selection._recount()
        drawn = drawn_by(bpy.types.GLTF_COMPONENTS_PT_level_counts)
        self.assertEqual(text(drawn), "Physics 4 Prefab 2 Sound 1 Team 1 Weather 1")
