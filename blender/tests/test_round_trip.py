"""What is entered in Blender is what the Rust loader builds."""

import json
import math

import bpy
from harness import Project, enter, new_cube, new_instance, new_object, press, read_gltf

HALF = math.sqrt(0.5)


def fill_spawner(obj, guard, jingle):
    press("add_component", obj, key="spawner")
    for field, value in {
        "active": False,
        "level": -3,
        "radius": 12.3,
        "tint": (0.1, 0.2, 0.3, 0.4),
        "guard": guard,
        "jingle": jingle,
        "trigger": "Near",
    }.items():
        enter(obj, "spawner", field, value=value)
    enter(obj, "spawner", "cooldown", value=True, switch=True)
    enter(obj, "spawner", "cooldown", value=1.5)
    enter(obj, "spawner", "trigger", "Near", "target", value=guard)
    for _ in range(2):
        press("add_item", obj, "spawner", "waves")
    enter(obj, "spawner", "waves", 1, "count", value=7)
    enter(obj, "spawner", "waves", 1, "at", value=guard)
    press("add_item", obj, "spawner", "waves", 1, "loot")
    enter(obj, "spawner", "waves", 1, "loot", 0, value='épée "+1"')


def fill_oddments(obj):
    press("add_component", obj, key="oddments")
    for field, value in {
        "title": "12",
        "angle": 1.25,
        "uv": (0.25, 0.75),
        "wind": (1, 2, 3),
        "muzzle": (1, 2, 3),
        "plane": (1, 2, 3, 4),
        "turn": (HALF, 0, 0, HALF),
        "aim": (HALF, 0, 0, HALF),
        "extra": '{"any": [1, null, {}]}',
    }.items():
        enter(obj, "oddments", field, value=value)
    press("edit_text", obj, "oddments", "seed", text=str(2**64 - 1))
    press("add_item", obj, "oddments", "grid")
    press("add_item", obj, "oddments", "grid")
    press("add_item", obj, "oddments", "grid", 0)
    enter(obj, "oddments", "grid", 0, 0, value=9)
    enter(obj, "oddments", "gears", 2, value=5)
    enter(obj, "oddments", "pair", 1, value=True)
    press("name_entry", obj, "oddments", "prices", key="Big Sword")
    enter(obj, "oddments", "prices", "Big Sword", value=30)
    enter(obj, "oddments", "range", "high", value=8)
    enter(obj, "oddments", "dialogue", value=True, switch=True)
    enter(obj, "oddments", "dialogue", "line", value="Halt")
    press("add_item", obj, "oddments", "dialogue", "replies")
    enter(obj, "oddments", "dialogue", "replies", 0, value='{"line": "No", "replies": []}')


