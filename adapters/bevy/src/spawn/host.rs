//! Finds the level that a spawned prefab's references lead into, which is its *host*.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gltf_components::{Edits, Level, LoadError, Owner, Severity};

use crate::levels::{FindLevels, Levels, RootContent};

/// Tells a spawn that found no host when it is worth another try.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(super) struct HostChanges {
    /// How many spawns and updates there have been.
    pub(super) updates: u64,
    /// Whether a level is on its way.
    pub(super) is_loading: bool,
}

#[derive(SystemParam)]
pub(super) struct Hosts<'w, 's> {
    levels: Levels<'w, 's>,
    parents: Query<'w, 's, &'static ChildOf>,
    roots: Query<'w, 's, (), With<RootContent>>,
}

pub(super) enum SpawnError {
    /// The root is below another, which has not spawned yet.
    HostIsLoading,
    Refused(LoadError),
}

impl SpawnError {
    /// Whether the spawn lacks only objects to refer to, which no load of its own would bring.
    pub(super) fn lacks_only_targets(&self) -> bool {
        let Self::Refused(error) = self else { return true };
        let mut errors =
            error.diagnostics().iter().filter(|found| found.severity == Severity::Error);
        errors.all(|found| found.code == "dangling-reference")
    }
}

impl Hosts<'_, '_> {
    /// Makes the level of the spawn below `root`, and returns it with the root of its host.
    pub(super) fn spawn_level(
        &self,
        root: Entity,
        prefab: &Level,
        edits: &Edits,
    ) -> Result<(Level, Option<Entity>), SpawnError> {
        let scene = |host| Some(Owner::Scene(self.levels.below(host)?.spawned.level().scene()));
        let spawn = |host, owner| prefab.for_spawn(edits, owner).map(|level| (level, host));

        for above in [root].into_iter().chain(self.parents.iter_ancestors(root)) {
            if above != root && self.roots.contains(above) {
                return spawn(Some(above), scene(above)).map_err(|error| match scene(above) {
                    Some(_) => SpawnError::Refused(error),
                    None => SpawnError::HostIsLoading,
                });
            } else if let Some(node) = self.levels.node(above) {
                let host = self.levels.root_of(above);
                return spawn(host, Some(Owner::Node(node))).map_err(SpawnError::Refused);
            }
        }
        let mut tries =
            self.levels.order().iter().rev().map(|&host| spawn(Some(host), scene(host)));
        let newest = tries.next().unwrap_or_else(|| spawn(None, None));
        newest.or_else(|error| tries.find_map(Result::ok).ok_or(SpawnError::Refused(error)))
    }
}
