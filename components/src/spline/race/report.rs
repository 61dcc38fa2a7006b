use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// How a car stands with the track.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Status {
    /// On the road, and not going backwards.
    Racing,
    /// On the road, and it has gone 3 m backwards. Going 3 m forwards ends this.
    WrongWay,
    /// Away from any road, or high above it. Its distance waits where it left.
    Lost,
    /// On a part of the road that it did not drive to. Its distance waits where it left, until it
    /// goes back there or the game calls [`respawn`](super::Progress::respawn).
    Shortcut {
        /// Metres from where it left to where it is, the shorter way round. Negative is behind.
        skipped: f32,
    },
}

/// Something that happened during a step.
///
/// Times are seconds on the car's clock, at the moment within the step when it crossed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// It passed the checkpoint that was next.
    #[non_exhaustive]
    Checkpoint {
        /// Which, from 0.
        index: usize,
        /// When.
        time: f32,
    },
    /// It completed a lap.
    #[non_exhaustive]
    Lap {
        /// Which, from 1.
        number: u32,
        /// When.
        time: f32,
        /// How long the lap took. The first includes the run from the grid to the line.
        lap_time: f32,
    },
    /// It completed the last lap. No checkpoints or laps follow.
    #[non_exhaustive]
    Finished {
        /// When.
        time: f32,
    },
    /// Its status changed to this.
    Status(Status),
}

/// A key that sorts cars into their standings, the leader first.
///
/// Those that have finished come in the order in which they did, and then the rest by distance.
#[derive(Clone, Copy, Debug)]
pub struct Rank {
    /// Infinite until it finishes.
    pub(super) finish_time: f64,
    /// Zero once it has.
    pub(super) distance: f64,
}

impl Ord for Rank {
    fn cmp(&self, other: &Self) -> Ordering {
        self.finish_time
            .total_cmp(&other.finish_time)
            .then(other.distance.total_cmp(&self.distance))
    }
}

impl PartialOrd for Rank {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Rank {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Rank {}
