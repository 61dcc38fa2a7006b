//! Joints, by the closed forms that avian is held to as well.

#[path = "../../../physics/tests/shared/joints.rs"]
mod shared;

use gltf_components::{Loader, Memory, PrefabSpawn, Registry, SpawnedLevels};
use shared::{body, joint};

use crate::*;

fn file(nodes: &Value) -> String {
    json!({"asset": {"version": "2.0"}, "nodes": nodes}).to_string()
}

fn loader(nodes: &Value, prefab: &Value) -> Loader {
    let files = Memory::new().with("a.gltf", file(nodes)).with("part.gltf", file(prefab));
    Loader::with_source(Registry::linked().unwrap(), files)
}

fn level(nodes: &Value) -> Level {
    loader(nodes, &json!([])).load("a.gltf").unwrap()
}

#[test]
fn each_joint_moves_as_its_closed_form_says() {
    let placement =
        Affine3A::from_rotation_translation(glam::Quat::from_rotation_y(1.0), Vec3::ONE);
    let misses = shared::cases().into_iter().filter_map(|case| {
        let mut game = Game::placed(level(&case.nodes), placement);
        game.run(case.seconds);
        let place = placement.inverse().transform_point3(game.position("Body"));
        let is_near = place.distance(case.place.into()) <= case.tolerance;
        (!is_near)
            .then(|| format!("{}: {place}, not {:?}: {}", case.name, case.place, case.nodes[1]))
    });
    assert_eq!(misses.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn an_edit_changes_the_joint_and_leaves_its_body_where_it_is() {
    let nodes = |speed| {
        let fields = json!({"kind": "SLIDER", "slide_speed": speed});
        json!([body([0.0; 3], json!({})), joint(fields)])
    };
    let mut game = Game::placed(level(&nodes(2)), Affine3A::IDENTITY);
    game.run(1.0);
    let (handle, place) =
        (game.simulation.joint(game.instance, game.key("Joint")), game.position("Body"));
    game.simulation.update(game.instance, &level(&nodes(2))).unwrap();
    assert_eq!(game.simulation.joint(game.instance, game.key("Joint")), handle);
    game.simulation.update(game.instance, &level(&nodes(-1))).unwrap();
    assert_eq!(game.position("Body"), place);
    game.run(1.0);
    assert_at(game.position("Body"), [place.x - 1.0, 0.0, 0.0]);

    game.simulation.despawn(game.instance);
    assert_eq!((game.counts(), game.simulation.world().impulse_joints.len()), ((0, 0), 0));
}

#[test]
fn a_joint_breaks_once_and_stays_broken_until_it_is_edited() {
    let nodes = |most| {
        let fields = json!({"kind": "FIXED", "breaking_torque": most});
        level(&json!([body([1.0, 0.0, 0.0], json!({})), joint(fields)]))
    };
    let mut game = Game::placed(nodes(15), Affine3A::IDENTITY);
    let mut broken = Vec::new();
    for _ in 0..30 {
        game.simulation.step(DT);
        broken.extend(game.simulation.broken_joints().map(|(_, node)| node.to_string()));
    }
    assert_eq!(broken, ["Joint"]);
    game.simulation.update(game.instance, &nodes(15)).unwrap();
    assert_eq!(game.simulation.joint(game.instance, game.key("Joint")), None);
    game.simulation.update(game.instance, &nodes(1_000_000)).unwrap();
    assert!(game.simulation.joint(game.instance, game.key("Joint")).is_some());
}

#[test]
fn a_scaled_and_mirrored_prefab_has_its_lengths_scaled_and_mirrored() {
    let drawer = joint(json!({"kind": "SLIDER", "slide_speed": 9, "distance_limits": [0, 1]}));
    let holder = json!([{"scale": [-3, 1, 1], "extras": {"prefab": "part.gltf"}}]);
    let level = loader(&holder, &json!([body([0.0; 3], json!({})), drawer])).load("a.gltf");
    let mut game = Game::placed(level.unwrap(), Affine3A::from_scale(Vec3::splat(2.0)));
    game.run(2.0);
    assert_at(game.position("Body"), [-6.0, 0.0, 0.0]);
}

#[test]
fn a_spawned_prefab_is_joined_to_a_body_of_the_level_where_that_is_now() {
    let mut truck =
        body([0.0; 3], json!({"physics_gravity_factor": 0, "physics_linear_velocity": [2, 0, 0]}));
    truck["name"] = json!("Truck");
    let hitch = joint(json!({"kind": "FIXED", "anchor": "Truck"}));
    let loader = loader(
        &json!([truck]),
        &json!([body([0.0; 3], json!({"physics_gravity_factor": 0})), hitch]),
    );
    let mut game = Game::placed(loader.load("a.gltf").unwrap(), Affine3A::IDENTITY);
    game.run(1.0);

    let (mut world, mut levels) = (hecs::World::new(), SpawnedLevels::new());
    let (prefab, place) = (loader.request("part.gltf").prefab().load().unwrap(), Vec3::X);
    let root = levels.spawn(&mut world, &game.level, Affine3A::IDENTITY).unwrap().root();
    let spawn = PrefabSpawn::at(Affine3A::from_translation(place));
    let trailer = levels.spawn_prefab(&mut world, &prefab, root, &spawn).unwrap().level().clone();
    let id = game.simulation.spawn(&trailer, Affine3A::from_translation(place)).unwrap();
    game.run(1.0);
    // Equal masses share the truck's momentum.
    assert_at(game.position("Truck"), [3.0, 0.0, 0.0]);
    let towed = game.simulation.transform(id, trailer.find("Body").unwrap().key()).unwrap();
    assert_at(towed.translation.into(), [2.0, 0.0, 0.0]);
}

#[test]
fn a_joint_that_can_move_nothing_is_reported() {
    let wall = body([0.0; 3], json!({"body_type": "STATIC"}));
    for (nodes, word) in [
        (json!([wall, joint(json!({}))]), "no dynamic body"),
        (json!([body([0.0; 3], json!({})), joint(json!({"anchor": "Body"}))]), "one body"),
        (json!([body([0.0; 3], json!({"physics_joint": {"kind": "ROPE"}}))]), "no length"),
    ] {
        let level = level(&nodes);
        let [warning] = level.diagnostics() else { panic!("{:?}", level.diagnostics()) };
        assert!(warning.message.contains(word), "{warning}");
        Game::placed(level.clone(), Affine3A::IDENTITY).run(0.1);
    }
}
