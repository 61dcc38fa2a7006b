//! Levels that an optimiser has rewritten or compressed, and components that a build has lost.

use std::io;
use std::sync::{Arc, Mutex};

use gltf_components::file::ReadSeek;
use gltf_components::glam::{Affine3A, Vec3};
use gltf_components::{Level, Limits, Loader, Memory, Registry, Severity, Source};
use gltf_components_std::physics::{Geometry, Physics};
use serde_json::{Value, json};

use crate::support::{
    Requests, built_ins, document, faults, load, load_bytes, loud, only, quiet, registry,
};

const COMPRESSED: [&str; 3] =
    ["levels/track-4.5-draco.glb", "compressed/track-ext.glb", "compressed/track-edited-khr.glb"];

fn read(path: &str) -> Vec<u8> {
    std::fs::read(format!("data/{path}")).unwrap()
}

/// Where the JSON of a `.glb` ends.
fn json_end(glb: &[u8]) -> usize {
    20 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize
}

/// The add-on's export of a `Wall` on a `Stand`, and a `Crowd`, as `generator` then wrote it.
fn recorded(generator: Option<&str>, edit: impl FnOnce(&mut Value)) -> Value {
    let glb = read("compressed/recorded.glb");
    let mut file: Value = serde_json::from_slice(&glb[20..json_end(&glb)]).unwrap();
    if let Some(generator) = generator {
        file["asset"]["generator"] = generator.into();
    }
    edit(&mut file);
    file
}

fn node<'a>(file: &'a mut Value, name: &str) -> &'a mut Value {
    file["nodes"].as_array_mut().unwrap().iter_mut().find(|node| node["name"] == name).unwrap()
}

fn rewritten(edit: impl FnOnce(&mut Value)) -> Level {
    load_bytes(recorded(Some("gltfpack 1.3"), edit).to_string())
}

#[test]
fn a_compressed_mesh_gives_the_collider_that_blender_has() {
    let expected: Value = serde_json::from_slice(&read("levels/track.expected.json")).unwrap();
    let half = expected["objects"]["Ground"]["mesh_half_extents"].clone();
    let half: Vec3 = serde_json::from_value(half).unwrap();
    for path in COMPRESSED {
        let level = load_bytes(read(path));
        let physics = level.find("Ground").unwrap().get::<Physics>().unwrap();
        let geometry = physics.shape(Affine3A::IDENTITY).unwrap().geometry;
        let Geometry::Mesh { vertices, triangles } = geometry else { panic!("{path}: no mesh") };
        assert_eq!(triangles.len(), 12, "{path}");
        assert!(vertices.iter().all(|it| it.abs().abs_diff_eq(half, 0.01)), "{path}");
        let corners = triangles.iter().map(|it| it.map(|corner| vertices[corner as usize]));
        let volume: f32 = corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
        assert!((volume / (half * 2.0).element_product() - 1.0).abs() < 0.03, "{path}: {volume}");
    }
}

