//! Where a document keeps the properties that were translated from other tools' data.

use std::ops::Range;

use super::lists::Span;
use crate::hash::HashMap;
use crate::ids::{GltfNodeId, MeshId};

/// Something in a glTF file that can have properties, by its index in the file's list of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Target {
    /// A node.
    Node(usize),
    /// A mesh. Its properties reach each node that shows it.
    Mesh(usize),
    /// A material.
    Material(usize),
    /// A scene. In a prefab, its properties reach the holder.
    Scene(usize),
    /// A camera. Its properties reach each node that has it.
    Camera(usize),
    /// A punctual light. Its properties reach each node that has it.
    Light(usize),
}

/// The properties of a mesh that reach one node.
#[derive(Clone, Copy)]
pub struct MeshTables {
    pub extras: Span,
    pub(super) imported: Span,
}

/// What a document keeps of what importers added to it.
#[derive(Default)]
pub(super) struct Imports {
    pub(super) tables: HashMap<Target, Span>,
    /// The nodes that get only a part of their mesh's tables.
    pub(super) mesh_tables: HashMap<GltfNodeId, MeshTables>,
    /// The mesh that shapes each copy of a node. No copy draws it.
    pub(super) shapes: HashMap<GltfNodeId, MeshId>,
    /// The format of each imported value, in the order of the document's text.
    pub(super) formats: Vec<(Range<usize>, &'static str)>,
    /// How many nodes the file itself has.
    pub(super) written_nodes: usize,
}
