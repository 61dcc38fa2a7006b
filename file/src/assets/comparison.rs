//! Fingerprints from the bytes, for the assets that the add-on has not hashed.
//!
//! An entry's JSON is hashed with each index replaced by the hash of what it leads to, down to the
//! bytes. So it does not count where in the file something stands.

use std::hash::{Hash, Hasher as _};
use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;

use super::fingerprints::AssetKind;
use crate::document::Buffers;
use crate::hash::{HashMap, Hasher, hash, hasher, known_or_unique};

/// Interleaved accessors each span all of their view, so a byte may be hashed several times. Past
/// this many times the file's size, a range is hashed as a place in its buffer.
const MOST_PASSES: usize = 16;

/// The lists that drawing uses. An entry of one refers only to entries of later ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum List {
    Animations,
    Skins,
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
    animations: Value,
    skins: Value,
    meshes: Value,
    materials: Value,
    textures: Value,
    samplers: Value,
    images: Value,
    accessors: Value,
    buffer_views: Value,
}

/// The hash of each entry of each list of one file.
pub(super) struct Comparison {
    entries: HashMap<(List, usize), u64>,
    /// A number that no other file has, for when the lists could not be parsed.
    pub(super) unique: u64,
}

impl Comparison {
    /// `images` has the hash of each image.
    pub(super) fn new(json: &[u8], buffers: &Buffers, images: Vec<u64>) -> Self {
        // This fails on JSON that the load skipped, such as a list that is there twice.
        let root =
            &Root::deserialize(&mut serde_json::Deserializer::from_slice(json)).unwrap_or_default();
        let known = images.into_iter().enumerate().map(|(at, hash)| ((List::Images, at), hash));
        let mut comparer = Comparer {
            root,
            buffers,
            known: known.collect(),
            whole_buffers: HashMap::default(),
            bytes_left: buffers.bytes_in_memory().saturating_mul(MOST_PASSES),
        };
        for list in [List::Animations, List::Skins, List::Meshes, List::Materials, List::Accessors]
        {
            let count = root.list(list).as_array().map_or(0, Vec::len);
            (0..count).for_each(|index| _ = comparer.entry(list, index));
        }
        Self { entries: comparer.known, unique: known_or_unique(None) }
    }

    pub(super) fn get(&self, kind: AssetKind, index: usize) -> Option<u64> {
        let list = match kind {
            AssetKind::Accessor => List::Accessors,
            AssetKind::Mesh => List::Meshes,
            AssetKind::Material => List::Materials,
            AssetKind::Image => List::Images,
            AssetKind::Skin => List::Skins,
            AssetKind::Animation => List::Animations,
            AssetKind::Light | AssetKind::Camera => return None,
        };
        self.entries.get(&(list, index)).copied()
    }
}

impl Root {
    fn list(&self, list: List) -> &Value {
        match list {
            List::Animations => &self.animations,
            List::Skins => &self.skins,
            List::Meshes => &self.meshes,
            List::Materials => &self.materials,
            List::Textures => &self.textures,
            List::Samplers => &self.samplers,
            List::Images => &self.images,
            List::Accessors => &self.accessors,
            List::Views => &self.buffer_views,
        }
    }
}

struct Comparer<'a> {
    root: &'a Root,
    buffers: &'a Buffers,
    known: HashMap<(List, usize), u64>,
    whole_buffers: HashMap<usize, Option<u64>>,
    bytes_left: usize,
}

