//! One glTF file, read as far as its nodes and their raw extras. Vertices wait until asked for.

mod accessor;
mod buffer;
mod container;
mod document;
mod geometry;
mod json;
mod json_file;
mod lists;
mod looks;
mod mesh;
mod nodes;
mod parse;
mod parse_error;
mod pose;
mod scene;
mod second_thread;
mod stream;
mod version;

pub(crate) use buffer::Buffers;
pub(crate) use document::{Document, GltfMaterial, label, label_of};
pub(crate) use geometry::{Geometry, MeshStore};
pub(crate) use json::{META_KEY, NodeMeta, Str};
pub(crate) use lists::{Extra, GltfNode, Span};
pub(crate) use looks::Looks;
pub use mesh::{Bounds, MeshData};
pub(crate) use parse::read_document;
pub(crate) use pose::MeshUse;
pub(crate) use scene::SceneNodes;
