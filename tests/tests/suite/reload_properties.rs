//! Random edits to a level and its prefab, applied to a live hecs world one after another.

use std::collections::{BTreeMap, HashSet};

use gltf_components::glam::Affine3A;
use gltf_components::hecs::{LocalTransform, Name, Parent, WorldTransform};
use gltf_components::{Level, Node, NodeRef, Spawned, extras_component};
use gltf_components_std::prefab::Prefab;
use hecs::{Entity, World};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{document, loader, registry};

#[extras_component(key = "health", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Health {
    most: u8,
    #[serde(skip)]
    is_hurt: bool,
}

#[extras_component(key = "follow", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Follow(NodeRef);

/// The objects of one file, or of a collection, as an editor holds them.
#[derive(Clone, Debug, Default)]
struct Objects(Vec<Object>);

#[derive(Clone, Debug, Default)]
struct Object {
    /// What the test knows it by, whether or not the export has ids.
    serial: usize,
    parent: Option<usize>,
    name: u8,
    x: u8,
    health: u8,
    follows: bool,
    contents: u8,
}

/// The level, its prefab and its collection.
#[derive(Clone, Debug, Default)]
struct Project {
    parts: [Objects; 3],
    scene_health: u8,
    serials: usize,
    has_ids: bool,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Insert,
    Delete,
    Reorder,
    Rename,
    Reparent,
    Move,
    Health,
    Follow,
    Contents,
    Scene,
}

/// What to do, in which part, to which object, and a number to do it with.
type Edit = (Kind, usize, usize, u8);

impl Project {
    fn edit(&mut self, (kind, part, object, number): Edit) {
        let objects = &mut self.parts[part].0;
        let other =
            objects.get(usize::from(number) % (objects.len() + 1)).map(|other| other.serial);
        let at = object % objects.len().max(1);
        match kind {
            Kind::Insert => {
                self.serials += 1;
                let new = Object { serial: self.serials, parent: other, ..Object::default() };
                objects.insert(at, Object { name: number, x: 1, health: number % 3, ..new });
            }
            Kind::Scene => self.scene_health = number % 3,
            _ if objects.is_empty() => {}
            Kind::Delete => {
                let Object { serial, parent, .. } = objects.remove(at);
                let children = objects.iter_mut().filter(|child| child.parent == Some(serial));
                children.for_each(|child| child.parent = parent);
            }
            Kind::Reorder => objects[at..].reverse(),
            Kind::Rename => objects[at].name = number,
            Kind::Reparent => {
                let parent_of =
                    |&serial: &usize| objects.iter().find(|o| o.serial == serial)?.parent;
                let mut above = std::iter::successors(other, parent_of);
                if !above.any(|serial| serial == objects[at].serial) {
                    objects[at].parent = other;
                }
            }
            Kind::Move => objects[at].x = number % 4,
            Kind::Health => objects[at].health = number % 3,
            Kind::Follow => objects[at].follows ^= true,
            Kind::Contents => objects[at].contents = number % 4,
        }
    }

    fn export(&self, part: usize, parent: Option<usize>) -> Vec<Value> {
        let node = |object: &Object| {
            let mut children = self.export(part, Some(object.serial));
            let mut extras = json!({"serial": object.serial, "health": health(object.health)});
            if object.follows {
                extras["follow"] = json!("Beacon");
            }
            if self.has_ids {
                extras["extras_meta"] = json!({"id": object.serial.to_string()});
            }
            match (part, object.contents) {
                (0, 1) => extras["prefab"] = json!("prefab.gltf"),
                (0 | 1, 2) => extras["prefab"] = json!("cone.gltf"),
                (0 | 1, 3) => {
                    let meta = json!({"id": format!("in {}", object.serial), "instance": true});
                    let mut own = json!({"collection": object.serial});
                    if self.has_ids {
                        own["extras_meta"] = meta;
                    }
                    children.push(
                        json!({"name": "C", "extras": own, "children": self.export(2, None)}),
                    );
                }
                _ => {}
            }
            // Few names, so that siblings often share one.
            let name = ["", "A", "B", "D"][usize::from(object.name % 4)];
            json!({"name": name, "translation": [object.x, 0, 1], "rotation": [0, 0.6, 0, 0.8],
                   "extras": extras, "children": children})
        };
        self.parts[part].0.iter().filter(|object| object.parent == parent).map(node).collect()
    }

