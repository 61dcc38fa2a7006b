//! Turning files into nodes: accepting what builds instantiate, and placing it.

use glam::Affine3A;

use super::dispatch::Pass;
use super::files::OpenFile;
use super::run::{Owner, Run};
use crate::diagnostic::{Problem, code};
use crate::document::{NONE, Span};
use crate::hash::{HashMap, hash};
use crate::level::{self, Link};
use crate::properties::{Finding, Raw};
use crate::registry::Instance;
use crate::source::path;

/// A file that a component of the node being dispatched has instantiated.
pub(super) struct Wanted<'a> {
    pub(super) entry: u32,
    pub(super) instance: Instance,
    /// The property that names the file, and its value.
    pub(super) key: String,
    pub(super) at: Raw<'a>,
    /// Where its overrides were written.
    pub(super) overrides: Option<(String, Raw<'a>)>,
}

impl<'a> Run<'a> {
    /// Queues the files, and says whether one of them has scene properties for `holder`.
    pub(super) fn instantiate(&mut self, holder: u32, wanted: &[Wanted<'a>]) -> bool {
        let (first, mut twins) = (self.data.hierarchy.instances.len(), HashMap::default());
        for group in wanted.chunk_by(|a, b| a.entry == b.entry) {
            // A holder is dispatched again once it has those properties, and then asks a second time.
            let asked = group.iter().fold(0, |all, next| hash((all, next.instance.fingerprint())));
            match self.instantiated.insert((holder, group[0].entry), asked) {
                None => group.iter().for_each(|next| {
                    if let Err(problem) = self.queue(holder, next, &mut twins) {
                        self.report_wanted(holder, next, problem);
                    }
                }),
                Some(before) if before == asked => {}
                Some(_) => self.report_wanted(holder, &group[0], too_late()),
            }
        }
        self.data.hierarchy.instances[first..].iter().any(|instance| {
            let OpenFile { document, tree, keys, .. } = &self.files[instance.file as usize];
            instance.top() == holder && !keys.pass_over(document.extras(tree.scene_extras))
        })
    }

    fn report_wanted(&mut self, holder: u32, wanted: &Wanted<'a>, problem: Problem) {
        let problem = problem.key(&wanted.key);
        self.report(Owner::Node(holder), Finding { problem, at: Some(wanted.at) });
    }

    fn queue(
        &mut self,
        holder: u32,
        wanted: &Wanted<'a>,
        twins: &mut HashMap<u64, u32>,
    ) -> Result<(), Problem> {
        let Instance { path, placement, overrides } = &wanted.instance;
        if self.over_limit {
            return Ok(());
        }
        let (path, warning) = self.locate(&path::resolve_from_root(path.as_str())?)?;
        if let Some(warning) = warning {
            self.report_wanted(holder, wanted, warning);
        }
        self.check_nesting(holder, &path)?;
        let Some(file) = self.open(&path, None, holder) else { return Ok(()) };

        let limits = &self.loader.limits;
        let (start, tree) = (self.promised_nodes(), &self.files[file as usize].tree);
        let end = start + tree.branches.len() + usize::from(placement.is_some());
        // An empty file adds no node, but its instances take memory all the same.
        if end.max(self.data.hierarchy.instances.len()) > limits.nodes.min(NONE as usize) {
            self.over_limit = true;
            return Err(limits.too_many_nodes());
        }

        let hierarchy = &mut self.data.hierarchy;
        let instance = hierarchy.instances.len() as u32;
        if !tree.scene_extras.is_empty() {
            let heir = if placement.is_some() { start as u32 } else { holder };
            self.data.held_scenes.entry(heir).or_default().push(instance);
        }
        let key = &self.loader.registry.entries[wanted.entry as usize].schema.key;
        let likeness = hash((key, &path, placement.as_ref().map(|placement| &placement.name)));
        let salt =
            hash((likeness, *twins.entry(likeness).and_modify(|count| *count += 1).or_default()));
        hierarchy.instances.push(level::Instance {
            file,
            holder,
            nodes: start as u32..end as u32,
            placement: placement.clone(),
            salt,
        });

        let outer = hierarchy.link(holder).instance;
        let own =
            self.read_overrides(overrides, wanted.overrides.clone(), wanted.at, holder, instance);
        self.overlays.inherit(Some(outer), own);
        Ok(())
    }

    /// Nodes that are placed or queued.
    pub(super) fn promised_nodes(&self) -> usize {
        self.data.hierarchy.instances.last().map_or(0, |last| last.nodes.end as usize)
    }

    fn check_nesting(&self, holder: u32, path: &str) -> Result<(), Problem> {
        let hierarchy = &self.data.hierarchy;
        let around = || hierarchy.outwards(holder).map(|node| &*hierarchy.file(node).document.path);
        if let Some(length) = around().position(|outer| outer == path) {
            let mut cycle: Vec<_> = [path].into_iter().chain(around().take(length + 1)).collect();
            cycle.reverse();
            let message = format!("a file instantiates itself: {}", cycle.join(" -> "));
            return Err(Problem::error(code::PREFAB_CYCLE, message));
        }
        let limit = self.loader.limits.prefab_depth;
        if around().count() > limit {
            return Err(Problem::limit("the nesting of prefabs", limit, "prefab_depth"));
        }
        Ok(())
    }

    /// Places the nodes of a queued instance, and builds their components.
    pub(super) fn expand(&mut self, instance: usize) {
        self.place(instance);
        self.match_overlays(instance);
        let level::Instance { file, ref nodes, .. } = self.data.hierarchy.instances[instance];
        for node in nodes.clone() {
            if self.has_properties(file as usize, node) {
                self.build_node(file as usize, node);
            }
        }
    }

    fn place(&mut self, index: usize) {
        let hierarchy = &mut self.data.hierarchy;
        let instance = &hierarchy.instances[index];
        let (file, mut top, count) =
            (instance.file as usize, instance.holder, instance.nodes.len());
        let placement = instance.placement.as_ref().map(|placement| placement.transform);
        hierarchy.links.reserve(count);
        hierarchy.worlds.reserve(count);

        let mut broken = Vec::new();
        let mut add = |hierarchy: &mut level::Hierarchy, source, parent, local: Affine3A| {
            let mut world = hierarchy.world(parent) * local;
            if !world.is_finite() {
                broken.push(hierarchy.len());
                world = hierarchy.world(parent);
            }
            hierarchy.links.push(Link { instance: index as u32, source, parent });
            hierarchy.worlds.push(world.to_cols_array());
        };
        if let Some(local) = placement {
            add(hierarchy, NONE, top, local);
            top = hierarchy.len() - 1;
        }
        let (first, lists) = (hierarchy.len(), &self.files[file].document.lists);
        for branch in &self.files[file].tree.branches {
            let parent = if branch.parent == NONE { top } else { first + branch.parent };
            add(
                hierarchy,
                branch.node,
                parent,
                lists.transform(&lists.nodes[branch.node as usize]),
            );
        }

        for node in broken {
            let problem = Problem::error(code::NOT_FINITE, "its transform is not finite")
                .help("look for a huge position or scale, or a rotation of all zeros");
            self.report(Owner::Node(node), Finding { problem, at: None });
        }
    }

    /// A node of a prefab is built once, and copied for as long as nothing sets an instance apart.
    fn build_node(&mut self, file: usize, node: u32) {
        let source = self.data.hierarchy.link(node).source as usize;
        let open = &self.files[file];
        let Some(&known) = open.built.get(source).filter(|_| !self.overlays.reach(node)) else {
            self.dispatch(Owner::Node(node), Pass::Plain);
            return;
        };
        if let Some(rows) = known {
            for &(entry, row) in &open.rows[rows.range()] {
                self.columns[0][entry as usize]
                    .iter_mut()
                    .for_each(|column| column.push_copy(node, row as usize));
            }
        } else if self.dispatch(Owner::Node(node), Pass::Plain) {
            let open = &mut self.files[file];
            let start = open.rows.len();
            open.rows.extend(&self.scratch.built);
            open.built[source] = Some(Span::new(start, open.rows.len()));
        }
    }
}

fn too_late() -> Problem {
    let message = "the scene of a file that it brings in would change how that file is brought in, \
                   which has no effect";
    Problem::warning(code::UNUSED_FIELD, message)
        .help("set those properties on this object instead")
}
