//! Reports the attributes of a field that contradict each other, or that would silently do nothing.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Expr;

use crate::attributes::Attributes;
use crate::errors::Errors;

pub(crate) fn check_field(attributes: &Attributes, is_named: bool, errors: &mut Errors) {
    let Attributes { default, group, advanced, pick, draw, .. } = attributes;
    let sibling = attributes.shown_if.as_ref().map(|(sibling, _)| sibling);
    let (alias, constraint) = (attributes.aliases.first(), first_constraint(attributes));

    if let Some(sibling) = sibling.filter(|_| !is_named) {
        errors.add(sibling, "only a named field has others beside it; remove `shown_if`");
    }
    if attributes.flatten.is_some()
        && let Some(useless) = first([default, &sibling, group, advanced])
    {
        errors.add(
            useless,
            "a flattened field has no row of its own; put this on the fields inside it",
        );
    }
    if attributes.skip {
        if let Some(useless) = first([&constraint, default, &alias, &sibling, group, advanced]) {
            errors.add(
                useless,
                "a skipped field is never read; remove this, or use `serde(default = \"...\")`",
            );
        }
        return;
    }
    if let Some(constraint) = constraint.filter(|_| attributes.opaque.is_some()) {
        errors
            .add(constraint, "an opaque field is not looked into; remove this, or remove `opaque`");
    }
    check_against_serde(attributes, errors);
    if !is_named {
        if let Some(alias) = alias {
            errors.add(alias, "this field has no name to be an alias of; remove it");
        }
        if let Some(figure) = draw {
            errors.add(figure, "`draw` goes on a named field, or in `#[extras_component(...)]`");
        }
        if let Some(useless) = first([group, advanced, pick]) {
            errors.add(useless, "`group`, `advanced` and `pick` go on a named field; put this on the one that holds this type");
        }
    }
    check_numbers(attributes, errors);
}

/// Returns the first of these attributes that is given.
fn first<const N: usize>(attributes: [&dyn ToTokens; N]) -> Option<TokenStream> {
    attributes.into_iter().map(ToTokens::to_token_stream).find(|tokens| !tokens.is_empty())
}

/// Returns the first attribute that needs to know what is in the field's value.
fn first_constraint(attributes: &Attributes) -> Option<TokenStream> {
    let Attributes { min, max, step, soft_min, soft_max, unit, blender_axes, .. } = attributes;
    let Attributes { draw, pick, target, other_level, extensions, .. } = attributes;
    let extension = extensions.iter().flatten().next();
    first([min, max, step, soft_min, soft_max, unit, blender_axes])
        .or_else(|| first([draw, pick, target, other_level, &extension]))
}

fn check_against_serde(attributes: &Attributes, errors: &mut Errors) {
    if let Some(with) = &attributes.deserialize_with
        && attributes.opaque.is_none()
        && !attributes.uses_as_vector()
    {
        errors.add(
            with,
            "the loader cannot know what this reads; add `#[extras(opaque)]` to the field",
        );
    }
    let Some(default) = &attributes.default else { return };
    if attributes.serde_default.is_some() {
        errors.add(default, "the field has a serde default too; keep one");
    } else if attributes.deserialize_with.is_some() && attributes.serialize_with.is_none() {
        let message =
            "this would be read by `deserialize_with` too; use `serde(default = \"function\")`";
        errors.add(default, message);
    }
}

/// Compares the numbers that are literals. A constant has no value yet.
fn check_numbers(attributes: &Attributes, errors: &mut Errors) {
    let Attributes { default, min, max, step, soft_min, soft_max, .. } = attributes;
    let is_above =
        |high, low| literal(high).zip(literal(low)).is_some_and(|(high, low)| high > low);
    let is_outside = |number| is_above(min, number) || is_above(number, max);
    if is_above(min, max) {
        errors.add(min, "`min` is above `max`; swap them");
    } else if is_outside(default) {
        errors.add(default, "the default is outside `min` and `max`; change one of them");
    } else if is_above(soft_min, soft_max) {
        errors.add(soft_min, "`soft_min` is above `soft_max`; swap them");
    } else if let Some(soft) = [soft_min, soft_max].into_iter().find(|&soft| is_outside(soft)) {
        errors.add(soft, "a soft range must lie within `min` and `max`; change one of them");
    }
    if literal(step).is_some_and(|step| step <= 0.0) {
        errors.add(step, "a step must be above 0");
    }
}

/// Returns an expression as `str::parse` needs a number. `-1` is two tokens, and no literal to syn.
pub(crate) fn number_text(number: &Expr) -> String {
    number.to_token_stream().to_string().replace([' ', '_'], "")
}

fn literal(number: &Option<Expr>) -> Option<f64> {
    number_text(number.as_ref()?).parse().ok().filter(|value: &f64| value.is_finite())
}
