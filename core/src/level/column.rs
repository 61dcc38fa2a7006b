//! Components stored by type, each type in one `Vec`.

use std::any::{Any, TypeId};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::values::{Untyped, Values, WithProperties};
use crate::ids::{ComponentId, IdVec};
use crate::schema::{ComponentSchema, ExtrasComponent, Type};
use crate::value::CheckedValue;

/// What a level needs to know about a component in order to store it.
pub(crate) struct ComponentType {
    pub(crate) schema: ComponentSchema,
    pub(crate) type_id: TypeId,
    /// Makes an empty list, with room for that many components.
    pub(crate) new_values: fn(usize) -> Box<dyn Values>,
    /// What to write when the component in a row is serialised.
    serializable: fn(&dyn Values, usize) -> &dyn erased_serde::Serialize,
}

impl ComponentType {
    pub(crate) fn new<T: ExtrasComponent>(schema: ComponentSchema) -> Self {
        Self {
            schema,
            type_id: TypeId::of::<T>(),
            new_values: |room| Box::new(Vec::<T>::with_capacity(room)),
            serializable: |values, row| &values.typed::<T>()[row],
        }
    }

    /// A type that is stored with its properties, which are serialised in its place.
    pub(crate) fn with_properties<T: Clone + Send + Sync + 'static>(
        schema: ComponentSchema,
    ) -> Self {
        Self {
            schema,
            type_id: TypeId::of::<T>(),
            new_values: |room| {
                Box::new(WithProperties::new(Box::new(Vec::<T>::with_capacity(room))))
            },
            serializable: |values, row| values.properties(row).expect("the list keeps them"),
        }
    }

    /// Whether it has a Rust type. One that was added from a schema has none.
    pub(crate) fn is_typed(&self) -> bool {
        self.type_id != TypeId::of::<Untyped>()
    }

    /// Whether `other` is the same component, perhaps in another registry.
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.type_id == other.type_id && self.schema.key == other.schema.key
    }
}

/// The components of one type. `O` says what each is on: a node, a material, or `()` for the scene.
pub(crate) struct Column<O> {
    /// The owner of each row, in ascending order.
    pub(crate) owners: Vec<O>,
    pub(crate) rows: Rows,
}

/// A column without its owners, so that an [`AnyComponent`] needs no type parameter.
pub(crate) struct Rows {
    pub(crate) ty: Arc<ComponentType>,
    pub(crate) values: Box<dyn Values>,
    /// A hash of all that each row's build read. Equal fingerprints mean an equal component.
    fingerprints: Vec<u64>,
}

#[cfg(feature = "hecs")]
impl Rows {
    /// One row, with the component of this type that an entity has now.
    pub(crate) fn in_hecs(&self, world: &hecs::World, entity: hecs::Entity) -> Option<Self> {
        let values = self.values.hecs_read(world, entity)?;
        Some(Self { ty: self.ty.clone(), values, fingerprints: vec![0] })
    }
}

impl<O: Copy + Ord> Column<O> {
    fn new(ty: &Arc<ComponentType>, room: usize) -> Self {
        let (values, fingerprints) = ((ty.new_values)(room), Vec::with_capacity(room));
        Self {
            owners: Vec::with_capacity(room),
            rows: Rows { ty: ty.clone(), values, fingerprints },
        }
    }

    /// Adds a component, which leaves its `value` empty.
    fn push(&mut self, owner: O, component: &mut NewComponent<'_>) {
        self.owners.push(owner);
        self.rows.values.append(&mut *component.value);
        self.rows.fingerprints.push(component.fingerprint);
    }

    /// Adds a copy of the component in a `row` of `values`.
    fn push_copy(&mut self, owner: O, values: &dyn Values, row: usize, fingerprint: u64) {
        self.owners.push(owner);
        values.copy_into(row, &mut *self.rows.values);
        self.rows.fingerprints.push(fingerprint);
    }

