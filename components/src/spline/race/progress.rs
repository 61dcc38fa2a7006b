use std::mem::discriminant;
use std::ops::Range;

use glam::Vec3;

use super::excursion::Excursion;
use super::route::{RoutePoint, Sighting};
use super::track::Course;
use super::{Event, Guidance, Rank, Status, Track};
use crate::spline::vector::ours;
use crate::spline::{Frame, Vector};

/// Metres that a car must go the other way to have turned round: more than a bounce off a wall.
const TURNED_ROUND: f64 = 3.0;
/// The share of each metre driven by which a car's `lead` shrinks.
const LEAD_FADE: f64 = 0.25;

/// One car's way round a [`Track`].
///
/// It looks for the car only near where it last was, so a crossing, a bridge or the other leg of
/// a hairpin cannot mislead it, and a step costs the same on a track of any length.
///
/// ```
/// use gltf_components_std::spline::{Curve, Event, Knot, Progress, Track};
/// use glam::Vec3;
///
/// let ring = Curve::closed([Vec3::X, Vec3::Z, -Vec3::X, -Vec3::Z].map(|out| {
///     let handle = out.cross(Vec3::Y) * 27.6;
///     Knot::new(out * 50.0, -handle, handle).with_radius(4.0)
/// }));
/// let track = Track::builder(ring).laps(2).build()?;
///
/// let mut position = track.grid(0, 6.0).position;
/// let mut progress = Progress::new(&track, position);
/// let dt = 1.0 / 60.0;
/// while progress.finish_time().is_none() {
///     let heading = (progress.target(8.0, 0.0) - position).normalize();
///     position += heading * progress.safe_speed(12.0, 9.0) * dt;
///     for event in progress.update(position, dt) {
///         if let Event::Lap { number, lap_time, .. } = event {
///             println!("lap {number}: {lap_time:.3} s");
///         }
///     }
/// }
/// assert_eq!(progress.laps(), 2);
/// # Ok::<(), gltf_components_std::spline::TrackError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Progress<V: Vector = Vec3> {
    pub(super) track: Track<V>,
    pub(super) status: Status,
    /// Where the car was last on the road: on the route, from the start line, and in the world.
    pub(super) spot: RoutePoint,
    pub(super) distance: f64,
    pub(super) last_on_road: Vec3,
    pub(super) branch: Option<usize>,
    /// Two roads that meet at an angle disagree about a car that is off their centre lines. This is
    /// added to the distance that the game sees, so that it does not leap at a junction.
    pub(super) lead: f64,
    pub(super) position: Vec3,
    /// Empty while the car is in the race.
    pub(super) excursion: Excursion,
    /// The furthest it has got in the direction it is going.
    pub(super) furthest: f64,
    pub(super) clock: f64,
    pub(super) lap_began: f64,
    pub(super) lap_times: Vec<f32>,
    pub(super) next_checkpoint: usize,
    /// Whether it had finished at the last update. An edit to the track can finish a race too.
    pub(super) had_finished: bool,
}

impl<V: Vector> Progress<V> {
    /// Starts the clock for a car at a world position, such as a slot of [`Track::grid`].
    ///
    /// Up to half a lap behind the line, its distance is negative and its first lap is yet to
    /// begin. Where two roads cross, it is on the one nearer to the line; if that is
    /// the wrong one, [`respawn`](Self::respawn) it at its distance.
    pub fn new(track: &Track<V>, position: V) -> Self {
        let (layout, position) = (&*track.layout, ours(position));
        let Course { route, line, checkpoints, .. } = layout;
        let Sighting { spot, advance: distance, on_road, branch, .. } =
            find_on_grid(layout, position)
                .unwrap_or_else(|| layout.search_everywhere(position, route.spot(*line)));
        Self {
            track: track.clone(),
            status: if on_road { Status::Racing } else { Status::Lost },
            spot,
            distance,
            last_on_road: position,
            branch,
            lead: 0.0,
            position,
            excursion: Excursion::default(),
            furthest: distance,
            clock: 0.0,
            lap_began: 0.0,
            lap_times: Vec::new(),
            next_checkpoint: checkpoints.partition_point(|&checkpoint| checkpoint < distance),
            had_finished: false,
        }
    }

