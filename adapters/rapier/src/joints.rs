//! The joints of a spawn: making them, following a reload, and breaking them.
//!
//! rapier joins bodies, and a static shape has none. So a joint's static side gets a fixed body at
//! the origin, and that side's shape goes onto it, which is how the two sides cease to collide.

use glam::Affine3A;
use gltf_components::{Level, Node, NodeKey, SpawnId};
use gltf_components_physics::{Drive, JointInputs, PlacedJoint, breaks};
use gltf_components_std::physics::{Joint, JointKind, body_of};
use rapier3d::prelude::*;

use crate::Simulation;
use crate::joint_load::load;
use crate::plan::pose_of;
use crate::spawned::{MadeJoint, SpawnedBodies};

/// A damping so great that only its most force limits a motor. rapier cannot take infinity.
const RIGID_MOTOR: f32 = 1e12;

/// The body on one side of a joint.
#[derive(Clone, Copy)]
struct Side {
    body: RigidBodyHandle,
    /// Where that is, for the joint to stand where it does.
    pose: Pose,
    is_static: bool,
}

impl Simulation {
    /// The joint of a node, as an index into `world().impulse_joints`, unless it has broken.
    pub fn joint(&self, instance: SpawnId, node: NodeKey) -> Option<ImpulseJointHandle> {
        let handle = self.spawns.get(&instance)?.joints.get(&node)?.handle;
        self.world.impulse_joints.contains(handle).then_some(handle)
    }

    /// The nodes whose joints broke in the last step. Each stays broken until the artist edits it.
    pub fn broken_joints(&self) -> impl Iterator<Item = (SpawnId, Node<'_>)> {
        let node = |&(id, key): &(SpawnId, _)| Some((id, self.spawns.get(&id)?.level.node(key)?));
        self.broken.iter().filter_map(node)
    }

    /// Gives a spawn the joints of its level. Those that `old` has alike stay as the game left them.
    pub(crate) fn make_joints(&mut self, spawn: &mut SpawnedBodies, old: Option<&Level>) {
        let level = spawn.level.clone();
        spawn.joints.retain(|&key, made| {
            let [was, is] = [old, Some(&level)].map(|level| JointInputs::of(level?.node(key)?));
            let stays = is.is_some() && was == is;
            if !stays {
                self.world.remove_impulse_joint(made.handle);
            }
            stays
        });
        for (node, _) in level.query::<Joint>() {
            if !spawn.joints.contains_key(&node.key()) {
                let made = self.make_joint(spawn, node);
                spawn.joints.extend(made.map(|made| (node.key(), made)));
            }
        }
    }

    fn make_joint(&mut self, spawn: &mut SpawnedBodies, node: Node<'_>) -> Option<MadeJoint> {
        let inputs = JointInputs::of(node)?;
        let ends = inputs.joint.ends(node).map(|end| self.place_of(spawn, end));
        let placed = inputs.placed(spawn.placement, ends);
        let [anchor, body] = inputs.joint.sides(node).map(|side| self.side(spawn, side));
        let sides = [anchor?, body?];

        let frames = placed.frames.map(|(position, rotation)| Pose::from_parts(position, rotation));
        let mut joint = generic_joint(inputs.joint, &placed);
        [joint.local_frame1, joint.local_frame2] =
            [0, 1].map(|at| sides[at].pose.inv_mul(&frames[at]));
        let handle = self.world.insert_impulse_joint(sides[0].body, sides[1].body, joint);
        let from_root = |at: usize| {
            let key = inputs.joint.sides(node)[at].map(Node::key);
            sides[at].is_static.then(|| (key, pose_of(spawn.placement).inv_mul(&frames[at])))
        };
        Some(MadeJoint { handle, static_sides: [0, 1].map(from_root) })
    }

    /// The spawn that has a node of the level that a prefab was spawned into.
    fn host(&self, node: Node<'_>) -> Option<&SpawnedBodies> {
        let has_it = |host: &&SpawnedBodies| {
            host.level.path() == node.level().path() && host.level.node(node.key()).is_some()
        };
        self.spawns.values().find(has_it)
    }

