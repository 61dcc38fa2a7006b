//! The files that each release wrote. `entered.json` has what was set in Blender to make them.

use std::fs;

use serde_json::Value;

use crate::answers::entity;
use crate::support::{data, list, members, read_json, run, text};

/// The name of each release's folder.
fn releases() -> Vec<String> {
    let entries = fs::read_dir(data("released")).unwrap().map(Result::unwrap);
    let folders = entries.filter(|entry| entry.path().is_dir());
    folders.map(|folder| folder.file_name().into_string().unwrap()).collect()
}

/// `found` has everything in `expected`, and may have more fields.
fn assert_holds(found: &Value, expected: &Value, place: &str) {
    match (found, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, field) in fields {
                assert_holds(&found[key], field, &format!("{place}.{key}"));
            }
        }
        (Value::Array(items), Value::Array(expected)) if items.len() == expected.len() => {
            items.iter().zip(expected).for_each(|(item, it)| assert_holds(item, it, place));
        }
        (_, Value::Number(number)) => assert_eq!(found.as_f64(), number.as_f64(), "{place}"),
        _ => assert_eq!(found, expected, "{place}"),
    }
}

#[test]
fn each_level_loads_with_its_manifest_as_it_was_entered() {
    let entered = read_json("released/entered.json");
    for release in releases() {
        let (root, entered) = (data(&format!("released/{release}")), &entered[&release]);
        assert!(entered.is_object(), "entered.json lacks release {release}");
        let manifest = format!("{root}/blender/manifest.json");
        for level in list(&entered["levels"]) {
            let level = format!("{root}/blender/{}", text(level));
            let outcome =
                run(&["inspect", &level, "--root", &root, "--manifest", &manifest, "--json"]);
            assert_eq!(outcome.exits(0).found(), [""; 0]);
            let report = outcome.json();
            assert_holds(&report["scene"]["components"], &entered["scene"], &level);
            assert_holds(&report["materials"][0]["components"], &entered["material"], &level);
            for (path, components) in members(&entered["objects"]) {
                let found = entity(&report, &Vec::from_iter(path.split('/')));
                assert_holds(&found["components"], components, &format!("{level}: {path}"));
            }
        }
    }
}

#[test]
fn the_built_ins_break_no_level_of_any_release() {
    for release in releases() {
        let manifest = data(&format!("released/{release}/manifest.json"));
        run(&["schema", "--check", &manifest]).exits(0).says("0 breaking changes");
    }
}
