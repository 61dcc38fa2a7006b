//! A feature that another crate adds through the public hook: signs whose text is in a file.

use std::collections::BTreeMap;

use gltf_components::{AssetPath, Changes};

use crate::*;

#[extras_component(key = "sign")]
#[derive(Clone, Serialize, Deserialize)]
struct Sign(AssetPath);

#[derive(Component, Debug, PartialEq)]
struct Lettering(String);

/// The text of each file that a sign names.
#[derive(PartialEq)]
struct Texts(BTreeMap<String, String>);

#[derive(Resource, Default)]
struct Cleared(Vec<Entity>);

struct Signs;

impl LevelHook for Signs {
    async fn load(&self, load: &mut LevelLoad<'_, '_>) -> Result<(), String> {
        let mut texts = BTreeMap::new();
        for (node, Sign(file)) in load.level().query() {
            let bytes = load.read(file.as_str()).await.map_err(|why| format!("{node}: {why}"))?;
            let text = String::from_utf8(bytes.to_vec()).map_err(|_| format!("{node}: no text"))?;
            texts.insert(file.as_str().to_owned(), text);
        }
        load.insert(Texts(texts));
        Ok(())
    }

    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        let Texts(texts) = update.get().unwrap();
        for (node, Sign(file)) in update.level().query() {
            world.entity_mut(update.entity(node)).insert(Lettering(texts[file.as_str()].clone()));
        }
    }

    fn despawn(&self, world: &mut World, root: Entity) {
        world.get_resource_or_init::<Cleared>().0.push(root);
    }

    fn needs_load(&self, changes: &Changes) -> bool {
        changes.changed::<Sign>().next().is_some()
    }
}

fn game(reports: &Path) -> Game {
    let files = [("a.gltf", level(json!([{"name": "Post", "extras": {"sign": "north.txt"}}])))];
    let game = Game::with(&files, |app, plugins| {
        app.add_plugins(plugins.set(level_plugin().write_reports(reports)));
        app.add_level_hook(Signs).bind_wrapped::<Sign>();
    });
    game.write("north.txt", "North");
    game.write("south.txt", "South");
    game
}

#[test]
fn a_hook_loads_follows_its_own_files_refuses_a_level_and_cleans_up() {
    let reports = TempDir::new().unwrap();
    let report = || {
        let report = std::fs::read(reports.path().join("a.gltf.report.json")).unwrap();
        serde_json::from_slice::<Value>(&report).unwrap()
    };
    let mut game = game(reports.path());
    let root = game.spawn("a.gltf");
    let post = game.find(root, "Post");
    assert_eq!(game.get(post), Some(&Lettering("North".into())));

    game.write("north.txt", [0xff]);
    game.wait_for("cannot load a.gltf: Post: no text");
    assert_eq!(game.get(post), Some(&Lettering("North".into())));
    assert_eq!(report()["loaded"], false);
    assert_eq!(report()["diagnostics"][0]["message"], "Post: no text");

    game.write("north.txt", "Norway");
    game.run_until(|game| game.get(post) == Some(&Lettering("Norway".into())));
    assert_eq!(report()["loaded"], true);

    game.entity(root).despawn();
    assert_eq!(game.app.world().resource::<Cleared>().0, [root]);
}

#[test]
fn a_spawn_whose_edits_outdate_what_a_hook_loaded_gets_a_load_of_its_own() {
    let reports = TempDir::new().unwrap();
    let mut game = game(reports.path());
    let south = game.prefab("a.gltf").edit(Edits::new().set("Post", "sign", "south.txt"));
    let root = game.app.world_mut().spawn(south).id();
    game.wait_for("spawned");
    let post = game.find(root, "Post");
    assert_eq!(game.get(post), Some(&Lettering("South".into())));
}

#[test]
fn a_hook_finds_the_meshes_in_place_and_the_components_still_to_come() {
    fn look(world: &mut World, when: &'static str) {
        let meshes = world.query::<&Mesh3d>().iter(world).len();
        let components = world.query::<&Health>().iter(world).len();
        world.resource_mut::<Journal>().0.push(format!("{when}: {meshes} {components}"));
    }

    struct Spy;

    impl LevelHook for Spy {
        fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
            look(world, "hook");
            update.commands().push(|world: &mut World| look(world, "command"));
        }
    }

    let files = [("a.gltf", level(json!([{"mesh": 0, "extras": {"health": 1}}])))];
    let mut game = Game::with(&files, |app, all| _ = app.add_plugins(all).add_level_hook(Spy));
    game.request("a.gltf");
    game.run_until(|game| game.count::<Health>() == 1);
    let journal = &game.app.world().resource::<Journal>().0;
    assert_eq!(*journal, ["hook: 1 0", "command: 1 1", "spawned"]);
}
