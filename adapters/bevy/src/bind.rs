//! Which Bevy component each of a level's components becomes.

use std::any::{TypeId, type_name};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use bevy::prelude::*;
use bevy::reflect::GetTypeRegistration;
use bevy::reflect::utility::GenericTypePathCell;
use gltf_components::play::ObjectState;
use gltf_components::{AnyComponent, Bindings, ExtrasComponent, Level};
use serde::Serialize;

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
#[derive(Component, Reflect, Clone, Debug, PartialEq, Deref, DerefMut, Serialize)]
#[reflect(opaque, type_path = false)]
#[reflect(Component, Serialize, Clone, where T: ExtrasComponent)]
#[serde(transparent)]
pub struct Authored<T: Send + Sync + 'static>(pub T);

impl<T: Send + Sync + 'static> TypePath for Authored<T> {
    fn type_path() -> &'static str {
        type_name::<Self>()
    }

    fn short_type_path() -> &'static str {
        static NAMES: GenericTypePathCell = GenericTypePathCell::new();
        NAMES.get_or_insert::<Self, _>(|| ShortName::of::<Self>().to_string())
    }
}

impl<T: Send + Sync + 'static> From<T> for Authored<T> {
    fn from(component: T) -> Self {
        Self(component)
    }
}

/// Tells an `App` which of a level's components to put on entities.
///
/// [`level_component`](crate::level_component) and [`Bind`](crate::Bind) do the same for a type of
/// your own. A type that a level uses and that is not bound is logged by name, as a warning.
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

    /// Inserts a `C` for each `T` from [`add_foreign`](gltf_components::Registry::add_foreign).
    /// `C` can be `T` itself, or [`Authored<T>`].
    fn bind_foreign<T: Clone + 'static, C: Component + From<T>>(&mut self) -> &mut Self;
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for bevy::app::App {}
}

impl BindComponents for App {
    fn bind<T: ExtrasComponent + Component>(&mut self) -> &mut Self {
        let mut bindings = self.world_mut().get_resource_or_init::<ComponentBindings>();
        bindings.bind_readable::<T, T>();
        self
    }

    fn bind_wrapped<T: ExtrasComponent>(&mut self) -> &mut Self {
        let mut bindings = self.world_mut().get_resource_or_init::<ComponentBindings>();
        bindings.bind_readable::<T, Authored<T>>();
        self.register_type::<Authored<T>>()
    }

    fn bind_foreign<T: Clone + 'static, C: Component + From<T>>(&mut self) -> &mut Self {
        let mut bindings = self.world_mut().get_resource_or_init::<ComponentBindings>();
        bindings.bind::<T, C>(type_name::<T>().into());
        self
    }
}

/// A type that derives [`Bind`](crate::Bind).
pub struct LinkedBinding(pub fn(&mut App));

inventory::collect!(LinkedBinding);

impl LinkedBinding {
    /// Registers a type as `#[reflect(Component)]` would.
    pub const fn reflected<T: Component + Reflect + TypePath + GetTypeRegistration>() -> Self {
        Self(|app| _ = app.register_type::<T>().register_type_data::<T, ReflectComponent>())
    }
}

/// Inserts and removals of a level's components. They wait here until the hierarchy is finished,
/// so that the game's observers find it whole.
#[derive(Default)]
pub(crate) struct ComponentQueue(Vec<QueuedChange>);

struct QueuedChange {
    entity: Entity,
    /// The type as Bevy stores it.
    component: TypeId,
    apply: Box<dyn FnOnce(&mut World) + Send>,
}

impl ComponentQueue {
    fn push<C: Component>(
        &mut self,
        entity: Entity,
        change: impl FnOnce(&mut EntityWorldMut<'_>) + Send + 'static,
    ) {
        // An observer may have despawned the entity by then.
        self.push_erased(entity, TypeId::of::<C>(), move |world| {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                change(&mut entity);
            }
        });
    }

    fn push_erased(
        &mut self,
        entity: Entity,
        component: TypeId,
        apply: impl FnOnce(&mut World) + Send + 'static,
    ) {
        self.0.push(QueuedChange { entity, component, apply: Box::new(apply) });
    }

    /// Makes the changes, except those to a component of an entity that `withheld` lists.
    pub(crate) fn apply(&mut self, world: &mut World, withheld: &HashSet<(Entity, TypeId)>) {
        for QueuedChange { entity, component, apply } in self.0.drain(..) {
            if !withheld.contains(&(entity, component)) {
                apply(world);
                world.flush();
            }
        }
    }
}

