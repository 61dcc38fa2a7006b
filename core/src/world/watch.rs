//! Reloading a level when its files change.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fmt, io, mem};

use super::notifier::Notice;
use super::watched_files::WatchedFiles;
use crate::diagnostic::{Diagnostic, Problem, code};
use crate::level::Level;
use crate::load::{LoadError, Loader};

/// Writing in place is several writes, often to several files. It is taken to be over after this
/// much quiet.
const QUIET: Duration = Duration::from_millis(100);
/// How often the files are looked at, for the drives and the changes that raise no event.
const POLL: Duration = Duration::from_millis(500);

/// Reloads a level when it, its buffers or its prefabs change on disk.
///
/// A file that is replaced whole, as the add-on does it, is reloaded at once. One that is written
/// in place is reloaded when the writing has stopped. A bad export gives an error, and the next good
/// one a level, so the game just keeps what it has.
///
/// ```no_run
/// use gltf_components::{Loader, Registry, Watcher};
///
/// let loader = Loader::new(Registry::linked()?, "assets");
/// let mut level = loader.load("track.glb")?;
/// let mut watcher = Watcher::new(&loader, &level)?.in_background();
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
    files: WatchedFiles,
    notices: Receiver<Notice>,
    /// The level that the caller had last time.
    known: Level,
    /// The level of the last reload, good or not.
    latest: Level,
    /// When to reload, unless more is written before then.
    due: Option<Instant>,
    next_poll: Instant,
    is_in_background: bool,
    loading: Option<Loading>,
}

/// A reload on another thread.
struct Loading {
    /// The level that is being reloaded.
    of: Level,
    thread: JoinHandle<Result<Level, LoadError>>,
    is_done: bool,
}

impl Watcher {
    /// Starts watching. Fails if the loader does not read from a folder, or that is not there.
    ///
    /// If the system cannot report changes, the files are still looked at twice a second. The next
    /// reload then has the warning `watch-failed`, and one is made at once to say so.
    pub fn new(loader: &Loader, level: &Level) -> io::Result<Self> {
        let not_on_disk = || io::Error::other("only a folder on disk can be watched");
        let (sender, notices) = channel();
        let mut watcher = Self {
            loader: loader.clone(),
            files: WatchedFiles::new(loader.directory().ok_or_else(not_on_disk)?, sender)?,
            notices,
            known: level.clone(),
            latest: level.clone(),
            due: None,
            next_poll: Instant::now() + POLL,
            is_in_background: false,
            loading: None,
        };
        watcher.follow(level);
        Ok(watcher)
    }

    /// Reloads on another thread, so that [`poll`](Self::poll) never holds up a frame.
    #[must_use]
    pub fn in_background(self) -> Self {
        Self { is_in_background: true, ..self }
    }

    /// [Reloads](Loader::reload) `level` if its files have changed and settled. Call it every frame.
    pub fn poll(&mut self, level: &Level) -> Option<Result<Level, LoadError>> {
        self.wait(level, Duration::ZERO)
    }

    /// As [`poll`](Self::poll), but waits up to `timeout` for that to happen.
    pub fn wait(&mut self, level: &Level, timeout: Duration) -> Option<Result<Level, LoadError>> {
        // The caller may have edited the level, and brought in other prefabs.
        if !is_same(&self.known, level) {
            self.known = level.clone();
            self.follow(level);
        }
        let (start, mut next_wait) = (Instant::now(), Duration::ZERO);
        loop {
            // Only the first notice is waited for. Any others are taken if they are there.
            while let Ok(notice) = self.notices.recv_timeout(mem::take(&mut next_wait)) {
                self.take_notice(notice);
            }
            if Instant::now() >= self.next_poll {
                self.look_at_files();
            }
            if let Some(result) = self.finished_load(level).or_else(|| self.start_load(level)) {
                return Some(self.deliver(result));
            }
            let left = timeout.checked_sub(start.elapsed()).filter(|left| !left.is_zero())?;
            let due = self.due.filter(|_| self.loading.is_none());
            let next = due.map_or(self.next_poll, |due| due.min(self.next_poll));
            next_wait = left.min(next.saturating_duration_since(Instant::now()));
        }
    }

