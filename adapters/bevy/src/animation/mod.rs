//! Gives each animated object a player, a graph, and its clips by name.

mod automatic;
mod clips;
mod load;
mod play;
mod players;

use bevy::animation::{AnimatedBy, AnimationTargetId};
use bevy::app::AnimationSystems;
use bevy::asset::StrongHandle;
use bevy::prelude::*;
use gltf_components::Changes;
use gltf_components_std::motion::ClipPlayer;

pub use self::automatic::ClipPlayhead;
pub use self::clips::Clips;
use self::load::Motions;
pub use self::play::PlayClip;
use crate::bind::{Authored, BindComponents};
use crate::hook::{LevelApp, LevelHook, LevelLoad, LevelUpdate};
use crate::subset::WeakCache;

pub(crate) struct ClipsPlugin;

impl Plugin for ClipsPlugin {
    fn build(&self, app: &mut App) {
        let play = automatic::play.run_if(resource_exists::<Assets<AnimationClip>>);
        app.bind_wrapped::<ClipPlayer>()
            .register_required_components::<Authored<ClipPlayer>, ClipPlayhead>()
            .add_systems(PostUpdate, (play, play::fade).chain().before(AnimationSystems))
            .add_level_hook(ClipsHook::default());
    }
}

#[derive(Default)]
struct ClipsHook(WeakCache<StrongHandle>);

impl LevelHook for ClipsHook {
    async fn load(&self, load: &mut LevelLoad<'_, '_>) -> Result<(), String> {
        Motions::load(load, self.0.clone()).await
    }

    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        let (new, old) = (update.get::<Motions>(), update.get_old::<Motions>());
        if new.is_none() && old.is_none() {
            return;
        }
        for node in update.level().nodes() {
            let motion = new.and_then(|motions| motions.of(node));
            let before = old.zip(update.before(node)).and_then(|(old, before)| old.of(before));
            if motion != before
                && let Ok(mut entity) = world.get_entity_mut(update.entity(node))
            {
                let player = motion.and_then(|motion| update.level().node(motion.player));
                match motion.zip(player) {
                    Some((motion, player)) => {
                        entity.insert((motion.target, AnimatedBy(update.entity(player))))
                    }
                    None => entity.remove::<(AnimationTargetId, AnimatedBy)>(),
                };
                Clips::attach(&mut entity, motion.map_or(&[], |motion| &motion.clips));
            }
        }
        automatic::apply(world, update);
    }

    fn needs_load(&self, _: &Changes) -> bool {
        false
    }
}
