use gltf_components::{Loader, Memory, Registry};
use gltf_components_std::physics::body_of;
use serde_json::json;

/// Walking up from each node would take minutes.
#[test]
fn a_deep_chain_finds_its_bodies() {
    const DEPTH: usize = 30_000;
    const BODIES: [usize; 2] = [10, 20_000];
    let node = |index: usize| {
        let body_type = if BODIES.contains(&index) { "KINEMATIC" } else { "STATIC" };
        let extras = json!({"physics": !index.is_multiple_of(3), "body_type": body_type, "physics_size": [1, 1, 1]});
        json!({"children": Vec::from_iter((index + 1..DEPTH).take(1)), "extras": extras})
    };
    let file = json!({"asset": {"version": "2.0"}, "nodes": Vec::from_iter((0..DEPTH).map(node))});
    let files = Memory::new().with("deep.gltf", file.to_string());
    let level = Loader::with_source(Registry::linked().unwrap(), files).load("deep.gltf").unwrap();

    for node in level.nodes() {
        let nearest_above = BODIES.into_iter().rfind(|&body| body <= node.index());
        assert_eq!(body_of(node).map(|(body, _)| body.index()), nearest_above);
    }
}
