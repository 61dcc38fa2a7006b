//! Plays the clip of each object that has an `animation_player`.
//!
//! Bevy's player cannot go back and forth, so the clip stays paused there, and is set to the time of
//! the object's playhead in each frame. Once the game plays anything on that player, it is the game's.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use gltf_components::{Level, Node};
use gltf_components_std::motion::{ClipPlayer, Playhead};

use super::clips::Clips;
use super::load::{Motions, clip_name};
use crate::bind::Authored;
use crate::hook::LevelUpdate;
use crate::transform::to_transform;

/// How far an object with an `animation_player` has come. Pause it, save it or set it here. It
/// outlasts a reload.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut)]
pub struct ClipPlayhead(pub Playhead);

/// The players that an object's `animation_player` drives, each with the name of the clip.
#[derive(Component)]
pub(super) struct Driven(Vec<(Entity, String)>);

/// For the index of each node with a player that is driven: the node that drives it, and the clip.
/// A later node wins, so an object's own `animation_player` does over its holder's.
fn driven<'a>(level: &'a Level, motions: Option<&Motions>) -> BTreeMap<usize, (Node<'a>, String)> {
    let mut driven = BTreeMap::new();
    for (owner, component) in level.query::<ClipPlayer>() {
        for clip in component.clips(owner) {
            let own = clip
                .nodes()
                .filter(|&node| node == owner || node.ancestors().any(|up| up == owner));
            let players = own.filter_map(|node| level.node(motions?.of(node)?.player));
            let name = clip_name(clip.name(), clip.gltf_index());
            driven.extend(players.map(|player| (player.index(), (owner, name.clone()))));
        }
    }
    driven
}

/// Starts the clips that are new, and stops those that the artist has taken away.
pub(super) fn apply(world: &mut World, update: &LevelUpdate<'_>) {
    let level = update.level();
    let old = update.old_level().map(|old| (old, driven(old, update.get_old())));
    let new = driven(level, update.get());

    let mut running = BTreeSet::new();
    for (old, at, (owner, name)) in
        old.iter().flat_map(|(old, all)| all.iter().map(move |(at, by)| (old, at, by)))
    {
        if let Some(Ok(mut owner)) =
            level.node(owner.key()).map(|now| world.get_entity_mut(update.entity(now)))
        {
            owner.remove::<Driven>();
        }
        let Some(player) = old.node_at(*at).and_then(|player| level.node(player.key())) else {
            continue;
        };
        if new.get(&player.index()).is_some_and(|(_, now)| now == name) {
            running.insert(player.index());
        } else {
            stop(world, update, player, name);
        }
    }
    for (at, (owner, name)) in new {
        let Some(player) = level.node_at(at).map(|player| update.entity(player)) else { continue };
        if let Some(node) = world.get::<Clips>(player).and_then(|clips| clips.get(&name))
            && let Some(mut player) = world.get_mut::<AnimationPlayer>(player)
            && !running.contains(&at)
        {
            player.stop_all().start(node).pause();
        }
        if let Ok(mut owner) = world.get_entity_mut(update.entity(owner)) {
            owner.entry().or_insert(Driven(Vec::new())).get_mut().0.push((player, name));
        }
    }
}

/// Ends a clip that was driven, and puts what it moved back where the artist has it.
fn stop(world: &mut World, update: &LevelUpdate<'_>, player: Node<'_>, name: &str) -> Option<()> {
    let entity = update.entity(player);
    let clip = world.get::<Clips>(entity)?.node(name)?;
    let mut playing = world.get_mut::<AnimationPlayer>(entity)?;
    playing.animation(clip).filter(|clip| clip.is_paused())?;
    playing.stop(clip);
    for node in player.descendants().chain([player]) {
        let mut clips = update.before(node).into_iter().flat_map(Node::clips);
        let is_own = update
            .get_old::<Motions>()
            .zip(update.before(node))
            .and_then(|(all, before)| all.of(before));
        if is_own.is_some_and(|motion| motion.player == player.key())
            && clips.any(|clip| clip_name(clip.name(), clip.gltf_index()) == name)
            && let Ok(mut moved) = world.get_entity_mut(update.entity(node))
        {
            moved.insert(to_transform(node.local_transform()));
        }
    }
    Some(())
}

pub(super) fn play(
    mut owners: Query<(&Authored<ClipPlayer>, &Driven, &mut ClipPlayhead)>,
    mut players: Query<(&Clips, &mut AnimationPlayer)>,
    assets: Res<Assets<AnimationClip>>,
    time: Res<Time>,
) {
    for (component, Driven(driven), mut playhead) in &mut owners {
        let duration = |(player, name): &(_, String)| {
            Some(assets.get(players.get(*player).ok()?.0.clip(name)?)?.duration())
        };
        let timeline = component.timeline(driven.iter().filter_map(duration).fold(0.0, f32::max));
        timeline.advance(&mut playhead, time.delta_secs());
        for (player, name) in driven {
            if let Ok((clips, mut player)) = players.get_mut(*player)
                && let Some(playing) = clips.get(name).and_then(|node| player.animation_mut(node))
                && playing.is_paused()
            {
                playing.set_seek_time(timeline.position(playhead.0));
            }
        }
    }
}
