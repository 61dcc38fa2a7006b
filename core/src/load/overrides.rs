//! Matching the overrides of holders to the nodes that they change.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::ops::Range;

use crate::diagnostic::{Problem, Suggestions, code, quote};
use crate::hash::{HashMap, HashSet};
use crate::ids::{IdVec, InstanceId, NodeId, ids_in};
use crate::layers::Layers;
use crate::limits::Limits;
use crate::tree::{NodesById, PathMatcher, Tree, id_hash};
use crate::value::{Finding, KeyedValue, Origin, OwnedRaw};

/// The overrides of every instance of a level.
#[derive(Default)]
pub(super) struct OverrideRules {
    sets: Vec<RuleSet>,
    /// For each instance, the position of the innermost set that reaches it.
    innermost: IdVec<InstanceId, Option<usize>>,
    /// The same for each node that is below a holder of its own instance.
    innermost_in_file: HashMap<NodeId, usize>,
    /// The nodes of the instance that was placed last.
    nodes_by_id: OnceCell<NodesById>,
}

/// The overrides that one instance was given, or the nodes below one node of it, as those of a
/// collection instance are. They reach the prefabs inside those too.
struct RuleSet {
    holder: NodeId,
    instance: InstanceId,
    /// The nodes of that instance that it is for.
    nodes: Range<NodeId>,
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
        let outer = holder.and_then(|holder| self.around(tree, holder));
        let Some((holder, table)) = holder.zip(table) else {
            self.innermost.push(outer);
            return;
        };

        self.innermost.push(Some(self.sets.len()));
        let nodes = tree.instances[instance].nodes.clone();
        self.sets.push(RuleSet::new(tree, holder, instance, nodes, outer, table));
    }

    /// Lays the overrides that reach a placed instance on its nodes, the outermost on top.
    pub(super) fn apply(&mut self, tree: &Tree, instance: InstanceId, layers: &mut Layers) {
        self.nodes_by_id.take();
        for set in Vec::from_iter(self.outwards(self.innermost[instance])).into_iter().rev() {
            self.sets[set].apply(tree, instance, &self.nodes_by_id, layers);
        }
    }

    /// Lays overrides on the nodes below `holder` in its own instance, which was placed last.
    pub(super) fn add_below(
        &mut self,
        tree: &Tree,
        holder: NodeId,
        tables: &[KeyedValue],
        layers: &mut Layers,
        limits: &Limits,
    ) -> Result<(), Problem> {
        // A node may be built several times.
        let mut latest = self.sets.iter().rev().take_while(|set| set.holder == holder);
        if tables.is_empty() || latest.any(|set| set.top(tree).is_some()) {
            return Ok(());
        }
        let mut outer = self.around(tree, holder);
        if self.outwards(outer).count() > limits.prefab_depth {
            let depth = limits.prefab_depth;
            return Err(Problem::limit("the nesting of overrides", depth, "prefab_depth"));
        }
        let (instance, nodes) = (tree.instance_id(holder), tree.below(holder));
        for table in tables {
            let mut set = RuleSet::new(tree, holder, instance, nodes.clone(), outer, table);
            set.apply(tree, instance, &self.nodes_by_id, layers);
            outer = Some(self.sets.len());
            self.sets.push(set);
        }
        self.innermost_in_file.extend(ids_in(&nodes).filter_map(|node| Some((node, outer?))));
        Ok(())
    }

    /// The position of the innermost set that reaches a node.
    fn around(&self, tree: &Tree, node: NodeId) -> Option<usize> {
        self.innermost_in_file.get(&node).copied().or(self.innermost[tree.instance_id(node)])
    }

    fn outwards(&self, first: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(first, |&set| self.sets[set].outer)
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
                    let (path, nodes) = (&rule.path, &set.nodes);
                    let place = match set.top(tree) {
                        Some(holder) => quote(&tree.label(holder)),
                        None => file_name(tree, set.instance),
                    };
                    let problem = mismatch(tree, nodes, &place, path, rule.matches, suggestions);
                    let problem = problem.key(format!("{}.{}", set.key, rule.path));
                    found.push((set.holder, Finding { problem, at: Some(rule.table.clone()) }));
                }
            }
        }
        found
    }
}

impl RuleSet {
    fn new(
        tree: &Tree,
        holder: NodeId,
        instance: InstanceId,
        nodes: Range<NodeId>,
        outer: Option<usize>,
        table: &KeyedValue,
    ) -> Self {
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
        Self { holder, instance, nodes, outer, key: table.key.clone(), rules, matcher }
    }

    /// The holder, if it is in the same instance as the nodes. Paths and ids then start below it.
    fn top(&self, tree: &Tree) -> Option<NodeId> {
        Some(self.holder).filter(|&holder| tree.instance_id(holder) == self.instance)
    }

    /// The nodes of `instance` that rules mean by their ids, each with the positions of those rules.
    fn find_by_id(
        &mut self,
        tree: &Tree,
        instance: InstanceId,
        nodes: &OnceCell<NodesById>,
    ) -> HashMap<NodeId, Vec<usize>> {
        let scope = self.top(tree).filter(|_| instance == self.instance);
        let mut found = HashMap::<NodeId, Vec<usize>>::default();
        for (position, rule) in self.rules.iter_mut().enumerate() {
            let ids_lead_here = match rule.anchor {
                Some(anchor) => tree.instances[instance].holder == Some(anchor),
                None => instance == self.instance,
            };
            if ids_lead_here
                && !rule.ids.is_empty()
                && let Some(node) =
                    rule.follow_ids(nodes.get_or_init(|| tree.nodes_by_id(instance)), scope)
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
        nodes_by_id: &OnceCell<NodesById>,
        layers: &mut Layers,
    ) {
        let (mut found_by_id, top) = (self.find_by_id(tree, instance, nodes_by_id), self.top(tree));
        let nodes =
            if instance == self.instance { &self.nodes } else { &tree.instances[instance].nodes };
        for node in ids_in(nodes) {
            let mut matched = self.matcher.matches_below(tree, node, Some(self.instance), top);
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
    fn follow_ids(&mut self, nodes: &NodesById, mut scope: Option<NodeId>) -> Option<NodeId> {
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
    mismatch(tree, &tree.instances[id].nodes, &file_name(tree, id), path, matches, suggestions)
}

fn file_name(tree: &Tree, instance: InstanceId) -> String {
    quote(&tree.files[tree.instances[instance].file].document.path)
}

/// The same for any `nodes`, which the message calls `place`.
fn mismatch(
    tree: &Tree,
    nodes: &Range<NodeId>,
    place: &str,
    path: &str,
    matches: usize,
    suggestions: &mut Suggestions,
) -> Problem {
    if matches > 1 {
        let message = format!("the override matches {matches} objects in {place}");
        return Problem::error(code::AMBIGUOUS_OVERRIDE, message).help(
            "put the name of an ancestor in front, as in \"Left/Wheel\", or \"/\" for a root",
        );
    }
    let names = ids_in(nodes).filter_map(|node| tree.name(node));
    Problem::warning(code::UNMATCHED_OVERRIDE, format!("the override matches no object in {place}"))
        .help("for an object in a nested prefab, put its holder in front, as in \"Socket/Bulb\"")
        .suggest(suggestions.nearest(path, names))
}
