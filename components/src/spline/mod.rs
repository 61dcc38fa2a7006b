//! Bézier curves from Blender, and what a racing game asks of them.
//!
//! The [`Spline`] component holds an object's curves. A [`Curve`] is addressed by distance in
//! metres. A [`Track`] is a curve to race on, a [`Progress`] follows one car round it, and a
//! [`Minimap`] draws them from above.
//!
//! ```
//! use gltf_components::{Loader, Registry};
//! use gltf_components_std::spline::Spline;
//!
//! let level = Loader::new(Registry::linked()?, "../tests/data/levels").load("track-4.5.glb")?;
//! for (node, spline) in level.query::<Spline>() {
//!     for curve in spline.transformed(node.world_transform()) {
//!         println!("{node}: {} m, from {}", curve.length(), curve.frame(0.0).position);
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod component;
mod curve;
mod frame;
mod geometry;
mod knot;
mod minimap;
mod properties;
mod race;
mod vector;

pub use component::Spline;
pub use curve::Curve;
pub use frame::{Frame, Nearest};
pub use knot::Knot;
pub use minimap::Minimap;
pub use race::{
    Event, Guidance, Progress, Rank, SavedProgress, Status, Track, TrackBuilder, TrackError,
};
pub use vector::{Affine, Vector};
