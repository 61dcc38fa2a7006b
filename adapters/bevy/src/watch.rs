//! Watches the files of one level, and hands them to a loader as they are at one moment.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::asset::io::{AssetReaderError, AssetSourceId};
use bevy::asset::{AssetLoadError, AssetMetaCheck, AssetPath, AssetServerMode, LoadState};
use bevy::prelude::*;
use bevy::tasks::IoTaskPool;
use gltf_components::{Level, ReadSeek, Source};

use crate::file::{FileContents, FileKind, LevelFile};

/// The version of a file that could not be read.
const UNREADABLE: u64 = 0;

/// The files that one level is known to need.
#[derive(Clone)]
pub(crate) struct WatchedFiles {
    root: AssetPath<'static>,
    meta_check: MetaCheck,
    /// The keys are paths from the asset root.
    watched: BTreeMap<String, WatchedFile>,
}

#[derive(Clone)]
struct WatchedFile {
    id: AssetId<LevelFile>,
    /// Keeps the file loaded. The level's own file has none, so that it is freed when the game
    /// drops its handle.
    _handle: Option<Handle<LevelFile>>,
    /// The version that the last attempt to load the level used.
    used_version: Option<u64>,
    meta: MetaProbe,
}

impl WatchedFiles {
    pub(crate) fn new(
        id: AssetId<LevelFile>,
        root: AssetPath<'static>,
        meta_check: MetaCheck,
        server: &AssetServer,
    ) -> Self {
        let meta = meta_check.probe(&root, server);
        let mut files = Self { root, meta_check, watched: BTreeMap::new() };
        files
            .watched
            .insert(files.root(), WatchedFile { id, _handle: None, used_version: None, meta });
        files
    }

    pub(crate) fn root(&self) -> String {
        self.root.path().to_string_lossy().replace('\\', "/")
    }

    pub(crate) fn have_changed(&self, assets: &Assets<LevelFile>) -> bool {
        self.watched.values().any(|file| file.used_version != Some(file.version(assets)))
    }

    /// Returns the files as they are now, or `None` while Bevy is still reading one of them.
    pub(crate) fn snapshot(
        &self,
        server: &AssetServer,
        assets: &Assets<LevelFile>,
    ) -> Option<Snapshot> {
        let read = |file: &WatchedFile| match (assets.get(file.id), server.load_state(file.id)) {
            (Some(LevelFile(contents)), _) => Some(Ok(contents.clone())),
            (None, LoadState::Failed(error)) => Some(Err(match *error {
                AssetLoadError::AssetReaderError(AssetReaderError::NotFound(_)) => None,
                _ => Some(error.to_string()),
            })),
            (None, _) => file.meta.error_message().map(|why| Err(Some(why.into()))),
        };
        let files = self.watched.iter().map(|(path, file)| Some((path.clone(), read(file)?)));
        let (files, source) = (Arc::new(files.collect::<Option<_>>()?), self.root.source());
        Some(Snapshot { files, source: source.clone_owned(), unread_files: Arc::default() })
    }

    /// Starts reading the files that `level` turned out to need. Returns whether there were any.
    pub(crate) fn watch_new_files(&mut self, level: &Level, server: &AssetServer) -> bool {
        let known = self.watched.len();
        for path in level.files() {
            if !self.watched.contains_key(path) {
                let asset_path = self.asset_path(path);
                let meta = self.meta_check.probe(&asset_path, server);
                let handle = server.load(asset_path);
                let file = WatchedFile {
                    id: handle.id(),
                    _handle: Some(handle),
                    used_version: None,
                    meta,
                };
                self.watched.insert(path.into(), file);
            }
        }
        self.watched.len() > known
    }

    /// Records which version of each file a load used, so that only a later change starts another.
    pub(crate) fn record_used_versions(&mut self, snapshot: &Snapshot, server: &AssetServer) {
        let kind = |path: &str| {
            snapshot.get(path).map_or_else(|| FileKind::of(path, &[]), |file| file.kind)
        };
        let mut buffer_changed = false;
        for (path, file) in &mut self.watched {
            let version = snapshot.get(path).map_or(UNREADABLE, |contents| contents.version);
            let has_changed = file
                .used_version
                .replace(version)
                .is_some_and(|used_version| used_version != version);
            buffer_changed |= has_changed && kind(path) == FileKind::Buffer;
        }
        // Bevy's loader reads buffers for itself, and must now do so again.
        if buffer_changed {
            let text_files = self.watched.keys().filter(|path| kind(path) == FileKind::Gltf);
            text_files.for_each(|path| server.reload(self.asset_path(path)));
        }
    }

