//! Writes a subset, and has Bevy's glTF loader load it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};

use bevy::asset::io::SliceReader;
use bevy::asset::{AssetLoadError, LoadDirectError, LoadedAsset};
use bevy::gltf::convert_coordinates::GltfConvertCoordinates;
use bevy::gltf::{Gltf, GltfError, GltfLoaderSettings};
use gltf_components::file::gltf;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::document::{SubsetSource, index, items};
use crate::hook::LevelLoad;

/// Bevy makes an asset for every entry of these lists, so a subset starts with none.
const OWN_LISTS: [&str; 6] = ["nodes", "meshes", "materials", "textures", "skins", "animations"];

/// Without these, vertices would be misread. Any other extension that a file requires, such as one
/// for physics, is no reason for Bevy to refuse its meshes.
const VERTEX_EXTENSIONS: [&str; 4] = [
    "EXT_meshopt_compression",
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
];

/// A part of a file. Beside its own lists it keeps the file's others as they are, so that an index
/// in an unknown extension stays right.
pub(crate) struct Subset<'a> {
    document: &'a SubsetSource<'a>,
    lists: BTreeMap<&'static str, Vec<Value>>,
    /// The nodes of its one scene that have no parent.
    roots: Vec<usize>,
    /// The buffer views whose bytes are needed.
    views: BTreeSet<usize>,
}

impl<'a> Subset<'a> {
    pub(crate) fn new(document: &'a SubsetSource<'a>) -> Self {
        let lists = OWN_LISTS.map(|list| (list, Vec::new())).into();
        Self { document, lists, roots: Vec::new(), views: BTreeSet::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.roots.is_empty()
    }

    /// Adds an entry to a top-level list, and returns its index.
    pub(crate) fn push(&mut self, list: &'static str, entry: Value) -> usize {
        let of_file = || items(&self.document.json[list]).to_vec();
        let entries = self.lists.entry(list).or_insert_with(of_file);
        entries.push(entry);
        entries.len() - 1
    }

    /// Adds a node to the scene, and returns its index.
    pub(crate) fn add_node(&mut self, node: Value, parent: Option<usize>) -> usize {
        let added = self.push("nodes", node);
        match parent.and_then(|parent| self.lists.get_mut("nodes")?.get_mut(parent)) {
            Some(parent) => match &mut parent["children"] {
                Value::Array(children) => children.push(added.into()),
                none => *none = json!([added]),
            },
            None => self.roots.push(added),
        }
        added
    }

    /// Has the subset hold the data of the accessor with this index.
    pub(crate) fn need_accessor(&mut self, accessor: &Value) {
        self.need_views_in(self.document.get("accessors", accessor));
    }

    /// Has the subset hold each buffer view that `json` names, at any depth.
    pub(crate) fn need_views_in(&mut self, json: &Value) {
        self.views.extend(index(&json["bufferView"]));
        json.as_object().into_iter().flatten().for_each(|(_, member)| self.need_views_in(member));
    }

    /// Runs Bevy's glTF loader on the subset, and returns what `read` takes from the result. Bevy
    /// frees each new asset to which that holds no handle.
    pub(crate) async fn load<T>(
        self,
        load: &mut LevelLoad<'_, '_>,
        read: impl FnOnce(&LoadedAsset<Gltf>) -> T,
    ) -> Result<T, String> {
        let (file, given) = (self.document.file.path(), self.document.settings.clone());
        let glb = self.write()?;

        // Bevy names meshes by path and index. Under the real path, those of a subset would
        // replace those of the running level.
        static SUBSETS: AtomicU64 = AtomicU64::new(0);
        let name = format!("{file}@{}", SUBSETS.fetch_add(1, Ordering::Relaxed));
        let path = load.asset_path(&name);

        let configure = move |settings: &mut GltfLoaderSettings| {
            *settings = GltfLoaderSettings::deserialize(&given).unwrap_or_default();
            // Components are in glTF's axes, so meshes must stay in them too.
            settings.convert_coordinates = Some(GltfConvertCoordinates::default());
        };
        let mut reader = SliceReader::new(&glb);
        let builder = load.context().load_builder().with_settings(configure);
        let result = builder.load_value_from_reader(path, &mut reader).await;
        let gltf =
            result.map_err(|why| format!("Bevy's glTF loader refuses {file}: {}", cause(why)))?;
        let taken = read(&gltf);
        load.context().add_loaded_labeled_asset(name, gltf);
        Ok(taken)
    }

    fn write(self) -> Result<Vec<u8>, String> {
        let SubsetSource { file, json: original, .. } = self.document;
        // A buffer may not be empty, and the views that are not needed point at these bytes.
        let mut binary = vec![0; 4];
        let mut views = Vec::new();
        for (at, view) in items(&original["bufferViews"]).iter().enumerate() {
            let mut copy = json!({"buffer": 0, "byteLength": 4});
            if self.views.contains(&at) {
                let bytes = file.buffer_view(at);
                let bytes = bytes.map_err(|why| format!("cannot read {}: {why}", file.path()))?;
                copy = view.clone();
                (copy["buffer"], copy["byteOffset"]) = (0.into(), binary.len().into());
                binary.extend(bytes);
                binary.resize(binary.len().next_multiple_of(4), 0);
            }
            views.push(copy);
        }

        let required = items(&original["extensionsRequired"]).iter();
        let required = required.filter(|&name| VERTEX_EXTENSIONS.iter().any(|known| name == known));
        let own = [
            ("scene", 0.into()),
            ("scenes", json!([{"nodes": self.roots}])),
            ("bufferViews", views.into()),
            ("buffers", json!([{"byteLength": binary.len()}])),
            ("extensionsRequired", required.cloned().collect()),
        ];
        let lists = self.lists.into_iter().map(|(key, list)| (key, list.into()));
        let mut json = Map::from_iter(lists.chain(own).map(|(key, list)| (key.to_owned(), list)));
        for (key, member) in original.as_object().into_iter().flatten() {
            json.entry(key).or_insert_with(|| member.clone());
        }
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let json = Value::Object(json).to_string().into_bytes().into();
        gltf::Glb { header, json, bin: Some(binary.into()) }.to_vec().map_err(|why| why.to_string())
    }
}

/// Bevy's wrappers would add the subset's path and a backtrace.
fn cause(error: LoadDirectError) -> String {
    let LoadDirectError::LoadError { error, .. } = &error else { return error.to_string() };
    match error as &AssetLoadError {
        AssetLoadError::AssetLoaderError(failure)
            if let Some(cause) = failure.error().downcast_ref::<GltfError>() =>
        {
            cause.to_string()
        }
        other => other.to_string(),
    }
}
