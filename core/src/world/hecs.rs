//! The hecs back end: `hecs::World` is a [`Backend`], for every component type.
//!
//! Each node becomes an entity with a [`Name`], a [`Parent`], a [`LocalTransform`], a
//! [`WorldTransform`] and its components. To move an entity, change its [`LocalTransform`], and
//! then call [`propagate_transforms`], or [`SpawnedLevels::sync`](crate::SpawnedLevels::sync).
//!
//! ```no_run
//! use gltf_components::hecs::{Name, WorldTransform};
//! use gltf_components::{Loader, Registry};
//!
//! let level = Loader::new(Registry::linked()?, "assets").load("track.glb")?;
//! let mut world = hecs::World::new();
//! let spawned = level.spawn(&mut world);
//! for (name, transform) in world.query_mut::<(&Name, &WorldTransform)>() {
//!     println!("{name} is at {}", transform.0.translation);
//! }
//! spawned.despawn(&mut world);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;

use glam::Affine3A;
use hecs::{BatchWriter, ColumnBatchBuilder, ColumnBatchType, Entity, EntityBuilder, World};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smol_str::SmolStr;

use super::backend::Backend;
use crate::ids::{IdVec, NodeId};
use crate::level::{AnyComponent, Level, Node};
use crate::value::CheckedValue;

/// The object's name in Blender, or empty. The root entity has the level's path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name(SmolStr);

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|name| Self(name.into()))
    }
}

/// The entity above this one. Only the root entity of a level has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parent(pub Entity);

/// The transform relative to the [`Parent`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LocalTransform(pub Affine3A);

/// The transform in the world.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorldTransform(pub Affine3A);

/// The entity's components that were added from a [schema](crate::Registry::add_schema), by key.
/// They have no Rust types for hecs to tell them apart by.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SchemaComponents(pub BTreeMap<String, CheckedValue>);

// hecs fails only on an entity that is gone, and none such is passed in.
impl Backend for World {
    type Entity = Entity;

    fn spawn(&mut self) -> Entity {
        World::spawn(self, ())
    }

    fn despawn(&mut self, entity: Entity) {
        _ = World::despawn(self, entity);
    }

    fn contains(&self, entity: Entity) -> bool {
        World::contains(self, entity)
    }

    fn set_name(&mut self, entity: Entity, name: &str) {
        _ = self.insert_one(entity, Name(name.into()));
    }

    fn set_parent(&mut self, entity: Entity, parent: Entity) {
        _ = self.insert_one(entity, Parent(parent));
    }

    fn set_local_transform(&mut self, entity: Entity, transform: Affine3A) {
        _ = self.insert_one(entity, LocalTransform(transform));
    }

    fn set_world_transform(&mut self, entity: Entity, transform: Affine3A) {
        _ = self.insert_one(entity, WorldTransform(transform));
    }

    fn place_in_world(&self, entity: Entity) -> Option<Affine3A> {
        Some(self.get::<&WorldTransform>(entity).ok()?.0)
    }

    fn propagate_transforms(&mut self, pinned: &[Entity]) {
        propagate(self, pinned);
    }

    fn insert(&mut self, entity: Entity, component: AnyComponent<'_>) {
        if let Some(value) = component.value().filter(|_| !component.rows.ty.is_typed()) {
            if !self.satisfies::<&SchemaComponents>(entity) {
                _ = self.insert_one(entity, SchemaComponents::default());
            }
            if let Ok(all) = self.query_one_mut::<&mut SchemaComponents>(entity) {
                all.0.insert(component.schema().key.clone(), value.clone());
            }
            return;
        }
        let mut builder = EntityBuilder::new();
        component.rows.values.hecs_add(component.row, &mut builder);
        _ = World::insert(self, entity, builder.build());
    }

    fn remove(&mut self, entity: Entity, component: AnyComponent<'_>) {
        if component.rows.ty.is_typed() {
            component.rows.values.hecs_remove(self, entity);
        } else if let Ok(mut all) = self.remove_one::<SchemaComponents>(entity) {
            all.0.remove(&component.schema().key);
            if !all.0.is_empty() {
                _ = self.insert_one(entity, all);
            }
        }
    }

