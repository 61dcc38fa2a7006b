//! The window: a camera to fly, and text that says what is wrong with the level.

use std::path::Path;

use bevy::app::PluginGroupBuilder;
use bevy::camera_controller::free_camera::{FreeCamera, FreeCameraPlugin};
use bevy::prelude::*;
use gltf_components_bevy::play::BlenderPlay;
use gltf_components_bevy::{LevelFailed, LevelSpawned, LevelUpdated, to_transform};

const HELP: &str =
    "W A S D Q E: fly   Right button: look   Shift, wheel: speed   C: the level's camera";
const FLYING_KEYS: [KeyCode; 6] =
    [KeyCode::KeyW, KeyCode::KeyA, KeyCode::KeyS, KeyCode::KeyD, KeyCode::KeyQ, KeyCode::KeyE];
/// The terminal has the whole of a longer message.
const MOST_LINES: usize = 30;

#[derive(Component)]
struct Banner;

pub(crate) fn set_up(app: &mut App, plugins: PluginGroupBuilder, level: &Path, size: UVec2) {
    let window =
        Window { title: level.display().to_string(), resolution: size.into(), ..default() };
    let plugins = plugins.set(WindowPlugin { primary_window: Some(window), ..default() });
    app.add_plugins((plugins, FreeCameraPlugin))
        .add_systems(Startup, (spawn_notice, fly_from_start))
        .add_systems(PreUpdate, fly.after(bevy::input::InputSystems))
        .add_systems(Update, follow_camera)
        .add_observer(show_help::<LevelSpawned>)
        .add_observer(show_help::<LevelUpdated>)
        .add_observer(show_error);
}

type NoticeData<'w, 's> =
    Single<'w, 's, (&'static mut Text, &'static mut BackgroundColor), With<Banner>>;

fn spawn_notice(mut commands: Commands) {
    commands.spawn((
        Banner,
        Text::new("Loading"),
        TextFont::from_font_size(14.0),
        Node {
            position_type: PositionType::Absolute,
            bottom: px(0),
            max_width: percent(100),
            ..default()
        },
    ));
}

fn show_help<E: Event>(_: On<E>, notice: NoticeData<'_, '_>) {
    let (mut text, mut background) = notice.into_inner();
    (text.0, background.0) = (HELP.into(), Color::BLACK.with_alpha(0.5));
}

fn show_error(failed: On<LevelFailed>, notice: NoticeData<'_, '_>) {
    let (mut text, mut background) = notice.into_inner();
    text.0 = Vec::from_iter(failed.message.lines().take(MOST_LINES)).join("\n");
    background.0 = Color::srgb(0.4, 0.0, 0.0);
}

/// Bevy would draw the text with any of the level's cameras, active or not.
fn follow_camera(
    notice: Single<(Entity, Option<&UiTargetCamera>), With<Banner>>,
    cameras: Query<(Entity, &Camera)>,
    mut commands: Commands,
) {
    let (notice, target) = *notice;
    if let Some((active, _)) = cameras.iter().find(|(_, camera)| camera.is_active)
        && target.map(UiTargetCamera::entity) != Some(active)
    {
        commands.entity(notice).insert(UiTargetCamera(active));
    }
}

/// After Blender's Play From Here, the viewer is flying from the first frame.
fn fly_from_start(play: Option<Res<BlenderPlay>>, mut commands: Commands) {
    if let Some(start) = play.and_then(|play| play.start()) {
        commands.spawn((Camera3d::default(), to_transform(start.eye), FreeCamera::default()));
    }
}

/// Flying starts from the view that is shown. The level's camera gives way, and later takes over again.
fn fly(
    (keys, buttons): (Res<ButtonInput<KeyCode>>, Res<ButtonInput<MouseButton>>),
    flying: Option<Single<Entity, With<FreeCamera>>>,
    cameras: Query<(&Camera, &GlobalTransform, &Projection)>,
    mut commands: Commands,
) {
    if let Some(flying) = flying {
        if keys.just_pressed(KeyCode::KeyC) {
            commands.entity(*flying).despawn();
        }
    } else if (keys.any_pressed(FLYING_KEYS) || buttons.pressed(MouseButton::Right))
        && let Some((_, place, projection)) = cameras.iter().find(|(camera, ..)| camera.is_active)
    {
        // Flying forwards shows nothing in an orthographic view.
        let lens = match projection {
            Projection::Perspective(_) => projection.clone(),
            _ => Projection::default(),
        };
        let place = place.compute_transform().with_scale(Vec3::ONE);
        commands.spawn((Camera3d::default(), lens, place, FreeCamera::default()));
    }
}
