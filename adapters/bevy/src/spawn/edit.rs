//! The commands that change a running level.

use bevy::prelude::*;
use gltf_components::Edits;

use super::state::RootState;
use crate::levels::FindLevels;

/// A command that changes properties in a running level or prefab, as if the artist had.
///
/// Queue it on the root or on any entity of the level. It affects only that copy of the level, and
/// lasts through reloads. It can take a few frames, and ends in
/// [`LevelUpdated`](crate::LevelUpdated), or in [`LevelFailed`](crate::LevelFailed) with nothing
/// changed.
///
/// ```
/// use bevy::prelude::*;
/// use gltf_components_bevy::prelude::*;
///
/// fn break_lamp(commands: &mut Commands, holder: Entity) {
///     commands.entity(holder).queue(EditLevel::new("prefab", "props/broken_lamp.glb"));
/// }
///
/// fn start_storm(commands: &mut Commands, level: Entity) {
///     let storm = Edits::new().set("Fan", "wind_push", Vec3::Y).remove("Birds", "sound");
///     commands.entity(level).queue(EditLevel::from(storm));
/// }
/// ```
#[derive(Clone, Debug)]
pub struct EditLevel(RequestedEdit);

#[derive(Clone, Debug)]
enum RequestedEdit {
    OwnProperty(String, serde_json::Value),
    Edits(Edits),
}

impl EditLevel {
    /// [Sets](Edits::set) one property of the entity's own object. A root stands for the scene.
    pub fn new(key: impl Into<String>, value: impl Into<serde_json::Value>) -> Self {
        Self(RequestedEdit::OwnProperty(key.into(), value.into()))
    }

    /// Returns the root whose level is meant, and the edits for it.
    fn address(self, world: &World, entity: Entity) -> Option<(Entity, Edits)> {
        let (key, value) = match self.0 {
            RequestedEdit::Edits(edits) => return Some((nearest_root(world, entity)?, edits)),
            RequestedEdit::OwnProperty(key, value) => (key, value),
        };
        let node = |root| Some((root, world.below(root)?.spawned.node(entity)?));
        Some(match world.root_of(entity).and_then(node) {
            Some((root, node)) => (root, Edits::new().set(node, &key, value)),
            None => (entity, Edits::new().set("/", &key, value)),
        })
    }
}

impl From<Edits> for EditLevel {
    fn from(edits: Edits) -> Self {
        Self(RequestedEdit::Edits(edits))
    }
}

impl EntityCommand for EditLevel {
    type Out = ();

    fn apply(self, entity: EntityWorldMut<'_>) {
        let (entity, world) = (entity.id(), entity.into_world_mut());
        match self
            .address(world, entity)
            .and_then(|(root, edits)| Some((world.get_mut::<RootState>(root)?, edits)))
        {
            Some((mut state, edits)) => state.edits.push_back(edits),
            None => error!("cannot edit {entity}, which is no root and no object of a level"),
        }
    }
}

/// A command that spawns a level or a prefab afresh, as its root asks for it.
///
/// Queue it on the root or on any entity of the level. Every object is back where the artist has
/// it, as a new entity, and each [`EditLevel`] is forgotten. It ends in
/// [`LevelSpawned`](crate::LevelSpawned).
#[derive(Clone, Copy, Debug, Default)]
pub struct ResetLevel;

impl EntityCommand for ResetLevel {
    type Out = ();

    fn apply(self, entity: EntityWorldMut<'_>) {
        let (entity, world) = (entity.id(), entity.into_world_mut());
        match nearest_root(world, entity).and_then(|root| world.get_mut::<RootState>(root)) {
            Some(mut state) => state.reset(),
            None => error!("cannot reset {entity}, which is no root and no part of a level"),
        }
    }
}

fn nearest_root(world: &World, entity: Entity) -> Option<Entity> {
    world.get::<RootState>(entity).map(|_| entity).or_else(|| world.root_of(entity))
}
