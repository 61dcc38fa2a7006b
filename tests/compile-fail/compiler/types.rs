use gltf_components::glam::Vec2;
use gltf_components::{Property, extras_component};
use serde::{Deserialize, Serialize};

#[extras_component(key = "a")]
#[derive(Clone, Serialize, Deserialize)]
struct Fields {
    foreign: std::net::Ipv4Addr, // error
    #[extras(min = 0)]
    too_wide: u128, // error
    #[extras(max = 8)]
    text_with_range: String, // error
    #[extras(blender_axes)]
    flat_with_axes: Vec2, // error
    #[extras(default = 1.5)] // error
    fractional_default: u8,
    #[extras(default = "Fast")] // error
    text_default: Pace,
    #[extras(default = 1.0)]
    bare_default: Vec<f32>, // error
    #[extras(min = LEAST)] // error
    unknown_constant: u8,
    #[extras(target = "door")]
    text_with_target: String, // error
    #[extras(target = Pace)] // error
    target_is_no_component: gltf_components::NodeRef,
    #[extras(extensions = "ogg")]
    text_with_extensions: String, // error
    #[extras(step = 1)]
    text_with_step: String, // error
    #[extras(pick = "mesh")]
    number_with_pick: u8, // error
}

#[derive(Clone, Property, Serialize, Deserialize)]
enum Pace {
    Fast,
}

fn main() {}
