//! A track that is edited, or a game that is saved, in the middle of a race.

use glam::{Affine3A, Vec3, vec3};
use gltf_components_std::spline::{Progress, Track};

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

fn restored(progress: &Progress, track: &Track) -> Progress {
    let text = serde_json::to_string(progress).unwrap();
    Progress::restore(track, serde_json::from_str(&text).unwrap())
}

#[test]
fn a_car_that_is_saved_at_every_step_has_the_same_race() {
    let track = with_checkpoints(figure_of_eight(0.0), [100.0, 500.0]);
    let mut plain = Progress::new(&track, track.frame(-5.0).position);
    let (mut saved, mut events) = (plain.clone(), 0);
    for step in 0..(2.1 * track.lap_length()) as u32 {
        // It leaves the road for a while, and once has no position at all.
        let aside = if (300..330).contains(&step) { 40.0 } else { 1.0 };
        let position = if step == 50 { Vec3::NAN } else { track.frame(step as f32).offset(aside) };
        let (expected, found) = (plain.update(position, 0.05), saved.update(position, 0.05));
        assert_eq!(found.len(), expected.len(), "{found:?} at step {step}");
        assert_near(saved.distance(), plain.distance(), 1e-3);
        events += expected.len();
        saved = restored(&saved, &track);
    }
    assert!(events >= 9, "{events}");
    assert_near(saved.finish_time().unwrap(), plain.finish_time().unwrap(), 1e-4);
}

#[test]
fn a_save_is_restored_on_an_edited_track() {
    let old = with_checkpoints(stadium(200.0, 15.0), [50.0, 400.0]);
    let new = with_checkpoints(stadium(300.0, 15.0), [50.0, 600.0]);
    let into_lap = |track: &Track| track.curve().nearest(vec3(30.0, 0.0, -120.0)).distance;
    let mut car = on_second_lap(&old, into_lap(&old));
    car.progress = restored(&car.progress, &new);
    assert_near(car.progress.distance(), new.lap_length() + into_lap(&new), 0.01);
    car.follow(2.01 * new.lap_length(), 1.0);
    assert_eq!(car.story(), "c1 lap2 finished");
}

#[test]
fn a_damaged_save_neither_panics_nor_hangs() {
    let track = Track::builder(stadium(200.0, 15.0)).build().unwrap();
    let mut saved = serde_json::json!(on_second_lap(&track, 100.0).progress);
    (saved["next_checkpoint"], saved["distance"]) = (99.into(), 1e300.into());
    let mut progress = Progress::restore(&track, serde_json::from_value(saved).unwrap());
    progress.update(track.frame(101.0).position, 0.05);
    assert!(progress.checkpoint_distance().is_finite());
}
