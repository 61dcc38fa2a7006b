//! Reads `#[extras(...)]`, `#[serde(...)]` and doc comments.
//!
//! The loader checks a value against the schema before serde sees it. The schema must therefore
//! follow each serde attribute that changes what is read, and one that it cannot follow is refused.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{
    Attribute, Expr, ExprLit, ExprPath, Ident, Lit, LitStr, Meta, Path, Token, parse_quote_spanned,
};

use crate::case::Case;
use crate::errors::Errors;

/// The kind of item that an attribute is written on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ItemKind {
    Type,
    Variant,
    Field,
}

/// The attributes of one type, variant or field.
///
/// A flag such as `opaque` is kept as a `Path`, not a `bool`, so that an error can point at it.
#[derive(Default)]
pub(crate) struct Attributes {
    pub(crate) doc: String,
    pub(crate) krate: Option<Path>,
    pub(crate) aliases: Vec<LitStr>,
    pub(crate) default: Option<Expr>,
    pub(crate) min: Option<Expr>,
    pub(crate) max: Option<Expr>,
    pub(crate) step: Option<Expr>,
    pub(crate) soft_min: Option<Expr>,
    pub(crate) soft_max: Option<Expr>,
    pub(crate) unit: Option<LitStr>,
    pub(crate) blender_axes: Option<Path>,
    pub(crate) opaque: Option<Path>,
    /// The variant of `schema::Figure`.
    pub(crate) draw: Option<Ident>,
    /// An expression for the key of the component that a reference's target must have.
    pub(crate) target: Option<TokenStream>,
    pub(crate) other_level: Option<Path>,
    pub(crate) extensions: Option<Vec<LitStr>>,
    /// Another field, and the values for which this one is shown.
    pub(crate) shown_if: Option<(Ident, Vec<Expr>)>,
    pub(crate) group: Option<LitStr>,
    pub(crate) advanced: Option<Path>,
    pub(crate) pick: Option<LitStr>,
    pub(crate) flags: Option<Path>,

    pub(crate) rename: Option<LitStr>,
    pub(crate) rename_all: Option<Case>,
    pub(crate) rename_all_fields: Option<Case>,
    /// The function that gives serde's default.
    pub(crate) serde_default: Option<ExprPath>,
    pub(crate) skip: bool,
    pub(crate) skip_serializing: bool,
    pub(crate) tag: Option<LitStr>,
    pub(crate) content: Option<LitStr>,
    pub(crate) flatten: Option<Path>,
    /// The type of `serde(from)` or `serde(try_from)`.
    pub(crate) source: Option<syn::Type>,
    pub(crate) is_fallible: bool,
    pub(crate) transparent: bool,
    pub(crate) deny_unknown_fields: Option<Path>,
    pub(crate) serialize_with: Option<ExprPath>,
    /// The module of `serde(with)`, or the function of `serde(deserialize_with)`.
    pub(crate) deserialize_with: Option<LitStr>,
}

impl Attributes {
    pub(crate) fn parse(attributes: &[Attribute], place: ItemKind, errors: &mut Errors) -> Self {
        let mut parsed = Self { doc: tooltip(attributes), ..Self::default() };
        for attribute in attributes {
            if attribute.path().is_ident("extras") {
                errors.add_if_err(
                    attribute.parse_nested_meta(|meta| parsed.parse_extras(&meta, place)),
                );
            } else if attribute.path().is_ident("serde") {
                errors.add_if_err(
                    attribute.parse_nested_meta(|meta| parsed.parse_serde(&meta, place)),
                );
            }
        }
        parsed
    }

    /// Whether the field has `serde(with = "gltf_components::as_vector")`. A macro cannot resolve
    /// paths, so only the last segment is compared.
    pub(crate) fn uses_as_vector(&self) -> bool {
        self.deserialize_with
            .as_ref()
            .is_some_and(|with| with.value().rsplit("::").next() == Some("as_vector"))
    }

    pub(crate) fn has_range(&self) -> bool {
        self.min.is_some() || self.max.is_some() || self.unit.is_some()
    }

    pub(crate) fn has_slider(&self) -> bool {
        self.step.is_some() || self.soft_min.is_some() || self.soft_max.is_some()
    }

