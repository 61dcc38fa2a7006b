//! The arguments of `#[extras_component(...)]`.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Attribute, DeriveInput, LitStr, Path, Token};

use crate::attributes::{self, name, once, string, value, word};
use crate::errors::Errors;
use crate::model::normalize;

#[derive(Default)]
pub(crate) struct Arguments {
    pub(crate) key: Option<LitStr>,
    pub(crate) aliases: Vec<LitStr>,
    /// The word `flag` or `siblings`.
    pub(crate) layout: Option<Path>,
    /// With the type that it reads, unless that is the component itself.
    pub(crate) build: Option<Option<syn::Type>>,
    pub(crate) check: Option<Path>,
    pub(crate) manual: Option<Path>,
    pub(crate) krate: Option<Path>,
}

impl Arguments {
    /// What could be read before a mistake is kept.
    pub(crate) fn parse(tokens: TokenStream, span: Span, errors: &mut Errors) -> Self {
        let mut arguments = Self::default();
        let parsed = match syn::parse2::<LitStr>(tokens.clone()) {
            Ok(key) => Err(syn::Error::new(key.span(), format!("write `key = {}`", key.token()))),
            Err(_) => syn::meta::parser(|meta| arguments.one(&meta)).parse2(tokens),
        };
        let no_key = "a component needs a key: write `#[extras_component(key = \"name\")]`";
        let key = arguments.key.as_ref().map(drop).ok_or(syn::Error::new(span, no_key));
        errors.keep(parsed.and(key));
        arguments
    }

    /// Those of the attribute on a type, whether or not it has been expanded yet.
    pub(crate) fn on(input: &DeriveInput, errors: &mut Errors) -> Option<Self> {
        let attribute = input.attrs.iter().find(|attribute| is_component(attribute))?;
        let tokens = attribute.meta.require_list().map(|list| list.tokens.clone());
        Some(Self::parse(tokens.unwrap_or_default(), attribute.span(), errors))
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

    pub(crate) fn properties(&self) -> Option<&syn::Type> {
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

pub(crate) fn is_component(attribute: &Attribute) -> bool {
    let last = attribute.path().segments.last().map(|last| &last.ident);
    last.is_some_and(|name| name == "extras_component" || name == "extras_component_arguments")
}
