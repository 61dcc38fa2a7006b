//! A car's progress apart from its track, as a saved game holds it.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::Status;
use super::excursion::Excursion;
use super::track::Layout;

/// A [`Progress`](super::Progress) without its track, which belongs to the level and is not saved.
///
/// A serialised `Progress` reads back as this. [`Progress::restore`](super::Progress::restore)
/// then puts it on a track.
// This is stored data: a new field needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedProgress {
    pub(super) track: Bearings,
    pub(super) status: Status,
    pub(super) distance: f64,
    /// A position that is not finite is `None`, since JSON cannot hold it.
    pub(super) last_on_road: Option<Vec3>,
    pub(super) position: Option<Vec3>,
    pub(super) excursion: Excursion,
    pub(super) furthest: f64,
    pub(super) clock: f64,
    pub(super) lap_began: f64,
    pub(super) lap_times: Vec<f32>,
    pub(super) next_checkpoint: usize,
    pub(super) had_finished: bool,
}

/// What is needed of a car's track to find its place on an edited one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Bearings {
    /// How far along the curve the car is, and where the centre line is there.
    pub(super) along: f64,
    centre: Vec3,
    line: f64,
    pub(super) length: f64,
    pub(super) lap_length: f64,
    pub(super) checkpoints: usize,
}

impl Bearings {
    pub(super) fn new(layout: &Layout, along: f64) -> Self {
        let Layout { ref route, line, lap_length, ref checkpoints, .. } = *layout;
        let (centre, checkpoints) = (route.frame(along).position, checkpoints.len());
        Self { along, centre, line, length: route.length, lap_length, checkpoints }
    }

    /// Whether the car's place is on `layout` as it was.
    pub(super) fn hold_for(&self, layout: &Layout) -> bool {
        /// A format may round the last digit of an `f64`. No edit is as small as this many metres.
        const ROUNDING: f64 = 1e-6;

        let now = Self::new(layout, self.along);
        let lengths =
            [self.line - now.line, self.length - now.length, self.lap_length - now.lap_length];
        self.checkpoints == now.checkpoints
            && self.centre.abs_diff_eq(now.centre, 1e-3)
            && lengths.iter().all(|difference| difference.abs() < ROUNDING)
    }
}
