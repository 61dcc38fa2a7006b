//! Makes a vector field of any type that converts to and from `[f32; N]`, such as another glam's.
//!
//! ```
//! use gltf_components::extras_component;
//! use serde::{Deserialize, Serialize};
//!
//! #[extras_component(key = "wind")]
//! #[derive(Clone, Serialize, Deserialize)]
//! struct Wind {
//!     #[serde(with = "gltf_components::as_vector")]
//!     #[extras(blender_axes)]
//!     velocity: (f32, f32, f32),
//! }
//! ```

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

/// Writes the vector as a list of numbers.
pub fn serialize<T, S, const N: usize>(vector: &T, serializer: S) -> Result<S::Ok, S::Error>
where
    T: Clone + From<[f32; N]> + Into<[f32; N]>,
    S: Serializer,
{
    serializer.collect_seq(vector.clone().into())
}

/// Reads the vector from a list of numbers.
pub fn deserialize<'de, T, D, const N: usize>(deserializer: D) -> Result<T, D::Error>
where
    T: From<[f32; N]>,
    D: Deserializer<'de>,
{
    let numbers = Vec::<f32>::deserialize(deserializer)?;
    let wrong_length =
        |_| D::Error::invalid_length(numbers.len(), &format!("{N} numbers").as_str());
    <[f32; N]>::try_from(&numbers[..]).map(T::from).map_err(wrong_length)
}
