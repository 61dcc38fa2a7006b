//! The suite for back ends.

mod checks;
mod compare;
mod levels;

use glam::Affine3A;

use super::Failures;
use crate::schema::ExtrasComponent;
use crate::world::Backend;

/// Reads back what a [`Backend`] wrote, for [`backend`]. Only a test needs it.
///
/// Every entity passed in is one that [`Backend::contains`] holds for.
pub trait Inspect: Backend {
    /// Lets the world hold one of the suite's own types, as it would any other crate's.
    fn bind<T: ExtrasComponent>(&mut self);

    /// Runs before each round of reading. An engine that derives world transforms does so here.
    fn settle(&mut self) {}

    /// How many entities there are. The suite looks only at how that changes.
    fn entity_count(&mut self) -> usize;

    /// The entity's name. For a node without one, `None` and an empty name are both right.
    fn name(&self, entity: Self::Entity) -> Option<String>;

    /// Its parent.
    fn parent(&self, entity: Self::Entity) -> Option<Self::Entity>;

    /// Its transform relative to its parent. The suite uses no shear, and allows for rounding.
    fn local_transform(&self, entity: Self::Entity) -> Option<Affine3A>;

    /// Its transform in the world.
    fn world_transform(&self, entity: Self::Entity) -> Option<Affine3A>;

    /// A copy of its component, taken out of any wrapper.
    fn component<T: ExtrasComponent>(&self, entity: Self::Entity) -> Option<T>;
}

/// Spawns, updates and despawns levels in `world`, and checks all that a [`Backend`] promises.
///
/// | Check | What must hold |
/// |---|---|
/// | `spawn` | Each node has its name, parent, transforms and components, and the root the scene's. |
/// | `placement` | Two spawns of one level stand apart, each where it was put. |
/// | `despawn` | Nothing is left behind, and an old handle never means a new entity. |
/// | `update` | After each kind of edit the world matches the level, with the same entities. |
/// | `state` | An update leaves alone what the game changed and the artist did not. |
/// | `absence` | An update tolerates entities and components that the game took away. |
///
/// ```
/// # #[cfg(feature = "hecs")]
/// gltf_components::conformance::backend(&mut hecs::World::new()).unwrap();
/// ```
pub fn backend<B: Inspect>(world: &mut B) -> Result<(), Failures> {
    levels::bind(world);
    let mut failures = Failures::none();
    for (name, check) in checks::all() {
        failures.record(std::any::type_name::<B>(), name, check(world));
    }
    failures.into_result()
}

#[cfg(feature = "hecs")]
impl Inspect for hecs::World {
    fn bind<T: ExtrasComponent>(&mut self) {}

    fn entity_count(&mut self) -> usize {
        self.len() as usize
    }

    fn name(&self, entity: hecs::Entity) -> Option<String> {
        self.get::<&crate::hecs::Name>(entity).ok().map(|name| name.to_string())
    }

    fn parent(&self, entity: hecs::Entity) -> Option<hecs::Entity> {
        self.get::<&crate::hecs::Parent>(entity).ok().map(|parent| parent.0)
    }

    fn local_transform(&self, entity: hecs::Entity) -> Option<Affine3A> {
        self.get::<&crate::hecs::LocalTransform>(entity).ok().map(|local| local.0)
    }

    fn world_transform(&self, entity: hecs::Entity) -> Option<Affine3A> {
        self.get::<&crate::hecs::WorldTransform>(entity).ok().map(|world| world.0)
    }

    fn component<T: ExtrasComponent>(&self, entity: hecs::Entity) -> Option<T> {
        self.get::<&T>(entity).ok().map(|component| T::clone(&component))
    }
}
