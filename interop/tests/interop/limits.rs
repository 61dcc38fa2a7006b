//! A small file that asks an importer for much fails the load, before the work is done.

use gltf_components::{Limits, Loader, Memory, Registry};
use serde_json::{Value, json};

use crate::file;

#[track_caller]
fn assert_over_the_limit(members: Value, word: &str) {
    let mut limits = Limits::default();
    (limits.nodes, limits.json_bytes) = (1000, 100_000);
    let files = Memory::new().with("a.gltf", file(members));
    let loader = Loader::with_source(Registry::linked().unwrap(), files).limits(limits);
    let error = loader.load("a.gltf").unwrap_err().to_string();
    assert_eq!(error.matches("over the limit").count(), 1, "{error}");
    assert!(error.contains(word) && error.contains("Many"), "{error}");
}

fn many(count: usize, extensions: Value) -> Vec<Value> {
    vec![json!({"name": "Many", "extensions": extensions}); count]
}

#[test]
fn instances_are_counted_before_they_are_read() {
    let mut nodes = many(1, json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}));
    nodes[0]["extras"] = json!({"physics": true, "physics_size": [1, 1, 1]});
    let accessor = json!({"componentType": 5126, "type": "VEC3", "count": 49_000_000});
    assert_over_the_limit(json!({"nodes": nodes, "accessors": [accessor]}), "`nodes`");
}

#[test]
fn what_many_nodes_share_counts_for_each() {
    let audio = json!({"emitters": [{"type": "global", "sources": vec![0; 50]}]});
    let nodes = many(50, json!({"KHR_audio_emitter": {"emitters": [0]}}));
    let members = json!({"nodes": nodes, "extensions": {"KHR_audio_emitter": audio}});
    assert_over_the_limit(members, "`nodes`");

    let collider = json!({"collider": {"geometry": {"node": 50}}});
    let mut nodes = many(50, json!({"KHR_physics_rigid_bodies": collider}));
    nodes.push(json!({"children": Vec::from_iter(51..101)}));
    nodes.resize(101, json!({}));
    assert_over_the_limit(json!({"nodes": nodes}), "`nodes`");

    let collider = json!({"collider": {"geometry": {"shape": 0}, "collisionFilter": 0}});
    let tables = json!({
        "KHR_implicit_shapes": {"shapes": [{"type": "box"}]},
        "KHR_physics_rigid_bodies": {"collisionFilters": [{"collisionSystems": ["a".repeat(9000)]}]},
    });
    let nodes = many(50, json!({"KHR_physics_rigid_bodies": collider}));
    assert_over_the_limit(json!({"nodes": nodes, "extensions": tables}), "`json_bytes`");
}
