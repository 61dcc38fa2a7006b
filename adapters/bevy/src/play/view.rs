//! Has the game's camera show what Blender's viewport shows.
//!
//! Only its `GlobalTransform` is replaced. So the game's own systems go on moving its `Transform`,
//! and it is back where they have it when Blender lets go.

use bevy::camera::{RenderTarget, ScalingMode};
use bevy::prelude::*;
use gltf_components::play::Lens;

use super::level::{BlenderPlay, place_of_level};
use crate::transform::to_transform;

/// On the camera that follows the viewport: the projection that the game gave it.
#[derive(Component)]
pub(super) struct OwnProjection(Projection);

type CameraData<'a> = (Entity, &'a Camera, Option<&'a RenderTarget>);

pub(super) fn choose_camera(
    cameras: Query<CameraData<'_>, With<Camera3d>>,
    mut lenses: Query<(&mut Projection, &mut Transform, Option<&OwnProjection>)>,
    play: Res<BlenderPlay>,
    mut commands: Commands,
) {
    let on_screen = cameras.iter().filter(|(_, camera, target)| {
        camera.is_active && matches!(target, None | Some(RenderTarget::Window(_)))
    });
    // A later camera draws over the scene: a weapon, or a map.
    let main = on_screen.min_by_key(|&(entity, camera, ..)| (camera.order, entity.index()));
    let chosen = main.map(|(entity, ..)| entity).zip(play.view());
    for (entity, ..) in &cameras {
        let view = chosen.filter(|&(chosen, _)| chosen == entity).map(|(_, view)| view);
        let Ok((mut projection, mut transform, own)) = lenses.get_mut(entity) else { continue };
        match (view, own) {
            (Some(view), Some(OwnProjection(own))) => *projection = with_lens(own, view.lens),
            (Some(view), None) => {
                commands.entity(entity).try_insert(OwnProjection(projection.clone()));
                *projection = with_lens(&projection, view.lens);
            }
            (None, Some(OwnProjection(own))) => {
                *projection = own.clone();
                transform.set_changed();
                commands.entity(entity).try_remove::<OwnProjection>();
            }
            (None, None) => {}
        }
    }
}

fn with_lens(own: &Projection, lens: Lens) -> Projection {
    let usual = match own {
        Projection::Perspective(own) => own.clone(),
        _ => PerspectiveProjection::default(),
    };
    match lens {
        Lens::Perspective { yfov } => PerspectiveProjection { fov: yfov, ..usual }.into(),
        // Blender's orthographic view also shows what is behind it.
        Lens::Orthographic { height } => Projection::from(OrthographicProjection {
            scaling_mode: ScalingMode::FixedVertical { viewport_height: height },
            near: -usual.far,
            far: usual.far,
            ..OrthographicProjection::default_3d()
        }),
    }
}

pub(super) fn move_camera(
    world: &mut World,
    cameras: &mut QueryState<&mut GlobalTransform, With<OwnProjection>>,
) {
    let Some(view) = world.get_resource::<BlenderPlay>().and_then(|play| play.view()) else {
        return;
    };
    let eye = to_transform(place_of_level(world).unwrap_or_default() * view.eye);
    for mut place in cameras.iter_mut(world) {
        *place = eye.with_scale(Vec3::ONE).into();
    }
}
