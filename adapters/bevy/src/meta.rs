//! Noticing `.meta` files.
//!
//! One names the only loader that Bevy will run on its file. A `LevelFile` of that path then stays
//! "loading" for ever, and so would the level that waits for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bevy::asset::{AssetMetaCheck, AssetPath, AssetServerMode};
use bevy::prelude::*;
use bevy::tasks::IoTaskPool;

/// Where the app's `AssetPlugin` looks for them.
#[derive(Resource, Clone)]
pub(crate) struct MetaCheck(Arc<AssetMetaCheck>);

/// Becomes true if a file turns out to have one.
#[derive(Clone)]
pub(crate) struct MetaProbe(Arc<AtomicBool>);

impl MetaCheck {
    pub(crate) fn of(app: &App) -> Self {
        let plugins = app.get_added_plugins::<AssetPlugin>();
        Self(Arc::new(plugins.first().map(|plugin| plugin.meta_check.clone()).unwrap_or_default()))
    }

    pub(crate) fn probe(&self, path: &AssetPath<'static>, server: &AssetServer) -> MetaProbe {
        // Every processed asset has one.
        let found = Arc::new(AtomicBool::new(server.mode() == AssetServerMode::Processed));
        let is_checked = match &*self.0 {
            AssetMetaCheck::Always => true,
            AssetMetaCheck::Paths(paths) => paths.contains(path),
            AssetMetaCheck::Never => false,
        };
        if is_checked {
            let (found, path, server) = (found.clone(), path.clone(), server.clone());
            let look = async move {
                let Ok(source) = server.get_source(path.source()) else { return };
                let exists = source.reader().read_meta(path.path()).await.is_ok();
                found.fetch_or(exists, Ordering::Relaxed);
            };
            IoTaskPool::get().spawn(look).detach();
        }
        MetaProbe(found)
    }
}

impl MetaProbe {
    pub(crate) fn obstacle(&self) -> Option<&'static str> {
        let why = "its `.meta` file reserves it for another of Bevy's loaders";
        self.0.load(Ordering::Relaxed).then_some(why)
    }
}
