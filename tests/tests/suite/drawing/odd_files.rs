//! What a renderer gets from files that are unusual or broken.

use std::hint::black_box;

use gltf_components::Level;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use super::exporter::{EXPORTERS, Object, memory, object};
use super::paint;
use crate::mutation::{awkward_values, pointers};
use crate::support::{faults, only, seeded};

#[test]
fn a_loader_that_keeps_nothing_says_what_to_call() {
    let level = memory(&EXPORTERS[0].export("level", &[object(1, 1)])).load("level").unwrap();
    let problem = level.meshes().next().unwrap().gltf().unwrap_err();
    assert!(problem.message().contains("Loader::keep_assets"), "{problem}");
    assert_eq!(level.gltf_files().count(), 0);
}

/// A `.gltf` of one object, with one value of its JSON set.
fn altered(changes: &[(&str, &str, Value)]) -> Level {
    let mut files = EXPORTERS[3].export("level", &[object(1, 1)]);
    let mut json: Value = serde_json::from_slice(&files["level"]).unwrap();
    for (pointer, key, value) in changes {
        json.pointer_mut(pointer).unwrap()[key] = value.clone();
    }
    files.insert("level".into(), json.to_string().into());
    memory(&files).keep_assets().load("level").unwrap_or_else(|error| error.into_partial())
}

#[test]
fn a_mesh_that_the_gltf_crate_would_misread_is_refused_by_name() {
    let primitive = "/meshes/0/primitives/0";
    for (pointer, key, value, cause) in [
        ("/accessors/0", "count", json!(0), "an accessor is empty"),
        ("/accessors/0", "count", json!(4), "4 elements do not fit"),
        ("/accessors/0", "componentType", json!(5122), "its positions are stored as I16"),
        ("/accessors/0", "type", json!("VEC2"), "positions cannot be VEC2"),
        ("/accessors/0", "bufferView", Value::Null, "its positions are compressed"),
        ("/bufferViews/0", "byteLength", json!(400), "is truncated"),
        ("/bufferViews/0", "byteStride", json!(4), "a stride of 4"),
        ("/buffers/0", "uri", json!("gone.bin"), "there is no file \"gone.bin\""),
        (primitive, "indices", json!(1), "its indices are stored as F32"),
        (primitive, "attributes", json!({"POSITION": 9}), "an accessor that the file lacks"),
        (primitive, "attributes", json!({"POSITION": 0, "NORMAL": 2}), "not one for each vertex"),
        ("/cameras/0", "type", json!("orthographic"), "cameras[0] lacks"),
        ("/textures/0", "source", json!(7), "textures[0] has no image"),
    ] {
        let level = altered(&[(pointer, key, value)]);
        let problem = level.meshes().next().unwrap().gltf().unwrap_err();
        let message = problem.message();
        assert!(
            message.contains("\"level\" cannot be read") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn valid_files_that_the_gltf_crate_refuses_are_drawn() {
    let pointer = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {}}});
    let level = altered(&[
        ("", "extensionsRequired", json!(["EXT_texture_webp"])),
        ("", "textures", json!([{"extensions": {"EXT_texture_webp": {"source": 0}}}])),
        ("", "scenes", json!([{"nodes": [0]}, {}])),
        ("", "images", json!([{"uri": "data:image\\/webp;base64,CQk="}])),
        ("/animations/0/channels/0", "target", pointer),
        ("/materials/0/pbrMetallicRoughness/baseColorTexture", "texCoord", json!(-1)),
    ]);
    let image = level.images().next().unwrap();
    assert_eq!(paint(level.materials().next().unwrap()), (1, Some(image.fingerprint())));
    assert_eq!((image.bytes().unwrap(), level.clips().count()), (&[9, 9][..], 0));
}

