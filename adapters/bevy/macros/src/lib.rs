//! The derive macro of `gltf-components-bevy`. Use it through that crate.

use proc_macro::TokenStream;
use quote::quote_spanned;
use syn::{DeriveInput, Error, parse_macro_input};

/// Has every `LevelPlugin` put this component on entities, as `app.bind::<T>()` would.
///
/// The type must be an `#[extras_component]` and a Bevy `Component`. Like `Registry::linked`, this
/// may miss another crate's types on wasm and in a static library.
#[proc_macro_derive(Bind)]
pub fn derive_bind(input: TokenStream) -> TokenStream {
    let DeriveInput { ident, generics, .. } = parse_macro_input!(input);
    if !generics.params.is_empty() {
        let message = "a generic type cannot derive `Bind`: call `app.bind::<T>()` for each use";
        return Error::new_spanned(generics, message).into_compile_error().into();
    }
    quote_spanned! {ident.span()=>
        ::gltf_components_bevy::__private::submit! {
            ::gltf_components_bevy::__private::Linked(|app| {
                ::gltf_components_bevy::BindComponents::bind::<#ident>(app);
            })
        }
    }
    .into()
}
