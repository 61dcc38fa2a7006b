//! Resolving the references and paths in a component's properties.

use crate::diagnostic::{Problem, Suggestions, code, quote};
use crate::field::NodeKey;
use crate::level::{Hierarchy, Names, Outline, Search};
use crate::properties::{KeyPath, Links, Raw};
use crate::source::path;

#[derive(Default)]
pub(super) struct References {
    pub(super) keys: Vec<NodeKey>,
    index: Option<(Outline, Names)>,
    pub(super) suggestions: Suggestions,
}

impl References {
    pub(super) fn index(&mut self, hierarchy: &Hierarchy) {
        hierarchy.extend_keys(&mut self.keys);
        let outline = Outline::new(hierarchy);
        let names = Names::new(hierarchy, &outline);
        self.index = Some((outline, names));
    }
}

/// A path that a property gave.
pub(super) struct AssetUse<'a> {
    pub(super) path: String,
    pub(super) key: String,
    pub(super) at: Raw<'a>,
    /// Whether the file is missing, or spelt in another letter case.
    pub(super) problem: Option<Problem>,
}

/// What the properties of one component pointed to.
#[derive(Default)]
pub(super) struct Mentions<'a> {
    pub(super) assets: Vec<AssetUse<'a>>,
    pub(super) overrides: Vec<(String, Raw<'a>)>,
}

pub(super) struct Resolver<'r, 'a> {
    pub(super) hierarchy: &'r Hierarchy,
    pub(super) references: &'r mut References,
    pub(super) locator: &'r mut crate::source::Locator<'a>,
    pub(super) mentions: &'r mut Mentions<'a>,
}

impl<'a> Links<'a> for Resolver<'_, 'a> {
    fn node(&mut self, name: &str, at: Raw<'a>) -> Result<NodeKey, Problem> {
        let (hierarchy, references) = (self.hierarchy, &mut *self.references);
        let search =
            references.index.as_ref().map(|(outline, names)| Search { hierarchy, outline, names });
        match search.and_then(|search| search.resolve(name, at.layer.scope)) {
            Some(matches) if matches.count == 1 => Ok(references.keys[matches.nodes[0] as usize]),
            Some(matches) => {
                let message = format!("{} objects are called {}", matches.count, quote(name));
                let mut problem = Problem::error(code::AMBIGUOUS_REFERENCE, message);
                if references.suggestions.allow() {
                    let [a, b] =
                        [0, 1].map(|nth| quote(&hierarchy.path(matches.nodes[nth], matches.top)));
                    problem =
                        problem.help(format!("rename one, or give its path, such as {a} or {b}"));
                }
                Err(problem)
            }
            None => {
                let names = (0..hierarchy.len()).filter_map(|node| hierarchy.name(node));
                Err(Problem::error(
                    code::DANGLING_REFERENCE,
                    format!("no object is called {}", quote(name)),
                )
                .help("check that it is exported too")
                .suggest(references.suggestions.nearest(name, names)))
            }
        }
    }

    fn asset(&mut self, typed: &str, at: Raw<'a>, key: KeyPath<'_>) -> Result<String, Problem> {
        let path =
            path::resolve_typed(at.layer.document.map_or("", |document| &document.path), typed)?;
        let (path, problem) = match self.locator.locate(&path) {
            Ok(file) => (file.path, file.warning),
            Err(problem) if problem.0.code == code::FORBIDDEN_PATH => return Err(problem),
            Err(problem) => (path, Some(problem)),
        };
        self.mentions.assets.push(AssetUse {
            path: path.clone(),
            key: key.to_string(),
            at,
            problem,
        });
        Ok(path)
    }

    fn overrides(&mut self, at: Raw<'a>, key: KeyPath<'_>) {
        self.mentions.overrides.push((key.to_string(), at));
    }
}
