//! Checks and expands `#[extras_component(...)]`.
//!
//! An attribute macro sees the fields that `#[cfg]` will remove, and a derive does not. The
//! attribute therefore only adds a hidden derive, which does the work.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{DeriveInput, parse_quote};

use crate::arguments::{Arguments, is_component_attribute, quote_option};
use crate::attributes::{self, Attributes, ItemKind};
use crate::errors::Errors;
use crate::model::{Model, SerdeForm, inner_extras, normalize};
use crate::nested;
use crate::schema::{property_impl, with_crate_alias};

/// Expands the attribute: adds the hidden derive, and passes the arguments on to it.
pub(crate) fn add_derive(tokens: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Ok(mut input) = syn::parse2::<DeriveInput>(item.clone()) else {
        let message = "`extras_component` goes on a struct or an enum";
        errors.add_if_err(Err(syn::Error::new(Span::call_site(), message)));
        return quote!(#errors #item);
    };
    for repeated in input.attrs.extract_if(.., |attribute| is_component_attribute(attribute)) {
        errors.add(repeated, "a type has one key; list its former keys as `alias = \"...\"`");
    }

    // The derive parses the arguments again and reports their mistakes, so these are dropped.
    let arguments = Arguments::parse(tokens.clone(), Span::call_site(), &mut Errors::default());
    let krate = crate_path(&arguments, &input);
    quote! {
        #errors
        #[derive(#krate::__private::Component)]
        #[extras_component_arguments(#tokens)]
        #input
    }
}

/// Returns the path of the library. `#[extras(crate = ...)]` works too, as it does on a `Property`.
fn crate_path(arguments: &Arguments, input: &DeriveInput) -> syn::Path {
    let type_attributes =
        || Attributes::parse(&input.attrs, ItemKind::Type, &mut Errors::default());
    let given = arguments.krate.clone().or_else(|| type_attributes().krate);
    given.unwrap_or_else(crate::schema::default_crate)
}

/// Expands the hidden derive.
pub(crate) fn derive(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let arguments = Arguments::find(input, &mut errors).unwrap_or_default();
    if !input.generics.params.is_empty() {
        errors.add(
            &input.generics,
            "a component cannot be generic, since one key builds one type; wrap it in a newtype",
        );
    }

    // With `build = P` the loader reads a `P`, so the component itself needs no `Property`.
    let property = if let Some(build_input) = arguments.build_input() {
        refuse_field_attributes(input, build_input, &mut errors);
        None
    } else {
        let model = Model::new(input, &mut errors);
        if errors.is_empty() {
            // After a mistake the model may lack fields, and this check would then be wrong.
            check_layout(&arguments, &model, &mut errors);
        }
        Some(property_impl(input, errors.is_empty().then_some(&model), Some(&arguments)))
    };
    let component =
        if errors.is_empty() { component_impl(input, &arguments) } else { stub_impls(input) };
    with_crate_alias(&crate_path(&arguments, input), &quote!(#errors #property #component))
}

/// Reports `#[extras]` inside a component that has `build = P`, where it would do nothing.
fn refuse_field_attributes(input: &DeriveInput, build_input: &syn::Type, errors: &mut Errors) {
    let build_input = quote!(#build_input);
    for attribute in inner_extras(input) {
        errors.add(
            attribute,
            format!("this is built, not read; put the attribute in `{build_input}`"),
        );
    }
    // This type is only ever serialised, so any serde attribute is allowed and none is parsed.
    let own = input.attrs.iter().filter(|attribute| attribute.path().is_ident("extras"));
    Attributes::parse(&Vec::from_iter(own.cloned()), ItemKind::Type, errors);
}

/// Checks that the type suits `flag` or `siblings`, which put its fields beside other keys.
fn check_layout(arguments: &Arguments, model: &Model<'_>, errors: &mut Errors) {
    let (Some(layout), Some(key)) = (&arguments.layout, &arguments.key) else { return };
    let is_flag = layout.is_ident("flag");
    let fields = match &model.shape {
        SerdeForm::Struct(fields) => fields,
        SerdeForm::Unit if is_flag => return,
        // The registry checks the type that it comes from.
        SerdeForm::Converted(_) => return,
        _ => return errors.add(layout, "this layout needs a struct with named fields; remove it to read one value under the key"),
    };
    if is_flag {
        if let Some(field) =
            fields.iter().find(|field| normalize(&field.name) == normalize(&key.value()))
        {
            errors.add(field.ident, "this field has the name of the flag; rename it, or use `siblings` in place of `flag`");
        }
    } else if !fields.iter().any(|it| it.name == key.value() || it.attributes.flatten.is_some()) {
        errors.add(
            key,
            "with `siblings` the key is the name of one of the fields; name one, or use `flag`",
        );
    }
    if let Some(strict) = &model.attributes.deny_unknown_fields {
        errors.add(
            strict,
            "these fields share a table with other keys, so none can be denied; remove this",
        );
    }
}

/// Generates the implementations that make the type a component, and registers it.
fn component_impl(input: &DeriveInput, arguments: &Arguments) -> TokenStream {
    let Arguments { key, aliases, .. } = arguments;
    let (ident, doc) = (&input.ident, attributes::tooltip(&input.attrs));
    let layout = match &arguments.layout {
        None => quote!(Value),
        Some(word) if word.is_ident("flag") => quote!(Flag),
        Some(_) => quote!(Siblings),
    };
    let [icon, color] = [&arguments.icon, &arguments.color].map(|it| quote_option(it.as_ref()));
    let draw = quote_option(arguments.draw.as_ref().map(|it| quote!(__gltf::schema::Figure::#it)));
    let read = arguments.build_input().map_or(quote!(#ident), |build_input| quote!(#build_input));
    let (build, unused_build) = match arguments.build {
        Some(_) => (quote!(<#ident as __gltf::Build<#read>>::build), None),
        None => (quote!(__gltf::__private::as_read), Some(refuse_unused_build(ident))),
    };
    let new = if arguments.build_input().is_some() { quote!(new) } else { quote!(of_itself) };
    let check = nested::check(arguments);
    let with_skipped = skipped_fields(input);
    let (requires, on) = (arguments.requires.iter().flatten(), arguments.on.iter().flatten());
    let submit = arguments
        .manual
        .is_none()
        .then(|| quote!(__gltf::__link!(#ident, __gltf::__private::Linked::new::<#ident>());));
    quote! {
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl __gltf::ExtrasComponent for #ident {
            fn schema() -> __gltf::schema::ComponentSchema {
                let layout = __gltf::schema::Layout::#layout;
                let name = ::core::any::type_name::<Self>();
                let blank = __gltf::schema::Type::Marker;
                let schema = __gltf::__private::reading(
                    __gltf::__private::component(name, #key, &[#(#aliases),*], #doc, layout, blank),
                    <#read as __gltf::Property>::schema,
                    <#read as __gltf::Property>::own_default(),
                    &[#(#requires),*],
                    &[#(__gltf::schema::OwnerKind::#on),*],
                );
                __gltf::__private::with_look(schema, #icon, #color, #draw)
            }
        }

        #[automatically_derived]
        impl __gltf::__private::Hooked for #ident {
            const KEY: &'static str = #key;

            fn hooks() -> __gltf::__private::Hooks<Self> {
                __gltf::__private::Hooks::#new::<#read>(
                    |mut __read, __cx| {
                        let __walk = <#read as __gltf::Property>::build_nested;
                        if __gltf::__private::build_nested(&mut __read, __walk, ::core::any::TypeId::of::<Self>(), __cx) {
                            #build(__read, __cx)
                        } else {
                            ::core::result::Result::Ok(::core::option::Option::None)
                        }
                    },
                    #check,
                )
                #with_skipped
            }
        }

        #submit
        #unused_build
    }
}

/// Generates the call that shows the conformance kit the fields which are never serialised.
fn skipped_fields(input: &DeriveInput) -> Option<TokenStream> {
    let syn::Data::Struct(data) = &input.data else { return None };
    let is_skipped = |field: &syn::Field| {
        let attributes = Attributes::parse(&field.attrs, ItemKind::Field, &mut Errors::default());
        attributes.skip || attributes.skip_serializing
    };
    let fields = data.fields.iter().zip(data.fields.members());
    let members = Vec::from_iter(fields.filter(|(field, _)| is_skipped(field)).map(|it| it.1));
    (!members.is_empty()).then(|| {
        quote!(.with_skipped(|__any| {
            use __gltf::__private::WithoutDebug as _;
            __any.downcast_ref::<Self>().map_or(::std::vec::Vec::new(), |__own| ::std::vec![#((
                ::core::stringify!(#members),
                __gltf::__private::Skipped(&__own.#members).text(),
            )),*])
        }))
    })
}

/// Generates a compile error for a type that implements `Build` but lacks the `build` argument,
/// since that implementation would silently never run.
fn refuse_unused_build(ident: &syn::Ident) -> TokenStream {
    let message = format!("`{ident}` implements `Build`; add `build` to its `#[extras_component]`");
    let check = quote_spanned! {ident.span().resolved_at(Span::call_site())=>
        ::core::assert!(!__gltf::__private::Builds::<#ident>::ITSELF, #message)
    };
    // `ITSELF` is an inherent `true` if the type implements `Build`. If not, rustc falls back on the
    // `false` of the trait `BuildsNot`.
    quote!(const _: () = { use __gltf::__private::BuildsNot as _; #check };)
}

/// Generates empty implementations after a mistake, so that using the type causes no further
/// errors.
fn stub_impls(input: &DeriveInput) -> TokenStream {
    let mut generics = input.generics.clone();
    // rustc rejects a bound that has no parameters and does not hold, as for a type that lacks
    // `Clone`. `for<'__gltf>` gives the bound a parameter.
    generics.make_where_clause().predicates.push(parse_quote! {
        for<'__gltf> Self: ::core::clone::Clone + ::core::marker::Send + ::core::marker::Sync
            + __gltf::__private::serde::Serialize + 'static
    });
    let (ident, (parameters, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    quote! {
        impl #parameters __gltf::ExtrasComponent for #ident #arguments #bounds {
            fn schema() -> __gltf::schema::ComponentSchema { ::core::unreachable!() }
        }
        impl #parameters __gltf::__private::Hooked for #ident #arguments #bounds {
            const KEY: &'static str = "";
            fn hooks() -> __gltf::__private::Hooks<Self> { ::core::unreachable!() }
        }
    }
}
