//! One level in the world: its handles, and how they follow a reload.

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::{Affine3A, Vec3};
use gltf_components::{Level, Node, NodeKey, SpawnId};
use gltf_components_physics::{BodyEdits, SourceTriangles};
use gltf_components_std::physics::{BodyType, Physics, body_of};
use rapier3d::prelude::*;

use crate::plan::{PlannedCollider, pose_of};

pub(crate) struct SpawnedBodies {
    pub(crate) level: Level,
    /// Where the root was last put. One that is on a carrier has moved with it since.
    pub(crate) placement: Affine3A,
    /// The carrier, and the root's transform in its frame.
    carrier: Option<(Carrier, Affine3A)>,
    /// The pose, from the root, of each shape that is on none of the spawn's own bodies.
    pub(crate) static_offsets: BTreeMap<NodeKey, Pose>,
    /// The pose that each kinematic body and its entity last agreed on.
    pub(crate) kinematic_poses: HashMap<RigidBodyHandle, Pose>,
    /// A handle stays here when the game removes its body, so that a reload does not bring it back.
    pub(crate) bodies: BTreeMap<NodeKey, RigidBodyHandle>,
    pub(crate) colliders: HashMap<NodeKey, (ColliderHandle, Option<SourceTriangles>)>,
    /// A joint stays here when it breaks, so that a reload does not bring it back.
    pub(crate) joints: BTreeMap<NodeKey, MadeJoint>,
    /// The fixed body for each static object that a joint holds, and for the world.
    pub(crate) static_bodies: BTreeMap<Option<NodeKey>, RigidBodyHandle>,
    /// The nodes that are at or below a body. A node that once was stays in the list, because its
    /// entity has been moved and must be put back.
    moving: Vec<MovingNode>,
    /// The nodes whose transform relative to their parent may differ from the authored one.
    past_and_present_bodies: HashSet<NodeKey>,
    /// The mass properties that each body was last given here, which show if the game set others.
    masses: HashMap<NodeKey, MassProperties>,
}

/// A body of another spawn, under which a prefab was spawned. The prefab's static shapes are on it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Carrier {
    pub(crate) spawn: SpawnId,
    pub(crate) node: NodeKey,
    pub(crate) body: RigidBodyHandle,
}

pub(crate) struct MadeJoint {
    pub(crate) handle: ImpulseJointHandle,
    /// For each side that is static, its object, and the joint's frame from the root.
    pub(crate) static_sides: [Option<(Option<NodeKey>, Pose)>; 2],
}

struct MovingNode {
    key: NodeKey,
    body: Option<RigidBodyHandle>,
    /// The node's transform in the frame of `body`, or of the root if there is none.
    relative: Affine3A,
}

// Every loop below follows the level's order and not a map's, so that a simulation repeats exactly.
impl SpawnedBodies {
    pub(crate) fn new(level: Level, placement: Affine3A) -> Self {
        Self {
            level,
            placement,
            carrier: None,
            static_offsets: BTreeMap::new(),
            kinematic_poses: HashMap::new(),
            bodies: BTreeMap::new(),
            colliders: HashMap::new(),
            joints: BTreeMap::new(),
            static_bodies: BTreeMap::new(),
            moving: Vec::new(),
            past_and_present_bodies: HashSet::new(),
            masses: HashMap::new(),
        }
    }

    pub(crate) fn carrier(&self) -> Option<Carrier> {
        Some(self.carrier?.0)
    }

    /// Where the root is now.
    pub(crate) fn root(&self, world: &PhysicsWorld) -> Affine3A {
        let carried = |(carrier, relative): (Carrier, _)| {
            Some(affine(*world.bodies.get(carrier.body)?.position()) * relative)
        };
        self.carrier.and_then(carried).unwrap_or(self.placement)
    }

    /// Notes where the root is and what carries it, and moves nothing.
    pub(crate) fn set_root(
        &mut self,
        world: &PhysicsWorld,
        root: Affine3A,
        carrier: Option<Carrier>,
    ) {
        self.placement = root;
        self.carrier = carrier.and_then(|carrier| {
            Some((carrier, affine(world.bodies.get(carrier.body)?.position().inverse()) * root))
        });
    }

    /// Makes the world match `level`. `planned` holds the colliders that are new or changed.
    pub(crate) fn apply(
        &mut self,
        world: &mut PhysicsWorld,
        level: &Level,
        planned: Vec<PlannedCollider>,
    ) {
        let mut removed = self.remove_all_but(world, Some(level));
        let old_body = |&key| body_key(self.level.node(key)?);
        let mut needs_mass: HashSet<_> = removed.keys().filter_map(old_body).collect();
        for (node, physics) in level.query::<Physics>().filter(|(_, physics)| is_body(physics)) {
            if self.add_or_edit_body(world, node, physics) {
                needs_mass.insert(node.key());
            }
        }
        for planned in planned {
            needs_mass.extend(planned.body);
            let former = removed.remove(&planned.key);
            self.add_or_edit_collider(world, planned, former);
        }
        for (node, physics) in level.query::<Physics>() {
            if needs_mass.contains(&node.key()) {
                self.update_mass(world, node, physics);
            }
        }
        self.level = level.clone();
        self.list_moving_nodes();
    }

