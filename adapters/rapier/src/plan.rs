//! Works out the colliders of a level. All that can fail happens here, before the world is touched.

use glam::Affine3A;
use gltf_components::{Level, Node, NodeKey};
use gltf_components_std::physics::{BodyType, Geometry, Physics, body_of, rotation_of};
use rapier3d::prelude::*;

use crate::SimulationError;
use crate::layers::Layers;
use crate::mesh::SourceTriangles;
use crate::shapes::ShapeCache;

/// A collider that is new, or differs from the one in the world.
pub(crate) struct PlannedCollider {
    pub(crate) key: NodeKey,
    pub(crate) body: Option<NodeKey>,
    /// The collider as authored. Its position is relative to its body, if it has one.
    pub(crate) collider: Collider,
    pub(crate) source_triangles: Option<SourceTriangles>,
    edits: Edits,
}

/// Which settings of a collider the artist changed since the last level.
#[derive(Default)]
struct Edits {
    shape: bool,
    pose: bool,
    friction: bool,
    restitution: bool,
    sensor: bool,
    layers: bool,
    collides_with: bool,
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
        if edits.friction {
            merged.set_friction(authored.friction());
        }
        if edits.restitution {
            merged.set_restitution(authored.restitution());
        }
        if edits.sensor {
            merged.set_sensor(authored.is_sensor());
            let for_sensors = collision_types(true) - collision_types(false);
            let mut types = merged.active_collision_types();
            types.set(for_sensors, authored.is_sensor());
            merged.set_active_collision_types(types);
        }
        let mut groups = merged.collision_groups();
        if edits.layers {
            groups.memberships = authored.collision_groups().memberships;
        }
        if edits.collides_with {
            groups.filter = authored.collision_groups().filter;
        }
        merged.set_collision_groups(groups);
        merged
    }
}

/// Returns the colliders of `level` that `old` lacks or has differently. On an error, `layers` is
/// left as it was.
pub(crate) fn colliders(
    level: &Level,
    old: Option<&Level>,
    placement: Affine3A,
    layers: &mut Layers,
) -> Result<Vec<PlannedCollider>, SimulationError> {
    let mut shapes = ShapeCache::default();
    let mut planned = Vec::new();
    let mut new_layers = layers.clone();
    for (node, _) in level.query::<Physics>() {
        let before = old.and_then(|old| ColliderInputs::of(old.node(node.key())?));
        let Some(inputs) = ColliderInputs::of(node).filter(|now| before.as_ref() != Some(now))
        else {
            continue;
        };
        planned.extend(inputs.plan(
            node,
            before.as_ref(),
            placement,
            &mut shapes,
            &mut new_layers,
        )?);
    }
    *layers = new_layers;
    Ok(planned)
}

/// A transform without its scale, as a body holds it.
pub(crate) fn pose_of(transform: Affine3A) -> Pose {
    Pose::from_parts(transform.translation.into(), rotation_of(transform))
}

/// All that a collider is made from. A reload can change it without touching the node itself,
/// by moving an ancestor or making one dynamic.
#[derive(PartialEq)]
struct ColliderInputs<'a> {
    physics: &'a Physics,
    transform: Affine3A,
    body: Option<Body>,
}

#[derive(Clone, Copy, PartialEq)]
struct Body {
    key: NodeKey,
    body_type: BodyType,
    transform: Affine3A,
}

impl<'a> ColliderInputs<'a> {
    fn of(node: Node<'a>) -> Option<Self> {
        let body = body_of(node).map(|(body, physics)| Body {
            key: body.key(),
            body_type: physics.body_type(),
            transform: body.world_transform(),
        });
        Some(Self { physics: node.get()?, transform: node.world_transform(), body })
    }

    /// Returns the geometry, and its pose in the frame of its body or else of the world.
    fn geometry(&self, placement: Affine3A) -> Option<(Geometry, Pose)> {
        let mut shape = self.physics.shape(placement * self.transform)?;
        if self.body.is_some_and(|body| body.body_type == BodyType::Dynamic) {
            shape = shape.solid();
        }
        let frame = self.body.map_or(Pose::IDENTITY, |body| pose_of(placement * body.transform));
        Some((shape.geometry, frame.inv_mul(&Pose::from_parts(shape.translation, shape.rotation))))
    }

    /// Compares these inputs, which gave `geometry` and `pose`, with those of the last level.
    fn edits_since(
        &self,
        before: &Self,
        placement: Affine3A,
        geometry: &Geometry,
        pose: Pose,
    ) -> Option<Edits> {
        let (old_geometry, old_pose) = before.geometry(placement)?;
        let (old, new) = (before.physics, self.physics);
        let body_key = |inputs: &Self| inputs.body.map(|body| body.key);
        Some(Edits {
            shape: old_geometry != *geometry,
            pose: old_pose != pose || body_key(before) != body_key(self),
            friction: old.friction() != new.friction(),
            restitution: old.restitution() != new.restitution(),
            sensor: old.is_sensor() != new.is_sensor(),
            layers: old.layers() != new.layers(),
            collides_with: old.collides_with() != new.collides_with(),
        })
    }

    fn plan(
        &self,
        node: Node<'_>,
        before: Option<&Self>,
        placement: Affine3A,
        shapes: &mut ShapeCache,
        layers: &mut Layers,
    ) -> Result<Option<PlannedCollider>, SimulationError> {
        let Self { physics, body, .. } = *self;
        if !(placement * self.transform).is_finite() {
            return Err(SimulationError::new("the transform is not finite").at(node, "physics"));
        }
        let Some((geometry, pose)) = self.geometry(placement) else { return Ok(None) };
        let edits = before.and_then(|before| self.edits_since(before, placement, &geometry, pose));
        let (shape, source_triangles) =
            shapes.convert(geometry).filter(|_| pose.is_finite()).ok_or_else(|| {
                SimulationError::new("rapier cannot make a shape of this size")
                    .at(node, "shape_type")
            })?;
        let collider = ColliderBuilder::new(shape)
            .position(pose)
            // The body holds the whole mass, which a collider's own would add to.
            .density(0.0)
            .friction(physics.friction())
            .restitution(physics.restitution())
            .sensor(physics.is_sensor())
            .collision_groups(groups(node, physics, layers)?)
            .active_collision_types(collision_types(physics.is_sensor()))
            .active_events(ActiveEvents::COLLISION_EVENTS);
        let (key, body) = (node.key(), body.map(|body| body.key));
        Ok(Some(PlannedCollider {
            key,
            body,
            collider: collider.build(),
            source_triangles,
            edits: edits.unwrap_or_default(),
        }))
    }
}

fn groups(
    node: Node<'_>,
    physics: &Physics,
    layers: &mut Layers,
) -> Result<InteractionGroups, SimulationError> {
    let mut bits = |names, if_none, property| {
        layers.bits(names, if_none).map_err(|error| error.at(node, property))
    };
    Ok(InteractionGroups::all()
        .with_memberships(bits(physics.layers(), Layers::DEFAULT, "physics_layers")?)
        .with_filter(bits(physics.collides_with(), Group::ALL, "physics_collides_with")?))
}

/// By default rapier tests only pairs with a dynamic body, so a gate would miss a kinematic car.
fn collision_types(is_sensor: bool) -> ActiveCollisionTypes {
    if is_sensor {
        ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED
    } else {
        ActiveCollisionTypes::default()
    }
}
