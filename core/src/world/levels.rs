//! All the levels and run-time prefabs in one world.
//!
//! Each spawn is a *member*, and has two kinds of link to others. Its *host* is the member that its
//! references lead into. Its *guests* are the prefabs that were spawned under its entities, which go
//! when those do. Subsystems hear of a spawn or a reload before the world does, since only they can
//! refuse it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Debug};
use std::hash::Hash;

use glam::Affine3A;
use serde::{Deserialize, Serialize};

use super::backend::Backend;
use super::spawned::{SpawnId, Spawned};
use super::subsystem::Subsystem;
use crate::diagnostic::{Problem, code};
use crate::edits::Edits;
use crate::field::NodeRef;
use crate::hash::HashMap;
use crate::level::{Changes, Level, Node, Owner};
use crate::load::LoadError;

/// Where to [spawn a prefab](SpawnedLevels::spawn_prefab), and what to change in it.
///
/// It can be serialised, so a saved game can spawn the same again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PrefabSpawn {
    /// Its transform relative to its parent.
    pub transform: Affine3A,
    /// How it differs from the prefab.
    #[serde(rename = "overrides")]
    pub edits: Edits,
}

impl PrefabSpawn {
    /// The prefab as it is, at this transform relative to its parent.
    pub fn at(transform: Affine3A) -> Self {
        Self { transform, edits: Edits::new() }
    }

    /// Makes these changes too.
    #[must_use]
    pub fn edit(self, edits: Edits) -> Self {
        Self { edits: self.edits.then(edits), ..self }
    }
}

/// Every level and run-time prefab in a world, so that an entity leads to the one that it is from.
///
/// It also keeps the game's [subsystems](Subsystem), `S`, in step with the world: each spawn, reload
/// and despawn reaches them all.
///
/// ```no_run
/// use gltf_components::glam::{Affine3A, Vec3};
/// use gltf_components::{Backend, Edits, LoadError, Loader, PrefabSpawn, SpawnedLevels};
///
/// fn play(loader: &Loader, world: &mut impl Backend) -> Result<(), LoadError> {
///     let mut levels = SpawnedLevels::new();
///     let fort = levels.spawn(world, &loader.load("fort.glb")?, Affine3A::IDENTITY)?.root();
///     let turret = loader.request("turret.glb").prefab().load()?;
///     let spawn = PrefabSpawn::at(Affine3A::from_translation(Vec3::X))
///         .edit(Edits::new().set("Gun", "damage", 5));
///     let gun = levels.spawn_prefab(world, &turret, fort, &spawn)?.find("Gun").unwrap();
///     assert_eq!(levels.get(gun).unwrap().level().path(), "turret.glb");
///     Ok(())
/// }
/// ```
pub struct SpawnedLevels<E, S = ()> {
    /// The subsystems, such as `(simulation, sounds)`.
    pub subsystems: S,
    members: BTreeMap<SpawnId, Spawn<E>>,
    /// The member that each entity is from, roots included.
    member_of: HashMap<E, SpawnId>,
    /// The members that were not spawned as prefabs.
    levels: BTreeSet<SpawnId>,
}

/// One spawned level or run-time prefab.
struct Spawn<E> {
    spawned: Spawned<E>,
    /// For a prefab, the member that its references lead into.
    host: Option<SpawnId>,
    /// The prefabs that were spawned under its entities, each with that entity.
    guests: BTreeMap<SpawnId, E>,
}

impl<E: Copy + Eq + Hash + Debug> Spawn<E> {
    fn tagged(&self) -> (&Level, &Spawned<E>) {
        (self.spawned.level(), &self.spawned)
    }
}

impl<E: Copy + Eq + Hash + Debug> SpawnedLevels<E> {
    /// No levels, and no subsystems.
    pub fn new() -> Self {
        Self::with(())
    }

    /// Takes charge of a level that has been spawned.
    pub fn insert(&mut self, spawned: Spawned<E>) -> &Spawned<E> {
        self.levels.insert(spawned.id());
        self.add(spawned, None)
    }
}

impl<E: Copy + Eq + Hash + Debug, S: Subsystem> SpawnedLevels<E, S> {
    /// No levels, and these subsystems: one, or a tuple of them.
    pub fn with(subsystems: S) -> Self {
        let (members, member_of, levels) = Default::default();
        Self { subsystems, members, member_of, levels }
    }

