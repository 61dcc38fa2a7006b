//! One glTF file, read as far as its nodes and their raw extras. Vertices wait until asked for.

mod accessor;
mod additions;
mod buffer;
mod compact;
mod container;
mod damage;
mod decimal;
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
mod parsed;
mod pose;
mod record;
mod scene;
mod second_thread;
mod stream;
mod version;

pub use additions::{AddedNode, Additions, Repeat};
pub use buffer::Buffers;
pub use decimal::decimal;
pub use geometry::{Geometry, MeshStore};
pub use imports::{MeshTables, Target};
pub use json::{META_KEY, NodeMeta, Primitive, Str, Uint};
pub use lists::{Extra, GltfNode, Span};
pub use looks::Looks;
pub use mesh::{Bounds, MeshData};
pub use parse::{read_document, unread_extensions};
pub use parsed::{Document, GltfMaterial, GltfMesh, label, label_of};
pub use pose::MeshUse;
pub use scene::{SceneNode, SceneNodes};
