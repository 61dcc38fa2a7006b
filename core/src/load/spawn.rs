//! A prefab that a game spawns while it runs.
//!
//! Each spawn is a level: the prefab's, with the spawn's edits, and a site that its references
//! lead into. A request could make that level, and does on a reload. Here it is made much faster,
//! by sharing all of the prefab but the components that differ. Whatever that cannot do, errors
//! included, is left to a request.

use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use super::builder::{Builder, Pass};
use super::caches::Caches;
use super::claims::Claimed;
use super::editing;
use super::error::LoadError;
use super::request::Request;
use super::reuse::BuildCache;
use super::rules::{self, ValueCheck};
use super::settings::Settings;
use crate::cache::lock;
use crate::diagnostic::Log;
use crate::edits::{Edit, Edits};
use crate::hash::HashMap;
use crate::ids::{ComponentId, InstanceId, NodeId, OwnerId};
use crate::level::{Level, LevelData, Owner, Recipe, Role, Site};
use crate::tree::{PathMatcher, Tree};
use crate::value::{Member, Origin};

impl Level {
    /// The level of one spawn of this prefab: with `edits`, and with references that lead on from
    /// `parent` if the prefab cannot answer them. It has only the spawn's own warnings.
    ///
    /// [`SpawnedLevels::spawn_prefab`](crate::SpawnedLevels::spawn_prefab) calls this, and so can an
    /// adapter that keeps its own list of levels. It reads no file, unless an edit brings in
    /// another prefab or needs a mesh that was not read.
    pub fn for_spawn(&self, edits: &Edits, parent: Option<Owner<'_>>) -> Result<Self, LoadError> {
        let request = || Request::new(settings_of(self), self.into());
        let quick = if matches!(self.data.recipe.role, Role::Prefab) {
            self.share(edits, parent)
        } else {
            // A prefab has other keys than a level, so the file is loaded once more, as a prefab.
            let prefab = self.memo(|_| request().prefab().load());
            Result::as_ref(&prefab).ok().and_then(|prefab| prefab.share(edits, parent))
        };
        match quick {
            Some(level) if level.diagnostics.is_empty() => Ok(level),
            Some(level) => settings_of(self).deliver(level),
            None => request().under(parent).edit(edits).load(),
        }
    }

    /// The level of one spawn, unless that takes a whole load.
    fn share(&self, edits: &Edits, parent: Option<Owner<'_>>) -> Option<Self> {
        let prefab = &self.data;
        let role = Role::Spawn(parent.map(Site::from));
        let mut data = prefab.share(Recipe { role, ..prefab.recipe.clone() });
        if edits.is_empty() && prefab.kept.unresolved.is_empty() {
            return Some(Self { data: Arc::new(data), diagnostics: Arc::default() });
        }

        let shared = self.memo(|prefab| Mutex::new(Rebuilder::new(prefab)));
        let mut rebuilder = lock(&shared);
        let settings = rebuilder.settings.clone();
        let mut owners = SmallVec::<[OwnerId; 4]>::from_slice(&prefab.kept.unresolved);
        owners.extend_from_slice(&prefab.kept.checked);
        rebuilder.learn_paths(&prefab.tree, edits);
        for edit in &edits.0 {
            edit.json().ok()?;
            let owner = rebuilder.find(prefab, edit)?;
            let key = owner.node().map(|node| prefab.keys()[node]);
            editing::keep(&mut data.recipe.edits, key, edit, &settings.registry);
            owners.push(owner);
        }
        owners.sort_unstable();
        owners.dedup();

        let mut log = Log::default();
        let checks = rebuilder.rebuild(&mut data, &owners, &mut log)?;
        drop(rebuilder);
        Some(rules::check(&settings.registry, data, checks, log))
    }
}

/// The settings of the loader that made `level`.
fn settings_of(level: &Level) -> Arc<Settings> {
    let settings = level.data.kept.settings.clone().and_then(|any| any.downcast().ok());
    settings.expect("the driver gives each level its loader's settings")
}

/// Builds single components of one finished level again.
struct Rebuilder {
    settings: Arc<Settings>,
    caches: Caches,
    /// The one node at each path that an edit has named.
    objects: HashMap<String, NodeId>,
}

impl Rebuilder {
    fn new(level: &Level) -> Self {
        let (settings, LevelData { tree, recipe, kept, .. }) = (settings_of(level), &*level.data);
        let mut caches = Caches::new(&settings, recipe, &[kept]);
        caches.files.reopen(tree);
        caches.claims.add_files(tree);
        caches.references.index(tree);
        Self { settings, caches, objects: HashMap::default() }
    }

    /// Looks for all the paths that are new, in one pass over the nodes.
    fn learn_paths(&mut self, tree: &Tree, edits: &Edits) {
        let named =
            edits.0.iter().filter(|edit| edit.object.key().is_none() && !edit.is_for_scene());
        let paths = named.map(|edit| edit.object.name());
        let paths = Vec::from_iter(paths.filter(|path| !self.objects.contains_key(*path)));
        if paths.is_empty() {
            return;
        }
        let matcher = PathMatcher::new(paths.iter().copied());
        let mut matches = vec![SmallVec::<[NodeId; 2]>::new(); paths.len()];
        for node in tree.ids() {
            for path in matcher.matches(tree, node, Some(InstanceId::LEVEL)) {
                matches[path].push(node);
            }
        }
        let found = paths.into_iter().zip(matches).filter(|(_, nodes)| nodes.len() == 1);
        self.objects.extend(found.map(|(path, nodes)| (path.to_owned(), nodes[0])));
    }

