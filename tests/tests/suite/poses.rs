//! Morph weights and skins move the vertices that a component gets.

use gltf_components::glam::{Mat4, Vec3, vec3};
use gltf_components::{Level, Loader, Memory};
use serde_json::{Value, json};

use crate::meshes::Probe;
use crate::support::{Requests, glb, only, quiet, registry};

/// A triangle, two morph targets and a skin. Vertex 0 follows the hip, vertex 1 the knee, and
/// vertex 2 both. The hip was bound at the origin, and the knee 1 m above.
fn load(edit: impl FnOnce(&mut Value)) -> Level {
    let binds = [Mat4::IDENTITY, Mat4::from_translation(-Vec3::Y)].map(|it| it.to_cols_array());
    let floats: [&[f32]; 5] = [
        &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0],
        &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 4.0, 0.0],
        &[0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.5, 0.5, 0.0, 0.0],
        binds.as_flattened(),
    ];
    let mut bytes = Vec::from_iter(floats.concat().into_iter().flat_map(f32::to_le_bytes));
    bytes.extend([0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0]);
    let accessor = |offset, kind, shape, count| json!({"bufferView": 0, "byteOffset": offset, "componentType": kind, "type": shape, "count": count});
    let mut file = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [
            {"name": "Body", "mesh": 0, "extras": {"probe": "Data"}},
            {"name": "Hip", "children": [2], "translation": [10, 0, 0]},
            {"name": "Knee", "translation": [0, 1, 6]},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "WEIGHTS_0": 3, "JOINTS_0": 5},
                                    "targets": [{"POSITION": 1}, {"POSITION": 2}]}]}],
        "skins": [{"joints": [1, 2], "inverseBindMatrices": 4}],
        "accessors": [
            accessor(0, 5126, "VEC3", 3), accessor(36, 5126, "VEC3", 3), accessor(72, 5126, "VEC3", 3),
            accessor(108, 5126, "VEC4", 3), accessor(156, 5126, "MAT4", 2), accessor(284, 5121, "VEC4", 3),
        ],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{}],
    });
    (file["accessors"][0]["min"], file["accessors"][0]["max"]) =
        (json!([0, 0, 0]), json!([1, 1, 0]));
    (file["accessors"][1]["min"], file["accessors"][1]["max"]) =
        (json!([0, 0, 0]), json!([0, 4, 0]));
    edit(&mut file);
    let files = Memory::new().with("a.glb", glb(&file.to_string(), &bytes));
    Loader::with_source(registry!(Probe), files).load_lenient("a.glb")
}

#[track_caller]
fn assert_drawn_at(level: &Level, expected: [Vec3; 3]) {
    let (node, probe) = quiet(level).query::<Probe>().next().unwrap();
    let positions = probe.data.as_ref().unwrap().positions();
    for (&position, expected) in positions.iter().zip(expected) {
        let found = node.world_transform().transform_point3(position);
        assert!(found.abs_diff_eq(expected, 1e-4), "{found} is not {expected}");
    }
    assert_eq!(probe.bounds.unwrap().max, positions.iter().copied().reduce(Vec3::max).unwrap());
}

#[test]
fn default_weights_count_and_a_nodes_own_win() {
    assert_drawn_at(&load(|_| {}), [Vec3::ZERO, Vec3::X, Vec3::Y]);
    let weighted = |file: &mut Value| file["meshes"][0]["weights"] = json!([0.5, -1]);
    assert_drawn_at(&load(weighted), [vec3(0.0, 0.0, -2.0), Vec3::X, vec3(0.0, 3.0, 0.0)]);
    let own = load(|file| {
        weighted(file);
        file["nodes"][0]["weights"] = json!([1, 0]);
    });
    assert_drawn_at(&own, [Vec3::ZERO, Vec3::X, vec3(0.0, 5.0, 0.0)]);
}

#[test]
fn a_skinned_mesh_is_where_its_joints_are_wherever_its_node_is() {
    let elsewhere =
        json!({"translation": [7, 8, 9], "rotation": [0.6, 0, 0, 0.8], "scale": [-2, 1, 3]});
    for place in [json!({}), elsewhere] {
        let level = load(|file| {
            file["nodes"][0].as_object_mut().unwrap().extend(place.as_object().unwrap().clone());
            file["nodes"][0]["skin"] = json!(0);
            file["meshes"][0]["weights"] = json!([1, 0]);
        });
        assert_drawn_at(&level, [vec3(10.0, 0.0, 0.0), vec3(11.0, 0.0, 6.0), vec3(10.0, 5.0, 3.0)]);
    }
}

#[test]
fn a_compressed_mesh_gets_an_estimate() {
    let level = load(|file| {
        file["accessors"][0].as_object_mut().unwrap().remove("bufferView");
        (file["nodes"][0]["skin"], file["meshes"][0]["weights"]) = (json!(0), json!([1, 0]));
    });
    let bounds = quiet(&level).query::<Probe>().next().unwrap().1.bounds.unwrap();
    assert_eq!((bounds.min, bounds.max), (vec3(10.0, 0.0, 0.0), vec3(11.0, 5.0, 0.0)));
}

#[test]
fn a_broken_skin_or_target_is_an_error_on_its_object() {
    for (pointer, value) in [
        ("/nodes/0/skin", json!(7)),
        ("/skins/0/joints", json!([1, 99])),
        ("/skins/0/joints", json!([1])),
        ("/skins/0/inverseBindMatrices", json!(0)),
        ("/accessors/1/count", json!(2)),
        ("/accessors/5/count", json!(2)),
    ] {
        let level = load(|file| {
            (file["nodes"][0]["skin"], file["meshes"][0]["weights"]) = (json!(0), json!([1, 0]));
            *file.pointer_mut(pointer).unwrap() = value;
        });
        let error = only(&level);
        assert_eq!(
            (error.code, error.node.as_deref()),
            ("invalid-mesh", Some("Body")),
            "{pointer}"
        );
    }
}
