//! What a path of names means, in an override, a reference or [`Level::find`](crate::Level::find).
//!
//! `Lamp/Bulb` is a *loose* path: a `Bulb` anywhere below a `Lamp`. `/Lamp/Pole/Bulb` is an *exact*
//! path, which names every step. A name may itself hold a `/`, and then counts as several steps.

use super::hierarchy::Tree;
use crate::hash::{HashMap, hash};
use crate::ids::{InstanceId, NodeId};
use crate::source::path::composed;

/// The form in which names are compared.
pub(super) fn name_hash(name: &str) -> u64 {
    hash(composed(name))
}

/// The form in which exact paths are compared. The default is the path of no steps.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ExactPath(u64);

impl ExactPath {
    /// This path, continued by `steps`.
    pub(super) fn join(self, steps: &str) -> Self {
        steps.split('/').fold(self, |path, step| Self(hash((path, name_hash(step)))))
    }

    /// This path, continued to `child`.
    pub(super) fn join_node(self, tree: &Tree, child: NodeId) -> Self {
        self.join(&tree.label(child))
    }
}

/// Tells which of many paths lead to a node, with one walk up from that node.
pub(crate) struct PathMatcher {
    /// A trie of the paths, read from their ends. The first entry is the empty ending.
    endings: Vec<Ending>,
    /// From an ending and the name in front of it, to that longer ending.
    longer: HashMap<(usize, u64), usize>,
    /// Each exact path, with its positions among the paths.
    exact: HashMap<ExactPath, Vec<usize>>,
    most_exact_steps: usize,
}

#[derive(Default)]
struct Ending {
    /// The positions of the paths that are this ending and no more.
    paths: Vec<usize>,
    has_longer: bool,
}

impl PathMatcher {
    pub(crate) fn new<'a>(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut endings, mut longer) = (vec![Ending::default()], HashMap::default());
        let (mut exact, mut most_exact_steps) = (HashMap::<_, Vec<_>>::default(), 0);
        for (position, path) in paths.into_iter().enumerate() {
            let mut ending = 0;
            for step in path.rsplit('/') {
                endings[ending].has_longer = true;
                ending = *longer.entry((ending, name_hash(step))).or_insert_with(|| {
                    endings.push(Ending::default());
                    endings.len() - 1
                });
            }
            endings[ending].paths.push(position);
            if let Some(steps) = path.strip_prefix('/') {
                exact.entry(ExactPath::default().join(steps)).or_default().push(position);
                most_exact_steps = most_exact_steps.max(steps.split('/').count());
            }
        }
        Self { endings, longer, exact, most_exact_steps }
    }

    /// The positions of the paths that lead to `node`. With `within`, a path starts in that
    /// instance, and must name each holder on the way from there.
    pub(crate) fn matches(
        &self,
        tree: &Tree,
        node: NodeId,
        within: Option<InstanceId>,
    ) -> Vec<usize> {
        self.matches_below(tree, node, within, None)
    }

    /// The same for paths that start below `top`, which is in that instance and above `node`.
    pub(crate) fn matches_below(
        &self,
        tree: &Tree,
        node: NodeId,
        within: Option<InstanceId>,
        top: Option<NodeId>,
    ) -> Vec<usize> {
        let Some(last) = self.lengthen(0, tree.name(node)) else { return Vec::new() };
        let loose = self.loose_endings(tree, node, last, within, top);
        let mut paths =
            Vec::from_iter(loose.iter().flat_map(|&it| &self.endings[it].paths).copied());
        let top = top.or_else(|| tree.instances[within?].top());
        paths.extend(self.exact_paths(tree, node, top).into_iter().flatten());
        paths.sort_unstable();
        paths.dedup();
        paths
    }

    /// The ending that has `name` in front of `ending`, if a path ends so.
    fn lengthen(&self, ending: usize, name: Option<&str>) -> Option<usize> {
        let longer = |ending, step| self.longer.get(&(ending, name_hash(step))).copied();
        name?.rsplit('/').try_fold(ending, longer)
    }

    fn exact_paths(&self, tree: &Tree, node: NodeId, top: Option<NodeId>) -> Option<&Vec<usize>> {
        if self.exact.is_empty() || Some(node) == top {
            return None;
        }
        // A lineage that is cut short here is already too long to match.
        let lineage = Vec::from_iter(tree.lineage(node, top).take(self.most_exact_steps + 1));
        self.exact
            .get(&lineage.iter().rfold(ExactPath::default(), |it, &next| it.join_node(tree, next)))
    }

    /// The endings that name `node` after some of its ancestors. `last` names only the node.
    fn loose_endings(
        &self,
        tree: &Tree,
        node: NodeId,
        last: usize,
        within: Option<InstanceId>,
        top: Option<NodeId>,
    ) -> Vec<usize> {
        let instance_of = |node| within.map(|_| tree.instance_id(node));
        let (mut reached, mut instance) = (vec![last], instance_of(node));
        for ancestor in tree.ancestors(node).take_while(|&ancestor| Some(ancestor) != top) {
            let is_holder = instance_of(ancestor) != instance;
            let may_grow = reached.iter().any(|&ending| self.endings[ending].has_longer);
            if !may_grow || (is_holder && instance == within) {
                break;
            }
            // A holder often shares its name with a node inside, so every reading is kept open.
            let name = tree.name(ancestor);
            let named: Vec<_> = reached.iter().filter_map(|&it| self.lengthen(it, name)).collect();
            if is_holder {
                reached.clear();
                instance = instance_of(ancestor);
            }
            reached.extend(named);
            reached.sort_unstable();
            reached.dedup();
        }
        if instance == within { reached } else { Vec::new() }
    }
}