    /// Spawns one batch for each set of components, which costs a quarter of inserting one by one.
    fn spawn_nodes(&mut self, level: &Level, root: Entity, placement: Affine3A) -> Vec<Entity> {
        let count = level.nodes().len() as u32;
        let entities: IdVec<NodeId, Entity> = self.reserve_entities(count).collect();
        self.flush();
        let columns = &level.data.nodes.0;
        for Group { nodes, rows } in groups(level) {
            let mut types = ColumnBatchType::new();
            types.add::<Name>().add::<Parent>().add::<LocalTransform>().add::<WorldTransform>();
            rows.iter()
                .for_each(|(column, _)| columns[*column].rows.values.hecs_declare(&mut types));
            let batch = types.into_batch(nodes.len() as u32);

            let mut writers = (writer(&batch), writer(&batch), writer(&batch), writer(&batch));
            // The four are written in one pass, so that each node is fetched from memory once.
            for node in nodes.iter().map(|&id| Node { level, id }) {
                let parent = node.parent().map_or(root, |parent| entities[parent.id]);
                _ = writers.0.push(Name(node.name().unwrap_or_default().into()));
                _ = writers.1.push(Parent(parent));
                _ = writers.2.push(LocalTransform(node.local_transform()));
                _ = writers.3.push(WorldTransform(placement * node.world_transform()));
            }
            drop(writers);
            rows.iter()
                .for_each(|(column, rows)| columns[*column].rows.values.hecs_fill(rows, &batch));

            let handles: Vec<Entity> = nodes.iter().map(|&node| entities[node]).collect();
            self.spawn_column_batch_at(
                &handles,
                batch.build().expect("every column has a row per node"),
            );
        }
        let untyped = columns.iter().filter(|column| !column.rows.ty.is_typed());
        for (node, component) in untyped.flat_map(|column| column.iter()) {
            Backend::insert(self, entities[node], component);
        }
        entities.into()
    }
}

/// Works out each [`WorldTransform`] from the entity's [`LocalTransform`] and those above it.
///
/// It takes in the game's own entities too. A parent that has no `WorldTransform` stands at the
/// origin, and an entity whose parent has been despawned stays where it is.
pub fn propagate_transforms(world: &mut World) {
    propagate(world, &[]);
}

fn propagate(world: &mut World, pinned: &[Entity]) {
    let entities = Vec::from_iter(world.query_mut::<Entity>().with::<&WorldTransform>());
    let slot = |entity: Entity| entity.id() as usize;
    let slots = entities.iter().chain(pinned).map(|&entity| slot(entity) + 1).max().unwrap_or(0);
    let (mut is_reached, mut is_pinned) = (vec![false; slots], vec![false; slots]);
    pinned.iter().for_each(|&entity| is_pinned[slot(entity)] = true);

    let mut view =
        world.view::<(Option<&Parent>, Option<&mut LocalTransform>, &mut WorldTransform)>();
    let mut lineage = Vec::new();
    for entity in entities {
        // It climbs to the first entity that is done, which also ends a loop of parents.
        let mut next = Some(entity);
        while let Some(entity) = next
            && let Some((parent, ..)) = view.get_mut(entity)
            && !std::mem::replace(&mut is_reached[slot(entity)], true)
        {
            next = parent.map(|parent| parent.0);
            lineage.push((entity, next));
        }
        for (entity, parent) in lineage.drain(..).rev() {
            let above = match parent.and_then(|parent| view.get_mut(parent)) {
                Some((.., above)) => above.0,
                None if parent.is_none_or(|parent| world.contains(parent)) => Affine3A::IDENTITY,
                None => continue,
            };
            let Some((_, Some(local), own)) = view.get_mut(entity) else { continue };
            if !is_pinned[slot(entity)] {
                own.0 = above * local.0;
            } else if above.matrix3.determinant().is_normal() {
                local.0 = above.inverse() * own.0;
            }
        }
    }
}

fn writer<T: hecs::Component>(batch: &ColumnBatchBuilder) -> BatchWriter<'_, T> {
    batch.writer().expect("the batch was declared with this type")
}

/// Nodes that have the same set of components.
#[derive(Clone, Default)]
struct Group {
    nodes: Vec<NodeId>,
    /// Each column that they are in, with their rows there.
    rows: Vec<(usize, Vec<usize>)>,
}

fn groups(level: &Level) -> impl Iterator<Item = Group> {
    let columns = level.data.nodes.0.iter().enumerate().filter(|(_, it)| it.rows.ty.is_typed());
    // Each column splits every group in two: the nodes that it has, and the rest.
    let (mut group_of, mut count) = (IdVec::<NodeId, _>::from(vec![0; level.nodes().len()]), 1);
    for (_, column) in columns.clone() {
        let mut split = vec![None; count];
        for &node in &column.owners {
            let group = &mut group_of[node];
            *group = *split[*group].get_or_insert(count);
            count = count.max(*group + 1);
        }
    }

    let mut groups = vec![Group::default(); count];
    group_of.iter_enumerated().for_each(|(node, &group)| groups[group].nodes.push(node));
    for (index, column) in columns {
        for (row, &node) in column.owners.iter().enumerate() {
            let rows = &mut groups[group_of[node]].rows;
            match rows.last_mut() {
                Some((last, rows)) if *last == index => rows.push(row),
                _ => rows.push((index, vec![row])),
            }
        }
    }
    groups.into_iter().filter(|group| !group.nodes.is_empty())
}
