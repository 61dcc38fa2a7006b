//! A road that leaves the main road and rejoins it, such as a pit lane.
//!
//! A race is measured along the main road alone. So each place on a branch *stands for* a place on
//! the stretch that the branch bypasses. A few pairs of places are pinned together, and those between
//! two pins are spread evenly.

use glam::Vec3;

use super::TrackError;
use super::bends::Bends;
use super::route::{Route, Sighting};
use crate::spline::{Curve, Frame};

/// Metres between the places at which a branch is compared with the main road, and their most.
const SURVEY_STEP: f64 = 2.0;
const MOST_SURVEYED: f64 = 4096.0;
/// The cosine of 15°. Two roads that are nearer than this to parallel run side by side.
const PARALLEL: f32 = 0.966;
/// Between two pins, distance grows at most this many times faster or slower than on the whole
/// branch. A pin that needs more would make it leap or stall.
const MOST_UNEVEN: f64 = 4.0;

/// A place on a branch, and the one that it stands for. Both count from the fork.
#[derive(Clone, Copy, Debug)]
struct Pin {
    own: f64,
    main: f64,
}

#[derive(Debug)]
pub(super) struct Branch {
    pub(super) route: Route,
    /// Where along the main road it leaves, and how much of that it bypasses.
    pub(super) fork: f64,
    pub(super) bypassed: f64,
    /// How far along it a car on the main road can still turn in.
    pub(super) mouth: f64,
    /// These begin `lead` metres before the fork and end as far past the end, since a junction can
    /// be a corner.
    pub(super) bends: Bends,
    pub(super) lead: f64,
    /// Ascending in both.
    pins: Vec<Pin>,
}

impl Branch {
    /// `lines` are where along `main` the start line and the checkpoints are.
    pub(super) fn new(
        index: usize,
        curve: Curve,
        main: &Route,
        lines: &[f64],
        slack: f64,
    ) -> Result<Self, TrackError> {
        let junctions = |curve: &Curve| {
            [0.0, curve.length()].map(|distance| {
                let end = curve.frame(distance);
                let found = main.search_everywhere(end.position, main.spot(0.0));
                (found.near_road.then_some(found.spot.along()), end)
            })
        };
        let [(Some(first), start), (Some(last), end)] = junctions(&curve) else {
            return Err(TrackError::BranchOffRoad(index));
        };
        // An artist may draw it either way. One that meets the road squarely is taken as drawn.
        let agreement = start.forward.dot(main.frame(first).forward)
            + end.forward.dot(main.frame(last).forward);
        let is_backwards = if main.loops { agreement < -0.5 } else { last < first };
        let (curve, fork, merge) =
            if is_backwards { (curve.reversed(), last, first) } else { (curve, first, last) };
        let bypassed =
            if main.loops { (merge - fork).rem_euclid(main.length) } else { merge - fork };
        let route = Route::new(curve, main.margin);
        if route.loops || !route.length.is_normal() || bypassed < SURVEY_STEP {
            return Err(TrackError::BranchLeadsNowhere(index));
        }

        let joined = |along: f64| with_junctions(&route, main, fork..merge, along - slack);
        let bends = Bends::new(route.length + 2.0 * slack, joined);
        let pins = vec![Pin { own: 0.0, main: 0.0 }, Pin { own: route.length, main: bypassed }];
        let mut branch = Self { route, fork, bypassed, mouth: 0.0, bends, lead: slack, pins };
        branch.survey(main, lines, slack);
        Ok(branch)
    }

    /// Pins the lines where they cross the branch, and then what runs beside the main road.
    fn survey(&mut self, main: &Route, lines: &[f64], slack: f64) {
        let length = self.route.length;
        let count = (length / SURVEY_STEP).ceil().min(MOST_SURVEYED);
        let places = (0..=count as usize).map(|index| index as f64 * length / count);
        let stations: Vec<_> = places.map(|own| (own, self.route.frame(own))).collect();

        for &line in lines {
            if let Some(own) = crossing(&stations, &main.frame(line)) {
                self.pin(Pin { own, main: self.since_fork(main, line) });
            }
        }
        let mut has_parted = false;
        for &(own, frame) in &stations {
            let (guess, reach) = (self.stands_for(own), slack + (length - self.bypassed).abs());
            let from = main.spot(self.fork + guess);
            let beside = main.search_near(frame.position, from, reach, reach);
            let road = main.frame(beside.spot.along());
            if beside.gap <= 2.0 * slack && road.forward.dot(frame.forward) >= PARALLEL {
                self.pin(Pin { own, main: guess + beside.advance });
            }
            has_parted |= beside.gap > f64::from(road.width + frame.width) / 2.0;
            if !has_parted {
                self.mouth = own;
            }
        }
        self.mouth += main.margin;
        // At a junction a car passes from one road to the other, so they must agree there.
        let near = (slack / 2.0).min(length / 4.0).min(self.bypassed / 4.0);
        self.pin(Pin { own: near, main: near });
        self.pin(Pin { own: length - near, main: self.bypassed - near });
    }

