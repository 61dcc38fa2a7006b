//! Makes equal textures one `Image`, whichever files they are in.
//!
//! Bevy shares an image by its path. So each texture gets a path that is made from its key, and an
//! subset names that path in place of the file's own image. The [`TextureQueue`] serves it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bevy::asset::AssetPath;
use bevy::prelude::*;
use gltf_components::file::{AssetKind, hash};
use serde_json::{Value, json};

use super::texture_loader::{EncodedImage, TextureQueue, texture_path};
use crate::hook::LevelLoad;
use crate::subset::{Subset, SubsetSource, index, items};

/// The values of a sampler's `minFilter` that use no mipmaps: `NEAREST` and `LINEAR`.
const WITHOUT_MIPMAPS: [u64; 2] = [9728, 9729];

/// One use of a texture by a material.
#[derive(Clone)]
pub(super) struct Texture {
    /// A hash of all that decides the `Image`.
    pub(super) key: u64,
    index: usize,
    image: usize,
    /// Whether it holds sRGB colours, and not data such as normals.
    is_color: bool,
}

/// Calls `visit` with the name and the index of each texture in a material, in any extension.
pub(super) fn visit_textures(material: &mut Value, visit: &mut impl FnMut(&str, &mut Value)) {
    for (key, member) in material.as_object_mut().into_iter().flatten() {
        match member.get_mut("index") {
            Some(texture) if key.ends_with("Texture") => visit(key, texture),
            _ if key != "extras" => visit_textures(member, visit),
            _ => {}
        }
    }
}

/// The textures of one load.
pub(super) struct Textures {
    queue: TextureQueue,
    /// The image files that have been read, by path.
    files: HashMap<String, Result<Arc<[u8]>, String>>,
    /// Where Bevy finds each texture that is drawn, by key.
    paths: HashMap<u64, AssetPath<'static>>,
    /// The keys of those that are left to Bevy, since a `.meta` file says how to load them.
    with_meta: HashSet<u64>,
    /// These are held until the load has ended.
    queued: Vec<Arc<EncodedImage>>,
    loaded: Vec<Handle<Image>>,
}

impl Textures {
    pub(super) fn new(queue: TextureQueue) -> Self {
        let (files, paths, with_meta, queued, loaded) = default();
        Self { queue, files, paths, with_meta, queued, loaded }
    }

    /// The textures of each material of a file, in the order of [`visit_textures`].
    pub(super) async fn of_materials(
        &mut self,
        document: &SubsetSource<'_>,
        load: &mut LevelLoad<'_, '_>,
    ) -> Vec<Vec<Texture>> {
        let (mut images, mut materials) = (HashMap::new(), Vec::new());
        let settings = ["load_materials", "default_sampler", "override_sampler"];
        let settings = hash(settings.map(|name| &document.settings[name]));
        for material in items(&document.json["materials"]) {
            let mut slots = Vec::new();
            visit_textures(&mut material.clone(), &mut |slot, texture| {
                slots.push((holds_colors(slot), index(texture).unwrap_or(usize::MAX)));
            });
            let mut textures = Vec::new();
            for (is_color, index) in slots {
                let json = &document.json["textures"][index];
                let image = image_of(json).unwrap_or(usize::MAX);
                let content = match images.get(&image) {
                    Some(&known) => known,
                    None => self.hash_image(document, image, load).await,
                };
                images.insert(image, content);
                let sampler = document.get("samplers", &json["sampler"]);
                let sampler =
                    ["magFilter", "minFilter", "wrapS", "wrapT"].map(|name| &sampler[name]);
                let key = hash((content, sampler, is_color, settings));
                textures.push(Texture { key, index, image, is_color });
            }
            materials.push(textures);
        }
        materials
    }

    async fn hash_image(
        &mut self,
        document: &SubsetSource<'_>,
        image: usize,
        load: &mut LevelLoad<'_, '_>,
    ) -> u64 {
        match document.file.image_path(image) {
            Some(path) if !document.file.is_stated(AssetKind::Image, image) => {
                self.read(path, load).await.map_or_else(hash, |bytes| hash(&*bytes))
            }
            _ => document.file.fingerprint(AssetKind::Image, image),
        }
    }

    async fn read(
        &mut self,
        path: &str,
        load: &mut LevelLoad<'_, '_>,
    ) -> Result<Arc<[u8]>, String> {
        if !self.files.contains_key(path) {
            let read = load.read(path).await.map_err(|why| format!("cannot read {path}: {why}"));
            self.files.insert(path.into(), read);
        }
        self.files[path].clone()
    }

