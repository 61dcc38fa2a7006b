//! The order of the steps of a load. This is the only code that changes the level being made.
//!
//! For each owner, [`Layers`] says which tables reach it, and a [`Builder`] makes components of
//! their properties. The driver then commits what the builder returned.

use std::any::Any;
use std::collections::BTreeSet;
use std::mem::take;
use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use super::builder::{Builder, Built, Pass};
use super::caches::Caches;
use super::editing::{self, NewEdits};
use super::instances::{
    Instantiation, InstantiationHistory, SharedComponents, check_nesting, root_salt,
};
use super::overrides::OverrideRules;
use super::rules::{self, ValueCheck};
use super::settings::Settings;
use crate::diagnostic::{Holder, Log, Problem, Severity, code};
use crate::edits::Edits;
use crate::field::NodeKey;
use crate::ids::{FileId, InstanceId, MaterialId, NodeId, OwnerId, ids_in};
use crate::layers::Layers;
use crate::level::{ColumnsBuilder, KeptWork, Level, LevelData, NewComponent, Recipe, Role};
use crate::source::Located;
use crate::tree::{FileInstance, Tree};
use crate::value::{Finding, Origin};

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

/// Loads one file, and leaves the prefabs that it places [unopened](KeptWork::unopened).
pub(super) fn scout(settings: &Arc<Settings>, recipe: Recipe) -> Level {
    load_once(settings, recipe, &Edits::new(), &[], Run::Scouting)
}

#[derive(Clone, Copy, PartialEq)]
enum Run {
    First,
    /// A file was replaced during the first run, so this one keeps the files open.
    HoldingFiles,
    Scouting,
}

fn load_once(
    settings: &Arc<Settings>,
    mut recipe: Recipe,
    edits: &Edits,
    earlier: &[&Level],
    run: Run,
) -> Level {
    let components = settings.registry.entries.len();
    // The work of another loader is of no use. A loader is known by the address of its settings.
    let loader = settings.clone() as Arc<dyn Any + Send + Sync>;
    let before = earlier.first().copied();
    let mut earlier = Vec::from_iter(earlier.iter().map(|level| &*level.data.kept));
    earlier.retain(|kept| kept.settings.as_ref().is_some_and(|other| Arc::ptr_eq(other, &loader)));
    let mut caches = Caches::new(settings, &recipe, &earlier);
    caches.files.holds_files = run == Run::HoldingFiles;
    let new_edits = NewEdits::new(edits, &mut recipe.edits, &settings.registry);
    let mut driver = Driver {
        settings,
        run,
        recipe,
        tree: Tree::default(),
        layers: Layers::default(),
        nodes: ColumnsBuilder::new(components),
        materials: ColumnsBuilder::new(components),
        scene: ColumnsBuilder::new(components),
        log: Log::default(),
        caches,
        overrides: OverrideRules::default(),
        shared: SharedComponents::default(),
        imported_files: Vec::new(),
        waiting: Vec::new(),
        unresolved: Vec::new(),
        unopened: BTreeSet::new(),
        checks: Vec::new(),
        new_edits,
        edited_owners: 0,
        is_over_limit: false,
    };
    let refused = edits.0.iter().filter_map(|edit| edit.json().err());
    driver.report_file(&driver.recipe.path.clone(), None, refused);
    if driver.open_level() {
        driver.build_everything();
        driver.report_unused_overlays(before);
    }
    driver.finish(KeptWork { settings: Some(loader), ..KeptWork::default() })
}

