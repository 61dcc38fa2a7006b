//! The saved game among the samples of each release, in `data/released/`.

use std::collections::BTreeMap;
use std::error::Error;
use std::f32::consts::TAU;
use std::path::Path;

use gltf_components::glam::{Affine3A, Vec3};
use gltf_components::hecs::{LocalTransform, Name};
use gltf_components::{
    Edits, Loader, NodeKey, NodeRef, PrefabSpawn, Registry, SpawnedLevels, extras_component,
};
use gltf_components_std::spline::{Curve, Knot, Progress, SavedProgress, Track};
use serde::{Deserialize, Serialize};

/// The one component of Blender's test game that a save holds.
#[extras_component(key = "checkpoint", manual)]
#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Its place in the lap.
    pub order: u32,
    /// The one after it.
    pub next: NodeRef,
}

/// One of each thing that the manual says a game can save.
#[derive(Serialize, Deserialize)]
pub struct Save {
    /// Every node of the level.
    pub paths: BTreeMap<NodeKey, String>,
    /// To the gun twice, and to each door. The third has no key.
    pub references: [NodeRef; 4],
    /// The crate.
    pub parent: NodeKey,
    /// The crate's name in hecs.
    pub name: Name,
    /// The crate's place in hecs.
    pub place: LocalTransform,
    /// A lamp that was spawned under the crate.
    pub spawn: PrefabSpawn,
    /// That lamp's pole.
    pub spawned_pole: NodeKey,
    /// A car that has driven round the [`ring`] for 50 s.
    pub progress: SavedProgress,
}

/// A loader for the samples in a release's folder.
pub fn loader(folder: impl AsRef<Path>) -> Result<Loader, Box<dyn Error>> {
    let mut registry = Registry::new();
    gltf_components_std::register(&mut registry)?.add::<Checkpoint>()?.set_partial(true);
    Ok(Loader::new(registry, folder.as_ref()))
}

/// Two laps of a circle with a radius of 50 m.
pub fn ring() -> Track {
    let circle = Curve::closed([Vec3::X, Vec3::Z, -Vec3::X, -Vec3::Z].map(|out| {
        let handle = out.cross(Vec3::Y) * 27.6;
        Knot::new(out * 50.0, -handle, handle).with_radius(4.0)
    }));
    Track::builder(circle).laps(2).build().expect("a circle is a track")
}

/// Where a car is on the [`ring`], at 40 s a lap.
pub fn car_at(second: u8) -> Vec3 {
    let (sin, cos) = (f32::from(second) * TAU / 40.0).sin_cos();
    Vec3::new(cos, 0.0, sin) * 50.0
}

/// Plays the level in a release's folder, and saves the game.
pub fn play(folder: &Path) -> Result<Save, Box<dyn Error>> {
    let loader = loader(folder)?;
    let level = loader.load("blender/level.glb")?;
    let node = |path: &str| level.find(path).ok_or(format!("the level has no {path}"));
    let (gun, parent) = (node("Gun")?.reference(), node("Crate")?.key());

    let (mut world, mut levels) = (hecs::World::new(), SpawnedLevels::new());
    let entity = levels.insert(level.spawn(&mut world)).entity(parent).ok_or("no crate")?;
    let checkpoint = Checkpoint { order: 2, next: gun.clone() };
    let edits = Edits::new().set("Pole", "mass", 7).insert("Pole", &checkpoint);
    let spawn = PrefabSpawn::at(Affine3A::from_translation(2.0 * Vec3::X)).edit(edits);
    let lamp = loader.request("blender/lamp.glb").prefab().load()?;
    let spawned = levels.spawn_prefab(&mut world, &lamp, entity, &spawn)?;
    let spawned_pole = spawned.level().find("Pole").ok_or("the lamp has no pole")?.key();
    let (name, place) = world.query_one_mut::<(&Name, &LocalTransform)>(entity)?;

    let mut progress = Progress::new(&ring(), car_at(0));
    (1..=50).for_each(|second| _ = progress.update(car_at(second), 1.0));

    Ok(Save {
        paths: level.nodes().map(|node| (node.key(), node.path())).collect(),
        references: [gun.clone(), gun, "/West/Door".into(), node("/East/Door")?.reference()],
        parent,
        name: name.clone(),
        place: *place,
        spawn,
        spawned_pole,
        progress: progress.save(),
    })
}
