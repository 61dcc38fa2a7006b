//! A small game: a level with colliders, and one material swap.

use avian3d::prelude::PhysicsPlugins;
use bevy::prelude::*;
use gltf_components_bevy::prelude::*;

/// Draws this material as lava.
#[level_component(key = "lava")]
struct Lava;

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, PhysicsPlugins::default(), LevelPlugin::default()))
        .add_systems(Startup, |mut commands: Commands, assets: Res<AssetServer>| {
            commands.spawn(LevelRoot::new(assets.load("cave.glb")));
        })
        .add_observer(|lava: On<Insert, Lava>, mut commands: Commands, assets: Res<AssetServer>| {
            let glow = StandardMaterial { emissive: LinearRgba::RED, ..default() };
            commands.entity(lava.entity).insert(MeshMaterial3d(assets.add(glow)));
        })
        .run()
}
