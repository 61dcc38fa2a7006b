//! References that lead into another level.

use gltf_components::schema::Manifest;
use gltf_components::{Loader, NodeRef, SpawnedLevels, conformance, extras_component};
use hecs::{Entity, World};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{Requests, document, faults, loader, quiet, registry};

#[extras_component(key = "exit", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Exit(#[extras(other_level, target = "exit")] NodeRef);

struct Game {
    loader: Loader,
    world: World,
    levels: SpawnedLevels<Entity>,
}

impl Game {
    fn new() -> Self {
        let exit = |name, to| json!({"name": name, "extras": {"exit": to}});
        let town = json!([exit("Gate", "Mouth"), exit("Well", "cave/Gate"), exit("Lane", "Gate")]);
        let files = [
            ("town.gltf", document(town)),
            ("levels/cave.gltf", document(json!([exit("Mouth", "Well"), exit("Gate", "Lane")]))),
            ("river.gltf", document(json!([exit("Mouth", "Sea")]))),
            ("wrong.gltf", document(json!([exit("Gate", "Rock"), {"name": "Rock"}]))),
        ];
        let loader = loader(registry!(Exit), &files);
        Self { loader, world: World::new(), levels: SpawnedLevels::new() }
    }

    fn enter(&mut self, path: &str) -> Entity {
        let spawned = quiet(&self.loader.load(path).unwrap()).spawn(&mut self.world);
        self.levels.insert(spawned).root()
    }

    /// The level and the name of the object that an exit leads to, once it has been saved and read.
    fn follow(&self, level: Entity, name: &str) -> Option<String> {
        let from = self.levels.get(level).unwrap().find(name).unwrap();
        let Exit(to) =
            serde_json::from_value(json!(*self.world.get::<&Exit>(from).unwrap())).unwrap();
        let node = self.levels.node(self.levels.resolve(from, &to)?).unwrap();
        Some(format!("{} {node}", node.level().path()))
    }
}

#[test]
fn a_reference_resolves_whenever_its_level_is_present() {
    let mut game = Game::new();
    let town = game.enter("town.gltf");
    for _ in 0..2 {
        assert_eq!([game.follow(town, "Gate"), game.follow(town, "Well")], [None, None]);
        let cave = game.enter("levels/cave.gltf");
        assert_eq!(game.follow(town, "Gate").unwrap(), "levels/cave.gltf Mouth");
        assert_eq!(game.follow(cave, "Mouth").unwrap(), "town.gltf Well");
        // A name means the level's own object if there is one, unless a file's name is in front.
        assert_eq!(game.follow(town, "Lane").unwrap(), "town.gltf Gate");
        assert_eq!(game.follow(town, "Well").unwrap(), "levels/cave.gltf Gate");
        game.levels.despawn(&mut game.world, cave);
    }
}

#[test]
fn a_name_that_two_other_levels_have_means_neither() {
    let mut game = Game::new();
    let [town, ..] = ["town.gltf", "levels/cave.gltf", "river.gltf"].map(|path| game.enter(path));
    assert_eq!(game.follow(town, "Gate"), None);
}

#[test]
fn an_edit_can_give_an_object_of_another_level() {
    let mut game = Game::new();
    let [town, river] = ["town.gltf", "river.gltf"].map(|path| game.enter(path));
    let [level, other] = [town, river].map(|root| game.levels.get(root).unwrap().level());
    let edited = game.loader.edit(level, "Lane", "exit", other.find("Mouth").unwrap().reference());
    game.levels.update(&mut game.world, town, &edited.unwrap()).unwrap();
    assert_eq!(game.follow(town, "Lane").unwrap(), "river.gltf Mouth");
}

#[test]
fn a_target_in_the_same_level_is_still_checked() {
    assert_eq!(faults(&Game::new().loader.load_lenient("wrong.gltf")), [("wrong-target", "exit")]);
}

#[test]
fn the_manifest_says_so() {
    let registry = registry!(Exit);
    let manifest = json!(registry.manifest());
    let expected = json!({"kind": "node", "target": "exit", "other_level": true});
    assert_eq!(manifest["components"][0]["type"], expected);
    assert_eq!(Manifest::from_json(&manifest.to_string()).unwrap(), registry.manifest());
    conformance::components(&registry).unwrap();
}
