//! Reads the data of other tools as the components of gltf-components.
//!
//! Name this crate, and [`Registry::linked`](gltf_components::Registry::linked) has every importer
//! below. A registry that is built by hand can add the ones it wants:
//!
//! ```
//! use gltf_components::Registry;
//! use gltf_components_std::physics::Physics;
//!
//! let mut registry = Registry::new();
//! registry.add::<Physics>()?.add_importer(&gltf_components_interop::KHR_PHYSICS);
//! # Ok::<(), gltf_components::RegistryError>(())
//! ```

mod audio;
mod blenvy;
mod geometry;
mod instancing;
mod joints;
mod physics;
mod reading;
mod reflected;
mod ron;
mod skein;

use gltf_components::{Importer, link_importer};

/// `KHR_physics_rigid_bodies` and `KHR_implicit_shapes`, as `physics` and `physics_joint`.
pub static KHR_PHYSICS: Importer =
    Importer::new(physics::NAME, physics::translate).extensions(&[physics::NAME, geometry::SHAPES]);

/// `KHR_audio_emitter`, as `sound`.
pub static KHR_AUDIO: Importer =
    Importer::new(audio::NAME, audio::translate).extensions(&[audio::NAME]);

/// `EXT_mesh_gpu_instancing`: each instance gets its node's `physics` and `sound`.
pub static GPU_INSTANCES: Importer =
    Importer::new(instancing::NAME, instancing::translate).extensions(&[instancing::NAME]).last();

/// Skein's components, as the game's types of those names.
pub static SKEIN: Importer =
    Importer::new("Skein", skein::translate).extensions(&[skein::EXTENSION]).keys(&[skein::KEY]);

/// Blenvy's blueprints as prefabs, and its components as the game's types of those names.
pub static BLENVY: Importer = Importer::new("Blenvy", blenvy::translate).keys(blenvy::KEYS);

link_importer!(KHR_PHYSICS);
link_importer!(KHR_AUDIO);
link_importer!(GPU_INSTANCES);
link_importer!(SKEIN);
link_importer!(BLENVY);
