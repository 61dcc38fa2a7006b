use glam::vec3;
use gltf_components_std::spline::{Curve, Progress, Status, Track};

use super::shapes::{HALF_WIDTH, circle, corner, figure_of_eight, stadium, straight};
use super::{assert_at, assert_near};

const GRIP: f32 = 12.0;
const BRAKING: f32 = 8.0;

fn parked(curve: Curve, distance: f32) -> Progress {
    let track = Track::builder(curve).build().unwrap();
    Progress::new(&track, track.frame(distance).position)
}

#[test]
fn the_target_is_ahead_and_to_the_side_across_the_line() {
    let car = parked(stadium(200.0, 15.0), -5.0);
    assert_at(car.target(25.0, -2.0), vec3(-2.0, 0.0, -20.0), 1e-3);
    assert_at(parked(straight(10.0), 8.0).target(5.0, 1.0), vec3(1.0, 0.0, -13.0), 1e-4);
}

#[test]
fn a_steady_bend_allows_the_root_of_grip_times_radius() {
    for radius in [6.0, 50.0, 400.0] {
        let expected = (GRIP * radius).sqrt();
        assert_near(
            parked(circle(radius), 7.0).safe_speed(GRIP, BRAKING),
            expected,
            expected / 500.0,
        );
    }
}

#[test]
fn a_bend_ahead_allows_what_braking_can_shed() {
    for before in [5.0, 50.0, 280.0] {
        let speed = parked(stadium(300.0, 20.0), 300.0 - before).safe_speed(GRIP, BRAKING);
        let braking_distance = (speed * speed - GRIP * 20.0) / (2.0 * BRAKING);
        assert_near(braking_distance, before, 1.0);
    }
}

#[test]
fn a_corner_between_straights_is_a_bend() {
    let knots = [corner(0.0, 0.0, 0.0), corner(0.0, 0.0, -100.0), corner(156.0, 0.0, -100.0)];
    let speed = parked(Curve::open(knots), 99.0).safe_speed(GRIP, BRAKING);
    // A quarter turn within half the width of the road.
    assert_near(speed, (GRIP * HALF_WIDTH / 90.0_f32.to_radians()).sqrt(), 0.01);
}

#[test]
fn a_straight_allows_the_top_speed_and_nonsense_allows_none() {
    let track = Track::builder(straight(500.0)).top_speed(70.0).build().unwrap();
    assert_eq!(Progress::new(&track, track.frame(9.0).position).safe_speed(GRIP, BRAKING), 70.0);
    assert_eq!(parked(circle(50.0), 0.0).safe_speed(f32::NAN, -1.0), 0.0);
}

/// A car that can turn and brake no harder than it says stays on the road by following the advice.
#[test]
fn guided_cars_finish_in_order_of_grip() {
    const DT: f32 = 1.0 / 30.0;
    let track = Track::builder(figure_of_eight(6.0)).laps(2).build().unwrap();
    let finish_times = [(0, 8.0), (1, 11.0), (2, 14.0)].map(|(slot, grip)| {
        let start = track.grid(slot, 6.0);
        let (mut position, mut heading, mut speed) = (start.position, start.forward, 1.0);
        let mut progress = Progress::new(&track, position);
        while progress.finish_time().is_none() {
            let wanted = progress.safe_speed(0.9 * grip, 0.9 * BRAKING);
            speed = wanted.clamp(speed - BRAKING * DT, speed + 6.0 * DT);
            heading =
                heading.rotate_towards(progress.target(9.0, 1.0) - position, grip / speed * DT);
            position += heading * speed * DT;
            progress.update(position, DT);
            let found = track.curve().nearest_around(position, progress.distance(), 10.0);
            assert!(found.lateral.abs() < HALF_WIDTH, "{found:?}");
            assert_eq!(progress.status(), Status::Racing);
        }
        progress.finish_time()
    });
    assert!(finish_times.is_sorted_by(|slower, faster| slower > faster), "{finish_times:?}");
}
