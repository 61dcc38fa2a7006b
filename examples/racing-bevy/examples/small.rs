//! The small level that docs/bevy.md compares with Skein's: colliders, and one material swap.

use avian3d::prelude::PhysicsPlugins;
use bevy::prelude::*;
use gltf_components::{Registry, extras_component};
use gltf_components_bevy::{Bind, LevelPlugin, LevelRoot};
use serde::{Deserialize, Serialize};

/// Draws this material as lava.
#[extras_component(key = "lava")]
#[derive(Component, Bind, Clone, Serialize, Deserialize)]
struct Lava;

fn main() -> Result<AppExit> {
    let levels = LevelPlugin::new(Registry::linked()?).write_manifest("assets/components.json");
    Ok(App::new()
        .add_plugins((DefaultPlugins, PhysicsPlugins::default(), levels))
        .add_systems(Startup, |mut commands: Commands, assets: Res<AssetServer>| {
            commands.spawn(LevelRoot::new(assets.load("cave.glb")));
        })
        .add_observer(|lava: On<Insert, Lava>, mut commands: Commands, assets: Res<AssetServer>| {
            let glow = StandardMaterial { emissive: LinearRgba::RED, ..default() };
            commands.entity(lava.entity).insert(MeshMaterial3d(assets.add(glow)));
        })
        .run())
}
