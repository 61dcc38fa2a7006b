//! Finds what some level has loaded already, by its key.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// It keeps nothing alive: an entry lasts as long as a level uses it. Its clones share the entries.
pub(crate) struct WeakCache<T>(Arc<Mutex<HashMap<u64, Weak<T>>>>);

impl<T> WeakCache<T> {
    pub(crate) fn get(&self, key: u64) -> Option<Arc<T>> {
        self.entries().get(&key)?.upgrade()
    }

    /// Returns the living entry under `key`, or else makes `new` that entry.
    pub(crate) fn share(&self, key: u64, new: Arc<T>) -> Arc<T> {
        let mut entries = self.entries();
        let entry = entries.entry(key).or_default();
        entry.upgrade().unwrap_or_else(|| {
            *entry = Arc::downgrade(&new);
            new
        })
    }

    /// Forgets the entries that have died, and calls `forget` with the key of each.
    pub(crate) fn prune(&self, forget: impl FnMut(u64)) {
        let mut entries = self.entries();
        entries
            .extract_if(|_, entry| entry.strong_count() == 0)
            .map(|(key, _)| key)
            .for_each(forget);
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<u64, Weak<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Clone for WeakCache<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for WeakCache<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}
