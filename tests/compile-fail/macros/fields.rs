use gltf_components::{Property, extras_component};
use serde::{Deserialize, Serialize};

#[extras_component(key = "a")]
#[derive(Clone, Serialize, Deserialize)]
#[extras(default)] // error
struct Fields {
    #[extras(minimum = 0)] // error
    unknown: u8,
    #[extras(min)] // error
    no_value: u8,
    #[extras(min = "0")] // error
    quoted_number: u8,
    #[extras(unit = kg)] // error
    unquoted_unit: f32,
    #[extras(opaque = true)] // error
    word_with_value: u8,
    #[extras(max = 1, max = 2)] // error
    twice: u8,
    #[extras(min = 2, max = 1)] // error
    empty_range: u8,
    #[extras(default = -1.0, min = 0.0)] // error
    default_out_of_range: f32,
    #[serde(default)]
    #[extras(default = 1)] // error
    two_defaults: u8,
    #[extras(opaque, min = 1)] // error
    opaque_with_range: u8,
    #[serde(skip)]
    #[extras(default = 1)] // error
    skipped_with_default: u8,
    top_speed: f32,
    topspeed: f32, // error
    #[extras(alias = "Unknown")] // error
    alias_of_another: u8,
    #[extras(shown_if(nothing = 1))] // error
    shown_if_no_field: u8,
    #[extras(shown_if = "twice")] // error
    shown_if_no_value: u8,
    #[extras(extensions = [])] // error
    no_extensions: u8,
    nested: Enum,
}

#[derive(Clone, Property, Serialize, Deserialize)]
enum Enum {
    #[extras(default)] // error
    A,
    B(#[extras(default = 1)] u8), // error
    C(#[extras(alias = "old")] u8), // error
    #[extras(alias = "a")] // error
    D,
    E(#[extras(draw = "radius")] f32), // error
}

fn main() {}
