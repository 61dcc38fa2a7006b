//! Prefabs that the game spawns while it runs.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gltf_components::file::ReadSeek;
use gltf_components::glam::{Affine3A, Vec3};
use gltf_components::hecs::{LocalTransform, Parent, WorldTransform};
use gltf_components::{
    Changes, Edits, Level, LoadError, Loader, Memory, Node, NodeRef, Overrides, PrefabSpawn,
    Problem, Source, Spawned, SpawnedLevels, extras_component,
};
use gltf_components_std::physics::Physics;
use hecs::{Entity, World};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{built_ins, document, faults, registry, seeded};

#[extras_component(key = "gun", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Gun {
    #[extras(default = 1, max = 100)]
    damage: u32,
    #[serde(default)]
    #[extras(blender_axes)]
    aim: Vec3,
}

#[extras_component(key = "guards", check = is_no_gun, manual)]
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Guards(NodeRef);

fn is_no_gun(Guards(target): &Guards, node: Node<'_>, problems: &mut Vec<Problem>) {
    if node.level().resolve(target).expect("it is somewhere").get::<Gun>().is_some() {
        problems.push(Problem::error("guards-a-gun", "a gun needs no guard"));
    }
}

#[extras_component(key = "lit", flag, manual)]
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Lit {
    #[serde(default)]
    watts: u32,
}

/// Counts every use of its files.
struct Counted(Memory, Arc<AtomicUsize>);

impl Source for Counted {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.open(path)
    }
}

struct Game {
    loader: Loader,
    reads: Arc<AtomicUsize>,
    world: World,
    levels: SpawnedLevels<Entity>,
    fort: Entity,
}

impl Game {
    fn new() -> Self {
        let room = |name, x| json!({"name": name, "translation": [x, 0, 0], "children": [{"name": "Core"}]});
        let cannon = json!({"name": "Cannon", "extras": {"gun": true}});
        let socket = json!({"prefab": "lamp", "prefab_overrides": {"Bulb": {"watts": 40}}});
        let turret = json!([{"name": "Base", "children": [
            {"name": "Gun", "translation": [0, 1, 0], "extras": {"gun": {"damage": 3, "aim": [0, 1, 0]}}},
            {"name": "Sight", "extras": {"guards": "Base"}},
            {"name": "Socket", "extras": socket},
        ]}]);
        let mut sentry = document(json!([{"name": "Eye", "extras": {"guards": "Core"}}]));
        sentry["scenes"][0]["extras"] = json!({"guards": "Core"});
        let files = [
            (
                "fort",
                document(json!([room("East", 10), room("West", 20), cannon, {"name": "Base"}])),
            ),
            ("ruin", document(json!([room("West", 20), {"name": "Well"}]))),
            ("turret", document(turret)),
            ("lamp", document(json!([{"name": "Bulb", "extras": {"lit": true, "watts": 5}}]))),
            ("flag", document(json!([{"name": "Cloth"}]))),
            ("sentry", sentry),
        ];
        let files = files.iter().fold(Memory::new(), |all, it| all.with(it.0, it.1.to_string()));
        let reads = Arc::<AtomicUsize>::default();
        let loader =
            Loader::with_source(registry!(Gun, Guards, Lit), Counted(files, reads.clone()));
        let (mut world, mut levels) = (World::new(), SpawnedLevels::new());
        let placement = Affine3A::from_translation(Vec3::Z * 100.0);
        let fort =
            levels.insert(loader.load("fort").unwrap().spawn_at(&mut world, placement)).root();
        Self { loader, reads, world, levels, fort }
    }

    fn prefab(&self, path: &str) -> Level {
        self.loader.request(path).prefab().load().unwrap()
    }

    fn spawn(
        &mut self,
        prefab: &Level,
        parent: Entity,
        spawn: PrefabSpawn,
    ) -> Result<Entity, LoadError> {
        self.levels.spawn_prefab(&mut self.world, prefab, parent, &spawn).map(Spawned::root)
    }

    fn find(&self, within: Entity, path: &str) -> Entity {
        self.levels.get(within).unwrap().find(path).unwrap()
    }

    fn level(&self, entity: Entity) -> &Level {
        self.levels.get(entity).unwrap().level()
    }

    fn get<T: hecs::Component + Clone>(&self, entity: Entity) -> Option<T> {
        self.world.get::<&T>(entity).ok().as_deref().cloned()
    }

    fn guarded_by(&self, entity: Entity) -> Option<Entity> {
        self.levels.resolve(entity, &self.get::<Guards>(entity).unwrap().0)
    }
}

