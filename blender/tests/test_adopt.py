"""Adopting the properties that a team's own add-on has registered."""

import unittest

import bpy
from bpy import props
from harness import Project, add_on, new_cube, new_object


def choices(*names):
    return [(name, name.title(), "") for name in names]


class OwnAddOn(Project):
    def register(self, **kinds):
        for name, kind in kinds.items():
            setattr(bpy.types.Object, name, kind)
            self.addCleanup(delattr, bpy.types.Object, name)

    def group(self, **kinds):
        kind = type("Group", (bpy.types.PropertyGroup,), {"__annotations__": kinds})
        kind.__name__ = f"Group{len(kinds)}"
        bpy.utils.register_class(kind)
        self.addCleanup(bpy.utils.unregister_class, kind)
        return kind

    def adopt(self, obj):
        self.assertEqual(add_on("adopt").adopt(obj)[1], [])
        return obj.gltf_components.read()

    def test_choices_go_by_name_and_untouched_fields_by_their_own_defaults(self):
        self.register(
            physics=props.BoolProperty(),
            body_type=props.EnumProperty(items=choices("STATIC", "KINEMATIC", "DYNAMIC")),
            shape_type=props.EnumProperty(items=[("0", "Sphere", ""), ("1", "Box", "")]),
            mass=props.FloatProperty(default=10),
            friction=props.FloatProperty(default=0.75),
            team=props.EnumProperty(items=lambda _self, _context: BLUE_FIRST),
            health=props.FloatProperty(default=100),
        )
        crate, bare = new_cube("Crate"), new_object("Bare")
        crate.physics, crate.body_type, crate.friction, crate.team = True, "DYNAMIC", 0.5, "BLUE"
        adopted = self.adopt(crate)
        self.assertEqual((sorted(adopted), adopted["team"]), (["physics", "team"], "Blue"))
        physics = {"body_type": "DYNAMIC", "shape_type": "SPHERE", "mass": 10.0, "friction": 0.5}
        self.assert_holds(adopted["physics"], physics)
        self.assertFalse(crate.is_property_set("body_type"))
        bare.mass = 3
        self.assertEqual(self.adopt(bare), {})

    def test_a_flag_that_is_on_by_default_counts_once_a_field_is_set(self):
        self.register(boost=props.BoolProperty(default=True), boost_speed=props.FloatProperty())
        pad = new_object("Pad")
        self.assertEqual(self.adopt(pad), {})
        pad.boost_speed = 4
        self.assertEqual(self.adopt(pad), {"boost": {"boost_speed": 4}})

    def test_groups_and_their_lists_are_read_the_same_way(self):
        wave = self.group(count=props.IntProperty(default=8))
        spawner = self.group(
            radius=props.FloatProperty(default=7),
            trigger=props.EnumProperty(items=choices("NEAR", "START")),
            guard=props.PointerProperty(type=bpy.types.Object),
            waves=props.CollectionProperty(type=wave),
            is_expanded=props.BoolProperty(),
        )
        self.register(spawner=props.PointerProperty(type=spawner))
        nest, guard, looked_at = (new_object(name) for name in ("Nest", "Guard", "Looked At"))
        nest.spawner.trigger, nest.spawner.guard = "START", guard
        nest.spawner.waves.add()
        expected = {"radius": 7.0, "trigger": "Start", "guard": guard, "waves": [{"count": 8}]}
        self.assert_holds(self.adopt(nest)["spawner"], expected)
        # Drawing a panel makes Blender store an empty group.
        self.assertEqual(looked_at.spawner.radius, 7)
        self.assertEqual(self.adopt(looked_at), {})

    def test_a_choice_that_the_game_lacks_is_refused(self):
        self.register(team=props.EnumProperty(items=[("0", "Green", ""), ("1", "Red", "")]))
        (flag := new_object("Flag")).team = "0"
        self.assert_one(add_on("adopt").adopt(flag)[1], "team", "Green")

    @unittest.skipIf(bpy.app.version < (4, 2), "a custom property cannot be a dropdown")
    def test_a_custom_property_that_is_a_dropdown(self):
        (flag := new_object("Flag"))["team"] = 0
        flag.id_properties_ui("team").update(items=BLUE_FIRST)
        self.assertEqual(self.adopt(flag), {"team": "Blue"})


BLUE_FIRST = choices("BLUE", "RED")
