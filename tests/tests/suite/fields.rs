//! Every kind of field and layout, in every spelling that the data format allows.

use std::collections::BTreeMap;

use gltf_components::glam::{Quat, Vec3};
use gltf_components::{Color, Property, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{document, faults, load, load_one, only, quiet, read, registry};

#[derive(Clone, Copy, Debug, Default, PartialEq, Property, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Pace {
    #[default]
    Slow = 3,
    #[extras(alias = "quick")]
    VeryFast,
    Backwards = -1,
}

#[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
enum Action {
    Wait,
    Jump(#[extras(min = 0)] f32),
    Say(String, u8),
    Move {
        #[extras(blender_axes, default = Vec3::Y)]
        by: Vec3,
        #[serde(default)]
        pace: Pace,
    },
}

#[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
struct Wave {
    #[extras(min = 1, max = 9)]
    enemy_count: u8,
    #[extras(default = true)]
    is_armed: bool,
}

#[extras_component(key = "script", alias = "program", manual)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Script {
    actions: Vec<Action>,
    waves: BTreeMap<String, Vec<Wave>>,
    #[extras(alias = "colour")]
    tint: Color,
    #[extras(blender_axes)]
    turn: Option<Quat>,
    #[extras(max = 0.3)]
    chance: f32,
    seed: u64,
    #[serde(with = "gltf_components::as_vector")]
    corner: (f32, f32),
    #[extras(opaque)]
    address: Option<std::net::Ipv4Addr>,
    #[serde(skip)]
    progress: u32,
}

#[extras_component(key = "boost", flag, manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Boost {
    #[extras(default = 10.0, min = 0.0, unit = "m/s", alias = "turbo")]
    boost_speed: f32,
    #[extras(default = "whoosh")]
    boost_noise: String,
}

#[extras_component(key = "goal", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Goal;

#[extras_component(key = "menu", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Menu {
    id: u8,
    #[serde(default)]
    items: Vec<Menu>,
}

fn script(value: serde_json::Value) -> Script {
    read(json!({"script": value}))
}

#[test]
fn spellings_hold_at_every_depth() {
    let got = read::<Script>(
        json!({"Program": {"Waves": {"Night Time": [{"Enemy Count": "2", "is-armed": 0.0}]}}}),
    );
    assert_eq!(got.waves["Night Time"], [Wave { enemy_count: 2, is_armed: false }]);
}

#[test]
fn enums_go_by_name_alias_or_discriminant() {
    for (typed, pace) in [
        (json!("very fast"), Pace::VeryFast),
        (json!("Quick"), Pace::VeryFast),
        (json!(4.0), Pace::VeryFast),
        (json!("3"), Pace::Slow),
        (json!(-1), Pace::Backwards),
    ] {
        let got = script(json!({"actions": [{"move": {"pace": typed}}]}));
        assert_eq!(got.actions, [Action::Move { by: Vec3::Y, pace }]);
    }
    let by_position = load_one::<Script>(json!({"script": {"actions": [{"Move": {"pace": 1}}]}}));
    assert_eq!(faults(&by_position), [("unknown-variant", "script.actions[0].Move.pace")]);
}

#[test]
fn enums_carry_data() {
    let got = script(
        json!({"actions": ["wait", {"Wait": {}}, {"jump": "2"}, {"Say": ["hi", 2.0]}, "Move"]}),
    );
    let default_move = Action::Move { by: Vec3::Y, pace: Pace::Slow };
    assert_eq!(
        got.actions,
        [Action::Wait, Action::Wait, Action::Jump(2.0), Action::Say("hi".into(), 2), default_move]
    );
}

#[test]
fn blender_axes_turn_z_up_into_y_up() {
    for by in [json!([1, 2, 3]), json!({"Z": 3, "x": "1", "y": 2})] {
        let got = script(json!({"actions": [{"Move": {"by": by}}]}));
        assert_eq!(got.actions, [Action::Move { by: Vec3::new(1.0, 3.0, -2.0), pace: Pace::Slow }]);
    }
    // A quarter turn about Blender's Z takes its X to its Y, which is glTF's -Z.
    let half = std::f64::consts::FRAC_1_SQRT_2;
    for turn in [json!([half, 0, 0, half]), json!({"w": half, "x": 0, "y": 0, "z": half})] {
        let turn = script(json!({"turn": turn})).turn.unwrap();
        assert!((turn * Vec3::X).abs_diff_eq(Vec3::NEG_Z, 1e-6));
    }
}

