//! The short way: `LevelPlugin::default`, `level_component` and `level_property`.

use crate::*;

#[level_property]
#[derive(Debug, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Loot {
    Coin,
    Key,
}

/// Holds a reward.
#[level_component(key = "chest", alias = "box")]
#[derive(Clone, Copy, Debug, PartialEq, bevy::prelude::Component)]
#[require(Health(3))]
struct Chest {
    #[extras(default = 2, max = 9)]
    count: u8,
}

#[level_component(key = "drops")]
struct Drops(Loot);

/// A game whose asset folder is `assets`, which does not exist yet.
fn new_game(levels: LevelPlugin, is_watching: bool) -> Game {
    let mut game = Game { app: App::new(), folder: TempDir::new().unwrap() };
    let folder = game.folder.path().join("assets");
    let assets =
        AssetPlugin { watch_for_changes_override: Some(is_watching), ..asset_plugin(&folder) };
    game.app.add_plugins(plugins(&folder).set(assets).set(levels)).init_resource::<Journal>();
    game.app.finish();
    game
}

fn read(game: &Game, path: &str) -> Option<Value> {
    serde_json::from_slice(&std::fs::read(game.folder.path().join(path)).ok()?).ok()
}

#[test]
fn one_attribute_makes_a_component() {
    let nodes = json!([{"name": "Chest", "extras": {"box": {}, "drops": "key"}}]);
    let mut game = Game::with_levels(&[("a.gltf", level(nodes))], LevelPlugin::default());
    let root = game.spawn("a.gltf");
    let chest = game.find(root, "Chest");
    assert_eq!((game.get(chest), game.get(chest)), (Some(&Chest { count: 2 }), Some(&Health(3))));
    assert_eq!(game.get::<Drops>(chest).unwrap().0, Loot::Key);
}

#[test]
fn a_first_run_tells_blender_and_takes_the_first_export() {
    let mut game = new_game(LevelPlugin::default(), true);
    let manifest = read(&game, "assets/components.json").unwrap();
    let chest = manifest["components"].as_array().unwrap().iter().find(|it| it["key"] == "chest");
    assert_eq!(chest.unwrap()["description"], "Holds a reward.");

    let is_loaded = |game: &Game| read(game, "assets/a.gltf.report.json")?["loaded"].as_bool();
    game.request("a.gltf");
    game.run_until(|game| is_loaded(game) == Some(false));
    game.write("assets/shapes.bin", triangles([1.0; 3]));
    game.replace("assets/a.gltf", &level(json!([{"name": "Chest", "extras": {"chest": {}}}])));
    game.run_until(|game| game.count::<Chest>() == 1);
    assert_eq!(is_loaded(&game), Some(true));
}

#[test]
fn a_plugin_with_a_registry_writes_nothing_unasked() {
    let game = new_game(level_plugin(), true);
    assert!(!game.folder.path().join("assets").exists());
}

#[test]
fn a_game_that_does_not_watch_ignores_exports() {
    let mut game = new_game(LevelPlugin::default(), false);
    let with_health = |health| level(json!([{"name": "Car", "extras": {"health": health}}]));
    std::fs::create_dir_all(game.folder.path().join("assets")).unwrap();
    game.write("assets/shapes.bin", triangles([1.0; 3]));
    game.replace("assets/a.gltf", &with_health(1));
    let root = game.request("a.gltf");
    game.run_until(|game| game.count::<Health>() == 1);

    game.replace("assets/a.gltf", &with_health(2));
    let start = Instant::now();
    game.run_until(|_| start.elapsed() > Duration::from_millis(500));
    let car = game.find(root, "Car");
    assert_eq!(game.get(car), Some(&Health(1)));
}
