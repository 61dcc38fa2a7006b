//! The plugin that a game adds to its `App`.

use std::fmt;
use std::sync::Arc;

use bevy::gltf::extensions::GltfExtensionHandlers;
use bevy::prelude::*;
use bevy::tasks::block_on;
use gltf_components::{Loader, Registry};
use gltf_components_std::physics::{Physics, Surface};
use gltf_components_std::{prefab::Prefab, sound::Sound, spline::Spline};

use crate::file::FileLoader;
use crate::load::LoaderFactory;
use crate::render::NodeIndexHandler;
use crate::sync::{SharedLoaders, clear_removed_roots, poll_loaders};
use crate::watch::MetaCheck;
use crate::{BindComponents, LevelFile};

/// Makes [`LevelRoot`](crate::LevelRoot) work. Add it after Bevy's `AssetPlugin`.
///
/// It binds the built-in components, each as an [`Authored`](crate::Authored).
///
/// ```no_run
/// use bevy::prelude::*;
/// use gltf_components::Registry;
/// use gltf_components_bevy::LevelPlugin;
///
/// let levels = LevelPlugin::new(Registry::linked()?).loader(|loader| loader.ignore_keys(["lod"]));
/// App::new().add_plugins((DefaultPlugins, levels)).run();
/// # Ok::<(), gltf_components::RegistryError>(())
/// ```
pub struct LevelPlugin(LoaderFactory);

/// The systems that spawn and update levels, in Bevy's `SpawnScene` schedule.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LevelSystems;

impl LevelPlugin {
    /// Builds the components of this registry.
    pub fn new(registry: Registry) -> Self {
        Self(LoaderFactory { registry, configure: Arc::new(|loader| loader) })
    }

    /// Sets the options of every loader, as in `|loader| loader.ignore_keys(["mask"])`.
    #[must_use]
    pub fn loader(self, configure: impl Fn(Loader) -> Loader + Send + Sync + 'static) -> Self {
        Self(LoaderFactory { configure: Arc::new(configure), ..self.0 })
    }
}

impl Plugin for LevelPlugin {
    fn build(&self, app: &mut App) {
        let handlers = app.world_mut().get_resource_or_init::<GltfExtensionHandlers>().0.clone();
        block_on(handlers.write()).push(Box::new(NodeIndexHandler));

        let meta_check = MetaCheck::of(app);
        app.init_asset::<LevelFile>()
            .register_asset_loader(FileLoader)
            .insert_resource(self.0.clone())
            .insert_resource(meta_check)
            .init_resource::<SharedLoaders>()
            .add_systems(SpawnScene, (clear_removed_roots, poll_loaders).in_set(LevelSystems))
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
