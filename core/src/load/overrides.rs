//! Matching the overrides of holders to the nodes that they change.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::ops::Deref;

use crate::diagnostic::{Problem, Suggestions, code, quote};
use crate::hash::{HashMap, HashSet};
use crate::ids::{IdVec, InstanceId, NodeId, ids_in};
use crate::layers::Layers;
use crate::tree::{NodesById, PathMatcher, Tree, id_hash};
use crate::value::{Finding, KeyedValue, Origin, OwnedRaw};

/// The overrides of every instance of a level.
#[derive(Default)]
pub(super) struct OverrideRules {
    sets: Vec<RuleSet>,
    /// For each instance, the position of the innermost set that reaches it.
    innermost: IdVec<InstanceId, Option<usize>>,
}

/// The overrides that one instance was given. They reach the prefabs inside it too.
struct RuleSet {
    holder: NodeId,
    instance: InstanceId,
    /// The position of the next set around this one.
    outer: Option<usize>,
    /// The key that the table is written under.
    key: String,
    rules: Vec<OverrideRule>,
    matcher: PathMatcher,
}

/// One member of a table of overrides, such as `"Socket/Bulb": {"mass": 5}`.
struct OverrideRule {
    path: String,
    table: OwnedRaw,
    properties: Vec<KeyedValue>,
    /// The ids that the add-on recorded for the path, of which the last is the object's own. They
    /// are taken off the front as their nodes are found.
    ids: VecDeque<u64>,
    /// The node of the last id that was found.
    anchor: Option<NodeId>,
    /// The number of nodes that the path has matched.
    matches: usize,
}

impl OverrideRules {
    /// Records the overrides of an instance. It is called for each instance, as that is queued.
    pub(super) fn add(&mut self, tree: &Tree, instance: InstanceId, table: Option<&KeyedValue>) {
        debug_assert_eq!(instance, self.innermost.next_key());
        let holder = tree.instances[instance].holder;
        let outer = holder.and_then(|holder| self.innermost[tree.instance_id(holder)]);
        let Some((holder, table)) = holder.zip(table) else {
            self.innermost.push(outer);
            return;
        };

        let meta = tree.gltf_node(holder).map(|(document, node)| document.meta(node));
        let targets = meta.unwrap_or_default().targets;
        let mut rules = Vec::new();
        for (path, table) in table.value.as_raw().members().unwrap_or_default() {
            let properties = table.with_origin(Origin::Override).members().into_iter().flatten();
            rules.push(OverrideRule {
                ids: targets.get(&*path).into_iter().flatten().map(|&id| id_hash(id)).collect(),
                anchor: None,
                path: path.into_owned(),
                // A path that does not match is a mistake on the holder, not on a node it overrides.
                table: table.with_origin(Origin::Own).into_owned(),
                properties: properties.map(|(key, value)| KeyedValue::new(key, value)).collect(),
                matches: 0,
            });
        }
        let matcher = PathMatcher::new(rules.iter().map(|rule| &*rule.path));
        self.innermost.push(Some(self.sets.len()));
        self.sets.push(RuleSet { holder, instance, outer, key: table.key.clone(), rules, matcher });
    }

    /// Lays the overrides that reach a placed instance on its nodes, the outermost on top.
    pub(super) fn apply(&mut self, tree: &Tree, instance: InstanceId, layers: &mut Layers) {
        let outwards = std::iter::successors(self.innermost[instance], |&set| self.sets[set].outer);
        let nodes_by_id = LazyCell::new(|| tree.nodes_by_id(instance));
        for set in Vec::from_iter(outwards).into_iter().rev() {
            let set = &mut self.sets[set];
            let found_by_id = set.find_by_id(tree, instance, &nodes_by_id);
            set.apply(tree, instance, found_by_id, layers);
        }
    }

