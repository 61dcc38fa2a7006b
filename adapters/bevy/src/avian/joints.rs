//! Gives a level's entities avian's joints, and runs their springs and breaks them.

use avian3d::prelude::*;
use bevy::prelude::*;
use gltf_components::Node;
use gltf_components::glam::Affine3A;
use gltf_components_physics::{Drive, Error, JointInputs, PlacedJoint, breaks};
use gltf_components_std::physics::{Joint, JointKind, Physics};

use super::shapes::to_bevy;
use crate::hook::LevelUpdate;
use crate::levels::{FindLevels, InLevel};
use crate::transform::{to_transform, world_matrix};
use crate::version::{JointGraph, OnRemove};

/// The child that has an object's joint. avian ignores a joint on an entity that is a body too.
#[derive(Component)]
pub(super) struct Joined(Entity);

/// The joint of this entity has broken, and is gone until the artist edits it.
#[derive(EntityEvent, Clone, Copy, Debug)]
pub struct JointBroke {
    /// The object that has the joint.
    pub entity: Entity,
}

#[derive(Component)]
pub(super) struct Spring(Drive);

#[derive(Component)]
#[require(JointForces)]
pub(super) struct Breakable(Joint);

/// On a root: a static body below it, which its joints hold on to in place of the world.
#[derive(Component)]
struct WorldAnchor(Entity);

/// Removes the joints that an update changes. avian must lose them before their bodies change kind.
pub(super) fn detach(world: &mut World, update: &LevelUpdate<'_>) {
    let were = update.old_level().into_iter().flat_map(|old| old.query::<Joint>());
    for (was, _) in were {
        let node = update.level().node(was.key());
        if let Some(node) = node.filter(|&node| JointInputs::of(node) != JointInputs::of(was))
            && let Ok(mut entity) = world.get_entity_mut(update.entity(node))
            && let Some(Joined(old)) = entity.take()
        {
            // It is gone if it broke.
            _ = world.try_despawn(old);
        }
    }
}

pub(super) fn attach(world: &mut World, update: &LevelUpdate<'_>) {
    for (node, _) in update.level().query::<Joint>() {
        let before = update.before(node).and_then(JointInputs::of);
        if let Some(inputs) = JointInputs::of(node).filter(|&inputs| Some(inputs) != before)
            && world.get_entity(update.entity(node)).is_ok()
            && let Err(error) = join(world, update, node, &inputs)
        {
            error!("{error}");
        }
    }
}

/// A joint that outlived its body would be counted in whichever island takes the place of the body's.
pub(super) fn end_with_body(
    removed: OnRemove<RigidBody>,
    graph: Option<Res<JointGraph>>,
    ours: Query<&Joined>,
    parents: Query<&ChildOf>,
    mut commands: Commands,
) {
    for joint in graph.iter().flat_map(|graph| graph.joints_of(removed.entity)) {
        let joined = parents.get(joint.entity).and_then(|object| ours.get(object.parent()));
        if joined.is_ok_and(|joined| joined.0 == joint.entity) {
            commands.entity(joint.entity).try_despawn();
        }
    }
}