class RoundTrip(Project):
    def test_every_kind_of_field_entered_through_its_widget(self):
        (self.assets / "sounds").mkdir(parents=True)
        (self.assets / "sounds/horn 1.ogg").touch()
        nest, guard = new_object("Nest"), new_object("Guard")
        fill_spawner(nest, guard, str(self.assets / "sounds/horn 1.ogg"))
        fill_oddments(nest)
        for key in ("secret", "team", "health", "boost"):
            press("add_component", guard, key=key)
        enter(guard, "team", value="Blue")
        enter(guard, "health", value=75)
        guard.name = "Captain"
        self.reopen()

        self.assertEqual(self.exported()["Nest"]["spawner"]["jingle"], "../sounds/horn 1.ogg")
        loaded = self.loaded_components()
        self.assert_holds(
            loaded["Nest"]["spawner"],
            {
                "active": False,
                "level": -3,
                "radius": 12.3,
                "tint": [0.1, 0.2, 0.3, 0.4],
                "guard": "Captain",
                "jingle": "sounds/horn 1.ogg",
                "cooldown": 1.5,
                "trigger": {"Near": {"target": "Captain", "distance": 5.0}},
                "waves": [
                    {"count": 3, "at": None, "loot": []},
                    {"count": 7, "at": "Captain", "loot": ['épée "+1"']},
                ],
            },
        )
        self.assert_holds(
            loaded["Nest"]["oddments"],
            {
                "seed": 2**64 - 1,
                "title": "12",
                "angle": 1.25,
                "uv": [0.25, 0.75],
                "wind": [1.0, 2.0, 3.0],
                "muzzle": [1.0, 3.0, -2.0],
                "plane": [1.0, 2.0, 3.0, 4.0],
                "turn": [0.0, 0.0, HALF, HALF],
                "aim": [0.0, HALF, 0.0, HALF],
                "grid": [[9], []],
                "gears": [0, 0, 5],
                "pair": ["", True],
                "prices": {"Big Sword": 30},
                "range": {"low": 0.0, "high": 8.0},
                "extra": {"any": [1, None, {}]},
                "dialogue": {"line": "Halt", "replies": [{"line": "No", "replies": []}]},
            },
        )
        self.assert_holds(
            loaded["Captain"], {"team": "Blue", "health": 75.0, "boost": {"boost_speed": 10.0}}
        )
        self.assertIn("secret", loaded["Captain"])

    def test_every_component_loads_as_it_is_added(self):
        keys = [c["key"] for c in json.loads(self.manifest.read_text())["components"]]
        # A spline and the look come from Blender's own data, and fog goes on a scene.
        others = ("bezier_curve_point", "render_light", "render_world", "fog")
        # Those that start with `prefab_` are made by overriding a part.
        keys = [key for key in keys if key not in others and not key.startswith("prefab_")]
        for key in keys:
            press("add_component", new_cube(key), key=key)
        bpy.data.objects["sound"].gltf_components.set("sound", sound_event="event:/hum")
        bpy.data.objects["animation_player"].keyframe_insert("location", frame=1)
        bpy.data.objects["animation_player"].location.x = 1
        bpy.data.objects["animation_player"].keyframe_insert("location", frame=9)
        (crate := bpy.data.objects["physics"]).gltf_components.set("physics", body_type="DYNAMIC")
        bpy.data.objects["physics_joint"].gltf_components.set("physics_joint", body=crate)
        rail = new_object("Rail", bpy.data.curves.new("Rail", "CURVE"))
        rail.data.splines.new("POLY").points.add(1)
        rail.data.splines[0].points[1].co = (1, 0, 0, 1)
        bpy.data.objects["spline_follower"].gltf_components.set("spline_follower", curve=rail)
        bpy.data.objects["portal"].gltf_components.set("portal", arrival=rail)
        self.assertEqual(self.level.export(), [])
        built = {name for name, components in self.loaded_components().items() if components}
        self.assertEqual(built, set(keys) - {"prefab"} | {"Rail"})

    def test_the_built_ins_need_no_manifest(self):
        self.level.manifest = ""
        crate = new_cube("Crate")
        crate.gltf_components.set("physics", body_type="DYNAMIC", shape_type="SPHERE", mass=25)
        crate.gltf_components.set("sound", sound_event="event:/crate")
        entered = {"body_type": "DYNAMIC", "shape_type": "SPHERE", "mass": 25}
        self.assertEqual(
            self.exported()["Crate"],
            {"physics": True, **entered, "sound": True, "sound_event": "event:/crate"},
        )
        self.assert_holds(
            self.loaded_components()["Crate"],
            {"physics": {**entered, "friction": 0.5}, "sound": {"sound_event": "event:/crate"}},
        )

    def test_meshes_materials_and_scenes_whatever_the_custom_properties_box_says(self):
        crate, sun = new_cube("Crate"), new_object("Sun")
        crate.modifiers.new("Bevel", "BEVEL")
        crate.data.materials.append(bpy.data.materials.new("Ice"))
        crate.data.gltf_components.set("boost", boost_speed=4)
        crate.active_material.gltf_components.set("team", "Blue")
        bpy.context.scene.gltf_components.set("weather", rain=0.5, sun=sun)
        self.reopen()
        for box in (False, True):
            with self.subTest(box=box):
                self.assertEqual(self.stock_export(export_extras=box, export_apply=True), [])
                self.assertEqual(
                    [*self.extras("meshes").values()], [{"boost": True, "boost_speed": 4}]
                )
                self.assertEqual(self.extras("materials"), {"Ice": {"team": "Blue"}})
                self.assertEqual(
                    self.extras("scenes"), {"Scene": {"weather": {"rain": 0.5, "sun": "Sun"}}}
                )
                self.assertEqual([*self.extras()["Crate"]], ["extras_meta"])
                self.assertEqual(self.loaded_components()["Crate"], {"boost": {"boost_speed": 4}})
                asset = read_gltf(self.file)["asset"]
                source = {"blend": "../../art/level.blend", "scene": "Scene"}
                record = asset["extras"]["extras_meta"].pop("record")
                self.assertEqual(record["components"], ["boost", "team", "weather"])
                self.assertEqual(asset["extras"], {"extras_meta": {"version": 1, "source": source}})

    def test_an_object_loads_as_its_panel_shows_though_its_mesh_has_the_component(self):
        crate = new_cube("Crate")
        crate.data.gltf_components.set("boost", boost_speed=4)
        crate.gltf_components.set("boost")
        self.level.export()
        self.assertEqual(self.loaded_components()["Crate"], {"boost": {"boost_speed": 10}})

    def test_lights_and_cameras_keep_their_components(self):
        new_object("Lamp", bpy.data.lights.new("Lamp", "POINT")).gltf_components.set("health", 1)
        new_object("Eye", bpy.data.cameras.new("Eye")).gltf_components.set("health", 2)
        self.assertEqual(self.level.export(), [])
        loaded = self.loaded_components()
        del loaded["Lamp"]["render_light"]
        self.assertEqual((loaded["Lamp"], loaded["Eye"]), ({"health": 1}, {"health": 2}))

    def test_a_reference_inside_a_collection_stays_in_each_instance(self):
        kit = bpy.data.collections.new("Kit")
        first, second = new_object("First", collection=kit), new_object("Second", collection=kit)
        first.gltf_components.set("checkpoint", order=1, next=second)
        new_instance("Left", kit)
        new_instance("Right", kit)
        # The original is in the scene as well, so the bare name has three matches.
        bpy.context.scene.collection.children.link(kit)
        new_object("Start").gltf_components.set("checkpoint", order=0, next=second)
        self.assertEqual(self.level.export(), [])
        self.assertEqual(
            {path: c["checkpoint"]["next"] for path, c in self.loaded_components().items() if c},
            {
                "Left/First": "/Left/Second",
                "Right/First": "/Right/Second",
                "First": "/Second",
                "Start": "/Second",
            },
        )
