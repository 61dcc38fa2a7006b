//! A world and a simulation, with run-time state that reloads must leave alone.

use std::collections::{HashMap, HashSet};

use gltf_components::glam::{Affine3A, Vec3};
use gltf_components::{Level, NodeKey, SpawnId, Spawned};
use gltf_components_rapier::Simulation;
use gltf_components_rapier::rapier3d::prelude::{RigidBody, RigidBodyHandle};
use hecs::{Entity, World};

use crate::Result;

/// The speed that the game gives every dynamic body. It never steps, so nothing else changes it.
const SPEED: Vec3 = Vec3::new(1.0, 2.0, 3.0);

/// A component of the game's own, which tells which node an entity was spawned for.
struct Born(NodeKey);

pub(crate) struct Game {
    pub(crate) world: World,
    pub(crate) spawned: Spawned<Entity>,
    pub(crate) simulation: Simulation,
    pub(crate) instance: SpawnId,
}

impl Game {
    pub(crate) fn new(level: &Level) -> Result<Self> {
        let (mut world, mut simulation) = (World::new(), Simulation::new());
        let spawned = level.spawn(&mut world);
        let instance = simulation.spawn(level, Affine3A::IDENTITY)?;
        let mut game = Self { world, spawned, simulation, instance };
        game.play()?;
        Ok(game)
    }

    pub(crate) fn level(&self) -> &Level {
        self.spawned.level()
    }

    /// Applies a reload, and returns how many entities and bodies were seen to keep their state.
    pub(crate) fn update(&mut self, level: &Level) -> Result<usize> {
        let entities: HashMap<_, _> =
            self.spawned.entities().map(|(node, entity)| (node.key(), entity)).collect();
        let bodies = self.dynamic_bodies();
        let changes = self.spawned.update(&mut self.world, level);
        self.simulation.update(self.instance, level)?;

        // A body starts again at rest if the artist has moved it or anything above it.
        let mut displaced: HashSet<_> =
            changes.moved().chain(changes.reparented()).map(|node| node.key()).collect();
        let (mut kept, bodies_now) = (0, self.dynamic_bodies());
        for (node, entity) in self.spawned.entities() {
            let key = node.key();
            if node.parent().is_some_and(|parent| displaced.contains(&parent.key())) {
                displaced.insert(key);
            }
            let Some(&before) = entities.get(&key) else { continue };
            if entity != before || !self.world.get::<&Born>(entity).is_ok_and(|born| born.0 == key)
            {
                return Err(format!("{node} lost its entity or the game's component").into());
            }
            kept += 1;
            let (Some(before), Some(now)) = (bodies.get(&key), bodies_now.get(&key)) else {
                continue;
            };
            let is_slowed = Vec3::from_array(self.body(*now).linvel().into()) != SPEED;
            if before != now || (is_slowed && !displaced.contains(&key)) {
                return Err(format!("{node} lost its body or its speed").into());
            }
            kept += 1;
        }
        self.play()?;
        Ok(kept)
    }

    /// Gives every entity and dynamic body the state that `update` looks for.
    fn play(&mut self) -> Result<()> {
        for (node, entity) in self.spawned.entities() {
            self.world.insert_one(entity, Born(node.key()))?;
        }
        for handle in self.dynamic_bodies().into_values() {
            self.simulation.world_mut().bodies[handle].set_linvel(SPEED.to_array().into(), true);
        }
        Ok(())
    }

    fn dynamic_bodies(&self) -> HashMap<NodeKey, RigidBodyHandle> {
        let keys = self.spawned.entities().map(|(node, _)| node.key());
        keys.filter_map(|key| Some((key, self.simulation.body(self.instance, key)?)))
            .filter(|&(_, handle)| self.body(handle).is_dynamic())
            .collect()
    }

    pub(crate) fn body(&self, handle: RigidBodyHandle) -> &RigidBody {
        &self.simulation.world().bodies[handle]
    }
}
