//! Rigid bodies and their collision shapes, for any physics engine.
//!
//! ```
//! use gltf_components::{Loader, Registry};
//! use gltf_components_std::physics::{BodyType, Geometry, Physics};
//!
//! let level = Loader::new(Registry::linked()?, "../tests/data/levels").load("track-4.5.glb")?;
//! for (node, physics) in level.query::<Physics>() {
//!     let Some(shape) = physics.shape(node.world_transform()) else { continue };
//!     if let (BodyType::Dynamic, Geometry::Box { half_extents }) = (physics.body_type(), shape.geometry) {
//!         println!("{node}: {} kg, {} m, at {}", physics.mass(), half_extents * 2.0, shape.translation);
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bodies;
mod build;
mod check;
mod component;
mod fit;
mod hull;
mod joint;
mod properties;
mod scale;
mod shape;
mod surface;

pub use bodies::body_of;
pub use component::Physics;
pub use joint::{Joint, JointKind};
pub use properties::{BodyType, ShapeType};
pub use scale::rotation_of;
pub use shape::{Geometry, Shape};
pub use surface::Surface;
