//! Resolving the references and the paths in a component's properties.

use crate::diagnostic::{Problem, Suggestions, code, quote};
use crate::field::{NodeKey, NodeRef};
use crate::ids::InstanceId;
use crate::level::Site;
use crate::source::{Locator, path};
use crate::tree::{Names, NodeKeys, Outline, Search, Tree};
use crate::value::{Raw, Resolver, Scope};

/// The indexes that references need, for the nodes that are placed so far.
#[derive(Default)]
pub(super) struct References {
    keys: NodeKeys,
    index: Option<(Outline, Names)>,
    pub(super) suggestions: Suggestions,
}

impl References {
    pub(super) fn keys(&mut self, tree: &Tree) -> &NodeKeys {
        tree.extend_keys(&mut self.keys);
        &self.keys
    }

    /// Lets references mean every node that `tree` now has.
    pub(super) fn index(&mut self, tree: &Tree) {
        tree.extend_keys(&mut self.keys);
        let outline = Outline::new(tree);
        let names = Names::new(tree, &outline);
        self.index = Some((outline, names));
    }
}

/// Answers a [`Reader`](crate::value::Reader) from the level that is being loaded.
pub(super) struct LevelResolver<'a> {
    pub(super) tree: &'a Tree,
    pub(super) references: &'a mut References,
    pub(super) site: Option<&'a Site>,
    pub(super) locator: &'a mut Locator,
}

impl<'a> LevelResolver<'a> {
    /// The site of a run-time prefab, then the site of that one's level, and so on.
    fn sites(&self) -> impl Iterator<Item = &'a Site> + use<'a> {
        std::iter::successors(self.site, |site| site.level.data.request.site())
    }

    fn has_key(&self, key: NodeKey) -> bool {
        self.sites().any(|site| site.level.node(key).is_some())
            || self.references.keys.contains(&key)
    }
}

impl Resolver for LevelResolver<'_> {
    fn node(&mut self, name: &str, at: Raw<'_>) -> Result<NodeRef, Problem> {
        // Code can give a reference as it was serialised, with its key.
        if at.place.document.is_none() {
            let given = NodeRef::parse(name);
            if given.key.is_some_and(|key| self.has_key(key)) {
                return Ok(given);
            }
        }
        let sites = self.sites();
        let (tree, References { keys, index, suggestions }) = (self.tree, &mut *self.references);
        // The search is in the level being loaded, and then in those that it is spawned into.
        let own = index.as_ref().map(|(outline, names)| Search { tree, outline, names });
        let own = own.map(|search| (search, &*keys, at.place.scope));
        let around = sites.map(|Site { level, near }| {
            let scope = near.map_or(Scope::Instance(InstanceId::LEVEL), Scope::Node);
            (level.data.search(), level.data.keys(), scope)
        });
        let found = own
            .into_iter()
            .chain(around)
            .find_map(|(search, keys, scope)| Some((search, keys, search.resolve(name, scope)?)));
        let Some((search, keys, matches)) = found else {
            let names = tree.ids().filter_map(|node| tree.name(node));
            let message = format!("no object is called {}", quote(name));
            return Err(Problem::error(code::DANGLING_REFERENCE, message)
                .help("check that it is exported too")
                .suggest(suggestions.nearest(name, names)));
        };
        let Some(second) = matches.second else {
            let is_own = std::ptr::eq(search.tree, tree);
            let is_unique = is_own && search.means_only(name, matches.first);
            return Ok(NodeRef::resolved(name, keys[matches.first], is_unique));
        };

        let message = format!("{} objects are called {}", matches.count, quote(name));
        let mut problem = Problem::error(code::AMBIGUOUS_REFERENCE, message);
        if suggestions.allow() {
            let path = |node| quote(&search.tree.path(node, matches.top));
            let [a, b] = [matches.first, second].map(path);
            problem = problem.help(format!("rename one, or give its path, such as {a} or {b}"));
        }
        Err(problem)
    }

    fn asset(&mut self, typed: &str, at: Raw<'_>) -> Result<(String, Option<Problem>), Problem> {
        let naming_file = at.place.document.map_or("", |document| &document.path);
        let path = path::resolve_typed(naming_file, typed)?;
        match self.locator.locate(&path) {
            Ok(file) => Ok((file.path, file.warning)),
            Err(problem) if problem.details.code == code::FORBIDDEN_PATH => Err(problem),
            Err(problem) => Ok((path, Some(problem))),
        }
    }
}
