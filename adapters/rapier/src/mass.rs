//! Spreads a body's mass over its shapes.

use glam::Vec3;
use rapier3d::prelude::*;

/// The mass properties of a body that weighs `mass` in all, at an even density. Sensors weigh
/// nothing, unless the body has nothing else.
pub(crate) fn spread<'a>(
    mass: f32,
    center: Option<Vec3>,
    colliders: impl Iterator<Item = &'a Collider> + Clone,
) -> MassProperties {
    let volume = |sensors: bool| {
        let chosen = colliders.clone().filter(|collider| collider.is_sensor() == sensors);
        Some(chosen.map(volume_of).sum::<MassProperties>()).filter(|sum| sum.mass() > 0.0)
    };
    let mut properties = (volume(false).or_else(|| volume(true)))
        .unwrap_or_else(|| MassProperties::from_ball(1.0, 0.5));
    properties.set_mass(mass, true);
    properties.local_com = center.unwrap_or(properties.local_com);
    properties
}

fn volume_of(collider: &Collider) -> MassProperties {
    // A triangle mesh, which only a kinematic body has, need not enclose anything.
    match (collider.shape().as_trimesh(), collider.position_wrt_parent()) {
        (None, Some(pose)) => collider.shape().mass_properties(1.0).transform_by(pose),
        _ => MassProperties::default(),
    }
}
