//! Moving at a speed along something that has a length: the metres of a curve, or a clip's seconds.

use gltf_components::Property;
use serde::{Deserialize, Serialize};

/// What happens at the end of a curve or a clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Property, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Repeat {
    /// Stops at the end.
    Once,
    /// Starts again from the beginning.
    Loop,
    /// Goes back the same way, and then forwards again.
    BackAndForth,
}

/// How a [`Playhead`] moves. A reload may change it while the playhead goes on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timeline {
    pub(super) length: f32,
    /// Where it starts, measured from the end at which it sets out.
    pub(super) start: f32,
    /// A negative speed sets out from the far end.
    pub(super) speed: f32,
    pub(super) repeat: Repeat,
}

/// How far one object has come. A saved game can hold it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Playhead {
    /// The way from the start, without the whole rounds. An `f32` would drift from frame to frame.
    travelled: f64,
    /// While this is set, the object stands still.
    pub is_paused: bool,
}

impl Timeline {
    /// Where `playhead` is: from 0 to the length.
    pub fn position(&self, playhead: Playhead) -> f32 {
        let (length, way) = (f64::from(self.length), f64::from(self.start) + playhead.travelled);
        let along = match self.repeat {
            _ if length <= 0.0 => 0.0,
            Repeat::Once => way.clamp(0.0, length),
            Repeat::Loop => way.rem_euclid(length),
            Repeat::BackAndForth => length - (way.rem_euclid(2.0 * length) - length).abs(),
        };
        (if self.speed < 0.0 { length - along } else { along }) as f32
    }

    /// Moves `playhead` on. Returns whether it has looped from the end to the beginning.
    pub fn advance(&self, playhead: &mut Playhead, seconds: f32) -> bool {
        let (length, start) = (f64::from(self.length), f64::from(self.start));
        let step = f64::from(self.speed.abs()) * f64::from(seconds);
        if playhead.is_paused || length <= 0.0 || !step.is_finite() {
            return false;
        }
        let (before, after) = (start + playhead.travelled, start + playhead.travelled + step);
        playhead.travelled = match self.repeat {
            Repeat::Once => after.clamp(0.0, length) - start,
            Repeat::Loop => (after - start).rem_euclid(length),
            Repeat::BackAndForth => (after - start).rem_euclid(2.0 * length),
        };
        self.repeat == Repeat::Loop && before.div_euclid(length) != after.div_euclid(length)
    }
}
