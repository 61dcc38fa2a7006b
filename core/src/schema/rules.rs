//! Rules that both the loader and Blender's panels know, beyond the shape of a value.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The forms of Bevy's colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Channels {
    /// `{red, green, blue, alpha}` in linear light.
    Linear,
    /// The same in sRGB.
    Srgb,
    /// `{"LinearRgba": {red, green, blue, alpha}}`, or another colour space under its name.
    AnySpace,
}

impl Channels {
    pub(crate) const NAMES: [&str; 4] = ["red", "green", "blue", "alpha"];
    pub(crate) const LINEAR_SPACE: &str = "LinearRgba";

    /// Converts a colour in linear light to this form.
    pub(crate) fn encode(self, [r, g, b, a]: [f64; 4]) -> [f64; 4] {
        let curve =
            |c: f64| if c <= 0.003_130_8 { 12.92 * c } else { 1.055 * c.powf(1.0 / 2.4) - 0.055 };
        if self == Self::Srgb { [curve(r), curve(g), curve(b), a] } else { [r, g, b, a] }
    }

    /// The colour in linear light, if `value` is in this form.
    pub(crate) fn decode(self, value: &Value) -> Option<[f64; 4]> {
        let curve =
            |c: f64| if c <= 0.040_45 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
        let channels = || match Self::NAMES.map(|name| value[name].as_f64()) {
            [Some(r), Some(g), Some(b), Some(a)] => Some([r, g, b, a]),
            _ => None,
        };
        match self {
            Self::Linear => channels(),
            Self::Srgb => channels().map(|[r, g, b, a]| [curve(r), curve(g), curve(b), a]),
            Self::AnySpace => {
                Self::Linear.decode(&value[Self::LINEAR_SPACE]).or_else(|| convert(value))
            }
        }
    }
}

#[cfg(any(feature = "bevy-0_19", feature = "bevy-0_20"))]
fn convert(value: &Value) -> Option<[f64; 4]> {
    let color = cfg_select! {
        feature = "bevy-0_20" => bevy_color_0_20::Color::deserialize(value),
        _ => bevy_color_0_19::Color::deserialize(value),
    };
    let color = color.ok()?.to_linear();
    Some([color.red, color.green, color.blue, color.alpha].map(f64::from))
}

#[cfg(not(any(feature = "bevy-0_19", feature = "bevy-0_20")))]
fn convert(_: &Value) -> Option<[f64; 4]> {
    None
}

/// When Blender shows a field. The loader reads the field either way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Condition {
    /// The name of another field of the same struct.
    pub field: String,
    /// What that field must be one of, as authored. A variant is given by its name alone.
    pub values: Vec<Value>,
}

/// What a component can be on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OwnerKind {
    /// A node, whether the component is set on it or on its mesh, light or camera.
    Object,
    /// A material.
    Material,
    /// The scene of a level.
    Scene,
    /// A kind in the manifest of a later release.
    #[serde(other)]
    Unknown,
}

/// Displays as `an object`, for a message.
impl fmt::Display for OwnerKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Object => "an object",
            Self::Material => "a material",
            Self::Scene => "a scene",
            Self::Unknown => "something that this release does not know",
        })
    }
}
