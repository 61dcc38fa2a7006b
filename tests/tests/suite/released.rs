//! What each release from 0.2 on stored besides components: hashes, a sound bank and a saved game.
//! The command's tests have the components of every release.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::fs;
use std::path::PathBuf;

use gltf_components::glam::Vec3;
use gltf_components::hecs::WorldTransform;
use gltf_components::{Changes, Level, Loader, SpawnedLevels};
use gltf_components_std::physics::Physics;
use gltf_components_std::sound::Bank;
use gltf_components_std::spline::{Progress, Status};
use gltf_components_tests::saved_game::{self, Checkpoint, Save, car_at, ring};

use crate::support::{Requests, quiet};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/released");

struct Release {
    loader: Loader,
    save: Save,
}

impl Release {
    fn open(folder: PathBuf) -> Self {
        let save = serde_json::from_slice(&fs::read(folder.join("save.json")).unwrap()).unwrap();
        Self { loader: saved_game::loader(folder).unwrap(), save }
    }

    fn level(&self, extension: &str) -> Level {
        quiet(&self.loader.load_lenient(format!("blender/level.{extension}"))).clone()
    }
}

fn releases() -> Vec<Release> {
    let entries = fs::read_dir(SAMPLES).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let folders = paths.filter(|path| path.is_dir() && !path.ends_with("0.1"));
    let releases = Vec::from_iter(folders.map(Release::open));
    assert!(!releases.is_empty());
    releases
}

#[test]
fn the_hashes_say_that_both_exports_have_the_same_meshes_and_materials() {
    for release in releases() {
        let changes = Changes::between(&release.level("glb"), &release.level("gltf"));
        assert!(changes.is_empty(), "{changes}");
        assert_eq!((changes.new_meshes().count(), changes.new_materials().count()), (0, 0));
    }
}

#[test]
fn the_bank_and_the_events_that_name_a_file_give_their_clips() {
    for release in releases() {
        let (loader, level) = (&release.loader, release.level("glb"));
        let bank = Bank::load(loader, "sound/bank.json").unwrap().with_files(loader, &level);
        assert_eq!(
            Vec::from_iter(bank.events().map(|(name, it)| (name, it.clip.as_str(), it.gain))),
            [
                ("event:/car/horn", "sound/clips/horn.wav", 0.5),
                ("file:sound/clips/hum.wav", "sound/clips/hum.wav", 1.0),
            ]
        );
        assert_eq!(bank.check(&level), []);
    }
}

#[test]
fn overrides_move_repaint_and_hide_their_parts() {
    let release = Release::open(PathBuf::from(SAMPLES).join("0.3"));
    for level in ["glb", "gltf"].map(|extension| release.level(extension)) {
        let pole = level.find("/Tall/Pole").unwrap();
        assert_eq!(pole.world_transform().translation.to_array(), [1.0, 3.0, -2.0]);
        let painted = Vec::from_iter(pole.replaced_materials().map(|material| material?.name()));
        assert_eq!(painted, [Some("Paint")]);
        let shown =
            ["/North/Switch", "/East/Switch"].map(|it| level.find(it).unwrap().is_visible());
        assert_eq!(shown, [false, true]);
    }
}

#[test]
fn saved_keys_and_references_find_their_nodes() {
    for release in releases() {
        let Save { paths, references, .. } = &release.save;
        for level in ["glb", "gltf"].map(|extension| release.level(extension)) {
            assert_eq!(&BTreeMap::from_iter(level.nodes().map(|it| (it.key(), it.path()))), paths);
            let found = references.each_ref().map(|it| level.resolve(it).unwrap().path());
            assert_eq!(found, ["/Gun", "/Gun", "/West/Door", "/East/Door"]);
        }
    }
}

#[test]
fn a_saved_spawn_is_made_again() {
    for release in releases() {
        let Save { parent, name, place, spawn, spawned_pole, .. } = &release.save;
        assert_eq!((&**name, place.0.translation.to_array()), ("Crate", [4.0, 6.0, -5.0]));

        let (mut world, mut levels) = (hecs::World::new(), SpawnedLevels::new());
        let parent = levels.insert(release.level("glb").spawn(&mut world)).entity(*parent).unwrap();
        let lamp = release.loader.request("blender/lamp.glb").prefab().load().unwrap();
        let spawned = levels.spawn_prefab(&mut world, &lamp, parent, spawn).unwrap();
        let pole = spawned.entity(*spawned_pole).unwrap();
        let parts = world.query_one_mut::<(&Physics, &WorldTransform, &Checkpoint)>(pole);
        let (physics, at, checkpoint) = parts.unwrap();
        assert_eq!((physics.mass(), at.0.translation.to_array()), (7.0, [6.0, 6.0, -5.0]));
        let next = levels.resolve(pole, &checkpoint.next).and_then(|next| levels.node(next));
        assert_eq!((checkpoint.order, next.unwrap().name()), (2, Some("Gun")));
    }
}

#[test]
fn a_saved_race_goes_on() {
    for release in releases() {
        let mut progress = Progress::restore(&ring(), release.save.progress);
        assert_eq!(
            (progress.status(), progress.laps(), progress.time()),
            (Status::Racing, 1, 50.0)
        );
        assert!((progress.distance() - 1.25 * TAU * 50.0).abs() < 0.1);
        (51..=81).for_each(|second| _ = progress.update(car_at(second), 1.0));
        let times = [progress.lap_times(), &[progress.finish_time().unwrap()]].concat();
        let expected = Vec3::new(40.0, 40.0, 80.0);
        assert!(Vec3::from_slice(&times).abs_diff_eq(expected, 1e-3), "{times:?}");
    }
}
