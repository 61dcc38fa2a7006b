//! Catches a kinematic body that passes right through a sensor within one step. rapier does this
//! for dynamic bodies only.

use rapier3d::parry::query::{ShapeCastOptions, cast_shapes, intersection_test};
use rapier3d::prelude::*;

/// Where the colliders of kinematic bodies were before a step.
pub(crate) struct Sweep(Vec<(ColliderHandle, Pose)>);

impl Sweep {
    pub(crate) fn begin(world: &PhysicsWorld) -> Self {
        let mut starts = Vec::new();
        for (_, body) in world.rigid_bodies().filter(|(_, body)| body.is_kinematic()) {
            // A collider's own position is stale after its body was teleported.
            starts.extend(body.colliders().iter().filter_map(|&handle| {
                Some((handle, body.position() * world.colliders[handle].position_wrt_parent()?))
            }));
        }
        Self(starts)
    }

    /// Each collider with each fixed sensor that it crossed, in the order of crossing.
    pub(crate) fn finish(self, world: &PhysicsWorld) -> Vec<[ColliderHandle; 2]> {
        let mut crossings = Vec::new();
        for (handle, start) in self.0 {
            let mover = &world.colliders[handle];
            if !mover.is_enabled() || mover.translation() == start.translation {
                continue;
            }
            let filter =
                QueryFilter::only_fixed().exclude_solids().groups(mover.collision_groups());
            let path = mover.compute_swept_aabb(&start);
            for (sensor_handle, sensor) in world.intersect_aabb_conservative(path, filter) {
                let time = crossing_time(mover, &start, sensor);
                crossings.extend(time.map(|time| (time, [handle, sensor_handle])));
            }
        }
        crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
        crossings.into_iter().map(|(_, pair)| pair).collect()
    }
}

fn crossing_time(mover: &Collider, start: &Pose, sensor: &Collider) -> Option<f32> {
    let overlaps_at = |pose| {
        intersection_test(pose, mover.shape(), sensor.position(), sensor.shape())
            .is_ok_and(|test| test.intersecting)
    };
    let reports =
        (mover.active_events() | sensor.active_events()).contains(ActiveEvents::COLLISION_EVENTS);
    // rapier sees an overlap at either end by itself.
    if !reports || overlaps_at(start) || overlaps_at(mover.position()) {
        return None;
    }
    let travel = mover.translation() - start.translation;
    let options = ShapeCastOptions::with_max_time_of_impact(1.0);
    let (at_rest, shape) = (Vector::ZERO, mover.shape());
    let hit =
        cast_shapes(start, travel, shape, sensor.position(), at_rest, sensor.shape(), options);
    Some(hit.ok()??.time_of_impact)
}
