//! The indices of a file's lists. Each list has its own type, so that none can be mixed up.

/// A `Vec` that only one type of id can index.
pub use typed_index_collections::TiVec as IdVec;

/// Declares a type for each kind of index.
#[doc(hidden)]
#[macro_export]
macro_rules! index_types {
    ($($(#[$doc:meta])* $visibility:vis $name:ident,)*) => {$(
        $(#[$doc])*
        // The index is stored plus one, so that an `Option` of it takes only four bytes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(std::num::NonZeroU32);

        impl $name {
            #[inline]
            $visibility fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        /// An index too large to store becomes the largest id, which no list is long enough for.
        impl From<usize> for $name {
            #[inline]
            fn from(index: usize) -> Self {
                let index = u32::try_from(index).unwrap_or(u32::MAX);
                Self(std::num::NonZeroU32::MIN.saturating_add(index))
            }
        }

        impl From<$name> for usize {
            #[inline]
            fn from(id: $name) -> usize {
                id.index()
            }
        }
    )*};
}

index_types! {
    /// A node of one glTF file.
    pub GltfNodeId,
    /// A mesh of one glTF file.
    pub MeshId,
    /// A distinct key in the extras of one glTF file.
    pub KeyId,
    /// The members that few nodes have, of one node of a glTF file.
    pub(crate) RareId,
}
