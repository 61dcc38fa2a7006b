//! The asset that a game holds for a level.

use std::sync::{Arc, Weak};

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext};
use bevy::gltf::GltfLoaderSettings;
use bevy::prelude::*;
use gltf_components::Level;

use super::files::Files;
use super::job::{Job, LoadedLevel, Services};

/// A level or a prefab, for a [`LevelRoot`](crate::LevelRoot). Get one from `AssetServer::load`.
///
/// It counts as loaded once its prefabs, buffers and textures are, and as failed if it has an error.
/// While a handle to it is held, it spawns without delay. Its settings are `GltfLoaderSettings`.
#[derive(Asset, TypePath)]
pub struct LevelFile {
    pub(super) loaded: Arc<LoadedLevel>,
    #[dependency]
    textures: Vec<Handle<Image>>,
}

// A released program may rely on this, and nothing pins a field.
impl Unpin for LevelFile {}

impl LevelFile {
    /// The default scene's nodes and components.
    pub fn level(&self) -> &Level {
        &self.loaded.level
    }
}

/// The path below is what a `.meta` file calls this loader, so it must never change.
#[derive(TypePath)]
#[type_path = "gltf_components_bevy"]
pub(crate) struct LevelLoader(pub(crate) Weak<Services>);

// This loader claims no file extension, so `Gltf` and `#Scene0` load as they always do.
impl AssetLoader for LevelLoader {
    type Asset = LevelFile;
    type Settings = GltfLoaderSettings;
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        settings: &GltfLoaderSettings,
        cx: &mut LoadContext<'_>,
    ) -> Result<LevelFile> {
        let services = Services::of(&self.0)?;
        let job = Job::new(cx.path().clone());
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let files = Files::new(&services, cx.path()).with_root(bytes, settings);
        let (_, result) = job.run(&services, files, cx).await;
        let loaded = result.map_err(|failure| failure.message.clone())?;
        Ok(LevelFile { textures: loaded.looks.textures.clone(), loaded })
    }
}
