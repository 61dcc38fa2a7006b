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

#[test]
fn a_checkpoint_at_a_crossing_is_on_the_road_that_keeps_the_order() {
    for (bridge, lift) in [(0.0, 0.0), (5.0, 3.0)] {
        let eight = figure_of_eight(bridge);
        let lap = eight.length();
        // From this start, the road goes under the bridge after a quarter of a lap.
        let at = |share: f32| eight.frame((0.25 + share) * lap);
        for (along, lateral) in [(-2.0, -2.0), (-2.0, 2.0), (0.0, 0.0), (2.0, -2.0), (2.0, 2.0)] {
            let gate = at(0.25 + along / lap).offset(lateral) + Vec3::Y * lift;
            let gates = [at(0.1).position, gate, at(0.5).position, gate, at(0.9).position];
            let track = Track::builder(eight.clone()).start(at(0.0).position).checkpoints(gates);
            let got: Vec<_> = track.build().unwrap().checkpoints().collect();
            assert_near(got[1], 0.25 * lap + along, 0.2);
            assert_near(got[3], 0.75 * lap, 3.0);
        }
    }
}

#[test]
fn a_checkpoint_that_either_road_could_have_is_on_the_nearer() {
    let eight = figure_of_eight(5.0);
    let lap = eight.length();
    for share in [0.25, 0.75] {
        let [start, gate] = [0.25, 0.25 + share].map(|share| eight.frame(share * lap).position);
        let track = Track::builder(eight.clone()).start(start).checkpoints([gate]).build().unwrap();
        assert_near(track.checkpoints().next().unwrap(), share * lap, 0.01);
    }
}

#[test]
fn a_grid_across_a_small_loop_is_on_the_road_nearest_the_line() {
    // The loop crosses the home straight 18 m before the line, where slot 2 is.
    let corners = [(0, 0), (0, -900), (900, -900), (900, 18), (-40, 18), (-40, 60), (0, 60)];
    let ring = Curve::closed(corners.map(|(x, z)| corner(x as f32, 0.0, z as f32)));
    let track = Track::builder(ring).build().unwrap();
    for slot in 0..8 {
        let progress = Progress::new(&track, track.grid(slot, 6.0).position);
        assert_near(progress.distance(), -6.0 * (slot + 1) as f32, 1e-2);
    }
}
