//! Writes a `.glb` that holds some pieces of a file, and has Bevy's glTF loader load it.

use std::collections::{BTreeSet, HashMap};
use std::mem::take;
use std::sync::atomic::{AtomicU64, Ordering};

use bevy::asset::io::SliceReader;
use bevy::asset::{AssetLoadError, AssetPath, LoadContext, LoadDirectError, LoadedAsset};
use bevy::gltf::convert_coordinates::GltfConvertCoordinates;
use bevy::gltf::{Gltf, GltfError, GltfLoaderSettings};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::document::{Document, accessors_of, images_of, index, items, visit_textures};
use super::handler::ALREADY_LOADED;
use crate::load::Files;

/// The lists for whose every entry Bevy makes an asset. An excerpt has its own, and keeps the
/// file's other lists as they are, so that an index in an unknown extension stays right.
#[derive(Default)]
pub(super) struct Excerpt {
    nodes: Vec<Value>,
    /// The roots of the scene of pieces, and of the scene that the clips animate.
    roots: [Vec<usize>; 2],
    meshes: Vec<Value>,
    materials: Vec<Value>,
    textures: Vec<Value>,
    skins: Vec<Value>,
    animations: Vec<Value>,
    /// For each material and texture of the file that has been copied, its new index.
    copies: HashMap<(&'static str, usize), usize>,
    /// The buffer views whose bytes are needed.
    views: BTreeSet<usize>,
    /// The key of each asset that Bevy will make, by the start of its label.
    pub(super) labels: HashMap<String, u64>,
}

/// What a mesh needs beside its JSON. There is one for each primitive.
pub(super) struct Primitive {
    pub(super) key: u64,
    pub(super) is_loaded: bool,
    pub(super) material_key: u64,
}

impl Excerpt {
    pub(super) fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Adds a node to the scene of pieces, and returns its index.
    pub(super) fn add_node(&mut self, node: Value) -> usize {
        self.roots[0].push(self.nodes.len());
        push(&mut self.nodes, node)
    }

    pub(super) fn add_mesh(
        &mut self,
        document: &Document,
        mut mesh: Value,
        primitives: &[Primitive],
    ) -> usize {
        let list = mesh.get_mut("primitives").and_then(Value::as_array_mut).into_iter().flatten();
        for (place, (json, primitive)) in list.zip(primitives).enumerate() {
            self.labels
                .insert(format!("Mesh{}/Primitive{place}", self.meshes.len()), primitive.key);
            if primitive.is_loaded {
                json["extensions"] = json!({ALREADY_LOADED: {}});
            } else {
                accessors_of(json).for_each(|(_, it)| self.need_accessor(document, it));
                self.need_views_in(&json["extensions"]);
            }
            let label = match json.get_mut("material") {
                Some(material) => {
                    self.copy_material(document, material);
                    format!("Material{material}")
                }
                None => "DefaultMaterial".into(),
            };
            self.labels.insert(label, primitive.material_key);
        }
        push(&mut self.meshes, mesh)
    }

    /// Adds a skin whose joints are the next nodes, in order.
    pub(super) fn add_skin(&mut self, document: &Document, skin: &Value, key: u64) -> usize {
        let joints =
            Vec::from_iter(items(&skin["joints"]).iter().map(|_| self.add_node(json!({}))));
        let mut copy = json!({"joints": joints});
        if let Some(matrices) = skin.get("inverseBindMatrices") {
            self.need_accessor(document, matrices);
            copy["inverseBindMatrices"] = matrices.clone();
        }
        self.labels.insert(format!("Skin{}", self.skins.len()), key);
        push(&mut self.skins, copy)
    }

    /// Adds an animation. `path` gives the names from the root of a scene down to a node.
    #[cfg(feature = "animation")]
    pub(super) fn add_animation(
        &mut self,
        document: &Document,
        mut animation: Value,
        path: impl Fn(usize) -> Vec<String>,
    ) -> usize {
        for sampler in items(&animation["samplers"]) {
            self.need_accessor(document, &sampler["input"]);
            self.need_accessor(document, &sampler["output"]);
        }
        let channels = animation.get_mut("channels").and_then(Value::as_array_mut);
        for target in channels.into_iter().flatten().filter_map(|it| it.pointer_mut("/target/node"))
        {
            if let Some(node) = index(target) {
                *target = self.node_at(&path(node)).into();
            }
        }
        push(&mut self.animations, animation)
    }

    /// Returns the node at the end of a path in the animated scene, and adds what is missing.
    #[cfg(feature = "animation")]
    fn node_at(&mut self, path: &[String]) -> Option<usize> {
        let (name, above) = path.split_last()?;
        let parent = self.node_at(above);
        let mut siblings = match parent {
            Some(parent) => {
                items(&self.nodes[parent]["children"]).iter().filter_map(index).collect()
            }
            None => self.roots[1].clone(),
        };
        let known = siblings.iter().copied().find(|&node| self.nodes[node]["name"] == **name);
        known.or_else(|| {
            let node = push(&mut self.nodes, json!({"name": name}));
            siblings.push(node);
            match parent {
                Some(parent) => self.nodes[parent]["children"] = siblings.into(),
                None => self.roots[1] = siblings,
            }
            Some(node)
        })
    }

