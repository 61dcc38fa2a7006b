//! A type as the schema will see it: serde's names applied, skipped parts gone, misuse reported.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Expr, Ident};

use crate::attributes::{Attributes, Place};
use crate::case::Case;
use crate::errors::Errors;

/// A struct or an enum, with only the fields and variants that are read.
pub(crate) struct Model<'a> {
    pub(crate) attributes: Attributes,
    pub(crate) shape: Shape<'a>,
}

/// The form in which serde reads a type or a variant. A transparent struct is a `Newtype`.
pub(crate) enum Shape<'a> {
    Unit,
    Newtype(Box<Field<'a>>),
    Tuple(Vec<Field<'a>>),
    Struct(Vec<Field<'a>>),
    Enum(Vec<Variant<'a>>),
}

pub(crate) struct Field<'a> {
    pub(crate) ident: Option<&'a Ident>,
    /// The name in a level, after serde's renaming. It is empty for a field of a tuple.
    pub(crate) name: String,
    pub(crate) ty: &'a syn::Type,
    pub(crate) attributes: Attributes,
}

pub(crate) struct Variant<'a> {
    pub(crate) ident: &'a Ident,
    pub(crate) name: String,
    /// An expression for the discriminant. Blender may export an enum as this number.
    pub(crate) discriminant: TokenStream,
    pub(crate) attributes: Attributes,
    pub(crate) shape: Shape<'a>,
}

impl<'a> Model<'a> {
    pub(crate) fn new(input: &'a DeriveInput, errors: &mut Errors) -> Self {
        let attributes = Attributes::parse(&input.attrs, Place::Type, errors);
        let shape = match &input.data {
            Data::Struct(data) => {
                shape(&data.fields, attributes.rename_all, attributes.transparent, errors)
            }
            Data::Enum(data) => {
                if data.variants.is_empty() {
                    errors.add(&input.ident, "no value can be read for this enum; add a variant");
                }
                Shape::Enum(variants(data, &discriminant_type(&input.attrs), &attributes, errors))
            }
            Data::Union(data) => {
                errors.add(data.union_token, "a union cannot be read from a level; use an enum");
                Shape::Unit
            }
        };
        if let (Some(default), Shape::Newtype(_) | Shape::Tuple(_)) =
            (&attributes.serde_default, &shape)
        {
            errors.add(default, UNNAMED_DEFAULT);
        }
        if let (Data::Struct(data), Shape::Unit) = (&input.data, &shape)
            && let Some(only) = data.fields.iter().next()
        {
            errors.add(&only.ty, "serde cannot skip a newtype's only field; give the field a name");
        }
        Self { attributes, shape }
    }
}

impl<'a> Shape<'a> {
    /// Returns all fields. For an enum, these are the fields of every variant.
    pub(crate) fn fields(&self) -> Vec<&Field<'a>> {
        match self {
            Self::Unit => Vec::new(),
            Self::Newtype(field) => vec![field],
            Self::Tuple(fields) | Self::Struct(fields) => fields.iter().collect(),
            Self::Enum(variants) => variants.iter().flat_map(|next| next.shape.fields()).collect(),
        }
    }
}

/// Returns the integer type of an enum's discriminants, from its `#[repr]`.
fn discriminant_type(attributes: &[Attribute]) -> TokenStream {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let mut words = lists.flat_map(|repr| repr.meta.require_list()).flat_map(|l| l.tokens.clone());
    let integer = words.find(|word| word.to_string().starts_with(['i', 'u']));
    integer.map_or(quote!(isize), TokenStream::from)
}

/// Whether the last segment of a type's path is `name`. A macro cannot resolve paths or see through
/// a type alias, so this is the most that it can know.
pub(crate) fn is_type_named(ty: &syn::Type, name: &str) -> bool {
    match ty {
        syn::Type::Group(group) => is_type_named(&group.elem, name),
        syn::Type::Path(ty) => ty.path.segments.last().is_some_and(|last| last.ident == name),
        _ => false,
    }
}

