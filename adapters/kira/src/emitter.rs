//! One playing sound: where it is in its clip, and the kira voice that it has while it is heard.

use std::time::Duration;

use glam::Vec3;
use gltf_components_std::sound::Sound;
use kira::sound::PlaybackState;
use kira::sound::static_sound::{StaticSoundData, StaticSoundHandle};
use kira::track::TrackHandle;
use kira::{Decibels, Easing, Panning, PlaybackRate, StartTime, Tween};

use crate::clips::Clip;

/// The amplitude of -60 dB, which kira renders as silence.
const INAUDIBLE: f32 = 0.001;

/// Panning stops short of 1, because a sound in one ear alone is unnatural. At this value the ears
/// are 9.5 dB apart.
const WIDEST_PANNING: f32 = 0.8;

/// Within this many metres a sound drifts to the centre, so it does not flip as it passes through.
const HEAD_RADIUS: f32 = 0.25;

/// kira's work per sample grows with the rate, and a huge one would stall the audio thread.
const HIGHEST_RATE: f32 = 64.0;

/// The run-time state of one node's [`Sound`].
///
/// What is set here is heard after the next [`Soundscape::step`](crate::Soundscape::step),
/// and outlasts a reload.
///
/// ```
/// use gltf_components::{Node, SpawnId};
/// use gltf_components_kira::Soundscape;
///
/// fn rev_engine(sounds: &mut Soundscape, level: SpawnId, car: Node<'_>, throttle: f32) {
///     if let Some(engine) = sounds.emitter(level, car.key()) {
///         engine.set_pitch(1.0 + throttle);
///     }
/// }
/// ```
#[derive(Debug)]
pub struct Emitter {
    sound: Sound,
    /// The event's clip, or `None` if the bank lacks the event.
    clip: Option<Clip>,
    gain: f32,
    pitch: f32,
    /// Seconds into the clip, while playing. Time passes here too when there is no voice.
    cursor: Option<f64>,
    voice: Option<Voice>,
    amplitude: f32,
    panning: f32,
}

impl Emitter {
    /// Starts the clip from its beginning, even if it is playing.
    pub fn play(&mut self) {
        self.voice = None;
        self.cursor = self.clip.is_some().then_some(0.0);
    }

    /// Fades the sound out, within 20 ms.
    pub fn stop(&mut self) {
        self.voice = None;
        self.cursor = None;
    }

    /// Multiplies the authored amplitude. Less than 0, or NaN, counts as 0.
    pub fn set_gain(&mut self, gain: f32) {
        self.gain = gain.max(0.0);
    }

    /// Multiplies the authored pitch and speed. Less than 0, or NaN, counts as 0, which pauses.
    pub fn set_pitch(&mut self, pitch: f32) {
        self.pitch = pitch.max(0.0);
    }

    /// Whether the clip is under way, with a voice or without.
    pub fn is_playing(&self) -> bool {
        self.cursor.is_some()
    }

    /// Whether kira is mixing it: it plays, is in earshot, and has not yielded to louder ones.
    pub fn has_voice(&self) -> bool {
        self.voice.is_some()
    }

    pub(crate) fn new(sound: Sound, clip: Option<Clip>) -> Self {
        let cursor = (sound.autoplay && clip.is_some()).then_some(0.0);
        Self {
            sound,
            clip,
            gain: 1.0,
            pitch: 1.0,
            cursor,
            voice: None,
            amplitude: 0.0,
            panning: 0.0,
        }
    }

    /// Applies an artist's edit. The clip restarts only if a running voice cannot follow the edit.
    pub(crate) fn after_reload(self, sound: Sound, clip: Option<Clip>) -> Self {
        let old = &self.sound;
        let same_voice = old.event == sound.event
            && old.looping == sound.looping
            && old.spatial == sound.spatial;
        if old.autoplay != sound.autoplay || self.clip.is_none() {
            return Self { gain: self.gain, pitch: self.pitch, ..Self::new(sound, clip) };
        }
        let mut emitter = Self { sound, clip, ..self };
        if !same_voice && emitter.is_playing() {
            emitter.play();
        }
        emitter
    }

    /// Works out how the emitter sounds from `position`, in the listener's frame.
    pub(crate) fn update_mix(&mut self, position: Vec3) {
        let distance = position.length();
        let clip_gain = self.clip.as_ref().map_or(0.0, Clip::gain);
        let amplitude = clip_gain * self.gain * self.sound.gain_at(distance);
        let panning = WIDEST_PANNING * position.x / distance.max(HEAD_RADIUS);
        let panning = if self.sound.spatial { panning } else { 0.0 };
        // One NaN would poison the whole mix.
        (self.amplitude, self.panning) =
            if (amplitude + panning).is_finite() { (amplitude, panning) } else { (0.0, 0.0) };
    }

