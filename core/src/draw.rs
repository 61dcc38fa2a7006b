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

use crate::hash::HashMap;

pub use gltf_components_file::{GltfView, NodePose, gltf};

pub use crate::level::{AnimationClip, Image, Mesh};

/// What a renderer has made of each mesh, material or image, by fingerprint.
///
/// A level and the prefabs that are spawned into it often share assets. So this counts the spawns
/// that hold each upload, and drops it only when the last lets go.
#[derive(Debug)]
pub struct Uploads<T>(HashMap<u64, (T, usize)>);

impl<T> Uploads<T> {
    /// Holds the upload with this fingerprint. `upload` is called only if nothing holds it yet.
    pub fn hold(&mut self, fingerprint: u64, upload: impl FnOnce() -> T) {
        self.0.entry(fingerprint).or_insert_with(|| (upload(), 0)).1 += 1;
    }

    /// Undoes one [`hold`](Self::hold). Returns the upload if that was the last, to be freed.
    pub fn release(&mut self, fingerprint: u64) -> Option<T> {
        let (_, holders) = self.0.get_mut(&fingerprint)?;
        *holders -= 1;
        if *holders == 0 { Some(self.0.remove(&fingerprint)?.0) } else { None }
    }

    /// The upload with this fingerprint.
    pub fn get(&self, fingerprint: u64) -> Option<&T> {
        Some(&self.0.get(&fingerprint)?.0)
    }
}

impl<T> Default for Uploads<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}
