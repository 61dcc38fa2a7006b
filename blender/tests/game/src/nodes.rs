//! What `inspect` does not show: each node's key, and the node that its reference has found.

use gltf_components::Level;
use serde_json::{Value, json};

use crate::components::Checkpoint;

pub(crate) fn describe(level: &Level) -> Value {
    let nodes = level.nodes().map(|node| {
        let next = node.get::<Checkpoint>().and_then(|gate| level.resolve(gate.next.as_ref()?));
        json!({"key": node.key(), "next": next.map(|next| next.key())})
    });
    nodes.collect()
}
