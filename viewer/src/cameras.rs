//! A view of the whole level, for as long as there is no other camera.

use bevy::camera::primitives::Aabb;
use bevy::prelude::*;

#[derive(Component)]
struct Overview;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, (keep_overview, frame_level).chain());
}

fn keep_overview(
    overview: Option<Single<Entity, With<Overview>>>,
    others: Query<(), (With<Camera3d>, Without<Overview>)>,
    mut commands: Commands,
) {
    match overview {
        Some(overview) if !others.is_empty() => commands.entity(*overview).despawn(),
        None if others.is_empty() => _ = commands.spawn((Overview, Camera3d::default())),
        _ => {}
    }
}

fn frame_level(
    overview: Single<(&mut Transform, &mut Projection, Ref<'_, Overview>)>,
    meshes: Query<(&Aabb, &GlobalTransform), With<Mesh3d>>,
    new_meshes: Query<(), (Added<Aabb>, With<Mesh3d>)>,
) {
    let (mut transform, mut projection, overview) = overview.into_inner();
    if new_meshes.is_empty() && !overview.is_added() {
        return;
    }
    let boxes = meshes.iter().map(|(bounds, place)| {
        let centre = place.affine().transform_point3a(bounds.center);
        let half = place.affine().matrix3.abs() * bounds.half_extents;
        (centre - half, centre + half)
    });
    let Some((min, max)) = boxes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else { return };
    let (centre, radius) = (Vec3::from(min.midpoint(max)), (min.distance(max) / 2.0).max(0.1));
    let mut lens = PerspectiveProjection::default();
    let distance = radius / (lens.fov / 2.0).sin();
    lens.far = lens.far.max(2.0 * distance);
    let eye = centre + Vec3::new(1.0, 0.8, 1.0).normalize() * distance;
    *transform = Transform::from_translation(eye).looking_at(centre, Vec3::Y);
    *projection = lens.into();
}
