//! Taking a car's progress off its track, for a saved game or an edit, and putting it back on one.

use glam::Vec3;
use serde::{Deserialize, Serialize, Serializer};

use super::excursion::Excursion;
use super::route::Sighting;
use super::track::Course;
use super::{Progress, Status, Track};
use crate::spline::Vector;

/// A [`Progress`] without its track, which belongs to the level and is not saved.
///
/// A serialised `Progress` reads back as this. [`Progress::restore`]
/// then puts it on a track.
// This is stored data: a new field needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedProgress {
    track: Bearings,
    status: Status,
    distance: f64,
    /// A position that is not finite is `None`, since JSON cannot hold it.
    last_on_road: Option<Vec3>,
    position: Option<Vec3>,
    excursion: Excursion,
    furthest: f64,
    clock: f64,
    lap_began: f64,
    lap_times: Vec<f32>,
    next_checkpoint: usize,
    had_finished: bool,
}

/// What is needed of a car's track to find its place on an edited one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Bearings {
    /// How far along the curve the car is, and where the centre line is there.
    along: f64,
    centre: Vec3,
    line: f64,
    length: f64,
    lap_length: f64,
    checkpoints: usize,
}

impl Bearings {
    fn new(layout: &Course, along: f64) -> Self {
        let Course { ref route, line, lap_length, ref checkpoints, .. } = *layout;
        let (centre, checkpoints) = (route.frame(along).position, checkpoints.len());
        Self { along, centre, line, length: route.length, lap_length, checkpoints }
    }

    /// Whether the car's place is on `layout` as it was.
    fn hold_for(&self, layout: &Course) -> bool {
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

impl<V: Vector> Progress<V> {
    /// Moves the race to an edited track, as after a hot reload.
    ///
    /// The car keeps its laps, its times and its place in the world. If the number of checkpoints
    /// is the same it keeps its next one too, and otherwise that is the first ahead of it.
    pub fn set_track(&mut self, track: &Track<V>) {
        let old = Bearings::new(self.layout(), self.spot.along());
        self.track = track.clone();
        self.follow_edit(&old);
    }

    /// What a saved game keeps of it. Serialising the `Progress` itself writes the same.
    pub fn save(&self) -> SavedProgress {
        let finite = |position: Vec3| position.is_finite().then_some(position);
        SavedProgress {
            track: Bearings::new(self.layout(), self.spot.along()),
            status: self.status,
            distance: self.distance,
            last_on_road: finite(self.last_on_road),
            position: finite(self.position),
            excursion: self.excursion.clone(),
            furthest: self.furthest,
            clock: self.clock,
            lap_began: self.lap_began,
            lap_times: self.lap_times.clone(),
            next_checkpoint: self.next_checkpoint,
            had_finished: self.had_finished,
        }
    }

    /// Goes on with a saved race. If the track was edited since, the car moves to it as in
    /// [`set_track`](Self::set_track).
    pub fn restore(track: &Track<V>, saved: SavedProgress) -> Self {
        // No car can be this far ahead of its laps. A damaged save must not count laps for ever.
        let most = (saved.lap_times.len() + 1000) as f64 * track.layout.lap_length;
        let mut progress = Self {
            track: track.clone(),
            status: saved.status,
            spot: track.layout.route.spot(saved.track.along),
            distance: saved.distance,
            last_on_road: saved.last_on_road.unwrap_or(Vec3::NAN),
            branch: None,
            lead: 0.0,
            position: saved.position.unwrap_or(Vec3::NAN),
            excursion: saved.excursion,
            furthest: saved.furthest,
            clock: saved.clock,
            lap_began: saved.lap_began,
            lap_times: saved.lap_times,
            next_checkpoint: saved.next_checkpoint.min(track.layout.checkpoints.len()),
            had_finished: saved.had_finished,
        };
        if saved.track.hold_for(&track.layout) {
            // A save has no branch, since that can be seen from where the car is.
            let (layout, reach) = (progress.layout(), [track.layout.slack; 2]);
            progress.branch =
                layout.search_near(progress.last_on_road, progress.spot, None, reach).branch;
        } else {
            progress.follow_edit(&saved.track);
        }
        progress.distance = progress.distance.min(most);
        progress
    }

    /// Finds the car's place on its track, given where it was on the one before.
    fn follow_edit(&mut self, old: &Bearings) {
        let new = &*self.track.layout;
        let route = &new.route;
        // An edit shifts a place along the curve by about as much as it changes the length.
        let guess = route.spot(old.along * route.length / old.length);
        let reach = new.slack + (route.length - old.length).abs();
        let near = new.search_near(self.last_on_road, guess, self.branch, [reach; 2]);
        let anywhere = new.search_everywhere(self.last_on_road, guess);
        let Sighting { spot, branch, .. } =
            if anywhere.on_road && !near.on_road { anywhere } else { near };

        let expected = self.distance * new.lap_length / old.lap_length;
        let distance = expected + route.shortest(spot.along() - new.line - expected);
        if new.checkpoints.len() != old.checkpoints {
            let into_lap = distance - f64::from(self.laps()) * new.lap_length;
            self.next_checkpoint = new.checkpoints.partition_point(|&at| at < into_lap);
        }
        self.furthest += distance - self.distance;
        (self.spot, self.distance, self.branch) = (spot, distance, branch);
    }
}

impl<V: Vector> Serialize for Progress<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.save().serialize(serializer)
    }
}
