//! Resolving the references and the paths in a component's properties.

use std::sync::Arc;

use crate::diagnostic::{Problem, Suggestions, code, quote};
use crate::field::{NodeKey, NodeRef};
use crate::hash::HashSet;
use crate::ids::InstanceId;
use crate::level::Site;
use crate::source::{Locator, path};
use crate::tree::{Names, NodeKeys, Outline, Search, Tree};
use crate::value::{Raw, Resolver, Scope};

/// The indexes that references need, for the nodes that are placed so far.
#[derive(Default)]
pub(super) struct References {
    keys: NodeKeys,
    /// The same keys as a set, which only an edit with a reference needs.
    key_set: HashSet<NodeKey>,
    index: Option<(Outline, Names)>,
    pub(super) suggestions: Suggestions,
}

impl References {
    pub(super) fn keys(&mut self, tree: &Tree) -> &NodeKeys {
        tree.extend_keys(&mut self.keys);
        &self.keys
    }

    /// Whether a node has this key, of those whose keys have been worked out.
    pub(super) fn has_key(&mut self, key: NodeKey) -> bool {
        self.key_set.extend(&self.keys.raw[self.key_set.len()..]);
        self.key_set.contains(&key)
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
        std::iter::successors(self.site, |site| site.level.data.recipe.site())
    }

    fn has_key(&mut self, key: NodeKey, other_level: bool) -> bool {
        self.references.has_key(key)
            || (!other_level && self.sites().any(|site| site.level.node(key).is_some()))
    }
}

impl Resolver for LevelResolver<'_> {
    fn node(&mut self, name: &str, other_level: bool, at: Raw<'_>) -> Result<NodeRef, Problem> {
        // Code can give a reference as it was serialised, with its key.
        let given = at.place.document.is_none().then(|| NodeRef::parse(name));
        if let Some((key, given)) = given.and_then(|given| Some((given.key()?, given))) {
            return match self.has_key(key, other_level) {
                true => Ok(given),
                false if other_level => Ok(NodeRef::unresolved(given.name())),
                false => {
                    let message = format!("the object {} is not there", quote(&given.to_string()));
                    Err(Problem::error(code::DANGLING_REFERENCE, message))
                }
            };
        }
        // Other levels come and go, so a reference that may lead into one is tied to none of them.
        let sites = self.sites().take_while(|_| !other_level);
        let (tree, References { keys, index, suggestions, .. }) =
            (self.tree, &mut *self.references);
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
            if other_level {
                return Ok(NodeRef::unresolved(name));
            }
            let names = tree.ids().filter_map(|node| tree.name(node));
            let message = format!("no object is called {}", quote(name));
            return Err(Problem::error(code::DANGLING_REFERENCE, message)
                .help("check that it is exported too")
                .suggest(suggestions.nearest(name, names)));
        };
        let Some(second) = matches.second else {
            return Ok(NodeRef::resolved(name, keys[matches.first]));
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

    fn asset(&mut self, typed: &str, at: Raw<'_>) -> Result<(Arc<str>, Option<Problem>), Problem> {
        let naming_file = at.place.document.map_or("", |document| &document.path);
        let path = path::resolve_typed(naming_file, typed)?;
        match self.locator.locate(&path) {
            Ok(file) => Ok((file.path, file.warning)),
            Err(problem) if problem.details.code == code::FORBIDDEN_PATH => Err(problem),
            Err(problem) => Ok((path.into(), Some(problem))),
        }
    }
}
