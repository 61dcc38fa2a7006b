//! Whether the schema, `Deserialize` and `Serialize` agree with each other.

use serde_json::{Value, json};

use super::failures::{Outcome, ensure};
use super::samples::Site;
use super::subject::{GIVE_AN_EXAMPLE, Subject};
use crate::schema::authored::authored;
use crate::schema::{Field, Type, Variant, spelling};

pub(super) fn schema(subject: &Subject<'_>) -> Outcome {
    for (_, table) in subject.samples() {
        subject.read(&table).map_err(|why| {
            format!("the schema allows it, but {why}\nif text must have a form, {GIVE_AN_EXAMPLE}")
        })?;
    }
    for site in &subject.sites {
        let Some(table) = subject.table(&site.whole) else { continue };
        let written = subject.read(&table)?;
        let unlisted = match site.sampler.ty {
            Type::Struct { fields, .. } => unlisted_field(subject, site, fields, written),
            Type::Enum { variants } => unlisted_variant(subject, site, variants, written),
            _ => None,
        };
        if let Some(name) = unlisted {
            let path = subject.path(site);
            return Err(format!(
                "serde reads `{name}` in `{path}`, but the schema does not list it"
            ));
        }
    }
    Ok(())
}

/// Finds a field that serde reads and the schema lacks. serde also writes fields that it does not
/// read, so each is given nonsense, which only a field that is read refuses.
fn unlisted_field(
    subject: &Subject<'_>,
    site: &Site<'_>,
    fields: &[Field],
    mut written: Value,
) -> Option<String> {
    subject.read_by_serde(&written).ok()?;
    let names: Vec<_> = site.within(&mut written)?.as_object()?.keys().cloned().collect();
    names.into_iter().filter(|name| spelling::find(fields, name).is_none()).find(|name| {
        let mut spoilt = written.clone();
        site.within(&mut spoilt).into_iter().for_each(|table| table[name] = nonsense());
        subject.read_by_serde(&spoilt).is_err()
    })
}

/// serde lists the variants that it knows when it meets one that it does not.
fn unlisted_variant(
    subject: &Subject<'_>,
    site: &Site<'_>,
    variants: &[Variant],
    mut written: Value,
) -> Option<String> {
    *site.within(&mut written)? = json!("?");
    let error = subject.read_by_serde(&written).err()?;
    let mut known = error.split_once("unknown variant `?`")?.1.split('`').skip(1).step_by(2);
    known.find(|name| spelling::find(variants, name).is_none()).map(str::to_owned)
}

/// A value that hardly any type accepts.
pub(super) fn nonsense() -> Value {
    json!([[{"nonsense": []}], "nonsense"])
}

pub(super) fn defaults(subject: &Subject<'_>) -> Outcome {
    for site in &subject.sites {
        let Some(default) = site.field.and_then(Field::when_absent) else { continue };
        let path = subject.path(site);
        let tables = [site.with(default.clone()), site.with_key(None)].map(|v| subject.table(&v));
        let [Some(spelt_out), Some(left_out)] = tables else { continue };
        // What is wrong with the other fields is not the default's fault.
        if subject.table(&site.whole).is_some_and(|table| subject.read(&table).is_err()) {
            continue;
        }

        let promised = subject
            .read(&spelt_out)
            .map_err(|why| format!("the default of `{path}`, {default}, is not valid: {why}"))?;
        let found = subject.read(&left_out)?;
        ensure!(
            alike(&found, &promised),
            "the schema says that `{path}` defaults to {default}, but {left_out} reads as {found}"
        );
    }
    Ok(())
}

pub(super) fn round_trip(subject: &Subject<'_>) -> Outcome {
    let ty = &subject.schema.ty;
    for (mut whole, table) in subject.samples() {
        // The `schema` check reports one that does not load.
        let Ok(written) = subject.read(&table) else { continue };
        let mut found = authored(ty, written);
        complete(ty, &mut found);
        complete(ty, &mut whole);
        ensure!(alike(&found, &whole), "{whole} comes back as {found}");
    }
    Ok(())
}

/// Fills in the fields that `skip_serializing_if` left out, as loading them again would.
fn complete(ty: &Type, value: &mut Value) {
    match (ty, value) {
        (Type::Optional { item }, value) => complete(item, value),
        (Type::Recursive(inner), value) => complete(inner.get(), value),
        (Type::List { item } | Type::Array { item, .. }, Value::Array(values)) => {
            values.iter_mut().for_each(|value| complete(item, value));
        }
        (Type::Map { item }, Value::Object(table)) => {
            table.values_mut().for_each(|value| complete(item, value));
        }
        (Type::Tuple { items }, Value::Array(values)) => {
            items.iter().zip(values).for_each(|(item, value)| complete(item, value));
        }
        (Type::Struct { fields, .. }, Value::Object(table)) => {
            for field in fields {
                if let Some(mut value) = table.remove(&field.name).or(field.when_absent().cloned())
                {
                    complete(&field.ty, &mut value);
                    table.insert(field.name.clone(), value);
                }
            }
        }
        (Type::Enum { variants }, Value::Object(table)) => {
            for variant in variants {
                if let (Some(ty), Some(data)) = (&variant.data, table.get_mut(&variant.name)) {
                    complete(ty, data);
                }
            }
        }
        _ => {}
    }
}

/// Whether two values are equal, but for the rounding of an `f32`.
pub(super) fn alike(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| alike(a, b)))
        }
        _ => match a.as_f64().zip(b.as_f64()).filter(|_| a.is_f64() || b.is_f64()) {
            Some((a, b)) => (a - b).abs() <= 1e-6 * a.abs().max(b.abs()).max(1.0),
            None => a == b,
        },
    }
}
