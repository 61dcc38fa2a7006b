//! Loads levels through Bevy's asset system, off the main thread.
//!
//! Every load takes one route:
//!
//! ```text
//! a root, or a handle  ->  LevelLoads  ->  Job  ->  the library's loader  ->  each hook
//! ```
//!
//! A [`Job`](job::Job) is one scene of one file, with its edits. It runs as an asset of its own, so
//! that hooks can make meshes and Bevy's watcher can run it again. [`LevelLoads`] keeps its latest
//! results. Roots read them there, and so does the loader behind the game's [`LevelFile`] handle,
//! which reads no file itself.

mod asset;
mod follow;
mod job;
mod replaced;
mod running;

pub use asset::{LevelFile, PrefabFile};
pub(crate) use follow::{LevelLoads, LoadResults};
pub(crate) use job::{LoadFailure, LoadSettings};
pub(crate) use running::{RunningLoads, build, poll_loads};
