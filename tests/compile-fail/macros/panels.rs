use gltf_components::{Property, extras_component};
use serde::{Deserialize, Serialize};

#[extras_component(key = "a")]
#[derive(Clone, Serialize, Deserialize)]
struct Fields {
    #[extras(group = Aim)] // error
    unquoted_group: u8,
    #[extras(group = " ")] // error
    blank_group: u8,
    #[extras(advanced = true)] // error
    word_with_value: u8,
    #[extras(step = 0)] // error
    no_step: u8,
    #[extras(soft_min = 2, soft_max = 1)] // error
    empty_soft_range: u8,
    #[extras(max = 10, soft_max = 20)] // error
    soft_range_too_wide: u8,
    #[extras(degrees)] // error
    angle: f32,
    #[extras(opaque, pick = "mesh")] // error
    opaque_with_pick: String,
    #[serde(skip)]
    #[extras(advanced)] // error
    skipped: u8,
    #[serde(flatten)]
    #[extras(group = "Aim")] // error
    flattened: Name,
}

#[derive(Clone, Property, Serialize, Deserialize)]
struct Name(#[extras(pick = "mesh")] String); // error

fn main() {}
