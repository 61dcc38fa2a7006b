//! The suite for back ends.

use glam::{Affine3A, Quat, Vec3};
use serde_json::json;

use super::draft::{Aim, EDITS, Health, Holds, Solid, TestLevel};
use super::failures::{Failures, Outcome, ensure};
use super::inspect::{Inspect, matches, near, same};
use crate::level::{AnyComponent, Level};
use crate::world::Spawned;

/// Spawns, updates and despawns levels in `world`, and checks all that a [`Backend`](crate::Backend) promises.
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
    world.bind::<Health>();
    world.bind::<Solid>();
    world.bind::<Aim>();
    world.bind::<Holds>();
    let checks = [
        ("spawn", spawn as fn(&mut B) -> Outcome),
        ("placement", placement),
        ("despawn", despawn),
        ("update", update),
        ("state", state),
        ("absence", absence),
    ];
    let mut failures = Failures::none();
    for (name, check) in checks {
        failures.record(std::any::type_name::<B>(), name, check(world));
    }
    failures.into_result()
}

fn spawn<B: Inspect>(world: &mut B) -> Outcome {
    let (level, before) = (TestLevel::new().load()?, world.entity_count());
    let spawned = level.spawn(world);
    count(world, before + 1 + level.nodes().len())?;
    matches(world, &spawned, Affine3A::IDENTITY)?;
    spawned.despawn(world);
    Ok(())
}

fn placement<B: Inspect>(world: &mut B) -> Outcome {
    let level = TestLevel::new().load()?;
    let (first, second) = (level.spawn(world), level.spawn_at(world, elsewhere()));
    matches(world, &first, Affine3A::IDENTITY)?;
    first.despawn(world);
    matches(world, &second, elsewhere())?;
    second.despawn(world);
    Ok(())
}

fn despawn<B: Inspect>(world: &mut B) -> Outcome {
    let (level, before) = (TestLevel::new().load()?, world.entity_count());
    let spawned = level.spawn(world);
    let old: Vec<_> =
        spawned.entities().map(|(_, entity)| entity).chain([spawned.root()]).collect();
    spawned.despawn(world);
    count(world, before)?;

    let again = level.spawn(world);
    for entity in old {
        ensure!(!world.contains(entity), "{entity:?} was despawned, but `contains` finds it");
    }
    again.despawn(world);
    Ok(())
}

fn update<B: Inspect>(world: &mut B) -> Outcome {
    let (mut draft, before) = (TestLevel::new(), world.entity_count());
    let mut spawned = draft.load()?.spawn_at(world, elsewhere());
    for (what, edit) in EDITS {
        edit(&mut draft);
        let level = draft.load()?;
        spawned.update(world, &level);
        matches(world, &spawned, elsewhere())
            .and_then(|()| count(world, before + 1 + level.nodes().len()))
            .map_err(|why| format!("after {what}, {why}"))?;
    }
    spawned.despawn(world);
    Ok(())
}

fn state<B: Inspect>(world: &mut B) -> Outcome {
    let mut draft = TestLevel::new();
    let level = draft.load()?;
    let mut spawned = level.spawn(world);
    let (guard, door) = (entity(&spawned, "Guard")?, entity(&spawned, "Door")?);
    for played in [guard, door] {
        world.set_local_transform(played, elsewhere());
        world.insert(played, component(&level, "Bulb", "health")?);
    }
    world.insert(guard, component(&level, "House", "solid")?);

    draft.set("guard", "/extras/target", json!("House"));
    draft.set("door", "/name", json!("Gate"));
    draft.set("door", "/parent", json!("post"));
    spawned.update(world, &draft.load()?);
    world.settle();
    for (name, played) in [("Guard", guard), ("Door", door)] {
        ensure!(world.contains(played), "{name} is gone");
        near("local transform", world.local_transform(played), elsewhere())
            .and_then(|()| same("component", world.component(played), Some(Health(1))))
            .map_err(|why| format!("{name} {why}, as the game left it"))?;
    }
    ensure!(world.component(guard) == Some(Solid), "Guard lost a component that the game added");
    spawned.despawn(world);
    Ok(())
}

fn absence<B: Inspect>(world: &mut B) -> Outcome {
    let (mut draft, before) = (TestLevel::new(), world.entity_count());
    let level = draft.load()?;
    let mut spawned = level.spawn(world);
    world.remove(entity(&spawned, "Door")?, component(&level, "Door", "health")?);
    let gone = [entity(&spawned, "Bulb")?, entity(&spawned, "Pole")?, entity(&spawned, "Post")?];
    gone.into_iter().for_each(|entity| world.despawn(entity));

    for (what, edit) in EDITS {
        edit(&mut draft);
        spawned.update(world, &draft.load()?);
        let is_back = gone.iter().any(|&entity| world.contains(entity));
        ensure!(!is_back, "after {what}, an entity that the game despawned is there");
    }
    matches(world, &spawned, Affine3A::IDENTITY)?;
    spawned.despawn(world);
    count(world, before)
}

fn elsewhere() -> Affine3A {
    let (turn, shift) = (Quat::from_rotation_z(0.5), Vec3::new(-20.0, 5.0, 10.0));
    Affine3A::from_scale_rotation_translation(Vec3::splat(0.5), turn, shift)
}

fn count(world: &mut impl Inspect, expected: usize) -> Outcome {
    world.settle();
    same("entity count", world.entity_count(), expected).map_err(|why| format!("the world {why}"))
}

fn entity<E: Copy + Eq + std::hash::Hash + std::fmt::Debug>(
    spawned: &Spawned<E>,
    name: &str,
) -> Outcome<E> {
    spawned.find(name).ok_or_else(|| format!("{name} has no entity"))
}

fn component<'a>(level: &'a Level, name: &str, key: &str) -> Outcome<AnyComponent<'a>> {
    let mut all = level.find(name).into_iter().flat_map(|node| node.components());
    all.find(|found| found.schema().key == key).ok_or_else(|| format!("{name} has no `{key}`"))
}
