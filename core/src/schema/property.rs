//! The traits through which a Rust type gives its schema.

use serde::Serialize;
use serde_json::Value;

use super::component::ComponentSchema;
use super::nested::{KeyPath, Nest};
use super::types::Type;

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
    note = "for `bitflags!`, add that derive and `#[extras(flags)]` inside the macro",
    note = "for another glam, mint or Bevy, turn on a feature of gltf-components: `glam-0_32`, `mint`, `bevy-0_19`",
    note = "a path is an `AssetPath`, and another object is a `NodeRef`",
    note = "for another crate's type, wrap it in one of yours that has `#[serde(try_from = \"...\")]`",
    note = "last of all, `#[extras(opaque)]` on the field takes any serde type, with no widget and no spellings"
)]
pub trait Property {
    /// The shape of its values.
    fn schema() -> Type;

    /// The default of a newtype, as serde writes it.
    #[doc(hidden)]
    fn own_default() -> Option<serde_json::Result<Value>> {
        None
    }

    /// Hands `nest` each component in this value. Returns false if one that it cannot do without
    /// was built into nothing.
    #[doc(hidden)]
    #[inline]
    fn build_nested(&mut self, _: &mut dyn Nest, _: KeyPath<'_>) -> bool {
        true
    }
}
