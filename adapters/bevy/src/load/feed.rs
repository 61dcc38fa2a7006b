//! Follows the loads of one scene of one file, and keeps the latest results.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bevy::asset::AssetPath;
use bevy::asset::io::AssetSourceId;
use bevy::platform::time::Instant;
use bevy::prelude::*;
use bevy::tasks::IoTaskPool;
use gltf_components::{Diagnostic, Severity};

use super::file::{LevelFile, LevelLoader};
use super::files::read_meta;
use super::job::{Edit, Failure, Job, LoadResult, LoadedLevel, Services, Ticket};
use super::replaced::Replacements;
use super::request::{Attempt, Requests};

/// One export can write several files, and Bevy reloads for each. A load that begins this soon
/// after a reload, and finds nothing new, is taken to be from the same export.
const SAME_EXPORT: Duration = Duration::from_secs(1);
/// A reload that has given no result for this long no longer holds up the next one.
const PATIENCE: Duration = Duration::from_secs(5);

/// The latest results of a [`Feed`]. Each `Arc` is replaced and never changed, so comparing
/// pointers tells whether a result is new.
#[derive(Clone, Default)]
pub(crate) struct LoadResults {
    pub(crate) last_good: Option<Arc<LoadedLevel>>,
    /// Set while the latest load is one that failed.
    pub(crate) failure: Option<Arc<Failure>>,
}

/// The results come from the [`LevelFile`] while that is loaded and is what was asked for, and
/// otherwise from a request.
#[derive(Clone)]
pub(crate) struct Feed {
    job: Job,
    /// This is no handle, so that the level is freed when the game drops its own.
    file: AssetId<LevelFile>,
    /// Becomes true if a `.meta` file names another loader. Bevy then never loads `file`.
    is_reserved: Arc<AtomicBool>,
    request: Option<Handle<Attempt>>,
    edits: VecDeque<Edit>,
    /// The request that tries the first of `edits`.
    trial: Option<(Job, Handle<Attempt>)>,
    /// The latest load that has been seen, and whether it came from `file`.
    seen: Option<(Ticket, bool)>,
    reloaded_at: Option<Instant>,
    replacements: Option<Replacements>,
    /// When a replaced file last started a reload.
    replaced_at: Option<Instant>,
    pub(crate) results: LoadResults,
}

impl Feed {
    pub(crate) fn new(
        file: AssetId<LevelFile>,
        path: AssetPath<'static>,
        scene: Option<String>,
        services: &Arc<Services>,
    ) -> Self {
        let is_in_folder = *path.source() == AssetSourceId::Default;
        let folder = services.watched_folder.clone().filter(|_| is_in_folder);
        let is_reserved = Arc::<AtomicBool>::default();
        let (found, services, asset) = (is_reserved.clone(), services.clone(), path.clone());
        let look_for_meta = async move {
            let meta = read_meta(&services, &asset).await;
            let is_for_another = meta.is_some_and(|meta| !meta.contains(LevelLoader::type_path()));
            found.store(is_for_another, Ordering::Relaxed);
        };
        IoTaskPool::get().spawn(look_for_meta).detach();
        Self {
            replacements: folder.map(Replacements::new),
            replaced_at: None,
            results: LoadResults { last_good: None, failure: refuse_label(&path) },
            job: Job { scene, ..Job::new(path) },
            file,
            is_reserved,
            request: None,
            edits: VecDeque::new(),
            trial: None,
            seen: None,
            reloaded_at: None,
        }
    }

    pub(crate) fn edit(&mut self, edit: Edit) {
        self.edits.push_back(edit);
    }

    /// Takes the results of finished loads, and starts the requests that are needed.
    pub(crate) fn poll(
        &mut self,
        server: &AssetServer,
        files: &Assets<LevelFile>,
        attempts: &Assets<Attempt>,
        requests: &mut Requests<'_, '_>,
    ) {
        if self.job.path.label().is_some() {
            return;
        }
        let follows_file = self.job.scene.is_none() && self.job.edit.is_none();
        let file_has_failed = follows_file && server.load_state(self.file).is_failed();
        if let Some(LevelFile { loaded, .. }) = files.get(self.file).filter(|_| follows_file) {
            self.take(loaded.ticket, &Ok(loaded.clone()), true);
        }

        // Bevy forgets which files a failed load asked for, so a request has to watch them.
        if follows_file && !file_has_failed && !self.is_reserved.load(Ordering::Relaxed) {
            self.request = None;
        } else {
            let start = || requests.start(self.job.clone(), self.file);
            if let Some(attempt) = attempts.get(&*self.request.get_or_insert_with(start))
                && self.take(attempt.ticket, &attempt.result, false)
            {
                match &attempt.result {
                    Ok(_) if file_has_failed => server.reload(self.job.path.clone()),
                    // Bevy has logged the failure of the file.
                    Err(failure) if !file_has_failed => error!("{}", failure.message),
                    Err(_) if server.watching_for_changes() => {
                        info!("waiting for the next export of {}", self.job.path);
                    }
                    _ => {}
                }
            }
        }
        self.poll_edits(server, attempts, requests);
        self.reload_if_replaced(server);
    }

