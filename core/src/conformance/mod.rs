//! Tests that any crate can run on its own types, in one line each.
//!
//! [`components`] checks every component of a registry, and [`backend`] checks a
//! [`Backend`](crate::Backend).

mod agreement;
mod backend;
mod component;
mod draft;
mod failures;
mod inspect;
mod linking;
mod samples;
mod spellings;
mod subject;

pub use backend::backend;
pub use component::{components, components_with};
pub use failures::Failures;
pub use inspect::Inspect;
