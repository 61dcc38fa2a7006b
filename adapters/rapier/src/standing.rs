//! Putting a body down at a place, as at the start of a game.

use glam::{Affine3A, Vec3};
use rapier3d::prelude::RigidBodyHandle;

use crate::{Simulation, plan};

impl Simulation {
    /// Puts a body at rest at `place`, raised so that none of its solid shapes reaches below that.
    pub fn stand(&mut self, body: RigidBodyHandle, place: Affine3A) {
        let Some(body) = self.world.bodies.get_mut(body) else { return };
        let mut pose = plan::pose_of(place);
        let shapes = body.colliders().iter().filter_map(|&shape| self.world.colliders.get(shape));
        let bottoms = shapes.filter(|shape| !shape.is_sensor()).filter_map(|shape| {
            Some(shape.shape().compute_aabb(&(pose * *shape.position_wrt_parent()?)).mins.y)
        });
        pose.translation.y += place.translation.y - bottoms.fold(place.translation.y, f32::min);
        body.set_position(pose, true);
        body.set_linvel(Vec3::ZERO, true);
        body.set_angvel(Vec3::ZERO, true);
    }
}