    /// Stops watching the files that `level` does not need.
    pub(crate) fn retain_files_of(&mut self, level: &Level) {
        let (root, needed) = (self.root(), Vec::from_iter(level.files()));
        self.watched
            .retain(|path, _| *path == root || needed.binary_search(&path.as_str()).is_ok());
    }

    /// Stops watching the files that only a failed edit asked for.
    pub(crate) fn forget_unused(&mut self) {
        self.watched.retain(|_, file| file.used_version.is_some());
    }

    /// Returns Bevy's path for a file. It is not parsed from text, where a `#` would start a label.
    fn asset_path(&self, path: &str) -> AssetPath<'static> {
        AssetPath::from_path_buf(path.into()).with_source(self.root.source().clone_owned())
    }
}

impl WatchedFile {
    fn version(&self, assets: &Assets<LevelFile>) -> u64 {
        assets.get(self.id).map_or(UNREADABLE, |file| file.0.version)
    }
}

/// The contents of a file, or why it is unreadable. `Err(None)` means that it does not exist.
type ReadResult = Result<Arc<FileContents>, Option<String>>;

/// The watched files at one moment, as a [`Source`] that never waits for Bevy.
#[derive(Clone)]
pub(crate) struct Snapshot {
    files: Arc<HashMap<String, ReadResult>>,
    source: AssetSourceId<'static>,
    /// The unwatched files that a load asked for, and whether each is taken to exist. They open as
    /// empty. That is enough for a file that a property only names, and a file that the loader
    /// really reads is watched from the next load on.
    unread_files: Arc<Mutex<HashMap<String, bool>>>,
}

impl Snapshot {
    pub(crate) fn get(&self, path: &str) -> Option<&FileContents> {
        self.files.get(path)?.as_deref().ok()
    }

    /// Checks that each unwatched file that a load asked for exists. Returns whether any is
    /// missing.
    pub(crate) async fn find_missing(&self, server: &AssetServer) -> bool {
        let Ok(source) = server.get_source(&self.source) else { return false };
        let asked = Vec::from_iter(self.unread_files().keys().cloned());
        for path in asked {
            if let Err(AssetReaderError::NotFound(_)) = source.reader().read(path.as_ref()).await {
                self.unread_files().insert(path.clone(), false);
            }
        }
        self.unread_files().values().any(|exists| !exists)
    }

    fn unread_files(&self) -> MutexGuard<'_, HashMap<String, bool>> {
        self.unread_files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Source for Snapshot {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        match self.files.get(path) {
            Some(Ok(contents)) => Ok(Box::new(io::Cursor::new(&contents.bytes))),
            Some(Err(Some(why))) => Err(io::Error::other(why.clone())),
            None if *self.unread_files().entry(path.into()).or_insert(true) => {
                Ok(Box::new(io::empty()))
            }
            Some(Err(None)) | None => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

/// Says for which paths the app's `AssetPlugin` looks for a `.meta` file.
///
/// A `.meta` file names the only loader that Bevy will run on its asset. A [`LevelFile`] with one
/// would stay "loading" for ever, so it has to be noticed and reported.
#[derive(Resource, Clone)]
pub(crate) struct MetaCheck(Arc<AssetMetaCheck>);

/// Becomes true if an asset turns out to have a `.meta` file.
#[derive(Clone)]
pub(crate) struct MetaProbe(Arc<AtomicBool>);

impl MetaCheck {
    pub(crate) fn of(app: &App) -> Self {
        let plugins = app.get_added_plugins::<AssetPlugin>();
        Self(Arc::new(plugins.first().map(|plugin| plugin.meta_check.clone()).unwrap_or_default()))
    }

    /// Starts to look for the `.meta` file of `path`, in the background.
    pub(crate) fn probe(&self, path: &AssetPath<'static>, server: &AssetServer) -> MetaProbe {
        // Every processed asset has a `.meta` file.
        let found = Arc::new(AtomicBool::new(server.mode() == AssetServerMode::Processed));
        let is_checked = match &*self.0 {
            AssetMetaCheck::Always => true,
            AssetMetaCheck::Paths(paths) => paths.contains(path),
            AssetMetaCheck::Never => false,
        };
        if is_checked {
            let (found, path, server) = (found.clone(), path.clone(), server.clone());
            let read_meta = async move {
                let Ok(source) = server.get_source(path.source()) else { return };
                let exists = source.reader().read_meta(path.path()).await.is_ok();
                found.fetch_or(exists, Ordering::Relaxed);
            };
            IoTaskPool::get().spawn(read_meta).detach();
        }
        MetaProbe(found)
    }
}

impl MetaProbe {
    /// Returns why the asset will never load, once its `.meta` file has been found.
    pub(crate) fn error_message(&self) -> Option<&'static str> {
        let why = "its `.meta` file reserves it for another of Bevy's loaders";
        self.0.load(Ordering::Relaxed).then_some(why)
    }
}