    /// A copy of this column with `changes` made, which are sorted by owner.
    fn changed(&self, changes: &mut [Change<'_, O>]) -> Self {
        let mut column = Self::new(&self.rows.ty, self.owners.len());
        let copy = |column: &mut Self, rows: Range<usize>| {
            for row in rows {
                let fingerprint = self.rows.fingerprints[row];
                column.push_copy(self.owners[row], &*self.rows.values, row, fingerprint);
            }
        };
        let mut next_row = 0;
        for (_, owner, new) in changes {
            copy(&mut column, next_row..self.owners.partition_point(|other| other < owner));
            next_row = self.owners.partition_point(|other| other <= owner);
            if let Some(new) = new {
                column.push(*owner, new);
            }
        }
        copy(&mut column, next_row..self.owners.len());
        column
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (O, AnyComponent<'_>)> {
        self.owners.iter().enumerate().map(|(row, &owner)| (owner, self.at(row)))
    }

    pub(crate) fn get(&self, owner: O) -> Option<AnyComponent<'_>> {
        Some(self.at(self.owners.binary_search(&owner).ok()?))
    }

    /// As [`get`](Self::get), but quicker if the component is in the row `guess`.
    pub(crate) fn get_near(&self, owner: O, guess: usize) -> Option<AnyComponent<'_>> {
        if self.owners.get(guess) == Some(&owner) { Some(self.at(guess)) } else { self.get(owner) }
    }

    fn at(&self, row: usize) -> AnyComponent<'_> {
        AnyComponent { rows: &self.rows, row }
    }

    /// Sorts the rows by owner. The type of the values is not known, so they can only be swapped.
    fn sort(&mut self) {
        let mut sources = Vec::from_iter(0..self.owners.len());
        sources.sort_by_key(|&row| self.owners[row]);
        // Each cycle of the permutation is followed once, and its rows are marked as in place.
        for start in 0..sources.len() {
            let mut row = start;
            while sources[row] != start {
                let source = std::mem::replace(&mut sources[row], row);
                self.owners.swap(row, source);
                self.rows.fingerprints.swap(row, source);
                self.rows.values.swap(row, source);
                row = source;
            }
            sources[row] = row;
        }
    }
}

/// The columns of one kind of owner, sorted by key. None is empty.
#[derive(Clone)]
pub(crate) struct Columns<O>(pub(crate) Vec<Arc<Column<O>>>);

/// The component of one type that an owner is to have, or `None` if it is to have none.
pub(crate) type Change<'a, O> = (&'a Arc<ComponentType>, O, Option<NewComponent<'a>>);

impl<O: Copy + Ord> Columns<O> {
    pub(crate) fn column(&self, ty: &ComponentType) -> Option<&Column<O>> {
        self.0.iter().find(|column| column.rows.ty.is(ty)).map(Arc::as_ref)
    }

    /// Makes the changes in copies of their columns, which other levels may share. That leaves the
    /// `value` of each new component empty.
    pub(crate) fn replace(&mut self, changes: &mut [Change<'_, O>]) {
        if changes.is_empty() {
            return;
        }
        changes.sort_unstable_by(|a, b| (&a.0.schema.key, a.1).cmp(&(&b.0.schema.key, b.1)));
        for changes in changes.chunk_by_mut(|a, b| Arc::ptr_eq(a.0, b.0)) {
            let ty = changes[0].0;
            let position = self.0.iter().position(|it| Arc::ptr_eq(&it.rows.ty, ty));
            let position = position.unwrap_or_else(|| self.add_empty(ty));
            self.0[position] = Arc::new(self.0[position].changed(changes));
            if self.0[position].owners.is_empty() {
                self.0.remove(position);
            }
        }
    }

    /// Adds a column without rows, and returns its position.
    #[cold]
    fn add_empty(&mut self, ty: &Arc<ComponentType>) -> usize {
        let position = self.0.partition_point(|it| it.rows.ty.schema.key < ty.schema.key);
        self.0.insert(position, Arc::new(Column::new(ty, 0)));
        position
    }

    /// The owners that have a `T`, and the `T` of each.
    pub(super) fn typed<T: 'static>(&self) -> (&[O], &[T]) {
        let column = self.0.iter().find(|column| column.rows.ty.type_id == TypeId::of::<T>());
        column.map_or((&[], &[]), |column| (&column.owners, column.rows.values.typed()))
    }

