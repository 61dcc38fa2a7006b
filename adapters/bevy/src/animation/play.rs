//! The command that plays a clip by name.

use std::time::Duration;

use bevy::animation::{AnimatedBy, RepeatAnimation};
use bevy::prelude::*;

use super::clips::Clips;

/// A command that plays a clip on an object, or on each one below it that has the clip, as for a
/// prefab's holder. What those objects were playing stops, and all others play on.
///
/// ```
/// use std::time::Duration;
///
/// use bevy::prelude::*;
/// use gltf_components_bevy::PlayClip;
///
/// fn start_walking(commands: &mut Commands, character: Entity) {
///     let walk = PlayClip::new("Walk").repeat().fade(Duration::from_millis(250));
///     commands.entity(character).queue(walk);
/// }
///
/// fn slam(commands: &mut Commands, door: Entity) {
///     commands.entity(door).queue(PlayClip::new("Open").reverse().speed(3.0));
/// }
/// ```
#[derive(Clone, Debug)]
pub struct PlayClip {
    name: String,
    repeat: RepeatAnimation,
    speed: f32,
    is_reversed: bool,
    fade: Duration,
}

impl PlayClip {
    /// Plays the clip once, from its start. If it was playing in the other direction, it turns
    /// round where it is.
    pub fn new(name: impl Into<String>) -> Self {
        let (repeat, fade) = (RepeatAnimation::Never, Duration::ZERO);
        Self { name: name.into(), repeat, speed: 1.0, is_reversed: false, fade }
    }

    /// Plays it for ever.
    #[must_use]
    pub fn repeat(self) -> Self {
        Self { repeat: RepeatAnimation::Forever, ..self }
    }

    /// Plays it this many times as fast.
    #[must_use]
    pub fn speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// Plays it from its end to its start.
    #[must_use]
    pub fn reverse(self) -> Self {
        Self { is_reversed: true, ..self }
    }

    /// Blends over from what was playing, in this time.
    #[must_use]
    pub fn fade(self, fade: Duration) -> Self {
        Self { fade, ..self }
    }

    /// Returns `None` if the entity has no player with the clip.
    fn play_on(&self, world: &mut World, entity: Entity) -> Option<()> {
        let clips = world.get::<Clips>(entity)?;
        let (node, clip) = (clips.get(&self.name)?, clips.clip(&self.name)?);
        let duration = world.get_resource::<Assets<AnimationClip>>()?.get(clip)?.duration();
        // Bevy takes a time at the very end for the start.
        let end = duration.next_down().max(0.0);
        let speed = if self.is_reversed { -self.speed } else { self.speed };

        let mut player = world.get_mut::<AnimationPlayer>(entity)?;
        let earlier = player.animation(node).copied();
        let turns = earlier.filter(|earlier| earlier.is_playback_reversed() != (speed < 0.0));
        let start = if speed < 0.0 { end } else { 0.0 };
        let start = turns.map_or(start, |earlier| earlier.seek_time().clamp(0.0, end));
        let fades =
            !self.fade.is_zero() && player.playing_animations().any(|(&other, _)| other != node);
        if !fades {
            player.stop_all();
        }
        let weight = if fades { earlier.map_or(0.0, |earlier| earlier.weight()) } else { 1.0 };
        let playing = player.start(node).resume().set_repeat(self.repeat).set_speed(speed);
        playing.set_weight(weight).set_seek_time(start);
        match fades {
            true => world.entity_mut(entity).insert(Fade { to: node, duration: self.fade }),
            false => world.entity_mut(entity).remove::<Fade>(),
        };
        Some(())
    }
}

impl EntityCommand for PlayClip {
    type Out = ();

    fn apply(self, entity: EntityWorldMut<'_>) {
        let (top, world) = (entity.id(), entity.into_world_mut());
        if !self.speed.is_finite() {
            return error!("cannot play {:?} on {top} at a speed of {}", self.name, self.speed);
        }
        let (mut below, mut others, mut has_played) = (vec![top], Vec::new(), false);
        while let Some(entity) = below.pop() {
            below.extend(world.get::<Children>(entity).into_iter().flatten());
            has_played |= self.play_on(world, entity).is_some();
            let names = world.get::<Clips>(entity).into_iter().flat_map(Clips::names);
            others.extend(names.map(String::from));
        }
        // A bone, or one of several objects that a clip moves together, has its player above it.
        let above = world.get(top).map(|&AnimatedBy(player)| player).filter(|_| !has_played);
        if !has_played && above.and_then(|player| self.play_on(world, player)).is_none() {
            error!("nothing below {top} has the clip {:?}. The clips are {others:?}", self.name);
        }
    }
}

/// A player is on its way to playing only this node.
#[derive(Component)]
pub(super) struct Fade {
    to: AnimationNodeIndex,
    duration: Duration,
}

/// Bevy's `AnimationTransitions` fades only from a clip that was started through it.
pub(super) fn fade(
    mut players: Query<(Entity, &mut AnimationPlayer, &Fade)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (entity, mut player, &Fade { to, duration }) in &mut players {
        let Some(before) = player.animation(to).map(|playing| playing.weight()) else {
            commands.entity(entity).try_remove::<Fade>();
            continue;
        };
        let weight = (before + time.delta().div_duration_f32(duration)).min(1.0);
        let mut others = Vec::new();
        for (&node, playing) in player.playing_animations_mut() {
            if node == to {
                playing.set_weight(weight);
            } else if weight < 1.0 {
                playing.set_weight(playing.weight() * (1.0 - weight) / (1.0 - before));
            } else {
                others.push(node);
            }
        }
        if weight == 1.0 {
            others.into_iter().for_each(|node| _ = player.stop(node));
            commands.entity(entity).try_remove::<Fade>();
        }
    }
}
