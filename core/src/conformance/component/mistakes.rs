//! Values that must be refused, with an error that says where they are.

use serde_json::{Value, json};

use super::agreement::{nonsense, value_when_absent};
use super::sample::integer;
use super::site::Site;
use super::stage::{LEVEL, OWNER};
use super::subject::Subject;
use crate::conformance::failures::{Outcome, ensure};
use crate::schema::{Float, Layout, Type};
use crate::{Diagnostic, Severity};

pub(super) fn errors(subject: &Subject<'_>) -> Outcome {
    // Fields that share the node's table have no value around them to get wrong.
    let has_value = |site: &&Site<'_>| !site.is_root() || subject.schema.layout == Layout::Value;
    for site in subject.sites.iter().filter(has_value) {
        let is_required = site.field.is_some_and(|field| value_when_absent(field).is_none());
        let wrong = wrong_values(site.slot.ty).into_iter().map(|value| site.with(value));
        for whole in wrong.chain(is_required.then(|| site.with_key(None))) {
            subject.table(&whole).map_or(Ok(()), |table| is_refused(subject, site, &table))?;
        }
        if *site.slot.ty == Type::Opaque {
            is_refused_or_kept(subject, site)?;
        }
    }
    Ok(())
}

fn is_refused(subject: &Subject<'_>, site: &Site<'_>, table: &Value) -> Outcome {
    let (level, path) = (subject.load(table)?, subject.path(site));
    let is_located = |found: &Diagnostic| {
        (found.severity, &*found.file, found.node.as_deref())
            == (Severity::Error, LEVEL, Some(OWNER))
            && found.key.as_ref().is_some_and(|key| key.starts_with(&path))
    };
    let found = level.diagnostics().iter().any(is_located);
    ensure!(found, "{table} should give an error at `{path}`, not {:?}", level.diagnostics());
    Ok(())
}

/// Only serde knows what an opaque value may be, but it must not turn one into another unsaid.
fn is_refused_or_kept(subject: &Subject<'_>, site: &Site<'_>) -> Outcome {
    let Some(table) = subject.table(&site.with(nonsense())) else { return Ok(()) };
    if !subject.load(&table)?.has_errors() {
        let mut found = subject.read(&table)?;
        let is_kept = site.within(&mut found).is_some_and(|value| *value == nonsense());
        ensure!(is_kept, "{table} gives no error, and reads as {found}");
    }
    Ok(())
}

fn wrong_values(ty: &Type) -> Vec<Value> {
    let mut wrong = match ty {
        Type::Opaque | Type::Optional { .. } | Type::Recursive(_) => return Vec::new(),
        Type::Text => return vec![json!(5), json!([])],
        Type::Node => return vec![json!(5), json!("No such object")],
        Type::Asset => return vec![json!(5), json!("../outside.gltf")],
        Type::Bool | Type::Marker => vec![json!(2), json!([])],
        Type::Integer(range) => vec![json!(1.5), integer(range.min - 1), integer(range.max + 1)],
        Type::Float(range) => beyond(range).chain([json!("NaN"), json!([])]).collect(),
        Type::Vector { size, number, .. } => {
            let lists = beyond(number).map(|part| json!(vec![part; *size]));
            lists.chain([json!(vec![0; size + 1])]).collect()
        }
        Type::Quaternion { .. } => vec![json!([0, 0, 0, 0]), json!([0, 0, 1])],
        Type::Color => vec![json!([1, 1]), json!([-1, 0, 0])],
        Type::Array { length, .. } => vec![json!(vec![0; length + 1])],
        Type::Tuple { items } => vec![json!(vec![0; items.len() + 1])],
        Type::Enum { .. } => vec![json!(0.5), json!({})],
        Type::List { .. } => vec![json!({})],
        Type::Map { .. } | Type::Struct { .. } | Type::Overrides => vec![json!([])],
    };
    wrong.push(json!("none of the choices"));
    wrong
}

/// Numbers outside a range, and one too large for its type.
fn beyond(range: &Float) -> impl Iterator<Item = Value> {
    let past = |bound: Option<f64>, sign: f64| bound.map(|at| at + sign * (at.abs() / 100.0 + 1.0));
    let outside = [past(range.min, -1.0), past(range.max, 1.0)].into_iter().flatten();
    let too_large = if range.double { json!("1e999") } else { json!(1e39) };
    outside.filter(|number| number.is_finite()).map(Value::from).chain([too_large])
}
