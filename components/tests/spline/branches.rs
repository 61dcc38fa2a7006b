//! A pit lane and a shortcut, on a stadium whose straights run along Z at x = 0 and x = 100.

use std::f32::consts::PI;

use glam::{Vec2, Vec3, vec3};
use gltf_components_std::spline::{
    Curve, Event, Knot, Minimap, Progress, Status, Track, TrackBuilder,
};

use crate::shapes::{corner, stadium, straight};
use crate::{assert_at, assert_near};

const LAP: f32 = 800.0 + 100.0 * PI;
const DT: f32 = 1.0 / 60.0;

/// It leaves the first straight at z = -50, runs 30 m to its left, and rejoins it at z = -350.
fn pit_lane() -> Curve {
    let knot = |x, z| Knot::new(vec3(x, 0.0, z), Vec3::Z * 25.0, Vec3::Z * -25.0).with_radius(3.0);
    Curve::open([knot(0.0, -50.0), knot(-30.0, -130.0), knot(-30.0, -270.0), knot(0.0, -350.0)])
}

/// Straight across the infield, at right angles to both straights.
fn shortcut() -> Curve {
    Curve::open([corner(0.0, 0.0, -370.0), corner(100.0, 0.0, -370.0)])
}

/// The start line is at z = -200, and there are checkpoints beside the pit lane and in the hairpin.
fn circuit() -> TrackBuilder {
    let gates = [vec3(0.0, 0.0, -250.0), vec3(50.0, 0.0, -450.0)];
    Track::builder(stadium(400.0, 50.0)).start(vec3(0.0, 0.0, -200.0)).checkpoints(gates)
}

fn track() -> Track {
    circuit().branches([pit_lane(), shortcut()]).build().unwrap()
}

/// Drives along a curve at 20 m/s, and returns each event with where it happened.
fn drive(car: &mut Progress, road: &Curve, metres: [f32; 2], lateral: f32) -> Vec<(Event, Vec3)> {
    let steps = ((metres[1] - metres[0]) * 3.0) as u32;
    let mut events = Vec::new();
    for step in 1..=steps {
        let position = road.frame(metres[0] + step as f32 / 3.0).offset(lateral);
        events.extend(car.update(position, DT).into_iter().map(|event| (event, position)));
    }
    events
}

/// A car that has driven from the line to the entry of the pit lane.
fn at_pit_entry(track: &Track) -> Progress {
    let mut car = Progress::new(track, track.frame(0.0).position);
    drive(&mut car, track.curve(), [200.0, LAP + 50.0], 0.0);
    car
}

#[test]
fn a_car_in_the_pit_lane_races_on_and_crosses_the_lines_where_they_meet_it() {
    for lane in [pit_lane(), pit_lane().reversed()] {
        for lateral in [-2.5, 0.0, 2.5] {
            let track = circuit().branches([lane.clone()]).build().unwrap();
            let (mut car, lane) = (at_pit_entry(&track), pit_lane());
            let mut events = Vec::new();
            for metre in 0..lane.length() as u32 {
                let (before, from) = (car.distance(), metre as f32);
                events.extend(drive(&mut car, &lane, [from, from + 1.01], lateral));
                assert!((0.3..2.0).contains(&(car.distance() - before)), "a leap at {metre} m");
                assert_eq!(car.status(), Status::Racing);
            }
            let [(Event::Lap { lap_time, .. }, line), (Event::Checkpoint { index: 0, .. }, gate)] =
                events[..]
            else {
                panic!("{events:?}")
            };
            assert_near(line.z, -200.0, 0.4);
            assert_near(gate.z, -250.0, 0.4);
            assert_near(lap_time, (LAP - 150.0 + lane.length() / 2.0) / 20.0, 0.03);
            assert_eq!(drive(&mut car, track.curve(), [350.0, 400.0], lateral), []);
            assert_eq!(car.branch(), None);
            assert_near(car.distance(), LAP + 200.0, 0.4);
        }
    }
}

#[test]
fn cars_side_by_side_on_two_roads_are_ranked_by_who_is_in_front() {
    let track = track();
    let (mut stopping, mut passing) = (at_pit_entry(&track), at_pit_entry(&track));
    drive(&mut stopping, &pit_lane(), [0.0, 120.0], 0.0);
    let level_with_it = -pit_lane().frame(120.0).position.z;
    drive(&mut passing, track.curve(), [50.0, level_with_it - 1.0], -3.9);
    assert_eq!((stopping.branch(), passing.branch()), (Some(0), None));
    assert!(stopping.rank() < passing.rank());
    drive(&mut passing, track.curve(), [level_with_it - 1.0, level_with_it + 1.0], -3.9);
    assert!(passing.rank() < stopping.rank());
}

#[test]
fn a_legal_shortcut_counts_the_checkpoint_that_it_bypasses() {
    let (track, across) = (track(), shortcut());
    let mut car = Progress::new(&track, track.frame(0.0).position);
    drive(&mut car, track.curve(), [200.0, 370.0], 0.0);
    let events = drive(&mut car, &across, [0.0, 100.0], 0.0);
    let [(Event::Checkpoint { index: 1, .. }, gate)] = events[..] else { panic!("{events:?}") };
    assert_near(gate.x, 50.0, 0.4);
    let merge = 430.0 + 50.0 * PI;
    assert_eq!(drive(&mut car, track.curve(), [merge, merge + 20.0], 0.0), []);
    assert_near(car.distance(), merge + 20.0 - 200.0, 0.4);
}

