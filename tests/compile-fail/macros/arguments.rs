use gltf_components::{Level, Registry, extras_component};
use serde::{Deserialize, Serialize};

#[extras_component] // error
#[derive(Clone, Serialize, Deserialize)]
struct NoArguments;

#[extras_component(flag)] // error
#[derive(Clone, Serialize, Deserialize)]
struct NoKey;

#[extras_component("boost")] // error
#[derive(Clone, Serialize, Deserialize)]
struct BareKey;

#[extras_component(key = boost)] // error
#[derive(Clone, Serialize, Deserialize)]
struct UnquotedKey;

#[extras_component(key = "_")] // error
#[derive(Clone, Serialize, Deserialize)]
struct EmptyKey;

#[extras_component(key = "Extras Meta")] // error
#[derive(Clone, Serialize, Deserialize)]
struct ReservedKey;

#[extras_component(key = "a_key_that_goes_on_and_on_for_longer_than_blender_will_ever_store")] // error
#[derive(Clone, Serialize, Deserialize)]
struct LongKey;

#[extras_component(key = "a", key = "b")] // error
#[derive(Clone, Serialize, Deserialize)]
struct TwoKeys;

#[extras_component(key = "a")]
#[extras_component(key = "b")] // error
#[derive(Clone, Serialize, Deserialize)]
struct TwoAttributes;

#[extras_component(key = "a", flga)] // error
#[derive(Clone, Serialize, Deserialize)]
struct Typo;

#[extras_component(key = "a", flag = true)] // error
#[derive(Clone, Serialize, Deserialize)]
struct FlagWithValue;

#[extras_component(key = "a", check)] // error
#[derive(Clone, Serialize, Deserialize)]
struct CheckWithoutFunction;

#[extras_component(key = "a")] // error
fn function() {}

#[extras_component(key = "a")]
#[derive(Clone, Serialize, Deserialize)]
struct Generic<T>(T); // error

#[extras_component(key = "a", icon = "speaker")] // error
#[derive(Clone, Serialize, Deserialize)]
struct IconInLowerCase;

#[extras_component(key = "a", color = "orange")] // error
#[derive(Clone, Serialize, Deserialize)]
struct ColorByName;

#[extras_component(key = "a", draw = "sphere")] // error
#[derive(Clone, Serialize, Deserialize)]
struct UnknownFigure(f32);

// Using a type that has a mistake adds no error.
fn uses(level: &Level, registry: &mut Registry) {
    _ = (level.query::<NoKey>(), level.query::<Generic<u8>>(), registry.add::<Typo>());
}

#[extras_component(key = "placed", on = "mesh")] // error
#[derive(Clone, Serialize, Deserialize)]
struct Placed;

fn main() {}