    /// Adds a pin, unless it is at odds with those beside it.
    fn pin(&mut self, pin: Pin) {
        let next = self.pins.partition_point(|other| other.own < pin.own);
        let (Some(before), Some(after)) = (self.pins[..next].last(), self.pins.get(next)) else {
            return;
        };
        let mean = self.bypassed / self.route.length;
        let even = mean.min(1.0) / MOST_UNEVEN..=mean.max(1.0) * MOST_UNEVEN;
        let rate = |from: &Pin, to: &Pin| (to.main - from.main) / (to.own - from.own);
        if even.contains(&rate(before, &pin)) && even.contains(&rate(&pin, after)) {
            self.pins.insert(next, pin);
        }
    }

    /// How far after the fork a place on the main road is. On a loop, a place that is not bypassed
    /// counts from the nearer junction, so it is negative shortly before the fork.
    pub(super) fn since_fork(&self, main: &Route, along: f64) -> f64 {
        let middle = self.bypassed / 2.0;
        middle + main.shortest(along - self.fork - middle)
    }

    /// The metres after the fork, on the main road, that a place on the branch stands for.
    fn stands_for(&self, own: f64) -> f64 {
        self.between_pins(own, |pin| (pin.own, pin.main))
    }

    /// The inverse of `stands_for`.
    pub(super) fn place_for(&self, since_fork: f64) -> f64 {
        self.between_pins(since_fork, |pin| (pin.main, pin.own))
    }

    fn between_pins(&self, given: f64, sides: impl Fn(&Pin) -> (f64, f64)) -> f64 {
        let next = self.pins.partition_point(|pin| sides(pin).0 < given);
        let next = next.clamp(1, self.pins.len() - 1);
        let (from, to) = (sides(&self.pins[next - 1]), sides(&self.pins[next]));
        from.1 + (to.1 - from.1) * ((given - from.0) / (to.0 - from.0)).clamp(0.0, 1.0)
    }

    /// Looks for `point` on the branch, as [`Route::search_near`] does from `along` on `main`.
    pub(super) fn search_near(
        &self,
        main: &Route,
        point: Vec3,
        along: f64,
        [behind, ahead]: [f64; 2],
    ) -> Option<Sighting> {
        let since_fork = self.since_fork(main, along);
        let (short, past) = ((-since_fork).max(0.0), (since_fork - self.bypassed).max(0.0));
        if short > ahead || past > behind {
            return None;
        }
        let from = self.route.spot(self.place_for(since_fork));
        let found = self.route.search_near(point, from, behind - past, ahead - short);
        self.on_main(main, found, since_fork)
    }

    pub(super) fn search_everywhere(
        &self,
        main: &Route,
        point: Vec3,
        along: f64,
    ) -> Option<Sighting> {
        let found = self.route.search_everywhere(point, self.route.spot(0.0));
        let found = self.on_main(main, found, self.since_fork(main, along))?;
        Some(Sighting { advance: main.shortest(found.advance), ..found })
    }

    /// A sighting as the place that it stands for. Beyond its ends, a branch is not a road.
    fn on_main(&self, main: &Route, found: Sighting, from: f64) -> Option<Sighting> {
        let own = Some(found.spot.along()).filter(|own| (0.0..=self.route.length).contains(own))?;
        let since_fork = self.stands_for(own);
        let spot = main.spot(self.fork + since_fork);
        Some(Sighting { spot, advance: since_fork - from, ..found })
    }
}

/// The road `along` metres after the fork: the branch, and the main road before and after it.
fn with_junctions(branch: &Route, main: &Route, ends: std::ops::Range<f64>, along: f64) -> Frame {
    let own = along.clamp(0.0, branch.length);
    if own == along {
        return branch.frame(own);
    }
    let junction = if along < 0.0 { ends.start } else { ends.end };
    // A branch may end at the edge of the road, which is no kink in the way of a car.
    let aside = branch.frame(own).position - main.frame(junction).position;
    let frame = main.frame(junction + along - own);
    Frame { position: frame.position + aside, ..frame }
}

/// Where a line across the main road, made longer, first meets a road that is going its way.
fn crossing(stations: &[(f64, Frame)], line: &Frame) -> Option<f64> {
    let past = |frame: &Frame| f64::from((frame.position - line.position).dot(line.forward));
    let crossings = stations.windows(2).filter_map(|pair| {
        let [(from, before), (to, after)] = pair else { return None };
        let (behind, ahead) = (past(before), past(after));
        let own = from + (to - from) * behind / (behind - ahead);
        (behind < 0.0 && ahead >= 0.0).then(|| (own, before.position.distance(line.position)))
    });
    crossings.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(own, _)| own)
}
