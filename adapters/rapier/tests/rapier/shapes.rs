use std::sync::Arc;

use glam::Quat;

use super::*;

#[test]
fn bodies_rest_at_the_heights_that_their_shapes_imply() {
    // The post is 1 x 4 x 1 m with its origin at the bottom, so a sphere round it starts there too.
    let cases = [
        ("cube", "BOX", [1.0, 1.0, 1.0], 1.0),
        ("cube", "BOX", [2.0, 0.25, 3.0], 0.25),
        ("cube", "BOX", [-1.0, -2.0, 1.0], 2.0),
        ("cube", "SPHERE", [-0.5, 0.5, 0.5], 0.5),
        ("cube", "SPHERE", [2.0, 0.5, 2.0], 0.5),
        ("cube", "CAPSULE", [1.0, 1.0, 1.0], 1.0),
        ("cube", "CYLINDER", [2.0, 0.75, 2.0], 0.75),
        ("cube", "CYLINDER", [2.0, 0.75, 1.0], 0.75),
        ("cube", "CONVEX", [1.0, -0.5, 2.0], 0.5),
        ("cube", "MESH", [1.0, 1.5, 2.0], 1.5),
        ("post", "BOX", [1.0, 1.0, 1.0], 0.0),
        ("post", "BOX", [1.0, -1.0, 1.0], 4.0),
        ("post", "SPHERE", [1.0, 1.0, 1.0], 0.0),
        ("post", "CYLINDER", [1.0, 0.5, 1.0], 0.0),
        ("quad", "BOX", [1.0, 1.0, 1.0], 0.0),
        ("quad", "CONVEX", [1.0, 1.0, 1.0], 0.0),
        ("ramp", "CONVEX", [1.0, 1.0, 1.0], 0.0),
    ];
    for (mesh, shape, scale, height) in cases {
        let body = json!({"name": "Body", "mesh": mesh, "scale": scale,
            "translation": [0, height + 0.3, 0],
            "physics": {"body_type": "DYNAMIC", "shape_type": shape, "mass": 7}});
        let mut game = Game::new([floor(), body]);
        game.run(2.0);
        let (y, mass) = (game.position("Body").y, game.body("Body").mass());
        assert!((y - height).abs() < 0.01, "{shape} on {mesh} by {scale:?} rests at {y}");
        assert!((mass - 7.0).abs() < 1e-4, "{shape} on {mesh} by {scale:?} weighs {mass}");
    }
}

#[test]
fn a_capsule_on_its_side_rests_at_its_radius() {
    let log = json!({"name": "Log", "mesh": "cube", "translation": [0, 1, 0], "scale": [0.5, 2, 0.5],
        "rotation": Quat::from_rotation_z(90_f32.to_radians()),
        "physics": {"body_type": "DYNAMIC", "shape_type": "CAPSULE"}});
    let mut game = Game::new([floor(), log]);
    game.run(2.0);
    assert_at(game.position("Log"), [0.0, 0.5, 0.0]);
    assert_eq!(
        [1.95, 2.05].map(|x| name(&game.look_down(x, 0.0).unwrap().part) == "Log"),
        [true, false]
    );
}

#[test]
fn size_and_offset_are_in_blenders_axes() {
    let shaped = json!({"physics_size": [2, 6, 1], "physics_offset": [0, 0, -1]});
    let mut game = Game::new([floor(), with(crate_at([0.0, 2.0, 0.0]), shaped)]);
    game.run(2.0);
    assert_at(game.position("Crate"), [0.0, 1.5, 0.0]);
    assert_at(game.look_down(0.9, 2.9).unwrap().point, [0.9, 1.0, 2.9]);
}

fn road(scale: [f32; 3]) -> Value {
    json!({"name": "Road", "mesh": "road", "scale": scale,
        "physics": {"shape_type": "MESH", "friction": 0}})
}

#[test]
fn a_box_at_40_metres_a_second_does_not_hop_on_a_flat_road() {
    for direction in [1.0, -1.0] {
        let sled = with(crate_at([0.0, 1.0, 0.0]), json!({"friction": 0}));
        let mut game = Game::new([road([direction, 1.0, 1.0]), sled]);
        game.run(0.5);
        game.body("Crate").set_linvel(Vec3::X * 40.0 * direction, true);
        for _ in 0..240 {
            game.run(DT);
            assert_near(game.position("Crate").y, 1.0, 0.005);
        }
        assert_near(game.position("Crate").x, 160.0 * direction, 0.5);
    }
}

#[test]
fn thickness_walls_and_faulty_faces_make_no_bumps_in_a_road() {
    for mesh in ["slab", "channel", "botched"] {
        for (x, z, substeps) in [(0.0, 0.0, 1), (0.2, 1.0, 1), (0.4, -1.9, 1), (0.4, -1.9, 2)] {
            let road = json!({"mesh": mesh, "physics": {"shape_type": "MESH", "friction": 0}});
            let mut game = Game::new([road, with(crate_at([x, 1.0, z]), json!({"friction": 0}))]);
            game.simulation.world_mut().integration_parameters.max_ccd_substeps = substeps;
            game.run(0.5);
            game.body("Crate").set_linvel(Vec3::X * 40.0, true);
            for _ in 0..120 {
                game.run(DT);
                assert_near(game.position("Crate").y, 1.0, 0.005);
            }
            assert_near(game.body("Crate").linvel().x, 40.0, 0.1);
            // In one substep, rapier cuts a step short at the next triangle.
            if substeps > 1 {
                assert_near(game.position("Crate").x, x + 80.0, 0.5);
            }
        }
    }
}

