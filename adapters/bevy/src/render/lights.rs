//! Gives Bevy's lights the colour, strength and size of Blender's.
//!
//! A reload first copies what has changed in the file's glTF light, as Bevy's loader reads it. So
//! [`NoteLights`] runs before that, and notes each light as the game has it. [`SetLights`] then
//! goes back to the note, and changes only the fields that the artist has changed.

use bevy::light::CascadeShadowConfig;
use bevy::prelude::*;
use gltf_components::Level;
use gltf_components_std::render::RenderLight;

use super::area::{self, Panel, WIDEST_CONE};
use super::budget::Lamp;
use super::cascades::{cascades, extent};
use super::units::{light_scale, linear, rgb};
use crate::hook::{LevelHook, LevelUpdate};
use crate::levels::InLevel;
use crate::looks::light_of;

/// With Bevy's 0.6, a floor shadows itself in specks where a point light grazes it.
const POINT_NORMAL_BIAS: f32 = 1.6;

#[derive(Clone, Copy, Default, PartialEq)]
enum LightKind {
    #[default]
    Sun,
    Point,
    Spot,
}

/// The fields of any of Bevy's lights that Blender has a say in.
#[derive(Clone, Copy, Default, PartialEq)]
struct LightSettings {
    kind: LightKind,
    color: Color,
    /// Lumens, or lux for a sun.
    strength: f32,
    shadows: bool,
    radius: f32,
    range: f32,
    /// The inner and the outer angle.
    cone: [f32; 2],
}

#[derive(Component, Clone, Copy)]
struct Noted {
    /// As the artist last had it.
    authored: LightSettings,
    /// As it was before the reload.
    running: LightSettings,
}

pub(crate) struct NoteLights;

impl LevelHook for NoteLights {
    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        if update.changes().is_none() {
            return;
        }
        for (node, _) in update.level().query::<RenderLight>() {
            if let Some(light) = running_light(world, update.entity(node))
                && let Some(running) = LightSettings::read(world.entity(light))
                && let Some(mut noted) = world.get_mut::<Noted>(light)
            {
                noted.running = running;
            }
        }
    }
}

pub(super) struct SetLights;

impl LevelHook for SetLights {
    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        let level = update.level();
        let areas = level.query::<RenderLight>().filter(|(_, light)| light.area.is_some()).count();
        for (node, light) in level.query::<RenderLight>() {
            if let Some(entity) = running_light(world, update.entity(node)) {
                let scale = node.world_transform().to_scale_rotation_translation().0;
                let panel =
                    light.area.map(|area| Panel::new(area, Vec2::new(scale.x, scale.y), areas));
                set_light(world.entity_mut(entity), light, panel, level);
            }
        }
    }
}

/// The entity of an object's light, unless the game has despawned it.
fn running_light(world: &World, object: Entity) -> Option<Entity> {
    light_of(world, object).filter(|&light| world.get_entity(light).is_ok())
}

