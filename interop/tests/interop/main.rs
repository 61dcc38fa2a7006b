//! Each format, in files written here by its specification.

mod audio;
mod instancing;
mod joints;
mod limits;
mod physics;
mod reflected;

use gltf_components::{Level, Loader, Memory, Registry, Severity};
use gltf_components_interop as _;
use serde_json::{Value, json};

/// A file with these members, which lists every extension that it mentions.
fn file(mut members: Value) -> String {
    let text = members.to_string();
    let names =
        text.split('"').filter(|it| ["KHR_", "EXT_", "BEVY_"].iter().any(|s| it.starts_with(s)));
    members["extensionsUsed"] = names.collect();
    members["asset"] = json!({"version": "2.0"});
    members.to_string()
}

fn load_with(files: Memory, members: Value) -> Level {
    let files = files.with("levels/a.gltf", file(members));
    Loader::with_source(Registry::linked().unwrap(), files).load("levels/a.gltf").unwrap()
}

fn load(members: Value) -> Level {
    load_with(Memory::new(), members)
}

/// Adds a buffer with an accessor for each list of vectors, and a mesh for each too.
fn with_vectors(mut members: Value, lists: &[&[&[f32]]]) -> (Memory, Value) {
    let (mut bytes, mut views, mut accessors, mut meshes) = (vec![], vec![], vec![], vec![]);
    for (index, list) in lists.iter().enumerate() {
        let start = bytes.len();
        bytes.extend(list.concat().into_iter().flat_map(f32::to_le_bytes));
        views.push(json!({"buffer": 0, "byteOffset": start, "byteLength": bytes.len() - start}));
        accessors.push(json!({"bufferView": index, "componentType": 5126, "count": list.len(),
            "type": format!("VEC{}", list[0].len())}));
        meshes.push(json!({"primitives": [{"attributes": {"POSITION": index}}]}));
    }
    members["buffers"] = json!([{"uri": "a.bin", "byteLength": bytes.len()}]);
    (members["bufferViews"], members["accessors"]) = (views.into(), accessors.into());
    members["meshes"] = meshes.into();
    (Memory::new().with("levels/a.bin", bytes), members)
}

/// The component with this key on a node, as JSON.
#[track_caller]
fn component(level: &Level, node: &str, key: &str) -> Value {
    let mut components = level.find(node).unwrap().components();
    json!(components.find(|component| component.schema().key == key))
}

/// Checks that the level has one warning for each of `words`, which has it, and nothing else to say.
#[track_caller]
fn assert_warns(level: &Level, words: &[&str]) {
    let found = level.diagnostics();
    assert_eq!(found.len(), words.len(), "{found:#?}");
    for (found, word) in found.iter().zip(words) {
        assert!(found.severity == Severity::Warning && found.message.contains(word), "{found}");
    }
}
