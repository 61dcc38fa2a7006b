//! Keeps the entities below each root in line with its latest load.
//!
//! [`state`] decides what a root should show, and [`apply`] changes the world and runs the hooks.

mod apply;
mod backend;
mod edit;
mod events;
mod host;
mod poll;
mod root;
mod state;

pub use edit::{EditLevel, ResetLevel};
pub use events::{LevelFailed, LevelSpawned, LevelUpdated};
pub use poll::LevelSystems;
pub(crate) use poll::{build, poll_roots};
pub use root::{LevelRoot, PrefabRoot};
