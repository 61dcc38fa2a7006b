//! A type as the schema will see it: serde's names applied, skipped parts gone, misuse reported.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Expr, Ident};

use crate::attributes::{Attributes, ItemKind};
use crate::case::Case;
use crate::errors::Errors;
use crate::misuse::check_field;

/// A struct or an enum, with only the fields and variants that are read.
pub(crate) struct Model<'a> {
    pub(crate) attributes: Attributes,
    pub(crate) shape: SerdeForm<'a>,
}

/// The form in which serde reads a type or a variant. A transparent struct is a `Newtype`.
pub(crate) enum SerdeForm<'a> {
    Unit,
    Newtype(Box<Field<'a>>),
    Tuple(Vec<Field<'a>>),
    Struct(Vec<Field<'a>>),
    Enum(Vec<Variant<'a>>),
    /// A `bitflags!` type.
    Flags,
    /// serde reads another type, and converts it. The attributes of a newtype's field are for that.
    Converted(Box<Attributes>),
}

pub(crate) struct Field<'a> {
    pub(crate) ident: Option<&'a Ident>,
    pub(crate) member: syn::Member,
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
    pub(crate) shape: SerdeForm<'a>,
}

impl<'a> Model<'a> {
    pub(crate) fn new(input: &'a DeriveInput, errors: &mut Errors) -> Self {
        let attributes = Attributes::parse(&input.attrs, ItemKind::Type, errors);
        let shape = match &input.data {
            _ if attributes.flags.is_some() => SerdeForm::Flags,
            _ if attributes.source.is_some() => {
                SerdeForm::Converted(source_attributes(input, errors).into())
            }
            Data::Struct(data) => {
                if let Some(tag) = &attributes.tag {
                    errors.add(tag, "a struct's tag is written but never read; remove it");
                }
                let shape =
                    shape(&data.fields, attributes.rename_all, attributes.transparent, errors);
                if let SerdeForm::Tuple(fields) = &shape {
                    refuse_defaults(fields, errors);
                }
                shape
            }
            Data::Enum(data) => {
                if data.variants.is_empty() {
                    errors.add(&input.ident, "no value can be read for this enum; add a variant");
                }
                SerdeForm::Enum(variants(
                    data,
                    &discriminant_type(&input.attrs),
                    &attributes,
                    errors,
                ))
            }
            Data::Union(data) => {
                errors.add(data.union_token, "a union cannot be read from a level; use an enum");
                SerdeForm::Unit
            }
        };
        if let (Some(default), SerdeForm::Tuple(_)) = (&attributes.serde_default, &shape) {
            errors.add(default, UNNAMED_DEFAULT);
        }
        if let (Data::Struct(data), SerdeForm::Unit) = (&input.data, &shape)
            && let Some(only) = data.fields.iter().next()
        {
            errors.add(&only.ty, "serde cannot skip a newtype's only field; give the field a name");
        }
        Self { attributes, shape }
    }
}

impl<'a> SerdeForm<'a> {
    /// Returns all fields. For an enum, these are the fields of every variant.
    pub(crate) fn fields(&self) -> Vec<&Field<'a>> {
        match self {
            Self::Unit | Self::Flags | Self::Converted(_) => Vec::new(),
            Self::Newtype(field) => vec![field],
            Self::Tuple(fields) | Self::Struct(fields) => fields.iter().collect(),
            Self::Enum(variants) => variants.iter().flat_map(|next| next.shape.fields()).collect(),
        }
    }
}

/// Returns the attributes that a converted type passes on to its source: those of a newtype's field.
fn source_attributes(input: &DeriveInput, errors: &mut Errors) -> Attributes {
    match &input.data {
        Data::Struct(syn::DataStruct { fields: syn::Fields::Unnamed(fields), .. })
            if fields.unnamed.len() == 1 =>
        {
            Attributes::parse(&fields.unnamed[0].attrs, ItemKind::Field, errors)
        }
        _ => {
            for attribute in inner_extras(input) {
                errors.add(
                    attribute,
                    "this is converted, not read; put the attribute in the type that it comes from",
                );
            }
            Attributes::default()
        }
    }
}

/// Returns each `#[extras]` on the fields and the variants of a type.
pub(crate) fn inner_extras(input: &DeriveInput) -> impl Iterator<Item = &Attribute> {
    fn attributes_of(fields: &syn::Fields) -> impl Iterator<Item = &Attribute> {
        fields.iter().flat_map(|field| &field.attrs)
    }
    let inner: Vec<_> = match &input.data {
        Data::Struct(data) => attributes_of(&data.fields).collect(),
        Data::Enum(data) => data
            .variants
            .iter()
            .flat_map(|variant| variant.attrs.iter().chain(attributes_of(&variant.fields)))
            .collect(),
        Data::Union(_) => Vec::new(),
    };
    inner.into_iter().filter(|attribute| attribute.path().is_ident("extras"))
}

/// Reports the defaults of fields that have no name, and are not a newtype's.
fn refuse_defaults<'a>(fields: impl IntoIterator<Item = &'a Field<'a>>, errors: &mut Errors) {
    for Field { attributes, .. } in fields {
        let serde_default = attributes.serde_default.as_ref().map(ToTokens::to_token_stream);
        if let Some(default) =
            attributes.default.as_ref().map(Expr::to_token_stream).xor(serde_default)
        {
            errors.add(default, UNNAMED_DEFAULT);
        }
    }
}

