//! Copies a reflected component to an entity, whole or only where the artist changed it.

use std::any::TypeId;
use std::sync::Arc;

use bevy::asset::StrongHandle;
use bevy::ecs::entity::EntityMapper;
use bevy::prelude::*;
use bevy::reflect::{ReflectFromReflect, ReflectMut, ReflectRef, TypeRegistry};

/// A component of any reflected type.
pub(crate) struct ReflectedComponent {
    pub(crate) value: Box<dyn Reflect>,
    pub(super) functions: ReflectComponent,
}

impl ReflectedComponent {
    /// Clones a component of an entity. Returns `None` if its type cannot be reflected.
    pub(crate) fn of(entity: EntityRef<'_>, id: TypeId, registry: &TypeRegistry) -> Option<Self> {
        let functions = registry.get_type_data::<ReflectComponent>(id)?.clone();
        Some(Self { value: clone(functions.reflect(entity)?, registry)?, functions })
    }

    pub(crate) fn is_same_type(&self, other: &Self) -> bool {
        self.value.as_any().type_id() == other.value.as_any().type_id()
    }

    pub(crate) fn is_on(&self, world: &World, entity: Entity) -> bool {
        world.get_entity(entity).is_ok_and(|entity| self.functions.contains(entity))
    }

    /// Returns a copy with each field in which `new` differs from `old` taken from `new`.
    pub(super) fn patched(
        &self,
        [old, new]: [&dyn Reflect; 2],
        registry: &TypeRegistry,
    ) -> Option<Self> {
        let mut value = clone(&*self.value, registry)?;
        let [old, new] = [old, new].map(PartialReflect::as_partial_reflect);
        merge_fields(value.as_partial_reflect_mut(), old, new, registry);
        Some(Self { value, functions: self.functions.clone() })
    }

    /// Returns a copy that names other entities.
    pub(crate) fn mapped(
        &self,
        mapper: &mut dyn EntityMapper,
        registry: &TypeRegistry,
    ) -> Option<Self> {
        let mut value = clone(&*self.value, registry)?;
        self.functions.map_entities(&mut *value, mapper);
        Some(Self { value, functions: self.functions.clone() })
    }

    // An observer can despawn the entity between any two of these calls.
    pub(crate) fn insert(&self, world: &mut World, entity: Entity, registry: &TypeRegistry) {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            self.functions.insert(&mut entity, self.value.as_partial_reflect(), registry);
        }
    }

    pub(crate) fn remove(&self, world: &mut World, entity: Entity) {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            self.functions.remove(&mut entity);
        }
    }

    /// Sets the fields in which it differs from `old`, and leaves the rest as the game has them.
    /// Returns `None` if the entity lacks the component.
    pub(crate) fn merge(
        &self,
        old: &Self,
        world: &mut World,
        entity: Entity,
        registry: &TypeRegistry,
    ) -> Option<()> {
        let current = self.functions.reflect(world.get_entity(entity).ok()?)?;
        let mut value = clone(current, registry)?;
        let [old, new] = [old, self].map(|it| it.value.as_partial_reflect());
        // It is inserted again, because an immutable component cannot be changed in place.
        if merge_fields(value.as_partial_reflect_mut(), old, new, registry) {
            Self { value, functions: self.functions.clone() }.insert(world, entity, registry);
        }
        Some(())
    }
}

fn clone(value: &dyn Reflect, registry: &TypeRegistry) -> Option<Box<dyn Reflect>> {
    value.reflect_clone().ok().or_else(|| {
        let rebuild = registry.get_type_data::<ReflectFromReflect>(value.as_any().type_id())?;
        rebuild.from_reflect(value.as_partial_reflect())
    })
}

/// Copies to `current` what differs between `old` and `new`. Returns whether anything does.
fn merge_fields(
    current: &mut dyn PartialReflect,
    old: &dyn PartialReflect,
    new: &dyn PartialReflect,
    registry: &TypeRegistry,
) -> bool {
    let equal = old.reflect_partial_eq(new);
    if equal == Some(true) {
        return false;
    }
    // Half of the game's colour and half of the artist's would be nobody's.
    let is_one_value =
        matches!(new.reflect_crate_name(), Some("glam" | "bevy_color" | "bevy_math"));
    let is_divisible =
        !is_one_value && variant(old) == variant(new) && variant(current) == variant(new);
    if is_divisible && field(new, 0).is_some() {
        let mut differs = false;
        for (at, (old, new)) in (0..).map_while(|at| field(old, at).zip(field(new, at))).enumerate()
        {
            let current = field_mut(current, at);
            differs |= current.is_some_and(|current| merge_fields(current, old, new, registry));
        }
        return differs;
    }
    // Of a type that cannot be compared, Bevy's loader only ever makes the default.
    if equal.is_none() && matches!(new.reflect_ref(), ReflectRef::Opaque(_)) {
        let handles = [old, new].map(|it| it.try_downcast_ref::<Arc<StrongHandle>>());
        if !matches!(handles, [Some(old), Some(new)] if !Arc::ptr_eq(old, new)) {
            return false;
        }
    }
    let value = new.try_as_reflect().and_then(|new| clone(new, registry));
    current.try_as_reflect_mut().zip(value).is_some_and(|(current, it)| current.set(it).is_ok())
}

fn variant(value: &dyn PartialReflect) -> Option<usize> {
    value.reflect_ref().as_enum().ok().map(|value| value.variant_index())
}

/// A field of a struct, a tuple or an enum. The items of a list are not fields.
pub(super) fn field(value: &dyn PartialReflect, at: usize) -> Option<&dyn PartialReflect> {
    match value.reflect_ref() {
        ReflectRef::Struct(value) => value.field_at(at),
        ReflectRef::TupleStruct(value) => value.field(at),
        ReflectRef::Tuple(value) => value.field(at),
        ReflectRef::Enum(value) => value.field_at(at),
        _ => None,
    }
}

fn field_mut(value: &mut dyn PartialReflect, at: usize) -> Option<&mut dyn PartialReflect> {
    match value.reflect_mut() {
        ReflectMut::Struct(value) => value.field_at_mut(at),
        ReflectMut::TupleStruct(value) => value.field_mut(at),
        ReflectMut::Tuple(value) => value.field_mut(at),
        ReflectMut::Enum(value) => value.field_at_mut(at),
        _ => None,
    }
}

/// Calls `visit` with the inside of each strong handle in a value, whatever its type of asset.
pub(crate) fn visit_handles(
    value: &mut dyn PartialReflect,
    visit: &mut impl FnMut(&mut Arc<StrongHandle>),
) {
    if let Some(handle) = value.try_downcast_mut() {
        return visit(handle);
    }
    for at in 0.. {
        let part = match value.reflect_mut() {
            ReflectMut::List(list) => list.get_mut(at),
            _ => field_mut(value, at),
        };
        let Some(part) = part else { return };
        visit_handles(part, visit);
    }
}
