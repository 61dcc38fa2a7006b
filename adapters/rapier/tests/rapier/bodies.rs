use glam::Quat;
use gltf_components::hecs::{LocalTransform, WorldTransform};

use super::*;

fn part(name: &str, translation: [f32; 3], scale: f32) -> Value {
    json!({"name": name, "mesh": "cube", "translation": translation, "scale": [scale, scale, scale],
        "physics": {}})
}

#[test]
fn mass_is_the_bodys_total() {
    let mut game = Game::new([with(crate_at([0.0; 3]), json!({"mass": 10}))]);
    for _ in 0..2 {
        let properties = game.body("Crate").mass_properties().local_mprops;
        assert_near(properties.mass(), 10.0, 1e-4);
        // m (a^2 + b^2) / 12
        assert_at(properties.principal_inertia(), [10.0 * 8.0 / 12.0; 3]);
        game.run(DT);
    }
}

#[test]
fn children_join_the_nearest_body_and_share_its_mass_by_volume() {
    let aura = with(part("Aura", [0.0, 30.0, 0.0], 5.0), json!({"physics_sensor": true}));
    let mut body = with(crate_at([0.0; 3]), json!({"mass": 18}));
    body["children"] =
        json!([{"name": "Group", "children": [part("Knob", [9.0, 0.0, 0.0], 0.5)]}, aura]);
    let mut game = Game::new([body]);
    assert_eq!(game.counts(), (1, 3));
    assert_near(game.body("Crate").mass(), 18.0, 1e-4);
    // 8 cubic metres at 0, and 1 at 9.
    assert_at(game.body("Crate").center_of_mass(), [1.0, 0.0, 0.0]);
}

#[test]
fn a_shapeless_body_stands_on_its_children() {
    let legs = [part("Left", [-2.0, -2.0, 0.0], 0.5), part("Right", [2.0, -2.0, 0.0], 0.5)];
    let table = json!({"name": "Table", "translation": [0, 6, 0], "scale": [-1, 2, 1], "children": legs,
        "physics": {"body_type": "DYNAMIC", "physics_shapeless": true}});
    let mut game = Game::new([floor(), table]);
    game.run(2.0);
    assert_eq!(game.counts(), (1, 3));
    assert_at(game.position("Table"), [0.0, 5.0, 0.0]);
    assert_at(game.position("Left"), [2.0, 1.0, 0.0]);
    let hit = game.look_down(2.0, 0.0).unwrap();
    assert_eq!((name(&hit.part), hit.part.body().unwrap().name()), ("Left", Some("Table")));
}

#[test]
fn a_child_with_no_body_above_it_is_static_and_a_dynamic_child_is_its_own_body() {
    let mut shelf = part("Shelf", [0.0, 10.0, 0.0], 1.0);
    shelf["children"] = json!([part("Bracket", [0.0, -3.0, 0.0], 1.0)]);
    let mut lift = with(part("Lift", [9.0, 0.0, 0.0], 1.0), json!({"body_type": "KINEMATIC"}));
    lift["children"] = json!([crate_at([0.0, 3.0, 0.0])]);
    let mut game = Game::new([shelf, lift]);
    game.run(2.0);
    assert_eq!(game.counts(), (2, 4));
    assert_at(game.position("Bracket"), [0.0, 7.0, 0.0]);
    assert_at(game.position("Crate"), [9.0, 2.0, 0.0]);
}

#[test]
fn a_triangle_mesh_in_a_dynamic_body_becomes_solid() {
    let mut body = with(crate_at([0.0, 5.0, 0.0]), json!({"physics_shapeless": true}));
    body["children"] = json!([with(part("Shell", [0.0; 3], 1.0), json!({"shape_type": "MESH"}))]);
    let ground = json!({"mesh": "road", "physics": {"shape_type": "MESH"}});
    let mut game = Game::new([ground, body]);
    game.run(3.0);
    assert_near(game.position("Crate").y, 1.0, 0.01);
}

#[test]
fn the_centre_of_mass_is_scaled_and_mirrored_with_its_node() {
    let mut body = with(crate_at([5.0, 0.0, 0.0]), json!({"physics_center_of_mass": [1, 2, 3]}));
    body["scale"] = json!([-2, 1, 1]);
    assert_at(Game::new([body]).body("Crate").center_of_mass(), [3.0, 3.0, -2.0]);
}

