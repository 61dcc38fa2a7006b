//! A game that Blender's Play has started, with the test in Blender's place.

use avian3d::prelude::*;
use bevy::time::TimeUpdateStrategy;
use gltf_components::play::Play;
use gltf_components_bevy::play::*;
use gltf_components_std::sound::Sound;

use crate::physics::{cube, floor};
use crate::*;

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Turret {
    range: f32,
    paint: Color,
    target: Option<Entity>,
}

fn say(folder: &Path, mut members: Value) {
    (members["version"], members["session"]) = (json!(1), json!("test"));
    std::fs::write(folder.join("unfinished"), members.to_string()).unwrap();
    std::fs::rename(folder.join("unfinished"), folder.join("a.gltf.editor.play.json")).unwrap();
}

/// Blender has `a.gltf` open. Each node's id is its name.
fn played(mut nodes: Value, editor: Value) -> Game {
    for node in nodes.as_array_mut().unwrap() {
        node["extras"]["extras_meta"] = json!({"id": node["name"]});
    }
    let lamp = json!([{"name": "Bulb", "extras": {"health": 1, "extras_meta": {"id": "Bulb"}}}]);
    let files = [
        ("a.gltf", level(nodes)),
        ("first.gltf", level(json!([{"name": "First"}]))),
        ("sky.gltf", level(json!([{"name": "Sky"}]))),
        ("props/lamp.gltf", prop(lamp)),
    ];
    Game::in_folder(&files, |app, plugins, folder| {
        say(folder, editor);
        app.insert_resource(BlenderPlay(Play::open(folder, folder.join("a.gltf")).unwrap()))
            .add_plugins((plugins.set(level_plugin().offer::<Turret>()), PhysicsPlugins::default()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    })
}

/// It faces along -X.
fn start_at(position: [f32; 3]) -> Value {
    let rotation = Quat::from_rotation_y(90_f32.to_radians()).to_array();
    json!({"start": {"from": "cursor", "position": position, "rotation": rotation}})
}

impl Game {
    fn hear(&self, name: &str) -> Value {
        let file = std::fs::read(self.folder.path().join(format!("a.gltf.{name}.play.json")));
        file.map_or(Value::Null, |file| serde_json::from_slice(&file).unwrap())
    }

    fn keep(&mut self, objects: Value) -> Value {
        let request = self.hear("kept")["request"].as_u64().map_or(1, |last| last + 1);
        say(self.folder.path(), json!({"keep": {"request": request, "objects": objects}}));
        self.run_until(|game| game.hear("kept")["request"] == request);
        self.hear("kept")["objects"].clone()
    }

    fn tune<C: Component<Mutability = bevy::ecs::component::Mutable>>(
        &mut self,
        entity: Entity,
    ) -> Mut<'_, C> {
        self.app.world_mut().get_mut(entity).unwrap()
    }

    fn shown_file(&mut self, root: Entity) -> String {
        self.run_until(|game| game.levels(|levels| levels.of(root).is_some()));
        self.levels(|levels| levels.of(root).unwrap().level().path().into())
    }
}

#[test]
fn blenders_level_replaces_the_first_that_the_game_asks_for() {
    let mut game = played(json!([{"name": "Cave"}]), json!({}));
    let menu = (game.root("sky.gltf"), NotForPlay);
    let menu = game.app.world_mut().spawn(menu).id();
    assert_eq!(game.shown_file(menu), "sky.gltf");

    let first = game.root("first.gltf").edit(Edits::new().set("First", "health", 1));
    let first = game.app.world_mut().spawn(first).id();
    let sky = game.request("sky.gltf");
    assert_eq!([first, sky].map(|root| game.shown_file(root)), ["a.gltf", "sky.gltf"]);
    let again = game.request("first.gltf");
    assert_eq!(game.shown_file(again), "a.gltf");

    // As when a world streams in its parts.
    let own = game.request("a.gltf");
    game.run_until(|game| game.try_find(first, "First").is_some());
    assert_eq!(game.shown_file(own), "a.gltf");
}

#[test]
fn nothing_is_replaced_in_a_game_that_asks_for_blenders_level() {
    let mut game = played(json!([{"name": "Cave"}]), json!({}));
    let roots = ["sky.gltf", "a.gltf"].map(|file| game.request(file));
    assert_eq!(roots.map(|root| game.shown_file(root)), ["sky.gltf", "a.gltf"]);
}

#[test]
fn a_body_stands_at_the_start_and_leaves_a_trail() {
    let hero = cube("Hero", [-20.0, 9.0, 0.0], json!({"physics_linear_velocity": [9, 0, 0]}));
    let mut game = played(json!([floor(), hero]), start_at([5.0, 0.0, 7.0]));
    let root = (game.root("a.gltf"), Transform::from_xyz(100.0, 0.0, 0.0));
    let root = game.app.world_mut().spawn(root).id();
    game.wait_for("spawned");
    let hero = game.find(root, "Hero");
    game.entity(hero).insert((BlenderPlayer, TransformInterpolation));
    game.simulate(2.0 / 64.0);
    // The game has a spawn point of its own, and is late with it.
    game.tune::<Position>(hero).0 = Vec3::splat(30.0);
    game.simulate(1.0);

    let place = *game.get::<GlobalTransform>(hero).unwrap();
    assert!(place.translation().abs_diff_eq(Vec3::new(105.0, 0.5, 7.0), 0.02), "{place:?}");
    assert!(place.forward().abs_diff_eq(Vec3::NEG_X, 0.01), "{place:?}");

    game.tune::<Position>(hero).x += 3.0;
    game.simulate(0.1);
    let x = |point: &Value| point[0].as_f64().map(f64::round);
    game.run_until(|game| x(&game.hear("game")["marked"][0]["position"]) == Some(8.0));
    let marked = &game.hear("game")["marked"][0];
    assert_eq!((&marked["name"], x(&marked["trail"][0])), (&json!("Hero"), Some(5.0)));
}

#[test]
fn a_player_that_the_game_makes_waits_for_the_level() {
    let mut game = played(json!([floor()]), start_at([5.0, 0.0, 7.0]));
    let world = game.app.world_mut();
    let legs = (Collider::capsule(0.5, 1.0), Transform::from_xyz(0.0, -0.25, 0.0));
    let body = (RigidBody::Dynamic, LockedAxes::ROTATION_LOCKED, Transform::default());
    let hero = world.spawn((BlenderPlayer, body, children![legs])).id();
    let camera = world.spawn((BlenderPlayer, Camera3d::default())).id();
    game.simulate(1.0);
    game.spawn("a.gltf");
    game.simulate(1.0);
    assert!(game.position(hero).abs_diff_eq(Vec3::new(5.0, 1.25, 7.0), 0.02));
    assert!(game.position(camera).abs_diff_eq(Vec3::new(5.0, 1.7, 7.0), 1e-4));
}

#[test]
fn the_camera_follows_the_viewport_and_then_is_the_games_again() {
    let mut game = played(json!([{"name": "Cave"}]), json!({}));
    game.spawn("a.gltf");
    let world = game.app.world_mut();
    let arm = world.spawn(Transform::from_xyz(0.0, 2.0, 0.0)).id();
    let camera = world.spawn((Camera3d::default(), ChildOf(arm))).id();
    let map = world.spawn((Camera3d::default(), Camera { order: 1, ..default() })).id();
    let seen = |game: &mut Game, view: Value| {
        say(game.folder.path(), json!({"view": view}));
        (0..3).for_each(|_| game.app.update());
        let fov = match game.get(camera).unwrap() {
            Projection::Perspective(lens) => Some(lens.fov),
            _ => None,
        };
        (game.position(camera), fov, game.position(map))
    };
    let own = seen(&mut game, Value::Null);
    let view = |lens: &str| json!({"position": [1, 2, 3], "rotation": [0, 0, 0, 1], lens: 0.5});
    assert_eq!(seen(&mut game, view("yfov")), (Vec3::new(1.0, 2.0, 3.0), Some(0.5), Vec3::ZERO));
    assert_eq!(seen(&mut game, view("height")).1, None);
    assert_eq!(seen(&mut game, Value::Null), own);
}

#[test]
fn a_fallen_crate_is_kept_where_it_lies() {
    let mut game = played(json!([floor(), cube("Crate", [2.0, 3.0, 0.0], json!({}))]), json!({}));
    game.spawn("a.gltf");
    game.simulate(3.0);
    let kept = game.keep(json!([["Floor"], ["Crate"]]));
    let world = Mat4::from_cols_array(&serde_json::from_value(kept[0]["world"].clone()).unwrap());
    assert!(world.abs_diff_eq(Mat4::from_translation(Vec3::new(2.0, 0.5, 0.0)), 0.03), "{kept}");
    assert_eq!((kept.as_array().unwrap().len(), &kept[0]["components"]), (1, &json!({})));
}

#[test]
fn every_kind_of_component_comes_back_once_it_is_tuned() {
    let extras = json!({
        "health": 3, "opens": "Lamp", "sound": true, "sound_event": "hum", "physics_density": 700,
        "friction": 0.3, "turret": {"range": 0.1, "paint": [0.1, 0.2, 0.3], "target": "Lamp"},
    });
    let lamp = json!({"name": "Lamp", "extras": {"prefab": "props/lamp.gltf"}});
    let mut game = played(json!([cube("Gun", [1.1, 2.2, 3.3], extras), lamp]), json!({}));
    let root = game.spawn("a.gltf");
    let [gun, bulb] = ["Gun", "Bulb"].map(|name| game.find(root, name));
    let all = json!([["Gun"], ["Lamp"]]);
    assert_eq!(game.keep(all.clone()), json!([]));

    game.tune::<Health>(bulb).0 = 8;
    game.tune::<Authored<Sound>>(gun).gain = 0.7;
    game.tune::<Friction>(gun).dynamic_coefficient = 0.9;
    game.tune::<Mass>(gun).0 = 12.5;
    let mut turret = game.tune::<Turret>(gun);
    (turret.range, turret.target) = (0.3, Some(bulb));
    let components = json!({
        "physics": {"friction": 0.9, "mass": 12.5, "physics_density": null},
        "sound": {"sound_gain": 0.7},
        "turret": {"range": 0.3, "target": "Bulb"},
    });
    let expected = json!([
        {"ids": ["Gun"], "name": "Gun", "components": components, "notes": []},
        {"ids": ["Lamp", "Bulb"], "name": "Bulb", "components": {"health": 8}, "notes": []},
    ]);
    assert_eq!(game.keep(all.clone()), expected);

    game.tune::<Turret>(gun).target = Some(root);
    let notes = game.keep(all)[0]["notes"].to_string();
    assert!(notes.contains("`turret` cannot be kept"), "{notes}");
}

#[test]
fn a_game_that_play_has_not_started_leaves_its_player_alone() {
    let mut game = Game::in_folder(&[("a.gltf", level(json!([{}])))], |app, plugins, folder| {
        say(folder, start_at([5.0, 0.0, 7.0]));
        app.add_plugins(plugins);
    });
    let hero = game.app.world_mut().spawn((BlenderPlayer, Transform::default())).id();
    game.spawn("a.gltf");
    game.app.update();
    assert_eq!((game.position(hero), game.hear("game")), (Vec3::ZERO, Value::Null));
}
