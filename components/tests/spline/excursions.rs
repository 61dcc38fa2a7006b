//! Cars that fall, fly, or are put somewhere else by the game.

use std::f32::consts::TAU;

use glam::{Vec3, vec3};
use gltf_components_std::spline::{Event, Progress, Status, Track};
use proptest::prelude::*;

use super::race::{Car, SPEED, STEP, with_checkpoints};
use super::shapes::{circle, figure_of_eight, spiral, stadium, straight};
use super::{assert_near, seeded};

/// Carries the car along the road, wherever its progress has it. `offset` is given the share of the
/// way, and returns how far the car is to the right of the centre line and above it.
fn carry(car: &mut Car, from: f32, to: f32, offset: impl Fn(f32) -> [f32; 2]) {
    let (track, steps) = (car.progress.track().clone(), ((to - from).abs() / STEP).ceil());
    for share in (1..=steps as u32).map(|step| step as f32 / steps) {
        let (frame, [lateral, height]) = (track.frame(from + (to - from) * share), offset(share));
        car.step(frame.offset(lateral) + frame.up * height, (to - from).abs() / steps / SPEED);
    }
}

/// An arch from 0 to `top` and back.
fn arch(top: f32, share: f32) -> f32 {
    4.0 * top * share * (1.0 - share)
}

fn skipped(car: &Car) -> f32 {
    let Status::Shortcut { skipped } = car.progress.status() else { panic!("{}", car.story()) };
    skipped
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_fall_between_decks_is_a_shortcut_of_one_turn(
        radius in 25.0_f32..60.0,
        half_width in 3.0_f32..12.0,
        margin in 0.0_f32..3.0,
        decks in 5.0_f32..10.0,
        lateral in -0.9_f32..0.9,
        descends: bool,
    ) {
        let ramp = spiral(radius, if descends { -decks } else { decks }, half_width);
        let track = Track::builder(ramp).margin(margin).build().unwrap();
        let turn = (TAU * radius).hypot(decks);
        let (edge, landing) = (1.2 * turn, if descends { 2.2 * turn } else { 0.2 * turn });
        let lateral = lateral * half_width;

        let mut car = Car::at(&track, 0.0);
        car.follow(edge, lateral);
        car.cut([track.frame(landing).offset(lateral)]);
        // The fall is not quite at right angles to the slope, so the car leaves a little aside.
        assert_near(car.progress.distance(), edge, 0.5);
        assert_near(car.progress.distance() + skipped(&car), landing, 0.01);

        carry(&mut car, landing, 3.1 * turn, |_| [lateral, 0.0]);
        prop_assert_eq!(car.progress.finish_time().is_some(), !descends);
        prop_assert!(!car.story().contains("WrongWay"), "{}", car.story());
    }

    #[test]
    fn a_car_that_is_put_back_never_goes_the_wrong_way(
        back in 1.0_f32..390.0,
        runs_wide: bool,
        is_sprint: bool,
    ) {
        let track = with_checkpoints(if is_sprint { straight(600.0) } else { circle(100.0) }, [200.0]);
        let mut car = Car::at(&track, 0.0);
        car.follow(380.0, 0.0);
        car.step(track.frame(380.0 - back).position, 0.001);
        // The slack is 18 m, and the road reaches 9 m from a point on its centre line.
        let waits = back > 27.5;
        if waits {
            assert_near(skipped(&car).rem_euclid(TAU * 100.0), TAU * 100.0 - back, 0.01);
        }
        let wide = if runs_wide && back > 60.0 { 12.0 } else { 0.0 };
        carry(&mut car, 380.0 - back, 379.0, |share| [arch(wide, (2.0 * share - 1.0).max(0.0)), 0.0]);
        if waits {
            assert_near(car.progress.distance(), 380.0, 0.01);
        }
        carry(&mut car, 379.0, 381.0, |_| [0.0; 2]);
        assert_near(car.progress.distance(), 381.0, 0.01);
        prop_assert_eq!(car.progress.status(), Status::Racing);
        prop_assert!(!car.story().contains("WrongWay"), "{}", car.story());
    }

    #[test]
    fn a_jump_over_a_line_is_timed_as_if_the_car_had_stayed_down(
        top in 1.0_f32..40.0,
        before in 5.0_f32..70.0,
        after in 5.0_f32..70.0,
        lateral in -3.5_f32..3.5,
        line in 0..4_usize,
    ) {
        let (track, lap) = (with_checkpoints(circle(50.0), [30.0]), TAU * 50.0);
        let lines = [30.0, lap, lap + 30.0, 2.0 * lap];
        let (takeoff, landing) = (lines[line] - before, lines[line] + after);
        let mut car = Car::at(&track, -75.0);
        car.follow(takeoff, lateral);
        carry(&mut car, takeoff, landing, |share| [lateral, arch(top, share)]);
        car.follow(2.5 * lap, lateral);

        let times = Vec::from_iter(car.events.iter().filter_map(|event| match *event {
            Event::Checkpoint { time, .. } | Event::Lap { time, .. } => Some(time),
            _ => None,
        }));
        prop_assert_eq!(times.len(), 4, "{}", car.story());
        for (time, line) in times.into_iter().zip(lines) {
            assert_near(time, (75.0 + line) / SPEED, 2e-3);
        }
        prop_assert!(!car.story().contains("Shortcut"), "{}", car.story());
    }
}

