//! Shares out range and shadows, so that a level with many lamps stays playable.

use std::f32::consts::PI;

use bevy::prelude::*;
use gltf_components_std::render::RenderLight;

use super::cascades::is_webgl2;
use super::given::Given;
use super::units::light_scale;
use super::world::WorldInUse;

/// Up to this many lamps, each reaches as far as [`LightBudget::faintest`] says.
const FEW_LAMPS: f32 = 4.0;
/// A lamp that has shadows keeps them until another matters this much more, so that none flickers.
const LOYALTY: f32 = 1.5;

/// How much the lamps of all levels may cost. Suns are not counted.
///
/// In Blender every lamp casts shadows and reaches without end.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct LightBudget {
    /// The lamps that are brightest at a camera cast shadows, until this is spent. A spot takes 1,
    /// a point light 2, and an area light 1 for each of its spots. The default is 12.
    pub shadows: usize,
    /// A lamp's range ends where its light is this faint, in Blender's watts per square metre at
    /// an exposure of 0. With more than four lamps, it grows with their number. The default is 0.001.
    pub faintest: f32,
    /// Keeps to what WebGL 2 can draw: only the brightest sun, point light and spot may cast
    /// shadows. It is on where Bevy is built for WebGL 2.
    pub webgl2: bool,
}

impl Default for LightBudget {
    fn default() -> Self {
        Self { shadows: 12, faintest: 0.001, webgl2: is_webgl2() }
    }
}

/// A point, spot or area light of a level.
#[derive(Component, Clone, Copy)]
pub(super) struct Lamp {
    /// In Blender's watts per square metre, one metre away.
    brightness: f32,
    spots: usize,
    wants_shadows: bool,
    own_range: Option<f32>,
    shadows: Given<bool>,
    range: Given<f32>,
}

impl Lamp {
    /// For a light that has just been given the artist's shadows and range.
    pub(super) fn new(light: &RenderLight, lumens: f32, spots: usize) -> Self {
        Self {
            brightness: lumens / (4.0 * PI * light_scale()),
            spots,
            wants_shadows: light.shadows,
            own_range: light.range,
            shadows: Given(light.shadows),
            range: Given(light.range.unwrap_or_default()),
        }
    }

    /// The light keeps what the budget gave it, unless the artist has changed that setting.
    pub(super) fn after(mut self, earlier: &Self) -> Self {
        if self.wants_shadows == earlier.wants_shadows {
            self.shadows = earlier.shadows;
        }
        if self.own_range == earlier.own_range {
            self.range = earlier.range;
        }
        self
    }
}

type Light<'a> = AnyOf<(&'a mut PointLight, &'a mut SpotLight)>;

/// One field of whichever light an entity has.
fn field<'a, T>(
    (point, spot): (Option<Mut<'a, PointLight>>, Option<Mut<'a, SpotLight>>),
    of_point: fn(&mut PointLight) -> &mut T,
    of_spot: fn(&mut SpotLight) -> &mut T,
) -> Option<Mut<'a, T>> {
    spot.map(|it| it.map_unchanged(of_spot)).or(point.map(|it| it.map_unchanged(of_point)))
}

pub(super) fn share_ranges(
    budget: Res<LightBudget>,
    world: Res<WorldInUse>,
    lamps: Query<(&mut Lamp, Light<'_>)>,
) {
    let crowding = (lamps.count() as f32 / FEW_LAMPS).max(1.0);
    let gain = world.look().map_or(1.0, |look| look.settings.exposure.exp2());
    let faintest = (budget.faintest * crowding / gain).max(1e-9);
    for (mut lamp, light) in lamps {
        // Bevy divides by the range.
        let wanted = lamp.own_range.unwrap_or((lamp.brightness / faintest).sqrt()).max(0.01);
        if let Some(mut range) = field(light, |it| &mut it.range, |it| &mut it.range)
            && lamp.range.should_change(*range, wanted)
        {
            *range = wanted;
        }
    }
}

pub(super) fn share_shadows(
    budget: Res<LightBudget>,
    cameras: Query<(&Camera, &GlobalTransform), With<Camera3d>>,
    lamps: Query<(&mut Lamp, Light<'_>, &GlobalTransform, &InheritedVisibility)>,
) {
    let active = cameras.iter().filter(|(camera, _)| camera.is_active);
    let eyes = Vec::from_iter(active.map(|(_, transform)| transform.translation()));
    let mut rivals = Vec::new();
    for (lamp, light, transform, visibility) in lamps {
        // A point light has six maps, which take about the memory of two spots'.
        let is_point = light.0.is_some();
        let cost = if is_point { 2 } else { lamp.spots };
        let shadows =
            field(light, |it| &mut it.shadow_maps_enabled, |it| &mut it.shadow_maps_enabled);
        if let Some(shadows) = shadows.filter(|it| lamp.wants_shadows && **it == lamp.shadows.0) {
            let distances = eyes.iter().map(|eye| eye.distance_squared(transform.translation()));
            let at_eye = lamp.brightness / distances.fold(f32::MAX, f32::min).max(1.0);
            let loyalty = if *shadows { LOYALTY } else { 1.0 };
            let weight = if visibility.get() { at_eye * loyalty } else { 0.0 };
            rivals.push((weight, is_point, cost, lamp, shadows));
        }
    }
    rivals.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut left = budget.shadows;
    let (mut has_point, mut has_spot) = (false, false);
    for (_, is_point, cost, mut lamp, mut shadows) in rivals {
        let has_same_kind = if is_point { &mut has_point } else { &mut has_spot };
        let fits = cost <= left && !(budget.webgl2 && *has_same_kind);
        if fits {
            left -= cost;
            *has_same_kind = true;
        }
        if lamp.shadows.should_change(*shadows, fits) {
            *shadows = fits;
        }
    }
}
