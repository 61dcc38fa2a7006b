use std::fmt;
use std::sync::Arc;

use bevy::gltf::extensions::GltfExtensionHandlers;
use bevy::prelude::*;
use bevy::tasks::block_on;
use gltf_components::{Loader, Registry};
use gltf_components_std::physics::{Physics, Surface};
use gltf_components_std::{prefab::Prefab, sound::Sound, spline::Spline};

use crate::build::Recipe;
use crate::file::FileLoader;
use crate::looks::MarkNodes;
use crate::meta::MetaCheck;
use crate::sync::{SharedBuilds, advance_builds, clear_removed_roots};
use crate::{BindComponents, LevelFile};

/// Makes [`LevelRoot`](crate::LevelRoot) work. Add it after Bevy's `AssetPlugin`.
///
/// It binds the built-in components, each as an [`Authored`](crate::Authored).
pub struct LevelPlugin(Recipe);

/// The systems that spawn and update levels, in Bevy's `SpawnScene` schedule.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LevelSystems;

impl LevelPlugin {
    /// Builds the components of this registry.
    pub fn new(registry: Registry) -> Self {
        Self(Recipe { registry, configure: Arc::new(|loader| loader) })
    }

    /// Sets the options of every loader, as in `|loader| loader.ignore_keys(["mask"])`.
    #[must_use]
    pub fn loader(self, configure: impl Fn(Loader) -> Loader + Send + Sync + 'static) -> Self {
        Self(Recipe { configure: Arc::new(configure), ..self.0 })
    }
}

impl Plugin for LevelPlugin {
    fn build(&self, app: &mut App) {
        let handlers = app.world_mut().get_resource_or_init::<GltfExtensionHandlers>().0.clone();
        block_on(handlers.write()).push(Box::new(MarkNodes));

        let meta_check = MetaCheck::of(app);
        app.init_asset::<LevelFile>()
            .register_asset_loader(FileLoader)
            .insert_resource(self.0.clone())
            .insert_resource(meta_check)
            .init_resource::<SharedBuilds>()
            .add_systems(SpawnScene, (clear_removed_roots, advance_builds).in_set(LevelSystems))
            .bind_wrapped::<Physics>()
            .bind_wrapped::<Prefab>()
            .bind_wrapped::<Sound>()
            .bind_wrapped::<Spline>()
            .bind_wrapped::<Surface>();
    }
}

impl fmt::Debug for LevelPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LevelPlugin").field(&self.0.registry).finish()
    }
}
