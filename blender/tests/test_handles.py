"""Where the handles are, and what moving one enters. `window_handles.py` drags them."""

import math

import bpy
import numpy as np
from harness import Project, add_on, figures, new_cube, new_object
from mathutils import Euler, Vector


def handles(obj, name):
    walk = add_on("overlays.nodes").Walk(bpy.context.evaluated_depsgraph_get(), {})
    return [each for each in add_on("overlays.handles").of(obj, walk) if each.name == name]


def move(obj, name, start, end, snaps=False):
    """Take the handle that is at one point of the world to another."""
    (handle,) = (h for h in handles(obj, name) if np.allclose(h.position, start, atol=1e-4))
    value = handle.value_at(np.array(end, float), snaps)
    add_on("storage").write(handle.owner, handle.place.replaced(value))


def askew(obj):
    """Turn, stretch and mirror it. This returns the way from its space to the world."""
    obj.location, obj.rotation_euler, obj.scale = (5, -2, 1), Euler((0.3, 1, -2)), (2, -0.5, 3)
    bpy.context.view_layer.update()
    return lambda *point: obj.matrix_world @ Vector(point)


class Handles(Project):
    def read(self, owner, key):
        return owner.gltf_components.read()[key]

    def test_a_radius_ignores_the_object_s_scale_and_keeps_its_range(self):
        radio = new_object("Radio")
        radio.gltf_components.set("sound", sound_max_distance=10)
        askew(radio)
        move(radio, "Max Distance", (5, -12, 1), (5, -14.5, 1))
        self.assertEqual(self.exported()["Radio"]["sound_max_distance"], 12.5)
        move(radio, "Max Distance", (17.5, -2, 1), (12.3, -2, 1), snaps=True)
        self.assertEqual(self.read(radio, "sound")["sound_max_distance"], 7)
        # To a sound, a maximum of 0 would be none at all.
        move(radio, "Max Distance", (12, -2, 1), (-30, -2, 1))
        self.assertEqual(self.read(radio, "sound")["sound_max_distance"], 0.01)

    def test_boxes_and_points_are_in_the_object_s_space_with_either_axis_up(self):
        sentry = new_object("Sentry")
        fields = {"zone": [2, 4, 6], "gaze": [0, 1, 0], "posts": [[1, 1, 1]], "beat": [[3, 0, 0]]}
        sentry.gltf_components.set("sentry", **fields, route=[new_object("Gate")])
        world = askew(sentry)
        move(sentry, "Zone", world(0, 0, -2), world(0, 0, -5))
        move(sentry, "Gaze", world(0, 0, 1), world(1, 2, 3))
        move(sentry, "Posts", world(1, 1, 1), world(1, 2, 3))
        move(sentry, "Beat", world(3, 0, 0), world(-1, 0, 0.25))
        self.assertEqual(handles(sentry, "Route"), [])
        self.exported()
        expected = {"zone": [2, 10, 6], "gaze": [1, 3, -2], "posts": [[1, 3, -2]]}
        expected["beat"] = [[-1, 0.25, 0]]
        self.assert_holds(self.loaded_components()["Sentry"]["sentry"], expected)

    def test_a_face_of_a_collider_moves_alone(self):
        crate = new_cube("Crate")
        for vertex in crate.data.vertices:
            vertex.co.z += 1
        crate.gltf_components.set("physics")
        world = askew(crate)
        move(crate, "Collider", world(1, 0, 1), world(4, 0, 1))
        move(crate, "Collider", world(1.5, 0, 0), world(1.5, 0, 0.5))
        self.exported()
        shape = self.loaded_components()["Crate"]["physics"]["shape"]
        self.assert_holds(shape, {"center": [1.5, 1.25, 0.0], "half_extents": [2.5, 0.75, 1.0]})

    def test_each_handle_of_a_round_collider_is_on_its_outline_and_follows_the_mouse(self):
        for shape in ("SPHERE", "CAPSULE", "CYLINDER"):
            ball = new_object(shape)
            ball.gltf_components.set("physics", shape_type=shape, physics_size=[1, 2, 3])
            ball.rotation_euler.z, ball.scale = math.pi / 2, (2, 2, 2)
            for index in range(6):
                handle = handles(ball, "Collider")[index]
                end = handle.position + handle.axis * 0.25
                move(ball, "Collider", handle.position, end)
                np.testing.assert_allclose(
                    handles(ball, "Collider")[index].position, end, atol=1e-5
                )
                (outline,) = figures(ball)[shape, "physics"]
                furthest = (outline.segments @ handle.axis).max()
                self.assertAlmostEqual(furthest, end @ handle.axis, 3, (shape, index))

    def test_a_handle_edits_the_owner_that_the_game_reads(self):
        lamp = new_cube("Lamp")
        lamp.data.gltf_components.set("aura", 2)
        move(lamp, "Aura", (2, 0, 0), (3, 0, 0))
        self.assertEqual((self.read(lamp.data, "aura"), lamp.gltf_components.read()), (3, {}))
        lamp.gltf_components.set("aura", 5)
        self.assertEqual({handle.owner for handle in handles(lamp, "Aura")}, {lamp})

    def test_what_is_not_drawn_or_cannot_be_reached_has_none(self):
        thing = new_cube("Thing")
        thing.gltf_components.set("sound", sound_spatial=False)
        thing.gltf_components.set("physics", shape_type="MESH")
        thing.gltf_components.set("sentry", zone=[1, 1, 1])
        self.assertEqual(handles(thing, "Reference Distance") + handles(thing, "Collider"), [])
        thing.scale.z = 0
        self.assertEqual((len(handles(thing, "Zone")), len(handles(thing, "Sight"))), (0, 6))
        thing.gltf_components.leave_out = True
        self.assertEqual(handles(thing, "Sight"), [])
