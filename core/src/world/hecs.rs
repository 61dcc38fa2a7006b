//! The hecs back end: `hecs::World` is a [`Backend`], for every component type.
//!
//! Each node becomes an entity with a [`Name`], a [`Parent`], a [`LocalTransform`], a
//! [`WorldTransform`] and its components. Nothing here propagates transforms afterwards.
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

use std::fmt;
use std::ops::Deref;

use glam::Affine3A;
use hecs::{BatchWriter, ColumnBatchBuilder, ColumnBatchType, Entity, World};
use smol_str::SmolStr;

use super::Backend;
use crate::level::{AnyComponent, Level, Node};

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

/// The entity above this one. Only the root entity has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parent(pub Entity);

/// The transform relative to the [`Parent`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocalTransform(pub Affine3A);

/// The transform in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorldTransform(pub Affine3A);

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

    fn insert(&mut self, entity: Entity, component: AnyComponent<'_>) {
        component.column.values.hecs_insert(component.row, self, entity);
    }

    fn remove(&mut self, entity: Entity, component: AnyComponent<'_>) {
        component.column.values.hecs_remove(self, entity);
    }

    /// One batch for each set of components, which costs a quarter of inserting one by one.
    fn spawn_nodes(&mut self, level: &Level, root: Entity, placement: Affine3A) -> Vec<Entity> {
        let entities: Vec<Entity> = self.reserve_entities(level.data.hierarchy.len()).collect();
        self.flush();
        let columns = &level.data.nodes.0;
        for Group { nodes, rows } in groups(level) {
            let mut types = ColumnBatchType::new();
            types.add::<Name>().add::<Parent>().add::<LocalTransform>().add::<WorldTransform>();
            rows.iter().for_each(|(column, _)| columns[*column].values.hecs_declare(&mut types));
            let batch = types.into_batch(nodes.len() as u32);

            let mut writers = (writer(&batch), writer(&batch), writer(&batch), writer(&batch));
            // One pass, so that each node is fetched from memory once.
            for node in nodes.iter().map(|&index| Node { level, index }) {
                let parent = node.parent().map_or(root, |parent| entities[parent.index()]);
                _ = writers.0.push(Name(node.name().unwrap_or_default().into()));
                _ = writers.1.push(Parent(parent));
                _ = writers.2.push(LocalTransform(node.local_transform()));
                _ = writers.3.push(WorldTransform(placement * node.world_transform()));
            }
            drop(writers);
            rows.iter().for_each(|(column, rows)| columns[*column].values.hecs_fill(rows, &batch));

            let handles: Vec<Entity> = nodes.iter().map(|&node| entities[node as usize]).collect();
            self.spawn_column_batch_at(
                &handles,
                batch.build().expect("every column has a row per node"),
            );
        }
        entities
    }
}

fn writer<T: hecs::Component>(batch: &ColumnBatchBuilder) -> BatchWriter<'_, T> {
    batch.writer().expect("the batch was declared with this type")
}

/// Nodes that have the same set of components.
#[derive(Clone, Default)]
struct Group {
    nodes: Vec<u32>,
    /// Each column that they are in, with their rows there.
    rows: Vec<(usize, Vec<u32>)>,
}

fn groups(level: &Level) -> impl Iterator<Item = Group> {
    let columns = &level.data.nodes.0;
    // Each column splits every group in two: the nodes that it has, and the rest.
    let (mut group_of, mut count) = (vec![0; level.nodes().len()], 1);
    for column in columns {
        let mut split = vec![None; count];
        for &node in &column.owners {
            let group = &mut group_of[node as usize];
            *group = *split[*group].get_or_insert(count);
            count = count.max(*group + 1);
        }
    }

    let mut groups = vec![Group::default(); count];
    (0..).zip(&group_of).for_each(|(node, &group)| groups[group].nodes.push(node));
    for (index, column) in columns.iter().enumerate() {
        for (row, &node) in (0..).zip(&column.owners) {
            match &mut groups[group_of[node as usize]].rows {
                rows if rows.last().is_none_or(|(last, _)| *last != index) => {
                    rows.push((index, vec![row]))
                }
                rows => rows.last_mut().into_iter().for_each(|(_, rows)| rows.push(row)),
            }
        }
    }
    groups.into_iter().filter(|group| !group.nodes.is_empty())
}
