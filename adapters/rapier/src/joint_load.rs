//! The force and the torque that a joint bears.
//!
//! rapier has a row for each axis that a joint holds. It makes the rows orthogonal before it solves
//! them, and keeps the impulses of those. So the rows are made again here, in rapier's order.

use glam::Vec3;
use rapier3d::prelude::*;

/// What an impulse of 1 does: it pushes the two bodies apart, and turns each about its centre.
#[derive(Clone, Copy)]
struct Row {
    push: Vec3,
    turns: [Vec3; 2],
}

impl Row {
    fn plus(self, other: Self, factor: f32) -> Self {
        let turns = [0, 1].map(|side| self.turns[side] + other.turns[side] * factor);
        Self { push: self.push + other.push * factor, turns }
    }
}

/// The sizes of the force and of the torque in the last step, in N and N·m.
pub(crate) fn load(world: &PhysicsWorld, joint: &ImpulseJoint) -> (f32, f32) {
    let GenericJoint { local_frame1, local_frame2, locked_axes, limits, motors, .. } = &joint.data;
    let bodies = [joint.body1(), joint.body2()].map(|body| &world.bodies[body]);
    let basis = bodies[0].position().rotation * local_frame1.rotation;
    let pivot = bodies[1].position().transform_point(local_frame2.translation);
    let arms = bodies.map(|body| pivot - body.center_of_mass());
    let row = |index: usize| match (index < 3, basis * Vec3::AXES[index % 3]) {
        (true, axis) => Row { push: axis, turns: arms.map(|arm| arm.cross(axis)) },
        (false, axis) => Row { push: Vec3::ZERO, turns: [axis; 2] },
    };
    let dot = |a: &Row, b: &Row| -> f32 {
        let moved = bodies.iter().enumerate().filter(|(_, body)| body.is_dynamic());
        let terms = moved.map(|(side, body)| {
            let masses = body.mass_properties();
            a.push.dot(masses.effective_inv_mass * b.push)
                + a.turns[side].dot(masses.effective_world_inv_inertia.mul_vec(b.turns[side]))
        });
        terms.sum()
    };

    let (mut total, mut locks) = (Row { push: Vec3::ZERO, turns: [Vec3::ZERO; 2] }, Vec::new());
    let orthogonal = |row: Row, locks: &[Row]| {
        let shares = locks.iter().map(|lock| (lock, dot(&row, lock) / dot(lock, lock)));
        shares
            .filter(|(_, share)| share.is_finite())
            .fold(row, |row, (lock, share)| row.plus(*lock, -share))
    };
    for index in [3, 4, 5, 0, 1, 2].into_iter().filter(|index| locked_axes.bits() & 1 << index != 0)
    {
        // A lock on a turn is on the sine of half its angle.
        let lock = orthogonal(row(index), &locks);
        total = total.plus(lock, joint.impulses[index] * if index < 3 { 1.0 } else { 0.5 });
        locks.push(lock);
    }
    for index in (0..6).filter(|index| locked_axes.bits() & 1 << index == 0) {
        total = total.plus(orthogonal(row(index), &locks), limits[index].impulse);
        total = total.plus(row(index), motors[index].impulse);
    }
    // The impulses are those of the last substep.
    let parameters = &world.integration_parameters;
    let per_second = parameters.num_solver_iterations as f32 / parameters.dt;
    let torque = total.turns[1] - arms[1].cross(total.push);
    (total.push.length() * per_second, torque.length() * per_second)
}
