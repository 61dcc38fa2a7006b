//! Overrides of a part's transform, visibility and materials, and overrides on collection instances.

use std::f32::consts::FRAC_PI_2;

use gltf_components::glam::{Affine3A, Quat, Vec3};
use gltf_components::hecs::WorldTransform;
use gltf_components::{Changes, Edits, Level, Node, Registry};
use gltf_components_std::physics::{BodyType, Physics, Surface};
use serde_json::{Value, json};

use crate::support::{Requests, document, faults, load, loader, only, quiet};

fn registry() -> Registry {
    gltf_components_std::register(&mut Registry::new()).unwrap().clone()
}

/// A file with a mesh of two primitives, which have its two materials.
fn painted(roots: Value, [first, second]: [&str; 2]) -> Value {
    let mut file = document(roots);
    let primitive = |material| json!({"attributes": {"POSITION": 0}, "material": material});
    let material = |name, red| {
        json!({"name": name, "extras": {"physics_surface": name},
            "pbrMetallicRoughness": {"baseColorFactor": [red, 0, 0, 1]}})
    };
    file["accessors"] = json!([{"componentType": 5126, "count": 3, "type": "VEC3",
        "min": [-1, -1, -1], "max": [1, 1, 1]}]);
    file["meshes"] = json!([{"primitives": [primitive(0), primitive(1)]}]);
    file["materials"] = json!([material(first, 0), material(second, 1)]);
    file
}

/// A street of `holders`. A lamp has a pole, which has a socket, which holds a bulb.
fn files(holders: Value) -> Vec<(&'static str, Value)> {
    let inner = json!({"Bulb": {"prefab_transform": {"location": [0, 0, 1], "scale": [1, 2, 3]},
        "prefab_material": {"Wire": "Paint"}}});
    let socket = json!({"name": "Socket", "translation": [1, 0, 0],
        "extras": {"prefab": "bulb.gltf", "prefab_overrides": inner}});
    let pole = json!({"name": "Pole", "mesh": 0, "translation": [0, 2, 0], "children": [socket],
        "extras": {"physics": true, "body_type": "DYNAMIC"}});
    let mirror = json!({"name": "Mirror", "scale": [-1, -1, -1], "rotation": [1, 0, 0, 0]});
    let bulb = json!({"name": "Bulb", "mesh": 0, "extras": {"physics": true}});
    vec![
        ("street.gltf", painted(holders, ["Paint", "Red"])),
        ("lamp.gltf", painted(json!([pole, mirror]), ["Paint", "Steel"])),
        ("bulb.gltf", painted(json!([bulb]), ["Glass", "Wire"])),
    ]
}

fn lamp(name: &str, overrides: Value) -> Value {
    json!({"name": name, "extras": {"prefab": "lamp.gltf", "prefab_overrides": overrides}})
}

/// The lamp `A` has these overrides, between two lamps that have none.
fn street(overrides: Value) -> Level {
    let lamps = [lamp("Before", json!({})), lamp("A", overrides), lamp("After", json!({}))];
    load(registry(), &files(json!(lamps)))
}

#[track_caller]
fn assert_at(level: &Level, path: &str, expected: [f32; 3]) {
    let found = Vec3::from(level.find(path).unwrap().world_transform().translation);
    assert!(found.abs_diff_eq(expected.into(), 1e-5), "{path} is at {found}");
}

fn materials(node: Option<Node<'_>>) -> Vec<String> {
    let materials = node.unwrap().materials().flatten();
    materials.map(|material| format!("{} {}", material.file(), material.name().unwrap())).collect()
}

#[test]
fn what_is_below_a_moved_part_follows_in_that_instance_alone() {
    let moved = json!({"location": [5, 6, 7], "rotation": [0, 0, FRAC_PI_2]});
    let level = street(json!({"Pole": {"prefab_transform": moved}}));
    assert_at(quiet(&level), "A/Pole", [5.0, 7.0, -6.0]);
    // A quarter turn about Blender's Z takes its X to its Y.
    assert_at(&level, "A/Socket/Bulb", [5.0, 8.0, -7.0]);
    assert_at(&level, "Before/Socket/Bulb", [1.0, 3.0, 0.0]);
    assert_at(&level, "After/Socket/Bulb", [1.0, 3.0, 0.0]);
}