    fn parse_extras(&mut self, meta: &ParseNestedMeta<'_>, place: ItemKind) -> syn::Result<()> {
        match (place, argument_name(meta).as_str()) {
            (ItemKind::Type, "crate") => set_once(&mut self.krate, meta, path(meta)?),
            (ItemKind::Variant | ItemKind::Field, "alias") => string(meta).map(|alias| self.aliases.push(alias)),
            (ItemKind::Field, "default") if meta.input.peek(Token![=]) => set_once(&mut self.default, meta, value(meta)?),
            (ItemKind::Field, "default") => {
                // With this span, a type that lacks `Default` is reported at the word `default`.
                let default = parse_quote_spanned!(meta.path.span()=> ::core::default::Default::default());
                set_once(&mut self.default, meta, default)
            }
            (ItemKind::Field, "min") => set_once(&mut self.min, meta, number(meta)?),
            (ItemKind::Field, "max") => set_once(&mut self.max, meta, number(meta)?),
            (ItemKind::Field, "step") => set_once(&mut self.step, meta, number(meta)?),
            (ItemKind::Field, "soft_min") => set_once(&mut self.soft_min, meta, number(meta)?),
            (ItemKind::Field, "soft_max") => set_once(&mut self.soft_max, meta, number(meta)?),
            (ItemKind::Field, "unit") => set_once(&mut self.unit, meta, string(meta)?),
            (ItemKind::Field, "blender_axes") => set_once(&mut self.blender_axes, meta, bare_word(meta)?),
            (ItemKind::Field, "opaque") => set_once(&mut self.opaque, meta, bare_word(meta)?),
            (ItemKind::Field, "draw") => set_once(&mut self.draw, meta, figure(meta)?),
            (ItemKind::Field, "target") => set_once(&mut self.target, meta, component_key(equals(meta)?)?),
            (ItemKind::Field, "other_level") => set_once(&mut self.other_level, meta, bare_word(meta)?),
            (ItemKind::Field, "extensions") => set_once(&mut self.extensions, meta, one_or_more(meta, <LitStr as Parse>::parse)?),
            (ItemKind::Field, "shown_if") => set_once(&mut self.shown_if, meta, condition(meta)?),
            (ItemKind::Field, "group") => set_once(&mut self.group, meta, name(meta)?),
            (ItemKind::Field, "advanced") => set_once(&mut self.advanced, meta, bare_word(meta)?),
            (ItemKind::Field, "pick") => set_once(&mut self.pick, meta, name(meta)?),
            (ItemKind::Field, "degrees" | "angle") => Err(meta.error(
                "write `unit = \"rad\"`; Blender then shows degrees, and the game gets radians",
            )),
            (ItemKind::Type, "flags") => set_once(&mut self.flags, meta, bare_word(meta)?),
            (ItemKind::Field, _) => Err(meta.error(
                "unknown attribute; a field takes `default`, `min`, `max`, `unit`, `alias`, `blender_axes`, `draw`, `target`, `other_level`, `extensions`, `shown_if`, `group`, `advanced`, `step`, `soft_min`, `soft_max`, `pick` and `opaque`",
            )),
            (ItemKind::Variant, _) => Err(meta.error("unknown attribute; a variant takes only `alias = \"old_name\"`")),
            (ItemKind::Type, _) => Err(meta.error("unknown attribute; a type takes only `crate = path` and `flags`, and the rest go on its fields")),
        }
    }

