//! Generating the expression that describes a type.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Expr, LitStr, Path, parse_quote};

use crate::arguments::Arguments;
use crate::attributes::Attributes;
use crate::bounds::bounded;
use crate::errors::Errors;
use crate::model::{Field, Model, Shape, Variant, is_called};

pub(crate) fn default_crate() -> Path {
    parse_quote!(::gltf_components)
}

/// Gives `items` one name for the library, wherever it is.
pub(crate) fn in_scope(krate: &Path, items: &TokenStream) -> TokenStream {
    quote!(#[allow(deprecated)] const _: () = { use #krate as __gltf; #items };)
}

pub(crate) fn derive(input: &DeriveInput) -> TokenStream {
    let as_component = Arguments::on(input, &mut Errors::default());
    if as_component.is_some_and(|arguments| arguments.properties().is_none()) {
        // A component that is read as it stands is a `Property` already.
        return TokenStream::new();
    }
    let mut errors = Errors::default();
    let model = Model::new(input, &mut errors);
    let krate = model.attributes.krate.clone().unwrap_or_else(default_crate);
    let implementation = property_impl(input, errors.is_empty().then_some(&model));
    in_scope(&krate, &quote!(#errors #implementation))
}

/// Without a model it is a stub, so that one mistake does not cause errors elsewhere.
pub(crate) fn property_impl(input: &DeriveInput, model: Option<&Model<'_>>) -> TokenStream {
    let generics = model.map_or(input.generics.clone(), |model| bounded(input, model));
    let (ident, (parameters, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    let schema = model.map_or(quote!(__gltf::schema::Type::Opaque), |model| {
        describe(&model.shape, &model.attributes)
    });
    quote! {
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #parameters __gltf::Property for #ident #arguments #bounds {
            fn schema() -> __gltf::schema::Type {
                __gltf::__private::nested::<Self>(|| #schema)
            }
        }
    }
}

fn describe(shape: &Shape<'_>, outer: &Attributes) -> TokenStream {
    match shape {
        Shape::Unit => quote!(__gltf::schema::Type::Marker),
        Shape::Newtype(field) => field_type(field),
        Shape::Tuple(fields) => {
            let items = fields.iter().map(field_type);
            quote!(__gltf::__private::tuple([#(#items),*]))
        }
        Shape::Struct(fields) => {
            let defaults = outer.serde_default.iter();
            let (fields, strict) =
                (fields.iter().map(|next| field(next, outer)), outer.deny_unknown_fields.is_some());
            quote!({
                #(let __defaults: Self = #defaults();)*
                __gltf::__private::structure([#(#fields),*], #strict)
            })
        }
        Shape::Enum(variants) => {
            let variants = variants.iter().map(|next| variant(next, outer));
            quote!(__gltf::__private::enumeration([#(#variants),*]))
        }
    }
}

fn variant(
    Variant { name, number, attributes, shape, .. }: &Variant<'_>,
    outer: &Attributes,
) -> TokenStream {
    let Attributes { aliases, doc, .. } = attributes;
    let data = option((!matches!(shape, Shape::Unit)).then(|| describe(shape, outer)));
    quote!(__gltf::__private::variant(#name, &[#(#aliases),*], #doc, #number, #data))
}

fn field(field: &Field<'_>, outer: &Attributes) -> TokenStream {
    let (name, Attributes { aliases, doc, .. }) = (&field.name, &field.attributes);
    let (ty, default) = (field_type(field), default(field, outer));
    quote!(__gltf::__private::field(#name, &[#(#aliases),*], #doc, #ty, #default))
}

fn field_type(Field { ty, attributes: a, .. }: &Field<'_>) -> TokenStream {
    if a.opaque.is_some() {
        let opaque = quote!(__gltf::__private::Opaque);
        let ty =
            if is_called(ty, "Option") { quote!(::core::option::Option<#opaque>) } else { opaque };
        return quote!(<#ty as __gltf::Property>::schema());
    }
    // `like` is the type whose traits say which attributes make sense.
    let (mut schema, like) = if a.is_vector() {
        (quote!(__gltf::__private::foreign_vector::<#ty, _>()), quote!([f32; 3]))
    } else {
        (quote!(<#ty as __gltf::Property>::schema()), quote!(#ty))
    };
    if a.min.is_some() || a.max.is_some() || a.unit.is_some() {
        let [min, max] = [&a.min, &a.max].map(|bound| option(bound.as_ref().map(as_f64)));
        let unit = option(a.unit.as_ref());
        schema = quote!(__gltf::__private::in_range::<#like>(#schema, #min, #max, #unit));
    }
    if a.blender_axes.is_some() {
        schema = quote!(__gltf::__private::in_blender_axes::<#like>(#schema));
    }
    schema
}

/// An integer literal is widened first, since on its own it would be an `i32`.
fn as_f64(bound: &Expr) -> TokenStream {
    let is_integer = quote!(#bound).to_string().replace([' ', '_'], "").parse::<i128>().is_ok();
    if is_integer { quote!(((#bound) as i128) as f64) } else { quote!((#bound) as f64) }
}

fn default(Field { ident, ty, attributes: a, .. }: &Field<'_>, outer: &Attributes) -> TokenStream {
    let (kind, value) = match (&a.default, &a.serde_default) {
        (Some(text), _) if syn::parse2::<LitStr>(quote!(#text)).is_ok() => {
            let at = text.span().resolved_at(Span::call_site());
            (quote!(Extras), quote_spanned!(at=> &__gltf::__private::FromText::from_text(#text)))
        }
        (Some(value), _) => (quote!(Extras), quote!(&{ let __value: #ty = #value; __value })),
        (None, Some(function)) => (quote!(Serde), quote_spanned!(function.span()=> &#function())),
        (None, None) if outer.serde_default.is_some() => {
            (quote!(Serde), quote!(&__defaults.#ident))
        }
        (None, None) => return quote!(__gltf::__private::Default::None),
    };
    // The default is read again, so it must be written in the form that is read.
    let with = a.serialize_with.as_ref().filter(|_| a.deserialize_with.is_some());
    let plain = quote!(<#ty as __gltf::__private::serde::Serialize>::serialize);
    let serialize = with.map_or(plain, |with| quote!(#with));
    quote!(__gltf::__private::Default::#kind({
        let __value: &#ty = #value;
        #serialize(__value, __gltf::__private::Serializer)
    }))
}

pub(crate) fn option(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or(
        quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}
