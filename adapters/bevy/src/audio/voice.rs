//! A playing clip as a Bevy audio source.
//!
//! Bevy's own spatial audio always fades with the square of the distance, so it cannot follow the
//! law that the artist chose. A voice applies the gain of each ear itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use bevy::audio::Decodable;
use bevy::prelude::*;
use rodio::{ChannelCount, SampleRate, Source};

use super::bank::Clip;

/// The seconds in which a gain goes most of the way to a new value, so that no change clicks.
const SMOOTHING: f32 = 0.01;

/// What an [`Emitter`](super::Emitter) plays, through an `AudioPlayer<Voice>` on its entity.
#[derive(Asset, TypePath, Clone)]
pub struct Voice {
    pub(super) clip: Arc<Clip>,
    pub(super) loops: bool,
    /// A spatial sound comes from one point, so its two channels are mixed.
    pub(super) is_mono: bool,
    pub(super) mix: Arc<Mix>,
}

/// What the game's thread and the audio thread tell each other.
#[derive(Default)]
pub(super) struct Mix {
    /// The bits of three floats: the gains of the left and the right ear, and the speed.
    values: [AtomicU32; 3],
    pub(super) has_ended: AtomicBool,
}

impl Mix {
    pub(super) fn set(&self, [left, right]: [f32; 2], speed: f32) {
        for (slot, value) in self.values.iter().zip([left, right, speed]) {
            // One NaN would poison the whole mix.
            slot.store(if value.is_finite() { value.max(0.0).to_bits() } else { 0 }, Relaxed);
        }
    }

    fn get(&self) -> ([f32; 2], f32) {
        let [left, right, speed] =
            self.values.each_ref().map(|it| f32::from_bits(it.load(Relaxed)));
        ([left, right], speed)
    }
}

impl Decodable for Voice {
    type Decoder = Samples;

    fn decoder(&self) -> Samples {
        Samples { voice: self.clone(), position: 0.0, gains: self.mix.get().0, right: None }
    }
}

/// The samples of a [`Voice`], left and right in turn.
pub struct Samples {
    voice: Voice,
    /// Frames into the clip.
    position: f64,
    gains: [f32; 2],
    /// The second half of the frame whose first has been given.
    right: Option<f32>,
}

impl Samples {
    fn next_frame(&mut self) -> Option<[f32; 2]> {
        let Voice { clip, loops, is_mono, mix } = &self.voice;
        let (at, length) = (self.position as usize, clip.frames.len());
        let Some(&frame) = clip.frames.get(at) else {
            mix.has_ended.store(true, Relaxed);
            return None;
        };
        let next = if *loops || at + 1 < length { clip.frames[(at + 1) % length] } else { frame };
        let frame = Vec2::from(frame).lerp(next.into(), self.position.fract() as f32);
        let frame = if *is_mono { Vec2::splat(frame.element_sum() / 2.0) } else { frame };

        let (target, speed) = mix.get();
        let share = (SMOOTHING * clip.sample_rate.get() as f32).recip().min(1.0);
        self.gains = Vec2::from(self.gains).lerp(target.into(), share).into();
        self.position += f64::from(speed);
        if *loops {
            self.position %= length as f64;
        }
        // At a standstill the one sample would be a constant pressure, not silence.
        Some(if speed > 0.0 { (frame * Vec2::from(self.gains)).into() } else { [0.0; 2] })
    }
}

impl Iterator for Samples {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        self.right.take().or_else(|| {
            let [left, right] = self.next_frame()?;
            self.right = Some(right);
            Some(left)
        })
    }
}

impl Source for Samples {
    fn current_span_len(&self) -> Option<usize> {
        None
    }

    fn channels(&self) -> ChannelCount {
        ChannelCount::MIN.saturating_add(1)
    }

    fn sample_rate(&self) -> SampleRate {
        self.voice.clip.sample_rate
    }

    fn total_duration(&self) -> Option<Duration> {
        None
    }
}
