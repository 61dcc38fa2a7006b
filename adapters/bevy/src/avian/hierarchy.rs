//! Makes avian's `ColliderConstructorHierarchy` wait for a level, as it does for a Bevy scene.

use avian3d::prelude::*;
use bevy::prelude::*;

use crate::hook::LevelUpdate;
use crate::levels::Levels;
use crate::looks::has_new_mesh;
use crate::spawn::{LevelRoot, PrefabRoot};
use crate::version::OnInsert;

/// avian would use the original at once, on a root that has no children yet, and then remove it.
#[derive(Component)]
struct Held(ColliderConstructorHierarchy);

type IsRoot = Or<(With<LevelRoot>, With<PrefabRoot>)>;

pub(super) fn hold_until_spawned(
    add: OnInsert<(ColliderConstructorHierarchy, LevelRoot, PrefabRoot)>,
    roots: Query<&ColliderConstructorHierarchy, IsRoot>,
    levels: Levels,
    mut commands: Commands,
) {
    let Ok(hierarchy) = roots.get(add.entity) else { return };
    let mut root = commands.entity(add.entity);
    root.try_insert(Held(hierarchy.clone()));
    if levels.of(add.entity).is_none_or(|level| level.root() != add.entity) {
        root.try_remove::<ColliderConstructorHierarchy>();
    }
}

/// Hands the constructor to avian after a spawn, and after a reload that brings a mesh.
pub(super) fn release(world: &mut World, update: &LevelUpdate<'_>) {
    let Some(Held(hierarchy)) = world.get(update.root()) else { return };
    if update.changes().is_none() || update.level().nodes().any(|node| has_new_mesh(update, node)) {
        let hierarchy = hierarchy.clone();
        world.entity_mut(update.root()).insert(hierarchy);
    }
}
