//! The race in a window. The level gives the road, the rules, the cars, their physics and their sound.
//!
//!     cargo run --release -p racing-bevy [LEVEL]

mod car;
mod components;
mod minimap;
mod race;
#[path = "../../racing/src/track.rs"]
mod track;
mod view;

use std::path::{PathBuf, absolute};

use avian3d::prelude::PhysicsPlugins;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use gltf_components_bevy::{LevelPlugin, LevelRoot};

const LEVEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../racing/assets/race.glb");

fn main() -> Result<AppExit> {
    let level = absolute(std::env::args().nth(1).unwrap_or(LEVEL.into()))?.canonicalize()?;
    let assets = level.parent().ok_or("the level is not a file")?;
    let file = PathBuf::from(level.strip_prefix(assets)?);
    let levels = LevelPlugin::default()
        .offer::<NotShadowCaster>()
        .on_meshes::<NotShadowCaster>()
        .sound_bank("sounds.json");

    Ok(App::new()
        .add_plugins(
            DefaultPlugins
                .set(AssetPlugin { file_path: assets.to_string_lossy().into(), ..default() }),
        )
        .add_plugins((PhysicsPlugins::default(), levels))
        .add_plugins((race::plugin, car::plugin, view::plugin, minimap::plugin))
        .add_systems(Startup, move |mut commands: Commands, assets: Res<AssetServer>| {
            commands.spawn(LevelRoot::new(assets.load(file.clone())));
        })
        .run())
}
