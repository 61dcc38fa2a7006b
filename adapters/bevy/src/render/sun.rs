//! The light for a sun that the add-on has taken out of a sky.

use bevy::prelude::*;
use gltf_components_std::render::Sun;

use super::cameras::CameraSettings;
use super::cascades::cascades;
use super::units::{light_scale, linear, rgb};
use super::world::WorldInUse;

/// Keeps a light for the sky's sun, while the rest of the sky lights any camera.
pub(super) fn place_sun(
    in_use: Res<WorldInUse>,
    cameras: Query<(&CameraSettings, &EnvironmentMapLight)>,
    mut placed: Local<Option<(Sun, Entity)>>,
    mut commands: Commands,
) {
    let world = in_use.world();
    let is_lit = cameras.iter().any(|(given, light)| given.has_given(light));
    let sun = world.and_then(|world| world.look.settings.sun).filter(|_| is_lit);
    if sun == placed.map(|(sun, _)| sun) {
        return;
    }
    if let Some((_, entity)) = placed.take() {
        commands.entity(entity).try_despawn();
    }
    if let Some((sun, world)) = sun.zip(world) {
        let strength = rgb(sun.color).max_element().max(f32::MIN_POSITIVE);
        let light = DirectionalLight {
            color: linear(rgb(sun.color) / strength),
            illuminance: strength * light_scale(),
            shadow_maps_enabled: true,
            ..default()
        };
        let place = Transform::default().looking_to(-Vec3::from(sun.direction.to_array()), Vec3::Y);
        let bundle = (Name::new("Sun of the sky"), light, place, cascades(world.extent));
        *placed = Some((sun, commands.spawn(bundle).id()));
    }
}
