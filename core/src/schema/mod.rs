//! What a component's properties look like: the one source for defaults, validation, Blender's
//! panels and the conformance kit. The macros fill it in.

pub(crate) mod authored;
mod compatibility;
mod construct;
pub(crate) mod describe;
mod figure;
mod impls;
mod manifest;
pub(crate) mod property;
pub(crate) mod spelling;
mod types;
mod validate;

pub use figure::Figure;
pub use manifest::{Manifest, ManifestError};
pub(crate) use property::ExtrasComponent;
pub(crate) use spelling::Named;
pub(crate) use types::Absence;
pub use types::{ComponentSchema, Field, Float, Integer, Layout, Recursion, Type, Variant};
