//! The assets that a game holds for a level and for a prefab.

use std::any::TypeId;

use async_channel::Sender;
use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::gltf::GltfLoaderSettings;
use bevy::prelude::*;
use gltf_components::Level;
use serde_json::{Value, json};

use super::job::LoadResult;
use crate::hook::LoadedLevel;

/// A level, for a [`LevelRoot`](crate::LevelRoot). Get one from `AssetServer::load`.
///
/// It counts as loaded once its prefabs, buffers and textures are, and as failed if it has an error.
/// While a handle to it is held, it spawns without delay. Its settings are `GltfLoaderSettings`.
#[derive(Asset, TypePath)]
pub struct LevelFile(#[dependency] Vec<UntypedHandle>, LoadedLevel);

/// A prefab, for a [`PrefabRoot`](crate::PrefabRoot). It loads as a [`LevelFile`] does, but may
/// refer to objects that it does not have.
#[derive(Asset, TypePath)]
pub struct PrefabFile(#[dependency] Vec<UntypedHandle>, LoadedLevel);

impl LevelFile {
    /// The default scene's nodes and components.
    pub fn level(&self) -> &Level {
        &self.1.level
    }
}

impl PrefabFile {
    /// The default scene's nodes and components, except those that refer to objects outside it.
    pub fn level(&self) -> &Level {
        &self.1.level
    }
}

/// What the two assets have in common.
pub(super) trait FileAsset: Asset {
    fn new(loaded: LoadedLevel) -> Self;
    fn loaded(&self) -> &LoadedLevel;
}

/// Bevy wants to load, or to reload, the game's handle to a file.
pub(super) struct HandleRequest {
    pub(super) path: AssetPath<'static>,
    pub(super) asset_type: TypeId,
    pub(super) settings: Value,
    pub(super) reply: Sender<LoadResult>,
}

/// Asks the main thread for the result of the job behind the file.
async fn wait_for_job<A: FileAsset>(
    requests: &Sender<HandleRequest>,
    path: AssetPath<'static>,
    settings: &GltfLoaderSettings,
) -> Result<A> {
    let (reply, result) = async_channel::bounded(1);
    let (asset_type, settings) = (TypeId::of::<A>(), json!(settings));
    _ = requests.try_send(HandleRequest { path, asset_type, settings, reply });
    let result = result.recv().await.map_err(|_| "nothing holds a handle to it")?;
    Ok(A::new(result.map_err(|failure| failure.message.clone())?))
}

macro_rules! file_loader {
    ($loader:ident, $asset:ident) => {
        impl FileAsset for $asset {
            fn new(loaded: LoadedLevel) -> Self {
                Self(loaded.data.dependencies.clone(), loaded)
            }

            fn loaded(&self) -> &LoadedLevel {
                &self.1
            }
        }

        /// The path below is what a `.meta` file calls this loader, so it must never change.
        #[derive(TypePath)]
        #[type_path = "gltf_components_bevy"]
        pub(super) struct $loader(pub(super) Sender<HandleRequest>);

        // It claims no file extension, so `Gltf` and `#Scene0` load as they always do.
        impl AssetLoader for $loader {
            type Asset = $asset;
            type Settings = GltfLoaderSettings;
            type Error = BevyError;

            async fn load(
                &self,
                _: &mut dyn Reader,
                settings: &GltfLoaderSettings,
                context: &mut LoadContext<'_>,
            ) -> Result<$asset> {
                wait_for_job(&self.0, context.path().clone(), settings).await
            }
        }
    };
}

file_loader!(LevelLoader, LevelFile);
file_loader!(PrefabLoader, PrefabFile);
