//! Gives a level's entities avian's bodies and colliders, and follows the artist's edits.

use std::collections::BTreeSet;

use avian3d::prelude::*;
use bevy::prelude::*;
use gltf_components::Node;
use gltf_components::glam::{self, Affine3A};
use gltf_components_physics::{BodyEdits, ColliderInputs, Error, SettingEdits, ShapeCache};
use gltf_components_std::physics::{BodyType, Geometry, Physics, Shape, body_of};

use super::shapes::{Avian, collider, to_bevy};
use super::{LayerNames, TriangleSources, frame};
use crate::hook::LevelUpdate;
use crate::transform::{to_transform, world_matrix};

type ColliderComponents =
    (Collider, TriangleSources, Sensor, Friction, Restitution, CollisionEventsEnabled);
type MassComponents = (Mass, GivenMass, AngularInertia, CenterOfMass, NoAutoComponents);
type NoAutoComponents = (NoAutoMass, NoAutoAngularInertia, NoAutoCenterOfMass);

/// Has avian take the pose of a new body or collider from its `Transform`, and not the reverse.
const FROM_TRANSFORM: (Position, Rotation) = (Position::PLACEHOLDER, Rotation::PLACEHOLDER);

/// Axes whose scales differ by less than this factor differ only by rounding.
const EVEN_SCALE: f32 = 1.001;

/// The mass that a body was last given here, which shows if the game has set another.
#[derive(Component)]
pub(super) struct GivenMass(pub(super) f32);

pub(super) fn attach(world: &mut World, update: &LevelUpdate<'_>) {
    let level = update.level();
    let (mut touched, mut reweighed) = (BTreeSet::new(), BTreeSet::new());
    match update.changes() {
        None => touched.extend(level.query::<Physics>().map(|(node, _)| node.index())),
        Some(changes) => {
            touched.extend(changes.added().chain(changes.moved()).map(Node::index));
            // These can give everything below them another body.
            for node in changes.changed::<Physics>().chain(changes.reparented()) {
                touched.extend(node.descendants().chain([node]).map(Node::index));
            }
            let removed = changes.removed().filter(|node| node.get::<Physics>().is_some());
            let mut removed = removed.peekable();
            // Their contacts have gone with their entities, so any body may have rested on one.
            if removed.peek().is_some() {
                let mut asleep = world.query_filtered::<Entity, With<Sleeping>>();
                let bodies = asleep.iter(world).collect();
                wake(world, bodies);
            }
            reweighed.extend(removed.filter_map(body_of).map(|(body, _)| body.key()));
        }
    }

    let placement = world_matrix(world, update.root());
    let mut builder = BodyBuilder { world, update, placement, shapes: ShapeCache::default() };
    for node in touched.into_iter().filter_map(|index| level.node_at(index)) {
        let before = update.before(node);
        if before.and_then(ColliderInputs::of) == ColliderInputs::of(node)
            || builder.world.get_entity(update.entity(node)).is_err()
        {
            continue;
        }
        reweighed.extend(before.into_iter().chain([node]).filter_map(body_of).map(|it| it.0.key()));
        wake_neighbours(builder.world, update.entity(node));
        builder.update_body(node, before);
        if let Err(error) = builder.update_collider(node, before) {
            error!("{error}");
        }
    }
    for body in reweighed.into_iter().filter_map(|key| level.node(key)) {
        builder.update_mass(body);
    }
}

/// avian lets a body sleep on, even when what it rests on has moved or changed.
fn wake_neighbours(world: &mut World, collider: Entity) {
    let Some(contacts) = world.get_resource::<ContactGraph>() else { return };
    let body = |other| world.get::<ColliderOf>(other).map(|of| of.body);
    let bodies = contacts.entities_colliding_with(collider).filter_map(body).collect();
    wake(world, bodies);
}

fn wake(world: &mut World, bodies: Vec<Entity>) {
    for body in bodies {
        if let Ok(mut body) = world.get_entity_mut(body) {
            body.remove::<Sleeping>();
        }
    }
}

/// A static shape that no body carries is a static body of its own.
fn rigid_body(node: Node<'_>) -> Option<RigidBody> {
    match node.get::<Physics>()?.body_type() {
        BodyType::Static => body_of(node).is_none().then_some(RigidBody::Static),
        BodyType::Kinematic => Some(RigidBody::Kinematic),
        _ => Some(RigidBody::Dynamic),
    }
}

