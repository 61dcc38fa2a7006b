//! The meshes, materials, lights, cameras and clips of a level, as Bevy's glTF loader makes them.
//!
//! A node's look is made of *pieces*, each named by a hash of what the file says about it. Bevy's
//! loader gets an *excerpt* of the file with only the pieces that are not loaded yet, so after a
//! move it does not run at all. Its entities are copied by reflection, so whatever a renderer or a
//! glTF extension put on them comes along, and this crate needs to name none of it.

mod attach;
mod cache;
#[cfg(feature = "animation")]
mod clips;
mod document;
mod excerpt;
mod handler;
mod piece;
mod plan;

pub(crate) use attach::attach;
pub(crate) use cache::Cache;
#[cfg(feature = "animation")]
pub(crate) use clips::Motion;
pub(crate) use handler::ExcerptHandler;
pub(crate) use plan::Looks;
