//! The systems that poll the roots.

use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;

use super::host::HostChanges;
use super::root::{LevelRoot, PrefabRoot};
use super::state::{RootContext, RootState, Wanted};
use crate::levels::LevelOrder;

/// The systems that spawn and update levels, in Bevy's `SpawnScene` schedule.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LevelSystems;

pub(crate) fn build(app: &mut App) {
    app.init_resource::<HostChanges>().init_resource::<LevelOrder>();
}

/// Levels go first, so that a prefab finds one that arrives in the same frame.
pub(crate) fn poll_roots() -> ScheduleConfigs<ScheduleSystem> {
    (poll::<LevelRoot>, note_loading_levels, poll::<PrefabRoot>).chain()
}

fn poll<R: Component>(mut roots: Query<(Entity, Ref<R>, &mut RootState)>, mut driver: RootContext)
where
    for<'a> &'a R: Into<Wanted>,
{
    for (root, wanted, mut state) in &mut roots {
        if wanted.is_changed() || state.must_reset {
            state.want(root, wanted.into_inner().into(), &mut driver);
        }
        state.poll(root, &mut driver);
    }
}

fn note_loading_levels(
    levels: Query<&RootState, With<LevelRoot>>,
    mut changes: ResMut<HostChanges>,
) {
    changes.is_loading = levels.iter().any(RootState::is_loading);
}
