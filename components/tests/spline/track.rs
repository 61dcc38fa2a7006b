use std::f32::consts::PI;

use glam::{Vec3, vec3};
use gltf_components_std::spline::{Curve, Progress, Track, TrackError};

use super::shapes::{circle, corner, figure_of_eight, stadium, straight};
use super::{assert_at, assert_near};

#[test]
fn distances_count_from_the_start_line() {
    let track = Track::builder(circle(100.0))
        .start(vec3(0.0, 2.0, 103.0))
        .checkpoints([vec3(-100.0, 0.0, 0.0), vec3(100.0, 3.0, 0.0)])
        .build()
        .unwrap();
    assert_at(track.frame(0.0).position, vec3(0.0, 0.0, 100.0), 1e-3);
    for (got, expected) in track.checkpoints().zip([50.0 * PI, 150.0 * PI]) {
        assert_near(got, expected, 1e-3);
    }
}

#[test]
fn the_grid_is_staggered_behind_the_line() {
    for curve in [stadium(200.0, 30.0), straight(200.0)] {
        let track = Track::builder(curve).start(vec3(0.0, 0.0, -50.0)).build().unwrap();
        assert_at(track.grid(0, 6.0).position, vec3(-2.0, 0.0, -44.0), 1e-4);
        assert_at(track.grid(1, 6.0).position, vec3(2.0, 0.0, -38.0), 1e-4);
        assert_near(Progress::new(&track, track.grid(1, 6.0).position).distance(), -12.0, 1e-4);
    }
}

#[test]
fn a_grid_on_a_crossing_is_on_the_road_to_the_line() {
    let track = Track::builder(figure_of_eight(0.0)).build().unwrap();
    // This slot is nearer to the centre of the other road than to that of its own.
    assert_near(Progress::new(&track, track.grid(0, 1.0).position).distance(), -1.0, 1e-3);
}

#[test]
fn a_checkpoint_on_the_line_opens_or_closes_the_lap() {
    let ring = circle(100.0);
    let place = |distances: [f32; 2]| {
        let positions = distances.map(|distance| ring.frame(distance).position);
        let track = Track::builder(ring.clone()).checkpoints(positions).build().unwrap();
        track.checkpoints().collect::<Vec<_>>()
    };
    for error in [-0.01, 0.0, 0.01] {
        assert_near(place([error, 300.0])[0], 0.0, 0.011);
        assert_near(place([300.0, error])[1], ring.length(), 0.011);
    }
}

#[test]
fn a_track_that_cannot_be_raced_says_why() {
    let ring = || Track::builder(circle(100.0));
    let [east, south, west] = [Vec3::X, Vec3::Z, Vec3::NEG_X].map(|way| way * 100.0);
    let refusals = [
        (Track::builder(Curve::closed([corner(1.0, 2.0, 3.0)])), "no length"),
        (Track::builder(straight(f32::NAN)), "no length"),
        (Track::builder(straight(10.0)).start(vec3(0.0, 0.0, -11.0)), "no length"),
        (ring().start(Vec3::ZERO), "the start is not on the road"),
        (ring().start(Vec3::NAN), "the start is not on the road"),
        (ring().checkpoints([east, Vec3::ZERO]), "checkpoint 1 (from 0) is not on the road"),
        (ring().checkpoints([west, south]), "checkpoint 1 (from 0) is out of order"),
        (ring().checkpoints([south, south]), "checkpoint 1 (from 0) is out of order"),
        (ring().laps(0), "at least one lap"),
        (ring().margin(f32::NAN), "margin"),
        (ring().top_speed(0.0), "top speed"),
    ];
    for (builder, reason) in refusals {
        let error: TrackError = builder.build().unwrap_err();
        assert!(format!("{error:?}").contains(reason), "{error} does not say {reason}");
    }
}
