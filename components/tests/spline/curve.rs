use std::f32::consts::TAU;

use glam::{Affine3A, DVec3, Vec3, vec3};
use gltf_components::file::Bounds;
use gltf_components_std::spline::{Curve, Frame, Knot};
use proptest::prelude::*;

use super::shapes::{any_curve, brute_force, circle, corner, gap_to_line, straight};
use super::{assert_at, assert_near, seeded};

fn segment([a, b, c, d]: [Vec3; 4]) -> Curve {
    Curve::open([Knot::new(a, Vec3::ZERO, b - a), Knot::new(d, c - d, Vec3::ZERO)])
}

#[test]
fn a_circle_matches_its_closed_form() {
    let ring = circle(500.0);
    assert_near(ring.length(), TAU * 500.0, 1e-6 * TAU * 500.0);
    for distance in (0..3141).step_by(37).map(|metres| metres as f32) {
        let (frame, (sin, cos)) = (ring.frame(distance), (f64::from(distance) / 500.0).sin_cos());
        let outward = DVec3::new(cos, 0.0, sin).as_vec3();
        assert_at(frame.position, outward * 500.0, 5e-4);
        assert_at(frame.right, -outward, 1e-5);
        assert_at(frame.up, Vec3::Y, 1e-6);
        assert_at(frame.rotation() * Vec3::NEG_Z, frame.forward, 1e-5);
        assert_near(frame.curvature, 1.0 / 500.0, 1e-6);
        assert_eq!(frame.width, 8.0);
    }
    assert_near(ring.reversed().frame(100.0).curvature, -1.0 / 500.0, 1e-6);
}

#[test]
fn a_parabola_matches_its_closed_form() {
    // y = x² / 900, for x from 0 to 900.
    let curve = segment([(0, 0), (300, 0), (600, 300), (900, 900)].map(flat));
    let length_to = |x: f64| {
        let slope = x / 450.0;
        225.0 * (slope * slope.hypot(1.0) + slope.asinh())
    };
    assert_near(curve.length(), length_to(900.0) as f32, 2e-4);
    for x in (0..=900).step_by(45).map(|x| x as f32) {
        let distance = length_to(x.into()) as f32;
        assert_at(curve.frame(distance).position, vec3(x, 0.0, x * x / 900.0), 2e-4);
        assert_near(curve.parameter_at(distance), x / 900.0, 1e-6);
        assert_near(curve.distance_at(x / 900.0), distance, 3e-4);
    }
}

fn flat((x, z): (i32, i32)) -> Vec3 {
    vec3(x as f32, 0.0, z as f32)
}

#[test]
fn a_cusp_is_measured_wherever_it_falls() {
    // (3u², 2u³) has a cusp at u = 0, and 2(1 + u²)^1.5 - 2 of arc from there.
    let arc = |u: f32| 2.0 * (1.0 + f64::from(u * u)).powf(1.5) - 2.0;
    let point = |u: f32| vec3(3.0 * u * u, 0.0, 2.0 * u * u * u);
    let handle = |u: f32| vec3(2.0 * u, 0.0, 2.0 * u * u);
    for before in [0.5, 0.375, 0.03125, 0.0078125, 0.0] {
        let (from, to) = (-before, 1.0 - before);
        let curve =
            segment([point(from), point(from) + handle(from), point(to) - handle(to), point(to)]);
        assert_near(curve.length(), (arc(from) + arc(to)) as f32, 1e-6);
    }
}

#[test]
fn closed_curves_wrap_and_open_ones_clamp() {
    let ring = circle(10.0);
    for laps in [-2.0, -1.0, 3.0] {
        assert_at(ring.frame(5.0 + laps * ring.length()).position, ring.frame(5.0).position, 1e-4);
        assert_near(ring.distance_at(8.0 + laps * 32.0), ring.length() / 4.0, 1e-4);
    }
    let line = straight(10.0);
    assert_eq!(line.frame(-3.0).position, Vec3::ZERO);
    assert_eq!(line.frame(f32::INFINITY).position, vec3(0.0, 0.0, -10.0));
    assert_eq!((line.parameter_at(99.0), line.distance_at(99.0)), (1.0, 10.0));
}

#[test]
fn every_answer_follows_an_edit_and_a_clone_does_not() {
    let mut line = straight(10.0);
    assert_eq!(line.length(), 10.0);
    let before = line.clone();
    line.knots_mut()[1].position = vec3(30.0, 0.0, 0.0);
    assert_eq!(line.length(), 30.0);
    assert_eq!(line.points().last(), Some(vec3(30.0, 0.0, 0.0)));
    assert_near(line.nearest(vec3(20.0, 0.0, 1.0)).distance, 20.0, 1e-5);
    assert_eq!((before.length(), &before), (10.0, &straight(10.0)));
}

#[test]
fn a_knot_can_be_added_to_a_transformed_curve() {
    let mut line = straight(10.0).transformed(Affine3A::from_scale(Vec3::splat(2.0)));
    assert_eq!(line.length(), 20.0);
    let corner = Knot::new(vec3(5.0, 0.0, -10.0), Vec3::ZERO, Vec3::ZERO);
    let knots = line.knots().iter().map(|knot| Knot::new(knot.position, Vec3::ZERO, Vec3::ZERO));
    line.set_knots(knots.chain([corner]).collect::<Vec<_>>());
    assert_near(line.length(), 30.0, 1e-5);
    assert_eq!(line.points().last(), Some(vec3(10.0, 0.0, -20.0)));
}

