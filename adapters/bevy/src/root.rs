//! What a game sees of a level: its root, its events, and the way from entities to nodes.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gltf_components::{AssetPath, Changes, Diagnostic, Node, NodeRef, Spawned};

use crate::LevelFile;
use crate::bind::ComponentBindings;
use crate::sync::{RootState, despawn_content};

/// Spawns a level or a prefab below this entity, and keeps it in line with its files.
///
/// Replace it to show another file; the old content runs on until the new one has loaded. Remove it,
/// or despawn the entity, and the content goes.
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
#[derive(Component, FromTemplate, Clone, Debug)]
#[component(on_remove = despawn_content)]
#[require(Transform, Visibility, RootState)]
#[non_exhaustive]
pub struct LevelRoot {
    /// The level or the prefab.
    pub file: Handle<LevelFile>,
    /// The name of the scene to show, if not the file's default one.
    pub scene: Option<String>,
}

impl LevelRoot {
    /// The default scene of a file.
    pub fn new(file: Handle<LevelFile>) -> Self {
        Self { file, scene: None }
    }

    /// Shows the scene with this name instead.
    #[must_use]
    pub fn scene(self, name: impl Into<String>) -> Self {
        Self { scene: Some(name.into()), ..self }
    }
}

/// Marks every entity that a level made.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct InLevel(pub(crate) Entity);

impl InLevel {
    /// The entity with the [`LevelRoot`].
    pub fn root(self) -> Entity {
        self.0
    }
}

/// Finds the level of an entity, and so its node and the entities that its references mean.
///
/// ```
/// use bevy::prelude::*;
/// use gltf_components_bevy::{InLevel, Levels};
///
/// fn list_objects(entities: Query<Entity, Added<InLevel>>, levels: Levels) {
///     for node in entities.iter().filter_map(|entity| levels.node(entity)) {
///         println!("{} came from {}", node.path(), node.file());
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct Levels<'w, 's> {
    members: Query<'w, 's, &'static InLevel>,
    roots: Query<'w, 's, &'static RootState>,
    bindings: Res<'w, ComponentBindings>,
    server: Res<'w, AssetServer>,
}

impl Levels<'_, '_> {
    /// The level spawned for the entity's [`LevelRoot`], or else the level that made the entity.
    pub fn of(&self, entity: Entity) -> Option<&Spawned<Entity>> {
        self.level_below(entity).or_else(|| self.level_containing(entity))
    }

    /// The node that an entity came from.
    pub fn node(&self, entity: Entity) -> Option<Node<'_>> {
        self.level_containing(entity)?.node(entity)
    }

    /// The entity that a reference in one of `entity`'s components means.
    pub fn resolve(&self, entity: Entity, reference: &NodeRef) -> Option<Entity> {
        self.level_containing(entity)?.resolve(reference)
    }

    /// Loads the asset that a path in one of `entity`'s components means, from its level's source.
    pub fn load<A: Asset>(&self, entity: Entity, path: &AssetPath) -> Handle<A> {
        let state = self.members.get(entity).and_then(|member| self.roots.get(member.0));
        self.server.load(state.unwrap_or(&RootState::default()).asset_path(path.as_str()))
    }

    /// The types that [that level](Self::of) uses and that are not [bound](crate::BindComponents).
    pub fn unbound(&self, entity: Entity) -> Vec<&str> {
        self.of(entity).map(|spawned| self.bindings.unbound(spawned.level())).unwrap_or_default()
    }

    fn level_below(&self, root: Entity) -> Option<&Spawned<Entity>> {
        self.roots.get(root).ok()?.spawned.as_ref()
    }

    fn level_containing(&self, member: Entity) -> Option<&Spawned<Entity>> {
        self.level_below(self.members.get(member).ok()?.0)
    }
}

/// A level has appeared below a [`LevelRoot`].
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct LevelSpawned {
    /// The entity with the [`LevelRoot`].
    pub entity: Entity,
}

/// A reload or an edit has been applied.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct LevelUpdated {
    /// The entity with the [`LevelRoot`].
    pub entity: Entity,
    /// What differs in nodes and components. It is empty if only meshes, materials, lights or
    /// cameras changed.
    pub changes: Changes,
}

/// A load, a reload or an edit has failed, and has changed nothing. It has been logged too.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct LevelFailed {
    /// The entity with the [`LevelRoot`].
    pub entity: Entity,
    /// Everything that is wrong, ready to show.
    pub message: String,
    /// What the level's loader found. If it was Bevy's loader that failed, these hold no error.
    pub diagnostics: Vec<Diagnostic>,
}
