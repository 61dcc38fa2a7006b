//! The kinds of asset, and the fingerprints that cost no reading.

use serde_json::Value;
use serde_json::value::RawValue;

use crate::document::Document;
use crate::document::json::lenient;
use crate::hash::hash;

/// A list of a glTF file whose entries have fingerprints.
///
/// A fingerprint covers all that an entry is drawn from, and not its name, its extras or its index.
/// It holds for one run of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AssetKind {
    /// An accessor, with the bytes of its elements.
    Accessor,
    /// A mesh, without its materials.
    Mesh,
    /// A material, with its samplers and images.
    Material,
    /// An image.
    Image,
    /// A punctual light.
    Light,
    /// A camera.
    Camera,
    /// A skin, without which nodes its joints are.
    Skin,
    /// An animation, without which nodes it moves.
    Animation,
}

impl Document {
    /// How many assets of a kind the file has.
    pub fn count(&self, kind: AssetKind) -> usize {
        match kind {
            AssetKind::Accessor => self.accessors.len(),
            AssetKind::Mesh => self.meshes.len(),
            AssetKind::Material => self.materials.len(),
            AssetKind::Image => self.images.len(),
            AssetKind::Light => self.lights.len(),
            AssetKind::Camera => self.cameras.len(),
            AssetKind::Skin => self.skins.len(),
            AssetKind::Animation => self.animations.len(),
        }
    }

    /// The fingerprint of an asset, if what the load kept of the JSON is enough to tell it.
    pub(super) fn known_fingerprint(&self, kind: AssetKind, index: usize) -> Option<u64> {
        match kind {
            AssetKind::Accessor => None,
            AssetKind::Mesh => self.stated_hash(self.meshes.raw.get(index)?.extras),
            AssetKind::Material => self.stated_hash(self.materials.get(index)?.extras),
            AssetKind::Image => self.stated_hash_in(self.images.get(index)?.extras.as_deref()),
            AssetKind::Light => Some(settings_hash(&self.lights.get(index)?.json)),
            AssetKind::Camera => Some(settings_hash(&self.cameras.get(index)?.json)),
            AssetKind::Skin => self.stated_hash_in(self.skins.get(index)?.extras.as_deref()),
            AssetKind::Animation => self.stated_hash_in(self.animation(index)?.extras.as_deref()),
        }
    }

    /// Whether [`known_fingerprint`](Self::known_fingerprint) answers for all that a node can show.
    pub(super) fn knows_every_fingerprint(&self) -> bool {
        use AssetKind::{Animation, Material, Mesh, Skin};
        let knows =
            |kind| (0..self.count(kind)).all(|at| self.known_fingerprint(kind, at).is_some());
        [Mesh, Material, Skin, Animation].into_iter().all(knows)
    }
}

/// A light or a camera is all in its own JSON.
fn settings_hash(json: &RawValue) -> u64 {
    let mut settings: serde_json::Map<String, Value> = lenient(json);
    settings.retain(|key, _| key != "name" && key != "extras");
    hash(settings)
}
