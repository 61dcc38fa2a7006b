//! What a plugin needs to take part in loading and spawning levels.

mod data;
mod load;
mod registry;
mod update;

pub(crate) use data::LoadedLevel;
pub use load::LevelLoad;
pub(crate) use registry::LevelHooks;
pub use registry::{LevelApp, LevelHook};
pub use update::LevelUpdate;
pub(crate) use update::UpdateQueues;
