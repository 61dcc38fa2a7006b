//! Plays the `sound` component through Bevy's audio.
//!
//! Name a bank with [`LevelPlugin::sound_bank`](crate::LevelPlugin::sound_bank). Each object with a
//! sound then gets an [`Emitter`], which is heard from the entity with Bevy's `SpatialListener`, or
//! else from the first active 3D camera.

mod bank;
mod emitter;
mod voice;

use bevy::audio::{AddAudioSource, AudioPlugin};
use bevy::prelude::*;
use gltf_components_std::sound::Sound;

use self::bank::{BankLoader, SoundBank};
pub use self::emitter::Emitter;
pub use self::voice::{Samples, Voice};
use crate::Authored;

#[derive(Resource)]
struct CurrentBank(Handle<SoundBank>);

pub(crate) fn build(app: &mut App, bank: Option<String>) {
    let Some(bank) = bank else { return };
    if !app.is_plugin_added::<AudioPlugin>() {
        return warn!("no sound will play: add `LevelPlugin` after Bevy's `AudioPlugin`");
    }
    app.init_asset::<SoundBank>().register_asset_loader(BankLoader);
    let bank = app.world().resource::<AssetServer>().load(bank);
    app.add_audio_source::<Voice>()
        .insert_resource(CurrentBank(bank))
        .register_required_components::<Authored<Sound>, Emitter>()
        .add_observer(emitter::silence)
        .add_systems(PostUpdate, emitter::play.after(TransformSystems::Propagate));
}
