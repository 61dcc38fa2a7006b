//! The component, laid out to be small: a large level has tens of thousands.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use gltf_components::extras_component;
use gltf_components::file::MeshData;
use serde::Serialize;

use super::fit::Fit;
use super::properties::PhysicsProperties;
use super::{BodyType, Shape, ShapeType, rotation_of};

/// Makes the object collide, and lets gravity or the game move it.
#[extras_component(
    key = "physics", flag, build = PhysicsProperties, check = Physics::check,
    icon = "RIGID_BODY", color = "#ff4d40",
)]
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Physics {
    pub(super) body_type: BodyType,
    pub(super) shape_type: ShapeType,
    pub(super) mass: f32,
    pub(super) friction: f32,
    #[serde(rename = "physics_restitution", skip_serializing_if = "is_default")]
    pub(super) restitution: f32,
    #[serde(rename = "physics_sensor", skip_serializing_if = "is_default")]
    pub(super) sensor: bool,
    #[serde(rename = "physics_collision_only", skip_serializing_if = "is_default")]
    pub(super) collision_only: bool,
    #[serde(flatten)]
    pub(super) tuning: Option<Box<Tuning>>,
    #[serde(rename = "shape")]
    pub(super) fit: Option<Fit>,
}

/// The settings that most objects leave alone.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Tuning {
    #[serde(rename = "physics_layers", skip_serializing_if = "is_default")]
    pub(super) layers: Vec<String>,
    #[serde(rename = "physics_collides_with", skip_serializing_if = "is_default")]
    pub(super) collides_with: Vec<String>,
    #[serde(rename = "physics_linear_damping", skip_serializing_if = "is_default")]
    pub(super) linear_damping: f32,
    #[serde(rename = "physics_angular_damping", skip_serializing_if = "is_default")]
    pub(super) angular_damping: f32,
    #[serde(rename = "physics_center_of_mass", skip_serializing_if = "is_default")]
    pub(super) center_of_mass: Option<Vec3>,
    #[serde(rename = "physics_mesh", skip_serializing_if = "is_default")]
    pub(super) mesh: String,
    #[serde(rename = "physics_density", skip_serializing_if = "is_default")]
    pub(super) density: Option<f32>,
    #[serde(rename = "physics_linear_velocity", skip_serializing_if = "is_default")]
    pub(super) linear_velocity: Vec3,
    #[serde(rename = "physics_angular_velocity", skip_serializing_if = "is_default")]
    pub(super) angular_velocity: Vec3,
    #[serde(rename = "physics_gravity_factor", skip_serializing_if = "is_one")]
    pub(super) gravity_factor: f32,
    #[serde(rename = "physics_pinned", skip_serializing_if = "is_default")]
    pub(super) pinned: bool,
    #[serde(rename = "physics_inertia", skip_serializing_if = "is_default")]
    pub(super) inertia: Option<Vec3>,
}

