//! What release 0.2 stored besides components: hashes, a sound bank and a saved game.
//! The command's tests have the components of every release.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use gltf_components::glam::Vec3;
use gltf_components::hecs::{LocalTransform, Name, WorldTransform};
use gltf_components::{
    Changes, Level, Loader, NodeKey, NodeRef, PrefabSpawn, SpawnedLevels, extras_component,
};
use gltf_components_std::physics::Physics;
use gltf_components_std::sound::{Bank, Sound};
use gltf_components_std::spline::{Curve, Knot, Progress, SavedProgress, Status, Track};
use serde::{Deserialize, Serialize};

use crate::support::{Requests, quiet, registry};

#[extras_component(key = "checkpoint", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Checkpoint {
    order: u32,
    next: NodeRef,
}

/// One of each thing that the manual says a game can save.
#[derive(Deserialize)]
struct Save {
    /// Every node of the level.
    paths: BTreeMap<NodeKey, String>,
    /// By a name and by a path, each with and without a key.
    references: [NodeRef; 4],
    /// The crate, with its name and place in hecs.
    parent: NodeKey,
    name: Name,
    place: LocalTransform,
    /// A lamp that was spawned under the crate, and the key of its pole.
    spawn: PrefabSpawn,
    spawned_pole: NodeKey,
    progress: SavedProgress,
}

fn save() -> Save {
    serde_json::from_str(include_str!("../../data/released/0.2/save.json")).unwrap()
}

fn loader() -> Loader {
    let mut registry = registry!(Physics, Sound, Checkpoint);
    registry.set_partial(true);
    Loader::new(registry, concat!(env!("CARGO_MANIFEST_DIR"), "/data/released/0.2"))
}

fn level(extension: &str) -> Level {
    quiet(&loader().load_lenient(format!("blender/level.{extension}"))).clone()
}

#[test]
fn the_hashes_say_that_both_exports_have_the_same_meshes_and_materials() {
    let changes = Changes::between(&level("glb"), &level("gltf"));
    assert!(changes.is_empty(), "{changes}");
    assert_eq!((changes.new_meshes().count(), changes.new_materials().count()), (0, 0));
}

#[test]
fn the_bank_and_the_events_that_name_a_file_give_their_clips() {
    let (loader, level) = (loader(), level("glb"));
    let bank = Bank::load(&loader, "sound/bank.json").unwrap().with_files(&loader, &level);
    assert_eq!(
        Vec::from_iter(bank.events().map(|(name, it)| (name, it.clip.as_str(), it.gain))),
        [
            ("event:/car/horn", "sound/clips/horn.wav", 0.5),
            ("file:sound/clips/hum.wav", "sound/clips/hum.wav", 1.0),
        ]
    );
    assert_eq!(bank.check(&level), []);
}

#[test]
fn saved_keys_and_references_find_their_nodes() {
    let Save { paths, references, .. } = save();
    for level in ["glb", "gltf"].map(level) {
        assert_eq!(BTreeMap::from_iter(level.nodes().map(|it| (it.key(), it.path()))), paths);
        let found = references.each_ref().map(|it| level.resolve(it).unwrap().path());
        assert_eq!(found, ["/Gun", "/Gun", "/West/Door", "/East/Door"]);
    }
}

#[test]
fn a_saved_spawn_is_made_again() {
    let Save { parent, name, place, spawn, spawned_pole, .. } = save();
    assert_eq!((&*name, place.0.translation.to_array()), ("Crate", [4.0, 6.0, -5.0]));

    let (mut world, mut levels) = (hecs::World::new(), SpawnedLevels::new());
    let parent = levels.insert(level("glb").spawn(&mut world)).entity(parent).unwrap();
    let lamp = loader().request("blender/lamp.glb").prefab().load().unwrap();
    let spawned = levels.spawn_prefab(&mut world, &lamp, parent, &spawn).unwrap();
    let pole = spawned.entity(spawned_pole).unwrap();
    let parts = world.query_one_mut::<(&Physics, &WorldTransform, &Checkpoint)>(pole);
    let (physics, at, checkpoint) = parts.unwrap();
    assert_eq!((physics.mass(), at.0.translation.to_array()), (7.0, [6.0, 6.0, -5.0]));
    let next = levels.resolve(pole, &checkpoint.next).and_then(|next| levels.node(next));
    assert_eq!((checkpoint.order, next.unwrap().name()), (2, Some("Gun")));
}

/// The car had driven for 50 s round a ring of radius 50 m, at 40 s a lap.
#[test]
fn a_saved_race_goes_on() {
    let ring = Curve::closed([Vec3::X, Vec3::Z, -Vec3::X, -Vec3::Z].map(|out| {
        let handle = out.cross(Vec3::Y) * 27.6;
        Knot::new(out * 50.0, -handle, handle).with_radius(4.0)
    }));
    let track = Track::builder(ring).laps(2).build().unwrap();
    let mut progress = Progress::restore(&track, save().progress);
    assert_eq!((progress.status(), progress.laps(), progress.time()), (Status::Racing, 1, 50.0));
    assert!((progress.distance() - 1.25 * TAU * 50.0).abs() < 0.1);
    for second in 51..=81 {
        let (sin, cos) = (second as f32 * TAU / 40.0).sin_cos();
        progress.update(Vec3::new(cos, 0.0, sin) * 50.0, 1.0);
    }
    let times = [progress.lap_times(), &[progress.finish_time().unwrap()]].concat();
    assert!(Vec3::from_slice(&times).abs_diff_eq(Vec3::new(40.0, 40.0, 80.0), 1e-3), "{times:?}");
}