    fn load(&self) -> Level {
        let mut roots = self.export(0, None);
        roots.push(json!({"name": "Beacon"}));
        let mut level = document(roots.into());
        level["scenes"][0]["extras"] = json!({"health": health(self.scene_health)});
        let cone = json!([{"name": "Cone", "extras": {"health": health(1)}}]);
        let files = [
            ("level.gltf", level),
            ("prefab.gltf", document(self.export(1, None).into())),
            ("cone.gltf", document(cone)),
        ];
        loader(registry!(Health, Follow), &files).load("level.gltf").unwrap()
    }
}

fn health(most: u8) -> Value {
    if most == 0 { Value::Null } else { json!({"most": most}) }
}

/// The levels that an artist exports: each a few edits on from the one before.
fn exports(has_ids: impl Strategy<Value = bool>) -> impl Strategy<Value = Vec<Project>> {
    use Kind::*;
    let edit = |kinds: Vec<Kind>| {
        let part = prop::sample::select(vec![0, 0, 1, 2]);
        (prop::sample::select(kinds), part, 0..12_usize, any::<u8>())
    };
    let first = prop::collection::vec(edit(vec![Insert, Insert, Contents]), 3..9);
    let all = vec![
        Insert, Delete, Reorder, Rename, Reparent, Reparent, Move, Health, Follow, Contents, Scene,
    ];
    let later = prop::collection::vec(prop::collection::vec(edit(all), 1..5), 1..7);
    (has_ids, first, later).prop_map(|(has_ids, first, later)| {
        let mut project = Project { has_ids, ..Project::default() };
        // Chance alone seldom makes two instances of one collection, or fills a prefab.
        (0..9).for_each(|object| project.edit((Insert, object % 3, 0, object as u8)));
        for (object, contents) in [(0, 3), (1, 3), (2, 1)] {
            project.edit((Contents, 0, object, contents));
        }
        let export = |edits: Vec<Edit>| {
            edits.into_iter().for_each(|edit| project.edit(edit));
            project.clone()
        };
        [first].into_iter().chain(later).map(export).collect()
    })
}

fn get<T: hecs::Component + Clone>(world: &World, entity: Entity) -> Option<T> {
    world.get::<&T>(entity).ok().map(|component| T::clone(&component))
}

/// What an entity has, other than its place among the others.
fn own_state(world: &World, entity: Entity) -> String {
    let components =
        (get::<Health>(world, entity), get::<Follow>(world, entity), get::<Prefab>(world, entity));
    format!("{:?}", (get::<Name>(world, entity), get::<WorldTransform>(world, entity), components))
}

/// The whole world, without a word about which entity is which.
fn snapshot(world: &World) -> Vec<String> {
    let describe = |entity: Entity| {
        let parent = |&entity: &Entity| get::<Parent>(world, entity).map(|parent| parent.0);
        let line = |entity| {
            format!("{} {:?}", own_state(world, entity), get::<LocalTransform>(world, entity))
        };
        std::iter::successors(Some(entity), parent).take(100).map(line).collect::<String>()
    };
    let mut lines: Vec<_> = world.iter().map(|entity| describe(entity.entity())).collect();
    lines.sort();
    lines
}

fn raw<'a>(node: Node<'a>, key: &str) -> Option<&'a str> {
    node.properties().find(|property| property.key == key).map(|property| property.json)
}

/// Which object a node is to the artist: its serial, in which instance of which file or collection.
fn by_serial(node: Node<'_>) -> Option<String> {
    let collection = node.ancestors().chain([node]).filter_map(|above| raw(above, "collection"));
    let holder = node.holder().and_then(by_serial);
    let within = collection.filter(|_| raw(node, "collection").is_some() || is_in_collection(node));
    Some(format!(
        "{holder:?} {} {:?} {:?}",
        node.file(),
        Vec::from_iter(within),
        raw(node, "serial")
    ))
}

fn is_in_collection(node: Node<'_>) -> bool {
    let mut in_its_file = node.ancestors().take_while(|above| above.holder() == node.holder());
    in_its_file.any(|above| raw(above, "collection").is_some())
}

/// Without ids, a path of names says which object it is, as long as no sibling shares a step.
fn by_path(node: Node<'_>) -> Option<String> {
    let twins = |other: &Node<'_>| (other.parent(), other.name()) == (node.parent(), node.name());
    let above = node.parent().map_or(Some(String::new()), by_path)?;
    (node.level().nodes().filter(twins).count() == 1)
        .then(|| format!("{above}/{} {:?}", node.file(), node.name()))
}

