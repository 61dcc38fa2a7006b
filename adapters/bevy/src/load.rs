//! Loads a level off the main thread, and loads it again when one of its files changes.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use gltf_components::{Diagnostic, Level, LoadError, Loader, NodeKey, Registry, Severity};

use crate::file::{LevelFile, Scenes};
use crate::watch::{Snapshot, WatchedFiles};

/// Holds what is needed to make a [`Loader`]. Each load has its own, over its own [`Snapshot`].
#[derive(Resource, Clone)]
pub(crate) struct LoaderFactory {
    pub(crate) registry: Registry,
    pub(crate) configure: Arc<dyn Fn(Loader) -> Loader + Send + Sync>,
}

/// A level, and the scenes to draw it from, by file.
pub(crate) struct LoadedLevel {
    pub(crate) level: Level,
    pub(crate) scenes: HashMap<String, Scenes>,
}

/// Why a load failed, as [`LevelFailed`](crate::LevelFailed) reports it.
pub(crate) struct Failure {
    pub(crate) message: String,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// The latest results of a [`LevelLoader`]. Each `Arc` is replaced and never changed, so comparing
/// pointers tells whether a result is new.
#[derive(Clone, Default)]
pub(crate) struct LoadResults {
    pub(crate) last_good: Option<Arc<LoadedLevel>>,
    /// Set while the latest load is one that failed.
    pub(crate) failure: Option<Arc<Failure>>,
}

/// An [`EditLevel`](crate::EditLevel) command that waits for its turn.
#[derive(Clone)]
pub(crate) struct Edit {
    pub(crate) node: NodeKey,
    pub(crate) key: String,
    pub(crate) value: serde_json::Value,
}

/// Keeps one scene of one file loaded. It runs one load at a time.
pub(crate) struct LevelLoader {
    files: WatchedFiles,
    scene: Option<String>,
    edits: VecDeque<Edit>,
    running: Option<RunningLoad>,
    pub(crate) results: LoadResults,
}

struct RunningLoad {
    snapshot: Snapshot,
    is_edit: bool,
    task: Task<Result<Level, LoadError>>,
}

impl LevelLoader {
    pub(crate) fn new(files: WatchedFiles, scene: Option<String>) -> Self {
        Self {
            files,
            scene,
            edits: VecDeque::new(),
            running: None,
            results: LoadResults::default(),
        }
    }

    /// Returns a copy for one root to edit, so that the other roots of the level stay as they are.
    pub(crate) fn fork(&self) -> Self {
        Self { results: self.results.clone(), ..Self::new(self.files.clone(), self.scene.clone()) }
    }

    pub(crate) fn edit(&mut self, edit: Edit) {
        self.edits.push_back(edit);
    }

    /// Takes the result of a finished load. Then starts another, if a file changed or an edit
    /// waits.
    pub(crate) fn poll(
        &mut self,
        factory: &LoaderFactory,
        server: &AssetServer,
        assets: &Assets<LevelFile>,
    ) {
        if let Some(mut running) = self.running.take() {
            let Some(result) = check_ready(&mut running.task) else {
                self.running = Some(running);
                return;
            };
            self.finish_load(&running, result, server);
        }
        if (!self.edits.is_empty() || self.files.have_changed(assets))
            && let Some(snapshot) = self.files.snapshot(server, assets)
        {
            self.running = Some(self.start_load(factory, snapshot, server.clone()));
        }
    }

    fn start_load(
        &self,
        factory: &LoaderFactory,
        snapshot: Snapshot,
        server: AssetServer,
    ) -> RunningLoad {
        let loader =
            (factory.configure)(Loader::with_source(factory.registry.clone(), snapshot.clone()));
        let last = self.results.last_good.as_ref().map(|loaded| loaded.level.clone());
        let (path, scene, edit) =
            (self.files.root(), self.scene.clone(), self.edits.front().cloned());
        let is_edit = edit.is_some();
        let load = move || match (&last, edit.clone(), &scene) {
            (Some(last), Some(edit), _) => loader.edit(last, edit.node, &edit.key, edit.value),
            (Some(last), None, _) => loader.reload(last),
            (None, _, Some(scene)) => loader.load_scene(&path, scene),
            (None, _, None) => loader.load(&path),
        };
        let files = snapshot.clone();
        let task = AsyncComputeTaskPool::get().spawn(async move {
            // The first try assumes that every file named by a property exists. If one does not, a
            // second try reports it.
            let first_try = load();
            if files.find_missing(&server).await { load() } else { first_try }
        });
        RunningLoad { snapshot, is_edit, task }
    }

    fn finish_load(
        &mut self,
        running: &RunningLoad,
        result: Result<Level, LoadError>,
        server: &AssetServer,
    ) {
        // Bevy reads files asynchronously, so a load that asks for a new one is simply run again.
        if self
            .files
            .watch_new_files(&result.clone().unwrap_or_else(LoadError::into_partial), server)
        {
            return;
        }
        let result = result
            .map_err(|error| Failure {
                message: error.to_string(),
                diagnostics: error.diagnostics().into(),
            })
            .and_then(|level| with_scenes(level, &running.snapshot));
        if running.is_edit {
            self.edits.pop_front();
        }
        // After a failed edit, changed files must still be loaded without that edit.
        if result.is_ok() || !running.is_edit {
            self.files.record_used_versions(&running.snapshot, server);
        }
        match result {
            Ok(loaded) => {
                loaded.level.diagnostics().iter().for_each(log);
                self.files.retain_files_of(&loaded.level);
                self.results = LoadResults { last_good: Some(Arc::new(loaded)), failure: None };
            }
            Err(failure) => {
                error!("{}", failure.message);
                self.files.forget_unused();
                self.results.failure = Some(Arc::new(failure));
            }
        }
    }
}

/// Pairs a level with Bevy's scenes for each of its files. Fails if Bevy refused one of the files.
fn with_scenes(level: Level, snapshot: &Snapshot) -> Result<LoadedLevel, Failure> {
    let mut scenes = HashMap::new();
    for file in level.nodes().map(|node| node.file()) {
        let Some(contents) = snapshot.get(file).filter(|_| !scenes.contains_key(file)) else {
            continue;
        };
        let file_scenes = contents.scenes.clone().map_err(|why| Failure {
            message: format!(
                "cannot load {}: Bevy's glTF loader refuses {file}: {why}",
                level.path()
            ),
            diagnostics: level.diagnostics().into(),
        })?;
        scenes.extend(file_scenes.map(|file_scenes| (file.to_owned(), file_scenes)));
    }
    Ok(LoadedLevel { level, scenes })
}

fn log(diagnostic: &Diagnostic) {
    match diagnostic.severity {
        Severity::Note => debug!("{diagnostic}"),
        Severity::Warning | Severity::Error => warn!("{diagnostic}"),
    }
}
