//! A joint as an engine needs it: two frames in the world, and numbers at the scale of its level.

use glam::{Affine3A, Quat, Vec3};
use gltf_components::{Node, NodeKey};
use gltf_components_std::physics::{BodyType, Joint, JointKind, Physics};

/// All that a joint is made from. A reload makes it again if any of this differs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JointInputs<'a> {
    /// The node's component.
    pub joint: &'a Joint,
    /// The anchor and the body, with their kinds and their transforms in their levels.
    sides: [Option<(NodeKey, Option<BodyType>, Affine3A)>; 2],
    /// The transforms of the two ends.
    ends: [Affine3A; 2],
    /// That of the prefab around it, whose scale its lengths have.
    holder: Affine3A,
}

/// A joint in the world. Its axis is the X of both frames.
#[derive(Clone, Copy, Debug)]
pub struct PlacedJoint {
    /// On the anchor's side, and on the body's.
    pub frames: [(Vec3, Quat); 2],
    /// Of the angle about the axis, of the distance along it, or of a rope's length.
    pub limits: Option<[f32; 2]>,
    /// The motor and the spring.
    pub drive: Option<Drive>,
}

/// A force of `stiffness × (rest - position) + damping × (speed - velocity)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Drive {
    pub stiffness: f32,
    pub rest: f32,
    /// Infinite for a motor that holds its speed.
    pub damping: f32,
    pub speed: f32,
    pub max_force: f32,
}

impl<'a> JointInputs<'a> {
    /// Returns `None` for a node without a joint, or with one that joins a body to itself.
    pub fn of(node: Node<'a>) -> Option<Self> {
        let joint: &Joint = node.get()?;
        let sides = Some(joint.sides(node)).filter(|[anchor, body]| anchor != body)?;
        let describe = |side: Node<'_>| {
            (side.key(), side.get().map(Physics::body_type), side.world_transform())
        };
        Some(Self {
            joint,
            sides: sides.map(|side| side.map(describe)),
            ends: joint.ends(node).map(Node::world_transform),
            holder: node.holder().map_or(Affine3A::IDENTITY, Node::world_transform),
        })
    }

    /// The joint, given the world transforms of its level and of its two [ends](Joint::ends).
    pub fn placed(&self, placement: Affine3A, ends: [Affine3A; 2]) -> PlacedJoint {
        let joint = self.joint;
        let frames = ends.map(|end| (Vec3::from(end.translation), joint.rotation(end)));
        // A joint's own scale is only the size of its empty, and its parent's that of a mesh.
        let around = (placement * self.holder).matrix3;
        let along_axis = (around.inverse() * (frames[0].1 * Vec3::X)).length().recip();
        let along_axis = if along_axis.is_finite() { along_axis } else { 1.0 };
        let pair = |range: &Option<std::ops::RangeInclusive<f32>>, scale: f32| {
            range.as_ref().map(|range| [range.start() * scale, range.end() * scale])
        };
        let (limits, rest) = match joint.kind {
            JointKind::Fixed => (None, None),
            JointKind::Ball => (pair(&joint.angle_limits, 1.0), Some(0.0)),
            JointKind::Hinge => (pair(&joint.angle_limits, 1.0), Some(joint.rest_angle)),
            JointKind::Slider => {
                (pair(&joint.distance_limits, along_axis), Some(joint.rest_distance * along_axis))
            }
            JointKind::Rope => {
                let entered = joint.length.map(|length| length * around.determinant().abs().cbrt());
                (Some([0.0, entered.unwrap_or(frames[0].0.distance(frames[1].0))]), None)
            }
        };
        PlacedJoint { frames, limits, drive: rest.and_then(|rest| drive(joint, rest)) }
    }
}

fn drive(joint: &Joint, rest: f32) -> Option<Drive> {
    let (motor, max_force) = (joint.motor_speed(), joint.max_force.unwrap_or(f32::MAX));
    let (stiffness, damping) = match (motor, joint.stiffness, joint.damping) {
        (None, 0.0, 0.0) => return None,
        (Some(_), _, 0.0) => (0.0, f32::INFINITY),
        (_, stiffness, damping) => (stiffness, damping),
    };
    Some(Drive { stiffness, rest, damping, speed: motor.unwrap_or(0.0), max_force })
}

/// Whether a joint breaks under a force and a torque of these sizes.
pub fn breaks(joint: &Joint, force: f32, torque: f32) -> bool {
    joint.breaking_force.is_some_and(|most| force > most)
        || joint.breaking_torque.is_some_and(|most| torque > most)
}
