//! What `check` and `explain` say of other tools' data.

use gltf_components::Registry;
use gltf_components_interop as _;
use serde_json::{Value, json};

use crate::support::{Assets, run_with};

/// A file from Blender's exporter, which would otherwise be told to tick Custom Properties.
fn file(assets: &Assets, extension: &str, mut node: Value) -> String {
    node["extensions"] = json!({extension: {"motion": {"mass": 2}}});
    let asset = json!({"version": "2.0", "generator": "Khronos glTF Blender I/O v4.5.0"});
    let file = json!({"asset": asset, "extensionsUsed": [extension], "nodes": [node]});
    assets.file("a.gltf", file.to_string())
}

#[test]
fn a_format_that_is_not_read_is_named() {
    let thing = json!({"name": "Thing"});
    for (extension, node, format) in [
        ("OMI_physics_body", thing.clone(), "OMI_physics_body"),
        ("KHR_physics_rigid_bodies", thing, "gltf-components-interop"),
        ("KHR_xmp", json!({"name": "Thing", "extras": {"skein": []}}), "Skein"),
        ("KHR_xmp", json!({"name": "Wall-colonly.001"}), "Godot"),
    ] {
        let (assets, name) = (Assets::new(), node["name"].as_str().unwrap().to_owned());
        let path = file(&assets, extension, node);
        let check = run_with(Registry::new(), &["check", &path, "--strict"]);
        let explain = run_with(Registry::new(), &["explain", &path, &name]);
        for outcome in [check.exits(1), &explain] {
            assert!(!outcome.says(format).out.contains("Custom Properties"), "{}", outcome.out);
        }
    }
}

#[test]
fn explain_says_which_format_a_value_was_read_from() {
    let assets = Assets::new();
    let path = file(&assets, "KHR_physics_rigid_bodies", json!({"name": "Thing"}));
    let registry = Registry::linked().unwrap();
    assert!(registry.reads_extension("KHR_physics_rigid_bodies"));
    run_with(registry, &["explain", &path, "Thing"]).says("read from KHR_physics_rigid_bodies");
}
