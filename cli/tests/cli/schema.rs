use gltf_components::Registry;
use gltf_components::schema::Manifest;

use crate::support::{Assets, data, run, run_with};

#[test]
fn the_manifest_is_the_registry_and_passes_its_own_check() {
    let printed = run(&["schema"]).exits(0).out.clone();
    assert_eq!(
        Manifest::from_json(&printed).unwrap().components().len(),
        Registry::linked().unwrap().schemas().len()
    );

    let assets = Assets::new();
    let from_powershell =
        format!("\u{feff}{printed}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [printed.into_bytes(), from_powershell] {
        run(&["schema", "--check", &assets.file("old.json", bytes)])
            .exits(0)
            .says("0 breaking changes");
    }
}

#[test]
fn a_built_in_that_is_removed_breaks_the_levels_of_a_release() {
    let released = data("released/0.1/manifest.json");
    let mut registry = Registry::linked().unwrap();
    registry.remove("sound");
    let outcome = run_with(registry, &["schema", "--check", &released, "--json"]);
    assert_eq!(outcome.exits(1).says("\"key\":\"sound\"").found(), ["error[breaking-change]"]);
}

#[test]
fn a_file_that_is_no_manifest_of_ours_is_refused() {
    let assets = Assets::new();
    let newer = r#"{"format": "gltf-components-manifest", "version": 2}"#;
    run(&["schema", "--check", &assets.file("new.json", newer)]).exits(1).says("version 2");
    run(&["schema", "--check", &assets.file("empty.json", "")]).exits(1).says("not a manifest");
    run(&["schema", "--check", &assets.path("absent.json")]).exits(1).says("cannot read");
}
