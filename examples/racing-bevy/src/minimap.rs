//! The track and the cars from above, drawn by a second camera that sees only its own layer.

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::RenderLayers;
use bevy::camera::{ScalingMode, Viewport};
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;

use crate::components::Driver;
use crate::race::CurrentTrack;

const LAYER: RenderLayers = RenderLayers::layer(1);
/// How many pieces the line is drawn in.
const SEGMENTS: u16 = 200;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, set_up)
        .add_systems(Update, (draw_track.run_if(resource_exists_and_changed::<CurrentTrack>), fit))
        .add_observer(mark_car);
}

#[derive(Component)]
struct MapCamera;

#[derive(Component)]
struct Line;

/// The disc that shows the car that it is a child of.
#[derive(Component)]
struct Marker;

fn flat(color: impl Into<Color>) -> StandardMaterial {
    StandardMaterial { base_color: color.into(), unlit: true, cull_mode: None, ..default() }
}

fn set_up(mut commands: Commands, mut materials: ResMut<Assets<StandardMaterial>>) {
    let camera = Camera { order: 1, clear_color: ClearColorConfig::None, ..default() };
    commands.spawn((MapCamera, Camera3d::default(), camera, LAYER));
    commands.spawn((Line, MeshMaterial3d(materials.add(flat(Color::srgb(0.1, 0.1, 0.15)))), LAYER));
}

/// Keeps the map in the top right corner.
fn fit(window: Single<&Window>, mut camera: Single<&mut Camera, With<MapCamera>>) {
    let physical_size = (window.physical_size() / 3).max(UVec2::ONE);
    let physical_position = UVec2::X * window.physical_width().saturating_sub(physical_size.x);
    camera.viewport = Some(Viewport { physical_position, physical_size, ..default() });
}

fn draw_track(
    track: Res<CurrentTrack>,
    line: Single<Entity, With<Line>>,
    camera: Single<Entity, With<MapCamera>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut commands: Commands,
) {
    let mut edges = Vec::new();
    for curve in track.curves() {
        let frame = |step| curve.frame(curve.length() * f32::from(step) / f32::from(SEGMENTS));
        let sides = (0..=SEGMENTS).map(frame).flat_map(|at| [-6.0, 6.0].map(|by| at.offset(by)));
        // Repeated ends leave the strip without an area between one curve and the next.
        edges.extend([frame(0).offset(-6.0)].into_iter().chain(sides));
        edges.push(frame(SEGMENTS).offset(6.0));
    }
    let [least, most] =
        [Vec3::min, Vec3::max].map(|pick| edges.iter().copied().fold(edges[0], pick));
    let ribbon = Mesh::new(PrimitiveTopology::TriangleStrip, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, edges);
    commands.entity(*line).insert(Mesh3d(meshes.add(ribbon)));

    let size = (most - least) * 1.15;
    let scaling_mode = ScalingMode::AutoMin { min_width: size.x, min_height: size.z };
    commands.entity(*camera).insert((
        Projection::from(OrthographicProjection {
            scaling_mode,
            ..OrthographicProjection::default_3d()
        }),
        Transform::from_translation(least.midpoint(most).with_y(most.y + 100.0))
            .looking_to(Vec3::NEG_Y, Vec3::NEG_Z),
    ));
}

fn mark_car(
    insert: On<Insert, Driver>,
    drivers: Query<&Driver>,
    markers: Query<(Entity, &ChildOf), With<Marker>>,
    assets: Res<AssetServer>,
    mut commands: Commands,
) -> Result {
    for (old, _) in markers.iter().filter(|(_, car)| car.parent() == insert.entity) {
        commands.entity(old).despawn();
    }
    let color = drivers.get(insert.entity)?.color;
    commands.spawn((
        (Marker, LAYER, ChildOf(insert.entity), Transform::from_xyz(0.0, 8.0, 0.0)),
        (Mesh3d(assets.add(Sphere::new(7.0).into())), MeshMaterial3d(assets.add(flat(color)))),
    ));
    Ok(())
}
