use std::collections::HashMap;

use gltf_components::glam::Vec2;
use gltf_components::{Property, extras_component};
use serde::{Deserialize, Serialize};

#[extras_component(key = "a")]
#[derive(Clone, Serialize, Deserialize)]
struct Fields {
    foreign: std::time::Duration, // error
    keyed_by_number: HashMap<u32, f32>, // error
    #[extras(min = 0)]
    too_wide: u128, // error
    #[extras(max = 8)]
    text_with_range: String, // error
    #[extras(blender_axes)]
    flat_with_axes: Vec2, // error
    #[extras(default = 10)] // error
    whole_default: f32,
    #[extras(default = "Fast")] // error
    text_default: Pace,
    #[extras(default = 1.0)] // error
    bare_default: Option<f32>,
    #[extras(min = LEAST)] // error
    unknown_constant: u8,
}

#[derive(Clone, Property, Serialize, Deserialize)]
enum Pace {
    Fast,
}

fn main() {}
