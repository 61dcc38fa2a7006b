//! Works out the `where` clause of `impl Property` for a generic type.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{DeriveInput, Generics, Ident, WherePredicate, parse_quote};

use crate::model::{Field, Model};

/// Returns the type's generics, with each bound that its generated schema relies on.
pub(crate) fn generics_with_bounds(input: &DeriveInput, model: &Model<'_>) -> Generics {
    let DeriveInput { generics, ident: owner, .. } = input;
    let mut bounds: Vec<WherePredicate> = Vec::new();
    let type_default = model.attributes.serde_default.as_ref();
    if !generics.params.is_empty() && type_default.is_some_and(is_default_trait) {
        bounds.push(parse_quote!(Self: ::core::default::Default));
    }
    if let Some(source) = model.attributes.source.as_ref().filter(|_| !generics.params.is_empty()) {
        bounds.push(parse_quote!(#source: __gltf::Property));
    }
    for Field { ty, attributes, .. } in model.shape.fields() {
        let parameters = generics.type_params().map(|parameter| &parameter.ident);
        let used: Vec<_> =
            parameters.filter(|name| mentions(ty.to_token_stream(), name, owner)).collect();
        if used.is_empty() {
            continue;
        }
        // The bound goes on each parameter, not on the field's type. For a type that holds itself,
        // the compiler would never finish proving the latter.
        if attributes.opaque.is_none() {
            bounds.extend(used.iter().map(|name| parse_quote!(#name: __gltf::Property)));
        }
        if attributes.has_range() || attributes.has_slider() {
            bounds.push(parse_quote!(#ty: __gltf::__private::Numeric));
        }
        if attributes.blender_axes.is_some() {
            bounds.push(parse_quote!(#ty: __gltf::__private::Spatial));
        }
        if attributes.target.is_some() || attributes.other_level.is_some() {
            bounds.push(parse_quote!(#ty: __gltf::__private::Referring));
        }
        if attributes.extensions.is_some() {
            bounds.push(parse_quote!(#ty: __gltf::__private::Filed));
        }
        if attributes.pick.is_some() {
            bounds.push(parse_quote!(#ty: __gltf::__private::Textual));
        }
        // The schema holds each default as JSON.
        if attributes.default.is_some()
            || attributes.serde_default.is_some()
            || type_default.is_some()
        {
            bounds.push(parse_quote!(#ty: __gltf::__private::serde::Serialize));
        }
        if attributes.default.as_ref().is_some_and(is_default_trait)
            || attributes.serde_default.as_ref().is_some_and(is_default_trait)
        {
            bounds.push(parse_quote!(#ty: ::core::default::Default));
        }
    }
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.extend(bounds);
    generics
}

/// Whether a default is `Default::default`, which is what a bare `default` expands to.
fn is_default_trait<T: ToTokens>(default: &T) -> bool {
    let text = default.to_token_stream().to_string().replace(' ', "");
    text.trim_end_matches("()").ends_with("Default::default")
}

/// Whether the type in `tokens` uses the parameter `name`. A use inside `owner<...>` does not
/// count: a field such as `Vec<Tree<T>>` in `Tree<T>` asks nothing new of `T`.
fn mentions(tokens: TokenStream, name: &Ident, owner: &Ident) -> bool {
    // Inside the arguments of `owner`, this counts the `<` that are still open.
    let mut owner_depth = None;
    tokens.into_iter().any(|token| {
        match (token, &mut owner_depth) {
            (TokenTree::Punct(mark), Some(open)) if mark.as_char() == '<' => *open += 1,
            (TokenTree::Punct(mark), Some(1)) if mark.as_char() == '>' => owner_depth = None,
            (TokenTree::Punct(mark), Some(open)) if mark.as_char() == '>' => *open -= 1,
            (TokenTree::Ident(ident), None) if ident == *owner => owner_depth = Some(0),
            (TokenTree::Ident(ident), None) => return ident == *name,
            (TokenTree::Group(group), None) => return mentions(group.stream(), name, owner),
            _ => {}
        }
        false
    })
}
