//! A car: the keys or the spline say where to go, and avian what comes of it.

use avian3d::prelude::*;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gltf_components_bevy::audio::Emitter;
use gltf_components_bevy::avian::Surfaces;
use gltf_components_bevy::play::{BlenderPlayer, BlenderTrail};
use gltf_components_std::spline::{Progress, Status};

use crate::components::Driver;

/// In place of wheels, a car floats this far above the road.
const RIDE_HEIGHT: f32 = 0.3;
/// How quickly it settles to that height and to its heading, per second.
const STIFFNESS: f32 = 12.0;
/// How far the keys turn the heading from where the car points, in radians.
const STEERING_LOCK: f32 = 0.09;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(FixedUpdate, (follow_track, drive).chain())
        .add_systems(Update, (read_keys, rev_engines));
}

/// What the game adds to an entity that has a [`Driver`]. A reload leaves it alone.
#[derive(Component)]
#[require(TransformInterpolation, BlenderTrail)]
pub(crate) struct Car {
    pub(crate) progress: Progress<Vec3>,
    /// The speed that the last pad added, and the gate at which that wears off.
    pub(crate) boost: Option<(f32, Entity)>,
}

/// The car that the camera follows. It drives itself until a key is pressed.
#[derive(Component, Default)]
#[require(BlenderPlayer)]
pub(crate) struct Player {
    pub(crate) is_driving: bool,
    /// Right and forward, each from -1 to 1.
    controls: Vec2,
}

fn read_keys(keys: Res<ButtonInput<KeyCode>>, mut player: Single<&mut Player>) {
    use KeyCode::*;

    let axis = |less: [KeyCode; 2], more: [KeyCode; 2]| {
        f32::from(keys.any_pressed(more)) - f32::from(keys.any_pressed(less))
    };
    let steering = axis([ArrowLeft, KeyA], [ArrowRight, KeyD]);
    player.controls = Vec2::new(steering, axis([ArrowDown, KeyS], [ArrowUp, KeyW]));
    player.is_driving =
        (player.is_driving || player.controls != Vec2::ZERO) && !keys.pressed(Space);
}

/// Counts laps, and puts a car back if it has left the road.
fn follow_track(
    mut cars: Query<(&mut Car, &mut Position, &mut Rotation, &mut LinearVelocity)>,
    time: Res<Time>,
) {
    for (mut car, mut position, mut rotation, mut velocity) in &mut cars {
        let progress = &mut car.progress;
        progress.update(position.0, time.delta_secs());
        if let Status::Lost | Status::Shortcut { .. } = progress.status() {
            let road = progress.respawn(progress.distance());
            position.0 = road.position + road.up;
            rotation.0 = road.rotation();
            velocity.0 = Vec3::ZERO;
        }
    }
}

#[derive(SystemParam)]
struct Ground<'w, 's> {
    rays: SpatialQuery<'w, 's>,
    surfaces: Surfaces<'w, 's>,
    solids: Query<'w, 's, &'static RigidBody, Without<Sensor>>,
}

impl Ground<'_, '_> {
    /// The point of the road under a car, its normal, and the share of its grip that a car has there.
    fn under(&self, car: Vec3) -> Option<(Vec3, Vec3, f32)> {
        let is_ground = |entity| self.solids.get(entity).is_ok_and(RigidBody::is_static);
        let from = car + Vec3::Y;
        let hit =
            self.rays.cast_ray_predicate(from, Dir3::NEG_Y, 2.0, true, &default(), &is_ground)?;
        let point = from - Vec3::Y * hit.distance;
        let is_grass = self.surfaces.at(hit.entity, point) == Some("grass");
        Some((point, hit.normal.normalize_or(Vec3::Y), if is_grass { 0.5 } else { 1.0 }))
    }
}

type CarData<'a> = (&'a Car, &'a Driver, Option<&'a Player>, &'a Position, &'a Rotation);

fn drive(
    mut cars: Query<(CarData<'_>, &mut LinearVelocity, &mut AngularVelocity)>,
    ground: Ground,
    time: Res<Time>,
) {
    for ((car, driver, player, position, rotation), mut velocity, mut spin) in &mut cars {
        let Some((road, up, grip)) = ground.under(position.0) else { continue };
        let grip = grip * driver.grip;
        let top_speed = driver.top_speed + car.boost.map_or(0.0, |(speed, _)| speed);
        let route = car.progress.via(driver.pits.then_some(0));
        let (heading, speed) = match player.filter(|player| player.is_driving) {
            Some(Player { controls, .. }) => {
                let turn = Quat::from_axis_angle(up, -STEERING_LOCK * controls.x);
                (turn * rotation.0 * Vec3::NEG_Z, top_speed * controls.y.max(-0.25))
            }
            // Some grip is kept in hand, for the crates and the other cars.
            None => (
                route.target(10.0, driver.lane) - position.0,
                route.safe_speed(0.85 * grip, 0.5 * grip).min(top_speed),
            ),
        };
        let Some(heading) = heading.reject_from_normalized(up).try_normalize() else { continue };

        let rolling = velocity.reject_from_normalized(up);
        let push = (heading * speed - rolling).clamp_length_max(grip * time.delta_secs());
        let lift = (RIDE_HEIGHT - (position.0 - road).dot(up)) * STIFFNESS;
        velocity.0 = rolling + push + up * lift;
        let turn = Transform::default().looking_to(heading, up).rotation * rotation.0.inverse();
        spin.0 = turn.xyz() * turn.w.signum() * 2.0 * STIFFNESS;
    }
}

fn rev_engines(mut cars: Query<(&LinearVelocity, &mut Emitter), With<Car>>) {
    for (velocity, mut engine) in &mut cars {
        engine.pitch = 1.0 + velocity.length() / 15.0;
    }
}