fn join(
    world: &mut World,
    update: &LevelUpdate<'_>,
    node: Node<'_>,
    inputs: &JointInputs<'_>,
) -> Result<(), Error> {
    let (joint, placement) = (inputs.joint, world_matrix(world, update.root()));
    // A node of this level is where it is authored, and one of the level around it where it is now.
    let locate = |world: &World, node: Node<'_>| {
        if update.level().node(node.key()) == Some(node) {
            return Some((update.entity(node), placement * node.world_transform()));
        }
        let hosts = world.order().iter().rev().filter_map(|&root| world.below(root));
        let mut alike = hosts.filter(|host| host.spawned.level().path() == node.level().path());
        let entity = alike.find_map(|host| host.spawned.entity(node.key()))?;
        Some((entity, world_matrix(world, entity)))
    };
    let sides =
        joint.sides(node).map(|side| match side.filter(|it| it.get::<Physics>().is_some()) {
            Some(side) => locate(world, side).filter(|(body, _)| world.get_entity(*body).is_ok()),
            None => Some((world_anchor(world, update.root()), placement)),
        });
    // The game has despawned one of them.
    let ([Some(anchor), Some(body)], [Some((_, near)), Some((_, far))]) =
        (sides, joint.ends(node).map(|end| locate(world, end)))
    else {
        return Ok(());
    };
    // avian panics on a joint between two static bodies, which has nothing to hold anyway.
    let can_move = |side| world.get::<RigidBody>(side).is_some_and(|kind| !kind.is_static());
    if !can_move(anchor.0) && !can_move(body.0) {
        return Ok(());
    }
    let placed = inputs.placed(placement, [near, far]);
    if joint.kind == JointKind::Ball && placed.drive.is_some() {
        let message = "avian has no spring or damping for a ball joint; use hinges";
        return Err(Error::at(node, "physics_joint", message));
    }

    let frames = [(anchor.1, placed.frames[0]), (body.1, placed.frames[1])];
    let child = world.spawn((InLevel::new(update.root()), ChildOf(update.entity(node)))).id();
    world.entity_mut(update.entity(node)).insert(Joined(child));
    let mut entity = world.entity_mut(child);
    insert(
        &mut entity,
        joint,
        &placed,
        [anchor.0, body.0],
        frames.map(|(at, frame)| local(at, frame)),
    );
    if !joint.collide {
        entity.insert(JointCollisionDisabled);
    }
    if let Some(drive) = placed.drive.filter(|drive| drive.damping.is_finite()) {
        entity.insert(Spring(drive));
    }
    if joint.breaking_force.or(joint.breaking_torque).is_some() {
        entity.insert(Breakable(joint.clone()));
    }
    for side in [anchor.0, body.0] {
        world.entity_mut(side).remove::<Sleeping>();
    }
    Ok(())
}

fn world_anchor(world: &mut World, root: Entity) -> Entity {
    let known = world.get::<WorldAnchor>(root).map(|anchor| anchor.0);
    known.filter(|&anchor| world.get_entity(anchor).is_ok()).unwrap_or_else(|| {
        let anchor = world
            .spawn((RigidBody::Static, Transform::IDENTITY, InLevel::new(root), ChildOf(root)))
            .id();
        world.entity_mut(root).insert(WorldAnchor(anchor));
        anchor
    })
}

/// A frame in the world, as seen from a body with this transform.
fn local(
    body: Affine3A,
    (position, rotation): (gltf_components::glam::Vec3, gltf_components::glam::Quat),
) -> Isometry3d {
    let frame = Isometry3d::new(to_bevy(position), Quat::from_array(rotation.to_array()));
    to_transform(body).to_isometry().inverse_mul(frame)
}

