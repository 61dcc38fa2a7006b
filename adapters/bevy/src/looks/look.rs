//! What the nodes of a loaded level look like.

use std::sync::Arc;

use bevy::prelude::*;
use gltf_components::{Node, NodeKey};

use super::piece::{ChildKind, Piece};

#[derive(PartialEq)]
pub(super) struct Looks {
    /// In the order of the level's nodes.
    nodes: Vec<Look>,
    /// The indices of the nodes that have one. Each update visits these, and should not search.
    pub(super) lights: Vec<usize>,
    pub(super) cameras: Vec<usize>,
}

impl Looks {
    pub(super) fn new(nodes: Vec<Look>) -> Self {
        let find =
            |has: fn(&Look) -> bool| (0..nodes.len()).filter(|&at| has(&nodes[at])).collect();
        Self { lights: find(Look::has_light), cameras: find(Look::has_camera), nodes }
    }

    pub(super) fn of(&self, node: Node<'_>) -> &Look {
        &self.nodes[node.index()]
    }
}

/// Comparing two is cheap, since equal pieces are shared.
#[derive(Default, PartialEq)]
pub(super) struct Look {
    pub(super) own: Option<SharedPiece>,
    pub(super) mesh: Option<SharedPiece>,
    pub(super) joints: Vec<Option<NodeKey>>,
}

impl Look {
    pub(super) fn has_primitives(&self) -> bool {
        self.mesh.as_ref().is_some_and(|mesh| !mesh.children.is_empty())
    }

    fn has_camera(&self) -> bool {
        self.own.iter().flat_map(|own| &own.components).any(|own| own.value.is::<Camera>())
    }

    pub(super) fn has_light(&self) -> bool {
        self.own.iter().flat_map(|own| &own.children).any(|child| child.kind == ChildKind::Light)
    }
}

#[derive(Deref)]
pub(super) struct SharedPiece(pub(super) Arc<Piece>);

impl PartialEq for SharedPiece {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(self, other)
    }
}
