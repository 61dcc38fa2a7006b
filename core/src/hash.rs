//! The one hasher behind tables, node keys and the fingerprints that a reload compares.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::{FixedState, FoldHasher};

pub(crate) use foldhash::{HashMap, HashSet};

pub(crate) type Hasher = FoldHasher<'static>;

/// A hasher that gives the same answers for as long as the program runs.
pub(crate) fn hasher() -> Hasher {
    FixedState::default().build_hasher()
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
