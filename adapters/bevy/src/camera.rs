//! Decides which camera from a file is active.
//!
//! Blender's default file has a camera, so many props have one by accident. A camera from a file is
//! therefore active only while no other one is, until the game sets `is_active` itself.

use std::cmp::Reverse;

use bevy::camera::{CameraUpdateSystems, RenderTarget};
use bevy::prelude::*;
use gltf_components::Node;
use gltf_components_std::render::RenderWorld;

use crate::hook::{LevelApp, LevelHook, LevelUpdate};
use crate::looks::camera_nodes;

pub(crate) struct CameraPlugin;

impl Plugin for CameraPlugin {
    fn build(&self, app: &mut App) {
        app.add_level_hook(Self).add_systems(PostUpdate, choose.before(CameraUpdateSystems));
    }
}

/// A camera from a file, which the game has not turned on itself.
#[derive(Component)]
struct Standby {
    rank: CameraRank,
    /// Whether it is the one to use. If it is and is not active, the game has turned it off.
    is_chosen: bool,
}

/// The greatest is chosen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CameraRank {
    is_outside_prefabs: bool,
    /// A `LevelRoot` does not say whether it has a level or only a prop.
    level_size: usize,
    is_scene_camera: bool,
    place_in_file: Reverse<usize>,
}

impl LevelHook for CameraPlugin {
    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        let level = update.level();
        let named = level.scene().get::<RenderWorld>().and_then(|it| it.camera.as_ref());
        let named = named.and_then(|camera| level.resolve(camera)).map(|node| node.index());
        let mut has_cameras = false;
        for node in camera_nodes(update) {
            let Ok(mut entity) = world.get_entity_mut(update.entity(node)) else { continue };
            let Some(is_active) = entity.get::<Camera>().map(|camera| camera.is_active) else {
                continue;
            };
            has_cameras = true;
            // An object that has to keep its axes has its camera on a child.
            let is_named = |node: Node<'_>| Some(node.index()) == named;
            let rank = CameraRank {
                is_outside_prefabs: !update.is_prefab() && node.holder().is_none(),
                level_size: level.nodes().len(),
                is_scene_camera: is_named(node) || node.parent().is_some_and(is_named),
                place_in_file: Reverse(node.index()),
            };
            match entity.get_mut::<Standby>() {
                Some(mut standby) => standby.rank = rank,
                None if is_active => {}
                None => _ = entity.insert(Standby { rank, is_chosen: false }),
            }
        }
        if has_cameras {
            // An observer of the level's events then finds the camera active.
            world
                .run_system_cached(choose)
                .expect("the system has no parameter that can be missing");
        }
    }
}

type CameraData<'a> =
    (Entity, &'a mut Camera, Option<&'a mut Standby>, Option<&'a RenderTarget>, Has<Camera3d>);

fn choose(mut cameras: Query<CameraData<'_>>, mut commands: Commands) {
    let (mut best, mut has_own, mut has_own_in_3d) = (None, false, false);
    for (entity, camera, standby, target, is_3d) in &cameras {
        match standby {
            Some(standby) if standby.is_chosen || !camera.is_active => {
                best = best.max(Some((standby.rank, standby.is_chosen, entity)));
            }
            _ if camera.is_active && matches!(target, None | Some(RenderTarget::Window(_))) => {
                (has_own, has_own_in_3d) = (true, has_own_in_3d || is_3d);
            }
            _ => {}
        }
    }
    // A level's own camera works beside one for the UI.
    let yields = |rank: CameraRank| if rank.is_outside_prefabs { has_own_in_3d } else { has_own };
    let chosen = best.filter(|&(rank, ..)| !yields(rank)).map(|(.., entity)| entity);
    for (entity, mut camera, standby, ..) in &mut cameras {
        let (Some(mut standby), is_chosen) = (standby, chosen == Some(entity)) else { continue };
        if camera.is_active && !standby.is_chosen {
            commands.entity(entity).try_remove::<Standby>();
        } else if standby.is_chosen != is_chosen {
            (standby.is_chosen, camera.is_active) = (is_chosen, is_chosen);
        }
    }
}
