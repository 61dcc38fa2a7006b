//! Components that are known only through Bevy's reflection.

mod component;
mod form;
mod leaves;
mod offer;

pub(crate) use component::{ReflectedComponent, visit_handles};
pub use form::StartingValue;
pub(crate) use offer::{Offer, OfferedType};