    /// Copies the material that `at` means, unless it is there, and makes `at` mean the copy.
    fn copy_material(&mut self, document: &Document, at: &mut Value) {
        let Some(original) = index(at) else { return };
        if !self.copies.contains_key(&("materials", original)) {
            let mut material = document.get("materials", at).clone();
            visit_textures(&mut material, &mut |texture| self.copy_texture(document, texture));
            self.copies.insert(("materials", original), push(&mut self.materials, material));
        }
        *at = self.copies[&("materials", original)].into();
    }

    fn copy_texture(&mut self, document: &Document, at: &mut Value) {
        let Some(original) = index(at) else { return };
        if !self.copies.contains_key(&("textures", original)) {
            let texture = document.get("textures", at);
            images_of(texture).for_each(|it| self.need_views_in(document.get("images", it)));
            self.copies.insert(("textures", original), push(&mut self.textures, texture.clone()));
        }
        *at = self.copies[&("textures", original)].into();
    }

    fn need_accessor(&mut self, document: &Document, accessor: &Value) {
        self.need_views_in(document.get("accessors", accessor));
    }

    fn need_views_in(&mut self, json: &Value) {
        self.views.extend(index(&json["bufferView"]));
        json.as_object().into_iter().flatten().for_each(|(_, member)| self.need_views_in(member));
    }

    /// Runs Bevy's glTF loader on the excerpt. It leaves only `labels` as they were.
    pub(super) async fn load(
        &mut self,
        document: &mut Document,
        files: &mut Files<'_>,
        cx: &mut LoadContext<'_>,
    ) -> Result<LoadedAsset<Gltf>, String> {
        for &view in &self.views {
            if let Some(buffer) = index(&document.json["bufferViews"][view]["buffer"]) {
                document.read_buffer(buffer, files).await?;
            }
        }
        let glb = self.write(document)?;

        // Bevy names meshes by path and index. Under the real path, those of an excerpt would
        // replace those of the running level.
        static EXCERPTS: AtomicU64 = AtomicU64::new(0);
        let number = EXCERPTS.fetch_add(1, Ordering::Relaxed);
        let path: AssetPath<'_> = files.asset_path(&format!("{}@{number}", document.name));

        let given = document.settings.clone();
        let configure = move |settings: &mut GltfLoaderSettings| {
            *settings = GltfLoaderSettings::deserialize(&given).unwrap_or_default();
            // Components are in glTF's axes, so meshes must stay in them too.
            settings.convert_coordinates = Some(GltfConvertCoordinates::default());
        };
        let mut reader = SliceReader::new(&glb);
        let builder = cx.load_builder().with_settings(configure);
        let result = builder.load_value_from_reader(path, &mut reader).await;
        result
            .map_err(|why| format!("Bevy's glTF loader refuses {}: {}", document.name, cause(why)))
    }

    fn write(&mut self, document: &Document) -> Result<Vec<u8>, String> {
        // A buffer may not be empty, and the views that are not needed point at these bytes.
        let mut binary = vec![0; 4];
        let mut views = Vec::new();
        for (at, view) in items(&document.json["bufferViews"]).iter().enumerate() {
            let mut copy = json!({"buffer": 0, "byteLength": 4});
            if self.views.contains(&at) {
                let bytes = document.view_bytes(view).ok_or_else(|| {
                    format!("buffer view {at} of {} reaches past its buffer", document.name)
                })?;
                copy = view.clone();
                (copy["buffer"], copy["byteOffset"]) = (0.into(), binary.len().into());
                binary.extend(bytes);
                binary.resize(binary.len().next_multiple_of(4), 0);
            }
            views.push(copy);
        }

        let own = [
            ("scene", 0.into()),
            ("scenes", self.roots.iter().map(|nodes| json!({"nodes": nodes})).collect()),
            ("nodes", take(&mut self.nodes).into()),
            ("meshes", take(&mut self.meshes).into()),
            ("materials", take(&mut self.materials).into()),
            ("textures", take(&mut self.textures).into()),
            ("skins", take(&mut self.skins).into()),
            ("animations", take(&mut self.animations).into()),
            ("bufferViews", views.into()),
            ("buffers", json!([{"byteLength": binary.len()}])),
        ];
        let mut json = Map::from_iter(own.map(|(key, list)| (key.to_owned(), list)));
        for (key, member) in document.json.as_object().into_iter().flatten() {
            json.entry(key).or_insert_with(|| member.clone());
        }
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let json = Value::Object(json).to_string().into_bytes().into();
        gltf::Glb { header, json, bin: Some(binary.into()) }.to_vec().map_err(|why| why.to_string())
    }
}

fn push(list: &mut Vec<Value>, entry: Value) -> usize {
    list.push(entry);
    list.len() - 1
}

/// Bevy's wrappers would add the excerpt's path and a backtrace.
fn cause(error: LoadDirectError) -> String {
    match error {
        LoadDirectError::LoadError {
            error: AssetLoadError::AssetLoaderError(ref failure), ..
        } if let Some(cause) = failure.error().downcast_ref::<GltfError>() => cause.to_string(),
        LoadDirectError::LoadError { error, .. } => error.to_string(),
        other => other.to_string(),
    }
}
