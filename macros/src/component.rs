//! `#[extras_component(...)]`: its arguments, their checks, and the implementations.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{DeriveInput, LitStr, Path, Token};

use crate::attributes::{self, name, once, string, value, word};
use crate::errors::Errors;
use crate::model::{Model, Shape, normalize};
use crate::schema::{default_crate, option, property_impl};

#[derive(Default)]
struct Arguments {
    key: Option<LitStr>,
    aliases: Vec<LitStr>,
    /// The word `flag` or `siblings`.
    layout: Option<Path>,
    /// With the type that it reads, unless that is the component itself.
    build: Option<Option<syn::Type>>,
    check: Option<Path>,
    manual: Option<Path>,
    krate: Option<Path>,
}

impl Arguments {
    /// What could be read before a mistake is kept.
    fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut arguments = Self::default();
        let span = if tokens.is_empty() { Span::call_site() } else { tokens.span() };
        let parsed = syn::meta::parser(|meta| arguments.one(&meta)).parse2(tokens);
        let no_key = || {
            syn::Error::new(
                span,
                "a component needs a key: write `#[extras_component(key = \"name\")]`",
            )
        };
        errors.keep(parsed.and_then(|()| arguments.key.as_ref().map(drop).ok_or_else(no_key)));
        arguments
    }

    fn one(&mut self, meta: &ParseNestedMeta<'_>) -> syn::Result<()> {
        match name(meta).as_str() {
            "key" => once(&mut self.key, meta, key(meta)?),
            "alias" => key(meta).map(|alias| self.aliases.push(alias)),
            "flag" | "siblings" if self.layout.is_some() => Err(meta.error("choose one layout: `flag` or `siblings`")),
            "flag" | "siblings" => once(&mut self.layout, meta, word(meta)?),
            "build" => {
                let properties = meta.input.peek(Token![=]).then(|| value::<syn::Type>(meta)).transpose()?;
                once(&mut self.build, meta, properties.filter(|ty| quote!(#ty).to_string() != "Self"))
            }
            "check" => once(&mut self.check, meta, attributes::path(meta)?),
            "manual" => once(&mut self.manual, meta, word(meta)?),
            "crate" => once(&mut self.krate, meta, attributes::path(meta)?),
            _ => Err(meta.error(
                "unknown argument; expected `key`, `flag`, `siblings`, `alias`, `build`, `check`, `manual` or `crate`",
            )),
        }
    }

    fn properties(&self) -> Option<&syn::Type> {
        self.build.as_ref()?.as_ref()
    }
}

fn key(meta: &ParseNestedMeta<'_>) -> syn::Result<LitStr> {
    /// Blender cuts a longer key short.
    const LONGEST: usize = 63;
    let key = string(meta)?;
    let problem = match normalize(&key.value()).as_str() {
        "" => "a key needs a letter or a digit",
        "extrasmeta" => "this key is reserved for the Blender add-on; choose another",
        _ if key.value().len() > LONGEST => "Blender allows a key 63 bytes at most; shorten it",
        _ => return Ok(key),
    };
    Err(syn::Error::new_spanned(key, problem))
}

/// Adds the hidden derive, which does the work and reports the mistakes.
pub(crate) fn attach(tokens: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    if syn::parse2::<DeriveInput>(item.clone()).is_err() {
        errors.keep(Err(syn::Error::new(
            Span::call_site(),
            "`extras_component` goes on a struct or an enum",
        )));
        return quote!(#errors #item);
    }
    let krate = Arguments::parse(tokens.clone(), &mut errors).krate.unwrap_or_else(default_crate);
    quote!(#[derive(#krate::__private::Component)] #[extras_component_arguments(#tokens)] #item)
}

pub(crate) fn derive(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let mut given = input
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("extras_component_arguments"));
    let tokens =
        given.next().and_then(|first| Some(first.meta.require_list().ok()?.tokens.clone()));
    let arguments = Arguments::parse(tokens.unwrap_or_default(), &mut errors);
    if !input.generics.params.is_empty() {
        errors.add(
            &input.generics,
            "a component cannot be generic, since one key builds one type; wrap it in a newtype",
        );
        return quote!(#errors);
    }

    let property = if let Some(properties) = arguments.properties() {
        refuse_field_attributes(input, properties, &mut errors);
        None
    } else {
        let model = Model::new(input, &mut errors);
        check_layout(&arguments, &model, &mut errors);
        Some(property_impl(input, errors.is_empty().then_some(&model)))
    };
    let krate = arguments.krate.clone().unwrap_or_else(default_crate);
    let component = component_impls(input, &arguments);
    quote!(#errors const _: () = { use #krate as __gltf; #property #component };)
}

fn refuse_field_attributes(input: &DeriveInput, properties: &syn::Type, errors: &mut Errors) {
    let syn::Data::Struct(data) = &input.data else { return };
    for attribute in
        data.fields.iter().flat_map(|field| &field.attrs).filter(|a| a.path().is_ident("extras"))
    {
        errors.add(
            attribute,
            format!(
                "this field is built, not read; put the attribute in `{}`",
                quote!(#properties)
            ),
        );
    }
}

fn check_layout(arguments: &Arguments, model: &Model<'_>, errors: &mut Errors) {
    let (Some(layout), Some(key)) = (&arguments.layout, &arguments.key) else { return };
    let is_flag = layout.is_ident("flag");
    let fields = match &model.shape {
        Shape::Struct(fields) => fields,
        Shape::Unit if is_flag => return,
        _ => return errors.add(layout, "this layout needs a struct with named fields; remove it to read one value under the key"),
    };
    if is_flag {
        if let Some(field) =
            fields.iter().find(|field| normalize(&field.name) == normalize(&key.value()))
        {
            errors.add(field.ident, "this field has the name of the flag; rename it, or use `siblings` in place of `flag`");
        }
    } else if !fields.iter().any(|field| field.name == key.value()) {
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

fn component_impls(input: &DeriveInput, arguments: &Arguments) -> TokenStream {
    let (ident, doc, aliases) = (&input.ident, attributes::doc(&input.attrs), &arguments.aliases);
    let key = arguments.key.as_ref().map(LitStr::value).unwrap_or_default();
    let layout = match &arguments.layout {
        None => quote!(Value),
        Some(word) if word.is_ident("flag") => quote!(Flag),
        Some(_) => quote!(Siblings),
    };
    let properties =
        arguments.properties().map_or(quote!(#ident), |properties| quote!(#properties));
    let build = match arguments.build {
        Some(_) => quote_spanned!(ident.span()=> <#ident as __gltf::Build<#properties>>::build),
        None => quote!(__gltf::__private::as_read),
    };
    let check = option(arguments.check.as_ref());
    let submit = arguments
        .manual
        .is_none()
        .then(|| quote!(__gltf::__private::submit!(__gltf::__private::Linked::new::<#ident>());));
    quote! {
        #[automatically_derived]
        impl __gltf::ExtrasComponent for #ident {
            fn schema() -> __gltf::schema::ComponentSchema {
                let ty = <#properties as __gltf::Property>::schema();
                __gltf::__private::component::<Self>(#key, &[#(#aliases),*], #doc, __gltf::schema::Layout::#layout, ty)
            }
        }

        #[automatically_derived]
        impl __gltf::Register for #ident {
            fn __hooks() -> __gltf::__private::Hooks<Self> {
                __gltf::__private::Hooks::new::<#properties>(#build, #check)
            }
        }

        #submit
    }
}
