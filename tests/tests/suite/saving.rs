//! Keys and references that are written out and read back, and components given back to a level.

use gltf_components::glam::{Affine3A, Quat, Vec3};
use gltf_components::hecs::{LocalTransform, Name, WorldTransform};
use gltf_components::{
    Changes, Edits, Level, NodeKey, NodeRef, Registry, WithoutKeys, extras_component,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{Requests, document, load, loader, quiet, registry};

#[extras_component(key = "opens", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Opens(NodeRef);

fn again<T: DeserializeOwned>(value: impl Serialize) -> T {
    serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap()
}

fn room(name: &str, door: &str) -> Value {
    let id = |part: &str| json!({"id": format!("{name}-{part}")});
    json!({"name": name, "children": [
        {"name": "Switch", "extras": {"opens": door, "extras_meta": id("switch")}},
        {"name": door, "extras": {"extras_meta": id("door")}},
    ]})
}

fn rooms(rooms: Value) -> Level {
    quiet(&load(registry!(Opens), &[("level", document(rooms))])).clone()
}

fn opens<'a>(level: &'a Level, switch: &str) -> &'a Opens {
    level.find(switch).unwrap().get().unwrap()
}

fn target(level: &Level, Opens(door): Opens) -> Option<String> {
    level.resolve(&door).map(|door| door.path())
}

#[test]
fn a_serialised_reference_means_the_same_object() {
    let level = rooms(json!([room("A", "Door"), room("B", "Door"), room("C", "Hatch")]));
    for (switch, door) in [("A/Switch", "/A/Door"), ("B/Switch", "/B/Door")] {
        assert_eq!(target(&level, again(opens(&level, switch))).unwrap(), door);
        assert_eq!(json!(WithoutKeys(opens(&level, switch))), "Door");
    }
    // Even a name that is unique is saved with its key. Without that, it is found by the name.
    let hatch = level.find("Hatch").unwrap().key();
    assert_eq!(json!(opens(&level, "C/Switch")), format!("Hatch#{hatch}"));
    assert_eq!(target(&level, again("Hatch")).unwrap(), "/C/Hatch");
    assert_eq!(target(&level, again(opens(&level, "C/Switch"))).unwrap(), "/C/Hatch");

    // A bare name that has become ambiguous finds nothing, rather than the wrong door.
    assert_eq!(target(&level, again("Door")), None);
    assert_eq!(target(&level, Opens("Door".into())).unwrap(), "/A/Door");
}

#[test]
fn a_name_that_looks_like_a_key_is_still_a_name() {
    for name in ["Door#0123456789abcdef", "Door#0123456789abcdef=", "Door=", "#"] {
        let level = rooms(json!([room("A", name)]));
        let read: Opens = again(opens(&level, "Switch"));
        assert_eq!(read.0.name(), name);
        assert_eq!(target(&level, read).unwrap(), format!("/A/{name}"));
    }
}

#[test]
fn a_saved_reference_outlasts_a_rename_and_never_finds_another() {
    let saved = json!([opens(&rooms(json!([room("A", "Door")])), "Switch")]);
    let edited = rooms(json!([room("B", "Door"), room("A", "Gate")]));
    assert_eq!(target(&edited, again(&saved[0])).unwrap(), "/A/Gate");
    assert_eq!(target(&rooms(json!([room("B", "Door")])), again(&saved[0])), None);
    // It is saved again as it was read.
    assert_eq!(json!(again::<[Opens; 1]>(&saved)), saved);
}

#[test]
fn another_object_of_the_same_name_does_not_replace_a_reference() {
    let old = rooms(json!([room("A", "Door")]));
    let new = rooms(json!([room("A", "Door"), room("B", "Door")]));
    assert_eq!(Changes::between(&old, &new).to_string(), "3 added");
}

/// The keys come from Python's `xxhash`, by the rule in docs/for-tools.md. Never change them.
#[test]
fn keys_are_the_same_in_every_release() {
    let with_id = |name, id| json!({"name": name, "extras": {"extras_meta": {"id": id}}});
    let level = json!([
        {"name": "Twin"},
        {"name": "Twin", "children": [{"name": "Tür"}, with_id("Gate", "a1"), {}]},
        {"name": "Kit", "extras": {"extras_meta": {"id": "k", "instance": true}},
         "children": [with_id("Gate", "a1"), with_id("Copy", "c"), with_id("Copy", "c")]},
        {"name": "Spot", "extras": {"prefab": "props/lamp.gltf", "extras_meta": {"id": "s"}}},
    ]);
    let lamp = document(json!([with_id("Bulb", "a1")]));
    let level = load(registry!(), &[("level", document(level)), ("props/lamp.gltf", lamp)]);
    let keys = Vec::from_iter(quiet(&level).nodes().map(|node| node.key()));
    let expected = json!([
        "fff3f764ebe35fcd",
        "f07c113030299b59",
        "fbde75e9ad778a64",
        "5f45b31538389029",
        "5f6a3d51add0c650",
        "b7854866302f6ff8",
        "fb56497b95e9695c",
        "433b2d6c3ecb32a7",
        "302b91d8d5045030",
        "940772c90ba3b32b",
        "410849c0714b4bee",
    ]);
    assert_eq!(json!(keys), expected);
    assert_eq!(again::<Vec<NodeKey>>(expected), keys);
    assert!(serde_json::from_value::<NodeKey>(json!("+123456789abcdef")).is_err());
}

