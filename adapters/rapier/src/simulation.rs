//! A rapier world that knows which node each of its colliders came from.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use glam::{Affine3A, Vec3};
use gltf_components::{Backend, Level, Node, NodeKey, Spawned};
use gltf_components_physics::Layers;
use rapier3d::prelude::*;

use crate::events::{EventRecorder, KinematicSweep, triangle};
use crate::part::SourceNode;
use crate::spawned::SpawnedLevel;
use crate::{Event, Hit, InstanceHandle, Part, SimulationError, plan};

/// A rapier world that holds any number of levels and prefabs, beside the game's own bodies.
///
/// The [crate documentation](crate) shows it running a level. This adds a ball of the game's own:
///
/// ```
/// use gltf_components_rapier::Simulation;
/// use gltf_components_rapier::rapier3d::prelude::{ColliderBuilder, RigidBodyBuilder};
///
/// let mut simulation = Simulation::new();
/// let ball = simulation.world_mut().insert_body(RigidBodyBuilder::dynamic());
/// simulation.world_mut().insert_collider(ColliderBuilder::ball(0.5), Some(ball));
/// simulation.step(1.0 / 60.0);
/// assert!(simulation.world().bodies[ball].linvel().y < 0.0);
/// ```
#[derive(Default)]
pub struct Simulation {
    world: PhysicsWorld,
    layers: Layers,
    instances: BTreeMap<InstanceHandle, SpawnedLevel>,
    next_handle: u64,
    source_nodes: HashMap<ColliderHandle, SourceNode>,
    /// Colliders removed since the last step, which the next step's events may still name.
    removed: Vec<ColliderHandle>,
}

impl Simulation {
    /// An empty world with the Earth's gravity.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the bodies and colliders of a level, placed by a transform that may scale and mirror.
    ///
    /// # Errors
    ///
    /// If the world would have more than 32 collision layers, or a shape that is not finite.
    pub fn spawn(
        &mut self,
        level: &Level,
        placement: Affine3A,
    ) -> Result<InstanceHandle, SimulationError> {
        let planned = plan::colliders(level, None, placement, &mut self.layers)?;
        let instance = InstanceHandle(self.next_handle);
        self.next_handle += 1;
        let mut spawned_level = SpawnedLevel::new(level.clone(), placement);
        spawned_level.apply(&mut self.world, level, planned);
        self.register(instance, spawned_level);
        Ok(instance)
    }

    /// Follows a reload. Whatever is still there keeps its handles, and a body keeps its place and
    /// speed unless the artist moved it. A setting that the game changed stays until the artist
    /// edits it.
    ///
    /// # Errors
    ///
    /// As for [`spawn`](Self::spawn), or if the instance was despawned.
    pub fn update(
        &mut self,
        instance: InstanceHandle,
        level: &Level,
    ) -> Result<(), SimulationError> {
        let Some(spawned_level) = self.instances.get(&instance) else {
            return Err(SimulationError::new(format!("{instance:?} is not in this simulation")));
        };
        let planned = plan::colliders(
            level,
            Some(&spawned_level.level),
            spawned_level.placement,
            &mut self.layers,
        )?;
        if let Some(mut spawned_level) = self.unregister(instance) {
            spawned_level.apply(&mut self.world, level, planned);
            self.register(instance, spawned_level);
        }
        Ok(())
    }

    /// Removes everything that an instance added, and returns whether it was there.
    pub fn despawn(&mut self, instance: InstanceHandle) -> bool {
        let spawned_level = self.unregister(instance);
        spawned_level
            .map(|mut spawned_level| spawned_level.remove_all_but(&mut self.world, None))
            .is_some()
    }

    /// Stores a level, and records which node each of its colliders came from.
    fn register(&mut self, instance: InstanceHandle, spawned_level: SpawnedLevel) {
        for (&key, (collider, source_triangles)) in &spawned_level.colliders {
            let (level, source_triangles) = (spawned_level.level.clone(), source_triangles.clone());
            self.source_nodes
                .insert(*collider, SourceNode { instance, level, key, source_triangles });
        }
        self.removed.retain(|&collider| !self.world.colliders.contains(collider));
        self.instances.insert(instance, spawned_level);
    }

    /// Takes a level out. Its colliders count as removed, unless [`Self::register`] gets them back.
    fn unregister(&mut self, instance: InstanceHandle) -> Option<SpawnedLevel> {
        let spawned_level = self.instances.remove(&instance)?;
        self.removed.extend(spawned_level.colliders.values().map(|&(collider, _)| collider));
        Some(spawned_level)
    }

    /// Advances by `seconds`, and returns the touches that began and ended.
    ///
    /// rapier looks for touches as a step begins, so most are reported a step after the move.
    pub fn step(&mut self, seconds: f32) -> Vec<Event> {
        self.step_with(seconds, &(), &())
    }

    /// Like [`step`](Self::step), with rapier's hooks and a handler for all of its events.
    pub fn step_with(
        &mut self,
        seconds: f32,
        hooks: &dyn PhysicsHooks,
        handler: &dyn EventHandler,
    ) -> Vec<Event> {
        let world = &mut self.world;
        let recorder =
            EventRecorder::new(handler, world.integration_parameters.allowed_linear_error());
        let sweep = KinematicSweep::begin(world);
        world.integration_parameters.dt = seconds;
        world.step_with_events(hooks, &recorder);
        for [mover, sensor] in sweep.finish(world) {
            for event in [CollisionEvent::Started, CollisionEvent::Stopped] {
                let event = event(mover, sensor, CollisionEventFlags::SENSOR);
                recorder.record(&world.bodies, &world.colliders, event, None);
            }
        }
        let events = recorder.finish().into_iter().map(|(event, [first, second])| Event {
            started: event.started(),
            sensor: event.sensor(),
            parts: [
                self.part_at(event.collider1(), first),
                self.part_at(event.collider2(), second),
            ],
        });
        let events = events.collect();
        for collider in self.removed.drain(..) {
            self.source_nodes.remove(&collider);
        }
        events
    }