#[test]
fn a_triangle_that_is_left_out_shifts_no_surface() {
    let game = Game::new([json!({"mesh": "botched", "physics": {"shape_type": "MESH"}})]);
    for (z, surface) in [(-2.5, "tarmac"), (3.5, "grass"), (8.5, "grass")] {
        assert_eq!(game.look_down(-9.0, z).unwrap().part.surface(), Some(surface));
    }
}

#[test]
fn a_ball_rests_on_the_sharp_edge_of_a_mesh() {
    let roof = json!({"mesh": "cube", "rotation": Quat::from_rotation_z(45_f32.to_radians()),
        "physics": {"shape_type": "MESH"}});
    let ball = with(crate_at([0.0, 2.5, 0.3]), json!({"shape_type": "SPHERE"}));
    let mut game = Game::new([roof, ball]);
    game.run(0.5);
    assert_at(game.position("Crate"), [0.0, 2_f32.sqrt() + 1.0, 0.3]);
}

#[test]
fn nothing_falls_through_a_mirrored_or_upside_down_mesh() {
    for scale in [[-1.0, 1.0, 1.0], [1.0, -1.0, 1.0], [-1.0, -1.0, -2.0], [1.0, -1.0, -1.0]] {
        let mut game = Game::new([road(scale), crate_at([0.0, 3.0, 0.0])]);
        game.run(2.0);
        assert_near(game.position("Crate").y, 1.0, 0.01);
    }
}

#[test]
fn a_mirrored_ramp_rises_the_other_way() {
    for shape in ["MESH", "CONVEX"] {
        let game = Game::new([json!({"mesh": "ramp", "scale": [-2, 3, 1],
            "physics": {"shape_type": shape}})]);
        assert!(game.look_down(2.0, 0.0).is_none());
        let hit = game.look_down(-2.0, 0.2).unwrap();
        assert_at(hit.point, [-2.0, 1.5, 0.2]);
        assert_at(hit.normal, [0.6, 0.8, 0.0]);
    }
}

#[test]
fn a_sheared_box_collides_as_it_looks() {
    // Turned by 45 degrees and then stretched, the cube is a diamond: |x| / 3 + |y| = sqrt 2.
    let diamond = json!({"mesh": "cube", "rotation": Quat::from_rotation_z(45_f32.to_radians()),
        "physics": {}});
    let game = Game::new([json!({"scale": [3, 1, 1], "children": [diamond]})]);
    for x in [-4.0, -1.0, 0.5, 3.0_f32] {
        assert_near(game.look_down(x, 0.0).unwrap().point.y, 2_f32.sqrt() - x.abs() / 3.0, 1e-3);
    }
}

#[test]
fn a_wide_flat_hull_has_a_mass_and_carries_a_body() {
    let tilt = Quat::from_rotation_y(0.7);
    let sheet = json!({"name": "Sheet", "mesh": "quad", "scale": [200, 1, 90], "rotation": tilt,
        "physics": {"shape_type": "CONVEX", "body_type": "KINEMATIC"}});
    let mut game = Game::new([sheet, crate_at([5.0, 1.5, 5.0])]);
    game.run(2.0);
    assert_at(game.position("Crate"), [5.0, 1.0, 5.0]);
    let sheet = game.simulation.collider(game.instance, game.key("Sheet")).unwrap();
    assert_near(game.simulation.world().colliders[sheet].volume(), 400.0 * 180.0 * 0.002, 2.0);
}

#[test]
fn a_node_scaled_to_nothing_keeps_its_mass_and_stays_finite() {
    for shape in ["BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONVEX", "MESH"] {
        for scale in [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1]] {
            let mut speck = with(crate_at([0.0, 1.5, 0.0]), json!({"shape_type": shape}));
            speck["scale"] = json!(scale);
            let fixed = json!({"mesh": "cube", "scale": scale, "physics": {"shape_type": shape}});
            let mut game = Game::new([floor(), speck, fixed]);
            game.run(0.7);
            let (at, mass) = (game.position("Crate"), game.body("Crate").mass());
            assert!(at.length() < 5.0, "{shape} by {scale:?} is at {at}");
            assert!((mass - 1.0).abs() < 1e-4, "{shape} by {scale:?} weighs {mass}");
        }
    }
}

#[test]
fn turned_copies_of_a_mesh_share_one_shape() {
    let game = Game::new((0..20_u8).map(|index| {
        let turn = Quat::from_axis_angle(Vec3::new(0.6, 0.0, 0.8), index.into());
        json!({"mesh": "ramp", "rotation": turn, "physics": {"shape_type": "MESH"}})
    }));
    let (_, any) = game.simulation.world().all_colliders().next().unwrap();
    assert_eq!(Arc::strong_count(&any.shared_shape().0), 20);
}

#[test]
fn a_shape_too_large_for_rapier_is_an_error() {
    for shape in ["BOX", "CONVEX", "MESH"] {
        let level = scene::level([
            floor(),
            json!({"name": "Sky", "mesh": "cube",
            "scale": [1e30, 1e30, 1e30], "physics": {"shape_type": shape}}),
        ]);
        let mut simulation = Simulation::new();
        let error = simulation.spawn(&level, Affine3A::IDENTITY).unwrap_err().to_string();
        assert!(error.contains("level.gltf") && error.contains("Sky"), "{error}");
        assert!(simulation.world().colliders.is_empty());
    }
}