    fn parse_serde(&mut self, meta: &ParseNestedMeta<'_>, place: ItemKind) -> syn::Result<()> {
        let name = argument_name(meta);
        let refuse = |instead: &str| {
            Err(meta.error(format!("`serde({name})` cannot be used in a component; {instead}")))
        };
        let case = || string(meta).map(|rule| Case::parse(&rule.value()));
        match (place, name.as_str()) {
            (_, "rename" | "rename_all" | "rename_all_fields") if !meta.input.peek(Token![=]) => {
                return refuse(
                    "a level and a manifest need one name, so write `= \"...\"` after it",
                );
            }
            (_, "rename") => self.rename = Some(string(meta)?),
            (_, "rename_all") => self.rename_all = case()?,
            (_, "rename_all_fields") => self.rename_all_fields = case()?,
            (_, "alias") => self.aliases.push(string(meta)?),
            (_, "default") if meta.input.peek(Token![=]) => {
                self.serde_default = Some(string(meta)?.parse()?)
            }
            (_, "default") => {
                self.serde_default = Some(
                    parse_quote_spanned!(meta.path.span()=> ::core::default::Default::default),
                );
            }
            (_, "skip" | "skip_deserializing") => self.skip = true,
            (_, "skip_serializing") => self.skip_serializing = true,
            (_, "transparent") => self.transparent = true,
            (_, "deny_unknown_fields") => self.deny_unknown_fields = Some(meta.path.clone()),
            (ItemKind::Field, "with") => {
                let module = string(meta)?;
                self.serialize_with = Some(
                    LitStr::new(&format!("{}::serialize", module.value()), module.span())
                        .parse()?,
                );
                self.deserialize_with = Some(module);
            }
            (ItemKind::Field, "deserialize_with") => self.deserialize_with = Some(string(meta)?),
            (ItemKind::Field, "serialize_with") => {
                self.serialize_with = Some(string(meta)?.parse()?)
            }
            // These attributes change nothing about what is read.
            (_, "skip_serializing_if" | "into" | "bound" | "crate" | "expecting") => {
                skip_value(meta)?
            }
            (_, "flatten") => self.flatten = Some(meta.path.clone()),
            (_, "tag") => self.tag = Some(string(meta)?),
            (_, "content") => self.content = Some(string(meta)?),
            (_, "untagged") => {
                return refuse(
                    "Blender could not tell the variants apart; use `tag`, or remove it",
                );
            }
            (_, "other") => {
                return refuse("an unknown name is always an error; use `alias` for a former one");
            }
            (ItemKind::Type, "from" | "try_from") => {
                (self.source, self.is_fallible) =
                    (Some(string(meta)?.parse()?), name == "try_from");
            }
            _ => {
                return refuse(
                    "remove it, or mark the field that holds this type `#[extras(opaque)]`",
                );
            }
        }
        Ok(())
    }
}

/// Returns the name of an argument: `min` in `min = 0`.
pub(crate) fn argument_name(meta: &ParseNestedMeta<'_>) -> String {
    meta.path.to_token_stream().to_string()
}

/// Stores an argument's value, and fails if the argument was given before.
pub(crate) fn set_once<T>(
    slot: &mut Option<T>,
    meta: &ParseNestedMeta<'_>,
    value: T,
) -> syn::Result<()> {
    match slot.replace(value) {
        Some(_) => Err(meta.error(format!("`{}` is given twice; keep one", argument_name(meta)))),
        None => Ok(()),
    }
}

/// Passes over the `=` after an argument's name.
fn equals<'a>(meta: &ParseNestedMeta<'a>) -> syn::Result<ParseStream<'a>> {
    meta.value().map_err(|_| meta.error(format!("write `{} = ...`", argument_name(meta))))
}

pub(crate) fn value<T: Parse>(meta: &ParseNestedMeta<'_>) -> syn::Result<T> {
    equals(meta)?.parse()
}

