use std::fmt::{self, Debug};
use std::hash::Hash;
use std::sync::OnceLock;

use glam::Affine3A;

use super::backend::{Backend, spawn_node};
use crate::field::{NodeKey, NodeRef};
use crate::hash::HashMap;
use crate::level::{AnyComponent, Changes, Level, Node};

impl Level {
    /// Makes an entity for each node, under one root entity that has the scene's components.
    ///
    /// A level can be spawned any number of times. That is also how a game spawns a prefab.
    pub fn spawn<B: Backend>(&self, world: &mut B) -> Spawned<B::Entity> {
        self.spawn_at(world, Affine3A::IDENTITY)
    }

    /// [Spawns](Self::spawn) the level with its root at `placement`.
    pub fn spawn_at<B: Backend>(&self, world: &mut B, placement: Affine3A) -> Spawned<B::Entity> {
        let root = world.spawn();
        world.set_name(root, self.path());
        world.set_local_transform(root, placement);
        world.set_world_transform(root, placement);
        self.scene().components().for_each(|component| world.insert(root, component));
        let entities = world.spawn_nodes(self, root, placement);
        Spawned { level: self.clone(), root, placement, entities, indices: OnceLock::new() }
    }
}

/// A level in a world: which entity each node became.
///
/// An entity that the game has despawned is still listed, and no update brings it back.
pub struct Spawned<E> {
    level: Level,
    root: E,
    placement: Affine3A,
    /// In the order of the level's nodes.
    entities: Vec<E>,
    indices: OnceLock<HashMap<E, u32>>,
}

impl<E: Copy + Eq + Hash + Debug> Spawned<E> {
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
        self.level.node(node).map(|node| self.entities[node.index()])
    }

    /// The entity that a reference means.
    pub fn resolve(&self, reference: &NodeRef) -> Option<E> {
        self.level.resolve(reference).map(|node| self.entities[node.index()])
    }

    /// The entity of the node that [`Level::find`] gives.
    pub fn find(&self, name_or_path: &str) -> Option<E> {
        self.level.find(name_or_path).map(|node| self.entities[node.index()])
    }

    /// The node that an entity came from.
    pub fn node(&self, entity: E) -> Option<Node<'_>> {
        let indices = self.indices.get_or_init(|| self.entities.iter().copied().zip(0..).collect());
        Some(Node { level: &self.level, index: *indices.get(&entity)? })
    }

    /// Brings the world in line with a newer load, touching only what differs between the two.
    ///
    /// So whatever the game did to an unchanged transform or component stays, as does all it added.
    pub fn update<B: Backend<Entity = E>>(&mut self, world: &mut B, level: &Level) -> Changes {
        let changes = Changes::between(&self.level, level);
        if level.path() != self.level.path() && world.contains(self.root) {
            world.set_name(self.root, level.path());
        }
        let old_entities = std::mem::take(&mut self.entities);
        (self.level, self.indices) = (level.clone(), OnceLock::new());

        let entity = |(node, &was): (Node<'_>, &u32)| match old_entities.get(was as usize) {
            Some(&entity) => entity,
            None => spawn_node(world, node, self.placement),
        };
        self.entities = level.nodes().zip(&changes.was).map(entity).collect();

        self.update_hierarchy(world, &changes, &old_entities);
        for (node, (old, new)) in changes.replacements() {
            replace(world, self.entities[node.index()], old, new);
        }
        for (old, new) in changes.scene_replacements() {
            replace(world, self.root, old, new);
        }
        despawn(world, changes.removed().map(|node| old_entities[node.index()]));
        changes
    }

    /// Removes the root and every entity of the level that is still there.
    pub fn despawn<B: Backend<Entity = E>>(self, world: &mut B) {
        despawn(world, std::iter::once(self.root).chain(self.entities));
    }

    fn update_hierarchy<B: Backend<Entity = E>>(
        &self,
        world: &mut B,
        changes: &Changes,
        old: &[E],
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
            // With its parent despawned by the game, it goes under the root, to its authored place.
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
        Some(self.entities[node.index()]).filter(|&entity| world.contains(entity))
    }
}

fn is_orphan_among<B: Backend>(entities: &[B::Entity], world: &B, node: Node<'_>) -> bool {
    node.parent().is_some_and(|parent| !world.contains(entities[parent.index()]))
}

fn replace<B: Backend>(
    world: &mut B,
    entity: B::Entity,
    old: Option<AnyComponent<'_>>,
    new: Option<AnyComponent<'_>>,
) {
    match (old, new) {
        _ if !world.contains(entity) => {}
        (_, Some(new)) => world.insert(entity, new),
        (Some(old), None) => world.remove(entity, old),
        (None, None) => {}
    }
}

/// Takes parents first, and despawns children first.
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
