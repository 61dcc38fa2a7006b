//! Keeps the lamps of every cluster within the room that WebGL 2 has for them.
//!
//! Bevy makes its clusters coarser only in the frame after they overflowed, and then finer again.
//! Under five lamps that reach far, the bottom of every second frame would be black.

use bevy::light::cluster::{ClusterConfig, ClusterZConfig};
use bevy::prelude::*;

use super::budget::LightBudget;

/// How many pairs of a cluster and a lamp there is room for.
const MOST_PAIRS: usize = 16_384;
/// WebGL 2 draws no more lamps than this.
const MOST_LAMPS: usize = 204;
const USUAL_TOTAL: u32 = 4096;
const USUAL_SLICES: u32 = 24;

/// The number of clusters that a camera was last given.
#[derive(Component)]
pub(super) struct GivenTotal(u32);

type CameraData<'a> = (Entity, Option<&'a ClusterConfig>, Option<&'a GivenTotal>);
type IsLamp = Or<(With<PointLight>, With<SpotLight>)>;

pub(super) fn fit_clusters(
    budget: Res<LightBudget>,
    cameras: Query<CameraData<'_>, With<Camera3d>>,
    lamps: Query<(), IsLamp>,
    mut commands: Commands,
) {
    let lamps = if budget.webgl2 { lamps.count().clamp(1, MOST_LAMPS) } else { 1 };
    let total = USUAL_TOTAL.min((MOST_PAIRS / lamps) as u32);
    for (camera, config, given) in &cameras {
        let given = given.map_or(USUAL_TOTAL, |given| given.0);
        let is_ours = matches!(
            config.copied().unwrap_or_default(),
            ClusterConfig::FixedZ { total, z_slices: USUAL_SLICES, .. } if total == given
        );
        if is_ours && given != total {
            let (z_slices, z_config) = (USUAL_SLICES, ClusterZConfig::default());
            let config =
                ClusterConfig::FixedZ { total, z_slices, z_config, dynamic_resizing: true };
            commands.entity(camera).try_insert((config, GivenTotal(total)));
        }
    }
}