#[test]
fn keys_outlast_a_move_of_a_prefab_that_the_add_on_recorded() {
    let holder = |prefab| document(json!([{"name": "Spot", "extras": {"prefab": prefab}}]));
    let keys = |files: &[(&str, Value)]| {
        Vec::from_iter(quiet(&load(registry!(), files)).nodes().map(|node| node.key()))
    };
    let bulb = document(json!([{"name": "Bulb"}]));
    let first = keys(&[
        ("levels/a", holder("../props/post")),
        ("props/post", holder("lamp")),
        ("props/lamp", bulb.clone()),
    ]);

    let moved = |mut file: Value, moved| {
        file["asset"]["extras"] = json!({"extras_meta": {"moved": moved}});
        file
    };
    let after = |by_level, by_post| {
        keys(&[
            ("levels/a", moved(holder("../props/post"), by_level)),
            ("props/post", moved(holder("../decor/lamp"), by_post)),
            ("decor/lamp", bulb.clone()),
        ])
    };
    assert_ne!(after(json!({}), json!({})), first);
    assert_eq!(after(json!({"../../outside": "x"}), json!({"../decor/lamp": "lamp"})), first);
    assert_eq!(
        after(json!({"../decor/lamp": "../props/lamp"}), json!({"../decor/lamp": "x"})),
        first
    );
}

#[test]
fn names_and_transforms_of_hecs_are_saved() {
    let mut world = hecs::World::new();
    let door = rooms(json!([room("A", "Door")])).spawn(&mut world).find("Door").unwrap();
    assert_eq!(&*again::<Name>(&*world.get::<&Name>(door).unwrap()), "Door");
    let at = Affine3A::from_rotation_translation(Quat::from_rotation_y(0.3), Vec3::X);
    let transforms = (LocalTransform(at), WorldTransform(at));
    assert_eq!(again::<(LocalTransform, WorldTransform)>(transforms), transforms);
}

#[derive(Clone, Debug, PartialEq, gltf_components::Property, Serialize, Deserialize)]
struct Gust {
    #[extras(blender_axes)]
    turn: Quat,
}

#[extras_component(key = "wind", flag, manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Wind {
    #[extras(blender_axes)]
    push: Vec3,
    gusts: Vec<Gust>,
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<f32>,
}

#[test]
fn a_component_is_given_back_to_a_level_as_it_is() {
    let fan = json!({"name": "Fan", "extras": {"wind": true, "push": [1, 2, 3], "gusts": [], "limit": 4}});
    let nodes = json!([fan, room("A", "Door"), room("B", "Door")]);
    let loader = loader(registry!(Wind, Opens), &[("level", document(nodes))]);
    let level = loader.load("level").unwrap();
    let fan = level.find("Fan").unwrap();
    let same = loader
        .request(&level)
        .edit(&Edits::new().insert(fan.key(), fan.get::<Wind>().unwrap()))
        .load()
        .unwrap();
    assert!(Changes::between(&level, &same).is_empty());

    let gusts = vec![Gust { turn: Quat::from_xyzw(0.0, 0.6, 0.0, 0.8) }];
    let wind = Wind { push: Vec3::new(4.0, 5.0, 6.0), gusts, limit: None };
    for name in ["Fan", "A"] {
        let edited = loader
            .request(&level)
            .edit(&Edits::new().insert(level.find(name).unwrap().key(), &wind))
            .load()
            .unwrap();
        assert_eq!(quiet(&edited).find(name).unwrap().get(), Some(&wind));
    }

    // A's switch is given B's door, by either call.
    let (switch, other) = (level.find("A/Switch").unwrap().key(), opens(&level, "B/Switch"));
    for edited in [
        loader.request(&level).edit(&Edits::new().insert(switch, other)).load(),
        loader.edit(&level, switch, "opens", json!(other)),
    ] {
        assert_eq!(opens(&edited.unwrap(), "A/Switch"), other);
    }
}

#[test]
fn memos_of_one_common_type_are_kept_apart() {
    let level = load(Registry::new(), &[("level", document(json!([{"children": [{}]}])))]);
    let count = |level: &Level| vec![level.nodes().len()];
    assert_eq!(*level.memo(count), [2]);
    assert_eq!(*level.memo(|level| vec![level.roots().count()]), [1]);
    assert!(std::sync::Arc::ptr_eq(&level.memo(count), &level.memo(count)));
}
