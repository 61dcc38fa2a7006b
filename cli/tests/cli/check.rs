use std::io::{self, Write};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use gltf_components::{NodeRef, Registry, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{Assets, data, horn, list, run, run_with, text};

const NOTHING: [&str; 0] = [];

#[test]
fn strict_fails_on_warnings_but_not_on_notes_or_ignored_keys() {
    let assets = Assets::new();
    let extras = json!({"sound": true, "sound_event": "horn", "mask": 1, "lod_bias": 2});
    let level = assets.thing("level.gltf", extras);
    run(&["check", &level]).exits(0).says("level.gltf: 0 errors, 1 warning\n");
    run(&["check", &level, "--strict"]).exits(1).says("--strict does not allow");
    run(&["check", &level, "--strict", "--json"]).exits(1);
    let outcome = run(&["check", &level, "--strict", "--ignore", "other,Mask", "--json"]);
    assert_eq!(outcome.exits(0).found(), ["note[unknown-key]"]);
}

#[test]
fn one_bad_level_among_several_fails_and_all_are_reported() {
    let assets = Assets::new();
    let (bad, good) = (assets.file("bad.glb", ""), assets.thing("good.gltf", horn()));
    let outcome = run(&["check", &bad, &good, &assets.path("god.gltf"), "--json"]);
    assert_eq!(outcome.exits(1).found(), ["error[empty-file]", "error[missing-file]"]);
    let report = outcome.says(r#"did you mean \"good.gltf\""#).json();
    assert!(list(&report["levels"]).iter().map(|level| &level["errors"]).eq(&[1, 0, 1]));
}

#[extras_component(key = "aim", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Aim(NodeRef);

#[test]
fn a_folder_is_searched_and_its_prefabs_are_checked_where_they_are_used() {
    let assets = Assets::new();
    assets.thing("props/lamp.gltf", json!({"aim": "Stage"}));
    let stage = json!([{"name": "Stage", "extras": {"prefab": "../props/lamp.gltf"}}]);
    assets.level("levels/One.GLTF", stage);
    assets.thing("levels/deep/two.glb", horn());
    assets.file("levels/notes.txt", "not a level");
    assets.file(".cache/broken.glb", "");

    let mut registry = Registry::linked().unwrap();
    registry.add::<Aim>().unwrap();
    let outcome = run_with(registry.clone(), &["check", &assets.path(""), "--json"]);
    assert_eq!(outcome.exits(0).found(), NOTHING);
    let report = outcome.json();
    let paths: Vec<_> = list(&report["levels"]).iter().map(|level| text(&level["path"])).collect();
    assert_eq!(paths, ["levels/One.GLTF", "levels/deep/two.glb"]);
    run_with(registry, &["check", &assets.path("props")]).exits(1).says("dangling-reference");
}

#[test]
fn a_folder_hides_neither_a_cycle_nor_being_empty() {
    let assets = Assets::new();
    assert_eq!(run(&["check", &assets.path(""), "--json"]).exits(1).found(), ["error[no-levels]"]);
    assets.thing("a.gltf", json!({"prefab": "b.gltf"}));
    assets.thing("b.gltf", json!({"prefab": "a.gltf"}));
    run(&["check", &assets.path("")]).exits(1).says("a.gltf -> b.gltf -> a.gltf");
}

#[test]
fn the_root_is_the_levels_folder_unless_given() {
    let assets = Assets::new();
    assets.thing("lamp.gltf", horn());
    let level = assets.thing("levels/one.gltf", json!({"prefab": "../lamp.gltf"}));
    run(&["check", &level]).exits(1).says("leaves the asset root");
    run(&["check", &level, "--root", &assets.path("levels/..")]).exits(0).says("levels/one.gltf");
    let outside = run(&["check", &assets.path("lamp.gltf"), "--root", &assets.path("levels")]);
    outside.exits(1).says("forbidden-path");
    run(&["check", &level, "--root", &assets.path("absent")]).exits(1);
}

#[cfg(unix)]
#[test]
fn a_level_may_be_a_link_or_have_a_colon_in_its_name() {
    let (assets, elsewhere) = (Assets::new(), Assets::new());
    let (level, link) = (assets.thing("a:b.gltf", horn()), elsewhere.path("link.gltf"));
    std::os::unix::fs::symlink(&level, &link).unwrap();
    std::os::unix::fs::symlink(assets.path(""), assets.path("loop")).unwrap();
    run(&["check", &level, &link, &assets.path("")]).exits(0).says("3 levels");
    run(&["check", &link, "--root", &elsewhere.path("")]).exits(1).says("forbidden-path");
}

#[test]
fn a_scene_is_chosen_by_name() {
    let file = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"name": "Day", "nodes": [0]}, {"name": "Night", "nodes": [1]}],
        "nodes": [{"extras": horn()}, {"extras": {"sound": "loud"}}],
    });
    let assets = Assets::new();
    let level = assets.file("level.gltf", file.to_string());
    run(&["check", &level]).exits(0);
    run(&["check", &level, "--scene", "Night"]).exits(1).says("wrong-type");
    run(&["check", &level, "--scene", "Nigth"]).exits(1).says("did you mean \"Night\"");
}

#[test]
fn each_limit_has_a_flag() {
    let level = data("levels/track-4.5.glb");
    for limit in
        ["json-bytes", "value-depth", "prefab-depth", "nodes", "mesh-elements", "sampled-points"]
    {
        let outcome = run(&["check", &level, &format!("--max-{limit}"), "0"]);
        outcome.exits(1).says("limit-exceeded").says(&limit.replace('-', "_"));
        let flag = format!("--max-{limit}");
        outcome.says(&format!("limit with {flag}\n"));
        run(&["inspect", &level, "--json", &flag, "0"]).says(&format!("limit with {flag}\""));
    }
}

