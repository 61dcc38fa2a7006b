//! Spawning a level into a world, and updating it there.

use std::fmt::{self, Debug};
use std::hash::Hash;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::Affine3A;

use super::backend::{Backend, spawn_node};
use crate::diagnostic::Problem;
use crate::field::{NodeKey, NodeRef};
use crate::hash::HashMap;
use crate::ids::{IdVec, NodeId};
use crate::level::{AnimationClip, Changes, Level, Node, Replacement};

/// Tells one spawn of a level or a prefab from every other. Later spawns have greater ids.
///
/// [`SpawnedLevels`](crate::SpawnedLevels) gives the world and all its subsystems the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpawnId(u64);

impl SpawnId {
    /// An id that no other spawn in this program has.
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Level {
    /// Makes an entity for each node, under one root entity that has the scene's components.
    ///
    /// A level can be spawned any number of times. To put a prefab into a level, see
    /// [`SpawnedLevels::spawn_prefab`](crate::SpawnedLevels::spawn_prefab).
    pub fn spawn<B: Backend>(&self, world: &mut B) -> Spawned<B::Entity> {
        self.spawn_at(world, Affine3A::IDENTITY)
    }

    /// [Spawns](Self::spawn) the level with its root at `placement`.
    pub fn spawn_at<B: Backend>(&self, world: &mut B, placement: Affine3A) -> Spawned<B::Entity> {
        self.spawn_root(world, SpawnId::unique(), placement, placement)
    }

    /// The root gets the transform `local`, which puts it at `placement` in the world.
    pub(super) fn spawn_root<B: Backend>(
        &self,
        world: &mut B,
        id: SpawnId,
        local: Affine3A,
        placement: Affine3A,
    ) -> Spawned<B::Entity> {
        let root = world.spawn();
        world.set_name(root, self.path());
        world.set_local_transform(root, local);
        world.set_world_transform(root, placement);
        self.scene().components().for_each(|component| world.insert(root, component));
        let entities = world.spawn_nodes(self, root, placement).into();
        let (level, nodes) = (self.clone(), OnceLock::new());
        Spawned { id, level, root, under: None, placement, entities, nodes }
    }
}

/// A level in a world: which entity each node became.
///
/// An entity that the game has despawned is still listed, and no update brings it back.
///
/// ```
/// use gltf_components::{Backend, Loader};
///
/// fn play(loader: &Loader, world: &mut impl Backend) -> Result<(), gltf_components::LoadError> {
///     let mut spawned = loader.load("track.glb")?.spawn(world);
///     let gate = spawned.find("Gate");
///     // After the artist exports again, the gate is still the same entity.
///     let changes = spawned.update(world, &loader.reload(spawned.level())?);
///     println!("{changes}; the gate is {gate:?}");
///     spawned.despawn(world);
///     Ok(())
/// }
/// ```
pub struct Spawned<E> {
    id: SpawnId,
    level: Level,
    root: E,
    pub(super) under: Option<(SpawnId, Option<NodeKey>)>,
    pub(super) placement: Affine3A,
    pub(super) entities: IdVec<NodeId, E>,
    /// The reverse of `entities`, which is built on first use.
    nodes: OnceLock<HashMap<E, NodeId>>,
}

impl<E: Copy + Eq + Hash + Debug> Spawned<E> {
    /// What physics, sound and other [subsystems](crate::Subsystem) know it by.
    pub fn id(&self) -> SpawnId {
        self.id
    }

    /// For a prefab that was spawned under an entity of another spawn, that spawn and the entity's
    /// node. A root has no node.
    pub fn under(&self) -> Option<(SpawnId, Option<NodeKey>)> {
        self.under
    }

    /// The level as last spawned or updated.
    pub fn level(&self) -> &Level {
        &self.level
    }

    /// The entity that stands for the level itself.
    pub fn root(&self) -> E {
        self.root
    }

    /// Every node with its entity.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = (Node<'_>, E)> {
        self.level.nodes().zip(self.entities.iter().copied())
    }

    /// The entity of a node.
    pub fn entity(&self, node: NodeKey) -> Option<E> {
        self.level.node(node).map(|node| self.entities[node.id])
    }

    /// The entity that a reference means. For one that may lead out of a spawn or a level, use
    /// [`SpawnedLevels::resolve`](crate::SpawnedLevels::resolve).
    pub fn resolve(&self, reference: &NodeRef) -> Option<E> {
        let (node, ()) = reference.resolve_among([(&self.level, ())], [])?;
        Some(self.entities[node.id])
    }

    /// The entity of the node that [`Level::find`] gives.
    pub fn find(&self, name_or_path: &str) -> Option<E> {
        self.level.find(name_or_path).map(|node| self.entities[node.id])
    }

