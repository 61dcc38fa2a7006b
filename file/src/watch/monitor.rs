//! Gathering the changes to a set of files, from the system's events and from polling.

use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};
use std::{fmt, io, mem};

use super::notifier::Notice;
use super::settling::{QUIET, Settling};
use super::watched_files::WatchedFiles;

/// The most notices that wait for a monitor which is not being asked.
const QUEUE: usize = 256;
/// How often the files are looked at, for the drives and the changes that raise no event.
const POLL: Duration = Duration::from_millis(500);

/// Says when the files that it follows are due to be read again.
pub struct Monitor {
    files: WatchedFiles,
    notices: Receiver<Notice>,
    settling: Settling,
    next_poll: Instant,
}

/// Ends a [`Monitor::wait`] from another thread.
pub struct Waker(SyncSender<Notice>);

impl Monitor {
    /// Follows no file yet. Fails if the folder `root` is not there.
    pub fn new(root: &Path) -> io::Result<Self> {
        let (sender, notices) = sync_channel(QUEUE);
        let files = WatchedFiles::new(root, sender)?;
        Ok(Self { files, notices, settling: Settling::default(), next_poll: Instant::now() + POLL })
    }

    /// Follows these files and no others. Each comes with the stamp that its load saw.
    pub fn follow<'a>(&mut self, files: impl Iterator<Item = (&'a String, &'a Option<u64>)>) {
        if self.files.follow(&files.collect()) {
            self.wait_for_quiet();
        }
    }

    /// Takes in all that has happened. If nothing has, it first waits up to `timeout` for something.
    pub fn wait(&mut self, mut timeout: Duration) {
        while let Ok(notice) = self.notices.recv_timeout(mem::take(&mut timeout)) {
            self.take_notice(notice);
        }
        if Instant::now() >= self.next_poll {
            self.look_at_files();
        }
    }

    pub fn waker(&self) -> Waker {
        Waker(self.files.sender.clone())
    }

    /// How long a caller may wait before it has to look again. One that `is_reloading` cannot
    /// start the reload that is due.
    pub fn time_to_next(&self, is_reloading: bool) -> Duration {
        let due = self.settling.due().filter(|_| !is_reloading);
        let next = due.map_or(self.next_poll, |due| due.min(self.next_poll));
        next.saturating_duration_since(Instant::now())
    }

    /// Whether the files have changed and settled, or there are errors to [take](Self::take_errors).
    pub fn is_due(&self) -> bool {
        self.settling.due().map_or(!self.files.errors.is_empty(), |due| due <= Instant::now())
    }

    /// Forgets the changes, since a reload begins. Returns whether a file may still be half
    /// written, in which case another reload is due when it is quiet.
    pub fn start_reload(&mut self) -> bool {
        let is_early = self.settling.start_reload(Instant::now());
        // A folder may be new or replaced, and a write to it during the load must not be missed.
        self.files.watch_folders();
        is_early
    }

    /// Makes another reload due, although no file has changed.
    pub fn reload_again(&mut self) {
        self.settling.reload_again(Instant::now());
    }

    /// Why the system does not report changes. Each reason is given once.
    pub fn take_errors(&mut self) -> Vec<String> {
        mem::take(&mut self.files.errors)
    }

    fn take_notice(&mut self, notice: Notice) {
        match notice {
            Notice::Replaced(path) if self.files.notice(&path) => {
                self.settling.replaced(path, Instant::now());
            }
            Notice::Touched(path, at) if self.files.notice(&path) => {
                self.settling.written(Some(path), at);
            }
            Notice::Replaced(_) | Notice::Touched(..) | Notice::Wake => {}
            Notice::Overflow => self.wait_for_quiet(),
            Notice::Failed(error) => {
                self.files.report(error);
                self.wait_for_quiet();
            }
        }
    }

    fn wait_for_quiet(&mut self) {
        self.settling.written(None, Instant::now());
    }

    fn look_at_files(&mut self) {
        let has_changed = self.files.have_changed();
        if has_changed {
            self.wait_for_quiet();
        }
        // A file that is still being written must be looked at again before it counts as quiet.
        self.next_poll = Instant::now() + if has_changed { QUIET / 2 } else { POLL };
    }
}

impl Waker {
    pub fn wake(&self) {
        // If the queue is full or the monitor is gone, nobody waits.
        _ = self.0.try_send(Notice::Wake);
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor")
            .field("root", &self.files.root)
            .field("files", &self.files.files.keys())
            .finish_non_exhaustive()
    }
}
