//! Reloading a level when its files change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};
use std::{fmt, io};

use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::level::Level;
use crate::load::{LoadError, Loader};

/// An export is several writes, to several files. It is taken to be over after this much quiet.
const QUIET: Duration = Duration::from_millis(100);

/// Reloads a level when it, its buffers or its prefabs change on disk.
///
/// A bad export gives an error, and the next good one a level, so the game just keeps what it has.
///
/// ```no_run
/// use gltf_components::{Loader, Registry, Watcher};
///
/// let loader = Loader::new(Registry::linked()?, "assets");
/// let mut level = loader.load("track.glb")?;
/// let mut watcher = Watcher::new(&loader, &level)?;
/// loop {
///     match watcher.poll(&level) {
///         Some(Ok(newer)) => level = newer,
///         Some(Err(error)) => eprintln!("{error}"),
///         None => {}
///     }
///     // Run a frame.
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Watcher {
    loader: Loader,
    root: PathBuf,
    notifier: RecommendedWatcher,
    events: Receiver<(Instant, notify::Result<Event>)>,
    /// Every file that a load has depended on, in lower case, since it may come back in any.
    files: BTreeSet<PathBuf>,
    /// The folders on the way to those files, from the one above the root.
    folders: BTreeSet<PathBuf>,
    /// The level that the caller had last time.
    known: Level,
    last_write: Option<Instant>,
}

impl Watcher {
    /// Starts watching. Fails if the loader does not read from a folder, or that cannot be watched.
    pub fn new(loader: &Loader, level: &Level) -> io::Result<Self> {
        let root = loader.directory();
        let root = root
            .ok_or_else(|| io::Error::other("only a folder on disk can be watched"))?
            .canonicalize()?;
        let (sender, events) = channel();
        let mut notifier = notify::recommended_watcher(move |event: notify::Result<Event>| {
            // Our own reading raises events too.
            if !event.as_ref().is_ok_and(|event| is_read(event.kind)) {
                _ = sender.send((Instant::now(), event));
            }
        })
        .map_err(io::Error::other)?;
        notifier.watch(&root, RecursiveMode::NonRecursive).map_err(io::Error::other)?;

        let (loader, files, known) = (loader.clone(), BTreeSet::new(), level.clone());
        let folders = root.parent().map(Path::to_owned).into_iter().collect();
        let mut watcher =
            Self { loader, root, notifier, events, files, folders, known, last_write: None };
        watcher.follow(level);
        Ok(watcher)
    }

    /// [Reloads](Loader::reload) `level` if its files have changed and settled. Call it every frame.
    pub fn poll(&mut self, level: &Level) -> Option<Result<Level, LoadError>> {
        self.wait(level, Duration::ZERO)
    }

    /// As [`poll`](Self::poll), but waits up to `timeout` for that to happen.
    pub fn wait(&mut self, level: &Level, timeout: Duration) -> Option<Result<Level, LoadError>> {
        // The caller may have edited the level, and brought in other prefabs.
        if !std::sync::Arc::ptr_eq(&self.known.data, &level.data) {
            self.known = level.clone();
            self.follow(level);
        }
        let start = Instant::now();
        let mut patience = Duration::ZERO;
        loop {
            while let Ok((at, event)) = self.events.recv_timeout(std::mem::take(&mut patience)) {
                if self.matters(event) {
                    self.last_write = Some(at);
                }
            }
            let until_settled = self.last_write.map(|at| QUIET.saturating_sub(at.elapsed()));
            if until_settled == Some(Duration::ZERO) {
                break;
            }
            let left = timeout.checked_sub(start.elapsed()).filter(|left| !left.is_zero())?;
            patience = until_settled.map_or(left, |until_settled| until_settled.min(left));
        }

        self.last_write = None;
        // A folder may be new or replaced, and a write to it during the load must not be missed.
        self.watch_folders();
        let result = self.loader.reload(level);
        self.follow(result.as_ref().unwrap_or_else(|error| &error.0));
        Some(result)
    }

    fn follow(&mut self, level: &Level) {
        let named = level.files().map(|file| self.root.join(file));
        let paths: Vec<_> =
            named.flat_map(|path| path.canonicalize().into_iter().chain([path])).collect();
        for path in &paths {
            let inside = path.ancestors().skip(1).take_while(|up| up.starts_with(&self.root));
            self.folders.extend(inside.map(Path::to_owned));
        }
        self.watch_folders();
        for path in paths {
            // A file that nobody was watching may have changed since the load read it.
            let modified = || path.metadata().and_then(|file| file.modified()).ok();
            if self.files.insert(lowercase(&path)) && modified() > level.data.started {
                self.last_write = Some(Instant::now());
            }
        }
    }

    /// Folders, not files, so that a file can be replaced or be missing for a while.
    fn watch_folders(&mut self) {
        for folder in &self.folders {
            // One that is missing is noticed by the folder above when it appears.
            _ = self.notifier.watch(folder, RecursiveMode::NonRecursive);
        }
    }

    fn matters(&self, event: notify::Result<Event>) -> bool {
        let holds_a_file = |path: &PathBuf| {
            let path = lowercase(path);
            self.files.range(path.clone()..).next().is_some_and(|file| file.starts_with(&path))
        };
        // After an error, events may have been lost.
        event.map_or(true, |event| event.need_rescan() || event.paths.iter().any(holds_a_file))
    }
}

fn is_read(kind: EventKind) -> bool {
    kind.is_access() && kind != EventKind::Access(AccessKind::Close(AccessMode::Write))
}

fn lowercase(path: &Path) -> PathBuf {
    path.to_string_lossy().to_lowercase().into()
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watcher")
            .field("root", &self.root)
            .field("files", &self.files)
            .finish_non_exhaustive()
    }
}
