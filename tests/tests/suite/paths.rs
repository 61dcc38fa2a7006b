//! Which paths load, which warn and which are refused, on a real disk.

use std::fs;
use std::path::Path;

use gltf_components::{Level, Loader, Memory, Severity};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Requests, built_ins, document, faults, only, quiet};

/// The asset root is `assets`, and `secret.gltf` lies beside it.
fn disk() -> TempDir {
    let disk = tempfile::tempdir().unwrap();
    let lamp = document(json!([{"name": "Lamp"}])).to_string();
    fs::create_dir_all(disk.path().join("assets/levels")).unwrap();
    fs::create_dir_all(disk.path().join("assets/props")).unwrap();
    for file in ["secret.gltf", "assets/props/lamp.gltf", "assets/props/50% é.gltf"] {
        fs::write(disk.path().join(file), &lamp).unwrap();
    }
    disk
}

fn load(disk: &Path, file: Value) -> Level {
    fs::write(disk.join("assets/levels/level.gltf"), file.to_string()).unwrap();
    Loader::new(built_ins(), disk.join("assets")).load_lenient("levels/level.gltf")
}

fn with_prefab(disk: &TempDir, path: &str) -> Level {
    load(disk.path(), document(json!([{"name": "Spot", "extras": {"prefab": path}}])))
}

fn with_buffer(disk: &TempDir, uri: &str) -> Level {
    load(disk.path(), json!({"asset": {"version": "2.0"}, "buffers": [{"uri": uri}]}))
}

#[track_caller]
fn assert_refused(disk: &TempDir, path: &str) {
    let (prefab, buffer) = (with_prefab(disk, path), with_buffer(disk, path));
    assert_eq!(faults(&prefab), [("forbidden-path", "prefab")], "{path}");
    assert_eq!(faults(&buffer), [("forbidden-path", "buffers[0].uri")], "{path}");
    assert!(prefab.has_errors() && buffer.has_errors() && prefab.find("Lamp").is_none());
}

#[test]
fn a_missing_asset_root_is_named_in_full() {
    let error = Loader::new(built_ins(), "nowhere").load("level.glb").unwrap_err();
    let root = std::env::current_dir().unwrap().join("nowhere");
    assert!(error.to_string().contains(&format!("the asset root {}", root.display())), "{error}");
}

#[test]
fn a_path_is_relative_to_the_file_that_names_it() {
    let disk = disk();
    let spellings = [
        "../props/lamp.gltf",
        "//../props/lamp.gltf",
        r"//..\props\lamp.gltf",
        "./.././props//lamp.gltf",
        " ../props/lamp.gltf ",
        "../props/50% é.gltf",
    ];
    for path in spellings {
        assert!(quiet(&with_prefab(&disk, path)).find("Spot/Lamp").is_some(), "{path}");
    }
    for uri in ["../props/50%25%20%C3%A9.gltf", "../props/50% é.gltf"] {
        assert!(quiet(&with_buffer(&disk, uri)).files().any(|file| file == "props/50% é.gltf"));
    }
}

#[test]
fn the_wrong_letter_case_loads_with_a_warning() {
    let disk = disk();
    let level = with_prefab(&disk, "../Props/LAMP.gltf");
    assert_eq!((only(&level).code, only(&level).severity), ("letter-case", Severity::Warning));
    assert_eq!(level.find("Lamp").unwrap().file(), "props/lamp.gltf");
    assert_eq!(only(&with_buffer(&disk, "../props/50%25%20É.gltf")).code, "letter-case");
}

#[test]
fn a_missing_file_suggests_the_nearest() {
    let disk = disk();
    for path in ["../props/lamb.gltf", "../prop/lamp.gltf", "../props/lamp.glb"] {
        let level = with_prefab(&disk, path);
        assert_eq!(faults(&level), [("missing-file", "prefab")]);
        assert_eq!(only(&level).help.as_deref(), Some("did you mean \"props/lamp.gltf\"?"));
    }
    assert_eq!(only(&with_prefab(&disk, "../props")).code, "unreadable-file");
    assert_eq!(only(&with_buffer(&disk, "absent.bin")).severity, Severity::Warning);
}

#[test]
fn nothing_leads_out_of_the_asset_root() {
    let disk = disk();
    let absolute = disk.path().join("secret.gltf");
    let ways = [
        "../../secret.gltf",
        r"..\..\secret.gltf",
        "../props/../../secret.gltf",
        "../../assets/props/lamp.gltf",
        "%2e%2e/%2E%2E/secret.gltf",
        "..%2f..%5csecret.gltf",
        "%2Fsecret.gltf",
        r"C:\art\lamp.gltf",
        "c:lamp.gltf",
        r"\\server\share\lamp.gltf",
        "file:///lamp.gltf",
        "https://example.invalid/lamp.gltf",
        absolute.to_str().unwrap(),
    ];
    ways.into_iter().for_each(|path| assert_refused(&disk, path));
    let loader = Loader::new(built_ins(), disk.path().join("assets"));
    assert_eq!(only(&loader.load_lenient("../secret.gltf")).code, "forbidden-path");
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_may_not_either() {
    let disk = disk();
    let link = |target: &str, name: &str| {
        std::os::unix::fs::symlink(target, disk.path().join("assets/levels").join(name)).unwrap();
    };
    link("../../secret.gltf", "file.gltf");
    link("../..", "folder");
    link("../props/lamp.gltf", "inside.gltf");
    link("circle.gltf", "circle.gltf");

    for path in ["file.gltf", "FILE.gltf", "folder/secret.gltf", "folder/absent.gltf"] {
        assert_refused(&disk, path);
    }
    assert!(quiet(&with_prefab(&disk, "inside.gltf")).find("Lamp").is_some());
    assert_eq!(only(&with_prefab(&disk, "circle.gltf")).code, "unreadable-file");
}

#[test]
fn thousands_of_missing_files_are_counted_and_the_first_few_get_a_suggestion() {
    let names = || (0..3000).map(|number| format!("lamp{number}"));
    let holders = names().map(|name| json!({"name": name, "extras": {"prefab": name + ".gltf"}}));
    let files = Memory::new().with("level", document(holders.collect()).to_string());
    let files = names().fold(files, |files, name| files.with(name + ".glb", []));
    let level = Loader::with_source(built_ins(), files).load_lenient("level");
    assert_eq!(level.diagnostics().iter().map(|found| found.count).sum::<usize>(), 3000);
    assert_eq!(level.diagnostics()[0].help.as_deref(), Some("did you mean \"lamp0.glb\"?"));
}
