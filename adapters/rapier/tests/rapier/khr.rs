//! A `KHR_physics_rigid_bodies` scene, held to closed forms.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use gltf_components::{Loader, Memory, Registry};
use gltf_components_interop as _;

use super::*;

const GRAVITY: f32 = 9.81;

/// A floor whose top is at 0.5 m, and bodies with a shape, a place and a motion each.
fn scene(bodies: &[(&str, usize, [f32; 3], Value)]) -> Value {
    let shapes = json!([
        {"type": "box", "box": {"size": [80, 1, 60]}},
        {"type": "sphere", "sphere": {"radius": 0.25}},
        {"type": "box", "box": {"size": [2, 0.5, 1]}},
        {"type": "cylinder", "cylinder": {"height": 0.6, "radiusTop": 1, "radiusBottom": 1}},
        {"type": "capsule", "capsule": {"height": 1, "radiusTop": 0.3, "radiusBottom": 0.3}},
    ]);
    let collider = |shape| json!({"geometry": {"shape": shape}, "physicsMaterial": 0});
    let floor = json!({"extensions": {"KHR_physics_rigid_bodies": {"collider": collider(0)}}});
    let nodes = bodies.iter().map(|(name, shape, at, motion)| {
        let body = json!({"collider": collider(*shape), "motion": motion});
        json!({"name": name, "translation": at, "extensions": {"KHR_physics_rigid_bodies": body}})
    });
    json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_physics_rigid_bodies", "KHR_implicit_shapes"],
        "extensions": {
            "KHR_implicit_shapes": {"shapes": shapes},
            "KHR_physics_rigid_bodies": {"physicsMaterials": [{"dynamicFriction": 0.4}]},
        },
        "nodes": Vec::from_iter(nodes.chain([floor])),
    })
}

fn start(scene: &Value) -> Game {
    let files = Memory::new().with("a.gltf", scene.to_string());
    let level = Loader::with_source(Registry::linked().unwrap(), files).load("a.gltf").unwrap();
    assert_eq!(level.diagnostics(), []);
    Game::placed(level, Affine3A::IDENTITY)
}

#[test]
fn each_shape_comes_to_rest_on_the_floor() {
    let mut scene = scene(&[
        ("Capsule", 4, [9.0, 2.0, 0.0], json!({"mass": 1})),
        ("Ball", 1, [0.0, 5.0, 0.0], json!({"mass": 4})),
        ("Slab", 2, [3.0, 2.0, 0.0], json!({"mass": 4})),
        ("Drum", 3, [6.0, 2.0, 0.0], json!({"mass": 4})),
    ]);
    scene["nodes"][0]["rotation"] = json!([FRAC_1_SQRT_2, 0, 0, FRAC_1_SQRT_2]);
    let mut game = start(&scene);
    game.run(4.0);
    assert_at(game.position("Ball"), [0.0, 0.75, 0.0]);
    assert_at(game.position("Slab"), [3.0, 0.75, 0.0]);
    assert_at(game.position("Drum"), [6.0, 0.8, 0.0]);
    assert_at(game.position("Capsule"), [9.0, 0.8, 0.0]);
}

#[test]
fn a_pushed_slab_slides_as_far_as_friction_allows() {
    let push = json!({"linearVelocity": [4, 0, 0]});
    let mut game = start(&scene(&[("Slab", 2, [0.0, 0.75, 0.0], push)]));
    game.run(3.0);
    assert_near(game.position("Slab").x, 4.0 * 4.0 / (2.0 * 0.4 * GRAVITY), 0.05);
}

#[test]
fn a_body_without_a_mass_weighs_as_much_as_water() {
    let mut scene = scene(&[("Ball", 1, [0.0, 5.0, 0.0], json!({}))]);
    scene["nodes"][0]["scale"] = json!([2, 2, 2]);
    assert_near(start(&scene).body("Ball").mass(), 1000.0 * 4.0 / 3.0 * PI * 0.125, 0.01);
}

#[test]
fn velocities_turn_with_the_node_and_gravity_has_its_factor() {
    let motion =
        json!({"linearVelocity": [2, 0, 0], "angularVelocity": [3, 0, 0], "gravityFactor": -0.5});
    let mut scene = scene(&[("Balloon", 1, [0.0, 5.0, 0.0], motion)]);
    scene["nodes"][0]["rotation"] = json!([0, FRAC_1_SQRT_2, 0, FRAC_1_SQRT_2]);
    let mut game = start(&scene);
    game.run(1.0);
    assert_at(game.body("Balloon").linvel(), [0.0, 0.5 * GRAVITY, -2.0]);
    assert_at(game.body("Balloon").angvel(), [0.0, 0.0, -3.0]);
}
