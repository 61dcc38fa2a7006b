//! Finding nodes by name, by path and by reference, without looking at every node.

use std::ops::Range;
use std::sync::OnceLock;

use super::hierarchy::Tree;
use super::outline::Outline;
use super::paths::{ExactPath, PathMatcher, name_hash};
use crate::ids::{IdVec, InstanceId, NodeId, ids_in};
use crate::value::Scope;

pub(crate) struct Names {
    /// Each named node under its name alone and, if it is in a file, under its name and instance.
    by_name: Index<(u64, Option<InstanceId>)>,
    /// The nodes by exact path, and the path of each node. Most levels never need them.
    by_path: OnceLock<(Index<ExactPath>, IdVec<NodeId, ExactPath>)>,
}

/// Keys with positions in the [`Outline`], sorted. So the matches below one node are together.
struct Index<K>(Vec<(K, u32)>);

impl<K: Copy + Ord> Index<K> {
    fn new(mut entries: Vec<(K, u32)>) -> Self {
        entries.sort_unstable();
        Self(entries)
    }

    /// The entries for `key` whose position is in `positions`.
    fn get(&self, key: K, positions: Range<u32>) -> &[(K, u32)] {
        let from = &self.0[self.0.partition_point(|&entry| entry < (key, positions.start))..];
        &from[..from.partition_point(|&entry| entry < (key, positions.end))]
    }
}

impl Names {
    pub(crate) fn new(tree: &Tree, outline: &Outline) -> Self {
        let mut entries = Vec::with_capacity(2 * tree.len());
        for node in tree.ids() {
            let Some(name) = tree.name(node).map(name_hash) else { continue };
            let position = outline.subtree(Some(node)).start;
            entries.push(((name, None), position));
            if tree.gltf_id(node).is_some() {
                entries.push(((name, Some(tree.instance_id(node))), position));
            }
        }
        Self { by_name: Index::new(entries), by_path: OnceLock::new() }
    }
}

/// A tree with the two indexes that every search needs.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) outline: &'a Outline,
    pub(crate) names: &'a Names,
}

/// What a reference matches. There is at least one node.
pub(crate) struct Matches {
    pub(crate) count: usize,
    pub(crate) first: NodeId,
    pub(crate) second: Option<NodeId>,
    /// The node that exact paths to the matches start below.
    pub(crate) top: Option<NodeId>,
}

impl<'a> Search<'a> {
    /// The nodes with this name or, if there is none, at the end of this path. They are sorted.
    pub(crate) fn find(self, path: &str) -> Vec<NodeId> {
        let named = |name| self.nodes(self.named(name, None, None));
        let mut found: Vec<NodeId> = named(path).collect();
        if found.is_empty() {
            let matcher = PathMatcher::new([path]);
            let matches = |&node: &NodeId| !matcher.matches(self.tree, node, None).is_empty();
            found = match path.strip_prefix('/') {
                Some(path) => self.nodes(self.at_path(path, InstanceId::LEVEL)).collect(),
                None => last_names(path).flat_map(named).filter(matches).collect(),
            };
        }
        found.sort_unstable();
        found
    }

    /// What the reference `name` means: in its own file if it can, then in the prefabs below, then
    /// in the same way from its holder.
    pub(crate) fn resolve(self, name: &str, scope: Scope) -> Option<Matches> {
        let start_at = |node| (self.tree.instance_id(node), Some(node));
        let (instance, from) = match scope {
            Scope::Node(node) => start_at(node),
            Scope::Instance(instance) => (instance, self.tree.instances[instance].top()),
        };
        let holders = self.tree.holders(self.tree.instances[instance].holder);
        let mut starts = std::iter::once((instance, from)).chain(holders.map(start_at));
        starts.find_map(|(instance, from)| self.resolve_in(instance, name, from))
    }

    /// The matches in or below `instance` that share the nearest ancestor with `from`.
    fn resolve_in(self, instance: InstanceId, name: &str, from: Option<NodeId>) -> Option<Matches> {
        let top = self.tree.instances[instance].top();
        let own_then_any = [Some(instance), None];
        let has_name = |&only: &Option<InstanceId>| !self.named(name, only, top).is_empty();
        let Some(only) = own_then_any.into_iter().find(has_name) else {
            return self.matches(self.at_path(name.strip_prefix('/')?, instance), top);
        };
        let has_one_below = |node| !self.named(name, only, Some(node)).is_empty();
        let nearest = self.outline.climb(self.tree, from, has_one_below);
        self.matches(self.named(name, only, nearest), top)
    }

    /// The nodes called `name` in the subtree of `top`. With `instance`, only that instance's own.
    fn named(
        self,
        name: &str,
        instance: Option<InstanceId>,
        top: Option<NodeId>,
    ) -> &'a [((u64, Option<InstanceId>), u32)] {
        self.names.by_name.get((name_hash(name), instance), self.outline.subtree(top))
    }

    /// The nodes at the end of an exact path from the roots of `instance`.
    fn at_path(self, path: &str, instance: InstanceId) -> &'a [(ExactPath, u32)] {
        let Some(extent) = self.extent(instance) else { return &[] };
        let (index, paths) = self.names.by_path.get_or_init(|| self.index_paths());
        let top = self.tree.instances[instance].top();
        index.get(top.map(|top| paths[top]).unwrap_or_default().join(path), extent)
    }

    fn index_paths(self) -> (Index<ExactPath>, IdVec<NodeId, ExactPath>) {
        let mut paths = IdVec::<NodeId, ExactPath>::with_capacity(self.tree.len());
        for node in self.tree.ids() {
            let parent = self.tree.ancestors(node).find(|&above| !self.tree.is_shear(above));
            let above = parent.map(|parent| paths[parent]).unwrap_or_default();
            paths.push(above.join_node(self.tree, node));
        }
        let entry = |node| (paths[node], self.outline.subtree(Some(node)).start);
        (Index::new(self.tree.ids().map(entry).collect()), paths)
    }

    /// The positions of the roots of `instance` and of all below them. That may be less than all
    /// that is below its top. Returns `None` if the instance has no placed nodes.
    fn extent(self, instance: InstanceId) -> Option<Range<u32>> {
        let instance = self.tree.instances.get(instance)?;
        let top = instance.top();
        let mut nodes = ids_in(&instance.nodes).filter(|&node| Some(node) != top);
        let first = nodes.clone().next()?;
        let last = nodes.next_back().filter(|last| last.index() < self.tree.len())?;
        let is_root_or_above = |node| node < first || self.tree.parent(node) == top;
        let last_root = self.outline.climb(self.tree, Some(last), is_root_or_above);
        Some(self.outline.subtree(Some(first)).start..self.outline.subtree(last_root).end)
    }

    fn matches<K>(self, entries: &[(K, u32)], top: Option<NodeId>) -> Option<Matches> {
        let mut nodes = self.nodes(entries);
        Some(Matches { count: entries.len(), first: nodes.next()?, second: nodes.next(), top })
    }

    fn nodes<K>(self, entries: &[(K, u32)]) -> impl Iterator<Item = NodeId> {
        entries.iter().map(move |&(_, position)| self.outline.node_at(position))
    }
}

/// Every name that a path could end in, since a name may itself hold a `/`.
fn last_names(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once(path).chain(path.match_indices('/').map(|(slash, _)| &path[slash + 1..]))
}
