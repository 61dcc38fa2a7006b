//! The files that a watcher follows, and telling whether one of them has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use super::notifier::{Notice, Notifier};
use crate::source::{path, stamp_of};

pub(super) struct WatchedFiles {
    /// The asset root as the loader names it. It may be a link that is later made to lead elsewhere.
    named_root: PathBuf,
    pub(super) root: PathBuf,
    notifier: Option<Arc<Notifier>>,
    pub(super) sender: SyncSender<Notice>,
    /// Each file, by its path from the root.
    pub(super) files: BTreeMap<String, WatchedFile>,
    /// The folded paths that events may have for those files. A file may come back in any case.
    event_paths: BTreeMap<PathBuf, String>,
    /// The folders on the way to those files, from the one above the root.
    folders: BTreeSet<PathBuf>,
    /// The errors that the game has not been told of, and all that there have been.
    pub(super) errors: Vec<String>,
    every_error: BTreeSet<String>,
}

pub(super) struct WatchedFile {
    /// Where the file really is, if it exists. A link may lead to another folder.
    real: Option<PathBuf>,
    stamp: Option<u64>,
}

impl WatchedFiles {
    pub(super) fn new(root: &Path, sender: SyncSender<Notice>) -> io::Result<Self> {
        let mut new = Self {
            named_root: std::path::absolute(root)?,
            root: root.canonicalize()?,
            notifier: None,
            sender,
            files: BTreeMap::new(),
            event_paths: BTreeMap::new(),
            folders: BTreeSet::new(),
            errors: Vec::new(),
            every_error: BTreeSet::new(),
        };
        new.subscribe();
        Ok(new)
    }

    fn subscribe(&mut self) {
        let subscribed = Notifier::subscribe(&self.root, self.sender.clone());
        self.notifier = subscribed.map_err(|error| self.report(error.to_string())).ok();
    }

    /// Keeps an error for the game, unless it has had the same one.
    pub(super) fn report(&mut self, error: String) {
        if self.every_error.insert(error.clone()) {
            self.errors.push(error);
        }
    }

    /// Follows these files and no others. Each comes with the stamp that its load saw. Returns
    /// whether one that was not followed before has changed since then.
    pub(super) fn follow(&mut self, loaded: &BTreeMap<&String, &Option<u64>>) -> bool {
        let added = Vec::from_iter(loaded.keys().filter(|path| !self.files.contains_key(**path)));
        if added.is_empty() && loaded.len() == self.files.len() {
            return false;
        }
        self.files.retain(|path, _| loaded.contains_key(path));
        for &&path in &added {
            let real = self.root.join(path).canonicalize().ok();
            self.files.insert(path.clone(), WatchedFile { real, stamp: *loaded[path] });
        }
        self.index();
        // The folders are watched now, so a later write cannot slip through.
        !added.is_empty() && self.have_changed()
    }

    fn index(&mut self) {
        self.event_paths.clear();
        self.folders = BTreeSet::from_iter(self.root.ancestors().take(2).map(Path::to_owned));
        for (name, file) in &self.files {
            let named = self.root.join(name);
            for path in file.real.iter().filter(|real| **real != named).chain([&named]) {
                for folder in path.ancestors().skip(1).take_while(|up| up.starts_with(&self.root)) {
                    if self.folders.contains(folder) {
                        break;
                    }
                    self.folders.insert(folder.to_owned());
                }
                self.event_paths.insert(folded(path), name.clone());
            }
        }
        self.watch_folders();
    }

    /// Watches folders and not files, so that a file can be replaced or be missing for a while.
    pub(super) fn watch_folders(&mut self) {
        let Some(notifier) = &self.notifier else { return };
        // The folder above the root may be private, and polling then sees the root come back.
        let watch = |it: &PathBuf| notifier.watch(it).err().filter(|_| it.starts_with(&self.root));
        let errors = Vec::from_iter(self.folders.iter().filter_map(watch));
        if let Some(error) = errors.first() {
            self.report(error.to_string());
        }
    }

    /// Whether an event at `path` is for one of the files, or for a folder that holds one. Their
    /// new state is noted, so that polling does not find the same change again.
    pub(super) fn notice(&mut self, path: &Path) -> bool {
        let path = folded(path);
        let below =
            self.event_paths.range(path.clone()..).take_while(|(it, _)| it.starts_with(&path));
        let names = Vec::from_iter(below.map(|(_, name)| name));
        for name in &names {
            let stamp = stamp_of(&self.root.join(name));
            if let Some(file) = self.files.get_mut(*name) {
                file.stamp = stamp;
            }
        }
        !names.is_empty()
    }

    /// Looks at every file. Returns whether one has changed since it was last looked at or noticed.
    pub(super) fn have_changed(&mut self) -> bool {
        let new_root = self.named_root.canonicalize().ok().filter(|root| *root != self.root);
        let mut has_changed = new_root.is_some();
        if let Some(root) = new_root {
            self.root = root;
            self.subscribe();
        }
        for (name, file) in &mut self.files {
            let stamp = stamp_of(&self.root.join(name));
            has_changed |= std::mem::replace(&mut file.stamp, stamp) != stamp;
        }
        if has_changed {
            for (name, file) in &mut self.files {
                file.real = self.root.join(name).canonicalize().ok();
            }
            self.index();
        }
        has_changed
    }
}

fn folded(path: &Path) -> PathBuf {
    path::folded(&path.to_string_lossy()).into()
}
