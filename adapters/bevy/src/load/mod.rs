//! Loads levels through Bevy's asset system, off the main thread.
//!
//! A [`LevelFile`] is the default scene of a file. A `Request` loads what Bevy cannot name with a
//! path, such as another scene or an edit. A `Feed` turns both into one series of results.

mod feed;
mod file;
mod files;
mod job;
mod replaced;
mod request;

pub(crate) use feed::{Feed, LoadResults};
pub use file::LevelFile;
pub(crate) use file::LevelLoader;
pub(crate) use files::Files;
pub(crate) use job::{Edit, LoadedLevel, Services};
pub(crate) use request::{Attempt, DependencyLoader, RequestLoader, Requests};
