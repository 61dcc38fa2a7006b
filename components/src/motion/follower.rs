//! An object that moves along a curve.

use std::f32::consts::PI;

use glam::{Affine3A, Mat3A, Quat, Vec3};
use gltf_components::{Node, NodeRef, Problem, Property, extras_component};
use serde::{Deserialize, Serialize};

use super::timeline::{Playhead, Repeat, Timeline};
use crate::spline::{Curve, Spline};

/// Moves the object along a curve, as a lift or a moving platform.
#[extras_component(
    key = "spline_follower", on = "object", check = can_be_moved,
    icon = "CON_FOLLOWPATH", color = "#ffb347",
)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SplineFollower {
    /// The curve object. If it has several splines, the first is followed.
    #[extras(target = Spline)]
    pub curve: NodeRef,
    /// A negative speed goes against the curve's direction.
    #[extras(default = 2.0, unit = "m/s", step = 0.5, soft_min = -50.0, soft_max = 50.0)]
    pub speed: f32,
    /// What happens at the end. A closed curve ends after one lap.
    #[extras(default = Repeat::Loop)]
    pub repeat: Repeat,
    /// Whether the object turns with the curve. Its front is its +Y axis.
    #[extras(default = Turn::Never)]
    pub turn: Turn,
    /// How far along the curve it starts. Without this, at the place nearest to the object.
    #[extras(min = 0.0, unit = "m", step = 1.0, advanced)]
    pub start: Option<f32>,
}

/// How a follower turns. Blender's +Y is -Z in the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Property, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Turn {
    /// Keeps the rotation that it has.
    Never,
    /// Faces along the curve, and stays level.
    Upright,
    /// Faces along the curve, and pitches and banks with it.
    Fully,
}

/// All that is needed to place one follower. It is fixed to the follower's parent, so a curve and
/// its follower can ride on something together.
#[derive(Clone, Debug)]
pub struct FollowerPath {
    /// In the space of the follower's level.
    curve: Curve,
    timeline: Timeline,
    /// The distance along the curve at which the timeline is 0.
    origin: f32,
    turn: Turn,
    /// The follower's rotation and scale, and its scale alone.
    axes: Mat3A,
    scale: Vec3,
    /// From the level's space to that of the follower's parent.
    to_parent: Affine3A,
}

impl SplineFollower {
    /// The path of this component on `node`. `spline` is that of its [`curve`](Self::curve), which
    /// stands at `placement` in the node's level.
    pub fn path(&self, node: Node<'_>, spline: &Spline, placement: Affine3A) -> FollowerPath {
        let (curve, own) = (spline.curves()[0].transformed(placement), node.world_transform());
        let length = curve.length();
        let start = self.start.unwrap_or_else(|| curve.nearest(own.translation.into()).distance);
        let (origin, start) = match start {
            // A lap of a closed curve begins and ends at the start.
            _ if curve.is_closed() => (start, 0.0),
            _ if self.speed < 0.0 => (0.0, (length - start).max(0.0)),
            _ => (0.0, start.min(length)),
        };
        let mut scale = Vec3::from_array([0, 1, 2].map(|axis| own.matrix3.col(axis).length()));
        scale.x *= own.matrix3.determinant().signum();
        let parent = node.parent().map_or(Affine3A::IDENTITY, Node::world_transform);
        FollowerPath {
            curve,
            timeline: Timeline { length, start, speed: self.speed, repeat: self.repeat },
            origin,
            turn: self.turn,
            axes: own.matrix3,
            scale,
            to_parent: Some(parent.inverse()).filter(Affine3A::is_finite).unwrap_or_default(),
        }
    }
}

impl FollowerPath {
    /// Moves `playhead` on. Returns whether the object has jumped, from the end of an open curve to
    /// its beginning. A body must then be put there, and not be driven there.
    pub fn advance(&self, playhead: &mut Playhead, seconds: f32) -> bool {
        self.timeline.advance(playhead, seconds) && !self.curve.is_closed()
    }

    /// The follower's transform relative to its parent.
    pub fn local_transform(&self, playhead: Playhead) -> Affine3A {
        let frame = self.curve.frame(self.origin + self.timeline.position(playhead));
        let about = Quat::from_rotation_y(if self.timeline.speed < 0.0 { PI } else { 0.0 });
        let facing = match self.turn {
            Turn::Never => None,
            // On a vertical stretch only the road's right says which way it faces.
            Turn::Upright => {
                let ahead = frame.forward.with_y(0.0);
                let ahead = if ahead.length() > 1e-3 { ahead } else { Vec3::Y.cross(frame.right) };
                Some(Quat::from_rotation_y(f32::atan2(-ahead.x, -ahead.z)))
            }
            Turn::Fully => Some(frame.rotation()),
        };
        let turned = |facing| Mat3A::from_quat(facing * about) * Mat3A::from_diagonal(self.scale);
        let matrix3 = facing.map_or(self.axes, turned);
        self.to_parent * Affine3A { matrix3, translation: frame.position.into() }
    }
}

fn can_be_moved(_: &SplineFollower, node: Node<'_>, problems: &mut Vec<Problem>) {
    super::player::check_body(node, problems);
}
