//! The macros of [gltf-components](https://docs.rs/gltf-components). Use them from there.

// Each macro works in three steps:
//
// 1. Parse. `arguments` reads `#[extras_component(...)]`, and `attributes` reads all the others.
// 2. Check. `model` turns the type into what serde will read, and reports each misuse.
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
mod model;
mod nested;
mod schema;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Makes a struct or an enum a component, and links it into `Registry::linked`.
///
/// The type also derives `Clone`, `Serialize` and `Deserialize`. Its doc comments become the
/// tooltips in Blender. Each struct or enum nested in it derives [`Property`], where the attributes
/// of fields are listed.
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
/// | Argument | Meaning |
/// |---|---|
/// | `key = "boost"` | The key of `extras` that it answers to. Its value is the component. |
/// | `flag` | The key is a boolean, and the fields stand beside it. |
/// | `siblings` | The fields stand side by side, and the key is one of them. |
/// | `alias = "turbo"` | A former key, which still loads. May be repeated. |
/// | `build` | Pass the component through its `Build` implementation. |
/// | `build = P` | Read a `P`, and make the component with `Build<P>`. It then needs no `Deserialize`. |
/// | `check = function` | Call `fn(&Self, Node, &mut Vec<Problem>)` on the finished level. With `Owner` in place of `Node`, it runs for materials and the scene too. |
/// | `requires = Other`, `requires = [A, "b"]` | Components, by type or by key, that its owner must have too. Blender adds them. |
/// | `on = "object"`, `on = ["material", "scene"]` | What it can be on. |
/// | `icon = "SPEAKER"`, `color = "#ff8000"` | One of Blender's icons, and its colour in the viewport. |
/// | `draw = "radius"` | As on a field, for a component that is one value. |
/// | `manual` | Leave it out of `Registry::linked`, to be added by hand. |
/// | `crate = path` | Where `gltf_components` is, if it is renamed or re-exported. |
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
/// }
/// ```
///
/// | `#[extras(...)]` | On | Meaning |
/// |---|---|---|
/// | `default = 10.0`, `default` | field, a newtype's too | The value when it is absent. Otherwise it is required, unless an `Option`. |
/// | `min = 0`, `max = 1.5` | field | The range of a number, or of each number in it. |
/// | `unit = "m/s"` | field | Shown in Blender and in messages. |
/// | `blender_axes` | field | A vector or rotation authored with Z up, and converted on loading. |
/// | `draw = "radius"` | field | What Blender's viewport draws: `"radius"`, `"box"`, `"point"`, `"direction"` or `"path"`. |
/// | `target = Door`, `target = "door"` | field | The component that a reference's target must have. |
/// | `extensions = ["ogg", "wav"]` | field | What a path may end with. |
/// | `shown_if(mode = Mode::Timed)` | field | Blender shows it only if the field `mode` has that value, or one of a list. |
/// | `flags` | type | It is a `bitflags!` type, which a level lists by name. |
/// | `opaque` | field | Hand the JSON to serde as it stands, for another crate's type. |
/// | `alias = "old"` | field, variant | A former name, which still loads. May be repeated. |
/// | `crate = path` | type | Where `gltf_components` is. |
///
/// serde's `rename`, `rename_all`, `rename_all_fields`, `alias`, `default`, `skip`, `transparent`,
/// `deny_unknown_fields`, `tag`, `content`, `flatten`, `from` and `try_from` are honoured,
/// as are those that affect only serialising. `with` and
/// `deserialize_with` need `opaque`, except for `with = "gltf_components::as_vector"`. The rest are
/// compile errors.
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
