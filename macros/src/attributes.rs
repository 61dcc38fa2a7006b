//! Reading `#[extras(...)]`, `#[serde(...)]` and doc comments.

use quote::ToTokens;
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{
    Attribute, Expr, ExprLit, ExprPath, Lit, LitStr, Meta, Path, Token, parse_quote_spanned,
};

use crate::case::Case;
use crate::errors::Errors;

/// What an attribute stands on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Type,
    Variant,
    Field,
}

#[derive(Default)]
pub(crate) struct Attributes {
    pub(crate) doc: String,
    pub(crate) krate: Option<Path>,
    pub(crate) aliases: Vec<LitStr>,
    pub(crate) default: Option<Expr>,
    pub(crate) min: Option<Expr>,
    pub(crate) max: Option<Expr>,
    pub(crate) unit: Option<LitStr>,
    pub(crate) blender_axes: Option<Path>,
    pub(crate) opaque: Option<Path>,

    pub(crate) rename: Option<LitStr>,
    pub(crate) rename_all: Option<Case>,
    pub(crate) rename_all_fields: Option<Case>,
    /// The function that gives serde's default.
    pub(crate) serde_default: Option<ExprPath>,
    pub(crate) skip: bool,
    pub(crate) transparent: bool,
    pub(crate) deny_unknown_fields: Option<Path>,
    pub(crate) serialize_with: Option<ExprPath>,
    pub(crate) deserialize_with: Option<LitStr>,
}

impl Attributes {
    pub(crate) fn parse(attributes: &[Attribute], place: Place, errors: &mut Errors) -> Self {
        let mut parsed = Self { doc: doc(attributes), ..Self::default() };
        for attribute in attributes {
            if attribute.path().is_ident("extras") {
                errors.keep(attribute.parse_nested_meta(|meta| parsed.extras(&meta, place)));
            } else if attribute.path().is_ident("serde") {
                errors.keep(attribute.parse_nested_meta(|meta| parsed.serde(&meta, place)));
            }
        }
        parsed
    }

    pub(crate) fn is_vector(&self) -> bool {
        self.deserialize_with
            .as_ref()
            .is_some_and(|with| with.value().rsplit("::").next() == Some("as_vector"))
    }

    fn extras(&mut self, meta: &ParseNestedMeta<'_>, place: Place) -> syn::Result<()> {
        match (place, name(meta).as_str()) {
            (Place::Type, "crate") => once(&mut self.krate, meta, path(meta)?),
            (Place::Variant | Place::Field, "alias") => string(meta).map(|alias| self.aliases.push(alias)),
            (Place::Field, "default") if meta.input.peek(Token![=]) => once(&mut self.default, meta, value(meta)?),
            (Place::Field, "default") => {
                let default = parse_quote_spanned!(meta.path.span()=> ::core::default::Default::default());
                once(&mut self.default, meta, default)
            }
            (Place::Field, "min") => once(&mut self.min, meta, number(meta)?),
            (Place::Field, "max") => once(&mut self.max, meta, number(meta)?),
            (Place::Field, "unit") => once(&mut self.unit, meta, string(meta)?),
            (Place::Field, "blender_axes") => once(&mut self.blender_axes, meta, word(meta)?),
            (Place::Field, "opaque") => once(&mut self.opaque, meta, word(meta)?),
            (Place::Field, _) => Err(meta.error(
                "unknown attribute; a field takes `default`, `min`, `max`, `unit`, `alias`, `blender_axes` and `opaque`",
            )),
            (Place::Variant, _) => Err(meta.error("unknown attribute; a variant takes only `alias = \"old_name\"`")),
            (Place::Type, _) => Err(meta.error("unknown attribute; a type takes only `crate = path`, and the rest go on its fields")),
        }
    }

    fn serde(&mut self, meta: &ParseNestedMeta<'_>, place: Place) -> syn::Result<()> {
        let name = name(meta);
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
            (_, "transparent") => self.transparent = true,
            (_, "deny_unknown_fields") => self.deny_unknown_fields = Some(meta.path.clone()),
            (Place::Field, "with") => {
                let module = string(meta)?;
                self.serialize_with = Some(
                    LitStr::new(&format!("{}::serialize", module.value()), module.span())
                        .parse()?,
                );
                self.deserialize_with = Some(module);
            }
            (Place::Field, "deserialize_with") => self.deserialize_with = Some(string(meta)?),
            (Place::Field, "serialize_with") => self.serialize_with = Some(string(meta)?.parse()?),
            // These change nothing about what is read.
            (_, "skip_serializing" | "skip_serializing_if" | "bound" | "crate" | "expecting") => {
                skip_value(meta)?
            }
            (_, "flatten") => return refuse("nest the struct as a field, or list its fields here"),
            (_, "tag" | "content" | "untagged") => {
                return refuse("remove it: an enum with data is `{\"Variant\": {...}}`");
            }
            (_, "other") => {
                return refuse("an unknown name is always an error; use `alias` for a former one");
            }
            (Place::Type, "from" | "try_from" | "into") => {
                return refuse(
                    "convert in a build step, or mark the field that holds this type `#[extras(opaque)]`",
                );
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

pub(crate) fn name(meta: &ParseNestedMeta<'_>) -> String {
    meta.path.to_token_stream().to_string()
}

pub(crate) fn once<T>(
    slot: &mut Option<T>,
    meta: &ParseNestedMeta<'_>,
    value: T,
) -> syn::Result<()> {
    match slot.replace(value) {
        Some(_) => Err(meta.error(format!("`{}` is given twice; keep one", name(meta)))),
        None => Ok(()),
    }
}

pub(crate) fn value<T: syn::parse::Parse>(meta: &ParseNestedMeta<'_>) -> syn::Result<T> {
    meta.value().map_err(|_| meta.error(format!("write `{} = ...`", name(meta))))?.parse()
}

pub(crate) fn string(meta: &ParseNestedMeta<'_>) -> syn::Result<LitStr> {
    let message = format!("write `{} = \"...\"`, with a string", name(meta));
    match value(meta).map_err(|_| meta.error(&message))? {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Ok(text),
        Expr::Group(group) => syn::parse2(group.expr.into_token_stream()),
        other => Err(syn::Error::new_spanned(other, message)),
    }
}

fn number(meta: &ParseNestedMeta<'_>) -> syn::Result<Expr> {
    match value(meta)? {
        Expr::Lit(ExprLit { lit, .. }) if !matches!(lit, Lit::Int(_) | Lit::Float(_)) => Err(
            syn::Error::new_spanned(lit, format!("write a number, as in `{} = 0.5`", name(meta))),
        ),
        number => Ok(number),
    }
}

/// A path, bare or in quotes as serde has it.
pub(crate) fn path(meta: &ParseNestedMeta<'_>) -> syn::Result<Path> {
    if meta.input.peek2(LitStr) { string(meta)?.parse() } else { value(meta) }
}

pub(crate) fn word(meta: &ParseNestedMeta<'_>) -> syn::Result<Path> {
    if meta.input.is_empty() || meta.input.peek(Token![,]) {
        Ok(meta.path.clone())
    } else {
        Err(syn::Error::new_spanned(
            &meta.path,
            format!("write just `{}`, with no value", name(meta)),
        ))
    }
}

fn skip_value(meta: &ParseNestedMeta<'_>) -> syn::Result<()> {
    while !meta.input.is_empty() && !meta.input.peek(Token![,]) {
        meta.input.parse::<proc_macro2::TokenTree>()?;
    }
    Ok(())
}

/// The doc comment with each paragraph on one line, up to the first heading or code block.
pub(crate) fn doc(attributes: &[Attribute]) -> String {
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
