//! What the builds of one level remember from one owner to the next.

use std::sync::Arc;

use super::claims::Claims;
use super::files::FileCache;
use super::references::References;
use super::reuse::{BuildCache, HolderCache};
use super::settings::Settings;
use crate::ids::{ComponentId, IdVec};
use crate::level::{ComponentType, KeptBuild, KeptWork, NewComponent, Recipe, Values};

/// All that building may change. None of it becomes a node or a component of the level.
pub(super) struct Caches {
    pub(super) files: FileCache,
    pub(super) claims: Claims,
    pub(super) references: References,
    pub(super) builds: BuildCache,
    pub(super) holders: HolderCache,
    pub(super) empty_lists: SpareLists,
}

impl Caches {
    /// Starts from the work that made the `earlier` levels.
    pub(super) fn new(settings: &Arc<Settings>, recipe: &Recipe, earlier: &[&KeptWork]) -> Self {
        let components = settings.registry.entries.len();
        Self {
            files: FileCache::new(settings, recipe, earlier),
            claims: Claims::new(settings.clone()),
            references: References::default(),
            builds: BuildCache::new(earlier, components),
            holders: HolderCache::new(components),
            empty_lists: SpareLists((0..components).map(|_| None).collect()),
        }
    }
}

/// For each component, an empty list to build it into. Reusing those saves an allocation a build.
pub(super) struct SpareLists(IdVec<ComponentId, Option<Box<dyn Values>>>);

impl SpareLists {
    pub(super) fn take(&mut self, id: ComponentId, ty: &ComponentType) -> Box<dyn Values> {
        self.0[id].take().unwrap_or_else(|| (ty.new_values)(1))
    }

    /// Makes a copy of an earlier build, in one of the lists.
    pub(super) fn copy<'a>(
        &mut self,
        id: ComponentId,
        ty: &'a Arc<ComponentType>,
        kept: &KeptBuild,
    ) -> NewComponent<'a> {
        let mut value = self.take(id, ty);
        kept.value.copy_into(0, &mut *value);
        NewComponent { id, ty, value, fingerprint: kept.fingerprint }
    }

    /// Keeps the list of a component that has been moved into a column.
    pub(super) fn put_back(&mut self, emptied: NewComponent<'_>) {
        self.0[emptied.id] = Some(emptied.value);
    }
}