const UNNAMED_DEFAULT: &str =
    "only a named field can be absent; put the default on the field that holds this type";

fn variants<'a>(
    data: &'a syn::DataEnum,
    integer: &TokenStream,
    outer: &Attributes,
    errors: &mut Errors,
) -> Vec<Variant<'a>> {
    // A discriminant may be any constant expression, which only the compiler can evaluate. Each one
    // is therefore written as the last explicit one, plus the number of variants since. Skipped
    // variants count too.
    let (mut base, mut offset) = (quote!(0), 0_i64);
    let mut variants = Vec::new();
    for variant in &data.variants {
        if let Some((_, discriminant)) = &variant.discriminant {
            (base, offset) =
                (quote!(::core::convert::identity::<#integer>(#discriminant) as i64), 0);
        }
        let discriminant = quote!(i64::wrapping_add(#base, #offset));
        offset += 1;

        let attributes = Attributes::parse(&variant.attrs, Place::Variant, errors);
        if !attributes.skip {
            let name = serde_name(&variant.ident, &attributes, |name| {
                outer.rename_all.map(|case| case.rename_variant(name))
            });
            let shape = shape(
                &variant.fields,
                attributes.rename_all.or(outer.rename_all_fields),
                false,
                errors,
            );
            variants.push(Variant { ident: &variant.ident, name, discriminant, attributes, shape });
        }
    }
    check_distinct(
        variants.iter().map(|variant| (variant.ident, &variant.name, &variant.attributes)),
        errors,
    );
    variants
}

fn shape<'a>(
    fields: &'a syn::Fields,
    case: Option<Case>,
    transparent: bool,
    errors: &mut Errors,
) -> Shape<'a> {
    let is_named = matches!(fields, syn::Fields::Named(_)) && !transparent;
    let mut kept = Vec::new();
    for syn::Field { ident, ty, attrs, .. } in fields {
        let attributes = Attributes::parse(attrs, Place::Field, errors);
        let name = ident.as_ref().map(|ident| {
            serde_name(ident, &attributes, |name| case.map(|case| case.rename_field(name)))
        });
        let field = Field { ident: ident.as_ref(), name: name.unwrap_or_default(), ty, attributes };
        field.check(is_named, errors);
        // serde passes over a `PhantomData` when it picks the field of a transparent struct.
        let is_read = !(field.attributes.skip || transparent && is_type_named(ty, "PhantomData"));
        kept.extend(is_read.then_some(field));
    }
    match fields {
        _ if is_named => {
            check_distinct(
                kept.iter()
                    .filter_map(|field| Some((field.ident?, &field.name, &field.attributes))),
                errors,
            );
            Shape::Struct(kept)
        }
        syn::Fields::Unit => Shape::Unit,
        _ if transparent || fields.len() == 1 => {
            kept.pop().map_or(Shape::Unit, |only| Shape::Newtype(only.into()))
        }
        _ => Shape::Tuple(kept),
    }
}

/// Returns the name that serde reads. `rename` wins over `rename_all`, which `recase` applies.
fn serde_name(
    ident: &Ident,
    attributes: &Attributes,
    recase: impl Fn(&str) -> Option<String>,
) -> String {
    let written = ident.unraw().to_string();
    attributes
        .rename
        .as_ref()
        .map(|name| name.value())
        .or_else(|| recase(&written))
        .unwrap_or(written)
}

impl Field<'_> {
    /// Reports attributes that contradict each other, or that would silently do nothing.
    fn check(&self, is_named: bool, errors: &mut Errors) {
        let attributes = &self.attributes;
        let range = [
            attributes.min.to_token_stream(),
            attributes.max.to_token_stream(),
            attributes.unit.to_token_stream(),
        ];
        let constraint = range
            .into_iter()
            .chain([attributes.blender_axes.to_token_stream(), attributes.draw.to_token_stream()])
            .find(|tokens| !tokens.is_empty());
        let default = attributes.default.as_ref().map(Expr::to_token_stream);

        if attributes.skip {
            let alias = attributes.aliases.first().map(ToTokens::to_token_stream);
            if let Some(useless) = constraint.or(default).or(alias) {
                errors.add(
                    useless,
                    "a skipped field is never read; remove this, or use `serde(default = \"...\")`",
                );
            }
            return;
        }
        if let Some(constraint) = constraint.filter(|_| attributes.opaque.is_some()) {
            errors.add(
                constraint,
                "an opaque field is not looked into; remove this, or remove `opaque`",
            );
        }
        if let Some(with) = attributes
            .deserialize_with
            .as_ref()
            .filter(|_| attributes.opaque.is_none() && !attributes.uses_as_vector())
        {
            errors.add(
                with,
                "the loader cannot know what this reads; add `#[extras(opaque)]` to the field",
            );
        }
        match (default, &attributes.serde_default) {
            (Some(default), Some(_)) => {
                errors.add(default, "the field has a serde default too; keep one")
            }
            (Some(default), None) if !is_named => errors.add(default, UNNAMED_DEFAULT),
            (Some(default), None)
                if attributes.deserialize_with.is_some() && attributes.serialize_with.is_none() =>
            {
                let message = "this would be read by `deserialize_with` too; \
                               use `serde(default = \"function\")`";
                errors.add(default, message);
            }
            (None, Some(default)) if !is_named => errors.add(default, UNNAMED_DEFAULT),
            _ => {}
        }
        if let Some(alias) = attributes.aliases.first().filter(|_| !is_named) {
            errors.add(alias, "this field has no name to be an alias of; remove it");
        }
        if let Some(figure) = attributes.draw.as_ref().filter(|_| !is_named) {
            errors.add(figure, "`draw` goes on a named field, or in `#[extras_component(...)]`");
        }

        // Only literals can be compared here, since the value of a constant is not known yet.
        let [min, max, default] = [&attributes.min, &attributes.max, &attributes.default]
            .map(|bound| bound.as_ref().and_then(literal_value));
        let (min, max) = (min.unwrap_or(f64::NEG_INFINITY), max.unwrap_or(f64::INFINITY));
        if min > max {
            errors.add(&attributes.min, "`min` is above `max`; swap them");
        } else if default.is_some_and(|default| default < min || default > max) {
            errors.add(
                &attributes.default,
                "the default is outside `min` and `max`; change one of them",
            );
        }
    }
}

