//! `check --watch`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use gltf_components::{LoadError, Registry, Watcher};

use super::folders::FoundFiles;
use super::{Banks, Check, Chosen, Verdict};
use crate::loading::Loaded;
use crate::output::Console;

/// The longest that a change waits while other levels have their turn.
const PAUSE: Duration = Duration::from_millis(50);
/// Listing folders costs more, so it waits half a second.
const PAUSES_TO_A_SURVEY: usize = 10;

/// What a check depends on, beyond the files of its levels.
#[derive(PartialEq)]
struct Survey {
    in_folders: Vec<PathBuf>,
    bank_written: Option<SystemTime>,
}

struct Watched {
    watcher: Watcher,
    loaded: Loaded,
    chosen: Chosen,
}

impl Check {
    /// Reports, then reports again on whatever changes, until the output is closed.
    pub(super) fn keep_watch(
        &self,
        registry: &Registry,
        console: &mut Console<'_>,
    ) -> io::Result<()> {
        loop {
            let (survey, verdicts) = (self.survey(), self.judge_all(registry));
            self.report(&verdicts, console)?;
            let (mut watched, lost_roots) = watch(verdicts)?;
            console.out.flush()?;
            writeln!(console.err, "Watching for changes. Press Ctrl-C to stop.")?;
            while self.follow(&mut watched, console)?
                && self.survey() == survey
                && !lost_roots.iter().any(|root| root.exists())
            {}
        }
    }

    fn survey(&self) -> Survey {
        let folders = self.levels.iter().filter(|path| path.is_dir());
        Survey {
            in_folders: folders.flat_map(|folder| FoundFiles::of(folder).files).collect(),
            bank_written: self.bank.as_ref().and_then(|bank| bank.metadata().ok()?.modified().ok()),
        }
    }

    /// Reports on the levels that change until the next survey is due. Gives false at once if one
    /// from a folder uses other files, since that changes which of the folder's files are prefabs.
    fn follow(&self, watched: &mut [Watched], console: &mut Console<'_>) -> io::Result<bool> {
        for _ in 0..PAUSES_TO_A_SURVEY {
            console.flush()?;
            if watched.is_empty() {
                std::thread::sleep(PAUSE);
            }
            // The pause is spent waiting on the watchers, so a single level is reported at once.
            let share = PAUSE.div_f32(watched.len().max(1) as f32);
            for Watched { watcher, loaded, chosen } in &mut *watched {
                let Some(reloaded) = watcher.wait(&loaded.level, share) else { continue };
                let level = reloaded.unwrap_or_else(LoadError::into_partial);
                if *chosen == Chosen::ByFolder && !level.files().eq(loaded.level.files()) {
                    return Ok(false);
                }
                loaded.level = level;
                self.report(&[self.judge(loaded.clone(), *chosen, &mut Banks::new())], console)?;
            }
        }
        Ok(true)
    }
}

/// Also gives the asset roots that are missing for now, as they are while a build replaces them.
fn watch(verdicts: Vec<Verdict>) -> io::Result<(Vec<Watched>, Vec<PathBuf>)> {
    let (mut watched, mut lost_roots) = (Vec::new(), Vec::new());
    for (loaded, chosen) in verdicts.into_iter().filter_map(|verdict| verdict.loaded) {
        match Watcher::new(&loaded.loader, &loaded.level) {
            Ok(watcher) => watched.push(Watched { watcher, loaded, chosen }),
            Err(_) if !loaded.root.exists() => lost_roots.push(loaded.root),
            Err(error) => {
                let root = loaded.root.display();
                return Err(io::Error::other(format!("cannot watch {root}: {error}")));
            }
        }
    }
    Ok((watched, lost_roots))
}