    fn find(&self, prefab: &LevelData, edit: &Edit) -> Option<OwnerId> {
        match edit.object.key() {
            Some(key) => prefab.node_with_key(key).map(OwnerId::Node),
            None if edit.is_for_scene() => Some(OwnerId::Scene),
            None => self.objects.get(edit.object.name()).copied().map(OwnerId::Node),
        }
    }

    /// Applies the edits and the site of `level` to `owners`, which are sorted. Returns the checks
    /// that are due, or `None` if it takes a whole load: to alter nodes, to change which files are instantiated, or
    /// after an error, which may only be about a mesh that has not been read.
    fn rebuild(
        &mut self,
        level: &mut LevelData,
        owners: &[OwnerId],
        log: &mut Log,
    ) -> Option<Vec<(OwnerId, ValueCheck)>> {
        let (settings, caches) = (&*self.settings, &mut self.caches);
        let LevelData { tree, layers, recipe, kept, .. } = level;
        for owner in owners.iter().filter(|owner| !matches!(owner, OwnerId::Material(_))) {
            let key = owner.node().map(|node| caches.references.keys(tree)[node]);
            if let Some(edits) = recipe.edits.get(&key) {
                layers.add_edits(owner.node(), edits);
            }
        }

        // A cache that lasted would grow with every spawn that is unlike the others.
        caches.builds = BuildCache::new(&[], settings.registry.entries.len());
        let (site, room) = (recipe.site(), settings.limits.nodes);
        let (mut nodes, mut materials, mut scene) = (Vec::new(), Vec::new(), Vec::new());
        let mut checks = Vec::new();
        for &owner in owners {
            let mut claimed = Claimed::default();
            caches.claims.sort(tree, layers, owner, &mut claimed);
            let is_unresolved = kept.unresolved.contains(&owner);
            let is_checked = kept.checked.contains(&owner);
            let stale = stale_components(settings, &claimed.members, is_unresolved, is_checked);
            let shapes_tree = |node| {
                let is_edited =
                    claimed.members.iter().any(|it| it.value.place.origin == Origin::Edit);
                stale.iter().any(|&id| tree.holds(node, id))
                    || (is_edited && tree.alterations.contains_key(&node))
            };
            if owner.node().is_some_and(shapes_tree) {
                return None;
            }
            claimed.members.retain(|it| it.component.is_some_and(|id| stale.contains(&id)));
            // The load has reported the keys that the files have.
            for finding in claimed.findings.into_iter().filter(|it| it.origin() == Origin::Edit) {
                owner.log(tree, finding, log);
            }

            let mut builder =
                Builder { settings, tree, site, caches, owner, pass: Pass::All, room };
            let mut built = builder.build_from(&claimed.members);
            let has_failed = built.findings.iter().any(|finding| finding.problem.is_error());
            let is_wide = !built.instantiations.is_empty() || built.alters();
            if has_failed || is_wide || built.out_of_room.is_some() {
                return None;
            }
            built.findings.into_iter().for_each(|finding| owner.log(tree, finding, log));
            checks.extend(built.checks.into_iter().map(|check| (owner, check)));
            for id in stale {
                let position = built.components.iter().position(|component| component.id == id);
                let new = position.map(|position| built.components.swap_remove(position));
                let ty = &settings.registry.entries[id].ty;
                match owner {
                    OwnerId::Node(node) => nodes.push((ty, node, new)),
                    OwnerId::Material(material) => materials.push((ty, material, new)),
                    OwnerId::Scene => scene.push((ty, (), new)),
                }
            }
        }
        level.nodes.replace(&mut nodes);
        level.materials.replace(&mut materials);
        level.scene.replace(&mut scene);
        for emptied in nodes.into_iter().filter_map(|(_, _, new)| new) {
            caches.empty_lists.put_back(emptied);
        }
        Some(checks)
    }
}

/// The components of an owner that a spawn must build again: those that an edit reaches, and those
/// that may hold a reference if the owner `is_unresolved`. If the owner `is_checked` against the
/// level, it is all of them, since only a build gives the checks.
fn stale_components(
    settings: &Settings,
    members: &[Member<'_>],
    is_unresolved: bool,
    is_checked: bool,
) -> SmallVec<[ComponentId; 4]> {
    let groups = members.chunk_by(|a, b| a.component == b.component);
    let stale = |group: &[Member<'_>]| {
        let id = group[0].component?;
        let is_edited = group.iter().any(|member| member.value.place.origin == Origin::Edit);
        let entry = &settings.registry.entries[id];
        let may_refer = entry.holds_references || entry.holds_opaque;
        (is_edited || is_checked || (is_unresolved && may_refer)).then_some(id)
    };
    groups.filter_map(stale).collect()
}
