//! What people read, and what must never reach their terminal.

use std::collections::BTreeMap;

use gltf_components::{Registry, extras_component};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use crate::support::{Assets, data, horn, list, run, run_with};

#[extras_component(key = "tags", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Tags(BTreeMap<String, Vec<String>>);

fn with_tags() -> Registry {
    let mut registry = Registry::linked().unwrap();
    registry.add::<Tags>().unwrap();
    registry
}

#[test]
fn a_tree_shows_a_games_own_components() {
    let assets = Assets::new();
    let nodes = json!([
        {"name": "Track", "children": [1, 2], "extras": {"tags": {"a": ["b", "c"]}}},
        {"name": "Gate"},
        {"extras": {"tags": {"long": ["é".repeat(100)]}}},
        {"name": "Sky"},
    ]);
    let outcome = run_with(with_tags(), &["inspect", &assets.level("level.gltf", nodes)]);
    let expected = format!(
        "\
level.gltf  4 nodes
├─ Track
│  │   tags {{a: [\"b\", \"c\"]}}
│  ├─ Gate
│  └─ #2
│         tags
│           long:
│             - \"{}\"
└─ Sky
",
        "é".repeat(100)
    );
    assert_eq!((outcome.status, outcome.out, outcome.err), (0, expected, String::new()));
}

#[test]
fn an_error_shows_its_source_and_its_place() {
    let assets = Assets::new();
    let node = r#"{"name": "Horn", "extras": {"sound": "maybe"}}"#;
    let file = format!("{{\"asset\": {{\"version\": \"2.0\"}}, \"nodes\": [\r\n{node}\r\n]}}");
    run(&["check", &assets.file("level.gltf", file)])
        .exits(1)
        .says("error[wrong-type]: level.gltf, \"Horn\", `sound`: expected true or false")
        .says(&format!("2 | {node}\n  | {}^^^^^^^\n", " ".repeat(37)))
        .says("level.gltf:2:38\n");
}

#[test]
fn control_characters_from_a_file_are_escaped_by_every_command() {
    let evil = "A\u{1b}[2J\u{7}\u{7f}\u{9b}\u{202e}\r\tZ";
    let assets = Assets::new();
    let zeros = json!([0, 0, 0]);
    let extras = json!({
        evil: evil, "tags": {evil: [evil]}, "prefab": evil, "physics": true, "body_type": evil,
        "bezier_curve_point": zeros, "bezier_curve_handle_left": zeros, "bezier_curve_handle_right": zeros,
    });
    let file = json!({
        "asset": {"version": "2.0"},
        "extensionsRequired": [evil],
        "scenes": [{"name": evil, "nodes": [0]}],
        "materials": [{"name": evil, "extras": {"tags": {}}}],
        "nodes": [{"name": evil, "extras": extras}],
    });
    let level = assets.file(if cfg!(unix) { evil } else { "level.gltf" }, file.to_string());
    for command in
        [&["inspect"][..], &["check"], &["curves"], &["explain", "#0"], &["check", "--scene", "?"]]
    {
        for format in [&[][..], &["--json"]] {
            let outcome =
                run_with(with_tags(), &[&[command[0], &level], &command[1..], format].concat());
            let printed = format!("{}{}", outcome.exits(1).out, outcome.err);
            assert!(printed.contains("[2J"), "{printed}");
            assert!(
                !printed.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}'),
                "{printed:?}"
            );
        }
    }
    assert_eq!(run(&["inspect", &level, "--json"]).json()["entities"][0]["name"], evil);
}

#[test]
fn a_deep_tree_prints_in_space_that_grows_linearly() {
    const DEPTH: usize = 20_000;
    let assets = Assets::new();
    let chain = (1..=DEPTH).map(|next| json!({"name": "N", "children": [next]}));
    let leaf = json!({"name": "Leaf", "extras": horn()});
    let level = assets.level("deep.gltf", Value::from_iter(chain.chain([leaf])));
    let tree = run(&["inspect", &level]);
    assert!(tree.exits(0).says("Leaf  depth 20000").out.len() < 120 * DEPTH);
    run(&["explain", &level, "Leaf"]).exits(0).says("read by sound");
}

#[test]
fn copies_of_a_mistake_are_counted() {
    let assets = Assets::new();
    let nodes = (0..1000)
        .map(|n| json!({"name": format!("N{n}"), "extras": {"sound": 7, "sound_event": "a"}}));
    let level = assets.level("level.gltf", nodes.collect());
    run(&["explain", &level, "N500"]).exits(1).says("expected true or false, found 7");
    let outcome = run(&["check", &level]);
    outcome.says("and 995 more like it").says("1000 errors");
    assert_eq!(outcome.out.matches("error[").count(), 5);
}

#[test]
fn json_is_one_object_on_every_failure() {
    for (command, member) in [("inspect", "entities"), ("curves", "curves")] {
        let outcome = run(&[command, "absent/level.glb", "--json"]);
        assert_eq!(outcome.exits(1).found(), ["error[missing-file]"]);
        assert_eq!(outcome.json()[member], json!([]));
    }
    let usage = run(&["inspect", "--json"]);
    assert_eq!(usage.exits(2).says("<LEVEL>").found(), ["error[usage]"]);
}

#[extras_component(key = "shy", manual)]
#[derive(Clone, Deserialize)]
struct Shy(#[expect(dead_code)] u8);

impl Serialize for Shy {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(serde::ser::Error::custom("not today"))
    }
}

#[test]
fn a_component_that_cannot_be_serialised_spoils_only_itself() {
    let (assets, mut registry) = (Assets::new(), Registry::new());
    registry.add::<Shy>().unwrap();
    let level = assets.thing("level.gltf", json!({"shy": 1}));
    run_with(registry.clone(), &["inspect", &level]).exits(0).says("not today");
    let report = run_with(registry, &["inspect", &level, "--json"]).json();
    assert_eq!(report["entities"][0]["components"]["shy"]["cannot_be_shown"], "not today");
}

#[test]
fn curves_are_listed_and_their_points_are_limited_together() {
    let level = data("levels/curves.gltf");
    run(&["curves", &level]).exits(0).says("open         25.000 m   4 knots, 37 points");
    run(&["curves", &data("cases/unticked.gltf")]).exits(0).says("has no curves");
    let outcome = run(&["curves", &level, "--json", "--max-sampled-points", "500"]);
    assert_eq!(outcome.exits(1).found(), ["error[limit-exceeded]"]);
    assert!(list(&outcome.json()["curves"]).is_empty());
}
