//! Which node a reference means, in one level and among all those of a world.

use super::data::Level;
use super::views::Node;
use crate::field::{NodeKey, NodeRef, Referent};
use crate::source::path::composed;

impl Level {
    /// The node that a reference means. `None` only if the node is gone or in another level, or
    /// the reference is a bare name that several nodes now have.
    ///
    /// For a [spawned prefab](crate::SpawnedLevels::spawn_prefab), the node may be in the level
    /// that it was spawned into, as that was then.
    pub fn resolve(&self, reference: &NodeRef) -> Option<Node<'_>> {
        let outwards = std::iter::successors(Some(self), |it| Some(&it.data.recipe.site()?.level));
        Some(reference.resolve_among(outwards.map(|level| (level, ())), [])?.0)
    }

    /// The nodes with this name or path. The path may start with the name of the level's file.
    fn named(&self, name: &str) -> Vec<Node<'_>> {
        let found = Vec::from_iter(self.find_all(name));
        if !found.is_empty() {
            return found;
        }
        let mut splits = name.match_indices('/').map(|(at, _)| (&name[..at], &name[at + 1..]));
        let inside = splits.rfind(|(file, _)| self.is_called(file));
        inside.map_or(found, |(_, name)| self.find_all(name).collect())
    }

    /// Whether `name` is the end of the level's path, with or without the extension.
    fn is_called(&self, name: &str) -> bool {
        let (path, name) = (composed(self.path()), composed(name));
        let stem = path.rsplit_once('.').map_or(&*path, |(stem, _)| stem);
        let mut folders = [&*path, stem].into_iter().filter_map(|path| path.strip_suffix(&*name));
        folders.any(|folder| folder.is_empty() || folder.ends_with('/'))
    }
}

impl NodeRef {
    /// The node that this means in a world of several levels, with the tag of that node's level.
    /// [`SpawnedLevels::resolve`](crate::SpawnedLevels::resolve) calls it, and so can an adapter
    /// that keeps its own list.
    ///
    /// `outwards` starts with the level or prefab that holds the reference, and goes on with the
    /// one that it was spawned into, for as long as those are in the world. `levels` has every
    /// level of the world. Two kinds of reference go on to those, and then need a name that only
    /// one object there has: one that is declared with `other_level`, and one in a spawn that has
    /// outlived its level.
    pub fn resolve_among<'a, T: Clone>(
        &self,
        outwards: impl IntoIterator<Item = (&'a Level, T)>,
        levels: impl IntoIterator<Item = (&'a Level, T)>,
    ) -> Option<(Node<'a>, T)> {
        let mut has_reached_a_level = false;
        for (level, tag) in outwards {
            match self.referent {
                Referent::Key(key) if let Some(node) = level.node(key) => return Some((node, tag)),
                Referent::Key(_) => {}
                Referent::FirstNamed | Referent::OnlyNamed => match level.named(self.name())[..] {
                    [] => {}
                    [_, _, ..] if self.referent == Referent::OnlyNamed => return None,
                    [node, ..] => return Some((node, tag)),
                },
            }
            has_reached_a_level = !level.is_prefab();
        }
        // The object of such a reference has been deleted, and no other may stand in for it.
        if has_reached_a_level && self.key().is_some() {
            return None;
        }
        let mut found = Vec::new();
        for (level, tag) in levels {
            found.extend(level.named(self.name()).into_iter().map(|node| (node, tag.clone())));
        }
        // In a level that has been spawned afresh, the key still tells objects of one name apart.
        if found.len() > 1 {
            found.retain(|(node, _)| Some(node.key()) == self.key());
        }
        found.pop().filter(|_| found.is_empty())
    }
}

impl From<Node<'_>> for NodeRef {
    fn from(node: Node<'_>) -> Self {
        node.reference()
    }
}

/// A reference without a name.
impl From<NodeKey> for NodeRef {
    fn from(key: NodeKey) -> Self {
        Self::resolved("", key)
    }
}