fn plain() -> PrefabSpawn {
    PrefabSpawn::default()
}

fn with(object: &str, key: &str, value: impl Serialize) -> PrefabSpawn {
    plain().edit(Edits::new().set(object, key, value))
}

#[test]
fn a_prefab_is_spawned_at_a_place_under_an_entity_with_overrides_and_reads_no_file() {
    let mut game = Game::new();
    let (turret, east) = (game.prefab("turret"), game.find(game.fort, "East"));
    let reads = game.reads.load(Ordering::Relaxed);
    let at = Affine3A::from_translation(Vec3::X);
    let edits =
        Edits::new().set("Gun", "gun", json!({"damage": 9})).set("Socket/Bulb", "watts", 60);
    let varied = game.spawn(&turret, east, PrefabSpawn::at(at).edit(edits)).unwrap();
    let other = game.spawn(&turret, game.fort, plain()).unwrap();
    assert_eq!(game.reads.load(Ordering::Relaxed), reads);

    let gun = game.find(varied, "Gun");
    assert_eq!(game.get(varied), Some(Parent(east)));
    assert_eq!(game.get(varied), Some(LocalTransform(at)));
    let place = |game: &Game, it| game.get::<WorldTransform>(it).unwrap().0.translation.to_array();
    assert_eq!(place(&game, gun), [11.0, 1.0, 100.0]);
    assert_eq!(game.get(gun), Some(Gun { damage: 9, aim: -Vec3::Z }));
    assert_eq!(game.get::<Gun>(game.find(other, "Gun")).unwrap().damage, 3);
    let watts = [varied, other].map(|it| game.get::<Lit>(game.find(it, "Bulb")).unwrap().watts);
    assert_eq!(watts, [60, 40]);
    assert_eq!(game.levels.node(gun).unwrap().path(), "/Base/Gun");
    assert_eq!(game.levels.get(gun).unwrap().root(), varied);

    // The place is relative to where the parent is now.
    game.world.insert_one(east, WorldTransform(Affine3A::from_translation(Vec3::Y))).unwrap();
    let moved = game.spawn(&turret, east, PrefabSpawn::at(at)).unwrap();
    assert_eq!(place(&game, moved), [1.0, 1.0, 0.0]);
}

#[test]
fn references_lead_into_the_level_from_the_parent() {
    let mut game = Game::new();
    let (sentry, turret) = (game.prefab("sentry"), game.prefab("turret"));
    let reads = game.reads.load(Ordering::Relaxed);
    for room in ["East", "West"] {
        let [parent, core] = [room, &format!("{room}/Core")].map(|it| game.find(game.fort, it));
        let root = game.spawn(&sentry, parent, plain()).unwrap();
        assert_eq!([root, game.find(root, "Eye")].map(|it| game.guarded_by(it)), [Some(core); 2]);

        // A prefab under a prefab reaches the level too.
        let tower = game.spawn(&turret, parent, plain()).unwrap();
        let top = game.spawn(&sentry, game.find(tower, "Gun"), plain()).unwrap();
        assert_eq!(game.guarded_by(game.find(top, "Eye")), Some(core));
    }
    assert_eq!(game.reads.load(Ordering::Relaxed), reads);

    // Both have a `Base`. A name means the prefab's own, and a reference to the level's means that.
    let base = game.find(game.fort, "Base");
    let own = game.spawn(&turret, game.fort, plain()).unwrap();
    assert_eq!(game.guarded_by(game.find(own, "Sight")), Some(game.find(own, "Base")));
    let reference = game.levels.node(base).unwrap().reference();
    let outer = game.spawn(&turret, game.fort, with("Sight", "guards", reference.clone()));
    let outer = outer.unwrap();
    assert_eq!(game.guarded_by(game.find(outer, "Sight")), Some(base));
    assert_eq!(game.levels.get(outer).unwrap().resolve(&reference), None);

    // So does a prefab under an entity of the game's own.
    let player = game.world.spawn(());
    let carried = game.spawn(&turret, player, with("Sight", "guards", "East")).unwrap();
    assert_eq!(game.guarded_by(game.find(carried, "Sight")), Some(game.find(game.fort, "East")));
}

