use std::f32::consts::PI;

use glam::{DVec3, Vec3, vec3};
use proptest::prelude::*;

use super::shapes::{
    any_curve, any_point, brute_force, circle, evaluate, figure_of_eight, gap_to_line,
};
use super::{assert_at, assert_near, seeded};

#[test]
fn offsets_are_measured_from_the_banked_road() {
    let mut ring = circle(50.0);
    ring.knots_mut().iter_mut().for_each(|knot| knot.tilt = PI / 6.0);
    // Two metres towards the centre of a right turn, whose right side is lowered by 30°.
    let found = ring.nearest(vec3(0.0, 0.0, 48.0));
    assert_near(found.distance, 25.0 * PI, 1e-3);
    assert_near(found.lateral, 3.0_f32.sqrt(), 1e-4);
    assert_near(found.height, 1.0, 1e-4);
}

#[test]
fn a_previous_distance_picks_the_road_at_a_crossing() {
    let eight = figure_of_eight(0.0);
    let (half, on_first_road) = (eight.length() / 2.0, eight.frame(2.0).position);
    assert_near(eight.nearest(on_first_road).distance, 2.0, 1e-3);
    let found = eight.nearest_around(on_first_road, half - 5.0, 20.0);
    assert_near(found.distance, half, 0.01);
    assert_near(found.lateral.abs(), 2.0, 0.01);
}

#[test]
fn the_centre_of_a_circle_is_a_radius_away() {
    assert_near(circle(50.0).nearest(Vec3::ZERO).lateral, 50.0, 1e-4);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_nearest_point_matches_brute_force(
        curve in any_curve(),
        points in prop::collection::vec((any_point(80.0), any_point(1.0), 0.0_f32..1.0), 6),
    ) {
        let line: Vec<DVec3> = brute_force(&curve, 1024).iter().map(|sample| sample.1).collect();
        for (anywhere, nudge, share) in points {
            for point in [anywhere, curve.frame(share * curve.length()).position + nudge] {
                let found = curve.nearest(point);
                assert_near(found.frame.position.distance(point), gap_to_line(&line, point), 2e-4);
                assert_at(curve.frame(found.distance).position, found.frame.position, 2e-4);
            }
        }
    }

    /// The gap hardly changes near its minimum, so this holds the place itself to a millimetre.
    #[test]
    fn the_nearest_place_matches_brute_force(curve in any_curve(), point in any_point(80.0)) {
        let gap = |parameter: &f64| evaluate(&curve, *parameter).distance(point.as_dvec3());
        let closest = |centre: f64, step: f64| {
            let parameters = (-4000..=4000).map(|index| centre + step * f64::from(index));
            parameters.map(|at| (at, gap(&at))).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
        };
        let expected = evaluate(&curve, closest(closest(4.0, 1e-3), 3e-7));
        assert_at(curve.nearest(point).frame.position, expected.as_vec3(), 1e-3);
    }

    #[test]
    fn the_nearest_point_in_a_window_matches_brute_force(
        curve in any_curve(),
        point in any_point(80.0),
        share in 0.0_f32..1.0,
        reach in 0.0_f32..120.0,
    ) {
        let (length, samples) = (curve.length(), brute_force(&curve, 1024));
        let centre = share * length;
        let laps = if curve.is_closed() { -3..=3 } else { 0..=0 };
        let inside = laps.flat_map(|lap| {
            let centre = centre - lap as f32 * length;
            samples.iter().filter(move |at| (at.0 as f32 - centre).abs() < reach).map(|at| at.1)
        });
        let edge = |offset: f32| [curve.frame(centre + offset).position.as_dvec3()];
        let line: Vec<DVec3> = edge(-reach).into_iter().chain(inside).chain(edge(reach)).collect();

        let found = curve.nearest_around(point, centre, reach).frame.position;
        assert_near(found.distance(point), gap_to_line(&line, point), 5e-4);
    }
}
