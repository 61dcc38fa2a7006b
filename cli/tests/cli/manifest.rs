//! `--manifest`: a game's components, in a command that has only the built-ins.

use gltf_components::{NodeRef, Registry, extras_component};
use gltf_components_std::prefab::Prefab;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{Assets, data, horn, run, run_with};

#[extras_component(key = "lever", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Lever {
    #[extras(default = 0.3, max = 5.0)]
    delay: f32,
    opens: NodeRef,
}

fn game() -> Registry {
    Registry::new().add::<Lever>().unwrap().add::<Prefab>().unwrap().clone()
}

#[test]
fn a_manifest_gives_the_answers_of_the_game_s_own_command() {
    let assets = Assets::new();
    let manifest = assets.file("components.json", run_with(game(), &["schema"]).out);
    let lever = |lever| json!({"name": "Lever", "extras": {"lever": lever}});
    assets.level("room.gltf", json!([lever(json!({"opens": "Door"})), {"name": "Door"}]));
    let room = json!({"extras": {"prefab": "room.gltf"}});
    // The game has no sounds, so that key is unknown to it.
    let good = assets.level("good.gltf", json!([room, room, {"extras": horn()}]));
    let bad = assets.level("bad.gltf", json!([lever(json!({"opens": "Dor", "delay": 9}))]));

    for (level, status) in [(&good, 0), (&bad, 1)] {
        for command in [&["inspect", level][..], &["check", level], &["explain", level, "Lever"]] {
            let with = |more: &[&str]| run(&[command, more, &["--manifest", &manifest]].concat());
            let own = run_with(game(), &[command, &["--json"]].concat());
            assert_eq!(with(&["--json"]).exits(status).json(), own.json());
            assert_eq!(with(&[]).out, run_with(game(), command).out);
        }
    }
    let inspected = run(&["inspect", &good, "--json", "--manifest", &manifest]).json();
    assert_eq!(
        inspected["entities"][5]["components"],
        json!({"lever": {"delay": 0.3, "opens": "Door"}})
    );
}

#[test]
fn the_built_ins_of_a_released_manifest_keep_their_code() {
    let (level, manifest) = (data("levels/track-4.5.glb"), data("released/0.1/manifest.json"));
    run(&["inspect", &level, "--manifest", &manifest]).says("shape: box").says("knots");
}

#[test]
fn a_manifest_that_cannot_be_used_is_an_error() {
    let assets = Assets::new();
    let level = assets.thing("level.gltf", json!({}));
    let mut clash = run_with(game(), &["schema"]).json();
    clash["components"][0]["aliases"] = json!(["prefab"]);
    let files =
        [assets.file("clash.json", clash.to_string()), assets.path("absent"), level.clone()];
    for manifest in files {
        let outcome = run(&["check", &level, "--manifest", &manifest, "--json"]);
        assert_eq!(outcome.exits(1).found(), ["error[invalid-manifest]"]);
        let outcome = run(&["inspect", &level, "--manifest", &manifest]);
        assert!(outcome.exits(1).err.contains("invalid-manifest") && outcome.out.is_empty());
    }
}