    /// Spawns a level with its root at `placement`, into the world and into each subsystem. If one
    /// of those refuses it, nothing is touched.
    pub fn spawn<B: Backend<Entity = E>>(
        &mut self,
        world: &mut B,
        level: &Level,
        placement: Affine3A,
    ) -> Result<&Spawned<E>, LoadError> {
        let id = SpawnId::unique();
        self.subsystems.on_spawn(id, level, placement).map_err(|why| LoadError::new(level, why))?;
        let spawned = level.spawn_root(world, id, placement, placement);
        self.subsystems.read_transforms(&spawned, world);
        self.levels.insert(id);
        Ok(self.add(spawned, None))
    }

    /// Spawns a prefab under `parent`, at the place and with the properties that `spawn` gives.
    ///
    /// A reference that the prefab cannot answer itself is looked up as if `parent` had written it.
    /// If `parent` is the game's own entity, it leads into the newest level that has the object. On
    /// an error the world is not touched.
    ///
    /// A prefab that has such references must be loaded [as one](crate::Request::prefab).
    pub fn spawn_prefab<B: Backend<Entity = E>>(
        &mut self,
        world: &mut B,
        prefab: &Level,
        parent: E,
        spawn: &PrefabSpawn,
    ) -> Result<&Spawned<E>, LoadError> {
        if !world.contains(parent) {
            let message = format!("it cannot be spawned under {parent:?}, which is gone");
            return Err(LoadError::new(prefab, Problem::error(code::MISSING_PARENT, message)));
        }
        let parent_member = self.member_of.get(&parent).copied();
        let (level, host) = self.level_of_spawn(prefab, parent, &spawn.edits)?;

        let authored = || {
            let around = self.get(parent)?;
            let near = around.node(parent).map_or(Affine3A::IDENTITY, Node::world_transform);
            Some(around.placement * near)
        };
        let above = world.place_in_world(parent).or_else(authored).unwrap_or(Affine3A::IDENTITY);
        let (id, placement) = (SpawnId::unique(), above * spawn.transform);
        self.subsystems
            .on_spawn(id, &level, placement)
            .map_err(|why| LoadError::new(&level, why))?;
        let mut spawned = level.spawn_root(world, id, spawn.transform, placement);
        world.set_parent(spawned.root(), parent);
        if let Some(member) = parent_member.and_then(|member| self.members.get_mut(&member)) {
            member.guests.insert(id, parent);
            spawned.under = Some((member.spawned.id(), member.spawned.node(parent).map(Node::key)));
        }
        self.subsystems.read_transforms(&spawned, world);
        Ok(self.add(spawned, host))
    }

    /// The level of a spawn under `parent`, and the member that its references lead into.
    fn level_of_spawn(
        &self,
        prefab: &Level,
        parent: E,
        edits: &Edits,
    ) -> Result<(Level, Option<SpawnId>), LoadError> {
        let under = |host: Option<SpawnId>| {
            let around = host.map(|host| &self.members[&host].spawned);
            let owner = around.map(|around| {
                around.node(parent).map_or(Owner::Scene(around.level().scene()), Owner::Node)
            });
            Ok((prefab.for_spawn(edits, owner)?, host))
        };
        if let Some(&member) = self.member_of.get(&parent) {
            return under(Some(member));
        }
        let mut newest_first = self.levels.iter().rev().copied();
        under(newest_first.next())
            .or_else(|error| newest_first.find_map(|older| under(Some(older)).ok()).ok_or(error))
    }

    /// The level or prefab that an entity is from. It may be that one's root.
    pub fn get(&self, entity: E) -> Option<&Spawned<E>> {
        Some(&self.members[self.member_of.get(&entity)?].spawned)
    }

    /// The level or prefab that a subsystem means by `id`, as in a collision.
    pub fn by_id(&self, id: SpawnId) -> Option<&Spawned<E>> {
        Some(&self.members.get(&id)?.spawned)
    }

