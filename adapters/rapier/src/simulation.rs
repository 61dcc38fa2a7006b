//! A rapier world that knows which node each of its colliders came from.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use glam::{Affine3A, Vec3};
use gltf_components::{Backend, Level, Node, NodeKey, SpawnId, Spawned};
use gltf_components_physics::LayerBits;
use rapier3d::prelude::*;

use crate::events::{EventRecorder, KinematicSweep, triangle};
use crate::plan::PlannedCollider;
use crate::reports::SourceNode;
use crate::spawned::{SpawnedBodies, has_body};
use crate::{ContactEvent, Hit, Part, SimulationError, plan};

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
    pub(crate) world: PhysicsWorld,
    pub(crate) layers: LayerBits,
    pub(crate) spawns: BTreeMap<SpawnId, SpawnedBodies>,
    source_nodes: HashMap<ColliderHandle, SourceNode>,
    /// Colliders removed since the last step, which the next step's events may still name.
    removed: Vec<ColliderHandle>,
    /// The joints that broke in the last step.
    pub(crate) broken: Vec<(SpawnId, NodeKey)>,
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
    ) -> Result<SpawnId, SimulationError> {
        let id = SpawnId::unique();
        self.add(id, level, placement).map(|()| id)
    }

    pub(crate) fn add(
        &mut self,
        id: SpawnId,
        level: &Level,
        placement: Affine3A,
    ) -> Result<(), SimulationError> {
        let planned = plan::colliders(level, None, placement, &mut self.layers)?;
        self.spawns.insert(id, SpawnedBodies::new(level.clone(), placement));
        self.apply(id, level, placement, planned);
        Ok(())
    }

    /// Follows a reload. Whatever is still there keeps its handles, and a body keeps its place and
    /// speed unless the artist moved it. A setting that the game changed stays until the artist
    /// edits it.
    ///
    /// # Errors
    ///
    /// As for [`spawn`](Self::spawn), or if the instance was despawned.
    pub fn update(&mut self, instance: SpawnId, level: &Level) -> Result<(), SimulationError> {
        let Some(bodies) = self.spawns.get(&instance) else {
            return Err(SimulationError::new(format!("{instance:?} is not in this simulation")));
        };
        let root = bodies.root(&self.world);
        let planned = plan::colliders(level, Some((&bodies.level, root)), root, &mut self.layers)?;
        self.set_down_riders(instance, level);
        self.apply(instance, level, root, planned);
        Ok(())
    }

    /// Removes everything that a spawn added, and returns whether it was there.
    pub fn despawn(&mut self, instance: SpawnId) -> bool {
        let Some(mut bodies) = self.unregister(instance) else { return false };
        bodies.remove_all_but(&mut self.world, None);
        bodies.remove_joints(&mut self.world);
        bodies.carrier().into_iter().for_each(|carrier| self.weigh(carrier));
        true
    }

    /// Makes a spawn match `level`, with its root at `root`. `planned` is what differs.
    pub(crate) fn apply(
        &mut self,
        id: SpawnId,
        level: &Level,
        root: Affine3A,
        planned: Vec<PlannedCollider>,
    ) {
        let Some(mut bodies) = self.unregister(id) else { return };
        let carrier = bodies.carrier();
        let old = (!bodies.is_scaled_unlike(root)).then(|| bodies.level.clone());
        bodies.set_root(&self.world, root, carrier);
        bodies.apply(&mut self.world, level, planned);
        self.make_joints(&mut bodies, old.as_ref());
        bodies.place_static_sides(&mut self.world);
        if carrier.is_some() {
            bodies.place_static_shapes(&mut self.world);
        }
        self.register(id, bodies);
        carrier.into_iter().for_each(|carrier| self.weigh(carrier));
    }

    /// Takes other spawns off those bodies of `host` that `level` lacks. rapier would remove their
    /// shapes with the body.
    fn set_down_riders(&mut self, host: SpawnId, level: &Level) {
        let riders = self.spawns.iter().filter(|(_, rider)| {
            rider.carrier().is_some_and(|it| it.spawn == host && !has_body(level, it.node))
        });
        for (id, root) in Vec::from_iter(riders.map(|(&id, rider)| (id, rider.root(&self.world)))) {
            self.place(id, root, None);
        }
    }

    /// Stores a level, and records which node each of its colliders came from.
    fn register(&mut self, instance: SpawnId, bodies: SpawnedBodies) {
        for (&key, (collider, source_triangles)) in &bodies.colliders {
            let (level, source_triangles) = (bodies.level.clone(), source_triangles.clone());
            self.source_nodes
                .insert(*collider, SourceNode { instance, level, key, source_triangles });
        }
        self.removed.retain(|&collider| !self.world.colliders.contains(collider));
        self.spawns.insert(instance, bodies);
    }

    /// Takes a level out. Its colliders count as removed, unless [`Self::register`] gets them back.
    fn unregister(&mut self, instance: SpawnId) -> Option<SpawnedBodies> {
        let bodies = self.spawns.remove(&instance)?;
        self.removed.extend(bodies.colliders.values().map(|&(collider, _)| collider));
        Some(bodies)
    }

    /// Advances by `seconds`, and returns the touches that began and ended.
    ///
    /// rapier looks for touches as a step begins, so most are reported a step after the move.
    pub fn step(&mut self, seconds: f32) -> Vec<ContactEvent> {
        self.step_with(seconds, &(), &())
    }

    /// Like [`step`](Self::step), with rapier's hooks and a handler for all of its events.
    pub fn step_with(
        &mut self,
        seconds: f32,
        hooks: &dyn PhysicsHooks,
        handler: &dyn EventHandler,
    ) -> Vec<ContactEvent> {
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
        self.break_joints();
        let events = recorder.finish().into_iter().map(|(event, [first, second])| ContactEvent {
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
    pub fn poses(&self, instance: SpawnId) -> impl Iterator<Item = (Node<'_>, Affine3A)> {
        self.spawns
            .get(&instance)
            .into_iter()
            .flat_map(|bodies| bodies.poses(&self.world))
            .map(|(node, _, transform)| (node, transform))
    }

    /// Writes the [poses](Self::poses) to the entities of the same level, in any ECS.
    pub fn write_poses<B: Backend>(
        &self,
        instance: SpawnId,
        spawned: &Spawned<B::Entity>,
        world: &mut B,
    ) {
        let Some(bodies) = self.spawns.get(&instance) else { return };
        for (node, _, transform) in bodies.poses(&self.world) {
            bodies.write_pose(&self.world, node, transform, spawned, world);
        }
    }

    /// The world transform of any node, which follows the nearest body at or above it.
    pub fn transform(&self, instance: SpawnId, node: NodeKey) -> Option<Affine3A> {
        let bodies = self.spawns.get(&instance)?;
        bodies.transform(&self.world, bodies.level.node(node)?)
    }

    /// The body of a dynamic or kinematic node, as an index into `world().bodies`.
    pub fn body(&self, instance: SpawnId, node: NodeKey) -> Option<RigidBodyHandle> {
        let handle = *self.spawns.get(&instance)?.bodies.get(&node)?;
        self.world.bodies.contains(handle).then_some(handle)
    }

    /// The collider of a node, as an index into `world().colliders`.
    pub fn collider(&self, instance: SpawnId, node: NodeKey) -> Option<ColliderHandle> {
        let (handle, _) = *self.spawns.get(&instance)?.colliders.get(&node)?;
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
            .field("spawns", &self.spawns.len())
            .field("bodies", &self.world.bodies.len())
            .field("colliders", &self.world.colliders.len())
            .finish_non_exhaustive()
    }
}