/// How to insert and remove each bound type.
#[derive(Resource, Default)]
pub(crate) struct ComponentBindings {
    typed: Bindings<ComponentQueue, Entity>,
    /// This and the next maps are by the type's name in its schema.
    offered: HashMap<&'static str, Arc<OfferedType>>,
    ids: HashMap<String, BoundType>,
    readers: HashMap<String, Reader>,
    /// The unbound types that have been logged, so that each is logged once.
    reported: HashSet<String>,
}

/// Adds an entity's component to its state, under this key.
type Reader = fn(ObjectState, &str, EntityRef<'_>) -> ObjectState;

#[derive(Clone, Copy)]
pub(crate) struct BoundType {
    /// The type that a level has.
    pub(crate) authored: TypeId,
    /// The type that an entity gets, which differs for an [`Authored`].
    pub(crate) stored: TypeId,
}

impl ComponentBindings {
    /// Has each `T`, whose schema calls it `name`, become a `C`.
    pub(crate) fn bind<T: Clone + 'static, C: Component + From<T>>(&mut self, name: String) {
        self.ids.insert(name, BoundType { authored: TypeId::of::<T>(), stored: TypeId::of::<C>() });
        self.typed.bind(
            |queue, entity, component: T| {
                let component = C::from(component);
                queue.push::<C>(entity, |entity| _ = entity.insert(component));
            },
            |queue, entity| queue.push::<C>(entity, |entity| _ = entity.remove::<C>()),
        );
    }

    /// As [`bind`](Self::bind), for a `C` that serialises as its `T` does.
    fn bind_readable<T: ExtrasComponent, C: Component + From<T> + Serialize>(&mut self) {
        let name = T::schema().type_name;
        self.readers.insert(name.clone(), |state, key, entity| match entity.get::<C>() {
            Some(component) => state.with(key, component),
            None => state,
        });
        self.bind::<T, C>(name);
    }

    pub(crate) fn bind_offered(&mut self, ty: Arc<OfferedType>) {
        self.ids.insert(ty.path.into(), BoundType { authored: ty.id, stored: ty.id });
        self.offered.insert(ty.path, ty);
    }

    pub(crate) fn type_of(&self, component: AnyComponent<'_>) -> Option<BoundType> {
        self.ids.get(&component.schema().type_name).copied()
    }

    pub(crate) fn insert(
        &self,
        queue: &mut ComponentQueue,
        entity: Entity,
        component: AnyComponent<'_>,
    ) {
        match self.offered(component).zip(component.value().cloned()) {
            Some((ty, value)) => queue.push_erased(entity, ty.id, move |world| {
                ty.insert(world, entity, value.json());
            }),
            None => self.typed.insert(queue, entity, component),
        }
    }

    pub(crate) fn remove(
        &self,
        queue: &mut ComponentQueue,
        entity: Entity,
        component: AnyComponent<'_>,
    ) {
        match self.offered(component) {
            Some(ty) => queue.push_erased(entity, ty.id, move |world| ty.remove(world, entity)),
            None => self.typed.remove(queue, entity, component),
        }
    }

    /// Adds to `state` the value that `entity` now has for one of its level's components.
    pub(crate) fn read(
        &self,
        state: ObjectState,
        world: &World,
        entity: EntityRef<'_>,
        component: AnyComponent<'_>,
    ) -> ObjectState {
        let schema = component.schema();
        if let Some((ty, loaded)) = self.offered(component).zip(component.value()) {
            return match ty.tuned(world, entity, loaded.json()) {
                Some(value) => state.with(&schema.key, &value),
                None => state.refuse(&schema.key, "it holds something that no level can name"),
            };
        }
        match self.readers.get(&schema.type_name) {
            Some(read) => read(state, &schema.key, entity),
            None => state,
        }
    }

    fn offered(&self, component: AnyComponent<'_>) -> Option<Arc<OfferedType>> {
        component.value().and_then(|_| self.offered.get(&*component.schema().type_name)).cloned()
    }

    /// The names of the types on a level's nodes, scene and materials that are not bound, sorted.
    /// Each is logged the first time.
    pub(crate) fn report_unbound(&mut self, level: &Level) -> Arc<[String]> {
        let on_materials = level.materials().flat_map(|material| material.components());
        let mut names = BTreeSet::from_iter(on_materials.map(|used| &*used.schema().type_name));
        names.extend(self.typed.unbound(level));
        names.retain(|&name| !self.ids.contains_key(name));
        for name in names.iter().filter(|&&name| self.reported.insert(name.into())) {
            warn!(
                "{} uses `{name}`, which no entity gets until it derives `Bind` or you call \
                 `app.bind_wrapped::<{name}>()`",
                level.path()
            );
        }
        names.into_iter().map(String::from).collect()
    }
}
