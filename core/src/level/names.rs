//! Finding nodes by name, by path and by reference.

use super::hierarchy::Hierarchy;
use super::outline::Outline;
use crate::document::NONE;
use crate::hash::hash;

/// Stands for every instance at once.
const ANYWHERE: u32 = NONE;

/// Each named node twice, under its instance and under [`ANYWHERE`], sorted.
pub(crate) struct Names(Vec<Listing>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Listing {
    name: u64,
    instance: u32,
    /// In depth-first order, so that those below one node are together.
    position: u32,
}

impl Names {
    pub(crate) fn new(hierarchy: &Hierarchy, outline: &Outline) -> Self {
        let mut listings = Vec::with_capacity(2 * hierarchy.links.len());
        for node in 0..hierarchy.len() {
            let Some(name) = hierarchy.name(node).map(hash) else { continue };
            let position = outline.subtree(node).start;
            let under = |instance| Listing { name, instance, position };
            listings.extend([under(hierarchy.link(node).instance), under(ANYWHERE)]);
        }
        listings.sort_unstable();
        Self(listings)
    }

    fn of(&self, name: &str, instance: u32) -> &[Listing] {
        let wanted = (hash(name), instance);
        let from = &self.0[self.0.partition_point(|next| (next.name, next.instance) < wanted)..];
        &from[..from.partition_point(|next| (next.name, next.instance) == wanted)]
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub(crate) hierarchy: &'a Hierarchy,
    pub(crate) outline: &'a Outline,
    pub(crate) names: &'a Names,
}

/// What a reference matches.
pub(crate) struct Matches {
    pub(crate) count: usize,
    /// The first two.
    pub(crate) nodes: Vec<u32>,
}

impl Search<'_> {
    /// The nodes with this name or, if there is none, at the end of this path. In the level's order.
    pub(super) fn find(self, path: &str) -> Vec<u32> {
        let mut found: Vec<u32> = self.nodes(self.names.of(path, ANYWHERE)).collect();
        if found.is_empty() {
            let ends_path = |&node: &u32| match path.strip_prefix('/') {
                Some(path) => self.hierarchy.is_at(node, path, NONE),
                None => self.hierarchy.ends_path(node, path, None),
            };
            let candidates =
                last_names(path).flat_map(|name| self.nodes(self.names.of(name, ANYWHERE)));
            found.extend(candidates.filter(ends_path));
        }
        found.sort_unstable();
        found
    }

    /// What `name` means on the node `from`: in its own file if it can, then in the prefabs below,
    /// then in the same way from its holder.
    pub(crate) fn resolve(self, name: &str, from: u32) -> Matches {
        let anywhere = self.names.of(name, ANYWHERE);
        let level_wide = (from == NONE).then_some(NONE);
        for from in self.hierarchy.outwards(from).chain(level_wide) {
            let instance = self.hierarchy.links.get(from as usize).map_or(0, |link| link.instance);
            let holder = self.hierarchy.instances[instance as usize].holder;
            let own = self.names.of(name, instance);
            let candidates = if own.is_empty() { self.below(holder, anywhere) } else { own };
            if !candidates.is_empty() {
                let holds_one = |node| !self.below(node, candidates).is_empty();
                let nearest =
                    self.below(self.outline.climb(self.hierarchy, from, holds_one), candidates);
                return Matches {
                    count: nearest.len(),
                    nodes: self.nodes(nearest).take(2).collect(),
                };
            }
            if let Some(path) = name.strip_prefix('/') {
                let named =
                    last_names(path).flat_map(|name| self.nodes(self.names.of(name, instance)));
                let nodes: Vec<_> =
                    named.filter(|&node| self.hierarchy.is_at(node, path, holder)).collect();
                if !nodes.is_empty() {
                    return Matches { count: nodes.len(), nodes };
                }
            }
        }
        Matches { count: 0, nodes: Vec::new() }
    }

    fn below(self, node: u32, listings: &[Listing]) -> &[Listing] {
        let subtree = self.outline.subtree(node);
        let from = &listings[listings.partition_point(|next| next.position < subtree.start)..];
        &from[..from.partition_point(|next| next.position < subtree.end)]
    }

    fn nodes(self, listings: &[Listing]) -> impl Iterator<Item = u32> {
        listings.iter().map(move |listing| self.outline.order[listing.position as usize])
    }
}

/// Every name that a path could end in, since a name may itself hold a `/`.
pub(crate) fn last_names(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once(path).chain(path.match_indices('/').map(|(slash, _)| &path[slash + 1..]))
}

impl Hierarchy {
    /// What is left of `path` without `node`'s name at its end.
    fn strip<'p>(&self, path: &'p str, node: u32) -> Option<&'p str> {
        let rest = path.strip_suffix(self.name(node)?)?;
        if rest.is_empty() { Some(rest) } else { rest.strip_suffix('/') }
    }

    /// Whether `path` names every node from just below `top` down to `node`.
    fn is_at(&self, mut node: u32, mut path: &str, top: u32) -> bool {
        while node != top && node != NONE {
            let Some(rest) = self.strip(path, node) else { return false };
            (path, node) = (rest, self.link(node).parent);
        }
        path.is_empty()
    }

    /// Whether `path` names `node`, after some of its ancestors in order. With `within`, it starts
    /// in that instance and must name each holder on the way from there.
    pub(crate) fn ends_path(&self, mut node: u32, path: &str, within: Option<u32>) -> bool {
        // A holder often shares its name with a node inside, so every reading is kept open.
        let mut readings = Vec::from_iter(self.strip(path, node));
        loop {
            let link = self.link(node);
            let may_start_here = within.is_none_or(|instance| instance == link.instance);
            if may_start_here && readings.contains(&"") {
                return true;
            }
            if readings.is_empty() || link.parent == NONE {
                return false;
            }
            node = link.parent;
            let named: Vec<_> = readings.iter().filter_map(|path| self.strip(path, node)).collect();
            if within.is_some() && self.link(node).instance != link.instance {
                if may_start_here {
                    return false;
                }
                readings.clear();
            }
            readings.extend(named);
            readings.sort_unstable();
            readings.dedup();
        }
    }
}
