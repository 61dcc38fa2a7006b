//! How far a sun's shadows reach.

use bevy::light::{CascadeShadowConfig, CascadeShadowConfigBuilder};
use gltf_components::Level;

/// Beyond this many metres, a sun's shadows would be too coarse to be worth their cost.
const FARTHEST_SHADOWS: f32 = 1000.0;

/// How far apart a level's objects are at most, its cameras included.
pub(super) fn extent(level: &Level) -> f32 {
    let places = level.nodes().map(|node| node.world_transform().translation);
    let bounds = places.map(|it| (it, it)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    bounds.map_or(0.0, |(min, max)| min.distance(max))
}

/// Whether Bevy is built for WebGL 2. It tells that only by having one cascade there.
pub(super) fn is_webgl2() -> bool {
    CascadeShadowConfigBuilder::default().num_cascades == 1
}

/// Bevy's shadows end 150 m from the camera. In a larger level they go further.
pub(super) fn cascades(extent: f32) -> CascadeShadowConfig {
    let mut builder = CascadeShadowConfigBuilder::default();
    // A single cascade has no detail to spare. The margin is for the objects' size.
    if !is_webgl2() {
        builder.maximum_distance =
            (1.5 * extent).min(FARTHEST_SHADOWS).max(builder.maximum_distance);
    }
    builder.build()
}
