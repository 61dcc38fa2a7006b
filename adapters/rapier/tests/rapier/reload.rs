use gltf_components_rapier::rapier3d::prelude as rapier;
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

fn collider<'a>(game: &'a mut Game, name: &str) -> &'a mut rapier::Collider {
    let handle = game.simulation.collider(game.instance, game.key(name)).unwrap();
    &mut game.simulation.world_mut().colliders[handle]
}

/// Gives the crate's collider a value of the game's own for every setting.
fn customise(game: &mut Game) {
    let groups = rapier::InteractionGroups::all().with_memberships(rapier::Group::GROUP_7);
    let collider = collider(game, "Crate");
    collider.set_active_events(rapier::ActiveEvents::CONTACT_FORCE_EVENTS);
    collider.set_contact_force_event_threshold(3.0);
    collider.set_active_hooks(rapier::ActiveHooks::MODIFY_SOLVER_CONTACTS);
    collider.set_active_collision_types(rapier::ActiveCollisionTypes::all());
    collider.set_solver_groups(groups);
    collider.set_collision_groups(groups);
    collider.set_contact_skin(0.02);
    collider.set_friction(0.01);
    collider.set_friction_combine_rule(rapier::CoefficientCombineRule::Min);
    collider.set_restitution(0.9);
    collider.set_restitution_combine_rule(rapier::CoefficientCombineRule::Max);
    collider.set_density(2.0);
    collider.user_data = 42;
}

fn settings(game: &mut Game) -> String {
    let it = collider(game, "Crate");
    let events = (it.active_events(), it.contact_force_event_threshold(), it.active_hooks());
    let groups = (it.active_collision_types(), it.solver_groups(), it.collision_groups());
    let rules = (it.friction_combine_rule(), it.restitution_combine_rule());
    let numbers = (it.contact_skin(), it.friction(), it.restitution(), it.density(), it.user_data);
    format!("{events:?} {groups:?} {rules:?} {numbers:?}")
}

#[test]
fn a_collider_keeps_what_the_game_set_through_any_other_edit() {
    let mut game = Game::new([crate_at([0.0; 3])]);
    customise(&mut game);
    let expected = settings(&mut game);
    for edited in [
        crate_at([3.0; 3]),
        with(crate_at([3.0; 3]), json!({"shape_type": "SPHERE", "mass": 9})),
        with(crate_at([3.0; 3]), json!({"body_type": "STATIC"})),
        crate_at([5.0; 3]),
    ] {
        game.reload([edited.clone()]);
        assert_eq!(settings(&mut game), expected, "{edited}");
        assert_at(collider(&mut game, "Crate").translation(), game.position("Crate").into());
        game.run(DT);
    }
}

#[test]
fn the_artists_edit_of_a_setting_replaces_the_games() {
    let mut game = Game::new([crate_at([0.0; 3])]);
    customise(&mut game);
    let edits = json!({"friction": 0.7, "physics_collides_with": ["default"]});
    game.reload([with(crate_at([0.0; 3]), edits)]);
    let collider = collider(&mut game, "Crate");
    assert_eq!((collider.friction(), collider.restitution()), (0.7, 0.9));
    let groups = collider.collision_groups();
    assert_eq!(
        (groups.filter, groups.memberships),
        (rapier::Group::GROUP_1, rapier::Group::GROUP_7)
    );
}

#[test]
fn a_body_keeps_what_the_game_set_until_the_artist_edits_it() {
    let mut game = Game::new([crate_at([0.0; 3])]);
    let body = game.body("Crate");
    body.set_body_type(rapier::RigidBodyType::KinematicVelocityBased, true);
    body.set_linear_damping(4.0);
    body.set_additional_mass(70.0, true);

    let edits = json!({"shape_type": "SPHERE", "physics_angular_damping": 2});
    game.reload([with(crate_at([1.0; 3]), edits)]);
    let body = game.body("Crate");
    assert_eq!(body.body_type(), rapier::RigidBodyType::KinematicVelocityBased);
    assert_eq!((body.linear_damping(), body.angular_damping()), (4.0, 2.0));
    assert_near(body.mass(), 70.0, 1e-3);

    game.reload([with(crate_at([1.0; 3]), json!({"mass": 5, "physics_linear_damping": 1}))]);
    assert_eq!(game.body("Crate").linear_damping(), 1.0);
    assert_near(game.body("Crate").mass(), 5.0, 1e-3);
}

#[test]
fn a_body_that_the_game_removed_does_not_come_back_as_static() {
    let mut game = Game::new([crate_at([0.0; 3])]);
    let handle = game.simulation.body(game.instance, game.key("Crate")).unwrap();
    game.simulation.world_mut().remove_body(handle);
    game.reload([with(crate_at([0.0; 3]), json!({"body_type": "STATIC"}))]);
    assert_eq!(game.counts(), (0, 0));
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

#[test]
fn an_override_moves_a_part_with_its_collider_and_hides_both() {
    let kit = |part: Value| {
        let extras = json!({"prefab_collection": {"Crate": part}});
        [json!({"name": "Kit", "extras": extras, "children": [crate_at([0.0; 3])]})]
    };
    let mut game = Game::new(kit(json!({})));
    game.reload(kit(json!({"prefab_transform": {"location": [7, 0, 1], "scale": [1, 1, 3]}})));
    assert_at(game.look_down(7.0, 0.0).unwrap().point, [7.0, 4.0, 0.0]);
    game.reload(kit(json!({"prefab_visible": false})));
    assert_eq!(game.counts(), (0, 0));
    game.reload(kit(json!({})));
    assert_eq!(game.counts(), (1, 1));
}
