//! The files of one load, each read once from Bevy's asset source.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::io;
use std::sync::Arc;

use bevy::asset::io::{AssetReaderError, ErasedAssetReader};
use bevy::asset::{AssetMetaCheck, AssetPath, AssetServerMode};
use bevy::gltf::{GltfLoader, GltfLoaderSettings};
use bevy::platform::hash::FixedHasher;
use bevy::prelude::*;
use gltf_components::{AsyncSource, Level};
use serde_json::Value;

use super::file::{LevelFile, LevelLoader};
use super::job::Services;

/// Reads the files under the asset root that a level is in.
pub(crate) struct Files<'a> {
    services: &'a Services,
    root: AssetPath<'static>,
    /// The keys are paths from the asset root.
    read: BTreeMap<String, Arc<[u8]>>,
    /// The level's own `GltfLoaderSettings`, as JSON since they cannot be cloned.
    root_settings: Option<Value>,
    /// The asset whose handle may change the settings.
    asset: Option<AssetId<LevelFile>>,
}

impl<'a> Files<'a> {
    pub(super) fn new(services: &'a Services, root: &AssetPath<'static>) -> Self {
        let root = root.clone();
        Self { services, root, read: BTreeMap::new(), root_settings: None, asset: None }
    }

    /// Takes the level's own file and settings as Bevy has read them.
    pub(super) fn with_root(mut self, bytes: Vec<u8>, settings: &GltfLoaderSettings) -> Self {
        self.read.insert(self.root(), bytes.into());
        Self { root_settings: serde_json::to_value(settings).ok(), ..self }
    }

    /// Takes the settings that the game gave when it asked for `asset`.
    pub(super) fn with_settings_of(self, asset: AssetId<LevelFile>) -> Self {
        Self { asset: Some(asset), ..self }
    }

    /// The level's own file, from the asset root.
    pub(super) fn root(&self) -> String {
        self.root.path().to_string_lossy().replace('\\', "/")
    }

    /// Returns Bevy's path for a file. It is not parsed from text, where a `#` would start a label.
    pub(crate) fn asset_path(&self, path: &str) -> AssetPath<'static> {
        AssetPath::from_path_buf(path.into()).with_source(self.root.source().clone_owned())
    }

    /// A hash of the files that a level's nodes come from.
    pub(super) fn digest(&self, level: &Level) -> u64 {
        let paths =
            BTreeSet::from_iter(level.nodes().map(|node| node.file()).chain([level.path()]));
        FixedHasher.hash_one(Vec::from_iter(paths.into_iter().map(|path| self.read.get(path))))
    }

    /// The `GltfLoaderSettings` for a file: those of its `.meta` file, or else the level's.
    pub(crate) async fn settings(&mut self, path: &str) -> Result<Value, String> {
        let root = self.root();
        if path != root
            && let Some(settings) = self.settings_in_meta(path, None).await?
        {
            return Ok(settings);
        }
        if self.root_settings.is_none() {
            self.root_settings = self.settings_in_meta(&root, self.asset).await?;
        }
        Ok(self.root_settings.clone().unwrap_or_default())
    }

    /// Reads the settings in a `.meta` file. With an `asset`, they are changed as its handle says,
    /// and there are always some.
    async fn settings_in_meta(
        &self,
        path: &str,
        asset: Option<AssetId<LevelFile>>,
    ) -> Result<Option<Value>, String> {
        let server = &self.services.server;
        let Ok(loader) = server.get_asset_loader_with_asset_type::<LevelFile>().await else {
            return Ok(None);
        };
        // Both loaders have the same type of settings, so either can read the other's.
        let text = read_meta(self.services, &self.asset_path(path)).await.filter(|text| {
            [LevelLoader::type_path(), GltfLoader::type_path()].iter().any(|it| text.contains(it))
        });
        let mut meta = match text {
            Some(text) => loader
                .deserialize_meta(text.as_bytes())
                .map_err(|why| format!("cannot read {path}.meta: {why}"))?,
            None if asset.is_some() => loader.default_meta(),
            None => return Ok(None),
        };
        let handle = asset.and_then(|asset| server.get_id_handle_untyped(asset.into()));
        if let Some(change) = handle.as_ref().and_then(UntypedHandle::meta_transform) {
            change(&mut *meta);
        }
        let settings =
            meta.loader_settings().and_then(|it| it.downcast_ref::<GltfLoaderSettings>());
        Ok(settings.and_then(|settings| serde_json::to_value(settings).ok()))
    }
}

impl AsyncSource for Files<'_> {
    async fn read(&mut self, path: &str) -> io::Result<Arc<[u8]>> {
        if let Some(bytes) = self.read.get(path) {
            return Ok(bytes.clone());
        }
        let reader = reader(&self.services.server, &self.root)?;
        let mut bytes = Vec::new();
        reader.read(path.as_ref()).await.map_err(io_error)?.read_to_end(&mut bytes).await?;
        Ok(self.read.entry(path.into()).or_insert(bytes.into()).clone())
    }

    async fn exists(&mut self, path: &str) -> io::Result<()> {
        let reader = reader(&self.services.server, &self.root)?;
        reader.read(path.as_ref()).await.map(drop).map_err(io_error)
    }
}

/// Returns the `.meta` file of an asset, if it has one and the app looks for it.
pub(super) async fn read_meta(services: &Services, path: &AssetPath<'static>) -> Option<String> {
    let is_checked = match &services.meta_check {
        _ if services.server.mode() == AssetServerMode::Processed => true,
        AssetMetaCheck::Always => true,
        AssetMetaCheck::Paths(paths) => paths.contains(path),
        AssetMetaCheck::Never => false,
    };
    let reader = reader(&services.server, path).ok().filter(|_| is_checked)?;
    String::from_utf8(reader.read_meta_bytes(path.path()).await.ok()?).ok()
}

/// The reader of the source that `path` is in.
fn reader<'a>(
    server: &'a AssetServer,
    path: &AssetPath<'_>,
) -> io::Result<&'a dyn ErasedAssetReader> {
    let source = server.get_source(path.source().clone_owned()).map_err(io::Error::other)?;
    match server.mode() {
        AssetServerMode::Unprocessed => Ok(source.reader()),
        AssetServerMode::Processed => source.processed_reader().map_err(io::Error::other),
    }
}

fn io_error(error: AssetReaderError) -> io::Error {
    match error {
        AssetReaderError::NotFound(_) => {
            io::Error::new(io::ErrorKind::NotFound, "there is no such file")
        }
        other => io::Error::other(other),
    }
}
