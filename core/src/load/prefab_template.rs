//! A prefab that a game spawns while it runs.
//!
//! Each spawn is a level: the template's, with the spawn's overrides as edits, and a site that its
//! references lead into. A load could make that level, and does on a reload. Here it is made much
//! faster, by sharing all of the template but the components that differ.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use super::builder::{Builder, Pass};
use super::caches::Caches;
use super::claims::Claimed;
use super::driver;
use super::loader::{LoadError, Loader, add_edit, refuse_errors, request};
use super::overrides::only_match;
use super::prefab_spawn::PrefabSpawn;
use super::reuse::BuildCache;
use super::rules::{self, ValueCheck};
use super::settings::Settings;
use crate::cache::lock;
use crate::diagnostic::{Log, Problem};
use crate::hash::HashMap;
use crate::ids::{ComponentId, NodeId, OwnerId};
use crate::level::{Level, LevelData, LoadRequest, Role, Site};
use crate::value::{Member, Origin};

impl Loader {
    /// Loads a prefab to [spawn](crate::SpawnedLevels::spawn_prefab) while the game runs.
    ///
    /// A reference to an object that is not in the file is no error yet. Each spawn looks for that
    /// object in the level that it goes into.
    pub fn load_prefab(&self, path: impl AsRef<Path>) -> Result<PrefabTemplate, LoadError> {
        let request = LoadRequest { role: Role::Template, ..request(path.as_ref(), None) };
        let level = refuse_errors(driver::load(&self.settings, request, &[]))?;
        let rebuilder = Arc::new(Mutex::new(Rebuilder::new(&self.settings, &level)));
        Ok(PrefabTemplate { settings: self.settings.clone(), level, rebuilder })
    }
}

/// A prefab that is loaded and ready to be spawned any number of times. It is cheap to clone.
#[derive(Clone)]
pub struct PrefabTemplate {
    settings: Arc<Settings>,
    level: Level,
    rebuilder: Arc<Mutex<Rebuilder>>,
}

impl PrefabTemplate {
    /// The prefab as its files have it, with their warnings. It lacks the components that refer to
    /// objects outside it.
    pub fn level(&self) -> &Level {
        &self.level
    }

    /// The level of one spawn.
    pub(crate) fn level_for(
        &self,
        spawn: &PrefabSpawn,
        site: Option<Site>,
    ) -> Result<Level, LoadError> {
        let (template, settings) = (&self.level.data, &self.settings);
        let mut request = LoadRequest { role: Role::Spawn(site), ..template.request.clone() };
        if spawn.overrides.is_empty() && template.kept.unresolved.is_empty() {
            let data = Arc::new(template.share(request));
            return Ok(Level { data, diagnostics: Arc::default() });
        }

        let mut rebuilder = lock(&self.rebuilder);
        let mut owners = SmallVec::<[OwnerId; 4]>::from_slice(&template.kept.unresolved);
        owners.extend_from_slice(&template.kept.checked);
        for it in &spawn.overrides {
            let node = rebuilder.find(template, &it.object).map_err(|it| self.error(it))?;
            let edits = request.edits.entry(template.keys()[node]).or_default();
            add_edit(edits, &it.key, it.value.clone(), &settings.registry);
            owners.push(OwnerId::Node(node));
        }
        owners.sort_unstable();
        owners.dedup();

        let (mut data, mut log) = (template.share(request), Log::default());
        let checks = rebuilder.rebuild(settings, &mut data, &owners, &mut log);
        drop(rebuilder);
        refuse_errors(match checks {
            Some(checks) => rules::check(&settings.registry, data, checks, log),
            None => driver::load(settings, data.request, &[&self.level]),
        })
    }

    /// The error for a problem with a spawn as a whole.
    pub(crate) fn error(&self, problem: Problem) -> LoadError {
        LoadError::new(&self.level, problem)
    }
}

impl fmt::Debug for PrefabTemplate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PrefabTemplate").field(&self.level).finish()
    }
}

/// Builds single components of one finished level again.
struct Rebuilder {
    caches: Caches,
    /// The node at each path that an override has named.
    objects: HashMap<String, NodeId>,
}

impl Rebuilder {
    fn new(settings: &Arc<Settings>, level: &Level) -> Self {
        let LevelData { tree, request, kept, .. } = &*level.data;
        let mut caches = Caches::new(settings, request, &[kept]);
        caches.files.reopen(tree);
        caches.claims.add_files(tree);
        caches.references.index(tree);
        Self { caches, objects: HashMap::default() }
    }

    fn find(&mut self, level: &LevelData, path: &str) -> Result<NodeId, Problem> {
        if let Some(&known) = self.objects.get(path) {
            return Ok(known);
        }
        let node = only_match(&level.tree, path)?;
        self.objects.insert(path.to_owned(), node);
        Ok(node)
    }

    /// Applies the edits and the site of `level` to `owners`, which are sorted. Returns the checks
    /// that are due, or `None` if it takes a whole load: to change which files are instantiated, or
    /// after an error, which may only be about a mesh that has not been read.
    fn rebuild(
        &mut self,
        settings: &Settings,
        level: &mut LevelData,
        owners: &[OwnerId],
        log: &mut Log,
    ) -> Option<Vec<(OwnerId, ValueCheck)>> {
        let caches = &mut self.caches;
        let LevelData { tree, layers, request, kept, .. } = level;
        for node in owners.iter().filter_map(|owner| owner.node()) {
            if let Some(edits) = request.edits.get(&caches.references.keys(tree)[node]) {
                layers.add_edits(node, edits);
            }
        }

        // A cache that lasted would grow with every spawn that is unlike the others.
        caches.builds = BuildCache::new(&[], settings.registry.entries.len());
        let (site, room) = (request.site(), settings.limits.nodes);
        let (mut nodes, mut materials, mut scene) = (Vec::new(), Vec::new(), Vec::new());
        let mut checks = Vec::new();
        for &owner in owners {
            let mut claimed = Claimed::default();
            caches.claims.sort(tree, layers, owner, &mut claimed);
            let is_unresolved = kept.unresolved.contains(&owner);
            let is_checked = kept.checked.contains(&owner);
            let stale = stale_components(settings, &claimed.members, is_unresolved, is_checked);
            if owner.node().is_some_and(|node| stale.iter().any(|&id| tree.holds(node, id))) {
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
            if has_failed || !built.requests.is_empty() || built.out_of_room.is_some() {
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
            caches.spares.put_back(emptied);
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
