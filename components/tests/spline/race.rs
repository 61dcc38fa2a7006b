use std::f32::consts::TAU;

use glam::{Vec3, vec3};
use gltf_components_std::spline::{Curve, Event, Progress, Status, Track};

use super::shapes::{circle, corner, figure_of_eight, stadium, straight};
use super::{assert_at, assert_near};

/// Every car does 20 m/s, in steps of up to 0.7 m, so that no line falls on the end of a step.
pub(super) const SPEED: f32 = 20.0;
pub(super) const STEP: f32 = 0.7;

/// A car that is carried along, and the events that it caused.
pub(super) struct Car {
    pub(super) progress: Progress,
    pub(super) events: Vec<Event>,
    position: Vec3,
}

impl Car {
    pub(super) fn at(track: &Track, distance: f32) -> Self {
        let position = track.frame(distance).position;
        Self { progress: Progress::new(track, position), events: Vec::new(), position }
    }

    pub(super) fn step(&mut self, position: Vec3, dt: f32) {
        self.position = position;
        self.events.extend(self.progress.update(position, dt));
    }

    /// Drives along the road, and checks that progress keeps up at every step.
    #[track_caller]
    pub(super) fn follow(&mut self, to: f32, lateral: f32) {
        let (track, from) = (self.progress.track().clone(), self.progress.distance());
        let steps = ((to - from).abs() / STEP).ceil();
        for step in 1..=steps as u32 {
            let distance = from + (to - from) * step as f32 / steps;
            self.step(track.frame(distance).offset(lateral), (to - from).abs() / steps / SPEED);
            assert_near(self.progress.distance(), distance, 0.01);
        }
    }

    /// Drives in straight lines, whatever lies between.
    pub(super) fn cut<const N: usize>(&mut self, waypoints: [Vec3; N]) {
        for to in waypoints {
            let (from, metres) = (self.position, self.position.distance(to));
            let steps = (metres / STEP).ceil();
            for step in 1..=steps as u32 {
                self.step(from.lerp(to, step as f32 / steps), metres / steps / SPEED);
            }
        }
    }

    /// The events so far, in short.
    pub(super) fn story(&self) -> String {
        let tell = |event: &Event| match *event {
            Event::Checkpoint { index, .. } => format!("c{index}"),
            Event::Lap { number, .. } => format!("lap{number}"),
            Event::Finished { .. } => "finished".into(),
            Event::Status(Status::Shortcut { .. }) => "Shortcut".into(),
            Event::Status(status) => format!("{status:?}"),
            _ => unreachable!(),
        };
        self.events.iter().map(tell).collect::<Vec<_>>().join(" ")
    }
}

pub(super) fn with_checkpoints<const N: usize>(curve: Curve, distances: [f32; N]) -> Track {
    let positions = distances.map(|distance| curve.frame(distance).position);
    let builder = Track::builder(curve).checkpoints(positions);
    builder.clone().laps(2).build().or_else(|_| builder.build()).unwrap()
}

#[test]
fn a_race_from_the_grid_is_timed_within_each_step() {
    let (track, lap) = (with_checkpoints(circle(50.0), [100.0, 200.0]), TAU * 50.0);
    let mut car = Car::at(&track, -10.0);
    assert_near(car.progress.distance(), -10.0, 1e-3);
    car.follow(3.5 * lap, 0.0);
    assert_eq!(car.story(), "c0 c1 lap1 c0 c1 lap2 finished");

    let lines = [100.0, 200.0, lap, lap + 100.0, lap + 200.0, 2.0 * lap, 2.0 * lap];
    for (event, distance) in car.events.iter().zip(lines) {
        let (Event::Checkpoint { time, .. }
        | Event::Lap { time, .. }
        | Event::Finished { time, .. }) = *event
        else {
            unreachable!()
        };
        assert_near(time, (10.0 + distance) / SPEED, 1e-4);
    }
    assert_near(car.progress.lap_times()[0], (10.0 + lap) / SPEED, 1e-4);
    assert_near(car.progress.lap_times()[1], lap / SPEED, 1e-4);
    assert_near(car.progress.finish_time().unwrap(), (10.0 + 2.0 * lap) / SPEED, 1e-4);
}

#[test]
fn a_crossing_or_a_bridge_misleads_nobody() {
    for (bridge, lateral) in [(0.0, 3.5), (0.0, -3.5), (5.0, 3.5)] {
        let track = with_checkpoints(figure_of_eight(bridge), []);
        let mut car = Car::at(&track, -20.0);
        car.follow(2.1 * track.lap_length(), lateral);
        assert_eq!(car.story(), "lap1 lap2 finished");
    }
}

#[test]
fn a_jump_under_a_bridge_stays_on_the_lower_road() {
    let track = with_checkpoints(figure_of_eight(5.0), []);
    let under = track.lap_length() / 2.0;
    let mut car = Car::at(&track, under - 20.0);
    car.cut([track.frame(under).position + Vec3::Y * 4.0, track.frame(under + 20.0).position]);
    assert_near(car.progress.distance(), under + 20.0, 0.01);
    assert_eq!(car.story(), "");
}

