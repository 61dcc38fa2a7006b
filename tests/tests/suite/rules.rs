//! The rules that the loader and Blender share: targets, requirements, owners, extensions, conditions.

use gltf_components::schema::Manifest;
use gltf_components::{
    AssetPath, Level, Node, NodeRef, Owner, Problem, Property, Registry, Severity, conformance,
    extras_component,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{document, faults, load, only, quiet, registry};

#[extras_component(key = "door", manual, on = "object")]
#[derive(Clone, Serialize, Deserialize)]
struct Door {
    #[extras(default = 1)]
    width: u8,
    #[extras(target = Door)]
    twin: Option<NodeRef>,
}

#[derive(Clone, Property, Serialize, Deserialize)]
enum Mode {
    Toggle,
    Timed(f32),
}

#[extras_component(key = "switch", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Switch {
    #[extras(default, target = "door")]
    opens: Vec<NodeRef>,
    #[extras(extensions = ["ogg", ".WAV"])]
    click: Option<AssetPath>,
    #[extras(default = Mode::Toggle)]
    mode: Mode,
    #[extras(default, shown_if(mode = ["timed", Mode::Toggle]))]
    ticks: bool,
    #[extras(default, shown_if(ticks = true))]
    volume: f32,
}

#[extras_component(key = "lock", manual, requires = Door, check = fits_its_door)]
#[derive(Clone, Serialize, Deserialize)]
struct Lock;

fn fits_its_door(_: &Lock, node: Node<'_>, _: &mut Vec<Problem>) {
    assert!(node.get::<Door>().is_some());
}

#[extras_component(key = "rain", manual, on = ["scene", "material"], check = is_not_a_flood)]
#[derive(Clone, Serialize, Deserialize)]
struct Rain(u8);

fn is_not_a_flood(rain: &Rain, owner: Owner<'_>, problems: &mut Vec<Problem>) {
    assert_eq!(owner.get::<Rain>().map(|it| it.0), Some(rain.0));
    problems.extend((rain.0 > 100).then(|| Problem::warning("flood", format!("{owner} floods"))));
}

#[extras_component(key = "moss", manual, check = Self::check)]
#[derive(Clone, Serialize, Deserialize)]
struct Moss;

