//! What is known of a car while its distance waits at the place where it left the road.

use serde::{Deserialize, Serialize};

use super::Status;
use super::route::Sighting;

/// How many widths, margins included, a lost car may go along another road and only be crossing
/// it. That allows an angle of 14°.
const CROSSING: f64 = 4.0;
/// A car that is less than this many metres behind the place where it left is back there.
const CAUGHT_UP: f64 = 0.01;

/// One time that a car is lost or on a shortcut. Places count from where it left the road.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Excursion {
    /// Metres driven that count towards coming back further along the road.
    pub(super) earned: f64,
    /// The place that the car was above at the last step, or 0 if it was not above its road.
    pub(super) flown: f64,
    visit: Option<Stay>,
}

/// The car's latest stay on another part of the road.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Stay {
    first_place: f64,
    last_place: f64,
    /// Metres driven since the car left that road again, or `None` while it is on it.
    driven_since: Option<f64>,
}

impl Excursion {
    /// Records a step of `metres` that ended at `nearest`, and returns the car's status.
    pub(super) fn step(&mut self, nearest: &Sighting, metres: f64, slack: f64) -> Status {
        self.earned += metres;
        if !nearest.on_road {
            if let Some(Stay { driven_since, .. }) = &mut self.visit {
                *driven_since.get_or_insert(0.0) += metres;
            }
            return Status::Lost;
        }
        let last_place = nearest.advance;
        let ongoing = self.visit.filter(|visit| visit.driven_since.is_none());
        let first_place = ongoing.map_or(last_place, |visit| visit.first_place);
        self.visit = Some(Stay { first_place, last_place, driven_since: None });
        if (last_place - first_place).abs() > CROSSING * slack {
            self.earned = 0.0;
        }
        Status::Shortcut { skipped: last_place as f32 }
    }

    /// Whether a step of `metres` that ended at `nearby` brings the car back into the race.
    ///
    /// The search reaches further with each metre that the car drives, so it would meet a car that
    /// comes along the road halfway. Such a car has to drive the whole way.
    pub(super) fn ends_at(&self, nearby: &Sighting, metres: f64, slack: f64) -> bool {
        let is_on_its_way = self.visit.is_some_and(|Stay { last_place, driven_since, .. }| {
            let reach = slack + metres + driven_since.unwrap_or(0.0);
            let has_road_left = if last_place < 0.0 {
                nearby.advance < -CAUGHT_UP
            } else {
                // A car that has left the road ahead again may only have brushed it in passing.
                nearby.advance > slack && driven_since.is_none()
            };
            has_road_left && (nearby.advance - last_place).abs() <= reach
        });
        nearby.on_road && !is_on_its_way
    }
}
