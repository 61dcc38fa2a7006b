"""The components that move an object by itself, from Blender to the loader."""

import bpy
import ingredients as make
import numpy as np
from harness import Project, figures, new_cube, new_object


def new_rail():
    """A straight curve from (1, 0, 2) to (1, 10, 2)."""
    rail = make.new_road("Rail", points=((0, 0, 0), (5, 0, 0), (10, 0, 0)), depth=0)
    rail.location, rail.rotation_euler.z = (1, 0, 2), np.pi / 2
    return rail


class Movers(Project):
    def drawn(self, obj):
        bpy.context.view_layer.update()
        return [each.segments for each in figures(obj).get((obj.name, "spline_follower"), [])]

    def test_a_follower_shows_its_start_and_its_first_second(self):
        rail, lift = new_rail(), new_cube("Lift")
        lift.location = (3, 4, 0)
        for fields, start, later in (
            ({}, 4, 6),
            ({"speed": -3, "start": 7}, 7, 4),
            ({"speed": 30, "start": 7}, 7, 10),
        ):
            lift.gltf_components.set("spline_follower", curve=rail, **fields)
            (segments,) = self.drawn(lift)
            np.testing.assert_allclose(segments[0], [(3, 4, 0), (1, start, 2)], atol=1e-3)
            np.testing.assert_allclose(segments[-5], [(1, start, 2), (1, later, 2)], atol=1e-3)

    def test_a_follower_without_a_curve_draws_nothing(self):
        lift = new_cube("Lift")
        lift.gltf_components.set("spline_follower")
        self.assertEqual(self.drawn(lift), [])
        lift.gltf_components.set("spline_follower", curve=new_object("Post"))
        self.assertEqual(self.drawn(lift), [])

    def test_both_are_exported_and_load(self):
        new_cube("Lift").gltf_components.set("spline_follower", curve=new_rail(), turn="UPRIGHT")
        door = new_cube("Door")
        for frame, height in ((1, 0), (25, 3)):
            door.location.z = height
            door.keyframe_insert("location", frame=frame)
        door.animation_data.action.name = "Open"
        door.gltf_components.set("animation_player", clip="Open", repeat="ONCE")
        self.level.export()
        loaded = self.loaded_components()
        self.assert_holds(loaded["Lift"]["spline_follower"], {"curve": "Rail", "turn": "UPRIGHT"})
        self.assert_holds(loaded["Door"]["animation_player"], {"clip": "Open", "repeat": "ONCE"})
