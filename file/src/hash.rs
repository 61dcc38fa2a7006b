//! A quick hasher for tables and the fingerprints that a reload compares, and a fixed one for what
//! is saved.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::quality::{FixedState, FoldHasher};
use twox_hash::XxHash64;

pub use foldhash::{HashMap, HashSet};

pub type Hasher = FoldHasher<'static>;

/// A hasher that gives the same answers for as long as the program runs.
#[inline]
pub fn hasher() -> Hasher {
    FixedState::default().build_hasher()
}

/// The hash that fingerprints are made with. It is the same for as long as the program runs.
pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// A hash that is the same on every platform and in every release: XXH64, with each part hashed
/// under the result so far as its seed. Saved games hold these, so no use of it may ever change.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StableHash(pub u64);

impl StableHash {
    #[inline]
    pub fn text(self, text: &str) -> Self {
        Self(XxHash64::oneshot(self.0, text.as_bytes()))
    }

    #[inline]
    pub fn number(self, number: u64) -> Self {
        Self(XxHash64::oneshot(self.0, &number.to_le_bytes()))
    }
}

/// A file whose version is not known gets one that nothing else has, so that nothing is reused.
pub fn known_or_unique(version: Option<u64>) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    version.unwrap_or_else(|| hash(("unknown", NEXT.fetch_add(1, Ordering::Relaxed))))
}
