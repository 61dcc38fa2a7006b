//! Loads that no path can name: another scene, an edit, or a file that is reserved for another loader.
//!
//! Only Bevy can start a load that makes meshes, and it starts one only for a file. So each request
//! gets an empty file among the embedded assets, and travels in that file's loader settings.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Weak;

use bevy::asset::io::embedded::EmbeddedAssetRegistry;
use bevy::asset::io::{Reader, SliceReader};
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::file::LevelFile;
use super::files::Files;
use super::job::{Job, LoadResult, Services, Ticket};

/// The result of a request. As an asset it never fails, so Bevy runs the request again whenever
/// one of the level's files changes or appears.
#[derive(Asset, TypePath)]
pub(crate) struct Attempt {
    pub(super) ticket: Ticket,
    pub(super) result: LoadResult,
}

/// Starts requests.
#[derive(SystemParam)]
pub(crate) struct Requests<'w, 's> {
    server: Res<'w, AssetServer>,
    embedded: Res<'w, EmbeddedAssetRegistry>,
    started: Local<'s, usize>,
    empty_files: Local<'s, Vec<(AssetId<Attempt>, PathBuf)>>,
}

impl Requests<'_, '_> {
    /// Runs `job` with the loader settings of `file`, for as long as the handle is held.
    pub(super) fn start(&mut self, job: Job, file: AssetId<LevelFile>) -> Handle<Attempt> {
        self.empty_files.retain(|(attempt, path)| {
            let is_held = self.server.is_managed(*attempt);
            if !is_held {
                self.embedded.remove_asset(path);
            }
            is_held
        });
        *self.started += 1;
        let path = PathBuf::from(format!("gltf_components/request-{}", *self.started));
        self.embedded.insert_asset(path.clone(), &path, &[]);
        let attempt = self
            .server
            .load_builder()
            .with_settings(move |request: &mut Request| request.work = Some((job.clone(), file)))
            .load(AssetPath::from_path_buf(path.clone()).with_source("embedded"));
        self.empty_files.push((attempt.id(), path));
        attempt
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Request {
    #[serde(skip)]
    work: Option<(Job, AssetId<LevelFile>)>,
}

#[derive(TypePath)]
pub(crate) struct RequestLoader(pub(crate) Weak<Services>);

impl AssetLoader for RequestLoader {
    type Asset = Attempt;
    type Settings = Request;
    type Error = &'static str;

    async fn load(
        &self,
        _: &mut dyn Reader,
        request: &Request,
        cx: &mut LoadContext<'_>,
    ) -> Result<Attempt, Self::Error> {
        let (job, file) = request.work.as_ref().ok_or("the request has been dropped")?;
        let services = Services::of(&self.0)?;
        let files = Files::new(&services, &job.path).with_settings_of(*file);
        let (ticket, result) = job.run(&services, files, cx).await;
        Ok(Attempt { ticket, result })
    }
}

/// Has Bevy run the load of `cx` again when `path` changes, whether or not it exists now.
pub(super) async fn depend_on(cx: &mut LoadContext<'_>, path: AssetPath<'static>) {
    // Bevy records the path of a nested load, and this one reads nothing and cannot fail.
    let mut nothing = SliceReader::new(&[]);
    _ = cx.load_builder().load_value_from_reader::<Dependency>(path, &mut nothing).await;
}

#[derive(Asset, TypePath)]
pub(crate) struct Dependency;

#[derive(TypePath)]
pub(crate) struct DependencyLoader;

impl AssetLoader for DependencyLoader {
    type Asset = Dependency;
    type Settings = ();
    type Error = Infallible;

    async fn load(
        &self,
        _: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> Result<Dependency, Infallible> {
        Ok(Dependency)
    }
}
