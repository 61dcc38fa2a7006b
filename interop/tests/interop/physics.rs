use glam::Vec3;
use gltf_components::Level;
use gltf_components_std::physics::{BodyType, Geometry, Physics, Shape};
use serde_json::{Value, json};

use crate::{assert_warns, load, load_with, with_vectors};

const TRIANGLE: &[&[f32]] = &[&[1.0, 0.0, 0.0], &[3.0, 0.0, 0.0], &[1.0, 4.0, 2.0]];
const WIDE: &[&[f32]] = &[&[0.0, 0.0, 0.0], &[9.0, 0.0, 0.0], &[0.0, 0.0, 9.0]];

fn node(name: &str, body: Value) -> Value {
    json!({"name": name, "extensions": {"KHR_physics_rigid_bodies": body}})
}

fn collider(geometry: Value) -> Value {
    json!({"collider": {"geometry": geometry}})
}

fn scene(nodes: Value, shapes: Value, tables: Value) -> Value {
    let extensions =
        json!({"KHR_implicit_shapes": {"shapes": shapes}, "KHR_physics_rigid_bodies": tables});
    json!({"nodes": nodes, "extensions": extensions})
}

fn physics<'a>(level: &'a Level, name: &str) -> &'a Physics {
    level.find(name).unwrap().get().unwrap()
}

fn shape(level: &Level, name: &str) -> Shape {
    physics(level, name).shape(level.find(name).unwrap().world_transform()).unwrap()
}

#[test]
fn implicit_shapes_have_their_sizes_and_stay_on_the_origin_of_a_mesh() {
    let cylinder = json!({"height": 3, "radiusTop": 1, "radiusBottom": 1});
    let half_extents = Vec3::new(1.0, 2.0, 3.0);
    for (written, expected) in [
        (json!({"type": "box", "box": {"size": [2, 4, 6]}}), Geometry::Box { half_extents }),
        (json!({"type": "sphere"}), Geometry::Sphere { radius: 0.5 }),
        (json!({"type": "capsule"}), Geometry::Capsule { radius: 0.25, half_height: 0.25 }),
        (
            json!({"type": "cylinder", "cylinder": cylinder}),
            Geometry::Cylinder { radius: 1.0, half_height: 1.5 },
        ),
    ] {
        let mut drawn = node("Drawn", collider(json!({"shape": 0})));
        drawn["mesh"] = json!(0);
        let (files, members) =
            with_vectors(scene(json!([drawn]), json!([written]), json!({})), &[TRIANGLE]);
        let level = load_with(files, members);
        assert_warns(&level, &[]);
        let Shape { geometry, translation, .. } = shape(&level, "Drawn");
        assert_eq!((geometry, translation), (expected, Vec3::ZERO));
    }
}

#[test]
fn a_collision_mesh_is_found_by_mesh_or_by_node_with_its_children() {
    let mut nodes = json!([
        node("ByMesh", collider(json!({"mesh": 1}))),
        node("ByNode", collider(json!({"node": 2}))),
        {"mesh": 1, "translation": [50, 0, 0], "children": [3]},
        {"mesh": 0, "translation": [0, 7, 0]},
    ]);
    nodes[0]["mesh"] = json!(0);
    let mut members = scene(nodes, json!([]), json!({}));
    members["scenes"] = json!([{"nodes": [0, 1]}]);
    let (files, members) = with_vectors(members, &[TRIANGLE, WIDE]);
    let level = load_with(files, members);
    assert_warns(&level, &[]);
    let points = |list: &[&[f32]], y| {
        Vec::from_iter(list.iter().map(|point| Vec3::from_slice(point) + Vec3::Y * y))
    };
    assert_eq!(shape(&level, "ByMesh").points(), points(WIDE, 0.0));
    assert_eq!(shape(&level, "ByNode").points(), points(WIDE, 0.0));
    assert_eq!(shape(&level, "ByNode/ByNode collider 1").points(), points(TRIANGLE, 7.0));
    assert_eq!(level.find("ByNode collider 1").unwrap().gltf_index(), None);
}