    pub(super) fn get<T: 'static>(&self, owner: O) -> Option<&T> {
        let (owners, values) = self.typed();
        Some(&values[owners.binary_search(&owner).ok()?])
    }

    pub(super) fn of(&self, owner: O) -> impl Iterator<Item = AnyComponent<'_>> {
        self.0.iter().filter_map(move |column| column.get(owner))
    }
}

/// [`Columns`] during a load, when their rows may still be out of order.
pub(crate) struct ColumnsBuilder<O>(IdVec<ComponentId, Option<Column<O>>>);

impl<O: Copy + Ord> ColumnsBuilder<O> {
    pub(crate) fn new(components: usize) -> Self {
        Self((0..components).map(|_| None).collect())
    }

    /// Starts a column with room for `rows`, which spares copying it as it grows.
    pub(crate) fn reserve(&mut self, id: ComponentId, ty: &Arc<ComponentType>, rows: usize) {
        self.0[id].get_or_insert_with(|| Column::new(ty, rows));
    }

    /// Adds a component, which leaves its `value` empty.
    pub(crate) fn push(&mut self, owner: O, component: &mut NewComponent<'_>) {
        self.column_for(component).push(owner, component);
    }

    pub(crate) fn push_copy(&mut self, owner: O, component: &NewComponent<'_>) {
        self.column_for(component).push_copy(owner, &*component.value, 0, component.fingerprint);
    }

    fn column_for(&mut self, component: &NewComponent<'_>) -> &mut Column<O> {
        self.0[component.id].get_or_insert_with(|| Column::new(component.ty, 0))
    }

    pub(crate) fn finish(self) -> Columns<O> {
        let mut columns = Vec::from_iter(self.0.into_iter().flatten());
        columns.retain(|column| !column.owners.is_empty());
        columns.iter_mut().filter(|column| !column.owners.is_sorted()).for_each(Column::sort);
        let has_no_repeat = |column: &Column<O>| column.owners.is_sorted_by(|a, b| a < b);
        debug_assert!(columns.iter().all(has_no_repeat), "an owner has one component of a type");
        debug_assert!(columns.is_sorted_by_key(|column| &column.rows.ty.schema.key));
        Columns(columns.into_iter().map(Arc::new).collect())
    }
}

/// A component that has been built, and is in no column yet.
pub(crate) struct NewComponent<'a> {
    pub(crate) id: ComponentId,
    pub(crate) ty: &'a Arc<ComponentType>,
    /// A list of the one value. Unlike a box, it can be used again, so a build need not allocate.
    pub(crate) value: Box<dyn Values>,
    pub(crate) fingerprint: u64,
}

impl Clone for NewComponent<'_> {
    fn clone(&self) -> Self {
        let mut value = (self.ty.new_values)(1);
        self.value.copy_into(0, &mut *value);
        Self { value, ..*self }
    }
}

/// A component whose type the caller need not know. It can be serialised or downcast.
#[derive(Clone, Copy)]
pub struct AnyComponent<'a> {
    pub(crate) rows: &'a Rows,
    pub(crate) row: usize,
}

impl<'a> AnyComponent<'a> {
    /// Its key, type name and fields.
    pub fn schema(&self) -> &'a ComponentSchema {
        &self.rows.ty.schema
    }

    /// The component, if it is a `T`.
    pub fn downcast<T: 'static>(&self) -> Option<&'a T> {
        self.as_any().downcast_ref()
    }

    /// Its properties, if it was added from a [schema](crate::Registry::add_schema) or is of a
    /// [foreign type](crate::Registry::add_foreign).
    pub fn value(&self) -> Option<&'a CheckedValue> {
        self.rows.values.properties(self.row)
    }

    pub(crate) fn as_any(self) -> &'a dyn Any {
        self.rows.values.any(self.row)
    }

    /// A hash of all that it was built from. Of two loads, equal ones mean an equal component.
    pub fn fingerprint(self) -> u64 {
        self.rows.fingerprints[self.row]
    }
}

impl Serialize for AnyComponent<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = (self.rows.ty.serializable)(&*self.rows.values, self.row);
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
