//! Whether the schema, `Deserialize` and `Serialize` agree with each other.

use serde_json::{Value, json};

use super::failures::{Outcome, ensure};
use super::samples::Spot;
use super::subject::{GIVE_AN_EXAMPLE, Subject};
use crate::schema::authored::{authored, each_part};
use crate::schema::{Field, Type, Variant, is_same, spelling};

pub(super) fn schema(subject: &Subject<'_>) -> Outcome {
    for (index, (_, table)) in subject.samples().enumerate() {
        // The other checks start from the first value, so that one must load.
        if index > 0 && subject.refusal(&table).is_some() {
            continue;
        }
        subject.read(&table).map_err(|why| {
            format!(
                "the schema allows it, but {why}\nif a value must have a form, {GIVE_AN_EXAMPLE}"
            )
        })?;
    }
    for spot in &subject.spots {
        let Some(table) = subject.table(&spot.whole) else { continue };
        let Ok(written) = subject.read(&table) else { continue };
        let unlisted = match spot.sampler.ty {
            Type::Struct { .. } => unlisted_field(subject, spot, written),
            Type::Enum { variants, tag: None, .. } => {
                unlisted_variant(subject, spot, variants, written)
            }
            _ => None,
        };
        if let Some(name) = unlisted {
            let path = subject.path(spot);
            return Err(format!(
                "serde reads `{name}` in `{path}`, but the schema does not list it"
            ));
        }
    }
    Ok(())
}

/// Finds a field that serde reads and the schema lacks. serde also writes fields that it does not
/// read, so each is given nonsense, which only a field that is read refuses.
fn unlisted_field(subject: &Subject<'_>, spot: &Spot<'_>, mut written: Value) -> Option<String> {
    subject.read_by_serde(&written).ok()?;
    let names: Vec<_> = spot.within(&mut written)?.as_object()?.keys().cloned().collect();
    names.into_iter().filter(|name| !spot.sampler.ty.reads_key(name)).find(|name| {
        let mut spoilt = written.clone();
        spot.within(&mut spoilt).into_iter().for_each(|table| table[name] = nonsense());
        subject.read_by_serde(&spoilt).is_err()
    })
}

/// serde lists the variants that it knows when it meets one that it does not.
fn unlisted_variant(
    subject: &Subject<'_>,
    spot: &Spot<'_>,
    variants: &[Variant],
    mut written: Value,
) -> Option<String> {
    *spot.within(&mut written)? = json!("?");
    let error = subject.read_by_serde(&written).err()?;
    let mut known = error.split_once("unknown variant `?`")?.1.split('`').skip(1).step_by(2);
    known.find(|name| spelling::find(variants, name).is_none()).map(str::to_owned)
}

/// A value that hardly any type accepts.
pub(super) fn nonsense() -> Value {
    json!([[{"nonsense": []}], "nonsense"])
}

pub(super) fn defaults(subject: &Subject<'_>) -> Outcome {
    let ty = &subject.schema.ty;
    if let Some(table) = subject.schema.default.as_ref().and_then(|it| subject.table(it)) {
        subject.read(&table).map_err(|why| format!("its default is not valid: {why}"))?;
    }
    for spot in &subject.spots {
        let Some(default) = spot.field.and_then(Field::when_absent) else { continue };
        let path = subject.path(spot);
        let tables = [spot.with(default.clone()), spot.with_key(None)].map(|v| subject.table(&v));
        let [Some(spelt_out), Some(left_out)] = tables else { continue };
        // What is wrong with the other fields is not the default's fault.
        if subject.table(&spot.whole).is_some_and(|table| subject.read(&table).is_err()) {
            continue;
        }

        // A `try_from` further out may want it to agree with the other fields.
        if subject.refusal(&spelt_out).is_some_and(|key| !key.starts_with(&path)) {
            continue;
        }

        let promised = subject
            .read(&spelt_out)
            .map_err(|why| format!("the default of `{path}`, {default}, is not valid: {why}"))?;
        let found = subject.read(&left_out)?;
        ensure!(
            alike(&comparable(ty, found.clone()), &comparable(ty, promised)),
            "the schema says that `{path}` defaults to {default}, but {left_out} reads as {found}"
        );
    }
    Ok(())
}

pub(super) fn round_trip(subject: &Subject<'_>) -> Outcome {
    let ty = &subject.schema.ty;
    for (whole, table) in subject.samples() {
        // The `schema` check reports one that does not load.
        let Ok(written) = subject.read(&table) else { continue };
        let mut found = authored(ty, written);
        complete(ty, &mut found);
        let is_kept = alike(&normalized(ty, found.clone()), &normalized(ty, whole.clone()));
        ensure!(is_kept, "{whole} comes back as {found}");
    }
    Ok(())
}

/// The value that was read, in the form in which it can be compared with another.
pub(super) fn comparable(ty: &Type, written: Value) -> Value {
    normalized(ty, authored(ty, written))
}

/// Fills in the fields that `skip_serializing_if` left out, as loading them again would, and takes
/// away the order of lists, which a set does not keep.
fn normalized(ty: &Type, mut value: Value) -> Value {
    complete(ty, &mut value);
    each_part(ty, &mut value, &mut |ty, value| match (ty, value) {
        (Type::List { item, bits: true, .. }, value) => {
            let names = value.as_array().into_iter().flatten();
            let flags =
                item.variants().iter().filter(|flag| names.clone().any(|it| *it == flag.name));
            *value = flags.fold(0, |bits, flag| bits | flag.number).into();
        }
        (Type::List { item, .. }, Value::Array(items)) => {
            // Rounding must not decide the order, so it goes by a few decimals.
            items.sort_by_cached_key(|it| rough(&normalized(item, it.clone())));
        }
        _ => {}
    });
    value
}

fn rough(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(rough).collect(),
        Value::Object(table) => table.values().map(rough).collect(),
        _ => value
            .as_f64()
            .map_or_else(|| value.to_string(), |number| format!("{:.4},", number + 0.0)),
    }
}

fn complete(ty: &Type, value: &mut Value) {
    each_part(ty, value, &mut |ty, value| match (ty, value) {
        // The walk itself goes on into the type without its defaults.
        (Type::Recursive(inner), value) => complete(inner.get(), value),
        (Type::Struct { fields, .. }, Value::Object(table)) => {
            for (field, default) in fields.iter().filter_map(|it| Some((it, it.when_absent()?))) {
                table.entry(&field.name).or_insert_with(|| default.clone());
            }
        }
        _ => {}
    });
}

/// Whether two values are equal, but for the rounding of an `f32`.
pub(super) fn alike(a: &Value, b: &Value) -> bool {
    is_same(a, b, |a, b| (a - b).abs() <= 1e-6 * a.abs().max(b.abs()).max(1.0))
}
