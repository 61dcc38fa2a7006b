//! Putting a level into a game's world, and keeping it up to date.

mod backend;
#[cfg(feature = "hecs")]
pub mod hecs;
mod levels;
mod spawned;
mod subsystem;
#[cfg(feature = "watch")]
mod watch;

pub use backend::{Backend, Bindings};
pub use levels::{PrefabSpawn, SpawnedLevels};
pub use spawned::{SpawnId, Spawned};
pub use subsystem::Subsystem;
#[cfg(feature = "watch")]
pub use watch::Watcher;
