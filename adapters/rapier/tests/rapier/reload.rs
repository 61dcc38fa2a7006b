use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn an_edit_keeps_a_bodys_handle_place_and_speed() {
    let mut game = Game::new([crate_at([0.0; 3])]);
    let handle = game.simulation.body(game.instance, game.key("Crate"));
    game.run(1.0);
    let before = (game.position("Crate"), game.body("Crate").linvel());
    game.reload([with(crate_at([0.0; 3]), json!({"mass": 40, "shape_type": "SPHERE"}))]);
    assert_eq!(game.simulation.body(game.instance, game.key("Crate")), handle);
    assert_eq!((game.position("Crate"), game.body("Crate").linvel()), before);
    assert_near(game.body("Crate").mass(), 40.0, 1e-3);
    assert_near(game.look_down(0.6, 0.0).unwrap().point.y, before.0.y + 0.8, 1e-3);
}

#[test]
fn a_body_that_the_artist_moved_starts_again_from_there() {
    let mut game = Game::new([crate_at([0.0; 3])]);
    game.run(1.0);
    game.reload([crate_at([7.0, 1.0, 0.0])]);
    assert_at(game.position("Crate"), [7.0, 1.0, 0.0]);
    assert_eq!(game.body("Crate").linvel(), Vec3::ZERO);
    assert_at(game.look_down(7.0, 0.0).unwrap().point, [7.0, 2.0, 0.0]);
}

#[test]
fn a_sleeping_body_follows_a_floor_that_was_lowered_or_removed() {
    let ground = |y| json!({"name": "Ground", "translation": [0, y, 0], "children": [floor()]});
    let mut game = Game::new([ground(0), crate_at([0.0, 1.0, 0.0])]);
    game.run(5.0);
    assert!(game.body("Crate").is_sleeping());
    game.reload([ground(-3), crate_at([0.0, 1.0, 0.0])]);
    game.run(6.0);
    assert_at(game.position("Crate"), [0.0, -2.0, 0.0]);
    game.reload([crate_at([0.0, 1.0, 0.0])]);
    assert_eq!(told(&game.run(1.0)), ["-Crate Floor"]);
    assert!(game.position("Crate").y < -6.0);
}

#[test]
fn editing_a_sensor_does_not_trip_it_again() {
    let zone = |size| {
        json!({"name": "Zone", "mesh": "cube", "scale": [size, 9, 9],
        "physics": {"physics_sensor": true}})
    };
    let mut game = Game::new([floor(), zone(5), crate_at([0.0, 1.0, 0.0])]);
    assert!(told(&game.run(0.5)).contains(&"+Crate Zone".to_owned()));
    game.reload([floor(), zone(6), crate_at([0.0, 1.0, 0.0])]);
    assert_eq!(told(&game.run(0.5)), [""; 0]);
}

#[test]
fn a_floor_that_becomes_a_sensor_lets_go() {
    let mut game = Game::new([floor(), crate_at([0.0, 1.0, 0.0])]);
    game.run(5.0);
    game.reload([with(floor(), json!({"physics_sensor": true})), crate_at([0.0, 1.0, 0.0])]);
    game.run(1.0);
    assert!(game.position("Crate").y < -3.0);
}

#[test]
fn what_the_game_removed_stays_removed() {
    let mut game = Game::new([crate_at([0.0; 3])]);
    let handle = game.simulation.body(game.instance, game.key("Crate")).unwrap();
    game.simulation.world_mut().remove_body(handle);
    let mut edited = crate_at([1.0; 3]);
    edited["children"] = json!([floor()]);
    game.reload([edited]);
    game.run(DT);
    assert_eq!((game.counts(), game.simulation.poses(game.instance).count()), ((0, 0), 0));
}

/// A chain of three nodes, each with any kind of physics or none.
fn chain() -> impl Strategy<Value = Value> {
    let link = (0..5_usize, 0..6_u8, 1..3_u8, any::<bool>(), any::<bool>());
    [link.clone(), link.clone(), link].prop_map(|links| {
        let nest = |child, (name, (kind, shape, size, sensor, shapeless))| {
            let mut node = json!({"name": name, "mesh": "ramp", "translation": [5, size, 0],
                "children": [child]});
            if let Some(body_type) = ["STATIC", "STATIC", "DYNAMIC", "KINEMATIC"].get::<usize>(kind)
            {
                node["physics"] = json!({"body_type": body_type, "shape_type": shape, "mass": size,
                    "physics_sensor": sensor, "physics_shapeless": shapeless && sensor});
            }
            node
        };
        ["C", "B", "A"].into_iter().zip(links).fold(json!({}), nest)
    })
}

/// Everything about each node that rapier holds.
fn describe(game: &Game) -> Vec<String> {
    let (simulation, world) = (&game.simulation, game.simulation.world());
    let round = |vector: Vec3| (vector * 100.0 + 0.123).round() + 0.0;
    let node = |node| {
        let body = simulation.body(game.instance, game.key(node)).map(|body| {
            let body = &world.bodies[body];
            let mass = round(Vec3::splat(body.mass()));
            (body.body_type(), mass, round(body.center_of_mass()), body.colliders().len())
        });
        let collider = simulation.collider(game.instance, game.key(node)).map(|handle| {
            let collider = &world.colliders[handle];
            let bounds = collider.compute_aabb();
            let form = (collider.shape().shape_type(), round(bounds.mins), round(bounds.maxs));
            (form, collider.is_sensor(), collider.parent().is_some(), simulation.part(handle))
        });
        format!("{body:?} {collider:?}")
    };
    ["A", "B", "C"].map(node).into()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_reload_gives_what_a_fresh_spawn_would(versions in [chain(), chain(), chain(), chain()]) {
        let mut game = Game::new([]);
        for version in versions {
            game.reload([version.clone()]);
            let fresh = Game::new([version]);
            prop_assert_eq!(describe(&game), describe(&fresh));
            prop_assert_eq!(game.counts(), fresh.counts());
            // A step, so that rapier acts on the edits, but too short to move anything.
            game.simulation.step(1e-6);
        }
        game.simulation.despawn(game.instance);
        prop_assert_eq!(game.counts(), (0, 0));
    }
}

#[test]
fn entities_that_a_reload_takes_off_a_body_go_back_to_their_places() {
    use gltf_components::hecs::{LocalTransform, WorldTransform};

    let flag =
        |y| json!({"name": "Flag", "translation": [0, y, 0], "extras": {"extras_meta": {"id": 1}}});
    let mut body = crate_at([0.0, 5.0, 0.0]);
    let fixed = with(body.clone(), json!({"body_type": "STATIC"}));
    body["children"] = json!([flag(1)]);
    let mut game = Game::new([floor(), body]);
    let mut world = hecs::World::new();
    let mut spawned = game.level.spawn(&mut world);
    game.run(2.0);
    game.simulation.write_poses(game.instance, &spawned, &mut world);

    for _ in 0..2 {
        game.reload([floor(), fixed.clone(), flag(6)]);
        spawned.update(&mut world, &game.level);
    }
    game.simulation.write_poses(game.instance, &spawned, &mut world);
    for (name, y) in [("Crate", 5.0), ("Flag", 6.0)] {
        let entity = spawned.find(name).unwrap();
        assert_at(
            world.get::<&LocalTransform>(entity).unwrap().0.translation.into(),
            [0.0, y, 0.0],
        );
        assert_at(
            world.get::<&WorldTransform>(entity).unwrap().0.translation.into(),
            [0.0, y, 0.0],
        );
    }
}
