//! Runs the committed level, which Blender exported.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use gltf_components::glam::{Affine3A, Vec3};
use gltf_components::hecs::WorldTransform;
use gltf_components::{Level, Loader, Registry};
use gltf_components_rapier::Simulation;
use gltf_components_rapier::rapier3d::prelude::QueryFilter;
use gltf_components_std::physics::Physics;
use gltf_components_std::sound::Sound;
use racing::components::Driver;
use racing::{ASSETS, Race, Soundtrack};
use serde_json::{Value, json};
use tempfile::TempDir;

const GATES: [&str; 5] = ["Start", "Gate.1", "Gate.2", "Gate.3", "Gate.4"];

fn load(assets: impl AsRef<Path>) -> Level {
    Loader::new(Registry::linked().unwrap(), assets).load("race.glb").unwrap()
}

fn copy_of_assets() -> TempDir {
    let folder = TempDir::new().unwrap();
    for file in load(ASSETS).files() {
        std::fs::copy(Path::new(ASSETS).join(file), folder.path().join(file)).unwrap();
    }
    folder
}

/// Rewrites one node of the level's file, as an export would.
fn edit(assets: &TempDir, name: &str, change: impl FnOnce(&mut Value)) {
    let path = assets.path().join("race.glb");
    let old = std::fs::read(&path).unwrap();
    let length = u32::from_le_bytes(old[12..16].try_into().unwrap()) as usize;
    let (text, binary) = old[20..].split_at(length);
    let mut document: Value = serde_json::from_slice(text).unwrap();
    let nodes = document["nodes"].as_array_mut().unwrap();
    change(nodes.iter_mut().find(|node| node["name"] == name).unwrap());
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let sizes =
        [20 + text.len() + binary.len(), text.len()].map(|size| (size as u32).to_le_bytes());
    std::fs::write(path, [&old[..8], sizes.as_flattened(), b"JSON", &text, binary].concat())
        .unwrap();
}

fn position(race: &Race, name: &str) -> Vec3 {
    let entity = race.spawned().find(name).unwrap();
    race.world.get::<&WorldTransform>(entity).unwrap().0.translation.into()
}

#[test]
fn conformance() {
    gltf_components::conformance::components(&Registry::linked().unwrap()).unwrap();
}

#[test]
fn the_level_is_a_banked_figure_of_eight_with_a_bridge() {
    let level = load(ASSETS);
    assert!(level.diagnostics().is_empty(), "{:?}", level.diagnostics());
    assert!(level.find("WestBend").unwrap().world_transform().matrix3.determinant() < 0.0);
    let mass = |path| level.find(path).unwrap().get::<Physics>().unwrap().mass();
    assert_eq!(["Stack.004/Top/Crate", "Stack.004/Left/Crate"].map(mass), [60.0, 20.0]);
    assert_eq!(level.query::<Sound>().count(), 1 + 4);

    let mut simulation = Simulation::new();
    simulation.spawn(&level, Affine3A::IDENTITY).unwrap();
    let below = |at: Vec3| {
        let ground = QueryFilter::only_fixed().exclude_sensors();
        simulation.cast_ray(at + Vec3::Y, at - Vec3::Y, ground).unwrap()
    };
    let pieces = [7.0, 0.0].map(|y| below(Vec3::new(0.1, y, 0.2)).part.node().unwrap().to_string());
    assert_eq!(pieces, ["Bridge", "Underpass"]);

    let track = Race::new(&level).unwrap().track;
    for frame in (0..100_u8).map(|i| track.frame(track.lap_length() * f32::from(i) / 100.0 + 0.5)) {
        let (road, verge) = (below(frame.position), below(frame.offset(8.0)));
        assert_eq!([road.part.surface(), verge.part.surface()], [Some("tarmac"), Some("grass")]);
        assert!(road.point.distance(frame.position) < 0.1 && road.normal.dot(frame.up) > 0.998);
        // In a bend, the inside is the lower side.
        assert!(frame.curvature.abs() < 0.02 || frame.right.y * frame.curvature.signum() < -0.1);
    }
}

