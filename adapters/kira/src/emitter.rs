use glam::Vec3;
use gltf_components_std::sound::Sound;
use kira::sound::static_sound::StaticSoundData;
use kira::track::TrackHandle;
use kira::{Decibels, Panning, PlaybackRate};

use crate::clips::Clip;
use crate::voice::{GLIDE, Mix, Voice};

/// -60 dB, which kira renders as silence.
const INAUDIBLE: f32 = 0.001;

/// Stops short of 1, because a sound in one ear alone is unnatural. The ears are 9.5 dB apart.
const WIDEST_PANNING: f32 = 0.8;

/// Within this many metres a sound drifts to the centre, so it does not flip as it passes through.
const HEAD_RADIUS: f32 = 0.25;

/// kira's work per sample grows with the rate, and a huge one would stall the audio thread.
const HIGHEST_RATE: f32 = 64.0;

/// The run-time state of one node's [`Sound`].
///
/// What is set here is heard after the next [`Soundscape::step`](crate::Soundscape::step),
/// and outlasts a reload.
#[derive(Debug)]
pub struct Emitter {
    sound: Sound,
    /// `None` if the bank lacks the event.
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

    /// Takes an artist's edit, and restarts only if a running voice cannot follow it.
    pub(crate) fn edited(self, sound: Sound, clip: Option<Clip>) -> Self {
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
    pub(crate) fn locate(&mut self, position: Vec3) {
        let distance = position.length();
        let clip_gain = self.clip.as_ref().map_or(0.0, Clip::gain);
        let amplitude = clip_gain * self.gain * self.sound.gain_at(distance);
        let panning = WIDEST_PANNING * position.x / distance.max(HEAD_RADIUS);
        let panning = if self.sound.spatial { panning } else { 0.0 };
        // One NaN would poison the whole mix.
        (self.amplitude, self.panning) =
            if (amplitude + panning).is_finite() { (amplitude, panning) } else { (0.0, 0.0) };
    }

    /// The strength of its claim on a voice, if it has any use for one.
    pub(crate) fn priority(&self) -> Option<f32> {
        // A lead of 2 dB keeps two equally loud emitters from trading a voice every frame.
        let lead = if self.has_voice() { 1.26 } else { 1.0 };
        let audible = self.is_playing() && self.amplitude > INAUDIBLE && self.rate() > 0.0;
        audible.then_some(self.amplitude * lead)
    }

    /// Notices a clip that kira has played to its end.
    pub(crate) fn retire_if_finished(&mut self) {
        if self.voice.as_ref().is_some_and(Voice::has_finished) {
            self.stop();
        }
    }

    /// Sounds on `track`, starting a voice if it has none.
    pub(crate) fn sound_on(&mut self, track: &mut TrackHandle, seconds: f64) {
        let mix = Mix {
            volume: Decibels(20.0 * self.amplitude.log10()),
            panning: Panning(self.panning),
            rate: PlaybackRate(self.rate()),
        };
        if let Some(voice) = &mut self.voice {
            voice.glide_to(mix);
        } else if let Some(rest) = self.rest_of_clip() {
            self.voice = Voice::start(track, &rest, mix);
        }
        self.advance(seconds);
    }

    /// Gives up its voice, and keeps time without one.
    pub(crate) fn keep_quiet(&mut self, seconds: f64) {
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

    fn rest_of_clip(&self) -> Option<StaticSoundData> {
        let cursor = self.cursor?;
        let rest = self.clip.as_ref()?.data(self.sound.spatial).start_position(cursor);
        // A start from the top keeps its attack.
        let rest = rest.fade_in_tween((cursor > 0.0).then_some(GLIDE));
        Some(if self.sound.looping { rest.loop_region(..) } else { rest })
    }

    fn rate(&self) -> f64 {
        f64::from((self.sound.pitch * self.pitch).min(HIGHEST_RATE))
    }
}