/// Returns the value of a number literal. It goes by the text, because `-1` is two tokens.
fn literal_value(number: &Expr) -> Option<f64> {
    number
        .to_token_stream()
        .to_string()
        .replace([' ', '_'], "")
        .parse()
        .ok()
        .filter(|n: &f64| n.is_finite())
}

/// Returns the form in which the loader compares names: without letter case, spaces, `-` or `_`.
/// The library depends on this crate, so its own function cannot be called from here.
pub(crate) fn normalize(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || c == '-' || c == '_', "").to_lowercase()
}

/// Reports two fields or variants whose names or aliases the loader would take for the same.
fn check_distinct<'a>(
    items: impl Iterator<Item = (&'a Ident, &'a String, &'a Attributes)>,
    errors: &mut Errors,
) {
    let mut seen = std::collections::HashMap::new();
    for (ident, name, attributes) in items {
        let aliases =
            attributes.aliases.iter().map(|alias| (alias.value(), alias.to_token_stream()));
        for (name, at) in std::iter::once((name.clone(), ident.to_token_stream())).chain(aliases) {
            if let Some(other) =
                seen.insert(normalize(&name), ident).filter(|&other| other != ident)
            {
                errors.add(at, format!("a level cannot tell `{name}` from `{other}`, since letter case, `-` and `_` do not count; rename one"));
            }
        }
    }
}
