//! Prefabs that the game spawns, and references that lead out of a file.

use crate::*;

#[extras_component(key = "portal")]
#[derive(Component, Bind, Clone, Serialize, Deserialize)]
struct Portal {
    #[extras(other_level)]
    exit: NodeRef,
}

fn enemy(health: u32) -> Value {
    prop(json!([{"name": "Body", "mesh": 0, "extras": {"health": health, "opens": "Gate"}}]))
}

fn game() -> Game {
    Game::new(&[
        ("fort.gltf", level(json!([{"name": "Gate"}, {"name": "Tower"}]))),
        ("cave.gltf", level(json!([{"name": "Rock"}, {"name": "Gate"}]))),
        ("props/enemy.gltf", enemy(10)),
        ("props/cone.gltf", prop(json!([{"name": "Cone", "mesh": 2}, {"name": "Gate"}]))),
    ])
}

impl Game {
    fn loaded_prefab(&mut self, path: &str) -> PrefabRoot {
        let prefab = self.prefab(path);
        self.run_until(|game| game.server().is_loaded(&prefab.file));
        prefab
    }

    /// Spawns a root, and runs one frame.
    fn spawn_now(&mut self, root: impl Bundle) -> Entity {
        let root = self.app.world_mut().spawn(root).id();
        self.app.update();
        self.app.insert_resource(Journal::default());
        root
    }

    /// What the `Body` of a spawn opens.
    fn target(&mut self, spawn: Entity) -> Option<Entity> {
        let body = self.find(spawn, "Body");
        let Opens(reference) = self.get(body).cloned().unwrap();
        self.levels(|levels| levels.resolve(body, &reference))
    }
}

#[test]
fn an_observer_sees_the_overrides_and_the_level_in_the_frame_of_the_spawn() {
    #[derive(Resource, Default)]
    struct Seen(Vec<(u32, Option<Entity>)>);

    let mut game = game();
    game.app.init_resource::<Seen>().add_observer(
        |add: OnAdd<Opens>, all: Query<&Opens>, levels: Levels, mut seen: ResMut<Seen>| {
            let target = levels.resolve(add.entity, &all.get(add.entity).unwrap().0);
            seen.0.last_mut().unwrap().1 = target;
        },
    );
    game.app.add_observer(|add: OnAdd<Health>, all: Query<&Health>, mut seen: ResMut<Seen>| {
        seen.0.push((all.get(add.entity).unwrap().0, None));
    });
    let fort = game.spawn("fort.gltf");
    let [gate, tower] = ["Gate", "Tower"].map(|name| game.find(fort, name));
    let enemy = game.loaded_prefab("props/enemy.gltf");
    let boss = Edits::new().insert("Body", &Health(500)).set("Body", "opens", "Tower");
    let spawns = [enemy.clone().edit(boss), enemy].map(|root| game.spawn_now(root));
    assert_eq!(game.app.world().resource::<Seen>().0, [(500, Some(tower)), (10, Some(gate))]);

    // Both follow the file, each with its own overrides.
    let bodies = spawns.map(|spawn| game.find(spawn, "Body"));
    game.export("props/enemy.gltf", &self::enemy(20));
    game.run_until(|game| game.get(bodies[1]) == Some(&Health(20)));
    assert_eq!((game.get(bodies[0]), game.sizes(bodies[0])), (Some(&Health(500)), vec![1.0]));
}

#[test]
fn a_spawn_waits_for_its_level_and_its_references_follow_a_change_of_level() {
    let mut game = game();
    let (enemy, cone) =
        (game.loaded_prefab("props/enemy.gltf"), game.loaded_prefab("props/cone.gltf"));
    game.spawn_now(cone);
    let (early, root) = (game.app.world_mut().spawn(enemy.clone()).id(), game.request("fort.gltf"));
    game.run_until(|game| game.try_find(early, "Body").is_some());
    assert_eq!(game.app.world().resource::<Journal>().0, ["spawned"; 2]);
    assert_eq!(game.target(early), Some(game.find(root, "Gate")));

    let cave = game.root("cave.gltf");
    game.entity(root).insert(cave);
    game.run_until(|game| game.try_find(root, "Rock").is_some());
    let late = game.spawn_now(enemy.clone());
    let gate = Some(game.find(root, "Gate"));
    assert_eq!([game.target(early), game.target(late)], [gate; 2]);

    game.entity(root).despawn();
    assert_eq!(game.target(late), None);
    let root = game.spawn("fort.gltf");
    let latest = game.spawn_now(enemy);
    let gate = Some(game.find(root, "Gate"));
    assert_eq!([game.target(late), game.target(latest)], [gate; 2]);
}

#[test]
fn a_spawn_below_an_object_refers_to_that_object_s_level() {
    let mut game = game();
    let [fort, _cave] = ["fort.gltf", "cave.gltf"].map(|file| game.spawn(file));
    let (enemy, tower) = (game.loaded_prefab("props/enemy.gltf"), game.find(fort, "Tower"));
    for parent in [tower, fort] {
        let spawn = game.spawn_now((enemy.clone(), ChildOf(parent)));
        assert_eq!(game.target(spawn), Some(game.find(fort, "Gate")));
    }
}

