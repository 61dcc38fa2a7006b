//! The tree in depth-first order, for walking down it and for searching up it.

use std::ops::Range;

use super::hierarchy::Tree;
use crate::ids::{IdVec, NodeId};

/// Where a method takes an `Option<NodeId>`, `None` is the level, which is above every node.
pub(crate) struct Outline {
    /// The nodes, depth first.
    order: Vec<NodeId>,
    /// For each node, the positions in `order` of itself and its descendants.
    subtrees: IdVec<NodeId, Range<u32>>,
    /// For each node, an ancestor chosen so that any other is a logarithmic number of hops away.
    jumps: IdVec<NodeId, Option<NodeId>>,
}

impl Outline {
    pub(crate) fn new(tree: &Tree) -> Self {
        let mut sizes: IdVec<NodeId, u32> = vec![1; tree.len()].into();
        for node in tree.ids().rev() {
            if let Some(parent) = tree.parent(node) {
                sizes[parent] += sizes[node];
            }
        }

        let mut order = Vec::from_iter(tree.ids());
        let mut subtrees = IdVec::with_capacity(tree.len());
        // The next free position for a root, and for a child of each node.
        let (mut next_root, mut next_child) = (0, IdVec::<NodeId, _>::with_capacity(tree.len()));
        for (node, size) in tree.ids().zip(sizes) {
            let next = tree.parent(node).map_or(&mut next_root, |parent| &mut next_child[parent]);
            let start = std::mem::replace(next, *next + size);
            order[start as usize] = node;
            subtrees.push(start..start + size);
            next_child.push(start + 1);
        }
        Self { order, subtrees, jumps: jumps(tree) }
    }

    pub(super) fn node_at(&self, position: u32) -> NodeId {
        self.order[position as usize]
    }

    /// The positions of `node` and its descendants. The first is its own.
    pub(super) fn subtree(&self, node: Option<NodeId>) -> Range<u32> {
        node.map_or(0..self.order.len() as u32, |node| self.subtrees[node].clone())
    }

    pub(crate) fn descendants(&self, node: Option<NodeId>) -> &[NodeId] {
        let Range { start, end } = self.subtree(node);
        &self.order[start as usize + usize::from(node.is_some())..end as usize]
    }

    pub(crate) fn children(&self, node: Option<NodeId>) -> impl Iterator<Item = NodeId> {
        let mut rest = self.descendants(node);
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.subtrees[child].len()..];
            Some(child)
        })
    }

    /// The nearest of `from` and its ancestors that passes `test`. All above that one must pass too.
    pub(super) fn climb(
        &self,
        tree: &Tree,
        mut from: Option<NodeId>,
        test: impl Fn(NodeId) -> bool,
    ) -> Option<NodeId> {
        while let Some(node) = from.filter(|&node| !test(node)) {
            from = self.jumps[node].filter(|&jump| !test(jump)).or(tree.parent(node));
        }
        from
    }
}

/// Makes skew-binary jump pointers: two equal hops in a row are joined into one.
fn jumps(tree: &Tree) -> IdVec<NodeId, Option<NodeId>> {
    let mut hops = IdVec::<NodeId, (Option<NodeId>, u32)>::with_capacity(tree.len());
    for parent in tree.ids().map(|node| tree.parent(node)) {
        let first = parent.map(|parent| hops[parent]);
        let second = first.and_then(|(target, _)| Some(hops[target?]));
        hops.push(match first.zip(second) {
            Some(((_, a), (target, b))) if a == b => (target, a + b + 1),
            _ => (parent, 1),
        });
    }
    hops.into_iter().map(|(target, _)| target).collect()
}
