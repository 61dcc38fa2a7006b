//! The component, from files that Blender wrote and from arrays that someone typed.

use glam::{Vec3, vec3};
use gltf_components::{Level, Limits, LoadError, Loader, Memory, Registry};
use gltf_components_std::spline::{Curve, Knot, Spline};
use serde_json::{Value, json};

use super::{assert_at, assert_near, data, read_json};

fn loader(document: &Value) -> Loader {
    let source = Memory::new().with("level.gltf", document.to_string());
    Loader::with_source(Registry::linked().unwrap(), source)
}

fn exported(file: &str) -> Level {
    Loader::new(Registry::linked().unwrap(), data("levels")).load(file).unwrap()
}

fn world_curve(level: &Level, name: &str) -> Curve {
    let node = level.find(name).unwrap();
    node.get::<Spline>().unwrap().transformed(node.world_transform()).next().unwrap()
}

/// Holds a curve to Blender's evaluated points, and to lengths integrated in double precision.
#[track_caller]
fn assert_matches_blender(curve: &Curve, expected: &Value) {
    // Blender thins straight segments, and the file does not say which those are.
    let points = expected.get("points_world_every_segment").unwrap_or(&expected["points_world"]);
    let points: Vec<Vec3> = serde_json::from_value(points.clone()).unwrap();
    let reach = points.iter().map(|point| point.length()).fold(0.0, f32::max);
    assert_eq!(curve.points().len(), points.len());
    curve.points().zip(&points).for_each(|(got, &point)| assert_at(got, point, 2e-6 * reach));

    let length = expected["arc_length_world"].as_f64().unwrap() as f32;
    assert_near(curve.length(), length, 1e-6 * length);
    let mut distance = 0.0;
    for (knot, segment) in expected["segment_lengths_world"].as_array().unwrap().iter().enumerate()
    {
        assert_at(
            curve.frame(distance as f32).position,
            points[12 * knot],
            1e-6 * (length + reach),
        );
        distance += segment.as_f64().unwrap();
    }
}

#[test]
fn exported_curves_match_blender() {
    let (level, expected) =
        (exported("curves.gltf"), read_json::<Value>("levels/curves.expected.json"));
    assert_eq!(level.query::<Spline>().count(), 13);
    for (name, object) in expected["objects"].as_object().unwrap() {
        if let Some(curve) = object.get("curve") {
            println!("{name}");
            assert_matches_blender(&world_curve(&level, name), curve);
        }
    }
}

#[test]
fn a_race_line_matches_from_every_blender() {
    let expected = &read_json::<Value>("levels/track.expected.json")["objects"]["RaceLine"];
    for version in ["3.4", "4.2", "4.5", "5.0-plain", "5.3"] {
        let level = exported(&format!("track-{version}.glb"));
        assert_matches_blender(&world_curve(&level, "RaceLine"), &expected["curve"]);
    }
}

#[test]
fn a_closed_curve_matches_blender() {
    // This export lacks the array that says so.
    let glb = std::fs::read(data("levels/track-4.5.glb")).unwrap();
    let chunk = &glb[20..][..u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize];
    let mut document: Value = serde_json::from_slice(chunk).unwrap();
    for node in document["nodes"].as_array_mut().unwrap() {
        if node["name"] == "MinimapLoop" {
            node["extras"]["bezier_curve_cyclic"] = json!([true]);
        } else {
            node["extras"] = json!({});
        }
    }
    let curve = world_curve(&loader(&document).load("level.gltf").unwrap(), "MinimapLoop");
    let expected = &read_json::<Value>("levels/track.expected.json")["objects"]["MinimapLoop"];
    assert!(curve.is_closed());
    assert_matches_blender(&curve, &expected["curve"]);
}

/// Three knots, with some arrays added, replaced or, by `null`, taken away.
fn line(changes: Value) -> Loader {
    let mut extras = json!({
        "bezier_curve_point": [0, 0, 0, 3, 4, 0, 9, 9, 9],
        "bezier_curve_handle_left": [0, 0, 0, 0, 0, 0, 1, 2, 3],
        "bezier_curve_handle_right": [0, 0, 0, 0, 0, 0, 4, 5, 6],
    });
    for (name, value) in changes.as_object().unwrap() {
        extras[format!("bezier_curve_{name}")] = value.clone();
    }
    extras.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    loader(&json!({"asset": {"version": "2.0"}, "nodes": [{"name": "Line", "extras": extras}]}))
}

