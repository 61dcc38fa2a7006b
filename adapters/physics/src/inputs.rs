//! What a collider is made from, and which of its settings a reload changes.
//!
//! A setting that the artist left alone may have been changed by the game, so it is not set again.

use glam::Affine3A;
use gltf_components::{Node, NodeKey};
use gltf_components_std::physics::{BodyType, Physics, Shape, body_of};

/// All that a collider is made from. A reload can change it without touching the node itself,
/// by moving an ancestor or making one dynamic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColliderInputs<'a> {
    /// The node's component.
    pub physics: &'a Physics,
    /// The node's transform in its level.
    pub transform: Affine3A,
    /// The body that carries it, unless it is static.
    pub body: Option<Body>,
}

/// A dynamic or kinematic node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// Which node it is.
    pub key: NodeKey,
    /// What moves it.
    pub body_type: BodyType,
    /// Its transform in its level.
    pub transform: Affine3A,
}

impl<'a> ColliderInputs<'a> {
    /// Returns `None` for a node without physics.
    pub fn of(node: Node<'a>) -> Option<Self> {
        let physics = node.get()?;
        let body = body_of(node).map(|(body, physics)| Body {
            key: body.key(),
            body_type: physics.body_type(),
            transform: body.world_transform(),
        });
        Some(Self { physics, transform: node.world_transform(), body })
    }

    /// The shape under a transform. A dynamic body needs one with a volume.
    pub fn shape(&self, transform: Affine3A) -> Option<Shape> {
        let is_dynamic = self.body.is_some_and(|body| body.body_type == BodyType::Dynamic);
        self.physics.shape(transform).map(|shape| if is_dynamic { shape.solid() } else { shape })
    }
}

/// Declares a struct with a flag for each of some settings of [`Physics`].
macro_rules! edits {
    ($(#[$doc:meta])* $name:ident { $($setting:ident),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name {$(
            #[doc = concat!("Whether [`Physics::", stringify!($setting), "`] differs.")]
            pub $setting: bool,
        )*}

        impl $name {
            /// Compares two versions. Without an old one, everything differs.
            pub fn between(old: Option<&Physics>, new: &Physics) -> Self {
                Self { $($setting: old.map(Physics::$setting) != Some(new.$setting())),* }
            }
        }
    };
}

edits! {
    /// Which settings of a collider the artist has changed.
    SettingEdits { friction, restitution, is_sensor, layers, collides_with }
}

edits! {
    /// Which settings of a body the artist has changed.
    BodyEdits {
        body_type, linear_damping, angular_damping, mass, density, center_of_mass,
        linear_velocity, angular_velocity, gravity_factor, is_pinned, inertia
    }
}