#[test]
fn restitution_sets_the_height_of_a_bounce() {
    let bouncy = json!({"physics_restitution": 0.8});
    let ball =
        with(with(crate_at([0.0, 6.0, 0.0]), json!({"shape_type": "SPHERE"})), bouncy.clone());
    let mut game = Game::new([with(floor(), bouncy), ball]);
    // It lands after 1.01 s, and is at the top of its bounce 0.81 s later.
    game.run(1.82);
    assert_near(game.position("Crate").y, 1.0 + 5.0 * 0.8 * 0.8, 0.15);
}

#[test]
fn friction_sets_the_stopping_distance() {
    let rough = json!({"friction": 0.25});
    let mut game = Game::new([floor(), crate_at([0.0, 1.0, 0.0])].map(|n| with(n, rough.clone())));
    game.body("Crate").set_linvel(Vec3::X * 7.0, true);
    game.run(4.0);
    assert_near(game.position("Crate").x, 7.0 * 7.0 / (2.0 * 0.25 * 9.81), 0.1);
}

#[test]
fn damping_decays_speed_and_spin_exponentially() {
    let damped = json!({"physics_linear_damping": 1, "physics_angular_damping": 2});
    let mut game = Game::new([with(crate_at([0.0; 3]), damped)]);
    game.body("Crate").set_linvel(Vec3::X, true);
    game.body("Crate").set_angvel(Vec3::Y, true);
    game.run(1.0);
    assert_near(game.body("Crate").linvel().x, (-1_f32).exp(), 0.01);
    assert_near(game.body("Crate").angvel().y, (-2_f32).exp(), 0.01);
}

#[test]
fn poses_keep_scale_mirror_and_shear() {
    let mut body = crate_at([1.0, 2.0, 3.0]);
    body["rotation"] = json!(Quat::from_rotation_z(0.6));
    let mut game =
        Game::new([json!({"scale": [-3, 1, 2], "children": [body]}), part("Far", [99.0; 3], 1.0)]);
    game.run(1.0);
    let fall = Affine3A::from_translation(Vec3::NEG_Y * 9.81 / 2.0);
    let poses: Vec<_> = game.simulation.poses(game.instance).collect();
    let [(node, transform)] = poses[..] else { panic!("{} poses", poses.len()) };
    assert_eq!(node.name(), Some("Crate"));
    assert!(transform.abs_diff_eq(fall * node.world_transform(), 0.03), "{transform}");
}

#[test]
fn poses_are_written_to_bodies_and_to_what_they_carry() {
    let mut body = crate_at([0.0, 1.1, 0.0]);
    body["children"] = json!([{"name": "Label", "translation": [1, 0, 0]}]);
    let level = scene::level([floor(), json!({"scale": [2, 2, 2], "children": [body]})]);
    let placement = Affine3A::from_translation(Vec3::Y * 10.0);
    let mut world = hecs::World::new();
    let spawned = level.spawn_at(&mut world, placement);
    let mut game = Game::placed(level, placement);
    game.run(2.0);
    game.simulation.write_poses(game.instance, &spawned, &mut world);
    for (name, local, global) in
        [("Crate", [0.0, 1.0, 0.0], [0.0, 12.0, 0.0]), ("Label", [1.0, 0.0, 0.0], [2.0, 12.0, 0.0])]
    {
        let entity = spawned.find(name).unwrap();
        assert_at(world.get::<&LocalTransform>(entity).unwrap().0.translation.into(), local);
        assert_at(world.get::<&WorldTransform>(entity).unwrap().0.translation.into(), global);
    }
}

#[test]
fn a_body_stands_on_its_lowest_solid_shape() {
    let aura = with(part("Aura", [0.0; 3], 9.0), json!({"physics_sensor": true}));
    let mut body = with(crate_at([0.0, 9.0, 0.0]), json!({"physics_linear_velocity": [5, 0, 0]}));
    body["children"] = json!([part("Foot", [0.0, -2.0, 0.0], 1.0), aura]);
    let mut game = Game::new([floor(), body]);
    let handle = game.simulation.body(game.instance, game.key("Crate")).unwrap();
    game.simulation.stand(handle, Affine3A::from_translation(Vec3::X * 4.0));
    assert_at(game.position("Crate"), [4.0, 3.0, 0.0]);
    game.run(0.5);
    assert_at(game.position("Crate"), [4.0, 3.0, 0.0]);
}
