use std::sync::Arc;

use glam::{Affine3A, EulerRot, Mat3, Quat, Vec3};
use gltf_components::{Loader, Memory, Registry};
use gltf_components_std::physics::{Geometry, Physics, Surface};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::scene;

fn physics_of(node: Value) -> Physics {
    scene::level([node]).query::<Physics>().next().unwrap().1.clone()
}

#[test]
fn the_component_fits_a_cache_line() {
    assert!(size_of::<Physics>() <= 64, "{}", size_of::<Physics>());
}

#[test]
fn building_a_primitive_allocates_nothing() {
    let allocations = |count| {
        let node = json!({"mesh": 0, "extras": {"physics": true, "shape_type": "CAPSULE"}});
        let document = json!({"asset": {"version": "2.0"}, "nodes": vec![node; count],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"componentType": 5126, "type": "VEC3", "count": 2,
                "min": [0, 0, 0], "max": [1, 2, 1]}]});
        let files = Memory::new().with("a.gltf", document.to_string());
        let loader = Loader::with_source(Registry::linked().unwrap(), files);
        let load = || assert_eq!(loader.load("a.gltf").unwrap().query::<Physics>().len(), count);
        allocation_counter::measure(load).count_total
    };
    // The level's own lists grow a few times.
    assert!(allocations(2000) < allocations(1000) + 50);
}

#[test]
fn boxes_match_the_meshes_in_blender() {
    let folder = "../tests/data/levels";
    let expected = std::fs::read(format!("{folder}/track.expected.json")).unwrap();
    let expected: Value = serde_json::from_slice(&expected).unwrap();
    for file in ["track-3.4.glb", "track-4.5-draco.glb", "track-5.3.glb"] {
        let level = Loader::new(Registry::linked().unwrap(), folder).load(file).unwrap();
        for name in ["Crate", "Crate.001", "Wall"] {
            let source = &expected["objects"][name];
            let physics = level.find(name).unwrap().get::<Physics>().unwrap();
            let half_extents = serde_json::from_value(source["mesh_half_extents"].clone()).unwrap();
            let shape = physics.shape(Affine3A::IDENTITY).unwrap();
            assert_eq!(shape.geometry, Geometry::Box { half_extents }, "{file}: {name}");
            let written = serde_json::to_value(physics).unwrap();
            for field in ["body_type", "shape_type"] {
                assert_eq!(written[field], source["effective"][field]);
            }
            assert_eq!(Some(physics.mass().into()), source["effective"]["mass"].as_f64());
        }
    }
}

#[test]
fn primitives_are_centred_on_the_bounds() {
    for (shape_type, geometry) in [
        ("BOX", Geometry::Box { half_extents: Vec3::new(0.5, 2.0, 0.5) }),
        ("SPHERE", Geometry::Sphere { radius: 2.0 }),
        ("CAPSULE", Geometry::Capsule { radius: 0.5, half_height: 1.5 }),
        ("CYLINDER", Geometry::Cylinder { radius: 0.5, half_height: 2.0 }),
    ] {
        let physics = physics_of(json!({"mesh": "post", "physics": {"shape_type": shape_type}}));
        let shape = physics.shape(Affine3A::IDENTITY).unwrap();
        assert_eq!((shape.translation, shape.geometry), (Vec3::new(0.5, 2.0, 0.5), geometry));
    }
}

#[test]
fn an_empty_has_its_display_size() {
    let physics =
        physics_of(json!({"physics": {"shape_type": "SPHERE", "extras_meta": {"size": 3}}}));
    assert_eq!(
        physics.shape(Affine3A::IDENTITY).unwrap().geometry,
        Geometry::Sphere { radius: 3.0 }
    );
}

#[test]
fn nodes_share_the_data_of_their_mesh() {
    let node = |shape_type| json!({"mesh": "ramp", "physics": {"shape_type": shape_type}});
    let level = scene::level(["CONVEX", "MESH"].map(node));
    let meshes: Vec<_> = level.query::<Physics>().map(|(_, p)| p.mesh().unwrap()).collect();
    assert!(Arc::ptr_eq(meshes[0], meshes[1]));
}

#[test]
fn a_mirrored_mesh_still_faces_outwards() {
    let physics = physics_of(json!({"mesh": "cube", "physics": {"shape_type": "MESH"}}));
    for scale in [[1.0, 1.0, 1.0], [-1.0, 2.0, 1.0], [-1.0, -1.0, -2.0], [1.0, -1.0, -1.0]] {
        let shape = physics.shape(Affine3A::from_scale(scale.into())).unwrap();
        let Geometry::Mesh { vertices, triangles } = shape.geometry else { panic!() };
        for [a, b, c] in triangles.iter().map(|corners| corners.map(|i| vertices[i as usize])) {
            assert!((b - a).cross(c - a).dot(a) > 0.0, "{scale:?}");
        }
    }
}

#[test]
fn a_surface_comes_from_the_triangle_the_first_material_or_the_node() {
    let level = scene::level([
        json!({"name": "Road", "mesh": "road", "physics": {"shape_type": "MESH"}}),
        json!({"name": "Zone", "physics": {"physics_size": [1, 1, 1], "physics_surface": "ice"}}),
    ]);
    let surface = |name, triangle| Surface::of(level.find(name).unwrap(), triangle).unwrap().name();
    let on_road = [None, Some(199), Some(200)].map(|triangle| surface("Road", triangle));
    assert_eq!((on_road, surface("Zone", None)), (["tarmac", "tarmac", "grass"], "ice"));
}

/// Even, uneven and mirrored scales, above and below a rotation.
fn transform() -> impl Strategy<Value = Affine3A> {
    let factor = prop_oneof![4 => Just(1.0), 1 => Just(-1.0), 1 => 0.2..4.0_f32];
    let scale = prop::array::uniform3(factor).prop_map(|s| Mat3::from_diagonal(s.into()));
    (scale.clone(), prop::array::uniform3(-3.0..3.0_f32), scale).prop_map(|(a, [x, y, z], b)| {
        let turn = Mat3::from_quat(Quat::from_euler(EulerRot::XYZ, x, y, z));
        Affine3A::from_mat3_translation(a * turn * b, Vec3::new(z, x, y))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// A convex shape is known by how far it reaches in each direction, which has a closed form.
    #[test]
    fn a_shape_reaches_as_far_as_it_looks(
        transform in transform(),
        direction in prop::array::uniform3(-1.0..1.0_f32),
        shape_type in prop::sample::select(&["BOX", "SPHERE", "CYLINDER", "CONVEX", "MESH"][..]),
    ) {
        let physics = physics_of(json!({"mesh": "post", "physics": {"shape_type": shape_type}}));
        let direction = Vec3::from(direction);
        let local = transform.matrix3.transpose() * direction;
        let expected = match shape_type {
            "SPHERE" => 2.0 * local.length(),
            "CYLINDER" => 0.5 * local.x.hypot(local.z) + 2.0 * local.y.abs(),
            _ => local.abs().dot(Vec3::new(0.5, 2.0, 0.5)),
        };
        let center = transform.transform_point3(Vec3::new(0.5, 2.0, 0.5));
        let points = physics.shape(transform).unwrap().points();
        let reach = points.iter().map(|&point| (point - center).dot(direction)).fold(0.0, f32::max);
        prop_assert!((reach / expected - 1.0).abs() < 0.01, "{reach} is not {expected}");
    }
}
