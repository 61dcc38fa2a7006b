//! What a hook sees of a level that is being spawned or updated.

use std::any::TypeId;
use std::collections::HashSet;

use bevy::ecs::world::CommandQueue;
use bevy::prelude::*;
use gltf_components::{AnyComponent, Changes, Level, Node};

use super::data::LoadedLevel;
use crate::bind::{ComponentBindings, ComponentQueue};
use crate::levels::TopObjects;

/// A spawn, a reload or an edit whose hierarchy is complete, and whose components have not been
/// inserted yet. The game may have despawned any of its entities.
pub struct LevelUpdate<'a> {
    pub(crate) root: Entity,
    pub(crate) is_prefab: bool,
    pub(crate) new: &'a LoadedLevel,
    /// What was there before, unless this is a spawn.
    pub(crate) old: Option<(&'a LoadedLevel, &'a Changes)>,
    /// The entity of each node of the new level.
    pub(crate) entities: &'a [Entity],
    pub(crate) queues: UpdateQueues,
}

/// What the hooks have asked for. The driver does it when all of them have run.
#[derive(Default)]
pub(crate) struct UpdateQueues {
    pub(crate) withheld: HashSet<(Entity, TypeId)>,
    pub(crate) components: ComponentQueue,
    pub(crate) commands: CommandQueue,
}

impl<'a> LevelUpdate<'a> {
    /// The entity with the [`LevelRoot`](crate::LevelRoot) or the [`PrefabRoot`](crate::PrefabRoot).
    /// It gets the components of the scene.
    pub fn root(&self) -> Entity {
        self.root
    }

    /// Whether the root is a [`PrefabRoot`](crate::PrefabRoot), or is below another root.
    pub fn is_prefab(&self) -> bool {
        self.is_prefab
    }

    /// The level as it is now.
    pub fn level(&self) -> &'a Level {
        &self.new.level
    }

    /// The level as it was. It is `None` for a spawn.
    pub fn old_level(&self) -> Option<&'a Level> {
        self.old.map(|(old, _)| &old.level)
    }

    /// What differs between the two. It is `None` for a spawn.
    pub fn changes(&self) -> Option<&'a Changes> {
        self.old.map(|(_, changes)| changes)
    }

    /// The entity of a node of the [level](Self::level).
    pub fn entity(&self, node: Node<'_>) -> Entity {
        self.entities[node.index()]
    }

    /// A node of the level as it was, unless it is new.
    pub fn before(&self, node: Node<'_>) -> Option<Node<'a>> {
        self.changes()?.before(node)
    }

    /// Whether the game has given a node's entity another parent. Its `Transform` then does not
    /// mean what the node's [local transform](Node::local_transform) does.
    pub fn is_detached(&self, world: &World, node: Node<'_>) -> bool {
        let authored = node.parent().map(|parent| self.entity(parent));
        // A node whose parent the game has despawned goes below the root.
        let parent = authored.filter(|&parent| world.get_entity(parent).is_ok());
        let top = world.get::<TopObjects>(self.root).map_or(self.root, |top| top.0);
        world.get(self.entity(node)) != Some(&ChildOf(parent.unwrap_or(top)))
    }

    /// The value that a hook [inserted](crate::LevelLoad::insert) while the level loaded.
    pub fn get<T: 'static>(&self) -> Option<&'a T> {
        self.new.data.get()
    }

    /// The same for the [old level](Self::old_level).
    pub fn get_old<T: 'static>(&self) -> Option<&'a T> {
        self.old?.0.data.get()
    }

    /// Commands that run after the level's components have been inserted.
    pub fn commands(&mut self) -> &mut CommandQueue {
        &mut self.queues.commands
    }

    /// Leaves one of a node's components to the hook: this update neither inserts nor removes it
    /// on the node's entity.
    pub fn withhold(&mut self, world: &World, node: Node<'_>, component: AnyComponent<'_>) {
        let ty = world.resource::<ComponentBindings>().type_of(component);
        self.queues.withheld.extend(ty.map(|ty| (self.entities[node.index()], ty.stored)));
    }

    /// Gives any entity one of the level's components, when the nodes get theirs.
    pub fn insert(&mut self, world: &World, entity: Entity, component: AnyComponent<'_>) {
        let bindings = world.resource::<ComponentBindings>();
        bindings.insert(&mut self.queues.components, entity, component);
    }

    /// Takes such a component away again.
    pub fn remove(&mut self, world: &World, entity: Entity, component: AnyComponent<'_>) {
        let bindings = world.resource::<ComponentBindings>();
        bindings.remove(&mut self.queues.components, entity, component);
    }
}
