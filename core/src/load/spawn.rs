//! A prefab that a game spawns while it runs.
//!
//! Each spawn is a level: the prefab's, with the spawn's edits, and a site that its references
//! lead into. A request could make that level, and does on a reload. Here it is made much faster,
//! by sharing all of the prefab but the components that differ. Whatever that cannot do, errors
//! included, is left to a request.

use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use super::builder::{Builder, Pass};
use super::built::Built;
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
use crate::ids::{InstanceId, NodeId, OwnerId};
use crate::level::{Level, LevelData, Owner, Recipe, Role, Site};
use crate::registry::Entry;
use crate::tree::{PathMatcher, Tree};
use crate::value::Origin;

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
        let mut owners = SmallVec::<[OwnerId; 4]>::new();
        for edit in &edits.0 {
            edit.json()?;
            let owner = rebuilder.find(prefab, edit).or_else(|| {
                rebuilder.learn_paths(&prefab.tree, edits);
                rebuilder.find(prefab, edit)
            })?;
            editing::add(data.layers.edits_mut(owner.node()), edit, &settings.registry);
            owners.push(owner);
        }
        prefab
            .kept
            .unresolved
            .iter()
            .chain(&prefab.kept.checked)
            .for_each(|&owner| owners.push(owner));
        if owners.len() > 1 {
            owners.sort_unstable();
            owners.dedup();
        }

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
    #[cold]
    fn new(level: &Level) -> Self {
        let (settings, LevelData { tree, recipe, kept, .. }) = (settings_of(level), &*level.data);
        let mut caches = Caches::new(&settings, recipe, &[kept]);
        caches.builds = BuildCache::new(&[], settings.registry.entries.len());
        caches.files.reopen(tree);
        caches.claims.add_files(tree);
        caches.references.index(tree);
        Self { settings, caches, objects: HashMap::default() }
    }

    /// Looks for all the paths that are new, in one pass over the nodes.
    #[cold]
    fn learn_paths(&mut self, tree: &Tree, edits: &Edits) {
        let named =
            edits.0.iter().filter(|edit| edit.object.key().is_none() && !edit.is_for_scene());
        let paths = named.map(|edit| edit.object.name());
        let paths = Vec::from_iter(paths.filter(|path| !self.objects.contains_key(*path)));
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

    /// Builds what the edits and the site of `level` change on `owners`, which are sorted. Returns the checks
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
        // A cache that lasted would grow with every spawn that is unlike the others.
        caches.builds.clear();
        let (site, room) = (recipe.site(), settings.limits.nodes);
        let (mut nodes, mut materials, mut scene) =
            (SmallVec::<[_; 2]>::new(), Vec::new(), Vec::new());
        let mut checks = Vec::new();
        for &owner in owners {
            let mut claimed = Claimed::default();
            caches.claims.sort(tree, layers, owner, &mut claimed);
            // The load has reported the keys that the files have.
            for finding in claimed.findings.into_iter().filter(|it| it.origin() == Origin::Edit) {
                owner.log(tree, finding, log);
            }
            let is_altered = owner.node().is_some_and(|node| tree.alterations.contains_key(&node));
            let is_unresolved = kept.unresolved.contains(&owner);
            // Only a build gives the checks of values, so such an owner is built whole.
            let is_checked = kept.checked.contains(&owner);

            for members in claimed.members.chunk_by(|a, b| a.component == b.component) {
                let id = members[0].component?;
                let Entry { ty, holds_references, holds_opaque, .. } =
                    &settings.registry.entries[id];
                let is_edited = members.iter().any(|it| it.value.place.origin == Origin::Edit);
                let may_refer = *holds_references || *holds_opaque;
                if !(is_edited || is_checked || (is_unresolved && may_refer)) {
                    continue;
                }
                if (is_edited && is_altered)
                    || owner.node().is_some_and(|node| tree.holds(node, id))
                {
                    return None;
                }

                let mut builder =
                    Builder { settings, tree, site, caches, owner, pass: Pass::All, room };
                let mut built = builder.build_from(members);
                if !built.is_reusable() {
                    take_remarks(&mut built, owner, tree, &mut checks, log)?;
                }
                let new = built.components.pop();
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
        while let Some((.., emptied)) = nodes.pop() {
            emptied.into_iter().for_each(|emptied| caches.empty_lists.put_back(emptied));
        }
        Some(checks)
    }
}

/// Takes the warnings and the checks of a build. Returns `None` if it takes a whole load.
#[cold]
fn take_remarks(
    built: &mut Built<'_>,
    owner: OwnerId,
    tree: &Tree,
    checks: &mut Vec<(OwnerId, ValueCheck)>,
    log: &mut Log,
) -> Option<()> {
    let has_failed = built.findings.iter().any(|finding| finding.problem.is_error());
    let is_wide = !built.instantiations.is_empty() || built.alters();
    if has_failed || is_wide || built.out_of_room.is_some() {
        return None;
    }
    built.findings.drain(..).for_each(|finding| owner.log(tree, finding, log));
    checks.extend(built.checks.drain(..).map(|check| (owner, check)));
    Some(())
}
