//! The loader: every step that can fail, from a path to a [`Level`](crate::Level).
//!
//! Start at `driver.rs`. It owns the level while that is being made, and calls the other files,
//! each of which has one job and only its own state.

mod builder;
mod caches;
mod claims;
mod driver;
mod feedback;
mod files;
mod importing;
mod instances;
mod loader;
mod overrides;
mod prefab_spawn;
mod prefab_template;
mod references;
mod reuse;
mod rules;
mod settings;

pub use loader::{LoadError, Loader};
pub use prefab_spawn::PrefabSpawn;
pub use prefab_template::PrefabTemplate;
