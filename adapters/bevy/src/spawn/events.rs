//! What a root tells the game.

use bevy::prelude::*;
use gltf_components::{Changes, Diagnostic};

/// A level or a prefab has appeared below its root.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct LevelSpawned {
    /// The entity with the [`LevelRoot`](crate::LevelRoot) or the [`PrefabRoot`](crate::PrefabRoot).
    pub entity: Entity,
}

/// A reload or an edit has been applied.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct LevelUpdated {
    /// The root.
    pub entity: Entity,
    /// What differs.
    pub changes: Changes,
}

/// A load, a reload or an edit has failed, and has changed nothing. It has been logged too.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct LevelFailed {
    /// The root.
    pub entity: Entity,
    /// Everything that is wrong, ready to show.
    pub message: String,
    /// The same, one finding at a time.
    pub diagnostics: Vec<Diagnostic>,
}
