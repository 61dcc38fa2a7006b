//! The JSON output against Blender's own figures, and against the expectations for each case.

use serde_json::{Value, json};

use crate::support::{Outcome, data, list, members, read_json, run, text};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// The greatest difference between two lists of numbers.
fn gap(a: &Value, b: &Value) -> f64 {
    assert_eq!(list(a).len(), list(b).len());
    list(a).iter().zip(list(b)).map(|(a, b)| (number(a) - number(b)).abs()).fold(0.0, f64::max)
}

/// The one entity with the last of these names, and the others among its ancestors.
pub(crate) fn entity<'a>(report: &'a Value, names: &[&str]) -> &'a Value {
    let all = list(&report["entities"]);
    let fits = |entity: &&Value| {
        let parent = |child: &&Value| all.get(child["parent"].as_u64()? as usize);
        let mut line = std::iter::successors(Some(*entity), parent);
        entity["name"] == names[names.len() - 1]
            && names.iter().rev().all(|name| line.any(|above| above["name"] == *name))
    };
    let found: Vec<_> = all.iter().filter(fits).collect();
    assert_eq!(found.len(), 1, "{names:?}");
    found[0]
}

/// `expected` has the fields of each component, or `null` for one that must be absent.
fn assert_components(entity: &Value, expected: &Value, file: &str) {
    for (key, fields) in members(expected) {
        let (got, place) = (&entity["components"][key], format!("{file}, {}", entity["name"]));
        assert_eq!(got.is_null(), fields.is_null(), "{place}: {key}");
        for (field, wanted) in members(fields) {
            match wanted.as_f64() {
                Some(wanted) => assert_eq!(number(&got[field]) as f32, wanted as f32, "{place}"),
                None => assert_eq!(&got[field], wanted, "{place}"),
            }
        }
    }
}

fn assert_object(entity: &Value, set: &Value, world: &Value, file: &str) {
    assert!(gap(&entity["world"], world) < 2e-4, "{file}, {}", entity["name"]);
    let component = |flag: &str, fields: &[&str]| {
        (set[flag] == true).then(|| Value::from_iter(fields.iter().map(|&f| (f, set[f].clone()))))
    };
    let expected = json!({
        "physics": component("physics", &["body_type", "shape_type", "mass", "friction"]),
        "sound": component("sound", &["sound_event"]),
    });
    assert_components(entity, &expected, file);
}

fn track(version: &str) -> Outcome {
    run(&["inspect", &data(&format!("levels/track-{version}.glb")), "--json"])
}

#[test]
fn every_blender_version_gives_what_was_in_the_scene() {
    let scene = read_json("levels/track.expected.json");
    for version in ["3.4", "4.2", "4.5", "4.5-draco", "4.5-edited-in-5.3", "5.0-plain", "5.3"] {
        let report = track(version).exits(0).json();
        for (name, object) in members(&scene["objects"]) {
            let mut set = object["effective"].clone();
            let edits = members(&scene["edits_after_upgrade"][name]);
            edits.filter(|_| version.contains("edited")).for_each(|(k, v)| set[k] = v.clone());
            assert_object(entity(&report, &[name]), &set, &object["world_matrix"], version);
        }
        for inner in list(&scene["prefab_instances"]) {
            let chain: Vec<_> = list(&inner["chain"]).iter().map(text).collect();
            let source = &scene["prefab_files"][text(&inner["file"])][chain[chain.len() - 1]];
            let (set, world) = (&source["effective"], &inner["world_matrix"]);
            assert_object(entity(&report, &chain), set, world, version);
        }
    }
}

#[test]
fn exports_that_lost_data_in_blender_still_load() {
    for version in ["5.0", "4.5-edited-in-5.0", "4.5-extras-off", "4.5-z-up"] {
        assert_eq!(entity(&track(version).exits(0).json(), &["TrackRoot", "Gate"])["name"], "Gate");
    }
}

#[test]
fn curves_have_blenders_points_and_their_true_length() {
    let report = run(&["curves", &data("levels/curves.gltf"), "--json"]).exits(0).json();
    let scene = read_json("levels/curves.expected.json");
    assert_eq!(list(&report["curves"]).len(), 13);
    for got in list(&report["curves"]) {
        let (name, origin) = (text(&got["node"]), json!([0, 0, 0]));
        let curve = &scene["objects"][name]["curve"];
        let points =
            list(curve.get("points_world_every_segment").unwrap_or(&curve["points_world"]));
        let reach = points.iter().map(|point| gap(point, &origin)).fold(0.0, f64::max);
        assert_eq!(list(&got["points"]).len(), points.len(), "{name}");
        assert!(list(&got["points"]).iter().zip(points).all(|(a, b)| gap(a, b) <= 2e-6 * reach));
        let length = number(&curve["arc_length_world"]);
        assert!((number(&got["length"]) - length).abs() <= 1e-6 * (length + reach), "{name}");
    }
}

#[test]
fn each_file_as_people_save_type_or_break_it() {
    let cases = read_json("cases/expected.json");
    assert!(members(&cases).count() > 50);
    for (file, expected) in members(&cases) {
        let verb = expected["verb"].as_str().unwrap_or("inspect");
        let outcome = run(&[verb, &data(&format!("cases/{file}")), "--json"]);
        let report = outcome.exits(expected["exit"].as_u64().unwrap_or(0) as u8).json();

        let loud = list(&report["diagnostics"]).iter().filter(|found| found["severity"] != "note");
        let loud: String = loud.map(|found| found.to_string().replace(file, "")).collect();
        assert!(loud.is_empty() || expected["quiet"] != true, "{file}: {loud}");
        for word in list(&expected["mentions"]) {
            assert!(loud.to_lowercase().contains(&text(word).to_lowercase()), "{file}: {word}");
        }
        for (path, components) in members(&expected["components"]) {
            let names: Vec<_> = path.split('/').collect();
            assert_components(entity(&report, &names), components, file);
        }
        for (key, count) in members(&expected["count"]) {
            let entities = list(&report["entities"]).iter();
            let with_key = entities.filter(|entity| entity["components"].get(key).is_some());
            assert_eq!(*count, with_key.count(), "{file}");
        }
        assert_eq!(list(&report["curves"]).len(), list(&expected["curves"]).len(), "{file}");
        for (got, curve) in list(&report["curves"]).iter().zip(list(&expected["curves"])) {
            assert_eq!(got["closed"], curve[0], "{file}");
            assert!((number(&got["length"]) - number(&curve[1])).abs() < 1e-4, "{file}");
        }
    }
}

#[test]
fn check_leaves_the_quiet_cases_quiet() {
    let cases = read_json("cases/expected.json");
    for (file, _) in members(&cases).filter(|(_, expected)| expected["quiet"] == true) {
        run(&["check", "--strict", &data(&format!("cases/{file}"))]).exits(0);
    }
}
