//! One load of a level, from its files to all that the main thread needs to spawn it.
//!
//! Only Bevy can start a load that makes meshes, and it starts one only for a file. No path can
//! name a scene with edits, so each job gets an empty file among the embedded assets, and travels
//! in that file's loader settings.

use std::convert::Infallible;
use std::mem::take;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::asset::io::embedded::EmbeddedAssetRegistry;
use bevy::asset::io::{Reader, SliceReader};
use bevy::asset::{AssetLoader, AssetMetaCheck, AssetPath, LoadContext};
use bevy::platform::time::Instant;
use bevy::prelude::*;
use gltf_components::{AsyncSource, Diagnostic, Edits, Level, LoadError, Loader, Problem, Request};
use serde::{Deserialize, Serialize};

use crate::hook::{LevelHooks, LevelLoad, LoadedLevel};
use crate::source::{LevelSource, asset_path, file_path};

/// What all loads of one `App` share.
pub(crate) struct LoadSettings {
    pub(crate) loader: Loader,
    /// A loader on the folder that the reports for Blender go to.
    pub(crate) reporter: Option<Loader>,
    /// The folder of the default asset source, if Bevy watches it and loads its files as they are.
    pub(crate) watched_folder: Option<PathBuf>,
    pub(crate) meta_check: AssetMetaCheck,
    pub(crate) hooks: LevelHooks,
}

/// Why a load failed, as [`LevelFailed`](crate::LevelFailed) reports it.
pub(crate) struct LoadFailure {
    pub(crate) message: String,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl From<&LoadError> for LoadFailure {
    fn from(error: &LoadError) -> Self {
        Self { message: error.to_string(), diagnostics: error.diagnostics().into() }
    }
}

pub(super) type LoadResult = Result<LoadedLevel, Arc<LoadFailure>>;

/// When a load began. Bevy runs loads side by side, so they can end in another order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct StartTime {
    /// The clock can give two loads the same time.
    number: u64,
    pub(super) time: Instant,
}

impl StartTime {
    pub(super) fn now() -> Self {
        static ISSUED: AtomicU64 = AtomicU64::new(0);
        Self { number: ISSUED.fetch_add(1, Ordering::Relaxed), time: Instant::now() }
    }
}

/// The end of one run of a job. As an asset it never fails, since Bevy would then forget which
/// files to watch.
#[derive(Asset, TypePath, Clone)]
pub(crate) struct JobOutcome {
    pub(super) started: StartTime,
    pub(super) result: LoadResult,
    /// Counts the good results that differed from the one before, which is slow to find out.
    pub(super) revision: u64,
    /// Whether Bevy loads the game's handle. It does not if the file is missing, or if a `.meta`
    /// file names another loader.
    pub(super) serves_handle: bool,
}

/// What to load, again and again.
pub(super) struct Job {
    pub(super) settings: Arc<LoadSettings>,
    pub(super) source: LevelSource,
    /// What a `.meta` file must name for Bevy to load the game's handle.
    loader_name: &'static str,
    /// Blender is not told about a level that the game has edited.
    has_edits: bool,
    state: Mutex<JobState>,
}

struct JobState {
    request: Request,
    last_good: Option<LoadedLevel>,
    /// Of the runs that have ended, the one that began last.
    newest: Option<JobOutcome>,
}

impl Job {
    pub(super) fn new(
        settings: Arc<LoadSettings>,
        source: LevelSource,
        loader_name: &'static str,
        request: Request,
    ) -> Self {
        let state = Mutex::new(JobState { request, last_good: None, newest: None });
        Self { settings, source, loader_name, has_edits: false, state }
    }

    /// A job for a level that this one has loaded, with further edits.
    pub(super) fn edited(&self, loaded: &LoadedLevel, edits: &Edits) -> Self {
        let request = self.settings.loader.request(&loaded.level).edit(edits);
        let state = JobState { request, last_good: Some(loaded.clone()), newest: None };
        let (settings, source) = (self.settings.clone(), self.source.clone());
        Self { settings, source, has_edits: true, state: state.into(), ..*self }
    }

    /// Runs the job, and has Bevy run it again when a file changes, for as long as the handle lives.
    pub(super) fn start(self: &Arc<Self>, embedded: &EmbeddedAssetRegistry) -> Handle<JobOutcome> {
        let path = PathBuf::from(format!("gltf_components/job-{}", StartTime::now().number));
        embedded.insert_asset(path.clone(), &path, &[]);
        let job = self.clone();
        let builder = self.source.server.load_builder();
        builder
            .with_settings(move |settings: &mut JobSettings| settings.job = Some(job.clone()))
            .load(AssetPath::from_path_buf(path).with_source("embedded"))
    }

