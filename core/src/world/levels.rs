//! All the levels and run-time prefabs in one world.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Debug};
use std::hash::Hash;

use glam::Affine3A;

use super::backend::Backend;
use super::spawned::Spawned;
use crate::diagnostic::{Problem, code};
use crate::field::NodeRef;
use crate::hash::HashMap;
use crate::level::{Changes, Level, Node, Site};
use crate::load::{LoadError, PrefabSpawn, PrefabTemplate};

/// Every level and run-time prefab in a world, so that an entity leads to the one that it is from.
///
/// ```no_run
/// use gltf_components::glam::{Affine3A, Vec3};
/// use gltf_components::{Backend, LoadError, Loader, PrefabSpawn, SpawnedLevels};
///
/// fn play(loader: &Loader, world: &mut impl Backend) -> Result<(), LoadError> {
///     let mut levels = SpawnedLevels::new();
///     let fort = levels.insert(loader.load("fort.glb")?.spawn(world)).root();
///     let turret = loader.load_prefab("turret.glb")?;
///     let spawn = PrefabSpawn::at(Affine3A::from_translation(Vec3::X)).set("Gun", "damage", 5);
///     let gun = levels.spawn_prefab(world, &turret, fort, &spawn)?.find("Gun").unwrap();
///     assert_eq!(levels.get(gun).unwrap().level().path(), "turret.glb");
///     Ok(())
/// }
/// ```
pub struct SpawnedLevels<E> {
    members: BTreeMap<Serial, Member<E>>,
    /// The member that each entity is from, roots included.
    member_of: HashMap<E, Serial>,
    next: Serial,
}

/// Numbers the members in the order in which they came.
type Serial = u64;

/// One spawned level or run-time prefab.
struct Member<E> {
    spawned: Spawned<E>,
    /// For a prefab, the member that its references lead into.
    host: Option<Serial>,
    /// The prefabs that were spawned under its entities, each with that entity.
    guests: BTreeMap<Serial, E>,
}

impl<E: Copy + Eq + Hash + Debug> SpawnedLevels<E> {
    /// No levels.
    pub fn new() -> Self {
        Self { members: BTreeMap::new(), member_of: HashMap::default(), next: 0 }
    }

    /// Takes charge of a level that has been spawned.
    pub fn insert(&mut self, spawned: Spawned<E>) -> &Spawned<E> {
        self.add(spawned, None)
    }

    /// Spawns a prefab under `parent`, at the place and with the properties that `spawn` gives.
    ///
    /// A reference that the prefab cannot answer itself is looked up as if `parent` had written it.
    /// If `parent` is the game's own entity, it leads into the first level here. On an error the
    /// world is not touched. Warnings are in the diagnostics of the [level](Spawned::level).
    pub fn spawn_prefab<B: Backend<Entity = E>>(
        &mut self,
        world: &mut B,
        prefab: &PrefabTemplate,
        parent: E,
        spawn: &PrefabSpawn,
    ) -> Result<&Spawned<E>, LoadError> {
        if !world.contains(parent) {
            let message = format!("it cannot be spawned under {parent:?}, which is gone");
            return Err(prefab.error(Problem::error(code::MISSING_PARENT, message)));
        }
        let parent_member = self.member_of.get(&parent).copied();
        let host = parent_member.or_else(|| self.members.keys().next().copied());
        let around = host.map(|host| &self.members[&host].spawned);
        let near = around.and_then(|around| around.node(parent));
        let site = around.map(|it| Site { level: it.level().clone(), near: near.map(|it| it.id) });
        let level = prefab.level_for(spawn, site)?;

        let authored = || {
            let placement = around.filter(|_| parent_member.is_some())?.placement;
            Some(near.map_or(placement, |near| placement * near.world_transform()))
        };
        let above = world.place_in_world(parent).or_else(authored).unwrap_or(Affine3A::IDENTITY);
        let spawned = level.spawn_root(world, spawn.transform(), above * spawn.transform());
        world.set_parent(spawned.root(), parent);
        if let Some(parent_member) =
            parent_member.and_then(|parent_member| self.members.get_mut(&parent_member))
        {
            parent_member.guests.insert(self.next, parent);
        }
        Ok(self.add(spawned, host))
    }