#[test]
fn a_rotation_is_blenders_xyz_euler() {
    let level = street(json!({"Pole": {"prefab_transform": {"rotation": [0.3, 0.5, 0.7]}}}));
    let in_blender =
        Quat::from_rotation_z(0.7) * Quat::from_rotation_y(0.5) * Quat::from_rotation_x(0.3);
    let upright = Quat::from_rotation_x(-FRAC_PI_2);
    let expected = upright * in_blender * upright.inverse();
    let expected = Affine3A::from_rotation_translation(expected, Vec3::Y * 2.0);
    assert!(level.find("A/Pole").unwrap().local_transform().abs_diff_eq(expected, 1e-5));
}

#[test]
fn the_outermost_override_wins_field_by_field() {
    let level = street(json!({"Socket/Bulb": {"prefab_transform": {"location": [0, 0, 4]}}}));
    let expected =
        Affine3A::from_translation(Vec3::Y * 4.0) * Affine3A::from_scale(Vec3::new(1.0, 3.0, 2.0));
    assert_eq!(level.find("A/Socket/Bulb").unwrap().local_transform(), expected);
    let level = street(json!({"Socket/Bulb": {"prefab_transform": null}}));
    assert_eq!(level.find("A/Socket/Bulb").unwrap().local_transform(), Affine3A::IDENTITY);
}

#[test]
fn a_mirrored_part_stays_upright_when_it_is_turned() {
    let level = street(json!({"Mirror": {"prefab_transform": {"rotation": [0, 0, 0]}}}));
    let mirror = Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0));
    assert!(level.find("A/Mirror").unwrap().local_transform().abs_diff_eq(mirror, 1e-6));
}

#[test]
fn a_hidden_part_and_those_below_it_are_not_drawn_and_do_not_collide() {
    let level = street(json!({"Pole": {"prefab_visible": false}}));
    for (lamp, expected) in [("Before", true), ("A", false), ("After", true)] {
        for part in ["Pole", "Socket/Bulb"] {
            let node = quiet(&level).find(&format!("{lamp}/{part}")).unwrap();
            let has_shape = !node.get::<Physics>().unwrap().is_shapeless();
            assert_eq!([node.is_visible(), node.mesh().is_some(), has_shape], [expected; 3]);
        }
    }
    let pole = level.find("A/Pole").unwrap();
    assert_eq!(pole.get::<Physics>().unwrap().body_type(), BodyType::Static);
    assert!(level.find("A/Mirror").unwrap().is_visible());
}

#[test]
fn a_material_comes_from_the_file_that_names_it() {
    let level = street(json!({"Pole": {"prefab_material": {"*": "Red", "Steel": "Paint"}}}));
    let pole = quiet(&level).find("A/Pole");
    assert_eq!(materials(pole), ["street.gltf Red", "street.gltf Paint"]);
    assert_eq!(Surface::of(pole.unwrap(), None).unwrap().name(), "Red");
    assert_eq!(materials(level.find("After/Pole")), ["lamp.gltf Paint", "lamp.gltf Steel"]);
    assert_eq!(materials(level.find("A/Socket/Bulb")), ["bulb.gltf Glass", "lamp.gltf Paint"]);
}

#[test]
fn a_material_that_is_not_there_is_a_warning_and_changes_nothing() {
    for (swap, said) in [(json!({"Stele": "Red"}), "Steel"), (json!({"*": "Redd"}), "\"Red\"")] {
        let level = street(json!({"Pole": {"prefab_material": swap}}));
        assert_eq!(faults(&level), [("unmatched-override", "prefab_material")]);
        assert!(only(&level).to_string().contains(said), "{}", only(&level));
        assert_eq!(materials(level.find("A/Pole")), ["lamp.gltf Paint", "lamp.gltf Steel"]);
    }
}

#[test]
fn a_transform_that_overflows_is_an_error() {
    let huge = json!({"prefab_transform": {"scale": [1e30, 1e30, 1e30]}});
    let level = street(json!({"Pole": huge, "Socket": huge}));
    assert_eq!(level.diagnostics()[0].code, "not-finite");
    assert!(level.nodes().all(|node| node.world_transform().is_finite()));
}

#[test]
fn a_change_to_such_an_override_reaches_only_its_part() {
    let loader = loader(registry(), &files(json!([lamp("A", json!({})), lamp("B", json!({}))])));
    let before = loader.load("street.gltf").unwrap();
    let paths = |nodes: &mut dyn Iterator<Item = Node<'_>>| Vec::from_iter(nodes.map(Node::path));
    let change = |key: &str, value: Value| {
        let after = loader.edit(&before, "A", "prefab_overrides", json!({"Pole": {key: value}}));
        let changes = Changes::between(&before, &after.unwrap());
        assert_eq!(changes.added().len() + changes.removed().len(), 0);
        (paths(&mut changes.moved()), paths(&mut changes.redrawn()))
    };
    let [pole, socket, bulb] =
        ["/A/Pole", "/A/Pole/Socket", "/A/Pole/Socket/Bulb"].map(String::from);
    let (moved, redrawn) = change("prefab_transform", json!({"location": [1, 0, 0]}));
    assert_eq!((moved, redrawn), (vec![pole.clone(), socket, bulb.clone()], vec![]));
    assert_eq!(change("prefab_visible", json!(false)), (vec![], vec![pole.clone(), bulb]));
    assert_eq!(change("prefab_material", json!({"Paint": "Red"})), (vec![], vec![pole]));
}

