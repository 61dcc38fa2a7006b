//! Holding a world to the level that was spawned into it.

use std::fmt::Debug;

use glam::Affine3A;

use super::Inspect;
use super::levels::{Health, Holds, Solid, Target};
use crate::conformance::failures::{Outcome, ensure};
use crate::{AnyComponent, ExtrasComponent, Spawned};

/// Room for an engine that stores translation, rotation and scale apart.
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
        self.holds::<Target>(world.component(entity))?;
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
