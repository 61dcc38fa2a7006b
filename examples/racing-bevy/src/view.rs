//! The camera behind the player, and the cars' paint. The sun and the sky are the level's.

use bevy::prelude::*;

use crate::car::Player;
use crate::components::Driver;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, set_up).add_systems(Update, chase).add_observer(paint);
}

#[derive(Component)]
struct ChaseCamera;

fn set_up(mut commands: Commands) {
    commands.spawn((ChaseCamera, Camera3d::default()));
}

fn chase(
    car: Single<&GlobalTransform, With<Player>>,
    mut camera: Single<&mut Transform, With<ChaseCamera>>,
    time: Res<Time>,
) {
    let behind = car.translation() - car.forward().with_y(0.0) * 9.0 + Vec3::Y * 4.0;
    camera.translation.smooth_nudge(&behind, 8.0, time.delta_secs());
    camera.look_at(car.translation() + Vec3::Y * 1.5, Vec3::Y);
}

/// Gives a car its driver's colour. It runs again when the artist picks another.
fn paint(
    insert: On<Insert, Driver>,
    drivers: Query<&Driver>,
    children: Query<&Children>,
    mut parts: Query<&mut MeshMaterial3d<StandardMaterial>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) -> Result {
    let color = drivers.get(insert.entity)?.color;
    let paint = materials.add(color);
    let mut parts = parts.iter_many_mut(children.iter_descendants(insert.entity));
    while let Some(mut material) = parts.fetch_next() {
        material.0 = paint.clone();
    }
    Ok(())
}
