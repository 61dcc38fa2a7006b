//! The components that ask for a level or a prefab.

use std::mem::take;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use gltf_components::Edits;

use super::apply::{Applied, despawn_level};
use super::state::{RootState, Wanted};
use crate::levels::RootContent;
use crate::load::{LevelFile, PrefabFile};

/// Spawns a level below this entity, and keeps it in line with its files.
///
/// The entity itself gets the components of Blender's scene, except those that it has already.
/// Replace this component to show another file; the old content runs on until the new one has
/// loaded. Remove it, or despawn the entity, and the content goes.
///
/// ```
/// use bevy::prelude::*;
/// use gltf_components_bevy::{LevelRoot, LevelSpawned};
///
/// fn start_level(mut commands: Commands, assets: Res<AssetServer>) {
///     commands
///         .spawn((LevelRoot::new(assets.load("track.glb")), Transform::from_xyz(0.0, -1.0, 0.0)))
///         .observe(|spawned: On<LevelSpawned>| println!("{} is ready", spawned.entity));
/// }
/// ```
///
/// In `bsn!`, write `LevelRoot { file: "track.glb" }`.
#[derive(Component, FromTemplate, Reflect, Clone, Debug)]
#[reflect(Component, Clone, Debug)]
#[component(on_remove = clear_root)]
#[require(Transform, Visibility, RootState, RootContent, Applied)]
#[non_exhaustive]
pub struct LevelRoot {
    /// The level.
    pub file: Handle<LevelFile>,
    /// The name of the scene to show, if not the file's default one.
    pub scene: Option<String>,
    /// What differs from the file, from the start.
    #[reflect(ignore)]
    pub edits: Edits,
}

impl LevelRoot {
    /// The default scene of a file.
    pub fn new(file: Handle<LevelFile>) -> Self {
        Self { file, scene: None, edits: Edits::new() }
    }

    /// Shows the scene with this name instead.
    #[must_use]
    pub fn scene(self, name: impl Into<String>) -> Self {
        Self { scene: Some(name.into()), ..self }
    }

    /// Makes these changes before the level spawns, as when a saved game is restored.
    #[must_use]
    pub fn edit(self, edits: impl Into<Edits>) -> Self {
        Self { edits: self.edits.then(edits), ..self }
    }
}

/// Spawns a prefab below this entity, as if the entity were an object that holds it in Blender.
///
/// A reference that the prefab cannot answer leads into the level or prefab above this entity, or
/// else into the newest level that can. If levels are still loading, the spawn waits for them.
/// In all else it is like a [`LevelRoot`], and has the same events.
///
/// ```
/// use bevy::prelude::*;
/// use gltf_components_bevy::prelude::*;
///
/// fn spawn_boss(commands: &mut Commands, enemy: &Handle<PrefabFile>, at: Vec3) {
///     let boss = PrefabRoot::new(enemy.clone()).edit(Edits::new().set("Body", "health", 500));
///     commands.spawn((boss, Transform::from_translation(at)));
/// }
/// ```
#[derive(Component, FromTemplate, Reflect, Clone, Debug)]
#[reflect(Component, Clone, Debug)]
#[component(on_remove = clear_root)]
#[require(Transform, Visibility, RootState, RootContent, Applied)]
#[non_exhaustive]
pub struct PrefabRoot {
    /// The prefab.
    pub file: Handle<PrefabFile>,
    /// What differs in this spawn.
    #[reflect(ignore)]
    pub edits: Edits,
}

impl PrefabRoot {
    /// The prefab as its file has it.
    pub fn new(file: Handle<PrefabFile>) -> Self {
        Self { file, edits: Edits::new() }
    }

    /// Overrides properties in this spawn. Its entities never have the values that these replace.
    #[must_use]
    pub fn edit(self, edits: impl Into<Edits>) -> Self {
        Self { edits: self.edits.then(edits), ..self }
    }
}

impl From<&LevelRoot> for Wanted {
    fn from(root: &LevelRoot) -> Self {
        let LevelRoot { file, scene, edits } = root.clone();
        Self { file: file.untyped(), scene, edits }
    }
}

impl From<&PrefabRoot> for Wanted {
    fn from(root: &PrefabRoot) -> Self {
        Self { file: root.file.clone().untyped(), scene: None, edits: root.edits.clone() }
    }
}

/// Despawns a root's level, including the entities that the game has moved elsewhere in the
/// hierarchy. The root may be gone when the command runs, so its state is taken now.
fn clear_root(mut world: DeferredWorld<'_>, HookContext { entity: root, .. }: HookContext) {
    let Ok(mut entity) = world.get_entity_mut(root) else { return };
    entity.get_mut::<RootState>().map(|mut state| take(&mut *state));
    let applied = entity.get_mut::<Applied>().map(|mut applied| take(&mut *applied));
    let content = entity.get_mut::<RootContent>().and_then(|mut content| content.0.take());
    world.commands().queue(move |world: &mut World| {
        if let Some((level, applied)) = content.zip(applied) {
            despawn_level(world, root, level, &applied);
        }
        if let Ok(mut entity) = world.get_entity_mut(root)
            && !(entity.contains::<LevelRoot>() || entity.contains::<PrefabRoot>())
        {
            entity.remove::<(RootState, RootContent, Applied)>();
        }
    });
}
