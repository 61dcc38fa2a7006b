use gltf_components::{Property, extras_component};
use serde::{Deserialize, Serialize};

#[extras_component(key = "a", flag, siblings)] // error
#[derive(Clone, Serialize, Deserialize)]
struct Both {
    b: u8,
}

#[extras_component(key = "a", flag)] // error
#[derive(Clone, Serialize, Deserialize)]
enum FlagOnEnum {
    A,
}

#[extras_component(key = "a", siblings)] // error
#[derive(Clone, Serialize, Deserialize)]
struct SiblingsOnNewtype(u8);

#[extras_component(key = "boost", flag)]
#[derive(Clone, Serialize, Deserialize)]
struct FieldNamedAsFlag {
    boost: f32, // error
}

#[extras_component(key = "team", siblings)] // error
#[derive(Clone, Serialize, Deserialize)]
struct KeyIsNoField {
    side: u8,
}

#[extras_component(key = "a", flag)]
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)] // error
struct StrictSiblings {
    b: u8,
}

#[extras_component(key = "a", build = Water)]
#[derive(Clone, Serialize)]
struct Pool {
    #[extras(min = 0.0)] // error
    mass: f32,
}

#[extras_component(key = "a", build = Water)]
#[derive(Clone, Serialize)]
enum Tide {
    #[extras(alias = "up")] // error
    High,
}

#[derive(Clone, Property, Serialize, Deserialize)]
struct Water;

#[derive(Property)]
union Union { // error
    a: u8,
}

#[derive(Clone, Property, Serialize, Deserialize)]
enum Never {} // error

fn main() {}
