//! Field types that mean something to the loader and to Blender.

pub mod as_vector;
mod asset_path;
mod color;
mod node_ref;
mod overrides;

pub use asset_path::AssetPath;
pub use color::Color;
pub use node_ref::{NodeKey, NodeRef};
pub use overrides::Overrides;
