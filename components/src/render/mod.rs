//! How a level looks in Blender, where glTF cannot say it: its world, its view and its lights.
//!
//! The add-on writes both components from Blender's own settings. They are data alone. The Bevy
//! adapter draws them, and so can any renderer.
//!
//! Light is in Blender's units. Under a sun of strength π, or a world of colour 1, a white surface
//! has the colour 1. To get glTF's lux and candela, multiply by [`LUMENS_PER_WATT`].

mod light;
mod world;

pub use light::{Area, RenderLight};
pub use world::{RenderWorld, Sun};

/// How many of glTF's lumens one of Blender's watts is.
pub const LUMENS_PER_WATT: f32 = 683.0;