    /// Every node that is a body or is below one, parents first, with its world transform.
    /// One that a reload has made static stays in the list, back at its authored place.
    pub fn poses(&self, instance: InstanceHandle) -> impl Iterator<Item = (Node<'_>, Affine3A)> {
        self.instances
            .get(&instance)
            .into_iter()
            .flat_map(|spawned_level| spawned_level.poses(&self.world))
    }

    /// Writes the [poses](Self::poses) to the entities of the same level, in any ECS.
    pub fn write_poses<B: Backend>(
        &self,
        instance: InstanceHandle,
        spawned: &Spawned<B::Entity>,
        world: &mut B,
    ) {
        let Some(spawned_level) = self.instances.get(&instance) else { return };
        for (node, transform) in spawned_level.poses(&self.world) {
            let entity = spawned.entity(node.key());
            let Some(entity) = entity.filter(|&entity| world.contains(entity)) else { continue };
            world.set_world_transform(entity, transform);
            if let Some(frame) = spawned_level.parent_frame(&self.world, node) {
                world.set_local_transform(entity, frame.inverse() * transform);
            }
        }
    }

    /// The world transform of any node, which follows the nearest body at or above it.
    pub fn transform(&self, instance: InstanceHandle, node: NodeKey) -> Option<Affine3A> {
        let spawned_level = self.instances.get(&instance)?;
        spawned_level.transform(&self.world, spawned_level.level.node(node)?)
    }

    /// The body of a dynamic or kinematic node, as an index into `world().bodies`.
    pub fn body(&self, instance: InstanceHandle, node: NodeKey) -> Option<RigidBodyHandle> {
        let handle = *self.instances.get(&instance)?.bodies.get(&node)?;
        self.world.bodies.contains(handle).then_some(handle)
    }

    /// The collider of a node, as an index into `world().colliders`.
    pub fn collider(&self, instance: InstanceHandle, node: NodeKey) -> Option<ColliderHandle> {
        let (handle, _) = *self.instances.get(&instance)?.colliders.get(&node)?;
        self.world.colliders.contains(handle).then_some(handle)
    }

    /// Names a collider that one of rapier's own queries found.
    pub fn part(&self, collider: ColliderHandle) -> Part {
        self.part_at(collider, None)
    }

    fn part_at(&self, collider: ColliderHandle, triangle: Option<u32>) -> Part {
        Part { collider, source: self.source_nodes.get(&collider).cloned(), triangle }
    }

    /// The first collider on the way from one point to another that the filter accepts.
    pub fn cast_ray(&self, from: Vec3, to: Vec3, filter: QueryFilter<'_>) -> Option<Hit> {
        let ray = Ray::new(from, (to - from).try_normalize()?);
        let (collider, hit) =
            self.world.cast_ray_and_get_normal(&ray, from.distance(to), true, filter)?;
        let triangle = self.world.colliders[collider].shape().as_trimesh().map(|_| hit.subshape);
        let (part, distance) = (self.part_at(collider, triangle), hit.time_of_impact);
        Some(Hit { part, point: ray.point_at(distance), normal: hit.normal, distance })
    }

    /// What a body touches: one hit for each other collider, and for each triangle of a mesh.
    pub fn contacts(&self, body: RigidBodyHandle) -> impl Iterator<Item = Hit> {
        let own = self.world.bodies.get(body).map_or(&[][..], RigidBody::colliders);
        own.iter().flat_map(move |&own| {
            self.world.contact_pairs_with(own).flat_map(move |pair| {
                pair.manifolds()
                    .iter()
                    .filter_map(move |manifold| self.contact(own, pair, manifold))
            })
        })
    }

    /// Describes the deepest contact of a manifold as seen from `own`, if the two really touch.
    fn contact(
        &self,
        own: ColliderHandle,
        pair: &ContactPair,
        manifold: &ContactManifold,
    ) -> Option<Hit> {
        let reach = self.world.integration_parameters.prediction_distance();
        let contact = manifold.find_deepest_contact().filter(|contact| contact.dist <= reach)?;
        let (other, point, normal) = if own == pair.collider1 {
            (pair.collider2, contact.local_p2, manifold.local_n2)
        } else {
            (pair.collider1, contact.local_p1, manifold.local_n1)
        };
        let pose = self.world.colliders.get(other)?.position();
        Some(Hit {
            part: self.part_at(other, triangle(&self.world.colliders, other, pair, manifold)),
            point: pose.transform_point(point),
            normal: pose.transform_vector(normal),
            distance: contact.dist,
        })
    }

    /// The bit of a collision layer, for query filters and the game's own colliders.
    /// A new name takes the next free bit.
    ///
    /// # Errors
    ///
    /// If this would be the 33rd layer.
    pub fn layer(&mut self, name: &str) -> Result<Group, SimulationError> {
        self.layers.bit(name).map(Group::from_bits_retain).map_err(SimulationError::new)
    }

    /// rapier's world.
    pub fn world(&self) -> &PhysicsWorld {
        &self.world
    }

    /// rapier's world, for forces, joints, gravity and the game's own bodies.
    pub fn world_mut(&mut self) -> &mut PhysicsWorld {
        &mut self.world
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation")
            .field("instances", &self.instances.len())
            .field("bodies", &self.world.bodies.len())
            .field("colliders", &self.world.colliders.len())
            .finish_non_exhaustive()
    }
}
