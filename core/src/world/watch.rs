//! Reloading a level when its files change.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fmt, io};

use gltf_components_file::watch::{Monitor, Waker};

use crate::diagnostic::{Diagnostic, Problem, code};
use crate::level::Level;
use crate::load::{LoadError, Loader};

/// Reloads a level when it, its buffers or its prefabs change on disk.
///
/// A file that is replaced whole, as the add-on does it, is reloaded at once. One that is written
/// in place is reloaded when the writing has stopped, or four times a second if it does not stop. A
/// bad export gives an error, and the next good one a level, so the game just keeps what it has.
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
    monitor: Monitor,
    /// The level that the caller had last time.
    known: Level,
    /// The level of the last reload, good or not.
    latest: Level,
    /// Whether the last reload began while a file might still be half written.
    is_early: bool,
    is_in_background: bool,
    loading: Option<BackgroundLoad>,
}

/// A reload on another thread.
struct BackgroundLoad {
    /// The level that is being reloaded.
    of: Level,
    thread: JoinHandle<Result<Level, LoadError>>,
    is_done: Arc<AtomicBool>,
}

impl Watcher {
    /// Starts watching. Fails if the loader does not read from a folder, or that is not there.
    ///
    /// If the system cannot report changes, the files are still looked at twice a second. The next
    /// reload then has the warning `watch-failed`, and one is made at once to say so.
    pub fn new(loader: &Loader, level: &Level) -> io::Result<Self> {
        let not_on_disk = || io::Error::other("only a folder on disk can be watched");
        let mut watcher = Self {
            loader: loader.clone(),
            monitor: Monitor::new(loader.directory().ok_or_else(not_on_disk)?)?,
            known: level.clone(),
            latest: level.clone(),
            is_early: false,
            is_in_background: false,
            loading: None,
        };
        watcher.follow();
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
            self.follow();
        }
        let (start, mut next_wait) = (Instant::now(), Duration::ZERO);
        loop {
            self.monitor.wait(next_wait);
            if let Some(result) = self.finished_load(level).or_else(|| self.start_load(level)) {
                // The error may be only that the file is half written. The next reload will tell.
                if result.is_ok() || !self.is_early {
                    return Some(self.deliver(result));
                }
            }
            let left = timeout.checked_sub(start.elapsed()).filter(|left| !left.is_zero())?;
            next_wait = left.min(self.monitor.time_to_next(self.loading.is_some()));
        }
    }

    /// Reloads if that is due. Returns the result, unless another thread is making it.
    fn start_load(&mut self, level: &Level) -> Option<Result<Level, LoadError>> {
        if self.loading.is_some() || !self.monitor.is_due() {
            return None;
        }
        self.is_early = self.monitor.start_reload();
        if self.is_in_background {
            let (loader, of) = (self.loader.clone(), level.clone());
            let is_done = Arc::<AtomicBool>::default();
            let done = DoneOnDrop(is_done.clone(), self.monitor.waker());
            let thread = thread::Builder::new().spawn(move || {
                let _done = done;
                // The keys are needed to apply the level, and are best worked out here.
                loader.reload(&of).inspect(|level| _ = level.data.keys())
            });
            // Without a thread, the load is still made on this one.
            if let Ok(thread) = thread {
                self.loading = Some(BackgroundLoad { of: level.clone(), thread, is_done });
                return None;
            }
        }
        Some(self.loader.reload(level))
    }

    fn finished_load(&mut self, level: &Level) -> Option<Result<Level, LoadError>> {
        let is_done = |loading: &mut BackgroundLoad| loading.is_done.load(Ordering::Acquire);
        let BackgroundLoad { of, thread, .. } = self.loading.take_if(is_done)?;
        let result = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        if !is_same(&of, level) {
            // The caller has edited the level meanwhile, and the result would undo that.
            self.monitor.reload_again();
            return None;
        }
        Some(result)
    }

    /// Follows the files of a reload, and adds the errors of watching to its diagnostics.
    fn deliver(&mut self, mut result: Result<Level, LoadError>) -> Result<Level, LoadError> {
        let (Ok(level) | Err(LoadError(level))) = &mut result;
        self.latest = level.clone();
        self.follow();
        let errors = self.monitor.take_errors();
        if !errors.is_empty() {
            let warnings = errors.into_iter().map(|error| {
                let problem =
                    Problem::warning(code::WATCH_FAILED, format!("cannot watch: {error}"))
                        .help("changes are still found, but up to half a second late");
                Diagnostic::new(level.path(), problem)
            });
            let mut all = Vec::from_iter(level.diagnostics().iter().cloned().chain(warnings));
            all.sort_by_key(|found| std::cmp::Reverse(found.severity));
            level.diagnostics = all.into();
            if !level.has_errors() {
                self.loader.tell_warnings(level);
            }
        }
        result
    }

    /// Watches the files of the caller's level and of the last reload.
    fn follow(&mut self) {
        self.monitor.follow(self.known.data.files.iter().chain(&*self.latest.data.files));
    }
}

fn is_same(a: &Level, b: &Level) -> bool {
    Arc::ptr_eq(&a.data, &b.data)
}

/// Wakes the watcher when a load ends, even if a build step panics.
struct DoneOnDrop(Arc<AtomicBool>, Waker);

impl Drop for DoneOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Release);
        self.1.wake();
    }
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Watcher").field(&self.monitor).finish()
    }
}