#[test]
fn a_bad_spawn_is_an_error_and_leaves_the_world_alone() {
    let mut game = Game::new();
    let (sentry, turret, gone) =
        (game.prefab("sentry"), game.prefab("turret"), game.world.spawn(()));
    game.world.despawn(gone).unwrap();
    let (fort, entities) = (game.fort, game.world.len());
    for (prefab, parent, spawn, code) in [
        (&turret, fort, with("Gun", "gun", json!({"damage": 999})), "out-of-range"),
        (&turret, fort, with("Gnu", "gun", true), "unmatched-override"),
        (&turret, fort, with("Bulb", "watts", 1), "unmatched-override"),
        (&turret, fort, with("Sight", "guards", "Nowhere"), "dangling-reference"),
        (&turret, fort, with("Sight", "guards", "Cannon"), "guards-a-gun"),
        (&turret, fort, with("Base", "gun", true), "guards-a-gun"),
        (&turret, fort, with("Socket", "prefab", "absent"), "missing-file"),
        (&sentry, fort, plain(), "ambiguous-reference"),
        (&turret, gone, plain(), "missing-parent"),
    ] {
        assert_eq!(game.spawn(prefab, parent, spawn).unwrap_err().diagnostics()[0].code, code);
    }
    assert_eq!((game.world.len(), game.levels.iter().len()), (entities, 1));

    let misspelt = game.spawn(&turret, fort, with("Gun", "gnu", true)).unwrap();
    assert_eq!(faults(game.level(misspelt)), [("near-miss", "gnu")]);
}

#[test]
fn a_spawn_takes_components_and_tables_and_can_be_saved() {
    let mut game = Game::new();
    let gun = Gun { damage: 7, aim: Vec3::new(1.0, 2.0, 3.0) };
    let table: Overrides = serde_json::from_value(json!({"Socket": {"prefab": "flag"}})).unwrap();
    let spawn = plain().edit(Edits::new().insert("Gun", &gun).then(&table));
    let saved: PrefabSpawn = serde_json::from_value(json!(spawn)).unwrap();
    let root = game.spawn(&game.prefab("turret"), game.fort, saved).unwrap();
    assert_eq!(game.get(game.find(root, "Gun")), Some(gun));
    assert_eq!(game.level(root).find("Cloth").unwrap().path(), "/Base/Socket/Cloth");
}

#[test]
fn a_prefab_goes_with_the_node_or_the_level_that_it_is_under() {
    let mut game = Game::new();
    let (sentry, turret) = (game.prefab("sentry"), game.prefab("turret"));
    let [east, west] = ["East", "West"].map(|room| game.find(game.fort, room));
    let tower = game.spawn(&turret, east, plain()).unwrap();
    let top = game.spawn(&sentry, tower, plain()).unwrap();
    let stays = game.spawn(&sentry, west, plain()).unwrap();

    let ruin = game.loader.load("ruin").unwrap();
    game.levels.update(&mut game.world, game.fort, &ruin).unwrap();
    for gone in [east, tower, top] {
        assert!(!game.world.contains(gone) && game.levels.get(gone).is_none());
    }
    assert_eq!(game.guarded_by(stays), Some(game.find(game.fort, "West/Core")));
    let well = game.find(game.fort, "Well");
    let new = game.spawn(&turret, well, with("Sight", "guards", "Well")).unwrap();
    assert_eq!(game.guarded_by(game.find(new, "Sight")), Some(well));

    let gun = game.find(new, "Gun");
    assert!(game.levels.despawn(&mut game.world, gun));
    assert!(game.levels.despawn(&mut game.world, game.fort));
    assert!(!game.levels.despawn(&mut game.world, stays));
    assert_eq!((game.world.len(), game.levels.iter().len()), (0, 0));
}

#[test]
fn a_spawn_can_fit_a_collider_to_a_mesh_that_the_prefab_did_not_use() {
    let loader = Loader::new(built_ins(), "../examples/racing/assets");
    let (mut world, mut levels) = (World::new(), SpawnedLevels::new());
    let (prefab, parent) = (loader.request("crate.glb").prefab().load().unwrap(), world.spawn(()));
    let (node, physics) = prefab.query::<Physics>().next().unwrap();
    assert!(physics.mesh().is_none());
    let spawn = with(node.name().unwrap(), "shape_type", "CONVEX");
    let level = levels.spawn_prefab(&mut world, &prefab, parent, &spawn).unwrap().level();
    assert!(level.query::<Physics>().next().unwrap().1.mesh().is_some());
}

