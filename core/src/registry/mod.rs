//! Which key builds which component, and what a build can see.

mod altering;
mod check;
mod component;
mod context;
mod entries;
mod nested;
mod runtime;
mod skipped;

pub use check::{Check, IntoCheck};
pub use component::{Build, Builds, BuildsNot, Hooked, Hooks, Linked, Register, as_read};
pub(crate) use component::{Entry, Steps};
pub use context::{Context, Instance};
pub(crate) use context::{Effects, LateCheck};
pub(crate) use entries::{Claim, claimed_names};
pub use entries::{Registry, RegistryError};
pub use nested::{NestedSteps, build_nested, run_nested};
pub use skipped::{Skipped, WithoutDebug};