    /// Where a node of the spawn is authored, or where one of its host is now.
    fn place_of(&self, spawn: &SpawnedBodies, node: Node<'_>) -> Affine3A {
        let in_host = || {
            let host = self.host(node).filter(|_| spawn.level.node(node.key()) != Some(node))?;
            host.transform(&self.world, host.level.node(node.key())?)
        };
        in_host().unwrap_or(spawn.placement * node.world_transform())
    }

    /// Returns `None` if the game has removed the body.
    fn side(&mut self, spawn: &mut SpawnedBodies, node: Option<Node<'_>>) -> Option<Side> {
        let Some(node) = node.filter(|&node| body_of(node).is_some()) else {
            let fixed = || self.world.insert_body(RigidBodyBuilder::fixed());
            let body = *spawn.static_bodies.entry(node.map(Node::key)).or_insert_with(fixed);
            let side = Side { body, pose: Pose::IDENTITY, is_static: true };
            return self.world.bodies.contains(body).then_some(side);
        };
        let is_own = spawn.level.node(node.key()) == Some(node);
        let body = *if is_own { &*spawn } else { self.host(node)? }.bodies.get(&node.key())?;
        let pose = pose_of(self.place_of(spawn, node));
        self.world.bodies.contains(body).then_some(Side { body, pose, is_static: false })
    }

    pub(crate) fn break_joints(&mut self) {
        self.broken.clear();
        let has_stepped = self.world.integration_parameters.dt > 0.0;
        for (&id, spawn) in self.spawns.iter().filter(|_| has_stepped) {
            for (&key, made) in &spawn.joints {
                let authored = spawn.level.node(key).and_then(Node::get::<Joint>);
                let authored = authored.filter(|it| breaks(it, f32::INFINITY, f32::INFINITY));
                let loaded = authored.zip(self.world.impulse_joints.get(made.handle));
                if loaded.is_some_and(|(authored, joint)| {
                    let (force, torque) = load(&self.world, joint);
                    breaks(authored, force, torque)
                }) {
                    self.world.remove_impulse_joint(made.handle);
                    self.broken.push((id, key));
                }
            }
        }
    }
}

fn generic_joint(authored: &Joint, placed: &PlacedJoint) -> GenericJoint {
    use JointAxis::{AngX, AngY, AngZ, LinX};

    let (locked, free): (_, &[JointAxis]) = match authored.kind {
        JointKind::Fixed => (JointAxesMask::LOCKED_FIXED_AXES, &[]),
        JointKind::Ball => (JointAxesMask::LOCKED_SPHERICAL_AXES, &[AngX, AngY, AngZ]),
        JointKind::Hinge => (JointAxesMask::LOCKED_REVOLUTE_AXES, &[AngX]),
        JointKind::Slider => (JointAxesMask::LOCKED_PRISMATIC_AXES, &[LinX]),
        JointKind::Rope => (JointAxesMask::empty(), &[LinX]),
    };
    let mut joint = GenericJoint::new(locked);
    joint.set_contacts_enabled(authored.collide);
    if let Some((&axis, limits)) = free.first().zip(placed.limits) {
        joint.set_limits(axis, limits);
    }
    match (authored.kind, authored.swing_limit) {
        (JointKind::Rope, _) => joint.coupled_axes = JointAxesMask::LIN_AXES,
        (JointKind::Ball, Some(swing)) => {
            joint.coupled_axes = JointAxesMask::ANG_Y | JointAxesMask::ANG_Z;
            joint.set_limits(AngY, [-swing, swing]);
        }
        _ => {}
    }
    for (&axis, drive) in free.iter().zip(placed.drive.iter().cycle()) {
        let Drive { stiffness, rest, damping, speed, max_force } = *drive;
        joint.set_motor(axis, rest, speed, stiffness, damping.min(RIGID_MOTOR));
        joint.set_motor_model(axis, MotorModel::ForceBased).set_motor_max_force(axis, max_force);
    }
    joint
}
