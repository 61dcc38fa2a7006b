//! Shares pieces, and the assets in them, between loads.

use std::collections::HashMap;
use std::sync::Arc;

use bevy::asset::{StrongHandle, UntypedAssetId, UntypedHandle};
use gltf_components::file::hash;

use super::look::SharedPiece;
use super::piece::Piece;
use crate::reflect::{ReflectedComponent, visit_handles};
use crate::subset::WeakCache;

#[derive(Clone, Default)]
pub(super) struct LookCache {
    pieces: WeakCache<Piece>,
    assets: WeakCache<StrongHandle>,
}

/// The key of each asset that Bevy makes from a subset, by the start of its label.
pub(super) type KeysByLabel = HashMap<String, u64>;

/// What one load has found in the cache, and what it will add.
pub(super) struct LoadedPieces {
    cache: LookCache,
    pieces: HashMap<u64, Arc<Piece>>,
    /// These are held so that they are still in the cache when the new pieces take them.
    assets: Vec<Arc<StrongHandle>>,
    /// A piece with a placeholder for a mesh comes after the piece that has the mesh itself.
    new: Vec<(KeysByLabel, Vec<(u64, Piece)>)>,
}

impl LoadedPieces {
    pub(super) fn new(cache: LookCache) -> Self {
        Self { cache, pieces: HashMap::new(), assets: Vec::new(), new: Vec::new() }
    }

    /// Returns whether a piece is loaded. If so, it stays loaded.
    pub(super) fn find_piece(&mut self, key: u64) -> bool {
        self.cache.pieces.get(key).map(|piece| self.pieces.insert(key, piece)).is_some()
    }

    /// Returns whether an asset is loaded. If so, it stays loaded.
    pub(super) fn find_asset(&mut self, key: u64) -> bool {
        self.cache.assets.get(key).map(|asset| self.assets.push(asset)).is_some()
    }

    /// Takes what Bevy made from one subset.
    pub(super) fn add(&mut self, labels: KeysByLabel, pieces: Vec<(u64, Piece)>) {
        self.new.push((labels, pieces));
    }

    /// Adds the new pieces to the cache. Where that has an asset with the same key as a new one,
    /// the pieces get the old handle, and Bevy frees the new asset.
    pub(super) fn share(&mut self) {
        for (labels, pieces) in std::mem::take(&mut self.new) {
            for (key, mut piece) in pieces {
                self.share_assets(&mut piece.components, &labels);
                for child in &mut piece.children {
                    child.materials = self.share_assets(&mut child.components, &labels);
                }
                self.pieces.insert(key, self.cache.pieces.share(key, Arc::new(piece)));
            }
        }
        self.cache.pieces.prune(drop);
        self.cache.assets.prune(drop);
    }

    /// Returns the place of each component that holds a material, with that material.
    fn share_assets(
        &mut self,
        components: &mut [ReflectedComponent],
        labels: &KeysByLabel,
    ) -> Vec<(usize, UntypedAssetId)> {
        let mut materials = Vec::new();
        for (place, component) in components.iter_mut().enumerate() {
            visit_handles(component.value.as_partial_reflect_mut(), &mut |handle| {
                let new = UntypedHandle::Strong(handle.clone());
                let label = new.path().and_then(|path| path.label()).unwrap_or_default();
                let Some(key) = asset_key(label, labels) else { return };
                *handle = self.cache.assets.share(key, handle.clone());
                self.assets.push(handle.clone());
                if label.contains("Material") {
                    materials.push((place, UntypedHandle::Strong(handle.clone()).id()));
                }
            });
        }
        materials
    }

    pub(super) fn get(&self, key: u64) -> Option<SharedPiece> {
        self.pieces.get(&key).cloned().map(SharedPiece)
    }
}

/// Returns the key for a label such as `Mesh0/Primitive1`, or `Material2 (inverted)/std`, which is
/// derived from `Material2`.
fn asset_key(label: &str, labels: &KeysByLabel) -> Option<u64> {
    labels.get(label).copied().or_else(|| {
        let (start, rest) = label.split_at(label.find([' ', '/'])?);
        Some(hash((labels.get(start)?, rest)))
    })
}