#[test]
fn every_car_drives_three_laps_in_order_through_a_reload() {
    let assets = copy_of_assets();
    let level = load(&assets);
    let mut race = Race::new(&level).unwrap();
    let mut struck = BTreeSet::new();
    let mut run_until = |race: &mut Race, done: fn(&Race) -> bool| {
        while !done(race) {
            for event in race.step() {
                let body = event.with::<Driver>().and_then(|(_, _, other)| other.body());
                struck.extend(
                    body.filter(|body| body.name() == Some("Crate")).map(|body| body.path()),
                );
            }
        }
    };
    run_until(&mut race, |race| race.time > 38.0);
    let before = race.standings();
    let laps_driven = |car: &racing::Car| car.progress.distance() / race.track.lap_length();
    assert!(before.iter().all(|car| (1.2..1.8).contains(&laps_driven(car))), "{race}");

    // A gate ahead moves, a stack goes, and the slowest car gets faster.
    let moved = race.track.frame(race.track.checkpoints().last().unwrap() + 10.0);
    edit(&assets, "Gate.4", |gate| {
        (gate["translation"], gate["rotation"]) = (json!(moved.position), json!(moved.rotation()));
    });
    edit(&assets, "Stack", |stack| stack["extras"]["prefab"] = json!(""));
    edit(&assets, "Red", |red| {
        red["extras"]["prefab_overrides"]["Car"]["driver"]["grip"] = json!(20)
    });
    let red = position(&race, "Red/Car");
    let changes = race.reload(&load(&assets)).unwrap();
    assert_eq!((changes.moved().len(), changes.removed().len()), (1, 6));
    assert_eq!(position(&race, "Red/Car"), red);
    for (before, after) in before.iter().zip(race.standings()) {
        assert!((before.progress.distance() - after.progress.distance()).abs() < 0.1);
    }

    run_until(&mut race, Race::is_over);
    let cars = race.standings();
    assert_eq!(cars.len(), 4);
    assert!(cars.is_sorted_by_key(|car| car.progress.finish_time().unwrap()));
    for car in &cars {
        assert_eq!((car.progress.laps(), car.respawns), (3, 0), "{race}");
        assert!(car.gates.len() >= 16, "{race}");
        assert!(car.gates.iter().zip(GATES.iter().cycle()).all(|(a, b)| a == b), "{:?}", car.gates);
        // No car averages less than 20 m/s, or more than a boosted top speed.
        let speeds = car.progress.lap_times().iter().map(|time| race.track.lap_length() / time);
        assert!(speeds.into_iter().all(|speed| (20.0..46.0).contains(&speed)), "{race}");
    }
    let red = cars.iter().find(|car| car.name == "Red").unwrap().progress.lap_times();
    assert!(red[2] < red[0] - 3.0, "{race}");

    let knocked = |path: &&String| {
        let start = level.find(path).unwrap().world_transform().translation;
        !path.starts_with("/Stack/") && position(&race, path).distance(start.into()) > 5.0
    };
    assert!(struck.iter().filter(knocked).count() >= 6, "{struck:?}");
}

#[test]
fn a_boost_lasts_from_its_pad_to_its_checkpoint() {
    let mut race = Race::new(&load(ASSETS)).unwrap();
    let (mut fastest, mut last) = (0.0_f32, position(&race, "Blue/Car"));
    let blue = |race: &Race| race.standings().into_iter().find(|car| car.name == "Blue").unwrap();
    while blue(&race).gates.len() < 2 {
        race.step();
        let now = position(&race, "Blue/Car");
        (fastest, last) = (fastest.max(now.distance(last) / racing::STEP), now);
    }
    // Its own top speed is 31 m/s.
    assert!(fastest > 35.0 && blue(&race).boost.is_none(), "{fastest}");
}

