//! Copies components out of a Bevy scene, by reflection.

use std::any::TypeId;

use bevy::ecs::component::{ComponentCloneBehavior, ComponentInfo};
use bevy::ecs::entity::EntityMapper;
use bevy::prelude::*;
use bevy::reflect::{ReflectFromReflect, TypeRegistry};

/// An entity of a scene that Bevy's glTF loader made.
#[derive(Clone, Copy)]
pub(crate) struct SceneEntity<'a> {
    scene: &'a World,
    entity: EntityRef<'a>,
}

impl<'a> SceneEntity<'a> {
    pub(crate) fn new(scene: &'a World, entity: Entity) -> Option<Self> {
        Some(Self { scene, entity: scene.get_entity(entity).ok()? })
    }

    /// Returns another entity of the same scene.
    pub(crate) fn other_entity(self, entity: Entity) -> Option<Self> {
        Self::new(self.scene, entity)
    }

    pub(crate) fn id(self) -> Entity {
        self.entity.id()
    }

    pub(crate) fn get<C: Component>(self) -> Option<&'a C> {
        self.entity.get()
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        self.get::<Children>()
            .into_iter()
            .flatten()
            .filter_map(move |&child| self.other_entity(child))
    }

    /// Returns the components to copy: those that Bevy's own spawner would copy, except the
    /// hierarchy.
    fn components(&self) -> impl Iterator<Item = (TypeId, &ComponentInfo)> {
        let ids = self.entity.archetype().iter_components();
        ids.filter_map(|id| self.scene.components().get_info(id))
            .filter(|info| !matches!(info.clone_behavior(), ComponentCloneBehavior::Ignore))
            .filter_map(|info| Some((info.type_id()?, info)))
            .filter(|(id, _)| ![TypeId::of::<ChildOf>(), TypeId::of::<Children>()].contains(id))
    }
}

/// Copies components from a scene into the game's world.
pub(crate) struct ComponentCopier<'a> {
    pub(crate) world: &'a mut World,
    pub(crate) registry: &'a TypeRegistry,
    pub(crate) mapper: &'a mut dyn EntityMapper,
}

impl ComponentCopier<'_> {
    /// Gives `target` the components of `source`. `previous` is the same entity in the last export.
    /// Only what differs from it is applied, so the game's changes to the rest stay.
    pub(crate) fn copy(
        &mut self,
        previous: Option<SceneEntity<'_>>,
        source: SceneEntity<'_>,
        target: Entity,
        except: &[TypeId],
    ) {
        for (id, _) in previous.iter().flat_map(SceneEntity::components) {
            if !source.entity.contains_type_id(id)
                && let Some(component) = self.registry.get_type_data::<ReflectComponent>(id)
                && let Ok(mut entity) = self.world.get_entity_mut(target)
            {
                component.remove(&mut entity);
            }
        }
        for (id, info) in source.components().filter(|(id, _)| !except.contains(id)) {
            if self.copy_component(id, previous, source, target).is_none() {
                let name = info.name();
                warn_once!(
                    "cannot copy {name} into a level: is Bevy's `reflect_auto_register` on?"
                );
            }
        }
    }

    /// Copies one component. Returns `None` if its type cannot be reflected.
    fn copy_component(
        &mut self,
        id: TypeId,
        previous: Option<SceneEntity<'_>>,
        source: SceneEntity<'_>,
        target: Entity,
    ) -> Option<()> {
        let component = self.registry.get_type_data::<ReflectComponent>(id)?;
        let value = component.reflect(source.entity)?;
        let old = previous.and_then(|previous| component.reflect(previous.entity));
        if old.is_some_and(|old| old.reflect_partial_eq(value) == Some(true)) {
            return Some(());
        }
        let rebuild = || self.registry.get_type_data::<ReflectFromReflect>(id)?.from_reflect(value);
        let mut value = value.reflect_clone().ok().or_else(rebuild)?;
        component.map_entities(&mut *value, self.mapper);
        if let Ok(mut entity) = self.world.get_entity_mut(target) {
            component.insert(&mut entity, &*value, self.registry);
        }
        Some(())
    }
}
