use gltf_components::{Level, Property, Registry, extras_component};
use serde::{Deserialize, Serialize};

#[extras_component(key = "a")]
#[derive(Serialize, Deserialize)]
struct NoClone; // error

#[extras_component(key = "b")]
#[derive(Clone, Deserialize)]
struct NoSerialize; // error

#[extras_component(key = "c")]
#[derive(Clone, Serialize)]
struct NoDeserialize; // error

#[extras_component(key = "d")]
#[derive(Clone, Serialize, Deserialize)]
struct NotSync { // error
    #[serde(skip)]
    cell: std::cell::Cell<u8>,
}

#[extras_component(key = "e")]
#[derive(Clone, Serialize, Deserialize)]
struct Outer {
    inner: NoProperty, // error
    list: Vec<Option<NoProperty>>, // error
    #[extras(default)] // error
    mode: NoDefault,
}

#[derive(Clone, Serialize, Deserialize)]
struct NoProperty;

#[derive(Clone, Property, Serialize, Deserialize)]
struct NoDefault;

fn query(level: &Level, registry: &mut Registry) {
    registry.add::<NoProperty>(); // error
    level.query::<NoClone>();
    registry.add::<NoSerialize>();
}

fn main() {}
