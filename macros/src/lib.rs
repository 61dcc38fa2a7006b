//! The macros of [gltf-components](https://docs.rs/gltf-components). Use them from there.

// Each macro works in three steps:
//
// 1. Parse. `arguments` reads `#[extras_component(...)]`, and `attributes` reads all the others.
// 2. Check. `model` turns the type into what serde will read, and `misuse` checks each field.
// 3. Generate. `schema` writes `impl Property`, and `component` writes `impl ExtrasComponent`.
//
// No step stops at a mistake. The mistakes gather in `Errors`, and a stub takes the place of each
// implementation, so that the user sees all of them at once and no errors that follow from them.

mod arguments;
mod attributes;
mod bounds;
mod case;
mod component;
mod errors;
mod misuse;
mod model;
mod nested;
mod schema;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Makes a struct or an enum a component, and links it into `Registry::linked`.
///
/// The type also derives `Clone`, `Serialize` and `Deserialize`. Its doc comments become the
/// tooltips in Blender. Each struct or enum nested in it derives [`Property`]. Its fields take the
/// same `#[extras(...)]` attributes as the fields of such a type.
///
/// ```
/// use gltf_components::extras_component;
/// use serde::{Deserialize, Serialize};
///
/// /// Pushes a car forward.
/// #[extras_component(key = "boost", flag)] // {"boost": true, "boost_speed": 25}
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Boost {
///     /// Metres per second added.
///     #[extras(default = 10.0, min = 0.0)]
///     boost_speed: f32,
/// }
/// ```
///
/// `key` is the only required argument. It names the property of a node's `extras` that the
/// component reads. Its value is the whole component, unless `flag` or `siblings` puts the fields
/// beside it.
///
/// The other arguments are `alias`, `build`, `check`, `requires`, `on`, `icon`, `color`, `draw`,
/// `manual` and `crate`. The manual explains each, in `docs/components.md` under "Arguments".
#[proc_macro_attribute]
pub fn extras_component(arguments: TokenStream, item: TokenStream) -> TokenStream {
    component::add_derive(arguments.into(), item.into()).into()
}

/// Describes a struct or an enum that is nested in a component, or that a build step reads.
///
/// ```
/// use gltf_components::{Property, extras_component};
/// use serde::{Deserialize, Serialize};
///
/// #[derive(Property, Clone, Serialize, Deserialize)]
/// enum Loot {
///     Coin,
///     Key,
/// }
///
/// #[extras_component(key = "chest")] // {"chest": {"loot": "Key"}}
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Chest {
///     loot: Loot,
///     #[extras(default = 1, min = 1, max = 99, alias = "amount")]
///     count: u8,
/// }
/// ```
///
/// A field is required, unless it has a default or is an `Option`. In `#[extras(...)]`, a field
/// takes `default`, `min`, `max`, `unit`, `alias`, `blender_axes`, `draw`, `target`, `other_level`,
/// `extensions`, `shown_if` and `opaque`, and for Blender's panel `group`, `advanced`, `step`,
/// `soft_min`, `soft_max` and `pick`. A variant takes `alias`, and a type `flags` and `crate`.
///
/// Most of serde's attributes work as usual, and the rest are compile errors. The manual explains
/// both kinds of attribute, in `docs/components.md` under "Fields".
#[proc_macro_derive(Property, attributes(extras))]
pub fn derive_property(input: TokenStream) -> TokenStream {
    schema::derive(&parse_macro_input!(input as DeriveInput)).into()
}

/// Does the work of [`extras_component`]. Unlike an attribute, a derive sees the type after `cfg`.
#[doc(hidden)]
#[proc_macro_derive(Component, attributes(extras, extras_component_arguments))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    component::derive(&parse_macro_input!(input as DeriveInput)).into()
}