/// A node's shape, in the space in which avian scales and places it.
fn local_shape(node: Node<'_>) -> Option<Shape> {
    let inputs = ColliderInputs::of(node)?;
    let (scale, remainder) = frame::split(node, body_of(node).map_or(node, |(body, _)| body));
    let mut shape = inputs.shape(remainder)?;
    let is_even = scale.max_element() <= scale.min_element() * EVEN_SCALE;
    if is_even || scale.min_element() == 0.0 || !matches!(shape.geometry, Geometry::Capsule { .. })
    {
        return Some(shape);
    }
    // A capsule that is made taller keeps its round ends, and avian would stretch them. So it gets
    // a hull that its scale turns into the right capsule.
    let scale = glam::Vec3::from(scale.to_array());
    let points = inputs.shape(Affine3A::from_scale(scale) * remainder)?.points();
    let points = points.into_iter().map(|point| point / scale).collect();
    (shape.translation, shape.rotation) = default();
    shape.geometry = Geometry::Hull { points };
    Some(shape)
}

struct BodyBuilder<'a> {
    world: &'a mut World,
    update: &'a LevelUpdate<'a>,
    /// Where the game has put the level.
    placement: Affine3A,
    shapes: ShapeCache<Avian>,
}

impl BodyBuilder<'_> {
    fn update_body(&mut self, node: Node<'_>, before: Option<Node<'_>>) -> Option<()> {
        let is_detached = self.update.is_detached(self.world, node);
        let mut entity = self.world.get_entity_mut(self.update.entity(node)).ok()?;
        let (old_kind, kind) = (before.and_then(rigid_body), rigid_body(node));
        let moves = |kind: Option<RigidBody>| kind.is_some_and(|kind| !kind.is_static());
        let has_moved = before.is_some_and(|it| it.world_transform() != node.world_transform());
        // A body that is moved, or that stops being one, goes back to where the artist has it.
        if moves(old_kind) && (has_moved || !moves(kind)) && !is_detached {
            entity.insert(to_transform(node.local_transform()));
        }
        if moves(old_kind) && !moves(kind) {
            entity.remove::<(MassComponents, LinearDamping, AngularDamping, GravityScale)>();
            entity.insert((LinearVelocity::ZERO, AngularVelocity::ZERO));
        }
        if old_kind != kind {
            // avian sets a body up when it is added, and not when it is replaced.
            entity.remove::<RigidBody>();
            kind.map(|kind| entity.insert(FROM_TRANSFORM).insert(kind));
        }

        let physics = node.get::<Physics>().filter(|_| moves(kind))?;
        let edits =
            BodyEdits::between(before.filter(|_| moves(old_kind)).and_then(Node::get), physics);
        if edits.linear_damping {
            entity.insert(LinearDamping(physics.linear_damping()));
        }
        if edits.angular_damping {
            entity.insert(AngularDamping(physics.angular_damping()));
        }
        let (linear, angular) = physics.velocities(self.placement * node.world_transform());
        if has_moved || edits.linear_velocity {
            entity.insert(LinearVelocity(to_bevy(linear)));
        }
        if has_moved || edits.angular_velocity {
            entity.insert(AngularVelocity(to_bevy(angular)));
        }
        if edits.gravity_factor {
            entity.insert(GravityScale(physics.gravity_factor()));
        }
        if edits.is_pinned && (physics.is_pinned() || entity.contains::<LockedAxes>()) {
            let turns = entity.get::<LockedAxes>().copied().unwrap_or_default().to_bits()
                & LockedAxes::ROTATION_LOCKED.to_bits();
            let moves =
                if physics.is_pinned() { LockedAxes::TRANSLATION_LOCKED.to_bits() } else { 0 };
            entity.insert(LockedAxes::from_bits(turns | moves));
        }
        if edits.mass || edits.density {
            entity.remove::<GivenMass>();
        }
        entity.remove::<Sleeping>();
        Some(())
    }

    fn update_collider(&mut self, node: Node<'_>, before: Option<Node<'_>>) -> Result<(), Error> {
        let (id, old_shape) = (self.update.entity(node), before.and_then(local_shape));
        let Some((physics, shape)) = node.get::<Physics>().zip(local_shape(node)) else {
            if let (Some(_), Ok(mut entity)) = (old_shape, self.world.get_entity_mut(id)) {
                entity.remove::<ColliderComponents>();
            }
            return Ok(());
        };
        let groups = self.world.resource_mut::<LayerNames>().0.groups(node, physics)?;
        let Ok(mut entity) = self.world.get_entity_mut(id) else { return Ok(()) };

        let old = before.filter(|_| old_shape.is_some()).and_then(Node::get);
        let edits = SettingEdits::between(old, physics);
        if edits.friction {
            entity.insert(Friction::new(physics.friction()));
        }
        if edits.restitution {
            entity.insert(Restitution::new(physics.restitution()));
        }
        match (edits.is_sensor, physics.is_sensor()) {
            (true, true) => _ = entity.insert(Sensor),
            (true, false) => _ = entity.remove::<Sensor>(),
            (false, _) => {}
        }
        if edits.layers || edits.collides_with {
            let current = entity.get::<CollisionLayers>().copied().unwrap_or_default();
            let pick = |is_edited, new, kept| if is_edited { LayerMask(new) } else { kept };
            entity.insert(CollisionLayers::new(
                pick(edits.layers, groups.memberships, current.memberships),
                pick(edits.collides_with, groups.filter, current.filters),
            ));
        }

        let body = |node| body_of(node).map(|(body, _)| body.key());
        let has_other_body = before.is_some_and(|before| body(before) != body(node));
        if old_shape.as_ref() != Some(&shape) || has_other_body {
            let refused =
                || Error::at(node, "shape_type", "avian cannot make a shape of this size");
            let (collider, sources) = collider(shape, &mut self.shapes).ok_or_else(refused)?;
            // avian looks for the body of a collider when the collider is added.
            if has_other_body {
                entity.remove::<Collider>();
            }
            if !entity.contains::<Collider>() && !entity.contains::<RigidBody>() {
                entity.insert(FROM_TRANSFORM);
            }
            entity.remove::<TriangleSources>().insert((collider, CollisionEventsEnabled));
            sources.map(|sources| entity.insert(TriangleSources(sources)));
        }
        Ok(())
    }

    /// Spreads a body's mass over its shapes at an even density. avian's own sum would put all of it
    /// in the body's own shape. Sensors weigh nothing, unless the body has nothing else.
    fn update_mass(&mut self, body: Node<'_>) -> Option<()> {
        let physics = body.get::<Physics>().filter(|it| it.body_type() != BodyType::Static)?;
        let scale = Affine3A::from_scale(self.placement.to_scale_rotation_translation().0.abs());
        let mut parts = [Vec::new(), Vec::new()];
        for node in body.descendants().chain([body]) {
            if let Some(inputs) = ColliderInputs::of(node)
                && inputs.body.is_some_and(|it| it.key == body.key())
                && let Some(shape) = inputs.shape(scale * frame::in_body(node, body))
                // A triangle mesh, which only a kinematic body has, need not enclose anything.
                && !matches!(shape.geometry, Geometry::Mesh { .. })
                && let Some((collider, _)) = collider(shape, &mut self.shapes)
            {
                parts[usize::from(inputs.physics.is_sensor())].push(collider.mass_properties(1.0));
            }
        }
        let mut sums = parts.into_iter().map(|parts| parts.into_iter().sum::<MassProperties3d>());
        let shapes = sums.find(|sum| sum.mass > 0.0);
        let mass = physics.mass_of(shapes.map_or(0.0, |at_unit_density| at_unit_density.mass));
        let mut sum = shapes.unwrap_or_else(|| Collider::sphere(0.5).mass_properties(1.0));

        let mut entity = self.world.get_entity_mut(self.update.entity(body)).ok()?;
        let current = entity.get::<Mass>().map(|mass| mass.0);
        if entity.get::<GivenMass>().is_none_or(|given| Some(given.0) == current) {
            entity.insert((Mass(mass), GivenMass(mass), NoAutoComponents::default()));
        }
        sum.set_mass(entity.get::<Mass>()?.0, true);
        if let Some(inertia) = physics.inertia() {
            (sum.principal_angular_inertia, sum.local_inertial_frame) =
                (to_bevy(inertia), Quat::IDENTITY);
        }
        let authored = physics.center_of_mass();
        let center = authored.map(|it| (scale * frame::in_body(body, body)).transform_point3(it));
        entity.insert((
            AngularInertia::new_with_local_frame(
                sum.principal_angular_inertia,
                sum.local_inertial_frame,
            ),
            CenterOfMass(center.map_or(sum.center_of_mass, to_bevy)),
        ));
        Some(())
    }
}
