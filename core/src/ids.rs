//! The indices of the loader's lists. Each list has its own type, so that none can be mixed up.

use std::num::NonZeroU32;
use std::ops::Range;

/// A `Vec` that only one type of id can index.
pub(crate) use typed_index_collections::TiVec as IdVec;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        // The index is stored plus one, so that an `Option` of it takes only four bytes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(NonZeroU32);

        impl $name {
            pub(crate) fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        /// An index too large to store becomes the largest id, which no list is long enough for.
        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(u32::try_from(index).unwrap_or(u32::MAX)))
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> usize {
                id.index()
            }
        }
    )*};
}

ids! {
    /// A node of one glTF file.
    GltfNodeId,
    /// A mesh of one glTF file.
    MeshId,
    /// A distinct key in the extras of one glTF file.
    KeyId,
    /// The members that few nodes have, of one node of a glTF file.
    RareId,
    /// A node of a level. A node of a prefab has one for each instance of that prefab.
    NodeId,
    /// A material of a level or of one of its prefabs.
    MaterialId,
    /// A file of a level: the level's own, or a prefab.
    FileId,
    /// One use of a file in a level.
    InstanceId,
    /// A component type of a registry.
    ComponentId,
}

impl NodeId {
    /// The most nodes that ids can tell apart.
    pub(crate) const MOST: usize = u32::MAX as usize - 1;
}

impl FileId {
    /// The level's own file, which is opened first.
    pub(crate) const LEVEL: Self = Self(NonZeroU32::MIN);
}

impl InstanceId {
    /// The only instance of the level's own file.
    pub(crate) const LEVEL: Self = Self(NonZeroU32::MIN);
}

/// Something in a level that can have components.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum OwnerId {
    Node(NodeId),
    Material(MaterialId),
    /// The scene of the level's own file. A prefab's scene gives its properties to the holder.
    Scene,
}

impl OwnerId {
    pub(crate) fn node(self) -> Option<NodeId> {
        if let Self::Node(node) = self { Some(node) } else { None }
    }
}

/// Each id in `range`.
pub(crate) fn ids_in<I: Copy + From<usize> + Into<usize>>(
    range: &Range<I>,
) -> impl ExactSizeIterator<Item = I> + DoubleEndedIterator + Clone + use<I> {
    (range.start.into()..range.end.into()).map(I::from)
}
