//! What `gltf-components-rapier` and the `avian` feature of `gltf-components-bevy` share: the rules
//! for layers, joints and reloads, and the preparation of meshes and hulls for parry.
//!
//! The two engines have different versions of parry, so this crate names neither. It is not public
//! API: each adapter depends on exactly one version of it.

mod error;
mod hull;
mod inputs;
mod joints;
mod layers;
mod mesh;
mod shapes;

pub use error::Error;
pub use hull::robust_hull;
pub use inputs::{Body, BodyEdits, ColliderInputs, SettingEdits};
pub use joints::{Drive, JointInputs, PlacedJoint, breaks};
pub use layers::{Groups, LayerBits};
pub use mesh::{SmoothMesh, SourceTriangles};
pub use shapes::{Engine, ShapeCache};
