//! What a level keeps of the assets of one file.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::fingerprints::AssetKind;
use super::gltf_file::GltfFile;
use crate::diagnostic::{Problem, code, quote};
use crate::document::Document;
use crate::hash::hash;
use crate::ids::GltfNodeId;

/// The fingerprints of a file's assets, and the file itself if the loader keeps it.
pub struct Assets {
    document: Arc<Document>,
    /// A number that changes when the file or one of its buffers does.
    version: u64,
    file: Option<GltfFile>,
    is_exact: OnceLock<bool>,
    /// The list of each kind that has been asked about, in the order of [`KINDS`].
    fingerprints: [OnceLock<Vec<u64>>; KINDS.len()],
    clips: OnceLock<Vec<ClipOutline>>,
}

const KINDS: [AssetKind; 7] = {
    use AssetKind::{Animation, Camera, Image, Light, Material, Mesh, Skin};
    [Mesh, Material, Image, Light, Camera, Skin, Animation]
};

/// An animation without its keys.
pub struct ClipOutline {
    pub name: Option<String>,
    /// Each node that it moves, with a hash of which of its channels do so.
    pub nodes: BTreeMap<GltfNodeId, u64>,
}

impl Assets {
    pub(super) fn new(document: Arc<Document>, version: u64, file: Option<GltfFile>) -> Self {
        let (is_exact, fingerprints, clips) = Default::default();
        Self { document, version, file, is_exact, fingerprints, clips }
    }

    /// Works out every fingerprint, and then frees the bytes.
    pub(super) fn compared(self) -> Self {
        KINDS.into_iter().for_each(|kind| _ = self.fingerprints(kind));
        Self { file: None, is_exact: true.into(), ..self }
    }

    /// The file, if the loader has kept it.
    pub fn file(&self) -> Result<&GltfFile, Problem> {
        self.file.as_ref().ok_or_else(|| {
            let path = quote(&self.document.path);
            let message = format!("the data of {path} was not kept: call `Loader::keep_assets`");
            Problem::error(code::ASSETS_NOT_KEPT, message)
        })
    }

    /// The fingerprint of each asset of a kind, other than accessors.
    pub fn fingerprints(&self, kind: AssetKind) -> &[u64] {
        let Some(list) = KINDS.iter().position(|&listed| listed == kind) else { return &[] };
        let fingerprint = |index| match &self.file {
            Some(file) => file.fingerprint(kind, index),
            None => self.document.known_fingerprint(kind, index).unwrap_or(hash((
                self.version,
                kind,
                index,
            ))),
        };
        self.fingerprints[list]
            .get_or_init(|| (0..self.document.count(kind)).map(fingerprint).collect())
    }

    /// Whether a fingerprint changes only when its asset does, and not whenever the file is written.
    pub fn is_exact(&self) -> bool {
        *self
            .is_exact
            .get_or_init(|| self.file.is_some() || self.document.knows_every_fingerprint())
    }

    /// The outline of each animation.
    pub fn clips(&self) -> &[ClipOutline] {
        let outline = |index| {
            let animation = self.document.animation(index);
            let channels =
                animation.into_iter().flat_map(|it| it.node_channels(self.document.nodes().len()));
            let mut nodes = BTreeMap::<_, u64>::new();
            for (position, (node, ..)) in channels.enumerate() {
                let channels = nodes.entry(node).or_default();
                *channels = hash((*channels, position));
            }
            ClipOutline { name: animation.and_then(|it| it.name.clone()), nodes }
        };
        self.clips.get_or_init(|| (0..self.document.animations.len()).map(outline).collect())
    }
}
