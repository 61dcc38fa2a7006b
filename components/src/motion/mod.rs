//! Things that move by themselves: along a curve, or by a clip.
//!
//! A [`SplineFollower`] and a [`ClipPlayer`] each say how an object moves, and [`Movers`] moves them
//! in any world. An adapter that moves entities in its own way needs only a [`Playhead`] for each,
//! and the [`Timeline`] of its component.

mod follower;
mod movers;
mod player;
mod timeline;

pub use follower::{FollowerPath, SplineFollower, Turn};
pub use movers::Movers;
pub use player::ClipPlayer;
pub use timeline::{Playhead, Repeat, Timeline};
