//! The run-time state of each sound, and the system that keeps its voice in step.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gltf_components_std::sound::{Bank, Sound};

use super::bank::{CurrentBank, SoundBank};
use super::files::FileClips;
use super::voice::Voice;
use crate::bind::Authored;
use crate::levels::Levels;
use crate::version::OnRemove;

/// Below -60 dB, a looping sound gives up its voice.
const INAUDIBLE: f32 = 0.001;

/// A sound in one ear alone is unnatural, so a sound at the side is panned only this far.
const WIDEST_PANNING: f32 = 0.8;

/// Within this many metres a sound drifts to the centre.
const HEAD_RADIUS: f32 = 0.25;

type VoiceComponents = (AudioPlayer<Voice>, PlaybackSettings, AudioSink);

/// The run-time state of an object's `sound`. What is set here outlasts a reload.
///
/// ```
/// use bevy::prelude::*;
/// use gltf_components_bevy::audio::Emitter;
///
/// fn rev_engines(mut engines: Query<&mut Emitter>) {
///     engines.iter_mut().for_each(|mut engine| engine.pitch = 1.5);
/// }
/// ```
#[derive(Component, Reflect)]
#[reflect(Component, Default)]
pub struct Emitter {
    /// Multiplies the authored amplitude.
    pub gain: f32,
    /// Multiplies the authored pitch and speed. 0 pauses.
    pub pitch: f32,
    /// It is `None` until the sound's `autoplay` or the game has decided.
    is_playing: Option<bool>,
    /// The `autoplay` that was last seen.
    autoplay: Option<bool>,
    #[reflect(ignore)]
    voice: Option<Voice>,
}

impl Default for Emitter {
    fn default() -> Self {
        Self { gain: 1.0, pitch: 1.0, is_playing: None, autoplay: None, voice: None }
    }
}

impl Emitter {
    /// Starts the clip from its beginning, even if it is playing.
    pub fn play(&mut self) {
        (self.is_playing, self.voice) = (Some(true), None);
    }

    /// Stops the clip.
    pub fn stop(&mut self) {
        (self.is_playing, self.voice) = (Some(false), None);
    }

    /// Whether the clip is under way, in earshot or not.
    pub fn is_playing(&self) -> bool {
        self.is_playing == Some(true)
    }

    /// Follows the artist's `autoplay`, and the end of the clip.
    fn update_state(&mut self, sound: &Sound) {
        let is_edited = self.autoplay.replace(sound.autoplay) == Some(!sound.autoplay);
        if is_edited || self.is_playing.is_none() {
            self.is_playing = Some(sound.autoplay);
        }
        if self.voice.as_ref().is_some_and(|voice| voice.mix.has_ended.load(Ordering::Relaxed)) {
            self.stop();
        }
    }
}

#[derive(SystemParam)]
pub(super) struct Listener<'w, 's> {
    chosen: Query<'w, 's, &'static GlobalTransform, With<SpatialListener>>,
    cameras: Query<'w, 's, (&'static GlobalTransform, &'static Camera), With<Camera3d>>,
}

impl Listener<'_, '_> {
    fn transform(&self) -> Transform {
        let cameras = self.cameras.iter().filter(|(_, camera)| camera.is_active);
        let camera = || cameras.min_by_key(|(_, camera)| camera.order).map(|(at, _)| at);
        self.chosen.iter().next().or_else(camera).copied().unwrap_or_default().compute_transform()
    }
}

/// The gain of each ear for a sound at `position`, in the listener's frame, at constant power.
fn ear_gains(sound: &Sound, is_spatial: bool, position: Vec3) -> [f32; 2] {
    if !is_spatial {
        return [sound.gain; 2];
    }
    let panning = WIDEST_PANNING * position.x / position.length().max(HEAD_RADIUS);
    [1.0 - panning, 1.0 + panning].map(|share| sound.gain_at(position.length()) * share.sqrt())
}

#[derive(SystemParam)]
pub(super) struct Sources<'w, 's> {
    current: Res<'w, CurrentBank>,
    banks: Res<'w, Assets<SoundBank>>,
    files: Query<'w, 's, &'static FileClips>,
    voices: ResMut<'w, Assets<Voice>>,
    /// The events that the bank lacks and that have been logged.
    reported: Local<'s, HashSet<String>>,
}

type EmitterData<'a> =
    (Entity, &'a Authored<Sound>, &'a mut Emitter, &'a GlobalTransform, Has<AudioPlayer<Voice>>);

/// Starts, stops and mixes the voice of each emitter.
pub(super) fn play(
    mut emitters: Query<EmitterData<'_>>,
    listener: Listener,
    mut sources: Sources,
    levels: Levels,
    mut commands: Commands,
) {
    let Sources { current, banks, files, voices, reported } = &mut sources;
    let bank = current.0.as_ref().and_then(|bank| banks.get(bank));
    if current.0.is_some() && bank.is_none() {
        return;
    }
    let listener = listener.transform();
    for (entity, sound, mut emitter, transform, has_player) in &mut emitters {
        emitter.update_state(sound);
        let level = levels.of(entity);
        let from_file = || files.get(level?.root()).ok()?.get(&sound.event);
        let found = bank.and_then(|bank| bank.get(&sound.event));
        let found = found.or_else(|| Some((from_file()?, 1.0)));
        // The level's load has reported a file that cannot be played.
        let is_for_bank = !sound.event.is_empty() && !sound.event.starts_with(Bank::FILE_PREFIX);
        if found.is_none() && bank.is_some() && is_for_bank && reported.insert(sound.event.clone())
        {
            let place = levels.node(entity).map(|node| format!("{}: {node}: ", node.file()));
            error!("{}sound_event: the bank has no {:?}", place.unwrap_or_default(), sound.event);
        }
        // The sound of a level's scene has no place. A prefab's comes from its holder.
        let is_everywhere =
            level.is_some_and(|own| own.root() == entity && !own.level().is_prefab());
        let is_spatial = sound.spatial && !is_everywhere;
        let position =
            listener.rotation.inverse() * (transform.translation() - listener.translation);
        let gain = emitter.gain * found.map_or(0.0, |(_, gain)| gain);
        let gains = ear_gains(sound, is_spatial, position).map(|ear| ear * gain);

        let is_wanted = emitter.is_playing() && (!sound.looping || gains[0] + gains[1] > INAUDIBLE);
        let clip = found.map(|(clip, _)| clip).filter(|_| is_wanted);
        emitter.voice.take_if(|voice| {
            let has_same_clip = clip.is_some_and(|clip| Arc::ptr_eq(clip, &voice.clip));
            !(has_same_clip && voice.loops == sound.looping && voice.is_mono == is_spatial)
        });
        if emitter.voice.is_none() {
            // Bevy stops a sound when its sink is removed.
            if has_player {
                commands.entity(entity).try_remove::<VoiceComponents>();
            }
            let Some(clip) = clip.cloned() else { continue };
            let voice = Voice { clip, loops: sound.looping, is_mono: is_spatial, mix: default() };
            commands.entity(entity).try_insert(AudioPlayer(voices.add(voice.clone())));
            emitter.voice = Some(voice);
        }
        emitter.voice.iter().for_each(|voice| voice.mix.set(gains, sound.pitch * emitter.pitch));
    }
}

/// Ends the sound of an object whose `sound` the artist has removed.
pub(super) fn silence(remove: OnRemove<Authored<Sound>>, mut commands: Commands) {
    commands.entity(remove.entity).try_remove::<(Emitter, VoiceComponents)>();
}
