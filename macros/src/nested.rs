//! Generates `Property::build_nested`, the walk that finds the components inside a value.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::DeriveInput;

use crate::arguments::{Arguments, quote_option};
use crate::model::{Model, SerdeForm, is_type_named, repr_words};

/// The commonest types that can hold no component. A type of only these needs no walk at all.
const LEAVES: [&str; 15] = [
    "bool", "String", "f32", "f64", "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64",
    "u128", "i128",
];

/// `arguments` are the type's own, if it is a component.
pub(crate) fn build_nested(
    input: &DeriveInput,
    model: &Model<'_>,
    arguments: Option<&Arguments>,
) -> TokenStream {
    let arms: Vec<_> = match &model.shape {
        // Rust gives no reference to a field of a packed struct.
        _ if repr_words(&input.attrs).any(|word| word.to_string() == "packed") => Vec::new(),
        SerdeForm::Enum(variants) => (variants.iter())
            .filter_map(|variant| {
                let (ident, name) = (variant.ident, &variant.name);
                // With a tag, a level does not have the data under the variant's name.
                let path = match (&model.attributes.tag, &model.attributes.content) {
                    (Some(_), None) => quote!(__path),
                    (_, Some(content)) => {
                        quote!(__gltf::__private::KeyPath::Key(&__path, #content))
                    }
                    _ => quote!(__gltf::__private::KeyPath::Key(&__path, #name)),
                };
                arm(&quote!(Self::#ident), &variant.shape, &path)
            })
            .collect(),
        shape => Vec::from_iter(arm(&quote!(Self), shape, &quote!(__path))),
    };
    let own = arguments.and_then(|arguments| own_steps(&input.ident, arguments));
    if arms.is_empty() && own.is_none() {
        return TokenStream::new();
    }
    let own = own.iter();
    quote! {
        #[inline]
        fn build_nested(
            &mut self,
            __nest: &mut dyn __gltf::__private::Nest,
            __path: __gltf::__private::KeyPath<'_>,
        ) -> bool {
            #[allow(unreachable_patterns)]
            let __stays = match self { #(#arms,)* _ => true };
            __stays #(&& __nest.found(self, &#own, __path))*
        }
    }
}

/// Generates the match arm that walks the fields of a struct or a variant, unless all are leaves.
fn arm(pattern: &TokenStream, shape: &SerdeForm<'_>, path: &TokenStream) -> Option<TokenStream> {
    let (mut bindings, mut calls) = (Vec::new(), Vec::new());
    for (index, field) in shape.fields().into_iter().enumerate() {
        let (attributes, member, name) = (&field.attributes, &field.member, &field.name);
        let is_leaf = LEAVES.iter().any(|leaf| is_type_named(field.ty, leaf));
        if is_leaf || attributes.opaque.is_some() || attributes.uses_as_vector() {
            continue;
        }
        let inner = match shape {
            SerdeForm::Struct(_) if attributes.flatten.is_none() => {
                quote!(__gltf::__private::KeyPath::Key(&#path, #name))
            }
            SerdeForm::Tuple(_) => quote!(__gltf::__private::KeyPath::Index(&#path, #index)),
            _ => path.clone(),
        };
        let (binding, ty) = (format_ident!("__{index}"), field.ty);
        bindings.push(quote!(#member: #binding));
        calls.push(quote!(<#ty as __gltf::Property>::build_nested(#binding, __nest, #inner)));
    }
    (!calls.is_empty()).then(|| quote!(#pattern { #(#bindings,)* .. } => #(#calls)&*))
}

/// Generates the steps that the component has when it is nested in another.
fn own_steps(ident: &syn::Ident, arguments: &Arguments) -> Option<TokenStream> {
    // With `build = P`, a nested one is read as it is, so there is no `P` to build from.
    let build = match (&arguments.build, &arguments.check) {
        (Some(None), _) => quote!(<#ident as __gltf::Build<#ident>>::build),
        (_, Some(_)) => quote!(__gltf::__private::as_read),
        _ => return None,
    };
    let check = check(arguments);
    Some(quote! {
        __gltf::__private::NestedSteps(|__it, __cx| __gltf::__private::run_nested::<Self>(__it, __cx, #build, #check))
    })
}

/// Generates the component's check, as an `Option`.
pub(crate) fn check(arguments: &Arguments) -> TokenStream {
    let into_check = quote!(__gltf::__private::IntoCheck::<Self, _>::into_check);
    quote_option(arguments.check.as_ref().map(|function| quote!(#into_check(#function))))
}
