//! The track, who is on it, and what the pads and gates do.

use avian3d::prelude::*;
use bevy::prelude::*;
use gltf_components::Node;
use gltf_components_bevy::play::StartedHere;
use gltf_components_bevy::{LevelSpawned, LevelUpdated, Levels, to_transform};
use gltf_components_std::spline::{Progress, Track};

use crate::car::{Car, Player};
use crate::components::{Boost, Driver};
use crate::track::track;

pub(crate) fn plugin(app: &mut App) {
    app.add_observer(enter_cars::<LevelSpawned>)
        .add_observer(enter_cars::<LevelUpdated>)
        .add_observer(start_here)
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
    let track = match track(spawned.level(), |place| to_transform(place).compute_affine()) {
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

fn position(node: Node<'_>) -> Vec3 {
    to_transform(node.world_transform()).translation
}

/// Blender's Play From Here has moved the player off the grid, which is no shortcut.
fn start_here(started: On<StartedHere>, mut cars: Query<(&mut Car, &Position)>) {
    if let Ok((mut car, position)) = cars.get_mut(started.entity) {
        car.progress = Progress::new(car.progress.track(), position.0);
    }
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