#[test]
fn an_ai_driver_takes_a_branch_only_when_told_to() {
    let track = track();
    for choice in [None, Some(0), Some(1), Some(7)] {
        let mut position = track.frame(-5.0).position;
        let (mut car, mut taken) = (Progress::new(&track, position), Vec::new());
        while car.laps() < 2 {
            let way = car.via(choice);
            let ahead = way.target(8.0, 1.0) - position;
            assert!((2.0..11.0).contains(&ahead.length()), "{choice:?} at {position}: {ahead}");
            position += ahead.normalize() * way.safe_speed(12.0, 9.0).min(40.0) * DT;
            car.update(position, DT);
            assert_eq!(car.status(), Status::Racing, "{choice:?} at {position}");
            taken.push(car.branch());
        }
        taken.dedup();
        let expected = choice.filter(|&index| index < 2).map_or(vec![], |index| vec![index; 2]);
        assert_eq!(taken.into_iter().flatten().collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_driver_brakes_for_the_corner_into_a_branch() {
    let track = track();
    let mut car = Progress::new(&track, track.frame(0.0).position);
    drive(&mut car, track.curve(), [200.0, 366.0], 0.0);
    // A right angle, measured over half the road's width, has a radius of 4 m over a quarter turn.
    assert_near(car.via(1).safe_speed(10.0, 5.0), (10.0 * 4.0 / (PI / 2.0)).sqrt(), 1.0);
    assert!(car.safe_speed(10.0, 5.0) > (10.0_f32 * 50.0).sqrt());
}

#[test]
fn a_car_stays_in_the_pit_lane_through_a_respawn_a_save_and_an_edit() {
    let (track, lane) = (track(), pit_lane());
    let mut car = at_pit_entry(&track);
    drive(&mut car, &lane, [0.0, 120.0], 0.0);
    let (distance, target) = (car.distance(), lane.frame(130.0).position);
    assert_at(car.target(10.0, 0.0), target, 0.01);

    let saved = serde_json::from_str(&serde_json::to_string(&car).unwrap()).unwrap();
    assert_at(Progress::restore(&track, saved).target(10.0, 0.0), target, 0.01);
    car.update(vec3(-90.0, 0.0, -160.0), 1.0);
    assert_eq!(car.status(), Status::Lost);
    assert_at(car.respawn(car.distance()).position, lane.frame(120.0).position, 0.01);
    car.set_track(&circuit().branches([shortcut(), pit_lane()]).build().unwrap());
    assert_eq!(car.branch(), Some(1));
    assert_near(car.distance(), distance, 0.01);
    car.set_track(&circuit().build().unwrap());
    assert_eq!((car.branch(), car.update(target, DT).len()), (None, 1));
}

#[test]
fn a_branch_is_no_way_round_the_rules() {
    let track = track();
    let mut car = Progress::new(&track, track.frame(0.0).position);
    car.update(shortcut().frame(50.0).position, DT);
    assert!(matches!(car.status(), Status::Shortcut { .. }));

    let mut car = at_pit_entry(&track);
    drive(&mut car, &pit_lane(), [0.0, 120.0], 0.0);
    let back = pit_lane().length() - 120.0;
    drive(&mut car, &pit_lane().reversed(), [back, back + 10.0], 0.0);
    assert_eq!(car.status(), Status::WrongWay);
}

#[test]
fn a_track_that_cannot_be_raced_says_why() {
    let dead_end = Curve::open([corner(0.0, 0.0, -50.0), corner(-60.0, 0.0, -90.0)]);
    let detour = Curve::closed([corner(0.0, 0.0, -50.0), corner(-60.0, 0.0, -90.0)]);
    for (builder, reason) in [
        (circuit().branches([pit_lane(), dead_end]), "an end of branch 1 (from 0) is not on"),
        (circuit().branches([straight(f32::NAN)]), "branch 0"),
        (circuit().branches([detour]), "branch 0 (from 0) ends where it starts"),
        (Track::builder(straight(100.0)).laps(3), "only one lap"),
    ] {
        let error = builder.build().unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_race_speaks_in_the_vectors_of_its_transform() {
    use glam_0_32::{Affine3A, Quat, Vec2 as Point, Vec3 as Vector};

    let place = Affine3A::from_translation(Vector::Y);
    let [ring, lane] = [stadium(400.0, 50.0), pit_lane()].map(|curve| curve.transformed(place));
    let track = Track::builder(ring).start(Vector::Y).branches([lane]).build().unwrap();
    let mut car = Progress::new(&track, Vector::Y);
    car.update(Vector::new(0.0, 1.0, -1.0), DT);
    assert!(car.target(9.0, 2.0).abs_diff_eq(Vector::new(2.0, 1.0, -10.0), 1e-3));
    assert!(car.respawn(5.0).rotation().abs_diff_eq(Quat::IDENTITY, 1e-3));

    // With the pit lane, the roads are 130 m by 500 m.
    let map = Minimap::fit(track.curves(), Point::ZERO, Point::new(130.0, 500.0));
    let leftmost = map.outline(&track.curves()[1]).into_iter().reduce(Point::min).unwrap();
    assert!(Vec2::from_array(leftmost.into()).abs_diff_eq(Vec2::new(0.0, 100.0), 0.01));
}