#[test]
fn an_update_moves_the_entity_that_is_there() {
    let (before, mut world) = (street(json!({})), hecs::World::new());
    let mut spawned = before.spawn(&mut world);
    let bulb = spawned.entity(before.find("A/Socket/Bulb").unwrap().key()).unwrap();
    let after = street(json!({"Pole": {"prefab_transform": {"location": [0, 0, 9]}}}));
    spawned.update(&mut world, &after);
    let place = world.get::<&WorldTransform>(bulb).unwrap().0.translation;
    assert_eq!(Vec3::from(place), Vec3::new(1.0, 10.0, 0.0));
}

#[test]
fn a_spawn_can_hide_a_part_and_show_it_again() {
    let hidden = lamp("A", json!({"Pole": {"prefab_visible": false}}));
    let prefab = load(registry(), &files(json!([hidden])));
    let spawn = |part, visible| {
        let edits = Edits::new().set(part, "prefab_visible", visible);
        prefab.for_spawn(&edits, None).unwrap().find(part).unwrap().is_visible()
    };
    assert!(spawn("A/Pole", true) && !spawn("A/Mirror", false) && !spawn("A/Socket/Bulb", true));
}

/// A collection instance with a crate, which the add-on has given an id, and a lamp on the crate.
fn kit(name: &str, overrides: Value, targets: Value) -> Value {
    let crate_ = json!({"name": "Crate", "mesh": 0, "children": [lamp("Lamp", json!({}))],
        "extras": {"physics": true, "mass": 3, "extras_meta": {"id": "c"}}});
    let meta = json!({"id": name, "instance": true, "targets": targets});
    json!({"name": name, "children": [crate_],
        "extras": {"prefab_collection": overrides, "extras_meta": meta}})
}

#[test]
fn a_collection_instance_overrides_its_members_and_their_prefabs() {
    let overrides = json!({
        "Box": {"mass": 8, "prefab_transform": {"location": [4, 0, 0]}},
        "/Crate/Lamp/Pole": {"prefab_material": {"*": "Red"}},
        "Lamp/Socket/Bulb": {"prefab_visible": false},
    });
    let kits = [kit("A", overrides, json!({"Box": ["c"]})), kit("B", json!({}), json!({}))];
    let level = load(registry(), &files(json!(kits)));
    let mass = |path| quiet(&level).find(path).unwrap().get::<Physics>().unwrap().mass();
    assert_eq!((mass("A/Crate"), mass("B/Crate")), (8.0, 3.0));
    assert_at(&level, "A/Pole", [4.0, 2.0, 0.0]);
    assert_at(&level, "B/Pole", [0.0, 2.0, 0.0]);
    assert_eq!(materials(level.find("A/Pole")), ["street.gltf Red"; 2]);
    let hidden = Vec::from_iter(level.nodes().filter(|node| !node.is_visible()).map(Node::path));
    assert_eq!(hidden, ["/A/Crate/Lamp/Pole/Socket/Bulb"]);
}

#[test]
fn an_outer_instance_wins_and_reaches_nothing_outside_itself() {
    let inner = kit("Inner", json!({"Crate": {"mass": 5, "friction": 0.25}}), json!({}));
    let overrides = json!({"Inner/Crate": {"mass": 6}, "Beside": {"mass": 1}, "Outer/Inner": {}});
    let outer =
        json!({"name": "Outer", "children": [inner], "extras": {"prefab_collection": overrides}});
    let level = load(registry(), &files(json!([outer, {"name": "Beside"}])));
    let physics = level.find("Crate").unwrap().get::<Physics>().unwrap();
    assert_eq!((physics.mass(), physics.friction()), (6.0, 0.25));
    let keys = ["prefab_collection.Beside", "prefab_collection.Outer/Inner"];
    assert_eq!(faults(&level), keys.map(|key| ("unmatched-override", key)));
    assert!(level.diagnostics()[0].message.ends_with("no object in \"Outer\""));
}
