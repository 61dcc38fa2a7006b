use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

use super::bends::Bends;
use super::branch::Branch;
use super::route::{Route, RoutePoint, Sighting};
use crate::spline::{Curve, Frame, Vector};

/// A curve to race on, with its start line, checkpoints and number of laps.
///
/// Distances count from the start line. A closed curve is a loop, and so is an open one whose
/// ends meet. Any other is a sprint from the line to its last knot, and runs straight on past
/// both ends.
///
/// A clone is cheap. See [`Progress`](super::Progress) for an example.
#[derive(Clone)]
pub struct Track<V = Vec3> {
    pub(super) layout: Arc<Course>,
    /// The layout's curves in the game's vectors: the main road, and then the branches.
    pub(super) curves: Arc<[Curve<V>]>,
}

pub(super) struct Course {
    pub(super) route: Route,
    pub(super) bends: Bends,
    pub(super) branches: Vec<Branch>,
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

impl Course {
    /// Each time that a `stretch` of road, in metres from the start line, goes by `point`.
    pub(super) fn passes(&self, point: Vec3, stretch: Range<f64>) -> Vec<Sighting> {
        // A road of no width still has to be stepped along.
        let apart = self.slack.max(self.route.length / 1024.0);
        self.route.passes(point, self.line, stretch, apart)
    }

    /// [`Route::search_near`] on every road, for a car that was on the branch `on`.
    pub(super) fn search_near(
        &self,
        point: Vec3,
        from: RoutePoint,
        on: Option<usize>,
        reach: [f64; 2],
    ) -> Sighting {
        let on_main = self.route.search_near(point, from, reach[0], reach[1]);
        self.best(on_main, on, |branch| branch.search_near(&self.route, point, from.along(), reach))
    }

    pub(super) fn search_everywhere(&self, point: Vec3, from: RoutePoint) -> Sighting {
        let on_main = self.route.search_everywhere(point, from);
        self.best(on_main, None, |branch| {
            branch.search_everywhere(&self.route, point, from.along())
        })
    }

    /// Where roads overlap, a car stays on the one that it was `on` until it is past its edge.
    fn best(
        &self,
        on_main: Sighting,
        on: Option<usize>,
        search: impl Fn(&Branch) -> Option<Sighting>,
    ) -> Sighting {
        let rank = |found: &Sighting| {
            let road = found.branch.map_or(&self.route, |index| &self.branches[index].route);
            (!found.on_road, !found.above_road, road.beyond_edge(found), found.branch != on)
        };
        let on_branches = self.branches.iter().enumerate().filter_map(|(index, branch)| {
            search(branch).map(|found| Sighting { branch: Some(index), ..found })
        });
        on_branches
            .fold(on_main, |best, found| if rank(&found) < rank(&best) { found } else { best })
    }
}

impl<V: Vector> Track<V> {
    /// The centre line. Its own distances count from its first knot, not from the start line.
    pub fn curve(&self) -> &Curve<V> {
        &self.curves[0]
    }

    /// Every road, as a [`Minimap`](crate::spline::Minimap) draws them: [`curve`](Self::curve), and
    /// then each branch, in the direction of the race.
    pub fn curves(&self) -> &[Curve<V>] {
        &self.curves
    }

    /// Whether the track leads back to its start.
    pub fn is_loop(&self) -> bool {
        self.layout.route.loops
    }

    /// The length of a lap, or of a sprint.
    pub fn lap_length(&self) -> f32 {
        self.layout.lap_length as f32
    }

    /// How many laps finish the race, if any number does. A sprint has one.
    pub fn laps(&self) -> Option<u32> {
        self.layout.laps
    }

    /// How far after the start line each checkpoint is.
    pub fn checkpoints(&self) -> impl ExactSizeIterator<Item = f32> {
        self.layout.checkpoints.iter().map(|&distance| distance as f32)
    }

    /// The road at a distance from the start line, which may be negative or laps ahead.
    pub fn frame(&self, distance: f32) -> Frame<V> {
        self.layout.route.frame(self.layout.line + f64::from(distance)).cast()
    }

    /// A place on the starting grid, counted from 0 for pole position.
    ///
    /// Each slot is `spacing` metres behind the one before, in the middle of the left and the
    /// right half of the road by turns.
    pub fn grid(&self, slot: usize, spacing: f32) -> Frame<V> {
        let frame = self.frame(-spacing * (slot as f32 + 1.0));
        let side = if slot.is_multiple_of(2) { -0.25 } else { 0.25 };
        Frame { position: frame.offset(side * frame.width), ..frame }
    }
}

impl<V: Vector> fmt::Debug for Track<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Track")
            .field("is_loop", &self.is_loop())
            .field("lap_length", &self.lap_length())
            .field("laps", &self.layout.laps)
            .field("checkpoints", &self.layout.checkpoints)
            .field("branches", &self.layout.branches.len())
            .finish_non_exhaustive()
    }
}
