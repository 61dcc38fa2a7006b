//! What `inspect` does not show: each node's key, its look, and the node that its reference has found.

use gltf_components::Level;
use gltf_components::glam::Mat4;
use serde_json::{Value, json};

use crate::components::Checkpoint;

pub(crate) fn describe(level: &Level) -> Value {
    let nodes = level.nodes().map(|node| {
        let next = node.get::<Checkpoint>().and_then(|gate| level.resolve(gate.next.as_ref()?));
        let materials = Vec::from_iter(node.materials().map(|material| material?.name()));
        json!({
            "key": node.key(),
            "next": next.map(|next| next.key()),
            "world": Mat4::from(node.world_transform()).to_cols_array(),
            "visible": node.is_visible(),
            "materials": materials,
        })
    });
    nodes.collect()
}