#[test]
fn motion_material_filter_and_trigger_carry_over() {
    let body = json!({
        "motion": {"centerOfMass": [1, 2, 3], "linearVelocity": [4, 5, 6], "gravityFactor": 0.5},
        "collider": {"geometry": {"shape": 0}, "physicsMaterial": 0, "collisionFilter": 0},
        "trigger": {"geometry": {"shape": 0}},
    });
    let tables = json!({
        "physicsMaterials": [{"restitution": 0.25}],
        "collisionFilters": [{"collisionSystems": ["a"], "collideWithSystems": ["b"]}],
    });
    let level = load(scene(json!([node("Ball", body)]), json!([{"type": "sphere"}]), tables));
    assert_warns(&level, &[]);
    let ball = physics(&level, "Ball");
    assert_eq!((ball.body_type(), ball.density()), (BodyType::Dynamic, Some(1000.0)));
    assert_eq!(ball.center_of_mass(), Some(Vec3::new(1.0, 2.0, 3.0)));
    assert_eq!((ball.linear_velocity(), ball.gravity_factor()), (Vec3::new(4.0, 5.0, 6.0), 0.5));
    assert_eq!((ball.friction(), ball.restitution(), ball.is_sensor()), (0.6, 0.25, false));
    assert_eq!(ball.layers(), ["a"]);
    // A collider without a filter is on the default layer, and collides with everything.
    assert_eq!(ball.collides_with(), ["b", "default"]);
    assert!(physics(&level, "Ball trigger 0").is_sensor());
}

#[test]
fn our_own_shape_and_mass_are_not_mixed_with_the_imported_ones() {
    let mut rock = node("Rock", json!({"motion": {}, "collider": {"geometry": {"shape": 0}}}));
    rock["mesh"] = json!(0);
    rock["extras"] = json!({"physics": true, "shape_type": "BOX", "mass": 3});
    let members = scene(json!([rock]), json!([{"type": "sphere"}]), json!({}));
    let (files, members) = with_vectors(members, &[TRIANGLE]);
    let level = load_with(files, members);
    assert_eq!(physics(&level, "Rock").mass_of(10.0), 3.0);
    let half_extents = Vec3::new(1.0, 2.0, 1.0);
    assert_eq!(shape(&level, "Rock").geometry, Geometry::Box { half_extents });
}

#[test]
fn what_cannot_be_expressed_or_read_is_named_in_a_warning() {
    let shapes = json!([
        {"type": "box"},
        {"type": "plane"},
        {"type": "cylinder", "cylinder": {"radiusTop": 0}},
    ]);
    let boxed = |motion| json!({"motion": motion, "collider": {"geometry": {"shape": 0}}});
    for (body, word) in [
        (json!({"joint": {"connectedNode": 0, "joint": 0}}), "`physicsJoints[0]`"),
        (collider(json!({"shape": 1})), "plane"),
        (collider(json!({"shape": 2})), "two radii"),
        (collider(json!({"shape": 9})), "`shapes[9]`"),
        (collider(json!({"mesh": 9})), "#9"),
        (collider(json!({"node": 0})), "no mesh"),
        (json!({"trigger": {"nodes": [0]}}), "compound trigger"),
        (boxed(json!({"mass": 0})), "infinite mass"),
        (boxed(json!({"mass": "heavy"})), "`motion` cannot be read"),
        (
            boxed(json!({"inertiaDiagonal": [1, 2, 3], "inertiaOrientation": [0.6, 0, 0, 0.8]})),
            "inertiaOrientation",
        ),
        (boxed(json!({"isKinematic": true, "linearVelocity": [1, 0, 0]})), "kinematic"),
    ] {
        assert_warns(&load(scene(json!([node("A", body)]), shapes.clone(), json!({}))), &[word]);
    }
}
