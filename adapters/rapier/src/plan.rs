//! Works out the colliders of a level. All that can fail happens here, before the world is touched.

use glam::Affine3A;
use gltf_components::{Level, Node, NodeKey};
use gltf_components_std::physics::{BodyType, Physics, body_of, rotation_of};
use rapier3d::prelude::*;

use crate::SimulationError;
use crate::layers::Layers;
use crate::mesh::Sources;
use crate::shapes::Shapes;

/// A collider that is new, or differs from the one in the world.
pub(crate) struct Planned {
    pub(crate) key: NodeKey,
    pub(crate) body: Option<NodeKey>,
    /// Placed relative to its body, if it has one.
    pub(crate) collider: Collider,
    pub(crate) sources: Option<Sources>,
}

pub(crate) fn colliders(
    level: &Level,
    old: Option<&Level>,
    placement: Affine3A,
    layers: &mut Layers,
) -> Result<Vec<Planned>, SimulationError> {
    let mut shapes = Shapes::default();
    let mut planned = Vec::new();
    let mut new_layers = layers.clone();
    for (node, _) in level.query::<Physics>() {
        let before = old.and_then(|old| Recipe::of(old.node(node.key())?));
        let Some(recipe) = Recipe::of(node).filter(|now| before.as_ref() != Some(now)) else {
            continue;
        };
        planned.extend(recipe.plan(node, placement, &mut shapes, &mut new_layers)?);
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
struct Recipe<'a> {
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

impl<'a> Recipe<'a> {
    fn of(node: Node<'a>) -> Option<Self> {
        let body = body_of(node).map(|(body, physics)| Body {
            key: body.key(),
            body_type: physics.body_type(),
            transform: body.world_transform(),
        });
        Some(Self { physics: node.get()?, transform: node.world_transform(), body })
    }

    fn plan(
        &self,
        node: Node<'_>,
        placement: Affine3A,
        shapes: &mut Shapes,
        layers: &mut Layers,
    ) -> Result<Option<Planned>, SimulationError> {
        let Self { physics, body, .. } = *self;
        let transform = placement * self.transform;
        if !transform.is_finite() {
            return Err(SimulationError::new("the transform is not finite").at(node, "physics"));
        }
        let Some(mut shape) = physics.shape(transform) else { return Ok(None) };
        if body.is_some_and(|body| body.body_type == BodyType::Dynamic) {
            shape = shape.solid();
        }
        let frame = body.map_or(Pose::IDENTITY, |body| pose_of(placement * body.transform));
        let pose = frame.inv_mul(&Pose::from_parts(shape.translation, shape.rotation));
        let (shape, sources) =
            shapes.convert(shape.geometry).filter(|_| pose.is_finite()).ok_or_else(|| {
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
            .active_collision_types(collision_types(physics))
            .active_events(ActiveEvents::COLLISION_EVENTS);
        let (key, body) = (node.key(), body.map(|body| body.key));
        Ok(Some(Planned { key, body, collider: collider.build(), sources }))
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
fn collision_types(physics: &Physics) -> ActiveCollisionTypes {
    if physics.is_sensor() {
        ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED
    } else {
        ActiveCollisionTypes::default()
    }
}