/// For each object that can be recognised: its entity, and what the artist set.
fn census(
    spawned: &Spawned<Entity>,
    has_ids: bool,
) -> BTreeMap<String, (Entity, Affine3A, Option<Health>)> {
    let row = |(node, entity): (Node<'_>, Entity)| {
        let identity = if has_ids { by_serial(node) } else { by_path(node) };
        Some((identity?, (entity, node.local_transform(), node.get().cloned())))
    };
    spawned.entities().filter_map(row).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn updating_equals_spawning_afresh(exports in exports(any::<bool>())) {
        let placement = Affine3A::from_rotation_x(1.0);
        let mut world = World::new();
        let mut spawned = exports[0].load().spawn_at(&mut world, placement);
        for export in &exports[1..] {
            let (level, mut fresh) = (export.load(), World::new());
            level.spawn_at(&mut fresh, placement);
            spawned.update(&mut world, &level);
            prop_assert_eq!(snapshot(&world), snapshot(&fresh));
            for (node, Follow(beacon)) in level.query::<Follow>() {
                let kept = get::<Follow>(&world, spawned.entity(node.key()).unwrap()).unwrap();
                prop_assert_eq!(spawned.resolve(&kept.0), spawned.find(beacon.name()));
            }
        }
        spawned.despawn(&mut world);
        prop_assert!(world.is_empty());
    }

    #[test]
    fn an_identical_reload_changes_nothing(exports in exports(any::<bool>())) {
        let (export, mut world) = (exports.last().unwrap(), World::new());
        let mut spawned = export.load().spawn(&mut world);
        let entities: Vec<_> = spawned.entities().map(|(_, entity)| entity).collect();
        // Any write would put something back.
        for entity in entities.iter().copied().chain([spawned.root()]) {
            world.spawn_at(entity, ());
        }
        prop_assert!(spawned.update(&mut world, &export.load()).is_empty());
        prop_assert!(spawned.entities().map(|(_, entity)| entity).eq(entities));
        prop_assert!(world.iter().all(|entity| entity.is_empty()));
    }

    #[test]
    fn objects_keep_their_entities_and_their_state(exports in exports(any::<bool>())) {
        struct AddedByTheGame;
        let driven = LocalTransform(Affine3A::from_rotation_z(2.0));
        let mut world = World::new();
        let mut spawned = exports[0].load().spawn(&mut world);
        for export in &exports[1..] {
            let before = census(&spawned, export.has_ids);
            for (_, entity) in spawned.entities() {
                world.insert(entity, (AddedByTheGame, driven)).unwrap();
            }
            world.query_mut::<&mut Health>().into_iter().for_each(|health| health.is_hurt = true);

            spawned.update(&mut world, &export.load());
            for (identity, (entity, local, health)) in census(&spawned, export.has_ids) {
                let is_played = world.get::<&AddedByTheGame>(entity).is_ok();
                let Some((old_entity, old_local, old_health)) = before.get(&identity) else {
                    prop_assert!(!(is_played && export.has_ids), "{identity} took another's entity");
                    continue;
                };
                prop_assert!(entity == *old_entity && is_played, "{identity} was respawned");
                let local = if local == *old_local { driven } else { LocalTransform(local) };
                prop_assert_eq!(get(&world, entity), Some(local));
                let is_hurt = health == *old_health;
                prop_assert_eq!(get(&world, entity), health.map(|health| Health { is_hurt, ..health }));
            }
        }
    }

    #[test]
    fn what_the_game_despawned_stays_gone_and_the_rest_is_updated(
        exports in exports(any::<bool>()),
        victims in prop::collection::vec(0..40_usize, 7),
    ) {
        let (mut world, mut gone) = (World::new(), HashSet::new());
        let mut spawned = exports[0].load().spawn(&mut world);
        for (export, victim) in exports[1..].iter().zip(victims) {
            let (node, entity) = spawned.entities().nth(victim % spawned.entities().len()).unwrap();
            gone.insert(node.key());
            _ = world.despawn(entity);

            let (level, mut fresh) = (export.load(), World::new());
            spawned.update(&mut world, &level);
            gone.retain(|&key| level.node(key).is_some());
            prop_assert_eq!(world.len() as usize, 1 + level.nodes().len() - gone.len());
            for ((node, entity), (_, twin)) in spawned.entities().zip(level.spawn(&mut fresh).entities()) {
                prop_assert_eq!(world.contains(entity), !gone.contains(&node.key()));
                let Some(Parent(parent)) = get(&world, entity) else { continue };
                prop_assert_eq!(own_state(&world, entity), own_state(&fresh, twin));
                // An engine that derives world transforms must arrive at the authored one.
                if let Some(WorldTransform(above)) = get(&world, parent) {
                    let derived = above * get::<LocalTransform>(&world, entity).unwrap().0;
                    prop_assert!(derived.abs_diff_eq(node.world_transform(), 1e-3), "{}", node.path());
                }
            }
        }
    }
}