    /// Follows the car to where it is `dt` seconds later, and returns what happened, in order.
    ///
    /// A step in which nothing happens allocates nothing. A position that is not finite is lost.
    pub fn update(&mut self, position: V, dt: f32) -> Vec<Event> {
        let position = ours(position);
        let dt = if dt.is_finite() { f64::from(dt.max(0.0)) } else { 0.0 };
        let Course { top_speed, slack, .. } = *self.layout();
        let moved = f64::from(position.distance(self.position));
        let step = moved.min(top_speed * dt);
        let nearby = self.look_nearby(position, step);
        let before = self.distance + self.excursion.flown;
        let mut events = Vec::new();
        let status = if self.excursion.ends_at(&nearby, step, slack) {
            let has_turned_off = nearby.branch != self.branch;
            self.lead -= self.lead.clamp(-step * LEAD_FADE, step * LEAD_FADE);
            if has_turned_off && self.status == Status::Racing {
                self.lead += step - nearby.advance;
            }
            self.arrive_at(&nearby, position);
            if has_turned_off
                || moved > step
                || !matches!(self.status, Status::Racing | Status::WrongWay)
            {
                self.rejoin(position);
            }
            self.cross_lines(before..self.distance, dt, &mut events);
            self.direction()
        } else {
            let nearest = self.layout().search_everywhere(position, self.spot);
            let is_flying = nearby.above_road && !nearest.on_road;
            self.excursion.flown = if is_flying { nearby.advance } else { 0.0 };
            if is_flying {
                self.cross_lines(before..self.distance + nearby.advance, dt, &mut events);
            }
            self.excursion.step(&nearest, step, slack)
        };
        let finish = self.finish_time();
        events.extend(finish.filter(|_| !self.had_finished).map(|time| Event::Finished { time }));
        self.had_finished = finish.is_some();
        if discriminant(&status) != discriminant(&self.status) {
            events.push(Event::Status(status));
        }
        (self.status, self.position) = (status, position);
        self.clock += dt;
        events
    }

    /// Puts the car on the centre line at a distance, and returns where the game should put it.
    ///
    /// Pass [`distance`](Self::distance) for where it left the road, or
    /// [`checkpoint_distance`](Self::checkpoint_distance) for its last checkpoint. Nothing is
    /// counted twice. Lines that it is put beyond count at the next update, which is how a game
    /// allows a shortcut. A car stays on its branch if that has the distance. It goes no more than a lap forwards, and a NaN leaves it where it is.
    pub fn respawn(&mut self, distance: f32) -> Frame<V> {
        let Course { route, branches, line, lap_length, .. } = self.layout();
        let wanted = if distance.is_finite() { distance.into() } else { self.distance };
        let distance = wanted.min(self.distance + lap_length);
        let along = line + distance;
        let on_branch = self.branch.map(|index| &branches[index]).and_then(|branch| {
            let since_fork = branch.since_fork(route, along);
            let is_bypassed = (0.0..branch.bypassed).contains(&since_fork);
            is_bypassed.then(|| branch.route.frame(branch.place_for(since_fork)))
        });
        let (spot, frame) = (route.spot(along), on_branch.unwrap_or_else(|| route.frame(along)));
        (self.branch, self.lead) = (on_branch.and(self.branch), 0.0);
        self.arrive(spot, distance, frame.position);
        (self.status, self.position, self.furthest) = (Status::Racing, frame.position, distance);
        frame.cast()
    }

    /// The track that the car is on.
    pub fn track(&self) -> &Track<V> {
        &self.track
    }

