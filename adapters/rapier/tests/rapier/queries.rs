use gltf_components_rapier::rapier3d::prelude::{
    ColliderBuilder, InteractionGroups, RigidBodyBuilder,
};
use gltf_components_std::physics::Physics;

use super::*;

fn road(scale_z: f32) -> Value {
    json!({"name": "Road", "mesh": "road", "scale": [1, 1, scale_z], "physics": {"shape_type": "MESH"}})
}

#[test]
fn a_ray_names_the_node_and_the_surface_of_the_triangle() {
    for side in [1.0, -1.0] {
        let game = Game::new([road(side)]);
        for (z, surface) in [(-2.9, "tarmac"), (2.9, "tarmac"), (3.1, "grass"), (8.9, "grass")] {
            let hit = game.look_down(101.0, z * side).unwrap();
            assert_eq!((name(&hit.part), hit.part.surface()), ("Road", Some(surface)));
            assert_at(hit.normal, [0.0, 1.0, 0.0]);
            assert_near(hit.distance, 50.0, 1e-3);
        }
        assert!(game.look_down(101.0, 9.1 * side).is_none());
    }
}

#[test]
fn a_contact_gives_the_surface_as_a_body_slides_from_one_to_the_next() {
    let slick = json!({"friction": 0});
    let mut game =
        Game::new([road(1.0), crate_at([0.5, 1.1, 0.0])].map(|n| with(n, slick.clone())));
    let body = game.simulation.body(game.instance, game.key("Crate")).unwrap();
    assert_eq!(game.simulation.contacts(body).count(), 0);
    for surface in ["tarmac", "grass"] {
        game.run(1.0);
        let contacts: Vec<_> = game.simulation.contacts(body).collect();
        assert!(!contacts.is_empty());
        for contact in contacts {
            assert_eq!((name(&contact.part), contact.part.surface()), ("Road", Some(surface)));
            assert_at(contact.normal, [0.0, 1.0, 0.0]);
            assert!((contact.point - game.position("Crate")).abs().max_element() < 1.2);
        }
        game.body("Crate").set_linvel(Vec3::Z * 6.0, true);
    }
}

#[test]
fn an_event_gives_the_surface_that_was_struck() {
    for (z, surface) in [(0.0, "tarmac"), (6.0, "grass")] {
        let events = Game::new([road(1.0), crate_at([0.0, 2.0, z])]).run(1.0);
        assert_eq!(told(&events), ["+Crate Road"]);
        let road = events[0].parts.iter().find(|part| name(part) == "Road").unwrap();
        assert_eq!((road.surface(), events[0].sensor), (Some(surface), false));
    }
}

#[test]
fn the_games_own_bodies_collide_with_the_level_and_have_no_node() {
    let mut game = Game::new([floor()]);
    let ball = RigidBodyBuilder::dynamic().translation(Vec3::Y);
    let (_, collider) = game.simulation.world_mut().insert(ball, ColliderBuilder::ball(0.5));
    let events = game.run(1.0);
    let (floor, physics, ball) = events[0].with::<Physics>().unwrap();
    assert_eq!(
        (name(floor), floor.instance(), physics.friction()),
        ("Floor", Some(game.instance), 0.5)
    );
    assert_eq!((ball.collider(), ball.instance(), ball.surface()), (collider, None, None));
}

#[test]
fn both_sides_must_accept_a_collision() {
    let cases = [
        (json!({}), json!({"physics_layers": ["debris"]}), true),
        (json!({"physics_collides_with": ["cars"]}), json!({}), false),
        (json!({"physics_collides_with": ["default"]}), json!({}), true),
        (json!({"physics_collides_with": ["a", "b"]}), json!({"physics_layers": ["b", "c"]}), true),
        (
            json!({"physics_layers": ["ground"]}),
            json!({"physics_collides_with": ["default"]}),
            false,
        ),
    ];
    for (of_floor, of_crate, rests) in cases {
        let mut game =
            Game::new([with(floor(), of_floor), with(crate_at([0.0, 1.0, 0.0]), of_crate)]);
        game.run(1.0);
        assert_eq!(game.position("Crate").y > 0.0, rests);
    }
}

#[test]
fn a_ray_can_be_held_to_a_layer() {
    let mut game = Game::new([
        with(floor(), json!({"physics_layers": ["ground"]})),
        crate_at([0.0, 1.0, 0.0]),
    ]);
    let ground = InteractionGroups::all().with_filter(game.simulation.layer("ground").unwrap());
    let hit = game.simulation.cast_ray(Vec3::Y * 9.0, -Vec3::Y, QueryFilter::new().groups(ground));
    assert_eq!(name(&hit.unwrap().part), "Floor");
    assert_eq!(name(&game.look_down(0.0, 0.0).unwrap().part), "Crate");
}

#[test]
fn a_33rd_layer_is_an_error_that_changes_nothing() {
    let on_layers = |count| {
        let names: Vec<_> = (0..count).map(|index| format!("layer {index}")).collect();
        [floor(), with(crate_at([0.0; 3]), json!({"physics_layers": names}))]
    };
    let mut game = Game::new([floor()]);
    let error = game.simulation.update(game.instance, &scene::level(on_layers(32))).unwrap_err();
    for word in ["level.gltf", "Crate", "physics_layers", "layer 31"] {
        assert!(error.to_string().contains(word), "{error}");
    }
    assert_eq!(game.counts(), (0, 1));
    game.simulation.layer("one more").unwrap();
    game.reload(on_layers(30));
    assert_eq!(game.counts(), (1, 2));
}
