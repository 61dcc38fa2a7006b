//! The hierarchy in depth-first order, for walking down it and for searching up it.

use std::ops::Range;

use super::hierarchy::Hierarchy;
use crate::document::NONE;

pub(crate) struct Outline {
    /// The nodes, depth first.
    pub(super) order: Vec<u32>,
    /// For each node, the positions in `order` of itself and its descendants.
    subtrees: Vec<Range<u32>>,
    /// For each node, an ancestor chosen so that any other is a logarithmic number of hops away.
    jumps: Vec<u32>,
}

impl Outline {
    pub(crate) fn new(hierarchy: &Hierarchy) -> Self {
        let count = hierarchy.links.len();
        let mut sizes = vec![1; count];
        for (node, link) in
            hierarchy.links.iter().enumerate().rev().filter(|(_, l)| l.parent != NONE)
        {
            sizes[link.parent as usize] += sizes[node];
        }

        let (mut order, mut subtrees) = (vec![0; count], Vec::with_capacity(count));
        let (mut next_root, mut next_child) = (0, Vec::with_capacity(count));
        for (node, (link, size)) in (0..).zip(hierarchy.links.iter().zip(sizes)) {
            let next = next_child.get_mut(link.parent as usize).unwrap_or(&mut next_root);
            let start = std::mem::replace(next, *next + size);
            order[start as usize] = node;
            subtrees.push(start..start + size);
            next_child.push(start + 1);
        }
        Self { order, subtrees, jumps: jumps(hierarchy) }
    }

    /// [`NONE`] stands for the level, whose subtree is everything.
    pub(super) fn subtree(&self, node: u32) -> Range<u32> {
        self.subtrees.get(node as usize).cloned().unwrap_or(0..self.order.len() as u32)
    }

    pub(super) fn descendants(&self, node: u32) -> &[u32] {
        let Range { start, end } = self.subtree(node);
        &self.order[start as usize + usize::from(node != NONE)..end as usize]
    }

    pub(super) fn children(&self, node: u32) -> impl Iterator<Item = u32> {
        let mut rest = self.descendants(node);
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.subtree(child).len()..];
            Some(child)
        })
    }

    /// The nearest of `node` and its ancestors that `holds`, which must stay true further up.
    pub(super) fn climb(
        &self,
        hierarchy: &Hierarchy,
        mut node: u32,
        holds: impl Fn(u32) -> bool,
    ) -> u32 {
        while node != NONE && !holds(node) {
            let jump = self.jumps[node as usize];
            node = if jump == NONE || holds(jump) { hierarchy.link(node).parent } else { jump };
        }
        node
    }
}

/// Skew-binary jump pointers: two equal hops in a row are joined into one.
fn jumps(hierarchy: &Hierarchy) -> Vec<u32> {
    let mut hops: Vec<(u32, u32)> = Vec::with_capacity(hierarchy.links.len());
    for link in &hierarchy.links {
        let first = hops.get(link.parent as usize);
        let second = first.and_then(|&(target, _)| hops.get(target as usize));
        hops.push(match first.zip(second) {
            Some((&(_, a), &(target, b))) if a == b => (target, a + b + 1),
            _ => (link.parent, 1),
        });
    }
    hops.into_iter().map(|(target, _)| target).collect()
}
