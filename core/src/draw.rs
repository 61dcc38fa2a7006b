//! For a game that draws a level with a renderer of its own.
//!
//! A node leads to its mesh, materials, light, camera, skin and clips. Those are the views of the
//! [`gltf`] crate, with their buffers, and always from the version of the file that was loaded. To
//! have them, call [`Loader::keep_assets`](crate::Loader::keep_assets).
//!
//! ```no_run
//! use gltf_components::{Loader, Registry};
//!
//! let level = Loader::new(Registry::linked()?, "assets").keep_assets().load("track.glb")?;
//! for node in level.nodes() {
//!     let Some(mesh) = node.mesh() else { continue };
//!     let mesh = mesh.gltf()?;
//!     for (primitive, material) in mesh.primitives().zip(node.materials()) {
//!         let vertices = primitive.reader(mesh.buffers()).read_positions().into_iter().flatten();
//!         println!("{node} has {} vertices of {material:?}", vertices.count());
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Store each upload under its `fingerprint`, since an index means something else after the next
//! export. [`Changes`](crate::Changes) then says what to upload and what to free.

pub use gltf_components_file::{GltfView, NodePose, gltf};

pub use crate::level::{AnimationClip, Image, Mesh};
