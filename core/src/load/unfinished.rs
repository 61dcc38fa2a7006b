//! A level while it is being loaded, with all that has been found wrong with it so far.

use std::sync::{Arc, Mutex};

use super::caches::Caches;
use super::rules::{self, ValueCheck};
use crate::diagnostic::{Holder, Log, Problem, code};
use crate::ids::{MaterialId, NodeId, OwnerId};
use crate::layers::Layers;
use crate::level::{ColumnsBuilder, KeptWork, Level, LevelData, NewComponent, Recipe, Role};
use crate::registry::Registry;
use crate::tree::Tree;
use crate::value::Finding;

pub(super) struct UnfinishedLevel {
    pub(super) recipe: Recipe,
    pub(super) tree: Tree,
    pub(super) layers: Layers,
    pub(super) nodes: ColumnsBuilder<NodeId>,
    materials: ColumnsBuilder<MaterialId>,
    scene: ColumnsBuilder<()>,
    pub(super) kept: KeptWork,
    pub(super) checks: Vec<(OwnerId, ValueCheck)>,
    log: Log,
    /// The files that imported properties have brought in, each with its holder.
    pub(super) imported_files: Vec<(Holder, String)>,
    /// Whether it has too many nodes. The load has then failed, and adds no more.
    pub(super) is_over_limit: bool,
}

impl UnfinishedLevel {
    pub(super) fn new(recipe: Recipe, registry: &Registry) -> Self {
        let components = registry.entries.len();
        Self {
            recipe,
            tree: Tree::default(),
            layers: Layers::default(),
            nodes: ColumnsBuilder::new(components),
            materials: ColumnsBuilder::new(components),
            scene: ColumnsBuilder::new(components),
            kept: KeptWork::default(),
            checks: Vec::new(),
            log: Log::default(),
            imported_files: Vec::new(),
            is_over_limit: false,
        }
    }

    /// Adds a component, which leaves its `value` empty.
    #[inline]
    pub(super) fn push(&mut self, owner: OwnerId, component: &mut NewComponent<'_>) {
        match owner {
            OwnerId::Node(node) => self.nodes.push(node, component),
            OwnerId::Material(material) => self.materials.push(material, component),
            OwnerId::Scene => self.scene.push((), component),
        }
    }

    pub(super) fn report(&mut self, owner: OwnerId, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            let is_dangling = finding.problem.details.code == code::DANGLING_REFERENCE;
            if is_dangling && matches!(self.recipe.role, Role::Prefab) {
                self.kept.unresolved.push(owner);
            } else {
                owner.log(&self.tree, finding, &mut self.log);
            }
        }
    }

    /// Reports problems with a file as a whole, which `holder` brought in.
    pub(super) fn report_file(
        &mut self,
        path: &str,
        holder: Option<NodeId>,
        problems: impl IntoIterator<Item = Problem>,
    ) {
        for problem in problems {
            self.log.add(path, problem, |it| it.prefab_chain = self.tree.prefab_chain(holder));
        }
    }

    pub(super) fn report_not_finite(&mut self, node: NodeId) {
        let problem = Problem::error(code::NOT_FINITE, "its transform is not finite")
            .help("look for a huge position or scale, or a rotation of all zeros");
        self.report(OwnerId::Node(node), [Finding { problem, at: None }]);
    }

    /// Runs the checks, and keeps what a reload can use of the `caches`.
    pub(super) fn finish(mut self, registry: &Registry, caches: Caches) -> Level {
        if !self.is_over_limit {
            self.log.soften_errors_in(self.imported_files);
        }
        caches.builds.finish(&mut self.kept);
        self.kept.checked = self.checks.iter().map(|(owner, _)| *owner).collect();
        let data = LevelData {
            recipe: self.recipe,
            tree: Arc::new(self.tree),
            layers: self.layers,
            nodes: self.nodes.finish(),
            materials: self.materials.finish(),
            scene: self.scene.finish(),
            files: Arc::new(caches.files.finish(&mut self.kept)),
            kept: Arc::new(self.kept),
            indexes: Arc::default(),
            memos: Mutex::default(),
        };
        rules::check(registry, data, self.checks, self.log)
    }
}
