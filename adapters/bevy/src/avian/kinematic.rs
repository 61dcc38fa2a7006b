//! Gives a kinematic body that a clip or a curve moves its true velocity, so that it carries cargo.
//!
//! Animation sets a `Transform` once a frame, and avian would take each for a jump. So a body whose
//! `Transform`, or an ancestor's, is written in Bevy's `AnimationSystems` has its velocity measured
//! from frame to frame. Each physics step then starts where the body is at that time, and with that
//! velocity. The `Transform` stays the animation's.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::app::AnimationSystems;
use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;

use crate::levels::InLevel;

/// A speed that grows by more than this factor in one frame, beyond a walking pace, is a jump: a
/// loop has started again, or the artist has moved the object.
const JUMP: f32 = 4.0;

pub(super) fn plugin(app: &mut App) {
    let around_step = (
        start_step.after(PhysicsSystems::Prepare).before(PhysicsSystems::StepSimulation),
        restore_transforms.after(PhysicsSystems::Writeback),
    );
    app.init_resource::<AnimationStart>()
        .add_systems(PostUpdate, note_start.before(AnimationSystems))
        .add_systems(PostUpdate, measure.after(AnimationSystems).after(TransformSystems::Propagate))
        .add_systems(FixedPostUpdate, around_step);
}

/// The tick before this frame's animation.
#[derive(Resource, Default)]
struct AnimationStart(Tick);

/// How animation has moved a body in the latest frame.
#[derive(Component)]
struct Animated {
    time: Duration,
    position: Vec3,
    rotation: Quat,
    linear: Rate,
    angular: Rate,
    /// Its `Transform` before the step, which avian then overwrites.
    local: Transform,
}

#[derive(Default)]
struct Rate {
    measured: Vec3,
    /// The same, without jumps.
    used: Vec3,
}

impl Rate {
    fn set(&mut self, measured: Vec3) {
        if measured.length() <= JUMP * self.measured.length() + 1.0 {
            self.used = measured;
        }
        self.measured = measured;
    }
}

fn note_start(mut start: ResMut<AnimationStart>, tick: SystemChangeTick) {
    start.0 = tick.this_run();
}

type BodyData<'a> = (Entity, &'a RigidBody, &'a GlobalTransform, Option<&'a mut Animated>);

fn measure(
    mut bodies: Query<BodyData<'_>, With<InLevel>>,
    (transforms, parents): (Query<Ref<Transform>>, Query<&ChildOf>),
    (start, tick): (Res<AnimationStart>, SystemChangeTick),
    time: Res<Time>,
    mut commands: Commands,
) {
    let is_animated = |entity| {
        let lineage = [entity].into_iter().chain(parents.iter_ancestors(entity));
        let mut changes = lineage.filter_map(|it| Some(transforms.get(it).ok()?.last_changed()));
        changes.any(|change| change.is_newer_than(start.0, tick.this_run()))
    };
    for (entity, body, place, animated) in &mut bodies {
        if !(body.is_kinematic() && is_animated(entity)) {
            if animated.is_some() {
                let mut stopped = commands.entity(entity);
                stopped.try_remove::<Animated>();
                stopped.try_insert_if((LinearVelocity::ZERO, AngularVelocity::ZERO), || {
                    body.is_kinematic()
                });
            }
            continue;
        }
        let (_, rotation, position) = place.to_scale_rotation_translation();
        let Some(mut last) = animated else {
            let (time, (linear, angular, local)) = (time.elapsed(), default());
            let first = Animated { time, position, rotation, linear, angular, local };
            commands.entity(entity).try_insert(first);
            continue;
        };
        let seconds = time.elapsed().saturating_sub(last.time).as_secs_f32();
        // An object that is scaled to nothing has no rotation.
        let rotation = if rotation.is_finite() { rotation } else { last.rotation };
        if seconds > 0.0 {
            let (shift, turn) = (position - last.position, rotation * last.rotation.inverse());
            last.linear.set(shift / seconds);
            last.angular.set((turn * turn.w.signum()).to_scaled_axis() / seconds);
        }
        (last.time, last.position, last.rotation) = (time.elapsed(), position, rotation);
    }
}

type MotionData<'a> =
    (&'a mut Position, &'a mut Rotation, &'a mut LinearVelocity, &'a mut AngularVelocity);

fn start_step(
    mut bodies: Query<(&mut Animated, &Transform, &ComputedCenterOfMass, MotionData<'_>)>,
    time: Res<Time<Fixed>>,
) {
    let now = time.elapsed() - time.delta();
    for (mut animated, &local, center, (mut position, mut rotation, mut linear, mut angular)) in
        &mut bodies
    {
        animated.local = local;
        let seconds = (now.as_secs_f64() - animated.time.as_secs_f64()) as f32;
        let (velocity, spin) = (animated.linear.used, animated.angular.used);
        let turned = (Quat::from_scaled_axis(spin * seconds) * animated.rotation).normalize();
        position.set_if_neq(Position(animated.position + velocity * seconds));
        rotation.set_if_neq(Rotation(turned));
        // avian's velocity is that of the centre of mass.
        linear.set_if_neq(LinearVelocity(velocity + spin.cross(turned * center.0)));
        angular.set_if_neq(AngularVelocity(spin));
    }
}

/// Without this, a body below an animated parent would be moved twice.
fn restore_transforms(mut bodies: Query<(&Animated, &mut Transform)>) {
    for (animated, mut transform) in &mut bodies {
        transform.set_if_neq(animated.local);
    }
}
