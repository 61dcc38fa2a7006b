//! Edits from code, and the request that carries them.

use gltf_components::glam::{Quat, Vec3};
use gltf_components::schema::ComponentSchema;
use gltf_components::{Changes, Edits, Level, LoadError, Loader, PrefabSpawn, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{Requests, document, faults, loader, quiet, registry};

#[extras_component(key = "jet", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Jet {
    #[extras(default = Vec3::Y, blender_axes)]
    push: Vec3,
    #[extras(default = Quat::IDENTITY, blender_axes)]
    turn: Quat,
    #[extras(default = Vec3::ZERO, blender_axes, min = 0, max = 5)]
    reach: Vec3,
    limit: Option<f32>,
}

#[extras_component(key = "locked", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Locked;

fn files(fan: &str) -> Loader {
    let fan = json!({"name": fan, "extras": {"jet": {"limit": 4}, "extras_meta": {"id": "f"}}});
    let mut yard = document(json!([fan, {"name": "Spot"}, {"name": "Twin"}, {"name": "Twin"}]));
    yard["scenes"] = json!([{"nodes": [0, 1, 2, 3]}, {"name": "Night", "nodes": [0]}]);
    let cone = document(json!([{"name": "Tip"}]));
    loader(registry!(Jet, Locked), &[("yard", yard), ("cone", cone)])
}

fn edited(edits: Edits) -> Result<Level, LoadError> {
    files("Fan").request("yard").edit(&edits).load()
}

fn jet(level: &Level) -> &Jet {
    quiet(level).query().next().unwrap().1
}

fn set_jet(value: Value) -> Result<Level, LoadError> {
    edited(Edits::new().set("Fan", "jet", value))
}

#[test]
fn a_value_is_stored_as_the_game_gave_it() {
    let (push, turn) = (Vec3::new(1.0, 2.0, 3.0), Quat::from_xyzw(0.0, 0.6, 0.0, 0.8));
    let whole = Jet { push, turn, reach: Vec3::new(1.0, 2.0, -3.0), limit: None };
    assert_eq!(jet(&edited(Edits::new().set("Fan", "jet", &whole)).unwrap()), &whole);
    assert_eq!(jet(&set_jet(json!({"Push": {"x": 1, "y": 2, "z": 3}})).unwrap()).push, push);

    // A default and the file's own fields are still in Blender's axes.
    let turned = set_jet(json!({"turn": turn})).unwrap();
    assert_eq!(jet(&turned), &Jet { push: Vec3::Y, turn, reach: Vec3::ZERO, limit: Some(4.0) });
    // So is a range: the game's +Z is Blender's -Y.
    let error = set_jet(json!({"reach": [0, 0, 1]})).unwrap_err();
    assert_eq!(faults(error.partial()), [("out-of-range", "jet.reach[2]")]);
}

#[test]
fn a_colour_is_taken_in_the_form_of_the_games_type() {
    let srgb = serde_json::from_value(json!({"kind": "color", "channels": "srgb"})).unwrap();
    let mut registry = registry!();
    registry.add_schema(ComponentSchema::new("tint", srgb)).unwrap();
    let loader = loader(registry, &[("a", document(json!([{"name": "Wall"}])))]);
    let tint = json!({"red": 0.5, "green": 0.25, "blue": 1.0, "alpha": 0.75});
    let level = loader.edit(&loader.load("a").unwrap(), "Wall", "tint", &tint).unwrap();
    let found = level.query_key("tint").next().unwrap().1.value().unwrap().json().clone();
    for (channel, given) in tint.as_object().unwrap() {
        assert!((found[channel].as_f64().unwrap() - given.as_f64().unwrap()).abs() < 1e-9);
    }
}

#[test]
fn what_json_writes_as_null_removes_nothing() {
    let locked = edited(Edits::new().set("Fan", "locked", Locked)).unwrap();
    assert_eq!(locked.query::<Locked>().len(), 1);
    let endless = Jet { limit: Some(f32::INFINITY), ..jet(&locked).clone() };
    for edits in [Edits::new().set("Fan", "jet", f32::NAN), Edits::new().insert("Fan", &endless)] {
        assert!(serde_json::to_string(&edits).is_err());
        assert!(locked.for_spawn(&edits, None).is_err());
        assert_eq!(faults(edited(edits).unwrap_err().partial()), [("invalid-value", "jet")]);
    }
    assert_eq!(edited(Edits::new().remove("Fan", "jet")).unwrap().query::<Jet>().len(), 0);
}

