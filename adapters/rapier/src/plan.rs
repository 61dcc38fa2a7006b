//! Works out the colliders of a level. All that can fail happens here, before the world is touched.

use glam::Affine3A;
use gltf_components::{Level, Node, NodeKey};
use gltf_components_physics::{
    ColliderInputs, Error, LayerBits, SettingEdits, ShapeCache, SourceTriangles,
};
use gltf_components_std::physics::{Geometry, Physics, rotation_of};
use rapier3d::prelude::*;

use crate::SimulationError;
use crate::shapes::Rapier;

/// A collider that is new, or differs from the one in the world.
pub(crate) struct PlannedCollider {
    pub(crate) key: NodeKey,
    pub(crate) body: Option<NodeKey>,
    /// The collider as authored. Its position is relative to its body, if it has one.
    pub(crate) collider: Collider,
    pub(crate) source_triangles: Option<SourceTriangles>,
    edits: ColliderEdits,
}

/// Which settings of a collider the artist changed since the last level.
#[derive(Default)]
struct ColliderEdits {
    shape: bool,
    pose: bool,
    settings: SettingEdits,
}

impl PlannedCollider {
    /// Returns `current` with the artist's edits. Every other setting is as the game left it.
    pub(crate) fn applied_to(&self, current: &Collider) -> Collider {
        let Self { collider: authored, edits, .. } = self;
        let mut merged = current.clone();
        if edits.shape {
            merged.set_shape(authored.shared_shape().clone());
        }
        if edits.pose {
            merged.set_position(*authored.position());
            merged.set_position_wrt_parent(*authored.position());
        }
        if edits.settings.friction {
            merged.set_friction(authored.friction());
        }
        if edits.settings.restitution {
            merged.set_restitution(authored.restitution());
        }
        if edits.settings.is_sensor {
            merged.set_sensor(authored.is_sensor());
            let for_sensors = collision_types(true) - collision_types(false);
            let mut types = merged.active_collision_types();
            types.set(for_sensors, authored.is_sensor());
            merged.set_active_collision_types(types);
        }
        let mut groups = merged.collision_groups();
        if edits.settings.layers {
            groups.memberships = authored.collision_groups().memberships;
        }
        if edits.settings.collides_with {
            groups.filter = authored.collision_groups().filter;
        }
        merged.set_collision_groups(groups);
        merged
    }
}

/// Returns the colliders of `level` that `old` lacks or has differently. `old` comes with the
/// placement that it had. On an error, `layers` is left as it was.
pub(crate) fn colliders(
    level: &Level,
    old: Option<(&Level, Affine3A)>,
    placement: Affine3A,
    layers: &mut LayerBits,
) -> Result<Vec<PlannedCollider>, SimulationError> {
    let mut shapes = ShapeCache::default();
    let mut planned = Vec::new();
    let mut new_layers = layers.clone();
    for (node, _) in level.query::<Physics>() {
        let before =
            old.and_then(|(old, at)| Some((ColliderInputs::of(old.node(node.key())?)?, at)));
        let is_same =
            |now: &_| before.as_ref().is_some_and(|(then, at)| then == now && *at == placement);
        let Some(inputs) = ColliderInputs::of(node).filter(|now| !is_same(now)) else { continue };
        let collider =
            plan(node, &inputs, before.as_ref(), placement, &mut shapes, &mut new_layers);
        planned.extend(collider.map_err(SimulationError::new)?);
    }
    *layers = new_layers;
    Ok(planned)
}

/// A transform without its scale, as a body holds it.
pub(crate) fn pose_of(transform: Affine3A) -> Pose {
    Pose::from_parts(transform.translation.into(), rotation_of(transform))
}

/// Returns the geometry, and its pose in the frame of its body or else of the world.
fn geometry(inputs: &ColliderInputs<'_>, placement: Affine3A) -> Option<(Geometry, Pose)> {
    let shape = inputs.shape(placement * inputs.transform)?;
    let frame = inputs.body.map_or(Pose::IDENTITY, |body| pose_of(placement * body.transform));
    Some((shape.geometry, frame.inv_mul(&Pose::from_parts(shape.translation, shape.rotation))))
}

fn plan(
    node: Node<'_>,
    inputs: &ColliderInputs<'_>,
    before: Option<&(ColliderInputs<'_>, Affine3A)>,
    placement: Affine3A,
    shapes: &mut ShapeCache<Rapier>,
    layers: &mut LayerBits,
) -> Result<Option<PlannedCollider>, Error> {
    let (physics, body) = (inputs.physics, inputs.body.map(|body| body.key));
    if !(placement * inputs.transform).is_finite() {
        return Err(Error::at(node, "physics", "the transform is not finite"));
    }
    let Some((new_geometry, pose)) = geometry(inputs, placement) else { return Ok(None) };
    let edits = before.and_then(|(before, old_placement)| {
        let (old_geometry, old_pose) = geometry(before, *old_placement)?;
        Some(ColliderEdits {
            shape: old_geometry != new_geometry,
            pose: old_pose != pose || before.body.map(|body| body.key) != body,
            settings: SettingEdits::between(Some(before.physics), physics),
        })
    });
    let (shape, source_triangles) = (shapes.convert(new_geometry).filter(|_| pose.is_finite()))
        .ok_or_else(|| Error::at(node, "shape_type", "rapier cannot make a shape of this size"))?;
    let groups = layers.groups(node, physics)?;
    let groups = InteractionGroups::all()
        .with_memberships(Group::from_bits_retain(groups.memberships))
        .with_filter(Group::from_bits_retain(groups.filter));
    let collider = ColliderBuilder::new(shape)
        .position(pose)
        // The body holds the whole mass, which a collider's own would add to.
        .density(0.0)
        .friction(physics.friction())
        .restitution(physics.restitution())
        .sensor(physics.is_sensor())
        .collision_groups(groups)
        .active_collision_types(collision_types(physics.is_sensor()))
        .active_events(ActiveEvents::COLLISION_EVENTS);
    Ok(Some(PlannedCollider {
        key: node.key(),
        body,
        collider: collider.build(),
        source_triangles,
        edits: edits.unwrap_or_default(),
    }))
}

/// By default rapier tests only pairs with a dynamic body, so a gate would miss a kinematic car.
fn collision_types(is_sensor: bool) -> ActiveCollisionTypes {
    if is_sensor {
        ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED
    } else {
        ActiveCollisionTypes::default()
    }
}