    /// Follows a drag with one reload at a time, so that loads never pile up.
    fn reload_if_replaced(&mut self, server: &AssetServer) {
        let is_reloading = self.replaced_at.is_some_and(|at| {
            at.elapsed() < PATIENCE && self.seen.is_none_or(|(seen, _)| seen.time < at)
        });
        let Some(replacements) = self.replacements.as_mut().filter(|_| !is_reloading) else {
            return;
        };
        let files = self.results.last_good.iter().flat_map(|loaded| loaded.level.files());
        if replacements.any(files.chain(self.job.path.path().to_str())) {
            self.replaced_at = Some(Instant::now());
            server.reload(self.request.as_ref().and_then(Handle::path).unwrap_or(&self.job.path));
        }
    }

    /// Tries one edit at a time. The request of one that succeeds gives all later results.
    fn poll_edits(
        &mut self,
        server: &AssetServer,
        attempts: &Assets<Attempt>,
        requests: &mut Requests<'_, '_>,
    ) {
        if let Some(attempt) = self.trial.as_ref().and_then(|(_, trial)| attempts.get(trial))
            && let Some((job, trial)) = self.trial.take()
        {
            self.publish(&attempt.result);
            if let Err(failure) = &attempt.result {
                error!("{}", failure.message);
            } else {
                // The edit may have missed an export that arrived while it was loading.
                let is_overtaken = self.seen.is_some_and(|(seen, _)| seen > attempt.ticket);
                trial.path().filter(|_| is_overtaken).into_iter().for_each(|it| server.reload(it));
                (self.job, self.request) = (job, Some(trial));
                (self.seen, self.reloaded_at) = (Some((attempt.ticket, false)), None);
            }
        }
        if self.trial.is_none()
            && let Some(loaded) = &self.results.last_good
            && let Some(edit) = self.edits.pop_front()
        {
            let job = Job { edit: Some((loaded.level.clone(), edit)), ..self.job.clone() };
            self.trial = Some((job.clone(), requests.start(job, self.file)));
        }
    }

    /// Publishes a result, unless it repeats the last one. Returns whether the load is a new one.
    fn take(&mut self, ticket: Ticket, result: &LoadResult, is_from_file: bool) -> bool {
        if self.seen.is_some_and(|(seen, _)| seen >= ticket) {
            return false;
        }
        let was_from_file = self.seen.replace((ticket, is_from_file)).map(|(_, it)| it);
        let is_same_export = was_from_file != Some(is_from_file)
            || self.reloaded_at.is_some_and(|at| ticket.time < at + SAME_EXPORT);
        self.reloaded_at = self.results.last_good.is_some().then(Instant::now);
        match (&self.results, result) {
            (LoadResults { last_good: Some(last), failure: None }, Ok(loaded))
                if is_same_export && last.is_same_as(loaded) => {}
            _ => self.publish(result),
        }
        true
    }

    fn publish(&mut self, result: &LoadResult) {
        match result {
            Ok(loaded) => {
                // A drag reloads many times a second, and would repeat the same warnings.
                let (found, last) = (loaded.level.diagnostics(), self.results.last_good.as_ref());
                if last.is_none_or(|last| last.level.diagnostics() != found) {
                    found.iter().for_each(log);
                }
                self.results = LoadResults { last_good: Some(loaded.clone()), failure: None };
            }
            Err(failure) => self.results.failure = Some(failure.clone()),
        }
    }
}

/// Bevy gives a path with a label to its own glTF loader, whatever the type of the handle.
fn refuse_label(path: &AssetPath<'_>) -> Option<Arc<Failure>> {
    let (label, file) = (path.label()?, path.without_label());
    let message = format!(
        "cannot load {path}: a level takes no `#{label}`. Write `assets.load(\"{file}\")` for the \
         default scene, and add `.scene(\"Name\")` to the `LevelRoot` for another"
    );
    error!("{message}");
    Some(Arc::new(Failure { message, diagnostics: Vec::new() }))
}

fn log(diagnostic: &Diagnostic) {
    match diagnostic.severity {
        Severity::Note => debug!("{diagnostic}"),
        Severity::Warning | Severity::Error => warn!("{diagnostic}"),
    }
}
