//! Makes avian's `ColliderConstructorHierarchy` wait for a level, as it does for a Bevy scene.

use avian3d::prelude::*;
use bevy::prelude::*;

use crate::LevelRoot;
use crate::sync::RootState;
use crate::update::Update;

/// avian would use the original at once, on a root that has no children yet, and then remove it.
#[derive(Component)]
struct Held(ColliderConstructorHierarchy);

pub(super) fn hold_until_spawned(
    add: On<Insert, (ColliderConstructorHierarchy, LevelRoot)>,
    roots: Query<(&ColliderConstructorHierarchy, &RootState)>,
    mut commands: Commands,
) {
    let Ok((hierarchy, state)) = roots.get(add.entity) else { return };
    let mut root = commands.entity(add.entity);
    root.try_insert(Held(hierarchy.clone()));
    if state.spawned.is_none() {
        root.try_remove::<ColliderConstructorHierarchy>();
    }
}

/// Hands the constructor to avian after a spawn, and after a reload that brings an object or a mesh.
pub(super) fn release(world: &mut World, update: &Update<'_>) {
    let Some(Held(hierarchy)) = world.get(update.root) else { return };
    let is_needed = update.old.is_none_or(|(old, _)| {
        update.new.level.nodes().any(|node| {
            let look = update.new.looks.nodes.get(node.index());
            update.before(node).is_none_or(|before| {
                let old = old.looks.nodes.get(before.index());
                old.zip(look).is_some_and(|(old, look)| !old.has_same_mesh(look))
            })
        })
    });
    if is_needed {
        let hierarchy = hierarchy.clone();
        world.entity_mut(update.root).insert(hierarchy);
    }
}
