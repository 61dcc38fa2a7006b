//! Bringing files into a level: its own, and those that its holders ask for.
//!
//! Each is opened, and an instance of it is *queued*, which reserves the ids of its nodes. The
//! driver places and builds those later, so prefabs inside prefabs need no recursion.

use super::caches::Caches;
use super::files::Run;
use super::instances::{Instantiation, InstantiationHistory, check_nesting, root_salt};
use super::overrides::OverrideRules;
use super::settings::Settings;
use super::unfinished::UnfinishedLevel;
use crate::diagnostic::Problem;
use crate::ids::{FileId, InstanceId, NodeId, OwnerId};
use crate::level::Recipe;
use crate::source::Located;
use crate::tree::FileInstance;
use crate::value::Origin;

/// What queueing an instance needs.
pub(super) struct Queue<'a> {
    pub(super) settings: &'a Settings,
    pub(super) level: &'a mut UnfinishedLevel,
    pub(super) caches: &'a mut Caches,
    pub(super) overrides: &'a mut OverrideRules,
}

impl Queue<'_> {
    /// Opens the level's own file and queues it. Returns whether that worked.
    pub(super) fn add_level(&mut self) -> bool {
        let Recipe { path, scene, .. } = self.level.recipe.clone();
        let mut located = match self.caches.files.locate_from_root(&path) {
            Ok(located) => located,
            Err(problem) => {
                self.level.report_file(&path, None, [problem]);
                return false;
            }
        };
        self.level.report_file(&located.path, None, located.warning.take());
        let file = self.open(&located, scene.as_deref(), None);
        self.level.recipe.path = located.path.to_string();
        let Some(file) = file else { return false };

        self.level.tree.queue(FileInstance {
            file,
            holder: None,
            component: None,
            nodes: NodeId::from(0)..self.caches.files.scene(file).nodes.len().into(),
            placement: None,
            salt: root_salt(&self.level.recipe),
        });
        self.overrides.add(&self.level.tree, InstanceId::LEVEL, None);
        for (id, count) in self.caches.claims.component_counts(&self.level.tree, file) {
            self.level.nodes.reserve(id, &self.settings.registry.entries[id].ty, count);
        }
        true
    }

    fn open(
        &mut self,
        file: &Located,
        scene: Option<&str>,
        holder: Option<NodeId>,
    ) -> Option<FileId> {
        let (id, problems) = self.caches.files.open(&mut self.level.tree, file, scene, holder);
        self.caches.claims.add_files(&self.level.tree);
        self.level.report_file(&file.path, holder, problems);
        id
    }

    /// Queues the requested files. Returns whether the scene of one has properties for the holder.
    pub(super) fn add_all(
        &mut self,
        holder: NodeId,
        instantiations: &[Instantiation],
        history: &mut InstantiationHistory,
    ) -> bool {
        let (owner, first) = (OwnerId::Node(holder), self.level.tree.instances.len());
        for group in instantiations.chunk_by(|a, b| a.component == b.component) {
            match history.is_new(group) {
                Ok(true) => {
                    for instantiation in group {
                        if let Err(problem) = self.add(holder, instantiation, history) {
                            self.level.report(owner, [instantiation.cause.blame(problem)]);
                        }
                    }
                }
                Ok(false) => {}
                Err(problem) => self.level.report(owner, [group[0].cause.blame(problem)]),
            }
        }
        self.level.tree.instances.raw[first..].iter().any(|instance| {
            instance.top() == Some(holder)
                && self.caches.claims.scene_has_properties(&self.level.tree, instance.file)
        })
    }

    fn add(
        &mut self,
        holder: NodeId,
        instantiation: &Instantiation,
        history: &mut InstantiationHistory,
    ) -> Result<(), Problem> {
        let Settings { registry, limits, .. } = self.settings;
        let instance = &instantiation.instance;
        if self.level.is_over_limit {
            return Ok(());
        }
        let mut located = self.caches.files.locate_from_root(instance.path.as_str())?;
        if let Some(warning) = located.warning.take() {
            self.level.report(OwnerId::Node(holder), [instantiation.cause.blame(warning)]);
        }
        if instantiation.cause.value.as_raw().place.origin == Origin::Imported {
            let link = self.level.tree.prefab_chain(Some(holder)).pop();
            self.level.imported_files.extend(link.map(|link| (link, located.path.to_string())));
        }
        check_nesting(&self.level.tree, holder, &located.path, limits)?;
        let is_scouting = self.caches.files.run == Run::Scouting;
        let file = if is_scouting { None } else { self.open(&located, None, Some(holder)) };
        let Some(file) = file else {
            if is_scouting || self.level.tree.instance_id(holder) != InstanceId::LEVEL {
                self.level.kept.unopened.insert(located.path.to_string());
            }
            return Ok(());
        };

        let placement = instance.placement.clone();
        let count = self.caches.files.scene(file).nodes.len() + usize::from(placement.is_some());
        let start = self.level.tree.reserved_len();
        let end = start + count;
        // An empty file adds no node, but its instances take memory all the same.
        if end.max(self.level.tree.instances.len()) > limits.nodes.min(NodeId::MOST) {
            self.level.is_over_limit = true;
            return Err(limits.too_many_nodes());
        }
        let path = self.caches.files.first_path(&self.level.tree, holder, &located.path);
        let salt = history.salt(&registry.schema(instantiation.component).key, path, instance);
        let (holder, nodes) = (Some(holder), start.into()..end.into());
        let component = Some(instantiation.component);
        let id =
            self.level.tree.queue(FileInstance { file, holder, component, nodes, placement, salt });
        self.level.layers.add_prefab_scene(&self.level.tree, id);
        self.overrides.add(&self.level.tree, id, instantiation.overrides.as_ref());
        Ok(())
    }
}
