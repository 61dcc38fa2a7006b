//! Components stored by type, each type in one `Vec`.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::hash::HashMap;
use crate::schema::{ComponentSchema, ExtrasComponent, Type};

/// A `Vec<T>`, with the operations that are generated where `T` is known.
pub(crate) trait Values: Any + Send + Sync {
    fn any(&self, row: usize) -> &dyn Any;
    fn serializable(&self, row: usize) -> &dyn erased_serde::Serialize;
    fn push_copy(&mut self, row: usize);
    fn truncate(&mut self, rows: usize);
    /// Keeps these rows, in this order.
    fn select(&mut self, rows: &[usize]);

    #[cfg(feature = "hecs")]
    fn hecs_insert(&self, row: usize, world: &mut hecs::World, entity: hecs::Entity);
    #[cfg(feature = "hecs")]
    fn hecs_remove(&self, world: &mut hecs::World, entity: hecs::Entity);
    #[cfg(feature = "hecs")]
    fn hecs_declare(&self, batch: &mut hecs::ColumnBatchType);
    #[cfg(feature = "hecs")]
    fn hecs_fill(&self, rows: &[u32], batch: &hecs::ColumnBatchBuilder);
}

impl<T: ExtrasComponent> Values for Vec<T> {
    fn any(&self, row: usize) -> &dyn Any {
        &self[row]
    }

    fn serializable(&self, row: usize) -> &dyn erased_serde::Serialize {
        &self[row]
    }

    fn push_copy(&mut self, row: usize) {
        self.push(self[row].clone());
    }

    fn truncate(&mut self, rows: usize) {
        Vec::truncate(self, rows);
    }

    fn select(&mut self, rows: &[usize]) {
        let mut old: Vec<_> = self.drain(..).map(Some).collect();
        self.extend(rows.iter().filter_map(|&row| old[row].take()));
    }

    #[cfg(feature = "hecs")]
    fn hecs_insert(&self, row: usize, world: &mut hecs::World, entity: hecs::Entity) {
        _ = world.insert_one(entity, self[row].clone());
    }

    #[cfg(feature = "hecs")]
    fn hecs_remove(&self, world: &mut hecs::World, entity: hecs::Entity) {
        _ = world.remove_one::<T>(entity);
    }

    #[cfg(feature = "hecs")]
    fn hecs_declare(&self, batch: &mut hecs::ColumnBatchType) {
        batch.add::<T>();
    }

    #[cfg(feature = "hecs")]
    fn hecs_fill(&self, rows: &[u32], batch: &hecs::ColumnBatchBuilder) {
        if let Some(mut writer) = batch.writer::<T>() {
            rows.iter().for_each(|&row| _ = writer.push(self[row as usize].clone()));
        }
    }
}

pub(crate) struct Column {
    pub(crate) schema: Arc<ComponentSchema>,
    pub(crate) type_id: TypeId,
    /// The node or material of each row. Ascending once the column is finished.
    pub(crate) owners: Vec<u32>,
    /// A hash of all that each row's build read. Equal fingerprints mean an equal component.
    pub(super) fingerprints: Vec<u64>,
    pub(crate) values: Box<dyn Values>,
    in_order: bool,
    /// For an owner, the row before which its rows no longer count.
    retracted: HashMap<u32, usize>,
}

impl Column {
    pub(crate) fn new<T: ExtrasComponent>(schema: Arc<ComponentSchema>) -> Self {
        let (owners, fingerprints, values) = (Vec::new(), Vec::new(), Box::new(Vec::<T>::new()));
        Self {
            schema,
            type_id: TypeId::of::<T>(),
            owners,
            fingerprints,
            values,
            in_order: true,
            retracted: HashMap::default(),
        }
    }

