//! Spawning a prefab many times while a game runs, as it is and with overrides.

use std::time::Instant;

use glam::{Affine3A, Vec3};
use gltf_components::{Edits, Loader, Memory, PrefabSpawn, Registry, SpawnedLevels};
use gltf_components_std::physics::Physics;
use serde_json::{Value, json};

use crate::Result;

const SPAWNS: u32 = 1000;
const BODIES: u32 = 5;
const MASS: u32 = 10;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// `Level::spawn_at`, which has no parent and does not record whose an entity is.
    Bare,
    Plain,
    /// Each spawn gives one body a mass of its own.
    Varied,
}

/// The least milliseconds of the varied, the plain and the bare spawns.
pub(crate) fn measure(rounds: usize) -> Result<[f64; 3]> {
    let files = Memory::new()
        .with("prefab", prefab().to_string())
        .with("level", file(json!([{}])).to_string());
    let loader = Loader::with_source(Registry::linked()?, files);
    let mut best = [f64::INFINITY; 3];
    for _ in 0..rounds {
        for (way, best) in [Way::Varied, Way::Plain, Way::Bare].into_iter().zip(&mut best) {
            *best = best.min(sample(&loader, way)?);
        }
    }
    Ok(best)
}

fn sample(loader: &Loader, way: Way) -> Result<f64> {
    let (mut world, mut levels) = (hecs::World::new(), SpawnedLevels::new());
    let root = levels.insert(loader.load("level")?.spawn(&mut world)).root();
    let (prefab, mut bare) = (loader.request("prefab").prefab().load()?, Vec::new());

    let start = Instant::now();
    for number in 1..=SPAWNS {
        let at = Affine3A::from_translation(Vec3::X * number as f32);
        let spawn = match way {
            Way::Bare => {
                bare.push(prefab.spawn_at(&mut world, at));
                continue;
            }
            Way::Plain => PrefabSpawn::at(at),
            Way::Varied => {
                PrefabSpawn::at(at).edit(Edits::new().set("Part.0", "mass", MASS + number))
            }
        };
        levels.spawn_prefab(&mut world, &prefab, root, &spawn)?;
    }
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;

    if let Some(found) = levels.iter().flat_map(|it| it.level().diagnostics()).next() {
        return Err(found.to_string().into());
    }
    let added = if way == Way::Varied { SPAWNS * (SPAWNS + 1) / 2 } else { 0 };
    let expected = f64::from(SPAWNS * BODIES * MASS + added);
    let found: f64 = world.query_mut::<&Physics>().into_iter().map(|it| f64::from(it.mass())).sum();
    if found == expected {
        Ok(milliseconds)
    } else {
        Err(format!("a mass of {found}, not {expected}").into())
    }
}

/// Ten nodes in the proportions of the other levels: half have physics, and one a sound.
fn prefab() -> Value {
    let node = |number: u32| {
        let extras = match number {
            ..BODIES => {
                json!({"physics": true, "body_type": "DYNAMIC", "physics_size": [1, 1, 1], "mass": MASS})
            }
            BODIES => json!({"sound": true, "sound_event": "hum"}),
            _ => json!({}),
        };
        json!({"name": format!("Part.{number}"), "translation": [0, number, 0], "extras": extras})
    };
    file((0..10).map(node).collect())
}

fn file(nodes: Value) -> Value {
    json!({"asset": {"version": "2.0"}, "nodes": nodes})
}
