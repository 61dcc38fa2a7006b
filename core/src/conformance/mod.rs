//! Tests that any crate can run on its own types, in one line each.
//!
//! [`backend`] checks a [`Backend`](crate::Backend).

mod failures;
mod world;

pub use failures::Failures;
pub use world::{Inspect, backend};
