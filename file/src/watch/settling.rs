//! When to reload files that are changing.
//!
//! A file that was renamed into place is whole, and is loaded at once. Any other event may be one
//! write of several, so the reload waits for quiet. Windows reports a rename over a file as a
//! removal first, so a rename ends the wait for its own path. A drag in Blender never leaves any
//! quiet if it is seen only by polling, so the wait has a bound.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// Writing in place is taken to be over after this much quiet.
pub(super) const QUIET: Duration = Duration::from_millis(100);
/// The longest that a change waits for quiet.
const LONGEST_WAIT: Duration = Duration::from_millis(250);

/// The changes since the last reload began.
#[derive(Default)]
pub(super) struct Settling {
    first_change: Option<Instant>,
    /// When the last write in place was seen.
    last_write: Option<Instant>,
    /// The paths that may be half written. `None` stands for a change at an unknown path.
    unfinished: BTreeSet<Option<PathBuf>>,
}

impl Settling {
    pub(super) fn written(&mut self, path: Option<PathBuf>, at: Instant) {
        self.reload_again(at);
        self.last_write = self.last_write.max(Some(at));
        self.unfinished.insert(path);
    }

    pub(super) fn replaced(&mut self, path: PathBuf, at: Instant) {
        self.reload_again(at);
        self.unfinished.remove(&Some(path));
    }

    pub(super) fn reload_again(&mut self, at: Instant) {
        self.first_change.get_or_insert(at);
    }

    /// When to reload, unless more is written before then.
    pub(super) fn due(&self) -> Option<Instant> {
        let first = self.first_change?;
        Some(self.quiet_at().map_or(first, |quiet| quiet.min(first + LONGEST_WAIT)))
    }

    /// Forgets the changes, since a reload begins. Returns whether a file may still be half
    /// written, in which case another reload is due when it is quiet.
    pub(super) fn start_reload(&mut self, now: Instant) -> bool {
        let is_early = self.quiet_at().is_some_and(|quiet| quiet > now);
        if is_early {
            self.first_change = Some(now);
        } else {
            *self = Self::default();
        }
        is_early
    }

    fn quiet_at(&self) -> Option<Instant> {
        Some(self.last_write.filter(|_| !self.unfinished.is_empty())? + QUIET)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The milliseconds at which reloads begin, if `export` is called every 30 of the first 600.
    fn reloads(export: impl Fn(&mut Settling, Instant)) -> Vec<u64> {
        let (mut settling, start) = (Settling::default(), Instant::now());
        let reloads_at = |&elapsed: &u64| {
            let now = start + Duration::from_millis(elapsed);
            if elapsed < 600 && elapsed % 30 == 0 {
                export(&mut settling, now);
            }
            let is_due = settling.due().is_some_and(|due| due <= now);
            is_due.then(|| settling.start_reload(now)).is_some()
        };
        (0..2000).filter(reloads_at).collect()
    }

    #[test]
    fn a_rename_in_the_order_of_windows_is_reloaded_at_once() {
        let found = reloads(|settling, now| {
            settling.written(Some("level.glb".into()), now);
            settling.replaced("level.glb".into(), now);
        });
        assert_eq!(found, Vec::from_iter((0..600).step_by(30)));
    }

    #[test]
    fn writes_without_a_pause_are_reloaded_on_the_way_and_after_the_last() {
        assert_eq!(reloads(|settling, now| settling.written(None, now)), [250, 500, 670]);
    }

    #[test]
    fn a_rename_does_not_end_the_wait_for_another_file() {
        let found = reloads(|settling, now| {
            settling.written(Some("level.bin".into()), now);
            settling.replaced("level.gltf".into(), now);
        });
        assert_eq!(found, [250, 500, 670]);
    }
}
