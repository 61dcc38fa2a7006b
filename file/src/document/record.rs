//! What the add-on recorded about a file when it wrote it, and which tool has written it since.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::json::{Asset, lenient};

/// `asset.extras.extras_meta.record`, which `docs/data-format.md` describes.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    /// What `asset.generator` was.
    pub(super) generator: String,
    /// The keys in the file that the artist's manifest had a component for.
    pub(super) components: Vec<String>,
    /// For each kind of owner, how many had each key.
    pub(super) keys: BTreeMap<String, BTreeMap<String, usize>>,
    /// Checksums of nodes, eight hexadecimal digits each.
    pub(super) marks: String,
}

impl Record {
    pub(super) fn of(asset: &Asset) -> Option<Self> {
        #[derive(Default, Deserialize)]
        struct Extras {
            extras_meta: Meta,
        }

        #[derive(Default, Deserialize)]
        struct Meta {
            record: Option<Record>,
        }

        lenient::<Extras>(asset.extras.as_deref()?).extras_meta.record
    }
}

/// A tool that is known to lose or bend components unless it is told not to.
#[derive(Clone, Copy)]
pub(super) enum Optimiser {
    Gltfpack,
    GltfTransform,
}

impl Optimiser {
    pub(super) fn of(generator: &str) -> Option<Self> {
        let known = [("gltfpack", Self::Gltfpack), ("glTF-Transform", Self::GltfTransform)];
        known.into_iter().find_map(|(name, tool)| generator.starts_with(name).then_some(tool))
    }

    /// The settings that keep a level whole.
    pub(super) fn advice(self) -> &'static str {
        match self {
            Self::Gltfpack => {
                "run gltfpack with `-ke -kn -km -vpf`, or with `-ke -kn -km -noq` for Bevy. It \
                 always drops properties on mesh data and the colliders of collection instances; \
                 for those use `gltf-transform weld` or `gltf-transform draco`"
            }
            Self::GltfTransform => {
                "of gltf-transform's commands use `weld`, `draco` and those for textures, and not \
                 `optimize`, `prune`, `dedup`, `flatten`, `join`, `instance`, `quantize` or `meshopt`"
            }
        }
    }
}
