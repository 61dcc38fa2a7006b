//! Telling whether a mesh or a material looks the same as one in another load.

use std::hash::{Hash, Hasher as _};

use serde::Deserialize;
use serde_json::Value;

use super::buffer::Buffers;
use super::parsed::Document;
use crate::hash::{HashMap, Hasher, hash, hasher};

/// A hash of all that each mesh and each material of a file is drawn from.
#[derive(Default)]
pub struct Looks {
    pub meshes: Vec<u64>,
    pub materials: Vec<u64>,
    /// The URIs of the images that the materials use.
    pub images: Vec<String>,
}

/// The lists that drawing uses. An entry of one refers only to entries of later ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum List {
    Meshes,
    Materials,
    Textures,
    Samplers,
    Images,
    Accessors,
    Views,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Root {
    meshes: Value,
    materials: Value,
    textures: Value,
    samplers: Value,
    images: Value,
    accessors: Value,
    buffer_views: Value,
}

/// Hashes JSON with each index replaced by the hash of what it leads to, down to the bytes. So it
/// does not count where in the file something stands.
struct Comparer<'a> {
    root: &'a Root,
    buffers: &'a mut Buffers,
    hash_image: &'a mut dyn FnMut(&str) -> u64,
    images: Vec<String>,
    known: HashMap<(List, usize), u64>,
}

impl Looks {
    /// Reads every mesh and texture of the file. `hash_image` reads an image that is a file.
    pub fn compare(
        document: &Document,
        buffers: &mut Buffers,
        hash_image: &mut dyn FnMut(&str) -> u64,
    ) -> Option<Self> {
        let json = document.json_file.as_ref()?.reader().ok()?;
        let root = &Root::deserialize(&mut serde_json::Deserializer::from_reader(json)).ok()?;
        let (images, known) = (Vec::new(), HashMap::default());
        let mut comparer = Comparer { root, buffers, hash_image, images, known };
        let mut all = |list, count| Vec::from_iter((0..count).map(|it| comparer.entry(list, it)));
        let meshes = all(List::Meshes, document.meshes.len());
        let materials = all(List::Materials, document.materials.len());
        Some(Self { meshes, materials, images: comparer.images })
    }
}

impl Comparer<'_> {
    fn entry(&mut self, list: List, index: usize) -> u64 {
        if let Some(&known) = self.known.get(&(list, index)) {
            return known;
        }
        let (root, mut hasher) = (self.root, hasher());
        let entry = &match list {
            List::Meshes => &root.meshes,
            List::Materials => &root.materials,
            List::Textures => &root.textures,
            List::Samplers => &root.samplers,
            List::Images => &root.images,
            List::Accessors => &root.accessors,
            List::Views => &root.buffer_views,
        }[index];
        self.value(list, "", entry, &mut hasher);
        *self.known.entry((list, index)).or_insert(hasher.finish())
    }

    /// Hashes `value`, which stands under `key` in an entry of `list`.
    fn value(&mut self, list: List, key: &str, value: &Value, hasher: &mut Hasher) {
        let target = match (list, key) {
            (List::Meshes, "attributes" | "targets" | "indices") => Some(List::Accessors),
            (List::Meshes | List::Accessors | List::Images, "bufferView") => Some(List::Views),
            (List::Materials, "index") => Some(List::Textures),
            (List::Textures, "sampler") => Some(List::Samplers),
            (List::Textures, "source") => Some(List::Images),
            _ => None,
        };
        match (value, target.zip(value.as_f64())) {
            (_, Some((target, index))) => self.entry(target, index as usize).hash(hasher),
            (Value::String(uri), _) if key == "uri" && !uri.starts_with("data:") => {
                self.images.push(uri.clone());
                (self.hash_image)(uri).hash(hasher);
            }
            (Value::Array(items), _) => {
                items.len().hash(hasher);
                items.iter().for_each(|item| self.value(list, key, item, hasher));
            }
            (Value::Object(members), _) => {
                if list == List::Views && members.contains_key("buffer") {
                    self.bytes(value).hash(hasher);
                }
                for (name, member) in members.iter().filter(|(name, _)| is_drawn(list, name)) {
                    name.hash(hasher);
                    // The members of these are named by the attribute, and are all accessors.
                    let is_by_attribute = matches!(key, "attributes" | "targets");
                    // Draco numbers the attributes in its own way.
                    let is_draco = key == "KHR_draco_mesh_compression" && name == "attributes";
                    let key = if is_by_attribute {
                        key
                    } else if is_draco {
                        ""
                    } else {
                        name
                    };
                    self.value(list, key, member, hasher);
                }
            }
            _ => value.hash(hasher),
        }
    }

    /// Hashes the bytes of a buffer view, if they can be read.
    fn bytes(&mut self, view: &Value) -> Option<u64> {
        let number = |key| view[key].as_f64().unwrap_or_default() as u64;
        let range = number("byteOffset")..number("byteOffset").saturating_add(number("byteLength"));
        self.buffers.read(number("buffer") as usize, range).ok().map(hash)
    }
}

/// Whether a member changes how the entry that it is in looks. A mesh's materials count apart.
fn is_drawn(list: List, key: &str) -> bool {
    match key {
        "name" | "extras" | "material" => false,
        "buffer" | "byteOffset" => list != List::Views,
        _ => true,
    }
}
