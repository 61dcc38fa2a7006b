//! Gathers rapier's collision events during a step, and corrects those of sensors.
//!
//! A body that passes right through a sensor within one step must trip it exactly once. rapier
//! misses this for kinematic bodies, which [`KinematicSweep`] makes up for. For dynamic bodies it
//! also counts a step that ends a few millimetres short, and then counts the real entry again.
//! [`EventRecorder`] drops those near misses.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use rapier3d::parry::query::{ShapeCastOptions, cast_shapes, distance, intersection_test};
use rapier3d::prelude::*;

/// An event, with the triangle of each collider that was touched.
pub(crate) type Collision = (CollisionEvent, [Option<u32>; 2]);

/// Keeps the collision events, and passes everything on to the game's own handler.
pub(crate) struct EventRecorder<'a> {
    collisions: Mutex<Vec<Collision>>,
    game_handler: &'a dyn EventHandler,
    /// The gap that rapier takes for a touch.
    touch_gap: f32,
    /// Whether the last event was a near miss. rapier reports its end next, which is dropped too.
    after_near_miss: AtomicBool,
}

impl<'a> EventRecorder<'a> {
    pub(crate) fn new(game_handler: &'a dyn EventHandler, touch_gap: f32) -> Self {
        Self {
            collisions: Mutex::default(),
            game_handler,
            touch_gap,
            after_near_miss: AtomicBool::new(false),
        }
    }

    pub(crate) fn record(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        event: CollisionEvent,
        pair: Option<&ContactPair>,
    ) {
        let triangles = [event.collider1(), event.collider2()]
            .map(|handle| triangle(colliders, handle, pair?, pair?.find_deepest_contact()?.0));
        self.collisions.lock().unwrap_or_else(PoisonError::into_inner).push((event, triangles));
        self.game_handler.handle_collision_event(bodies, colliders, event, pair);
    }

    pub(crate) fn finish(self) -> Vec<Collision> {
        self.collisions.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The triangle of `handle` in a manifold of `pair`, if that collider is a triangle mesh.
pub(crate) fn triangle(
    colliders: &ColliderSet,
    handle: ColliderHandle,
    pair: &ContactPair,
    manifold: &ContactManifold,
) -> Option<u32> {
    colliders.get(handle)?.shape().as_trimesh()?;
    Some(if handle == pair.collider1 { manifold.subshape1 } else { manifold.subshape2 })
}

impl EventHandler for EventRecorder<'_> {
    fn handle_collision_event(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        event: CollisionEvent,
        pair: Option<&ContactPair>,
    ) {
        let is_miss = match event {
            CollisionEvent::Started(a, b, _) if event.sensor() => {
                is_near_miss([&colliders[a], &colliders[b]], bodies, self.touch_gap)
            }
            _ => false,
        };
        if !self.after_near_miss.swap(is_miss, Ordering::Relaxed) && !is_miss {
            self.record(bodies, colliders, event, pair);
        }
    }

    fn handle_contact_force_event(
        &self,
        dt: f32,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        pair: &ContactPair,
        force: f32,
    ) {
        self.game_handler.handle_contact_force_event(dt, bodies, colliders, pair, force);
    }

    fn handle_soft_body_tear_event(&self, bodies: &SoftBodySet, event: &SoftBodyTearEvent) {
        self.game_handler.handle_soft_body_tear_event(bodies, event);
    }
}

/// Where the colliders of kinematic bodies were before a step.
pub(crate) struct KinematicSweep(Vec<(ColliderHandle, Pose)>);

impl KinematicSweep {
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

    /// Returns each collider with each fixed sensor that it passed through, in the order of
    /// passing.
    pub(crate) fn finish(self, world: &PhysicsWorld) -> Vec<[ColliderHandle; 2]> {
        let mut crossings = Vec::new();
        for (handle, start) in self.0 {
            let mover = &world.colliders[handle];
            if !mover.is_enabled() || mover.translation() == start.translation {
                continue;
            }
            let motion = Sweep { shape: mover.shape(), poses: [start, *mover.position()] };
            let filter =
                QueryFilter::only_fixed().exclude_solids().groups(mover.collision_groups());
            for (other, sensor) in
                world.intersect_aabb_conservative(mover.compute_swept_aabb(&start), filter)
            {
                let events = mover.active_events() | sensor.active_events();
                if events.contains(ActiveEvents::COLLISION_EVENTS) {
                    let time = motion.crossing_time(&Sweep::during_step(sensor, &world.bodies));
                    crossings.extend(time.map(|time| (time, [handle, other])));
                }
            }
        }
        crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
        crossings.into_iter().map(|(_, pair)| pair).collect()
    }
}

/// Whether two colliders that rapier says begin to overlap only come within `touch_gap` of each other.
fn is_near_miss(pair: [&Collider; 2], bodies: &RigidBodySet, touch_gap: f32) -> bool {
    let [a, b] = pair.map(|collider| Sweep::during_step(collider, bodies));
    let is_near = |end: usize| {
        distance(&a.poses[end], a.shape, &b.poses[end], b.shape)
            .is_ok_and(|gap| gap.distance <= 2.0 * touch_gap)
    };
    !a.overlaps(&b, 0) && (is_near(0) || is_near(1)) && a.crossing_time(&b).is_none()
}

/// A shape at the start and at the end of a step.
struct Sweep<'a> {
    shape: &'a dyn Shape,
    poses: [Pose; 2],
}

impl<'a> Sweep<'a> {
    /// Returns the collider's motion from where it is to where its body goes next.
    fn during_step(collider: &'a Collider, bodies: &RigidBodySet) -> Self {
        let start = *collider.position();
        let body = collider.parent().and_then(|body| bodies.get(body));
        let end =
            body.zip(collider.position_wrt_parent()).map(|(body, at)| body.next_position() * at);
        Self { shape: collider.shape(), poses: [start, end.unwrap_or(start)] }
    }

    /// Whether the shapes overlap at the start of the step, if `end` is 0, or at its end, if it is
    /// 1.
    fn overlaps(&self, other: &Self, end: usize) -> bool {
        intersection_test(&self.poses[end], self.shape, &other.poses[end], other.shape)
            .is_ok_and(|test| test.intersecting)
    }

    /// Returns the share of the step after which the shapes meet. Returns `None` if they overlap at
    /// its start or end, since rapier sees that by itself.
    fn crossing_time(&self, other: &Self) -> Option<f32> {
        if self.overlaps(other, 0) || self.overlaps(other, 1) {
            return None;
        }
        // A cast keeps the rotation that it starts with, which can carry a corner into a shape that
        // the real, turning body stops short of. Then the cast from the other end finds nothing.
        self.cast_from(other, 1).and(self.cast_from(other, 0))
    }

    fn cast_from(&self, other: &Self, end: usize) -> Option<f32> {
        let travel =
            |motion: &Self| motion.poses[1 - end].translation - motion.poses[end].translation;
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
