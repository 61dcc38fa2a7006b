use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

use super::TrackBuilder;
use super::bends::Bends;
use super::route::{Route, Sighting};
use crate::spline::{Curve, Frame};

/// A curve to race on, with its start line, checkpoints and number of laps.
///
/// Distances count from the start line. A closed curve is a loop, and so is an open one whose
/// ends meet. Any other is a sprint from the line to its last knot, and runs straight on past
/// both ends.
///
/// A clone is cheap. See [`Progress`](super::Progress) for an example.
#[derive(Clone)]
pub struct Track(pub(super) Arc<Layout>);

pub(super) struct Layout {
    pub(super) route: Route,
    pub(super) bends: Bends,
    /// How far along the curve the start line is.
    pub(super) line: f64,
    pub(super) lap_length: f64,
    /// Metres after the line, ascending, and no more than a lap.
    pub(super) checkpoints: Vec<f64>,
    pub(super) laps: Option<u32>,
    pub(super) top_speed: f64,
    /// How much further a car may get along the track than it drove, as on the inside of a corner.
    pub(super) slack: f64,
}

impl Layout {
    /// Each time that a `stretch` of road, in metres from the start line, goes by `point`.
    pub(super) fn passes(&self, point: Vec3, stretch: Range<f64>) -> Vec<Sighting> {
        // A road of no width still has to be stepped along.
        let apart = self.slack.max(self.route.length / 1024.0);
        self.route.passes(point, self.line, stretch, apart)
    }
}

impl Track {
    /// Begins a track on a curve in world space.
    pub fn builder(curve: Curve) -> TrackBuilder {
        TrackBuilder::new(curve)
    }

    /// The centre line. Its own distances count from its first knot, not from the start line.
    pub fn curve(&self) -> &Curve {
        &self.0.route.curve
    }

    /// Whether the track leads back to its start.
    pub fn is_loop(&self) -> bool {
        self.0.route.loops
    }

    /// The length of a lap, or of a sprint.
    pub fn lap_length(&self) -> f32 {
        self.0.lap_length as f32
    }

    /// How many laps finish the race, if any number does. A sprint has one.
    pub fn laps(&self) -> Option<u32> {
        self.0.laps
    }

    /// How far after the start line each checkpoint is.
    pub fn checkpoints(&self) -> impl ExactSizeIterator<Item = f32> {
        self.0.checkpoints.iter().map(|&distance| distance as f32)
    }

    /// The road at a distance from the start line, which may be negative or laps ahead.
    pub fn frame(&self, distance: f32) -> Frame {
        self.0.route.frame(self.0.line + f64::from(distance))
    }

    /// A place on the starting grid, counted from 0 for pole position.
    ///
    /// Each slot is `spacing` metres behind the one before, in the middle of the left and the
    /// right half of the road by turns.
    pub fn grid(&self, slot: usize, spacing: f32) -> Frame {
        let frame = self.frame(-spacing * (slot as f32 + 1.0));
        let side = if slot.is_multiple_of(2) { -0.25 } else { 0.25 };
        Frame { position: frame.offset(side * frame.width), ..frame }
    }
}

impl fmt::Debug for Track {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Track")
            .field("is_loop", &self.is_loop())
            .field("lap_length", &self.lap_length())
            .field("laps", &self.0.laps)
            .field("checkpoints", &self.0.checkpoints)
            .finish_non_exhaustive()
    }
}
