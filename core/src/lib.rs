//! Blender as the level editor of any Rust game.
//!
//! Artists set properties on objects and export glTF. glTF calls each object a *node*, and keeps
//! its properties in a JSON object called `extras`. Each component type says which key of `extras`
//! it reads, and the [`Loader`] turns a file into a [`Level`] of typed components.
//!
//! The library has four goals. When they conflict, the earlier one wins:
//!
//! 1. Never misread a level. Every mistake is reported, with its file, object and property.
//! 2. A new component is one Rust type and nothing else.
//! 3. A small core. Splines, physics, sound and prefabs are plugins, in `gltf-components-std`.
//! 4. Speed.
//!
//! ```
//! use gltf_components::{Loader, Memory, Registry, extras_component};
//! use serde::{Deserialize, Serialize};
//!
//! /// Pushes a car forward.
//! #[extras_component(key = "boost", flag)]
//! #[derive(Clone, Serialize, Deserialize)]
//! struct Boost {
//!     /// Metres per second added.
//!     #[extras(default = 10.0, min = 0.0)]
//!     boost_speed: f32,
//! }
//!
//! let track = r#"{
//!     "asset": {"version": "2.0"},
//!     "nodes": [{"name": "Pad", "extras": {"boost": true, "boost_speed": 25}}]
//! }"#;
//! // A game would read from a folder, with `Loader::new(registry, "assets")`.
//! let loader = Loader::with_source(Registry::linked()?, Memory::new().with("track.gltf", track));
//! for (node, boost) in loader.load("track.gltf")?.query::<Boost>() {
//!     assert_eq!((node.name(), boost.boost_speed), (Some("Pad"), 25.0));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Words
//!
//! - The *asset root* is the folder that [`Loader::new`] is given. No path in a level may leave it.
//! - A component *claims* the keys that it reads. Two components cannot claim the same key.
//! - A *prefab* is a glTF file that is placed inside a level. The node that places it is its
//!   *holder*, and an *override* is a change that a holder makes to its own copy.
//! - An *owner* is what a component is on: a node, a material or the scene.
//! - The *manifest* describes a game's components to the Blender add-on.
//!
//! The manual is in the repository's `docs` folder, and `docs/glossary.md` has more words.
//!
//! # Modules
//!
//! The root has what most games use. [`draw`] is for a renderer of your own, [`play`] for
//! Blender's Play button, [`file`](mod@file) for
//! importers, sources and build steps that read meshes, [`schema`] and [`raw`] for tools, and
//! [`conformance`] for tests.
//!
//! # Features
//!
//! - `draco`, `meshopt`: read the vertices of meshes that are compressed in these ways.
//! - `hecs`: [spawn](Level::spawn) levels into a `hecs::World`.
//! - `watch`: a `Watcher` that reloads a level when its files change.
//! - `web`: on wasm, a source `Web` that loads through `fetch`.
//! - `glam-0_27`, `glam-0_29` to `glam-0_32`, `glam-0_34`, `mint`: their vectors and rotations as fields.
//! - `bevy-0_19`, `bevy-0_20`: Bevy's vectors and colours as fields, and `Reflect` for ours.

// Data passes through the modules in this order, and none uses a later one. The empty lines keep
// rustfmt from sorting them.

pub use gltf_components_file as file;
use gltf_components_file::{cache, diagnostic, document, hash, limits, source};

mod ids;

mod field;

pub mod as_vector;
pub mod schema;

mod value;

mod edits;

mod tree;

mod layers;
mod level;

mod import;
mod registry;

mod load;
mod world;

pub mod draw;
pub mod play;

pub mod conformance;

pub use diagnostic::{Diagnostic, Problem, Severity};
pub use edits::Edits;
pub use field::{AssetPath, Color, NodeKey, NodeRef, Overrides, WithoutKeys};
pub use glam;
pub use gltf_components_macros::{Property, extras_component};
pub use import::{Import, Importer};
pub use level::{AnyComponent, Changes, Level, Material, Node, Owner, Scene};
pub use limits::Limits;
pub use load::{LoadError, Loader, Request};
pub use registry::{Build, Context, Instance, Register, Registry, RegistryError};
#[doc(inline)]
pub use schema::property::{ExtrasComponent, Property};
#[cfg(all(feature = "web", target_family = "wasm"))]
pub use source::Web;
pub use source::{AsyncSource, Memory, Source};
pub use value::CheckedValue;
#[cfg(feature = "watch")]
pub use world::Watcher;
#[cfg(feature = "hecs")]
pub use world::hecs;
pub use world::{Backend, Bindings, PrefabSpawn, SpawnId, Spawned, SpawnedLevels, Subsystem};

/// Properties as a file has them, before any component reads them, for tools that explain a level.
pub mod raw {
    pub use crate::layers::RawProperty;
    pub use crate::value::Origin;
}

/// What the macros expand to. Not public API.
#[doc(hidden)]
pub mod __private {
    pub use gltf_components_macros::Component;
    pub use inventory::submit;
    pub use serde;
    pub use serde_json::value::Serializer;
    pub use serde_json::{Result as JsonResult, Value};

    pub use crate::import::LinkedImporter;
    pub use crate::registry::{
        Builds, BuildsNot, Check, Hooked, Hooks, IntoCheck, Linked, NestedSteps, Skipped,
        WithoutDebug, as_read, build_nested, run_nested,
    };
    pub use crate::schema::bounds::*;
    pub use crate::schema::describe::*;
    pub use crate::schema::finite::Finite;
    pub use crate::schema::nested::{KeyPath, Nest};
}
