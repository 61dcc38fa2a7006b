//! Reads the arguments of `#[extras_component(...)]`.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, DeriveInput, Ident, LitStr, Path, Token};

use crate::attributes::{
    self, argument_name, bare_word, component_key, one_or_more, set_once, string, value,
};
use crate::errors::Errors;
use crate::model::normalize;

#[derive(Default)]
pub(crate) struct Arguments {
    pub(crate) key: Option<LitStr>,
    pub(crate) aliases: Vec<LitStr>,
    /// The word `flag` or `siblings`.
    pub(crate) layout: Option<Path>,
    /// `Some(None)` for a bare `build`, and `Some(Some(P))` for `build = P`.
    pub(crate) build: Option<Option<syn::Type>>,
    pub(crate) check: Option<Path>,
    /// An expression for the key of each required component.
    pub(crate) requires: Option<Vec<TokenStream>>,
    /// The variants of `schema::OwnerKind`.
    pub(crate) on: Option<Vec<Ident>>,
    pub(crate) icon: Option<LitStr>,
    pub(crate) color: Option<LitStr>,
    /// The variant of `schema::Figure`.
    pub(crate) draw: Option<Ident>,
    pub(crate) manual: Option<Path>,
    pub(crate) krate: Option<Path>,
}

impl Arguments {
    /// Parses the arguments. Those before a mistake are kept, because `crate` is needed to write
    /// even the stubs.
    pub(crate) fn parse(tokens: TokenStream, span: Span, errors: &mut Errors) -> Self {
        let mut arguments = Self::default();
        // `#[extras_component("boost")]` is a likely slip, so it gets a message of its own.
        let parsed = match syn::parse2::<LitStr>(tokens.clone()) {
            Ok(key) => Err(syn::Error::new(key.span(), format!("write `key = {}`", key.token()))),
            Err(_) => syn::meta::parser(|meta| arguments.parse_one(&meta)).parse2(tokens),
        };
        let no_key = "a component needs a key: write `#[extras_component(key = \"name\")]`";
        let key = arguments.key.as_ref().map(drop).ok_or(syn::Error::new(span, no_key));
        errors.add_if_err(parsed.and(key));
        arguments
    }

    /// Finds and parses the arguments on a type. Returns `None` if the type is not a component.
    pub(crate) fn find(input: &DeriveInput, errors: &mut Errors) -> Option<Self> {
        let attribute = input.attrs.iter().find(|attribute| is_component_attribute(attribute))?;
        let tokens = attribute.meta.require_list().map(|list| list.tokens.clone());
        Some(Self::parse(tokens.unwrap_or_default(), attribute.span(), errors))
    }

    fn parse_one(&mut self, meta: &ParseNestedMeta<'_>) -> syn::Result<()> {
        match argument_name(meta).as_str() {
            "key" => set_once(&mut self.key, meta, key(meta)?),
            "alias" => key(meta).map(|alias| self.aliases.push(alias)),
            "flag" | "siblings" if self.layout.is_some() => Err(meta.error("choose one layout: `flag` or `siblings`")),
            "flag" | "siblings" => set_once(&mut self.layout, meta, bare_word(meta)?),
            "build" => {
                let input = meta.input.peek(Token![=]).then(|| value::<syn::Type>(meta)).transpose()?;
                set_once(&mut self.build, meta, input.filter(|ty| quote!(#ty).to_string() != "Self"))
            }
            "check" => set_once(&mut self.check, meta, attributes::path(meta)?),
            "requires" => set_once(&mut self.requires, meta, one_or_more(meta, component_key)?),
            "on" => set_once(&mut self.on, meta, one_or_more(meta, owner_kind)?),
            "icon" => set_once(&mut self.icon, meta, icon(meta)?),
            "color" => set_once(&mut self.color, meta, color(meta)?),
            "draw" => set_once(&mut self.draw, meta, attributes::figure(meta)?),
            "manual" => set_once(&mut self.manual, meta, bare_word(meta)?),
            "crate" => set_once(&mut self.krate, meta, attributes::path(meta)?),
            _ => Err(meta.error(
                "unknown argument; expected `key`, `flag`, `siblings`, `alias`, `build`, `check`, `requires`, `on`, `icon`, `color`, `draw`, `manual` or `crate`",
            )),
        }
    }

    /// Returns the `P` of `build = P`: the type that is read in place of the component.
    pub(crate) fn build_input(&self) -> Option<&syn::Type> {
        self.build.as_ref()?.as_ref()
    }
}

/// Parses a key or an alias, and checks that Blender can store it.
fn key(meta: &ParseNestedMeta<'_>) -> syn::Result<LitStr> {
    /// Blender cuts a longer key short.
    const MAX_BYTES: usize = 63;
    let key = string(meta)?;
    let problem = match normalize(&key.value()).as_str() {
        "" => "a key needs a letter or a digit",
        "extrasmeta" => "this key is reserved for the Blender add-on; choose another",
        _ if key.value().len() > MAX_BYTES => "Blender allows a key 63 bytes at most; shorten it",
        _ => return Ok(key),
    };
    Err(syn::Error::new_spanned(key, problem))
}

fn owner_kind(input: ParseStream<'_>) -> syn::Result<Ident> {
    let wrong = input.error(r#"expected "object", "material" or "scene""#);
    let name: LitStr = input.parse().map_err(|_| wrong.clone())?;
    let found =
        ["Object", "Material", "Scene"].into_iter().find(|it| it.to_lowercase() == name.value());
    found.map(|variant| Ident::new(variant, name.span())).ok_or(wrong)
}

/// Parses the name of an icon. Only its form is checked, since each Blender has other icons.
fn icon(meta: &ParseNestedMeta<'_>) -> syn::Result<LitStr> {
    let icon = string(meta)?;
    let is_allowed = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    if icon.value().is_empty() || !icon.value().chars().all(is_allowed) {
        let message = r#"write the name of one of Blender's icons, such as "SPEAKER""#;
        return Err(syn::Error::new_spanned(icon, message));
    }
    Ok(icon)
}

fn color(meta: &ParseNestedMeta<'_>) -> syn::Result<LitStr> {
    let color = string(meta)?;
    match color.value().strip_prefix('#') {
        Some(hex) if hex.len() == 6 && hex.chars().all(|c| c.is_ascii_hexdigit()) => Ok(color),
        _ => Err(syn::Error::new_spanned(color, r##"write six hex digits, as in "#ff8000""##)),
    }
}

/// Whether this is `#[extras_component]`, or the helper attribute that it expands to. A derive sees
/// the one or the other, depending on which of the two is written first.
pub(crate) fn is_component_attribute(attribute: &Attribute) -> bool {
    let last = attribute.path().segments.last().map(|last| &last.ident);
    last.is_some_and(|name| name == "extras_component" || name == "extras_component_arguments")
}

/// Generates `Some(value)` or `None`. `quote!` alone would write the bare value, or nothing.
pub(crate) fn quote_option(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or(
        quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}