#[test]
fn colours_vectors_and_foreign_types() {
    let got = script(
        json!({"colour": [1, 0.5, 0], "corner": {"x": 1, "y": "2"}, "address": "127.0.0.1"}),
    );
    assert_eq!(got.tint, Color::rgb(1.0, 0.5, 0.0));
    assert_eq!(got.corner, (1.0, 2.0));
    assert_eq!(got.address, Some(std::net::Ipv4Addr::LOCALHOST));
}

#[test]
fn numbers_keep_their_precision_and_their_range() {
    assert_eq!(script(json!({"seed": u64::MAX})).seed, u64::MAX);
    assert_eq!(script(json!({"chance": 0.300_000_011_920_928_96})).chance, 0.3);
    for (field, value, code) in [
        ("chance", json!(0.31), "out-of-range"),
        ("chance", json!(-1e39), "out-of-range"),
        ("chance", json!("NaN"), "wrong-type"),
        ("chance", json!(true), "wrong-type"),
        ("seed", json!(-1), "out-of-range"),
        ("seed", json!(1.5), "wrong-type"),
        ("seed", json!(1e30), "out-of-range"),
        ("turn", json!([0, 0, 0, 0]), "out-of-range"),
        ("corner", json!([1, 2, 3]), "wrong-type"),
    ] {
        let level = load_one::<Script>(json!({"script": {field: value}}));
        assert_eq!(faults(&level), [(code, &*format!("script.{field}"))]);
        assert_eq!(level.query::<Script>().len(), 0);
    }
}

#[test]
fn every_mistake_in_a_component_is_reported() {
    let level = load_one::<Script>(json!({"script": {
        "actions": [{"Jump": -1}, "Wiat"],
        "waves": {"a": [{"is_armed": 2}]},
        "sede": 1,
    }}));
    assert_eq!(
        faults(&level),
        [
            ("out-of-range", "script.actions[0].Jump"),
            ("unknown-variant", "script.actions[1]"),
            ("missing-field", "script.waves.a[0].enemy_count"),
            ("wrong-type", "script.waves.a[0].is_armed"),
            ("unknown-field", "script.sede"),
        ]
    );
    assert_eq!(level.diagnostics()[1].help.as_deref(), Some("did you mean \"Wait\"?"));
}

#[test]
fn a_message_names_file_object_property_and_what_is_allowed() {
    let level = load_one::<Boost>(json!({"boost": true, "boost_speed": -2}));
    assert_eq!(
        only(&level).to_string(),
        "error[out-of-range]: level.gltf, \"Thing\", `boost_speed`: must be at least 0 m/s, found -2"
    );
    let excerpt = only(&level).excerpt.clone().unwrap();
    assert_eq!(&excerpt.text[excerpt.highlight], "-2");
}

#[test]
fn a_flag_has_defaults_and_silences_its_siblings() {
    assert_eq!(
        read::<Boost>(json!({"boost": "True"})),
        Boost { boost_speed: 10.0, boost_noise: "whoosh".into() }
    );
    assert_eq!(read::<Boost>(json!({"turbo": 3, "boost": 1})).boost_speed, 3.0);
    assert_eq!(
        quiet(&load_one::<Boost>(json!({"boost": 0, "boost_speed": "x"}))).query::<Boost>().len(),
        0
    );
    assert_eq!(faults(&load_one::<Boost>(json!({"boost": "yes"}))), [("wrong-type", "boost")]);
    assert_eq!(
        faults(&load_one::<Boost>(json!({"boost_speed": 1}))),
        [("unused-field", "boost_speed")]
    );
}

#[test]
fn two_spellings_must_agree() {
    assert_eq!(
        read::<Boost>(json!({"boost": 1, "Boost": true, "turbo": 2, "boost_speed": "2.0"}))
            .boost_speed,
        2.0
    );
    for extras in
        [json!({"boost": 1, "turbo": 2, "boost_speed": 3}), json!({"boost": 1, "BOOST": 0})]
    {
        assert_eq!(only(&load_one::<Boost>(extras)).code, "conflicting-spellings");
    }
    let nested = json!({"script": {"corner": {"x": 1, "X": 2, "y": 0}}});
    assert_eq!(only(&load_one::<Script>(nested)).code, "conflicting-spellings");
}