fn insert(
    entity: &mut EntityWorldMut<'_>,
    joint: &Joint,
    placed: &PlacedJoint,
    [anchor, body]: [Entity; 2],
    frames: [Isometry3d; 2],
) {
    let [frame1, frame2] = frames.map(JointFrame::local);
    let angle_limit = placed.limits.map(|[min, max]| AngleLimit::new(min, max));
    let limits = placed.limits.map(|[min, max]| DistanceLimit::new(min, max));
    // This model takes a body to its speed in one substep. `tune_springs` sets any other.
    let motor_model = MotorModel::AccelerationBased { stiffness: 0.0, damping: 1.0 };
    let (enabled, target_position, target_velocity, max_force) = placed
        .drive
        .map_or((false, 0.0, 0.0, 0.0), |drive| (true, drive.rest, drive.speed, drive.max_force));
    match joint.kind {
        JointKind::Fixed => {
            entity.insert(FixedJoint { frame1, frame2, ..FixedJoint::new(anchor, body) })
        }
        JointKind::Ball => {
            // avian's cone, and its twist too, are about this direction and not about `twist_axis`.
            let plain = SphericalJoint::new(anchor, body);
            let turn = Quat::from_rotation_arc(plain.twist_axis.any_orthonormal_vector(), Vec3::X);
            let [frame1, frame2] =
                frames.map(|frame| JointFrame::local(frame * Isometry3d::from(turn)));
            let swing_limit = joint.swing_limit.map(|swing| AngleLimit::new(-swing, swing));
            entity.insert(SphericalJoint {
                frame1,
                frame2,
                swing_limit,
                twist_limit: angle_limit,
                ..plain
            })
        }
        JointKind::Hinge => {
            let max_torque = max_force;
            let motor =
                AngularMotor { enabled, target_velocity, target_position, max_torque, motor_model };
            let plain = RevoluteJoint::new(anchor, body);
            entity.insert(RevoluteJoint {
                frame1,
                frame2,
                hinge_axis: Vec3::X,
                angle_limit,
                motor,
                ..plain
            })
        }
        JointKind::Slider => {
            let motor =
                LinearMotor { enabled, target_velocity, target_position, max_force, motor_model };
            let plain = PrismaticJoint::new(anchor, body);
            entity.insert(PrismaticJoint {
                frame1,
                frame2,
                slider_axis: Vec3::X,
                limits,
                motor,
                ..plain
            })
        }
        JointKind::Rope => entity.insert(DistanceJoint {
            anchor1: frame1.anchor,
            anchor2: frame2.anchor,
            limits: limits.unwrap_or(DistanceLimit::ZERO),
            ..DistanceJoint::new(anchor, body)
        }),
    };
}

/// avian's `ForceBased` model leaves out the length of a substep, and overshoots if it is stiff. So
/// it gets the numbers of an implicit step, which depend on that length and on the bodies' masses.
pub(super) fn tune_springs(
    mut joints: Query<(&Spring, Option<&mut RevoluteJoint>, Option<&mut PrismaticJoint>)>,
    bodies: Query<(&RigidBody, &ComputedMass, &ComputedAngularInertia, &ComputedCenterOfMass)>,
    (time, substeps): (Res<Time>, Res<SubstepCount>),
) {
    let step = time.delta_secs() / substeps.0 as f32;
    let moved = |entity| bodies.get(entity).ok().filter(|(kind, ..)| kind.is_dynamic());
    for (&Spring(Drive { stiffness, damping, .. }), hinge, slider) in &mut joints {
        // `ease` is the acceleration that a unit of force gives.
        let model = |ease: f32| {
            let share = step / (1.0 + ease * step * (damping + stiffness * step));
            MotorModel::ForceBased { stiffness: stiffness * share, damping: damping * share }
        };
        if let Some(mut hinge) = hinge {
            let ease =
                [(hinge.body1, hinge.frame1), (hinge.body2, hinge.frame2)].map(|(body, frame)| {
                    let ((_, mass, inertia, centre), frame) =
                        (moved(body)?, frame.get_local_isometry()?);
                    let axis = frame.rotation * Vec3::X;
                    let arm = (Vec3::from(frame.translation) - centre.0).cross(axis);
                    let about_centre = axis.dot(inertia.inverse() * axis).recip();
                    Some((about_centre + mass.value() * arm.length_squared()).recip())
                });
            hinge.bypass_change_detection().motor.motor_model =
                model(ease.into_iter().flatten().sum());
        } else if let Some(mut slider) = slider {
            let ease = [slider.body1, slider.body2]
                .into_iter()
                .filter_map(moved)
                .map(|(_, mass, ..)| mass.inverse());
            let model = model(ease.sum());
            slider.bypass_change_detection().motor.motor_model = model;
        }
    }
}

pub(super) fn break_joints(
    joints: Query<(Entity, &ChildOf, &Breakable, &JointForces)>,
    mut commands: Commands,
) {
    for (entity, object, Breakable(joint), load) in &joints {
        if breaks(joint, load.force().length(), load.torque().length()) {
            // With `JointDisabled`, avian would panic if the bodies were despawned before the joint.
            commands.entity(entity).despawn();
            commands.trigger(JointBroke { entity: object.parent() });
        }
    }
}