    /// The node that an entity is from.
    pub fn node(&self, entity: E) -> Option<Node<'_>> {
        self.get(entity)?.node(entity)
    }

    /// The entity that a reference on the entity `from` means: in the same level or prefab, or else
    /// in the one that the prefab was spawned into.
    ///
    /// A reference with `other_level` goes on to all the levels here, so it has an entity whenever
    /// its level is present. So does one in a spawn whose level has been despawned.
    pub fn resolve(&self, from: E, reference: &NodeRef) -> Option<E> {
        let own = self.members.get(self.member_of.get(&from)?);
        let outwards = std::iter::successors(own, |member| self.members.get(&member.host?));
        let levels = self.levels.iter().map(|level| &self.members[level]);
        let (node, spawned) =
            reference.resolve_among(outwards.map(Spawn::tagged), levels.map(Spawn::tagged))?;
        Some(spawned.entities[node.id])
    }

    /// Every level and prefab, oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Spawned<E>> {
        self.members.values().map(|member| &member.spawned)
    }

    /// [Updates](Spawned::update) the level or prefab that `entity` is from, in the world and in
    /// each subsystem. If one of those refuses it, the old level stays.
    ///
    /// A prefab that was spawned under a node that is now removed is despawned with it.
    pub fn update<B: Backend<Entity = E>>(
        &mut self,
        world: &mut B,
        entity: E,
        level: &Level,
    ) -> Result<Changes, LoadError> {
        let member = self.member_of.get(&entity).and_then(|id| self.members.get_mut(id));
        let Some(Spawn { spawned, guests, .. }) = member else {
            let message = format!("it cannot replace the level of {entity:?}, which is from none");
            return Err(LoadError::new(level, Problem::error(code::NOT_SPAWNED, message)));
        };
        let (id, changes) = (spawned.id(), Changes::between(spawned.level(), level));
        self.subsystems.on_update(id, &changes).map_err(|why| LoadError::new(level, why))?;
        let old_entities = spawned.entities.clone();
        spawned.apply(world, &changes);
        changes.removed().for_each(|node| _ = self.member_of.remove(&old_entities[node.id]));
        self.member_of.extend(changes.added().map(|node| (spawned.entities[node.id], id)));

        let orphans = guests.iter().filter(|(_, parent)| !self.member_of.contains_key(parent));
        let orphans = orphans.map(|(&guest, _)| guest).collect();
        self.remove(world, orphans);
        Ok(changes)
    }

    /// Despawns the level or prefab that `entity` is from, and every prefab that was spawned under
    /// it. Returns whether there was one.
    pub fn despawn<B: Backend<Entity = E>>(&mut self, world: &mut B, entity: E) -> bool {
        let id = self.member_of.get(&entity).copied();
        self.remove(world, id.into_iter().collect());
        id.is_some()
    }

    /// Brings every transform up to date. Call it once a frame, after the physics step.
    ///
    /// Physics moves the entities of its bodies, and the world works out its world transforms. Then
    /// each subsystem looks at those, so that sounds and static colliders follow their entities.
    pub fn sync<B: Backend<Entity = E>>(&mut self, world: &mut B) {
        let mut pinned = Vec::new();
        for Spawn { spawned, .. } in self.members.values() {
            self.subsystems.write_transforms(spawned, world, &mut pinned);
        }
        world.propagate_transforms(&pinned);
        for Spawn { spawned, .. } in self.members.values() {
            let mut jumped = Vec::new();
            self.subsystems.take_jumps(spawned.id(), &mut jumped);
            if !jumped.is_empty() {
                self.subsystems.on_jumps(spawned, world, &jumped);
            }
            self.subsystems.read_transforms(spawned, world);
        }
    }

    fn add(&mut self, spawned: Spawned<E>, host: Option<SpawnId>) -> &Spawned<E> {
        let id = spawned.id();
        self.member_of.extend(spawned.all_entities().map(|entity| (entity, id)));
        let member = Spawn { spawned, host, guests: BTreeMap::new() };
        &self.members.entry(id).or_insert(member).spawned
    }

    /// Despawns these members and their guests. A guest is younger than its host, so it goes first.
    fn remove<B: Backend<Entity = E>>(&mut self, world: &mut B, mut pending: BTreeSet<SpawnId>) {
        let mut gone = Vec::new();
        while let Some(id) = pending.pop_first() {
            let member = self.members.remove(&id).expect("a guest is a member");
            self.levels.remove(&id);
            if let Some(host) = member.host.and_then(|host| self.members.get_mut(&host)) {
                host.guests.remove(&id);
            }
            member.spawned.all_entities().for_each(|entity| _ = self.member_of.remove(&entity));
            pending.extend(member.guests.into_keys());
            gone.push(member.spawned);
        }
        for spawned in gone.into_iter().rev() {
            self.subsystems.on_despawn(spawned.id(), spawned.level());
            spawned.despawn(world);
        }
    }
}

impl<E: Copy + Eq + Hash + Debug> Default for SpawnedLevels<E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<E: Debug, S> Debug for SpawnedLevels<E, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.members.values().map(|member| &member.spawned)).finish()
    }
}
