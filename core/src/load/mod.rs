//! The loader: every step that can fail, from a path to a [`Level`](crate::Level).
//!
//! Start at `driver.rs`. It owns the level while that is being made, and calls the other files,
//! each of which has one job and only its own state.

mod builder;
mod caches;
mod claims;
mod driver;
mod editing;
mod error;
mod feedback;
mod files;
mod importing;
mod instances;
mod loader;
mod overrides;
mod references;
mod request;
mod reuse;
mod rules;
mod scouting;
mod settings;
mod spawn;
mod warnings;

pub use error::LoadError;
pub use loader::Loader;
pub use request::Request;