    /// Whether the car is racing, going the wrong way, lost or on a shortcut.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Metres from the start line, over all laps. It is negative on the grid.
    pub fn distance(&self) -> f32 {
        (self.distance + self.lead) as f32
    }

    /// The [`distance`](Self::distance) of the last checkpoint or start line that it passed.
    /// On the grid, that is where it is.
    pub fn checkpoint_distance(&self) -> f32 {
        let last = self.next_checkpoint.checked_sub(1).map(|last| self.layout().checkpoints[last]);
        let line = if self.laps() == 0 { self.distance.min(0.0) } else { 0.0 };
        (self.lap_start() + last.unwrap_or(line)) as f32
    }

    /// The index of the checkpoint to pass next, or `None` if the finish line comes first.
    pub fn next_checkpoint(&self) -> Option<usize> {
        Some(self.next_checkpoint).filter(|&next| next < self.layout().checkpoints.len())
    }

    /// How many laps it has completed. Reversing over the line neither takes one nor gives one.
    pub fn laps(&self) -> u32 {
        self.lap_times.len() as u32
    }

    /// The seconds that each completed lap took.
    pub fn lap_times(&self) -> &[f32] {
        &self.lap_times
    }

    /// The car's clock: the sum of every `dt` so far.
    pub fn time(&self) -> f32 {
        self.clock as f32
    }

    /// When it completed the last lap, if it has.
    pub fn finish_time(&self) -> Option<f32> {
        self.has_finished().then_some(self.lap_began as f32)
    }

    /// Its key in the standings: `cars.sort_by_key(|car| car.progress.rank())`.
    pub fn rank(&self) -> Rank {
        match self.has_finished() {
            true => Rank { finish_time: self.lap_began, distance: 0.0 },
            false => Rank { finish_time: f64::INFINITY, distance: self.distance + self.lead },
        }
    }

    /// The index of the branch that it is on, or left the road from. `None` is the main road.
    pub fn branch(&self) -> Option<usize> {
        self.branch
    }