struct Driver<'a> {
    settings: &'a Settings,
    run: Run,

    // These become the level.
    recipe: Recipe,
    tree: Tree,
    layers: Layers,
    nodes: ColumnsBuilder<NodeId>,
    materials: ColumnsBuilder<MaterialId>,
    scene: ColumnsBuilder<()>,
    log: Log,

    // These last only as long as the load.
    caches: Caches,
    overrides: OverrideRules,
    shared: SharedComponents<'a>,
    /// The files that imported properties have brought in, each with its holder.
    imported_files: Vec<(Holder, String)>,
    /// The owners that have components for [`Pass::References`].
    waiting: Vec<Draft<'a>>,
    /// In a run-time prefab, the owners whose references found no object.
    unresolved: Vec<OwnerId>,
    unopened: BTreeSet<String>,
    checks: Vec<(OwnerId, ValueCheck)>,
    new_edits: NewEdits<'a>,
    /// How many of the owners that the program edited have been found.
    edited_owners: usize,
    /// Whether the level has too many nodes. The load has then failed, and adds no more.
    is_over_limit: bool,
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
    /// Opens the level's own file and queues it. Returns whether that worked.
    fn open_level(&mut self) -> bool {
        let Recipe { path, scene, .. } = self.recipe.clone();
        let mut located = match self.caches.files.locate_from_root(&path) {
            Ok(located) => located,
            Err(problem) => {
                self.report_file(&path, None, [problem]);
                return false;
            }
        };
        self.report_file(&located.path, None, located.warning.take());
        let file = self.open(&located, scene.as_deref(), None);
        self.recipe.path = located.path;
        let Some(file) = file else { return false };

        self.tree.queue(FileInstance {
            file,
            holder: None,
            component: None,
            nodes: NodeId::from(0)..self.caches.files.scene(file).nodes.len().into(),
            placement: None,
            salt: root_salt(&self.recipe),
        });
        self.overrides.add(&self.tree, InstanceId::LEVEL, None);
        for (id, count) in self.caches.claims.component_counts(&self.tree, file) {
            self.nodes.reserve(id, &self.settings.registry.entries[id].ty, count);
        }
        true
    }

    fn open(
        &mut self,
        file: &Located,
        scene: Option<&str>,
        holder: Option<NodeId>,
    ) -> Option<FileId> {
        let (id, problems) = self.caches.files.open(&mut self.tree, file, scene, holder);
        self.caches.claims.add_files(&self.tree);
        self.report_file(&file.path, holder, problems);
        id
    }

    /// Builds may instantiate more files, and references need them all, so this goes in rounds.
    fn build_everything(&mut self) {
        let (mut next_instance, mut next_material) = (0, 0);
        self.lay_edits(None, None);
        self.build_and_commit(Draft::new(OwnerId::Scene), Pass::Plain);
        loop {
            while next_instance < self.tree.instances.len() && !self.is_over_limit {
                self.expand(next_instance.into());
                next_instance += 1;
            }
            while next_material < self.tree.material_count() {
                let material = OwnerId::Material(next_material.into());
                self.build_and_commit(Draft::new(material), Pass::Plain);
                next_material += 1;
            }
            if self.waiting.is_empty() || self.is_over_limit {
                break;
            }
            self.caches.references.index(&self.tree);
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
        let FileInstance { file, ref nodes, .. } = self.tree.instances[instance];
        let nodes = ids_in(nodes);
        for node in self.tree.place(instance, self.caches.files.scene(file)) {
            self.report_not_finite(node);
        }
        if instance == InstanceId::LEVEL {
            self.caches.files.forget_level_scene();
        }
        // Edits name nodes by key, and a load without any is spared working the keys out.
        if !self.recipe.edits.is_empty() || !self.new_edits.is_empty() {
            nodes.clone().for_each(|node| self.apply_edits(node));
        }
        self.overrides.apply(&self.tree, instance, &mut self.layers);
        nodes.for_each(|node| self.build_node(file, node));
    }

    fn apply_edits(&mut self, node: NodeId) {
        let key = self.caches.references.keys(&self.tree)[node];
        for edit in self.new_edits.take(&self.tree, node, key) {
            editing::keep(&mut self.recipe.edits, Some(key), edit, &self.settings.registry);
        }
        self.lay_edits(Some(node), Some(key));
    }

    /// Lays the edits that are kept under `key` on a node, or on the scene.
    fn lay_edits(&mut self, node: Option<NodeId>, key: Option<NodeKey>) {
        let Some(edits) = self.recipe.edits.get(&key) else { return };
        self.layers.add_edits(node, edits);
        self.edited_owners += 1;
    }

    /// Builds a node, or copies the components of the same node in an earlier instance.
    fn build_node(&mut self, file: FileId, node: NodeId) {
        if !self.tree.alterations.is_empty() && !self.tree.follow_parent(node) {
            self.report_not_finite(node);
        }
        // The level's own file has one instance, and an overlay is for one instance.
        let may_share =
            file != FileId::LEVEL && !self.layers.has_overlay(node) && !self.tree.is_hidden(node);
        let shared_as = self.tree.gltf_id(node).filter(|_| may_share);
        if let Some(components) = shared_as.and_then(|gltf_id| self.shared.get(file, gltf_id)) {
            for component in components {
                self.nodes.push_copy(node, component);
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
        let (owner, room, site) = (draft.owner, self.room(), self.recipe.site());
        let Self { settings, ref tree, ref layers, ref mut caches, .. } = *self;
        let mut builder = Builder { settings, tree, site, caches, owner, pass, room };
        let Some(mut built) = builder.build(layers) else { return };
        draft.waits = built.waits;
        draft.is_reusable &= built.is_reusable();
        let out_of_room = built.out_of_room.take().filter(|_| !self.is_over_limit);
        self.is_over_limit |= out_of_room.is_some();

        let is_altered = built.alters() && self.alter(draft, &mut built);
        if is_altered || self.instantiate(draft, &built.instantiations) {
            // The node has changed, or the scene of its prefab has properties for it, so it starts
            // again. It will find the same problems, except for the notes, which are given once.
            draft.is_altered = is_altered;
            built.unclaimed.retain(|finding| finding.problem.details.severity == Severity::Note);
            self.report(owner, built.unclaimed);
            draft.components.clear();
            return self.build(draft, Pass::Plain);
        }
        self.report(owner, built.unclaimed);
        self.report(owner, built.findings);
        self.report(owner, out_of_room);
        if !built.checks.is_empty() {
            self.checks.extend(built.checks.into_iter().map(|check| (owner, check)));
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
        self.tree.alterations.entry(node).or_default();
        let added = self.overrides.add_below(&self.tree, node, &tables, &mut self.layers, limits);
        built.findings.extend(added.err().map(|problem| tables[0].blame(problem)));
        let Some(alteration) = built.alteration.take().filter(|_| !draft.is_altered) else {
            return false;
        };
        if !self.tree.alter(node, *alteration) {
            self.report_not_finite(node);
        }
        true
    }

    fn report_not_finite(&mut self, node: NodeId) {
        let problem = Problem::error(code::NOT_FINITE, "its transform is not finite")
            .help("look for a huge position or scale, or a rotation of all zeros");
        self.report(OwnerId::Node(node), [Finding { problem, at: None }]);
    }

    /// How many more nodes the level may have.
    fn room(&self) -> usize {
        let limit = if self.is_over_limit { 0 } else { self.settings.limits.nodes };
        limit.saturating_sub(self.tree.reserved_len())
    }

    fn commit_or_wait(&mut self, draft: Draft<'a>) {
        if draft.waits { self.waiting.push(draft) } else { self.commit(draft) }
    }

    /// Moves the components into the level.
    fn commit(&mut self, mut draft: Draft<'a>) {
        while let Some(mut component) = draft.components.pop() {
            match draft.owner {
                OwnerId::Node(node) => self.nodes.push(node, &mut component),
                OwnerId::Material(material) => self.materials.push(material, &mut component),
                OwnerId::Scene => self.scene.push((), &mut component),
            }
            self.caches.empty_lists.put_back(component);
        }
    }

    /// Queues the requested files. Returns whether the scene of one has properties for the holder.
    fn instantiate(&mut self, draft: &mut Draft<'a>, instantiations: &[Instantiation]) -> bool {
        let Some(holder) = draft.owner.node().filter(|_| !instantiations.is_empty()) else {
            return false;
        };
        let first = self.tree.instances.len();
        for group in instantiations.chunk_by(|a, b| a.component == b.component) {
            match draft.history.is_new(group) {
                Ok(true) => {
                    for instantiation in group {
                        if let Err(problem) = self.queue(holder, instantiation, &mut draft.history)
                        {
                            self.report(draft.owner, [instantiation.cause.blame(problem)]);
                        }
                    }
                }
                Ok(false) => {}
                Err(problem) => self.report(draft.owner, [group[0].cause.blame(problem)]),
            }
        }
        self.tree.instances.raw[first..].iter().any(|instance| {
            instance.top() == Some(holder)
                && self.caches.claims.scene_has_properties(&self.tree, instance.file)
        })
    }

    /// Opens the file, and reserves the ids of its nodes. `expand` places them later.
    fn queue(
        &mut self,
        holder: NodeId,
        instantiation: &Instantiation,
        history: &mut InstantiationHistory,
    ) -> Result<(), Problem> {
        let Settings { registry, limits, .. } = self.settings;
        let instance = &instantiation.instance;
        if self.is_over_limit {
            return Ok(());
        }
        let mut located = self.caches.files.locate_from_root(instance.path.as_str())?;
        if let Some(warning) = located.warning.take() {
            self.report(OwnerId::Node(holder), [instantiation.cause.blame(warning)]);
        }
        if instantiation.cause.value.as_raw().place.origin == Origin::Imported {
            let link = self.tree.prefab_chain(Some(holder)).pop();
            self.imported_files.extend(link.map(|link| (link, located.path.clone())));
        }
        check_nesting(&self.tree, holder, &located.path, limits)?;
        let is_scouting = self.run == Run::Scouting;
        let file = if is_scouting { None } else { self.open(&located, None, Some(holder)) };
        let Some(file) = file else {
            if is_scouting || self.tree.instance_id(holder) != InstanceId::LEVEL {
                self.unopened.insert(located.path);
            }
            return Ok(());
        };

        let placement = instance.placement.clone();
        let count = self.caches.files.scene(file).nodes.len() + usize::from(placement.is_some());
        let start = self.tree.reserved_len();
        let end = start + count;
        // An empty file adds no node, but its instances take memory all the same.
        if end.max(self.tree.instances.len()) > limits.nodes.min(NodeId::MOST) {
            self.is_over_limit = true;
            return Err(limits.too_many_nodes());
        }
        let path = self.caches.files.first_path(&self.tree, holder, &located.path);
        let salt = history.salt(&registry.schema(instantiation.component).key, path, instance);
        let (holder, nodes) = (Some(holder), start.into()..end.into());
        let component = Some(instantiation.component);
        let id = self.tree.queue(FileInstance { file, holder, component, nodes, placement, salt });
        self.layers.add_prefab_scene(&self.tree, id);
        self.overrides.add(&self.tree, id, instantiation.overrides.as_ref());
        Ok(())
    }

    /// `before` is the level that is being loaded again.
    fn report_unused_overlays(&mut self, before: Option<&Level>) {
        if self.is_over_limit {
            return;
        }
        let mismatches =
            self.overrides.mismatches(&self.tree, &mut self.caches.references.suggestions);
        for (holder, finding) in mismatches {
            self.report(OwnerId::Node(holder), [finding]);
        }
        let (kept, references) = (&mut self.recipe.edits, &mut self.caches.references);
        let gone = |path: &str| {
            let key = before?.find(path)?.key();
            (!references.has_key(key)).then_some(key)
        };
        let mut problems = self.new_edits.finish(&self.tree, kept, &self.settings.registry, gone);
        problems.extend((self.edited_owners < kept.len()).then(editing::object_is_gone));
        self.report_file(&self.recipe.path.clone(), None, problems);
    }

    fn finish(mut self, mut kept: KeptWork) -> Level {
        if !self.is_over_limit {
            self.log.soften_errors_in(take(&mut self.imported_files));
        }
        self.caches.builds.finish(&mut kept);
        (kept.unresolved, kept.unopened) = (self.unresolved, self.unopened);
        kept.checked = self.checks.iter().map(|(owner, _)| *owner).collect();
        let data = LevelData {
            recipe: self.recipe,
            tree: Arc::new(self.tree),
            layers: self.layers,
            nodes: self.nodes.finish(),
            materials: self.materials.finish(),
            scene: self.scene.finish(),
            files: Arc::new(self.caches.files.finish(&mut kept)),
            kept: Arc::new(kept),
            indexes: Arc::default(),
            memos: Mutex::default(),
        };
        rules::check(&self.settings.registry, data, self.checks, self.log)
    }

    fn report(&mut self, owner: OwnerId, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            let is_dangling = finding.problem.details.code == code::DANGLING_REFERENCE;
            if is_dangling && matches!(self.recipe.role, Role::Prefab) {
                self.unresolved.push(owner);
            } else {
                owner.log(&self.tree, finding, &mut self.log);
            }
        }
    }

    /// Reports problems with a file as a whole, which `holder` brought in.
    fn report_file(
        &mut self,
        path: &str,
        holder: Option<NodeId>,
        problems: impl IntoIterator<Item = Problem>,
    ) {
        for problem in problems {
            self.log.add(path, problem, |it| it.prefab_chain = self.tree.prefab_chain(holder));
        }
    }
}
