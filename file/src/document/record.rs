//! What the add-on recorded about a file when it wrote it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::json::{Asset, lenient};

/// `asset.extras.extras_meta.record`, which `docs/for-tools.md` describes.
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

/// `asset.extras.extras_meta.moved`. A malformed table counts as empty.
pub(super) fn moved_files(asset: &Asset) -> BTreeMap<String, String> {
    #[derive(Default, Deserialize)]
    struct Extras {
        extras_meta: Meta,
    }

    #[derive(Default, Deserialize)]
    struct Meta {
        moved: BTreeMap<String, String>,
    }

    asset.extras.as_deref().map(lenient::<Extras>).unwrap_or_default().extras_meta.moved
}
