//! Times the main thread's share of spawning a level and of a reload after one object has moved,
//! here and with Bevy's own scenes.
//!
//!     cargo run --release -p bevy-reload [OBJECTS]

use std::path::Path;
use std::time::{Duration, Instant};

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy::world_serialization::{WorldInstanceReady, WorldSerializationPlugin};
use gltf_components::Registry;
use gltf_components_bevy::{LevelPlugin, LevelRoot, LevelSpawned, LevelUpdated};
use serde_json::{Value, json};

const RUNS: usize = 3;

/// How often the level has appeared or been updated.
#[derive(Resource, Default)]
struct Arrivals(usize);

/// How many meshes Bevy has stored.
#[derive(Resource, Default)]
struct StoredMeshes(usize);

/// What one spawn or reload cost.
struct Sample {
    main_thread: Duration,
    meshes: usize,
}

fn main() -> Result {
    let objects = std::env::args().nth(1).map_or(Ok(10_000), |it| it.parse())?;
    let folder = tempfile::tempdir()?;
    println!("{objects} objects, median of {RUNS} runs");
    println!("{:<18}{:>10}{:>10}{:>8}{:>16}", "", "spawn", "move", "ratio", "meshes loaded");
    for (name, is_ours) in [("gltf-components", true), ("Bevy's scene", false)] {
        let runs = (0..RUNS).map(|_| run(folder.path(), objects, is_ours));
        let (spawns, moves): (Vec<_>, Vec<_>) = runs.collect::<Result<_>>()?;
        let [spawn, moved] = [spawns, moves].map(|mut samples| {
            samples.sort_by_key(|sample| sample.main_thread);
            samples.swap_remove(RUNS / 2)
        });
        let ratio = moved.main_thread.div_duration_f64(spawn.main_thread);
        let (spawn, time, meshes) = (spawn.main_thread, moved.main_thread, moved.meshes);
        println!("{name:<18}{spawn:>10.1?}{time:>10.2?}{ratio:>8.3}{meshes:>16}");
    }
    Ok(())
}

/// Spawns the level in a new app, and then moves one object.
fn run(folder: &Path, objects: usize, is_ours: bool) -> Result<(Sample, Sample)> {
    let mut level = write_level(folder, objects)?;
    let mut app = headless_app(folder)?;
    let server = app.world().resource::<AssetServer>().clone();
    let path = if is_ours { "level.gltf" } else { "level.gltf#Scene0" };
    if is_ours {
        app.world_mut().spawn(LevelRoot::new(server.load(path)));
    } else {
        app.world_mut().spawn(WorldAssetRoot(server.load(path)));
    }
    let spawn = time_arrival(&mut app);

    level["nodes"][objects / 2]["translation"][1] = json!(5);
    std::fs::write(folder.join("level.gltf"), level.to_string())?;
    server.reload(path);
    Ok((spawn, time_arrival(&mut app)))
}

/// Times the frame in which the level arrives, and the two that free what it has replaced. What
/// three idle frames cost afterwards is taken off.
fn time_arrival(app: &mut App) -> Sample {
    app.insert_resource(Arrivals(0)).insert_resource(StoredMeshes(0));
    let frame = |app: &mut App| {
        std::thread::sleep(Duration::from_millis(16));
        let start = Instant::now();
        app.update();
        start.elapsed()
    };
    let mut arrival = Duration::ZERO;
    while app.world().resource::<Arrivals>().0 == 0 {
        arrival = frame(app);
    }
    let busy = arrival + frame(app) + frame(app);
    let mut idle = [(); 15].map(|()| frame(app));
    idle.sort();
    let meshes = app.world().resource::<StoredMeshes>().0;
    Sample { main_thread: busy.saturating_sub(3 * idle[idle.len() / 2]), meshes }
}

fn headless_app(folder: &Path) -> Result<App> {
    let file_path = folder.to_string_lossy().into();
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        TransformPlugin,
        AssetPlugin { file_path, watch_for_changes_override: Some(false), ..default() },
        WorldSerializationPlugin,
        ImagePlugin::default(),
        bevy::mesh::MeshPlugin,
        bevy::gltf::GltfPlugin::default(),
        LevelPlugin::new(Registry::linked()?),
    ))
    .add_observer(count_arrival::<LevelSpawned>)
    .add_observer(count_arrival::<LevelUpdated>)
    .add_observer(count_arrival::<WorldInstanceReady>)
    .add_systems(Last, count_meshes)
    .finish();
    // With every system on the main thread, the time of a frame is that thread's work.
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    Ok(app)
}

fn count_arrival<E: Event>(_: On<E>, mut arrivals: ResMut<Arrivals>) {
    arrivals.0 += 1;
}

fn count_meshes(mut events: MessageReader<AssetEvent<Mesh>>, mut stored: ResMut<StoredMeshes>) {
    let is_store = |it: &&_| matches!(it, AssetEvent::Added { .. } | AssetEvent::Modified { .. });
    stored.0 += events.read().filter(is_store).count();
}

/// Writes a level in the form of a Live export. Each object has a collider, and shares its mesh
/// with nine others.
fn write_level(folder: &Path, objects: usize) -> Result<Value> {
    let meshes = objects.div_ceil(10);
    let hashed = |n: usize| json!({"extras_meta": {"hash": format!("{n:016x}")}});
    let node = |n: usize| {
        let extras = json!({"physics": true, "extras_meta": {"id": format!("{n:016x}")}});
        let translation = [n % 100, 0, n / 100];
        json!({"name": format!("Object{n}"), "mesh": n % meshes, "translation": translation, "extras": extras})
    };
    let mesh = |n: usize| {
        let primitive = json!({"attributes": {"POSITION": 0, "NORMAL": 0}, "material": n % 20});
        json!({"name": format!("Mesh{n}"), "primitives": [primitive], "extras": hashed(n)})
    };
    let corners = Mat3::IDENTITY.to_cols_array().map(f32::to_le_bytes);
    let level = json!({
        "asset": {"version": "2.0", "generator": "gltf-components benchmark"},
        "scenes": [{"nodes": Vec::from_iter(0..objects)}],
        "nodes": Vec::from_iter((0..objects).map(node)),
        "meshes": Vec::from_iter((0..meshes).map(mesh)),
        "materials": Vec::from_iter((0..20).map(|n| json!({"name": format!("Material{n}")}))),
        "accessors": [{
            "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3,
            "min": [0, 0, 0], "max": [1, 1, 1],
        }],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "level.bin", "byteLength": 36, "extras": hashed(meshes)}],
    });
    std::fs::write(folder.join("level.bin"), corners.as_flattened())?;
    std::fs::write(folder.join("level.gltf"), level.to_string())?;
    Ok(level)
}
