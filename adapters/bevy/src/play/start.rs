//! Puts the player where Play From Here says.

use bevy::prelude::*;
use gltf_components::glam::Affine3A;

use super::level::{BlenderPlay, place_of_level};
use super::trails::BlenderTrail;
use crate::levels::RootContent;
use crate::transform::{to_transform, world_matrix};

/// A game puts its player on a spawn point some frames after the level has come, through an event,
/// a state or a query for what was added. So the player is held for this many.
const HELD_FRAMES: u8 = 5;

/// Starts this entity at the place that Play From Here gives, and gives it a [`BlenderTrail`].
///
/// It faces along its -Z, and its avian colliders stand on the place. A camera starts at eye height.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
#[require(BlenderTrail)]
pub struct BlenderPlayer;

/// A [`BlenderPlayer`] has been put at the starting place, as happens in each of its first few
/// frames. Observe it if the game keeps its own record of where the player is or looks.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct StartedHere {
    /// The player.
    pub entity: Entity,
}

#[derive(Component)]
pub(super) struct FramesHeld(u8);

type Player<'a> = (Entity, Option<&'a FramesHeld>, Option<&'a RootContent>);

pub(super) fn place_players(
    world: &mut World,
    players: &mut QueryState<Player<'_>, With<BlenderPlayer>>,
) {
    let start = world.get_resource::<BlenderPlay>().and_then(|play| play.start());
    let Some((start, level)) = start.zip(place_of_level(world)) else { return };
    let due = players.iter(world).filter_map(|(entity, held, prefab)| {
        let frames = held.map_or(0, |held| held.0);
        let is_loading = prefab.is_some_and(|content| content.0.is_none());
        (frames < HELD_FRAMES && !is_loading).then_some((entity, frames))
    });
    for (entity, frames) in Vec::from_iter(due) {
        let Ok(mut player) = world.get_entity_mut(entity) else { continue };
        let is_camera = player.insert(FramesHeld(frames + 1)).contains::<Camera>();
        let place = level * if is_camera { start.eye } else { start.feet };
        put(world, entity, place);
        #[cfg(feature = "avian")]
        {
            let lift = crate::avian::depth_below(world, entity, place.translation.y);
            put(world, entity, Affine3A::from_translation([0.0, lift, 0.0].into()) * place);
            crate::avian::rest_at_transforms(world, entity);
        }
        world.trigger(StartedHere { entity });
    }
}

/// Gives an entity this position and rotation in the world. It keeps its scale.
fn put(world: &mut World, entity: Entity, place: Affine3A) {
    let parent = world.get(entity).map(|child: &ChildOf| world_matrix(world, child.parent()));
    let local = to_transform(parent.unwrap_or_default().inverse() * place);
    if let Some(mut transform) = world.get_mut::<Transform>(entity).filter(|_| local.is_finite()) {
        (transform.translation, transform.rotation) = (local.translation, local.rotation);
    }
}