impl Moss {
    fn check(&self, _: Node<'_>, _: &mut Vec<Problem>) {}
}

fn all() -> Registry {
    registry!(Door, Switch, Lock, Rain, Moss)
}

fn room(extras: Value) -> Level {
    let nodes = json!([
        {"name": "Thing", "extras": extras},
        {"name": "Gate", "extras": {"door": {"twin": "Gate"}}},
        {"name": "Wall"},
    ]);
    load(
        all(),
        &[
            ("level.gltf", document(nodes)),
            ("a.ogg", json!(0)),
            ("b.Wav", json!(0)),
            ("c.png", json!(0)),
        ],
    )
}

fn with_scene(scene: Value, material: Value) -> Value {
    let mut file = document(json!([]));
    (file["scenes"][0]["name"], file["scenes"][0]["extras"]) = (json!("Main"), scene);
    file["materials"] = json!([{"name": "Mud", "extras": material}]);
    file
}

#[test]
fn a_target_must_have_its_component() {
    quiet(&room(json!({"switch": {"opens": ["Gate"]}, "door": {"twin": ""}})));
    let level = room(json!({"switch": {"opens": ["Gate", "Wall"]}}));
    let found = only(&level);
    assert_eq!(
        found.headline(),
        "level.gltf, \"Thing\", `switch.opens[1]`: \"Wall\" has no `door`"
    );
    let excerpt = found.excerpt.as_ref().unwrap();
    assert_eq!(
        (found.code, &excerpt.text[excerpt.highlight.clone()]),
        ("wrong-target", "\"Wall\"")
    );
}

#[test]
fn a_component_needs_what_it_requires() {
    quiet(&room(json!({"lock": true, "door": true})));
    assert_eq!(faults(&room(json!({"lock": true}))), [("missing-component", "lock")]);
    assert_eq!(
        faults(&room(json!({"lock": true, "door": false}))),
        [("missing-component", "lock")]
    );
}

#[test]
fn a_broken_component_is_reported_once_and_not_as_missing_too() {
    let level = room(json!({"lock": true, "switch": {"opens": ["Thing"]}, "door": {"width": -1}}));
    assert_eq!(faults(&level), [("out-of-range", "door.width")]);
}

#[test]
fn a_path_must_have_one_of_its_extensions() {
    for click in ["a.ogg", "b.Wav", ""] {
        quiet(&room(json!({"switch": {"click": click}})));
    }
    let level = room(json!({"switch": {"click": "c.png"}}));
    assert_eq!(faults(&level), [("wrong-extension", "switch.click")]);
    assert_eq!(only(&level).message, "expected a .ogg or .wav file, found the text \"c.png\"");
}

#[test]
fn a_component_stays_on_its_kind_of_owner() {
    let level = room(json!({"rain": 1}));
    assert_eq!(only(&level).message, "it goes on a scene or a material, not on an object");
    assert_eq!(level.query::<Rain>().len(), 0);
    let level =
        load(all(), &[("level.gltf", with_scene(json!({"door": true}), json!({"door": true})))]);
    assert_eq!(faults(&level), [("wrong-owner", "door"); 2]);

    // The scene of a prefab gives its holder only what an object can have.
    let holder = document(json!([{"name": "Holder", "extras": {"prefab": "hut.gltf"}}]));
    let hut = with_scene(json!({"door": true, "rain": 1}), json!({}));
    let level = load(all(), &[("level.gltf", holder), ("hut.gltf", hut)]);
    let holder = quiet(&level).find("Holder").unwrap();
    assert!(holder.get::<Door>().is_some() && holder.get::<Rain>().is_none());
}

#[test]
fn a_check_runs_on_a_scene_and_a_material_or_says_that_it_cannot() {
    let level =
        load(all(), &[("level.gltf", with_scene(json!({"rain": 200}), json!({"rain": 101})))]);
    let messages = Vec::from_iter(level.diagnostics().iter().map(|found| &*found.message));
    assert_eq!(messages, ["material Mud floods", "scene Main floods"]);
    let level = load(all(), &[("level.gltf", with_scene(json!({"moss": true}), json!({})))]);
    assert_eq!(faults(&level), [("unchecked", "moss")]);
}

#[test]
fn rules_are_new_members_of_kinds_that_an_older_release_knows() {
    let manifest = json!(all().manifest());
    let named = |list: &Value, member: &str, name: &str| {
        list.as_array().unwrap().iter().find(|it| it[member] == name).unwrap().clone()
    };
    let component = |key| named(&manifest["components"], "key", key);
    let field = |name| named(&component("switch")["type"]["fields"], "name", name);
    assert_eq!(manifest["version"], 1);
    assert_eq!(field("opens")["type"]["item"], json!({"kind": "node", "target": "door"}));
    assert_eq!(
        field("click")["type"]["item"],
        json!({"kind": "asset", "extensions": ["ogg", "wav"]})
    );
    assert_eq!(field("ticks")["shown_if"], json!({"field": "mode", "values": ["Timed", "Toggle"]}));
    assert_eq!(component("lock")["requires"], json!(["door"]));
    assert_eq!(component("rain")["on"], json!(["scene", "material"]));
    let back = Manifest::from_json(&manifest.to_string()).unwrap();
    assert_eq!(back.components(), all().manifest().components());
}

#[test]
fn a_new_rule_is_a_breaking_change_and_dropping_one_is_not() {
    let (new, text) = (all().manifest(), json!(all().manifest()).to_string());
    for (rule, key) in [
        ("target", "door.twin"),
        ("extensions", "switch.click"),
        ("requires", "lock"),
        ("on", "door"),
    ] {
        let old =
            Manifest::from_json(&text.replace(&format!("\"{rule}\":"), "\"unknown\":")).unwrap();
        let first = &new.breaking_changes_since(&old)[0];
        assert_eq!(
            (first.code(), first.severity(), first.details.key.as_deref()),
            ("breaking-change", Severity::Error, Some(key))
        );
        assert!(first.message().starts_with("it ") && first.details.help.is_some());
        assert_eq!(old.breaking_changes_since(&new), []);
    }
}

#[test]
fn a_condition_that_could_never_work_is_refused() {
    #[extras_component(key = "a", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Required {
        on: bool,
        #[extras(shown_if(on = true))]
        size: u8,
    }

    #[extras_component(key = "b", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Misspelt {
        mode: Mode,
        #[extras(default, shown_if(mode = "Tiemd"))]
        size: u8,
    }

    assert!(Registry::new().add::<Required>().unwrap_err().to_string().contains("needs a default"));
    assert!(Registry::new().add::<Misspelt>().unwrap_err().to_string().contains("Tiemd"));
}

#[test]
fn the_conformance_kit_knows_the_rules() {
    conformance::components(&all()).unwrap();
}
