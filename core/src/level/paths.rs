//! Which of many paths of names lead to a node.

use super::hierarchy::Hierarchy;
use crate::document::NONE;
use crate::hash::HashMap;

/// Paths that share their endings, so that one walk up from a node tries them all.
pub(crate) struct Paths<'a> {
    /// The first is the empty ending.
    endings: Vec<Ending>,
    /// From an ending and the step in front of it, to that longer ending.
    longer: HashMap<(usize, &'a str), usize>,
}

#[derive(Default)]
struct Ending {
    /// The paths that have no more steps than this.
    whole: Vec<usize>,
    has_longer: bool,
}

impl<'a> Paths<'a> {
    pub(crate) fn new(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut endings, mut longer) = (vec![Ending::default()], HashMap::default());
        for (index, path) in paths.into_iter().enumerate() {
            let mut ending = 0;
            for step in path.rsplit('/') {
                endings[ending].has_longer = true;
                ending = *longer.entry((ending, step)).or_insert_with(|| {
                    endings.push(Ending::default());
                    endings.len() - 1
                });
            }
            endings[ending].whole.push(index);
        }
        Self { endings, longer }
    }

    /// The positions of the paths that name `node`, after some of its ancestors in order, or after
    /// a `/` and all of them. With `within`, a path starts in that instance, and must name each
    /// holder on the way from there.
    pub(crate) fn leading_to(
        &self,
        hierarchy: &Hierarchy,
        node: u32,
        within: Option<u32>,
    ) -> Vec<usize> {
        let Some(last) = self.before(0, hierarchy.name(node)) else { return Vec::new() };
        let top = within.map_or(NONE, |instance| hierarchy.instances[instance as usize].top());
        let mut reached = self.loosely(hierarchy, node, last, within);
        reached.extend(self.exactly(hierarchy, node, last, top).filter(|_| node != top));
        let whole = reached.into_iter().flat_map(|ending| &self.endings[ending].whole);
        let mut paths: Vec<usize> = whole.copied().collect();
        paths.sort_unstable();
        paths.dedup();
        paths
    }

    /// A name may itself hold a `/`, and is then several steps.
    fn before(&self, ending: usize, name: Option<&str>) -> Option<usize> {
        name?.rsplit('/').try_fold(ending, |ending, step| self.longer.get(&(ending, step)).copied())
    }

    fn exactly(&self, hierarchy: &Hierarchy, node: u32, last: usize, top: u32) -> Option<usize> {
        let mut above = hierarchy.ancestors(node).take_while(|&ancestor| ancestor != top);
        let all = above.try_fold(last, |ending, next| self.before(ending, hierarchy.name(next)))?;
        self.before(all, Some(""))
    }

    fn loosely(
        &self,
        hierarchy: &Hierarchy,
        node: u32,
        last: usize,
        within: Option<u32>,
    ) -> Vec<usize> {
        let instance_of = |node| within.map(|_| hierarchy.link(node).instance);
        let (mut reached, mut instance) = (vec![last], instance_of(node));
        for ancestor in hierarchy.ancestors(node) {
            let is_holder = instance_of(ancestor) != instance;
            let may_grow = reached.iter().any(|&ending| self.endings[ending].has_longer);
            if !may_grow || (is_holder && instance == within) {
                break;
            }
            // A holder often shares its name with a node inside, so every reading is kept open.
            let name = hierarchy.name(ancestor);
            let named: Vec<_> = reached.iter().filter_map(|&it| self.before(it, name)).collect();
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
