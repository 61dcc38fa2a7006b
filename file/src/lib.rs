//! The one place where `gltf-components` reads a file.
//!
//! This crate knows files and nothing of components: where bytes come from, the container, the
//! JSON, buffers, content hashes, and what to say when any of them is wrong. `gltf-components`
//! re-exports it as `gltf_components::file`, so a game does not depend on it by name.

// The modules stand in order: none uses a later one. They are public only for the loader, which is
// released with this crate, and they may change in any release. The empty lines keep rustfmt from
// sorting them.

#[doc(hidden)]
pub mod hash;
#[doc(hidden)]
pub mod ids;

#[doc(hidden)]
pub mod cache;

#[doc(hidden)]
pub mod diagnostic;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod source;
#[cfg(feature = "watch")]
#[doc(hidden)]
pub mod watch;

#[doc(hidden)]
pub mod document;

#[doc(hidden)]
pub mod assets;

#[doc(inline)]
pub use assets::{AssetKind, GltfFile, GltfView, NodePose, instance_transforms};
#[doc(inline)]
pub use diagnostic::{Details, Diagnostic, Excerpt, Holder, Problem, Severity};
#[doc(inline)]
pub use document::{Bounds, MeshData, Target};
pub use gltf;
#[doc(inline)]
pub use hash::hash;
#[doc(inline)]
pub use limits::Limits;
#[cfg(all(feature = "web", target_family = "wasm"))]
#[doc(inline)]
pub use source::Web;
#[doc(inline)]
pub use source::{AsyncSource, Memory, ReadSeek, Source};
