//! What a game sees of a level: its root, its events, and the way from entities to nodes.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gltf_components::{Changes, Diagnostic, Node, NodeRef, Spawned};

use crate::LevelFile;
use crate::bind::Bound;
use crate::sync::{Instance, despawn_content};

/// Spawns a level or a prefab below this entity, and keeps it in line with its files.
///
/// Replace it to show another file; the old content runs on until the new one has loaded. Remove it,
/// or despawn the entity, and the content goes. See the [crate documentation](crate) for an example.
#[derive(Component, Clone, Debug)]
#[component(on_remove = despawn_content)]
#[require(Transform, Visibility, Instance)]
pub struct LevelRoot {
    pub(crate) file: Handle<LevelFile>,
    pub(crate) scene: Option<String>,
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

/// On every entity that a level made.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct InLevel(pub(crate) Entity);

impl InLevel {
    /// The entity with the [`LevelRoot`].
    pub fn root(self) -> Entity {
        self.0
    }
}

/// Finds the level of an entity, and so its node and the entities that its references mean.
#[derive(SystemParam)]
pub struct Levels<'w, 's> {
    members: Query<'w, 's, &'static InLevel>,
    instances: Query<'w, 's, &'static Instance>,
    bound: Res<'w, Bound>,
}

impl Levels<'_, '_> {
    /// The level spawned for the entity's [`LevelRoot`], or else the level that made the entity.
    pub fn of(&self, entity: Entity) -> Option<&Spawned<Entity>> {
        self.under(entity).or_else(|| self.around(entity))
    }

    /// The node that an entity came from.
    pub fn node(&self, entity: Entity) -> Option<Node<'_>> {
        self.around(entity)?.node(entity)
    }

    /// The entity that a reference in one of `entity`'s components means.
    pub fn resolve(&self, entity: Entity, reference: &NodeRef) -> Option<Entity> {
        self.around(entity)?.resolve(reference)
    }

    /// The types that [that level](Self::of) uses and that are not [bound](crate::BindComponents).
    pub fn unbound(&self, entity: Entity) -> Vec<&str> {
        self.of(entity).map(|spawned| self.bound.0.unbound(spawned.level())).unwrap_or_default()
    }

    fn under(&self, root: Entity) -> Option<&Spawned<Entity>> {
        self.instances.get(root).ok()?.spawned.as_ref()
    }

    fn around(&self, member: Entity) -> Option<&Spawned<Entity>> {
        self.under(self.members.get(member).ok()?.0)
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
    /// What differs in nodes and components. It is empty if only looks changed.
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
    /// What the level's loader found. None is an error if it was Bevy's loader that failed.
    pub diagnostics: Vec<Diagnostic>,
}
