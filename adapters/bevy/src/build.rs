//! Keeping one loaded level up to date with its files, off the main thread.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use gltf_components::{Diagnostic, Level, LoadError, Loader, NodeKey, Registry, Severity};

use crate::file::{LevelFile, Scenes};
use crate::snapshot::{Files, Snapshot};

/// How to make a loader.
#[derive(Resource, Clone)]
pub(crate) struct Recipe {
    pub(crate) registry: Registry,
    pub(crate) configure: Arc<dyn Fn(Loader) -> Loader + Send + Sync>,
}

/// A level, and the scenes to draw it from, by file.
pub(crate) struct Loaded {
    pub(crate) level: Level,
    pub(crate) scenes: HashMap<String, Scenes>,
}

pub(crate) struct Failure {
    pub(crate) message: String,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// What a build has come to. Each part is replaced whole, so its address tells whether it is news.
#[derive(Clone, Default)]
pub(crate) struct Outcome {
    pub(crate) good: Option<Arc<Loaded>>,
    /// Set while the latest attempt is one that failed.
    pub(crate) failure: Option<Arc<Failure>>,
}

#[derive(Clone)]
pub(crate) struct Edit {
    pub(crate) node: NodeKey,
    pub(crate) key: String,
    pub(crate) value: serde_json::Value,
}

pub(crate) struct Build {
    files: Files,
    scene: Option<String>,
    edits: VecDeque<Edit>,
    attempt: Option<Attempt>,
    pub(crate) outcome: Outcome,
}

struct Attempt {
    snapshot: Snapshot,
    is_edit: bool,
    task: Task<Result<Level, LoadError>>,
}

impl Build {
    pub(crate) fn new(files: Files, scene: Option<String>) -> Self {
        Self { files, scene, edits: VecDeque::new(), attempt: None, outcome: Outcome::default() }
    }

    /// A copy to edit, which leaves the other instances of the level as they are.
    pub(crate) fn fork(&self) -> Self {
        Self { outcome: self.outcome.clone(), ..Self::new(self.files.clone(), self.scene.clone()) }
    }

    pub(crate) fn edit(&mut self, edit: Edit) {
        self.edits.push_back(edit);
    }

    pub(crate) fn advance(
        &mut self,
        recipe: &Recipe,
        server: &AssetServer,
        assets: &Assets<LevelFile>,
    ) {
        if let Some(mut attempt) = self.attempt.take() {
            let Some(result) = check_ready(&mut attempt.task) else {
                self.attempt = Some(attempt);
                return;
            };
            self.conclude(&attempt, result, server);
        }
        if (!self.edits.is_empty() || self.files.have_changed(assets))
            && let Some(snapshot) = self.files.snapshot(server, assets)
        {
            self.attempt = Some(self.start(recipe, snapshot, server.clone()));
        }
    }

    fn start(&self, recipe: &Recipe, snapshot: Snapshot, server: AssetServer) -> Attempt {
        let loader =
            (recipe.configure)(Loader::with_source(recipe.registry.clone(), snapshot.clone()));
        let last = self.outcome.good.as_ref().map(|loaded| loaded.level.clone());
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
            let hopeful = load();
            if files.find_missing(&server).await { load() } else { hopeful }
        });
        Attempt { snapshot, is_edit, task }
    }

    fn conclude(
        &mut self,
        attempt: &Attempt,
        result: Result<Level, LoadError>,
        server: &AssetServer,
    ) {
        // Bevy reads files asynchronously, so a load that asks for a new one is simply run again.
        if self.files.discover(&result.clone().unwrap_or_else(LoadError::into_partial), server) {
            return;
        }
        let result = result
            .map_err(|error| Failure {
                message: error.to_string(),
                diagnostics: error.diagnostics().into(),
            })
            .and_then(|level| with_scenes(level, &attempt.snapshot));
        if attempt.is_edit {
            self.edits.pop_front();
        }
        // A failed edit says nothing about the files without it.
        if result.is_ok() || !attempt.is_edit {
            self.files.mark_used(&attempt.snapshot, server);
        }
        match result {
            Ok(loaded) => {
                loaded.level.diagnostics().iter().for_each(log);
                self.files.keep_only(&loaded.level);
                self.outcome = Outcome { good: Some(Arc::new(loaded)), failure: None };
            }
            Err(failure) => {
                error!("{}", failure.message);
                self.files.forget_unused();
                self.outcome.failure = Some(Arc::new(failure));
            }
        }
    }
}

fn with_scenes(level: Level, snapshot: &Snapshot) -> Result<Loaded, Failure> {
    let mut scenes = HashMap::new();
    for file in level.nodes().map(|node| node.file()) {
        let Some(contents) = snapshot.get(file).filter(|_| !scenes.contains_key(file)) else {
            continue;
        };
        let of_file = contents.scenes.clone().map_err(|why| Failure {
            message: format!(
                "cannot load {}: Bevy's glTF loader refuses {file}: {why}",
                level.path()
            ),
            diagnostics: level.diagnostics().into(),
        })?;
        scenes.extend(of_file.map(|of_file| (file.to_owned(), of_file)));
    }
    Ok(Loaded { level, scenes })
}

fn log(diagnostic: &Diagnostic) {
    match diagnostic.severity {
        Severity::Note => debug!("{diagnostic}"),
        Severity::Warning | Severity::Error => warn!("{diagnostic}"),
    }
}
