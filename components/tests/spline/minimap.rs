use glam::{Vec2, Vec3, vec2, vec3};
use gltf_components_std::spline::Minimap;

use super::assert_near;
use super::shapes::{circle, straight};

#[test]
fn curves_are_centred_and_not_stretched() {
    // Together they cover x from -50 to 50, and z from -150 to 50.
    let curves = [circle(50.0), straight(150.0)];
    let map = Minimap::fit(&curves, vec2(10.0, 20.0), vec2(400.0, 400.0));
    assert_eq!(map.scale(), 2.0);
    assert_eq!(map.project(vec3(-50.0, 7.0, -150.0)), vec2(110.0, 20.0));
    assert_eq!(map.project(vec3(50.0, 0.0, 50.0)), vec2(310.0, 420.0));
    for chord in map.outline(&curves[0]).windows(2) {
        assert_near(chord[0].midpoint(chord[1]).distance(vec2(210.0, 320.0)), 100.0, 0.25);
    }
}

#[test]
fn a_point_or_nothing_sits_in_the_middle() {
    let size = vec2(200.0, 100.0);
    let point = Minimap::fit_points([Vec3::ONE, Vec3::NAN], Vec2::ZERO, size);
    assert_eq!((point.project(Vec3::ONE), point.scale()), (size / 2.0, 1.0));
    assert_eq!(Minimap::fit([], Vec2::ZERO, size).project(Vec3::ZERO), size / 2.0);
}
