//! The two files through which a game talks back to Blender.

use std::fs;

use gltf_components::schema::Manifest;
use gltf_components::{Diagnostic, Loader, Problem};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Requests, built_ins, document, registry};

#[test]
fn the_manifest_is_written_only_when_it_has_changed() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("components.json");
    let (few, all) = (Loader::new(registry!(), "."), Loader::new(built_ins(), "."));
    let wrote = [&few, &few, &all].map(|loader| loader.write_manifest(&file).unwrap());
    assert_eq!(wrote, [true, false, true]);
    let written = Manifest::from_json(&fs::read_to_string(&file).unwrap()).unwrap();
    assert_eq!(written.components().len(), 4);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

    let error = all.write_manifest(folder.path().join("gone/components.json")).unwrap_err();
    assert!(error.to_string().contains("components.json"));
}

#[test]
fn a_report_has_the_loaders_diagnostics_and_the_games_own() {
    let folder = TempDir::new().unwrap();
    let level = document(json!([{"name": "Crate", "extras": {"physics": "heavy"}}]));
    fs::write(folder.path().join("a.gltf"), level.to_string()).unwrap();
    let loader = Loader::new(built_ins(), folder.path());
    let own = Diagnostic::new("a.gltf", Problem::warning("no-grid", "there is no starting grid"));
    loader.write_report(loader.load("a.gltf").unwrap_err().partial(), &[own]).unwrap();

    let report = fs::read(folder.path().join("a.gltf.report.json")).unwrap();
    let report: Value = serde_json::from_slice(&report).unwrap();
    assert_eq!((&report["version"], &report["loaded"]), (&json!(1), &json!(false)));
    let [error, warning] = [0, 1].map(|nth| &report["diagnostics"][nth]);
    assert_eq!((&error["node"], &warning["code"]), (&json!("Crate"), &json!("no-grid")));

    assert!(loader.write_report(&loader.load_lenient("../outside.gltf"), &[]).is_err());
}
