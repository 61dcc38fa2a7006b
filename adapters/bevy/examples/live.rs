//! Runs a level in a headless Bevy app, and prints what arrives.
//!
//!     cargo run -p gltf-components-bevy --example live [LEVEL]
//!
//! Given a level it keeps running, and takes each export as it comes.

use std::path::PathBuf;
use std::time::Duration;

use bevy::app::ScheduleRunnerPlugin;
use bevy::prelude::*;
use gltf_components::Registry;
use gltf_components_bevy::{
    Authored, LevelFailed, LevelPlugin, LevelRoot, LevelSpawned, LevelUpdated,
};
use gltf_components_std::sound::Sound;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/levels/track-4.5.glb");

fn main() -> Result<AppExit> {
    let given = std::env::args().nth(1);
    let path = std::path::absolute(given.as_deref().unwrap_or(SAMPLE))?;
    let folder = path.parent().ok_or("not a file")?.to_string_lossy().into();
    let file = PathBuf::from(path.file_name().ok_or("not a file")?);

    let mut app = App::new();
    app.add_plugins((
        DefaultPlugins.set(AssetPlugin { file_path: folder, ..default() }),
        ScheduleRunnerPlugin::run_loop(Duration::from_millis(16)),
        LevelPlugin::new(Registry::linked()?),
    ))
    .add_systems(Startup, move |mut commands: Commands, assets: Res<AssetServer>| {
        commands.spawn(LevelRoot::new(assets.load(file.clone())));
    })
    .add_observer(|_: On<LevelSpawned>, meshes: Query<&Mesh3d>| {
        println!("{} meshes", meshes.count())
    })
    .add_observer(|update: On<LevelUpdated>| println!("reloaded: {}", update.changes))
    .add_observer(announce_sound);

    if given.is_none() {
        app.add_observer(|_: On<LevelSpawned>, mut exit: MessageWriter<AppExit>| {
            _ = exit.write(AppExit::Success)
        });
        app.add_observer(|_: On<LevelFailed>, mut exit: MessageWriter<AppExit>| {
            _ = exit.write(AppExit::error())
        });
    }
    Ok(app.run())
}

fn announce_sound(insert: On<Insert, Authored<Sound>>, sounds: Query<(&Name, &Authored<Sound>)>) {
    if let Ok((name, sound)) = sounds.get(insert.entity) {
        println!("{name} plays {}", sound.event);
    }
}