    fn list_moving_nodes(&mut self) {
        let before: HashSet<_> = self.moving.iter().map(|moving| moving.key).collect();
        let moving = self.level.nodes().filter_map(|node| {
            let key = node.key();
            let Some((body, _)) = body_of(node) else {
                let relative = node.world_transform();
                return before.contains(&key).then_some(MovingNode { key, body: None, relative });
            };
            let handle = *self.bodies.get(&body.key())?;
            Some(MovingNode { key, body: Some(handle), relative: self.relative(node, body) })
        });
        self.moving = moving.collect();
        self.past_and_present_bodies.retain(|&key| self.level.node(key).is_some());
        self.past_and_present_bodies.extend(self.bodies.keys());
    }

    /// Stops listing the nodes that are no longer bodies, once their entities have been put back.
    pub(crate) fn forget_former_bodies(&mut self) {
        self.moving.retain(|moving| moving.body.is_some());
        if self.past_and_present_bodies.len() > self.bodies.len() {
            self.past_and_present_bodies.retain(|key| self.bodies.contains_key(key));
        }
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
                self.static_offsets.remove(&key);
                removed.extend(world.remove_collider(handle).map(|collider| (key, collider)));
            }
        }
        // Bodies go last, because each takes its remaining colliders with it.
        for key in self.level.query::<Physics>().map(|(old, _)| old.key()) {
            if !level.is_some_and(|level| has_body(level, key))
                && let Some(body) = self.bodies.remove(&key)
            {
                world.remove_body(body);
                self.masses.remove(&key);
                self.kinematic_poses.remove(&body);
            }
        }
        removed
    }

    /// Adds or edits the body of a node. Returns whether it is new or changed.
    fn add_or_edit_body(
        &mut self,
        world: &mut PhysicsWorld,
        node: Node<'_>,
        physics: &Physics,
    ) -> bool {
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
        }
        let edits = BodyEdits::between(old, physics);
        if edits.body_type {
            let body_type = match physics.body_type() {
                BodyType::Kinematic => RigidBodyType::KinematicPositionBased,
                _ => RigidBodyType::Dynamic,
            };
            body.set_body_type(body_type, true);
        }
        let (linear, angular) = physics.velocities(self.placement * node.world_transform());
        if moved {
            body.set_vels(RigidBodyVelocity { linvel: linear, angvel: angular }, true);
        }
        if edits.linear_velocity {
            body.set_linvel(linear, true);
        }
        if edits.angular_velocity {
            body.set_angvel(angular, true);
        }
        if edits.gravity_factor {
            body.set_gravity_scale(physics.gravity_factor(), true);
        }
        if edits.is_pinned {
            body.lock_translations(physics.is_pinned(), true);
        }
        if edits.linear_damping {
            body.set_linear_damping(physics.linear_damping());
        }
        if edits.angular_damping {
            body.set_angular_damping(physics.angular_damping());
        }
        true
    }

    /// Adds or edits a collider. `former` is what it was on another body, if it has moved from one.
    fn add_or_edit_collider(
        &mut self,
        world: &mut PhysicsWorld,
        planned: PlannedCollider,
        former: Option<Collider>,
    ) {
        let body = planned.body.and_then(|body| self.bodies.get(&body).copied());
        let offset = pose_of(self.placement).inv_mul(planned.collider.position());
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
        self.colliders.insert(planned.key, (handle, planned.source_triangles));
        self.static_offsets.extend(planned.body.is_none().then_some((planned.key, offset)));
        refresh_bounds(world, handle);
    }

    /// Spreads a body's mass over its shapes again. A mass that the game set stays, unless the
    /// artist has changed the mass or its centre.
    pub(crate) fn update_mass(
        &mut self,
        world: &mut PhysicsWorld,
        node: Node<'_>,
        physics: &Physics,
    ) {
        let handle = self.bodies.get(&node.key());
        let Some(body) = handle.and_then(|&handle| world.bodies.get_mut(handle)) else { return };
        let old = self.level.node(node.key()).and_then(|old| old.get::<Physics>());
        let current = body.mass_properties().additional_local_mprops.as_deref().copied();
        let is_the_games = self
            .masses
            .get(&node.key())
            .is_some_and(|&given| current != Some(RigidBodyAdditionalMassProps::MassProps(given)));
        let edits = BodyEdits::between(old, physics);
        if is_the_games && !edits.mass && !edits.density && !edits.center_of_mass && !edits.inertia
        {
            body.recompute_mass_properties_from_colliders(&world.colliders);
            return body.wake_up(true);
        }
        let center = physics
            .center_of_mass()
            .map(|center| self.relative(node, node).transform_point3(center));
        let colliders = body.colliders().iter().map(|&handle| &world.colliders[handle]);
        let properties = spread_mass(physics, center, colliders);
        self.masses.insert(node.key(), properties);
        body.set_additional_mass_properties(properties, true);
        body.recompute_mass_properties_from_colliders(&world.colliders);
    }

    /// Returns a node's transform in the frame of its body. For the body's own node, that is the
    /// scale, mirror and shear, which a rapier pose cannot hold.
    fn relative(&self, node: Node<'_>, body: Node<'_>) -> Affine3A {
        let start = pose_of(self.placement * body.world_transform());
        affine(start.inverse()) * self.placement * node.world_transform()
    }

    /// Where a node is now, given where the body that carries it has gone.
    pub(crate) fn transform(&self, world: &PhysicsWorld, node: Node<'_>) -> Option<Affine3A> {
        let Some((body, _)) = body_of(node) else {
            return Some(self.root(world) * node.world_transform());
        };
        let now = world.bodies.get(*self.bodies.get(&body.key())?)?.position();
        Some(affine(*now) * self.relative(node, body))
    }

    /// Each node that moves, with the body that moves it and its world transform.
    pub(crate) fn poses(
        &self,
        world: &PhysicsWorld,
    ) -> impl Iterator<Item = (Node<'_>, Option<RigidBodyHandle>, Affine3A)> {
        self.moving.iter().filter_map(|&MovingNode { key, body, relative }| {
            let transform = match body {
                Some(body) => affine(*world.bodies.get(body)?.position()) * relative,
                None => self.root(world) * relative,
            };
            Some((self.level.node(key)?, body, transform))
        })
    }

    /// Returns where the parent of a past or present body is now. Returns `None` for any other
    /// node, since that never moves relative to its parent.
    pub(crate) fn parent_frame(&self, world: &PhysicsWorld, node: Node<'_>) -> Option<Affine3A> {
        self.past_and_present_bodies.get(&node.key())?;
        let frame =
            node.parent().map_or(Some(self.root(world)), |parent| self.transform(world, parent));
        frame.filter(|frame| frame.matrix3.determinant().is_normal())
    }
}