    /// The level or prefab that an entity is from. It may be that one's root.
    pub fn get(&self, entity: E) -> Option<&Spawned<E>> {
        Some(&self.members[self.member_of.get(&entity)?].spawned)
    }

    /// The node that an entity is from.
    pub fn node(&self, entity: E) -> Option<Node<'_>> {
        self.get(entity)?.node(entity)
    }

    /// The entity that a reference on the entity `from` means: in the same level or prefab, or else
    /// in the one that the prefab was spawned into.
    pub fn resolve(&self, from: E, reference: &NodeRef) -> Option<E> {
        let own = self.members.get(self.member_of.get(&from)?);
        let mut outwards = std::iter::successors(own, |member| self.members.get(&member.host?));
        outwards.find_map(|member| member.spawned.resolve(reference))
    }

    /// Every level and prefab, oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Spawned<E>> {
        self.members.values().map(|member| &member.spawned)
    }

    /// [Updates](Spawned::update) the level or prefab that `entity` is from, if there is one.
    /// A prefab that was spawned under a node that is now removed is despawned with it.
    pub fn update<B: Backend<Entity = E>>(
        &mut self,
        world: &mut B,
        entity: E,
        level: &Level,
    ) -> Option<Changes> {
        let serial = *self.member_of.get(&entity)?;
        let Member { spawned, guests, .. } = self.members.get_mut(&serial)?;
        let old_entities = spawned.entities.clone();
        let changes = spawned.update(world, level);
        changes.removed().for_each(|node| _ = self.member_of.remove(&old_entities[node.id]));
        self.member_of.extend(changes.added().map(|node| (spawned.entities[node.id], serial)));

        let orphans = guests.iter().filter(|(_, parent)| !self.member_of.contains_key(parent));
        let orphans = orphans.map(|(&guest, _)| guest).collect();
        self.remove(world, orphans);
        Some(changes)
    }

    /// Despawns the level or prefab that `entity` is from, and every prefab that was spawned under
    /// it. Returns whether there was one.
    pub fn despawn<B: Backend<Entity = E>>(&mut self, world: &mut B, entity: E) -> bool {
        let serial = self.member_of.get(&entity).copied();
        self.remove(world, serial.into_iter().collect());
        serial.is_some()
    }

    fn add(&mut self, spawned: Spawned<E>, host: Option<Serial>) -> &Spawned<E> {
        let serial = self.next;
        self.next += 1;
        self.member_of.extend(spawned.all_entities().map(|entity| (entity, serial)));
        let member = Member { spawned, host, guests: BTreeMap::new() };
        &self.members.entry(serial).or_insert(member).spawned
    }

    /// Despawns these members and their guests. A guest is younger than its host, so it goes first.
    fn remove<B: Backend<Entity = E>>(&mut self, world: &mut B, mut pending: BTreeSet<Serial>) {
        let mut gone = Vec::new();
        while let Some(serial) = pending.pop_first() {
            let member = self.members.remove(&serial).expect("a guest is a member");
            if let Some(host) = member.host.and_then(|host| self.members.get_mut(&host)) {
                host.guests.remove(&serial);
            }
            member.spawned.all_entities().for_each(|entity| _ = self.member_of.remove(&entity));
            pending.extend(member.guests.into_keys());
            gone.push(member.spawned);
        }
        gone.into_iter().rev().for_each(|spawned| spawned.despawn(world));
    }
}

impl<E: Copy + Eq + Hash + Debug> Default for SpawnedLevels<E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<E: Debug> Debug for SpawnedLevels<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.members.values().map(|member| &member.spawned)).finish()
    }
}