#[test]
fn a_spawn_without_its_target_fails_once_and_appears_when_the_target_does() {
    let files = [("a.gltf", level(json!([{"name": "Wall"}]))), ("props/enemy.gltf", enemy(10))];
    let mut game = Game::new(&files);
    game.spawn("a.gltf");
    let enemy = game.prefab("props/enemy.gltf");
    let spawn = game.app.world_mut().spawn(enemy).id();
    assert!(game.wait_for("Gate").contains(r#"props/enemy.gltf, "Body", `opens`"#));
    assert_eq!(game.count::<Health>(), 0);

    game.export("a.gltf", &level(json!([{"name": "Wall", "translation": [1, 0, 0]}])));
    game.run_until(|game| !game.app.world().resource::<Journal>().0.is_empty());
    game.app.update();
    assert_eq!(game.app.world().resource::<Journal>().0, ["updated: 1 moved"]);
    game.export("a.gltf", &level(json!([{"name": "Gate"}])));
    game.wait_for("spawned");
    assert!(game.target(spawn).is_some());
}

#[test]
fn an_override_can_bring_in_another_prefab_or_a_mesh_and_a_wrong_one_is_named() {
    let hidden = json!({"physics": true, "physics_collision_only": true});
    let mut game = game();
    game.export("a.gltf", &level(json!([{"name": "Hand", "mesh": 1, "extras": hidden}])));
    let holder = game.loaded_prefab("a.gltf");
    let mut spawn = |key, value: Value, event| {
        let edited = holder.clone().edit(Edits::new().set("Hand", key, value));
        let root = game.app.world_mut().spawn(edited).id();
        game.wait_for(event);
        ["Hand", "Cone"].map(|name| game.try_find(root, name).map(|found| game.sizes(found)))
    };
    assert_eq!(
        spawn("prefab", json!("props/cone.gltf"), "spawned"),
        [Some(vec![]), Some(vec![3.0])]
    );
    assert_eq!(spawn("physics_collision_only", json!(false), "spawned"), [Some(vec![2.0]), None]);
    assert_eq!(spawn("health", json!("lots"), r#""Hand", `health`"#), [None, None]);
}

#[test]
fn a_prefab_s_scene_components_go_on_its_holder_whether_placed_or_spawned() {
    let crate_ = |extras: Value| {
        let mut document = prop(json!([{"name": "Lid"}]));
        document["scenes"][0]["extras"] = extras;
        document
    };
    let holder = |name, extras: Value| json!({"name": name, "extras": extras});
    let yard = level(json!([
        holder("Plain", json!({"prefab": "props/b.gltf"})),
        holder("Own", json!({"prefab": "props/b.gltf", "health": 1})),
    ]));
    let mut game = Game::new(&[("a.gltf", yard), ("props/b.gltf", crate_(json!({"health": 7})))]);
    let yard = game.spawn("a.gltf");
    let prefab = game.loaded_prefab("props/b.gltf");
    let holders = [
        game.find(yard, "Plain"),
        game.find(yard, "Own"),
        game.spawn_now((prefab.clone(), Name::new("Mine"), Transform::from_xyz(1.0, 2.0, 3.0))),
        game.spawn_now((prefab.clone(), Health(1))),
        game.spawn_now(prefab.edit(Edits::new().set("/", "health", 3))),
    ];
    let health = |game: &Game| holders.map(|holder| game.get::<Health>(holder).map(|it| it.0));
    assert_eq!(health(&game), [7, 1, 7, 1, 3].map(Some));
    assert!(holders.iter().all(|&holder| game.parts::<Name>(holder).len() == 1));
    assert_eq!(game.get(holders[2]), Some(&Name::new("Mine")));
    assert_eq!(game.get(holders[2]), Some(&Transform::from_xyz(1.0, 2.0, 3.0)));

    game.export("props/b.gltf", &crate_(json!({"health": 8})));
    game.run_until(|game| health(game) == [8, 1, 8, 1, 3].map(Some));
    for holder in [holders[2], holders[3]] {
        game.entity(holder).remove::<PrefabRoot>();
    }
    assert_eq!(health(&game), [Some(8), Some(1), None, Some(1), Some(3)]);
}

#[test]
fn a_reference_into_another_level_resolves_whenever_that_is_there() {
    let mut game = game();
    let portal = json!({"name": "Door", "extras": {"portal": {"exit": "cave/Gate"}}});
    game.export("a.gltf", &level(json!([portal])));
    let [house, _fort] = ["a.gltf", "fort.gltf"].map(|file| game.spawn(file));
    let door = game.find(house, "Door");
    let Portal { exit } = game.get(door).cloned().unwrap();
    for _ in 0..2 {
        assert_eq!(game.levels(|levels| levels.resolve(door, &exit)), None);
        let cave = game.spawn("cave.gltf");
        assert_eq!(
            game.levels(|levels| levels.resolve(door, &exit)),
            Some(game.find(cave, "Gate"))
        );
        game.entity(cave).despawn();
    }
}