#[test]
fn a_level_without_components_is_told_why() {
    let assets = Assets::new();
    let export = |name, version: &str, extras| {
        let asset =
            json!({"version": "2.0", "generator": format!("Khronos glTF Blender I/O v{version}")});
        assets.file(name, json!({"asset": asset, "nodes": [{"extras": extras}]}).to_string())
    };
    let check = |path: String| run(&["check", &path, "--json"]);
    let (warning, note) = (["warning[no-components]"], ["note[no-components]"]);

    assert_eq!(
        check(export("art/a.gltf", "4.5.1", json!({}))).says("Custom Properties").found(),
        warning
    );
    assert_eq!(check(assets.path("art")).found(), note, "a folder may hold plain art");
    assert_eq!(check(export("b.gltf", "5.0.21", json!({}))).says("bpy.props").found(), warning);
    assert_eq!(
        check(export("c.gltf", "4.5.1", json!({"physics": 0}))).says("turned off").found(),
        note
    );
    check(export("d.gltf", "4.5.1", json!({"boost": 1}))).says("only the built-ins");
    assert_eq!(check(export("e.gltf", "5.0.21", horn())).found(), NOTHING);
    assert_eq!(
        check(data("levels/track-4.5-extras-off.glb")).says("Custom Properties").found(),
        note
    );
    assert_eq!(check(data("levels/track-5.0.glb")).says("Blender 5.0").found(), note);
}

#[test]
fn events_are_checked_against_a_bank() {
    let assets = Assets::new();
    assets.file("audio/horn.wav", "");
    let events = json!({"horn": {"clip": "horn.wav"}});
    let bank = json!({"format": "gltf-components-sound-bank", "version": 1, "events": events});
    let bank = assets.file("audio/bank.json", bank.to_string());
    let good = assets.thing("good.gltf", horn());
    let bad = assets.thing("bad.gltf", json!({"sound": true, "sound_event": "hron"}));

    run(&["check", &good, "--bank", &bank]).exits(0);
    run(&["check", &bad, "--bank", &bank]).exits(1).says("did you mean \"horn\"");
    let absent = run(&["check", &good, &bad, "--bank", &assets.path("absent.json"), "--json"]);
    assert_eq!(absent.exits(1).found(), ["error[invalid-bank]"]);
}

/// A pipe that closes with its receiver.
struct Pipe(Sender<Vec<u8>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map(|()| bytes.len()).or(Err(io::ErrorKind::BrokenPipe.into()))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `check --watch`, on a thread of its own.
struct Watching(Receiver<Vec<u8>>, JoinHandle<u8>);

impl Watching {
    fn start(arguments: &[&str]) -> Self {
        let (sender, reports) = channel();
        let arguments = ["check", "--watch"].iter().chain(arguments).map(ToString::to_string);
        let (registry, arguments) = (Registry::linked().unwrap(), Vec::from_iter(arguments));
        let run = || gltf_components_cli::run(registry, arguments, Pipe(sender), io::sink());
        Self(reports, std::thread::spawn(run))
    }

    fn wait_for(&self, words: &str) {
        let next = || self.0.recv_timeout(Duration::from_secs(60)).expect(words);
        while !String::from_utf8(next()).unwrap().contains(words) {}
    }
}

#[test]
fn watch_reports_each_export_until_its_output_closes() {
    let assets = Assets::new();
    let watching = Watching::start(&[&assets.thing("level.gltf", json!({"prefab": "lamp.gltf"}))]);
    watching.wait_for("missing-file");
    assets.file("lamp.gltf", "{\"asset\":");
    watching.wait_for("truncated-file");
    assets.thing("lamp.gltf", horn());
    watching.wait_for("0 errors");
    drop(watching.0);
    assets.file("level.gltf", "");
    assert_eq!(watching.1.join().unwrap(), 1);
}

#[test]
fn watch_follows_a_folder_and_its_bank() {
    let assets = Assets::new();
    assets.file("horn.wav", "");
    let watching = Watching::start(&[&assets.path(""), "--bank", &assets.path("bank.json")]);
    watching.wait_for("no-levels");
    assets.thing("lamp.gltf", horn());
    watching.wait_for("invalid-bank");

    let events = json!({"horn": {"clip": "horn.wav"}});
    let bank = json!({"format": "gltf-components-sound-bank", "version": 1, "events": events});
    assets.file("bank.json", bank.to_string());
    watching.wait_for("lamp.gltf: 0 errors");
    assets.thing("level.gltf", horn());
    watching.wait_for("2 levels: 0 errors");
    assets.thing("level.gltf", json!({"prefab": "lamp.gltf"}));
    watching.wait_for("level.gltf: 0 errors");
}

#[test]
fn watch_waits_for_an_asset_root_that_is_missing() {
    let assets = Assets::new();
    let (root, level) = (assets.path("build/assets"), assets.path("build/assets/level.gltf"));
    let watching = Watching::start(&[&level, "--root", &root]);
    watching.wait_for("unreadable-file");
    assets.thing("build/assets/level.gltf", horn());
    watching.wait_for("0 errors");
}

#[test]
fn an_error_in_another_scene_is_a_warning() {
    let file = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"name": "Harbour", "nodes": [0]}, {"name": "Canyon", "nodes": [1]}],
        "nodes": [{"extras": horn()}, {"name": "Rock", "extras": {"sound": "loud"}}],
    });
    let assets = Assets::new();
    let level = assets.file("level.gltf", file.to_string());
    run(&["check", &level]).exits(0).says("Rock").says("the scene \"Canyon\" does not load");
    run(&["check", &level, "--strict"]).exits(1);
    run(&["check", &level, "--strict", "--scene", "Harbour"]).exits(0);
}
