//! One load of a level, from its files to all that the main thread needs to spawn it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use bevy::asset::{AssetMetaCheck, AssetPath, LoadContext};
use bevy::platform::time::Instant;
use bevy::prelude::*;
use gltf_components::{Changes, Diagnostic, Level, LoadError, Loader, NodeKey};
use gltf_components_std::physics::body_of;

use super::files::Files;
use super::request::depend_on;
use crate::looks::{Cache, Looks};

/// What all loads of one `App` share.
pub(crate) struct Services {
    pub(crate) loader: Loader,
    /// A loader on the folder that the reports for Blender go to.
    pub(crate) reporter: Option<Loader>,
    /// The folder of the default asset source, if Bevy watches it and loads its files as they are.
    pub(crate) watched_folder: Option<PathBuf>,
    pub(crate) server: AssetServer,
    pub(crate) meta_check: AssetMetaCheck,
    pub(crate) types: AppTypeRegistry,
    pub(crate) cache: Cache,
    /// For each asset, the level that began to load last, of those that have loaded.
    pub(crate) newest: Mutex<HashMap<AssetPath<'static>, Weak<LoadedLevel>>>,
}

/// A level, and what its nodes look like.
pub(crate) struct LoadedLevel {
    pub(crate) level: Level,
    pub(crate) looks: Looks,
    pub(super) ticket: Ticket,
    /// A hash of its glTF files, which tells most levels apart at once.
    digest: u64,
}

impl LoadedLevel {
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.digest == other.digest
            && self.looks.nodes == other.looks.nodes
            && self.level.diagnostics() == other.level.diagnostics()
            && Changes::between(&self.level, &other.level).is_empty()
    }
}

/// Why a load failed, as [`LevelFailed`](crate::LevelFailed) reports it.
pub(crate) struct Failure {
    pub(crate) message: String,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

pub(super) type LoadResult = Result<Arc<LoadedLevel>, Arc<Failure>>;

/// When a load began. Bevy runs loads side by side, so they can end in another order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Ticket {
    number: u64,
    pub(super) time: Instant,
}

impl Ticket {
    fn next() -> Self {
        static ISSUED: AtomicU64 = AtomicU64::new(0);
        Self { number: ISSUED.fetch_add(1, Ordering::Relaxed), time: Instant::now() }
    }
}

/// What an [`EditLevel`](crate::EditLevel) command asks for.
#[derive(Clone)]
pub(crate) struct Edit {
    pub(crate) node: NodeKey,
    pub(crate) key: String,
    pub(crate) value: serde_json::Value,
}

/// What to load.
#[derive(Clone)]
pub(super) struct Job {
    pub(super) path: AssetPath<'static>,
    pub(super) scene: Option<String>,
    /// An edit, and the level that holds the edits before it.
    pub(super) edit: Option<(Level, Edit)>,
}

impl Job {
    pub(super) fn new(path: AssetPath<'static>) -> Self {
        Self { path, scene: None, edit: None }
    }

    /// Loads the level. Its new meshes and materials become part of the asset that `cx` loads.
    pub(super) async fn run(
        &self,
        services: &Services,
        mut files: Files<'_>,
        cx: &mut LoadContext<'_>,
    ) -> (Ticket, LoadResult) {
        let ticket = Ticket::next();
        let last = services.newest().get(cx.path()).and_then(Weak::upgrade);
        let result = self.load_level(&services.loader, &mut files, last.as_deref()).await;
        let level = result.clone().unwrap_or_else(LoadError::into_partial);
        if let Some(Err(why)) = services.reporter.as_ref().map(|it| it.write_report(&level, &[])) {
            warn_once!("cannot write the report on {}: {why}", level.path());
        }
        if services.server.watching_for_changes() {
            for path in level.files().map(|path| files.asset_path(path)) {
                // An asset that depends on its own file sends Bevy's watcher round in circles.
                if path != *cx.path() {
                    depend_on(cx, path).await;
                }
            }
        }
        let digest = files.digest(&level);
        let looks = match result {
            Ok(_) => Looks::load(&level, services, &mut files, cx)
                .await
                .map_err(|why| format!("cannot load {}: {why}", level.path())),
            Err(error) => Err(error.to_string()),
        };
        let result = match looks {
            Ok(looks) => {
                build_indexes(&level);
                Ok(services.keep_newest(cx.path(), LoadedLevel { level, looks, ticket, digest }))
            }
            Err(message) => {
                Err(Arc::new(Failure { message, diagnostics: level.diagnostics().into() }))
            }
        };
        (result.as_ref().map_or(ticket, |loaded| loaded.ticket), result)
    }

    async fn load_level(
        &self,
        loader: &Loader,
        files: &mut Files<'_>,
        last: Option<&LoadedLevel>,
    ) -> Result<Level, LoadError> {
        match (last, self.edit.clone()) {
            (Some(last), _) => loader.reload_async(files, &last.level).await,
            (None, Some((level, Edit { node, key, value }))) => {
                loader.edit_async(files, &level, node, &key, value).await
            }
            (None, None) => loader.load_async(files, &files.root(), self.scene.as_deref()).await,
        }
    }
}

/// A level builds its indexes on first use, which would otherwise be on the main thread.
fn build_indexes(level: &Level) {
    if let Some(node) = level.roots().next() {
        _ = (level.node(node.key()), body_of(node));
    }
}

impl Services {
    /// The server holds the loaders, so a loader's hold on the server must be weak.
    pub(super) fn of(loader: &Weak<Self>) -> Result<Arc<Self>, &'static str> {
        loader.upgrade().ok_or("the app has ended")
    }

    fn newest(&self) -> MutexGuard<'_, HashMap<AssetPath<'static>, Weak<LoadedLevel>>> {
        self.newest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns `loaded`, unless a later load of the same asset has overtaken it.
    fn keep_newest(&self, asset: &AssetPath<'static>, loaded: LoadedLevel) -> Arc<LoadedLevel> {
        let mut newest = self.newest();
        newest.retain(|_, level| level.strong_count() > 0);
        let known = newest.get(asset).and_then(Weak::upgrade);
        let kept = known.filter(|known| known.ticket > loaded.ticket);
        let kept = kept.unwrap_or_else(|| Arc::new(loaded));
        newest.insert(asset.clone(), Arc::downgrade(&kept));
        kept
    }
}
