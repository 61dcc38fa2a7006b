//! Offers reflected components in Blender, and puts them on entities.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::Arc;

use bevy::asset::UntypedHandle;
use bevy::prelude::*;
use bevy::reflect::{ReflectFromReflect, TypeRegistration, TypeRegistry};
use gltf_components::schema::{ComponentSchema, Manifest};
use gltf_components::{CheckedValue, Context, NodeRef, Problem, Registry};
use heck::ToSnakeCase;
use serde_json::Value;

use super::component::ReflectedComponent;
use super::form::{AuthoredForm, Describer, Surroundings, docs};
use crate::levels::FindLevels;

/// Which reflected types a game has asked for.
#[derive(Clone)]
pub(crate) enum Offer {
    One { id: TypeId, register: fn(&mut TypeRegistry), key: Option<String> },
    Matching(Arc<dyn Fn(&str) -> bool + Send + Sync>),
}

impl Offer {
    /// Adds the types to `registry`, and returns them. Those that are named come first, and the
    /// rest by their paths, so that the order of registration decides no key.
    pub(crate) fn resolve(
        offers: &[Self],
        types: &mut TypeRegistry,
        registry: &mut Registry,
    ) -> Vec<Arc<OfferedType>> {
        let mut offered = Vec::new();
        for offer in offers {
            let Self::One { id, register, key } = offer else { continue };
            register(types);
            let Some(ty) = types.get(*id) else { continue };
            match OfferedType::add(ty, key.as_deref(), types, registry) {
                Ok(ty) => offered.push(ty),
                Err(why) => error!("cannot offer `{}`: {why}", ty.type_info().type_path()),
            }
        }
        let path = |ty: &TypeRegistration| ty.type_info().type_path();
        let mut matching = Vec::from_iter(types.iter().filter(|&ty| {
            let matches =
                |offer: &Self| matches!(offer, Self::Matching(filter) if filter(path(ty)));
            ty.contains::<ReflectComponent>()
                && !ty.contains::<ReflectResource>()
                && offers.iter().any(matches)
                && !registry.schemas().any(|schema| schema.type_name == path(ty))
        }));
        matching.sort_by_key(|&ty| path(ty));
        for ty in matching {
            match OfferedType::add(ty, None, types, registry) {
                Ok(ty) => offered.push(ty),
                Err(why) => debug!("`{}` is not offered: {why}", path(ty)),
            }
        }
        offered
    }
}

/// A reflected component that levels can have.
pub(crate) struct OfferedType {
    pub(crate) id: TypeId,
    pub(crate) path: &'static str,
    /// Whether the game has left the choice of its key to this crate.
    has_chosen_key: bool,
    form: AuthoredForm,
    functions: ReflectComponent,
    from_reflect: ReflectFromReflect,
}

/// The reflected components of an entity as the artist last had them.
#[derive(Component, Default)]
struct LastAuthored(HashMap<TypeId, AuthoredValue>);

struct AuthoredValue {
    value: ReflectedComponent,
    /// What the entity had of that type before, such as the `PointLight` from the file.
    base: Option<ReflectedComponent>,
}

impl OfferedType {
    fn add(
        ty: &TypeRegistration,
        key: Option<&str>,
        types: &TypeRegistry,
        registry: &mut Registry,
    ) -> Result<Arc<Self>, String> {
        let info = ty.type_info();
        let offered = Arc::new(Self {
            id: ty.type_id(),
            path: info.type_path(),
            has_chosen_key: key.is_none(),
            functions: ty.data().cloned().ok_or("it needs `#[reflect(Component)]`")?,
            from_reflect: ty.data().cloned().ok_or("it does not implement `FromReflect`")?,
            form: Describer::new(types)
                .describe(Some(info), None)
                .map_err(|inner| format!("`{inner}` cannot be authored"))?,
        });
        let mut add = |key: &str| {
            let mut schema = ComponentSchema::new(key, offered.form.schema());
            (schema.type_name, schema.description) = (offered.path.into(), docs!(info));
            let ty = offered.clone();
            let check = move |value: &CheckedValue, _: &mut Context<'_>| ty.check(value);
            registry.add_schema_with(schema, check).map(drop).map_err(|why| why.to_string())
        };
        let names = info.type_path_table();
        let short = names.short_path().to_snake_case();
        match key {
            Some(key) => add(key),
            None => add(&short)
                .or_else(|_| add(&format!("{}_{short}", names.crate_name().unwrap_or("_")))),
        }?;
        Ok(offered)
    }

