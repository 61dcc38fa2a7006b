//! Which Bevy component each of a level's components becomes.

use bevy::ecs::world::CommandQueue;
use bevy::prelude::*;
use gltf_components::{Bindings, ExtrasComponent};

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
/// A type that a level uses and that is not bound is logged by name, as a warning.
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
        self.world_mut()
            .get_resource_or_init::<ComponentBindings>()
            .0
            .bind(insert::<T>, remove::<T>);
        self
    }

    fn bind_wrapped<T: ExtrasComponent>(&mut self) -> &mut Self {
        self.world_mut().get_resource_or_init::<ComponentBindings>().bind_wrapped::<T>();
        self
    }
}

/// How to insert and remove each bound type. The bindings write to a queue, so that the game's
/// observers run on a finished hierarchy.
#[derive(Resource, Default)]
pub(crate) struct ComponentBindings(pub(crate) Bindings<CommandQueue, Entity>);

impl ComponentBindings {
    pub(crate) fn bind_wrapped<T: ExtrasComponent>(&mut self) {
        let wrap = |queue: &mut _, entity, component: T| insert(queue, entity, Authored(component));
        self.0.bind(wrap, remove::<Authored<T>>);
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