    pub(crate) fn typed<T: 'static>(&self) -> &[T] {
        (&*self.values as &dyn Any).downcast_ref::<Vec<T>>().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn push<T: 'static>(&mut self, owner: u32, value: T, fingerprint: u64) {
        if let Some(values) = (&mut *self.values as &mut dyn Any).downcast_mut::<Vec<T>>() {
            values.push(value);
            self.push_owner(owner, fingerprint);
        }
    }

    pub(crate) fn push_copy(&mut self, owner: u32, row: usize) {
        self.values.push_copy(row);
        self.push_owner(owner, self.fingerprints[row]);
    }

    fn push_owner(&mut self, owner: u32, fingerprint: u64) {
        self.in_order &= self.owners.last().is_none_or(|&last| last < owner);
        self.owners.push(owner);
        self.fingerprints.push(fingerprint);
    }

    /// Takes back a component. Other rows keep their numbers until the column is finished.
    pub(crate) fn retract(&mut self, owner: u32) {
        if self.retracted.is_empty() && self.owners.pop_if(|last| *last == owner).is_some() {
            self.fingerprints.pop();
            self.values.truncate(self.owners.len());
        } else {
            self.retracted.insert(owner, self.owners.len());
        }
    }

    pub(crate) fn finish(mut self) -> Self {
        let retracted = std::mem::take(&mut self.retracted);
        if !(self.in_order && retracted.is_empty()) {
            let counts =
                |row: &usize| retracted.get(&self.owners[*row]).is_none_or(|end| end <= row);
            let mut rows: Vec<_> = (0..self.owners.len()).filter(counts).collect();
            rows.sort_by_key(|&row| self.owners[row]);
            self.owners = rows.iter().map(|&row| self.owners[row]).collect();
            self.fingerprints = rows.iter().map(|&row| self.fingerprints[row]).collect();
            self.values.select(&rows);
            self.in_order = true;
        }
        self
    }

    pub(crate) fn row(&self, owner: u32) -> Option<usize> {
        self.owners.binary_search(&owner).ok()
    }
}

/// The columns of nodes, of materials or of the scene, sorted by key.
#[derive(Default)]
pub(crate) struct Store(pub(crate) Vec<Column>);

impl Store {
    pub(crate) fn column(&self, type_id: TypeId) -> Option<&Column> {
        self.0.iter().find(|column| column.type_id == type_id)
    }

    pub(super) fn all<T: 'static>(&self) -> impl ExactSizeIterator<Item = (u32, &T)> + Clone {
        let column = self.column(TypeId::of::<T>());
        let (owners, values) =
            column.map_or((&[][..], &[][..]), |found| (&found.owners, found.typed()));
        owners.iter().copied().zip(values)
    }

    pub(super) fn get<T: 'static>(&self, owner: u32) -> Option<&T> {
        let column = self.column(TypeId::of::<T>())?;
        column.typed().get(column.row(owner)?)
    }

    pub(crate) fn of(&self, owner: u32) -> impl Iterator<Item = AnyComponent<'_>> {
        self.0
            .iter()
            .filter_map(move |column| Some(AnyComponent { column, row: column.row(owner)? }))
    }
}

/// A component whose type the caller need not know. It can be serialised or downcast.
#[derive(Clone, Copy)]
pub struct AnyComponent<'a> {
    pub(crate) column: &'a Column,
    pub(crate) row: usize,
}

impl<'a> AnyComponent<'a> {
    /// Its key, type name and fields.
    pub fn schema(&self) -> &'a ComponentSchema {
        &self.column.schema
    }

    /// The component, if it is a `T`.
    pub fn downcast<T: ExtrasComponent>(&self) -> Option<&'a T> {
        self.column.values.any(self.row).downcast_ref()
    }
}

impl Serialize for AnyComponent<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = self.column.values.serializable(self.row);
        // serde writes a unit struct as `null`, which in a level means no component.
        if self.schema().ty == Type::Marker
            && serde_json::to_value(value).is_ok_and(|v| v.is_null())
        {
            return serializer.collect_map(std::iter::empty::<((), ())>());
        }
        value.serialize(serializer)
    }
}

impl fmt::Debug for AnyComponent<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let json = serde_json::to_string(self).unwrap_or_else(|error| error.to_string());
        write!(f, "{}: {json}", self.schema().key)
    }
}