#[test]
fn a_missing_image_is_a_warning_and_one_outside_the_root_an_error() {
    let level = altered(&[("/images/0", "uri", json!("gone.png"))]);
    assert_eq!((only(&level).code, level.has_errors()), ("missing-file", false));
    assert!(level.files().any(|file| file == "gone.png"));
    assert_eq!(level.images().next().unwrap().bytes().unwrap_err().code(), "missing-file");

    let level = altered(&[("/images/0", "uri", json!("../secret.png"))]);
    assert_eq!(
        (faults(&level), level.has_errors()),
        (vec![("forbidden-path", "images[0].uri")], true)
    );
}

#[test]
fn each_instance_of_a_skinned_prefab_has_its_own_joints() {
    let mut files = EXPORTERS[3].export("prefab", &[object(1, 1), object(2, 2)]);
    let mut prefab: Value = serde_json::from_slice(&files["prefab"]).unwrap();
    (prefab["nodes"][0]["skin"], prefab["skins"]) = (json!(0), json!([{"joints": [1, 0]}]));
    files.insert("prefab".into(), prefab.to_string().into());
    let holder = |name| Object { name, holds_prefab: true, ..Object::default() };
    files.extend(EXPORTERS[3].export("level", &[holder(7), holder(8)]));
    let level = memory(&files).keep_assets().load("level").unwrap();
    for holder in ["7", "8"] {
        let body = level.find(&format!("{holder}/1")).unwrap();
        let joints = Vec::from_iter(body.joints().map(|joint| joint.unwrap().path()));
        assert_eq!(joints, [format!("/{holder}/2"), format!("/{holder}/1")]);
        assert_eq!(body.skin().unwrap().unwrap().joints().count(), 2);
    }
}

#[test]
fn meshes_of_a_file_that_cannot_be_hashed_are_still_told_apart() {
    let mut files = EXPORTERS[3].export("level", &[object(1, 1), object(2, 2)]);
    files.get_mut("level").unwrap().splice(1..1, *br#""textures":[],"#);
    let level = memory(&files).compare_assets().load("level").unwrap();
    let fingerprints = Vec::from_iter(level.meshes().map(|mesh| mesh.fingerprint()));
    assert_ne!(fingerprints[0], fingerprints[1]);
}

/// Calls all that a renderer would, on each view that the level gives.
fn draw_everything(level: &Level) {
    for node in level.nodes() {
        _ = black_box(node.light().map(|light| light.map(|it| (it.kind(), it.color()))));
        _ = black_box(node.camera().map(|camera| camera.map(|it| _ = black_box(it.projection()))));
        if let Ok(Some(skin)) = node.skin() {
            let matrices = skin.reader(skin.buffers()).read_inverse_bind_matrices();
            black_box((matrices.map(Iterator::last), skin.joints().count(), node.joints().count()));
        }
    }
    for mesh in level.meshes().filter_map(|mesh| mesh.gltf().ok()) {
        for primitive in mesh.primitives() {
            let reader = primitive.reader(mesh.buffers());
            assert!(reader.read_positions().unwrap().count() > 0);
            black_box((
                primitive.mode(),
                primitive.bounding_box(),
                reader.read_morph_targets().count(),
            ));
        }
    }
    for material in level.materials().filter(|material| material.gltf().is_ok()) {
        black_box((paint(material), material.fingerprint()));
    }
    level.images().for_each(|image| _ = black_box(image.bytes()));
    level.clips().flat_map(|clip| clip.sample(0.5)).flatten().for_each(|it| _ = black_box(it));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn no_mutation_makes_a_view_panic(place in any::<Index>(), value in select(awkward_values())) {
        let mut files = EXPORTERS[3].export("level", &[object(1, 1)]);
        let mut json: Value = serde_json::from_slice(&files["level"]).unwrap();
        (json["nodes"][0]["skin"], json["skins"]) = (json!(0), json!([{"joints": [0]}]));
        json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 0}]);
        let pointers = pointers(&json, "");
        *json.pointer_mut(place.get::<String>(&pointers)).unwrap() = value;
        files.insert("level".into(), json.to_string().into());
        let loader = memory(&files).keep_assets().on_diagnostics(|_| {});
        draw_everything(&loader.load("level").unwrap_or_else(|error| error.into_partial()));
    }
}
