//! Shows marked entities in Blender.

use bevy::prelude::*;

use super::level::{BlenderPlay, place_of_level};
use crate::levels::FindLevels;
use crate::transform::world_matrix;

/// Shows this entity in Blender's viewport during Play, with the trail that it leaves.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
pub struct BlenderTrail;

pub(super) fn update(world: &mut World, marked: &mut QueryState<Entity, With<BlenderTrail>>) {
    let mut shown = Vec::new();
    if let Some(to_level) = place_of_level(world).map(|place| place.inverse()) {
        let describe =
            |entity| (entity, name(world, entity), to_level * world_matrix(world, entity));
        shown.extend(marked.iter(world).map(describe));
    }
    if let Some(mut play) = world.get_resource_mut::<BlenderPlay>() {
        play.0.update(shown);
    }
}

/// The parts of prefabs share their names, so those have their holder's in front.
fn name(world: &World, entity: Entity) -> String {
    let own = world.get::<Name>(entity).map_or_else(|| format!("Entity {entity}"), Name::to_string);
    let holder = world.node_of(entity).and_then(|node| node.holder());
    holder.map_or(own.clone(), |holder| format!("{holder}/{own}"))
}