    /// The node that an entity came from.
    pub fn node(&self, entity: E) -> Option<Node<'_>> {
        let nodes = self
            .nodes
            .get_or_init(|| self.entities.iter().copied().zip(self.entities.keys()).collect());
        Some(Node { level: &self.level, id: *nodes.get(&entity)? })
    }

    /// Gives the entities that `clip` moves the local transforms that they have at `seconds`.
    pub fn pose<B: Backend<Entity = E>>(
        &self,
        world: &mut B,
        clip: AnimationClip<'_>,
        seconds: f32,
    ) -> Result<(), Problem> {
        for (node, pose) in clip.sample(seconds)? {
            if let Some(entity) = self.entity(node.key()).filter(|&entity| world.contains(entity)) {
                world.set_local_transform(entity, pose.transform);
            }
        }
        Ok(())
    }

    /// Brings the world in line with a newer load, touching only what differs between the two.
    ///
    /// So whatever the game did to an unchanged transform or component stays, as does all it added.
    pub fn update<B: Backend<Entity = E>>(&mut self, world: &mut B, level: &Level) -> Changes {
        let changes = Changes::between(&self.level, level);
        self.apply(world, &changes);
        changes
    }

    /// `changes` must start from the level as it is spawned.
    pub(super) fn apply<B: Backend<Entity = E>>(&mut self, world: &mut B, changes: &Changes) {
        let level = changes.level();
        if world.contains(self.root) {
            // The game may have moved the root, or something above it.
            self.placement = world.place_in_world(self.root).unwrap_or(self.placement);
        }
        if level.path() != self.level.path() && world.contains(self.root) {
            world.set_name(self.root, level.path());
        }
        let old_entities = std::mem::take(&mut self.entities);
        (self.level, self.nodes) = (level.clone(), OnceLock::new());

        let entity = |node| match changes.before(node) {
            Some(before) => old_entities[before.id],
            None => spawn_node(world, node, self.placement),
        };
        self.entities = level.nodes().map(entity).collect();

        self.update_hierarchy(world, changes, &old_entities);
        for (node, replacement) in changes.replacements() {
            let entity = node.map_or(self.root, |node| self.entities[node]);
            match replacement {
                _ if !world.contains(entity) => {}
                Replacement::Insert(new) => world.insert(entity, new),
                Replacement::Remove(old) => world.remove(entity, old),
            }
        }
        despawn(world, changes.removed().map(|node| old_entities[node.id]));
    }

    /// Removes the root and every entity of the level that is still there.
    pub fn despawn<B: Backend<Entity = E>>(self, world: &mut B) {
        despawn(world, self.all_entities());
    }

    /// The root, and then the entity of each node.
    pub(super) fn all_entities(&self) -> impl DoubleEndedIterator<Item = E> {
        std::iter::once(self.root).chain(self.entities.iter().copied())
    }

    fn update_hierarchy<B: Backend<Entity = E>>(
        &self,
        world: &mut B,
        changes: &Changes,
        old: &IdVec<NodeId, E>,
    ) {
        let attached = changes.added().chain(changes.reparented()).map(|node| (node, true));
        let mut placed: Vec<_> =
            attached.chain(changes.moved().map(|node| (node, false))).collect();
        // Parents go first, so that no entity is ever its own ancestor on the way.
        placed.sort_by_key(|(node, _)| node.index());
        placed.dedup_by_key(|(node, _)| node.index());

        for (node, has_new_parent) in placed {
            let Some(entity) = self.living(world, node) else { continue };
            let before = changes.before(node);
            // An orphan is a node whose parent the game has despawned. It goes under the root.
            let is_orphan = is_orphan_among(&self.entities, world, node);
            let was_orphan = before.is_some_and(|before| is_orphan_among(old, world, before));

            let parent = node.parent().and_then(|up| self.living(world, up)).unwrap_or(self.root);
            if (has_new_parent || is_orphan) && world.contains(parent) {
                world.set_parent(entity, parent);
            }
            if is_orphan {
                world.set_local_transform(entity, node.world_transform());
            } else if was_orphan
                || before.map(Node::local_transform) != Some(node.local_transform())
            {
                world.set_local_transform(entity, node.local_transform());
            }
            if before.is_some_and(|before| before.world_transform() != node.world_transform()) {
                world.set_world_transform(entity, self.placement * node.world_transform());
            }
        }
        for node in changes.renamed() {
            if let Some(entity) = self.living(world, node) {
                world.set_name(entity, node.name().unwrap_or_default());
            }
        }
    }

    fn living<B: Backend<Entity = E>>(&self, world: &B, node: Node<'_>) -> Option<E> {
        Some(self.entities[node.id]).filter(|&entity| world.contains(entity))
    }
}

fn is_orphan_among<B: Backend>(
    entities: &IdVec<NodeId, B::Entity>,
    world: &B,
    node: Node<'_>,
) -> bool {
    node.parent().is_some_and(|parent| !world.contains(entities[parent.id]))
}

/// Despawns children before their parents. `entities` must list the parents first.
fn despawn<B: Backend>(world: &mut B, entities: impl DoubleEndedIterator<Item = B::Entity>) {
    for entity in entities.rev() {
        if world.contains(entity) {
            world.despawn(entity);
        }
    }
}

impl<E: Debug> Debug for Spawned<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spawned")
            .field("level", &self.level)
            .field("root", &self.root)
            .finish_non_exhaustive()
    }
}