#[test]
fn after_a_change_of_level_references_go_to_the_new_one() {
    let mut game = Game::new();
    let (turret, player) = (game.prefab("turret"), game.world.spawn(()));
    let sight = |game: &mut Game, name| {
        let root = game.spawn(&turret, player, with("Sight", "guards", name)).unwrap();
        game.find(root, "Sight")
    };
    let carried = sight(&mut game, "West");

    // While both are there, the newer level comes first, and an older spawn keeps its object.
    let ruin = game.levels.insert(game.loader.load("ruin").unwrap().spawn(&mut game.world)).root();
    let [west, east] = ["West", "East"].map(|name| sight(&mut game, name));
    assert_eq!(game.guarded_by(west), Some(game.find(ruin, "West")));
    assert_eq!(game.guarded_by(east), Some(game.find(game.fort, "East")));
    assert_eq!(game.guarded_by(carried), Some(game.find(game.fort, "West")));

    game.levels.despawn(&mut game.world, game.fort);
    let well = sight(&mut game, "Well");
    assert_eq!(game.guarded_by(well), Some(game.find(ruin, "Well")));
    assert_eq!(game.guarded_by(carried), Some(game.find(ruin, "West")));
    assert_eq!(game.guarded_by(east), None);
}

#[test]
fn a_file_that_was_loaded_as_a_level_spawns_as_the_prefab_does() {
    let mut game = Game::new();
    let armed = Edits::new().set("Gun", "gun", json!({"damage": 8}));
    let turret = game.loader.request("turret").edit(&armed).load().unwrap();
    let edits = Edits::new().set(turret.find("Bulb").unwrap(), "watts", 60);
    let root = game.spawn(&turret, game.fort, plain().edit(edits)).unwrap();
    assert_eq!(game.get::<Gun>(game.find(root, "Gun")).unwrap().damage, 8);
    assert_eq!(game.get::<Lit>(game.find(root, "Bulb")).unwrap().watts, 60);
    let keys = |level: &Level| Vec::from_iter(level.nodes().map(Node::key));
    assert_eq!(keys(game.level(root)), keys(&game.prefab("turret")));
}

#[test]
fn a_spawn_can_change_the_components_of_its_root() {
    let mut game = Game::new();
    let west = game.find(game.fort, "West");
    let root = game.spawn(&game.prefab("sentry"), west, with("/", "guards", "East")).unwrap();
    assert_eq!(game.guarded_by(root), Some(game.find(game.fort, "East")));
    let whole = game.loader.reload(game.level(root)).unwrap();
    assert!(Changes::between(game.level(root), &whole).is_empty());
}

#[test]
fn a_long_chain_of_spawns_is_dropped_on_a_small_stack() {
    let chain = || {
        let mut game = Game::new();
        let flag = game.prefab("flag");
        let last = (0..5000).fold(game.fort, |up, _| game.spawn(&flag, up, plain()).unwrap());
        assert_eq!(game.levels.iter().len(), 5001);
        let last = game.level(last).clone();
        drop((game, last));
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(chain).unwrap().join().unwrap();
}

fn any_override() -> impl Strategy<Value = (&'static str, (&'static str, Value))> {
    let properties = vec![
        ("gun", json!({"damage": 5})),
        ("Gun", json!({"aim": [1, 2, 3]})),
        ("gun", json!(null)),
        ("lit", json!(true)),
        ("lit", json!(false)),
        ("watts", json!(7)),
        ("guards", json!("West")),
        ("guards", json!("Core")),
        ("guards", json!(null)),
        ("prefab", json!("flag")),
    ];
    let objects = vec!["Gun", "Sight", "Socket", "Socket/Bulb"];
    (prop::sample::select(objects), prop::sample::select(properties))
}

proptest! {
    #![proptest_config(seeded(200))]

    /// A reload makes the level from its files, and shares nothing with the template.
    #[test]
    fn a_spawn_is_what_a_whole_load_gives(overrides in prop::collection::vec(any_override(), 0..6)) {
        let mut game = Game::new();
        let set = |spawn: PrefabSpawn, (object, (key, value))| spawn.edit(Edits::new().set(object, key, value));
        let spawn = overrides.into_iter().fold(plain(), set);
        let root = game.spawn(&game.prefab("turret"), game.find(game.fort, "East"), spawn).unwrap();
        let (quick, whole) = (game.level(root), &game.loader.reload(game.level(root)).unwrap());
        let shown = |level: &Level| {
            let describe = |node: Node<'_>| {
                let properties = Vec::from_iter(node.properties().map(|it| it.json.to_owned()));
                (format!("{:?}", Vec::from_iter(node.components())), properties)
            };
            (Vec::from_iter(level.nodes().map(describe)), level.diagnostics().len())
        };
        prop_assert_eq!(shown(quick), shown(whole));
        prop_assert!(Changes::between(quick, whole).is_empty());
    }
}
