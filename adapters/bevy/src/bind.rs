//! Which Bevy component each of a level's components becomes.

use std::any::TypeId;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use bevy::ecs::world::CommandQueue;
use bevy::prelude::*;
use gltf_components::{AnyComponent, Bindings, ExtrasComponent, Level};

use crate::reflect::OfferedType;

/// A level's component that is not a Bevy `Component` itself, as the built-in ones are not.
///
/// ```
/// use bevy::prelude::*;
/// use gltf_components_bevy::Authored;
/// use gltf_components_std::sound::Sound;
///
/// fn list_sounds(sounds: Query<(&Name, &Authored<Sound>)>) {
///     for (name, sound) in &sounds {
///         println!("{name} plays {}", sound.event);
///     }
/// }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Deref, DerefMut)]
pub struct Authored<T: ExtrasComponent>(pub T);

/// Tells an `App` which of a level's components to put on entities.
///
/// [`level_component`](crate::level_component) and [`Bind`](crate::Bind) do the same for a type of
/// your own. A type that a level uses and that is
/// not bound is logged by name, as a warning.
///
/// ```
/// use bevy::prelude::*;
/// use gltf_components::extras_component;
/// use gltf_components_bevy::BindComponents;
/// use serde::{Deserialize, Serialize};
///
/// #[extras_component(key = "coin")]
/// #[derive(Component, Clone, Serialize, Deserialize)]
/// struct Coin {
///     value: u32,
/// }
///
/// App::new().bind::<Coin>();
/// ```
pub trait BindComponents: sealed::Sealed {
    /// Inserts `T` as it is.
    fn bind<T: ExtrasComponent + Component>(&mut self) -> &mut Self;

    /// Inserts an [`Authored<T>`], for a type from a crate that does not know Bevy.
    fn bind_wrapped<T: ExtrasComponent>(&mut self) -> &mut Self;
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for bevy::app::App {}
}

impl BindComponents for App {
    fn bind<T: ExtrasComponent + Component>(&mut self) -> &mut Self {
        self.world_mut().get_resource_or_init::<ComponentBindings>().bind::<T>();
        self
    }

    fn bind_wrapped<T: ExtrasComponent>(&mut self) -> &mut Self {
        self.world_mut().get_resource_or_init::<ComponentBindings>().bind_wrapped::<T>();
        self
    }
}

/// A type that derives [`Bind`](crate::Bind).
pub struct Linked(pub fn(&mut App));

inventory::collect!(Linked);

/// How to insert and remove each bound type. The bindings write to a queue, so that the game's
/// observers run on a finished hierarchy.
#[derive(Resource, Default)]
pub(crate) struct ComponentBindings {
    typed: Bindings<CommandQueue, Entity>,
    /// This and the next map are by the type's name in its schema.
    offered: HashMap<&'static str, Arc<OfferedType>>,
    ids: HashMap<String, TypeId>,
    /// The types that go on a node's primitives, in place of its own entity.
    pub(crate) for_meshes: HashSet<TypeId>,
    /// The unbound types that have been logged, so that each is logged once.
    reported: HashSet<String>,
}

impl ComponentBindings {
    fn bind<T: ExtrasComponent + Component>(&mut self) {
        self.ids.insert(T::schema().type_name, TypeId::of::<T>());
        self.typed.bind(insert::<T>, remove::<T>);
    }

    pub(crate) fn bind_wrapped<T: ExtrasComponent>(&mut self) {
        let wrap = |queue: &mut _, entity, component: T| insert(queue, entity, Authored(component));
        self.ids.insert(T::schema().type_name, TypeId::of::<T>());
        self.typed.bind(wrap, remove::<Authored<T>>);
    }

    pub(crate) fn bind_offered(&mut self, ty: Arc<OfferedType>) {
        self.ids.insert(ty.path.into(), ty.id);
        self.offered.insert(ty.path, ty);
    }

    pub(crate) fn insert(&self, queue: &mut CommandQueue, entity: Entity, it: AnyComponent<'_>) {
        match self.offered(it).zip(it.value().cloned()) {
            Some((ty, value)) => {
                queue.push(move |world: &mut World| _ = ty.insert(world, entity, value.json()));
            }
            None => self.typed.insert(queue, entity, it),
        }
    }

    pub(crate) fn remove(&self, queue: &mut CommandQueue, entity: Entity, it: AnyComponent<'_>) {
        match self.offered(it) {
            Some(ty) => queue.push(move |world: &mut World| ty.remove(world, entity)),
            None => self.typed.remove(queue, entity, it),
        }
    }

    fn offered(&self, component: AnyComponent<'_>) -> Option<Arc<OfferedType>> {
        component.value().and_then(|_| self.offered.get(&*component.schema().type_name)).cloned()
    }

    pub(crate) fn has_types_for_meshes(&self) -> bool {
        !self.for_meshes.is_empty()
    }

    pub(crate) fn is_for_meshes(&self, component: AnyComponent<'_>) -> bool {
        let id = || self.ids.get(&component.schema().type_name);
        self.has_types_for_meshes() && id().is_some_and(|id| self.for_meshes.contains(id))
    }

    /// The names of the types on a level's nodes, scene and materials that are not bound, sorted.
    pub(crate) fn unbound<'a>(&self, level: &'a Level) -> Vec<&'a str> {
        let on_materials = level.materials().flat_map(|material| material.components());
        let mut names = BTreeSet::from_iter(on_materials.map(|it| &*it.schema().type_name));
        names.extend(self.typed.unbound(level));
        names.into_iter().filter(|&name| !self.ids.contains_key(name)).collect()
    }
}

/// Logs each type that a level uses and that no entity gets.
pub(crate) fn report_unbound(world: &mut World, level: &Level) {
    let mut bindings = world.resource_mut::<ComponentBindings>();
    for name in bindings.unbound(level) {
        if bindings.reported.insert(name.into()) {
            warn!(
                "{} uses `{name}`, which no entity gets until it derives `Bind` or you call \
                 `app.bind_wrapped::<{name}>()`",
                level.path()
            );
        }
    }
}

// An observer may have despawned the entity by the time that a queued command runs.
fn insert<C: Component>(queue: &mut CommandQueue, entity: Entity, component: C) {
    queue.push(move |world: &mut World| {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.insert(component);
        }
    });
}

fn remove<C: Component>(queue: &mut CommandQueue, entity: Entity) {
    queue.push(move |world: &mut World| {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.remove::<C>();
        }
    });
}
