//! Connects to Blender, and only then adds the systems.

use std::path::PathBuf;

use bevy::camera::CameraUpdateSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::light::SimulationLightSystems;
use bevy::prelude::*;
use gltf_components::Loader;
use gltf_components::play::Play;

use super::level::BlenderPlay;
use super::{keep, level, start, trails, view};
use crate::spawn::LevelSystems;

pub(crate) struct PlayPlugin {
    /// Where the default asset source has its files.
    pub(crate) folder: Option<PathBuf>,
}

impl Plugin for PlayPlugin {
    fn build(&self, app: &mut App) {
        if !app.world().contains_resource::<BlenderPlay>() {
            match self.folder.as_ref().map_or(Ok(None), Play::from_env) {
                Ok(Some(play)) => _ = app.insert_resource(BlenderPlay(play)),
                Ok(None) => return,
                Err(why) => {
                    error!("{why}");
                    app.world_mut().write_message(AppExit::error());
                    return;
                }
            }
        }
        let move_camera = view::move_camera
            .after(TransformSystems::Propagate)
            .before(VisibilitySystems::UpdateFrusta)
            .before(SimulationLightSystems::UpdateDirectionalLightCascades);
        let before_transforms = (start::place_players, view::choose_camera)
            .before(TransformSystems::Propagate)
            .before(CameraUpdateSystems);
        app.add_systems(SpawnScene, level::replace_first_level.before(LevelSystems))
            .add_systems(PostUpdate, (before_transforms, move_camera))
            .add_systems(Last, (trails::update, keep::answer).chain());
    }
}

/// Keep tries each changed value on the level, with the loader that has made that.
pub(crate) fn give_loader(world: &mut World, loader: &Loader) {
    if world.contains_resource::<BlenderPlay>() {
        world.insert_resource(keep::LevelLoader(loader.clone()));
    }
}
