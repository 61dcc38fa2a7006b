//! What an update reports, and swapping and spawning prefabs in a live hecs world.

use gltf_components::glam::{Affine3A, Vec3};
use gltf_components::hecs::{LocalTransform, Name, Parent, WorldTransform};
use gltf_components::{
    Build, Changes, Context, Level, Loader, Memory, Node, Problem, Property, extras_component,
};
use gltf_components_std::prefab::Prefab;
use hecs::World;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{Requests, document, load_one, loader, registry};

#[extras_component(key = "coins", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Coins(u8);

/// Reads the object's height from the context.
#[extras_component(key = "altimeter", build = (), manual)]
#[derive(Clone, Debug, PartialEq, Serialize)]
struct Altimeter(f32);

impl Build<()> for Altimeter {
    fn build((): (), cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        Ok(Some(Self(cx.world_transform().translation.y)))
    }
}

fn project(roots: Value) -> Loader {
    let lamp = json!([{"name": "Pole", "translation": [0, 1, 0], "extras": {"coins": 1}},
                      {"name": "Base", "extras": {"coins": 2}}]);
    let files = [
        ("level.gltf", document(roots)),
        ("lamp.gltf", document(lamp)),
        ("cone.gltf", document(json!([{"name": "Cone"}]))),
    ];
    loader(registry!(Coins, Altimeter), &files)
}

fn level(roots: Value) -> Level {
    project(roots).load("level.gltf").unwrap()
}

fn names<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Vec<&'a str> {
    nodes.filter_map(Node::name).collect()
}

#[test]
fn the_changes_list_what_the_artist_did() {
    let id = |id: &str| json!({"extras_meta": {"id": id}});
    let old = level(json!([
        {"name": "Hill", "children": [{"name": "Tree", "extras": id("tree")}, {"name": "Rock"}]},
        {"name": "Chest", "extras": {"coins": 1}},
        {"name": "Ruin", "children": [{"name": "Wall"}]},
    ]));
    let new = level(json!([
        {"name": "Pond"},
        {"name": "Chest", "extras": {"coins": 2}, "children": [{"name": "Oak", "extras": id("tree")}]},
        {"name": "Hill", "translation": [0, 1, 0], "children": [{"name": "Rock"}]},
    ]));
    let changes = Changes::between(&old, &new);
    assert_eq!(names(changes.added()), ["Pond"]);
    assert_eq!(names(changes.removed()), ["Ruin", "Wall"]);
    assert_eq!(names(changes.renamed()), ["Oak"]);
    assert_eq!(names(changes.reparented()), ["Oak"]);
    assert_eq!(names(changes.moved()), ["Hill", "Rock"]);
    assert_eq!(names(changes.changed::<Coins>()), ["Chest"]);
    assert_eq!(changes.before(new.find("Oak").unwrap()), old.find("Tree"));
    assert_eq!(
        changes.to_string(),
        "1 added, 2 removed, 1 renamed, 1 reparented, 2 moved, 1 edited"
    );
}

#[test]
fn another_spelling_of_the_same_value_is_no_change() {
    let old = level(json!([{"name": "A", "extras": {"coins": 2, "prefab": "lamp.gltf"}}]));
    let new =
        level(json!([{"name": "A", "extras": {"Coins": "2.0", "prefab": "//lamp.gltf", "x": 1}}]));
    assert_eq!(Changes::between(&old, &new).to_string(), "no changes");
}

#[test]
fn a_component_is_replaced_when_what_its_build_read_changes() {
    let at = |y: u8| {
        let plane = json!({"name": "Plane", "extras": {"altimeter": true, "coins": 5}});
        level(json!([{"name": "Sky", "translation": [0, y, 0], "children": [plane]}]))
    };
    let mut world = World::new();
    let mut spawned = at(1).spawn(&mut world);
    let plane = spawned.find("Plane").unwrap();
    world.insert(plane, (Coins(0), Altimeter(0.0))).unwrap();
    spawned.update(&mut world, &at(9));
    let found = world.query_one_mut::<(&Altimeter, &Coins)>(plane).unwrap();
    assert_eq!(found, (&Altimeter(9.0), &Coins(0)));
}

#[test]
fn an_override_changes_only_the_component_that_it_reaches() {
    let with = |overrides: Value| {
        let post = |name, overrides| json!({"name": name, "extras": {"prefab": "lamp.gltf", "prefab_overrides": overrides}});
        level(json!([post("Left", overrides), post("Right", json!({}))]))
    };
    let mut world = World::new();
    let mut spawned = with(json!({})).spawn(&mut world);
    world.query_mut::<&mut Coins>().into_iter().for_each(|coins| coins.0 = 0);
    spawned.update(&mut world, &with(json!({"Pole": {"coins": 7}})));
    let coins = |path| world.get::<&Coins>(spawned.find(path).unwrap()).unwrap().0;
    assert_eq!(["Left/Pole", "Left/Base", "Right/Pole"].map(coins), [7, 0, 0]);
}

