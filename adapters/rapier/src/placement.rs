//! Keeping the bodies and shapes of one spawn where its entities are, and the other way round.

use glam::{Affine3A, Mat3A};
use gltf_components::{Backend, Node, Spawned};
use rapier3d::prelude::*;

use crate::plan::pose_of;
use crate::spawned::{Carrier, SpawnedBodies, affine, refresh_bounds};

/// Transforms that pass between rapier and a world come back slightly rounded. Two that differ by
/// less than this share are the same.
const ROUNDING: f32 = 2e-6;

impl SpawnedBodies {
    /// Writes the poses of the bodies that have moved, and adds their entities to `pinned`.
    pub(crate) fn move_entities<B: Backend>(
        &mut self,
        physics: &PhysicsWorld,
        spawned: &Spawned<B::Entity>,
        world: &mut B,
        pinned: &mut Vec<B::Entity>,
    ) {
        // A kinematic body that is where it was sent leaves its entity to the game.
        let is_idle = |handle: RigidBodyHandle| {
            let sent = self.kinematic_poses.get(&handle);
            let body = physics.bodies.get(handle).filter(|body| body.is_kinematic());
            sent.zip(body).is_some_and(|(sent, body)| is_near(sent, body.next_position()))
        };
        let mut moved = Vec::new();
        for (node, body, transform) in
            self.poses(physics).filter(|(_, body, _)| !body.is_some_and(is_idle))
        {
            let entity = self.write_pose(physics, node, transform, spawned, world);
            if self.bodies.contains_key(&node.key()) {
                pinned.extend(entity);
                moved.extend(body.filter(|&body| physics.bodies[body].is_kinematic()));
            }
        }
        self.kinematic_poses.extend(moved.iter().map(|&it| (it, *physics.bodies[it].position())));
        self.forget_former_bodies();
    }

    /// Gives the entity of `node` this world transform. Returns the entity, if it is still there.
    pub(crate) fn write_pose<B: Backend>(
        &self,
        physics: &PhysicsWorld,
        node: Node<'_>,
        transform: Affine3A,
        spawned: &Spawned<B::Entity>,
        world: &mut B,
    ) -> Option<B::Entity> {
        let entity = spawned.entity(node.key()).filter(|&entity| world.contains(entity))?;
        world.set_world_transform(entity, transform);
        if let Some(frame) = self.parent_frame(physics, node) {
            world.set_local_transform(entity, frame.inverse() * transform);
        }
        Some(entity)
    }

    /// Sends each kinematic body to where the game has moved its entity. It gets there in the next
    /// step, and so has the speed to carry what stands on it.
    pub(crate) fn follow_entities<B: Backend>(
        &mut self,
        physics: &mut PhysicsWorld,
        spawned: &Spawned<B::Entity>,
        world: &B,
    ) {
        for (&key, &handle) in &self.bodies {
            let Some(body) = physics.bodies.get(handle).filter(|body| body.is_kinematic()) else {
                self.kinematic_poses.remove(&handle);
                continue;
            };
            let sent = self.kinematic_poses.entry(handle).or_insert(*body.position());
            let entity = spawned.entity(key).filter(|&entity| world.contains(entity));
            let place = entity.and_then(|entity| world.place_in_world(entity));
            let wanted = place.filter(Affine3A::is_finite).map(pose_of);
            if let Some(wanted) = wanted.filter(|wanted| !is_near(wanted, sent)) {
                physics.bodies[handle].set_next_kinematic_position(wanted);
                *sent = wanted;
            }
        }
    }

    /// Whether `root` has another scale, mirror or shear than the shapes were made for.
    pub(crate) fn is_scaled_unlike(&self, root: Affine3A) -> bool {
        let stretch =
            |root: Affine3A| Mat3A::from_quat(pose_of(root).rotation.inverse()) * root.matrix3;
        let (made, wanted) = (stretch(self.placement), stretch(root));
        let size = made.to_cols_array().into_iter().map(f32::abs).fold(0.0, f32::max);
        !made.abs_diff_eq(wanted, 1e-4 * size)
    }

