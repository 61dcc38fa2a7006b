//! The meshes, materials, lights and cameras of a level, as Bevy's glTF loader makes them.
//!
//! A node's look is made of two *pieces*: its mesh with the materials and the skin, and all else.
//! Bevy makes each piece once, and it is shared by all nodes and loads that have the same key.
//! Its entities are copied by reflection, so whatever a renderer or a glTF extension put on them
//! comes along, and this crate needs to name none of it.

mod attach;
mod cache;
mod extension;
mod load;
mod look;
mod materials;
mod mipmaps;
mod piece;
mod placement;
mod plan;
mod plugin;
mod texture_loader;
mod textures;

pub use attach::{camera_nodes, has_new_mesh, light_of};
pub(crate) use plugin::LooksPlugin;
