//! One glTF file, read as far as its nodes and their raw extras. Vertices wait until asked for.

mod accessor;
mod additions;
mod buffer;
mod compact;
mod container;
mod damage;
mod decimal;
mod document;
#[cfg(feature = "draco")]
mod draco;
mod geometry;
mod imports;
mod json;
mod json_file;
mod lists;
mod looks;
mod mesh;
#[cfg(feature = "meshopt")]
mod meshopt;
mod nodes;
mod parse;
mod parse_error;
mod pose;
mod record;
mod scene;
mod second_thread;
mod stream;
mod version;

pub(crate) use additions::{AddedNode, Additions, Repeat};
pub(crate) use buffer::Buffers;
pub(crate) use decimal::decimal;
pub(crate) use document::{Document, GltfMaterial, label, label_of};
pub(crate) use geometry::{Geometry, MeshStore};
pub use imports::Target;
pub(crate) use json::{META_KEY, NodeMeta, Str};
pub(crate) use lists::{Extra, GltfNode, Span};
pub(crate) use looks::Looks;
pub use mesh::{Bounds, MeshData};
pub(crate) use parse::{read_document, unread_extensions};
pub(crate) use pose::MeshUse;
pub(crate) use scene::SceneNodes;
