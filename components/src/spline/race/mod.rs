//! A curve as a race track, and each car's way round it.

mod bends;
mod branch;
mod builder;
mod checkpoints;
mod error;
mod excursion;
mod guidance;
mod progress;
mod report;
mod route;
mod saved;
mod track;

pub use builder::TrackBuilder;
pub use error::TrackError;
pub use guidance::Guidance;
pub use progress::Progress;
pub use report::{Event, Rank, Status};
pub use saved::SavedProgress;
pub use track::Track;