#[test]
fn falling_off_a_bridge_is_reported() {
    let track = with_checkpoints(figure_of_eight(12.0), []);
    let under = track.lap_length() / 2.0;
    let mut car = Car::at(&track, 0.0);
    car.cut([track.frame(under).position, track.frame(under + 50.0).position]);
    assert_eq!(car.story(), "Lost Shortcut");
    assert_near(car.progress.distance(), 0.0, 0.01);
}

#[test]
fn running_wide_before_a_hairpin_stays_on_the_same_leg() {
    // The legs are 10 m apart, so 7 m to the right is nearer to the other one.
    let track = with_checkpoints(stadium(200.0, 5.0), []);
    let mut car = Car::at(&track, 0.0);
    car.cut([vec3(0.0, 0.0, -30.0)]);
    car.follow(150.0, 7.0);
    car.follow(1.1 * track.lap_length(), 3.9);
    assert_eq!(car.story(), "lap1");
}

#[test]
fn long_steps_round_a_hairpin_keep_up() {
    let track = with_checkpoints(stadium(200.0, 5.0), [195.0, 205.0]);
    let mut car = Car::at(&track, 0.0);
    for distance in (1..=18).map(|step| 24.0 * step as f32) {
        car.step(track.frame(distance).position, 0.5);
        assert_near(car.progress.distance(), distance, 0.01);
    }
    assert_eq!(car.story(), "c0 c1 lap1");
}

#[test]
fn reversing_over_the_line_awards_no_lap() {
    let track = with_checkpoints(circle(50.0), [10.0]);
    let (mut car, lap) = (Car::at(&track, -5.0), track.lap_length());
    for distance in [5.0, -20.0, lap + 20.0, lap - 20.0, lap + 20.0] {
        car.follow(distance, 0.0);
    }
    assert_eq!(car.story(), "WrongWay Racing c0 lap1 c0 WrongWay Racing");
    assert_eq!(car.progress.laps(), 1);
}

#[test]
fn a_lap_backwards_has_to_be_undone() {
    let track = with_checkpoints(circle(50.0), []);
    let mut car = Car::at(&track, 0.0);
    car.follow(-1.2 * track.lap_length(), 0.0);
    car.follow(0.9 * track.lap_length(), 0.0);
    assert_eq!(car.story(), "WrongWay Racing");
}

#[test]
fn a_bounce_is_not_the_wrong_way() {
    let mut car = Car::at(&with_checkpoints(circle(50.0), []), 0.0);
    for distance in [20.0, 17.5, 30.0, 27.5] {
        car.follow(distance, 0.0);
    }
    assert_eq!(car.progress.status(), Status::Racing);
    car.follow(26.5, 0.0);
    assert_eq!(car.story(), "WrongWay");
}

#[test]
fn cutting_across_is_reported_until_the_car_goes_back() {
    let track = with_checkpoints(stadium(200.0, 15.0), []);
    let mut car = Car::at(&track, 100.0);
    car.cut([vec3(30.0, 0.0, -100.0), vec3(30.0, 0.0, -110.0)]);
    let Status::Shortcut { skipped } = car.progress.status() else { panic!("{}", car.story()) };
    assert_near(skipped, 190.0 + 15.0 * TAU / 2.0, 0.01);
    assert_near(car.progress.distance(), 100.0, 0.01);

    car.cut([vec3(0.0, 0.0, -110.0)]);
    assert_eq!(car.story(), "Lost Shortcut Lost Racing");
    assert_near(car.progress.distance(), 110.0, 0.01);
}

#[test]
fn a_detour_counts_unless_it_misses_a_checkpoint() {
    let detour = [vec3(-30.0, 0.0, -20.0), vec3(-30.0, 0.0, -150.0), vec3(0.0, 0.0, -150.0)];
    for (checkpoint, story, distance) in
        [(180.0, "Lost Racing", 150.0), (80.0, "Lost Shortcut", 20.0)]
    {
        let mut car = Car::at(&with_checkpoints(stadium(200.0, 15.0), [checkpoint]), 20.0);
        car.cut(detour);
        assert_eq!(car.story(), story);
        assert_near(car.progress.distance(), distance, 0.01);
    }
}

#[test]
fn a_teleport_is_a_shortcut_that_the_game_may_allow() {
    let track = with_checkpoints(stadium(200.0, 15.0), [80.0]);
    let mut car = Car::at(&track, 20.0);
    car.step(vec3(0.0, 0.0, -150.0), 0.02);
    let Status::Shortcut { skipped } = car.progress.status() else { panic!("{}", car.story()) };
    car.progress.respawn(car.progress.distance() + skipped);
    assert_near(car.progress.distance(), 150.0, 0.01);
    car.follow(160.0, 0.0);
    assert_eq!(car.story(), "Shortcut c0");
}

