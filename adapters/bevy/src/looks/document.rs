//! One glTF file as JSON and buffers, with a hash of each thing in it that can be drawn.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use bevy::asset::AssetPath;
use bevy::platform::hash::FixedHasher;
use gltf_components::AsyncSource;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::load::Files;

pub(super) fn hash(value: impl Hash) -> u64 {
    FixedHasher.hash_one(value)
}

/// Hashes the members of an object, except those named.
pub(super) fn hash_without(object: &Value, except: &[&str]) -> u64 {
    let members = object.as_object().into_iter().flatten();
    members.filter(|(key, _)| !except.contains(&key.as_str())).fold(0, |sum, it| hash((sum, it)))
}

/// The items of an array. Anything else has none.
pub(super) fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn index(number: &Value) -> Option<usize> {
    number.as_u64()?.try_into().ok()
}

/// Calls `visit` with each texture index in a material, whichever extension it is in.
pub(super) fn visit_textures(material: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    for (key, member) in material.as_object_mut().into_iter().flatten() {
        match member.get_mut("index") {
            Some(texture) if key.ends_with("Texture") => visit(texture),
            _ if key != "extras" => visit_textures(member, visit),
            _ => {}
        }
    }
}

/// The images of a texture: its own, and those that extensions offer in other formats.
pub(super) fn images_of(texture: &Value) -> impl Iterator<Item = &Value> {
    let extensions = texture["extensions"].as_object().into_iter().flat_map(|it| it.values());
    extensions.chain([texture]).filter_map(|holder| holder.get("source"))
}

/// The accessors of a primitive.
pub(super) fn accessors_of(primitive: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let tables = items(&primitive["targets"]).iter().chain([&primitive["attributes"]]);
    let attributes = tables.filter_map(Value::as_object).flatten();
    let indices = primitive.get("indices").map(|indices| ("", indices));
    attributes.map(|(name, accessor)| (name.as_str(), accessor)).chain(indices)
}

/// The bytes of a file, and the part of them that is the buffer.
type Buffer = (Arc<[u8]>, Range<usize>);

pub(super) struct Document {
    /// The file, from the asset root.
    pub(super) name: String,
    pub(super) path: AssetPath<'static>,
    pub(super) json: Value,
    /// Its `GltfLoaderSettings`.
    pub(super) settings: Value,
    /// A part of every key, so that two files, or one under two settings, share nothing.
    pub(super) seed: u64,
    /// The bytes of each buffer. One that states its hash is read only when it is needed.
    buffers: Vec<Option<Buffer>>,
}

impl Document {
    pub(super) async fn read(name: &str, files: &mut Files<'_>) -> Result<Self, String> {
        let bytes = files.read(name).await.map_err(|why| format!("cannot read {name}: {why}"))?;
        let (text, binary) = split(&bytes);
        let json: Value = serde_json::from_slice(text)
            .map_err(|why| format!("Bevy's glTF loader refuses {name}: {why}"))?;
        let (path, settings) = (files.asset_path(name), files.settings(name).await?);
        let in_file =
            |buffer: &Value| buffer.get("uri").is_none().then(|| (bytes.clone(), binary.clone()));
        let buffers = items(&json["buffers"]).iter().map(in_file).collect();
        let seed = hash((&path, &settings));
        let mut document = Self { name: name.into(), path, json, settings, seed, buffers };
        for buffer in 0..document.buffers.len() {
            if document.stated_hash(&document.json["buffers"][buffer]).is_none() {
                document.read_buffer(buffer, files).await?;
            }
        }
        Ok(document)
    }

    pub(super) async fn read_buffer(
        &mut self,
        buffer: usize,
        files: &mut Files<'_>,
    ) -> Result<(), String> {
        let json = &self.json["buffers"][buffer];
        let (Some(uri), Some(None)) = (json["uri"].as_str(), self.buffers.get(buffer)) else {
            return Ok(());
        };
        let fail = |why: String| format!("cannot read buffer {buffer} of {}: {why}", self.name);
        let bytes: Arc<[u8]> = match self.file_named(uri) {
            Some(path) => {
                let path = path.path().to_string_lossy().replace('\\', "/");
                files.read(&path).await.map_err(|why| fail(format!("{path}: {why}")))?
            }
            None => {
                let (_, data) = uri.split_once(',').unwrap_or_default();
                let decoded = base64::engine::general_purpose::STANDARD.decode(data);
                decoded.map_err(|why| fail(why.to_string()))?.into()
            }
        };
        let length = index(&json["byteLength"]).unwrap_or_default();
        if bytes.len() < length {
            return Err(fail(format!("it is truncated, at {} of {length} bytes", bytes.len())));
        }
        self.buffers[buffer] = Some((bytes, 0..length));
        Ok(())
    }

