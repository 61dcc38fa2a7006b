//! One level in the world: its handles, and how they follow a reload.

use std::collections::{HashMap, HashSet};

use glam::Affine3A;
use gltf_components::{Level, Node, NodeKey};
use gltf_components_std::physics::{BodyType, Physics, body_of};
use rapier3d::prelude::*;

use crate::mass;
use crate::mesh::Sources;
use crate::plan::{Planned, pose_of};

pub(crate) struct Placed {
    pub(crate) level: Level,
    pub(crate) placement: Affine3A,
    /// A handle stays here when the game removes its body, so that a reload does not bring it back.
    pub(crate) bodies: HashMap<NodeKey, RigidBodyHandle>,
    pub(crate) colliders: HashMap<NodeKey, (ColliderHandle, Option<Sources>)>,
    /// Each node that is at or below a body. One that was stays, since its entity has been moved.
    carried: Vec<Carried>,
    /// The nodes that are bodies or have been.
    loose: HashSet<NodeKey>,
    /// The mass properties that each body was last given here, which show if the game set others.
    masses: HashMap<NodeKey, MassProperties>,
}

struct Carried {
    key: NodeKey,
    body: Option<RigidBodyHandle>,
    /// Its transform in the frame of the body, or of the world.
    relative: Affine3A,
}

// Every walk below follows the level's order and not a map's, so that a simulation repeats exactly.
impl Placed {
    pub(crate) fn new(level: Level, placement: Affine3A) -> Self {
        Self {
            level,
            placement,
            bodies: HashMap::new(),
            colliders: HashMap::new(),
            carried: Vec::new(),
            loose: HashSet::new(),
            masses: HashMap::new(),
        }
    }

    /// Makes the world match `level`. `planned` holds the colliders that are new or changed.
    pub(crate) fn apply(&mut self, world: &mut PhysicsWorld, level: &Level, planned: Vec<Planned>) {
        let mut removed = self.remove_all_but(world, Some(level));
        let old_body = |&key| body_key(self.level.node(key)?);
        let mut reweigh: HashSet<_> = removed.keys().filter_map(old_body).collect();
        for (node, physics) in level.query::<Physics>().filter(|(_, physics)| moves(physics)) {
            if self.put_body(world, node, physics) {
                reweigh.insert(node.key());
            }
        }
        for planned in planned {
            reweigh.extend(planned.body);
            let former = removed.remove(&planned.key);
            self.put_collider(world, planned, former);
        }
        for (node, physics) in level.query::<Physics>() {
            if reweigh.contains(&node.key()) {
                self.weigh(world, node, physics);
            }
        }
        self.level = level.clone();
        self.list_carried();
    }

    fn list_carried(&mut self) {
        let before: HashSet<_> = self.carried.iter().map(|carried| carried.key).collect();
        let carried = self.level.nodes().filter_map(|node| {
            let key = node.key();
            let Some((body, _)) = body_of(node) else {
                let relative = self.placement * node.world_transform();
                return before.contains(&key).then_some(Carried { key, body: None, relative });
            };
            let handle = *self.bodies.get(&body.key())?;
            Some(Carried { key, body: Some(handle), relative: self.relative(node, body) })
        });
        self.carried = carried.collect();
        self.loose.retain(|&key| self.level.node(key).is_some());
        self.loose.extend(self.bodies.keys());
    }

    /// Removes what `level` has no place for, and the colliders that move to another body.
    /// Returns the removed colliders.
    pub(crate) fn remove_all_but(
        &mut self,
        world: &mut PhysicsWorld,
        level: Option<&Level>,
    ) -> HashMap<NodeKey, Collider> {
        let find = |key| level.and_then(|level| level.node(key));
        let mut removed = HashMap::new();
        for (old, _) in self.level.query::<Physics>() {
            let key = old.key();
            let Some(&(handle, _)) = self.colliders.get(&key) else { continue };
            let has_shape =
                |new: &Node<'_>| new.get::<Physics>().is_some_and(|it| !it.is_shapeless());
            let stays = find(key).filter(has_shape).is_some_and(|new| {
                body_key(new) == body_key(old) || !world.colliders.contains(handle)
            });
            if !stays {
                self.colliders.remove(&key);
                removed.extend(world.remove_collider(handle).map(|collider| (key, collider)));
            }
        }
        // Bodies go last, because each takes its remaining colliders with it.
        for key in self.level.query::<Physics>().map(|(old, _)| old.key()) {
            if !find(key).and_then(|new| new.get()).is_some_and(moves)
                && let Some(body) = self.bodies.remove(&key)
            {
                world.remove_body(body);
                self.masses.remove(&key);
            }
        }
        removed
    }

    /// Returns whether the body is new or changed.
    fn put_body(&mut self, world: &mut PhysicsWorld, node: Node<'_>, physics: &Physics) -> bool {
        let old = self.level.node(node.key()).filter(|_| self.bodies.contains_key(&node.key()));
        let moved = old.is_none_or(|old| old.world_transform() != node.world_transform());
        let old = old.and_then(|old| old.get::<Physics>());
        if !moved && old == Some(physics) {
            return false;
        }
        let insert = || world.insert_body(RigidBodyBuilder::dynamic());
        let handle = *self.bodies.entry(node.key()).or_insert_with(insert);
        let Some(body) = world.bodies.get_mut(handle) else { return false };
        if moved {
            body.set_position(pose_of(self.placement * node.world_transform()), true);
            body.set_vels(RigidBodyVelocity::zero(), true);
        }
        // A setting that the artist left alone may have been changed by the game.
        if old.map(Physics::body_type) != Some(physics.body_type()) {
            let body_type = match physics.body_type() {
                BodyType::Kinematic => RigidBodyType::KinematicPositionBased,
                _ => RigidBodyType::Dynamic,
            };
            body.set_body_type(body_type, true);
        }
        if old.map(Physics::linear_damping) != Some(physics.linear_damping()) {
            body.set_linear_damping(physics.linear_damping());
        }
        if old.map(Physics::angular_damping) != Some(physics.angular_damping()) {
            body.set_angular_damping(physics.angular_damping());
        }
        true
    }

