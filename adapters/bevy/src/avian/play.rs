//! What Blender's Play needs of avian: to start a body somewhere, and the settings that were tuned.

use std::any::TypeId;

use avian3d::prelude::*;
use bevy::prelude::*;
use gltf_components::Node;
use gltf_components::play::ObjectState;
use gltf_components_std::physics::{BodyType, Physics};
use serde_json::{Value, json};

use super::bodies::GivenMass;
use crate::bind::{Authored, ComponentBindings};
use crate::transform::{to_transform, world_matrix};

/// An entity and all that is below it.
fn family(world: &World, top: Entity) -> Vec<Entity> {
    let (mut family, mut next) = (vec![top], 0);
    while let Some(&entity) = family.get(next) {
        family.extend(world.get::<Children>(entity).into_iter().flatten());
        next += 1;
    }
    family
}

/// How far the solid colliders on and below `top` reach under this height.
pub(crate) fn depth_below(world: &World, top: Entity, height: f32) -> f32 {
    let depths = family(world, top).into_iter().filter_map(|entity| {
        let collider =
            world.get::<Collider>(entity).filter(|_| world.get::<Sensor>(entity).is_none());
        let bounds = collider?.shape().compute_local_aabb();
        let place = world_matrix(world, entity);
        let up = Vec3::from(place.matrix3.row(1).to_array());
        let lowest = (up * bounds.mins).min(up * bounds.maxs).element_sum();
        Some(height - place.translation.y - lowest)
    });
    depths.fold(0.0, f32::max)
}

/// Stops the bodies on and below `top`, where their transforms are. avian would ignore a new
/// `Transform` if the game had set the body's `Position` in the same frame.
pub(crate) fn rest_at_transforms(world: &mut World, top: Entity) {
    for entity in family(world, top) {
        let place = to_transform(world_matrix(world, entity));
        let Ok(mut body) = world.get_entity_mut(entity) else { continue };
        if body.contains::<RigidBody>() {
            body.insert((Position(place.translation), Rotation(place.rotation)));
            body.insert((LinearVelocity::ZERO, AngularVelocity::ZERO)).remove::<Sleeping>();
        }
    }
}

/// Adds the `physics` of a node, with the settings that its entity has in avian's components.
pub(crate) fn with_tuned_physics(
    state: ObjectState,
    entity: EntityRef<'_>,
    node: Node<'_>,
    bindings: &ComponentBindings,
) -> ObjectState {
    let Some(Authored(physics)) = entity.get::<Authored<Physics>>() else { return state };
    let Ok(mut value) = serde_json::to_value(physics) else { return state };
    // An avian component that is offered in Blender is kept under its own key.
    let offered = node.components().filter_map(|component| bindings.type_of(component));
    let tuned = Tuned { entity, offered: offered.map(|ty| ty.stored).collect() };

    let mut numbers = Vec::new();
    if !physics.is_shapeless() {
        let friction = tuned.get().map(|friction: &Friction| {
            let is_tuned = friction.dynamic_coefficient != physics.friction();
            if is_tuned { friction.dynamic_coefficient } else { friction.static_coefficient }
        });
        let restitution = tuned.get().map(|restitution: &Restitution| restitution.coefficient);
        numbers.extend([("friction", friction), ("physics_restitution", restitution)]);
    }
    if physics.body_type() != BodyType::Static {
        let given = entity.get::<GivenMass>().map(|given| given.0);
        let mass = tuned.get::<Mass>().map(|mass| mass.0).filter(|&mass| Some(mass) != given);
        if mass.is_some() {
            value["physics_density"] = Value::Null;
        }
        numbers.extend([
            ("mass", mass),
            ("physics_linear_damping", tuned.get::<LinearDamping>().map(|damping| damping.0)),
            ("physics_angular_damping", tuned.get::<AngularDamping>().map(|damping| damping.0)),
            ("physics_gravity_factor", tuned.get::<GravityScale>().map(|scale| scale.0)),
        ]);
    }
    for (field, number) in numbers {
        if let Some(number) = number {
            value[field] = json!(number);
        }
    }
    state.with("physics", &value)
}

struct Tuned<'a> {
    entity: EntityRef<'a>,
    offered: Vec<TypeId>,
}

impl Tuned<'_> {
    fn get<C: Component>(&self) -> Option<&C> {
        self.entity.get().filter(|_| !self.offered.contains(&TypeId::of::<C>()))
    }
}
