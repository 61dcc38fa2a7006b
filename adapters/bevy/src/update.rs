//! Spawns a loaded level below a root, or applies what differs from the last one.

use std::sync::Arc;

use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use gltf_components::{Backend, Changes, Node, NodeKey};

use crate::backend::BevyBackend;
use crate::bind::report_unbound;
use crate::load::LoadedLevel;
use crate::sync::RootState;
use crate::{LevelSpawned, LevelUpdated, camera, looks};

/// A spawn or a reload whose hierarchy is complete. Each part of the adapter then adds its own.
pub(crate) struct Update<'a> {
    /// The entity with the [`LevelRoot`](crate::LevelRoot).
    pub(crate) root: Entity,
    pub(crate) new: &'a LoadedLevel,
    /// The entity of each node of the new level. The game may have despawned any.
    pub(crate) entities: &'a [Entity],
    /// What was there before a reload.
    pub(crate) old: Option<(&'a LoadedLevel, &'a Changes)>,
}

impl<'a> Update<'a> {
    pub(crate) fn entity(&self, node: Node<'_>) -> Entity {
        self.entities[node.index()]
    }

    pub(crate) fn find(&self, key: NodeKey) -> Option<Entity> {
        self.new.level.node(key).map(|node| self.entity(node))
    }

    /// A node of the new level as it was, unless it is new.
    pub(crate) fn before(&self, node: Node<'_>) -> Option<Node<'a>> {
        self.old?.1.before(node)
    }
}

/// Makes the entities below `root` match `loaded`. Unless it is a reload, it replaces what is
/// there. Returns `None` if the root is gone.
pub(crate) fn apply(
    world: &mut World,
    root: Entity,
    loaded: &Arc<LoadedLevel>,
    is_reload: bool,
) -> Option<()> {
    let state = world.get_mut::<RootState>(root)?.into_inner();
    let (old_spawned, old) = (state.spawned.take(), state.loaded.replace(loaded.clone()));

    let scene = old_spawned.as_ref().filter(|_| is_reload).map(|spawned| spawned.root());
    let mut backend = BevyBackend { scene, ..BevyBackend::new(world, root) };
    let (spawned, changes) = match old_spawned {
        Some(mut spawned) if is_reload => {
            let changes = spawned.update(&mut backend, &loaded.level);
            (spawned, Some(changes))
        }
        replaced => {
            replaced.into_iter().for_each(|replaced| replaced.despawn(&mut backend));
            let spawned = loaded.level.spawn(&mut backend);
            backend.set_parent(spawned.root(), root);
            (spawned, None)
        }
    };
    let entities = Vec::from_iter(spawned.entities().map(|(_, entity)| entity));
    let mut components = backend.components;
    world.get_mut::<RootState>(root)?.spawned = Some(spawned);

    let update = Update {
        root,
        new: loaded,
        entities: &entities,
        old: old.as_deref().zip(changes.as_ref()),
    };
    report_unbound(world, &loaded.level);
    looks::attach(world, &update, &mut components);
    camera::activate_first(world, &update);
    #[cfg(feature = "animation")]
    crate::animation::attach(world, &update);
    #[cfg(feature = "avian")]
    crate::avian::attach(world, &update);
    components.apply(world);
    match changes {
        Some(changes) => world.trigger(LevelUpdated { entity: root, changes }),
        None => world.trigger(LevelSpawned { entity: root }),
    }
    // Freeing a large level takes longer than applying a move.
    AsyncComputeTaskPool::get().spawn(async move { drop(old) }).detach();
    Some(())
}
