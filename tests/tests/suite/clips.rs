//! Sampling a clip, against the closed forms of the glTF specification.

use std::f32::consts::{FRAC_PI_2, PI};

use gltf_components::draw::NodePose;
use gltf_components::glam::{Affine3A, Quat, Vec3};
use gltf_components::{Level, Loader, Memory};
use gltf_components_std::prefab::PartTransform;
use serde_json::json;

use crate::support::{glb, registry};

/// A door at x = 5 and of twice its size, whose clip `Open` has one channel.
pub(crate) fn door(path: &str, interpolation: &str, times: &[f32], values: &[f32]) -> Vec<u8> {
    let (shape, width) = match path {
        "rotation" => ("VEC4", 4),
        "weights" => ("SCALAR", 1),
        _ => ("VEC3", 3),
    };
    let file = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"name": "Door", "translation": [5, 0, 0], "scale": [2, 2, 2], "children": [1]}, {"name": "Knob"}],
        "animations": [{
            "name": "Open",
            "channels": [{"sampler": 0, "target": {"node": 0, "path": path}}],
            "samplers": [{"input": 0, "output": 1, "interpolation": interpolation}],
        }],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": times.len(), "type": "SCALAR"},
            {"bufferView": 0, "byteOffset": 4 * times.len(), "componentType": 5126, "count": values.len() / width, "type": shape},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 4 * (times.len() + values.len())}],
        "buffers": [{}],
    });
    let numbers = times.iter().chain(values).flat_map(|number| number.to_le_bytes());
    glb(&file.to_string(), &Vec::from_iter(numbers))
}

fn load(door: Vec<u8>) -> Level {
    let loader = Loader::with_source(registry!(), Memory::new().with("door", door));
    loader.keep_assets().load("door").unwrap()
}

fn pose(level: &Level, seconds: f32) -> NodePose {
    level.clips().next().unwrap().sample(seconds).unwrap().next().unwrap().1
}

#[test]
fn keys_are_held_stepped_and_mixed() {
    let (times, values) = ([1.0, 2.0, 4.0], [0.0, 0.0, 0.0, 0.0, 10.0, 0.0, 0.0, 30.0, 0.0]);
    let heights = |interpolation| {
        let level = load(door("translation", interpolation, &times, &values));
        assert_eq!(level.clips().next().unwrap().duration(), Ok(4.0));
        let times = [f32::NAN, -1.0, 1.0, 1.5, 2.0, 3.5, 4.0, f32::INFINITY];
        times.map(|time| pose(&level, time).transform.translation.y)
    };
    assert_eq!(heights("LINEAR"), [0.0, 0.0, 0.0, 5.0, 10.0, 25.0, 30.0, 30.0]);
    assert_eq!(heights("STEP"), [0.0, 0.0, 0.0, 0.0, 10.0, 10.0, 30.0, 30.0]);
}

#[test]
fn a_spline_with_the_tangents_of_a_cubic_is_that_cubic() {
    let (height, slope) = (|t: f32| t.powi(3) - 2.0 * t, |t: f32| 3.0 * t * t - 2.0);
    let times = [0.0, 0.5, 3.0];
    let values = times.map(|t| [slope(t), height(t), slope(t)].map(|y| [0.0, y, 0.0]));
    let level =
        load(door("translation", "CUBICSPLINE", &times, values.as_flattened().as_flattened()));
    for time in (0..=30).map(|tenths| tenths as f32 / 10.0) {
        assert!((pose(&level, time).transform.translation.y - height(time)).abs() < 1e-4, "{time}");
    }
}

#[test]
fn a_turn_is_even_goes_the_short_way_and_leaves_the_rest_as_it_was() {
    for sign in [1.0, -1.0] {
        let keys = [Quat::IDENTITY, Quat::from_rotation_y(0.9 * PI) * sign].map(|it| it.to_array());
        let level = load(door("rotation", "LINEAR", &[0.0, 0.9], keys.as_flattened()));
        let (scale, turn) = (Vec3::splat(2.0), Quat::from_rotation_y(FRAC_PI_2 / 2.0));
        let expected = Affine3A::from_scale_rotation_translation(scale, turn, Vec3::X * 5.0);
        assert!(pose(&level, 0.25).transform.abs_diff_eq(expected, 1e-4));
    }
}

#[test]
fn each_morph_target_gets_its_own_weight() {
    let level = load(door("weights", "LINEAR", &[0.0, 1.0], &[0.0, 1.0, 1.0, 0.0]));
    assert_eq!(pose(&level, 0.25).morph_weights, [0.25, 0.75]);
}

#[test]
fn each_instance_has_a_clip_that_moves_only_its_own_nodes() {
    let holder = |name| json!({"name": name, "extras": {"prefab": "door"}});
    let house = json!({"asset": {"version": "2.0"}, "nodes": [holder("Front"), holder("Back")]});
    let files = Memory::new().with("house", house.to_string());
    let files = files.with("door", door("scale", "STEP", &[0.0], &[1.0; 3]));
    let level = Loader::with_source(registry!(), files).keep_assets().load("house").unwrap();
    assert_eq!((level.clips().count(), level.find("Knob").unwrap().clips().count()), (2, 0));
    let open = level.find("Back/Door").unwrap().clips().next().unwrap();
    let moved = Vec::from_iter(open.sample(0.0).unwrap().map(|(node, _)| node.path()));
    assert_eq!((open.name(), moved), (Some("Open"), vec!["/Back/Door".into()]));
}

#[test]
fn what_a_clip_leaves_alone_is_as_an_override_has_it() {
    let moved = json!({"Door": {"prefab_transform": {"location": [1, 0, 0], "scale": [9, 9, 9]}}});
    let holder = json!({"extras": {"prefab": "door", "prefab_overrides": moved}});
    let house = json!({"asset": {"version": "2.0"}, "nodes": [holder]});
    let files = Memory::new().with("house", house.to_string());
    let files = files.with("door", door("scale", "STEP", &[0.0], &[1.0; 3]));
    let loader = Loader::with_source(registry!(PartTransform), files).keep_assets();
    let pose = pose(&loader.load("house").unwrap(), 0.0);
    assert_eq!(pose.transform, Affine3A::from_translation(Vec3::X));
}

#[test]
fn bad_keys_are_refused_with_the_name_of_their_clip() {
    for (interpolation, times, values, cause) in [
        ("LINEAR", &[][..], &[][..], "one value for each"),
        ("CUBICSPLINE", &[0.0], &[0.0; 3], "one value for each"),
        ("LINEAR", &[1.0, 0.0], &[0.0; 6], "in the order of their times"),
        ("LINEAR", &[0.0], &[f32::NAN; 3], "finite"),
        ("SMOOTH", &[0.0], &[0.0; 3], "SMOOTH is no interpolation"),
    ] {
        let level = load(door("translation", interpolation, times, values));
        let message = level.clips().next().unwrap().duration().unwrap_err().to_string();
        assert!(
            message.starts_with("animation \"Open\" of \"door\"") && message.contains(cause),
            "{message}"
        );
    }
}
