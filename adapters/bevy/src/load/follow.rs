//! Follows the runs of one job, and keeps the latest results.
//!
//! Three things run a job again: Bevy's watcher when a prefab or a buffer changes, a reload of the
//! game's handle when the level's own file does, and [`Replacements`] during a drag. One export
//! often sets off all three, so a result that repeats the last one is dropped.
//!
//! The game's handle follows in turn. While Bevy loads it, it waits here for a result. Only a load
//! can change its state, so Bevy is made to reload it when the level breaks or is mended.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_channel::Sender;
use bevy::asset::AssetPath;
use bevy::asset::io::AssetSourceId;
use bevy::asset::io::embedded::EmbeddedAssetRegistry;
use bevy::platform::time::Instant;
use bevy::prelude::*;
use gltf_components::Edits;
use serde_json::Value;

use super::job::{Job, JobOutcome, LoadFailure, LoadResult, StartTime};
use super::replaced::Replacements;
use crate::hook::LoadedLevel;
use crate::source::file_path;

/// A load that begins this soon after a reload, and finds nothing new, is from the same export.
const SAME_EXPORT: Duration = Duration::from_secs(1);
/// A reload that has given no result for this long no longer holds up the next one.
const PATIENCE: Duration = Duration::from_secs(5);

/// The latest results of a job.
#[derive(Clone, Default)]
pub(crate) struct LoadResults {
    pub(crate) last_good: Option<LoadedLevel>,
    /// Set while the latest load is one that failed.
    pub(crate) failure: Option<Arc<LoadFailure>>,
}

impl LoadResults {
    fn latest(&self) -> Option<LoadResult> {
        self.failure.clone().map(Err).or_else(|| self.last_good.clone().map(Ok))
    }
}

/// The loads of one job. Its clones share them.
#[derive(Clone)]
pub(crate) struct LevelLoads(Arc<Mutex<Follower>>);

pub(super) struct Follower {
    pub(super) job: Arc<Job>,
    /// It is `None` for a path that cannot be loaded.
    pub(super) outcome: Option<Handle<JobOutcome>>,
    pub(super) results: LoadResults,
    /// When the latest load that has been seen began.
    seen: Option<StartTime>,
    /// The [revision](JobOutcome::revision) of that load.
    revision: u64,
    /// When the latest result arrived, unless that was a good first one.
    reloaded_at: Option<Instant>,
    replacements: Option<Replacements>,
    /// When a replaced file last started a reload.
    replaced_at: Option<Instant>,
    /// Until its first result, the loads of the level that this job edits.
    original: Option<LevelLoads>,
    /// The loads of the game's handle that wait, each for a result that began after some time.
    waiting: Vec<(Sender<LoadResult>, Option<StartTime>)>,
    /// Whether the game's handle was last told of a failure, and of which.
    told: Option<Option<Arc<LoadFailure>>>,
    /// Roots get no result until the handle has its own, so that a spawned level counts as loaded.
    is_ahead_of_handle: bool,
}

impl LevelLoads {
    pub(super) fn start(job: Job, embedded: &EmbeddedAssetRegistry) -> Self {
        let job = Arc::new(job);
        let is_in_folder = *job.source.path.source() == AssetSourceId::Default;
        let folder = job.settings.watched_folder.clone().filter(|_| is_in_folder);
        let replacements = folder.map(|root| Replacements::new(root, file_path(&job.source.path)));
        let failure = refuse_label(&job.source.path);
        let outcome = failure.is_none().then(|| job.start(embedded));
        Self(Arc::new(Mutex::new(Follower {
            job,
            results: LoadResults { last_good: None, failure },
            seen: None,
            revision: 0,
            reloaded_at: None,
            replacements,
            replaced_at: None,
            original: None,
            waiting: Vec::new(),
            told: None,
            is_ahead_of_handle: outcome.is_some(),
            outcome,
        })))
    }

    /// Starts the loads of a level that these have given, with further edits.
    pub(super) fn start_edited(
        &self,
        loaded: &LoadedLevel,
        edits: &Edits,
        embedded: &EmbeddedAssetRegistry,
    ) -> Self {
        let edited = Self::start(self.lock().job.edited(loaded, edits), embedded);
        edited.lock().original = Some(self.clone());
        edited
    }

    pub(crate) fn results(&self) -> LoadResults {
        let follower = self.lock();
        if follower.is_ahead_of_handle { LoadResults::default() } else { follower.results.clone() }
    }

