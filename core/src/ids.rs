//! The indices of the loader's lists. Each list has its own type, so that none can be mixed up.

use std::num::NonZeroU32;
use std::ops::Range;

pub(crate) use gltf_components_file::ids::{GltfNodeId, IdVec, KeyId, MeshId};

gltf_components_file::index_types! {
    /// A node of a level. A node of a prefab has one for each instance of that prefab.
    pub(crate) NodeId,
    /// A material of a level or of one of its prefabs.
    pub(crate) MaterialId,
    /// A file of a level: the level's own, or a prefab.
    pub(crate) FileId,
    /// One use of a file in a level.
    pub(crate) InstanceId,
    /// A component type of a registry.
    pub(crate) ComponentId,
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
