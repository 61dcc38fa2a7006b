//! Joints between bodies, for any physics engine.

use std::f32::consts::PI;
use std::ops::RangeInclusive;

use glam::{Affine3A, Mat3, Quat, Vec3};
use gltf_components::{Node, NodeRef, Owner, Problem, Property, extras_component};
use serde::{Deserialize, Serialize};

use super::{BodyType, Physics, body_of};

/// Which way a joint lets its body move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Property, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum JointKind {
    /// Not at all, until the joint breaks.
    Fixed = 0,
    /// It turns every way about the joint.
    Ball = 1,
    /// It turns about the axis, which is Z unless you choose another.
    #[default]
    Hinge = 2,
    /// It slides along the axis, which is X unless you choose another.
    Slider = 3,
    /// Its origin stays within a length of the joint.
    Rope = 4,
}

use JointKind::{Ball, Hinge, Rope, Slider};

/// Joins a body to another, or to the world, at this object's place and along its axes.
#[extras_component(
    key = "physics_joint", on = "object", check = Joint::check, icon = "RIGID_BODY_CONSTRAINT",
    color = "#ffd24d",
)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Joint {
    /// Which way the body can move.
    pub kind: JointKind,
    /// The body that moves, or a part of it. Unset, it is the body that this object is part of.
    pub body: Option<NodeRef>,
    /// What the body is joined to. Unset, it is another object with physics that this one is part
    /// of, or else the world.
    pub anchor: Option<NodeRef>,
    /// The axis, among this object's own.
    #[extras(blender_axes, draw = "direction", shown_if(kind = [Ball, Hinge, Slider]))]
    pub axis: Option<Vec3>,
    /// How far it can turn about the axis, anticlockwise from where it stands.
    #[extras(min = -PI, max = PI, unit = "rad", shown_if(kind = [Ball, Hinge]), group = "Limits")]
    pub angle_limits: Option<RangeInclusive<f32>>,
    /// How far it can lean from the axis.
    #[extras(min = 0.0, max = PI, unit = "rad", shown_if(kind = Ball), group = "Limits")]
    pub swing_limit: Option<f32>,
    /// How far it can slide along the axis, from where it stands.
    #[extras(unit = "m", shown_if(kind = Slider), group = "Limits")]
    pub distance_limits: Option<RangeInclusive<f32>>,
    /// The length of the rope. Unset, it is taut as it stands.
    #[extras(min = 0.001, unit = "m", draw = "radius", shown_if(kind = Rope))]
    pub length: Option<f32>,
    /// A motor turns the body at this speed.
    #[extras(unit = "rad/s", shown_if(kind = Hinge), group = "Motor", advanced)]
    pub turn_speed: Option<f32>,
    /// A motor slides the body at this speed.
    #[extras(unit = "m/s", shown_if(kind = Slider), step = 0.1, group = "Motor", advanced)]
    pub slide_speed: Option<f32>,
    /// The most that the motor and the spring can exert, in N, or for a turn in N·m.
    #[extras(min = 0.000001, shown_if(kind = [Ball, Hinge, Slider]), step = 10.0)]
    #[extras(group = "Motor", advanced)]
    pub max_force: Option<f32>,
    /// A spring pulls the body to its rest, by this many N for each metre, or N·m for each radian.
    #[extras(min = 0.0, shown_if(kind = [Ball, Hinge, Slider]), step = 1.0)]
    #[extras(group = "Spring", advanced)]
    pub stiffness: f32,
    /// Resists movement, by this many N for each m/s, or N·m for each rad/s. With a motor, it
    /// resists any other speed than the motor's.
    #[extras(min = 0.0, shown_if(kind = [Ball, Hinge, Slider]), step = 0.1)]
    #[extras(group = "Spring", advanced)]
    pub damping: f32,
    /// The angle at which the spring is at rest.
    #[extras(min = -PI, max = PI, unit = "rad", shown_if(kind = Hinge), group = "Spring", advanced)]
    pub rest_angle: f32,
    /// The distance at which the spring is at rest.
    #[extras(unit = "m", shown_if(kind = Slider), group = "Spring", advanced)]
    pub rest_distance: f32,
    /// The joint breaks under this force.
    #[extras(min = 0.0, unit = "N", step = 100.0, group = "Breaking", advanced)]
    pub breaking_force: Option<f32>,
    /// The joint breaks under this torque.
    #[extras(min = 0.0, unit = "N·m", step = 100.0, group = "Breaking", advanced)]
    pub breaking_torque: Option<f32>,
    /// The two sides still collide with each other.
    #[extras(advanced)]
    pub collide: bool,
    /// The joint holds the body at the place and axes of the Body object, and pulls that to this one.
    #[extras(advanced)]
    pub at_body: bool,
}

