//! The traits through which a Rust type gives its schema.

use serde::Serialize;

use super::types::{ComponentSchema, Type};

/// A type that [`extras_component`](macro@crate::extras_component) has made a component.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "put `#[extras_component(key = \"...\")]` on it"
)]
pub trait ExtrasComponent: Clone + Send + Sync + Serialize + 'static {
    /// Its key, its layout and its fields.
    fn schema() -> ComponentSchema;
}

/// A type that can be a field of a component. Derive it for your own structs and enums.
///
/// A hand-written implementation returns the schema of a type that serde reads in the same way.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a component",
    label = "the loader has no description of this type",
    note = "for a type of your own, add `#[derive(gltf_components::Property)]` to it",
    note = "for another crate's serde type, add `#[extras(opaque)]` to the field",
    note = "a list is a `Vec`, a map has `String` keys, and a path is an `AssetPath`"
)]
pub trait Property {
    /// The shape of its values.
    fn schema() -> Type;
}
