//! A list of components whose type the loader does not know.

use std::any::Any;

use crate::value::CheckedValue;

/// A `Vec<T>` whose `T` is not known. It is compiled again for every component, so it stays small.
pub(crate) trait Values: Any + Send + Sync {
    fn any(&self, row: usize) -> &dyn Any;
    /// Moves the values of `other` here. Panics unless they are of the same type.
    fn append(&mut self, other: &mut dyn Values);
    /// Adds a copy of a row to `other`. Panics unless that is of the same type.
    fn copy_into(&self, row: usize, other: &mut dyn Values);
    fn swap(&mut self, a: usize, b: usize);

    #[cfg(feature = "hecs")]
    fn hecs_add(&self, row: usize, builder: &mut hecs::EntityBuilder);
    #[cfg(feature = "hecs")]
    fn hecs_remove(&self, world: &mut hecs::World, entity: hecs::Entity);
    #[cfg(feature = "hecs")]
    fn hecs_declare(&self, batch: &mut hecs::ColumnBatchType);
    #[cfg(feature = "hecs")]
    fn hecs_fill(&self, rows: &[usize], batch: &hecs::ColumnBatchBuilder);
    /// A list of the one value that an entity has now.
    #[cfg(feature = "hecs")]
    fn hecs_read(&self, world: &hecs::World, entity: hecs::Entity) -> Option<Box<dyn Values>>;
}

const ONE_TYPE: &str = "a column holds values of one type";

impl dyn Values {
    pub(crate) fn typed_mut<T: 'static>(&mut self) -> &mut Vec<T> {
        self.downcast_mut()
    }

    pub(super) fn typed<T: 'static>(&self) -> &[T] {
        let list: &dyn Any = self.with_properties().map_or(self, |it| &*it.values);
        list.downcast_ref::<Vec<T>>().expect(ONE_TYPE)
    }

    /// The properties that a row was built from, if the list keeps them.
    pub(super) fn properties(&self, row: usize) -> Option<&CheckedValue> {
        Some(&self.with_properties()?.properties[row])
    }

    fn with_properties(&self) -> Option<&WithProperties> {
        (self as &dyn Any).downcast_ref()
    }

    fn downcast_mut<L: 'static>(&mut self) -> &mut L {
        (self as &mut dyn Any).downcast_mut().expect(ONE_TYPE)
    }
}

impl<T: Clone + Send + Sync + 'static> Values for Vec<T> {
    fn any(&self, row: usize) -> &dyn Any {
        &self[row]
    }

    fn append(&mut self, other: &mut dyn Values) {
        Vec::append(self, other.typed_mut());
    }

    fn copy_into(&self, row: usize, other: &mut dyn Values) {
        other.typed_mut().push(self[row].clone());
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.as_mut_slice().swap(a, b);
    }

    #[cfg(feature = "hecs")]
    fn hecs_add(&self, row: usize, builder: &mut hecs::EntityBuilder) {
        builder.add(self[row].clone());
    }

    #[cfg(feature = "hecs")]
    fn hecs_remove(&self, world: &mut hecs::World, entity: hecs::Entity) {
        // The game may have removed the component already.
        _ = world.remove_one::<T>(entity);
    }

    #[cfg(feature = "hecs")]
    fn hecs_declare(&self, batch: &mut hecs::ColumnBatchType) {
        batch.add::<T>();
    }

    #[cfg(feature = "hecs")]
    fn hecs_fill(&self, rows: &[usize], batch: &hecs::ColumnBatchBuilder) {
        let mut writer = batch.writer::<T>().expect("the batch was declared with this type");
        // A batch that is left short fails when it is built.
        rows.iter().for_each(|&row| _ = writer.push(self[row].clone()));
    }

    #[cfg(feature = "hecs")]
    fn hecs_read(&self, world: &hecs::World, entity: hecs::Entity) -> Option<Box<dyn Values>> {
        Some(Box::new(vec![T::clone(&*world.get::<&T>(entity).ok()?)]))
    }
}

/// Stands in for the Rust type of a component that has none.
#[derive(Clone)]
pub(crate) struct Untyped;

/// Values that cannot be serialised, each with the properties that it was built from.
pub(crate) struct WithProperties {
    values: Box<dyn Values>,
    properties: Vec<CheckedValue>,
}

impl WithProperties {
    pub(super) fn new(values: Box<dyn Values>) -> Self {
        Self { values, properties: Vec::new() }
    }

    /// Adds a value to `list`, which must be one of these.
    pub(crate) fn push<T: 'static>(list: &mut dyn Values, value: T, properties: CheckedValue) {
        let list: &mut Self = list.downcast_mut();
        list.values.typed_mut().push(value);
        list.properties.push(properties);
    }
}

impl Values for WithProperties {
    fn any(&self, row: usize) -> &dyn Any {
        self.values.any(row)
    }

    fn append(&mut self, other: &mut dyn Values) {
        let other: &mut Self = other.downcast_mut();
        self.values.append(&mut *other.values);
        self.properties.append(&mut other.properties);
    }

    fn copy_into(&self, row: usize, other: &mut dyn Values) {
        let other: &mut Self = other.downcast_mut();
        self.values.copy_into(row, &mut *other.values);
        other.properties.push(self.properties[row].clone());
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.values.swap(a, b);
        Values::swap(&mut self.properties, a, b);
    }

    #[cfg(feature = "hecs")]
    fn hecs_add(&self, row: usize, builder: &mut hecs::EntityBuilder) {
        self.values.hecs_add(row, builder);
    }

    #[cfg(feature = "hecs")]
    fn hecs_remove(&self, world: &mut hecs::World, entity: hecs::Entity) {
        self.values.hecs_remove(world, entity);
    }

    #[cfg(feature = "hecs")]
    fn hecs_declare(&self, batch: &mut hecs::ColumnBatchType) {
        self.values.hecs_declare(batch);
    }

    #[cfg(feature = "hecs")]
    fn hecs_fill(&self, rows: &[usize], batch: &hecs::ColumnBatchBuilder) {
        self.values.hecs_fill(rows, batch);
    }

    /// There is no way from a value back to its properties.
    #[cfg(feature = "hecs")]
    fn hecs_read(&self, _: &hecs::World, _: hecs::Entity) -> Option<Box<dyn Values>> {
        None
    }
}
