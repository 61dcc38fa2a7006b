//! The materials of a level's files. An override can give a mesh one of another file.

use gltf_components::Node;
use gltf_components::file::{AssetKind, hash};
use serde_json::Value;

use super::textures::Texture;
use crate::subset::{SubsetSource, index, items};

/// A file, with the textures of each of its materials.
pub(super) struct Palette<'a> {
    pub(super) document: &'a SubsetSource<'a>,
    pub(super) textures: Vec<Vec<Texture>>,
}

#[derive(Clone, Copy)]
pub(super) struct SourceMaterial<'a> {
    palette: &'a Palette<'a>,
    /// Its index in that file.
    at: usize,
}

impl<'a> SourceMaterial<'a> {
    /// The material of each primitive of a mesh of `own`, as `node` draws it.
    pub(super) fn of_mesh(
        mesh: &Value,
        node: Node<'_>,
        own: &'a Palette<'a>,
        all: &'a [Palette<'a>],
    ) -> Vec<Option<Self>> {
        let mut replacements = node.replaced_materials();
        let material = |primitive: &Value| {
            let replacement = replacements.next().flatten().and_then(|material| {
                let palette = all.iter().find(|it| it.document.file.path() == material.file())?;
                Some(Self { palette, at: material.gltf_index() })
            });
            replacement.or_else(|| Some(Self { palette: own, at: index(&primitive["material"])? }))
        };
        items(&mesh["primitives"]).iter().map(material).collect()
    }

    /// Tells it from every other material of the level.
    pub(super) fn id(self) -> (u64, usize) {
        (self.document().seed, self.at)
    }

    pub(super) fn document(self) -> &'a SubsetSource<'a> {
        self.palette.document
    }

    pub(super) fn json(self) -> &'a Value {
        &self.document().json["materials"][self.at]
    }

    pub(super) fn textures(self) -> &'a [Texture] {
        self.palette.textures.get(self.at).map_or(&[], Vec::as_slice)
    }

    /// Hashes what it looks like, and which one it is: a game may change one of two twins.
    pub(super) fn key(self) -> u64 {
        let SubsetSource { file, seed, .. } = self.document();
        let textures = Vec::from_iter(self.textures().iter().map(|used| used.key));
        let name = self.json().get("name").ok_or(self.at);
        hash((seed, name, file.fingerprint(AssetKind::Material, self.at), textures))
    }
}
