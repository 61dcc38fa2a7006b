//! Decides whether a camera from a file is active.
//!
//! Blender's default file has a camera, so many props have one by accident. A camera from a file is
//! therefore active only while no other one is, until the game sets `is_active` itself.

use bevy::camera::{CameraUpdateSystems, RenderTarget};
use bevy::prelude::*;

use crate::hook::{LevelApp, LevelHook, LevelUpdate};

pub(crate) struct CameraPlugin;

impl Plugin for CameraPlugin {
    fn build(&self, app: &mut App) {
        app.add_level_hook(Self)
            .add_systems(PostUpdate, yield_to_others.before(CameraUpdateSystems));
    }
}

impl LevelHook for CameraPlugin {
    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        activate_first(world, update);
    }
}

/// Marks a camera that this crate activated.
#[derive(Component)]
struct Fallback {
    is_in_prefab: bool,
}

type CameraData<'a> = (Entity, &'a Camera, Option<&'a RenderTarget>, Option<&'a Camera3d>);

impl Fallback {
    /// Whether another camera takes its place. A level's own camera works beside one for the UI.
    fn yields_to(&self, (_, camera, target, in_3d): CameraData<'_>) -> bool {
        let is_on_screen = matches!(target, None | Some(RenderTarget::Window(_)));
        camera.is_active && is_on_screen && (in_3d.is_some() || self.is_in_prefab)
    }
}

/// Activates the first new camera of a level, if there is no other. The level's own come first.
fn activate_first(world: &mut World, update: &LevelUpdate<'_>) {
    let has_camera = |&node: &_| world.get::<Camera>(update.entity(node)).is_some();
    let first = match update.changes() {
        Some(changes) => changes.added().find(has_camera),
        None => update.level().nodes().find(has_camera),
    };
    let Some(node) = first else { return };
    let fallback = Fallback { is_in_prefab: update.is_prefab() || node.holder().is_some() };
    if !world.query::<CameraData<'_>>().iter(world).any(|other| fallback.yields_to(other)) {
        let mut entity = world.entity_mut(update.entity(node));
        entity.modify_component(|camera: &mut Camera| camera.is_active = true);
        entity.insert(fallback);
    }
}

/// Deactivates the camera that [`activate_first`] chose, once the game has an active one.
fn yield_to_others(
    fallbacks: Query<(Entity, &Fallback)>,
    mut cameras: ParamSet<(Query<CameraData<'_>>, Query<&mut Camera>)>,
    mut commands: Commands,
) {
    for (entity, fallback) in &fallbacks {
        let others = cameras.p0();
        let must_yield = others.iter().any(|other| other.0 != entity && fallback.yields_to(other));
        let mut own = cameras.p1();
        let Ok(mut camera) = own.get_mut(entity) else { continue };
        if must_yield || !camera.is_active {
            camera.is_active = false;
            commands.entity(entity).try_remove::<Fallback>();
        }
    }
}
