//! Answers Blender's Play button.
//!
//! A debug build that Play has started loads the level that Blender has open, lets its camera follow
//! the viewport, and answers Keep. Mark the player with [`BlenderPlayer`], and it starts where the
//! designer chose and shows in Blender. Any other run has none of the systems for this.
//!
//! ```
//! use bevy::prelude::*;
//! use gltf_components_bevy::prelude::*;
//!
//! #[derive(Component)]
//! #[require(BlenderPlayer)]
//! struct Player;
//! ```

mod keep;
mod level;
mod plugin;
mod start;
mod trails;
mod view;

pub use level::{BlenderPlay, NotForPlay};
pub(crate) use plugin::{PlayPlugin, give_loader};
pub use start::{BlenderPlayer, StartedHere};
pub use trails::BlenderTrail;
