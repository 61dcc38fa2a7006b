//! Noticing that files have changed on disk, and deciding when they are ready to be read.

mod monitor;
mod notifier;
mod settling;
mod watched_files;

pub use monitor::{Monitor, Waker};
