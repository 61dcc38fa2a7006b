//! Skein and Blenvy.

use glam::{Quat, Vec3};
use gltf_components::{Color, Memory, Property, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{assert_warns, component, file, load, load_with};

#[extras_component(key = "hero")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Player {
    name: String,
    tint: Color,
    #[extras(blender_axes)]
    muzzle: Vec3,
    target: Option<f32>,
    moods: Vec<Mood>,
}

#[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
enum Mood {
    Calm,
    Angry { level: i32 },
    Tired(f32),
}

#[extras_component(key = "pickable")]
#[derive(Clone, Serialize, Deserialize)]
struct Pickable;

#[extras_component(key = "health")]
#[derive(Clone, Serialize, Deserialize)]
struct Health(f32);

#[extras_component(key = "boost", flag)]
#[derive(Clone, Serialize, Deserialize)]
struct Boost {
    speed: f32,
}

#[extras_component(key = "shield", requires = "health")]
#[derive(Clone, Serialize, Deserialize)]
struct Shield;

#[track_caller]
fn assert_has_all(node: Value) {
    let level = load(json!({"nodes": [node]}));
    assert_warns(&level, &[]);
    let player = level.find("A").unwrap().get::<Player>().unwrap();
    assert_eq!((&*player.name, player.muzzle), ("Ann \"A\"", Vec3::new(1.0, 2.0, 3.0)));
    assert_eq!(player.moods, [Mood::Calm, Mood::Angry { level: -2 }, Mood::Tired(0.5)]);
    assert_eq!(player.target, Some(4.0));
    // Half-way in sRGB is 21.4% of the light.
    assert!((player.tint.r - 0.214).abs() < 1e-3 && player.tint.g == 1.0, "{:?}", player.tint);
    assert_eq!(level.query::<Pickable>().count(), 1);
    assert_eq!(component(&level, "A", "health"), 5.0);
    assert_eq!(component(&level, "A", "boost"), json!({"speed": 3.0}));
}

#[test]
fn skein_reaches_the_games_types_from_extras_or_its_extension() {
    let list = json!([
        {"game::Player": {
            "name": "Ann \"A\"",
            "tint": {"Srgba": {"red": 0.5, "green": 1.0, "blue": 0.0, "alpha": 1.0}},
            "muzzle": [1, 2, 3],
            "target": 4,
            "moods": ["Calm", {"Angry": {"level": -2}}, {"Tired": 0.5}],
        }},
        {"game::Pickable": {}},
        {"game::Health": 5},
        {"game::Boost": {"speed": 3}},
    ]);
    let extension = json!({"BEVY_skein": {"components": list}});
    assert_has_all(json!({"name": "A", "extras": {"skein": list}}));
    assert_has_all(json!({"name": "A", "extensions": extension}));
    assert_has_all(json!({"name": "A", "extensions": extension, "extras": {"skein": list}}));
}

#[test]
fn blenvy_reaches_the_games_types_in_both_its_forms() {
    let player = r#"(name: "Ann \"A\"", tint: Srgba((red: 0.5, green: 1.0, blue: 0.0, alpha: 1.0)),
        muzzle: Vec3(x:1.0, y:2.0, z:3.0), target: Some(4.0),
        moods: [Calm, Angry(level: -2), Tired(0.5),])"#;
    let table = json!({
        "game::Player": player, "game::Pickable": "()", "game::Health": "(5.0)",
        "game::Boost": "(speed: 3)",
    });
    assert_has_all(json!({"name": "A", "extras": {"bevy_components": table.to_string()}}));
    assert_has_all(json!({"name": "A", "extras": {
        "Player": player, "Pickable": "", "Health": 5, "Boost": "(speed: 3)",
        "BlueprintAssets": "(assets: [])",
    }}));
}

#[test]
fn blenvys_loose_keys_and_doubly_named_colours_are_read() {
    let player = r#"(name: "Ann \"A\"", muzzle: (1, 2, 3), target: Some(4.0),
        tint: Srgba(Srgba(red: 0.5, green: 1.0, blue: 0.0, alpha: 1.0)),
        moods: [Calm, Angry(level: -2), Tired(0.5)])"#;
    assert_has_all(json!({"name": "A", "extras": {
        "player": player, "pickable": "()", "health": 5, "component: Boost": "(speed: 3)",
        "BlueprintAssets": "(assets: [])",
    }}));
}

#[test]
fn a_rotation_stays_as_bevy_has_it() {
    #[extras_component(key = "aim")]
    #[derive(Clone, Serialize, Deserialize)]
    struct Aim {
        #[extras(blender_axes)]
        turn: Quat,
    }

    for turn in [Quat::IDENTITY, Quat::from_xyzw(0.1, 0.3, 0.5, 0.8).normalize()] {
        let [x, y, z, w] = turn.to_array();
        for extras in [
            json!({"skein": [{"game::Aim": {"turn": turn}}]}),
            json!({"BlueprintAssets": "()", "Aim": format!("(turn: Quat(x:{x}, y:{y}, z:{z}, w:{w}))")}),
        ] {
            let level = load(json!({"nodes": [{"extras": extras}]}));
            assert!(level.query::<Aim>().next().unwrap().1.turn.abs_diff_eq(turn, 1e-6));
        }
    }
}

#[test]
fn a_blueprint_is_a_prefab_whose_scene_reaches_the_holder() {
    let door = file(json!({
        "scenes": [{"nodes": [0], "extras": {"BlueprintAssets": "()", "Health": "(5)", "Pickable": ""}}],
        "nodes": [
            {"name": "Door", "children": [1]},
            {"name": "door_components", "extras": {"Health": "(2)"}},
        ],
    }));
    let info = r#"(name: "Door", path: "blueprints/Door.glb")"#;
    let nodes = json!([
        {"name": "New", "extras": {"BlueprintInfo": info, "SpawnBlueprint": "()", "Health": "(9)"}},
        {"name": "Old", "extras": {"BlueprintName": "\"Door\"", "SpawnHere": "()"}},
    ]);
    let level = load_with(Memory::new().with("blueprints/Door.glb", door), json!({"nodes": nodes}));
    assert_warns(&level, &[]);
    let health = |node| component(&level, node, "health");
    assert_eq!([health("New"), health("Old"), health("Old/Door")], [9.0, 5.0, 2.0]);
    assert_eq!(level.query::<Pickable>().count(), 2);
}

#[test]
fn what_does_not_arrive_is_named_in_a_warning() {
    let blenvy = |path: &str, ron: &str| json!({"bevy_components": json!({path: ron}).to_string()});
    for (extras, word) in [
        (json!({"skein": [{"a::Sound": {}}, {"a::Wheel": {}}]}), "`a::Sound`, `a::Wheel`"),
        (json!({"skein": [{"a::Health": "much"}]}), "(read from Skein)"),
        (json!({"skein": [{"a::Shield": {}}]}), "needs `health`"),
        (json!({"skein": 3}), "cannot be read"),
        (json!({"BlueprintName": "\"Gone\""}), "blueprints/Gone.glb"),
        (json!({"bevy_components": "{"}), "cannot be read"),
        (blenvy("a::Health", "(5.0"), "RON"),
        (blenvy("a::Health", &"(".repeat(100_000)), "RON"),
        (blenvy("a::Health", &format!("{}1{}", "{".repeat(40), ":1}".repeat(40))), "RON"),
        (blenvy("blenvy::MaterialInfos", "([])"), "a material in another file"),
    ] {
        assert_warns(&load(json!({"nodes": [{"extras": extras}]})), &[word]);
    }
}