    /// Advice for a driver who means to take a branch the next time that it comes by.
    ///
    /// With `None`, or an index that the track does not have, it keeps to the main road. A car that
    /// is on a branch always follows that to its end.
    pub fn via(&self, branch: impl Into<Option<usize>>) -> Guidance<'_, V> {
        let chosen = branch.into().filter(|&index| index < self.layout().branches.len());
        Guidance::new(self.layout(), self.spot.along(), self.branch, chosen)
    }

    /// A point to steer at, `look_ahead` metres on and `lateral` metres right of the centre line.
    pub fn target(&self, look_ahead: f32, lateral: f32) -> V {
        self.via(None).target(look_ahead, lateral)
    }

    /// The greatest speed from which the car can still take every bend ahead, in m/s.
    ///
    /// See [`Guidance::safe_speed`].
    pub fn safe_speed(&self, grip: f32, braking: f32) -> f32 {
        self.via(None).safe_speed(grip, braking)
    }

    pub(super) fn layout(&self) -> &Course {
        &self.track.layout
    }

    fn has_finished(&self) -> bool {
        self.layout().laps.is_some_and(|laps| self.laps() >= laps)
    }

    fn lap_start(&self) -> f64 {
        f64::from(self.laps()) * self.layout().lap_length
    }

    /// The distance of the next checkpoint or finish line.
    fn next_line(&self) -> f64 {
        let Course { checkpoints, lap_length, .. } = self.layout();
        match self.has_finished() {
            true => f64::INFINITY,
            false => self.lap_start() + checkpoints.get(self.next_checkpoint).unwrap_or(lap_length),
        }
    }

    /// The distance of the next checkpoint, which may be in the next lap. Infinite if none is left.
    fn next_checkpoint_distance(&self) -> f64 {
        let Course { checkpoints, laps, .. } = self.layout();
        let is_last_lap = laps.is_some_and(|laps| self.laps() + 1 >= laps);
        match (self.next_checkpoint(), checkpoints.first()) {
            (Some(_), _) => self.next_line(),
            (None, Some(first)) if !is_last_lap => self.next_line() + first,
            (None, _) => f64::INFINITY,
        }
    }

    /// Searches as much road as the car has earned. Driving off the road earns as much as driving
    /// on it, but does not get it past a checkpoint.
    fn look_nearby(&self, position: Vec3, step: f64) -> Sighting {
        let Course { route, slack, .. } = self.layout();
        let to_checkpoint = (self.next_checkpoint_distance() - self.distance).max(0.0);
        // Further than half a lap, forwards could not be told from backwards.
        let most = if route.loops { route.length / 2.0 } else { route.length };
        let reach = |earned: f64| (slack + step + earned).min(most);
        let earned = self.excursion.earned;
        let reach = [reach(earned), reach(earned.min(to_checkpoint))];
        self.layout().search_near(position, self.spot, self.branch, reach)
    }

    fn arrive_at(&mut self, found: &Sighting, position: Vec3) {
        self.arrive(found.spot, self.distance + found.advance, position);
        self.branch = found.branch;
    }

    fn arrive(&mut self, spot: RoutePoint, distance: f64, position: Vec3) {
        (self.spot, self.distance, self.last_on_road) = (spot, distance, position);
        self.excursion = Excursion::default();
    }

    /// Follows a car that came to its place by some other way than along the road. The ground that
    /// it lost says nothing of its direction, which is judged afresh from here.
    fn rejoin(&mut self, position: Vec3) {
        // The search that found the car may have stopped a little short of it.
        let exact = self.look_nearby(position, 0.0);
        if exact.on_road {
            self.arrive_at(&exact, position);
        }
        self.furthest = self.distance;
    }

    fn direction(&mut self) -> Status {
        let (going, turned, sign) = match self.status {
            Status::WrongWay => (Status::WrongWay, Status::Racing, -1.0),
            _ => (Status::Racing, Status::WrongWay, 1.0),
        };
        let retreat = sign * (self.furthest - self.distance);
        if !(0.0..TURNED_ROUND).contains(&retreat) {
            self.furthest = self.distance;
        }
        if retreat < TURNED_ROUND { going } else { turned }
    }

    /// Counts each line up to the end of a step, timed as if the step was at a steady speed.
    fn cross_lines(&mut self, step: Range<f64>, dt: f64, events: &mut Vec<Event>) {
        while self.next_line() <= step.end {
            let to_line = self.next_line() - step.start;
            let share = if to_line > 0.0 { to_line / (step.end - step.start) } else { 0.0 };
            let crossed = self.clock + share * dt;
            let time = crossed as f32;
            if let Some(index) = self.next_checkpoint() {
                self.next_checkpoint += 1;
                events.push(Event::Checkpoint { index, time });
                continue;
            }
            let lap_time = (crossed - self.lap_began) as f32;
            self.lap_times.push(lap_time);
            (self.lap_began, self.next_checkpoint) = (crossed, 0);
            events.push(Event::Lap { number: self.laps(), time, lap_time });
        }
    }
}

/// Looks in the last quarter of the lap, and just past the line.
fn find_on_grid(layout: &Course, position: Vec3) -> Option<Sighting> {
    let (behind, ahead) = (layout.lap_length / 4.0, layout.slack.min(layout.lap_length / 4.0));
    let mut passes = layout.passes(position, -behind..ahead);
    let nearest = passes.first()?.gap;
    let is_under = |pass: &Sighting| {
        let width = layout.route.frame(layout.line + pass.advance).width;
        pass.gap <= nearest || pass.on_road && pass.gap <= f64::from(width) / 2.0
    };
    // A sighting at the edge of the stretch is only the nearest that the stretch allowed.
    let inside = -behind * 0.999..ahead * 0.999;
    passes.retain(|pass| is_under(pass) && inside.contains(&pass.advance));
    passes.into_iter().min_by(|a, b| a.advance.abs().total_cmp(&b.advance.abs()))
}
