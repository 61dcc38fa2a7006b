//! Finds the pieces and assets that some level has loaded already, by their keys.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use bevy::asset::{StrongHandle, UntypedHandle};

use super::document::hash;
use super::piece::Piece;
use crate::reflect::visit_handles;

/// It keeps nothing alive: an entry lasts as long as a level uses it.
#[derive(Default)]
pub(crate) struct Cache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    pieces: HashMap<u64, Weak<Piece>>,
    assets: HashMap<u64, Weak<StrongHandle>>,
}

impl Cache {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What one load has found in the cache, and what it will add.
///
/// Bevy stores the assets of a load only if it succeeds, so nothing is added before its very end.
pub(super) struct Batch<'a> {
    cache: &'a Cache,
    pub(super) pieces: HashMap<u64, Arc<Piece>>,
    pub(super) assets: HashMap<u64, Arc<StrongHandle>>,
    excerpts: Vec<NewPieces>,
}

/// What Bevy made from one excerpt.
pub(super) struct NewPieces {
    /// The key of each asset, by the start of its label.
    pub(super) labels: HashMap<String, u64>,
    /// A piece with a placeholder for a mesh comes after the piece that has the mesh itself.
    pub(super) pieces: Vec<(u64, Piece)>,
    pub(super) clips: Vec<(u64, Arc<StrongHandle>)>,
}

impl<'a> Batch<'a> {
    pub(super) fn new(cache: &'a Cache) -> Self {
        Self { cache, pieces: HashMap::new(), assets: HashMap::new(), excerpts: Vec::new() }
    }

    /// Returns whether a piece is loaded. If so, it stays loaded.
    pub(super) fn find_piece(&mut self, key: u64) -> bool {
        let found = self.cache.entries().pieces.get(&key).and_then(Weak::upgrade);
        found.map(|piece| self.pieces.insert(key, piece)).is_some()
    }

    /// Returns whether an asset is loaded. If so, it stays loaded.
    pub(super) fn find_asset(&mut self, key: u64) -> bool {
        let found = self.cache.entries().assets.get(&key).and_then(Weak::upgrade);
        found.map(|asset| self.assets.insert(key, asset)).is_some()
    }

    pub(super) fn add(&mut self, excerpt: NewPieces) {
        self.excerpts.push(excerpt);
    }

    /// Adds the new pieces to the cache and to `pieces`. Where the cache has an asset with the same
    /// key as a new one, the pieces get the old handle, and Bevy frees the new asset.
    pub(super) fn commit(&mut self) {
        let Entries { pieces, assets } = &mut *self.cache.entries();
        for excerpt in self.excerpts.drain(..) {
            for (key, mut piece) in excerpt.pieces {
                let on_parts = piece.parts.iter_mut().flat_map(|part| &mut part.components);
                for component in on_parts.chain(&mut piece.components) {
                    visit_handles(component.value.as_partial_reflect_mut(), &mut |handle| {
                        if let Some(key) = asset_key(handle, &excerpt.labels) {
                            *handle = first_of(assets, key, handle.clone());
                        }
                    });
                }
                self.pieces.insert(key, first_of(pieces, key, Arc::new(piece)));
            }
            for (key, clip) in excerpt.clips {
                self.assets.insert(key, first_of(assets, key, clip));
            }
        }
        pieces.retain(|_, piece| piece.strong_count() > 0);
        assets.retain(|_, asset| asset.strong_count() > 0);
    }
}

/// Returns the living entry under `key`, or else makes `new` that entry.
fn first_of<T>(entries: &mut HashMap<u64, Weak<T>>, key: u64, new: Arc<T>) -> Arc<T> {
    let entry = entries.entry(key).or_default();
    entry.upgrade().unwrap_or_else(|| {
        *entry = Arc::downgrade(&new);
        new
    })
}

/// Returns the key for a label such as `Mesh0/Primitive1`, or `Material2 (inverted)/std`, which is
/// derived from `Material2`.
fn asset_key(handle: &Arc<StrongHandle>, labels: &HashMap<String, u64>) -> Option<u64> {
    let handle = UntypedHandle::Strong(handle.clone());
    let label = handle.path()?.label()?;
    labels.get(label).copied().or_else(|| {
        let (start, rest) = label.split_at(label.find([' ', '/'])?);
        Some(hash((labels.get(start)?, rest)))
    })
}