impl Joint {
    /// The objects on the anchor's side and on the body's, for the joint of `node`.
    ///
    /// Each is a moving body, or else a static object. `None` is the world. For a prefab that was
    /// spawned at run time, either may be in the level that it was spawned into.
    pub fn sides<'a>(&self, node: Node<'a>) -> [Option<Node<'a>>; 2] {
        let named = |reference: &Option<NodeRef>| node.level().resolve(reference.as_ref()?);
        let whole = |part: Node<'a>| body_of(part).map_or(part, |(body, _)| body);
        let body = whole(named(&self.body).unwrap_or(node));
        let around = || {
            let mut lineage = [node].into_iter().chain(node.ancestors());
            lineage.find(|above| above.get::<Physics>().is_some()).map(whole)
        };
        [named(&self.anchor).map(whole).or_else(|| around().filter(|&it| it != body)), Some(body)]
    }

    /// The objects whose places and axes the joint has on the anchor's side and on the body's.
    pub fn ends<'a>(&self, node: Node<'a>) -> [Node<'a>; 2] {
        let named = self.body.as_ref().and_then(|body| node.level().resolve(body));
        let far = named.or_else(|| Some(body_of(node)?.0));
        [node, far.filter(|_| self.at_body || self.kind == Rope).unwrap_or(node)]
    }

    /// The rotation that takes X to the joint's axis, for an end with this world transform.
    ///
    /// Under a mirror the axis of a turn is reversed, so that a mirrored door opens the mirrored way.
    pub fn rotation(&self, transform: Affine3A) -> Quat {
        let usual = if self.kind == Slider { Vec3::X } else { Vec3::Y };
        let axis = self.axis.and_then(Vec3::try_normalize).unwrap_or(usual);
        let is_reversed = self.kind != Slider && transform.matrix3.determinant() < 0.0;
        let x = transform.transform_vector3(axis).normalize_or(axis);
        let x = if is_reversed { -x } else { x };
        let y = transform.transform_vector3(axis.any_orthonormal_vector()).reject_from(x);
        let y = y.try_normalize().unwrap_or_else(|| x.any_orthonormal_vector());
        Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y))).normalize()
    }

    /// The speed of the motor, if this kind of joint has one.
    pub fn motor_speed(&self) -> Option<f32> {
        match self.kind {
            Hinge => self.turn_speed,
            Slider => self.slide_speed,
            _ => None,
        }
    }

    fn check(&self, owner: Owner<'_>, problems: &mut Vec<Problem>) {
        let Some(node) = owner.node() else { return };
        let mut complain = |key, message: &str, help| {
            problems.push(Problem::warning("physics-idle-joint", message).key(key).help(help));
        };
        // A prefab's reference into a level leads nowhere until the prefab is spawned there.
        let mut references = self.body.iter().chain(&self.anchor);
        if references.any(|reference| node.level().resolve(reference).is_none()) {
            return;
        }
        let ([anchor, body], [near, far]) = (self.sides(node), self.ends(node));
        // An override that hides a body makes it static.
        if anchor.iter().chain(&body).any(|side| !side.is_visible()) {
            return;
        }
        let is_dynamic = |side: Option<Node<'_>>| {
            side.and_then(Node::get::<Physics>).is_some_and(|it| it.body_type == BodyType::Dynamic)
        };
        if anchor == body {
            complain("anchor", "both sides of the joint are one body", "choose another anchor");
        } else if !is_dynamic(anchor) && !is_dynamic(body) {
            let help = "choose a body whose Body Type is DYNAMIC, or parent the joint to one";
            complain("body", "the joint has no dynamic body, so it moves nothing", help);
        } else if self.kind == Rope && self.length.is_none() && near == far {
            let help = "put the joint on another object than the body, or give it a length";
            complain("length", "the rope has no length", help);
        }
        if self.motor_speed().is_some() && self.stiffness > 0.0 && self.damping == 0.0 {
            let help = "give it a damping, which says how hard the motor pulls against the spring";
            complain("stiffness", "the motor holds its speed, so the spring does nothing", help);
        }
    }
}
