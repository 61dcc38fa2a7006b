//! Spawns a loaded level below a root, or applies what differs from the last one.
//!
//! The order is what observers rely on: first the hierarchy, then each hook, then the level's
//! components, then the hooks' commands, and last the event.

use std::any::TypeId;
use std::collections::{HashMap, HashSet};
use std::iter::successors;
use std::mem::take;

use bevy::asset::AssetPath;
use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use gltf_components::{Backend, Level};

use super::backend::BevyBackend;
use super::events::{LevelSpawned, LevelUpdated};
use super::host::HostChanges;
use crate::bind::ComponentBindings;
use crate::hook::{LevelHooks, LevelUpdate, LoadedLevel, UpdateQueues};
use crate::levels::{LevelOrder, RootContent, RunningLevel, TopObjects};
use crate::transform::{to_transform, world_matrix};

/// What a root was last brought in line with.
#[derive(Component, Default)]
pub(crate) struct Applied {
    loaded: Option<LoadedLevel>,
    /// The components that the game has put on the root. As a holder's do, they win over the scene's.
    own_components: HashSet<(Entity, TypeId)>,
}

/// A level that a root is to show.
pub(super) struct Shown {
    pub(super) loaded: LoadedLevel,
    pub(super) path: AssetPath<'static>,
    pub(super) host: Option<Entity>,
}

impl Shown {
    /// Makes the entities below `root` match. Returns `None` if it has stopped being a root.
    pub(super) fn apply(self, world: &mut World, root: Entity, replaces: bool) -> Option<()> {
        let (Self { loaded, path, host }, hooks) = (self, world.resource::<LevelHooks>().clone());
        let mut running = world.get_mut::<RootContent>(root)?.0.take();
        let mut applied = take(&mut *world.get_mut::<Applied>(root)?);
        if let Some(replaced) = running.take_if(|_| replaces) {
            despawn_level(world, root, replaced, &applied);
            applied.own_components.clear();
        }
        let old = applied.loaded.replace(loaded.clone());
        let old_level = old.as_ref().filter(|_| running.is_some()).map(|old| &old.level);
        applied.note_own_components(world, root, old_level, &loaded.level);

        let mut backend = BevyBackend::new(world, root);
        backend.is_level = !loaded.level.is_prefab();
        let (spawned, changes) = match running {
            Some(RunningLevel { mut spawned, .. }) => {
                backend.replaced = Some(Vec::new());
                let changes = spawned.update(&mut backend, &loaded.level);
                (spawned, Some(changes))
            }
            None => {
                backend.is_root_next = true;
                (loaded.level.spawn(&mut backend), None)
            }
        };
        let BevyBackend { mut components, replaced, .. } = backend;
        let entities = Vec::from_iter(spawned.entities().map(|(_, entity)| entity));
        let unbound = world.resource_mut::<ComponentBindings>().report_unbound(&loaded.level);
        let running = RunningLevel { spawned, path, host, unbound };
        let withheld = applied.own_components.clone();
        // An observer may have despawned the root by now.
        if world.get::<RootContent>(root).is_none() {
            despawn_level(world, root, running, &applied);
            return None;
        }
        world.entity_mut(root).insert((RootContent(Some(running)), applied));
        world.resource_mut::<HostChanges>().updates += 1;
        if changes.is_none() && !loaded.level.is_prefab() {
            world.resource_mut::<LevelOrder>().0.push(root);
        }

        let mut update = LevelUpdate {
            root,
            is_prefab: loaded.level.is_prefab() || is_below_a_root(world, root),
            new: &loaded,
            old: old.as_ref().zip(changes.as_ref()),
            entities: &entities,
            queues: UpdateQueues { withheld, ..default() },
        };
        move_detached(world, &update, replaced.unwrap_or_default());
        hooks.apply(world, &mut update);
        let mut queues = update.queues;
        components.apply(world, &queues.withheld);
        queues.components.apply(world, &HashSet::new());
        queues.commands.apply(world);
        match changes {
            Some(changes) => world.trigger(LevelUpdated { entity: root, changes }),
            None => world.trigger(LevelSpawned { entity: root }),
        }
        if old.is_some() {
            // Freeing a large level takes longer than applying a move.
            AsyncComputeTaskPool::get().spawn(async move { drop(old) }).detach();
        }
        Some(())
    }
}

impl Applied {
    /// Notes each type that is new on the scene, and that the root has already.
    fn note_own_components(
        &mut self,
        world: &World,
        root: Entity,
        old: Option<&Level>,
        new: &Level,
    ) {
        let Ok(entity) = world.get_entity(root) else { return };
        let bindings = world.resource::<ComponentBindings>();
        let types = |level: &Level| {
            let bound = level.scene().components().filter_map(|used| bindings.type_of(used));
            Vec::from_iter(bound.map(|ty| ty.stored))
        };
        let had = old.map(types).unwrap_or_default();
        let own =
            types(new).into_iter().filter(|ty| !had.contains(ty) && entity.contains_type_id(*ty));
        self.own_components.extend(own.map(|ty| (root, ty)));
    }
}

/// Removes a level's entities, and its scene's components from the root.
pub(super) fn despawn_level(
    world: &mut World,
    root: Entity,
    RunningLevel { spawned, .. }: RunningLevel,
    applied: &Applied,
) {
    world.resource_mut::<LevelOrder>().0.retain(|&other| other != root);
    world.resource::<LevelHooks>().clone().despawn(world, root);
    let mut backend = BevyBackend::new(world, root);
    spawned.level().scene().components().for_each(|component| backend.remove(root, component));
    spawned.despawn(&mut backend);
    let mut components = backend.components;
    components.apply(world, &applied.own_components);
    if let Some(TopObjects(top)) = world.get_entity_mut(root).ok().and_then(|mut it| it.take()) {
        _ = world.try_despawn(top);
    }
}

fn is_below_a_root(world: &World, entity: Entity) -> bool {
    let lineage = successors(Some(entity), |&below| world.get(below).map(ChildOf::parent));
    lineage.skip(1).any(|above| world.get::<RootContent>(above).is_some())
}

/// Moves each entity that the game has reparented by as much as the artist has moved its node. The
/// node's local transform, which it has just been given, means nothing below another parent.
fn move_detached(world: &mut World, update: &LevelUpdate<'_>, replaced: Vec<(Entity, Transform)>) {
    let Some(changes) = update.changes() else { return };
    let replaced = HashMap::<_, _>::from_iter(replaced);
    for node in changes.moved() {
        let entity = update.entity(node);
        let (Some(&own), Some(before)) = (replaced.get(&entity), update.before(node)) else {
            continue;
        };
        if !update.is_detached(world, node) {
            continue;
        }
        let parent = world.get(entity).map(|child: &ChildOf| world_matrix(world, child.parent()));
        let to_parent = parent.unwrap_or_default().inverse() * world_matrix(world, update.root);
        let [from, to] =
            [before, node].map(|node| to_transform(to_parent * node.world_transform()));
        let stretch = to.scale / from.scale;
        let moved = Transform {
            translation: own.translation + to.translation - from.translation,
            rotation: (to.rotation * from.rotation.inverse() * own.rotation).normalize(),
            scale: Vec3::select(stretch.is_finite_mask(), own.scale * stretch, to.scale),
        };
        world.entity_mut(entity).insert(if moved.is_finite() { moved } else { own });
    }
}
