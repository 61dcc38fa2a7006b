//! What a file has for drawing and animating: its *assets*, such as meshes, images and clips.
//!
//! A load that draws nothing reads none of this. Even so, each asset has a *fingerprint*, which
//! tells a reload whether it has changed. That is the hash that the add-on wrote if there is one,
//! or else a hash of the asset's bytes if they were read, or else the version of the whole file.
//!
//! A game that draws has the loader keep the files, as [`GltfFile`]s. Opening one again later would
//! not do: Live may have exported since, and an index would then mean another mesh.

mod comparison;
mod fingerprints;
mod gltf_file;
mod instances;
mod keyframes;
mod readable;
mod store;
mod summary;
mod typed;

pub use fingerprints::AssetKind;
pub use gltf_file::{GltfFile, GltfView};
pub use instances::instance_transforms;
pub use keyframes::{Keyframes, NodePose};
pub use store::{AssetReading, AssetStore, KeptAssets};
pub use summary::{Assets, ClipOutline};
