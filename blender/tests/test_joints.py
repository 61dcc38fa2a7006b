"""Joints in Blender: adopted from constraints, which Blender's own simulation then judges."""

import math

import bpy
import numpy as np
from harness import Project, figures, new_cube, new_object, select


def add_body(name, place, kind="ACTIVE"):
    select(obj := new_cube(name))
    obj.location = place
    bpy.ops.rigidbody.object_add(type=kind)
    return obj


class Joints(Project):
    def setUp(self):
        super().setUp()
        self.frame, self.door = add_body("Frame", (0, 0, 0), "PASSIVE"), add_body("Door", (3, 0, 0))
        self.door.rigid_body.linear_damping = self.door.rigid_body.angular_damping = 0.9

    def constraint(self, kind, name="Joint", **settings):
        select(obj := new_object(name))
        bpy.ops.rigidbody.constraint_add(type=kind)
        for key, value in {"object1": self.frame, "object2": self.door, **settings}.items():
            setattr(obj.rigid_body_constraint, key, value)
        return obj

    def simulated(self, gravity, frames=150):
        """Where Blender's simulation takes the door."""
        scene = bpy.context.scene
        scene.gravity = gravity
        for frame in range(1, frames + 2):
            scene.frame_set(frame)
        place = self.door.matrix_world.translation.copy()
        scene.frame_set(1)
        return place

    def adopted(self):
        self.assertIn("Rigid Body Constraint", "".join(self.level.export()))
        select(*bpy.context.scene.objects)
        bpy.ops.gltf_components.adopt()
        self.assertEqual(self.level.export(), [])
        return self.loaded_components()["Joint"]["physics_joint"]

    def test_a_hinge_stops_where_blenders_does(self):
        limits = {"limit_ang_z_lower": -0.2, "limit_ang_z_upper": 0.9}
        self.constraint("HINGE", use_limit_ang_z=True, **limits)
        x, y, _ = self.simulated((0, 10, 0))
        self.assertAlmostEqual(self.adopted()["angle_limits"]["end"], math.atan2(y, x), delta=0.02)

    def test_a_generic_constraint_is_the_joint_that_it_amounts_to(self):
        held = self.constraint("GENERIC").rigid_body_constraint
        for axis in ("lin_x", "lin_y", "lin_z", "ang_x", "ang_y", "ang_z"):
            setattr(held, f"use_limit_{axis}", True)
            setattr(held, f"limit_{axis}_lower", -0.3 if axis == "ang_y" else 0)
            setattr(held, f"limit_{axis}_upper", 0.7 if axis == "ang_y" else 0)
        # Anticlockwise about Y takes X down.
        x, _, z = self.simulated((0, 0, -10))
        joint = self.adopted()
        self.assertEqual((joint["kind"], joint["axis"]), ("HINGE", [0, 0, -1]))
        self.assertAlmostEqual(joint["angle_limits"]["end"], math.atan2(-z, x), delta=0.02)

    def test_a_slider_stops_where_blenders_does(self):
        self.constraint("SLIDER", use_limit_lin_x=True, limit_lin_x_lower=-0.5, limit_lin_x_upper=2)
        moved = self.simulated((10, 0, 0)).x - 3
        self.assertAlmostEqual(self.adopted()["distance_limits"]["end"], moved, delta=0.05)

    def test_a_motor_becomes_part_of_its_hinge(self):
        self.constraint("HINGE")
        motor = self.constraint("MOTOR", "Motor", use_motor_ang=True, motor_ang_max_impulse=50)
        motor.rotation_euler.y = -math.pi / 2
        self.door.rigid_body.linear_damping = self.door.rigid_body.angular_damping = 0
        x, y, _ = self.simulated((0, 0, 0), frames=bpy.context.scene.render.fps)
        self.assertAlmostEqual(self.adopted()["turn_speed"], math.atan2(y, x), delta=0.1)

    def test_a_joint_breaks_under_the_force_that_breaks_blenders(self):
        self.door.location = 0, 0, -3
        self.constraint("FIXED", use_breaking=True, breaking_threshold=0.1)
        held, fallen = (self.simulated((0, 0, -pull), frames=30).z for pull in (18, 30))
        self.assertEqual((held > -3.1, fallen < -4), (True, True))
        self.assertTrue(18 < self.adopted()["breaking_force"] < 30)

    def test_a_constraint_that_no_joint_can_stand_for_stays_and_is_reported(self):
        select(piston := self.constraint("PISTON"), self.frame, self.door)
        bpy.ops.gltf_components.adopt()
        self.assertEqual(piston.gltf_components.read(), {})
        self.assert_one(self.level.export(), "'Joint'", "Rigid Body Constraint")

    def test_the_overlay_shows_how_far_the_door_swings(self):
        hinge = new_object("Hinge")
        hinge.gltf_components.set("physics_joint", body=self.door, angle_limits=(0, math.pi / 2))
        for scale, side in ((1, 1), (-1, -1)):
            hinge.scale.y = scale
            points = figures(hinge)["Hinge", "physics_joint"][0].segments.reshape(-1, 3)
            arc = points[np.isclose(np.linalg.norm(points[:, :2], axis=1), 0.5)] * (1, side, 1)
            np.testing.assert_allclose(
                [arc.min(0), arc.max(0)], [(0, 0, 0), (0.5, 0.5, 0)], atol=1e-6
            )