    /// The rules that matched no node or several, each with its holder.
    pub(super) fn mismatches(
        &self,
        tree: &Tree,
        suggestions: &mut Suggestions,
    ) -> Vec<(NodeId, Finding)> {
        let mut found = Vec::new();
        // A holder may give one table to many instances, and mean a rule for only some of them.
        for sets in self.sets.chunk_by(|a, b| a.holder == b.holder) {
            let rules = || sets.iter().flat_map(|set| set.rules.iter().map(move |it| (set, it)));
            let used = rules().filter(|(_, rule)| rule.matches > 0);
            let mut settled: HashSet<_> = used.map(|(set, rule)| (&set.key, &rule.path)).collect();
            for (set, rule) in rules() {
                // A rule that matched nowhere is reported once, however many instances have it.
                if rule.matches > 1 || settled.insert((&set.key, &rule.path)) {
                    let problem =
                        path_mismatch(tree, set.instance, &rule.path, rule.matches, suggestions);
                    let problem = problem.key(format!("{}.{}", set.key, rule.path));
                    found.push((set.holder, Finding { problem, at: Some(rule.table.clone()) }));
                }
            }
        }
        found
    }
}

impl RuleSet {
    /// The nodes of `instance` that rules mean by their ids, each with the positions of those rules.
    fn find_by_id(
        &mut self,
        tree: &Tree,
        instance: InstanceId,
        nodes: &impl Deref<Target = NodesById>,
    ) -> HashMap<NodeId, Vec<usize>> {
        let mut found = HashMap::<NodeId, Vec<usize>>::default();
        for (position, rule) in self.rules.iter_mut().enumerate() {
            let ids_lead_here = match rule.anchor {
                Some(anchor) => tree.instances[instance].holder == Some(anchor),
                None => instance == self.instance,
            };
            if ids_lead_here
                && !rule.ids.is_empty()
                && let Some(node) = rule.follow_ids(nodes)
            {
                found.entry(node).or_default().push(position);
            }
        }
        found
    }

    /// Lays one table on each node of `instance` that a rule matches, by its path or by its ids.
    fn apply(
        &mut self,
        tree: &Tree,
        instance: InstanceId,
        mut found_by_id: HashMap<NodeId, Vec<usize>>,
        layers: &mut Layers,
    ) {
        for node in ids_in(&tree.instances[instance].nodes) {
            let mut matched = self.matcher.matches(tree, node, Some(self.instance));
            matched.retain(|&rule| self.rules[rule].may_match_by_name(tree, node));
            matched.extend(found_by_id.remove(&node).into_iter().flatten());
            let mut table = Vec::new();
            for rule in matched {
                self.rules[rule].matches += 1;
                table.extend_from_slice(&self.rules[rule].properties);
            }
            if !table.is_empty() {
                layers.add_overlay(node, table);
            }
        }
    }
}

impl OverrideRule {
    /// Follows the rule's ids as far as one instance goes. Returns the object if it is there.
    fn follow_ids(&mut self, nodes: &NodesById) -> Option<NodeId> {
        let mut scope = None;
        while let Some(&id) = self.ids.front() {
            scope = Some(*nodes.get(&(scope, id))?);
            self.anchor = scope;
            self.ids.pop_front();
        }
        scope
    }

    /// Ids beat names. The path counts only below the last id that was found, if any are left.
    fn may_match_by_name(&self, tree: &Tree, node: NodeId) -> bool {
        self.anchor.is_none_or(|anchor| {
            !self.ids.is_empty() && tree.ancestors(node).any(|it| it == anchor)
        })
    }
}

/// The problem with a path that has matched no node, or several.
pub(super) fn path_mismatch(
    tree: &Tree,
    id: InstanceId,
    path: &str,
    matches: usize,
    suggestions: &mut Suggestions,
) -> Problem {
    let instance = &tree.instances[id];
    let file = quote(&tree.files[instance.file].document.path);
    if matches > 1 {
        let message = format!("the override matches {matches} objects in {file}");
        return Problem::error(code::AMBIGUOUS_OVERRIDE, message).help(
            "put the name of an ancestor in front, as in \"Left/Wheel\", or \"/\" for a root",
        );
    }
    let names = ids_in(&instance.nodes).filter_map(|node| tree.name(node));
    Problem::warning(code::UNMATCHED_OVERRIDE, format!("the override matches no object in {file}"))
        .help("for an object in a nested prefab, put its holder in front, as in \"Socket/Bulb\"")
        .suggest(suggestions.nearest(path, names))
}
