//! A simulation as one of the subsystems of `SpawnedLevels`.
//!
//! Each transform has one master. A dynamic body moves its entity. A kinematic body and its entity
//! each follow the other, whichever the game has moved. Static shapes follow the root of their
//! spawn, and become a part of the body that the root is under, if there is one.

use glam::Affine3A;
use gltf_components::{Backend, Changes, Level, NodeKey, Problem, SpawnId, Spawned, Subsystem};
use gltf_components_std::physics::{Physics, body_of};

use crate::spawned::Carrier;
use crate::{Simulation, SimulationError, plan};

impl Subsystem for Simulation {
    fn on_spawn(&mut self, id: SpawnId, level: &Level, placement: Affine3A) -> Result<(), Problem> {
        self.add(id, level, placement).map_err(refusal)
    }

    fn on_update(&mut self, id: SpawnId, changes: &Changes) -> Result<(), Problem> {
        self.update(id, changes.level()).map_err(refusal)
    }

    fn on_despawn(&mut self, id: SpawnId, _: &Level) {
        self.despawn(id);
    }

    fn write_transforms<B: Backend>(
        &mut self,
        spawned: &Spawned<B::Entity>,
        world: &mut B,
        pinned: &mut Vec<B::Entity>,
    ) {
        if let Some(bodies) = self.spawns.get_mut(&spawned.id()) {
            bodies.move_entities(&self.world, spawned, world, pinned);
        }
    }

    fn on_jumps<B: Backend>(
        &mut self,
        spawned: &Spawned<B::Entity>,
        world: &B,
        jumped: &[NodeKey],
    ) {
        let tops = jumped.iter().filter_map(|&key| spawned.level().node(key));
        for node in tops.flat_map(|top| std::iter::once(top).chain(top.descendants())) {
            let entity = spawned.entity(node.key()).filter(|&entity| world.contains(entity));
            let place = entity.and_then(|it| world.place_in_world(it)).filter(Affine3A::is_finite);
            let body =
                self.body(spawned.id(), node.key()).and_then(|it| self.world.bodies.get_mut(it));
            if let Some((body, place)) = body.filter(|body| body.is_kinematic()).zip(place) {
                body.set_position(plan::pose_of(place), true);
            }
        }
    }

    fn read_transforms<B: Backend>(&mut self, spawned: &Spawned<B::Entity>, world: &B) {
        let (id, carrier) = (spawned.id(), self.carrier_of(spawned));
        let Some(bodies) = self.spawns.get_mut(&id) else { return };
        bodies.follow_entities(&mut self.world, spawned, world);
        let root = Some(spawned.root()).filter(|&root| world.contains(root));
        let root = root.and_then(|root| world.place_in_world(root)).filter(Affine3A::is_finite);
        let root = root.unwrap_or_else(|| bodies.root(&self.world));
        if bodies.is_scaled_unlike(root) {
            self.rescale(id, root);
        }
        self.place(id, root, carrier);
    }
}

impl Simulation {
    /// The nearest body at or above the entity that a prefab was spawned under.
    fn carrier_of<E: Copy + Eq + std::hash::Hash + std::fmt::Debug>(
        &self,
        spawned: &Spawned<E>,
    ) -> Option<Carrier> {
        let (spawn, parent) = spawned.under()?;
        let host = self.spawns.get(&spawn)?;
        let own = parent.and_then(|parent| body_of(host.level.node(parent)?));
        let Some((node, _)) = own else { return host.carrier() };
        Some(Carrier { spawn, node: node.key(), body: self.body(spawn, node.key())? })
    }

    /// Makes the shapes of a spawn again, at the size that `root` gives them. A size that rapier
    /// cannot hold, such as that of a root which is scaled to nothing, leaves them as they were.
    fn rescale(&mut self, id: SpawnId, root: Affine3A) {
        let bodies = &self.spawns[&id];
        let (level, before) = (bodies.level.clone(), bodies.root(&self.world));
        if let Ok(planned) = plan::colliders(&level, Some((&level, before)), root, &mut self.layers)
        {
            self.apply(id, &level, root, planned);
        }
    }

    /// Moves the static shapes of a spawn with its root, and to another carrier if need be.
    pub(crate) fn place(&mut self, id: SpawnId, root: Affine3A, carrier: Option<Carrier>) {
        let Some(bodies) = self.spawns.get_mut(&id) else { return };
        let former = bodies.carrier();
        bodies.place(&mut self.world, root, carrier);
        if former != carrier {
            former.into_iter().chain(carrier).for_each(|carrier| self.weigh(carrier));
        }
    }

    /// Spreads the mass of a carrier over the shapes that it has now.
    pub(crate) fn weigh(&mut self, Carrier { spawn, node, .. }: Carrier) {
        let Some(host) = self.spawns.get_mut(&spawn) else { return };
        let level = host.level.clone();
        if let Some((node, physics)) =
            level.node(node).and_then(|it| Some((it, it.get::<Physics>()?)))
        {
            host.update_mass(&mut self.world, node, physics);
        }
    }
}

fn refusal(error: SimulationError) -> Problem {
    Problem::error("refused-by-engine", error.to_string())
}