#[test]
fn a_swap_keeps_the_holder_and_a_failed_one_keeps_everything() {
    let loader = project(json!([{"name": "Post", "extras": {"prefab": "lamp.gltf", "coins": 3}}]));
    let mut world = World::new();
    let mut spawned = loader.load("level.gltf").unwrap().spawn(&mut world);
    let (post, pole) = (spawned.find("Post").unwrap(), spawned.find("Pole").unwrap());
    let key = spawned.node(post).unwrap().key();
    world.insert_one(post, Coins(0)).unwrap();

    let error = loader.edit(spawned.level(), key, "prefab", "absent.gltf").unwrap_err();
    assert_eq!(error.diagnostics()[0].code, "missing-file");
    assert!(spawned.update(&mut world, &loader.reload(spawned.level()).unwrap()).is_empty());

    let swapped = loader.edit(spawned.level(), key, "prefab", "cone.gltf").unwrap();
    assert_eq!(spawned.update(&mut world, &swapped).to_string(), "1 added, 2 removed, 1 edited");
    assert!(!world.contains(pole));
    assert_eq!(*world.get::<&Parent>(spawned.find("Cone").unwrap()).unwrap(), Parent(post));
    let (prefab, coins) = world.query_one_mut::<(&Prefab, &Coins)>(post).unwrap();
    assert_eq!((prefab.path().as_str(), coins), ("cone.gltf", &Coins(0)));
    assert!(spawned.update(&mut world, &loader.reload(&swapped).unwrap()).is_empty());
}

#[test]
fn a_game_spawns_a_prefab_by_path_as_often_as_it_likes() {
    let (lamp, mut world) = (project(json!([])).load("lamp.gltf").unwrap(), World::new());
    let [near, far] =
        [1.0, 50.0].map(|x| lamp.spawn_at(&mut world, Affine3A::from_translation(Vec3::X * x)));
    near.despawn(&mut world);
    let pole = *world.get::<&WorldTransform>(far.find("Pole").unwrap()).unwrap();
    assert_eq!((Vec3::from(pole.0.translation), world.len()), (Vec3::new(50.0, 1.0, 0.0), 3));
}

#[test]
fn an_update_to_another_file_renames_the_root() {
    let (loader, mut world) = (project(json!([])), World::new());
    let mut spawned = loader.load("lamp.gltf").unwrap().spawn(&mut world);
    spawned.update(&mut world, &loader.load("cone.gltf").unwrap());
    assert_eq!(&**world.get::<&Name>(spawned.root()).unwrap(), "cone.gltf");
}

#[test]
fn a_child_of_a_despawned_entity_goes_under_the_root_until_it_has_another_parent() {
    let under = |parent: usize, x: u8| {
        let mut roots = json!([{"name": "Gone", "translation": [x, 0, 0]}, {"name": "Here"}]);
        roots[parent]["children"] = json!([{"name": "Child", "translation": [0, 1, 0], "extras": {"extras_meta": {"id": "c"}}}]);
        level(roots)
    };
    let mut world = World::new();
    let mut spawned = under(0, 1).spawn(&mut world);
    let [gone, here, child] = ["Gone", "Here", "Child"].map(|name| spawned.find(name).unwrap());
    world.despawn(gone).unwrap();
    for (level, parent, x) in [(under(0, 5), spawned.root(), 5.0), (under(1, 5), here, 0.0)] {
        spawned.update(&mut world, &level);
        let local = LocalTransform(Affine3A::from_translation(Vec3::new(x, 1.0, 0.0)));
        let found = world.query_one_mut::<(&Parent, &LocalTransform)>(child).unwrap();
        assert_eq!(found, (&Parent(parent), &local));
    }
}

#[test]
fn an_edit_that_only_reorders_values_is_seen_and_the_sign_of_zero_is_not() {
    #[derive(Clone, Property, Serialize, Deserialize)]
    enum Act {
        Wait(Option<f32>),
    }
    #[extras_component(key = "script", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Script(Vec<Option<Act>>);

    let edits = |old: Value, new: Value| {
        let [old, new] = [old, new].map(|acts| load_one::<Script>(json!({"script": acts})));
        Changes::between(&old, &new).components().count()
    };
    assert_eq!(edits(json!([null, {"Wait": null}]), json!([{"Wait": null}, null])), 1);
    assert_eq!(edits(json!([{"Wait": 0.0}]), json!([{"Wait": -0.0}])), 0);
}

#[extras_component(key = "seed", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Seed(#[extras(opaque)] u128);

#[test]
fn the_last_digit_of_a_number_of_128_bits_is_a_change() {
    let with = |seed: u128| {
        let file = format!(
            r#"{{"asset": {{"version": "2.0"}}, "nodes": [{{"extras": {{"seed": {seed}}}}}]}}"#
        );
        let files = Memory::new().with("level.gltf", file);
        let level = Loader::with_source(registry!(Seed), files).load("level.gltf").unwrap();
        assert_eq!(level.query::<Seed>().next().unwrap().1, &Seed(seed));
        level
    };
    assert_eq!(Changes::between(&with(1 << 100), &with((1 << 100) + 1)).to_string(), "1 edited");
    assert_eq!(Changes::between(&with(1 << 100), &with(1 << 100)).to_string(), "no changes");
}
