//! Bézier curves from Blender, and what a racing game asks of them.
//!
//! A [`Curve`] is addressed by distance in metres. A [`Track`] is a curve to race on, a
//! [`Progress`] follows one car round it, and a [`Minimap`] draws either from above.

mod curve;
mod frame;
mod geometry;
mod knot;
mod minimap;
mod race;

pub use curve::Curve;
pub use frame::{Frame, Nearest};
pub use knot::Knot;
pub use minimap::Minimap;
pub use race::{Event, Progress, Rank, Status, Track, TrackBuilder, TrackError};