    async fn run(&self, context: &mut LoadContext<'_>) -> JobOutcome {
        let started = StartTime::now();
        let (request, previous) = {
            let state = self.state();
            (state.request.clone(), state.last_good.clone())
        };
        let read = request.load_async(&mut &self.source).await;
        let level = read.as_ref().unwrap_or_else(|error| error.partial());

        let previous = previous.as_ref().map(|previous| &*previous.data);
        let mut load = LevelLoad::new(level, &self.source, context, previous);
        let failure = match &read {
            Ok(_) => self.settings.hooks.load(&mut load).await.err().map(|why| refusal(level, why)),
            Err(error) => Some(error.into()),
        };
        let serves_handle = self.serves_handle().await;
        self.watch_files(&mut load, serves_handle).await;
        self.write_report(level, failure.as_ref().filter(|_| read.is_ok()));

        let result = match failure {
            Some(failure) => Err(Arc::new(failure)),
            None => {
                // A level builds its index on first use, which would be on the main thread.
                _ = level.roots().next().map(|node| level.node(node.key()));
                Ok(LoadedLevel { level: level.clone(), data: load.finish().into() })
            }
        };
        self.keep_newest(JobOutcome { started, result, revision: 0, serves_handle })
    }

    async fn serves_handle(&self) -> bool {
        let own = file_path(&self.source.path);
        self.source.read_meta(&own).await.is_none_or(|meta| meta.contains(self.loader_name))
            && (&self.source).exists(&own).await.is_ok()
    }

    /// Has Bevy run the job again when any of the level's files changes or appears.
    async fn watch_files(&self, load: &mut LevelLoad<'_, '_>, serves_handle: bool) {
        if !self.source.server.watching_for_changes() {
            return;
        }
        let mut files = take(&mut load.watched);
        files.extend(load.level().files().map(String::from));
        // When the level's own file changes, Bevy reloads the game's handle, and that runs the job.
        let own = file_path(&self.source.path);
        if serves_handle {
            files.remove(&own);
        } else {
            files.insert(own);
        }
        for file in files {
            // Bevy records the path of a nested load, and this one reads nothing and cannot fail.
            let (path, mut nothing) = (asset_path(&self.source.path, &file), SliceReader::new(&[]));
            let builder = load.context().load_builder();
            _ = builder.load_value_from_reader::<JobFile>(path, &mut nothing).await;
        }
    }

    fn write_report(&self, level: &Level, refusal: Option<&LoadFailure>) {
        let Some(reporter) = self.settings.reporter.as_ref().filter(|_| !self.has_edits) else {
            return;
        };
        let own = refusal.map_or(&[][..], |refusal| &refusal.diagnostics[..1]);
        if let Err(why) = reporter.write_report(level, own) {
            warn_once!("cannot write the report on {}: {why}", level.path());
        }
    }

    /// Returns `outcome` with its revision, unless a later run has overtaken it.
    fn keep_newest(&self, mut outcome: JobOutcome) -> JobOutcome {
        let mut state = self.state();
        if let Some(newer) = state.newest.as_ref().filter(|known| known.started > outcome.started) {
            return newer.clone();
        }
        outcome.revision = state.newest.as_ref().map_or(0, |known| known.revision);
        if let Ok(loaded) = &outcome.result {
            if state.last_good.as_ref().is_none_or(|last| !last.equals(loaded)) {
                outcome.revision += 1;
            }
            state.request = self.settings.loader.request(&loaded.level);
            state.last_good = Some(loaded.clone());
        }
        state.newest.insert(outcome).clone()
    }

    fn state(&self) -> MutexGuard<'_, JobState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The failure of a level that is valid, and that a hook has refused. Its first diagnostic says why.
fn refusal(level: &Level, why: String) -> LoadFailure {
    let message = format!("cannot load {}: {why}", level.path());
    let own = Diagnostic::new(level.path(), Problem::error("refused-by-engine", why));
    LoadFailure { message, diagnostics: [&[own], level.diagnostics()].concat() }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct JobSettings {
    #[serde(skip)]
    job: Option<Arc<Job>>,
}

#[derive(TypePath)]
pub(super) struct JobLoader;

impl AssetLoader for JobLoader {
    type Asset = JobOutcome;
    type Settings = JobSettings;
    type Error = &'static str;

    async fn load(
        &self,
        _: &mut dyn Reader,
        settings: &JobSettings,
        context: &mut LoadContext<'_>,
    ) -> Result<JobOutcome, Self::Error> {
        Ok(settings.job.as_ref().ok_or("the job has been dropped")?.run(context).await)
    }
}

#[derive(Asset, TypePath)]
pub(super) struct JobFile;

#[derive(TypePath)]
pub(super) struct JobFileLoader;

impl AssetLoader for JobFileLoader {
    type Asset = JobFile;
    type Settings = ();
    type Error = Infallible;

    async fn load(
        &self,
        _: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> Result<JobFile, Infallible> {
        Ok(JobFile)
    }
}
