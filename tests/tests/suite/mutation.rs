//! No change to the bytes or the JSON of a real export makes the loader panic.

use gltf_components::{Loader, Memory, Severity};
use gltf_components_std::physics::Physics;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::support::{Requests, built_ins, glb, seeded};

const TRACK: &[u8] = include_bytes!("../../data/levels/track-4.5.glb");
const LAMP: &[u8] = include_bytes!("../../data/levels/props/lamp.glb");
const BULB: &[u8] = include_bytes!("../../data/levels/props/bulb.glb");
const CONE: &[u8] = include_bytes!("../../data/levels/props/cone.glb");

/// Loads `track`, and uses all that comes out. Says whether it had errors.
fn survives(track: &[u8]) -> bool {
    let props = [("props/lamp.glb", LAMP), ("props/bulb.glb", BULB), ("props/cone.glb", CONE)];
    let files =
        props.into_iter().fold(Memory::new(), |files, (path, bytes)| files.with(path, bytes));
    let level = Loader::with_source(built_ins(), files.with("a.glb", track)).load_lenient("a.glb");
    for node in level.nodes() {
        assert!(node.world_transform().is_finite());
        assert_eq!(level.node(node.key()), Some(node));
        node.components().for_each(|component| _ = serde_json::to_string(&component).unwrap());
        _ = node.get::<Physics>().map(|physics| physics.shape(node.world_transform()));
    }
    for found in level.diagnostics() {
        assert!(!found.to_string().contains(|c: char| c.is_control() && c != '\n'), "{found:?}");
        assert!(found.severity < Severity::Error || !found.file.is_empty());
        assert!(
            found
                .excerpt
                .iter()
                .all(|excerpt| excerpt.text.get(excerpt.highlight.clone()).is_some())
        );
    }
    level.has_errors()
}

/// The JSON and the binary chunk of the track.
fn chunks() -> (Value, &'static [u8]) {
    let end = 20 + u32::from_le_bytes(TRACK[12..16].try_into().unwrap()) as usize;
    (serde_json::from_slice(&TRACK[20..end]).unwrap(), &TRACK[end + 8..])
}

/// The JSON pointer of everything in `value`, leaving out the tails of long lists of numbers.
pub(crate) fn pointers(value: &Value, here: &str) -> Vec<String> {
    let inside: Vec<_> = match value {
        Value::Object(table) => table.iter().map(|(key, inner)| (key.clone(), inner)).collect(),
        Value::Array(list) => {
            let kept = list.iter().enumerate().filter(|(at, inner)| *at < 2 || !inner.is_number());
            kept.map(|(at, inner)| (at.to_string(), inner)).collect()
        }
        _ => Vec::new(),
    };
    let deeper =
        inside.into_iter().flat_map(|(step, inner)| pointers(inner, &format!("{here}/{step}")));
    deeper.chain([here.to_owned()]).collect()
}

pub(crate) fn awkward_values() -> Vec<Value> {
    let numbers =
        json!([0, 1, 2, 4, 5, -1, 0.5, 5120, 5122, 1e-40, 3e38, -3e38, 1e300, u32::MAX, u64::MAX]);
    let others =
        json!([null, true, "", "\u{1b}\u{0}", "a.glb", "..", [], {}, [0, 0, 0], [[1]], {"x": {}}]);
    [numbers, others].into_iter().flat_map(|list| list.as_array().unwrap().clone()).collect()
}

#[test]
fn the_track_is_sound_before_it_is_mutated() {
    let (json, binary) = chunks();
    assert!(!survives(TRACK) && !survives(&glb(&json.to_string(), binary)));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_mutation_of_the_bytes_panics(
        edits in prop::collection::vec((any::<Index>(), any::<u8>(), 0..4), 1..4),
    ) {
        let mut bytes = TRACK.to_vec();
        for (place, byte, kind) in edits {
            let at = place.index(bytes.len());
            match kind {
                0 => bytes[at % 20] = byte,
                1 => bytes[at] = byte,
                2 => bytes[at] = b"0123456789e-\"[]{},: "[usize::from(byte) % 20],
                _ => bytes[at..].rotate_left(1),
            }
        }
        survives(&bytes);
    }

    #[test]
    fn no_mutation_of_the_json_panics(
        edits in prop::collection::vec((any::<Index>(), select(awkward_values())), 1..4),
    ) {
        let (mut json, binary) = chunks();
        for (place, value) in edits {
            let pointers = pointers(&json, "");
            *json.pointer_mut(place.get::<String>(&pointers)).unwrap() = value;
        }
        survives(&glb(&json.to_string(), binary));
    }
}
