//! The order of the steps of a load.
//!
//! For each owner, the level's `Layers` say which tables reach it, and a [`Builder`] makes
//! components of their properties. The driver then commits what the builder returned.

use std::any::Any;
use std::mem::take;
use std::sync::Arc;

use smallvec::SmallVec;

use super::builder::{Builder, Pass};
use super::built::Built;
use super::caches::Caches;
use super::editing::NewEdits;
use super::files::Run;
use super::instances::{InstantiationHistory, SharedComponents};
use super::overrides::OverrideRules;
use super::queueing::Queue;
use super::settings::Settings;
use super::unfinished::UnfinishedLevel;
use crate::diagnostic::Severity;
use crate::edits::Edits;
use crate::ids::{FileId, InstanceId, NodeId, OwnerId, ids_in};
use crate::level::{Level, NewComponent, Recipe};
use crate::tree::FileInstance;

/// Loads as much of a level as is good, with new `edits` on top of those in the recipe. Its
/// diagnostics say what is not good. It reuses what it can of the work that made the `earlier` levels.
pub(super) fn load(
    settings: &Arc<Settings>,
    recipe: &Recipe,
    edits: &Edits,
    earlier: &[&Level],
) -> Level {
    let run = |run| load_once(settings, recipe.clone(), edits, earlier, run);
    let level = run(Run::First);
    if level.data.kept.was_interrupted { run(Run::HoldingFiles) } else { level }
}

/// Loads one file, and leaves the prefabs that it places unopened.
pub(super) fn scout(settings: &Arc<Settings>, recipe: Recipe) -> Level {
    load_once(settings, recipe, &Edits::new(), &[], Run::Scouting)
}

fn load_once(
    settings: &Arc<Settings>,
    recipe: Recipe,
    edits: &Edits,
    earlier: &[&Level],
    run: Run,
) -> Level {
    // The work of another loader is of no use. A loader is known by the address of its settings.
    let loader = settings.clone() as Arc<dyn Any + Send + Sync>;
    let before = earlier.first().copied();
    let mut earlier = Vec::from_iter(earlier.iter().map(|level| &*level.data.kept));
    earlier.retain(|kept| kept.settings.as_ref().is_some_and(|other| Arc::ptr_eq(other, &loader)));
    let mut caches = Caches::new(settings, &recipe, &earlier);
    caches.files.run = run;
    let mut level = UnfinishedLevel::new(recipe, &settings.registry);
    level.kept.settings = Some(loader);
    let mut driver = Driver {
        settings,
        new_edits: NewEdits::new(edits, &mut level, &settings.registry),
        level,
        caches,
        overrides: OverrideRules::default(),
        shared: SharedComponents::default(),
        waiting: Vec::new(),
    };
    if driver.queue().add_level() {
        driver.build_everything();
        driver.report_unused_overlays(before);
    }
    driver.level.finish(&settings.registry, driver.caches)
}

struct Driver<'a> {
    settings: &'a Settings,
    level: UnfinishedLevel,
    caches: Caches,
    overrides: OverrideRules,
    new_edits: NewEdits<'a>,
    shared: SharedComponents<'a>,
    /// The owners that have components for [`Pass::References`].
    waiting: Vec<Draft<'a>>,
}

/// An owner with the components that it has so far. They are committed when it has all of them.
struct Draft<'a> {
    owner: OwnerId,
    components: SmallVec<[NewComponent<'a>; 2]>,
    history: InstantiationHistory,
    /// Whether it has components that wait for [`Pass::References`].
    waits: bool,
    /// Whether what its components ask to change in the tree has been changed.
    is_altered: bool,
    /// Whether any other instance of its file would get the same components, and no message.
    is_reusable: bool,
}

impl Draft<'_> {
    fn new(owner: OwnerId) -> Self {
        let (components, history) = (SmallVec::new(), InstantiationHistory::default());
        Self { owner, components, history, waits: false, is_altered: false, is_reusable: true }
    }
}

impl<'a> Driver<'a> {
    /// Builds may instantiate more files, and references need them all, so this goes in rounds.
    fn build_everything(&mut self) {
        let (mut next_instance, mut next_material) = (0, 0);
        self.build_and_commit(Draft::new(OwnerId::Scene), Pass::Plain);
        loop {
            while next_instance < self.level.tree.instances.len() && !self.level.is_over_limit {
                self.expand(next_instance.into());
                next_instance += 1;
            }
            while next_material < self.level.tree.material_count() {
                let material = OwnerId::Material(next_material.into());
                self.build_and_commit(Draft::new(material), Pass::Plain);
                next_material += 1;
            }
            if self.waiting.is_empty() || self.level.is_over_limit {
                break;
            }
            self.caches.references.index(&self.level.tree);
            for draft in take(&mut self.waiting) {
                self.build_and_commit(draft, Pass::References);
            }
        }
        // Past the limit no reference is resolved, but what was built is kept for a lenient load.
        for draft in take(&mut self.waiting) {
            self.commit(draft);
        }
    }

    /// Places the nodes of a queued instance, and gives them their components.
    fn expand(&mut self, instance: InstanceId) {
        let FileInstance { file, ref nodes, .. } = self.level.tree.instances[instance];
        let nodes = ids_in(nodes);
        for node in self.level.tree.place(instance, self.caches.files.scene(file)) {
            self.level.report_not_finite(node);
        }
        if instance == InstanceId::LEVEL {
            self.caches.files.forget_level_scene();
        }
        self.new_edits.lay_on(nodes.clone(), &mut self.level, &mut self.caches.references);
        self.overrides.apply(&self.level.tree, instance, &mut self.level.layers);
        nodes.for_each(|node| self.build_node(file, node));
    }