fn is_one(value: &f32) -> bool {
    *value == 1.0
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(super) static UNTUNED: Tuning = Tuning {
    layers: Vec::new(),
    collides_with: Vec::new(),
    linear_damping: 0.0,
    angular_damping: 0.0,
    center_of_mass: None,
    mesh: String::new(),
    density: None,
    linear_velocity: Vec3::ZERO,
    angular_velocity: Vec3::ZERO,
    gravity_factor: 1.0,
    pinned: false,
    inertia: None,
};

impl Physics {
    /// What moves the node. [`body_of`](super::body_of) finds the body that a static node is in.
    pub fn body_type(&self) -> BodyType {
        self.body_type
    }

    /// The kind of shape that the artist chose. [`shape`](Self::shape) says what became of it.
    pub fn shape_type(&self) -> ShapeType {
        self.shape_type
    }

    /// The shape under a transform, usually the node's world transform. `None` if shapeless.
    ///
    /// It is where the mesh is drawn, however the transform stretches, shears or mirrors.
    /// A primitive that cannot keep its form becomes a convex hull of the distorted form.
    pub fn shape(&self, transform: Affine3A) -> Option<Shape> {
        self.fit.as_ref().map(|fit| fit.transformed(transform))
    }

    /// The source of a hull or a triangle mesh, which every node that uses the mesh shares.
    pub fn mesh(&self) -> Option<&Arc<MeshData>> {
        match &self.fit {
            Some(Fit::Vertices { mesh, .. }) => Some(mesh),
            _ => None,
        }
    }

    /// The mass of the whole body in kilograms, whatever its scale. It is above zero if dynamic.
    /// A body with a [`density`](Self::density) does not use it.
    pub fn mass(&self) -> f32 {
        self.mass
    }

    /// The coefficient of friction.
    pub fn friction(&self) -> f32 {
        self.friction
    }

    /// The coefficient of restitution, from 0 to 1.
    pub fn restitution(&self) -> f32 {
        self.restitution
    }

    /// Whether the shape only reports what enters it.
    pub fn is_sensor(&self) -> bool {
        self.sensor
    }

    /// Whether a renderer should leave the node's mesh out.
    pub fn is_collision_only(&self) -> bool {
        self.collision_only
    }

    /// Whether the body has only the shapes of its static children.
    pub fn is_shapeless(&self) -> bool {
        self.fit.is_none()
    }

    /// The collision layers that the shape is on. None means the layer `default`.
    pub fn layers(&self) -> &[String] {
        &self.tuning().layers
    }

    /// The only layers that the shape collides with. None means all.
    pub fn collides_with(&self) -> &[String] {
        &self.tuning().collides_with
    }

    /// The rate at which the body loses speed, per second.
    pub fn linear_damping(&self) -> f32 {
        self.tuning().linear_damping
    }

    /// The rate at which the body loses spin, per second.
    pub fn angular_damping(&self) -> f32 {
        self.tuning().angular_damping
    }

    /// The centre of mass in the node's own space, if the artist set one.
    pub fn center_of_mass(&self) -> Option<Vec3> {
        self.tuning().center_of_mass
    }

    /// The density in kg/m³, if the body's mass is to come from the volume of its shapes.
    pub fn density(&self) -> Option<f32> {
        self.tuning().density
    }

    /// The mass of the whole body in kilograms, if its shapes have `volume` cubic metres.
    pub fn mass_of(&self, volume: f32) -> f32 {
        let by_density = self.density().map(|density| density * volume);
        by_density.filter(|mass| mass.is_normal()).unwrap_or(self.mass)
    }

    /// The velocity that a dynamic body starts with, in m/s, before the node's rotation.
    pub fn linear_velocity(&self) -> Vec3 {
        self.tuning().linear_velocity
    }

    /// The spin that a dynamic body starts with, in rad/s, before the node's rotation.
    pub fn angular_velocity(&self) -> Vec3 {
        self.tuning().angular_velocity
    }

    /// The linear and angular velocity that the body starts with under a transform, usually the
    /// node's world transform. They turn and mirror with it, and are not scaled. Only a dynamic body
    /// has any.
    pub fn velocities(&self, transform: Affine3A) -> (Vec3, Vec3) {
        if self.body_type != BodyType::Dynamic {
            return (Vec3::ZERO, Vec3::ZERO);
        }
        // `rotation_of` leaves a mirror in X, which also reverses the sense of a spin.
        let sign = if transform.matrix3.determinant() < 0.0 { -1.0 } else { 1.0 };
        let turn = |vector: Vec3| rotation_of(transform) * vector.with_x(vector.x * sign);
        let linear = if self.is_pinned() { Vec3::ZERO } else { self.linear_velocity() };
        (turn(linear), turn(self.angular_velocity()) * sign)
    }

    /// What gravity is multiplied by for this body.
    pub fn gravity_factor(&self) -> f32 {
        self.tuning().gravity_factor
    }

    /// Whether a dynamic body can only turn, about its centre of mass.
    pub fn is_pinned(&self) -> bool {
        self.tuning().pinned
    }

    /// The moments of inertia about the node's own axes, if the artist set them. 0 is infinite.
    pub fn inertia(&self) -> Option<Vec3> {
        self.tuning().inertia
    }

    pub(super) fn has_other_mesh(&self) -> bool {
        !self.tuning().mesh.is_empty()
    }

    fn tuning(&self) -> &Tuning {
        self.tuning.as_deref().unwrap_or(&UNTUNED)
    }
}
