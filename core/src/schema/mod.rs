//! What a component's properties look like: the one source for defaults, validation, Blender's
//! panels and the conformance kit. The macros fill it in.

pub(crate) mod authored;
pub(crate) mod bounds;
mod compatibility;
mod component;
mod construct;
pub(crate) mod describe;
mod figure;
pub(crate) mod finite;
mod foreign;
mod impls;
mod manifest;
pub(crate) mod nested;
pub(crate) mod property;
mod recursion;
mod rules;
mod slider;
pub(crate) mod spelling;
mod types;
mod validate;

pub use component::{ComponentSchema, Layout};
pub use figure::Figure;
pub(crate) use manifest::is_same;
pub use manifest::{Manifest, ManifestError};
pub(crate) use property::ExtrasComponent;
pub use rules::{Channels, Condition, OwnerKind};
pub use slider::Slider;
pub(crate) use spelling::Named;
pub(crate) use types::{Absence, flattened_reader};
pub use types::{Field, Float, Integer, Recursion, Type, Variant};
