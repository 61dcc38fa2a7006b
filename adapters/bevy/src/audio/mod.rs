//! Plays the `sound` component through Bevy's audio.
//!
//! Name a bank with [`LevelPlugin::sound_bank`](crate::LevelPlugin::sound_bank); a `file:` sound needs
//! none. Each object with a sound gets an [`Emitter`], which is heard from the entity with Bevy's
//! `SpatialListener`, or else from the first active 3D camera.

mod bank;
mod emitter;
mod files;
mod voice;

use bevy::audio::{AddAudioSource, AudioPlugin};
use bevy::prelude::*;
use gltf_components_std::sound::Sound;

use self::bank::{BankLoader, CurrentBank, SoundBank};
pub use self::emitter::Emitter;
pub use self::voice::{Samples, Voice};
use crate::bind::Authored;
use crate::hook::LevelApp;

pub(crate) struct SoundPlugin {
    /// The asset path of the bank.
    pub(crate) bank: Option<String>,
}

impl Plugin for SoundPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<AudioPlugin>() {
            if self.bank.is_some() {
                warn!("no sound will play: add `LevelPlugin` after Bevy's `AudioPlugin`");
            }
            return;
        }
        app.init_asset::<SoundBank>().register_asset_loader(BankLoader);
        let bank = self.bank.clone().map(|bank| app.world().resource::<AssetServer>().load(bank));
        app.add_audio_source::<Voice>()
            .insert_resource(CurrentBank(bank))
            .add_level_hook(files::FileSounds)
            .register_required_components::<Authored<Sound>, Emitter>()
            .add_observer(emitter::silence)
            .add_systems(PostUpdate, emitter::play.after(TransformSystems::Propagate));
    }
}
