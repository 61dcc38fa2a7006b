//! Moves each object that has a `spline_follower` along its curve.

use std::collections::HashSet;

use bevy::app::AnimationSystems;
use bevy::prelude::*;
use gltf_components_std::motion::{FollowerPath, Playhead, SplineFollower};
use gltf_components_std::spline::Spline;

use crate::bind::{Authored, BindComponents};
use crate::hook::{LevelApp, LevelHook, LevelUpdate};
use crate::levels::{InLevel, Levels};
use crate::transform::{to_matrix, to_transform};

/// How far an object with a `spline_follower` has come. Pause it, save it or set it here. It
/// outlasts a reload.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut)]
#[require(FollowerRoute)]
pub struct FollowerPlayhead(pub Playhead);

/// A follower's path, with the entity of its curve. It is worked out again whenever it is `None`.
#[derive(Component, Default)]
struct FollowerRoute(Option<(FollowerPath, Entity)>);

pub(crate) struct FollowerPlugin;

impl Plugin for FollowerPlugin {
    fn build(&self, app: &mut App) {
        let systems = (find_routes, follow).chain().in_set(AnimationSystems);
        // Where an object both follows and plays a clip, the curve wins.
        #[cfg(feature = "animation")]
        let systems = systems.after(bevy::animation::animate_targets);
        app.bind_wrapped::<SplineFollower>()
            .register_required_components::<Authored<SplineFollower>, FollowerPlayhead>()
            .add_systems(PostUpdate, systems.before(TransformSystems::Propagate))
            .add_level_hook(Self);
    }
}

impl LevelHook for FollowerPlugin {
    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        let Some(changes) = update.changes() else { return };
        let ended = changes.changed::<SplineFollower>();
        for node in ended.filter(|node| node.get::<SplineFollower>().is_none()) {
            if let Ok(mut entity) = world.get_entity_mut(update.entity(node)) {
                entity.remove::<(FollowerPlayhead, FollowerRoute)>();
                entity.insert(to_transform(node.local_transform()));
            }
        }
        // The followers of other roots may use this level's curves.
        let edited = changes.moved().chain(changes.reparented()).chain(changes.changed::<Spline>());
        let edited = HashSet::<_>::from_iter(edited.map(|node| update.entity(node)));
        for (entity, mut route) in world.query::<(Entity, &mut FollowerRoute)>().iter_mut(world) {
            route.0.take_if(|(_, curve)| edited.contains(&entity) || edited.contains(curve));
        }
    }
}

fn find_routes(
    mut followers: Query<(Entity, Ref<Authored<SplineFollower>>, &mut FollowerRoute)>,
    members: Query<&InLevel>,
    levels: Levels,
    transforms: TransformHelper,
) {
    let place_of_level = |member| {
        let root = transforms.compute_global_transform(members.get(member).ok()?.root()).ok()?;
        Some(to_matrix(root.compute_transform()))
    };
    for (entity, follower, mut route) in &mut followers {
        let find = || {
            let curve = levels.resolve(entity, &follower.curve)?;
            let (node, spline) = (levels.node(entity)?, levels.node(curve)?);
            let mut placement = spline.world_transform();
            if members.get(entity).ok() != members.get(curve).ok() {
                placement = place_of_level(entity)?.inverse() * place_of_level(curve)? * placement;
            }
            let spline = spline.get().filter(|_| placement.is_finite())?;
            Some((follower.0.path(node, spline, placement), curve))
        };
        if follower.is_changed()
            || route.0.as_ref().is_none_or(|(_, curve)| !members.contains(*curve))
        {
            route.0 = find();
        }
    }
}

fn follow(
    mut followers: Query<
        (&FollowerRoute, &mut FollowerPlayhead, &mut Transform),
        With<Authored<SplineFollower>>,
    >,
    time: Res<Time>,
) {
    for (route, mut playhead, mut transform) in &mut followers {
        if let Some((path, _)) = &route.0 {
            path.advance(&mut playhead, time.delta_secs());
            *transform = to_transform(path.local_transform(playhead.0));
        }
    }
}