    /// Returns how much the emitter deserves a voice, or `None` if it could not be heard anyway.
    pub(crate) fn priority(&self) -> Option<f32> {
        // A lead of 2 dB keeps two equally loud emitters from trading a voice every frame.
        let lead = if self.has_voice() { 1.26 } else { 1.0 };
        let audible = self.is_playing() && self.amplitude > INAUDIBLE && self.rate() > 0.0;
        audible.then_some(self.amplitude * lead)
    }

    /// Stops the emitter if kira has played its clip to the end.
    pub(crate) fn stop_if_finished(&mut self) {
        if self.voice.as_ref().is_some_and(Voice::has_finished) {
            self.stop();
        }
    }

    /// Plays the next `seconds` on `track`, and starts a voice if the emitter has none.
    pub(crate) fn play_on(&mut self, track: &mut TrackHandle, seconds: f64) {
        let mix = MixSettings {
            volume: Decibels(20.0 * self.amplitude.log10()),
            panning: Panning(self.panning),
            rate: PlaybackRate(self.rate()),
        };
        if let Some(voice) = &mut self.voice {
            voice.set_mix(mix);
        } else if let Some(rest) = self.rest_of_clip() {
            self.voice = Voice::start(track, &rest, mix);
        }
        self.advance(seconds);
    }

    /// Gives up the voice, and moves through the clip by `seconds` without one.
    pub(crate) fn play_silently(&mut self, seconds: f64) {
        self.voice = None;
        self.advance(seconds);
    }

    fn advance(&mut self, seconds: f64) {
        let (Some(cursor), Some(clip)) = (self.cursor, &self.clip) else { return };
        let cursor = cursor + seconds * self.rate();
        self.cursor = if self.sound.looping {
            Some(cursor % clip.seconds())
        } else {
            // The game's clock must not cut off what kira, on its own clock, is still playing.
            (cursor < clip.seconds() || self.has_voice()).then_some(cursor.min(clip.seconds()))
        };
    }

    /// Returns the clip, set to start where the emitter has got to.
    fn rest_of_clip(&self) -> Option<StaticSoundData> {
        let cursor = self.cursor?;
        let rest = self.clip.as_ref()?.data(self.sound.spatial).start_position(cursor);
        // A start in mid-clip fades in so that it does not click. A start from 0 stays sharp.
        let rest = rest.fade_in_tween((cursor > 0.0).then_some(SMOOTHING));
        Some(if self.sound.looping { rest.loop_region(..) } else { rest })
    }

    fn rate(&self) -> f64 {
        f64::from((self.sound.pitch * self.pitch).min(HIGHEST_RATE))
    }
}

/// How every change is faded in. It takes about a frame: long enough that no change clicks, and too
/// short to be heard as a delay.
const SMOOTHING: Tween = Tween {
    start_time: StartTime::Immediate,
    duration: Duration::from_millis(20),
    easing: Easing::Linear,
};

#[derive(Clone, Copy, Debug)]
struct MixSettings {
    volume: Decibels,
    panning: Panning,
    rate: PlaybackRate,
}

/// A sound that kira is mixing. Unlike kira's own handle, it stops when dropped.
#[derive(Debug)]
struct Voice {
    handle: StaticSoundHandle,
    mix: MixSettings,
}

impl Voice {
    /// Starts a voice. Returns `None` while voices that are still fading out fill the track.
    fn start(track: &mut TrackHandle, clip: &StaticSoundData, mix: MixSettings) -> Option<Self> {
        let clip = clip.volume(mix.volume).panning(mix.panning).playback_rate(mix.rate);
        Some(Self { handle: track.play(clip).ok()?, mix })
    }

    /// Sends kira only the settings that differ, since a fade that restarts every frame never ends.
    fn set_mix(&mut self, mix: MixSettings) {
        let old = std::mem::replace(&mut self.mix, mix);
        if mix.volume != old.volume {
            self.handle.set_volume(mix.volume, SMOOTHING);
        }
        if mix.panning != old.panning {
            self.handle.set_panning(mix.panning, SMOOTHING);
        }
        if mix.rate != old.rate {
            self.handle.set_playback_rate(mix.rate, SMOOTHING);
        }
    }

    fn has_finished(&self) -> bool {
        self.handle.state() == PlaybackState::Stopped
    }
}

impl Drop for Voice {
    fn drop(&mut self) {
        self.handle.stop(SMOOTHING);
    }
}