    /// Puts the root at the pose of `root`, on `carrier`, and the static shapes with it.
    pub(crate) fn place(
        &mut self,
        physics: &mut PhysicsWorld,
        root: Affine3A,
        carrier: Option<Carrier>,
    ) {
        let (now, wanted) = (pose_of(self.root(physics)), pose_of(root));
        if carrier == self.carrier() && is_near(&now, &wanted) {
            return;
        }
        // The scale stays the one that the shapes were made for.
        let stretch = affine(pose_of(self.placement).inverse()) * self.placement;
        self.set_root(physics, affine(wanted) * stretch, carrier);
        self.place_static_shapes(physics);
    }

    /// Puts each shape that is on none of the spawn's own bodies at its place from the root.
    pub(crate) fn place_static_shapes(&self, physics: &mut PhysicsWorld) {
        let root = pose_of(self.root(physics));
        let carrier = self.carrier().map(|it| it.body).filter(|&it| physics.bodies.contains(it));
        for (key, offset) in &self.static_offsets {
            let (handle, pose) = (self.colliders[key].0, root * offset);
            physics.colliders.set_parent(handle, carrier, &mut physics.bodies);
            let Some(collider) = physics.colliders.get_mut(handle) else { continue };
            collider.set_position(pose);
            if let Some(carrier) = carrier {
                collider.set_position_wrt_parent(physics.bodies[carrier].position().inv_mul(&pose));
            }
            refresh_bounds(physics, handle);
        }
        self.place_static_sides(physics);
    }

    /// Puts the static side of each joint at its place from the root, and on the carrier if any.
    pub(crate) fn place_static_sides(&self, physics: &mut PhysicsWorld) {
        let root = pose_of(self.root(physics));
        let carrier = self.carrier().map(|it| it.body).filter(|&it| physics.bodies.contains(it));
        for made in self.joints.values().filter(|made| made.static_sides != [None; 2]) {
            let Some(joint) = physics.impulse_joints.get_mut(made.handle, true) else { continue };
            let mut bodies = [joint.body1(), joint.body2()];
            let frames = [&mut joint.data.local_frame1, &mut joint.data.local_frame2];
            for ((side, body), frame) in made.static_sides.iter().zip(&mut bodies).zip(frames) {
                let Some((key, from_root)) = side else { continue };
                *body = carrier.unwrap_or(self.static_bodies[key]);
                let Some(holder) = physics.bodies.get(*body) else { continue };
                *frame = holder.position().inv_mul(&(root * from_root));
                let shape = key.filter(|key| self.static_offsets.contains_key(key));
                if let Some(shape) = shape.filter(|_| carrier.is_none()) {
                    let (colliders, shape) = (&mut physics.colliders, self.colliders[&shape].0);
                    colliders.set_parent(shape, Some(*body), &mut physics.bodies);
                    // The fixed body is at the origin.
                    colliders
                        .get_mut(shape)
                        .into_iter()
                        .for_each(|it| it.set_position_wrt_parent(*it.position()));
                }
            }
            if bodies != [joint.body1(), joint.body2()] {
                physics.impulse_joints.set_bodies(made.handle, bodies[0], bodies[1], true);
            }
        }
    }

    pub(crate) fn remove_joints(&self, physics: &mut PhysicsWorld) {
        self.joints.values().for_each(|made| _ = physics.remove_impulse_joint(made.handle));
        self.static_bodies.values().for_each(|&body| _ = physics.remove_body(body));
    }
}

fn is_near(a: &Pose, b: &Pose) -> bool {
    let reach = a.translation.abs().max_element().max(1.0);
    let same_sign = b.rotation * a.rotation.dot(b.rotation).signum();
    a.translation.abs_diff_eq(b.translation, ROUNDING * reach)
        && a.rotation.abs_diff_eq(same_sign, ROUNDING)
}
