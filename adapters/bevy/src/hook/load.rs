//! What a hook sees of a level that is loading.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::sync::Arc;

use bevy::asset::{AssetPath, LoadContext};
use bevy::gltf::GltfLoaderSettings;
use bevy::prelude::*;
use gltf_components::file::GltfFile;
use gltf_components::{AsyncSource, Level};
use serde_json::Value;

use super::data::{Comparable, HookData};
use crate::source::{LevelSource, asset_path};

type MakeValue = Box<dyn FnOnce() -> Box<dyn Comparable> + Send + Sync>;

/// A level that has been read and checked, and that has not reached the main thread yet.
///
/// A [hook](crate::LevelHook::load) reads further files through it, makes assets, and keeps a value
/// for its [`apply`](crate::LevelHook::apply).
pub struct LevelLoad<'a, 'c> {
    level: &'a Level,
    source: &'a LevelSource,
    context: &'a mut LoadContext<'c>,
    previous: Option<&'a HookData>,
    /// The files that the hooks have read, from the asset root.
    pub(crate) watched: BTreeSet<String>,
    /// The number of the hook that is running.
    pub(super) hook: usize,
    /// The JSON of each glTF file that a hook has asked for, by path.
    parsed: HashMap<String, Arc<Value>>,
    data: HookData,
    deferred: Vec<(usize, MakeValue)>,
}

impl<'a, 'c> LevelLoad<'a, 'c> {
    pub(crate) fn new(
        level: &'a Level,
        source: &'a LevelSource,
        context: &'a mut LoadContext<'c>,
        previous: Option<&'a HookData>,
    ) -> Self {
        let (watched, parsed, data, deferred) = default();
        Self { level, source, context, previous, watched, hook: 0, parsed, data, deferred }
    }

    /// The level, with its prefabs expanded.
    pub fn level(&self) -> &'a Level {
        self.level
    }

    /// All the JSON of one of the level's [glTF files](Level::gltf_files). The hooks share it.
    pub fn json(&mut self, file: &GltfFile) -> Result<Arc<Value>, String> {
        if !self.parsed.contains_key(file.path()) {
            let json = file.json().map_err(|problem| problem.to_string())?;
            self.parsed.insert(file.path().into(), json.into());
        }
        Ok(self.parsed[file.path()].clone())
    }

    /// Reads a file under the level's asset root. The level reloads when that changes or appears.
    pub async fn read(&mut self, file: &str) -> io::Result<Arc<[u8]>> {
        self.watch(file);
        AsyncSource::read(&mut self.source, file).await
    }

    /// Has the level reload when a file under its asset root changes or appears.
    pub fn watch(&mut self, file: &str) {
        self.watched.insert(file.into());
    }

    /// Bevy's path for a file under the level's asset root.
    pub fn asset_path(&self, file: &str) -> AssetPath<'static> {
        asset_path(&self.source.path, file)
    }

    /// Whether a file under the level's asset root has a `.meta` file that Bevy would follow.
    pub async fn has_meta(&self, file: &str) -> bool {
        self.source.read_meta(file).await.is_some()
    }

    /// The settings for one of the level's glTF files: those of its `.meta` file, or else the
    /// level's. It is `None` in an app without Bevy's glTF loader, such as a server.
    pub async fn gltf_settings(&self, file: &str) -> Result<Option<GltfLoaderSettings>, String> {
        self.source.gltf_settings(file).await
    }

    /// The app's asset server.
    pub fn server(&self) -> &'a AssetServer {
        &self.source.server
    }

    /// Bevy's context, for making assets. They are stored before the level is applied.
    ///
    /// An asset replaces the one that an earlier load made under the same label, even if this load
    /// then fails. So put a hash of its content in the label.
    pub fn context(&mut self) -> &mut LoadContext<'c> {
        self.context
    }

    /// Makes an asset a dependency of the level's handle.
    pub fn depend_on(&mut self, asset: impl Into<UntypedHandle>) {
        self.data.dependencies.push(asset.into());
    }

    /// Keeps a value with the level, for [`LevelUpdate::get`](crate::LevelUpdate::get).
    ///
    /// One export can cause several loads. Values are compared, so that only the first is applied.
    pub fn insert<T: PartialEq + Send + Sync + 'static>(&mut self, value: T) {
        self.data.values.push((self.hook, Box::new(value)));
    }

    /// As [`insert`](Self::insert), but makes the value last, when Bevy is certain to store the
    /// assets of this load. That is the time to share them with other loads.
    pub fn insert_last<T: PartialEq + Send + Sync + 'static>(
        &mut self,
        make: impl FnOnce() -> T + Send + Sync + 'static,
    ) {
        self.deferred.push((self.hook, Box::new(|| Box::new(make()))));
    }

    /// The value that an earlier hook has [inserted](Self::insert) in this load.
    pub fn get<T: 'static>(&self) -> Option<&T> {
        self.data.get()
    }

    /// The value from the last good load of this level. Reuse what is still right in it.
    pub fn previous<T: 'static>(&self) -> Option<&'a T> {
        self.previous?.get()
    }

    /// Bevy can cancel a load wherever it waits, so the caller must not wait after this.
    pub(crate) fn finish(mut self) -> HookData {
        self.data.values.extend(self.deferred.into_iter().map(|(hook, make)| (hook, make())));
        self.data
    }
}