#[test]
fn a_lost_car_respawns_where_it_left_or_at_its_checkpoint() {
    let track = with_checkpoints(stadium(200.0, 15.0), [80.0, 300.0]);
    let (mut car, lap) = (Car::at(&track, 0.0), track.lap_length());
    car.follow(lap + 120.0, 0.0);
    car.cut([vec3(0.0, -50.0, -120.0)]);
    car.step(Vec3::NAN, f32::NAN);
    assert_eq!(car.progress.status(), Status::Lost);

    assert_at(car.progress.respawn(car.progress.distance()).position, vec3(0.0, 0.0, -120.0), 0.01);
    let frame = car.progress.respawn(car.progress.checkpoint_distance());
    assert_at(frame.position, vec3(0.0, 0.0, -80.0), 0.01);
    assert_eq!((car.progress.status(), car.progress.next_checkpoint()), (Status::Racing, Some(1)));
    car.follow(lap + 310.0, 0.0);
    assert_eq!(car.story(), "c0 c1 lap1 c0 Lost c1");
}

#[test]
fn an_open_curve_whose_ends_meet_is_a_loop() {
    let ring = circle(50.0);
    let track =
        with_checkpoints(Curve::open(ring.knots().iter().chain(&ring.knots()[..1]).copied()), []);
    assert!(track.is_loop());
    let mut car = Car::at(&track, -10.0);
    car.follow(2.1 * track.lap_length(), 2.0);
    assert_eq!(car.story(), "lap1 lap2 finished");
}

#[test]
fn a_sprint_starts_before_its_first_knot_and_ends_past_its_last() {
    let track = with_checkpoints(straight(100.0), [50.0]);
    assert_eq!((track.is_loop(), track.laps()), (false, Some(1)));
    let mut car = Car::at(&track, -30.0);
    car.follow(160.0, 2.0);
    assert_eq!(car.story(), "c0 lap1 finished");
    assert_near(car.progress.finish_time().unwrap(), 130.0 / SPEED, 1e-4);
}

#[test]
fn square_corners_can_be_taken_inside_and_out() {
    let square = [(0.0, 0.0), (0.0, -100.0), (100.0, -100.0), (100.0, 0.0)];
    let track = with_checkpoints(Curve::closed(square.map(|(x, z)| corner(x, 0.0, z))), []);
    for scale in [0.92, 1.08] {
        let centre = vec3(50.0, 0.0, -50.0);
        let mut car = Car::at(&track, 50.0);
        car.cut([1, 2, 3, 0, 1].map(|at| centre.lerp(track.curve().knots()[at].position, scale)));
        assert_eq!(car.story(), "lap1");
    }
}

#[test]
fn finishers_rank_by_time_and_the_rest_by_distance() {
    let track = with_checkpoints(circle(50.0), []);
    let lap = track.lap_length();
    // The name, and where it starts and stops. The runner-up rolls further than the winner.
    let runs = [
        ("lapped", 0.0, 0.9 * lap),
        ("second", -0.01, 2.5 * lap),
        ("stalled", -9.0, -8.0),
        ("first", 0.0, 2.1 * lap),
        ("third", 0.0, 1.1 * lap),
    ];
    let mut standings = runs.map(|(name, from, to)| {
        let mut car = Car::at(&track, from);
        car.follow(to, 0.0);
        (car.progress.rank(), name)
    });
    standings.sort_by_key(|&(rank, _)| rank);
    assert_eq!(standings.map(|(_, name)| name), ["first", "second", "third", "lapped", "stalled"]);
}

#[test]
fn a_quiet_step_allocates_nothing() {
    let track = with_checkpoints(circle(50.0), [100.0]);
    let mut car = Car::at(&track, 0.0);
    let allocations = allocation_counter::measure(|| {
        car.follow(90.0, 3.0);
        assert!(
            car.progress.target(9.0, 1.0).is_finite() && car.progress.safe_speed(9.0, 9.0) > 0.0
        );
    });
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn running_wide_past_a_crossing_is_no_shortcut() {
    let track = with_checkpoints(figure_of_eight(0.0), []);
    let crossing = track.lap_length() / 2.0;
    let at = |along: f32, lateral| track.frame(crossing + along).offset(lateral);
    let mut car = Car::at(&track, 0.0);
    car.follow(crossing - 70.0, 0.0);
    car.cut([at(-60.0, 14.0), at(0.0, 14.0), at(50.0, 14.0), at(60.0, 0.0)]);
    assert_eq!(car.story(), "Lost Shortcut Lost Racing");
    assert_near(car.progress.distance(), crossing + 60.0, 0.01);
}

#[test]
fn a_race_that_an_edit_shortens_is_finished_once() {
    let mut car = Car::at(&with_checkpoints(circle(50.0), []), 0.0);
    car.follow(400.0, 0.0);
    car.progress.set_track(&Track::builder(circle(50.0)).laps(1).build().unwrap());
    car.follow(410.0, 0.0);
    assert_eq!(car.story(), "lap1 finished");
}

#[test]
fn a_car_on_the_grid_has_no_checkpoint_ahead_of_it_to_go_back_to() {
    let car = Car::at(&with_checkpoints(circle(50.0), [100.0]), -40.0);
    assert_near(car.progress.checkpoint_distance(), -40.0, 1e-3);
}
