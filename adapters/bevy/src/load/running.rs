//! All the jobs of an app: starts them, shares them, and ends them.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::Arc;

use async_channel::Receiver;
use bevy::asset::io::embedded::EmbeddedAssetRegistry;
use bevy::asset::{AssetPath, UntypedAssetId};
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gltf_components::Edits;

use super::asset::{FileAsset, HandleRequest, LevelFile, LevelLoader, PrefabFile, PrefabLoader};
use super::follow::LevelLoads;
use super::job::{Job, JobFileLoader, JobLoader, JobOutcome, LoadSettings};
use crate::hook::LoadedLevel;
use crate::source::{LevelSource, file_path};

/// Adds the assets and their loaders. Loads begin with [`LoadSettings::install`].
pub(crate) fn build(app: &mut App) {
    let (sender, requests) = async_channel::unbounded();
    app.init_asset::<LevelFile>()
        .init_asset::<PrefabFile>()
        .init_asset::<JobOutcome>()
        .register_asset_loader(LevelLoader(sender.clone()))
        .register_asset_loader(PrefabLoader(sender))
        .register_asset_loader(JobLoader)
        .register_asset_loader(JobFileLoader)
        .insert_resource(Jobs { requests, shared: HashMap::new(), edited: Vec::new() });
}

#[derive(Resource)]
struct Jobs {
    requests: Receiver<HandleRequest>,
    /// One job serves all roots with the same file and scene. It runs while the file has a handle.
    shared: HashMap<(UntypedAssetId, Option<String>), LevelLoads>,
    /// Each of these runs while a root holds it.
    edited: Vec<LevelLoads>,
}

/// Starts jobs.
#[derive(SystemParam)]
pub(crate) struct RunningLoads<'w> {
    jobs: ResMut<'w, Jobs>,
    settings: Res<'w, SharedSettings>,
    server: Res<'w, AssetServer>,
    embedded: Res<'w, EmbeddedAssetRegistry>,
}

#[derive(Resource)]
struct SharedSettings(Arc<LoadSettings>);

impl LoadSettings {
    /// Lets loads begin.
    pub(crate) fn install(self, world: &mut World) {
        world.insert_resource(SharedSettings(Arc::new(self)));
    }
}

impl RunningLoads<'_> {
    /// The loads of one scene of a [`LevelFile`] or a [`PrefabFile`].
    pub(crate) fn of(
        &mut self,
        asset: UntypedAssetId,
        path: &AssetPath<'static>,
        scene: Option<&str>,
    ) -> LevelLoads {
        let key = (asset, scene.map(String::from));
        if let Some(running) = self.jobs.shared.get(&key) {
            return running.clone();
        }
        let other_scene = self.jobs.shared.iter().find(|((other, _), _)| *other == asset);
        let of_handle = other_scene.map(|(_, loads)| loads.lock().job.source.settings.clone());
        let settings = self.settings.0.clone();
        let mut request = settings.loader.request(file_path(path));
        if let Some(scene) = scene {
            request = request.scene(scene);
        }
        let mut loader_name = LevelLoader::type_path();
        if asset.type_id() == TypeId::of::<PrefabFile>() {
            (request, loader_name) = (request.prefab(), PrefabLoader::type_path());
        }
        let (server, meta_check) = (self.server.clone(), settings.meta_check.clone());
        let source = LevelSource {
            server,
            meta_check,
            path: path.clone(),
            asset,
            settings: of_handle.unwrap_or_default(),
        };
        let loads =
            LevelLoads::start(Job::new(settings, source, loader_name, request), &self.embedded);
        self.jobs.shared.insert(key, loads.clone());
        loads
    }

    /// Starts the loads of a level that `original` has given, with further edits.
    pub(crate) fn edited(
        &mut self,
        original: &LevelLoads,
        loaded: &LoadedLevel,
        edits: &Edits,
    ) -> LevelLoads {
        let loads = original.start_edited(loaded, edits, &self.embedded);
        self.jobs.edited.push(loads.clone());
        loads
    }

    fn all(&self) -> impl Iterator<Item = &LevelLoads> {
        self.jobs.shared.values().chain(&self.jobs.edited)
    }

    fn take_requests(&mut self) {
        while let Ok(HandleRequest { path, asset_type, settings, reply }) =
            self.jobs.requests.try_recv()
        {
            let ids = self.server.get_path_ids(&path);
            let Some(asset) = ids.into_iter().find(|id| id.type_id() == asset_type) else {
                continue;
            };
            let is_reload = self.of(asset, &path, None).lock().add_waiting(settings, reply);
            for follower in self.all().filter(|_| is_reload).map(LevelLoads::lock) {
                if follower.job.source.asset == asset {
                    follower.reload();
                }
            }
        }
    }

    fn end_unwanted(&mut self) {
        let Jobs { shared, edited, .. } = &mut *self.jobs;
        let without_handle = shared.extract_if(|&(asset, _), _| !self.server.is_managed(asset));
        let without_root = edited.extract_if(.., |loads| !loads.is_shared());
        for loads in without_handle.map(|(_, loads)| loads).chain(without_root) {
            if let Some(path) = loads.lock().outcome.as_ref().and_then(Handle::path) {
                self.embedded.remove_asset(path.path());
            }
        }
    }

    /// Gives each handle the latest level, also when it was a prefab that changed.
    fn refresh<A: FileAsset>(&self, assets: &mut ResMut<Assets<A>>) {
        for ((asset, scene), loads) in &self.jobs.shared {
            if let (Ok(id), None) = (asset.try_typed::<A>(), scene)
                && let Some(latest) = &loads.lock().results.last_good
                && assets.get(id).is_some_and(|held| !held.loaded().is(latest))
            {
                _ = assets.insert(id, A::new(latest.clone()));
            }
        }
    }
}

/// Brings the results of every job up to date.
pub(crate) fn poll_loads(
    mut running: RunningLoads,
    outcomes: Res<Assets<JobOutcome>>,
    mut levels: ResMut<Assets<LevelFile>>,
    mut prefabs: ResMut<Assets<PrefabFile>>,
) {
    running.end_unwanted();
    running.take_requests();
    running.all().for_each(|loads| loads.lock().poll(&outcomes));
    running.refresh(&mut levels);
    running.refresh(&mut prefabs);
}
