//! The files of one level: watching them, and handing them to a loader as they are at one moment.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::asset::io::{AssetReaderError, AssetSourceId};
use bevy::asset::{AssetLoadError, AssetPath, LoadState};
use bevy::prelude::*;
use gltf_components::{Level, ReadSeek, Source};

use crate::file::{Contents, Form, LevelFile};
use crate::meta::{MetaCheck, MetaProbe};

/// The version of a file that could not be read.
const UNREADABLE: u64 = 0;

#[derive(Clone)]
pub(crate) struct Files {
    root: AssetPath<'static>,
    meta_check: MetaCheck,
    /// By path from the asset root.
    watched: BTreeMap<String, Watched>,
}

#[derive(Clone)]
struct Watched {
    id: AssetId<LevelFile>,
    /// `None` for the level's own file, so that it is freed when the game lets go of it.
    _handle: Option<Handle<LevelFile>>,
    /// The version that the last attempt to load the level used.
    used: Option<u64>,
    meta: MetaProbe,
}

impl Files {
    pub(crate) fn new(
        id: AssetId<LevelFile>,
        root: AssetPath<'static>,
        meta_check: MetaCheck,
        server: &AssetServer,
    ) -> Self {
        let meta = meta_check.probe(&root, server);
        let mut files = Self { root, meta_check, watched: BTreeMap::new() };
        files.watched.insert(files.root(), Watched { id, _handle: None, used: None, meta });
        files
    }

    pub(crate) fn root(&self) -> String {
        self.root.path().to_string_lossy().replace('\\', "/")
    }

    pub(crate) fn have_changed(&self, assets: &Assets<LevelFile>) -> bool {
        self.watched.values().any(|file| file.used != Some(file.version(assets)))
    }

    /// `None` until every file has been read, or has failed to be.
    pub(crate) fn snapshot(
        &self,
        server: &AssetServer,
        assets: &Assets<LevelFile>,
    ) -> Option<Snapshot> {
        let read = |file: &Watched| match (assets.get(file.id), server.load_state(file.id)) {
            (Some(LevelFile(contents)), _) => Some(Ok(contents.clone())),
            (None, LoadState::Failed(error)) => Some(Err(match *error {
                AssetLoadError::AssetReaderError(AssetReaderError::NotFound(_)) => None,
                _ => Some(error.to_string()),
            })),
            (None, _) => file.meta.obstacle().map(|why| Err(Some(why.into()))),
        };
        let files = self.watched.iter().map(|(path, file)| Some((path.clone(), read(file)?)));
        let (files, source) = (Arc::new(files.collect::<Option<_>>()?), self.root.source());
        Some(Snapshot { files, source: source.clone_owned(), others: Arc::default() })
    }

    /// Starts reading the files that `level` turned out to need. Returns whether there were any.
    pub(crate) fn discover(&mut self, level: &Level, server: &AssetServer) -> bool {
        let known = self.watched.len();
        for path in level.files() {
            if !self.watched.contains_key(path) {
                let asset_path = self.asset_path(path);
                let meta = self.meta_check.probe(&asset_path, server);
                let handle = server.load(asset_path);
                let file = Watched { id: handle.id(), _handle: Some(handle), used: None, meta };
                self.watched.insert(path.into(), file);
            }
        }
        self.watched.len() > known
    }

    pub(crate) fn mark_used(&mut self, snapshot: &Snapshot, server: &AssetServer) {
        let form =
            |path: &str| snapshot.get(path).map_or_else(|| Form::of(path, &[]), |file| file.form);
        let mut buffer_changed = false;
        for (path, file) in &mut self.watched {
            let version = snapshot.get(path).map_or(UNREADABLE, |contents| contents.version);
            let has_changed = file.used.replace(version).is_some_and(|used| used != version);
            buffer_changed |= has_changed && form(path) == Form::Buffer;
        }
        // Bevy's loader reads buffers for itself, and must now do so again.
        if buffer_changed {
            let text_files = self.watched.keys().filter(|path| form(path) == Form::Text);
            text_files.for_each(|path| server.reload(self.asset_path(path)));
        }
    }

    /// Lets go of the files that `level` has no use for.
    pub(crate) fn keep_only(&mut self, level: &Level) {
        let (root, needed) = (self.root(), Vec::from_iter(level.files()));
        self.watched
            .retain(|path, _| *path == root || needed.binary_search(&path.as_str()).is_ok());
    }

    /// Lets go of the files that only a failed edit asked for.
    pub(crate) fn forget_unused(&mut self) {
        self.watched.retain(|_, file| file.used.is_some());
    }

    /// Not parsed from text, where a `#` would start a label.
    fn asset_path(&self, path: &str) -> AssetPath<'static> {
        AssetPath::from_path_buf(path.into()).with_source(self.root.source().clone_owned())
    }
}

impl Watched {
    fn version(&self, assets: &Assets<LevelFile>) -> u64 {
        assets.get(self.id).map_or(UNREADABLE, |file| file.0.version)
    }
}

/// A file, or why it is unreadable, which is `None` for one that does not exist.
type Read = Result<Arc<Contents>, Option<String>>;

#[derive(Clone)]
pub(crate) struct Snapshot {
    files: Arc<HashMap<String, Read>>,
    source: AssetSourceId<'static>,
    /// The other files that a load asked for, and whether each is taken to exist. The loader does
    /// not read a file that an `AssetPath` names, and one that it does read is watched next time.
    others: Arc<Mutex<HashMap<String, bool>>>,
}

impl Snapshot {
    pub(crate) fn get(&self, path: &str) -> Option<&Contents> {
        self.files.get(path)?.as_deref().ok()
    }

    /// Looks for the other files that a load asked for. Returns whether any is missing.
    pub(crate) async fn find_missing(&self, server: &AssetServer) -> bool {
        let Ok(source) = server.get_source(&self.source) else { return false };
        let asked = Vec::from_iter(self.others().keys().cloned());
        for path in asked {
            if let Err(AssetReaderError::NotFound(_)) = source.reader().read(path.as_ref()).await {
                self.others().insert(path.clone(), false);
            }
        }
        self.others().values().any(|exists| !exists)
    }

    fn others(&self) -> MutexGuard<'_, HashMap<String, bool>> {
        self.others.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Source for Snapshot {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        match self.files.get(path) {
            Some(Ok(contents)) => Ok(Box::new(io::Cursor::new(&contents.bytes))),
            Some(Err(Some(why))) => Err(io::Error::other(why.clone())),
            None if *self.others().entry(path.into()).or_insert(true) => Ok(Box::new(io::empty())),
            Some(Err(None)) | None => Err(io::ErrorKind::NotFound.into()),
        }
    }
}