/// Parses `= item` or `= [item, item]`.
pub(crate) fn one_or_more<T>(
    meta: &ParseNestedMeta<'_>,
    item: fn(ParseStream<'_>) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    let input = equals(meta)?;
    if !input.peek(syn::token::Bracket) {
        return Ok(vec![item(input)?]);
    }
    let inside;
    syn::bracketed!(inside in input);
    let items = Vec::from_iter(inside.parse_terminated(item, Token![,])?);
    if items.is_empty() {
        Err(meta.error("the list is empty; fill it, or remove this"))
    } else {
        Ok(items)
    }
}

/// Parses a component's type or its key in quotes, and returns an expression for the key.
pub(crate) fn component_key(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    if let Some(key) = input.parse::<Option<LitStr>>()? {
        return Ok(quote!(#key));
    }
    let ty: syn::Type = input.parse()?;
    Ok(quote::quote_spanned!(ty.span()=> <#ty as __gltf::__private::Hooked>::KEY))
}

/// Parses `shown_if(field = value)` or `shown_if(field = [value, value])`.
fn condition(meta: &ParseNestedMeta<'_>) -> syn::Result<(Ident, Vec<Expr>)> {
    let wrong = || meta.error("write `shown_if(field = value)`, with one field");
    if !meta.input.peek(syn::token::Paren) {
        return Err(wrong());
    }
    let mut condition = None;
    meta.parse_nested_meta(|inner| {
        let parsed = (inner.path.require_ident()?.clone(), one_or_more(&inner, Expr::parse)?);
        condition.replace(parsed).map_or(Ok(()), |_| Err(wrong()))
    })?;
    condition.ok_or_else(wrong)
}

pub(crate) fn string(meta: &ParseNestedMeta<'_>) -> syn::Result<LitStr> {
    let message = format!("write `{} = \"...\"`, with a string", argument_name(meta));
    match value(meta).map_err(|_| meta.error(&message))? {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Ok(text),
        // A `macro_rules!` macro wraps each fragment that it passes on in an invisible group.
        Expr::Group(group) => syn::parse2(group.expr.into_token_stream()),
        other => Err(syn::Error::new_spanned(other, message)),
    }
}

/// Parses a string that is not blank.
fn name(meta: &ParseNestedMeta<'_>) -> syn::Result<LitStr> {
    let name = string(meta)?;
    if name.value().trim().is_empty() {
        let message = format!("`{}` needs a name; write one, or remove it", argument_name(meta));
        return Err(syn::Error::new_spanned(name, message));
    }
    Ok(name)
}

/// Parses a number. Any expression but another kind of literal passes, since it may be a constant.
fn number(meta: &ParseNestedMeta<'_>) -> syn::Result<Expr> {
    match value(meta)? {
        Expr::Lit(ExprLit { lit, .. }) if !matches!(lit, Lit::Int(_) | Lit::Float(_)) => {
            Err(syn::Error::new_spanned(
                lit,
                format!("write a number, as in `{} = 0.5`", argument_name(meta)),
            ))
        }
        number => Ok(number),
    }
}

/// Parses `draw = "radius"`, and returns the name of that variant of `schema::Figure`.
pub(crate) fn figure(meta: &ParseNestedMeta<'_>) -> syn::Result<Ident> {
    let name = string(meta)?;
    let variants = ["Radius", "Box", "Point", "Direction", "Path"];
    let found = variants.into_iter().find(|variant| variant.to_lowercase() == name.value());
    let message = r#"expected "radius", "box", "point", "direction" or "path""#;
    found.map(|it| Ident::new(it, name.span())).ok_or(syn::Error::new(name.span(), message))
}

/// Parses a path. Quotes are allowed, because serde's attributes have them.
pub(crate) fn path(meta: &ParseNestedMeta<'_>) -> syn::Result<Path> {
    if meta.input.peek2(LitStr) { string(meta)?.parse() } else { value(meta) }
}

/// Parses an argument that takes no value, such as `opaque`.
pub(crate) fn bare_word(meta: &ParseNestedMeta<'_>) -> syn::Result<Path> {
    if meta.input.is_empty() || meta.input.peek(Token![,]) {
        Ok(meta.path.clone())
    } else {
        Err(syn::Error::new_spanned(
            &meta.path,
            format!("write just `{}`, with no value", argument_name(meta)),
        ))
    }
}

fn skip_value(meta: &ParseNestedMeta<'_>) -> syn::Result<()> {
    while !meta.input.is_empty() && !meta.input.peek(Token![,]) {
        meta.input.parse::<proc_macro2::TokenTree>()?;
    }
    Ok(())
}

/// Returns the doc comment as a tooltip for Blender: each paragraph on one line. It ends at the
/// first heading or code block, since what follows is written for programmers.
pub(crate) fn tooltip(attributes: &[Attribute]) -> String {
    let comments = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => {
            syn::parse2::<LitStr>(doc.value.to_token_stream()).ok()
        }
        _ => None,
    });
    let text = comments.map(|comment| comment.value()).collect::<Vec<_>>().join("\n");
    let prose = text
        .lines()
        .map(str::trim)
        .take_while(|line| !line.starts_with("```") && !line.starts_with("# "));
    let lines: Vec<_> = prose.collect();
    let paragraphs = lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
    paragraphs.map(|lines| lines.join(" ")).collect::<Vec<_>>().join("\n\n")
}
