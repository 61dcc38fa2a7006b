//! The macros of `gltf-components-bevy`. Use them through that crate.

use proc_macro::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::{DeriveInput, Error, Ident, Path, Token, parse_macro_input};

/// Makes a struct or an enum a Bevy component that artists add in Blender.
///
/// It stands for `#[extras_component(...)]`, whose arguments it takes, and for
/// `#[derive(Component, Bind, Clone, Serialize, Deserialize)]`. Your crate need not depend on
/// `gltf-components` or serde. Put any derives of your own below it. With `Reflect` among them,
/// inspectors show the component.
///
/// A type that implements one of those traits by hand, or that cannot be deserialised because it
/// has `build = P`, takes the long form.
#[proc_macro_attribute]
pub fn level_component(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let input = parse_macro_input!(item as DeriveInput);
    let arguments = proc_macro2::TokenStream::from(arguments);
    let derives = derives(&input, &["Component", "Bind"]);
    let name = &input.ident;
    let reflection = own_derives(&input).iter().any(|derive| derive == "Reflect").then(|| {
        quote! {
            ::gltf_components_bevy::__private::submit! {
                ::gltf_components_bevy::__private::LinkedBinding::reflected::<#name>()
            }
        }
    });
    quote! {
        #[::gltf_components_bevy::gltf_components::extras_component(
            crate = ::gltf_components_bevy::gltf_components, #arguments
        )]
        #derives
        #input
        #reflection
    }
    .into()
}

/// Makes a struct or an enum fit to be a field of a [`level_component`](macro@level_component).
///
/// It stands for `#[derive(Property, Clone, Serialize, Deserialize)]`.
#[proc_macro_attribute]
pub fn level_property(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    let input = parse_macro_input!(item as DeriveInput);
    let derives = derives(&input, &["Property"]);
    quote! {
        #derives
        #[extras(crate = ::gltf_components_bevy::gltf_components)]
        #input
    }
    .into()
}

/// The names of the traits that a type derives itself.
fn own_derives(input: &DeriveInput) -> Vec<Ident> {
    let lists = input.attrs.iter().filter(|attribute| attribute.path().is_ident("derive"));
    // The compiler reports a list that is malformed.
    let paths = lists.flat_map(|list| {
        list.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated).unwrap_or_default()
    });
    paths.filter_map(|path| Some(path.segments.last()?.ident.clone())).collect()
}

/// Derives `traits` and those that all of a level's data needs, unless the type does so itself.
fn derives(input: &DeriveInput, traits: &[&str]) -> proc_macro2::TokenStream {
    let own = own_derives(input);
    let wanted = traits.iter().chain(&["Clone", "Serialize", "Deserialize"]);
    let missing = wanted.map(|name| format_ident!("{name}")).filter(|name| !own.contains(name));
    quote! {
        #[derive(#(::gltf_components_bevy::__private::#missing),*)]
        #[serde(crate = "::gltf_components_bevy::__private::serde")]
    }
}

/// Has every `LevelPlugin` put this component on entities, as `app.bind::<T>()` would.
///
/// The type must be an `#[extras_component]` and a Bevy `Component`. Like `Registry::linked`, this
/// may miss another crate's types in a static library.
#[proc_macro_derive(Bind)]
pub fn derive_bind(input: TokenStream) -> TokenStream {
    let DeriveInput { ident, generics, .. } = parse_macro_input!(input);
    if !generics.params.is_empty() {
        let message = "a generic type cannot derive `Bind`: call `app.bind::<T>()` for each use";
        return Error::new_spanned(generics, message).into_compile_error().into();
    }
    quote_spanned! {ident.span()=>
        ::gltf_components_bevy::__private::submit! {
            ::gltf_components_bevy::__private::LinkedBinding(|app| {
                ::gltf_components_bevy::BindComponents::bind::<#ident>(app);
            })
        }
    }
    .into()
}