#[test]
fn renumbered_keys_win_only_in_files_from_blender_5() {
    let extras =
        json!({"boost": 1, "turbo": 1, "turbo.001": 2, "script": {"seed": 1, "seed.001": 2}});
    let mut file = document(json!([{"extras": extras}]));
    for (version, value, warnings) in [("5.3.43", 2, 0), ("4.5.51", 1, 2)] {
        file["asset"]["generator"] = format!("Khronos glTF Blender I/O v{version}").into();
        let level = load(registry!(Boost, Script), &[("a.gltf", file.clone())]);
        let node = level.nodes().next().unwrap();
        assert_eq!(node.get::<Boost>().unwrap().boost_speed, value as f32);
        assert_eq!(node.get::<Script>().unwrap().seed, value);
        assert_eq!(faults(&level).len(), warnings);
    }
}

#[test]
fn a_marker_takes_true_or_an_empty_table() {
    for (value, count) in
        [(json!(true), 1), (json!({}), 1), (json!(1), 1), (json!(false), 0), (json!(null), 0)]
    {
        assert_eq!(quiet(&load_one::<Goal>(json!({"goal": value}))).query::<Goal>().len(), count);
    }
    assert_eq!(faults(&load_one::<Goal>(json!({"goal": "maybe"}))), [("wrong-type", "goal")]);
}

#[test]
fn a_type_may_hold_itself_down_to_the_nesting_limit() {
    let nest =
        |depth| (0..depth).fold(json!({"ID": "7"}), |inner, _| json!({"id": 0, "items": [inner]}));
    assert_eq!(read::<Menu>(json!({"menu": nest(2)})).items[0].items[0].id, 7);
    assert_eq!(only(&load_one::<Menu>(json!({"menu": nest(40)}))).code, "limit-exceeded");
}

#[test]
fn a_mesh_lends_its_extras_and_a_material_and_a_scene_keep_theirs() {
    let mut file = document(
        json!([{"name": "A", "mesh": 0}, {"name": "B", "mesh": 0, "extras": {"Boost Speed": 9}}]),
    );
    file["meshes"] =
        json!([{"primitives": [{"material": 0}], "extras": {"boost": true, "boost_speed": 2}}]);
    file["materials"] = json!([{"name": "Gold", "extras": {"goal": true}}]);
    file["scenes"][0]["extras"] = json!({"script": {"seed": 5}});
    let level = load(registry!(Boost, Goal, Script), &[("a.gltf", file)]);

    let speeds: Vec<_> =
        quiet(&level).query::<Boost>().map(|(_, boost)| boost.boost_speed).collect();
    assert_eq!(speeds, [2.0, 9.0]);
    assert_eq!(level.query::<Goal>().len() + level.query::<Script>().len(), 0);
    assert_eq!(level.find("A").unwrap().materials().next().flatten().unwrap().get(), Some(&Goal));
    assert_eq!(level.scene().get::<Script>().unwrap().seed, 5);
    let raw: Vec<_> =
        level.find("B").unwrap().properties().map(|raw| (raw.key, raw.json)).collect();
    assert_eq!(raw, [("Boost Speed", "9"), ("boost", "true"), ("boost_speed", "2")]);
}

#[test]
fn gpu_instances_warn_only_where_they_would_lose_components() {
    let instanced = json!({"EXT_mesh_gpu_instancing": {"attributes": {}}});
    let file = document(json!([
        {"name": "Grass", "extensions": instanced, "extras": {"extras_meta": {"id": "1"}}},
        {"name": "Goals", "extensions": instanced, "extras": {"goal": true}},
    ]));
    let level = load(registry!(Goal), &[("a.gltf", file)]);
    assert_eq!((only(&level).code, only(&level).node.as_deref()), ("gpu-instances", Some("Goals")));
}

#[test]
fn a_default_inside_a_recursive_type_keeps_its_axes() {
    #[extras_component(key = "chain", manual)]
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Chain {
        #[extras(blender_axes)]
        up: Vec3,
        #[extras(default = Some(Box::new(Chain { up: Vec3::Y, next: None })))]
        next: Option<Box<Chain>>,
    }
    let got: Chain = read(json!({"chain": {"up": [0, 0, 1]}}));
    assert_eq!((got.up, *got.next.unwrap()), (Vec3::Y, Chain { up: Vec3::Y, next: None }));
}

#[test]
fn an_alpha_above_one_is_refused() {
    #[extras_component(key = "glow", manual)]
    #[derive(Clone, Debug, Serialize, Deserialize)]
    struct Glow(Color);
    assert_eq!(read::<Glow>(json!({"glow": [7, 0, 0, 1]})).0, Color::rgb(7.0, 0.0, 0.0));
    assert_eq!(
        faults(&load_one::<Glow>(json!({"glow": [1, 0, 0, 7]}))),
        [("out-of-range", "glow")]
    );
}
