//! The track, who is on it, and what the pads and gates do.

use avian3d::prelude::*;
use bevy::prelude::*;
use gltf_components::{Level, Node};
use gltf_components_bevy::{LevelSpawned, LevelUpdated, Levels, to_transform};
use gltf_components_std::spline::{Progress, Spline, Track};

use crate::car::{Car, Player};
use crate::components::{Boost, Checkpoint, Circuit, Driver};

pub(crate) fn plugin(app: &mut App) {
    app.add_observer(enter_cars::<LevelSpawned>)
        .add_observer(enter_cars::<LevelUpdated>)
        .add_observer(touch)
        .add_systems(Update, show_standing);
}

/// The race line, with its start and checkpoints.
#[derive(Resource, Deref)]
pub(crate) struct CurrentTrack(Track<Vec3>);

/// Lays out the track after every export. The cars that are on it keep their laps.
fn enter_cars<E: EntityEvent>(
    event: On<E>,
    levels: Levels,
    mut cars: Query<&mut Car>,
    player: Query<(), With<Player>>,
    mut commands: Commands,
) {
    let Some(spawned) = levels.of(event.event_target()) else { return };
    let track = match track(spawned.level()) {
        Ok(track) => track,
        Err(why) => return error!("{why}"),
    };
    let mut needs_player = player.is_empty();
    for (node, entity) in spawned.entities().filter(|(node, _)| node.get::<Driver>().is_some()) {
        match cars.get_mut(entity) {
            Ok(mut car) => car.progress.set_track(&track),
            Err(_) => {
                let car = Car { progress: Progress::new(&track, position(node)), boost: None };
                commands.entity(entity).insert((car, SleepingDisabled));
            }
        }
        if std::mem::take(&mut needs_player) {
            commands.entity(entity).insert(Player::default());
        }
    }
    commands.insert_resource(CurrentTrack(track));
}

fn track(level: &Level) -> Result<Track<Vec3>, Box<dyn std::error::Error>> {
    let (line, circuit) = level.query::<Circuit>().next().ok_or("no object has a circuit")?;
    let curve = |node: Node<'_>| {
        let place = to_transform(node.world_transform()).compute_affine();
        let first = node.get::<Spline>().and_then(|spline| spline.transformed(place).next());
        first.ok_or(format!("{node} is part of the circuit, but is not a curve"))
    };
    let pit_lane = circuit.pit_lane.as_ref().and_then(|lane| level.resolve(lane));
    let next = |gate: &Node<'_>| level.resolve(&gate.get::<Checkpoint>()?.next);
    let mut gates = Vec::new();
    for gate in std::iter::successors(level.resolve(&circuit.start), next) {
        if gates.contains(&gate) {
            break;
        }
        gates.push(gate);
    }
    let start = position(*gates.first().ok_or("the circuit has no start")?);
    let track = Track::builder(curve(line)?).branches(pit_lane.map(curve).transpose()?);
    let track = track.start(start).laps(circuit.laps);
    Ok(track.checkpoints(gates.into_iter().map(position)).build()?)
}

fn position(node: Node<'_>) -> Vec3 {
    to_transform(node.world_transform()).translation
}

/// A collision names the entities that have the level's components, so nothing needs looking up.
fn touch(
    start: On<CollisionStart>,
    pads: Query<&Boost>,
    mut cars: Query<&mut Car>,
    levels: Levels,
) {
    let Some(mut car) = start.body2.and_then(|body| cars.get_mut(body).ok()) else { return };
    let sensor = start.collider1;
    car.boost.take_if(|&mut (_, until)| until == sensor);
    if let Ok(pad) = pads.get(sensor) {
        car.boost = levels.resolve(sensor, &pad.until).map(|until| (pad.speed, until));
    }
}

fn show_standing(
    player: Single<(&Car, &Player, &LinearVelocity)>,
    cars: Query<&Car, With<Driver>>,
    mut window: Single<&mut Window>,
) {
    let (Car { progress, .. }, player, velocity) = *player;
    let place = 1 + cars.iter().filter(|other| other.progress.rank() < progress.rank()).count();
    let stage = match progress.finish_time() {
        Some(time) => format!("Finished in {time:.2} s"),
        None => format!("Lap {}", progress.laps() + 1),
    };
    let keys = if player.is_driving { "Space: autopilot" } else { "Arrow keys: drive" };
    let speed = velocity.length() * 3.6;
    window.title =
        format!("{stage} | Place {place} of {} | {speed:.0} km/h | {keys}", cars.count());
}
