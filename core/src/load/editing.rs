//! Matching a program's edits to the objects that they change.
//!
//! A level remembers its edits under the keys of their nodes, so an edit that named its object
//! still finds it after a rename. A load brings new edits along. As each instance is placed, its
//! nodes are looked up among them, by key in a map and by path in a trie. So the cost is the
//! number of nodes plus the number of edits, and an edit can name an object in a prefab that
//! another edit has brought in.

use super::overrides::path_mismatch;
use crate::diagnostic::{Problem, Severity, Suggestions, code};
use crate::edits::{Edit, Edits};
use crate::field::NodeKey;
use crate::hash::HashMap;
use crate::ids::{InstanceId, NodeId};
use crate::level::KeptEdits;
use crate::registry::Registry;
use crate::schema::{Layout, Type, spelling};
use crate::tree::{PathMatcher, Tree};
use crate::value::keys_of_table;

/// The edits of a load that have not been matched to their objects yet.
pub(super) struct NewEdits<'a> {
    edits: &'a [Edit],
    /// The positions of the edits that give a key, until its node is found.
    by_key: HashMap<NodeKey, Vec<usize>>,
    /// For each path of the `matcher`, the position of its edit and the number of nodes it matched.
    by_path: Vec<(usize, usize)>,
    matcher: PathMatcher,
}

impl<'a> NewEdits<'a> {
    /// Sorts `edits` by how they name their objects. Those for the scene go to `kept` at once.
    pub(super) fn new(Edits(edits): &'a Edits, kept: &mut KeptEdits, registry: &Registry) -> Self {
        let (mut by_key, mut by_path) = (HashMap::<_, Vec<_>>::default(), Vec::new());
        for (position, edit) in edits.iter().enumerate() {
            match edit.object.key() {
                Some(key) => by_key.entry(key).or_default().push(position),
                None if edit.is_for_scene() => keep(kept, None, edit, registry),
                None => by_path.push((position, 0)),
            }
        }
        let matcher = PathMatcher::new(by_path.iter().map(|&(at, _)| edits[at].object.name()));
        Self { edits, by_key, by_path, matcher }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// The edits that mean `node`, in their order.
    pub(super) fn take(&mut self, tree: &Tree, node: NodeId, key: NodeKey) -> Vec<&'a Edit> {
        let mut positions = self.by_key.remove(&key).unwrap_or_default();
        for path in self.matcher.matches(tree, node, Some(InstanceId::LEVEL)) {
            let (position, matches) = &mut self.by_path[path];
            *matches += 1;
            // A second match is an error, so nothing is gained by editing that too.
            positions.extend((*matches == 1).then_some(*position));
        }
        positions.sort_unstable();
        positions.into_iter().map(|position| &self.edits[position]).collect()
    }

    /// Returns the errors of the paths that did not match exactly one node.
    ///
    /// An edit whose key was not found goes to `kept`, since its object may come back. So does one
    /// whose path gives a key that is `gone`, as when another edit has swapped its prefab.
    pub(super) fn finish(
        &self,
        tree: &Tree,
        kept: &mut KeptEdits,
        registry: &Registry,
        mut gone: impl FnMut(&str) -> Option<NodeKey>,
    ) -> Vec<Problem> {
        for (&key, positions) in &self.by_key {
            positions.iter().for_each(|&at| keep(kept, Some(key), &self.edits[at], registry));
        }
        let (mut errors, suggestions) = (Vec::new(), &mut Suggestions::default());
        for &(position, matches) in self.by_path.iter().filter(|(_, matches)| *matches != 1) {
            let (edit, path) = (&self.edits[position], self.edits[position].object.name());
            if let Some(key) = gone(path).filter(|_| matches == 0) {
                keep(kept, Some(key), edit, registry);
            } else {
                let problem = path_mismatch(tree, InstanceId::LEVEL, path, matches, suggestions);
                errors.push(problem.with_severity(Severity::Error).key(path));
            }
        }
        errors
    }
}

/// The warning for an edit whose key no node has.
pub(super) fn object_is_gone() -> Problem {
    let message = "an object that the program edited is not in the level";
    Problem::warning(code::UNMATCHED_OVERRIDE, message)
}

/// Adds an edit to those of a node or of the scene, and drops the earlier ones that it hides.
pub(super) fn keep(kept: &mut KeptEdits, node: Option<NodeKey>, edit: &Edit, registry: &Registry) {
    let edits = kept.entry(node).or_default();
    edits.retain(|earlier| !hides(edit, earlier, registry));
    edits.push(edit.clone());
}

/// Whether nothing of the `earlier` edit shows through the `later` one, however either is spelt.
fn hides(later: &Edit, earlier: &Edit, registry: &Registry) -> bool {
    let claim =
        |edit: &Edit| registry.claim(&edit.key, false).map(|claim| (claim.component, claim.slot));
    let Some(property @ (component, _)) = claim(later) else {
        return spelling::normalize(&later.key) == spelling::normalize(&earlier.key);
    };
    if claim(earlier) != Some(property) {
        return false;
    }
    let schema = registry.schema(component);
    let (Layout::Value, Type::Struct { fields, .. }) = (schema.layout, &schema.ty) else {
        return true;
    };
    // A table changes only the fields that it has.
    let fields_of = |edit: &Edit| {
        let names = keys_of_table(edit.json().ok()?.1)?;
        Some(Vec::from_iter(
            names
                .iter()
                .map(|name| spelling::find(fields, name).ok_or_else(|| spelling::normalize(name))),
        ))
    };
    let tables = fields_of(later).zip(fields_of(earlier));
    tables.is_none_or(|(later, earlier)| earlier.iter().all(|field| later.contains(field)))
}
