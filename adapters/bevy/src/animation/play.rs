//! The command that plays a clip by name.

use bevy::prelude::*;

use super::clips::Clips;

/// A command that plays a clip on every player at or below an entity that has it, such as a prefab's
/// holder. What those players were playing stops.
///
/// ```
/// use bevy::prelude::*;
/// use gltf_components_bevy::PlayClip;
///
/// fn start_walking(commands: &mut Commands, character: Entity) {
///     commands.entity(character).queue(PlayClip::new("Walk").repeat());
/// }
/// ```
#[derive(Clone, Debug)]
pub struct PlayClip {
    name: String,
    repeats: bool,
}

impl PlayClip {
    /// Plays the clip once, from its start.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), repeats: false }
    }

    /// Plays it for ever.
    #[must_use]
    pub fn repeat(self) -> Self {
        Self { repeats: true, ..self }
    }
}

impl EntityCommand for PlayClip {
    type Out = ();

    fn apply(self, entity: EntityWorldMut<'_>) {
        let (top, world) = (entity.id(), entity.into_world_mut());
        let (mut below, mut others, mut has_played) = (vec![top], Vec::new(), false);
        while let Some(entity) = below.pop() {
            below.extend(world.get::<Children>(entity).into_iter().flatten());
            let Some(clips) = world.get::<Clips>(entity) else { continue };
            others.extend(clips.names().map(str::to_owned));
            if let Some(node) = clips.get(&self.name)
                && let Some(mut player) = world.get_mut::<AnimationPlayer>(entity)
            {
                let playing = player.stop_all().start(node);
                if self.repeats {
                    playing.repeat();
                }
                has_played = true;
            }
        }
        if !has_played {
            error!("nothing below {top} has the clip {:?}. The clips are {others:?}", self.name);
        }
    }
}
