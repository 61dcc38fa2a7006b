//! Draws the level into an image, saves that, and exits.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bevy::app::{PluginGroupBuilder, ScheduleRunnerPlugin};
use bevy::camera::{RenderTarget, ShadowLodOrigin};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use gltf_components_bevy::{LevelFailed, LevelRoot, Levels};

/// Meshes, shadows and shaders each take Bevy a frame or two to prepare.
const FRAMES_TO_SETTLE: u32 = 8;

#[derive(Resource)]
struct Shot {
    image: Handle<Image>,
    file: PathBuf,
}

pub(crate) fn set_up(app: &mut App, plugins: PluginGroupBuilder, file: PathBuf, size: UVec2) {
    let plugins = plugins
        .set(WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        })
        // Otherwise a frame leaves out whatever has no shader yet.
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .disable::<PipelinedRenderingPlugin>()
        .disable::<WinitPlugin>();
    app.add_plugins((plugins, ScheduleRunnerPlugin::run_loop(Duration::from_millis(50))));

    let world = app.world_mut();
    // What moves stays at its first frame.
    world.resource_mut::<Time<Virtual>>().pause();
    let image = Image::new_target_texture(size.x, size.y, TextureFormat::Rgba8UnormSrgb, None);
    let image = world.resource_mut::<Assets<Image>>().add(image);
    app.insert_resource(Shot { image, file }).add_systems(Update, shoot).add_observer(
        |_: On<LevelFailed>, mut exit: MessageWriter<AppExit>| {
            exit.write(AppExit::error());
        },
    );
}

fn shoot(
    shot: Res<Shot>,
    (root, levels, assets): (Single<(Entity, &LevelRoot)>, Levels, Res<AssetServer>),
    cameras: Query<(Entity, &mut RenderTarget, &mut Projection), With<Camera3d>>,
    mut frames: Local<u32>,
    mut commands: Commands,
) {
    let (entity, root) = *root;
    let textures = assets.recursive_dependency_load_state(&root.file);
    // A texture that has failed is logged, and a game would show the level without it.
    if levels.of(entity).is_none() || !(textures.is_loaded() || textures.is_failed()) {
        return;
    }
    for (camera, mut target, mut projection) in cameras {
        if target.as_image().is_none() {
            *target = shot.image.clone().into();
            // Only then does Bevy look at the new target's size.
            projection.set_changed();
            commands.entity(camera).try_insert(ShadowLodOrigin);
        }
    }
    *frames += 1;
    if *frames == FRAMES_TO_SETTLE {
        commands.spawn(Screenshot::image(shot.image.clone())).observe(finish);
    }
}

fn finish(captured: On<ScreenshotCaptured>, shot: Res<Shot>, mut exit: MessageWriter<AppExit>) {
    exit.write(match save(&captured.image, &shot.file) {
        Ok(()) => AppExit::Success,
        Err(why) => {
            error!("cannot save {}: {why}", shot.file.display());
            AppExit::error()
        }
    });
}

fn save(image: &Image, file: &Path) -> Result<(), Box<dyn Error>> {
    Ok(image.clone().try_into_dynamic()?.to_rgb8().save(file)?)
}
