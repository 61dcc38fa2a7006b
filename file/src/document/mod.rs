//! One glTF file, read as far as its nodes and their raw extras. Vertices wait until asked for.
//!
//! `parse` streams the JSON once through a small window, and keeps a [`Document`]: the nodes in flat
//! lists, each property as unread text, and the few members that lead to vertices. The rest is
//! skipped and forgotten, and a message that shows the source reads that part again. Importers then
//! make their `additions`, after which the document never changes and loads can share it.

mod accessor;
mod additions;
mod buffer;
mod compact;
mod container;
mod damage;
mod decimal;
mod deformation;
#[cfg(feature = "draco")]
mod draco;
mod geometry;
mod imports;
pub(crate) mod json;
mod json_file;
mod lists;
mod mesh;
#[cfg(feature = "meshopt")]
mod meshopt;
mod nodes;
mod optimiser;
mod parse;
mod parse_error;
mod parsed;
mod record;
mod scene;
mod second_thread;
mod stream;
mod version;

pub(crate) use accessor::AccessorReader;
pub use additions::{AddedCopies, AddedNode, Additions};
pub use buffer::Buffers;
pub(crate) use buffer::{check_not_lfs_pointer, decode_data_uri};
pub use container::checksum;
pub use decimal::decimal;
pub use deformation::MeshUse;
pub use geometry::{MeshReader, MeshStore};
pub use imports::{MeshTables, Target};
pub use json::{META_KEY, NodeMeta, Primitive, Str, Uint};
pub use lists::{Extra, GltfNode, Span};
pub(crate) use mesh::invalid as invalid_mesh;
pub use mesh::{Bounds, MeshData};
pub use parse::{read_document, unread_extensions};
pub(crate) use parsed::GltfImage;
pub use parsed::{Attachments, Document, GltfMaterial, GltfMesh, label, label_of};
pub use scene::{SceneNode, SceneNodes};