#[test]
fn what_a_mesh_decodes_to_counts_against_the_limit() {
    let over_limit = |glb: Vec<u8>, mesh_elements| {
        let mut limits = Limits::default();
        limits.mesh_elements = mesh_elements;
        let loader = Loader::with_source(built_ins(), Memory::new().with("a.glb", glb));
        faults(&loader.limits(limits).load_lenient("a.glb"))
            .iter()
            .any(|it| it.0 == "limit-exceeded")
    };
    for path in COMPRESSED {
        assert!(over_limit(read(path), 11) && !over_limit(read(path), 1000), "{path}");
    }
    let glb = read(COMPRESSED[1]);
    let mut file: Value = serde_json::from_slice(&glb[20..json_end(&glb)]).unwrap();
    file["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] = json!(1_u64 << 40);
    assert!(over_limit(crate::support::glb(&file.to_string(), &glb[json_end(&glb) + 8..]), 1000));
}

#[test]
fn damaged_compressed_data_is_an_error_and_never_a_panic() {
    for path in COMPRESSED {
        let glb = read(path);
        let errors = (json_end(&glb) + 8..glb.len()).step_by(61).filter(|&at| {
            let mut damaged = glb.clone();
            damaged[at] ^= 0xff;
            faults(&load_bytes(damaged)).iter().any(|it| it.0 == "invalid-mesh")
        });
        assert_ne!(errors.count(), 0, "{path}");
    }
}

#[test]
fn a_renumbered_key_still_wins_after_an_optimiser() {
    let level = load_bytes(read("compressed/track-edited-khr.glb"));
    assert_eq!(level.find("Crate").unwrap().get::<Physics>().unwrap().mass(), 40.0);

    let mass_from = |exporter: &str| {
        let level = rewritten(|file| {
            file["asset"]["generator"] = json!("a script");
            file["asset"]["extras"]["extras_meta"]["record"]["generator"] = exporter.into();
            node(file, "Wall")["extras"]["mass.001"] = json!(8);
        });
        level.find("Wall").unwrap().get::<Physics>().unwrap().mass()
    };
    assert_eq!(mass_from("Khronos glTF Blender I/O v5.3.1"), 8.0);
    assert_eq!(mass_from("Khronos glTF Blender I/O v4.5.1"), 3.0);
}

#[test]
fn a_file_that_an_optimiser_has_stripped_is_a_warning_unless_it_is_a_prefab() {
    let level = load_bytes(read("compressed/track-defaults.glb"));
    assert_eq!(only(&level).code, "no-components");
    assert!(only(&level).help.as_ref().unwrap().contains("-ke -kn -km"));

    let model = json!({"asset": {"version": "2.0", "generator": "gltfpack 1.3"}});
    let holder = document(json!([{"extras": {"prefab": "model.gltf"}}]));
    let level = load(built_ins(), &[("a.gltf", holder), ("model.gltf", model)]);
    assert_eq!(quiet(&level).diagnostics()[0].code, "no-components");
}

#[test]
fn a_change_by_another_tool_is_reported_on_its_object() {
    quiet(&rewritten(|_| {}));
    for (name, member, value, words) in [
        ("Wall", "scale", json!([4, 1, 0.21]), "moved, scaled"),
        ("Stand", "translation", json!([0.1, -3, 0.01]), "moved, scaled"),
        ("Crowd", "rotation", json!([0, 1, 0, 0]), "moved, scaled"),
        ("Wall", "mesh", Value::Null, "taken its mesh away"),
    ] {
        let level = rewritten(|file| node(file, name)[member] = value);
        let damage =
            Vec::from_iter(loud(&level).into_iter().filter(|it| it.code == "damaged-level"));
        assert_eq!(Vec::from_iter(damage.iter().map(|it| it.node.as_deref())), [Some(name)]);
        assert!(damage[0].message.contains(words), "{}", damage[0]);
    }
    let level = rewritten(|file| node(file, "Stand")["children"] = json!([]));
    assert_eq!(only(&level).node.as_deref(), Some("Wall"));
}

#[test]
fn a_loss_is_reported_if_a_component_reads_the_key() {
    let level = rewritten(|file| node(file, "Crowd")["extras"] = json!({}));
    let lost = "gltfpack 1.3 has dropped properties: `sound` from 1 of 1 objects, `sound_event`";
    assert!(only(&level).message.starts_with(lost), "{}", only(&level));

    quiet(&rewritten(|file| {
        node(file, "Wall")["extras"].as_object_mut().unwrap().remove("painted_by").unwrap();
    }));
}

#[test]
fn a_level_may_be_changed_on_purpose() {
    let edit = |file: &mut Value| {
        node(file, "Crowd")["extras"] = json!({});
        node(file, "Wall")["translation"] = json!([9, 9, 9]);
    };
    quiet(&load_bytes(recorded(None, edit).to_string()));
    quiet(&rewritten(|file| {
        edit(file);
        file["asset"]["extras"]["extras_meta"].as_object_mut().unwrap().remove("record");
    }));
}

#[test]
fn a_component_that_the_artist_added_and_the_program_lacks_is_a_warning() {
    let loader = |registry: Registry| {
        Loader::with_source(registry, Memory::new().with("a.glb", read("compressed/recorded.glb")))
    };
    let level = loader(registry!(Physics)).load("a.glb").unwrap();
    assert_eq!(faults(&level), [("unknown-key", "sound")]);
    assert!(only(&level).help.as_ref().unwrap().contains("Registry::add"));

    quiet(&loader(registry!(Physics)).ignore_keys(["sound"]).load("a.glb").unwrap());
    let mut partial = registry!(Physics);
    partial.set_partial(true);
    let level = loader(partial).load("a.glb").unwrap();
    let sound = level.diagnostics().iter().find(|it| it.key.as_deref() == Some("sound"));
    assert_eq!(sound.unwrap().severity, Severity::Note);
}

#[test]
fn a_source_that_gives_versions_is_not_asked_to_open_a_texture() {
    struct Archive(Memory, Mutex<Vec<String>>);

    impl Source for Archive {
        fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
            self.1.lock().unwrap().push(path.into());
            self.0.open(path)
        }

        fn version(&self, path: &str) -> io::Result<Option<u64>> {
            self.0.version(path)
        }
    }

    #[gltf_components::extras_component(key = "decal", manual)]
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Decal(gltf_components::AssetPath);

    let decals = json!([{"extras": {"decal": "big.png"}}, {"extras": {"decal": "absent.png"}}]);
    let files = Memory::new().with("a.gltf", document(decals).to_string()).with("big.png", "");
    let archive = Arc::new(Archive(files, Mutex::default()));
    let level = Loader::with_source(registry!(Decal), archive.clone()).load("a.gltf").unwrap();
    assert_eq!(faults(&level), [("missing-file", "decal")]);
    assert!(archive.1.lock().unwrap().iter().all(|path| path == "a.gltf"));
}