impl Comparer<'_> {
    fn entry(&mut self, list: List, index: usize) -> u64 {
        if let Some(&known) = self.known.get(&(list, index)) {
            return known;
        }
        let (entry, mut hasher) = (&self.root.list(list)[index], hasher());
        self.value(list, "", entry, &mut hasher);
        if list == List::Accessors {
            self.elements(entry, &mut hasher);
        }
        *self.known.entry((list, index)).or_insert(hasher.finish())
    }

    /// Hashes `value`, which stands under `key` in an entry of `list`.
    fn value(&mut self, list: List, key: &str, value: &Value, hasher: &mut Hasher) {
        let target = match (list, key) {
            (List::Meshes, "attributes" | "targets" | "indices")
            | (List::Animations, "input" | "output")
            | (List::Skins, "inverseBindMatrices") => Some(List::Accessors),
            (List::Meshes | List::Accessors, "bufferView") => Some(List::Views),
            (List::Materials, "index") => Some(List::Textures),
            (List::Textures, "sampler") => Some(List::Samplers),
            (List::Textures, "source") => Some(List::Images),
            _ => None,
        };
        match (value, target.zip(value.as_f64())) {
            (_, Some((target, index))) => self.entry(target, index as usize).hash(hasher),
            (Value::Array(items), _) => {
                items.len().hash(hasher);
                if key != "joints" {
                    items.iter().for_each(|item| self.value(list, key, item, hasher));
                }
            }
            (Value::Object(members), _) => {
                if list == List::Views && members.contains_key("buffer") {
                    self.bytes(value, 0..u64::MAX).hash(hasher);
                }
                for (name, member) in members.iter().filter(|(name, _)| counts(list, key, name)) {
                    name.hash(hasher);
                    let key = match (key, name.as_str()) {
                        // The members of these are named by the attribute, and are all accessors.
                        ("attributes" | "targets", _) => key,
                        // Draco numbers the attributes in its own way.
                        ("KHR_draco_mesh_compression", "attributes") => "",
                        (_, name) => name,
                    };
                    self.value(list, key, member, hasher);
                }
            }
            _ => value.hash(hasher),
        }
    }

    /// Hashes the part of its view that an accessor spans. Many tools put all meshes in one view.
    fn elements(&mut self, accessor: &Value, hasher: &mut Hasher) {
        let Some(index) = accessor["bufferView"].as_f64() else { return };
        let (view, start) =
            (&self.root.buffer_views[index as usize], number(accessor, "byteOffset"));
        if view.get("extensions").is_some() {
            // The view is packed, so an offset says nothing of its bytes.
            return (self.entry(List::Views, index as usize), start).hash(hasher);
        }
        let size = element_size(accessor);
        let stride = number(view, "byteStride").max(size);
        let before_last = stride.saturating_mul(number(accessor, "count").saturating_sub(1));
        let end = start.saturating_add(before_last).saturating_add(size);
        (stride, self.bytes(view, start..end)).hash(hasher);
    }

    /// Hashes as much of `part` as lies in a buffer view, if that can be read.
    fn bytes(&mut self, view: &Value, part: Range<u64>) -> Option<u64> {
        let (buffer, length) = (number(view, "buffer") as usize, number(view, "byteLength"));
        let place = |at: u64| number(view, "byteOffset").saturating_add(at.min(length));
        let range = place(part.start)..place(part.end);
        let bytes = self.buffers.in_memory(buffer, range.clone()).ok()?;
        if let Some(left) = self.bytes_left.checked_sub(bytes.len()) {
            self.bytes_left = left;
            return Some(hash(bytes));
        }
        let whole = self.whole_buffers.entry(buffer);
        Some(hash((whole.or_insert_with(|| self.buffers.whole(buffer).ok().map(hash)), range)))
    }
}

/// Whether the member `name`, of an object under `key`, belongs in the hash of an entry of `list`.
fn counts(list: List, key: &str, name: &str) -> bool {
    match (list, name) {
        (_, "name" | "extras") | (List::Meshes, "material") => false,
        (List::Animations, "node") | (List::Skins, "skeleton") => false,
        (List::Views, "buffer" | "byteOffset") => false,
        // Those of the accessor itself are left to `Comparer::elements`, but not a sparse part's.
        (List::Accessors, "bufferView" | "byteOffset") => !key.is_empty(),
        _ => true,
    }
}

fn number(object: &Value, key: &str) -> u64 {
    object[key].as_f64().unwrap_or_default() as u64
}

/// The bytes in one element of an accessor. A small matrix counts as a large one.
fn element_size(accessor: &Value) -> u64 {
    let component = match number(accessor, "componentType") {
        5120 | 5121 => 1,
        5122 | 5123 => 2,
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
