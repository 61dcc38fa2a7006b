//! What a generic type's parameters must be, for it to be described.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{DeriveInput, Generics, Ident, WherePredicate, parse_quote};

use crate::model::{Field, Model};

pub(crate) fn bounded(input: &DeriveInput, model: &Model<'_>) -> Generics {
    let DeriveInput { generics, ident: owner, .. } = input;
    let mut needs: Vec<WherePredicate> = Vec::new();
    let all_default = model.attributes.serde_default.as_ref();
    if !generics.params.is_empty() && all_default.is_some_and(is_default_trait) {
        needs.push(parse_quote!(Self: ::core::default::Default));
    }
    for Field { ty, attributes: a, .. } in model.shape.fields() {
        let parameters = generics.type_params().map(|parameter| &parameter.ident);
        let used: Vec<_> =
            parameters.filter(|name| mentions(ty.to_token_stream(), name, owner)).collect();
        if used.is_empty() {
            continue;
        }
        // A bound on the field's whole type would never be proved for a type that holds itself.
        if a.opaque.is_none() {
            needs.extend(used.iter().map(|name| parse_quote!(#name: __gltf::Property)));
        }
        if a.min.is_some() || a.max.is_some() || a.unit.is_some() {
            needs.push(parse_quote!(#ty: __gltf::__private::Numeric));
        }
        if a.blender_axes.is_some() {
            needs.push(parse_quote!(#ty: __gltf::__private::Spatial));
        }
        if a.default.is_some() || a.serde_default.is_some() || all_default.is_some() {
            needs.push(parse_quote!(#ty: __gltf::__private::serde::Serialize));
        }
        if a.default.as_ref().is_some_and(is_default_trait)
            || a.serde_default.as_ref().is_some_and(is_default_trait)
        {
            needs.push(parse_quote!(#ty: ::core::default::Default));
        }
    }
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.extend(needs);
    generics
}

/// Whether it is what a bare `default` stands for.
fn is_default_trait<T: ToTokens>(default: &T) -> bool {
    let text = default.to_token_stream().to_string().replace(' ', "");
    text.trim_end_matches("()").ends_with("Default::default")
}

/// Whether a type has `name` in it, other than as an argument of the type `owner`.
fn mentions(tokens: TokenStream, name: &Ident, owner: &Ident) -> bool {
    // How many `<` are open since `owner`.
    let mut in_owner = None;
    tokens.into_iter().any(|token| {
        match (token, &mut in_owner) {
            (TokenTree::Punct(mark), Some(open)) if mark.as_char() == '<' => *open += 1,
            (TokenTree::Punct(mark), Some(1)) if mark.as_char() == '>' => in_owner = None,
            (TokenTree::Punct(mark), Some(open)) if mark.as_char() == '>' => *open -= 1,
            (TokenTree::Ident(ident), None) if ident == *owner => in_owner = Some(0),
            (TokenTree::Ident(ident), None) => return ident == *name,
            (TokenTree::Group(group), None) => return mentions(group.stream(), name, owner),
            _ => {}
        }
        false
    })
}
