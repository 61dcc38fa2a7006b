//! Blender's amounts of light, and its colours, as Bevy has them.

use bevy::camera::Exposure;
use bevy::prelude::*;

/// How many of Bevy's units, such as lux, one of Blender's is.
///
/// It undoes Bevy's default exposure. So no camera needs another, which would also change how the
/// game's own lights look.
pub(super) fn light_scale() -> f32 {
    Exposure::default().exposure().recip()
}

pub(super) fn rgb(color: gltf_components::Color) -> Vec3 {
    Vec3::new(color.r, color.g, color.b)
}

pub(super) fn linear(color: Vec3) -> Color {
    Color::linear_rgb(color.x, color.y, color.z)
}
