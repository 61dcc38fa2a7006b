use gltf_components::{Build, Context, Problem, Property, extras_component};
use serde::{Deserialize, Serialize};

#[extras_component(key = "a", build)]
#[derive(Clone, Serialize, Deserialize)]
struct NoBuild; // error

#[extras_component(key = "b")]
#[derive(Clone, Serialize, Deserialize)]
struct NeverBuilt; // error

#[extras_component(key = "c", build = NoProperty)] // error
#[derive(Clone, Serialize)]
struct Undescribed;

#[extras_component(key = "d", build = NoSerialize)] // error
#[derive(Clone, Serialize)]
struct Unwritten;

#[extras_component(key = "e", check = check)] // error
#[derive(Clone, Serialize, Deserialize)]
struct WrongCheck;

#[derive(Serialize, Deserialize)]
struct NoProperty;

#[derive(Property, Deserialize)]
struct NoSerialize;

fn check(_: &WrongCheck) {}

macro_rules! builds {
    ($($component:ty: $properties:ty),*) => {$(
        impl Build<$properties> for $component {
            fn build(_: $properties, _: &mut Context<'_>) -> Result<Option<Self>, Problem> {
                Ok(None)
            }
        }
    )*};
}
builds!(NeverBuilt: Self, Undescribed: NoProperty, Unwritten: NoSerialize);

fn main() {}
