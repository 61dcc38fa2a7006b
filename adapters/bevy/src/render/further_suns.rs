//! Draws every sun on WebGL 2, where Bevy draws one, and prefers one without shadows.
//!
//! The brightest stays. Each further sun is put on no render layer, and gets a point light so far
//! away that it lights the level as the sun would, without shadows.

use std::f32::consts::PI;

use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;

use super::budget::LightBudget;

/// In metres. The light then changes by 1% over 100 m.
const DISTANCE: f32 = 20_000.0;

/// On a sun, with the child that stands in for it.
#[derive(Component)]
pub(super) struct StandIn(Entity);

type Sun<'a> = (
    Entity,
    &'a DirectionalLight,
    (&'a GlobalTransform, &'a InheritedVisibility),
    Option<&'a StandIn>,
);

/// A sun that the game has put on layers of its own is left to the game.
type OnDefaultLayers = Or<(With<StandIn>, Without<RenderLayers>)>;

pub(super) fn replace_further_suns(
    budget: Res<LightBudget>,
    suns: Query<Sun<'_>, OnDefaultLayers>,
    mut commands: Commands,
) {
    let brightness = |&(_, sun, (_, visibility), _): &Sun<'_>| {
        if visibility.get() { sun.illuminance * sun.color.luminance() } else { 0.0 }
    };
    // A tie goes by entity, since the order of the query changes with each swap.
    let brightest =
        suns.iter().max_by(|a, b| brightness(a).total_cmp(&brightness(b)).then(a.0.cmp(&b.0)));
    for (entity, sun, (transform, _), stand_in) in &suns {
        if budget.webgl2 && brightest.is_some_and(|(brightest, ..)| brightest != entity) {
            let light = PointLight {
                color: sun.color,
                intensity: sun.illuminance * 4.0 * PI * DISTANCE * DISTANCE,
                range: 10.0 * DISTANCE,
                ..default()
            };
            let scale = transform.affine().z_axis.length().max(f32::EPSILON);
            let place = Transform::from_xyz(0.0, 0.0, DISTANCE / scale);
            let child = stand_in.map_or_else(|| commands.spawn(ChildOf(entity)).id(), |it| it.0);
            commands.entity(child).try_insert((light, place));
            commands.entity(entity).try_insert_if_new((StandIn(child), RenderLayers::none()));
        } else if let Some(stand_in) = stand_in {
            stand_in.end(entity, &mut commands);
        }
    }
}

/// A light that has become a lamp, or that the game has taken away, is a sun no more.
pub(super) fn end_stand_ins(
    former: Query<(Entity, &StandIn), Without<DirectionalLight>>,
    mut commands: Commands,
) {
    for (entity, stand_in) in former {
        stand_in.end(entity, &mut commands);
    }
}

impl StandIn {
    fn end(&self, sun: Entity, commands: &mut Commands) {
        commands.entity(self.0).try_despawn();
        commands.entity(sun).try_remove::<(Self, RenderLayers)>();
    }
}
