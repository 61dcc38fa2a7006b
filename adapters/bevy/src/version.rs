//! What differs between Bevy 0.19 and 0.20. The package in `adapters/bevy-0_20` builds this source
//! with the setting `bevy_0_20`.

// Which of these are used depends on the features.
#![allow(dead_code)]

use bevy::asset::meta::AssetMetaDyn;
#[cfg(feature = "render")]
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;

cfg_select! {
    bevy_0_20 => {
        pub(crate) type OnInsert<'w, 't, B> = On<'w, 't, Insert<B>>;
        pub(crate) type OnRemove<'w, 't, B> = On<'w, 't, Remove<B>>;
        #[cfg(feature = "avian")]
        pub(crate) use avian3d::prelude::JointGraph;

        /// `None` would also turn off the game's colour grading and dithering.
        #[cfg(feature = "render")]
        pub(crate) const NO_TONE_CURVE: Tonemapping = Tonemapping::Linear;

        /// Bevy gives a handle's settings only to the handle's loader.
        pub(crate) fn apply_settings_of(_: &UntypedHandle, _: &mut dyn AssetMetaDyn) {}

        /// Without this, glass shows nothing of what is behind it.
        #[cfg(feature = "render")]
        pub(crate) fn let_cameras_see_through_glass(app: &mut App) {
            // It fails if the game has required the same.
            _ = app.try_register_required_components::<Camera3d, bevy::pbr::ScreenSpaceTransmission>();
        }
    }
    _ => {
        pub(crate) type OnInsert<'w, 't, B> = On<'w, 't, Insert, B>;
        pub(crate) type OnRemove<'w, 't, B> = On<'w, 't, Remove, B>;
        #[cfg(feature = "avian")]
        pub(crate) use avian3d::dynamics::solver::joint_graph::JointGraph;

        #[cfg(feature = "render")]
        pub(crate) const NO_TONE_CURVE: Tonemapping = Tonemapping::None;

        /// Applies the settings that the game gave in code when it asked for this handle.
        pub(crate) fn apply_settings_of(handle: &UntypedHandle, meta: &mut dyn AssetMetaDyn) {
            if let Some(change) = handle.meta_transform() {
                change(meta);
            }
        }

        /// Bevy does that itself.
        pub(crate) fn let_cameras_see_through_glass(_: &mut App) {}
    }
}