/// Returns what stands inside a type's `#[repr]`.
pub(crate) fn repr_words(attributes: &[Attribute]) -> impl Iterator<Item = proc_macro2::TokenTree> {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident("repr"));
    lists.flat_map(|repr| repr.meta.require_list()).flat_map(|list| list.tokens.clone())
}

/// Returns the integer type of an enum's discriminants.
fn discriminant_type(attributes: &[Attribute]) -> TokenStream {
    let integer = repr_words(attributes).find(|word| word.to_string().starts_with(['i', 'u']));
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

const UNNAMED_DEFAULT: &str = "only a named field or a newtype can have one; put the default on the field that holds this type";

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

        let attributes = Attributes::parse(&variant.attrs, ItemKind::Variant, errors);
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
            if !matches!(shape, SerdeForm::Struct(_)) {
                refuse_defaults(shape.fields(), errors);
            }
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
) -> SerdeForm<'a> {
    let is_named = matches!(fields, syn::Fields::Named(_)) && !transparent;
    let mut kept = Vec::new();
    for (syn::Field { ident, ty, attrs, .. }, member) in fields.iter().zip(fields.members()) {
        let attributes = Attributes::parse(attrs, ItemKind::Field, errors);
        let name = ident.as_ref().map(|ident| {
            serde_name(ident, &attributes, |name| case.map(|case| case.rename_field(name)))
        });
        let field =
            Field { ident: ident.as_ref(), member, name: name.unwrap_or_default(), ty, attributes };
        check_field(&field.attributes, is_named, errors);
        // serde passes over a `PhantomData` when it picks the field of a transparent struct.
        let is_phantom = transparent && is_type_named(ty, "PhantomData");
        if !field.attributes.skip && !is_phantom {
            kept.push(field);
        }
    }
    match fields {
        _ if is_named => {
            check_names(&kept, errors);
            SerdeForm::Struct(kept)
        }
        syn::Fields::Unit => SerdeForm::Unit,
        _ if transparent || fields.len() == 1 => {
            kept.pop().map_or(SerdeForm::Unit, |only| SerdeForm::Newtype(only.into()))
        }
        _ => SerdeForm::Tuple(kept),
    }
}

/// Checks that the names of a struct's fields differ, and that each `shown_if` names one of them.
fn check_names(fields: &[Field<'_>], errors: &mut Errors) {
    let unflattened = || fields.iter().filter(|field| field.attributes.flatten.is_none());
    let names = unflattened().filter_map(|it| Some((it.ident?, &it.name, &it.attributes)));
    check_distinct(names, errors);
    for (sibling, _) in fields.iter().flat_map(|field| &field.attributes.shown_if) {
        if !unflattened().any(|field| field.ident == Some(sibling)) {
            errors.add(sibling, "no field beside this one is read under that name");
        }
    }
}

/// Returns the name that serde reads. `rename` wins over `rename_all`, which `recase` applies.
fn serde_name(
    ident: &Ident,
    attributes: &Attributes,
    recase: impl Fn(&str) -> Option<String>,
) -> String {
    let written = ident.unraw().to_string();
    let renamed = attributes.rename.as_ref().map(|name| name.value());
    renamed.or_else(|| recase(&written)).unwrap_or(written)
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