    /// Makes sure that Bevy can load each of these textures, or has.
    pub(super) async fn prepare(
        &mut self,
        textures: Vec<(&SubsetSource<'_>, &Texture)>,
        load: &mut LevelLoad<'_, '_>,
    ) {
        let (server, mut new) = (load.server(), Vec::new());
        for (document, texture) in textures {
            let path = texture_path(texture.key);
            if self.paths.contains_key(&texture.key) {
                continue;
            }
            self.paths.insert(texture.key, path.clone());
            let file = document.file.image_path(texture.image);
            if let Some(handle) = server.get_handle(&path).filter(|handle| server.is_loaded(handle))
            {
                self.loaded.push(handle);
            } else if let Some(file) = file
                && load.has_meta(file).await
            {
                self.paths.insert(texture.key, load.asset_path(file));
                self.with_meta.insert(texture.key);
            } else {
                new.push((texture.key, self.encoded(texture, document, load).await.into()));
            }
        }
        self.queued.extend(self.queue.add(new).await);
    }

    async fn encoded(
        &mut self,
        texture: &Texture,
        document: &SubsetSource<'_>,
        load: &mut LevelLoad<'_, '_>,
    ) -> EncodedImage {
        let (file, image) = (document.file, &document.json["images"][texture.image]);
        let (name, bytes) = match file.image_path(texture.image) {
            Some(path) => (path.to_owned(), self.read(path, load).await),
            None => {
                let name = image.get("name").map_or(texture.image.to_string(), Value::to_string);
                let bytes = file.image(texture.image).map(Arc::from);
                (format!("image {name} of {}", file.path()), bytes.map_err(|why| why.to_string()))
            }
        };
        let sampler =
            document.get("samplers", &document.json["textures"][texture.index]["sampler"]);
        let filter = sampler["minFilter"].as_u64();
        EncodedImage {
            name,
            bytes,
            mime_type: image["mimeType"].as_str().map(String::from),
            is_color: texture.is_color,
            wants_mipmaps: !filter.is_some_and(|filter| WITHOUT_MIPMAPS.contains(&filter)),
        }
    }

    /// Adds a texture that has been [prepared](Self::prepare) to a subset, and returns its index.
    pub(super) fn write(
        &self,
        texture: &Texture,
        document: &SubsetSource<'_>,
        subset: &mut Subset<'_>,
    ) -> usize {
        let original = document.json["textures"][texture.index].as_object();
        let mut copy = original.cloned().unwrap_or_default();
        let path = self.paths[&texture.key].to_string();
        let uri = match self.with_meta.contains(&texture.key) {
            // The path starts at the asset root, and Bevy takes escapes out of a URI.
            true => format!("/{}", path.rsplit("://").next().unwrap_or(&path).replace('%', "%25")),
            false => path,
        };
        copy.insert("source".into(), subset.push("images", json!({"uri": uri})).into());
        // The subset may be of another file than the texture, whose samplers have other indices.
        if let Some(sampler) = copy.get_mut("sampler") {
            *sampler = subset.push("samplers", document.get("samplers", sampler).clone()).into();
        }
        subset.push("textures", copy.into())
    }

    /// Waits until each texture has loaded or failed, and makes them dependencies of the level.
    pub(super) async fn wait(self, load: &mut LevelLoad<'_, '_>) {
        let server = load.server();
        let in_use = self.paths.values().filter(|&path| server.get_handle::<Image>(path).is_some());
        // Asking again starts another try of one that has failed.
        for texture in Vec::from_iter(in_use.map(|path| server.load::<Image>(path))) {
            // Bevy logs a texture that fails, and marks the level's dependencies as failed.
            _ = server.wait_for_asset(&texture).await;
            load.depend_on(texture);
        }
    }
}

/// glTF has colours in `baseColorTexture`, `emissiveTexture`, `sheenColorTexture` and the like.
fn holds_colors(slot: &str) -> bool {
    slot.ends_with("ColorTexture") || matches!(slot, "emissiveTexture" | "diffuseTexture")
}

/// A texture's own image, or else the one that an extension offers in another format.
fn image_of(texture: &Value) -> Option<usize> {
    let extensions = texture["extensions"].as_object().into_iter().flat_map(|table| table.values());
    [texture].into_iter().chain(extensions).find_map(|holder| index(&holder["source"]))
}