#[test]
fn saved_edits_keep_the_axes_that_they_were_written_in() {
    let push = json!({"push": [0, 1, 0]});
    let edits = Edits::new().set("Fan", "jet", &push);
    let again = serde_json::from_value(json!(edits)).unwrap();
    assert_eq!(jet(&edited(again).unwrap()).push, Vec3::Y);

    // This is how 0.2 saved a spawn, whose values had Blender's axes.
    let old = json!({"transform": PrefabSpawn::default().transform,
        "overrides": [{"object": "Fan", "key": "jet", "value": push.to_string()}]});
    let spawn: PrefabSpawn = serde_json::from_value(old.clone()).unwrap();
    assert_eq!(json!(spawn), old);
    let both = edited(spawn.edits.set("Fan", "jet", json!({"reach": [0, 1, 0]}))).unwrap();
    assert_eq!((jet(&both).push, jet(&both).reach), (Vec3::NEG_Z, Vec3::Y));
}

#[test]
fn a_costly_component_is_not_reused_for_the_same_text_in_other_axes() {
    #[extras_component(key = "route", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Route(#[extras(blender_axes)] Vec<Vec3>);

    let points = json!(vec![[0, 1, 0]; 200]);
    let by_artist = serde_json::from_value(json!({"A": {"route": points}})).unwrap();
    let edits = Edits::from(&by_artist).set("B", "route", &points);
    let loader =
        loader(registry!(Route), &[("a", document(json!([{"name": "A"}, {"name": "B"}])))]);
    let level = loader.request("a").edit(&edits).load().unwrap();
    let firsts = Vec::from_iter(level.query::<Route>().map(|(_, route)| route.0[0]));
    assert_eq!(firsts, [Vec3::NEG_Z, Vec3::Y]);
}

#[test]
fn a_name_must_mean_one_object_and_then_follows_it() {
    for (name, code) in [("Fen", "unmatched-override"), ("Twin", "ambiguous-override")] {
        let error = edited(Edits::new().set(name, "locked", true)).unwrap_err();
        assert_eq!(faults(error.partial()), [(code, name)]);
    }
    let level = set_jet(json!({"limit": 9})).unwrap();
    assert_eq!(jet(&files("Blower").reload(&level).unwrap()).limit, Some(9.0));
}

#[test]
fn an_edit_reaches_the_prefab_that_another_brings_in() {
    let level = edited(Edits::new().set("Spot", "prefab", "cone").set("Spot/Tip", "locked", true));
    assert_eq!(quiet(&level.unwrap()).query::<Locked>().next().unwrap().0.path(), "/Spot/Tip");
}

#[test]
fn the_last_edit_wins_however_it_names_its_object_and_hidden_ones_are_dropped() {
    let loader = files("Fan");
    let mut level = loader.load("yard").unwrap();
    let key = level.find("Fan").unwrap().key();
    let limit = |limit| json!({"limit": limit});
    for edits in [
        Edits::new().set(key, "jet", limit(1)).set("Fan", "Jet", limit(2)),
        Edits::new().set("Fan", "jet", limit(1)).set(key, "jet", limit(2)),
    ] {
        level = loader.request(&level).edit(&edits).load().unwrap();
        assert_eq!(jet(&level).limit, Some(2.0));
    }
    let properties = level.find("Fan").unwrap().properties();
    assert_eq!(properties.filter(|property| property.file.is_none()).count(), 1);
}

#[test]
fn the_options_of_a_request_combine_and_last_through_reloads() {
    let loader = files("Fan");
    let edits = Edits::new().set("/", "locked", true).set("Fan", "locked", true);
    let night = loader.request("yard").scene("Night").prefab().edit(&edits).load().unwrap();
    let night = loader.reload(&night).unwrap();
    assert!(night.is_prefab() && night.scene().get::<Locked>().is_some());
    assert_eq!((night.nodes().len(), night.query::<Locked>().len()), (1, 1));

    let day = loader.load("yard").unwrap();
    let changed = loader.edit(&day, "Spot", "prefab", "cone").unwrap();
    let reset = loader.request(&changed).without_edits().load().unwrap();
    assert!(!Changes::between(&day, &changed).is_empty());
    assert!(Changes::between(&day, &reset).is_empty());
}