#[test]
fn one_car_pushes_through_the_gate_of_the_pit_lane_while_the_sweeper_patrols() {
    let mut race = Race::new(&load(ASSETS)).unwrap();
    let gate = race.spawned().find("PitGate").unwrap();
    let along_gate = |race: &Race| race.world.get::<&WorldTransform>(gate).unwrap().0.x_axis;
    let (shut, mut last) = (along_gate(&race), position(&race, "Sweeper"));
    let (mut pitted, mut widest, mut swept) = (BTreeSet::new(), 0.0_f32, 0.0_f32);
    while race.time < 45.0 {
        race.step();
        let in_lane = race.standings().into_iter().filter(|car| car.progress.branch().is_some());
        pitted.extend(in_lane.map(|car| car.name));
        widest = widest.max(along_gate(&race).angle_between(shut));
        let sweeper = position(&race, "Sweeper");
        swept += sweeper.distance(std::mem::replace(&mut last, sweeper));
    }
    assert_eq!(Vec::from_iter(pitted), ["White"]);
    assert!((1.0..1.7).contains(&widest), "{widest}");
    assert!(along_gate(&race).angle_between(shut) < 0.05);
    assert!((swept - 3.0 * 45.0).abs() < 0.5, "{swept}");
}

#[test]
fn a_car_that_leaves_the_road_is_put_back() {
    let assets = copy_of_assets();
    edit(&assets, "RaceLine", |line| line["extras"]["circuit"]["laps"] = json!(1));
    let mut race = Race::new(&load(&assets)).unwrap();
    edit(&assets, "Red", |red| red["translation"] = json!([0, 0, 100]));
    race.reload(&load(&assets)).unwrap();
    while !race.is_over() {
        race.step();
    }
    let red = race.standings().into_iter().find(|car| car.name == "Red").unwrap();
    assert_eq!((red.respawns, red.progress.laps()), (1, 1));
}

