//! Finding nodes by name, by path and by reference.

use std::sync::OnceLock;

use super::hierarchy::Hierarchy;
use super::outline::Outline;
use super::paths::Paths;
use crate::document::NONE;
use crate::hash::hash;
use crate::properties::Scope;

/// Stands for every instance at once.
const ANYWHERE: u32 = NONE;

pub(crate) struct Names {
    /// Each named node under [`ANYWHERE`] and, if it is in a file, under its instance.
    by_instance: Listings,
    /// Each node under its parent, and the length of the longest label. Only paths need them.
    by_parent: OnceLock<(Listings, usize)>,
}

/// Sorted.
struct Listings(Vec<Listing>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Listing {
    name: u64,
    group: u32,
    /// In depth-first order, so that those below one node are together.
    position: u32,
}

impl Names {
    pub(crate) fn new(hierarchy: &Hierarchy, outline: &Outline) -> Self {
        let mut listings = Vec::with_capacity(2 * hierarchy.links.len());
        for (node, link) in (0..).zip(&hierarchy.links) {
            let Some(name) = hierarchy.name(node).map(hash) else { continue };
            let position = outline.subtree(node).start;
            let under = |group| Listing { name, group, position };
            listings.push(under(ANYWHERE));
            listings.extend((link.source != NONE).then(|| under(link.instance)));
        }
        Self { by_instance: Listings::new(listings), by_parent: OnceLock::new() }
    }
}

impl Listings {
    fn new(mut listings: Vec<Listing>) -> Self {
        listings.sort_unstable();
        Self(listings)
    }

    fn of(&self, name: &str, group: u32) -> &[Listing] {
        let wanted = (hash(name), group);
        let from = &self.0[self.0.partition_point(|next| (next.name, next.group) < wanted)..];
        &from[..from.partition_point(|next| (next.name, next.group) == wanted)]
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
    /// The node that exact paths to them start below.
    pub(crate) top: u32,
}

impl Search<'_> {
    /// The nodes with this name or, if there is none, at the end of this path. In the level's order.
    pub(super) fn find(self, path: &str) -> Vec<u32> {
        let named = |name| self.nodes(self.names.by_instance.of(name, ANYWHERE));
        let mut found: Vec<u32> = named(path).collect();
        if found.is_empty() {
            let paths = Paths::new([path]);
            let ends_path = |&node: &u32| !paths.leading_to(self.hierarchy, node, None).is_empty();
            found = match path.strip_prefix('/') {
                Some(path) => self.at(path, 0, NONE),
                None => last_names(path).flat_map(named).filter(ends_path).collect(),
            };
        }
        found.sort_unstable();
        found
    }

    /// What `name` means: in its own file if it can, then in the prefabs below, then in the same
    /// way from its holder.
    pub(crate) fn resolve(self, name: &str, scope: Scope) -> Option<Matches> {
        let hierarchy = self.hierarchy;
        let in_file = |node| (hierarchy.link(node).instance, node);
        let (instance, from) = match scope {
            Scope::Node(node) => in_file(node),
            Scope::Instance(instance) => (instance, hierarchy.instances[instance as usize].top()),
        };
        let holders = hierarchy.outwards(hierarchy.instances[instance as usize].holder);
        let mut files = std::iter::once((instance, from)).chain(holders.map(in_file));
        files.find_map(|(instance, from)| self.resolve_in(instance, name, from))
    }

    fn resolve_in(self, instance: u32, name: &str, from: u32) -> Option<Matches> {
        let top = self.hierarchy.instances[instance as usize].top();
        let candidates = match self.names.by_instance.of(name, instance) {
            [] => self.below(top, self.names.by_instance.of(name, ANYWHERE)),
            own => own,
        };
        if candidates.is_empty() {
            let nodes = self.at(name.strip_prefix('/')?, instance, top);
            return (!nodes.is_empty()).then_some(Matches { count: nodes.len(), nodes, top });
        }
        let holds_one = |node| !self.below(node, candidates).is_empty();
        let nearest = self.below(self.outline.climb(self.hierarchy, from, holds_one), candidates);
        Some(Matches { count: nearest.len(), nodes: self.nodes(nearest).take(2).collect(), top })
    }

    /// The nodes to which `path` names every step from the roots of `instance`, which are below `top`.
    fn at(self, path: &str, instance: u32, top: u32) -> Vec<u32> {
        let (children, longest) = self.names.by_parent.get_or_init(|| self.list_by_parent());
        let (mut found, mut pending) = (Vec::new(), vec![(top, path)]);
        while let Some((parent, path)) = pending.pop() {
            let is_inside =
                |&child: &u32| parent != top || self.hierarchy.link(child).instance == instance;
            // A name may itself hold a `/`.
            let ends = path.match_indices('/').map(|(slash, _)| slash).chain([path.len()]);
            for end in ends.take_while(|end| end <= longest) {
                let named = self.nodes(children.of(&path[..end], parent)).filter(is_inside);
                match path.get(end + 1..) {
                    Some(rest) => pending.extend(named.map(|child| (child, rest))),
                    None => found.extend(named),
                }
            }
        }
        found
    }

    fn list_by_parent(self) -> (Listings, usize) {
        let mut longest = 0;
        let listing = |node| {
            let (label, group) = (self.hierarchy.label(node), self.hierarchy.link(node).parent);
            longest = longest.max(label.len());
            Listing { name: hash(&*label), group, position: self.outline.subtree(node).start }
        };
        (Listings::new((0..self.outline.order.len() as u32).map(listing).collect()), longest)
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
fn last_names(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once(path).chain(path.match_indices('/').map(|(slash, _)| &path[slash + 1..]))
}