#[test]
fn a_jump_over_the_finish_of_a_sprint_finishes_it() {
    let mut car = Car::at(&with_checkpoints(straight(200.0), []), 0.0);
    car.follow(150.0, 0.0);
    carry(&mut car, 150.0, 260.0, |share| [0.0, arch(13.0, share)]);
    assert_eq!(car.story(), "Lost lap1 finished Racing");
    assert_near(car.progress.finish_time().unwrap(), 200.0 / SPEED, 1e-3);
}

#[test]
fn a_detour_round_the_finish_line_counts_unless_it_misses_the_next_checkpoint() {
    for (checkpoint, story) in [(150.0, "c0 Lost lap1 Racing"), (10.0, "c0 Lost Shortcut")] {
        let track = with_checkpoints(circle(50.0), [checkpoint]);
        let (mut car, lap) = (Car::at(&track, 0.0), track.lap_length());
        car.follow(lap - 60.0, 0.0);
        carry(&mut car, lap - 60.0, lap + 80.0, |share| [arch(-20.0, share), 0.0]);
        assert_eq!(car.story(), story);
    }
}

#[test]
fn a_car_that_fell_from_a_bridge_drives_back_up_to_it() {
    let eight = figure_of_eight(12.0);
    let (lap, start) = (eight.length(), eight.frame(0.25 * eight.length()).position);
    let track = Track::builder(eight).start(start).build().unwrap();
    let mut car = Car::at(&track, 0.0);
    car.follow(0.75 * lap, 0.0);
    car.cut([track.frame(0.25 * lap).position]);
    carry(&mut car, 0.25 * lap, 0.75 * lap - 1.0, |_| [0.0; 2]);
    assert_near(car.progress.distance(), 0.75 * lap, 0.01);
    carry(&mut car, 0.75 * lap - 1.0, 1.1 * lap, |_| [0.0; 2]);
    assert_eq!(car.story(), "Lost Shortcut Racing lap1");
}

#[test]
fn a_car_that_rejoins_further_back_is_judged_by_where_it_goes_next() {
    for (to, story) in [(120.0, "Lost Racing"), (40.0, "Lost Racing WrongWay")] {
        let mut car = Car::at(&with_checkpoints(stadium(200.0, 15.0), []), 0.0);
        car.follow(100.0, 0.0);
        car.cut([vec3(-20.0, 0.0, -100.0), vec3(-20.0, 0.0, -50.0), vec3(0.0, 0.0, -50.0)]);
        car.follow(to, 0.0);
        assert_eq!(car.story(), story);
    }
}

#[test]
fn a_grid_on_a_ramp_is_on_its_own_deck() {
    let ramp = spiral(10.0, 6.0, 8.0);
    let track = Track::builder(ramp.clone()).start(ramp.frame(110.0).position).margin(2.0);
    let track = track.build().unwrap();
    for distance in [-15.0, -5.0] {
        let progress = Progress::new(&track, track.frame(distance).position);
        assert_near(progress.distance(), distance, 0.01);
    }
}

#[test]
fn a_gantry_may_stand_higher_than_a_car_may_fly() {
    let high = vec3(0.0, 8.0, -50.0);
    let track = Track::builder(straight(100.0)).start(high).checkpoints([high + Vec3::NEG_Z * 9.0]);
    let track = track.build().unwrap();
    assert_near(track.checkpoints().next().unwrap(), 9.0, 1e-3);
    assert_eq!(Progress::new(&track, high).status(), Status::Lost);
}
