//! Gathers rapier's collision events during a step.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use rapier3d::prelude::*;

use crate::sweep::is_near_miss;

/// An event, with the triangle of each collider that was touched.
pub(crate) type Collision = (CollisionEvent, [Option<u32>; 2]);

/// Keeps the collision events, and passes everything on to the game's own handler.
pub(crate) struct Recorder<'a> {
    collisions: Mutex<Vec<Collision>>,
    next: &'a dyn EventHandler,
    /// The gap that rapier takes for a touch.
    slop: f32,
    /// The last event was a near miss, whose end rapier reports next.
    missed: AtomicBool,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(next: &'a dyn EventHandler, slop: f32) -> Self {
        Self { collisions: Mutex::default(), next, slop, missed: AtomicBool::new(false) }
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
        self.next.handle_collision_event(bodies, colliders, event, pair);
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

impl EventHandler for Recorder<'_> {
    fn handle_collision_event(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        event: CollisionEvent,
        pair: Option<&ContactPair>,
    ) {
        let missed = match event {
            CollisionEvent::Started(a, b, _) if event.sensor() => {
                is_near_miss([&colliders[a], &colliders[b]], bodies, self.slop)
            }
            _ => false,
        };
        if !self.missed.swap(missed, Ordering::Relaxed) && !missed {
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
        self.next.handle_contact_force_event(dt, bodies, colliders, pair, force);
    }

    fn handle_soft_body_tear_event(&self, bodies: &SoftBodySet, event: &SoftBodyTearEvent) {
        self.next.handle_soft_body_tear_event(bodies, event);
    }
}