fn set_light(
    mut entity: EntityWorldMut<'_>,
    light: &RenderLight,
    panel: Option<Panel>,
    level: &Level,
) {
    let Some(loaded) = LightSettings::read(entity.as_readonly()) else { return };
    let noted = entity.get::<Noted>().copied().filter(|it| it.authored.kind == loaded.kind);
    let panel = panel.filter(|_| loaded.kind == LightKind::Spot);
    let mut authored = LightSettings {
        color: linear(rgb(light.color)),
        strength: light.power * light_scale(),
        shadows: light.shadows,
        radius: light.radius,
        // The budget gives a range to a light that has none.
        range: light.range.unwrap_or_default(),
        cone: loaded.cone.map(|angle| angle.min(WIDEST_CONE)),
        kind: loaded.kind,
    };
    let brightness = authored.strength * rgb(light.color).max_element();
    if let Some(panel) = &panel {
        authored.strength *= panel.share_of_each_spot();
        (authored.radius, authored.cone) = (panel.spot_radius(), panel.first_cone());
    } else if let Some(noted) = noted.filter(|it| it.running.cone == loaded.cone) {
        authored.cone = noted.authored.cone;
    }
    let running = noted.map_or(authored, |it| it.running.with_edits(it.authored, authored));
    if running != loaded {
        running.write(&mut entity);
    }
    entity.insert(Noted { authored, running });
    if let Some(mut point) = entity.get_mut::<PointLight>().filter(|_| noted.is_none()) {
        point.shadow_normal_bias = POINT_NORMAL_BIAS;
    }

    if loaded.kind == LightKind::Sun {
        entity.remove::<Lamp>();
        let is_usual =
            |it: &CascadeShadowConfig| it.bounds == CascadeShadowConfig::default().bounds;
        if noted.is_none() && entity.get().is_none_or(is_usual) {
            entity.insert(cascades(extent(level)));
        }
    } else {
        let spots = panel.as_ref().map_or(1, Panel::spot_count);
        let gain = panel.as_ref().map_or(1.0, |it| it.share_of_each_spot() * spots as f32);
        let lamp = Lamp::new(light, brightness * gain, spots);
        let earlier = entity.get::<Lamp>().filter(|_| noted.is_some());
        entity.insert(earlier.map_or(lamp, |earlier| lamp.after(earlier)));
    }
    let level = entity.get::<InLevel>().copied();
    area::arrange(&mut entity, panel, level);
}

impl LightSettings {
    fn read(entity: EntityRef<'_>) -> Option<Self> {
        if let Some(it) = entity.get::<SpotLight>() {
            let SpotLight {
                color,
                intensity: strength,
                shadow_maps_enabled: shadows,
                radius,
                range,
                ..
            } = *it;
            let cone = [it.inner_angle, it.outer_angle];
            Some(Self { kind: LightKind::Spot, color, strength, shadows, radius, range, cone })
        } else if let Some(it) = entity.get::<PointLight>() {
            let PointLight {
                color,
                intensity: strength,
                shadow_maps_enabled: shadows,
                radius,
                range,
                ..
            } = *it;
            Some(Self {
                kind: LightKind::Point,
                color,
                strength,
                shadows,
                radius,
                range,
                ..default()
            })
        } else {
            let DirectionalLight {
                color, illuminance: strength, shadow_maps_enabled: shadows, ..
            } = *entity.get()?;
            Some(Self { kind: LightKind::Sun, color, strength, shadows, ..default() })
        }
    }

    fn write(self, entity: &mut EntityWorldMut<'_>) {
        let Self {
            color, strength: intensity, shadows: shadow_maps_enabled, radius, range, ..
        } = self;
        let [inner_angle, outer_angle] = self.cone;
        if let Some(mut it) = entity.get_mut::<SpotLight>() {
            *it = SpotLight {
                color,
                intensity,
                shadow_maps_enabled,
                radius,
                range,
                inner_angle,
                outer_angle,
                ..*it
            };
        } else if let Some(mut it) = entity.get_mut::<PointLight>() {
            *it = PointLight { color, intensity, shadow_maps_enabled, radius, range, ..*it };
        } else if let Some(mut it) = entity.get_mut::<DirectionalLight>() {
            *it = DirectionalLight { color, illuminance: intensity, shadow_maps_enabled, ..*it };
        }
    }

    /// Takes over each field in which `new` differs from `old`.
    fn with_edits(self, old: Self, new: Self) -> Self {
        fn pick<T: PartialEq>(own: T, old: T, new: T) -> T {
            if old == new { own } else { new }
        }
        Self {
            kind: new.kind,
            color: pick(self.color, old.color, new.color),
            strength: pick(self.strength, old.strength, new.strength),
            shadows: pick(self.shadows, old.shadows, new.shadows),
            radius: pick(self.radius, old.radius, new.radius),
            range: pick(self.range, old.range, new.range),
            cone: pick(self.cone, old.cone, new.cone),
        }
    }
}
