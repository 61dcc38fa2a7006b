//! Which key builds which component, and what a build can see.

mod component;
mod context;
mod entries;
mod runtime;

pub use component::{Build, Builds, BuildsNot, Check, Hooked, Hooks, Linked, Register, as_read};
pub(crate) use component::{Entry, Steps};
pub(crate) use context::Effects;
pub use context::{Context, Instance};
pub(crate) use entries::{Claim, claimed_names};
pub use entries::{Registry, RegistryError};
