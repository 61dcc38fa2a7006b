//! Frames against the road meshes that Blender's geometry nodes swept. `make_roads.py`, beside
//! the data, records them.

use glam::{Affine3A, Vec3};
use gltf_components_std::spline::{Curve, Knot};
use serde::Deserialize;

use super::{assert_at, assert_near, read_json};

#[derive(Deserialize)]
struct Roads {
    roads: Vec<Road>,
}

#[derive(Deserialize)]
struct Road {
    name: String,
    cyclic: bool,
    resolution: u32,
    world: Affine3A,
    /// Position, left handle, right handle, tilt and radius.
    knots: Vec<(Vec3, Vec3, Vec3, f32, f32)>,
    /// Bézier parameter, left edge and right edge.
    ribs: Vec<(f32, Vec3, Vec3)>,
}

impl Road {
    fn all() -> Vec<Self> {
        let roads = read_json::<Roads>("splines/roads.json").roads;
        assert_eq!(roads.len(), 10);
        roads
    }

    fn curve(&self) -> Curve {
        let knots = self.knots.iter().map(|&(position, left, right, tilt, radius)| {
            Knot::new(position, left, right).with_tilt(tilt).with_radius(radius)
        });
        let local = if self.cyclic { Curve::closed(knots) } else { Curve::open(knots) };
        local.with_resolution(self.resolution).transformed(self.world)
    }
}

#[test]
fn banking_and_width_match_geometry_nodes() {
    for road in Road::all() {
        let curve = road.curve();
        let mirror = road.world.matrix3.determinant().signum();
        let mut worst = 0.0_f32;
        for &(parameter, left, right) in &road.ribs {
            let frame = curve.frame(curve.distance_at(parameter));
            assert_at(frame.position, left.midpoint(right), 1e-3);
            let across = (right - left) * mirror;
            let roll = across.dot(frame.up).atan2(across.dot(frame.right)).to_degrees();
            worst = worst.max(roll.abs());
            // At a corner Blender's rib is a mitre, and the road is narrower than its radius says.
            if across.normalize().dot(frame.forward).abs() < 0.1 {
                assert_near(across.dot(frame.right) / frame.width, 1.0, 0.01);
            }
        }
        println!("{}: {worst}°", road.name);
        assert!(worst < 0.25, "{} is banked {worst}° away from Blender's", road.name);
    }
}

#[test]
fn frames_do_not_jump_at_the_seam() {
    for curve in Road::all().iter().filter(|road| road.cyclic).map(Road::curve) {
        let [before, after] = [-0.005, 0.005].map(|distance| curve.frame(distance));
        assert_at(before.up, after.up, 2e-3);
        assert_near(before.width, after.width, 2e-3);
    }
}

#[test]
fn a_mirror_leaves_the_road_facing_up() {
    let curve = Road::all()[0].curve();
    let flip = Vec3::new(-1.0, 1.0, 1.0);
    let mirrored = curve.transformed(Affine3A::from_scale(flip));
    for distance in [0.0, 70.0, 333.0] {
        let (frame, image) = (curve.frame(distance), mirrored.frame(distance));
        assert_at(image.up, frame.up * flip, 1e-5);
        assert_near(image.curvature, -frame.curvature, 1e-6);
    }
}

#[test]
fn a_reversed_curve_is_the_same_road() {
    for curve in Road::all().iter().map(Road::curve) {
        let reversed = curve.reversed();
        for distance in (0..50).map(|step| (step as f32 + 0.5) / 50.0 * curve.length()) {
            let (there, back) = (curve.frame(distance), reversed.frame(curve.length() - distance));
            assert_at(back.position, there.position, 2e-4);
            assert_at(back.forward, -there.forward, 1e-4);
            assert_at(back.up, there.up, 1e-4);
            assert_near(back.width, there.width, 1e-4);
        }
    }
}
