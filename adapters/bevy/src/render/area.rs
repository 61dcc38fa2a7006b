//! An area light, as a few spots that are spread over its panel.
//!
//! Bevy's `RectLight` casts no shadow, and only eight are drawn. Spots cast one each, which add up
//! to a soft edge. Their inner cones differ, so that together they fade as a panel does.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use bevy::prelude::*;
use gltf_components_std::render::Area;

use crate::levels::InLevel;

/// A shadow map cannot cover a whole half space.
pub(super) const WIDEST_CONE: f32 = 85.0 * PI / 180.0;
const NARROWEST_CONE: f32 = 0.01;
/// Each spot begins to fade where the panel has this share of its light straight ahead. With these,
/// four spots are within 0.05 of a cosine as far out as 78°.
const FADES_AT: [f32; 4] = [1.0, 0.25, 0.6, 0.95];
const LONE_SPOT_FADES_AT: f32 = 0.75;
/// A panel that is longer than this many metres gets twice the spots.
const LONG_PANEL: f32 = 4.0;
/// In a level with more area lights than this, each is one spot.
const MANY_PANELS: usize = 16;

/// On the first spot, which is the light that the file has.
#[derive(Component, Clone, PartialEq)]
pub(super) struct Panel {
    /// The place and the inner angle of each spot.
    spots: Vec<(Vec2, f32)>,
    outer_angle: f32,
    /// In square metres.
    surface: f32,
}

/// Each further spot is a child of the first, and has its settings apart from the inner angle.
#[derive(Component)]
pub(super) struct FurtherSpot;

impl Panel {
    pub(super) fn new(area: Area, scale: Vec2, panels_in_level: usize) -> Self {
        // The points of an ellipse lie this much nearer to its middle than a rectangle's.
        let size =
            Vec2::from(area.size.to_array()) * if area.round { 0.75_f32.sqrt() } else { 1.0 };
        let metres = (size * scale).abs();
        let count = if metres.max_element() > LONG_PANEL { 8 } else { 4 };
        let across = if metres.max_element() > 3.0 * metres.min_element() { 1 } else { 2 };
        let grid = match metres.x >= metres.y {
            _ if panels_in_level > MANY_PANELS => UVec2::ONE,
            true => UVec2::new(count / across, across),
            false => UVec2::new(across, count / across),
        };

        let half_spread = (area.spread / 2.0).clamp(NARROWEST_CONE, FRAC_PI_2);
        let outer_angle = half_spread.min(WIDEST_CONE);
        let spots = (0..grid.element_product()).map(|index| {
            let place = Vec2::new(spaced(index % grid.x, grid.x), spaced(index / grid.x, grid.y));
            let share =
                if grid == UVec2::ONE { LONE_SPOT_FADES_AT } else { FADES_AT[index as usize % 4] };
            // At an angle θ, Blender's panel has sin(h − θ) / sin h of its light, for a half spread h.
            (place * size, (half_spread - (share * half_spread.sin()).asin()).max(0.0))
        });
        Self { spots: spots.collect(), outer_angle, surface: metres.element_product() }
    }

    pub(super) fn spot_count(&self) -> usize {
        self.spots.len()
    }

    /// A spot's lumens for each of the panel's. Bevy counts a spot as if it shone all round.
    pub(super) fn share_of_each_spot(&self) -> f32 {
        let outer = self.outer_angle.cos();
        let solid_angle = |inner: f32| TAU * (1.0 - inner + (inner - outer) / 3.0);
        4.0 * PI / self.spots.iter().map(|(_, inner)| solid_angle(inner.cos())).sum::<f32>()
    }

    /// In a highlight, the spots together are as large as the panel.
    pub(super) fn spot_radius(&self) -> f32 {
        (self.surface / (PI * self.spots.len() as f32)).sqrt()
    }

    pub(super) fn first_cone(&self) -> [f32; 2] {
        [self.spots[0].1, self.outer_angle]
    }
}

/// One of `count` even steps along a side of length 1, as far from the middle as all its points are
/// on average.
fn spaced(index: u32, count: u32) -> f32 {
    let count = count as f32;
    (index as f32 - (count - 1.0) / 2.0) / (count * count - 1.0).max(1.0).sqrt()
}

/// Makes a light the first spot of a panel, or else a light by itself.
pub(super) fn arrange(
    light: &mut EntityWorldMut<'_>,
    panel: Option<Panel>,
    level: Option<InLevel>,
) {
    if light.get::<Panel>() == panel.as_ref() {
        return;
    }
    let children = light.get::<Children>().map(|it| it.to_vec()).unwrap_or_default();
    light.world_scope(|world| {
        for child in children {
            if world.entity(child).contains::<FurtherSpot>() {
                world.despawn(child);
            }
        }
    });
    let Some(panel) = panel else {
        light.remove::<Panel>().insert(Transform::IDENTITY);
        return;
    };
    let (first, _) = panel.spots[0];
    light.with_children(|light| {
        for &(place, inner_angle) in &panel.spots[1..] {
            let transform = Transform::from_translation((place - first).extend(0.0));
            let mut spot =
                light.spawn((FurtherSpot, transform, SpotLight { inner_angle, ..default() }));
            if let Some(level) = level {
                spot.insert(level);
            }
        }
    });
    light.insert((panel, Transform::from_translation(first.extend(0.0))));
}

/// So a game dims or tints a whole panel through its first spot.
pub(super) fn follow_first_spots(
    firsts: Query<Ref<'_, SpotLight>, (With<Panel>, Without<FurtherSpot>)>,
    further: Query<(&mut SpotLight, &ChildOf), With<FurtherSpot>>,
) {
    for (mut spot, parent) in further {
        match firsts.get(parent.parent()) {
            Ok(first) if first.is_changed() || spot.is_added() => {
                *spot =
                    SpotLight { inner_angle: spot.inner_angle.min(first.outer_angle), ..*first };
            }
            // The game has taken the light away.
            Err(_) if spot.intensity != 0.0 => spot.intensity = 0.0,
            _ => {}
        }
    }
}