    /// Builds a node, or copies the components of the same node in an earlier instance.
    fn build_node(&mut self, file: FileId, node: NodeId) {
        if !self.level.tree.alterations.is_empty() && !self.level.tree.follow_parent(node) {
            self.level.report_not_finite(node);
        }
        // The level's own file has one instance, and an overlay is for one instance.
        let may_share = file != FileId::LEVEL
            && !self.level.layers.has_overlay(node)
            && !self.level.tree.is_hidden(node);
        let shared_as = self.level.tree.gltf_id(node).filter(|_| may_share);
        if let Some(components) = shared_as.and_then(|gltf_id| self.shared.get(file, gltf_id)) {
            for component in components {
                self.level.nodes.push_copy(node, component);
            }
            return;
        }
        let mut draft = Draft::new(OwnerId::Node(node));
        self.build(&mut draft, Pass::Plain);
        if let Some(gltf_id) = shared_as
            && draft.is_reusable
        {
            self.shared.insert(file, gltf_id, draft.components[..].into());
        }
        self.commit_or_wait(draft);
    }

    fn build_and_commit(&mut self, mut draft: Draft<'a>, pass: Pass) {
        self.build(&mut draft, pass);
        self.commit_or_wait(draft);
    }

    /// Adds the components of `pass` to `draft`, queues what they instantiate, and reports.
    fn build(&mut self, draft: &mut Draft<'a>, pass: Pass) {
        let (owner, room, site) = (draft.owner, self.room(), self.level.recipe.site());
        let Self { settings, ref level, ref mut caches, .. } = *self;
        let mut builder = Builder { settings, tree: &level.tree, site, caches, owner, pass, room };
        let Some(mut built) = builder.build(&level.layers) else { return };
        draft.waits = built.waits;
        draft.is_reusable &= built.is_reusable();
        let out_of_room = built.out_of_room.take().filter(|_| !self.level.is_over_limit);
        self.level.is_over_limit |= out_of_room.is_some();

        let is_altered = built.alters() && self.alter(draft, &mut built);
        if is_altered || self.instantiate(draft, &built) {
            // The node has changed, or the scene of its prefab has properties for it, so it starts
            // again. It will find the same problems, except for the notes, which are given once.
            draft.is_altered = is_altered;
            built.unclaimed.retain(|finding| finding.problem.details.severity == Severity::Note);
            self.level.report(owner, built.unclaimed);
            draft.components.clear();
            return self.build(draft, Pass::Plain);
        }
        self.level.report(owner, built.unclaimed);
        self.level.report(owner, built.findings);
        self.level.report(owner, out_of_room);
        if !built.checks.is_empty() {
            self.level.checks.extend(built.checks.into_iter().map(|check| (owner, check)));
        }
        // `SmallVec::append` is much slower for so few, and their order does not count.
        while let Some(component) = built.components.pop() {
            draft.components.push(component);
        }
    }

    /// Makes the changes that a node's components ask for. Returns whether it has changed itself.
    fn alter(&mut self, draft: &Draft<'a>, built: &mut Built<'a>) -> bool {
        let Some(node) = draft.owner.node() else { return false };
        let (tables, limits) = (take(&mut built.overrides), &self.settings.limits);
        // Even with only overrides the node counts as altered, so that a spawn's edits look twice.
        self.level.tree.alterations.entry(node).or_default();
        let added = self.overrides.add_below(
            &self.level.tree,
            node,
            &tables,
            &mut self.level.layers,
            limits,
        );
        built.findings.extend(added.err().map(|problem| tables[0].blame(problem)));
        let Some(alteration) = built.alteration.take().filter(|_| !draft.is_altered) else {
            return false;
        };
        if !self.level.tree.alter(node, *alteration) {
            self.level.report_not_finite(node);
        }
        true
    }

    /// Queues the requested files. Returns whether the scene of one has properties for the holder.
    fn instantiate(&mut self, draft: &mut Draft<'a>, built: &Built<'a>) -> bool {
        let holder = draft.owner.node().filter(|_| !built.instantiations.is_empty());
        holder.is_some_and(|holder| {
            self.queue().add_all(holder, &built.instantiations, &mut draft.history)
        })
    }

    fn queue(&mut self) -> Queue<'_> {
        let Self { settings, level, caches, overrides, .. } = self;
        Queue { settings, level, caches, overrides }
    }

    /// How many more nodes the level may have.
    fn room(&self) -> usize {
        let limit = if self.level.is_over_limit { 0 } else { self.settings.limits.nodes };
        limit.saturating_sub(self.level.tree.reserved_len())
    }

    fn commit_or_wait(&mut self, draft: Draft<'a>) {
        if draft.waits { self.waiting.push(draft) } else { self.commit(draft) }
    }

    /// Moves the components into the level.
    fn commit(&mut self, mut draft: Draft<'a>) {
        while let Some(mut component) = draft.components.pop() {
            self.level.push(draft.owner, &mut component);
            self.caches.empty_lists.put_back(component);
        }
    }

    /// `before` is the level that is being loaded again.
    fn report_unused_overlays(&mut self, before: Option<&Level>) {
        if self.level.is_over_limit {
            return;
        }
        let mismatches =
            self.overrides.mismatches(&self.level.tree, &mut self.caches.references.suggestions);
        for (holder, finding) in mismatches {
            self.level.report(OwnerId::Node(holder), [finding]);
        }
        self.new_edits.finish(&mut self.level, &mut self.caches.references, before);
    }
}
