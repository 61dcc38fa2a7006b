"""Adopting the data of Skein and Blenvy, and the fields of `physics` that their users ask for."""

import json

import bpy
import numpy as np
from bpy.props import CollectionProperty, EnumProperty, FloatProperty, PointerProperty
from harness import Project, add_on, figures, new_cube, new_object

SPAWNER = {
    "tint": [0.21404114, 1.0, 0.0, 1.0],
    "cooldown": 4.0,
    "trigger": {"After": 0.5},
    "waves": [{"count": 2, "loot": ['a "b"']}],
}
SRGB = {"red": 0.5, "green": 1.0, "blue": 0.0, "alpha": 1.0}


class Adopting(Project):
    def adopt(self, obj):
        add_on("project").refresh()
        return add_on("adopt").adopt(obj)

    def test_blenvy_in_both_forms(self):
        obj = new_object("Nest")
        spawner = """(tint: Srgba(Srgba(red: 0.5, green: 1.0, blue: 0.0, alpha: 1.0)),
            cooldown: Some(4.0), trigger: After(0.5), waves: [(count: 2, loot: ["a \\"b\\""]),])"""
        table = {"game::Spawner": spawner, "game::Sentry": "(posts: [Vec3(x:1.0, y:2.0, z:3.0)])"}
        obj["bevy_components"] = json.dumps(table)
        obj["Health"], obj["Secret"], obj["Team"] = "(5.0)", "", "Blue"
        self.assertEqual(self.adopt(obj)[1], [])
        self.assertFalse({"bevy_components", "Health", "Secret", "Team"} & set(obj.keys()))
        self.level.export()
        expected = {"spawner": SPAWNER, "sentry": {"posts": [[1.0, 2.0, 3.0]]}, "health": 5.0}
        self.assert_holds(self.loaded_components()["Nest"], expected | {"team": "Blue"})
        self.assertIn("secret", self.loaded_components()["Nest"])

    def test_what_has_no_type_or_does_not_fit_stays(self):
        obj = new_object("Nest")
        left = {"game::Wheel": "()", "game::Health": "(5.0", "game::Team": "Green"}
        obj["bevy_components"] = json.dumps(left | {"game::Secret": "()"})
        adopted, refused = self.adopt(obj)
        self.assertEqual((adopted, [why.split(": ")[0] for why in refused]), (["secret"], [*left]))
        self.assertEqual(json.loads(obj["bevy_components"]), left)

    def test_skein_as_an_imported_file_leaves_it(self):
        obj = new_object("Nest")
        obj["skein"] = [{"game::Spawner": SPAWNER | {"tint": {"Srgba": SRGB}}}, {"a::Wheel": {}}]
        self.assertEqual(self.adopt(obj)[0], ["spawner"])
        self.assertEqual([entry.to_dict() for entry in obj["skein"]], [{"a::Wheel": {}}])
        self.assert_holds(obj.gltf_components.read()["spawner"], SPAWNER)

    def test_skein_as_its_add_on_lays_it_out(self):
        def group(name, fields, **members):
            made = type(name, (bpy.types.PropertyGroup,), {"__annotations__": fields, **members})
            bpy.utils.register_class(made)
            self.addCleanup(bpy.utils.unregister_class, made)
            return made

        def choice(name, variants, **members):
            index = EnumProperty(items=[(each, each, "") for each in variants])
            fields = {"skein_enum_index": index, variants[1]: FloatProperty(default=0.5)}
            return PointerProperty(type=group(name, fields, **members))

        fields = {
            "cooldown": choice("SkeinOption", ["None", "Some"], is_core_option=True),
            "trigger": choice("SkeinTrigger", ["Start", "After"]),
            "radius": FloatProperty(default=7),
        }
        entry = {
            "selected_type_path": bpy.props.StringProperty(),
            "game::Spawner": PointerProperty(type=group("SkeinSpawner", fields)),
        }
        bpy.types.Object.skein_two = CollectionProperty(type=group("SkeinEntry", entry))
        self.addCleanup(delattr, bpy.types.Object, "skein_two")

        obj = new_object("Nest")
        obj.skein_two.add().selected_type_path = "game::Spawner"
        getattr(obj.skein_two[0], "game::Spawner").trigger.skein_enum_index = "After"
        self.assertEqual((self.adopt(obj), len(obj.skein_two)), ((["spawner"], []), 0))
        expected = {"cooldown": None, "trigger": {"After": 0.5}, "radius": 7.0}
        self.level.export()
        self.assert_holds(self.loaded_components()["Nest"]["spawner"], expected)


class PhysicsFields(Project):
    def setUp(self):
        super().setUp()
        self.low = bpy.data.meshes.new("Low")
        self.low.from_pydata([(0, 0, 0), (4, 0, 0), (0, 6, 8)], [], [(0, 1, 2)])
        self.rock = new_cube("Rock")

    def half_extents(self):
        return self.loaded_components()["Rock"]["physics"]["shape"]["half_extents"]

    def test_a_collision_mesh_is_exported_drawn_and_kept_fresh(self):
        self.rock.gltf_components.set("physics", {"physics_mesh": "Low"})
        self.assertEqual(self.level.export(), [])
        self.assertEqual(self.half_extents(), [2, 4, 3])
        (figure,) = figures(self.rock)["Rock", "physics"]
        np.testing.assert_allclose(figure.segments.reshape(-1, 3).max(axis=0), [4, 6, 8])

        self.level.live = True
        self.addCleanup(setattr, self.level, "live", False)
        self.level.sync()
        self.low.vertices[1].co.x = 10
        self.rock.location.x = 1
        self.level.sync()
        self.assertEqual(self.half_extents(), [5, 4, 3])
        self.rock.gltf_components.set("physics", {"physics_mesh": self.rock.data.name})
        self.level.sync()
        self.assertEqual(len(set(self.half_extents())), 1)

    def test_a_collision_mesh_that_is_not_there_is_refused(self):
        self.rock.gltf_components.set("physics", {"physics_mesh": "Gone"})
        self.assert_refused("Rock", "physics_mesh", "Gone")

    def test_velocities_are_entered_with_z_up(self):
        entered = {"physics_density": 500.0, "physics_gravity_factor": 0.5}
        self.rock.gltf_components.set("physics", entered | {"physics_linear_velocity": [1, 2, 3]})
        self.level.export()
        expected = entered | {"physics_linear_velocity": [1.0, 3.0, -2.0]}
        self.assert_holds(self.loaded_components()["Rock"]["physics"], expected)