    /// The file that a URI names, unless the URI holds the data itself.
    pub(super) fn file_named(&self, uri: &str) -> Option<AssetPath<'static>> {
        let relative = (!uri.starts_with("data:")).then(|| percent_decode_str(uri))?;
        let relative = AssetPath::from_path_buf(relative.decode_utf8_lossy().as_ref().into());
        Some(self.path.resolve_embed(&relative))
    }

    /// The entry of a top-level list that an index means, or `null`.
    pub(super) fn get(&self, list: &str, at: &Value) -> &Value {
        index(at).map_or(&Value::Null, |at| &self.json[list][at])
    }

    /// The bytes of a buffer view, if its buffer has been read and holds them.
    pub(super) fn view_bytes(&self, view: &Value) -> Option<&[u8]> {
        let (bytes, range) = self.buffers.get(index(&view["buffer"])?)?.as_ref()?;
        let buffer = bytes.get(range.clone())?;
        buffer.get(index(&view["byteOffset"]).unwrap_or(0)..)?.get(..index(&view["byteLength"])?)
    }

    /// The hash that the add-on wrote. Another tool may have changed the data and kept the hash.
    pub(super) fn stated_hash<'a>(&self, owner: &'a Value) -> Option<&'a str> {
        let is_ours = self.json["asset"]["generator"].as_str()?.starts_with("gltf-components");
        owner["extras"]["extras_meta"]["hash"].as_str().filter(|_| is_ours)
    }

    /// Hashes `length` bytes of a view from `start`, wherever in its buffer the view lies.
    fn hash_view(&self, view: &Value, start: usize, length: usize) -> u64 {
        let view = self.get("bufferViews", view);
        match self.stated_hash(self.get("buffers", &view["buffer"])) {
            Some(buffer) => hash((buffer, hash_without(view, &["buffer"]), start)),
            None => {
                let rest = self.view_bytes(view).and_then(|bytes| bytes.get(start..));
                hash((rest.map(|rest| &rest[..length.min(rest.len())]), &view["byteStride"]))
            }
        }
    }

    pub(super) fn hash_accessor(&self, accessor: &Value) -> u64 {
        let accessor = self.get("accessors", accessor);
        let view = &accessor["bufferView"];
        let stride = index(&self.get("bufferViews", view)["byteStride"]);
        let count = index(&accessor["count"]).unwrap_or(0);
        let length = stride.unwrap_or_else(|| element_size(accessor)).saturating_mul(count);
        let dense = self.hash_view(view, index(&accessor["byteOffset"]).unwrap_or(0), length);
        let sparse = ["indices", "values"].map(|part| {
            let part = accessor["sparse"].get(part)?;
            let bytes = self.hash_view(&part["bufferView"], 0, usize::MAX);
            Some((bytes, hash_without(part, &["bufferView"])))
        });
        hash((hash_without(accessor, &["bufferView", "byteOffset", "sparse"]), dense, sparse))
    }

    /// Hashes what a material looks like, and which one it is: a game may change one of two twins.
    pub(super) fn hash_material(&self, at: usize) -> u64 {
        let mut material = self.json["materials"][at].clone();
        visit_textures(&mut material, &mut |texture| *texture = self.hash_texture(texture).into());
        let place = material.get("name").is_none().then_some(at);
        hash((self.seed, hash_without(&material, &["extras"]), place))
    }

    fn hash_texture(&self, texture: &Value) -> u64 {
        let texture = self.get("textures", texture);
        let images = images_of(texture).map(|image| {
            let image = self.get("images", image);
            match self.stated_hash(image) {
                Some(stated) => hash(stated),
                None => hash((&image["uri"], self.hash_view(&image["bufferView"], 0, usize::MAX))),
            }
        });
        hash((Vec::from_iter(images), self.get("samplers", &texture["sampler"])))
    }

    /// Hashes all that decides the Bevy `Mesh` of each primitive of a mesh.
    pub(super) fn hash_primitives(&self, mesh: &Value) -> Vec<u64> {
        let primitive = |(place, primitive): (usize, &Value)| {
            let data = self.stated_hash(mesh).map_or_else(
                || {
                    let accessors = accessors_of(primitive);
                    accessors.fold(0, |sum, (name, it)| hash((sum, name, self.hash_accessor(it))))
                },
                hash,
            );
            // Bevy adds tangents for a normal map.
            let material = self.get("materials", &primitive["material"]);
            let clearcoat = &material["extensions"]["KHR_materials_clearcoat"];
            let normal_maps = [&material["normalTexture"], &clearcoat["clearcoatNormalTexture"]];
            let names = (&mesh["name"], &mesh["extras"]["targetNames"]);
            let form = (&primitive["mode"], &primitive["extensions"]);
            hash((self.seed, names, place, data, form, normal_maps.map(Value::is_null)))
        };
        items(&mesh["primitives"]).iter().enumerate().map(primitive).collect()
    }
}

/// Returns the JSON of a file, and where its binary chunk is. The level's loader has checked both.
fn split(file: &[u8]) -> (&[u8], Range<usize>) {
    /// A `.glb` starts with a header of 12 bytes, and each chunk with one of 8.
    const JSON_START: usize = 20;
    match *file {
        [b'g', b'l', b'T', b'F', _, _, _, _, _, _, _, _, a, b, c, d, ..] => {
            let end = JSON_START.saturating_add(u32::from_le_bytes([a, b, c, d]) as usize);
            (file.get(JSON_START..end).unwrap_or_default(), end.saturating_add(8)..file.len())
        }
        _ => (file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file), 0..0),
    }
}

/// The bytes in one element of an accessor, or more.
fn element_size(accessor: &Value) -> usize {
    let component = match accessor["componentType"].as_u64() {
        Some(5120 | 5121) => 1,
        Some(5122 | 5123) => 2,
        _ => 4,
    };
    match accessor["type"].as_str() {
        Some("SCALAR") => component,
        Some("VEC2") => 2 * component,
        Some("VEC3") => 3 * component,
        Some("VEC4") => 4 * component,
        _ => 16 * component,
    }
}