    /// Adds or edits a collider. `former` is what it was on another body, if it has moved from one.
    fn put_collider(
        &mut self,
        world: &mut PhysicsWorld,
        planned: Planned,
        former: Option<Collider>,
    ) {
        let body = planned.body.and_then(|body| self.bodies.get(&body).copied());
        let handle = if let Some(&(handle, _)) = self.colliders.get(&planned.key) {
            // Keeping the handle keeps its contacts, so that no event fires twice.
            let Some(existing) = world.colliders.get_mut(handle) else { return };
            let merged = planned.applied_to(existing);
            existing.copy_from(&merged);
            let body = existing.parent().and_then(|body| world.bodies.get(body));
            if let Some((body, &pose)) = body.zip(merged.position_wrt_parent()) {
                existing.set_position_wrt_parent(pose);
                existing.set_position(body.position() * pose);
            }
            handle
        } else if body.is_none_or(|body| world.bodies.contains(body)) {
            let merged = former.map(|former| planned.applied_to(&former));
            let mut collider = planned.collider;
            merged.iter().for_each(|merged| collider.copy_from(merged));
            world.insert_collider(collider, body)
        } else {
            return;
        };
        self.colliders.insert(planned.key, (handle, planned.sources));
        // rapier would leave it out of ray casts until the next step.
        let parameters = &world.integration_parameters;
        let bounds = world.colliders[handle].compute_broad_phase_aabb(parameters, &world.bodies);
        world.broad_phase.set_aabb(parameters, handle, bounds);
    }

    /// Spreads a body's mass over its shapes again. A mass that the game set stays, unless the
    /// artist has changed the mass or its centre.
    fn weigh(&mut self, world: &mut PhysicsWorld, node: Node<'_>, physics: &Physics) {
        let handle = self.bodies.get(&node.key());
        let Some(body) = handle.and_then(|&handle| world.bodies.get_mut(handle)) else { return };
        let authored = |physics: &Physics| (physics.mass(), physics.center_of_mass());
        let old = self.level.node(node.key()).and_then(|old| old.get::<Physics>());
        let current = body.mass_properties().additional_local_mprops.as_deref().copied();
        let is_the_games = self
            .masses
            .get(&node.key())
            .is_some_and(|&given| current != Some(RigidBodyAdditionalMassProps::MassProps(given)));
        if is_the_games && old.map(authored) == Some(authored(physics)) {
            body.recompute_mass_properties_from_colliders(&world.colliders);
            return body.wake_up(true);
        }
        let center = physics
            .center_of_mass()
            .map(|center| self.relative(node, node).transform_point3(center));
        let colliders = body.colliders().iter().map(|&handle| &world.colliders[handle]);
        let properties = mass::spread(physics.mass(), center, colliders);
        self.masses.insert(node.key(), properties);
        body.set_additional_mass_properties(properties, true);
        body.recompute_mass_properties_from_colliders(&world.colliders);
    }

    /// A node's transform in the frame of its body. The body's own is its scale, mirror and shear.
    fn relative(&self, node: Node<'_>, body: Node<'_>) -> Affine3A {
        let start = pose_of(self.placement * body.world_transform());
        affine(start.inverse()) * self.placement * node.world_transform()
    }

    /// Where a node is now, given where the body that carries it has gone.
    pub(crate) fn transform(&self, world: &PhysicsWorld, node: Node<'_>) -> Option<Affine3A> {
        let Some((body, _)) = body_of(node) else {
            return Some(self.placement * node.world_transform());
        };
        let now = world.bodies.get(*self.bodies.get(&body.key())?)?.position();
        Some(affine(*now) * self.relative(node, body))
    }

    pub(crate) fn poses(&self, world: &PhysicsWorld) -> impl Iterator<Item = (Node<'_>, Affine3A)> {
        self.carried.iter().filter_map(|&Carried { key, body, relative }| {
            let transform = match body {
                Some(body) => affine(*world.bodies.get(body)?.position()) * relative,
                None => relative,
            };
            Some((self.level.node(key)?, transform))
        })
    }

    /// Where the parent of a body, or of what was one, is now. Other nodes never move from theirs.
    pub(crate) fn parent_frame(&self, world: &PhysicsWorld, node: Node<'_>) -> Option<Affine3A> {
        self.loose.get(&node.key())?;
        let frame =
            node.parent().map_or(Some(self.placement), |parent| self.transform(world, parent));
        frame.filter(|frame| frame.matrix3.determinant().is_normal())
    }
}

fn body_key(node: Node<'_>) -> Option<NodeKey> {
    body_of(node).map(|(body, _)| body.key())
}

fn moves(physics: &Physics) -> bool {
    physics.body_type() != BodyType::Static
}

fn affine(pose: Pose) -> Affine3A {
    Affine3A::from_rotation_translation(pose.rotation, pose.translation)
}
