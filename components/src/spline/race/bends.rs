use std::ops::Range;

use crate::spline::Frame;

/// Stations stand a metre apart, but a route has no fewer and no more than these.
const FEWEST_STATIONS: f64 = 256.0;
const MOST_STATIONS: f64 = 65_536.0;

/// How sharply a route turns, at evenly spaced stations.
///
/// A turn is measured between chords as long as half the road is wide. On an arc that is the
/// curvature. Unlike the curvature it also sees a corner between two straights, and does not call
/// a halt at a zero handle.
#[derive(Debug)]
pub(super) struct Bends {
    stations: Vec<Station>,
    spacing: f64,
    pub(super) widest: f64,
}

#[derive(Debug)]
struct Station {
    /// Infinite on a straight.
    radius: f32,
    /// How far to either side the radius was measured.
    reach: f32,
}

/// What a car can do: accelerations in m/s², and a speed.
#[derive(Clone, Copy)]
pub(super) struct CarAbility {
    pub(super) grip: f64,
    pub(super) braking: f64,
    pub(super) top: f64,
}

impl Bends {
    /// `frame` is the road at a distance, which may be a little before its start or past its end.
    pub(super) fn new(length: f64, frame: impl Fn(f64) -> Frame) -> Self {
        let count = length.ceil().clamp(FEWEST_STATIONS, MOST_STATIONS);
        let spacing = length / count;
        let mut widest = 0.0_f64;
        let survey = |index: usize| {
            let along = index as f64 * spacing;
            let here = frame(along);
            widest = widest.max(here.width.into());
            // Chords of more than a small part of a loop would cut across it.
            let reach = (f64::from(here.width) / 2.0).min(length / 16.0).max(spacing);
            let arriving = here.position - frame(along - reach).position;
            let leaving = frame(along + reach).position - here.position;
            let turn = arriving.cross(leaving).dot(here.up).atan2(arriving.dot(leaving));
            Station { radius: reach as f32 / turn.abs(), reach: reach as f32 }
        };
        let stations = (0..count as usize).map(survey).collect();
        Self { stations, spacing, widest }
    }

    /// The greatest speed at `along` from which every bend of a later `stretch` can still be taken.
    pub(super) fn speed(
        &self,
        along: f64,
        stretch: Range<f64>,
        loops: bool,
        car: CarAbility,
    ) -> f64 {
        let (CarAbility { grip, braking, top }, count) = (car, self.stations.len());
        let [first, end] = [stretch.start, stretch.end].map(|at| (at / self.spacing) as usize);
        let mut limit_squared = top * top;
        for index in first..end.min(if loops { first + count } else { count }) {
            let Station { radius, reach } = self.stations[index % count];
            let ahead = index as f64 * self.spacing - along;
            // The square of the speed that can be shed on the way to a point.
            let shed = |before: f64| 2.0 * braking * (ahead - before).max(0.0);
            if shed(self.widest.max(self.spacing)) >= limit_squared {
                break;
            }
            limit_squared = limit_squared.min(grip * f64::from(radius) + shed(reach.into()));
        }
        limit_squared.sqrt()
    }
}
