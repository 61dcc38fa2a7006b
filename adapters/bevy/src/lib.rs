//! Spawns levels in [Bevy](https://bevy.org), and reloads them without losing game state.
//!
//! Put a [`LevelRoot`] on an entity. Each object of the level appears below it with its name,
//! transform, meshes and components. When a file changes, only what the artist changed is touched.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use gltf_components::{Registry, RegistryError, extras_component};
//! use gltf_components_bevy::{BindComponents, LevelPlugin, LevelRoot};
//! use serde::{Deserialize, Serialize};
//!
//! #[extras_component(key = "spawn_point")]
//! #[derive(Component, Clone, Serialize, Deserialize)]
//! struct SpawnPoint;
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, LevelPlugin::new(Registry::linked()?)))
//!     .bind::<SpawnPoint>()
//!     .add_systems(Startup, |mut commands: Commands, assets: Res<AssetServer>| {
//!         commands.spawn(LevelRoot::new(assets.load("track.glb")));
//!     })
//!     .run();
//! # Ok::<(), RegistryError>(())
//! ```

mod backend;
mod bind;
mod file;
mod load;
mod plugin;
mod reflect;
mod render;
mod root;
mod sync;
mod watch;

pub use bind::{Authored, BindComponents};
pub use file::LevelFile;
pub use plugin::{LevelPlugin, LevelSystems};
pub use root::{InLevel, LevelFailed, LevelRoot, LevelSpawned, LevelUpdated, Levels};
pub use sync::EditLevel;

// `manual.md` links to `docs/bevy.md`, and Cargo packages what a link leads to.
#[cfg(doctest)]
#[doc = include_str!("../manual.md")]
mod manual {}
