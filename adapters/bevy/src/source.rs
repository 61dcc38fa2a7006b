//! The files of one load, read from Bevy's asset source.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::asset::io::{AssetReaderError, ErasedAssetReader};
use bevy::asset::meta::AssetMetaDyn;
use bevy::asset::{AssetMetaCheck, AssetPath, AssetServerMode, UntypedAssetId};
use bevy::gltf::{Gltf, GltfLoaderSettings};
use bevy::prelude::*;
use gltf_components::AsyncSource;
use serde_json::{Value, json};

use crate::version::apply_settings_of;

/// Reads the files under the asset root that a level is in.
#[derive(Clone)]
pub(crate) struct LevelSource {
    pub(crate) server: AssetServer,
    pub(crate) meta_check: AssetMetaCheck,
    /// The level's own file.
    pub(crate) path: AssetPath<'static>,
    /// The asset that the game asked for.
    pub(crate) asset: UntypedAssetId,
    pub(crate) settings: HandleSettings,
}

/// The `GltfLoaderSettings` of the game's handle, as JSON since they cannot be cloned or compared.
/// All loads of that asset share them.
///
/// Bevy tells them to the handle's loader, which may run after a root has started a load, or
/// never. So a load presumes them until then, and is run again if it was wrong.
#[derive(Clone, Default)]
pub(crate) struct HandleSettings(Arc<Mutex<KnownSettings>>);

#[derive(Default)]
struct KnownSettings {
    presumed: Option<Value>,
    told: Option<Value>,
}

impl HandleSettings {
    /// Takes the settings that Bevy has told. Returns whether a load has used others.
    pub(crate) fn tell(&self, settings: Value) -> bool {
        let mut known = self.lock();
        let was_wrong = known.presumed.take().is_some_and(|presumed| presumed != settings);
        known.told = Some(settings);
        was_wrong
    }

    fn told_or(&self, presumed: Value) -> Value {
        let mut known = self.lock();
        known.told.clone().unwrap_or_else(|| known.presumed.insert(presumed).clone())
    }

    fn lock(&self) -> MutexGuard<'_, KnownSettings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Bevy's path for a file under the same asset root as `level`. It is not parsed from text, where
/// a `#` would start a label.
pub(crate) fn asset_path(level: &AssetPath<'_>, file: &str) -> AssetPath<'static> {
    AssetPath::from_path_buf(file.into()).with_source(level.source().clone_owned())
}

/// The path of an asset from its asset root, as a level writes it.
pub(crate) fn file_path(asset: &AssetPath<'_>) -> String {
    asset.path().to_string_lossy().replace('\\', "/")
}

impl LevelSource {
    /// The `.meta` file of a file, if it has one and the app looks for it.
    pub(crate) async fn read_meta(&self, file: &str) -> Option<String> {
        let is_checked = match &self.meta_check {
            _ if self.server.mode() == AssetServerMode::Processed => true,
            AssetMetaCheck::Always => true,
            AssetMetaCheck::Paths(paths) => paths.contains(&asset_path(&self.path, file)),
            AssetMetaCheck::Never => false,
        };
        let reader = self.reader().ok().filter(|_| is_checked)?;
        String::from_utf8(reader.read_meta_bytes(file.as_ref()).await.ok()?).ok()
    }

    /// The settings for a glTF file: those of its `.meta` file, or else the level's. It is `None`
    /// in an app without Bevy's glTF loader.
    pub(crate) async fn gltf_settings(
        &self,
        file: &str,
    ) -> Result<Option<GltfLoaderSettings>, String> {
        // Our loaders have the settings of this one, so it can read their `.meta` files too.
        let Ok(loader) = self.server.get_asset_loader_with_asset_type::<Gltf>().await else {
            return Ok(None);
        };
        let read = async |file: &str| {
            let is_for_gltf = |text: &String| {
                text.contains(loader.type_path()) || text.contains("gltf_components_bevy::")
            };
            let text = self.read_meta(file).await.filter(is_for_gltf);
            let meta = text.map(|text| loader.deserialize_meta(text.as_bytes())).transpose();
            meta.map_err(|why| format!("cannot read {file}.meta: {why}"))
        };
        let level = file_path(&self.path);
        if file != level
            && let Some(mut own) = read(file).await?
        {
            return Ok(Some(settings_in(&mut *own)));
        }
        let mut meta = read(&level).await?.unwrap_or_else(|| loader.default_meta());
        if let Some(handle) = self.server.get_id_handle_untyped(self.asset) {
            apply_settings_of(&handle, &mut *meta);
        }
        let settings = self.settings.told_or(json!(settings_in(&mut *meta)));
        serde_json::from_value(settings).map(Some).map_err(|why| why.to_string())
    }

    fn reader(&self) -> io::Result<&dyn ErasedAssetReader> {
        let source = self.server.get_source(self.path.source().clone_owned());
        let source = source.map_err(io::Error::other)?;
        match self.server.mode() {
            AssetServerMode::Unprocessed => Ok(source.reader()),
            AssetServerMode::Processed => source.processed_reader().map_err(io::Error::other),
        }
    }
}

impl AsyncSource for &LevelSource {
    async fn read(&mut self, path: &str) -> io::Result<Arc<[u8]>> {
        let mut bytes = Vec::new();
        self.reader()?.read(path.as_ref()).await.map_err(io_error)?.read_to_end(&mut bytes).await?;
        Ok(bytes.into())
    }

    async fn exists(&mut self, path: &str) -> io::Result<()> {
        self.reader()?.read(path.as_ref()).await.map(drop).map_err(io_error)
    }

    // On the web Bevy has no listings, and logs an error when it is asked for one.
    #[cfg(not(target_family = "wasm"))]
    async fn list(&mut self, folder: &str) -> io::Result<Vec<String>> {
        use bevy::tasks::futures_lite::StreamExt;

        let paths = self.reader()?.read_directory(folder.as_ref()).await.map_err(io_error)?;
        Ok(paths.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect().await)
    }
}

fn settings_in(meta: &mut dyn AssetMetaDyn) -> GltfLoaderSettings {
    let settings = meta.loader_settings_mut().and_then(|settings| settings.downcast_mut());
    settings.map(std::mem::take).unwrap_or_default()
}

fn io_error(error: AssetReaderError) -> io::Error {
    match error {
        AssetReaderError::NotFound(_) => {
            io::Error::new(io::ErrorKind::NotFound, "there is no such file")
        }
        other => io::Error::other(other),
    }
}
