//! Spawns levels in [Bevy](https://bevy.org), and reloads them without losing game state.
//!
//! Put a [`LevelRoot`] on an entity. Each object of the level appears below it with its name,
//! transform, meshes and components. When a file changes, only what the artist changed is touched.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use gltf_components_bevy::prelude::*;
//!
//! #[level_component(key = "spawn_point")]
//! struct SpawnPoint;
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, LevelPlugin::default()))
//!     .add_systems(Startup, |mut commands: Commands, assets: Res<AssetServer>| {
//!         commands.spawn(LevelRoot::new(assets.load("track.glb")));
//!     })
//!     .run();
//! ```
//!
//! A [`PrefabRoot`] spawns a prefab into a running level. A [`LevelHook`] adds a feature of your own
//! to every level, as this crate adds meshes, animation, physics and sound.
//!
//! # Features
//!
//! - `animation`, which is on by default: `Clips` and `PlayClip`.
//! - `render`, which is on by default: lights, the world and the view look as in Blender. A server
//!   leaves it out, and then needs no renderer.
//! - `avian`: the `physics` component runs on avian3d 0.7, or 0.8 with Bevy 0.20.
//! - `audio`: the `sound` component plays through Bevy's audio.
//! - `tooltips`: the doc comments of reflected components show in Blender.

// The driver. None of its modules uses a later one. The empty lines keep rustfmt from sorting them.

mod version;

mod source;
mod transform;

mod levels;

mod reflect;

mod bind;

mod hook;

mod load;

mod spawn;

// The plugins on its hook.

mod subset;

#[cfg(feature = "animation")]
mod animation;
mod camera;
mod follower;
pub mod looks;
mod ready;

#[cfg(feature = "audio")]
pub mod audio;
#[cfg(feature = "avian")]
pub mod avian;
#[cfg(feature = "render")]
pub mod render;

pub mod play;

mod plugin;

#[cfg(feature = "animation")]
pub use animation::{ClipPlayhead, Clips, PlayClip};
pub use bind::{Authored, BindComponents};
pub use follower::FollowerPlayhead;
pub use gltf_components;
pub use gltf_components_bevy_macros::{Bind, level_component, level_property};
pub use gltf_components_std;
pub use hook::{LevelApp, LevelHook, LevelLoad, LevelUpdate};
pub use levels::{InLevel, Levels};
pub use load::{LevelFile, PrefabFile};
pub use plugin::{LevelPlugin, LevelRegistry};
pub use reflect::StartingValue;
pub use spawn::{
    EditLevel, LevelFailed, LevelRoot, LevelSpawned, LevelSystems, LevelUpdated, PrefabRoot,
    ResetLevel,
};
pub use transform::to_transform;

/// What most games need. No name in it is also in Bevy's prelude.
pub mod prelude {
    pub use gltf_components::{AssetPath, Edits, NodeRef};

    pub use crate::play::{BlenderPlayer, BlenderTrail};
    pub use crate::{
        Authored, EditLevel, LevelFailed, LevelFile, LevelPlugin, LevelRoot, LevelSpawned,
        LevelUpdated, Levels, PrefabFile, PrefabRoot, ResetLevel, level_component, level_property,
    };
}

/// What the macros expand to. Not public API.
#[doc(hidden)]
pub mod __private {
    pub use std::clone::Clone;

    pub use bevy::prelude::Component;
    pub use gltf_components::Property;
    pub use inventory::submit;
    pub use serde::{self, Deserialize, Serialize};

    pub use crate::Bind;
    pub use crate::bind::LinkedBinding;
}

// `manual.md` links to `docs/bevy.md`, and Cargo packages what a link leads to.
#[cfg(doctest)]
#[doc = include_str!("../manual.md")]
mod manual {}

#[cfg(doctest)]
#[doc = include_str!("../tutorial.md")]
mod tutorial {}
