//! Reading a world back, and holding it to the level that was spawned into it.

use std::fmt::Debug;

use glam::Affine3A;

use super::draft::{Aim, Health, Holds, Solid};
use super::failures::{Outcome, ensure};
use crate::level::AnyComponent;
use crate::schema::ExtrasComponent;
use crate::world::{Backend, Spawned};

/// Reads back what a [`Backend`] wrote, for [`backend`](crate::conformance::backend). Only a test needs it.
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

/// This much error is allowed, for an engine that stores translation, rotation and scale apart.
const ROUNDING: f32 = 1e-3;

struct Expected<'a, E> {
    name: &'a str,
    parent: Option<E>,
    local: Affine3A,
    world: Affine3A,
    components: Vec<AnyComponent<'a>>,
}

pub(super) fn matches<B: Inspect>(
    world: &mut B,
    spawned: &Spawned<B::Entity>,
    placement: Affine3A,
) -> Outcome {
    world.settle();
    let root = Expected {
        name: spawned.level().path(),
        parent: None,
        local: placement,
        world: placement,
        components: spawned.level().scene().components().collect(),
    };
    root.is_met(world, spawned.root()).map_err(|why| format!("the root entity {why}"))?;

    for (node, entity) in spawned.entities() {
        let parent = node.parent().map_or(Some(spawned.root()), |up| spawned.entity(up.key()));
        let expected = Expected {
            name: node.name().unwrap_or_default(),
            parent,
            local: node.local_transform(),
            world: placement * node.world_transform(),
            components: node.components().collect(),
        };
        expected.is_met(world, entity).map_err(|why| format!("{} {why}", node.path()))?;
    }
    Ok(())
}

impl<E: Copy + PartialEq + Debug> Expected<'_, E> {
    fn is_met(&self, world: &impl Inspect<Entity = E>, entity: E) -> Outcome {
        ensure!(world.contains(entity), "is gone");
        same("name", &*world.name(entity).unwrap_or_default(), self.name)?;
        same("parent", world.parent(entity), self.parent)?;
        near("local transform", world.local_transform(entity), self.local)?;
        near("world transform", world.world_transform(entity), self.world)?;
        self.holds::<Health>(world.component(entity))?;
        self.holds::<Solid>(world.component(entity))?;
        self.holds::<Aim>(world.component(entity))?;
        self.holds::<Holds>(world.component(entity))
    }

    fn holds<T: ExtrasComponent + PartialEq + Debug>(&self, found: Option<T>) -> Outcome {
        same("component", found.as_ref(), self.components.iter().find_map(AnyComponent::downcast))
    }
}

pub(super) fn same<T: PartialEq + Debug>(what: &str, found: T, expected: T) -> Outcome {
    ensure!(found == expected, "has the {what} {found:?}, but should have {expected:?}");
    Ok(())
}

pub(super) fn near(what: &str, found: Option<Affine3A>, expected: Affine3A) -> Outcome {
    let found = found.ok_or_else(|| format!("has no {what}"))?;
    let is_near = found.abs_diff_eq(expected, ROUNDING);
    ensure!(is_near, "has the {what} {found}, but should have {expected}");
    Ok(())
}
