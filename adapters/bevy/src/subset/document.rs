//! One glTF file of a level, as the source of a subset.

use std::collections::BTreeMap;
use std::sync::Arc;

use gltf_components::Node;
use gltf_components::file::{GltfFile, hash};
use serde_json::Value;

use crate::hook::LevelLoad;

/// The items of an array. Anything else has none.
pub(crate) fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn index(number: &Value) -> Option<usize> {
    number.as_u64()?.try_into().ok()
}

pub(crate) struct SubsetSource<'a> {
    pub(crate) file: &'a GltfFile,
    pub(crate) json: Arc<Value>,
    /// Its `GltfLoaderSettings`, as JSON since they can be neither cloned nor hashed.
    pub(crate) settings: Value,
    /// A part of each key, so that two files, or one under two settings, share no mesh or material.
    pub(crate) seed: u64,
    /// The level's nodes that come from the file, in all its instances, each with its index there.
    pub(crate) nodes: Vec<(usize, Node<'a>)>,
}

impl<'a> SubsetSource<'a> {
    /// Each file of the level that `is_wanted`. An app without Bevy's glTF loader gets none.
    pub(crate) async fn all(
        load: &mut LevelLoad<'a, '_>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Self>, String> {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for node in load.level().nodes() {
            if let Some(at) = node.gltf_index() {
                by_file.entry(node.file()).or_default().push((at, node));
            }
        }
        let mut documents = Vec::new();
        for (path, nodes) in by_file {
            if !is_wanted(path) {
                continue;
            }
            let Some(settings) = load.gltf_settings(path).await? else { break };
            let settings = serde_json::to_value(settings).map_err(|why| why.to_string())?;
            let file = nodes[0].1.gltf_file().map_err(|problem| problem.to_string())?;
            let seed = hash((load.asset_path(path), &settings));
            documents.push(Self { file, json: load.json(file)?, settings, seed, nodes });
        }
        Ok(documents)
    }

    /// The entry of a top-level list that an index means, or `null`.
    pub(crate) fn get(&self, list: &str, at: &Value) -> &Value {
        index(at).map_or(&Value::Null, |at| &self.json[list][at])
    }
}
