//! Matching a program's edits to the objects that they change.
//!
//! A reload gets a level's edits under the keys of their nodes, so an edit that named its object
//! still finds it after a rename. A load brings new edits along. As each instance is placed, its
//! nodes are looked up among them, by key in a map and by path in a trie. So the cost is the
//! number of nodes plus the number of edits, and an edit can name an object in a prefab that
//! another edit has brought in.

use std::sync::Arc;

use super::overrides::path_mismatch;
use super::references::References;
use super::unfinished::UnfinishedLevel;
use crate::diagnostic::{Problem, Severity, Suggestions, code};
use crate::edits::{Edit, Edits, OwnerEdits};
use crate::field::NodeKey;
use crate::hash::HashMap;
use crate::ids::{InstanceId, NodeId};
use crate::level::{Level, Node};
use crate::registry::Registry;
use crate::schema::{Layout, Type, spelling};
use crate::tree::{PathMatcher, Tree};
use crate::value::keys_of_table;

/// The edits of a load that have not been matched to their objects yet.
pub(super) struct NewEdits<'a> {
    registry: &'a Registry,
    edits: &'a [Arc<Edit>],
    /// The positions of the edits that give a key, until its node is found.
    by_key: HashMap<NodeKey, Vec<usize>>,
    /// For each path of the `matcher`, the position of its edit and the number of nodes it matched.
    by_path: Vec<(usize, usize)>,
    matcher: PathMatcher,
}

impl<'a> NewEdits<'a> {
    /// Sorts `edits` by how they name their objects. The scene gets its edits at once.
    pub(super) fn new(
        Edits(edits): &'a Edits,
        level: &mut UnfinishedLevel,
        registry: &'a Registry,
    ) -> Self {
        if let Some(kept) = level.recipe.edits.remove(&None) {
            *level.layers.edits_mut(None) = kept;
        }
        let (mut by_key, mut by_path) = (HashMap::<_, Vec<_>>::default(), Vec::new());
        for (position, edit) in edits.iter().enumerate() {
            match edit.object.key() {
                Some(key) => by_key.entry(key).or_default().push(position),
                None if edit.is_for_scene() => add(level.layers.edits_mut(None), edit, registry),
                None => by_path.push((position, 0)),
            }
        }
        level.report_file(
            &level.recipe.path.clone(),
            None,
            edits.iter().filter_map(|it| it.refusal()),
        );
        let matcher = PathMatcher::new(by_path.iter().map(|&(at, _)| edits[at].object.name()));
        Self { registry, edits, by_key, by_path, matcher }
    }

    /// Gives nodes that have just been placed their edits, the new ones on top of the kept ones.
    pub(super) fn lay_on(
        &mut self,
        nodes: impl Iterator<Item = NodeId>,
        level: &mut UnfinishedLevel,
        references: &mut References,
    ) {
        let UnfinishedLevel { recipe, tree, layers, .. } = level;
        // Edits name nodes by key, and a load without any is spared working the keys out.
        if recipe.edits.is_empty() && self.edits.is_empty() {
            return;
        }
        let keys = references.keys(tree);
        for (node, key) in nodes.map(|node| (node, keys[node])) {
            if let Some(kept) = recipe.edits.remove(&Some(key)) {
                *layers.edits_mut(Some(node)) = kept;
            }
            for position in self.take(tree, node, key) {
                add(layers.edits_mut(Some(node)), &self.edits[position], self.registry);
            }
        }
    }

    /// The positions of the edits that mean `node`, in order.
    fn take(&mut self, tree: &Tree, node: NodeId, key: NodeKey) -> Vec<usize> {
        let mut positions = self.by_key.remove(&key).unwrap_or_default();
        for path in self.matcher.matches(tree, node, Some(InstanceId::LEVEL)) {
            let (position, matches) = &mut self.by_path[path];
            *matches += 1;
            // A second match is an error, so nothing is gained by editing that too.
            positions.extend((*matches == 1).then_some(*position));
        }
        positions.sort_unstable();
        positions
    }

    /// Reports the edits that did not find exactly one node.
    ///
    /// An edit whose key was not found is kept, since its object may come back. So is one whose
    /// path led to a node `before` this load, as when another edit has swapped its prefab.
    pub(super) fn finish(
        &self,
        level: &mut UnfinishedLevel,
        references: &mut References,
        before: Option<&Level>,
    ) {
        let (tree, unplaced) = (&level.tree, &mut level.recipe.edits);
        let mut keep = |key, edit| add(unplaced.entry(Some(key)).or_default(), edit, self.registry);
        for (&key, positions) in &self.by_key {
            positions.iter().for_each(|&position| keep(key, &self.edits[position]));
        }
        let (mut problems, suggestions) = (Vec::new(), &mut Suggestions::default());
        for &(position, matches) in self.by_path.iter().filter(|(_, matches)| *matches != 1) {
            let (edit, path) = (&self.edits[position], self.edits[position].object.name());
            let earlier_key = before.and_then(|before| before.find(path)).map(Node::key);
            if let Some(key) = earlier_key.filter(|&key| matches == 0 && !references.has_key(key)) {
                keep(key, edit);
            } else {
                let problem = path_mismatch(tree, InstanceId::LEVEL, path, matches, suggestions);
                problems.push(problem.with_severity(Severity::Error).key(path));
            }
        }
        if !unplaced.is_empty() {
            let message = "an object that the program edited is not in the level";
            problems.push(Problem::warning(code::UNMATCHED_OVERRIDE, message));
        }
        level.report_file(&level.recipe.path.clone(), None, problems);
    }
}

/// Adds an edit to those of a node or of the scene, and drops the earlier ones that it hides.
pub(super) fn add(edits: &mut OwnerEdits, edit: &Arc<Edit>, registry: &Registry) {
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
        let names = keys_of_table(edit.json()?.1)?;
        Some(Vec::from_iter(names.iter().map(|name| {
            spelling::find(fields, name).ok_or_else(|| spelling::normalize(name).into_owned())
        })))
    };
    let tables = fields_of(later).zip(fields_of(earlier));
    tables.is_none_or(|(later, earlier)| earlier.iter().all(|field| later.contains(field)))
}
