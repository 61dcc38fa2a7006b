//! What a load tells the programmer, and the two files through which a game talks back to Blender.

use std::fs;
use std::process::Command;
use std::sync::{Arc, Mutex};

use gltf_components::schema::Manifest;
use gltf_components::{Diagnostic, Edits, Loader, Problem};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Requests, built_ins, document, glb, loader, registry};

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

/// The checksums come from Python's `zlib.crc32`, which the add-on uses.
#[test]
fn a_report_names_the_export_that_was_loaded() {
    let folder = TempDir::new().unwrap();
    let loader = Loader::new(built_ins(), folder.path());
    let json = r#"{"asset": {"version": "2.0"}}"#;
    let report = |level, own: &[Diagnostic]| {
        loader.write_report(level, own).unwrap();
        let file = folder.path().join(format!("{}.report.json", level.path()));
        serde_json::from_slice::<Value>(&fs::read(file).unwrap()).unwrap()
    };
    fs::write(folder.path().join("a.gltf"), json).unwrap();
    fs::write(folder.path().join("a.glb"), glb(json, &[1; 4])).unwrap();
    let [text, binary] = ["a.gltf", "a.glb"].map(|path| loader.load(path).unwrap());
    assert_eq!(
        [&text, &binary].map(|level| report(level, &[])["export"].clone()),
        ["7b7b802d", "f3d17f93"]
    );

    let refusal = [Diagnostic::new("a.gltf", Problem::error("no-grid", "there is no grid"))];
    assert_eq!([&[][..], &refusal].map(|own| report(&text, own)["loaded"].clone()), [true, false]);
    fs::write(folder.path().join("a.gltf"), format!("{json} ")).unwrap();
    assert_eq!(report(&text, &[])["export"], "");
}

fn careless_loader() -> Loader {
    let nodes = json!([{"name": "Crate", "extras": {"phisics": true, "boost": 1}}]);
    loader(built_ins(), &[("a.gltf", document(nodes))])
}

#[test]
fn each_diagnostic_is_told_once_and_again_if_it_comes_back() {
    let told = Arc::new(Mutex::new(Vec::new()));
    let keys = told.clone();
    let loader = careless_loader().on_diagnostics(move |new| {
        keys.lock().unwrap().extend(new.iter().map(|found| found.key.clone().unwrap()));
    });
    let told = || std::mem::take(&mut *told.lock().unwrap());
    let level = loader.request("a.gltf").prefab().load().unwrap();
    assert_eq!(told(), ["phisics", "boost"]);

    let slip = Edits::new().set("Crate", "sund", true);
    for _ in 0..2 {
        loader.reload(&level).unwrap();
        (0..3).for_each(|_| _ = level.for_spawn(&slip, None).unwrap());
        assert_eq!(told(), ["sund"]);
    }
    assert!(loader.load("absent.gltf").is_err() && told().is_empty());
}

#[test]
fn a_program_that_asks_for_nothing_is_told_on_standard_error() {
    const NAME: &str = "feedback::a_program_that_asks_for_nothing_is_told_on_standard_error";
    if std::env::var_os("IS_THE_PROGRAM").is_some() {
        careless_loader().load("a.gltf").unwrap();
        return;
    }
    let mut program = Command::new(std::env::current_exe().unwrap());
    let output = program.args([NAME, "--exact", "--nocapture"]).env("IS_THE_PROGRAM", "1").output();
    let printed = String::from_utf8(output.unwrap().stderr).unwrap();
    assert!(printed.contains("did you mean `physics`?"), "{printed}");
    assert!(printed.contains("a.gltf: no component reads `boost`"), "{printed}");
}
