//! Generates `impl Property`, whose `schema` function describes a type to the loader.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Expr, Generics, LitStr, Path, parse_quote};

use crate::arguments::{Arguments, quote_option};
use crate::attributes::Attributes;
use crate::bounds::generics_with_bounds;
use crate::errors::Errors;
use crate::misuse::number_text;
use crate::model::{Field, Model, SerdeForm, Variant, is_type_named};
use crate::nested::build_nested;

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
    if as_component.as_ref().is_some_and(|arguments| arguments.build_input().is_none()) {
        // `#[extras_component]` implements `Property` for this type, and a second one would clash.
        return TokenStream::new();
    }
    let mut errors = Errors::default();
    let model = Model::new(input, &mut errors);
    let krate = model.attributes.krate.clone().unwrap_or_else(default_crate);
    let implementation =
        property_impl(input, errors.is_empty().then_some(&model), as_component.as_ref());
    with_crate_alias(&krate, &quote!(#errors #implementation))
}

/// Generates `impl Property`. Without a model it generates a stub, so that one mistake does not
/// cause errors wherever the type is used.
pub(crate) fn property_impl(
    input: &DeriveInput,
    model: Option<&Model<'_>>,
    arguments: Option<&Arguments>,
) -> TokenStream {
    let methods = model.map(|model| [own_default(model), build_nested(input, model, arguments)]);
    let methods = methods.iter().flatten();
    let generics = model.map_or(input.generics.clone(), |model| generics_with_bounds(input, model));
    let (ident, (parameters, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    let schema = model.map_or(quote!(__gltf::schema::Type::Opaque), |model| {
        shape_schema(&model.shape, &model.attributes)
    });
    let markers = model.map(|model| newtype_markers(input, &generics, model));
    // `nested` ends the recursion of a type that holds itself. `do_not_recommend` keeps the user's
    // types out of the list that rustc prints when some other type lacks `Property`.
    quote! {
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #parameters __gltf::Property for #ident #arguments #bounds {
            fn schema() -> __gltf::schema::Type {
                __gltf::__private::nested::<Self>(|| #schema)
            }
            #(#methods)*
        }
        #markers
    }
}

/// Returns the type that a newtype or a converted type is read as, and the attributes for that.
fn inner<'m>(model: &'m Model<'_>) -> Option<(&'m syn::Type, &'m Attributes)> {
    match &model.shape {
        SerdeForm::Newtype(field) => Some((field.ty, &field.attributes)),
        SerdeForm::Converted(attributes) => Some((model.attributes.source.as_ref()?, attributes)),
        _ => None,
    }
}

/// Lets a newtype take each attribute that the type inside it takes.
fn newtype_markers(input: &DeriveInput, generics: &Generics, model: &Model<'_>) -> TokenStream {
    let Some((ty, attributes)) = inner(model).filter(|(_, it)| it.opaque.is_none()) else {
        return TokenStream::new();
    };
    let ty = if attributes.uses_as_vector() { quote!([f32; 3]) } else { quote!(#ty) };
    let implement = |marker| {
        let (ident, mut generics) = (&input.ident, generics.clone());
        // With `for<...>`, a bound that does not hold only leaves the implementation unused.
        generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(for<'__gltf> #ty: __gltf::__private::#marker));
        let (parameters, arguments, bounds) = generics.split_for_impl();
        quote! {
            #[automatically_derived]
            #[diagnostic::do_not_recommend]
            impl #parameters __gltf::__private::#marker for #ident #arguments #bounds {}
        }
    };
    [quote!(Numeric), quote!(Spatial), quote!(Referring), quote!(Filed), quote!(Textual)]
        .into_iter()
        .map(implement)
        .collect()
}

/// Generates `Property::own_default` for a newtype that has a default.
fn own_default(model: &Model<'_>) -> TokenStream {
    let Some((ty, attributes)) = inner(model) else { return TokenStream::new() };
    let json = match (given_default(ty, attributes), &model.attributes.serde_default, &model.shape)
    {
        (Some((_, json)), ..) => json,
        (None, Some(function), SerdeForm::Newtype(field)) => {
            let member = &field.member;
            as_json(ty, attributes, &quote!(&{ let __own: Self = #function(); __own }.#member))
        }
        _ => return TokenStream::new(),
    };
    quote! {
        fn own_default() -> ::core::option::Option<__gltf::__private::JsonResult<__gltf::__private::Value>> {
            ::core::option::Option::Some(#json)
        }
    }
}

fn shape_schema(shape: &SerdeForm<'_>, type_attributes: &Attributes) -> TokenStream {
    match shape {
        SerdeForm::Unit => quote!(__gltf::schema::Type::Marker),
        SerdeForm::Newtype(field) => field_type_schema(field.ty, &field.attributes),
        SerdeForm::Flags => quote! {
            __gltf::__private::flags(&mut <Self as ::bitflags::Flags>::FLAGS.iter().map(|__flag| {
                (__flag.name(), ::bitflags::Flags::bits(__flag.value()) as i64)
            }))
        },
        SerdeForm::Converted(attributes) => {
            let source = type_attributes.source.iter().map(|ty| field_type_schema(ty, attributes));
            if type_attributes.is_fallible {
                quote!(__gltf::__private::fallible(#(#source)*))
            } else {
                quote!(#(#source)*)
            }
        }
        SerdeForm::Tuple(fields) => {
            let items = fields.iter().map(|field| field_type_schema(field.ty, &field.attributes));
            quote!(__gltf::__private::tuple([#(#items),*]))
        }
        SerdeForm::Struct(fields) => {
            // With `serde(default)` on the type, each field takes its default from `__defaults`.
            let defaults = type_attributes.serde_default.iter();
            let (fields, strict) = (
                fields.iter().map(|field| field_schema(field, fields, type_attributes)),
                type_attributes.deny_unknown_fields.is_some(),
            );
            quote!({
                #(let __defaults: Self = #defaults();)*
                __gltf::__private::structure([#(#fields),*], #strict)
            })
        }
        SerdeForm::Enum(variants) => {
            let variants = variants.iter().map(|variant| variant_schema(variant, type_attributes));
            let [tag, content] = [&type_attributes.tag, &type_attributes.content]
                .map(|it| quote_option(it.as_ref()));
            quote!(__gltf::__private::enumeration([#(#variants),*], #tag, #content))
        }
    }
}

fn variant_schema(
    Variant { name, discriminant, attributes, shape, .. }: &Variant<'_>,
    type_attributes: &Attributes,
) -> TokenStream {
    let Attributes { aliases, doc, .. } = attributes;
    let data = quote_option(
        (!matches!(shape, SerdeForm::Unit)).then(|| shape_schema(shape, type_attributes)),
    );
    quote!(__gltf::__private::variant(#name, &[#(#aliases),*], #doc, #discriminant, #data))
}

fn field_schema(
    field: &Field<'_>,
    siblings: &[Field<'_>],
    type_attributes: &Attributes,
) -> TokenStream {
    let (name, attributes @ Attributes { aliases, doc, .. }) = (&field.name, &field.attributes);
    let (ty, default) =
        (field_type_schema(field.ty, attributes), field_default(field, type_attributes));
    let mut schema = quote!(__gltf::__private::field(#name, &[#(#aliases),*], #doc, #ty, #default));
    if let Some(figure) = &attributes.draw {
        schema = quote!(__gltf::__private::drawn_as(#schema, __gltf::schema::Figure::#figure));
    }
    if attributes.group.is_some() || attributes.advanced.is_some() {
        let (group, advanced) =
            (quote_option(attributes.group.as_ref()), attributes.advanced.is_some());
        schema = quote!(__gltf::__private::grouped(#schema, #group, #advanced));
    }
    if let Some(what) = &attributes.pick {
        let ty = field.ty;
        schema = quote!(__gltf::__private::picked::<#ty>(#schema, #what));
    }
    if attributes.flatten.is_some() {
        schema = quote!(__gltf::__private::flattened(#schema));
    }
    if let Some((ident, values)) = &attributes.shown_if
        && let Some(Field { name, ty, attributes, .. }) =
            siblings.iter().find(|it| it.ident == Some(ident))
    {
        // Text is taken as a level spells it, so that a variant with data can be named.
        let value = |value: &Expr| match syn::parse2::<LitStr>(quote!(#value)) {
            Ok(text) => quote!(::core::result::Result::Ok(__gltf::__private::Value::from(#text))),
            Err(_) => expression_as_json(ty, attributes, value),
        };
        let (sibling, values) = (field_type_schema(ty, attributes), values.iter().map(value));
        schema = quote!(__gltf::__private::shown_if(#schema, #name, #sibling, [#(#values),*]));
    }
    schema
}

fn field_type_schema(ty: &syn::Type, attributes: &Attributes) -> TokenStream {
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
    if attributes.has_range() {
        let [min, max] = [&attributes.min, &attributes.max]
            .map(|bound| quote_option(bound.as_ref().map(as_f64)));
        let unit = quote_option(attributes.unit.as_ref());
        schema = quote!(__gltf::__private::in_range::<#checked_type>(#schema, #min, #max, #unit));
    }
    if attributes.has_slider() {
        let numbers = [&attributes.step, &attributes.soft_min, &attributes.soft_max]
            .map(|number| quote_option(number.as_ref().map(as_f64)));
        schema = quote!(__gltf::__private::with_slider::<#checked_type>(#schema, #(#numbers),*));
    }
    if attributes.blender_axes.is_some() {
        schema = quote!(__gltf::__private::in_blender_axes::<#checked_type>(#schema));
    }
    if let Some(key) = &attributes.target {
        schema = quote!(__gltf::__private::with_target::<#checked_type>(#schema, #key));
    }
    if attributes.other_level.is_some() {
        schema = quote!(__gltf::__private::in_other_level::<#checked_type>(#schema));
    }
    if let Some(extensions) = &attributes.extensions {
        schema = quote!(__gltf::__private::with_extensions::<#checked_type>(#schema, &[#(#extensions),*]));
    }
    schema
}

/// Casts a bound or a step to `f64`. An integer literal goes through `i128`, since rustc would
/// otherwise take it for an `i32`, which a large bound overflows.
fn as_f64(bound: &Expr) -> TokenStream {
    let is_integer = number_text(bound).parse::<i128>().is_ok();
    if is_integer { quote!(((#bound) as i128) as f64) } else { quote!((#bound) as f64) }
}

/// Generates a field's default, as JSON for the schema. The loader fills in an `Extras` default
/// itself, and leaves a `Serde` default to serde.
fn field_default(
    Field { ident, ty, attributes, .. }: &Field<'_>,
    type_attributes: &Attributes,
) -> TokenStream {
    let (kind, json) = match given_default(ty, attributes) {
        // serde gives a flattened field no default.
        _ if attributes.flatten.is_some() => return quote!(__gltf::__private::Default::None),
        Some(given) => given,
        None if type_attributes.serde_default.is_some() => {
            (quote!(Serde), as_json(ty, attributes, &quote!(&__defaults.#ident)))
        }
        None if attributes.opaque.is_some() || attributes.uses_as_vector() => {
            return quote!(__gltf::__private::Default::None);
        }
        None => (quote!(OfType), quote!(<#ty as __gltf::Property>::own_default())),
    };
    quote!(__gltf::__private::Default::#kind(#json))
}

/// Generates the kind and the JSON of the default that a field's own attributes give.
fn given_default(ty: &syn::Type, attributes: &Attributes) -> Option<(TokenStream, TokenStream)> {
    if let Some(value) = &attributes.default {
        return Some((quote!(Extras), expression_as_json(ty, attributes, value)));
    }
    let function = attributes.serde_default.as_ref()?;
    Some((quote!(Serde), as_json(ty, attributes, &quote_spanned!(function.span()=> &#function()))))
}

/// Generates the JSON of a value of a field. A literal need not have the field's very type.
fn expression_as_json(ty: &syn::Type, attributes: &Attributes, value: &Expr) -> TokenStream {
    let at = value.span().resolved_at(Span::call_site());
    let digits = number_text(value);
    let is_number = digits.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        && digits.parse::<f64>().is_ok();
    if is_number && attributes.opaque.is_none() {
        let kind = if digits.parse::<i128>().is_ok() { quote!(Whole) } else { quote!(Real) };
        let literal_type = quote_spanned!(at=> <#ty as __gltf::__private::FromNumber>::#kind);
        return quote!({
            let __value: #literal_type = #value;
            __gltf::__private::serde::Serialize::serialize(&__value, __gltf::__private::Serializer)
        });
    }
    if syn::parse2::<LitStr>(quote!(#value)).is_ok() {
        return as_json(
            ty,
            attributes,
            &quote_spanned!(at=> &__gltf::__private::FromText::from_text(#value)),
        );
    }
    as_json(ty, attributes, &quote!(&{ let __value: #ty = #value; __value }))
}

/// Generates the JSON of `value`, which is a reference to a value of a field.
fn as_json(ty: &syn::Type, attributes: &Attributes, value: &TokenStream) -> TokenStream {
    // The loader reads a default like a value from a file. A field that is read in a custom form
    // must therefore have its default written in that form.
    let with = attributes.serialize_with.as_ref().filter(|_| attributes.deserialize_with.is_some());
    let plain = quote!(<#ty as __gltf::__private::serde::Serialize>::serialize);
    let serialize = with.map_or(plain, |with| quote!(#with));
    quote!({
        let __value: &#ty = #value;
        // JSON would write an infinity as `null`, which loads as `None`.
        match #serialize(__value, __gltf::__private::Finite) {
            ::core::result::Result::Ok(()) => #serialize(__value, __gltf::__private::Serializer),
            ::core::result::Result::Err(__error) => ::core::result::Result::Err(__error),
        }
    })
}