    /// Refuses a chosen key that differs from the one in the last manifest, since levels would lose
    /// the component. That happens when a component with the same name comes or goes.
    pub(crate) fn check_key(&self, last: &Manifest, registry: &Registry) -> Result<(), String> {
        let is_own = |schema: &&ComponentSchema| schema.type_name == self.path;
        match last.components().iter().find(is_own).zip(registry.schemas().find(is_own)) {
            Some((old, new)) if self.has_chosen_key && old.key != new.key => Err(format!(
                "the key of `{}` would change from `{old}` to `{new}`, and levels would lose it. \
                 Keep the old one with `offer_as(\"{old}\")`, and give any other component that has \
                 it another. Or choose `offer_as(\"{new}\")`, and add it again in Blender",
                self.path,
                old = old.key,
                new = new.key,
            )),
            _ => Ok(()),
        }
    }

    fn build(&self, json: &Value, around: &dyn Surroundings) -> Option<ReflectedComponent> {
        let value = self.from_reflect.from_reflect(&*self.form.read(json, around)?)?;
        Some(ReflectedComponent { value, functions: self.functions.clone() })
    }

    /// Refuses what the schema allows and the type does not, such as a direction of length zero.
    fn check(&self, value: &CheckedValue) -> Result<(), Problem> {
        let built = self.build(value.json(), &Nowhere).map(drop);
        built.ok_or_else(|| {
            Problem::error("invalid-value", format!("this is no valid `{}`", self.path))
        })
    }

    /// Inserts the component. If the entity has it from an earlier export, only the fields that the
    /// artist has changed are set. If it has it from elsewhere, only those that are not at their
    /// default are. Returns `None` if the entity is gone.
    pub(crate) fn insert(&self, world: &mut World, entity: Entity, json: &Value) -> Option<()> {
        let mut value = self.build(json, &InWorld { world, entity })?;
        let types = world.resource::<AppTypeRegistry>().clone();
        let types = types.read();
        let default = types.get_type_data::<ReflectDefault>(self.id).map(ReflectDefault::default);
        let default = default.filter(|_| matches!(self.form, AuthoredForm::Struct(_)));
        let (old, base) = match self.take_last(world, entity) {
            Some(last) => (Some(last.value), last.base),
            None => {
                let entity = world.get_entity(entity).ok().filter(|_| default.is_some());
                (None, entity.and_then(|entity| ReflectedComponent::of(entity, self.id, &types)))
            }
        };
        if let Some((base, default)) = base.as_ref().zip(default) {
            value = base.patched([&*default, &*value.value], &types)?;
        }
        if old.and_then(|old| value.merge(&old, world, entity, &types)).is_none() {
            value.insert(world, entity, &types);
        }
        let mut entity = world.get_entity_mut(entity).ok()?;
        let mut last = entity.entry::<LastAuthored>().or_default().into_mut();
        last.0.insert(self.id, AuthoredValue { value, base });
        Some(())
    }

    pub(crate) fn remove(&self, world: &mut World, entity: Entity) {
        let types = world.resource::<AppTypeRegistry>().clone();
        match self.take_last(world, entity) {
            Some(AuthoredValue { value, base: Some(base) }) => {
                base.merge(&value, world, entity, &types.read());
            }
            Some(AuthoredValue { value, base: None }) => value.remove(world, entity),
            None => {}
        }
    }

    /// Returns `loaded`, which is the level's value, with what the game has changed since. It is
    /// `None` if such a change cannot be written.
    pub(crate) fn tuned(
        &self,
        world: &World,
        entity: EntityRef<'_>,
        loaded: &Value,
    ) -> Option<Value> {
        let last = entity.get::<LastAuthored>().and_then(|last| last.0.get(&self.id));
        let Some((last, now)) = last.zip(self.functions.reflect(entity)) else {
            return Some(loaded.clone());
        };
        let refer = |entity| Some(world.node_of(entity)?.reference());
        let values = [&*last.value.value, now].map(PartialReflect::as_partial_reflect);
        self.form.write_changes(values, loaded, &refer)
    }

    fn take_last(&self, world: &mut World, entity: Entity) -> Option<AuthoredValue> {
        world.get_mut::<LastAuthored>(entity)?.0.remove(&self.id)
    }
}

/// For a value that is built only to be checked.
struct Nowhere;

impl Surroundings for Nowhere {
    fn entity(&self, _: &NodeRef) -> Option<Entity> {
        Some(Entity::PLACEHOLDER)
    }

    fn handle(&self, asset: TypeId, _: &str) -> UntypedHandle {
        UntypedHandle::default_for_type(asset)
    }
}

/// For a value that goes on `entity`.
struct InWorld<'a> {
    world: &'a World,
    entity: Entity,
}

impl Surroundings for InWorld<'_> {
    fn entity(&self, reference: &NodeRef) -> Option<Entity> {
        self.world.follow(self.entity, reference)
    }

    fn handle(&self, asset: TypeId, path: &str) -> UntypedHandle {
        let path = self.world.asset_path(self.entity, path);
        self.world.resource::<AssetServer>().load_builder().load_erased(asset, path)
    }
}
