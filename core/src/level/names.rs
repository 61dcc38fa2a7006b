//! Finding nodes by name, by path and by reference.

use std::ops::Range;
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
    /// Each node by the hash of its whole path, and those hashes. Only exact paths need them.
    by_path: OnceLock<(Listings, Vec<u64>)>,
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
        Self { by_instance: Listings::new(listings), by_path: OnceLock::new() }
    }
}

impl Listings {
    fn new(mut listings: Vec<Listing>) -> Self {
        listings.sort_unstable();
        Self(listings)
    }

    fn of(&self, name: &str, group: u32) -> &[Listing] {
        self.hashed(hash(name), group)
    }

    fn hashed(&self, name: u64, group: u32) -> &[Listing] {
        let wanted = (name, group);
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

impl<'a> Search<'a> {
    /// The nodes with this name or, if there is none, at the end of this path. In the level's order.
    pub(super) fn find(self, path: &str) -> Vec<u32> {
        let named = |name| self.nodes(self.names.by_instance.of(name, ANYWHERE));
        let mut found: Vec<u32> = named(path).collect();
        if found.is_empty() {
            let paths = Paths::new([path]);
            let ends_path = |&node: &u32| !paths.leading_to(self.hierarchy, node, None).is_empty();
            found = match path.strip_prefix('/') {
                Some(path) => self.nodes(self.at(path, 0, NONE)).collect(),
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
        let nearest = if candidates.is_empty() {
            self.at(name.strip_prefix('/')?, instance, top)
        } else {
            let holds_one = |node| !self.below(node, candidates).is_empty();
            self.below(self.outline.climb(self.hierarchy, from, holds_one), candidates)
        };
        let nodes = self.nodes(nearest).take(2).collect();
        (!nearest.is_empty()).then_some(Matches { count: nearest.len(), nodes, top })
    }

    /// The nodes to which `path` names every step from the roots of `instance`, which are below `top`.
    fn at(self, path: &str, instance: u32, top: u32) -> &'a [Listing] {
        let (listings, hashes) = self.names.by_path.get_or_init(|| self.list_by_path());
        let found = listings.hashed(extended(hashes.get(top as usize), path), ANYWHERE);
        between(found, self.extent(instance, top).unwrap_or_default())
    }

    fn list_by_path(self) -> (Listings, Vec<u64>) {
        let mut hashes = Vec::with_capacity(self.outline.order.len());
        let listing = |node| {
            let above = hashes.get(self.hierarchy.link(node).parent as usize);
            let name = extended(above, &self.hierarchy.label(node));
            hashes.push(name);
            Listing { name, group: ANYWHERE, position: self.outline.subtree(node).start }
        };
        (Listings::new((0..self.outline.order.len() as u32).map(listing).collect()), hashes)
    }

    /// The positions of the roots of `instance` and of all below them. `top` may have other children.
    fn extent(self, instance: u32, top: u32) -> Option<Range<u32>> {
        let nodes = self.hierarchy.instances.get(instance as usize)?.nodes.clone();
        let mut nodes = nodes.filter(|&node| node != top);
        let (first, last) = (nodes.clone().next()?, nodes.next_back()?);
        let is_root_or_above = |node| node < first || self.hierarchy.link(node).parent == top;
        let is_placed = (last as usize) < self.outline.order.len();
        let last_root =
            is_placed.then(|| self.outline.climb(self.hierarchy, last, is_root_or_above))?;
        Some(self.outline.subtree(first).start..self.outline.subtree(last_root).end)
    }

    fn below(self, node: u32, listings: &[Listing]) -> &[Listing] {
        between(listings, self.outline.subtree(node))
    }

    fn nodes(self, listings: &[Listing]) -> impl Iterator<Item = u32> {
        listings.iter().map(move |listing| self.outline.order[listing.position as usize])
    }
}

fn between(listings: &[Listing], positions: Range<u32>) -> &[Listing] {
    let from = &listings[listings.partition_point(|next| next.position < positions.start)..];
    &from[..from.partition_point(|next| next.position < positions.end)]
}

/// The hash of a path with `more` after it. A name may itself hold a `/`, and is then several steps.
fn extended(path: Option<&u64>, more: &str) -> u64 {
    more.split('/').fold(path.copied().unwrap_or_default(), |path, step| hash((path, step)))
}

/// Every name that a path could end in, since a name may itself hold a `/`.
fn last_names(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once(path).chain(path.match_indices('/').map(|(slash, _)| &path[slash + 1..]))
}
