//! Makes a body that passes right through a sensor within one step trip it exactly once.
//!
//! rapier does not look for this with kinematic bodies. With dynamic ones it does, but it also
//! counts a step that ends a few millimetres short, and then counts the real entry again.

use rapier3d::parry::query::{ShapeCastOptions, cast_shapes, distance, intersection_test};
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
            let path = Path { shape: mover.shape(), poses: [start, *mover.position()] };
            let filter =
                QueryFilter::only_fixed().exclude_solids().groups(mover.collision_groups());
            for (other, sensor) in
                world.intersect_aabb_conservative(mover.compute_swept_aabb(&start), filter)
            {
                let events = mover.active_events() | sensor.active_events();
                if events.contains(ActiveEvents::COLLISION_EVENTS) {
                    let time = path.crossing_time(&Path::ahead_of(sensor, &world.bodies));
                    crossings.extend(time.map(|time| (time, [handle, other])));
                }
            }
        }
        crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
        crossings.into_iter().map(|(_, pair)| pair).collect()
    }
}

/// Whether two colliders that rapier says begin to overlap only come within `slop` of each other.
pub(crate) fn is_near_miss(pair: [&Collider; 2], bodies: &RigidBodySet, slop: f32) -> bool {
    let [a, b] = pair.map(|collider| Path::ahead_of(collider, bodies));
    let is_near = |end: usize| {
        distance(&a.poses[end], a.shape, &b.poses[end], b.shape)
            .is_ok_and(|gap| gap.distance <= 2.0 * slop)
    };
    !a.overlaps(&b, 0) && (is_near(0) || is_near(1)) && a.crossing_time(&b).is_none()
}

/// A shape at the start and at the end of a step.
struct Path<'a> {
    shape: &'a dyn Shape,
    poses: [Pose; 2],
}

impl<'a> Path<'a> {
    fn ahead_of(collider: &'a Collider, bodies: &RigidBodySet) -> Self {
        let start = *collider.position();
        let body = collider.parent().and_then(|body| bodies.get(body));
        let end =
            body.zip(collider.position_wrt_parent()).map(|(body, at)| body.next_position() * at);
        Self { shape: collider.shape(), poses: [start, end.unwrap_or(start)] }
    }

    fn overlaps(&self, other: &Self, end: usize) -> bool {
        intersection_test(&self.poses[end], self.shape, &other.poses[end], other.shape)
            .is_ok_and(|test| test.intersecting)
    }

    /// When in the step they meet, unless they overlap at an end, which rapier sees by itself.
    fn crossing_time(&self, other: &Self) -> Option<f32> {
        if self.overlaps(other, 0) || self.overlaps(other, 1) {
            return None;
        }
        // A cast keeps the rotation that it starts with, which can carry a corner into a shape that
        // the real, turning body stops short of. Then the cast from the other end finds nothing.
        self.cast_from(other, 1).and(self.cast_from(other, 0))
    }

    fn cast_from(&self, other: &Self, end: usize) -> Option<f32> {
        let travel = |path: &Self| path.poses[1 - end].translation - path.poses[end].translation;
        let (from, other_from) = (&self.poses[end], &other.poses[end]);
        let options = ShapeCastOptions::with_max_time_of_impact(1.0);
        let hit = cast_shapes(
            from,
            travel(self),
            self.shape,
            other_from,
            travel(other),
            other.shape,
            options,
        );
        Some(hit.ok()??.time_of_impact)
    }
}