#[test]
fn a_polyline_spends_no_points_on_a_straight() {
    assert_eq!(straight(1000.0).polyline(0.001), [Vec3::ZERO, vec3(0.0, 0.0, -1000.0)]);
    for tolerance in [0.0, -1.0, f32::NAN] {
        assert!(circle(10.0).polyline(tolerance).len() < 20_000);
    }
}

#[test]
fn nothing_is_allocated_before_the_first_query_or_after_it() {
    let ring = circle(50.0);
    let unmeasured = allocation_counter::measure(|| {
        let moved = ring.clone().transformed(Affine3A::from_translation(Vec3::X));
        assert_eq!(moved.points().count(), 32 * 12);
    });
    ring.length();
    let measured = allocation_counter::measure(|| {
        let ring = ring.clone();
        let near = ring.nearest_around(Vec3::X, ring.nearest(Vec3::ONE).distance, 20.0);
        assert!(ring.frame(ring.distance_at(ring.parameter_at(near.distance))).width > 0.0);
        assert!(ring.bounds().max.x > 0.0);
    });
    assert_eq!((unmeasured.count_total, measured.count_total), (0, 0));
}

#[track_caller]
fn assert_sound(frame: Frame) {
    assert!(frame.position.is_finite() && frame.curvature.is_finite(), "{frame:?}");
    assert!(frame.width.is_finite() && frame.forward.is_normalized(), "{frame:?}");
    assert!(frame.up.is_normalized() && frame.right.is_normalized(), "{frame:?}");
    assert_at(frame.forward.cross(frame.up), frame.right, 1e-5);
}

#[test]
fn degenerate_curves_have_sound_frames() {
    let (origin, far) = (corner(0.0, 0.0, 0.0), corner(5000.0, 0.0, 0.0));
    let speck = Knot::new(far.position, vec3(1e-12, 0.0, 1e-11), vec3(1e-6, 1e-9, 0.0));
    let curves = [
        Curve::open([]),
        Curve::open([Knot::new(Vec3::ONE, Vec3::X, Vec3::Y)]),
        Curve::closed([Knot::new(Vec3::ONE, Vec3::X, Vec3::Y)]),
        Curve::closed([far; 3]),
        Curve::closed([speck; 3]),
        Curve::open([origin, origin, far, far, origin, origin]),
        Curve::closed([origin, corner(0.0, 9.0, 0.0)]),
        Curve::open([origin, corner(0.0, -9.0, 0.0), far]).with_resolution(0),
        segment([(0, 0), (4, 4), (0, 4), (4, 0)].map(flat)),
        segment([(0, 0), (0, 0), (0, 0), (4, 0)].map(flat)),
        segment([(0, 0), (9, 0), (-5, 0), (4, 0)].map(flat)),
    ];
    let scales = [Vec3::ONE, vec3(-1.0, 2.0, 1.0), vec3(0.0, 1.0, 1.0), Vec3::ZERO];
    for (curve, scale) in curves.iter().flat_map(|curve| scales.map(|scale| (curve, scale))) {
        let curve = curve.transformed(Affine3A::from_scale(scale));
        for curve in [curve.reversed(), curve] {
            let distances = (-1..=17).map(|step| curve.length() * step as f32 / 16.0);
            for distance in distances.chain([f32::NAN, f32::INFINITY]) {
                assert_sound(curve.frame(distance));
                assert_sound(curve.nearest_around(Vec3::ONE, distance, distance).frame);
                assert!(curve.distance_at(curve.parameter_at(distance)).is_finite());
            }
            assert_sound(curve.nearest(vec3(2.0, 1.0, 3.0)).frame);
            assert_sound(curve.nearest(Vec3::NAN).frame);
            let mut points = curve.points().chain(curve.polyline(0.01)).chain([curve.bounds().min]);
            assert!(points.all(Vec3::is_finite));
        }
    }
}

#[test]
fn a_knot_edited_to_nonsense_neither_panics_nor_hangs() {
    for nonsense in [f32::NAN, f32::INFINITY, f32::MAX] {
        let mut ring = circle(10.0);
        ring.knots_mut()[0].position.x = nonsense;
        ring.reversed().nearest_around(Vec3::ONE, 3.0, 1e30);
        ring.nearest(Vec3::ONE);
        assert!(ring.polyline(0.01).len() < 100_000);
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn distances_match_brute_force(curve in any_curve()) {
        let samples = brute_force(&curve, 8192);
        let tolerance = 1e-6 * curve.length();
        assert_near(curve.length(), samples[samples.len() - 1].0 as f32, tolerance);
        for (index, &(distance, point)) in samples.iter().enumerate().step_by(509) {
            let frame = curve.frame(distance as f32);
            assert_at(frame.position, point.as_vec3(), tolerance);
            assert_sound(frame);
            assert_near(curve.distance_at(index as f32 / 8192.0), distance as f32, tolerance);
        }
    }

    #[test]
    fn bounds_and_polylines_match_brute_force(curve in any_curve(), tolerance in 0.01_f32..2.0) {
        let points: Vec<Vec3> = brute_force(&curve, 512).iter().map(|at| at.1.as_vec3()).collect();
        let Bounds { min, max } = curve.bounds();
        assert_at(min, points.iter().copied().reduce(Vec3::min).unwrap(), 1e-3);
        assert_at(max, points.iter().copied().reduce(Vec3::max).unwrap(), 1e-3);

        let line: Vec<DVec3> = curve.polyline(tolerance).iter().map(|at| at.as_dvec3()).collect();
        prop_assert!(points.iter().step_by(23).all(|&at| gap_to_line(&line, at) <= tolerance));
        prop_assert_eq!(line.first() == line.last(), curve.is_closed());
    }
}
