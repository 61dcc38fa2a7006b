use glam::Quat;
use serde_json::{Value, json};

use crate::scene;

/// The warnings about one node, under a parent, as text.
fn warnings(mut parent: Value, node: Value) -> Vec<String> {
    parent["children"] = json!([node]);
    let level = scene::level([parent]);
    level.diagnostics().iter().map(|found| format!("{}: {}", found.code, found.message)).collect()
}

#[track_caller]
fn assert_says(warnings: &[String], code: &str, done: &str) {
    let says = |warning: &String| warning.starts_with(code) && warning.contains(done);
    assert!(warnings.len() == 1 && says(&warnings[0]), "{warnings:#?}");
}

#[test]
fn each_stand_in_is_named() {
    let cases = [
        (json!({"physics": {"shape_type": "SPHERE"}}), "physics-no-mesh", "sphere of 1 x 1 x 1 m"),
        (
            json!({"physics": {"shape_type": "MESH", "physics_size": [1, 2, 3]}}),
            "physics-no-mesh",
            "box of 1 x 2 x 3 m",
        ),
        (
            json!({"mesh": "draco", "physics": {"shape_type": "CONVEX"}}),
            "physics-compressed-mesh",
            "box of 2 x 2 x 2 m",
        ),
        (json!({"mesh": "dots", "physics": {"shape_type": "MESH"}}), "physics-no-faces", "hull"),
        (json!({"mesh": "quad", "physics": {"shape_type": "CONVEX"}}), "physics-flat-hull", "2 mm"),
        (
            json!({"mesh": "cube", "scale": [1, 0, 1], "physics": {"shape_type": "CONVEX"}}),
            "physics-flat-hull",
            "2 mm",
        ),
        (
            json!({"mesh": "cube", "physics": {"shape_type": "MESH", "body_type": "DYNAMIC"}}),
            "physics-dynamic-mesh",
            "convex hull",
        ),
        (
            json!({"mesh": "cube", "physics": {"body_type": "DYNAMIC", "mass": 0}}),
            "physics-no-mass",
            "1 kg",
        ),
        (
            json!({"mesh": "cube", "physics": {"shape_type": "MESH", "physics_size": [1, 1, 1]}}),
            "physics-size-unused",
            "not used",
        ),
        (
            json!({"physics": {"body_type": "DYNAMIC", "physics_shapeless": true}}),
            "physics-no-shape",
            "collides with nothing",
        ),
    ];
    for (node, code, done) in cases {
        assert_says(&warnings(json!({}), node), code, done);
    }
}

#[test]
fn sound_setups_are_quiet() {
    let compound = json!({"physics": {"body_type": "DYNAMIC", "physics_shapeless": true}});
    for node in [
        json!({"mesh": "draco", "physics": {}}),
        json!({"mesh": "quad", "physics": {"mass": 0}}),
        json!({"mesh": "ramp", "physics": {"shape_type": "CONVEX"}}),
        json!({"physics": {"physics_size": [1, 2, 3]}}),
        json!({"physics": {"extras_meta": {"size": 2}}}),
    ] {
        assert_eq!(warnings(compound.clone(), node), [""; 0]);
    }
}

#[test]
fn a_triangle_mesh_is_warned_of_under_a_dynamic_body_only() {
    let parent =
        |body_type| json!({"name": "Cart", "mesh": "cube", "physics": {"body_type": body_type}});
    let node = json!({"mesh": "cube", "physics": {"shape_type": "MESH"}});
    assert_says(&warnings(parent("DYNAMIC"), node.clone()), "physics-dynamic-mesh", "Cart");
    assert_eq!(warnings(parent("KINEMATIC"), node), [""; 0]);
}

#[test]
fn a_primitive_is_warned_of_only_when_scale_changes_its_form() {
    let cases = [
        ([-2, 2, 2], [false, false, false, false]),
        ([1, 3, -1], [false, true, false, false]),
        ([3, 1, 1], [false, true, true, true]),
    ];
    for (scale, distorted) in cases {
        for (shape, distorted) in
            ["BOX", "SPHERE", "CAPSULE", "CYLINDER"].into_iter().zip(distorted)
        {
            let node = json!({"mesh": "post", "physics": {"shape_type": shape}});
            let found = warnings(json!({"scale": scale}), node);
            if distorted {
                assert_says(&found, "physics-distorted-shape", "convex hull of the stretched");
            } else {
                assert_eq!(found, [""; 0], "{shape} by {scale:?}");
            }
        }
    }
    let turned = json!({"mesh": "cube", "rotation": Quat::from_rotation_z(0.5), "physics": {}});
    assert_says(
        &warnings(json!({"scale": [3, 1, 1]}), turned),
        "physics-distorted-shape",
        "sheared box",
    );
}
