//! Tests that any crate can run on its own types, in one line each.
//!
//! [`components`] checks every component of a registry, and [`backend`] checks a
//! [`Backend`](crate::Backend).

mod component;
mod failures;
mod world;

pub use component::{components, components_with};
pub use failures::Failures;
pub use world::{Inspect, backend};
