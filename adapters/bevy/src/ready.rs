//! Serves the crates that wait for Bevy's `WorldInstanceReady` and then walk the hierarchy.
//!
//! Only Bevy can make that event, for a scene that it has spawned. So each root gets an empty one.

use std::collections::HashMap;

use bevy::prelude::*;
use bevy::world_serialization::{InstanceId, WorldInstanceSpawner};

use crate::hook::{LevelApp, LevelHook, LevelUpdate};

pub(crate) struct ReadyPlugin;

impl Plugin for ReadyPlugin {
    fn build(&self, app: &mut App) {
        app.add_level_hook(Self);
    }
}

#[derive(Resource)]
struct EmptyScenes {
    scene: Handle<WorldAsset>,
    /// By root.
    instances: HashMap<Entity, InstanceId>,
}

impl FromWorld for EmptyScenes {
    fn from_world(world: &mut World) -> Self {
        Self { scene: world.add_asset(WorldAsset::new(World::new())), instances: HashMap::new() }
    }
}

impl LevelHook for ReadyPlugin {
    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        if update.changes().is_none() && world.contains_resource::<WorldInstanceSpawner>() {
            let scene = world.get_resource_or_init::<EmptyScenes>().scene.clone();
            let mut spawner = world.resource_mut::<WorldInstanceSpawner>();
            let instance = spawner.spawn_as_child(scene, update.root());
            world.resource_mut::<EmptyScenes>().instances.insert(update.root(), instance);
        }
    }

    fn despawn(&self, world: &mut World, root: Entity) {
        let scenes = world.get_resource_mut::<EmptyScenes>();
        if let Some(instance) = scenes.and_then(|mut scenes| scenes.instances.remove(&root))
            && let Some(mut spawner) = world.get_resource_mut::<WorldInstanceSpawner>()
        {
            spawner.despawn_instance(instance);
        }
    }
}