fn body_key(node: Node<'_>) -> Option<NodeKey> {
    body_of(node).map(|(body, _)| body.key())
}

fn is_body(physics: &Physics) -> bool {
    physics.body_type() != BodyType::Static
}

pub(crate) fn has_body(level: &Level, node: NodeKey) -> bool {
    level.node(node).and_then(|node| node.get()).is_some_and(is_body)
}

/// Without this, rapier would leave a new or moved collider out of ray casts until the next step.
pub(crate) fn refresh_bounds(world: &mut PhysicsWorld, collider: ColliderHandle) {
    let parameters = &world.integration_parameters;
    let bounds = world.colliders[collider].compute_broad_phase_aabb(parameters, &world.bodies);
    world.broad_phase.set_aabb(parameters, collider, bounds);
}

pub(crate) fn affine(pose: Pose) -> Affine3A {
    Affine3A::from_rotation_translation(pose.rotation, pose.translation)
}

/// The mass properties of a body at an even density. Sensors weigh
/// nothing, unless the body has nothing else.
fn spread_mass<'a>(
    physics: &Physics,
    center: Option<Vec3>,
    colliders: impl Iterator<Item = &'a Collider> + Clone,
) -> MassProperties {
    let volume = |sensors: bool| {
        let chosen = colliders.clone().filter(|collider| collider.is_sensor() == sensors);
        Some(chosen.map(unit_density_properties).sum::<MassProperties>())
            .filter(|sum| sum.mass() > 0.0)
    };
    let shapes = volume(false).or_else(|| volume(true));
    let mass = physics.mass_of(shapes.map_or(0.0, |at_unit_density| at_unit_density.mass()));
    let mut properties = shapes.unwrap_or_else(|| MassProperties::from_ball(1.0, 0.5));
    properties.set_mass(mass, true);
    properties.local_com = center.unwrap_or(properties.local_com);
    physics.inertia().map_or(properties, |it| MassProperties::new(properties.local_com, mass, it))
}

fn unit_density_properties(collider: &Collider) -> MassProperties {
    // A triangle mesh, which only a kinematic body has, need not enclose anything.
    match (collider.shape().as_trimesh(), collider.position_wrt_parent()) {
        (None, Some(pose)) => collider.shape().mass_properties(1.0).transform_by(pose),
        _ => MassProperties::default(),
    }
}
