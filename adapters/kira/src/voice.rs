use std::time::Duration;

use kira::sound::PlaybackState;
use kira::sound::static_sound::{StaticSoundData, StaticSoundHandle};
use kira::track::TrackHandle;
use kira::{Decibels, Easing, Panning, PlaybackRate, StartTime, Tween};

/// About a frame: long enough that no change clicks, too short to lag.
pub(crate) const GLIDE: Tween = Tween {
    start_time: StartTime::Immediate,
    duration: Duration::from_millis(20),
    easing: Easing::Linear,
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mix {
    pub(crate) volume: Decibels,
    pub(crate) panning: Panning,
    pub(crate) rate: PlaybackRate,
}

/// A sound that kira is mixing. Unlike kira's own handle, it stops when dropped.
#[derive(Debug)]
pub(crate) struct Voice {
    handle: StaticSoundHandle,
    mix: Mix,
}

impl Voice {
    /// `None` while voices that are still fading out fill the track.
    pub(crate) fn start(track: &mut TrackHandle, clip: &StaticSoundData, mix: Mix) -> Option<Self> {
        let clip = clip.volume(mix.volume).panning(mix.panning).playback_rate(mix.rate);
        Some(Self { handle: track.play(clip).ok()?, mix })
    }

    /// Sends only what differs, since a glide that is restarted every frame never arrives.
    pub(crate) fn glide_to(&mut self, mix: Mix) {
        let old = std::mem::replace(&mut self.mix, mix);
        if mix.volume != old.volume {
            self.handle.set_volume(mix.volume, GLIDE);
        }
        if mix.panning != old.panning {
            self.handle.set_panning(mix.panning, GLIDE);
        }
        if mix.rate != old.rate {
            self.handle.set_playback_rate(mix.rate, GLIDE);
        }
    }

    pub(crate) fn has_finished(&self) -> bool {
        self.handle.state() == PlaybackState::Stopped
    }
}

impl Drop for Voice {
    fn drop(&mut self) {
        self.handle.stop(GLIDE);
    }
}
