//! Spawns levels in [Bevy](https://bevy.org), and reloads them without losing game state.
//!
//! Put a [`LevelRoot`] on an entity. Each object of the level appears below it with its name,
//! transform, meshes and components. When a file changes, only what the artist changed is touched.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use gltf_components::{Registry, RegistryError, extras_component};
//! use gltf_components_bevy::{Bind, LevelPlugin, LevelRoot};
//! use serde::{Deserialize, Serialize};
//!
//! #[extras_component(key = "spawn_point")]
//! #[derive(Component, Bind, Clone, Serialize, Deserialize)]
//! struct SpawnPoint;
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, LevelPlugin::new(Registry::linked()?)))
//!     .add_systems(Startup, |mut commands: Commands, assets: Res<AssetServer>| {
//!         commands.spawn(LevelRoot::new(assets.load("track.glb")));
//!     })
//!     .run();
//! # Ok::<(), RegistryError>(())
//! ```
//!
//! # Features
//!
//! - `animation`, which is on by default: `Clips` and `PlayClip`.
//! - `avian`: the `physics` component runs on avian3d 0.7.
//! - `audio`: the `sound` component plays through Bevy's audio.
//! - `tooltips`: the doc comments of reflected components show in Blender.

#[cfg(feature = "animation")]
mod animation;
#[cfg(feature = "audio")]
pub mod audio;
#[cfg(feature = "avian")]
pub mod avian;
mod backend;
mod bind;
mod camera;
mod load;
mod looks;
mod plugin;
mod reflect;
mod root;
mod sync;
mod update;

#[cfg(feature = "animation")]
pub use animation::{Clips, PlayClip};
pub use bind::{Authored, BindComponents};
pub use gltf_components_bevy_macros::Bind;
pub use load::LevelFile;
pub use plugin::{LevelPlugin, LevelRegistry, LevelSystems};
pub use root::{InLevel, LevelFailed, LevelRoot, LevelSpawned, LevelUpdated, Levels};
pub use sync::EditLevel;

/// What [`Bind`] expands to. Not public API.
#[doc(hidden)]
pub mod __private {
    pub use inventory::submit;

    pub use crate::bind::Linked;
}

// `manual.md` links to `docs/bevy.md`, and Cargo packages what a link leads to.
#[cfg(doctest)]
#[doc = include_str!("../manual.md")]
mod manual {}
