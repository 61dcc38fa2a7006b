//! Generates `impl Property`, whose `schema` function describes a type to the loader.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Expr, LitStr, Path, parse_quote};

use crate::arguments::Arguments;
use crate::attributes::Attributes;
use crate::bounds::generics_with_bounds;
use crate::errors::Errors;
use crate::model::{Field, Model, Shape, Variant, is_type_named};

pub(crate) fn default_crate() -> Path {
    parse_quote!(::gltf_components)
}

/// Wraps `items` in a block where the library is called `__gltf`, wherever it really is. The block
/// keeps that name out of the user's module.
pub(crate) fn with_crate_alias(krate: &Path, items: &TokenStream) -> TokenStream {
    quote!(#[allow(deprecated)] const _: () = { use #krate as __gltf; #items };)
}

/// Expands `#[derive(Property)]`.
pub(crate) fn derive(input: &DeriveInput) -> TokenStream {
    let as_component = Arguments::find(input, &mut Errors::default());
    if as_component.is_some_and(|arguments| arguments.build_input().is_none()) {
        // `#[extras_component]` implements `Property` for this type, and a second one would clash.
        return TokenStream::new();
    }
    let mut errors = Errors::default();
    let model = Model::new(input, &mut errors);
    let krate = model.attributes.krate.clone().unwrap_or_else(default_crate);
    let implementation = property_impl(input, errors.is_empty().then_some(&model));
    with_crate_alias(&krate, &quote!(#errors #implementation))
}

/// Generates `impl Property`. Without a model it generates a stub, so that one mistake does not
/// cause errors wherever the type is used.
pub(crate) fn property_impl(input: &DeriveInput, model: Option<&Model<'_>>) -> TokenStream {
    let generics = model.map_or(input.generics.clone(), |model| generics_with_bounds(input, model));
    let (ident, (parameters, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    let schema = model.map_or(quote!(__gltf::schema::Type::Opaque), |model| {
        shape_schema(&model.shape, &model.attributes)
    });
    // `nested` ends the recursion of a type that holds itself. `do_not_recommend` keeps the user's
    // types out of the list that rustc prints when some other type lacks `Property`.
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

fn shape_schema(shape: &Shape<'_>, type_attributes: &Attributes) -> TokenStream {
    match shape {
        Shape::Unit => quote!(__gltf::schema::Type::Marker),
        Shape::Newtype(field) => field_type_schema(field),
        Shape::Tuple(fields) => {
            let items = fields.iter().map(field_type_schema);
            quote!(__gltf::__private::tuple([#(#items),*]))
        }
        Shape::Struct(fields) => {
            // With `serde(default)` on the type, each field takes its default from `__defaults`.
            let defaults = type_attributes.serde_default.iter();
            let (fields, strict) = (
                fields.iter().map(|field| field_schema(field, type_attributes)),
                type_attributes.deny_unknown_fields.is_some(),
            );
            quote!({
                #(let __defaults: Self = #defaults();)*
                __gltf::__private::structure([#(#fields),*], #strict)
            })
        }
        Shape::Enum(variants) => {
            let variants = variants.iter().map(|variant| variant_schema(variant, type_attributes));
            quote!(__gltf::__private::enumeration([#(#variants),*]))
        }
    }
}

fn variant_schema(
    Variant { name, discriminant, attributes, shape, .. }: &Variant<'_>,
    type_attributes: &Attributes,
) -> TokenStream {
    let Attributes { aliases, doc, .. } = attributes;
    let data =
        quote_option((!matches!(shape, Shape::Unit)).then(|| shape_schema(shape, type_attributes)));
    quote!(__gltf::__private::variant(#name, &[#(#aliases),*], #doc, #discriminant, #data))
}

fn field_schema(field: &Field<'_>, type_attributes: &Attributes) -> TokenStream {
    let (name, Attributes { aliases, doc, .. }) = (&field.name, &field.attributes);
    let (ty, default) = (field_type_schema(field), field_default(field, type_attributes));
    let schema = quote!(__gltf::__private::field(#name, &[#(#aliases),*], #doc, #ty, #default));
    match &field.attributes.draw {
        Some(figure) => {
            quote!(__gltf::__private::drawn_as(#schema, __gltf::schema::Figure::#figure))
        }
        None => schema,
    }
}

fn field_type_schema(Field { ty, attributes, .. }: &Field<'_>) -> TokenStream {
    if attributes.opaque.is_some() {
        // The `Option` stays visible, because it lets the field be absent.
        let opaque = quote!(__gltf::__private::Opaque);
        let ty = if is_type_named(ty, "Option") {
            quote!(::core::option::Option<#opaque>)
        } else {
            opaque
        };
        return quote!(<#ty as __gltf::Property>::schema());
    }
    // `in_range` and `in_blender_axes` have trait bounds on `checked_type`. They make `min` on a
    // string, for example, a compile error.
    let (mut schema, checked_type) = if attributes.uses_as_vector() {
        (quote!(__gltf::__private::foreign_vector::<#ty, _>()), quote!([f32; 3]))
    } else {
        (quote!(<#ty as __gltf::Property>::schema()), quote!(#ty))
    };
    if attributes.min.is_some() || attributes.max.is_some() || attributes.unit.is_some() {
        let [min, max] = [&attributes.min, &attributes.max]
            .map(|bound| quote_option(bound.as_ref().map(as_f64)));
        let unit = quote_option(attributes.unit.as_ref());
        schema = quote!(__gltf::__private::in_range::<#checked_type>(#schema, #min, #max, #unit));
    }
    if attributes.blender_axes.is_some() {
        schema = quote!(__gltf::__private::in_blender_axes::<#checked_type>(#schema));
    }
    schema
}

/// Casts `min` or `max` to `f64`. An integer literal goes through `i128`, since rustc would
/// otherwise take it for an `i32`, which a large bound overflows.
fn as_f64(bound: &Expr) -> TokenStream {
    let is_integer = quote!(#bound).to_string().replace([' ', '_'], "").parse::<i128>().is_ok();
    if is_integer { quote!(((#bound) as i128) as f64) } else { quote!((#bound) as f64) }
}

/// Generates a field's default, as JSON for the schema. The loader fills in an `Extras` default
/// itself, and leaves a `Serde` default to serde.
fn field_default(
    Field { ident, ty, attributes, .. }: &Field<'_>,
    type_attributes: &Attributes,
) -> TokenStream {
    let (kind, value) = match (&attributes.default, &attributes.serde_default) {
        // A string literal is converted, so that `default = "a"` works for a `String` too.
        (Some(text), _) if syn::parse2::<LitStr>(quote!(#text)).is_ok() => {
            let at = text.span().resolved_at(Span::call_site());
            (quote!(Extras), quote_spanned!(at=> &__gltf::__private::FromText::from_text(#text)))
        }
        (Some(value), _) => (quote!(Extras), quote!(&{ let __value: #ty = #value; __value })),
        (None, Some(function)) => (quote!(Serde), quote_spanned!(function.span()=> &#function())),
        (None, None) if type_attributes.serde_default.is_some() => {
            (quote!(Serde), quote!(&__defaults.#ident))
        }
        (None, None) => return quote!(__gltf::__private::Default::None),
    };
    // The loader reads the default like a value from a file. A field that is read in a custom form
    // must therefore have its default written in that form.
    let with = attributes.serialize_with.as_ref().filter(|_| attributes.deserialize_with.is_some());
    let plain = quote!(<#ty as __gltf::__private::serde::Serialize>::serialize);
    let serialize = with.map_or(plain, |with| quote!(#with));
    quote!(__gltf::__private::Default::#kind({
        let __value: &#ty = #value;
        #serialize(__value, __gltf::__private::Serializer)
    }))
}

/// Generates `Some(value)` or `None`. `quote!` alone would write the bare value, or nothing.
pub(crate) fn quote_option(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or(
        quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}
