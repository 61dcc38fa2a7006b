//! What `SpawnedLevels` tells a game's subsystems, and how transforms reach down a hecs world.

use std::collections::BTreeSet;

use gltf_components::draw::Uploads;
use gltf_components::glam::{Affine3A, Quat, Vec3};
use gltf_components::hecs::{LocalTransform, Parent, WorldTransform, propagate_transforms};
use gltf_components::{
    Changes, Level, Loader, Memory, PrefabSpawn, Problem, SpawnId, SpawnedLevels, Subsystem,
};
use hecs::{Entity, World};
use proptest::prelude::*;
use serde_json::json;

use crate::clips::door;
use crate::support::{document, load, registry, seeded};

/// Holds the name of each node, and refuses one of them.
#[derive(Default)]
struct Names {
    held: BTreeSet<(SpawnId, String)>,
    refused: &'static str,
}

impl Names {
    fn list(&self) -> String {
        Vec::from_iter(self.held.iter().map(|(_, name)| name.as_str())).join(" ")
    }
}

impl Subsystem for Names {
    fn on_update(&mut self, id: SpawnId, changes: &Changes) -> Result<(), Problem> {
        if changes.added().any(|node| node.name() == Some(self.refused)) {
            return Err(Problem::error("refused", "not that one"));
        }
        changes.removed().for_each(|node| assert!(self.held.remove(&(id, node.to_string()))));
        self.held.extend(changes.added().map(|node| (id, node.to_string())));
        Ok(())
    }
}

fn level(names: &[&str]) -> Level {
    let nodes = names.iter().map(|name| json!({"name": name})).collect();
    load(registry!(), &[("level.gltf", document(nodes))])
}

#[test]
fn each_call_reaches_every_subsystem_or_none() {
    let picky = Names { refused: "Bomb", ..Names::default() };
    let mut levels = SpawnedLevels::with((Names::default(), None::<Names>, Some(picky)));
    let world = &mut World::new();
    let held = |levels: &SpawnedLevels<Entity, (Names, _, Option<Names>)>, world: &World| {
        let (first, _, last) = &levels.subsystems;
        assert_eq!(first.list(), last.as_ref().unwrap().list());
        assert_eq!(world.len() as usize, first.held.len() + levels.iter().len());
        first.list()
    };
    let town = levels.spawn(world, &level(&["Hall", "Yard"]), Affine3A::IDENTITY).unwrap();
    let (root, yard) = (town.root(), town.find("Yard").unwrap());
    levels.spawn_prefab(world, &level(&["Cart"]), yard, &PrefabSpawn::default()).unwrap();
    assert_eq!(held(&levels, world), "Hall Yard Cart");

    assert!(levels.spawn_prefab(world, &level(&["Bomb"]), yard, &PrefabSpawn::default()).is_err());
    let error = levels.update(world, root, &level(&["Bomb"])).unwrap_err();
    assert_eq!(error.diagnostics()[0].message, "not that one");
    assert_eq!(held(&levels, world), "Hall Yard Cart");

    levels.update(world, root, &level(&["Hall", "Well"])).unwrap();
    assert_eq!(held(&levels, world), "Hall Well");
    levels.despawn(world, root);
    assert_eq!(held(&levels, world), "");
    let error = levels.update(world, root, &level(&[])).unwrap_err();
    assert_eq!(error.diagnostics()[0].code, "not-spawned");
}

#[test]
fn an_upload_lasts_until_its_last_holder_lets_go() {
    let mut uploads = Uploads::default();
    uploads.hold(7, || "first");
    uploads.hold(7, || unreachable!());
    assert_eq!((uploads.release(7), uploads.get(7)), (None, Some(&"first")));
    assert_eq!(
        (uploads.release(7), uploads.release(7), uploads.get(7)),
        (Some("first"), None, None)
    );
}

#[test]
fn a_clip_moves_a_door_and_what_is_on_it() {
    let keys = [5.0, 0.0, 0.0, 5.0, 4.0, 0.0];
    let files = Memory::new().with("door", door("translation", "LINEAR", &[0.0, 2.0], &keys));
    let level = Loader::with_source(registry!(), files).keep_assets().load("door").unwrap();
    let world = &mut World::new();
    let spawned = level.spawn_at(world, Affine3A::from_translation(Vec3::Z));
    spawned.pose(world, level.clips().next().unwrap(), 0.5).unwrap();
    propagate_transforms(world);
    let knob = world.get::<&WorldTransform>(spawned.find("Knob").unwrap()).unwrap();
    assert_eq!(knob.0.translation.to_array(), [5.0, 1.0, 1.0]);
}

#[test]
fn an_orphan_stays_and_a_loop_of_parents_ends() {
    let world = &mut World::new();
    let at = |x| Affine3A::from_translation(Vec3::X * x);
    let [gone, a, b] =
        [(); 3].map(|()| world.spawn((LocalTransform(at(0.0)), WorldTransform(at(0.0)))));
    let orphan = world.spawn((Parent(gone), LocalTransform(at(1.0)), WorldTransform(at(9.0))));
    world.despawn(gone).unwrap();
    world.insert_one(a, Parent(b)).and(world.insert_one(b, Parent(a))).unwrap();
    propagate_transforms(world);
    assert_eq!(world.get::<&WorldTransform>(orphan).unwrap().0, at(9.0));
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn a_world_transform_is_the_product_of_the_local_ones_above_it(
        tree in prop::collection::vec((0..40_usize, -2.0..2.0_f32, any::<bool>()), 1..30),
    ) {
        // Children are spawned before their parents, and in two archetypes.
        let (world, mut entities) = (&mut World::new(), Vec::new());
        let local = |n: f32| Affine3A::from_rotation_translation(Quat::from_rotation_z(n), Vec3::X * n);
        for &(_, n, is_marked) in &tree {
            entities.push(world.spawn((LocalTransform(local(n)), WorldTransform(Affine3A::NAN))));
            if is_marked {
                world.insert_one(entities[entities.len() - 1], "a mark").unwrap();
            }
        }
        let parent = |&at: &usize| Some(at + 1 + tree[at].0 % 4).filter(|&up| up < tree.len());
        for (at, up) in (0..tree.len()).filter_map(|at| Some((at, parent(&at)?))) {
            world.insert_one(entities[at], Parent(entities[up])).unwrap();
        }
        propagate_transforms(world);
        for (at, &entity) in entities.iter().enumerate() {
            let lineage = std::iter::successors(Some(at), parent);
            let expected = lineage.fold(Affine3A::IDENTITY, |below, at| local(tree[at].1) * below);
            prop_assert!(world.get::<&WorldTransform>(entity).unwrap().0.abs_diff_eq(expected, 1e-3));
        }
    }
}