    fn take_notice(&mut self, notice: Notice) {
        match notice {
            Notice::Replaced(path) if self.files.notice(&path) => {
                self.due.get_or_insert_with(Instant::now);
            }
            Notice::Touched(path, at) if self.files.notice(&path) => {
                self.due = self.due.max(Some(at + QUIET));
            }
            Notice::Replaced(_) | Notice::Touched(..) => {}
            Notice::Overflow => self.wait_for_quiet(),
            Notice::Failed(error) => {
                self.files.report(error);
                self.wait_for_quiet();
            }
            Notice::Loaded => self.loading.iter_mut().for_each(|it| it.is_done = true),
        }
    }

    fn wait_for_quiet(&mut self) {
        self.due = Some(Instant::now() + QUIET);
    }

    fn look_at_files(&mut self) {
        let has_changed = self.files.have_changed();
        if has_changed {
            self.wait_for_quiet();
        }
        // A file that is still being written must be looked at again before it counts as quiet.
        self.next_poll = Instant::now() + if has_changed { QUIET / 2 } else { POLL };
    }

    /// Reloads if that is due. Returns the result, unless another thread is making it.
    fn start_load(&mut self, level: &Level) -> Option<Result<Level, LoadError>> {
        let has_errors_to_tell = !self.files.errors.is_empty();
        if self.loading.is_some()
            || !self.due.map_or(has_errors_to_tell, |due| due <= Instant::now())
        {
            return None;
        }
        self.due = None;
        // A folder may be new or replaced, and a write to it during the load must not be missed.
        self.files.watch_folders();
        if self.is_in_background {
            let (loader, of) = (self.loader.clone(), level.clone());
            let done = SendOnDrop(self.files.sender.clone());
            let thread = thread::Builder::new().spawn(move || {
                let _done = done;
                // The keys are needed to apply the level, and are best worked out here.
                loader.reload(&of).inspect(|level| _ = level.data.keys())
            });
            // Without a thread, the load is still made on this one.
            if let Ok(thread) = thread {
                self.loading = Some(Loading { of: level.clone(), thread, is_done: false });
                return None;
            }
        }
        Some(self.loader.reload(level))
    }

    fn finished_load(&mut self, level: &Level) -> Option<Result<Level, LoadError>> {
        let Loading { of, thread, .. } = self.loading.take_if(|loading| loading.is_done)?;
        let result = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        if !is_same(&of, level) {
            // The caller has edited the level meanwhile, and the result would undo that.
            self.due.get_or_insert_with(Instant::now);
            return None;
        }
        Some(result)
    }

    /// Follows the files of a reload, and adds the errors of watching to its diagnostics.
    fn deliver(&mut self, mut result: Result<Level, LoadError>) -> Result<Level, LoadError> {
        let (Ok(level) | Err(LoadError(level))) = &mut result;
        self.latest = level.clone();
        self.follow(level);
        if !self.files.errors.is_empty() {
            let warnings = self.files.errors.drain(..).map(|error| {
                let problem =
                    Problem::warning(code::WATCH_FAILED, format!("cannot watch: {error}"))
                        .help("changes are still found, but up to half a second late");
                Diagnostic::new(level.path(), problem)
            });
            let mut all = Vec::from_iter(level.diagnostics().iter().cloned().chain(warnings));
            all.sort_by_key(|found| std::cmp::Reverse(found.severity));
            level.diagnostics = all.into();
        }
        result
    }

    /// Watches the files of the caller's level and of the last reload, of which `newest` is one.
    fn follow(&mut self, newest: &Level) {
        if self.files.follow(self.known.files().chain(self.latest.files()), newest) {
            self.wait_for_quiet();
        }
    }
}

fn is_same(a: &Level, b: &Level) -> bool {
    Arc::ptr_eq(&a.data, &b.data)
}

/// Wakes the watcher when a load ends, even if a build step panics.
struct SendOnDrop(Sender<Notice>);

impl Drop for SendOnDrop {
    fn drop(&mut self) {
        // The watcher may be gone, and then nobody waits.
        _ = self.0.send(Notice::Loaded);
    }
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watcher")
            .field("root", &self.files.root)
            .field("files", &self.files.files.keys())
            .finish_non_exhaustive()
    }
}
