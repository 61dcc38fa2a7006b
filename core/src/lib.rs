//! Blender as the level editor of any Rust game: typed components from glTF extras.

pub use glam;
