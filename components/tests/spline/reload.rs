//! A track that is edited in the middle of a race.

use glam::{Affine3A, Vec3, vec3};
use gltf_components_std::spline::Track;

use super::assert_near;
use super::race::{Car, with_checkpoints};
use super::shapes::{figure_of_eight, stadium};

/// A car `into_lap` metres into its second lap.
fn on_second_lap(track: &Track, into_lap: f32) -> Car {
    let mut car = Car::at(track, 0.0);
    car.follow(track.lap_length() + into_lap, 1.0);
    car.events.clear();
    car
}

#[test]
fn the_same_track_changes_nothing_even_on_a_crossing() {
    let track = || with_checkpoints(figure_of_eight(0.0), [100.0, 500.0]);
    let mut car = on_second_lap(&track(), track().lap_length() / 2.0);
    let distance = car.progress.distance();
    car.progress.set_track(&track());
    assert_near(car.progress.distance(), distance, 1e-3);
    car.follow(2.01 * track().lap_length(), 1.0);
    assert_eq!(car.story(), "c1 lap2 finished");
}

#[test]
fn a_longer_track_keeps_laps_times_and_checkpoints() {
    let old = with_checkpoints(stadium(200.0, 15.0), [50.0, 400.0]);
    let new = with_checkpoints(stadium(300.0, 15.0), [50.0, 600.0]);
    // On the way back, 120 m before the last hairpin.
    let into_lap = |track: &Track| track.curve().nearest(vec3(30.0, 0.0, -120.0)).distance;
    let mut car = on_second_lap(&old, into_lap(&old));
    let lap_times = car.progress.lap_times().to_vec();

    car.progress.set_track(&new);
    assert_near(car.progress.distance(), new.lap_length() + into_lap(&new), 0.01);
    assert_eq!(car.progress.lap_times(), lap_times);
    car.follow(2.01 * new.lap_length(), 1.0);
    assert_eq!(car.story(), "c1 lap2 finished");
}

#[test]
fn new_checkpoints_count_from_where_the_car_is() {
    let mut car = on_second_lap(&with_checkpoints(stadium(200.0, 15.0), [50.0]), 100.0);
    let new = with_checkpoints(stadium(200.0, 15.0), [20.0, 50.0, 150.0]);
    car.progress.set_track(&new);
    car.follow(2.01 * new.lap_length(), 1.0);
    assert_eq!(car.story(), "c2 lap2 finished");
}

#[test]
fn a_line_moved_past_the_car_neither_repeats_a_lap_nor_drops_one() {
    let line_at = |z| Track::builder(stadium(200.0, 15.0)).start(Vec3::Z * z).build().unwrap();
    let lap = line_at(-50.0).lap_length();
    for (into_lap, new_line, story) in [(10.0, -80.0, ""), (lap - 10.0, -20.0, "lap2")] {
        let mut car = on_second_lap(&line_at(-50.0), into_lap);
        car.progress.set_track(&line_at(new_line));
        car.follow(car.progress.distance() + 60.0, 1.0);
        assert_eq!(car.story(), story);
    }
}

#[test]
fn a_car_whose_road_moved_away_is_lost_and_can_drive_back() {
    let old = with_checkpoints(stadium(200.0, 15.0), []);
    let moved = old.curve().transformed(Affine3A::from_translation(Vec3::X * 20.0));
    let mut car = on_second_lap(&old, 100.0);
    car.progress.set_track(&with_checkpoints(moved, []));
    car.cut([car.progress.target(10.0, 0.0)]);
    assert_eq!(car.story(), "Lost Racing");
    assert_near(car.progress.distance(), old.lap_length() + 110.0, 0.01);
}
