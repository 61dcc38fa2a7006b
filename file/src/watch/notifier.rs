//! The system's events for one asset root. All the watchers of that root share them, since a
//! system allows only so many watches.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, TrySendError};
use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{ErrorKind, Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::cache::lock;

/// macOS and Windows watch a whole tree for the price of one folder. Linux pays for each folder in
/// it, so there only the folders that a level uses are watched.
const WATCHES_TREES: bool = cfg!(any(target_os = "macos", windows));

/// What a watcher is told.
#[derive(Clone)]
pub(super) enum Notice {
    /// A whole file was renamed to this path.
    Replaced(PathBuf),
    /// Something else happened to this path, such as one write of several.
    Touched(PathBuf, Instant),
    /// Events were lost, so anything may have changed.
    Overflow,
    Failed(String),
    /// Nothing has happened to a file. This only ends a wait.
    Wake,
}

pub(super) struct Notifier {
    root: PathBuf,
    system: Mutex<RecommendedWatcher>,
    listeners: Arc<Mutex<Vec<SyncSender<Notice>>>>,
}

impl Notifier {
    /// Sends `listener` the events of `root`, for as long as the result is kept.
    pub(super) fn subscribe(
        root: &Path,
        listener: SyncSender<Notice>,
    ) -> notify::Result<Arc<Self>> {
        static BY_ROOT: Mutex<BTreeMap<PathBuf, Weak<Notifier>>> = Mutex::new(BTreeMap::new());
        let mut by_root = lock(&BY_ROOT);
        by_root.retain(|_, notifier| notifier.strong_count() > 0);
        let notifier = by_root.get(root).and_then(Weak::upgrade);
        let notifier = notifier.map_or_else(|| Self::new(root).map(Arc::new), Ok)?;
        by_root.insert(root.to_owned(), Arc::downgrade(&notifier));
        lock(&notifier.listeners).push(listener);
        Ok(notifier)
    }

    fn new(root: &Path) -> notify::Result<Self> {
        let listeners = Arc::<Mutex<Vec<SyncSender<Notice>>>>::default();
        let to_tell = listeners.clone();
        let system = notify::recommended_watcher(move |event| {
            for notice in notices(event) {
                // A watcher whose queue is full loses the notice, and finds the change by polling.
                lock(&to_tell).retain(|listener| {
                    !matches!(listener.try_send(notice.clone()), Err(TrySendError::Disconnected(_)))
                });
            }
        })?;
        Ok(Self { root: root.to_owned(), system: Mutex::new(system), listeners })
    }

    /// Watches a folder in or above the root. One that is missing is noticed by the folder above
    /// it when it appears.
    pub(super) fn watch(&self, folder: &Path) -> notify::Result<()> {
        let mode = match folder.strip_prefix(&self.root).ok().filter(|_| WATCHES_TREES) {
            Some(inside) if inside.as_os_str().is_empty() => RecursiveMode::Recursive,
            Some(_) => return Ok(()),
            None => RecursiveMode::NonRecursive,
        };
        match lock(&self.system).watch(folder, mode) {
            Err(error) if matches!(error.kind, ErrorKind::PathNotFound) || !folder.is_dir() => {
                Ok(())
            }
            result => result,
        }
    }
}

fn notices(event: notify::Result<Event>) -> Vec<Notice> {
    let event = match event {
        Ok(event) if event.need_rescan() => return vec![Notice::Overflow],
        Ok(event) => event,
        Err(error) => return vec![Notice::Failed(error.to_string())],
    };
    let notice = |path: PathBuf| match event.kind {
        // Our own reading raises events too.
        EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write) => None,
        // The two ends of a rename are also reported one by one.
        EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => None,
        // Not every system says which end it is. A file that is there is the new name.
        EventKind::Modify(ModifyKind::Name(_)) if path.is_file() => Some(Notice::Replaced(path)),
        _ => Some(Notice::Touched(path, Instant::now())),
    };
    event.paths.iter().cloned().filter_map(notice).collect()
}
