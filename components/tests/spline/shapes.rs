//! Curves whose answers are known, random ones, and brute force to check them by.

use std::f32::consts::{PI, TAU};

use glam::{DVec3, Vec3, vec3};
use gltf_components_std::spline::{Curve, Knot};
use proptest::prelude::*;

/// Every road here is 8 m wide.
pub(super) const HALF_WIDTH: f32 = 4.0;

pub(super) fn corner(x: f32, y: f32, z: f32) -> Knot {
    Knot::new(vec3(x, y, z), Vec3::ZERO, Vec3::ZERO).with_radius(HALF_WIDTH)
}

fn smooth(position: Vec3, handle: Vec3) -> Knot {
    Knot::new(position, -handle, handle).with_radius(HALF_WIDTH)
}

/// From the origin along -Z.
pub(super) fn straight(length: f32) -> Curve {
    Curve::open([corner(0.0, 0.0, 0.0), corner(0.0, 0.0, -length)])
}

/// Knots on a right turn about `centre`, at angles from +X towards +Z that are `step` apart.
fn arc(centre: Vec3, radius: f32, from: f32, step: f32) -> impl Iterator<Item = Knot> {
    (0..).map(move |index| {
        let (sin, cos) = (from + step * index as f32).sin_cos();
        let handle = vec3(-sin, 0.0, cos) * radius * (step / 4.0).tan() * 4.0 / 3.0;
        smooth(centre + vec3(cos, 0.0, sin) * radius, handle)
    })
}

/// With 32 knots it is a true circle to a few parts in a billion.
pub(super) fn circle(radius: f32) -> Curve {
    Curve::closed(arc(Vec3::ZERO, radius, 0.0, TAU / 32.0).take(32))
}

/// From the origin along -Z, round a right hairpin, back, and round another.
pub(super) fn stadium(straight: f32, radius: f32) -> Curve {
    let hairpin = |z, from| arc(vec3(radius, 0.0, z), radius, from, PI / 8.0).take(9);
    let mut knots: Vec<Knot> = hairpin(-straight, PI).chain(hairpin(0.0, 0.0)).collect();
    knots.rotate_right(1);
    Curve::closed(knots)
}

/// Three turns of a right-hand ramp, which gains `rise` metres with each.
pub(super) fn spiral(radius: f32, rise: f32, half_width: f32) -> Curve {
    let turn = arc(Vec3::ZERO, radius, 0.0, TAU / 16.0).zip(0..=48).map(|(flat, index)| {
        let lift = Vec3::Y * rise / 16.0;
        let knot = smooth(flat.position + lift * index as f32, flat.handle_right + lift / 3.0);
        knot.with_radius(half_width)
    });
    Curve::open(turn)
}

/// It starts at the crossing, `bridge` metres above the road that passes there half a lap later.
pub(super) fn figure_of_eight(bridge: f32) -> Curve {
    Curve::closed((0..16).map(|index| {
        let a = TAU / 16.0 * index as f32;
        let position = vec3(120.0 * a.sin(), bridge / 2.0 * a.cos(), 60.0 * (2.0 * a).sin());
        let velocity = vec3(120.0 * a.cos(), -bridge / 2.0 * a.sin(), 120.0 * (2.0 * a).cos());
        smooth(position, velocity * TAU / 48.0)
    }))
}

pub(super) fn any_point(reach: f32) -> impl Strategy<Value = Vec3> {
    [-reach..reach, -reach..reach, -reach..reach].prop_map(Vec3::from)
}

/// Tangled, with sharp corners and some zero handles.
pub(super) fn any_curve() -> impl Strategy<Value = Curve> {
    let handle = || prop_oneof![4 => any_point(60.0), 1 => Just(Vec3::ZERO)];
    let knot = (any_point(50.0), handle(), handle(), -1.0_f32..1.0)
        .prop_map(|(position, left, right, tilt)| Knot::new(position, left, right).with_tilt(tilt));
    (prop::collection::vec(knot, 2..7), any::<bool>())
        .prop_map(|(knots, closed)| if closed { Curve::closed(knots) } else { Curve::open(knots) })
}

fn segment_count(curve: &Curve) -> u32 {
    curve.knots().len() as u32 - u32::from(!curve.is_closed())
}

/// The point of an untransformed curve at a Bézier parameter, by de Casteljau's construction.
pub(super) fn evaluate(curve: &Curve, parameter: f64) -> DVec3 {
    let (knots, end) = (curve.knots(), f64::from(segment_count(curve)));
    let parameter =
        if curve.is_closed() { parameter.rem_euclid(end) } else { parameter.clamp(0.0, end) };
    let [from, to] = [0, 1].map(|next| knots[(parameter as usize + next) % knots.len()]);
    let (a, d) = (from.position.as_dvec3(), to.position.as_dvec3());
    let (b, c) = (a + from.handle_right.as_dvec3(), d + to.handle_left.as_dvec3());
    let t = parameter.fract();
    let middle = b.lerp(c, t);
    a.lerp(b, t).lerp(middle, t).lerp(middle.lerp(c.lerp(d, t), t), t)
}

/// Points at `steps` to a segment, each with the length of the chords up to it.
pub(super) fn brute_force(curve: &Curve, steps: u32) -> Vec<(f64, DVec3)> {
    let sample = |last: &mut (f64, DVec3), step: u32| {
        let point = evaluate(curve, f64::from(step) / f64::from(steps));
        *last = (last.0 + point.distance(last.1), point);
        Some(*last)
    };
    (0..=segment_count(curve) * steps).scan((0.0, evaluate(curve, 0.0)), sample).collect()
}

/// The distance from `point` to the line through `points`.
pub(super) fn gap_to_line(points: &[DVec3], point: Vec3) -> f32 {
    let point = point.as_dvec3();
    let to_chord = |ends: &[DVec3]| {
        let chord = ends[1] - ends[0];
        let share = (point - ends[0]).dot(chord) / chord.length_squared().max(1e-30);
        point.distance(ends[0] + chord * share.clamp(0.0, 1.0))
    };
    points.windows(2).map(to_chord).fold(f64::INFINITY, f64::min) as f32
}
