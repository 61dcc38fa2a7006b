//! A cache that one load fills, and the next one draws on.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::hash::HashMap;

/// What a finished load has kept. Each key is a hash of all that its value was made from.
pub type Kept<V> = Arc<HashMap<u64, V>>;

/// A load keeps only the entries that it has used, so the cache does not grow from load to load.
pub struct Cache<V> {
    earlier: Vec<Kept<V>>,
    used: HashMap<u64, V>,
}

impl<V: Clone> Cache<V> {
    pub fn new<'a>(earlier: impl IntoIterator<Item = &'a Kept<V>>) -> Self
    where
        V: 'a,
    {
        let earlier = earlier.into_iter().filter(|kept| !kept.is_empty()).cloned().collect();
        Self { earlier, used: HashMap::default() }
    }

    pub fn get(&mut self, key: u64) -> Option<V> {
        if let Some(value) = self.used.get(&key) {
            return Some(value.clone());
        }
        let value = self.earlier.iter().find_map(|kept| kept.get(&key))?.clone();
        Some(self.insert(key, value))
    }

    /// Adds `value`, and returns it.
    pub fn insert(&mut self, key: u64, value: V) -> V {
        self.used.insert(key, value.clone());
        value
    }

    /// Forgets what has been used so far.
    pub fn clear(&mut self) {
        self.used.clear();
    }

    pub fn finish(self) -> Kept<V> {
        Arc::new(self.used)
    }
}

/// Locks a mutex even after a panic. Ours guard only caches and lists, which stay sound.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