#[test]
fn a_spectator_hears_the_cars_go_by_from_left_to_right() {
    let loader = Loader::new(Registry::linked().unwrap(), ASSETS);
    let level = loader.load("race.glb").unwrap();
    let (mut soundtrack, sounds) = Soundtrack::new(&loader).unwrap();
    let mut race = Race::with(&level, Some(sounds), ()).unwrap();
    while race.standings().iter().any(|car| car.progress.distance() < 20.0) {
        race.step();
        soundtrack.record(&mut race);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    soundtrack.save(file.path()).unwrap();

    let mut wav = hound::WavReader::open(file.path()).unwrap();
    assert!((wav.duration() as f32 / 48_000.0 - race.time).abs() < 0.01);
    let samples: Vec<f32> = wav.samples::<i16>().map(|sample| sample.unwrap().into()).collect();
    let right_over_left = |part: &[f32]| {
        let power = |ear| part.iter().skip(ear).step_by(2).map(|it| it * it).sum::<f32>();
        power(1) / power(0)
    };
    let [start, end] =
        [0, samples.len() - 48_000].map(|at| right_over_left(&samples[at..][..48_000]));
    assert!(start < 0.5 && end > 2.0, "{start}, then {end}");
}

#[test]
fn an_export_that_makes_no_race_changes_nothing() {
    let assets = copy_of_assets();
    let mut race = Race::new(&load(&assets)).unwrap();
    edit(&assets, "Gate.2", |gate| gate["extras"]["checkpoint"]["next"] = json!("Field"));
    let error = race.reload(&load(&assets)).unwrap_err();
    assert_eq!(error.to_string(), "Field is not a checkpoint");
    assert_eq!(race.track.checkpoints().len(), GATES.len());
}

#[test]
fn the_program_prints_standings_and_draws_the_race() {
    let assets = copy_of_assets();
    edit(&assets, "Red", |red| red["name"] = json!("<R&D>"));
    let file = assets.path().join("race.svg");
    let mut program = Command::new(env!("CARGO_BIN_EXE_racing"));
    let output =
        program.arg("--assets").arg(assets.path()).arg("--svg").arg(&file).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let (standings, svg) =
        (String::from_utf8(output.stdout).unwrap(), std::fs::read_to_string(file).unwrap());
    let svg = roxmltree::Document::parse(&svg).unwrap();
    assert_eq!(standings.lines().count(), 4);
    for line in standings.lines() {
        assert!(svg.descendants().any(|element| element.text() == Some(line)), "{line}");
    }
    let animations: Vec<_> =
        svg.descendants().filter(|element| element.has_tag_name("animate")).collect();
    assert!(animations.len() >= 3 * (4 + 15));
    for animation in animations {
        let [times, values] =
            ["keyTimes", "values"].map(|name| animation.attribute(name).unwrap().split(';'));
        let times: Vec<f32> = times.map(|time| time.parse().unwrap()).collect();
        assert!(times.is_sorted() && times.len() == values.count());
        assert_eq!((times[0], times[times.len() - 1]), (0.0, 1.0));
    }
}

#[test]
fn watching_takes_a_new_export() {
    let assets = copy_of_assets();
    let set_boost =
        |speed: u8| edit(&assets, "Boost.1", |pad| pad["extras"]["boost"]["speed"] = json!(speed));
    set_boost(1);
    let mut program = Command::new(env!("CARGO_BIN_EXE_racing"));
    program.arg("--watch").arg("--assets").arg(assets.path()).stdout(Stdio::piped());
    let mut child = program.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next();
    set_boost(2);
    // If nothing is reloaded, the output ends with the race.
    let reload = lines.find(|line| line.starts_with("Reloaded"));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(first.unwrap().starts_with("Watching"));
    assert_eq!(reload.as_deref(), Some("Reloaded: 1 edited"));
    let written = |name| std::fs::read_to_string(assets.path().join(name)).unwrap();
    assert!(written("components.json").contains("racing::components::Driver"));
    assert!(written("race.glb.report.json").contains(r#""loaded": true"#));
}

#[test]
#[cfg(debug_assertions)]
fn play_races_on_blenders_level_from_the_cursor() {
    let assets = copy_of_assets();
    let gate = load(&assets).find("Gate.2").unwrap().world_transform().translation;
    let file = |ending: &str| assets.path().join(format!("night.glb{ending}"));
    std::fs::rename(assets.path().join("race.glb"), file("")).unwrap();
    let start = json!({"from": "cursor", "position": gate, "rotation": [0, 0, 0, 1]});
    let editor = json!({"version": 1, "session": "test", "start": start});
    std::fs::write(file(".editor.play.json"), editor.to_string()).unwrap();

    let mut program = Command::new(env!("CARGO_BIN_EXE_racing"));
    program.arg("--assets").arg(assets.path()).env(gltf_components::play::VARIABLE, file(""));
    let mut child = program.stdout(Stdio::null()).spawn().unwrap();
    let trails = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        let report: Value =
            serde_json::from_slice(&std::fs::read(file(".game.play.json")).ok()?).unwrap();
        let trail = |car: &Value| serde_json::from_value::<Vec<Vec3>>(car["trail"].clone()).ok();
        let trails = report["marked"].as_array()?.iter().map(trail).collect::<Option<Vec<_>>>()?;
        (trails.len() == 4 && trails.iter().all(|trail| trail.len() > 3)).then_some(trails)
    };
    let trails = (0..3000).find_map(trails);
    child.kill().unwrap();
    child.wait().unwrap();
    let is_at_gate = |trail: &&Vec<Vec3>| trail[3].distance(gate.into()) < 15.0;
    assert_eq!(trails.unwrap().iter().filter(is_at_gate).count(), 1);
}