    /// Whether anything holds a clone.
    pub(super) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Follower> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Follower {
    /// Takes a load of the game's handle. Returns whether it calls for a reload of the file.
    pub(super) fn add_waiting(&mut self, settings: Value, reply: Sender<LoadResult>) -> bool {
        let had_other_settings = self.job.source.settings.tell(settings);
        // A root starts the job as soon as it has the handle, which may be before Bevy gets here.
        let is_first = self.told.is_none() && self.waiting.is_empty();
        let is_reload = !is_first || had_other_settings || self.results.failure.is_some();
        self.waiting.push((reply, is_reload.then(StartTime::now)));
        is_reload
    }

    pub(super) fn reload(&self) {
        if let Some(path) = self.outcome.as_ref().and_then(Handle::path) {
            self.job.source.server.reload(path);
        }
    }

    /// Takes the result of a run that has ended, and starts a run if one is due.
    pub(super) fn poll(&mut self, outcomes: &Assets<JobOutcome>) {
        if let Some(outcome) = self.outcome.as_ref().and_then(|handle| outcomes.get(handle)) {
            if self.seen < Some(outcome.started) {
                self.take(outcome);
            }
            // Bevy watches a job's files only after its first run, so an edit can miss an export.
            if self.original.take().is_some_and(|original| original.lock().seen > self.seen) {
                self.reload();
            }
            self.tell_handle();
            let source = &self.job.source;
            self.is_ahead_of_handle = self.is_ahead_of_handle
                && outcome.serves_handle
                && source.server.load_state(source.asset).is_loading();
        }
        self.reload_if_replaced();
    }

    fn take(&mut self, JobOutcome { started, result, revision, .. }: &JobOutcome) {
        let is_same_export = self.reloaded_at.is_some_and(|at| started.time < at + SAME_EXPORT);
        let is_same_level = std::mem::replace(&mut self.revision, *revision) == *revision;
        let is_first = self.seen.replace(*started).is_none();
        self.reloaded_at = (!is_first || result.is_err()).then(Instant::now);
        match (self.results.latest(), result) {
            (Some(Ok(_)), Ok(_)) if is_same_export && is_same_level => {}
            (Some(Err(last)), Err(failure))
                if is_same_export && last.message == failure.message => {}
            (_, Ok(loaded)) => {
                self.results = LoadResults { last_good: Some(loaded.clone()), failure: None };
            }
            (_, Err(failure)) => {
                // Bevy logs the failure of a handle.
                if self.told.is_none() && self.waiting.is_empty() {
                    error!("{}", failure.message);
                }
                let source = &self.job.source;
                if self.results.last_good.is_none() && source.server.watching_for_changes() {
                    info!("waiting for the next export of {}", source.path);
                }
                self.results.failure = Some(failure.clone());
            }
        }
    }

    /// Answers the loads of the game's handle, or has Bevy start one if its state is out of date.
    fn tell_handle(&mut self) {
        let address = |failure: &Option<Arc<LoadFailure>>| failure.as_ref().map(Arc::as_ptr);
        let (seen, failure) = (self.seen, &self.results.failure);
        for (reply, _) in self.waiting.extract_if(.., |(_, after)| *after < seen) {
            _ = self.results.latest().map(|result| reply.try_send(result));
            self.told = Some(failure.clone());
        }
        let is_stale = self.told.as_ref().is_some_and(|told| address(told) != address(failure));
        if is_stale && self.waiting.is_empty() {
            self.told = Some(failure.clone());
            self.job.source.server.reload(&self.job.source.path);
        }
    }

    /// Follows a drag with one reload at a time, so that loads never pile up.
    fn reload_if_replaced(&mut self) {
        let is_reloading = self.replaced_at.is_some_and(|at| {
            at.elapsed() < PATIENCE && self.seen.is_none_or(|seen| seen.time < at)
        });
        let Some(replacements) = self.replacements.as_mut().filter(|_| !is_reloading) else {
            return;
        };
        let own = file_path(&self.job.source.path);
        let files = self.results.last_good.iter().flat_map(|loaded| loaded.level.files());
        if replacements.any(files.chain([&*own])) {
            self.replaced_at = Some(Instant::now());
            self.reload();
        }
    }
}

/// Bevy gives a path with a label to its own glTF loader, whatever the type of the handle.
fn refuse_label(path: &AssetPath<'_>) -> Option<Arc<LoadFailure>> {
    let (label, file) = (path.label()?, path.without_label());
    let message = format!(
        "cannot load {path}: a level takes no `#{label}`. Write `assets.load(\"{file}\")` for the \
         default scene, and add `.scene(\"Name\")` to the `LevelRoot` for another"
    );
    error!("{message}");
    Some(Arc::new(LoadFailure { message, diagnostics: Vec::new() }))
}
