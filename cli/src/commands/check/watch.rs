//! `check --watch`.

use std::io::{self, Write};
use std::time::Duration;

use gltf_components::{LoadError, Watcher};

use super::{Check, Verdict};
use crate::loading::Loaded;
use crate::output::Console;

/// Too short to notice after an export, and long enough to cost nothing.
const PAUSE: Duration = Duration::from_millis(50);

impl Check {
    /// Reports, then reports again on each level that changes, until the output is closed.
    pub(super) fn keep_watch(
        &self,
        verdicts: Vec<Verdict>,
        console: &mut Console<'_>,
    ) -> io::Result<()> {
        self.report(&verdicts, console)?;
        let mut watched = Vec::new();
        for (loaded, chosen) in verdicts.into_iter().filter_map(|verdict| verdict.loaded) {
            let watcher = Watcher::new(&loaded.loader, &loaded.level).map_err(|error| {
                io::Error::other(format!("cannot watch {}: {error}", loaded.root.display()))
            })?;
            watched.push((watcher, loaded, chosen));
        }
        if watched.is_empty() {
            return Ok(());
        }
        console.out.flush()?;
        writeln!(console.err, "Watching for changes. Press Ctrl-C to stop.")?;
        loop {
            console.flush()?;
            std::thread::sleep(PAUSE);
            for (watcher, loaded, chosen) in &mut watched {
                let Some(reloaded) = watcher.poll(&loaded.level) else { continue };
                loaded.level = reloaded.unwrap_or_else(LoadError::into_partial);
                self.report(&[self.judge(Loaded::clone(loaded), *chosen)], console)?;
            }
        }
    }
}
