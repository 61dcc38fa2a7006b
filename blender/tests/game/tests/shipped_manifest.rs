//! The add-on ships with the manifest of the built-ins, which are all that this program links.

use gltf_components::Registry;
use gltf_components_std as _;
use serde_json::Value;

#[test]
fn the_shipped_manifest_is_not_stale() {
    let mut current = Vec::new();
    let registry = Registry::linked().unwrap();
    assert_eq!(gltf_components_cli::run(registry, ["schema"], &mut current, &mut Vec::new()), 0);

    let shipped = include_bytes!("../../../gltf_components/builtins.json");
    let parse = |json| serde_json::from_slice::<Value>(json).unwrap();
    assert!(
        parse(shipped) == parse(&current),
        "run: cargo run -p gltf-components-cli -- schema > blender/gltf_components/builtins.json"
    );
}
