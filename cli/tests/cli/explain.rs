use gltf_components::{Registry, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{Assets, data, horn, list, run, run_with, text};

/// Each property, as "key origin fate".
fn fates(object: &Value) -> Vec<String> {
    let line = |property: &Value| ["key", "origin", "fate"].map(|at| text(&property[at])).join(" ");
    list(&object["properties"]).iter().map(line).collect()
}

#[extras_component(key = "door", manual)]
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Door {
    width: f32,
    height: f32,
    is_locked: bool,
}

#[test]
fn each_property_has_its_origin_and_its_fate() {
    let assets = Assets::new();
    let own = json!({"door": {"Width": 2}, "lod": 1, "mask": 1, "sound_event": "own"});
    let prefab = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"name": "Gate", "mesh": 0, "extras": own}],
        "meshes": [{"extras": {"mass": 3, "sound": true}}],
    });
    assets.file("gate.gltf", prefab.to_string());
    let overrides = json!({"Gate": {"door": {"height": 3}, "sound_event": "outer"}});
    let level =
        assets.thing("a.gltf", json!({"prefab": "gate.gltf", "prefab_overrides": overrides}));
    let mut registry = Registry::linked().unwrap();
    registry.add::<Door>().unwrap();

    let arguments = ["explain", &level, "Thing/Gate", "--ignore", "mask", "--json"];
    let object = &run_with(registry.clone(), &arguments).exits(0).json()["objects"][0];
    let expected = [
        "door override read",
        "sound_event override read",
        "door own read",
        "lod own unclaimed",
        "mask own ignored",
        "sound_event own beaten",
        "mass mesh unused",
        "sound mesh read",
    ];
    assert_eq!(fates(object), expected);
    assert_eq!(
        object["components"]["door"],
        json!({"width": 2.0, "height": 3.0, "is_locked": false})
    );
    let defaults = list(&object["defaults"]).iter().filter(|field| field["component"] == "door");
    assert!(defaults.eq([&json!({"component": "door", "key": "door.is_locked", "value": false})]));
    run_with(registry, &arguments[..5]).says("override in a.gltf").says("`physics` is not set");
}

#[test]
fn a_missing_component_has_its_likely_cause() {
    let causes = [
        ("levels/track-4.5.glb", "OldBarrel", "`physics` is turned off"),
        ("levels/track-4.5-edited-in-5.3.glb", "Wall", "`physics` is turned off"),
        ("levels/track-4.5-extras-off.glb", "Crate", "Custom Properties"),
        ("levels/track-5.0.glb", "Crate", "Blender 5.0"),
        ("levels/track-4.5.glb", "TrackRoot", "`physics` is on its child \"Gate\""),
        ("cases/typo-in-key.gltf", "Crate", "did you mean `physics`"),
        ("cases/prefab-cleared.gltf", "#0", "`prefab` is empty"),
        ("cases/every-error-at-once.gltf", "Wall", "must be at least 0"),
        ("cases/every-error-at-once.gltf", "Wall", "`check` shows 3 other errors"),
    ];
    for (level, object, cause) in causes {
        run(&["explain", &data(level), object]).says("Components: none").says(cause);
    }
    let assets = Assets::new();
    let level = assets.thing("level.gltf", json!({"boost": true}));
    run(&["explain", &level, "Thing"]).exits(0).says("use that_crate as _;");
    let painted = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"name": "Road", "mesh": 0}],
        "meshes": [{"primitives": [{"material": 0}]}],
        "materials": [{"extras": horn()}],
    });
    let level = assets.file("painted.gltf", painted.to_string());
    run(&["explain", &level, "Road"]).says("`sound` is on its material");
}

#[test]
fn an_override_that_hides_a_part_counts_as_read_and_shows_in_inspect() {
    let level = data("released/0.3/blender/level.glb");
    let object = &run(&["explain", &level, "North/Switch", "--json"]).exits(0).json()["objects"][0];
    assert!(fates(object).contains(&"prefab_visible override read".to_owned()), "{object}");
    assert_eq!(object["causes"], json!([]));
    let tree = run(&["inspect", &level]).exits(0).out.clone();
    assert_eq!((tree.matches("Switch").count(), tree.matches("Switch  hidden").count()), (3, 1));
}

#[test]
fn an_object_that_is_not_there_gets_a_suggestion() {
    let outcome = run(&["explain", &data("levels/track-4.5.glb"), "Crtae"]);
    assert!(outcome.exits(1).err.contains("did you mean \"Crate\""), "{outcome:?}");
    let unread = run(&["explain", &data("cases/zero-bytes.glb"), "Crate", "--json"]);
    assert_eq!(unread.exits(1).found(), ["error[empty-file]"]);
}

#[test]
fn namesakes_are_counted_and_a_scene_can_be_explained() {
    let assets = Assets::new();
    let level = assets.level("twins.gltf", json!(vec![json!({"name": "Twin"}); 25]));
    run(&["explain", &level, "Twin"]).exits(0).says("And 15 more");
    let file =
        json!({"asset": {"version": "2.0"}, "scenes": [{"name": "Night", "extras": horn()}]});
    let level = assets.file("scene.gltf", file.to_string());
    run(&["explain", &level, "Night"]).says("scene Night").says("sound {sound_event: \"horn\"");
}
