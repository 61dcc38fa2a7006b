use std::f32::consts::PI;

use glam::Vec2;
use gltf_components::{Color, Property, extras_component};
use serde::{Deserialize, Serialize};

/// A light as Blender has it. The add-on writes this from the light's own settings.
#[extras_component(key = "render_light", on = "object", icon = "LIGHT")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RenderLight {
    /// Its colour, with its temperature and its nodes.
    pub color: Color,
    /// Watts, or watts per square metre for a sun. A spot counts as if it shone all round.
    #[extras(min = 0.0)]
    pub power: f32,
    /// Whether it casts shadows.
    pub shadows: bool,
    /// The radius of the bulb.
    #[extras(min = 0.0, unit = "m")]
    pub radius: f32,
    /// Where its light ends. Without one, the renderer chooses.
    #[extras(min = 0.0, unit = "m")]
    pub range: Option<f32>,
    /// Makes it an area light, which glTF holds as a wide spot.
    pub area: Option<Area>,
}

/// The panel of an area light. It lies in the XY plane of the light's node, and shines along -Z.
#[derive(Clone, Copy, Debug, PartialEq, Property, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Area {
    /// Its width and height, before the node's scale.
    #[extras(min = 0.0, unit = "m")]
    pub size: Vec2,
    /// Whether it is an ellipse, and not a rectangle.
    pub round: bool,
    /// How wide the beam from each of its points is, in radians.
    #[extras(min = 0.0, max = 3.15)]
    pub spread: f32,
}

impl Default for RenderLight {
    fn default() -> Self {
        Self {
            color: Color::WHITE,
            power: 10.0,
            shadows: true,
            radius: 0.0,
            range: None,
            area: None,
        }
    }
}

impl Default for Area {
    fn default() -> Self {
        Self { size: Vec2::ONE, round: false, spread: PI }
    }
}