fn spline(loader: Loader) -> Option<Spline> {
    let level = loader.load("level.gltf").unwrap();
    assert!(level.diagnostics().is_empty(), "{:?}", level.diagnostics());
    level.find("Line").unwrap().get().cloned()
}

#[test]
fn one_object_holds_several_curves() {
    let spline = spline(line(json!({
        "knot_count": [2, 1], "cyclic": [1, 0], "resolution": [3, 7],
        "tilt": [0, 0, 0.5], "radius": [1, 1, 4],
    })));
    let [there_and_back, dot] = spline.as_ref().unwrap().curves() else { panic!("{spline:?}") };
    assert_eq!((there_and_back.length(), there_and_back.points().len()), (10.0, 6));
    let knot = Knot::new(Vec3::splat(9.0), vec3(1.0, 2.0, 3.0), vec3(4.0, 5.0, 6.0));
    assert_eq!(*dot, Curve::open([knot.with_tilt(0.5).with_radius(4.0)]).with_resolution(7));
    assert_eq!((dot.length(), dot.points().len()), (0.0, 1));
}

#[test]
fn an_object_with_no_knots_has_no_spline() {
    assert_eq!(spline(line(json!({"point": [], "handle_left": [], "handle_right": []}))), None);
}

#[test]
fn editing_a_clone_leaves_the_original() {
    let original = spline(line(json!({"knot_count": [2, 1]}))).unwrap();
    let mut edited = original.clone();
    assert_eq!(edited.curves()[0].length(), 5.0);
    edited.curves_mut()[0].knots_mut()[1].position = Vec3::X;
    assert_eq!((original.curves()[0].length(), edited.curves()[0].length()), (5.0, 1.0));
}

/// Each error as its code, its key without the prefix, and its message.
fn errors(error: LoadError) -> Vec<String> {
    let describe = |found: &gltf_components::Diagnostic| {
        assert_eq!((found.file.as_str(), found.node.as_deref()), ("level.gltf", Some("Line")));
        let key = found.key.as_ref().unwrap().strip_prefix("bezier_curve_").unwrap();
        format!("{} {key}: {}", found.code, found.message)
    };
    error.diagnostics().iter().map(describe).collect()
}

#[test]
fn arrays_that_disagree_are_located_errors() {
    let cases = [
        (json!({"point": [0, 0, 0, 1]}), "ragged-curve point: a length of 4"),
        (
            json!({"handle_left": [0, 0, 0]}),
            "handle_left: the list has a length of 3, but needs a length of 9",
        ),
        (json!({"handle_right": null}), "ragged-curve handle_right: the list is missing"),
        (json!({"tilt": [0, 0]}), "ragged-curve tilt"),
        (json!({"radius": [1, 1, 1, 1]}), "ragged-curve radius"),
        (json!({"cyclic": [true, false]}), "ragged-curve cyclic"),
        (json!({"knot_count": [2, 1], "resolution": [4]}), "ragged-curve resolution"),
        (json!({"knot_count": [2, 2]}), "ragged-curve knot_count: the counts add up to 4"),
        (json!({"knot_count": [u32::MAX, 4]}), "ragged-curve knot_count"),
        (json!({"knot_count": [3, 0]}), "out-of-range knot_count[1]"),
        (json!({"resolution": [0]}), "out-of-range resolution[0]"),
        (json!({"resolution": [2_000_000_000]}), "out-of-range resolution[0]"),
        (json!({"radius": [1, -1, 1]}), "out-of-range radius[1]"),
        (json!({"tilt": [0, 1e39, 0]}), "out-of-range tilt[1]"),
    ];
    for (changes, expected) in cases {
        let errors = errors(line(changes).load("level.gltf").unwrap_err());
        assert!(errors.len() == 1 && errors[0].contains(expected), "{errors:?} is not {expected}");
    }
}

#[test]
fn every_array_that_disagrees_is_reported() {
    let changes = json!({"handle_left": null, "handle_right": null, "tilt": [1]});
    assert_eq!(errors(line(changes).load("level.gltf").unwrap_err()).len(), 3);
}

#[test]
fn too_many_points_are_refused() {
    // Two segments of 100 points, and one more for the single knot.
    let load = |sampled_points| {
        let mut limits = Limits::default();
        limits.sampled_points = sampled_points;
        let changes = json!({"knot_count": [2, 1], "cyclic": [1, 1], "resolution": [100, 100]});
        line(changes).limits(limits).load("level.gltf")
    };
    assert!(load(201).is_ok());
    let expected =
        "limit-exceeded point: the curves have 201 points, which is over the limit of 200";
    assert_eq!(errors(load(200).unwrap_err()), [expected]);
}
