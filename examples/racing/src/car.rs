//! An AI car: the spline says where to go, and rapier what comes of it.

use gltf_components::glam::{Mat3, Quat, Vec3};
use gltf_components_rapier::Simulation;
use gltf_components_rapier::rapier3d::prelude::{Pose, QueryFilter, RigidBody, RigidBodyHandle};
use gltf_components_std::spline::{Progress, Status};

use crate::STEP;
use crate::components::{Boost, Driver};

/// In place of wheels, a car floats this far above the road.
const RIDE_HEIGHT: f32 = 0.3;
/// How quickly it settles to that height and to its heading, per second.
const STIFFNESS: f32 = 12.0;

/// What the game adds to an entity that has a [`Driver`]. A reload leaves it alone.
#[derive(Clone, Debug)]
pub struct Car {
    /// The name of the object that put it on the grid.
    pub name: String,
    /// Its laps, times and rank.
    pub progress: Progress,
    /// In metres per second.
    pub speed: f32,
    /// Each checkpoint whose sensor it has tripped, in order.
    pub gates: Vec<String>,
    /// The last pad that it crossed, until that wears off.
    pub boost: Option<Boost>,
    /// How often it had to be put back on the road.
    pub respawns: u32,
}

impl Car {
    pub(crate) fn drive(
        &self,
        driver: &Driver,
        simulation: &mut Simulation,
        body: RigidBodyHandle,
    ) {
        let position = simulation.world().bodies[body].translation();
        let ground = QueryFilter::only_fixed().exclude_sensors();
        let Some(road) = simulation.cast_ray(position + Vec3::Y, position - Vec3::Y, ground) else {
            return;
        };
        let grip = driver.grip * if road.part.surface() == Some("grass") { 0.5 } else { 1.0 };
        let top_speed = driver.top_speed + self.boost.as_ref().map_or(0.0, |boost| boost.speed);
        let route = self.progress.via(driver.pits.then_some(0));
        // Some grip is kept in hand, for the crates and the other cars.
        let speed = route.safe_speed(0.85 * grip, 0.5 * grip).min(top_speed);
        let along_road = |vector: Vec3| vector.reject_from_normalized(road.normal);
        let heading = along_road(route.target(10.0, driver.lane) - position).normalize_or_zero();

        let body = &mut simulation.world_mut().bodies[body];
        let velocity = along_road(body.linvel());
        let push = (heading * speed - velocity).clamp_length_max(grip * STEP);
        let lift = (RIDE_HEIGHT - (position - road.point).dot(road.normal)) * STIFFNESS;
        body.set_linvel(velocity + push + road.normal * lift, true);
        let facing = Mat3::from_cols(heading.cross(road.normal), road.normal, -heading);
        let turn = Quat::from_mat3(&facing) * body.rotation().inverse();
        body.set_angvel(turn.xyz() * turn.w.signum() * 2.0 * STIFFNESS, true);
    }

    /// Follows the body along the track, and puts it back if it has left the road.
    pub(crate) fn follow(&mut self, body: &mut RigidBody) {
        self.speed = body.linvel().length();
        self.progress.update(body.translation(), STEP);
        if let Status::Lost | Status::Shortcut { .. } = self.progress.status() {
            let road = self.progress.respawn(self.progress.distance());
            body.set_position(Pose::from_parts(road.position + road.up, road.rotation()), true);
            body.set_linvel(Vec3::ZERO, true);
            self.respawns += 1;
        }
    }
}
